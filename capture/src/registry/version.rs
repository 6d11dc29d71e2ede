//! As much of Python's version rules as it takes to choose a release. The installer has the last word.

use std::cmp::Ordering;

/// The numbers of a final release, less trailing zeros. Pre-releases and the like have none.
pub(super) fn final_release(version: &str) -> Option<Vec<u64>> {
    let mut numbers: Vec<u64> = version.split('.').map(|part| part.parse().ok()).collect::<Option<_>>()?;
    while numbers.last() == Some(&0) {
        numbers.pop();
    }
    Some(numbers)
}

/// Whether `version` meets every one of the comma-separated `specifiers`. Only `==` picks a release that is not final.
pub(super) fn satisfies(version: &str, specifiers: &str) -> bool {
    if specifiers.trim().strip_prefix("==").is_some_and(|exact| exact.trim().eq_ignore_ascii_case(version)) {
        return true;
    }
    let Some(release) = final_release(version) else { return false };
    specifiers.split(',').map(str::trim).filter(|one| !one.is_empty()).all(|one| meets(&release, one) == Some(true))
}

fn meets(release: &[u64], specifier: &str) -> Option<bool> {
    let (operator, bound) = specifier.split_at(specifier.find(|first: char| first.is_ascii_digit())?);
    let starts_with = |prefix: &str| {
        prefix.split('.').enumerate().all(|(at, part)| part.parse() == Ok(release.get(at).copied().unwrap_or(0)))
    };
    let order = || Some(release.cmp(&final_release(bound)?));
    Some(match (operator.trim(), bound.strip_suffix(".*")) {
        ("==", Some(prefix)) => starts_with(prefix),
        ("!=", Some(prefix)) => !starts_with(prefix),
        ("~=", _) => order()?.is_ge() && starts_with(bound.rsplit_once('.')?.0),
        ("==", _) => order()? == Ordering::Equal,
        ("!=", _) => order()?.is_ne(),
        (">=", _) => order()?.is_ge(),
        ("<=", _) => order()?.is_le(),
        (">", _) => order()?.is_gt(),
        ("<", _) => order()?.is_lt(),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn specifiers_choose_releases() {
        for (version, specifiers) in [
            ("1.0", "==1.0.0"),
            ("1.10", ">=1.9,<2"),
            ("1.4.5", "~=1.4.2"),
            ("2", "==2.0.*"),
            ("2rc1", "==2rc1"),
            ("3", ""),
        ] {
            assert!(satisfies(version, specifiers), "{version} {specifiers}");
        }
        for (version, specifiers) in [("1.5", "~=1.4.2"), ("2rc1", ">=1"), ("2rc1", ""), ("1.1", "!=1.*"), ("1", "=>1")]
        {
            assert!(!satisfies(version, specifiers), "{version} {specifiers}");
        }
    }
}
