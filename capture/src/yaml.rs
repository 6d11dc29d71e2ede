//! Reads YAML in memory that is in proportion to its text, however its aliases multiply.

use countersign_schemas::limits::{JSON_VALUES, YAML_EXPANSION};
use serde_saphyr::Options;

/// The options with which to parse `yaml`.
pub(crate) fn options(yaml: &str) -> Options {
    let expanded = (yaml.len() + 1).saturating_mul(YAML_EXPANSION);
    serde_saphyr::options! {
        strict_booleans: true,
        with_snippet: false,
        budget: serde_saphyr::budget! {
            max_nodes: expanded.min(JSON_VALUES),
            max_events: 2 * JSON_VALUES,
            max_total_scalar_bytes: expanded,
        },
    }
}
