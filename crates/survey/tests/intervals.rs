//! Intervals on fields that are not alike everywhere.

use peakflock_core::{Bounds, Region, Vec2, mean_and_sd};
use peakflock_survey::{DataSheet, Readings, Survey};

/// Places spread evenly over the unit square.
fn spread(rows: std::ops::Range<u32>) -> Vec<Vec2> {
    rows.map(|row| (Vec2::new(0.754_877_666, 0.569_840_291) * f64::from(row)).map(f64::fract)).collect()
}

/// Waves of every direction, from 1 to 0.01 long.
fn bed(at: Vec2) -> f64 {
    let wave = |index: i32| {
        let length = 0.97_f64.powi(index);
        let (sin, cos) = (2.4 * f64::from(index)).sin_cos();
        length.powf(0.7)
            * (std::f64::consts::TAU * Vec2::new(cos, sin).dot(&at) / length + f64::from(index * index)).cos()
    };
    (0..150).map(wave).sum()
}

#[test]
fn intervals_follow_the_roughness_from_place_to_place() {
    let field = |at: Vec2| bed(at) * if (0.25..0.75).contains(&at.x) { 0.1 } else { 1.0 };
    let positions = spread(0..300);
    let values: Vec<_> = positions.iter().copied().map(field).collect();
    let readings = Readings { positions: &positions, values: &values, times: None, sensors: None };
    let region = Region::open(Bounds::from([0.0, 0.0, 1.0, 1.0]));
    let survey = Survey::new(readings, &Default::default(), &region, &DataSheet::default());
    let [calm, rough] = [0.42..0.58, 0.0..0.16].map(|strip| {
        let places: Vec<_> = spread(1000..4000).into_iter().filter(|at| strip.contains(&at.x)).collect();
        let mut width = 0.0;
        let mut inside = 0.0;
        for (belief, &at) in survey.at(&places).iter().zip(&places) {
            let [low, high] = belief.reading_interval;
            width += (high - low) / places.len() as f64;
            inside += f64::from((low..=high).contains(&field(at))) / places.len() as f64;
        }
        assert!(inside > 0.9, "{strip:?}: {inside}");
        width
    });
    assert!(calm < 0.7 * rough, "{calm} {rough}");
}

#[test]
fn ground_that_no_reading_bears_on_is_mapped_alike_everywhere() {
    // A drive past short puffs, which are taller in its eastern half.
    let road = |along: f64| Vec2::new(along, 0.8 + 0.1 * (9.0 * along).sin());
    let positions: Vec<_> = (0..2000).map(|row| road(f64::from(row) / 2000.0)).collect();
    let puffs = spread(1..120);
    let reading = |(at, noise): (&Vec2, Vec2)| {
        let puff = |puff: &Vec2| (puff.y - 0.5) * (-((at.x - puff.x) / 0.002).powi(2)).exp();
        puffs.iter().map(puff).sum::<f64>() * if at.x > 0.5 { 3.0 } else { 1.0 } + 0.02 * noise.x
    };
    let values: Vec<_> = positions.iter().zip(spread(500..2500)).map(reading).collect();
    let readings = Readings { positions: &positions, values: &values, times: None, sensors: None };
    let region = Region::open(Bounds::from([0.0, 0.0, 1.0, 1.0]));
    let survey = Survey::new(readings, &Default::default(), &region, &DataSheet::default());
    let far: Vec<_> = spread(0..400).into_iter().filter(|at| at.y < 0.4).collect();
    let beliefs = survey.at(&far);
    let [_, sd_of_means] = mean_and_sd(beliefs.iter().map(|belief| belief.mean));
    let [sd, sd_of_sds] = mean_and_sd(beliefs.iter().map(|belief| belief.variance.sqrt()));
    assert!(sd_of_means < 1e-3 * sd && sd_of_sds < 0.01 * sd, "{sd_of_means} {sd_of_sds} {sd}");
}
