//! What every command that edits a client's file needs.

use std::{
    fs,
    io::{self, Write as _},
    path::Path,
};

use jsonc_parser::cst::CstInputValue;
use serde_json::Value;

/// Writes through a link, as dotfile managers expect, and keeps the permissions, since a config may hold secrets.
pub fn replace_file(path: &Path, text: &str) -> io::Result<()> {
    let Ok(target) = fs::canonicalize(path) else {
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        return fs::File::create_new(path)?.write_all(text.as_bytes());
    };
    let mut file = tempfile::NamedTempFile::new_in(target.parent().unwrap_or(&target))?;
    file.as_file().set_permissions(fs::metadata(&target)?.permissions())?;
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    file.persist(target).map(drop).map_err(|failure| failure.error)
}

/// `value` in the form that an edit of a JSON file takes.
pub fn json_input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(elements) => CstInputValue::Array(elements.iter().map(json_input).collect()),
        Value::Object(members) => {
            CstInputValue::Object(members.iter().map(|(key, inner)| (key.clone(), json_input(inner))).collect())
        }
    }
}
