//! Reports on disk, and reopening them.

use std::fs;

use peakflock::{Settings, run::Job};
use peakflock_core::{Maps, Peak, Pose, Report, Vec2};
use peakflock_view::{Backdrop, Recorder};
use peakflock_world::{Record, Score, Trace};
use serde_json::Value;

use crate::{
    ask, data, report, serve,
    support::{refusal, summary},
};

fn entries<'a>(report: &'a Value, kind: &'a str) -> impl Iterator<Item = &'a Value> {
    report["entries"].as_array().unwrap().iter().filter(move |entry| entry["is"] == kind)
}

#[test]
fn the_default_report_is_small_and_agrees_with_the_summary() {
    let folder = tempfile::tempdir().unwrap();
    let summary = summary(folder.path(), "run --in-process --out out");
    assert!(fs::metadata(folder.path().join("out/report.html")).unwrap().len() < 5_000_000);
    let report = report(folder.path(), "out");
    assert_eq!(entries(&report, "frame").count(), 300);
    let last = entries(&report, "frame").last().unwrap();
    let near = |stored: &Value, scale: f64, exact: &Value| {
        (stored.as_f64().unwrap() * scale - exact.as_f64().unwrap()).abs() < 0.006
    };
    assert!(near(&last["regret"], 1.0, &summary["regret"]));
    for peak in ["truth", "estimate"] {
        assert!(
            near(&last[peak][0], 0.01, &summary[peak]["x"])
                && near(&last[peak][1], 0.01, &summary[peak]["y"])
        );
    }
    assert_eq!(entries(&report, "belief").filter(|belief| belief["tick"] == 299).count(), 9);
}

/// The plan says nine agents, as it does when a service is scaled up past the scenario.
#[test]
fn a_report_stays_bounded_for_200_agents_and_10000_ticks() {
    for planned in [200, 9] {
        let settings =
            Settings::default().with("ticks", 10_000).unwrap().with("swarm.agents", planned).unwrap();
        let setup = Job::new(settings.with("field.kind", "drifting-peaks").unwrap()).unwrap().plan.setup;
        let mut recorder = Recorder::new(Backdrop::new("large", "value", &setup.region), setup);
        let pose = Pose::at_rest(Vec2::new(55.55, 66.66));
        let peak = Peak::new(Vec2::new(77.77, 88.88), 1.0);
        let report = Some(Report { estimate: peak, target: pose.position, ..Report::default() });
        let agents: Vec<_> = (0..200).map(|id| Trace { id, pose, reading: None, report }).collect();
        let score = Score { truth: peak, estimate: Some((0, peak)), confidence: 0.5, regret: 0.1 };
        for tick in 0..10_000 {
            let record = Record { tick, agents: agents.clone(), score, offered: 9, dropped: 1 };
            let Some(wanted) = recorder.record(&record, &[], |grid| vec![0.0; grid.point_count()]) else {
                continue;
            };
            let values = vec![1.0; wanted.grid.point_count()];
            let maps = Maps::normal(wanted.grid, values.clone(), values);
            wanted.agents.iter().for_each(|&id| recorder.add_maps(tick, id, &maps));
        }
        let html = recorder.report(&Vec::new()).to_html();
        assert!(html.len() < 6_000_000, "{} bytes", html.len());
        let report = data(&html);
        assert!(
            entries(&report, "frame").count() > 150
                && entries(&report, "frame").last().unwrap()["tick"] == 9999
        );
        assert!(entries(&report, "belief").filter(|belief| belief["agent"] == 199).count() >= 3);
    }
}

#[test]
fn view_reopens_a_stored_report_without_its_scripts_and_refuses_what_it_cannot_read() {
    let folder = tempfile::tempdir().unwrap();
    let (stored, path) = (include_str!("report-1.html"), folder.path().join("report.html"));
    assert!(refusal(folder.path(), "view .").contains("report.html"));
    fs::write(&path, stored.replacen("\"format\":1", "\"format\":3", 1)).unwrap();
    assert!(refusal(folder.path(), "view .").contains("version 3"));
    fs::write(&path, &stored[..stored.len() / 2]).unwrap();
    assert!(refusal(folder.path(), "view .").contains("cut short"));

    fs::write(&path, format!("{stored}<script>foreign()</script>")).unwrap();
    let (_server, address) = serve(folder.path(), "view .");
    let (status, page) = ask(&address, "GET /", &address);
    assert!(status == 200 && data(&page) == data(stored) && !page.contains("foreign()"));
    assert!(refusal(folder.path(), &format!("view . --listen {address}")).contains(&address));
}

#[test]
fn a_map_states_its_units_and_bends_its_scale_only_for_skewed_values() {
    let folder = tempfile::tempdir().unwrap();
    for (out, leak, is_bent) in [("even", 0.0, false), ("skewed", 90.0, true)] {
        let row = |site: u32| {
            let [x, y] = [site % 15, site / 15].map(f64::from);
            let value = 2.0 + 0.01 * x + leak * (-(x - 7.0).powi(2) - (y - 7.0).powi(2)).exp();
            format!("{},{},{value}\n", 1e6 + 10.0 * x, 2e5 + 10.0 * y)
        };
        fs::write(
            folder.path().join("log.csv"),
            format!("x,y,gas\n{}", (0..225).map(row).collect::<String>()),
        )
        .unwrap();
        summary(folder.path(), &format!("map log.csv --crs EPSG:2263 --out {out}"));
        let mean = &report(folder.path(), out)["figures"][0];
        assert_eq!(mean["image"]["bend"].is_object(), is_bent, "{out}");
        assert!((mean["setting"]["metres"].as_f64().unwrap() - 0.3048).abs() < 1e-5, "the system is in feet");
        let table = fs::read_to_string(folder.path().join(out).join("map.csv")).unwrap();
        assert!(table.starts_with("x,y,mean,sd,low,high\n"));
    }
}
