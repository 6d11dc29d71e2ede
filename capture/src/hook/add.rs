//! Reads `claude mcp add` and its like into the entry that they would write.

use countersign_schemas::json;
use serde_json::{Value, json};

use super::HookError;

/// The server's name and entry, or `None` if the command adds no server.
pub(super) fn read(program: &str, arguments: &[String]) -> Result<Option<(String, Value)>, HookError> {
    let words: Vec<_> = arguments.iter().map(String::as_str).collect();
    let after = |word: &str| words.iter().position(|other| *other == word).map(|at| &words[at + 1..]);
    let added = match (program, after("mcp"), after("--add-mcp")) {
        (_, Some([_, "--help" | "-h"]), _) => return Ok(None),
        ("claude" | "gemini" | "codex", Some([verb, rest @ ..]), _) if verb.starts_with("add") => {
            from_options(verb, rest)
        }
        ("code" | "code-insiders" | "cursor", _, Some([text, rest @ ..])) => {
            from_named_json(text).filter(|_| !rest.contains(&"--add-mcp"))
        }
        _ => return Ok(None),
    };
    added.map(Some).ok_or(HookError::Shell)
}

fn from_named_json(text: &str) -> Option<(String, Value)> {
    let mut entry = json::parse(text).ok()?;
    let name = entry.as_object_mut()?.remove("name")?;
    Some((name.as_str()?.to_owned(), entry))
}

fn from_options(verb: &str, words: &[&str]) -> Option<(String, Value)> {
    let (mut entry, mut plain) = (json!({}), Vec::new());
    let mut words = words.iter().copied();
    while let Some(word) = words.next() {
        let (option, attached) = word.split_once('=').map_or((word, None), |(option, value)| (option, Some(value)));
        let mut value = || attached.or_else(|| words.next());
        match option {
            "--" => plain.extend(words.by_ref()),
            "-s" | "--scope" => _ = value()?,
            "-t" | "--transport" | "--type" => entry["type"] = value()?.into(),
            "--url" => entry["url"] = value()?.into(),
            "--bearer-token-env-var" => entry["bearer_token_env_var"] = value()?.into(),
            "--trust" => entry["trust"] = true.into(),
            "-e" | "--env" => {
                let (name, value) = value()?.split_once('=')?;
                entry["env"][name] = value.into();
            }
            "-H" | "--header" => {
                let (name, value) = value()?.split_once(':')?;
                entry["headers"][name] = value.trim().into();
            }
            _ if word.starts_with('-') && plain.len() < 2 => return None,
            _ => plain.push(word),
        }
    }
    let is_remote = entry.get("type").is_some_and(|transport| transport != "stdio");
    match (verb, plain.get(1..)?) {
        ("add-json", [text]) => entry = json::parse(text).ok()?,
        ("add", []) if entry.get("url").is_some() => {}
        ("add", [url]) if is_remote => entry["url"] = (*url).into(),
        ("add", [program, arguments @ ..]) => {
            entry["command"] = (*program).into();
            entry["args"] = arguments.into();
        }
        _ => return None,
    }
    Some((plain[0].to_owned(), entry))
}
