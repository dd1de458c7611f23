//! Your own strategy beside `seek`: `cargo run --release --example own_strategy`

use peakflock::{Mode, NamedStrategy, Settings, Situation, Strategy, StrategyName, Target, compare};

/// Goes where the field could be highest, within this agent's own strip of the region.
#[derive(Clone, Debug)]
struct Strips;

impl Strategy for Strips {
    fn target(&mut self, situation: &Situation) -> Target {
        let maps = situation.belief.maps;
        let strip =
            |cell| maps.grid.bounds.fractions(maps.grid.point(cell)).x * situation.mission.agents as f64;
        let is_mine = |&cell: &usize| strip(cell) as u32 == situation.id && situation.can_reach(cell);
        let hope = |cell: usize| maps.mean[cell] + 3.0 * maps.variance[cell].sqrt();
        let best = (0..maps.mean.len()).filter(is_mine).max_by(|&a, &b| hope(a).total_cmp(&hope(b)));
        Target::new(best.map_or(situation.position, |cell| maps.grid.point(cell)), Mode::Explore)
    }
}

fn main() -> peakflock::Result<()> {
    let settings = Settings::default().with("ticks", 100)?.with("radio.loss", 0.3)?;
    let strips = NamedStrategy::Own("strips".into(), Box::new(Strips));
    let job =
        compare::Job::new(settings, vec![NamedStrategy::BuiltIn(StrategyName::Seek), strips], 10, None)?;
    println!("{}", compare(&job, |_done, _total| Ok(()))?.summary);
    Ok(())
}
