//! Is the trust chain one line, had each signer the right to sign, and is every parent there?

use std::collections::HashSet;

use countersign_schemas::Digest;

use super::{DELETE, Problem, RESTORE, Verification};
use crate::{
    Ledger, Standing, Statement,
    entry::Entry,
    error::Result,
    replay::{self, Broken, Chain, Thread},
    statement::Category,
    store::{self, Folder},
};

const DROP_BRANCH: &str = "keep one branch: delete the other's entries, and make its changes again";

const OFF_CHAIN: &str = "it was written under a trust entry that is not on the chain";
const MEND_CHAIN: &str = "restore or merge that entry; only if it was abandoned, delete this one and decide again";

fn unauthorised(entry: &Entry, chain: &Chain) -> Problem {
    let folder = entry.body.category().folder();
    // The entry that is lost may be the one that gave it the right.
    if chain.position_under(entry).is_none() {
        return Problem::at(folder, entry.id, OFF_CHAIN, MEND_CHAIN);
    }
    let cause = format!("its key has no right to sign it ({})", entry.body.signer.key);
    Problem::at(folder, entry.id, cause, DELETE)
}

impl Ledger {
    pub(super) fn check_rules(&self, entries: &[Entry], log: &[Digest], found: &mut Verification) -> Result<()> {
        let listed: HashSet<&Digest> = log.iter().collect();
        let Some(chain) = self.check_chain(entries, found)? else { return Ok(()) };
        for entry in entries {
            let standing = match entry.body.category() {
                Category::Trust => chain.standing_of_change(entry),
                Category::Sighting => chain.standing_of_sighting(entry),
                Category::Decision => Standing::Valid,
            };
            let problem = |cause: String, remedy| Problem::at(entry.body.category().folder(), entry.id, cause, remedy);
            match (standing, chain.refused.get(&entry.id)) {
                (_, Some(cause)) => found.problems.push(problem(format!("it breaks the rules: {cause}"), DELETE)),
                (Standing::Unauthorised, _) => found.problems.push(unauthorised(entry, &chain)),
                (Standing::Rival, _) => found.problems.push(problem("it forks the trust chain".into(), DROP_BRANCH)),
                _ => {}
            }
            let named = entry.body.trust.iter().chain(entry.body.parents.values().flatten());
            let findings =
                if entry.body.category() == Category::Sighting { &mut found.notices } else { &mut found.problems };
            findings.extend(named.filter(|id| !listed.contains(id)).map(|&parent| {
                let cause = format!(
                    "it is missing, and entry {} builds on it, so is dormant unless it revokes or changes trust",
                    entry.id.short()
                );
                Problem::at(Folder::Log, parent, cause, "restore it from git, or merge the branch that has it")
            }));
        }
        let threads: Vec<_> = replay::by_thread(entries).into_iter().collect();
        let check = |(name, members): &(&str, Vec<&Entry>)| {
            self.check_thread(&Thread::replay(name, members.iter().copied(), &chain), &chain)
        };
        for (is_fault, finding) in store::map_all(&threads, check).into_iter().flatten() {
            if is_fault { found.problems.push(finding) } else { found.notices.push(finding) }
        }
        Ok(())
    }

    /// The checkout is judged by its own entries. Memory only picks the branch, and shows a fork that it alone knows.
    fn check_chain(&self, entries: &[Entry], found: &mut Verification) -> Result<Option<Chain>> {
        let changes: Vec<Entry> =
            entries.iter().filter(|entry| entry.body.category() == Category::Trust).cloned().collect();
        let present: HashSet<Digest> = changes.iter().map(|entry| entry.id).collect();
        let remembered: Vec<Digest> =
            self.unless_overruled(self.memory.chain()?).iter().map(|entry| entry.id).collect();
        let (shared, absent) = remembered.split_at(remembered.iter().take_while(|id| present.contains(id)).count());
        let unreached = self.pin.entry.filter(|pinned| !shared.contains(pinned));
        let chain = match Chain::follow(self.id(), changes, unreached.or(shared.last().copied())) {
            Ok(chain) => chain,
            Err(Broken::Forked(branches)) => {
                found.problems.extend(
                    branches
                        .into_iter()
                        .map(|id| Problem::at(Folder::Log, id, "it forks the trust chain", DROP_BRANCH)),
                );
                return Ok(None);
            }
            Err(Broken::NoFirstEntry) => {
                let cause = "the pinned ledger's first entry is not here, so the ledger was emptied, damaged or \
                             swapped, or the pin is wrong";
                let remedy = "confirm the pinned id with a maintainer; if it is right, restore the folder from git";
                found.problems.push(Problem::at(Folder::Log, self.id(), cause, remedy));
                return Ok(None);
            }
            Err(Broken::AnchorNotReached(id)) => {
                found.problems.push(Problem::at(
                    Folder::Log,
                    id,
                    "it is pinned, but is not on the trust chain here",
                    RESTORE,
                ));
                return Ok(None);
            }
        };
        match (absent.first(), chain.links.get(shared.len())) {
            (Some(followed), Some(rival)) => {
                let cause =
                    format!("it forks the trust chain from entry {}, which this machine follows", followed.short());
                let remedy =
                    format!("if this is the right branch, run `countersign trust {}@{}`", self.id(), rival.entry.id);
                found.problems.push(Problem::at(Folder::Log, rival.entry.id, cause, remedy));
            }
            (Some(&followed), None) => {
                let cause = "this checkout lacks it, but this machine has verified it and still applies it";
                found.notices.push(Problem::at(Folder::Log, followed, cause, "merge the branch that has it"));
            }
            // As everywhere, a home that cannot be written does not change the answer.
            (None, Some(_)) => drop(self.memory.extend(&chain)),
            (None, None) => {}
        }
        Ok(Some(chain))
    }

    /// Each finding comes with whether it is a fault.
    fn check_thread(&self, thread: &Thread, chain: &Chain) -> Vec<(bool, Problem)> {
        let _ = self.memory.add_revocations(thread.name, &thread.revocations(&[]));
        let judged = thread.decisions.iter().zip(thread.relied_on()).filter_map(|(decision, relied_on)| {
            let entry = decision.entry;
            let finding = |cause: &str, remedy| Problem::at(Folder::Log, entry.id, cause, remedy);
            let late =
                || format!("{} signed it with a key that was removed without sight of it", entry.body.signer.person);
            match decision.standing {
                Standing::Unauthorised => Some((true, unauthorised(entry, chain))),
                Standing::Late if relied_on => Some((
                    false,
                    finding(&late(), "keep it, as later entries build on it; only a revocation in it counts"),
                )),
                Standing::Late if entry.body.statements.iter().any(|said| matches!(said, Statement::Revoke(_))) => {
                    Some((true, finding(&late(), "it revokes, so have a present signer revoke again; then delete it")))
                }
                Standing::Late => Some((true, finding(&late(), DELETE))),
                _ if chain.position_under(entry).is_none() => Some((true, finding(OFF_CHAIN, MEND_CHAIN))),
                _ => None,
            }
        });
        judged.collect()
    }
}
