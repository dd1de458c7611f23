//! A base on the shore: the merged log as it grows, the page that shows it, and the results at the end.

use peakflock_core::{
    Maps, Peak, Result, failed,
    figures::{period, place},
};
use peakflock_net::Dropped;
use peakflock_vehicle::{Event, Instruction, Sighting, Station};
use peakflock_view::{Backdrop, Fleet, Page, Table};
use serde::Serialize;

use super::{
    Job,
    disk::{Chore, Disk},
    log,
};
use crate::{Findings, Folder, export};

const FORMAT: u32 = 1;
/// A vehicle is drawn as silent after this many ticks and seconds. Word of one that is out of range takes some ticks.
const SILENCE: [f64; 2] = [10.0, 3.0];

/// `now` is in seconds on a steady clock.
pub struct Base<'a> {
    pub station: Station,
    job: &'a Job,
    folder: &'a Folder,
    backdrop: Backdrop,
    disk: Disk,
    readings: Vec<Peak>,
}

/// What a base's `summary.json` holds, as the manual describes it.
#[derive(Serialize)]
pub struct BaseSummary {
    pub format: u32,
    pub estimate: Peak,
    pub confidence: f64,
    pub readings: usize,
    pub vehicles: Vec<Sighting>,
    pub transport: Dropped,
    #[serde(flatten)]
    pub findings: Findings,
    /// The estimate in words, such as "peak of 3 at (1, 2)".
    #[serde(skip)]
    pub peak: String,
}

impl<'a> Base<'a> {
    /// The `job` is that of any one of the vehicles.
    pub fn new(job: &'a Job, folder: &'a Folder) -> Result<Self> {
        Ok(Self {
            station: Station::new(job.mission.clone(), job.terms),
            job,
            folder,
            backdrop: job.backdrop("Base"),
            disk: log::start(folder, &job.frame, false)?,
            readings: Vec::new(),
        })
    }

    /// Stores what the station has gathered, and gives the datagrams that it has to send.
    pub fn carry_out(&mut self) -> Vec<Vec<u8>> {
        let mut datagrams = Vec::new();
        for event in self.station.events.drain(..) {
            match event {
                Event::Datagram(bytes) => datagrams.push(bytes),
                Event::Reading(new, age) => {
                    self.readings.push(new.reading);
                    self.disk.add(log::row(&self.job.frame, new.agent, new.tick, age, new.reading));
                }
                Event::BeginAnew => {
                    tracing::warn!(
                        "another mission has begun; setting the log aside, and following that one"
                    );
                    self.readings.clear();
                    self.disk.add(Chore::NewLog);
                }
            }
        }
        datagrams
    }

    pub fn vehicles(&self, now: f64) -> Table {
        let row = |sighting: &Sighting| {
            let at = |position| place(self.job.frame.to_file(position), self.job.terms.region.scale());
            let route = if sighting.is_relayed { ", through others" } else { "" };
            vec![
                sighting.id.to_string(),
                sighting.activity.to_string(),
                sighting.battery_percent.map_or("unknown".into(), |percent| format!("{percent}%")),
                format!("{:.0} s ago{route}", sighting.seconds_since_heard),
                sighting.position.map_or("unknown".into(), at),
            ]
        };
        Table {
            header: ["Vehicle", "State", "Battery", "Last heard", "Position"].map(String::from).into(),
            rows: self.station.sightings(now).iter().map(row).collect(),
        }
    }

    pub fn live_page(&mut self, now: f64) -> Page {
        self.page(now, &self.station.listener.maps(&self.job.grid()), true)
    }

    /// Writes the map, the report and the summary. It gives the report too.
    pub fn finish(mut self, now: f64, transport: Dropped) -> Result<(BaseSummary, Page)> {
        self.station.gather(now);
        self.carry_out();
        self.disk.finish()?;
        if self.readings.is_empty() {
            return Err(failed(
                "no reading was heard; give the base the vehicles' mission and key, and put it in their --peers or them in its",
            ));
        }
        let Self { job, folder, .. } = self;
        let maps = self.station.listener.maps(&job.grid());
        let (estimate, confidence) = self.station.listener.estimate();
        job.export(folder, &maps, estimate)?;
        let report = self.page(now, &maps, false);
        export::report(folder, &report)?;
        let (best, peak) = job.in_words(estimate);
        let summary = BaseSummary {
            format: FORMAT,
            estimate: job.in_file(estimate),
            confidence,
            readings: self.readings.len(),
            vehicles: self.station.sightings(now),
            transport,
            findings: Findings::new(&self.backdrop, &job.frame, &maps),
            peak: format!("{best} of {peak}"),
        };
        folder.finish(&summary).map(|()| (summary, report))
    }

    fn page(&mut self, now: f64, maps: &Maps, is_live: bool) -> Page {
        let terms = self.job.terms;
        let answer = (!self.readings.is_empty()).then(|| self.station.listener.estimate());
        let whole = terms.ticks as f64 * terms.tick_seconds;
        let passed = |time: f64| {
            format!("{} of {}", period((time * terms.tick_seconds).min(whole).round()), period(whole))
        };
        let mut facts = vec![
            ("Mission time".to_owned(), self.station.time(now).map_or("not begun".into(), passed)),
            ("Readings".to_owned(), self.readings.len().to_string()),
        ];
        if let Some((estimate, confidence)) = answer {
            let (best, peak) = self.job.in_words(estimate);
            facts.push((format!("Estimated {best}"), peak));
            facts.push(("Sure of the answer".to_owned(), format!("{:.0}%", (100.0 * confidence).floor())));
        }
        let instruction =
            Some(self.station.instruction(now)).filter(|&instruction| instruction != Instruction::Resume);
        facts.extend(instruction.map(|instruction| ("Order".to_owned(), instruction.to_string())));
        let silence = (SILENCE[0] * terms.tick_seconds).max(SILENCE[1]);
        let marker = |seen: Sighting| Some((seen.id, seen.position?, seen.seconds_since_heard < silence));
        let fleet = Fleet {
            backdrop: &self.backdrop,
            facts,
            vehicles: self.vehicles(now),
            markers: self.station.sightings(now).into_iter().filter_map(marker).collect(),
            maps,
            readings: &self.readings,
            estimate: answer.map(|(estimate, _)| estimate),
            is_live,
        };
        fleet.page()
    }
}
