//! A goal's answer in words.

use peakflock_core::{
    Above, Maps,
    figures::{beside, figure},
};

use crate::Backdrop;

/// From this many square metres on, an area is in square kilometres.
const LARGE_AREA: f64 = 1e5;

/// The threshold, with every digit that the user gave.
pub fn threshold(backdrop: &Backdrop) -> String {
    let exact = |level: f64| format!("{level:?}").trim_end_matches(".0").to_owned();
    backdrop.goal.threshold.map_or("the threshold".to_owned(), exact)
}

pub fn area_above(backdrop: &Backdrop, Above { share, low, high, area }: Above) -> String {
    let (per_unit, unit) = match backdrop.local_metres().map(|metres| metres * metres) {
        Some(square_metres) if area * square_metres >= LARGE_AREA => (square_metres / 1e6, "km²"),
        Some(square_metres) => (square_metres, "m²"),
        None => (1.0, "square units"),
    };
    // With no share there is no area, and no interval either.
    let whole = if share > 0.0 { per_unit * area / share } else { 0.0 };
    let [area, least, most] = [share, low, high].map(|part| beside(part * whole, 10.0 * high * whole));
    let [share, low, high] = [share, low, high].map(|part| beside(100.0 * part, 1000.0 * high));
    format!(
        "Area above {}: {area} {unit} (95% interval {least} to {most}). That is {share}% of the region ({low}% to {high}%).",
        threshold(backdrop)
    )
}

/// The error that the belief itself expects, over the free region.
pub fn expected_error(backdrop: &Backdrop, maps: &Maps) -> String {
    let cells = maps.grid.points().zip(&maps.variance);
    let free: Vec<_> =
        cells.filter(|(at, _)| backdrop.region.is_free(*at)).map(|(_, &variance)| variance).collect();
    let overall = (free.iter().sum::<f64>() / free.len().max(1) as f64).sqrt();
    let largest = free.iter().copied().fold(0.0, f64::max).sqrt();
    format!(
        "Expected error of {}: {} over the region (root mean square), and {} at worst.",
        backdrop.quantity,
        figure(overall),
        figure(largest)
    )
}

#[cfg(test)]
mod tests {
    use peakflock_core::Region;
    use peakflock_goal::GoalSettings;

    use super::*;

    #[test]
    fn an_area_comes_with_its_unit_and_its_interval() {
        let goal = GoalSettings { threshold: Some(20.0), ..GoalSettings::default() };
        let backdrop = Backdrop::new("", "", &Region::open([0.0, 0.0, 100.0, 100.0].into())).with_goal(goal);
        let above = Above { share: 0.123_456, low: 0.1, high: 0.15, area: 1234.56 };
        for (metres, area) in [
            (None, "1230 square units (95% interval 1000 to 1500)"),
            (Some(0.3048), "115 m² (95% interval 93 to 139)"),
            (Some(1000.0), "1230 km² (95% interval 1000 to 1500)"),
        ] {
            let expected = format!("Area above 20: {area}. That is 12.3% of the region (10% to 15%).");
            assert_eq!(area_above(&backdrop.clone().in_units_of(metres), above), expected);
        }
    }
}
