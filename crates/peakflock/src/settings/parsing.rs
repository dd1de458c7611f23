//! From TOML to a type: forgiving what can mean only one thing, and explaining the rest.

use serde::de::DeserializeOwned;
use serde_path_to_error::Segment;
use toml::{Table, Value};

/// Each mend costs one more pass over the settings.
const MAX_MENDS: usize = 200;
/// What serde calls the numbers that settings hold.
const NUMBERS: [&str; 4] = ["f64", "u32", "u64", "usize"];

/// A value typed on the command line: TOML, or else a bare word.
pub fn value_of(text: &str) -> Value {
    text.trim().parse().unwrap_or_else(|_| text.trim().into())
}

pub(super) fn insert(table: &mut Table, key: &str, value: Value) -> Option<()> {
    let Some((first, rest)) = key.split_once('.') else {
        table.insert(key.to_owned(), value);
        return Some(());
    };
    insert(table.entry(first).or_insert_with(|| Table::new().into()).as_table_mut()?, rest, value)
}

/// Fails with the key at fault, and the reason.
pub(super) fn parse<T: DeserializeOwned>(table: Table) -> Result<T, (String, String)> {
    let mut root = Value::Table(table);
    let mut mends = 0;
    tidy_numbers(&mut root, "").map_err(|key| (key, "must be a finite number".to_owned()))?;
    loop {
        let error = match serde_path_to_error::deserialize(root.clone()) {
            Ok(parsed) => return Ok(parsed),
            Err(error) => error,
        };
        let key = error.path().to_string();
        let message = error.inner().message();
        mends += 1;
        if mends > MAX_MENDS || mend(&mut root, error.path(), message).is_none() {
            let reason = explain::<T>(&key, message);
            return Err((key, reason));
        }
    }
}

/// Lets `300.0` and `1e3` stand for whole numbers. Fails with the key of a `nan` or an `inf`.
fn tidy_numbers(value: &mut Value, key: &str) -> Result<(), String> {
    match value {
        Value::Float(number) if !number.is_finite() => return Err(key.trim_start_matches('.').to_owned()),
        Value::Float(number) if number.fract() == 0.0 && number.abs() < 1e15 => {
            *value = Value::Integer(*number as i64);
        }
        Value::Array(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                tidy_numbers(item, &format!("{key}[{index}]"))?;
            }
        }
        Value::Table(table) => {
            for (name, item) in table.iter_mut() {
                tidy_numbers(item, &format!("{key}.{name}"))?;
            }
        }
        _ => {}
    }
    Ok(())
}

/// Replaces a refused string that can mean only one thing: a choice in another letter case, or a quoted number.
fn mend(root: &mut Value, path: &serde_path_to_error::Path, message: &str) -> Option<()> {
    let value = path.iter().try_fold(root, |value, step| match step {
        Segment::Seq { index } => value.get_mut(index),
        Segment::Map { key } => value.get_mut(key),
        _ => None,
    })?;
    let text = value.as_str()?;
    *value = if message.starts_with("unknown variant") {
        let meant = text.trim().replace(['_', ' '], "-");
        quoted_names(message).into_iter().skip(1).find(|choice| choice.eq_ignore_ascii_case(&meant))?.into()
    } else {
        let mut meant = value_of(&text.to_lowercase());
        tidy_numbers(&mut meant, "").ok()?;
        let is_wanted = match meant {
            Value::Integer(_) | Value::Float(_) => NUMBERS.iter().any(|kind| message.ends_with(kind)),
            Value::Boolean(_) => message.ends_with("a boolean"),
            _ => false,
        };
        is_wanted.then_some(meant)?
    };
    Some(())
}

/// The parser's complaint. Text pasted from a page often holds a look-alike, which the complaint cannot show.
pub(super) fn syntax(text: &str, error: &toml::de::Error) -> String {
    let start = text[..text.floor_char_boundary(error.span().map_or(0, |span| span.start))]
        .rfind('\n')
        .map_or(0, |end| end + 1);
    let mut line = text[start..].chars().take_while(|character| !['\n', '#'].contains(character));
    let odd = line.find(|character| !character.is_ascii() && !character.is_alphanumeric());
    let hint = odd.map(|odd| format!("the line holds {odd:?}; TOML needs plain spaces, quotes and hyphens"));
    format!("{error}{}", hint.unwrap_or_default()).trim_end().to_owned()
}

/// Serde's complaint about `key`, in a user's words.
fn explain<T: DeserializeOwned>(key: &str, message: &str) -> String {
    let names = quoted_names(message);
    match names.split_first() {
        Some((name, siblings)) if message.starts_with("unknown field") => {
            let table = key.strip_suffix(name.as_str()).unwrap_or_default();
            // A key under the wrong heading is as likely as a misspelt one.
            let mut known = known_keys::<T>("");
            known.extend(siblings.iter().map(|sibling| format!("{table}{sibling}")));
            match nearest(name, &known) {
                Some(nearest) => format!("unknown key; the nearest known one is {nearest}"),
                None => "unknown key".to_owned(),
            }
        }
        Some((name, choices)) if message.starts_with("unknown variant") => {
            let nearest = nearest(name, choices).map_or("", String::as_str);
            format!("unknown choice \"{name}\"; the nearest is \"{nearest}\", of {}", choices.join(", "))
        }
        _ => {
            let (complaint, expected) = message.rsplit_once(", expected ").unwrap_or((message, ""));
            let expected = match expected {
                "" => return message.to_owned(),
                "f64" => "a number",
                whole if NUMBERS.contains(&whole) => "a whole number, not negative or huge",
                "path string" => "a path in quotes",
                "fewer elements in array" => "a shorter list",
                other if other.starts_with("struct ") => "a table",
                other => other,
            };
            format!("{complaint}, expected {expected}")
        }
    }
}

fn quoted_names(message: &str) -> Vec<String> {
    message.split('`').skip(1).step_by(2).map(str::to_owned).collect()
}

/// Every dotted key of `T` under `prefix`, found by offering each table a key that it cannot have.
fn known_keys<T: DeserializeOwned>(prefix: &str) -> Vec<String> {
    let mut probe = Table::new();
    insert(&mut probe, &format!("{prefix}?"), false.into());
    let names = match probe.try_into::<T>() {
        Err(error) if error.message().starts_with("unknown field `?`") => quoted_names(error.message()),
        _ => return Vec::new(),
    };
    let keys = names.iter().skip(1).map(|name| format!("{prefix}{name}"));
    keys.flat_map(|key| known_keys::<T>(&format!("{key}.")).into_iter().chain([key])).collect()
}

/// The key whose last part is most like `name`; of equals, the last.
fn nearest<'a>(name: &str, keys: &'a [String]) -> Option<&'a String> {
    let name: String = name.to_lowercase().chars().take(64).collect();
    let likeness = |key: &String| strsim::jaro_winkler(&name, key.rsplit('.').next().unwrap_or(key));
    keys.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
}
