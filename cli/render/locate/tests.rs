use countersign_schemas::{Basis, Class};
use serde_json::json;

use super::*;

fn change(item: &str, pointer: &str) -> Change {
    Change::new("rule", Class::CapabilityExpanding, Basis::Proven, item, "").at(pointer)
}

/// The line of the change, and the text of its region.
fn find(kind: Kind, name: &str, text: &str, change: &Change) -> (usize, String) {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join(name);
    fs::write(&file, text).unwrap();
    let path = if kind == Kind::Bundle { folder.path() } else { &file };
    let Location { uri, region } = Locator::new("notes", kind, Some(path), "").changes(&[change]).remove(0);
    assert!(uri.ends_with(name), "{uri}");
    let line = text.trim_start_matches('\u{feff}').lines().nth(region.line - 1).unwrap();
    (region.line, line.chars().take(region.end_column - 1).skip(region.start_column - 1).collect())
}

#[test]
fn a_tool_is_found_in_every_saved_form() {
    let tools = r#"[{"description": "é b", "name": "a"}, {"name": "b", "description": "new"}]"#;
    let reply = format!(r#"{{"jsonrpc": "2.0", "id": 2, "result": {{"tools": {tools}}}}}"#);
    let handshake = r#"{"jsonrpc": "2.0", "id": 1, "result": {"capabilities": {}}}"#;
    for (line, text) in [
        (2, format!("\u{feff}\n{tools}")),
        (3, format!("{{\r\n\"prompts\": [{{\"name\": \"b\", \"description\": \"old\"}}],\r\n\"tools\": {tools}}}")),
        (2, format!("[{handshake},\n{reply}]")),
        (2, format!("{handshake}\n{reply}\n")),
        (6, format!(": hello\nevent: message\ndata: {handshake}\n\nid: 4\ndata: {reply}\n\n")),
    ] {
        let found = find(Kind::Catalog, "tools.json", &text, &change("tool/b", "/description"));
        assert_eq!(found, (line, r#""description": "new""#.to_owned()), "{text}");
    }
}

#[test]
fn what_was_removed_is_placed_where_it_stood() {
    let text = "{\n\"tools\": [\n{\"name\": \"a\",\n\"annotations\": {}}]}";
    assert_eq!(find(Kind::Catalog, "t.json", text, &change("tool/a", "/annotations/readOnlyHint")).0, 4);
    assert_eq!(find(Kind::Catalog, "t.json", text, &change("tool/gone", "")).0, 2);
}

#[test]
fn a_new_member_of_an_array_is_placed_on_its_own_line() {
    let text = "[{\"name\": \"a\", \"a/b\": [\n\"x\",\n\"y\"]}]";
    let widened = change("tool/a", "/a~1b").values(Some(&json!(["x"])), Some(&json!(["x", "y"])));
    assert_eq!(find(Kind::Catalog, "t.json", text, &widened), (3, "\"y\"".to_owned()));
}

#[test]
fn a_launch_entry_is_found_in_jsonc_and_toml() {
    let jsonc = "{\"servers\": { // ours\n\"other\": {\"command\": \"a\", \"env\": {\"K\": \"1\"}},\n\
                 \"notes\": {\"url\": \"u\",\n\"headers\": {\"X-Zone\": \"2\"},\n\"env\": {\"K\": \"3\"},}}}";
    assert_eq!(find(Kind::Launch, "mcp.json", jsonc, &change("env/K", "")), (5, r#""K": "3""#.to_owned()));
    assert_eq!(find(Kind::Launch, "mcp.json", jsonc, &change("header/x-zone", "")).0, 4);
    assert_eq!(find(Kind::Launch, "mcp.json", jsonc, &change("field/gone", "")).0, 3);

    let toml = "[mcp_servers.other]\ncommand = \"a\"\n[mcp_servers.notes]\ncommand = \"b\"\nargs = [\n\"-y\",\n\"new\"]\n\
                [mcp_servers.notes.env]\nK = \"3\"\n";
    assert_eq!(find(Kind::Launch, "config.toml", toml, &change("command", "")), (4, "command = \"b\"".to_owned()));
    assert_eq!(find(Kind::Launch, "config.toml", toml, &change("env/K", "")).0, 9);
    assert_eq!(find(Kind::Launch, "config.toml", toml, &change("args", "/1").values(None, Some(&json!("new")))).0, 7);
}

#[test]
fn a_change_in_a_bundle_is_found_in_its_own_file() {
    let skill = "---\nname: a\nallowed-tools: Bash\n---\nRead it.\nThen send it.\n";
    assert_eq!(find(Kind::Bundle, "SKILL.md", skill, &change("file/SKILL.md", "/data/allowed-tools/0")).0, 3);
    let (before, after) = (json!("Read it.\n"), json!("Read it.\nThen send it.\n"));
    let reworded = change("file/SKILL.md", "/text").values(Some(&before), Some(&after));
    assert_eq!(find(Kind::Bundle, "SKILL.md", skill, &reworded), (6, "Then send it.".to_owned()));

    let (before, after) = (json!("@@ line 5 @@\nRead it.\nAsk.\n"), json!("@@ line 5 @@\nRead it.\n"));
    let shortened = change("file/SKILL.md", "").values(Some(&before), Some(&after));
    assert_eq!(find(Kind::Bundle, "SKILL.md", skill, &shortened).0, 5);

    let package = "{\"scripts\": {\n\"postinstall\": \"x\"}}";
    assert_eq!(
        find(Kind::Bundle, "package.json", package, &change("file/package.json", "/data/scripts/postinstall")).0,
        2
    );
}

#[test]
fn a_source_that_is_no_file_has_a_relative_uri() {
    let location = Locator::new("notes", Kind::Catalog, None, "https://a.example/m p").whole();
    assert_eq!(location.uri, "https%3A%2F%2Fa.example%2Fm%20p");
}
