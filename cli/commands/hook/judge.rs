//! Finds what a request concerns, and asks the gate about it.

use std::{
    env,
    path::{Path, PathBuf},
};

use countersign_capture::{
    bundle,
    hook::{self, Action, Call, Plugin, Request},
    launch::{Places, Survey},
};

use super::{Agent, refusal::Refusal, server, shell};
use crate::{
    context::{self, Context},
    gate, project,
};

/// A client at work in one folder.
pub(super) struct Session<'a> {
    pub agent: Agent,
    pub context: &'a Context,
    pub folder: PathBuf,
    places: Places,
}

pub(super) fn request(
    agent: Agent,
    request: &Request,
    exceptions: &[String],
    context: &Context,
) -> Result<(), Refusal> {
    let mut is_known = false;
    for folder in folders(agent, request)? {
        let session = Session { agent, context, places: project::places(&folder).with_user(), folder };
        is_known |= match &request.action {
            Action::Call(call) => session.call(call)?,
            Action::AnyServer(call) => session.every_server(call)?,
            Action::Skill(name) | Action::SlashCommand(name) => session.skill(name)?,
            Action::Shell(script) => shell::judge(&session, script).map(|()| true)?,
            Action::Other => true,
            _ => false,
        };
    }
    let unknown = |what: &str| {
        let reason = format!("{what}. One that is built into the agent needs `--except NAME` on `hook install`");
        Err(Refusal::new(reason, &["check", "--user"]))
    };
    match &request.action {
        _ if is_known => Ok(()),
        // Most slash commands are the client's own, and the user typed this one.
        Action::SlashCommand(_) => Ok(()),
        Action::Skill(name) if exceptions.contains(name) => Ok(()),
        Action::Call(call) if exceptions.iter().any(|name| call.names_server(name)) => Ok(()),
        Action::Skill(_) => unknown("the skill is in no folder that countersign reads"),
        _ => unknown("the server is in no config that countersign reads"),
    }
}

/// The working folder wanders as the agent runs `cd`, so a client's word for its project comes first.
fn folders(agent: Agent, request: &Request) -> Result<Vec<PathBuf>, Refusal> {
    let variable = match agent {
        Agent::ClaudeCode => env::var_os("CLAUDE_PROJECT_DIR"),
        Agent::Gemini => env::var_os("GEMINI_PROJECT_DIR"),
        Agent::Cursor if request.folders.is_empty() => env::var_os("CURSOR_PROJECT_DIR"),
        Agent::Cursor | Agent::Codex => None,
    };
    Ok(match variable.filter(|folder| !folder.is_empty()) {
        Some(folder) => vec![folder.into()],
        None if request.folders.is_empty() => vec![context::working_dir()?],
        None => request.folders.clone(),
    })
}

impl Session<'_> {
    /// A config that cannot be read may hold the entry that wins.
    pub fn survey(&self) -> Result<Survey, Refusal> {
        let survey = self.places.survey(self.agent.client());
        if survey.failures.is_empty() { Ok(survey) } else { Err(Refusal::unreadable("one of the agent's configs")) }
    }

    /// Says whether the server is known here.
    fn call(&self, call: &Call) -> Result<bool, Refusal> {
        let survey = self.survey()?;
        let plugins =
            if call.may_be_for_a_plugin() { self.plugins(|name| call.is_for_plugin(name))? } else { Vec::new() };
        match (&call.servers(&survey)[..], &plugins[..]) {
            ([], []) => return Ok(false),
            ([entry], []) => server::judge(self, call, entry, &survey)?,
            ([], plugins) => plugins.iter().try_for_each(|plugin| self.files(&plugin.name, &plugin.folder))?,
            _ => {
                let reason = "the call's name fits more than one server, so one of them needs another name";
                return Err(Refusal::new(reason, &["check", "--user"]));
            }
        }
        Ok(true)
    }

    /// Any of them may be the one that answers. Says whether there are any.
    fn every_server(&self, call: &Call) -> Result<bool, Refusal> {
        let survey = self.survey()?;
        survey.entries.iter().try_for_each(|entry| server::judge(self, call, entry, &survey))?;
        Ok(!survey.entries.is_empty())
    }

    /// Judges every skill that answers to `name`, whichever the client prefers, and says whether there was any.
    fn skill(&self, name: &str) -> Result<bool, Refusal> {
        let plugins = self.plugins(|plugin| name.strip_prefix(plugin).is_some_and(|rest| rest.starts_with(':')))?;
        let mut found: Vec<_> = plugins.into_iter().map(|plugin| (plugin.name, plugin.folder)).collect();
        for folder in self.places.skill_folders(self.agent.client()) {
            for skill in project::skills_in(&folder).map_err(|_| Refusal::unreadable("a folder of skills"))? {
                let subject = project::skill_subject(&skill);
                let own = hook::skill_names(&skill.join(project::SKILL_FILE))
                    .map_err(|error| Refusal::failed(format!("a skill is unreadable ({error})")))?;
                if own.iter().chain([&subject]).any(|known| known.eq_ignore_ascii_case(name)) {
                    found.push((subject, skill));
                }
            }
        }
        found.iter().try_for_each(|(subject, folder)| self.files(subject, folder))?;
        Ok(!found.is_empty())
    }

    fn plugins(&self, is_wanted: impl Fn(&str) -> bool) -> Result<Vec<Plugin>, Refusal> {
        if self.agent != Agent::ClaudeCode {
            return Ok(Vec::new());
        }
        let all = hook::installed_plugins(&self.places, &self.folder);
        let all = all.map_err(|_| Refusal::unreadable("the list of installed plugins"))?;
        Ok(all.into_iter().filter(|plugin| is_wanted(&plugin.name)).collect())
    }

    fn files(&self, subject: &str, folder: &Path) -> Result<(), Refusal> {
        let ledger = self.context.ledger_for(&self.folder)?;
        let snapshot = bundle::read(folder).map_err(|_| Refusal::unreadable("the skill or plugin"))?;
        let verdict = gate::decide(&ledger, subject, &snapshot)?;
        if verdict.passes() { Ok(()) } else { Err(Refusal::blocked(&verdict, "the files", Some(folder))) }
    }
}
