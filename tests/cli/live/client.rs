//! A client on the proxy's standard input and output.

use std::{
    io::{BufRead, BufReader, Read, Write},
    process::{Child, Command, Stdio},
    sync::mpsc::{self, Receiver},
    thread::{self, JoinHandle},
};

use serde_json::{Value, json};

use super::mock::{MODERN, PATIENCE};

pub struct Client {
    process: Child,
    lines: Receiver<String>,
    log: JoinHandle<String>,
    revision: &'static str,
    last_id: u64,
    pub handshake: Value,
    /// Every line so far.
    pub received: Vec<String>,
}

impl Client {
    pub fn connect(command: &mut Command, revision: &'static str) -> Self {
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let (stdout, mut stderr) = (process.stdout.take().unwrap(), process.stderr.take().unwrap());
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || {
            BufReader::new(stdout).lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        let log = thread::spawn(move || {
            let mut log = String::new();
            stderr.read_to_string(&mut log).unwrap();
            eprint!("{log}");
            log
        });
        let mut client =
            Self { process, lines, log, revision, last_id: 0, handshake: Value::Null, received: Vec::new() };
        if revision == MODERN {
            client.handshake = client.ask("server/discover", json!({}))["result"].take();
        } else {
            client.handshake = client.ask("initialize", json!({"protocolVersion": revision}))["result"].take();
            client.send(r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#);
        }
        client
    }

    pub fn send(&mut self, line: &str) {
        self.process.stdin.as_ref().unwrap().write_all(format!("{line}\n").as_bytes()).unwrap();
    }

    pub fn wait_for(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            let line = self.lines.recv_timeout(PATIENCE).expect("the proxy answers");
            let message = serde_json::from_str(&line).unwrap_or_default();
            self.received.push(line);
            if is_wanted(&message) {
                return message;
            }
        }
    }

    pub fn ask(&mut self, method: &str, mut params: Value) -> Value {
        if self.revision == MODERN {
            params["_meta"] = json!({"io.modelcontextprotocol/protocolVersion": MODERN, "io.modelcontextprotocol/clientCapabilities": {}});
        }
        self.last_id += 1;
        let id = self.last_id;
        self.send(&json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}).to_string());
        self.wait_for(|message| message["id"] == id && message["method"].is_null())
    }

    /// The names on every page.
    pub fn tools(&mut self) -> Vec<String> {
        let (mut names, mut params) = (Vec::new(), json!({}));
        loop {
            let page = self.ask("tools/list", params)["result"].take();
            names
                .extend(page["tools"].as_array().unwrap().iter().map(|tool| tool["name"].as_str().unwrap().to_owned()));
            if page["nextCursor"].is_null() {
                return names;
            }
            params = json!({"cursor": page["nextCursor"]});
        }
    }

    pub fn can_call(&mut self, tool: &str) -> bool {
        self.ask("tools/call", json!({"name": tool}))["result"]["echo"]["name"] == tool
    }

    /// Hangs up, and returns the proxy's log once it has exited with 0.
    pub fn finish(mut self) -> String {
        assert!(self.process.wait().unwrap().success());
        self.log.join().unwrap()
    }
}
