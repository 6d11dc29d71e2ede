use serde_json::json;

use super::{ledger_text, watch};
use crate::support::World;

#[test]
fn the_gate_reads_a_document_only_when_told_to() {
    let world = World::with_ledger();
    world.write_json("sdk.json", &json!({"version": "1.0.0", "tags": ["a", "b"]}));
    world.run(["approve", "sdk", "sdk.json", "--yes"]).expect(2).says("not a catalog").says("--kind document");
    world.run(["check", "sdk", "sdk.json"]).expect(2);
    world.run(["approve", "sdk", "sdk.json", "--yes", "--kind", "document"]).expect(0);
    world.run(["check", "sdk", "sdk.json", "--kind", "document"]).expect(0);
    world.write_json("sdk.json", &json!({"version": "2.0.0", "tags": ["new", "a", "b"]}));
    let blocked = world.run(["check", "sdk", "sdk.json", "--kind", "document"]).expect(1);
    blocked.says("`version` changed from \"1.0.0\" to \"2.0.0\"").says("`tags/0` was added").never_says("tags/1");
}

#[test]
fn bad_documents_are_refused_with_their_cause() {
    let world = World::with_ledger();
    let cases: [(&str, &[u8], &str); 3] = [
        ("a.txt", b" \n", "it is empty"),
        ("b.json", b"{\"a\":1,\"a\":2}", "duplicate key"),
        ("c.bin", b"a\xff\x80", "UTF-8"),
    ];
    for (file, content, cause) in cases {
        world.write(file, content);
        world.run(["watch", "add", "bad", file]).expect(2).says(cause);
    }
}

#[test]
fn a_credential_is_not_stored_and_a_change_behind_its_mask_is_drift() {
    let world = World::with_ledger();
    let profile =
        |secret: &str| json!({"client_secret": secret, "token_auth_methods": ["client_secret_basic"]}).to_string();
    watch(&world, "auth", "auth.json", profile("made-up-1-for-a-test"));
    world.write("auth.json", profile("made-up-2-for-a-test"));
    world
        .run(["watch", "walk", "--ticket", "SEC-1", "--full"])
        .expect(0)
        .says("masked may have changed")
        .never_says("made-up");
    let stored = ledger_text(&world);
    assert!(stored.contains("client_secret_basic") && !stored.contains("made-up"), "{stored}");
}
