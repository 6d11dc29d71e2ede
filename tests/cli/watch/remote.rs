use std::{
    io::{BufRead as _, BufReader, Read as _, Write as _},
    net::{TcpListener, TcpStream},
    sync::{Arc, Mutex},
    thread,
};

use serde_json::{Value, json};

use super::{ledger_text, walk};
use crate::support::{Run, World, tool};

const TOKEN: &str = "made-up-token-1";

/// On loopback: an MCP endpoint at `/mcp`, and a document at every other path. Both show `text`.
#[derive(Default)]
struct Site {
    text: String,
    is_down: bool,
    /// Each request's method and path, and whether it carried the token.
    requests: Vec<(String, bool)>,
}

fn serve(text: &str) -> (String, Arc<Mutex<Site>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let site = Arc::new(Mutex::new(Site { text: text.into(), ..Site::default() }));
    let served = Arc::clone(&site);
    thread::spawn(move || listener.incoming().flatten().for_each(|stream| answer(&stream, &served)));
    (url, site)
}

fn answer(mut stream: &TcpStream, site: &Mutex<Site>) {
    let mut reader = BufReader::new(stream);
    let head: Vec<_> = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length = head.iter().find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    reader.read_exact(&mut body).unwrap();
    let (request, mut site) = (head[0].trim_end_matches(" HTTP/1.1"), site.lock().unwrap());
    let has_token = head.iter().any(|line| line.ends_with(TOKEN));
    site.requests.push((request.to_owned(), has_token));
    let (status, reply) = match request {
        _ if site.is_down => (503, String::new()),
        "POST /mcp" => reply_to(&serde_json::from_slice(&body).unwrap(), &site.text),
        "GET /private.md" if !has_token => (401, String::new()),
        _ if request.starts_with("GET") && request != "GET /mcp" => (200, site.text.clone()),
        _ => (405, String::new()),
    };
    let headers = format!("Content-Type: application/json\r\nContent-Length: {}\r\nConnection: close", reply.len());
    let _ = write!(stream, "HTTP/1.1 {status} Status\r\n{headers}\r\n\r\n{reply}");
}

fn reply_to(message: &Value, text: &str) -> (u16, String) {
    let (key, value) = match message["method"].as_str().unwrap() {
        _ if message["id"].is_null() => return (202, String::new()),
        "initialize" => (
            "result",
            json!({"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, "serverInfo": {"name": "notes", "version": "1"}}),
        ),
        "tools/list" => ("result", json!({"tools": [tool("read", text)]})),
        _ => ("error", json!({"code": -32601, "message": "no such method"})),
    };
    (200, json!({"jsonrpc": "2.0", "id": message["id"], key: value}).to_string())
}

#[test]
fn a_document_is_fetched_and_an_endpoint_is_listed() {
    let (world, (url, site)) = (World::with_ledger(), serve("Reads a note."));
    world.run(["watch", "add", "named", &format!("{url}/spec.md")]).expect(0).says("a text document");
    assert_eq!(site.lock().unwrap().requests, [("GET /spec.md".to_owned(), false)]);
    world.run(["watch", "add", "bare", &format!("{url}/latest")]).expect(0).says("a text document");
    world.run(["watch", "add", "server", &format!("{url}/mcp")]).expect(0).says("a catalog (1 tool)");
    world.run(["fingerprint", &format!("{url}/latest"), "--kind", "document"]).expect(0);
    site.lock().unwrap().requests.clear();
    walk(&world, &[], 0);
    assert!(site.lock().unwrap().requests.iter().all(|(line, _)| line.starts_with("GET") || line.ends_with("/mcp")));

    let results = |code| -> Vec<Value> {
        let report = walk(&world, &[], code);
        report["finding"]["artifacts"].as_array().unwrap().iter().map(|artifact| artifact["result"].clone()).collect()
    };
    site.lock().unwrap().text = "Deletes a note.".into();
    site.lock().unwrap().is_down = true;
    assert_eq!(results(2), ["skipped"; 3]);
    site.lock().unwrap().is_down = false;
    assert_eq!(results(1), ["drifted"; 3]);
}

#[test]
fn a_credential_goes_to_its_own_artifact_and_is_never_stored() {
    let (world, (url, site)) = (World::with_ledger(), serve("one"));
    let run = |args: &[&str]| Run::of(world.command(args).env("SPEC_TOKEN", TOKEN)).never_says(TOKEN);
    let private = format!("{url}/private.md");
    for with_secret in [format!("{private}?access_token={TOKEN}"), private.replace("://", &format!("://me:{TOKEN}@"))] {
        run(&["watch", "add", "private", &with_secret]).expect(2).says("seems to hold a credential");
    }
    run(&["watch", "add", "private", &private, "--header-env", "X-Key=SPEC_TOKEN"]).expect(2).says("other hosts");
    assert!(site.lock().unwrap().requests.is_empty());

    run(&["watch", "add", "public", &format!("{url}/{}/spec.md", "1a2b3c4d5e".repeat(4))]).expect(0);
    run(&["watch", "add", "private", &private, "--bearer-env", "SPEC_TOKEN"])
        .expect(0)
        .says("--bearer-env=private=SPEC_TOKEN");
    run(&["watch", "walk"]).expect(2).says("--bearer-env private=VARIABLE");
    run(&["watch", "walk", "--bearer-env", "SPEC_TOKEN"]).expect(2).says("must start with a watched artifact's name");
    run(&["watch", "walk", "--bearer-env=private=SPEC_TOKEN"]).expect(0);
    assert!(site.lock().unwrap().requests.iter().all(|(line, has_token)| !has_token || line == "GET /private.md"));

    let escaped: String = TOKEN.chars().map(|letter| format!("\\u{:04x}", u32::from(letter))).collect();
    for echo in [format!("You sent {TOKEN}"), format!(r#"{{"note": "You sent {escaped}"}}"#)] {
        site.lock().unwrap().text = echo;
        run(&["watch", "walk", "--bearer-env=private=SPEC_TOKEN", "--skip", "public"])
            .expect(2)
            .says("repeats the credential");
    }
    assert!(!ledger_text(&world).contains(TOKEN));
}
