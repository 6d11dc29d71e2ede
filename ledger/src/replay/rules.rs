//! Who may change signers and policy. A change is judged by the trust that stood before it.

use std::collections::BTreeSet;

use crate::{
    Member, Outcome, Policy, Proposal, Role, Signed, Statement, Trust,
    entry::{Author, Entry},
};

/// What it takes for a change to apply.
#[derive(PartialEq)]
enum Needs {
    /// It is the signer's own business.
    Owner,
    /// It only tightens.
    Admin,
    /// An admin to propose it, and a quorum in all.
    Quorum,
}

impl Trust {
    /// The trust that a first entry sets up.
    pub(crate) fn found(entry: &Entry) -> Result<Self, String> {
        let Author { person, key } = &entry.body.signer;
        let founder = Member::new(person, *key, Role::Admin);
        if entry.body.statements.first() != Some(&Statement::Signer(founder.clone())) {
            return Err("a first entry begins by making its signer an admin".into());
        }
        let alone = Self { head: entry.id, members: vec![founder], policy: Policy::default(), proposals: Vec::new() };
        alone.advance(entry).map(|(trust, _)| trust)
    }

    /// The trust after `entry` and what became of each statement, or why the whole entry is refused.
    pub(crate) fn advance(&self, entry: &Entry) -> Result<(Self, Vec<Outcome>), String> {
        let Author { person, key } = &entry.body.signer;
        let signer = self
            .member(key)
            .filter(|signer| signer.person == *person && signer.role >= Role::Approver)
            .ok_or("its key may not change signers or policy")?;
        let mut next = Self { head: entry.id, ..self.clone() };
        let outcomes = entry.body.statements.iter().map(|statement| next.vote(statement, signer, entry.signed()));
        let outcomes = outcomes.collect::<Result<_, _>>()?;
        next.check_reachable()?;
        Ok((next, outcomes))
    }

    fn vote(&mut self, statement: &Statement, signer: &Member, signed: Signed) -> Result<Outcome, String> {
        let (needs, already_so) = match statement {
            Statement::Signer(change) => (self.needs(change, signer)?, self.member(&change.key) == Some(change)),
            Statement::Policy(policy) => {
                (if policy.loosens(&self.policy) { Needs::Quorum } else { Needs::Admin }, *policy == self.policy)
            }
            _ => return Err("only signers and policy belong in the trust chain".into()),
        };
        let proposed = self.proposals.iter().position(|proposal| proposal.statement == *statement);
        if needs != Needs::Owner && signer.role != Role::Admin && proposed.is_none() {
            return Err(format!(
                "only an admin may change signers or policy, and {} is an approver, who may second an admin's proposal; \
                 see `countersign signer list`",
                signer.person
            ));
        }
        if already_so {
            return Ok(Outcome::Unchanged);
        }
        if needs == Needs::Quorum {
            let mut votes = proposed.map(|position| self.proposals.remove(position).votes).unwrap_or_default();
            if votes.iter().all(|vote| vote.person != signer.person) {
                votes.push(signed);
            }
            let outcome = Outcome::Pending { votes: votes.len() as u32, quorum: self.policy.quorum };
            if votes.len() < self.policy.quorum as usize {
                let position = proposed.unwrap_or(self.proposals.len());
                self.proposals.insert(position, Proposal { statement: statement.clone(), votes });
                return Ok(outcome);
            }
        }
        self.apply(statement);
        Ok(Outcome::Applied)
    }

    fn needs(&self, change: &Member, signer: &Member) -> Result<Needs, String> {
        let before = self.member(&change.key);
        let is_own = change.person == signer.person;
        match before {
            Some(known) if known.person != change.person => {
                Err(format!("that key belongs to {}, and a key never changes hands", known.person))
            }
            Some(known) if known.role == Role::Compromised && change.role != Role::Compromised => {
                Err("that key is marked as compromised, which is final".into())
            }
            None if change.role < Role::Sensor => Err("that key was never a signer".into()),
            None if !change.key.is_sound() => Err("that key is weak: anyone could sign for it".into()),
            None if change.role == Role::Sensor && is_own => Ok(Needs::Owner),
            Some(known) if known == change && is_own => Ok(Needs::Owner),
            Some(known) if change.role < Role::Sensor => {
                Ok(if is_own && known.role <= signer.role { Needs::Owner } else { Needs::Admin })
            }
            _ => Ok(Needs::Quorum),
        }
    }

    /// Proposals that the change overtakes lapse with it, as do those that a demoted person had voted for.
    fn apply(&mut self, statement: &Statement) {
        match statement {
            Statement::Signer(change) => {
                let mut demoted = false;
                match self.members.iter_mut().find(|member| member.key == change.key) {
                    Some(member) => {
                        demoted = member.role >= Role::Approver && change.role < member.role;
                        member.role = change.role;
                    }
                    None => self.members.push(change.clone()),
                }
                self.proposals.retain(|proposal| {
                    let overtaken = matches!(&proposal.statement, Statement::Signer(other) if other.key == change.key);
                    !(overtaken || demoted && proposal.votes.iter().any(|vote| vote.person == change.person))
                });
            }
            Statement::Policy(policy) => {
                self.policy = policy.clone();
                self.proposals.retain(|proposal| !matches!(proposal.statement, Statement::Policy(_)));
            }
            _ => {}
        }
    }

    fn check_reachable(&self) -> Result<(), String> {
        let voters = self.members.iter().filter(|member| member.role >= Role::Approver);
        let people = voters.map(|member| &member.person).collect::<BTreeSet<_>>().len();
        let quorum = self.policy.quorum;
        if !self.members.iter().any(|member| member.role == Role::Admin) {
            Err("that would leave the ledger with no admin; first add one with `countersign signer add`".into())
        } else if quorum == 0 {
            Err("a quorum is at least 1".into())
        } else if people < quorum as usize {
            Err(format!(
                "a quorum of {quorum} cannot be reached when only {people} can approve; \
                 first add someone with `countersign signer add`"
            ))
        } else {
            Ok(())
        }
    }
}
