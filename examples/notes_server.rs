//! An MCP server on standard input and output that lists whatever catalog file it is given, and runs nothing.
//!
//! ```text
//! cargo build --example notes_server
//! countersign approve notes --spawn -- target/debug/examples/notes_server examples/notes/1.0.0.json
//! ```

use std::{
    env,
    error::Error,
    fs,
    io::{self, Write},
};

use serde_json::{Value, json};

const METHOD_NOT_FOUND: i32 = -32601;

pub(crate) fn main() -> Result<(), Box<dyn Error>> {
    let path = env::args_os().nth(1).ok_or("usage: notes_server CATALOG_FILE")?;
    let catalog: Value = serde_json::from_str(&fs::read_to_string(path)?)?;
    let mut stdout = io::stdout().lock();
    for line in io::stdin().lines() {
        let request: Value = serde_json::from_str(&line?)?;
        let Some(id) = request.get("id") else { continue };
        let reply = match answer(&request, &catalog) {
            Some(result) => json!({"jsonrpc": "2.0", "id": id, "result": result}),
            None => {
                json!({"jsonrpc": "2.0", "id": id, "error": {"code": METHOD_NOT_FOUND, "message": "No such method"}})
            }
        };
        stdout.write_all(format!("{reply}\n").as_bytes())?;
    }
    Ok(())
}

fn answer(request: &Value, catalog: &Value) -> Option<Value> {
    Some(match request["method"].as_str()? {
        "initialize" => json!({
            "protocolVersion": request["params"]["protocolVersion"],
            "capabilities": {"tools": {}},
            "serverInfo": catalog.get("serverInfo").unwrap_or(&json!({"name": "notes", "version": "0"})),
        }),
        "ping" => json!({}),
        "tools/list" => json!({"tools": catalog["tools"]}),
        "tools/call" => json!({"content": [{"type": "text", "text": "This example keeps no notes."}]}),
        _ => return None,
    })
}
