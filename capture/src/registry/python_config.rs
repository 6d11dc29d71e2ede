//! Finds the indexes that pip and uv are set to use.

use std::{
    env,
    path::{Path, PathBuf},
};

use toml::{Table, Value};

use super::{RegistryError, read_settings};

/// Addresses may hold credentials, so this has no `Debug`.
#[derive(Default)]
pub(super) struct Indexes {
    pub default: Option<String>,
    pub extra: Vec<String>,
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.trim().is_empty())
}

fn words(list: Option<String>) -> Vec<String> {
    list.iter().flat_map(|list| list.split_whitespace()).map(str::to_owned).collect()
}

/// The user's folders for settings, on any system, with the strongest first.
fn user_folders() -> impl Iterator<Item = PathBuf> {
    let in_home = |folder: &str| Some(env::home_dir()?.join(folder));
    let xdg = variable("XDG_CONFIG_HOME").map(PathBuf::from).or_else(|| in_home(".config"));
    [variable("APPDATA").map(PathBuf::from), in_home("Library/Application Support"), xdg].into_iter().flatten()
}

pub(super) fn of_pip() -> Result<Indexes, RegistryError> {
    let named = variable("PIP_CONFIG_FILE").map(PathBuf::from);
    let mut files: Vec<_> = named.iter().cloned().collect();
    if named.as_deref() != Some(Path::new("/dev/null")) {
        let own = user_folders().map(|folder| folder.join("pip")).chain(env::home_dir().map(|home| home.join(".pip")));
        let folders = variable("VIRTUAL_ENV").map(PathBuf::from).into_iter().chain(own.filter(|_| named.is_none()));
        let folders = folders.chain(["/etc", "/etc/xdg/pip"].map(PathBuf::from));
        files.extend(folders.flat_map(|folder| [folder.join("pip.conf"), folder.join("pip.ini")]));
    }
    let texts = files.iter().map(|file| read_settings(file)).collect::<Result<Vec<_>, _>>()?;
    let setting = |key: &str| {
        ["install", "global"].iter().find_map(|section| texts.iter().find_map(|text| ini_value(text, section, key)))
    };
    Ok(Indexes {
        default: variable("PIP_INDEX_URL").or_else(|| setting("index-url")),
        extra: words(variable("PIP_EXTRA_INDEX_URL").or_else(|| setting("extra-index-url"))),
    })
}

fn ini_value(text: &str, section: &str, key: &str) -> Option<String> {
    let lines = text.lines().filter(|line| !line.trim_start().starts_with(['#', ';']));
    let in_section = lines.skip_while(|line| line.trim() != format!("[{section}]")).skip(1);
    let mut lines = in_section.take_while(|line| !line.starts_with('['));
    let first =
        lines.find_map(|line| line.split_once(['=', ':']).filter(|(name, _)| name.trim().replace('_', "-") == key))?.1;
    let continued = lines.take_while(|line| line.starts_with([' ', '\t']) && !line.contains(" = "));
    Some([first].into_iter().chain(continued).collect::<Vec<_>>().join(" ").trim().to_owned())
}

pub(super) fn of_uv(folder: &Path) -> Result<Indexes, RegistryError> {
    let unnamed = |index: String| match index.split_once('=') {
        Some((name, address)) if !name.contains('/') => address.to_owned(),
        _ => index,
    };
    let mut indexes = Indexes {
        default: variable("UV_DEFAULT_INDEX").or_else(|| variable("UV_INDEX_URL")).map(unnamed),
        extra: ["UV_INDEX", "UV_EXTRA_INDEX_URL"]
            .into_iter()
            .flat_map(|name| words(variable(name)))
            .map(unnamed)
            .collect(),
    };
    let in_project = folder.ancestors().flat_map(|folder| ["uv.toml", "pyproject.toml"].map(|name| folder.join(name)));
    let files = variable("UV_CONFIG_FILE")
        .map(PathBuf::from)
        .into_iter()
        .chain(in_project.into_iter().find(|file| file.is_file()));
    for file in files.chain(user_folders().chain([PathBuf::from("/etc")]).map(|folder| folder.join("uv/uv.toml"))) {
        let table = read_settings(&file)?.parse::<Table>();
        let table =
            Value::Table(table.map_err(|error| RegistryError::Settings(file.clone(), error.message().to_owned()))?);
        let uv = if file.ends_with("pyproject.toml") {
            table.get("tool").and_then(|tool| tool.get("uv"))
        } else {
            Some(&table)
        };
        uv.into_iter().flat_map(|uv| [Some(uv), uv.get("pip")]).flatten().for_each(|settings| indexes.add_uv(settings));
    }
    Ok(indexes)
}

impl Indexes {
    fn add_uv(&mut self, settings: &Value) {
        let list = |key: &str| settings.get(key).and_then(Value::as_array).into_iter().flatten();
        let text = |value: Option<&Value>| value?.as_str().map(str::to_owned);
        let is = |index: &Value, flag: &str| index.get(flag).and_then(Value::as_bool) == Some(true);
        for index in list("index").filter(|index| !is(index, "explicit")) {
            if is(index, "default") {
                self.default = self.default.take().or(text(index.get("url")));
            } else {
                self.extra.extend(text(index.get("url")));
            }
        }
        self.default = self.default.take().or(text(settings.get("index-url")));
        self.extra.extend(list("extra-index-url").filter_map(|address| text(Some(address))));
    }
}
