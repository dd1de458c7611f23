//! A TOML file with a caller's changes, and errors that point at the key and its line.

mod held;
mod identity;
mod parsing;

use std::{
    collections::BTreeMap,
    fmt::Display,
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
};

use peakflock_core::{Error, InvalidSetting, Result, bad_input};
use peakflock_geo::Dataset;
use serde::de::DeserializeOwned;
pub use toml::Value;
use toml::{Table, de::DeTable};

pub(crate) use self::identity::Identity;
use self::parsing::insert;
pub use self::{held::Held, parsing::value_of};

const MAX_FILE_BYTES: u64 = 4 << 20;
const MAX_KEY_DEPTH: usize = 8;

/// The keys of a scenario or a problem, as the manual lists them. Each that is not set has its default.
#[derive(Clone, Default)]
pub struct Settings {
    file: Option<PathBuf>,
    text: String,
    table: Table,
    /// The keys that the caller set, each with the flag that set it.
    flags: Vec<(String, String)>,
    held: BTreeMap<PathBuf, Held>,
}

impl Settings {
    /// Reads a scenario or problem file. Paths in it lead from its own folder.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let name = path.display();
        let text = File::open(path)
            .and_then(|file| io::read_to_string(file.take(MAX_FILE_BYTES + 1)))
            .map_err(|error| bad_input(format!("cannot read {name} as a TOML file: {error}")))?;
        if text.len() as u64 > MAX_FILE_BYTES {
            return Err(bad_input(format!("{name} is over the limit of {} MB", MAX_FILE_BYTES >> 20)));
        }
        let table: Table =
            text.parse().map_err(|error| bad_input(format!("{name}: {}", parsing::syntax(&text, &error))))?;
        if table.is_empty() {
            tracing::warn!("{name} sets nothing, so every default applies");
        }
        Ok(Self { file: Some(path.to_owned()), text, table, ..Self::default() })
    }

    /// Sets a dotted key, such as `radio.loss`.
    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Result<Self> {
        self.set(key, value, "settings").map(|()| self)
    }

    /// Sets a dotted `key` on behalf of a `flag`, which errors about that key then name.
    pub fn set(&mut self, key: &str, value: impl Into<Value>, flag: &str) -> Result<()> {
        self.flags.push((key.to_owned(), flag.to_owned()));
        self.require(key.split('.').count() <= MAX_KEY_DEPTH, key, "unknown key")?;
        insert(&mut self.table, key, value.into())
            .ok_or_else(|| self.invalid(key, "only a table can hold other keys"))
    }

    /// Lets `data` stand for a map or a table at the path `name`, wherever a key or a job is given that path.
    pub fn hold(&mut self, name: impl Into<PathBuf>, data: Held) {
        self.held.insert(name.into(), data);
    }

    pub(crate) fn holds(&self, path: &Path) -> bool {
        self.held.contains_key(path)
    }

    pub(crate) fn open_dataset(&self, path: &Path) -> peakflock_geo::Result<Dataset> {
        self.held.get(path).map_or_else(|| Dataset::open(path), Held::dataset)
    }

    pub(crate) fn open_table(&self, path: &Path) -> peakflock_geo::Result<peakflock_geo::Table<'static>> {
        self.held.get(path).map_or_else(|| peakflock_geo::Table::open(path), Held::table)
    }

    /// The settings as a `T`, whose structs should deny unknown fields.
    pub(crate) fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        parsing::parse(self.table.clone()).map_err(|(key, reason)| self.invalid(&key, reason))
    }

    /// The error for a bad value of `key`, such as `swarm.range` or `region.obstacles[2].radius`.
    pub(crate) fn invalid(&self, key: &str, reason: impl Display) -> Error {
        let source = match (self.flag_of(key), &self.file, self.line_of(key)) {
            (Some(flag), ..) => format!("{flag}: "),
            (None, Some(file), Some(line)) => format!("{}, line {line}: ", file.display()),
            (None, Some(file), None) => format!("{}: ", file.display()),
            (None, None, _) => String::new(),
        };
        bad_input(format!("{source}{key}: {reason}"))
    }

    /// Fails with [`Settings::invalid`] unless `holds`.
    pub(crate) fn require(&self, holds: bool, key: &str, reason: impl Display) -> Result<()> {
        if holds { Ok(()) } else { Err(self.invalid(key, reason)) }
    }

    /// Whether `key` counts, when it stands in place of `other`. A flag for one overrules the file's other.
    pub(crate) fn prefers(&self, key: &str, other: &str) -> Result<bool> {
        let [own, others] = [key, other].map(|key| {
            let mut steps = key.split('.');
            let first = steps.next().and_then(|step| self.table.get(step));
            steps.fold(first, |value, step| value?.get(step)).map(|_| self.flag_of(key).is_some())
        });
        let reason = format_args!("stands in place of {other}, so set only one of them");
        self.require(own.is_none() || own != others, key, reason).map(|()| own >= others)
    }

    /// The folder of the file, or the working directory if there is no file.
    pub(crate) fn folder(&self) -> &Path {
        let parent = self.file.as_deref().and_then(Path::parent);
        parent.filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
    }

    /// Where the `path` under `key` leads: from the file if it was written there, else from the working
    /// directory.
    pub(crate) fn resolve(&self, key: &str, path: &Path) -> PathBuf {
        match self.file.as_deref().and_then(Path::parent) {
            Some(folder) if self.flag_of(key).is_none() => folder.join(path),
            _ => path.to_owned(),
        }
    }

    /// Points a fault of the parsed settings at the file and line.
    pub(crate) fn explain(&self, InvalidSetting { key, reason }: InvalidSetting) -> Error {
        self.invalid(&key, reason)
    }

    /// The settings' own file, and every file that they name.
    pub fn files(&self) -> Vec<PathBuf> {
        self.file.iter().cloned().chain(self.named_files().into_iter().map(|(_, path)| path)).collect()
    }

    /// What a checkpoint keeps, to tell later whether it is of the same job.
    pub(crate) fn identity(&self) -> Result<Identity> {
        Identity::new(self.table.clone(), self.named_files())
    }

    /// Each text that is the path of a file, with its key.
    fn named_files(&self) -> Vec<(String, PathBuf)> {
        let mut files = Vec::new();
        let mut unvisited: Vec<_> = self.table.iter().map(|(key, value)| (key.clone(), value)).collect();
        while let Some((key, value)) = unvisited.pop() {
            match value {
                Value::Table(table) => {
                    unvisited.extend(table.iter().map(|(name, item)| (format!("{key}.{name}"), item)))
                }
                Value::Array(items) => {
                    unvisited.extend((0..).zip(items).map(|(index, item)| (format!("{key}.{index}"), item)))
                }
                Value::String(text) => files.push((key.clone(), self.resolve(&key, Path::new(text)))),
                _ => {}
            }
        }
        files.retain(|(_, path)| path.is_file());
        files
    }

    pub(crate) fn flag_of(&self, key: &str) -> Option<&str> {
        let holds = |outer: &str, inner: &str| {
            inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
        };
        let in_file = self.line_of(key).is_some();
        let entry = self.flags.iter().rfind(|(set, _)| holds(set, key) || (!in_file && holds(key, set)));
        entry.map(|(_, flag)| flag.as_str())
    }

    fn line_of(&self, key: &str) -> Option<usize> {
        let root = toml::de::DeValue::Table(DeTable::parse(&self.text).ok()?.into_inner());
        let mut value = &root;
        let mut offset = 0;
        for step in key.split(['.', '[']) {
            let inner = match step.strip_suffix(']') {
                Some(index) => value.get(index.parse::<usize>().ok()?),
                None => value.get(step),
            }?;
            (value, offset) = (inner.get_ref(), inner.span().start);
        }
        Some(1 + self.text[..offset].matches('\n').count())
    }
}

#[cfg(test)]
mod tests {
    use serde::Deserialize;

    use super::*;

    #[derive(Debug, Default, Deserialize, PartialEq)]
    #[serde(default, deny_unknown_fields)]
    struct Sample {
        seed: u64,
        swarm: Swarm,
    }

    #[derive(Debug, Default, Deserialize, PartialEq)]
    #[serde(default, deny_unknown_fields)]
    struct Swarm {
        agents: u32,
        start: [f64; 2],
        name: String,
    }

    fn load(text: &str, set: &[&str]) -> Result<Settings> {
        let file = tempfile::NamedTempFile::new()?;
        std::fs::write(&file, text)?;
        let mut settings = Settings::read(&file)?.with("seed", 7)?;
        for (key, value) in set.iter().filter_map(|assignment| assignment.split_once('=')) {
            settings.set(key, value_of(value), "--set")?;
        }
        Ok(settings)
    }

    #[test]
    fn flags_change_the_file() {
        let settings = load("seed = 1\n[swarm]\nagents = 1e2", &["swarm.start=[1, 2.5]", "swarm.name=a.b"]);
        let swarm = Swarm { agents: 100, start: [1.0, 2.5], name: "a.b".to_owned() };
        assert_eq!(settings.unwrap().parse::<Sample>().unwrap(), Sample { seed: 7, swarm });
    }

    #[test]
    fn errors_name_the_key_and_where_it_was_set() {
        let cases: [(&str, &[&str], &str); 8] = [
            (
                "[swarm]\nagnets = 3",
                &[],
                "line 2: swarm.agnets: unknown key; the nearest known one is swarm.agents",
            ),
            ("\n\nagents = 3", &[], "line 3: agents: unknown key; the nearest known one is swarm.agents"),
            (
                "[swarm]\nagents = -3",
                &[],
                "line 2: swarm.agents: invalid value: integer `-3`, expected a whole",
            ),
            ("[swarm]\nstart = [\n1,\nnan]", &[], "line 4: swarm.start[1]: must be a finite number"),
            ("[swarm]\nstart = [1, 2, 3]", &[], "line 2: swarm.start: invalid length 3"),
            ("[swarm]\nagents = 3", &["swarm.agents=many"], "--set: swarm.agents: invalid type"),
            ("", &["swram.agents=2"], "--set: swram: unknown key; the nearest known one is swarm"),
            ("[swarm\n", &[], "line 1"),
        ];
        for (text, set, expected) in cases {
            let error = load(text, set).and_then(|settings| settings.parse::<Sample>()).unwrap_err();
            assert!(error.to_string().contains(expected), "{error}");
        }
    }

    #[test]
    fn a_path_is_relative_to_where_it_was_written() {
        let settings = load("in_file = 'a'", &["by_flag=a"]).unwrap();
        assert_eq!(settings.resolve("in_file", Path::new("a")), std::env::temp_dir().join("a"));
        assert_eq!(settings.resolve("by_flag", Path::new("a")), Path::new("a"));
    }
}
