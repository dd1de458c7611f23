//! What to learn, and its limits.

use peakflock_core::{InvalidSetting, random::stream, require};
use peakflock_response::Settings;
use rand::RngExt;
use serde::{Deserialize, Serialize};

use crate::{Axis, Interval, Lattice, Scale};

/// For each species, if nothing else is said.
pub(crate) const USUAL_EVALUATIONS: u64 = 200;
const MAX_AXES: usize = 16;
const MAX_RESPONSES: usize = 200;
const MAX_SPECIES: usize = 250_000;
/// Each species keeps a few square matrices with a row for each response.
const MAX_MATRIX_ENTRIES: usize = 50_000_000;
const MAX_EVALUATIONS: u64 = 1_000_000_000;
const MAX_BUDGET: u64 = 1_000_000_000_000;
/// Positive bounds whose ratio is at least this get a logarithmic scale by default.
const THREE_DECADES: f64 = 1e3;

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

/// Where the species search.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Placement {
    /// At each point of the observation's lattice.
    #[default]
    Grid,
    /// At each of these observations.
    Points(Vec<Vec<f64>>),
    /// Wherever they help most, and as many as the budget can serve.
    Adaptive,
}

/// The fields with a default came with version 2 of the checkpoint.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Problem {
    pub seed: u64,
    /// The bounds. Its counts of samples matter only for [`Placement::Grid`].
    pub observation: Lattice,
    /// The award is never asked about a response outside these bounds.
    pub response: Vec<Interval>,
    pub method: Method,
    /// The most evaluations for each species, on average, if there is no `budget`.
    pub evaluations: u64,
    /// η, in grid steps: how far a species of [`Method::MsPso`] hears.
    pub neighbourhood: f64,
    /// The chance that a species misses one neighbour's message.
    pub message_loss: f64,
    pub network: Settings,
    #[serde(default)]
    pub placement: Placement,
    /// The most evaluations in all.
    #[serde(default)]
    pub budget: Option<u64>,
    /// Whether lower awards are better.
    #[serde(default)]
    pub minimise: bool,
    /// One for each axis, or none for linear ones.
    #[serde(default)]
    pub observation_scales: Vec<Scale>,
    /// One for each response, or none to have those of [`Self::response_axes`].
    #[serde(default)]
    pub response_scales: Vec<Scale>,
    /// A response that is known to be sound. Species start from it, and the function departs from it only where that
    /// does better at fresh observations.
    #[serde(default)]
    pub baseline: Option<Vec<f64>>,
}

impl Problem {
    pub fn new(observation: Lattice, response: Vec<Interval>) -> Self {
        Self {
            seed: 1,
            observation,
            response,
            method: Method::default(),
            evaluations: USUAL_EVALUATIONS,
            neighbourhood: 3.0,
            message_loss: 0.0,
            network: Settings::default(),
            placement: Placement::Grid,
            budget: None,
            minimise: false,
            observation_scales: Vec::new(),
            response_scales: Vec::new(),
            baseline: None,
        }
    }

    /// A problem whose species the method places, within `budget` evaluations in all.
    pub fn with_budget(observation: Vec<Interval>, response: Vec<Interval>, budget: u64) -> Self {
        let observation = Lattice { samples: vec![1; observation.len()], bounds: observation };
        Self { placement: Placement::Adaptive, budget: Some(budget), ..Self::new(observation, response) }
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
        let fits = |baseline: &Vec<f64>| {
            baseline.len() == self.response.len() && baseline.iter().all(|one| one.is_finite())
        };
        require(self.baseline.as_ref().is_none_or(fits), "baseline", "needs one number for each response")?;
        self.check_scales()?;
        self.check_placement()?;
        let key = if self.placement == Placement::Grid { key } else { "observation.points" };
        let most = self.max_species();
        require(self.species() <= most, key, format!("makes more than the limit of {most} species"))?;
        let evaluations = (1..=MAX_EVALUATIONS).contains(&self.evaluations);
        require(evaluations, "search.evaluations", format!("must be from 1 to {MAX_EVALUATIONS}"))?;
        let least = self.species().max(1) as u64;
        let budget = self.budget.is_none_or(|budget| (least..=MAX_BUDGET).contains(&budget));
        require(
            budget,
            "search.budget",
            format!("must be from {least}, one for each species, to {MAX_BUDGET}"),
        )?;
        require(self.neighbourhood >= 0.0, "search.neighbourhood", "must not be negative")?;
        require((0.0..=1.0).contains(&self.message_loss), "search.message_loss", "must be from 0 to 1")?;
        let Settings { width, cost, epsilon } = self.network;
        let within =
            |setting: Option<f64>, low: f64| setting.is_none_or(|value| (low..=1e6).contains(&value));
        require(within(width, 1e-6), "network.width", "must be from 1e-6 to 1e6")?;
        require(within(cost, 1e-6), "network.cost", "must be from 1e-6 to 1e6")?;
        require(within(epsilon, 0.0), "network.epsilon", "must be from 0 to 1e6")
    }

    fn check_scales(&self) -> Result<(), InvalidSetting> {
        for (key, scales, axes) in [
            ("observation.scales", &self.observation_scales, self.observation_axes()),
            ("response.scales", &self.response_scales, self.response_axes()),
        ] {
            let counted = scales.is_empty() || scales.len() == axes.len();
            require(counted, key, format!("needs one scale for each of the {} pairs of bounds", axes.len()))?;
            let suits = axes.into_iter().all(Axis::is_valid);
            require(suits, key, "\"log\" needs bounds above 0, and \"integer\" needs whole ones")?;
        }
        let whole = self.observation_scales.contains(&Scale::Integer);
        require(!whole, "observation.scales", "takes \"linear\" and \"log\"")
    }

    fn check_placement(&self) -> Result<(), InvalidSetting> {
        let served = self.method == Method::Transfer || self.placement == Placement::Grid;
        require(served, "search.method", "must be \"transfer\" unless the species lie on a grid")?;
        match &self.placement {
            Placement::Grid => Ok(()),
            Placement::Adaptive => {
                require(self.budget.is_some(), "search.budget", "is needed to place the species")
            }
            Placement::Points(points) => {
                let key = "observation.points";
                require(!points.is_empty(), key, "holds no observation")?;
                let bounds = &self.observation.bounds;
                let inside = |point: &&Vec<f64>| {
                    point.len() == bounds.len()
                        && point.iter().zip(bounds).all(|(value, pair)| (pair.0..=pair.1).contains(value))
                };
                let stray = points.iter().find(|point| !inside(point));
                stray.map_or(Ok(()), |point| {
                    require(false, key, format!("{point:?} is outside observation.bounds"))
                })
            }
        }
    }

    /// Whether this is the `earlier` problem but for its budget. One that leaves the places to the method
    /// also continues one on a grid.
    pub(crate) fn continues(&self, earlier: &Self) -> bool {
        let mut earlier = Self {
            evaluations: self.evaluations,
            budget: self.budget,
            baseline: self.baseline.clone(),
            ..earlier.clone()
        };
        if self.placement == Placement::Adaptive && earlier.placement == Placement::Grid {
            earlier.placement = Placement::Adaptive;
            earlier.observation.samples.clone_from(&self.observation.samples);
        }
        earlier == *self
    }

    /// The baseline, in fractions of the bounds.
    pub(crate) fn baseline_fractions(&self) -> Option<Vec<f64>> {
        let fraction = |(axis, &value): (Axis, &f64)| axis.fraction(value).clamp(0.0, 1.0);
        Some(self.response_axes().into_iter().zip(self.baseline.as_ref()?).map(fraction).collect())
    }

    /// How many species have a given place.
    pub fn species(&self) -> usize {
        match &self.placement {
            Placement::Grid => self.observation.size(),
            Placement::Points(points) => points.len(),
            Placement::Adaptive => 0,
        }
    }

    pub(crate) fn max_species(&self) -> usize {
        MAX_SPECIES.min(MAX_MATRIX_ENTRIES / self.response.len().pow(2))
    }

    /// The most evaluations in all.
    pub fn budget(&self) -> u64 {
        self.budget.unwrap_or(self.evaluations * self.species() as u64)
    }

    /// The paper's methods, and a user who sets the SVR's settings, get the SVR whatever its award.
    pub(crate) fn chooses_function(&self) -> bool {
        self.method == Method::Transfer && self.network == Settings::default()
    }

    /// The evaluations of one quasi-Newton step: a gradient, and two along a line.
    pub(crate) fn step_cost(&self) -> u64 {
        self.response.len() as u64 + 2
    }

    pub fn observation_axes(&self) -> Vec<Axis> {
        Axis::each(&self.observation.bounds, &self.observation_scales)
    }

    /// Unless scales are given, `transfer` takes logarithms where positive bounds span three decades.
    pub fn response_axes(&self) -> Vec<Axis> {
        let mut axes = Axis::each(&self.response, &self.response_scales);
        if self.response_scales.is_empty() && self.method == Method::Transfer {
            let spanning = axes
                .iter_mut()
                .filter(|axis| axis.bounds.0 > 0.0 && axis.bounds.1 >= THREE_DECADES * axis.bounds.0);
            spanning.for_each(|axis| axis.scale = Scale::Log);
        }
        axes
    }

    /// The observation at these fractions of the bounds.
    pub(crate) fn observation_at(&self, place: &[f64]) -> Vec<f64> {
        self.observation_axes().iter().zip(place).map(|(axis, &fraction)| axis.at(fraction)).collect()
    }

    /// A user's own point comes back exactly as it was given.
    pub(crate) fn observation_of(&self, species: usize, place: &[f64]) -> Vec<f64> {
        match &self.placement {
            Placement::Points(points) => points[species].clone(),
            _ => self.observation_at(place),
        }
    }

    pub(crate) fn place_of(&self, observation: &[f64]) -> Vec<f64> {
        self.observation_axes().iter().zip(observation).map(|(axis, &value)| axis.fraction(value)).collect()
    }

    /// `place`, with the middle for each axis that cannot vary.
    pub(crate) fn reachable(&self, place: &[f64]) -> Vec<f64> {
        let axes = self.observation.bounds.iter().zip(place);
        axes.map(|(bounds, &fraction)| if bounds.0 == bounds.1 { 0.5 } else { fraction }).collect()
    }

    /// Whether the message that `sender` offers to turn number `turn` arrives.
    pub(crate) fn delivers(&self, turn: u64, sender: usize) -> bool {
        self.message_loss == 0.0
            || !stream(self.seed, "loss", &[turn, sender as u64]).random_bool(self.message_loss)
    }
}
