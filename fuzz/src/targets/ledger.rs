//! The files of a ledger, which anyone's pull request may have written.

use std::fs;

use countersign_ledger::{Home, Ledger, PrivateKey, Signer};
use countersign_schemas::{Digest, SnapshotFile, canonical, json};
use serde_json::{Value, json};

use super::{PART, invariants};

/// A stored snapshot.
pub fn snapshot(data: &[u8]) -> bool {
    let Some(snapshot) = str::from_utf8(data).ok().and_then(|text| SnapshotFile::read(text).ok()) else { return false };
    snapshot.text_references();
    invariants::sound(&snapshot);
    true
}

/// Bodies of entries, which follow the first entry of a ledger. Its admin signs them, so that replay sees them.
/// A ledger that verifies must open, and a second reading, from the caches, must agree with the first.
pub fn entry(data: &[u8]) -> bool {
    let Ok(text) = str::from_utf8(data) else { return false };
    if !text.split(PART).all(|body| json::parse(body).is_ok_and(|body| body.is_object())) {
        return false;
    }
    let scratch = tempfile::tempdir().expect("a scratch folder");
    let (folder, home) = (scratch.path().join(Ledger::FOLDER), Home::new(scratch.path().join("home")));
    let key = PrivateKey::from_seed(&[7; 32]);
    let write = |mut body: Value| {
        body["signer"] = json!({"person": "admin", "key": key.public_key()});
        let message = canonical::to_string(&body);
        let id = Digest::of("countersign/entry/1", message.as_bytes());
        let is_sighting = matches!(body["statements"][0]["type"].as_str(), Some("observe" | "detect"));
        let place = folder.join(if is_sighting { "seen" } else { "log" });
        let file = json!({"body": body, "signature": key.sign(message.as_bytes()).expect("an open key signs")});
        fs::create_dir_all(&place).expect("a scratch folder");
        fs::write(place.join(id.hex() + ".json"), file.to_string()).expect("a scratch file");
        id
    };
    let root = write(json!({"format": 1, "nonce": "0".repeat(32), "time": "2026-01-01T00:00:00Z", "statements": [
        {"type": "signer", "person": "admin", "key": key.public_key(), "role": "admin"},
        {"type": "policy", "quorum": 1, "pass": "proven"},
    ]}));
    let mut previous = root;
    for body in text.split(PART) {
        let body = body.replace("$root", &root.to_string()).replace("$previous", &previous.to_string());
        let Ok(body) = json::parse(&body) else { return false };
        previous = write(body);
    }
    let open = || Ledger::open(&folder, &home, Some(root.into()));
    let state = || open().and_then(|ledger| ledger.state()).ok();
    let first = state();
    assert_eq!(state(), first, "the caches tell another story");
    let verifies = open().and_then(|ledger| ledger.verify(&|_, _| {})).is_ok_and(|found| found.problems.is_empty());
    assert!(first.is_some() || !verifies, "it verifies, yet does not open");
    first.is_some()
}
