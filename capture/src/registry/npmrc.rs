//! Reads npm's settings, which pnpm shares: the environment, then the project's, the user's and the global `.npmrc`.

use std::{
    collections::BTreeMap,
    env,
    path::{Path, PathBuf},
};

use base64::{Engine as _, engine::general_purpose::STANDARD};
use url::Url;

use super::{RegistryError, read_settings};

/// Holds credentials, so it has no `Debug`.
pub(super) struct Settings(pub BTreeMap<String, String>);

impl Settings {
    pub fn read(folder: &Path) -> Result<Self, RegistryError> {
        let mut settings =
            Self(env::vars_os().filter_map(|(name, value)| from_variable(name.to_str()?, value.to_str()?)).collect());
        let user = settings.0.get("userconfig").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".npmrc")));
        let project = folder.ancestors().find(|folder| folder.join("package.json").is_file()).unwrap_or(folder);
        let workspace = project.ancestors().find(|folder| is_workspace_root(folder)).unwrap_or(project);
        let project = workspace.join(".npmrc");
        if Some(&project) != user.as_ref() {
            settings.add(&read_settings(&project)?, false);
        }
        if let Some(user) = user {
            settings.add(&read_settings(&user)?, true);
        }
        let prefix = || settings.0.get("prefix").map(PathBuf::from).or_else(node_prefix);
        if let Some(global) =
            settings.0.get("globalconfig").map(PathBuf::from).or_else(|| Some(prefix()?.join("etc/npmrc")))
        {
            settings.add(&read_settings(&global)?, true);
        }
        Ok(settings)
    }

    /// Anyone can propose a project's file, so only the user's own may read the environment: a line such as
    /// `//host/:_authToken=${CLOUD_KEY}` would send that variable to a host of the author's choice.
    fn add(&mut self, text: &str, may_expand: bool) {
        for (key, value) in text
            .lines()
            .filter(|line| !line.trim_start().starts_with(['#', ';']))
            .filter_map(|line| line.split_once('='))
        {
            let value =
                value.split([' ', '\t']).find(|word| !word.is_empty()).unwrap_or_default().trim_matches(['"', '\'']);
            let expanded = if may_expand { expand(value) } else { (!value.contains("${")).then(|| value.to_owned()) };
            if let Some(value) = expanded {
                self.0.entry(key.trim().to_owned()).or_insert(value);
            }
        }
    }

    pub fn registry(&self, package: &str) -> &str {
        let scoped = package.split_once('/').and_then(|(scope, _)| self.0.get(&format!("{scope}:registry")));
        scoped.or(self.0.get("registry")).map_or("https://registry.npmjs.org/", String::as_str)
    }

    /// The credential that is set for the longest prefix of `url`.
    pub fn authorization(&self, url: &Url) -> Option<String> {
        let port = url.port().map(|port| format!(":{port}")).unwrap_or_default();
        let place = format!("//{}{port}{}", url.host_str()?, url.path());
        let prefixes =
            place.rmatch_indices('/').filter(|&(end, _)| end > 1).flat_map(|(end, _)| [&place[..=end], &place[..end]]);
        prefixes.into_iter().find_map(|prefix| {
            let get = |name: &str| self.0.get(&format!("{prefix}:{name}"));
            let from_parts = || {
                let password = STANDARD.decode(get("_password")?).ok()?;
                Some(STANDARD.encode([get("username")?.as_bytes(), b":", &password].concat()))
            };
            let basic = || get("_auth").cloned().or_else(from_parts).map(|pair| format!("Basic {pair}"));
            get("_authToken").map(|token| format!("Bearer {token}")).or_else(basic)
        })
    }
}

fn from_variable(name: &str, value: &str) -> Option<(String, String)> {
    let (prefix, key) = name.split_at_checked("npm_config_".len())?;
    let key = if key.starts_with("//") { key.to_owned() } else { key.to_lowercase() };
    (prefix.eq_ignore_ascii_case("npm_config_") && !value.is_empty()).then(|| (key, value.to_owned()))
}

fn is_workspace_root(folder: &Path) -> bool {
    let manifest = || countersign_schemas::json::parse(&read_settings(&folder.join("package.json")).ok()?).ok();
    folder.join("pnpm-workspace.yaml").is_file()
        || manifest().is_some_and(|manifest| manifest.get("workspaces").is_some())
}

fn node_prefix() -> Option<PathBuf> {
    let node = env::split_paths(&env::var_os("PATH")?).find_map(|folder| folder.join("node").canonicalize().ok())?;
    Some(node.parent()?.parent()?.to_owned())
}

/// `None` if it names a variable that is not set.
fn expand(value: &str) -> Option<String> {
    let mut pieces = value.split("${");
    let mut expanded = pieces.next()?.to_owned();
    for piece in pieces {
        let (name, rest) = piece.split_once('}')?;
        expanded += &(env::var(name.trim_end_matches('?')).ok()? + rest);
    }
    Some(expanded)
}
