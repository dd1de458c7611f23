//! Fitting samples that lie anywhere: which ones belong together, and what is fitted to each group.

use nalgebra::DMatrix;
use peakflock_core::{median, quantile};
use serde::{Deserialize, Serialize};

use crate::{
    Example, KdTree, Kernel, Settings,
    kd_tree::{squared_distance, tiles},
    kriging::Process,
    mixture::Mixture,
    pieces::{Edge, JUMP_RATIO, MIN_JUMP, group},
    selection::{Examples, choose},
};

/// The most samples that are fitted whole, and the most in each tile of a larger set. A fit costs their
/// number cubed, so tiles keep the time linear.
const WHOLE: usize = 400;
const TILE: usize = 128;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Regression {
    /// The paper's ε-SVR.
    Svr(Settings),
    Kriging(Kernel),
    /// Kriging without the samples that the rest contradict.
    RobustKriging(Kernel),
}

/// Examples cut into pieces that are each fitted alone.
pub struct Pieces<'a> {
    examples: &'a [Example],
    pub(crate) places: KdTree,
    /// The piece that answers near each example.
    pub(crate) owners: Vec<u32>,
    /// What each piece is fitted to: its own examples, and the neighbours that continue it.
    members: Vec<Vec<usize>>,
}

impl<'a> Pieces<'a> {
    /// Cuts only as far as speed needs. There must be an example.
    pub fn smooth(examples: &'a [Example]) -> Self {
        Self::of_branches(examples, places(examples), &vec![0; examples.len()])
    }

    /// Also parts the sides of each jump. `None` if there is no jump.
    pub fn at_jumps(examples: &'a [Example]) -> Option<Self> {
        let places = places(examples);
        let edges = edges(examples, &places);
        let jumps = edges.iter().any(|edge| edge.jump);
        jumps.then(|| Self::of_branches(examples, places, &group(&edges, &vec![0; examples.len()])))
    }

    fn of_branches(examples: &'a [Example], places: KdTree, branches: &[usize]) -> Self {
        let mut order: Vec<usize> = (0..examples.len()).collect();
        order.sort_by_key(|&example| branches[example]);
        let mut owners = vec![0; examples.len()];
        let mut members = Vec::new();
        for branch in order.chunk_by(|&a, &b| branches[a] == branches[b]) {
            let whole = branch.len() <= WHOLE;
            for mut tile in tiles(places.points(), branch.to_vec(), if whole { WHOLE } else { TILE }) {
                tile.iter().for_each(|&example| owners[example] = members.len() as u32);
                let beside = tile.iter().filter(|_| !whole).flat_map(|&example| neighbours(&places, example));
                let mut halo: Vec<usize> =
                    beside.filter(|&other| branches[other] == branches[branch[0]]).collect();
                halo.sort_unstable();
                halo.dedup();
                halo.retain(|other| !tile.contains(other));
                tile.extend(halo.iter().step_by(halo.len().div_ceil(TILE).max(1)));
                members.push(tile);
            }
        }
        Self { examples, places, owners, members }
    }

    pub(crate) fn fit(&self, regression: Regression) -> Vec<Mixture> {
        let fit = |members: &Vec<usize>| {
            let examples: Vec<&Example> = members.iter().map(|&member| &self.examples[member]).collect();
            match regression {
                Regression::Svr(settings) => svr(&examples, settings),
                Regression::Kriging(kernel) => Process::fit(examples, kernel).mixture(),
                Regression::RobustKriging(kernel) => {
                    Process::fit(examples, kernel).without_outliers().mixture()
                }
            }
        };
        self.members.iter().map(fit).collect()
    }
}

fn svr(examples: &[&Example], settings: Settings) -> Mixture {
    let points: Vec<Vec<f64>> = examples.iter().map(|example| example.place.clone()).collect();
    let tree = KdTree::new(points.clone());
    let gaps =
        (0..points.len()).filter_map(|i| Some(distance(&points[i], &points[*neighbours(&tree, i).first()?])));
    let spacing = vec![median(gaps).unwrap_or(1.0).max(1e-6); points[0].len()];
    let values = DMatrix::from_fn(points.len(), examples[0].response.len(), |i, k| examples[i].response[k]);
    let examples = Examples { points, values };
    Mixture::fit(&examples, choose(&examples, &spacing, settings))
}

fn places(examples: &[Example]) -> KdTree {
    KdTree::new(examples.iter().map(|example| example.place.clone()).collect())
}

fn distance(a: &[f64], b: &[f64]) -> f64 {
    squared_distance(a, b).sqrt()
}

/// Enough to surround a point: on a plane grid, the eight around it.
fn neighbours(places: &KdTree, example: usize) -> Vec<usize> {
    let place = &places.points()[example];
    places.nearest(place, 2 * place.len() + 4, |other| other != example)
}

/// Shortest first. A step is a jump if it is far steeper than usual, both overall and at each of its ends.
fn edges(examples: &[Example], places: &KdTree) -> Vec<Edge> {
    let length = |[a, b]: [usize; 2]| distance(&examples[a].response, &examples[b].response);
    let steepness = |[a, b]: [usize; 2]| length([a, b]) / distance(&examples[a].place, &examples[b].place);
    let around = |a: usize| neighbours(places, a).into_iter().map(|b| [a, b]).collect::<Vec<_>>();
    let pairs: Vec<Vec<[usize; 2]>> = (0..examples.len()).map(around).collect();
    // Beside a jump, half of the steps cross it.
    let lower_third =
        |pairs: &Vec<[usize; 2]>| quantile(pairs.iter().copied().map(steepness), 1.0 / 3.0).unwrap_or(0.0);
    let local: Vec<f64> = pairs.iter().map(lower_third).collect();
    let overall = median(pairs.iter().flatten().copied().map(steepness)).unwrap_or(0.0);
    let edge = |ends: [usize; 2]| {
        let usual = overall.max(local[ends[0]].min(local[ends[1]]));
        Edge {
            ends,
            length: length(ends),
            jump: length(ends) > MIN_JUMP && steepness(ends) > JUMP_RATIO * usual,
        }
    };
    let mut edges: Vec<Edge> = pairs.into_iter().flatten().map(edge).collect();
    edges.sort_by(|a, b| a.length.total_cmp(&b.length));
    edges
}
