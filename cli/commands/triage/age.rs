//! Ages as people write and read them.

use chrono::TimeDelta;

const UNITS: [(char, i64); 5] = [('w', 7 * 86_400), ('d', 86_400), ('h', 3600), ('m', 60), ('s', 1)];
const CLOCK_SKEW: TimeDelta = TimeDelta::days(1);

pub fn parse(text: &str) -> Result<TimeDelta, &'static str> {
    let in_unit = |&(unit, seconds): &(char, i64)| {
        let number: u32 = text.strip_suffix(unit)?.parse().ok()?;
        TimeDelta::try_seconds(i64::from(number) * seconds)
    };
    UNITS.iter().find_map(in_unit).ok_or("expected a whole number and one of s, m, h, d and w, as in 7d")
}

/// A sensor sets a detection's time, and one dated far ahead would otherwise never grow old.
pub fn exceeds(age: TimeDelta, limit: TimeDelta) -> bool {
    age >= limit || age < -CLOCK_SKEW
}

/// In its largest whole unit up to days: `3d`.
pub fn short(age: TimeDelta) -> String {
    let seconds = age.num_seconds().max(0);
    let (unit, size) = UNITS[1..].iter().find(|(_, size)| seconds >= *size).unwrap_or(&('s', 1));
    format!("{}{unit}", seconds / size)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_date_far_ahead_is_overdue() {
        let ages = [-48, -1, 167, 168].map(|hours| exceeds(TimeDelta::hours(hours), TimeDelta::weeks(1)));
        assert_eq!(ages, [true, false, false, true]);
    }

    #[test]
    fn an_age_needs_a_whole_number_and_a_unit() {
        assert_eq!(parse("2w").map(short), Ok("14d".to_owned()));
        assert_eq!(parse("90m").map(short), Ok("1h".to_owned()));
        assert_eq!(parse("0s").map(short), Ok("0s".to_owned()));
        for bad in ["", "7", "d", "-1d", "1.5h", "7é", "99999999999999999999d"] {
            assert!(parse(bad).is_err(), "{bad}");
        }
    }
}
