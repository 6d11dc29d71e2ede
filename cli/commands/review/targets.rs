//! What `check` and `approve` work on: one named source, a lock file's packages, or all that a project holds.

use std::path::{Path, PathBuf};

use countersign_capture::registry;
use countersign_ledger::Ledger;
use countersign_schemas::Kind;

use crate::{
    commands::{install, live::configured},
    context::Context,
    error::Failure,
    project::{self, Found},
    source::{Captured, Source},
};

#[derive(Debug, clap::Args)]
pub struct TargetArgs {
    /// The subject's name in the ledger. Alone: that server or skill of the project, or a package-lock.json or
    /// pnpm-lock.yaml. With no NAME: all the project's servers and skills
    pub name: Option<String>,

    /// Look in your home's configs and skills as well as the project's
    #[arg(long, conflicts_with_all = ["source", "spawn"])]
    user: bool,

    #[command(flatten)]
    pub source: Source,
}

pub struct Target {
    pub subject: String,
    pub captured: Result<Captured, Failure>,
    /// The words after `approve` or `check` that name it again.
    pub words: Vec<String>,
}

pub struct Targets {
    pub all: Vec<Target>,
    /// The files that were searched for subjects; none for a named source.
    pub files_read: Vec<PathBuf>,
}

impl Targets {
    /// The servers that were found in configs, and whose catalogs were therefore not looked at.
    pub fn configured_servers(&self) -> Vec<String> {
        let is_launch =
            |target: &&Target| target.captured.as_ref().is_ok_and(|read| read.snapshot.kind() == Kind::Launch);
        let found = self.all.iter().filter(|_| !self.files_read.is_empty());
        found.filter(is_launch).map(|target| target.subject.clone()).collect()
    }
}

impl TargetArgs {
    pub fn resolve(&self, context: &Context, ledger: &Ledger) -> Result<Targets, Failure> {
        match self.name.as_deref() {
            Some(name) if self.source.is_given() => {
                let captured = if self.source.spawn && self.source.command.is_empty() {
                    let options = &self.source.options;
                    configured::list(ledger, name, &options.live).and_then(|listed| options.confirm_kind(listed.into()))
                } else {
                    self.source.capture(context, Some(name))
                };
                let words = [name.to_owned()].into_iter().chain(self.source.words()).collect();
                Ok(Targets { all: vec![Target { subject: name.into(), captured, words }], files_read: Vec::new() })
            }
            None if self.source.is_given() => Err(Failure::new("--spawn needs the subject's NAME before it")),
            Some(name) if registry::is_lock_file(Path::new(name)) => locked_packages(ledger, Path::new(name)),
            name => self.discover(name),
        }
    }

    fn discover(&self, name: Option<&str>) -> Result<Targets, Failure> {
        let no_source = |name: &str| {
            Failure::new(format!("no SOURCE was given, and the project has no server or skill named {name:?}"))
                .hint("give both a NAME and a SOURCE, as in: countersign check notes notes.json")
        };
        let mut found = project::discover(self.user).map_err(|nothing| name.map_or(nothing, no_source))?;
        if let Some(name) = name {
            // A file that could not be read may be the one that holds it.
            found.targets.retain(|target| target.subject == name || target.snapshot.is_err());
            if found.targets.is_empty() {
                return Err(no_source(name));
            }
        }
        let target = |Found { subject, origin, snapshot }| {
            // The name comes from a file that anyone may edit, so it must not reach a command line as an option.
            let name = Some(subject.clone()).filter(|name| !name.starts_with('-'));
            Target {
                words: name.into_iter().chain(self.user.then(|| "--user".into())).collect(),
                captured: snapshot.map(|snapshot| Captured::from_path(snapshot, &origin)),
                subject,
            }
        };
        Ok(Targets { all: found.targets.into_iter().map(target).collect(), files_read: found.files })
    }
}

fn locked_packages(ledger: &Ledger, lock_file: &Path) -> Result<Targets, Failure> {
    let target = |locked: Result<(String, registry::Package), Failure>| match locked {
        Ok((subject, package)) => Target {
            words: vec![subject.clone(), package.source.clone()],
            captured: Ok(Captured {
                path: Some(lock_file.into()),
                ..Captured::labelled(package.snapshot, package.source)
            }),
            subject,
        },
        Err(failure) => Target { subject: lock_file.display().to_string(), captured: Err(failure), words: Vec::new() },
    };
    let all = install::locked_packages(ledger, lock_file)?.into_iter().map(target).collect();
    Ok(Targets { all, files_read: vec![lock_file.into()] })
}
