//! The numbers that loggers write in place of a reading. One looks made up, and also stands apart from the rest.

/// No measurement is this large, but the fill values of many formats are.
const FILL: f64 = 1e30;
/// The digits of Campbell's markers, and of the ends of the integer types.
const DIGITS: &str = "6999 7999 32767 32768 65535 2147483647 2147483648 4294967295";
/// The most markers looked for at each end of a column.
const MAX_KINDS: usize = 4;

/// Whether a number is like -99, 999.9, -8888 or 6553.5.
fn looks_made_up(value: f64) -> bool {
    // Single precision blurs the last digits of a marker that has passed through it.
    let size = value.abs();
    let text = if size.fract() == 0.0 { format!("{size:e}") } else { format!("{:e}", size as f32) };
    let digits = text.split('e').next().unwrap_or_default().replace('.', "");
    let repeats = |digit, least| digits.len() >= least && digits.bytes().all(|other| other == digit);
    let is_pattern = repeats(b'9', if value < 0.0 { 2 } else { 3 }) || repeats(b'8', 4) || repeats(b'7', 4);
    size > 1e19
        || (!(1e-19..9.0).contains(&size) && (is_pattern || DIGITS.split(' ').any(|known| known == digits)))
}

/// Whether a whole number, such as -1 or 255, turns up here and there among readings that have fractions. A sensor
/// at the end of its range stays there for a while, and real spikes differ from each other.
fn recurs(column: &[f64], value: f64) -> bool {
    let count = || column.iter().filter(|&&other| other == value).count();
    let visits = || column.windows(2).filter(|pair| pair[0] != value && pair[1] == value).count();
    let is_odd = || 10 * count() <= column.len() && column.iter().any(|other| other.fract().abs() > 0.0);
    value.fract() == 0.0 && visits() >= 5 && (value <= -99.0 || is_odd())
}

/// Blanks the cells that hold a marker, and gives the markers. A column of readings comes with those that the file
/// `declares`. In any other, such as a coordinate, a number recurs with good reason.
pub(super) fn blank(column: &mut [f64], declares: Option<&[f64]>) -> Vec<f64> {
    let mut markers = Vec::new();
    for value in
        column.iter_mut().filter(|value| value.abs() >= FILL || declares.unwrap_or_default().contains(value))
    {
        markers.extend((markers.len() < MAX_KINDS && !markers.contains(value)).then_some(*value));
        *value = f64::NAN;
    }
    // Suspects are peeled off both ends first, so that one does not hide another.
    let mut suspects = Vec::new();
    let [least, greatest] = [-1.0, 1.0].map(|side: f64| {
        let inside = |end| column.iter().map(|value| value * side).filter(move |&value| value < end);
        let mut end = inside(f64::INFINITY).fold(f64::NAN, f64::max);
        for _ in 0..MAX_KINDS {
            if !(looks_made_up(end * side) || (declares.is_some() && recurs(column, end * side))) {
                break;
            }
            suspects.push(end * side);
            end = inside(end).fold(f64::NAN, f64::max);
        }
        end * side
    });
    let range = greatest - least;
    let has_wrong_sign = |value: f64| value < 0.0 && least >= 0.0 && (value > -99.0 || looks_made_up(value));
    suspects.retain(|&value| {
        has_wrong_sign(value) || (range > 0.0 && (least - value).max(value - greatest) > range)
    });
    column.iter_mut().filter(|value| suspects.contains(value)).for_each(|value| *value = f64::NAN);
    [markers, suspects].concat()
}
