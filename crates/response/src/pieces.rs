//! Cutting a grid of samples into pieces that each get a mixture: at jumps, and to keep every fit small.

use std::collections::{BTreeSet, VecDeque};

use nalgebra::DVector;

use crate::Lattice;

/// The most samples that are fitted whole. Larger grids are tiled, which keeps the time linear.
const WHOLE: usize = 300;
const TILE: usize = 100;
/// A jump is this many times the usual step between samples, and at least this fraction of the bounds.
pub(crate) const JUMP_RATIO: f64 = 3.5;
pub(crate) const MIN_JUMP: f64 = 0.03;

/// The response at each point of a lattice, where there is one.
pub(crate) type Responses = [Option<DVector<f64>>];

pub(crate) struct Partition {
    /// The piece that answers near each point.
    pub(crate) owners: Vec<u32>,
    /// The points that each piece is fitted to: its own, and those that continue it smoothly.
    pub(crate) examples: Vec<Vec<usize>>,
}

/// Two adjacent samples.
pub(crate) struct Edge {
    pub(crate) ends: [usize; 2],
    pub(crate) length: f64,
    pub(crate) jump: bool,
}

pub(crate) fn partition(lattice: &Lattice, responses: &Responses) -> Partition {
    let mut edges: Vec<Edge> = (0..lattice.axes()).flat_map(|axis| edges(lattice, responses, axis)).collect();
    edges.sort_by(|a, b| a.length.total_cmp(&b.length));
    let groups = group(&edges, &tiles(lattice));
    let mut owners = vec![None; responses.len()];
    let mut examples: Vec<BTreeSet<usize>> = Vec::new();
    for point in (0..responses.len()).filter(|&point| responses[point].is_some()) {
        let piece = *owners[groups[point]].get_or_insert_with(|| {
            examples.push(BTreeSet::new());
            examples.len() - 1
        });
        owners[point] = Some(piece);
        examples[piece].insert(point);
    }
    let sides = |edge: &Edge| [edge.ends, [edge.ends[1], edge.ends[0]]];
    for jump in [false, true] {
        for [inside, outside] in edges.iter().filter(|edge| edge.jump == jump).flat_map(sides) {
            if let Some(piece) = owners[inside] {
                _ = if jump { examples[piece].remove(&outside) } else { examples[piece].insert(outside) };
            }
        }
    }
    Partition {
        owners: fill_gaps(lattice, owners),
        examples: examples.into_iter().map(Vec::from_iter).collect(),
    }
}

/// A step is a jump if it is far longer than usual, and the steps beside it do not run the same way.
fn edges(lattice: &Lattice, responses: &Responses, axis: usize) -> Vec<Edge> {
    let step = |point: usize| {
        let next = lattice.shifted(point, axis, 1)?;
        Some(responses[next].as_ref()? - responses[point].as_ref()?)
    };
    let steps: Vec<_> = (0..responses.len()).map(step).collect();
    let length = |point: usize| steps[point].as_ref().map(DVector::norm);
    let usual = median((0..steps.len()).filter_map(length).collect());
    let mut edges = Vec::new();
    for first in (0..steps.len()).filter(|&point| lattice.place(point, axis) == 0) {
        let line = (0..lattice.samples[axis]).map(|place| first + place * lattice.stride(axis));
        let usual = usual.max(median(line.clone().filter_map(length).collect()));
        for (point, step) in line.filter_map(|point| Some((point, steps[point].as_ref()?))) {
            let mut beside =
                [-1, 1].into_iter().filter_map(|way| steps[lattice.shifted(point, axis, way)?].as_ref());
            let continued = beside.any(|other| JUMP_RATIO * other.dot(step) > step.norm_squared());
            let jump = !continued && step.norm() > MIN_JUMP.max(JUMP_RATIO * usual);
            edges.push(Edge { ends: [point, point + lattice.stride(axis)], length: step.norm(), jump });
        }
    }
    edges
}

fn median(mut values: Vec<f64>) -> f64 {
    match values.len() {
        0 => 0.0,
        count => *values.select_nth_unstable_by((count - 1) / 2, f64::total_cmp).1,
    }
}

/// The tile that each point lies in.
fn tiles(lattice: &Lattice) -> Vec<usize> {
    let mut cuts = vec![1; lattice.axes()];
    let side = |cuts: &[usize], axis: usize| lattice.samples[axis].div_ceil(cuts[axis]);
    let axes = 0..lattice.axes();
    while lattice.size() > WHOLE && axes.clone().map(|axis| side(&cuts, axis)).product::<usize>() > TILE {
        let longest = axes.clone().max_by_key(|&axis| side(&cuts, axis)).unwrap_or_default();
        cuts[longest] += 1;
    }
    let tile = |point| {
        let part = |axis| lattice.place(point, axis) * cuts[axis] / lattice.samples[axis];
        axes.clone().fold(0, |tile, axis| tile * cuts[axis] + part(axis))
    };
    (0..lattice.size()).map(tile).collect()
}

/// Joins samples along the shortest edges first, never two that a jump parts, so a jump that fades out part
/// of the way across still has two sides. Each point's group is named by one of its members.
pub(crate) fn group(edges: &[Edge], tiles: &[usize]) -> Vec<usize> {
    let mut groups: Vec<usize> = (0..tiles.len()).collect();
    let mut members: Vec<Vec<usize>> = groups.iter().map(|&point| vec![point]).collect();
    let mut opposed = vec![Vec::new(); tiles.len()];
    for &Edge { ends: [a, b], .. } in edges.iter().filter(|edge| edge.jump) {
        opposed[a].push(b);
        opposed[b].push(a);
    }
    for edge in edges.iter().filter(|edge| tiles[edge.ends[0]] == tiles[edge.ends[1]]) {
        let mut pair = edge.ends.map(|point| groups[point]);
        pair.sort_by_key(|&group| members[group].len());
        let [small, large] = pair;
        let parted =
            || members[small].iter().flat_map(|&point| &opposed[point]).any(|&other| groups[other] == large);
        if small != large && !parted() {
            for point in std::mem::take(&mut members[small]) {
                groups[point] = large;
                members[large].push(point);
            }
        }
    }
    groups
}

/// Gives each point without a response to the nearest piece.
fn fill_gaps(lattice: &Lattice, mut owners: Vec<Option<usize>>) -> Vec<u32> {
    let mut frontier: VecDeque<usize> = (0..owners.len()).filter(|&point| owners[point].is_some()).collect();
    while let Some(point) = frontier.pop_front() {
        let ways = (0..lattice.axes()).flat_map(|axis| [(axis, -1), (axis, 1)]);
        for next in ways.filter_map(|(axis, way)| lattice.shifted(point, axis, way)) {
            if owners[next].is_none() {
                owners[next] = owners[point];
                frontier.push_back(next);
            }
        }
    }
    owners.into_iter().map(|owner| owner.unwrap_or_default() as u32).collect()
}
