//! What to learn, and its limits.

use peakflock_core::{InvalidSetting, random::stream, require};
use peakflock_response::Settings;
use rand::RngExt;
use serde::{Deserialize, Serialize};

use crate::{Interval, Lattice};

const MAX_AXES: usize = 16;
const MAX_RESPONSES: usize = 200;
const MAX_SPECIES: usize = 250_000;
/// Each species keeps a few square matrices with a row for each response.
const MAX_MATRIX_ENTRIES: usize = 50_000_000;
const MAX_EVALUATIONS: u64 = 1_000_000_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    /// Species that pass on their best, its slope and the award's curvature.
    #[default]
    Transfer,
    /// The paper's multi-species PSO.
    MsPso,
    /// One conventional swarm for the sum of all the local awards.
    Pso,
    /// One multi-objective swarm, with each local award as an objective.
    MoPso,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Problem {
    pub seed: u64,
    /// One species searches at each point.
    pub observation: Lattice,
    /// The award is never asked about a response outside these bounds.
    pub response: Vec<Interval>,
    pub method: Method,
    /// The most evaluations for each species, on average.
    pub evaluations: u64,
    /// η, in grid steps: how far a species of [`Method::MsPso`] hears.
    pub neighbourhood: f64,
    /// The chance that a species misses one neighbour's message.
    pub message_loss: f64,
    pub network: Settings,
}

impl Problem {
    pub fn new(observation: Lattice, response: Vec<Interval>) -> Self {
        Self {
            seed: 1,
            observation,
            response,
            method: Method::default(),
            evaluations: 200,
            neighbourhood: 3.0,
            message_loss: 0.0,
            network: Settings::default(),
        }
    }

    pub fn check(&self) -> Result<(), InvalidSetting> {
        let Lattice { bounds, samples } = &self.observation;
        for (key, bounds, most) in
            [("observation.bounds", bounds, MAX_AXES), ("response.bounds", &self.response, MAX_RESPONSES)]
        {
            require(
                (1..=most).contains(&bounds.len()),
                key,
                format!("must hold 1 to {most} pairs [low, high]"),
            )?;
            require(
                bounds.iter().all(|pair| pair.is_valid()),
                key,
                "each pair must be [low, high], in that order",
            )?;
        }
        let key = "observation.samples";
        let counts = format!("needs one count for each of the {} pairs in observation.bounds", bounds.len());
        require(samples.len() == bounds.len(), key, counts)?;
        require(!samples.contains(&0), key, "each count must be at least 1")?;
        let repeated = bounds.iter().zip(samples).any(|(pair, &count)| pair.0 == pair.1 && count > 1);
        require(!repeated, key, "must be 1 where the low and high bounds are equal")?;
        let most = MAX_SPECIES.min(MAX_MATRIX_ENTRIES / self.response.len().pow(2));
        require(self.species() <= most, key, format!("makes more than the limit of {most} species"))?;
        let evaluations = (1..=MAX_EVALUATIONS).contains(&self.evaluations);
        require(evaluations, "search.evaluations", format!("must be from 1 to {MAX_EVALUATIONS}"))?;
        require(self.neighbourhood >= 0.0, "search.neighbourhood", "must not be negative")?;
        require((0.0..=1.0).contains(&self.message_loss), "search.message_loss", "must be from 0 to 1")?;
        let Settings { width, cost, epsilon } = self.network;
        let within =
            |setting: Option<f64>, low: f64| setting.is_none_or(|value| (low..=1e6).contains(&value));
        require(within(width, 1e-6), "network.width", "must be from 1e-6 to 1e6")?;
        require(within(cost, 1e-6), "network.cost", "must be from 1e-6 to 1e6")?;
        require(within(epsilon, 0.0), "network.epsilon", "must be from 0 to 1e6")
    }

    pub fn species(&self) -> usize {
        self.observation.size()
    }

    /// The most evaluations in all.
    pub fn budget(&self) -> u64 {
        self.evaluations * self.species() as u64
    }

    /// Whether the message that `sender` offers to turn number `turn` arrives.
    pub(crate) fn delivers(&self, turn: u64, sender: usize) -> bool {
        self.message_loss == 0.0
            || !stream(self.seed, "loss", &[turn, sender as u64]).random_bool(self.message_loss)
    }
}
