//! Writing an entry: work out what it must name, leave out what is already so, sign, and store.

mod decisions;
mod input;

use std::collections::HashSet;

use chrono::{DateTime, SubsecRound as _, Utc};
use countersign_schemas::{Digest, Snapshot};
pub(crate) use input::check_input;

use crate::{
    Error, Ledger, Outcome, Role, Signer, Statement,
    cache::View,
    entry::{Author, Body, Entry, FORMAT, Parents},
    error::Result,
    replay::Thread,
    statement::Category,
    store,
};

/// What [`Ledger::append`] did.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Receipt {
    /// The entry that was written; none if there was nothing new to say.
    pub entry: Option<Digest>,
    /// What became of each statement, in order.
    pub outcomes: Vec<Outcome>,
}

impl Ledger {
    /// Signs `statements` as one entry, and stores `snapshots` before it. Once this returns, the entry is on disk.
    ///
    /// Parents, and what each statement supersedes or overrides, are filled in here. A snapshot that an approval, an
    /// observation or a detection names must be among `snapshots` or already stored.
    pub fn append(
        &self,
        statements: Vec<Statement>,
        snapshots: &[&Snapshot],
        signer: &dyn Signer,
        now: DateTime<Utc>,
    ) -> Result<Receipt> {
        statements.iter().try_for_each(check_input)?;
        let Some(category) = statements.first().map(Statement::category) else {
            return Ok(Receipt { entry: None, outcomes: Vec::new() });
        };
        // Sightings have no parents, and must not wait behind someone's passphrase.
        let _lock = if category == Category::Sighting { None } else { self.lock_for_writing()? };
        let view = self.view()?;
        let mut body = Body {
            format: FORMAT,
            ledger: Some(self.id()),
            nonce: None,
            signer: author(&view, signer, category)?,
            time: now.trunc_subsecs(3),
            statements,
            trust: Some(view.head_in_checkout()),
            parents: Parents::new(),
        };
        body.check_shape().map_err(|cause| Error::Refused(cause.into()))?;
        self.check_snapshots(&body, snapshots)?;
        let outcomes = match category {
            Category::Trust => self.plan_change_of_trust(&view, &mut body)?,
            Category::Decision => self.plan_decisions(&view, &mut body)?,
            Category::Sighting => self.plan_sightings(&mut body)?,
        };
        let sealed = if body.statements.is_empty() { None } else { Some(body.seal(signer)?) };
        // Even with nothing new to say, this mends a stored snapshot that was lost or damaged.
        snapshots.iter().try_for_each(|snapshot| self.store.write_snapshot(snapshot))?;
        let Some((entry, text)) = sealed else { return Ok(Receipt { entry: None, outcomes }) };
        self.store.write_entry(category.folder(), entry.id, &text)?;
        if category == Category::Trust || entry.body.statements.iter().any(|said| matches!(said, Statement::Revoke(_)))
        {
            // Remember it before another branch is checked out. The entry stands even if that fails.
            let _ = self.view();
        }
        Ok(Receipt { entry: Some(entry.id), outcomes })
    }

    fn check_snapshots(&self, body: &Body, given: &[&Snapshot]) -> Result<()> {
        let named = body.statements.iter().flat_map(Statement::fingerprints);
        let mut stored = named.filter(|&named| given.iter().all(|snapshot| snapshot.fingerprint() != named));
        stored.try_for_each(|fingerprint| self.snapshot(fingerprint).map(drop))
    }

    fn plan_change_of_trust(&self, view: &View, body: &mut Body) -> Result<Vec<Outcome>> {
        let trust = &view.chain.trust;
        if body.trust != Some(trust.head) {
            return Err(Error::Refused(format!(
                "this checkout lacks entry {}, which changed signers or policy, and another change would fork the \
                 chain; merge the branch that has it, or if that was abandoned run `countersign trust {}@{}`",
                trust.head.short(),
                self.id(),
                view.head_in_checkout()
            )));
        }
        let draft = Entry { id: trust.head, body: body.clone() };
        let (after, outcomes) = trust.advance(&draft).map_err(Error::Refused)?;
        let mut is_news = outcomes.iter().map(|outcome| *outcome != Outcome::Unchanged);
        body.statements.retain(|_| is_news.next().unwrap_or(true));
        if after == *trust {
            body.statements.clear();
            return Ok(outcomes);
        }
        let heads = |name: &&str| {
            let entries = self.read_thread(view, name)?;
            Ok(((*name).to_owned(), Thread::replay(name, &entries, &view.chain).heads_to_vouch_for(&view.chain)))
        };
        body.parents = store::map_all(&view.threads(), heads).into_iter().collect::<Result<_>>()?;
        body.parents.retain(|_, heads| !heads.is_empty());
        Ok(outcomes)
    }

    fn plan_sightings(&self, body: &mut Body) -> Result<Vec<Outcome>> {
        let mut known = HashSet::new();
        let detects = body.statements.iter().filter(|statement| matches!(statement, Statement::Detect(_)));
        for subject in detects.filter_map(Statement::thread).collect::<HashSet<_>>() {
            for (_, statement) in self.valid_sightings(Some(subject))? {
                if let Statement::Detect(detect) = statement {
                    known.insert(detect.id());
                }
            }
        }
        let mut outcomes = Vec::new();
        body.statements.retain(|statement| {
            let is_new = !matches!(statement, Statement::Detect(detect) if !known.insert(detect.id()));
            outcomes.push(if is_new { Outcome::Applied } else { Outcome::Unchanged });
            is_new
        });
        Ok(outcomes)
    }
}

fn author(view: &View, signer: &dyn Signer, category: Category) -> Result<Author> {
    let key = signer.public_key();
    let member = view.chain.trust.member(&key).ok_or(Error::NotEnrolled(key))?;
    let author = Author { person: member.person.clone(), key };
    let needed = if category == Category::Sighting { Role::Sensor } else { Role::Approver };
    let role_here = view.chain.position(&view.head_in_checkout()).and_then(|at| view.chain.role_at(&author, at));
    let cause = match member.role {
        Role::Compromised | Role::Removed => format!("is marked as {}, and can sign nothing", member.role),
        role if role < needed => "is a sensor's, which may only observe and detect".into(),
        _ if role_here < Some(needed) => "was added on a branch that this checkout lacks, so merge that first".into(),
        _ => return Ok(author),
    };
    Err(Error::Refused(format!("this key of {} {cause}; see `countersign signer list`", member.person)))
}
