//! The plugins that Claude Code has installed. Their servers and skills appear in no config.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::{
    input,
    launch::{Client, LaunchError, Places, parse_jsonc},
};

/// An installed plugin.
#[derive(Debug)]
#[non_exhaustive]
pub struct Plugin {
    /// Its name without its marketplace, which is also its subject.
    pub name: String,
    /// Its files.
    pub folder: PathBuf,
}

/// The plugins that apply in `project`.
pub fn installed_plugins(places: &Places, project: &Path) -> Result<Vec<Plugin>, LaunchError> {
    let index = places.user_folder(Client::ClaudeCode).map(|folder| folder.join("plugins/installed_plugins.json"));
    let Some(index) = index.filter(|index| index.is_file()) else { return Ok(Vec::new()) };
    let index = parse_jsonc(&input::into_text(input::read_file(&index)?)?)?;
    let mut plugins = Vec::new();
    for (id, installs) in index["plugins"].as_object().into_iter().flatten() {
        let name = id.rsplit_once('@').map_or(id.as_str(), |(name, _)| name);
        let applies = |install: &&Value| install["projectPath"].as_str().is_none_or(|path| project.starts_with(path));
        let installs = installs.as_array().map_or(std::slice::from_ref(installs), Vec::as_slice);
        let folders = installs.iter().filter(applies).filter_map(|install| install["installPath"].as_str());
        plugins.extend(folders.map(|folder| Plugin { name: name.to_owned(), folder: folder.into() }));
    }
    Ok(plugins)
}
