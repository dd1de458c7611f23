//! The `inspect` command: what a map or a table holds.

use std::path::PathBuf;

use peakflock_core::{
    Result,
    figures::{beside, place},
};
use peakflock_geo::{Contents, Dataset, Shape, Variable};

use super::{
    options::Choice,
    output::{aligned, print, print_json},
};
use crate::{
    Settings,
    field_file::{in_file, tell},
    scenario,
};

#[derive(clap::Args)]
pub(super) struct Args {
    /// An ESRI ASCII grid, a GeoTIFF, a NetCDF file, a table or a workbook
    file: PathBuf,
    #[command(flatten)]
    choice: Choice,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub(super) fn execute(args: Args) -> Result<()> {
    let choice = scenario::choice(&scenario::parse(&args.choice.apply(Settings::default())?)?.field, false)?;
    let contents =
        Dataset::open(&args.file).and_then(|file| file.contents(&choice)).map_err(in_file(&args.file))?;
    if args.json { print_json(&contents) } else { print(in_words(&contents)) }?;
    tell(&args.file, &contents.notes);
    Ok(())
}

fn in_words(contents: &Contents) -> String {
    let mut rows = vec![("Format", contents.format.to_owned())];
    if contents.variables.len() > 1 {
        rows.push(("Variables", contents.variables.join(", ")));
    }
    rows.extend(contents.chosen.iter().flat_map(describe));
    aligned(&rows, 12)
}

fn describe(chosen: &Variable) -> Vec<(&'static str, String)> {
    let Variable { variable, units, crs, bounds, shape, time, values } = chosen;
    let units = units.as_ref().map_or_else(String::new, |units| format!(" ({units})"));
    let at = |point| place(point, bounds.size().max());
    let mut rows = vec![
        ("Variable", format!("{variable}{units}")),
        ("Area", format!("{} to {}, in {crs}", at(bounds.min), at(bounds.max))),
    ];
    match shape {
        Shape::Grid { cells: [columns, lines], regular, levels } => {
            let spacing = if *regular { "regular" } else { "uneven" };
            rows.push(("Grid", format!("{columns} x {lines} cells, {spacing}")));
            rows.extend(levels.iter().map(|levels| ("Levels", levels.to_string())));
        }
        Shape::Samples { columns } => rows.push(("Columns", columns.join(", "))),
    }
    rows.extend(time.iter().map(|time| {
        let counts = || [time.first, time.last].map(|end| beside(end, time.last - time.first));
        let [first, last] = time.dates.clone().unwrap_or_else(counts);
        let units = time.units.as_deref().filter(|_| time.dates.is_none()).unwrap_or("");
        ("Time", format!("{} steps, from {first} to {last} {units}", time.steps))
    }));
    rows.push(("Values", format!("{} present, {} missing", values.count, values.missing)));
    if let Some((min, max)) = values.min.zip(values.max) {
        let value = |value| beside(value, max.value - min.value);
        rows.push(("Mean", value(values.mean)));
        rows.push(("Lowest", format!("{} at {}", value(min.value), at(min.position()))));
        rows.push(("Highest", format!("{} at {}", value(max.value), at(max.position()))));
    }
    rows
}
