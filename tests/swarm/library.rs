//! The four jobs as functions, against the commands.

use std::{
    fs,
    sync::{Arc, Mutex},
};

use peakflock::{
    Error, Folder, JobKind, MapRequest, Mode, NamedStrategy, Settings, Situation, Strategy, StrategyName,
    Target, Vec2, compare, learn, map,
    run::{self, Observer, Record, World},
};
use serde_json::{Value, to_value};

use crate::support::{contents, stored, summary};

fn plain(folder: &tempfile::TempDir) -> Settings {
    Settings::read(folder.path().join("plain.toml")).unwrap()
}

#[test]
fn each_function_gives_what_its_command_prints_and_writes_nothing() {
    let folder = stored();
    let before = [contents(folder.path()), contents(".".as_ref())];
    let flown = run::run(&run::Job::new(plain(&folder)).unwrap(), &mut ()).unwrap();
    let strategies = [StrategyName::Seek, StrategyName::Ucb].map(NamedStrategy::BuiltIn).into();
    let sweep = Some(("radio.loss", vec![0.into(), 0.5.into()]));
    let compared =
        compare(&compare::Job::new(plain(&folder), strategies, 2, sweep).unwrap(), |_, _| Ok(())).unwrap();
    let log = folder.path().join("unfinished-plain/tracks.csv");
    let job = map::Job::new(&Settings::default().with("field.variable", "reading").unwrap(), log).unwrap();
    let mapped = map(&job).unwrap();
    let learnt = learn(&learn::Job::new(&Settings::default()).unwrap(), |_| Ok(())).unwrap();
    assert!([contents(folder.path()), contents(".".as_ref())] == before);

    let printed = |command| summary(folder.path(), command);
    assert_eq!(to_value(flown.summary).unwrap(), printed("run plain.toml --in-process"));
    let command = "compare plain.toml --strategies seek,ucb --seeds 2 --sweep radio.loss=0,0.5";
    assert_eq!(to_value(compared.summary).unwrap(), printed(command));
    assert_eq!(
        to_value(mapped.summary).unwrap(),
        printed("map unfinished-plain/tracks.csv --variable reading")
    );
    let untimed = |mut summary: Value| summary.as_object_mut().unwrap().remove("seconds").map(|_| summary);
    assert_eq!(untimed(to_value(learnt.summary).unwrap()), untimed(printed("learn --in-process")));
}

#[test]
fn a_writer_stores_the_files_of_the_command() {
    let folder = stored();
    let job = run::Job::new(plain(&folder)).unwrap();
    let out =
        Folder::claim(&folder.path().join("called"), JobKind::Run, false, job.settings.files()).unwrap();
    let mut writer = run::Writer::new(&job, &out, None).unwrap();
    let outcome = run::run(&job, &mut writer).unwrap();
    writer.finish(&outcome).unwrap();
    summary(folder.path(), "run plain.toml --in-process --out typed");
    assert!(contents(out.path()) == contents(&folder.path().join("typed")));
    assert!(fs::metadata(out.path().join("report.html")).unwrap().len() > 0);
}

#[test]
fn bad_input_and_an_observers_stop_are_told_apart() {
    struct Impatient;
    impl Observer for Impatient {
        fn tick(&mut self, _: &World, record: &Record) -> peakflock::Result<Option<MapRequest>> {
            if record.tick < 2 { Ok(None) } else { Err(Error::Failed("enough".into())) }
        }
    }
    let refused = run::Job::new(Settings::default().with("radio.loss", 2).unwrap());
    assert!(
        matches!(refused, Err(Error::BadInput(message)) if message.contains("radio.loss: must be from 0 to 1"))
    );
    let stopped = run::run(&run::Job::new(Settings::default()).unwrap(), &mut Impatient);
    assert_eq!(stopped.err(), Some(Error::Failed("enough".into())));
}

/// Always names one target, and notes where its agents were last.
#[derive(Clone, Debug)]
struct Towards(Vec2, Arc<Mutex<[Vec2; 2]>>);

impl Strategy for Towards {
    fn target(&mut self, situation: &Situation) -> Target {
        self.1.lock().unwrap()[situation.id as usize] = situation.position;
        Target::new(self.0, Mode::Explore)
    }
}

#[test]
fn an_own_strategy_steers_its_agents_and_cannot_lose_them() {
    let folder = stored();
    for (target, expected) in
        [([50.0, 40.0], [50.0, 40.0]), ([1e300, 10.0], [100.0, 10.0]), ([f64::NAN, 0.0], [10.0, 10.0])]
    {
        let last = Arc::default();
        let own = NamedStrategy::Own("towards".into(), Box::new(Towards(target.into(), Arc::clone(&last))));
        // An agent that is restarted keeps the strategy.
        let crash = peakflock::value_of("[{agents = [1], from = 2, until = 4}]");
        let settings = plain(&folder).with("ticks", 90).unwrap().with("faults.crash", crash).unwrap();
        let summary = run::run(&run::Job::new(settings).unwrap().with_strategy(&own).unwrap(), &mut ())
            .unwrap()
            .summary;
        assert_eq!((&summary.strategy[..], summary.agents_finished), ("towards", 2));
        let last = last.lock().unwrap();
        assert!(
            last.iter().all(|position| (position - Vec2::from(expected)).norm() < 8.0),
            "{target:?}: {last:?}"
        );
    }
}

#[test]
fn an_own_strategy_is_compared_on_the_same_seeds() {
    let parked =
        NamedStrategy::Own("=parked".into(), Box::new(Towards(Vec2::new(10.0, 10.0), Arc::default())));
    let folder = stored();
    let settings = plain(&folder).with("ticks", 150).unwrap();
    let job = compare::Job::new(settings, vec![NamedStrategy::BuiltIn(StrategyName::Seek), parked], 4, None)
        .unwrap();
    let outcome = compare(&job, |_, _| Ok(())).unwrap();
    assert!(outcome.summary.cases[1].regret_ratio.unwrap().value > 1.2);
    let out = Folder::claim(&folder.path().join("out"), JobKind::Compare, false, job.inputs()).unwrap();
    outcome.write(&out).unwrap();
    assert_eq!(crate::rows(&out.path().join("compare.csv"))[1]["strategy"], "'=parked");
}
