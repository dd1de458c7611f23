//! Readings and points from a table.

use peakflock_core::Vec2;

use super::{angles, clock, coordinates::Coordinates, depths::Depths, log::Log, markers};
use crate::{
    Choice, Crs, Kind, Result, Rows, Samples, Sensors, Sidecars, Table, could_be_degrees, crs::cf::metres_in,
    listed, mentions, quoted, refuse,
};

impl Log {
    pub(crate) fn read(table: Table, sidecars: Sidecars, choice: &Choice) -> Result<Self> {
        let layout = &table.layout;
        let coordinates = Coordinates::find(layout, choice)?;
        let name_of = |column: usize| layout.names[column].clone();
        let mut others = coordinates.others(layout);
        let names: Vec<_> = others.iter().copied().map(name_of).collect();
        let value = coordinates
            .value(layout, choice)
            .map_or_else(|| choice.variable_among(&names).map(|at| others[at]), Ok)?;
        others.retain(|&other| other != value);
        let sensor = Sensors::column(layout).filter(|&sensor| sensor != value);
        let stated =
            choice.crs_or(|| if coordinates.is_lon_lat { Ok(Some(Crs::LonLat)) } else { sidecars.crs() })?;
        let crs = stated.unwrap_or_default().in_units_of(metres_in(&coordinates.labels[0]));
        let labels: Vec<_> = others.iter().map(|&other| layout.labels[other].clone()).collect();
        let depth = Depths::among(&labels, choice);

        let mut notes = Vec::new();
        let timely = labels.iter().find(|label| coordinates.clock.is_none() && mentions(label, clock::WORDS));
        if choice.columns.is_none() {
            notes.extend(
                (!layout.has_header)
                    .then(|| "the table has no header, so its columns are taken as x, y and value".into()),
            );
            notes.extend(timely.map(|label| {
                format!("{} does not rise; if it is the time, name it in --columns", quoted(label))
            }));
        }
        let name = if layout.has_header { name_of(value) } else { "value".into() };
        let columns = coordinates.columns().map(name_of).collect();
        let declared = layout.markers.clone();
        let mut wanted = coordinates.wanted();
        wanted.push((value, Kind::Reading));
        wanted.extend(depth.map(|at| (others[at], Kind::Optional)));
        let scales: Vec<_> =
            wanted.iter().map(|&(column, _)| layout.scales.get(column).copied().unwrap_or(1.0)).collect();
        wanted.extend(sensor.map(|sensor| (sensor, Kind::Name)));
        let Rows { columns: mut read, lines, names, timeline, faults, limited, .. } =
            table.read(&wanted, coordinates.clock.as_ref())?;
        notes.extend(
            (limited > 0)
                .then(|| format!("{limited} values beyond a detection limit are taken as that limit")),
        );

        let of_row =
            sensor.and_then(|_| read.pop()).map(|rows| rows.into_iter().map(|at| at as u32).collect());
        let sensors = of_row.map(|of_row| Sensors { names, of_row });
        let value_at = read.len() - 1 - usize::from(depth.is_some());
        for (at, (column, scale)) in read.iter_mut().zip(scales).enumerate() {
            let found = markers::blank(column, (at == value_at).then_some(&declared));
            if at == value_at && !found.is_empty() {
                let found = listed(found.iter().map(|marker| format!("{marker:?}")));
                notes.push(format!("took {found} for a logger's marker of no data"));
            }
            column.iter_mut().for_each(|number| *number *= scale);
        }
        let values = read.remove(value_at);
        let depths =
            depth.map(|at| Depths { label: labels[at].clone(), values: read.pop().unwrap_or_default() });
        let mut position = coordinates.signed(read);
        if crs.is_degrees() {
            let form = angles::to_degrees(&mut position, &coordinates.labels)?;
            notes.extend(form.map(|form| format!("the positions are taken as {form}")));
        }
        let all = Samples { name, crs, columns, notes, ..Samples::of(position, values, timeline) };
        let all = Samples { sensors, ..all };
        let is_angle = |at: &Vec2| at.sum().is_nan() || could_be_degrees(*at);
        if coordinates.is_lon_lat && all.crs.metres_per_unit().is_some() && all.positions.iter().all(is_angle)
        {
            refuse!("the columns hold degrees, which are not coordinates in {}; leave out --crs", all.crs);
        }
        Ok(Self { all, depths, lines: Some(lines), faults })
    }
}

/// The places that a table lists: as it gives them, and in `crs`.
pub fn read_points(table: Table, choice: &Choice, crs: &Crs) -> Result<[Vec<Vec2>; 2]> {
    // The names that were chosen for the readings apply here too, if this table has them.
    let position =
        choice.columns.as_ref().map(|names| names.split(',').take(2).collect::<Vec<_>>().join(","));
    let by_name = position.filter(|names| {
        !table.layout.has_header || names.split(',').all(|name| name.trim().parse::<usize>().is_err())
    });
    let coordinates = Coordinates::find(&table.layout, &Choice { columns: by_name, ..Choice::default() })
        .or_else(|_| Coordinates::find(&table.layout, &Choice::default()))?;
    let rows = table.read(&coordinates.wanted(), None)?.strictly()?;
    let mut position = coordinates.signed(rows.columns);
    let in_degrees = crs.is_degrees() || (coordinates.is_lon_lat && choice.crs != Some(Crs::Plain));
    if in_degrees {
        angles::to_degrees(&mut position, &coordinates.labels)?;
    }
    let given = Samples::of(position, Vec::new(), None).positions;
    for (point, line) in given.iter().zip(&rows.lines) {
        if point.sum().is_nan() {
            refuse!("line {line} has no position");
        }
        if in_degrees && !could_be_degrees(*point) {
            refuse!("line {line}: {}, {} is not a longitude and a latitude in degrees", point.x, point.y);
        }
    }
    let mut converted = given.clone();
    if in_degrees && !crs.is_degrees() {
        Crs::LonLat.convert(crs, &mut converted)?;
    }
    Ok([given, converted])
}
