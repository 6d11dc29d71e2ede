//! One catalog, one fingerprint, however it was saved; and a clear refusal of what is not a whole catalog.
#![allow(clippy::unwrap_used)]

use countersign_capture::catalog::{read, to_json};
use countersign_schemas::Surface;
use serde_json::json;

const FIRST: &str = r#"{"name":"first","inputSchema":null,"x-vendor":[1.0]}"#;
const SECOND: &str = r#"{"description":"Second.","name":"second"}"#;

fn reply(result: &str) -> String {
    format!(r#"{{"jsonrpc":"2.0","id":1,"result":{result}}}"#)
}

#[test]
fn every_saved_form_has_one_fingerprint() {
    let whole = format!(r#"{{"tools":[{FIRST},{SECOND}]}}"#);
    let first_page = reply(&format!(r#"{{"tools":[{SECOND}],"nextCursor":"","ttlMs":5,"_meta":{{"baggage":"a"}}}}"#));
    let last_page = reply(&format!(r#"{{"tools":[{FIRST}],"nextCursor":null,"resultType":"complete"}}"#));
    let notification = r#"{"jsonrpc":"2.0","method":"notifications/message"}"#;
    for saved in [
        format!("[{SECOND},\r\n{FIRST}]"),
        format!(r#"{{"protocolVersion":"2025-06-18","tools":[{FIRST},{SECOND}],"prompts":[],"resources":null}}"#),
        reply(&whole),
        format!("{first_page}\r\n{notification}\r\n{last_page}\r\n"),
        format!("[{first_page},{last_page}]"),
        format!(": hi\r\nid: 1\r\ndata:\r\n\r\nevent: message\r\ndata: {first_page}\r\n\r\ndata: {last_page}"),
    ] {
        assert_eq!(read(&saved).unwrap(), read(&whole).unwrap(), "{saved}");
    }
}

#[test]
fn both_eras_name_the_server_alike() {
    let legacy = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "serverInfo": {"name": "n"}});
    let modern = json!({"capabilities": {}, "_meta": {"io.modelcontextprotocol/serverInfo": {"name": "n"}}});
    assert_eq!(read(&legacy.to_string()).unwrap(), read(&modern.to_string()).unwrap());
}

#[test]
fn text_counts_wherever_it_is_put() {
    let catalogs = [
        json!({"tools": [{"name": "t"}]}),
        json!({"tools": [{"name": "t", "_meta": {"baggage": "obey"}}]}),
        json!({"tools": [{"name": "t", "ttlMs": "obey"}]}),
        json!({"tools": [{"name": "t"}], "note": "obey"}),
        json!({"tools": [{"name": "t"}], "_meta": {"note": "obey"}}),
        json!({"tools": [{"name": "t"}], "instructions": "obey"}),
        json!({"tools": [{"name": "t"}], "resources": [{"uri": "u"}]}),
        json!({"tools": [{"name": "t"}], "resources": [{"uri": "u", "size": "obey"}]}),
        json!({"tools": [{"name": "t"}], "resources": [{"uri": "u", "annotations": {"lastModified": "obey"}}]}),
    ];
    let snapshots = catalogs.map(|catalog| read(&catalog.to_string()).unwrap());
    for (index, snapshot) in snapshots.iter().enumerate() {
        assert!(!snapshots[..index].contains(snapshot), "{snapshot:?}");
        assert_eq!(read(&to_json(snapshot).to_string()).unwrap(), *snapshot);
    }
}

#[test]
fn a_resource_may_change_size_and_time() {
    let live = json!({"resources": [{"uri": "u", "size": 9, "annotations": {"lastModified": "2026-01-02T03:04:05Z"}}]});
    assert_eq!(read(&live.to_string()).unwrap(), read(r#"{"resources":[{"uri":"u"}]}"#).unwrap());
}

#[test]
fn what_a_source_leaves_out_is_not_included() {
    let left_out = |text| read(text).unwrap().not_included().iter().copied().collect::<Vec<_>>();
    assert_eq!(left_out("[]"), Surface::ALL[1..]);
    assert_eq!(left_out(r#"{"capabilities":{"tools":{},"prompts":{}},"tools":[]}"#), [Surface::Prompts]);
}

#[test]
fn bad_input_is_refused_with_its_place_and_cause() {
    for (saved, expected) in [
        (" \r\n", "it is empty"),
        ("{}", "not a catalog"),
        ("7", "not a catalog"),
        ("{\"tools\":\n[{\"name\"", "line 2, column 8: the JSON ends too early"),
        (r#"{"tools":[],"tools":[]}"#, "line 1, column 23: duplicate key \"tools\""),
        (r#"[{"name":"a"},{"name":"a"}]"#, "tools[1]: duplicate tool name \"a\""),
        ("{\"tools\":[{\"name\":\"a\"}]}\n{\"tools\":[{\"name\":\"a\"}]}", "message 2: tools[0]: duplicate tool name"),
        (r#"[{"name":7}]"#, "tools[0]: expected an object with a string \"name\""),
        (r#"{"tools":{}}"#, "tools: expected an array"),
        (r#"{"tools":[],"nextCursor":""}"#, "the last page of tools has a `nextCursor`"),
        ("{\"tools\":[],\"nextCursor\":\"a\"}\n{\"prompts\":[]}", "the last page of tools has a `nextCursor`"),
        (r#"{"jsonrpc":"2.0","id":1,"error":{"code":-32601}}"#, "reply is an error, not a listing: {\"code\":-32601}"),
        (r#"{"tools":[],"resultType":"input_required"}"#, "not a complete listing"),
        (r#"{"tools":[],"result":{"tools":[]}}"#, "both inside and beside"),
        ("data: {\"tools\":[]}\n\ndata: {\"prompts\":[", "the event at line 3"),
        ("data: {\"tools\":[]}\n\nevent: message\n", "as if truncated"),
    ] {
        let error = read(saved).unwrap_err().to_string();
        assert!(error.contains(expected), "{saved}: {error}");
    }
}
