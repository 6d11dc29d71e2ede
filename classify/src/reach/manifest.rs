//! Writes down what is reached as a manifest that permits just that.

use std::collections::BTreeSet;

use countersign_schemas::reach::{Evidence, MANIFEST_FIELDS, Reach};
use serde_json::{Map, Value};

use super::permits::ANY;

/// A declared-capability manifest that `reach` does not exceed. `*` stands wherever a target is computed.
pub fn first_manifest(reach: &Reach) -> Value {
    let mut manifest = Map::from_iter([("aos_compliant".to_owned(), Value::from("v0.1"))]);
    for &(field, capability) in MANIFEST_FIELDS {
        let uses = || reach.uses.iter().filter(|used| used.capability == capability);
        let in_code = uses().filter(|used| used.evidence != Evidence::Dependency);
        let mut targets: BTreeSet<_> = in_code.map(|used| used.target.as_deref().unwrap_or(ANY)).collect();
        if targets.is_empty() && uses().next().is_some() {
            targets.insert(ANY);
        }
        let value =
            if field.starts_with("permit_") { Value::from(!targets.is_empty()) } else { targets.into_iter().collect() };
        manifest.insert(field.to_owned(), value);
    }
    manifest.into()
}
