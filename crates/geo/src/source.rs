//! Opens a map or a table, telling the format by its first bytes.

use std::{
    fs::File,
    io::{Cursor, Read},
    path::Path,
};

use geotiff_reader::GeoTiffFile;
use netcdf_reader::NcFile;
use peakflock_core::Vec2;

use crate::{
    Choice, Crs, Result, Samples, Stack, Table,
    crs::could_be_degrees,
    error::refuse,
    grid::{
        GridFile,
        ascii::{self, AsciiGrid},
        geotiff::{self, GeoTiff},
        netcdf::{self, NetCdf},
    },
};

const MAX_PRJ_BYTES: u64 = 1 << 16;

/// An open file, in which nothing has been chosen yet.
pub struct Dataset(pub(crate) Format);

pub(crate) enum Format {
    Grids(Box<dyn GridFile>),
    Table(Table<'static>),
}

/// One variable of a file.
pub enum Source {
    Grid(Stack),
    Samples(Samples),
}

impl Dataset {
    /// Opens a file. Of a GeoTIFF or NetCDF file, only the parts that are needed are read.
    pub fn open(path: &Path) -> Result<Self> {
        let (mut file, mut head) = (File::open(path)?, Vec::new());
        file.by_ref().take(1024).read_to_end(&mut head)?;
        let length = file.metadata()?.len();
        if geotiff::starts(&head) {
            return Ok(Self(Format::Grids(Box::new(GeoTiff::new(GeoTiffFile::open(path), length)?))));
        }
        if netcdf::starts(&head) {
            return Ok(Self(Format::Grids(Box::new(NetCdf::new(NcFile::open(path), &head, length)?))));
        }
        let prj =
            ["prj", "PRJ"].into_iter().find_map(|extension| File::open(path.with_extension(extension)).ok());
        let wkt = prj.map(|prj| std::io::read_to_string(prj.take(MAX_PRJ_BYTES))).and_then(|text| text.ok());
        Self::from_text(
            ascii::starts(&head),
            Cursor::new(head).chain(file),
            wkt.as_deref().map(Crs::from_wkt),
        )
    }

    pub fn from_bytes(bytes: Vec<u8>) -> Result<Self> {
        let length = bytes.len() as u64;
        if geotiff::starts(&bytes) {
            return Ok(Self(Format::Grids(Box::new(GeoTiff::new(GeoTiffFile::from_bytes(bytes), length)?))));
        }
        if netcdf::starts(&bytes) {
            return Ok(Self(Format::Grids(Box::new(NetCdf::new(
                NcFile::from_bytes(&bytes),
                &bytes,
                length,
            )?))));
        }
        Self::from_text(ascii::starts(&bytes), Cursor::new(bytes), None)
    }

    fn from_text(is_grid: bool, text: impl Read + 'static, crs: Option<Crs>) -> Result<Self> {
        Ok(Self(if is_grid {
            Format::Grids(Box::new(AsciiGrid::read(text, crs)?))
        } else {
            Format::Table(Table::new(text)?)
        }))
    }

    pub fn choose(self, choice: &Choice) -> Result<Source> {
        let file = match self.0 {
            Format::Table(table) => return Samples::read(table, choice).map(Source::Samples),
            Format::Grids(file) => file,
        };
        // Bands are known by their numbers too.
        let names = file.variables();
        let numbered = (0..names.len()).find(|index| choice.variable == Some((index + 1).to_string()));
        let variable = numbered.map_or_else(|| choice.variable_among(&names), Ok)?;
        let mut stack = file.stack(variable)?;
        if let Some(crs) = &choice.crs {
            // The only notes so far are guesses at the system.
            (stack.crs, stack.notes) = (crs.clone(), Vec::new());
        }
        let last = stack.axes[0].count() * stack.axes[1].count() - 1;
        let in_degrees = |cell| could_be_degrees(stack.centre(cell).component_div(&Vec2::new(2.0, 1.001)));
        if stack.crs == Crs::LonLat && stack.places.is_none() && !(in_degrees(0) && in_degrees(last)) {
            let bounds = <[f64; 4]>::from(stack.bounds());
            refuse!(
                "the grid covers {bounds:?}, which cannot be degrees; name its system with --crs, or pass --crs none"
            );
        }
        Ok(Source::Grid(stack))
    }
}

impl Source {
    pub fn crs(&self) -> &Crs {
        match self {
            Self::Grid(stack) => &stack.crs,
            Self::Samples(samples) => &samples.crs,
        }
    }
}
