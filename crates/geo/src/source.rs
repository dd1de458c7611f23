//! Opens a map or a table, telling the format by its first bytes.

use std::{
    fs::File,
    io::{Cursor, Read},
    path::{Path, PathBuf},
};

use peakflock_core::Vec2;
#[cfg(feature = "mavlink")]
use peakflock_telemetry::TelemetryLog;

use crate::{
    Choice, Crs, Input, Result, Samples, Sidecars, Stack, Table, could_be_degrees,
    grid::{
        ascii,
        geotiff::{self, GeoTiff},
    },
    netcdf::{self, NetCdf},
    refuse,
    samples::Log,
};

/// An open file, in which nothing has been chosen yet.
pub struct Dataset {
    pub(crate) format: Format,
    path: Option<PathBuf>,
}

pub(crate) enum Format {
    Ascii(Box<dyn Read>),
    GeoTiff(Box<GeoTiff>),
    NetCdf(Box<NetCdf>),
    Table(Table<'static>),
    #[cfg(feature = "mavlink")]
    Telemetry(TelemetryLog),
}

/// One variable of a file.
pub enum Source {
    Grid(Stack),
    Samples(Samples),
}

impl Dataset {
    /// Opens a file. Of a GeoTIFF or NetCDF file, only the parts that are needed are read.
    pub fn open(path: &Path) -> Result<Self> {
        Self::new(Input::new(File::open(path)?)?, Some(path))
    }

    pub fn from_bytes(bytes: Vec<u8>) -> Result<Self> {
        Self::new(Input::new(Cursor::new(bytes))?, None)
    }

    pub fn from_table(table: Table<'static>) -> Self {
        Self { format: Format::Table(table), path: None }
    }

    fn new(input: Input<'static>, path: Option<&Path>) -> Result<Self> {
        let on_disk = path.filter(|_| !input.was_packed);
        let format = match &input.head {
            head if geotiff::starts(head) => {
                Format::GeoTiff(GeoTiff::open(on_disk, input, Sidecars(path))?.into())
            }
            head if netcdf::starts(head) => Format::NetCdf(NetCdf::open(on_disk, input)?.into()),
            head if ascii::starts(head) => Format::Ascii(Box::new(input.stream())),
            #[cfg(feature = "mavlink")]
            head if TelemetryLog::starts(head) => Format::Telemetry(TelemetryLog(input.whole()?)),
            _ => Format::Table(Table::new(input.stream())?),
        };
        Ok(Self { format, path: path.map(Path::to_owned) })
    }

    pub fn choose(self, choice: &Choice) -> Result<Source> {
        match self.choose_any_level(choice)? {
            (_, Some(question)) => refuse!("{question}"),
            (source, None) => Ok(source),
        }
    }

    /// The variable, and the question that its readings raise if they are in layers.
    pub(crate) fn choose_any_level(self, choice: &Choice) -> Result<(Source, Option<String>)> {
        if choice.columns.is_some() && !matches!(self.format, Format::Table(_)) {
            refuse!("--columns has no effect, since the file is not a table");
        }
        let sidecars = Sidecars(self.path.as_deref());
        let sifted = |log: Log| {
            log.sift(choice.level.as_deref()).map(|(samples, question)| (Source::Samples(samples), question))
        };
        let mut stack = match self.format {
            Format::Table(table) => return sifted(Log::read(table, sidecars, choice)?),
            #[cfg(feature = "mavlink")]
            Format::Telemetry(log) => return sifted(Log::of_telemetry(&log, choice)?),
            Format::Ascii(text) => ascii::read(text, sidecars, choice)?,
            Format::GeoTiff(file) => file.stack(sidecars, choice)?,
            Format::NetCdf(file) => {
                let variable = file.chosen(choice)?;
                match file.track_of(&variable) {
                    Some(position) => return sifted(file.log(&variable, position, choice)?),
                    None => file.stack(variable, choice)?,
                }
            }
        };
        let last = stack.axes[0].count() * stack.axes[1].count() - 1;
        let in_degrees = |cell| could_be_degrees(stack.centre(cell).component_div(&Vec2::new(2.0, 1.001)));
        if stack.crs.is_degrees() && stack.places.is_none() && !(in_degrees(0) && in_degrees(last)) {
            let bounds = <[f64; 4]>::from(stack.bounds());
            refuse!(
                "the grid covers {bounds:?}, which cannot be degrees; name its system with --crs, or pass --crs none"
            );
        }
        stack.notes.extend(stack.crs.doubt_at(stack.centre(last / 2)));
        Ok((Source::Grid(stack), None))
    }
}

impl Source {
    /// Whether a level is still to be picked.
    pub fn has_levels(&self) -> bool {
        matches!(self, Self::Grid(stack) if !stack.levels.is_empty())
    }

    pub fn crs(&self) -> &Crs {
        match self {
            Self::Grid(stack) => &stack.crs,
            Self::Samples(samples) => &samples.crs,
        }
    }
}
