//! Catalogs as people save them, and input that must be refused.

use std::fs::{self, File};

use serde_json::json;

use crate::support::{World, tool};

#[test]
fn encodings_and_standard_input_give_one_fingerprint() {
    let world = World::new();
    let text = format!("{:#}", json!({"tools": [tool("read", "Liest eine Größe.")]}));
    world.write("plain.json", &text);
    let expected = world.run(["fingerprint", "plain.json"]).expect(0).stdout;
    assert!(expected.starts_with("sha256:") && expected.len() == "sha256:\n".len() + 64, "{expected}");

    let windows = format!("\u{feff}{}\r\n", text.replace('\n', "\r\n"));
    let powershell: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [windows.into_bytes(), powershell] {
        world.write("outils à moi.json", &saved);
        assert_eq!(world.run(["fingerprint", "outils à moi.json"]).expect(0).stdout, expected);
        assert_eq!(world.run_with_input(["fingerprint", "-"], &saved).expect(0).stdout, expected);
    }
    let report = world.run(["fingerprint", "plain.json", "--format", "json"]).json("fingerprint");
    assert_eq!(report["fingerprint"], expected.trim());
}

#[test]
fn bad_input_is_exit_2_names_the_file_and_writes_nothing() {
    let world = World::with_ledger();
    let stored = || {
        ["log", "snapshots"]
            .map(|folder| fs::read_dir(world.project().join(".countersign").join(folder)).map_or(0, Iterator::count))
    };
    let before = stored();
    let deep = format!(r#"[{{"name":"a","x":{}{}}}]"#, "[".repeat(99), "]".repeat(99));
    for (content, cause) in [
        ("", "it is empty"),
        ("{\"tools\": [\n{\"name\": \"a\"", "line 2, column 12: the JSON ends too early"),
        (r#"[{"name":"a","name":"b"}]"#, "duplicate key \"name\""),
        (r#"[{"name":"a"},{"name":"a"}]"#, "tools[1]: duplicate tool name \"a\""),
        (r#"{"tools":[{"name":"a"}],"nextCursor":"2"}"#, "nextCursor"),
        (r#"{"jsonrpc":"2.0","id":1,"error":{"code":1,"message":"no"}}"#, "is an error"),
        (&deep, "more than 100 levels deep"),
    ] {
        world.write("bad.json", content);
        for command in [&["approve", "notes", "bad.json", "--yes"][..], &["check", "notes", "bad.json", "--record"]] {
            world.run(command).expect(2).says("bad.json: ").says(cause);
        }
    }
    File::create(world.project().join("huge.json")).unwrap().set_len((64 << 20) + 1).unwrap();
    world.run(["approve", "notes", "huge.json", "--yes"]).expect(2).says("huge.json: too large: the limit is 64 MiB");
    world.run(["check", "notes", "absent.json"]).expect(2).says("absent.json: ");
    world.run(["check", "notes", "sha256:abcd"]).expect(2).says("64 lower-case hex digits");
    assert_eq!(stored(), before);
}
