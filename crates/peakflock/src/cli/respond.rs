//! `respond`: a learnt model's responses to a table of observations.

use std::{io, path::Path};

use peakflock_core::Result;
use peakflock_geo::Table;
use peakflock_response::Model;
use rayon::prelude::*;

use super::output;
use crate::{
    field_file::in_file,
    learn::{find_columns, header, read_model, write_row},
};

/// Rows for one thread, and blocks for one write.
const BLOCK: usize = 2048;
const BLOCKS: usize = 32;

pub(super) fn execute(model: &Path, observations: &Path) -> Result<()> {
    let Model { network, names, .. } = read_model(model)?;
    let table =
        if observations == Path::new("-") { Table::new(io::stdin()) } else { Table::open(observations) };
    let table = table.map_err(in_file(observations))?;
    let columns = find_columns(&table, &names.observation).map_err(in_file(observations))?;
    let rows = table.numbers(&columns).map_err(in_file(observations))?;
    let row = |index: usize| rows.columns.iter().map(move |column| column[index]);

    let indices: Vec<usize> = (0..rows.lines.len()).collect();
    let warn = |what: &str, odd: &dyn Fn(usize) -> bool| {
        let mut odd = indices.iter().filter(|&&index| odd(index));
        if let Some(&first) = odd.next() {
            tracing::warn!("rows {what}: {}, the first on line {}", 1 + odd.count(), rows.lines[first]);
        }
    };
    warn("with an empty cell, which get no response", &|index| row(index).any(f64::is_nan));
    warn("beyond the learnt bounds, which get the response at the nearest bound", &|index| {
        row(index)
            .zip(network.observation_bounds())
            .any(|(value, bounds)| value < bounds.0 || value > bounds.1)
    });

    let answer = |block: &[usize]| {
        let mut lines = Vec::new();
        let responses = network.predict_all(&block.iter().copied().flat_map(row).collect::<Vec<_>>());
        for (&index, response) in block.iter().zip(responses.chunks(network.outputs())) {
            write_row(&mut lines, row(index).chain(response.iter().copied()))?;
        }
        Ok(String::from_utf8(lines).expect("numbers are ASCII"))
    };
    output::print(header(names.all()))?;
    for part in indices.chunks(BLOCK * BLOCKS) {
        output::print(part.par_chunks(BLOCK).map(answer).collect::<Result<String>>()?.trim_end())?;
    }
    Ok(())
}
