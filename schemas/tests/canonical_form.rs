//! The canonical form, strict reading, and the fingerprints that rest on them.
#![allow(clippy::unwrap_used)]

use std::{fs, path::Path};

use countersign_schemas::{Kind, Snapshot, SnapshotFile, canonical, canonical::Canonical, encoding, json, visible};
use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};

fn canonical_text(text: &str) -> String {
    let from_tree = canonical::to_string(&json::parse(text).unwrap());
    assert_eq!(Canonical::parse(text).unwrap().as_str(), from_tree);
    from_tree
}

fn snapshot(kind: Kind, profile: u32, key: &str, value: &Value) -> Snapshot {
    let mut builder = Snapshot::builder(kind, profile);
    builder.insert(key, value).unwrap();
    builder.build()
}

#[test]
#[ignore = "needs ../shared"]
fn shared_rfc8785_vectors_pass() {
    let vectors = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/vectors/rfc8785");
    let names: Vec<_> = fs::read_dir(vectors.join("input")).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    assert!(!names.is_empty());
    for name in names {
        let read = |side: &str| fs::read_to_string(vectors.join(side).join(&name)).unwrap();
        assert_eq!(canonical_text(&read("input")), read("output"), "{name:?}");
    }
}

#[test]
fn integers_of_64_bits_stay_exact_and_other_numbers_are_doubles() {
    assert_eq!(
        canonical_text("[9007199254740993, 18446744073709551615, -9223372036854775808]"),
        "[9007199254740993,18446744073709551615,-9223372036854775808]"
    );
    assert_eq!(canonical_text("[1.0, -0, 1e21, 18446744073709551617, 1e-7]"), "[1,0,1e+21,18446744073709552000,1e-7]");
}

#[test]
fn keys_sort_by_utf16_units() {
    assert_eq!(canonical_text(r#"{"\uff5e":1,"\ud83d\ude00":2,"a":3}"#), "{\"a\":3,\"\u{1f600}\":2,\"\u{ff5e}\":1}");
}

#[test]
fn duplicate_keys_are_refused_with_their_place() {
    let error = json::parse("{\n \"a\": 1,\n \"\\u0061\": 2}").unwrap_err();
    assert_eq!((error.line, error.cause.as_str()), (3, "duplicate key \"a\""));
}

#[test]
fn one_hundred_levels_are_read_and_one_more_is_not() {
    let nested = |levels: usize| "[".repeat(levels) + &"]".repeat(levels);
    let deepest = snapshot(Kind::Document, 1, "x", &json::parse(&nested(100)).unwrap());
    assert_eq!(SnapshotFile::read(&SnapshotFile::write(&deepest)).unwrap(), deepest);
    assert_eq!(json::parse(&nested(101)).unwrap_err().cause, "nested more than 100 levels deep");
}

#[test]
fn an_object_cannot_pose_as_another_value() {
    for marker in ["$serde_json::private::RawValue", "$serde_json::private::Number"] {
        let text = format!(r#"{{"{marker}":"1"}}"#);
        assert_eq!(canonical_text(&text), text);
    }
}

#[test]
fn the_fingerprint_covers_kind_profile_key_and_value() {
    let base = snapshot(Kind::Catalog, 1, "a", &json!(1));
    assert_eq!(base, snapshot(Kind::Catalog, 1, "a", &json!(1.0)));
    assert_ne!(base, snapshot(Kind::Launch, 1, "a", &json!(1)));
    assert_ne!(base, snapshot(Kind::Catalog, 2, "a", &json!(1)));
    assert_ne!(base, snapshot(Kind::Catalog, 1, "b", &json!(1)));
    assert_ne!(base, snapshot(Kind::Catalog, 1, "a", &json!("1")));
}

#[test]
fn stored_snapshots_show_hidden_characters_and_read_back() {
    let stored = snapshot(Kind::Catalog, 1, "tool/\u{202e}", &json!("\u{1b}[2J\u{7f}\u{9b}\u{200b}\u{e0041}é"));
    let text = SnapshotFile::write(&stored);
    assert!(text.contains(r#""tool/\u202e": "\u001b[2J\u007f\u009b\u200b\udb40\udc41é""#), "{text}");
    assert_eq!(SnapshotFile::read(&text).unwrap(), stored);
    assert_eq!(visible::escape("a\u{1b}\n\u{3164}é"), "a\\u{1b}\\n\\u{3164}é");
}

#[test]
fn every_saved_encoding_gives_the_same_text() {
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect::<Vec<_>>();
    for saved in [
        "\u{feff}\u{feff}{é}".as_bytes().to_vec(),
        utf16("\u{feff}{é}", u16::to_le_bytes),
        utf16("\u{feff}{é}", u16::to_be_bytes),
        utf16("{é}", u16::to_le_bytes),
    ] {
        assert_eq!(encoding::decode(&saved).unwrap(), "{é}");
    }
    assert!(encoding::decode(b"\xff\xfe{\0}").is_err());
    assert!(encoding::decode(b"{\n\xe9}").unwrap_err().to_string().starts_with("line 2"));
}

fn any_json() -> impl Strategy<Value = Value> {
    let text = || "[a-c\"\\\\,:\\[\\]{}\n\u{1}\u{7f}é\u{ff5e}\u{1f600}]{0,4}";
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        text().prop_map(Value::from),
    ];
    leaf.prop_recursive(4, 48, 5, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..5).prop_map(Value::from),
            prop::collection::vec((text(), inner), 0..5).prop_map(Value::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn text_and_tree_agree_on_the_canonical_form_and_its_parts(value in any_json()) {
        let text = Canonical::parse(&visible::to_json_pretty(&value).unwrap()).unwrap();
        prop_assert_eq!(text.as_str(), canonical::to_string(&value));
        prop_assert_eq!(canonical::to_string(&text.to_value()), text.as_str());
        let elements = text.elements().map(|all| all.map(|part| part.as_str().to_owned()).collect::<Vec<_>>());
        prop_assert_eq!(elements, value.as_array().map(|all| all.iter().map(canonical::to_string).collect()));
        prop_assert_eq!(text.members().map(|all| all.len()), value.as_object().map(|all| all.len()));
        for (key, member) in value.as_object().into_iter().flatten() {
            prop_assert_eq!(text.get(key), Canonical::from_value(member));
        }
    }
}
