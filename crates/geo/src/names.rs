//! Names of columns and variables, compared as people would.

/// The lower-case words of a name such as `GPS_ABS_LAT` or `decimalLatitude`.
pub(crate) fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for letter in name.chars() {
        if (letter.is_uppercase() && spaced.ends_with(char::is_lowercase))
            || spaced.eq_ignore_ascii_case("gps")
        {
            spaced.push(' ');
        }
        spaced.push(if letter.is_alphanumeric() && letter != 'º' { letter } else { ' ' });
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}

/// Whether a name holds any of these words, which have spaces between them.
pub(crate) fn mentions(name: &str, any: &str) -> bool {
    words(name).iter().any(|word| any.split(' ').any(|other| word == other))
}

/// Finds a name as it is, or else in any letter case, or else with any punctuation between its words, or else takes
/// it as a number from 1.
pub(crate) fn position_of(names: &[String], name: &str) -> Option<usize> {
    let position = |matches: &dyn Fn(&str) -> bool| names.iter().position(|other| matches(other));
    position(&|other| other == name)
        .or_else(|| position(&|other| other.to_lowercase() == name.to_lowercase()))
        .or_else(|| position(&|other| words(other) == words(name)))
        .or_else(|| name.parse::<usize>().ok()?.checked_sub(1).filter(|&index| index < names.len()))
}

/// Keeps the candidates that pass a test, unless none does.
pub(crate) fn narrow<T>(candidates: &mut Vec<T>, test: impl Fn(&T) -> bool) {
    if candidates.iter().any(&test) {
        candidates.retain(test);
    }
}
