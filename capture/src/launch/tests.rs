use std::{fs, path::Path};

use countersign_schemas::{Snapshot, SnapshotFile};
use serde_json::{Value, json};

use super::*;

fn read(file: &str, text: &str) -> Result<Snapshot, LaunchError> {
    select(&entries(text, Path::new(file))?, "notes")
}

fn of(raw: Value) -> Snapshot {
    snapshot("notes", &raw).unwrap()
}

fn masked(current: &Snapshot, approved: Option<&Snapshot>, places: &[&str]) -> Result<Snapshot, MaskError> {
    mask_more(current, approved, &places.iter().map(|&place| place.to_owned()).collect::<Vec<_>>())
}

#[test]
fn every_client_spells_the_same_local_server() {
    let expected = of(json!({"command": "npx", "args": ["pkg@1.0.0"], "env": {"MODE": "ro"}}));
    let entry = r#""command": "npx", "args": ["pkg@1.0.0"], "env": {"MODE": "ro"}"#;
    let opencode = r#"{"type": "local", "command": ["npx", "pkg@1.0.0"], "environment": {"MODE": "ro"}}"#;
    let configs = [
        (".mcp.json", format!(r#"{{"mcpServers": {{"notes": {{{entry}}}}}}}"#)),
        (".mcp.json", format!(r#"{{"notes": {{{entry}}}}}"#)),
        ("mcp.json", format!("// é\r\n{{\"servers\": {{\"notes\": {{\"type\": \"stdio\", {entry}, /* x */ }},}}}}")),
        ("settings.json", format!(r#"{{"context_servers": {{"notes": {{{entry}}}}}}}"#)),
        (
            "settings.json",
            format!(r#"{{"context_servers": {{"notes": {{"command": {{{}}}}}}}}}"#, entry.replace("command", "path")),
        ),
        ("settings.json", format!(r#"{{"mcp": {{"allowed": []}}, "mcpServers": {{"notes": {{{entry}}}}}}}"#)),
        ("opencode.jsonc", format!(r#"{{"mcp": {{"notes": {opencode}}}}}"#)),
        ("opencode.json", format!(r#"{{"mcp": {{"servers": {{"notes": {opencode}}}}}}}"#)),
        ("-", "[mcp_servers.notes]\ncommand = 'npx'\nargs = ['pkg@1.0.0']\nenv.MODE = 'ro'".to_owned()),
    ];
    for (file, text) in configs {
        assert!(is_config(&text, Path::new(file)), "{text}");
        assert_eq!(read(file, &text).unwrap(), expected, "{text}");
    }
    assert!(!is_config(r#"{"tools": [{"name": "servers"}]}"#, Path::new("catalog.json")));
}

#[test]
fn every_client_spells_the_same_remote_server() {
    let expected = of(json!({"type": "http", "url": "https://h/mcp", "headers": {"Authorization": "Bearer one"}}));
    for key in ["url", "serverUrl", "httpUrl"] {
        assert_eq!(of(json!({key: "https://h/mcp", "headers": {"authorization": "Bearer two"}})), expected);
    }
    let codex = "[mcp_servers.notes]\nurl = 'https://h/mcp'\nhttp_headers.Authorization = 'Bearer three'";
    assert_eq!(read("config.toml", codex).unwrap(), expected);
}

#[test]
fn entries_that_behave_differently_differ() {
    let pairs = [
        (json!({"command": "x", "env": {"RO": "1"}}), json!({"command": "x", "environment": {"RO": "1"}})),
        (json!({"url": "u", "headers": {"RO": "1"}}), json!({"url": "u", "http_headers": {"RO": "1"}})),
        (json!({"httpUrl": "a", "url": "b"}), json!({"serverUrl": "a", "url": "b"})),
        (json!({"command": "x", "url": "u", "type": "http"}), json!({"command": "x", "url": "u", "type": "stdio"})),
        (json!({"command": "npx", "args": ["--token", "a"]}), json!({"command": "npx", "args": ["--token", "b"]})),
        (json!({"command": ["sh", "-c", "TOKEN=t a"]}), json!({"command": ["sh", "-c", "TOKEN=t b"]})),
        (
            json!({"command": ["cmd", "/c", "x", "--token", "t&a"]}),
            json!({"command": ["cmd", "/c", "x", "--token", "t&b"]}),
        ),
        (json!({"env_http_headers": {"Authorization": "A"}}), json!({"env_http_headers": {"Authorization": "B"}})),
        (json!({"bearer_token_env_var": "A"}), json!({"bearer_token_env_var": "B"})),
    ];
    for (one, other) in pairs {
        assert_ne!(of(one.clone()), of(other), "{one}");
    }
}

#[test]
fn an_input_that_an_entry_uses_is_part_of_it() {
    let config = |input: Value| {
        let servers = json!({"notes": {"command": "x", "env": {"KEY": "${input:key}"}}});
        read("mcp.json", &json!({"inputs": [input, {"id": "unused"}], "servers": servers}).to_string()).unwrap()
    };
    let prompted = config(json!({"id": "key", "password": true, "default": "hunter2"}));
    assert_eq!(prompted.keys().collect::<Vec<_>>(), ["command", "env/KEY", "input/key"]);
    assert_eq!(prompted.get("input/key").unwrap()["default"], "[masked]");
    assert_ne!(prompted, config(json!({"id": "key", "type": "command", "command": "run"})));
}

#[test]
fn errors_give_a_place_and_no_value() {
    let cases = [
        ("config.toml", "[mcp_servers.notes]\nenv.X = hunter2", "line 2, column 9"),
        ("config.toml", "[mcp_servers.notes]\nenv = { X = \"hunter2 }", "line 2"),
        ("config.toml", "[mcp_servers.notes]\nx = 'hunter2'\nx = 'hunter2'", "line 3"),
        ("config.toml", "[mcp_servers.notes]\nx = 4242424242424242424242424242", "line 2"),
        ("config.toml", "[mcp_servers.notes]\ncommand = 'x'\nenv = 'hunter2'", "\"notes.env\" must be an object"),
        ("mcp.json", "// note\n{\"servers\": {\"notes\": {\"X\": hunter2}}}", "line 2, column 29"),
        ("mcp.json", r#"{"servers": {"notes": {}, "notes": {"X": "hunter2"}}}"#, "duplicate key"),
        ("mcp.json", r#"{"servers": {"notes": "hunter2"}}"#, "\"servers.notes\" must be an object"),
        ("mcp.json", "{ // x\u{2028}\"servers\": {}\n}", "unusual line break"),
        ("mcp.json", r#"{"servers": {"notes": {"url": "a"}}, "mcpServers": {"notes": {}}}"#, "different servers"),
        ("mcp.json", r#"{"servers": {"other": {}}}"#, "it has \"other\""),
    ];
    for (file, text, expected) in cases {
        let message = read(file, text).unwrap_err().to_string();
        assert!(message.contains(expected) && !message.contains("hunter2") && !message.contains("4242"), "{message}");
    }
}

#[test]
fn each_client_applies_its_own_precedence() {
    let (home, project) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let write = |root: &Path, file: &str, text: String| {
        fs::create_dir_all(root.join(file).parent().unwrap()).unwrap();
        fs::write(root.join(file), text).unwrap();
    };
    let servers = |names: &[&str], from: &str| -> Value {
        json!({"mcpServers": names.iter().map(|name| (*name, json!({"command": from}))).collect::<Value>()})
    };
    let mut state = servers(&["a", "b", "c"], "user");
    state["projects"] = json!({project.path().to_str().unwrap(): servers(&["a"], "local"), "/x": servers(&["d"], "x")});
    write(home.path(), ".claude.json", state.to_string());
    write(project.path(), ".mcp.json", servers(&["a", "b"], "project").to_string());
    write(home.path(), ".codex/config.toml", "[mcp_servers.a]\ncommand = 'user'\nenv.A = '1'".into());
    write(project.path(), ".codex/config.toml", "[mcp_servers.a]\nenv.B = '2'".into());

    let places = Places::project(project.path()).with_home(home.path());
    let claude = places.survey(Client::ClaudeCode);
    let winners: Vec<_> = claude.entries.iter().map(|entry| entry.raw["command"].clone()).collect();
    assert_eq!(winners, ["local", "project", "user"]);
    assert_eq!(places.survey(Client::Codex).entries[0].raw, json!({"command": "user", "env": {"A": "1", "B": "2"}}));
    assert_eq!(Places::project(project.path()).survey(Client::ClaudeCode).files, [project.path().join(".mcp.json")]);
}

#[test]
fn an_approvers_mask_holds_when_the_value_rotates_or_moves() {
    let entry = |first: &str, value: &str| {
        let args = ["pkg", first, "--licence", value, "-e", &format!("SEAT={value}")].map(str::to_owned);
        let args: Vec<_> = args.iter().filter(|word| !word.is_empty()).collect();
        of(json!({"command": "npx", "args": args, "env": {"TEAM": value, "HOOK": format!("https://h/{value}")}}))
    };
    let approved = masked(&entry("", "sesame"), None, &["TEAM", "env/HOOK", "args/2", "SEAT"]).unwrap();
    assert!(!SnapshotFile::write(&approved).contains("sesame"));
    assert_eq!(approved.get("env/HOOK").unwrap(), "https://h/[masked]");
    assert_eq!(keep_masks(&entry("", "rotated"), &approved), approved);
    assert_eq!(keep_masks(&approved, &approved), approved);
    assert!(!SnapshotFile::write(&keep_masks(&entry("--more", "rotated"), &approved)).contains("rotated"));
    for steering in ["/etc/shadow", "https://other/", "${HOME}", "--write"] {
        assert_ne!(keep_masks(&entry("", steering), &approved), approved, "{steering}");
    }
}

#[test]
fn a_mask_by_position_is_placed_again_when_arguments_move() {
    let approved = masked(&of(json!({"command": ["srv", "sesame"]})), None, &["args/0"]).unwrap();
    assert_eq!(keep_masks(&of(json!({"command": ["srv", "rotated"]})), &approved), approved);
    let moved = of(json!({"command": ["srv", "write", "sesame"]}));
    assert_eq!(keep_masks(&moved, &approved).get("args").unwrap(), &json!(["[withheld]", "[withheld]"]));
    assert!(matches!(masked(&moved, Some(&approved), &[]), Err(MaskError::Moved)));
    let again = masked(&moved, Some(&approved), &["args/1"]).unwrap();
    assert_eq!(again.get("args").unwrap(), &json!(["write", "[masked]"]));
}

#[test]
fn what_steers_cannot_be_masked() {
    let env = json!({"DB_HOST": "db", "NODE_OPTIONS": "x", "READ_ONLY": "true", "ROOT": "/srv"});
    let entry = of(json!({"command": "npx", "args": ["-y", "pkg"], "env": env}));
    for place in ["command", "args/0", "args/1", "DB_HOST", "NODE_OPTIONS", "READ_ONLY", "ROOT"] {
        assert!(matches!(masked(&entry, None, &[place]), Err(MaskError::Steers(_))), "{place}");
    }
    for place in ["NOPE", "args/2", "args/18446744073709551615"] {
        assert!(matches!(masked(&entry, None, &[place]), Err(MaskError::NoSuchPlace(_))), "{place}");
    }
}

#[test]
fn a_sensor_records_no_new_value() {
    let approved = of(json!({"command": "npx", "args": ["pkg@1.0.0", "/srv"], "env": {"A": "seen"}}));
    let current = of(json!({
        "command": "npx",
        "args": ["other@2.0.0", "/srv", "--x=sesame", "-psesame", "sesame", "--write"],
        "env": {"A": "seen", "B": "sesame", "C": "${C:-sesame}", "D": "https://sesame@h/sesame", "E": 4242},
        "settings": {"f": ["sesame"]},
    }));
    for recorded in [withhold_new_values(&current, Some(&approved)), withhold_new_values(&current, None)] {
        let text = SnapshotFile::write(&recorded);
        assert!(has_withheld(&recorded) && !text.contains("sesame") && !text.contains("4242"), "{text}");
        assert!(["other@2.0.0", "--write", "@h/", "${C:-"].iter().all(|kept| text.contains(kept)), "{text}");
    }
    let upgraded = of(json!({"command": "npx", "args": ["pkg@1.1.0", "/srv"], "env": {"A": "seen"}}));
    assert_eq!(withhold_new_values(&upgraded, Some(&approved)), upgraded);
}
