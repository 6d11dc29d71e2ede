//! Judges what code reaches: against what its bundle declares, and against what an earlier version reached.

mod claims;
mod gained;
mod manifest;
mod permits;

use countersign_schemas::reach::{Contradiction, Reach};

pub use gained::{Version, changes};
pub use manifest::first_manifest;

/// What comes of setting reach against declarations.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Audit {
    /// Each claim that the code goes against, once for each use that does.
    pub contradictions: Vec<Contradiction>,
    /// Uses whose target is computed, so that a list of permitted targets can neither clear nor condemn them.
    pub unverified: Vec<Contradiction>,
}

/// Sets what a bundle's code reaches against what the bundle declares. Capability alone is no finding.
pub fn audit(reach: &Reach) -> Audit {
    let mut audit = permits::check(&reach.permits, &reach.uses);
    let claims = claims::Claims::of(reach, None);
    audit.contradictions.extend(reach.uses.iter().flat_map(|used| claims.contradicted_by(used, reach)));
    audit.contradictions.sort_by(|left, right| (&left.reached, &left.tool).cmp(&(&right.reached, &right.tool)));
    audit
}

/// Whether `file` is in the folder of the file at `declared_in`, or below it.
fn covers(declared_in: &str, file: &str) -> bool {
    let folder = declared_in.rsplit_once('/').map_or("", |(folder, _)| folder);
    // These two folders hold the description of the bundle that is around them.
    folder.is_empty()
        || folder.ends_with(".dist-info")
        || folder == ".claude-plugin"
        || file.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'))
}
