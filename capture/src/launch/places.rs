//! Where the clients look on this machine, and which entry wins.

use std::{
    collections::{BTreeMap, btree_map},
    env,
    path::{Path, PathBuf},
};

use serde_json::Value;

use super::{Client, ConfigFile, Entry, LaunchError, Scope};

/// A project and a user's home: all that decides which configs and skills the clients load.
#[derive(Clone, Debug)]
pub struct Places {
    /// From the working folder up to the project's root.
    folders: Vec<PathBuf>,
    home: Option<PathBuf>,
    /// Variables that move a client's files.
    variable: fn(&str) -> Option<PathBuf>,
}

/// What a client's configs hold.
#[derive(Default)]
#[non_exhaustive]
pub struct Survey {
    /// The files that were read.
    pub files: Vec<PathBuf>,
    /// The entries that take effect, one for each name.
    pub entries: Vec<Entry>,
    /// The entries that one of higher precedence replaces or extends, as they are written.
    pub shadowed: Vec<Entry>,
    /// The files that exist and could not be read. Each may hold an entry that replaces any of the above.
    pub failures: Vec<(PathBuf, LaunchError)>,
}

impl Places {
    /// The project whose root is `project`, without the user's or the machine's files.
    pub fn project(project: &Path) -> Self {
        Self { folders: vec![project.to_owned()], home: None, variable: |_| None }
    }

    /// Adds the folders from `folder` up to the project's root, which take precedence over it.
    #[must_use]
    pub fn working_in(mut self, folder: &Path) -> Self {
        if let Some(root) = self.folders.pop() {
            let is_inside = |inner: &&Path| inner.starts_with(&root) && *inner != root;
            self.folders = folder.ancestors().take_while(is_inside).map(Path::to_owned).collect();
            // The ledger may be kept anywhere, and the client still reads the folder that it runs in.
            self.folders.extend((!folder.starts_with(&root)).then(|| folder.to_owned()));
            self.folders.push(root);
        }
        self
    }

    /// Adds the user's and the machine's files, where this process's environment says that they are.
    #[must_use]
    pub fn with_user(self) -> Self {
        let variable = |name: &str| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        Self { home: env::home_dir(), variable, ..self }
    }

    #[cfg(test)]
    pub(super) fn with_home(self, home: &Path) -> Self {
        let variable = |name: &str| (name == "COUNTERSIGN_SYSTEM_ROOT").then(|| "no-system-files".into());
        Self { home: Some(home.to_owned()), variable, ..self }
    }

    /// The folder of the user's settings for Claude Code, Cursor, Gemini CLI or Codex.
    pub fn user_folder(&self, client: Client) -> Option<PathBuf> {
        let home = self.home.as_ref()?;
        match client {
            Client::ClaudeCode => Some((self.variable)("CLAUDE_CONFIG_DIR").unwrap_or_else(|| home.join(".claude"))),
            Client::Codex => Some((self.variable)("CODEX_HOME").unwrap_or_else(|| home.join(".codex"))),
            Client::Cursor => Some(home.join(".cursor")),
            Client::Gemini => Some((self.variable)("GEMINI_CLI_HOME").as_ref().unwrap_or(home).join(".gemini")),
            _ => None,
        }
    }

    /// Every file that `client` would read, from the highest precedence to the lowest.
    pub fn configs(&self, client: Client) -> Vec<ConfigFile> {
        let managed = self.managed_config(client).map(|path| (Scope::Managed, path));
        let user = self.user_configs(client).unwrap_or_default();
        let project = self.folders.iter().flat_map(|folder| client.project_configs().iter().map(|at| folder.join(at)));
        let project: Vec<_> = project.filter(|path| !user.contains(path)).map(|path| (Scope::Project, path)).collect();
        let all = managed.into_iter().chain(project).chain(user.into_iter().map(|path| (Scope::User, path)));
        all.map(|(scope, path)| ConfigFile { client, scope, path, projects: self.folders.clone() }).collect()
    }

    /// Reads the configs of `client`, and applies its precedence.
    pub fn survey(&self, client: Client) -> Survey {
        let (mut survey, mut all) = (Survey::default(), Vec::new());
        for config in self.configs(client) {
            match config.read() {
                Ok(None) => {}
                Ok(Some(entries)) => {
                    all.extend(entries);
                    survey.files.push(config.path);
                }
                Err(error) => survey.failures.push((config.path, error)),
            }
        }
        all.sort_by_key(|entry| entry.scope);
        let mut winners = BTreeMap::new();
        for entry in all {
            match winners.entry(entry.name.clone()) {
                btree_map::Entry::Vacant(slot) => _ = slot.insert(entry),
                btree_map::Entry::Occupied(mut winner) => {
                    if client.merges_scopes() {
                        fill_in(&mut winner.get_mut().raw, &entry.raw);
                    }
                    survey.shadowed.push(entry);
                }
            }
        }
        Survey { entries: winners.into_values().collect(), ..survey }
    }

    /// The folders in which `client` finds one skill per subfolder. They need not exist.
    pub fn skill_folders(&self, client: Client) -> Vec<PathBuf> {
        let roots = self.folders.iter().chain(&self.home);
        let mut folders: Vec<_> =
            roots.flat_map(|root| client.skill_folders().iter().map(|at| root.join(at))).collect();
        folders.extend(self.user_folder(client).map(|own| own.join("skills")).filter(|own| !folders.contains(own)));
        if client == Client::Codex && self.home.is_some() && cfg!(unix) {
            folders.push(self.system_path("/etc/codex/skills"));
        }
        folders
    }

    fn user_configs(&self, client: Client) -> Option<Vec<PathBuf>> {
        let home = self.home.as_ref()?;
        let xdg = || (self.variable)("XDG_CONFIG_HOME").unwrap_or_else(|| home.join(".config"));
        let applications = || match env::consts::OS {
            "macos" => home.join("Library/Application Support"),
            "windows" => (self.variable)("APPDATA").unwrap_or_else(|| home.join("AppData/Roaming")),
            _ => xdg(),
        };
        Some(match client {
            Client::ClaudeCode => {
                vec![(self.variable)("CLAUDE_CONFIG_DIR").as_ref().unwrap_or(home).join(".claude.json")]
            }
            Client::ClaudeDesktop => vec![applications().join("Claude/claude_desktop_config.json")],
            Client::Cursor => vec![self.user_folder(client)?.join("mcp.json")],
            Client::VsCode => vec![applications().join("Code/User/mcp.json")],
            Client::Windsurf => {
                vec![home.join(".codeium/windsurf/mcp_config.json"), home.join(".codeium/mcp_config.json")]
            }
            Client::Zed if env::consts::OS == "windows" => vec![applications().join("Zed/settings.json")],
            Client::Zed => vec![xdg().join("zed/settings.json")],
            Client::Gemini => vec![self.user_folder(client)?.join("settings.json")],
            Client::Codex => vec![self.user_folder(client)?.join("config.toml")],
            Client::Opencode => {
                let own = ["opencode/opencode.jsonc", "opencode/opencode.json"].map(|at| xdg().join(at));
                (self.variable)("OPENCODE_CONFIG").into_iter().chain(own).collect()
            }
        })
    }

    fn managed_config(&self, client: Client) -> Option<PathBuf> {
        self.home.as_ref()?;
        let path = match (client, env::consts::OS) {
            (Client::ClaudeCode, "macos") => "/Library/Application Support/ClaudeCode/managed-mcp.json",
            (Client::ClaudeCode, "windows") => r"C:\Program Files\ClaudeCode\managed-mcp.json",
            (Client::ClaudeCode, _) => "/etc/claude-code/managed-mcp.json",
            (Client::Gemini, "macos") => "/Library/Application Support/GeminiCli/settings.json",
            (Client::Gemini, "windows") => r"C:\ProgramData\gemini-cli\settings.json",
            (Client::Gemini, _) => "/etc/gemini-cli/settings.json",
            _ => return None,
        };
        Some(self.system_path(path))
    }

    /// `COUNTERSIGN_SYSTEM_ROOT` stands in for `/`, to check a mounted image or to keep a test off the machine.
    fn system_path(&self, path: &str) -> PathBuf {
        match (self.variable)("COUNTERSIGN_SYSTEM_ROOT") {
            Some(root) => root.join(path.trim_start_matches(r"C:\").trim_start_matches('/')),
            None => path.into(),
        }
    }
}

/// Gives `winner` each key of `lower` that it lacks, at any depth.
fn fill_in(winner: &mut Value, lower: &Value) {
    if let (Value::Object(winner), Value::Object(lower)) = (winner, lower) {
        for (key, value) in lower {
            winner.entry(key).and_modify(|own| fill_in(own, value)).or_insert_with(|| value.clone());
        }
    }
}
