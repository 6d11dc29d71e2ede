//! Finds the entries that an earlier git revision has and the checkout lacks. Signatures cannot show a deletion.

use std::{
    path::Path,
    process::{Command, Stdio},
};

use countersign_ledger::Problem;
use countersign_schemas::Digest;

use crate::error::Failure;

pub fn entries_gone(ledger_dir: &Path, revision: &str) -> Result<Vec<Problem>, Failure> {
    // A link could point at a folder that the revision never had, and then nothing would seem to be gone.
    if ledger_dir.is_symlink() {
        return Err(Failure::about(ledger_dir.display(), "--since cannot compare a ledger that is behind a link"));
    }
    let unknown = |cause| {
        Failure::about(format!("cannot read the git revision {revision}"), cause)
            .hint("a shallow clone may lack it; fetch it with `git fetch`")
    };
    let (Some(parent), Some(folder)) = (ledger_dir.parent(), ledger_dir.file_name()) else {
        return Err(unknown("the ledger's folder has no name".into()));
    };
    // From outside the folder, which a submodule could have replaced.
    let git = || {
        let mut command = Command::new("git");
        command.arg("-C").arg(parent).arg("--literal-pathspecs").stdin(Stdio::null());
        command
    };
    let commit = run(git().args(["rev-parse", "--verify", "--end-of-options", &format!("{revision}^{{commit}}")]))
        .map_err(unknown)?;
    let listing =
        run(git().args(["ls-tree", "-r", "-z", "--name-only", commit.trim(), "--"]).arg(folder)).map_err(unknown)?;
    let files = listing.split('\0').filter_map(|path| Some(path.split_once('/')?.1)).filter(|file| is_entry(file));
    let gone = files.filter(|file| ledger_dir.join(file).symlink_metadata().is_err()).map(|file| {
        let path = ledger_dir.join(file).display().to_string();
        let quoted = shlex::try_quote(&path).unwrap_or_default();
        let remedy = format!("git checkout {} -- {quoted}", commit.trim());
        Problem::new(file, format!("{revision} has this entry, and it is gone"), remedy)
    });
    Ok(gone.collect())
}

fn is_entry(file: &str) -> bool {
    let name = file.strip_prefix("log/").or(file.strip_prefix("seen/")).and_then(|name| name.strip_suffix(".json"));
    name.is_some_and(|digits| Digest::from_hex(digits).is_ok())
}

fn run(git: &mut Command) -> Result<String, String> {
    let output = git.output().map_err(|error| format!("cannot run git: {error}"))?;
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr).trim().to_owned()) }
}
