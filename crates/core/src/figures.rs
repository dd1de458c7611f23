//! Numbers for people to read.

use crate::Vec2;

/// A value, rounded where its digits stop mattering beside `scale`: a thousandth of it, or finer.
pub fn beside(value: f64, scale: f64) -> String {
    let scale = [scale.abs(), value.abs(), 1.0].into_iter().find(|scale| scale.is_normal()).unwrap_or(1.0);
    let last_place = scale.log10().floor() as i32 - 3;
    let digits = (value.abs().log10().floor().max(-400.0) as i32 - last_place).clamp(0, 15) as usize;
    let rounded: f64 = format!("{value:.digits$e}").parse().unwrap_or(value);
    if rounded == 0.0 || (1e-5..1e12).contains(&rounded.abs()) {
        rounded.to_string()
    } else {
        format!("{rounded:e}")
    }
}

/// A value to four significant digits.
pub fn figure(value: f64) -> String {
    beside(value, value)
}

/// A value of a field whose readings have that noise, with digits enough to show it, however far from zero it is.
pub fn level(value: f64, noise_sd: f64) -> String {
    beside(value, 100.0 * noise_sd)
}

/// A position in an area that is `extent` across.
pub fn place(point: Vec2, extent: f64) -> String {
    format!("({}, {})", beside(point.x, extent / 10.0), beside(point.y, extent / 10.0))
}

/// A length of time, such as "45 s" or "12.5 min". Minutes serve for as long as a battery lasts.
pub fn period(seconds: f64) -> String {
    let (per_unit, unit) = match seconds {
        ..60.0 => (1.0, "s"),
        ..36_000.0 => (60.0, "min"),
        _ => (3600.0, "h"),
    };
    format!("{} {unit}", (10.0 * seconds / per_unit).round() / 10.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn digits_follow_the_scale() {
        assert_eq!(
            [figure(0.123_456), figure(-98_765.4), figure(0.0), figure(1.5e-9)],
            ["0.1235", "-98770", "0", "1.5e-9"]
        );
        assert_eq!(beside(304.350_41, 15.0), "304.35");
        assert_eq!(
            [level(101_325.43, 2.0), level(0.994_32, 0.05), level(0.994_32, 0.0)],
            ["101325.4", "0.994", "0.9943"]
        );
        assert_eq!(place(Vec2::new(-86.815_675_3, 33.5), 0.04), "(-86.815675, 33.5)");
    }
}
