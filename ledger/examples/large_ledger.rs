//! Writes a large ledger quickly, for benchmarks, straight from the format in `docs/ledger-format.md`.
//!
//! ```text
//! large_ledger DIR KEY_FILE ENTRIES SUBJECTS
//! ```
//!
//! It makes `DIR` a ledger of `ENTRIES` entries, nearly all of them approvals spread over the subjects `subject-0` and
//! on, and saves the admin's key as `KEY_FILE`. It prints the ledger's id, and the seconds that all cores take for as
//! many bare `verify_strict` calls.

use std::{env, error::Error, fs, path::Path, time::Instant};

use countersign_ledger::{PrivateKey, Signer};
use countersign_schemas::{Digest, Kind, Snapshot, SnapshotFile, canonical};
use ed25519_dalek::{Signer as _, SigningKey};
use rayon::prelude::*;
use serde_json::{Value, json};

type Outcome<T> = Result<T, Box<dyn Error + Send + Sync>>;

fn main() -> Outcome<()> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [dir, key_file, entries, subjects] = &arguments[..] else {
        return Err("usage: large_ledger DIR KEY_FILE ENTRIES SUBJECTS".into());
    };
    let (dir, entries, subjects): (_, usize, usize) = (Path::new(dir), entries.parse()?, subjects.parse()?);
    if subjects == 0 || entries <= subjects {
        return Err("there must be a subject, and more entries than subjects".into());
    }
    fs::create_dir_all(dir)?;
    fs::create_dir(dir.join("log"))?;
    fs::create_dir(dir.join("snapshots"))?;
    let key = PrivateKey::generate()?;
    key.save(Path::new(key_file), None)?;

    let admin = json!({"type": "signer", "person": "maintainer", "key": key.public_key(), "role": "admin"});
    let ledger = write_entry(dir, &key, json!({"nonce": "0".repeat(32), "statements": [admin]}))?;
    let approvals = entries - 1;
    let releases = (0..approvals.div_ceil(subjects)).map(|release| write_snapshot(dir, release));
    let releases = releases.collect::<Outcome<Vec<_>>>()?;
    (0..subjects).into_par_iter().try_for_each(|number| {
        let own = (approvals - number).div_ceil(subjects);
        write_history(dir, &key, ledger, &format!("subject-{number}"), &releases[..own])
    })?;
    println!("{}", json!({"ledger": ledger, "bare_verify_seconds": time_bare_verification(entries)?}));
    Ok(())
}

fn write_history(dir: &Path, key: &PrivateKey, ledger: Digest, subject: &str, releases: &[Digest]) -> Outcome<()> {
    let mut previous = None;
    for fingerprint in releases {
        let approve = json!({"type": "approve", "subject": subject, "kind": "catalog", "fingerprint": fingerprint});
        let mut body = json!({"ledger": ledger, "trust": ledger, "statements": [approve]});
        if let Some(previous) = previous {
            body["parents"] = json!({subject: [previous]});
            body["statements"][0]["supersedes"] = json!([previous]);
        }
        previous = Some(write_entry(dir, key, body)?);
    }
    Ok(())
}

fn write_entry(dir: &Path, key: &PrivateKey, mut body: Value) -> Outcome<Digest> {
    body["format"] = json!(1);
    body["signer"] = json!({"person": "maintainer", "key": key.public_key()});
    body["time"] = json!("2026-01-01T00:00:00Z");
    let message = canonical::to_string(&body);
    let id = Digest::of("countersign/entry/1", message.as_bytes());
    let file = json!({"body": body, "signature": key.sign(message.as_bytes())?});
    fs::write(dir.join("log").join(id.hex() + ".json"), format!("{file:#}\n"))?;
    Ok(id)
}

fn write_snapshot(dir: &Path, release: usize) -> Outcome<Digest> {
    let mut builder = Snapshot::builder(Kind::Catalog, 1);
    builder.insert("tool/read", &json!({"name": "read", "description": format!("Release {release}.")}))?;
    let snapshot = builder.build();
    fs::write(dir.join("snapshots").join(snapshot.fingerprint().hex() + ".json"), SnapshotFile::write(&snapshot))?;
    Ok(snapshot.fingerprint())
}

fn time_bare_verification(count: usize) -> Outcome<f64> {
    let key = SigningKey::from_bytes(&[1; 32]);
    let signed: Vec<_> =
        (0..count).into_par_iter().map(usize::to_le_bytes).map(|text| (text, key.sign(&text))).collect();
    let (public, start) = (key.verifying_key(), Instant::now());
    let all_hold = signed.par_iter().all(|(text, signature)| public.verify_strict(text, signature).is_ok());
    if all_hold { Ok(start.elapsed().as_secs_f64()) } else { Err("a signature did not verify".into()) }
}
