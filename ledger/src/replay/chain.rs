//! The trust chain: the one line of signer and policy entries, from the first entry to the head.

use std::collections::{BTreeMap, HashMap, HashSet};

use countersign_schemas::Digest;

use crate::{
    PublicKey, Role, Standing, Trust,
    entry::{Author, Entry},
};

pub(crate) struct Link {
    pub entry: Entry,
    /// The quorum from this entry on.
    pub quorum: u32,
    pub raises_quorum: bool,
    /// Whether it left a change waiting for more votes.
    pub proposes: bool,
    /// The keys that could approve before this entry, and cannot after it.
    pub ousts: Vec<PublicKey>,
}

impl Link {
    /// Whether it matters which decisions came before it.
    pub(crate) fn restricts(&self) -> bool {
        self.raises_quorum || !self.ousts.is_empty()
    }
}

/// Why no single chain could be followed.
pub(crate) enum Broken {
    NoFirstEntry,
    Forked(Vec<Digest>),
    AnchorNotReached(Digest),
}

pub(crate) struct Chain {
    pub links: Vec<Link>,
    pub trust: Trust,
    /// Valid entries that branch off the chain, which the anchor ruled out.
    pub rivals: Vec<Digest>,
    /// Entries that would follow a link, had the rules allowed them.
    pub refused: BTreeMap<Digest, String>,
    positions: HashMap<Digest, usize>,
    /// Each key's roles, with the position from which each held.
    roles: HashMap<PublicKey, Vec<(usize, Role)>>,
}

impl Chain {
    /// Follows `entries` from `root`, taking at a fork the branch that leads to `anchor`.
    pub(crate) fn follow(root: Digest, entries: Vec<Entry>, anchor: Option<Digest>) -> Result<Self, Broken> {
        let mut by_id: BTreeMap<Digest, Entry> = entries.into_iter().map(|entry| (entry.id, entry)).collect();
        let towards_anchor: HashSet<Digest> =
            std::iter::successors(anchor, |id| by_id.get(id)?.body.trust).take(by_id.len() + 1).collect();
        let first = by_id.remove(&root).ok_or(Broken::NoFirstEntry)?;
        let trust = Trust::found(&first).map_err(|_| Broken::NoFirstEntry)?;
        if let Some(anchor) = anchor.filter(|anchor| *anchor != root && !by_id.contains_key(anchor)) {
            return Err(Broken::AnchorNotReached(anchor));
        }
        let mut children: HashMap<Option<Digest>, Vec<Entry>> = HashMap::new();
        by_id.into_values().for_each(|entry| children.entry(entry.body.trust).or_default().push(entry));

        let mut chain = Self {
            links: Vec::new(),
            trust: Trust { members: Vec::new(), ..trust.clone() },
            rivals: Vec::new(),
            refused: BTreeMap::new(),
            positions: HashMap::new(),
            roles: HashMap::new(),
        };
        chain.push(first, trust);
        while let Some(candidates) = children.remove(&Some(chain.trust.head)) {
            let mut valid = Vec::new();
            for entry in candidates {
                match chain.trust.advance(&entry) {
                    Ok((trust, _)) => valid.push((entry, trust)),
                    Err(cause) => drop(chain.refused.insert(entry.id, cause)),
                }
            }
            let chosen = match valid.iter().position(|(entry, _)| towards_anchor.contains(&entry.id)) {
                Some(position) => position,
                None if valid.is_empty() => break,
                None if valid.len() == 1 => 0,
                None => return Err(Broken::Forked(valid.iter().map(|(entry, _)| entry.id).collect())),
            };
            let (entry, trust) = valid.remove(chosen);
            chain.rivals.extend(valid.iter().map(|(rival, _)| rival.id));
            chain.push(entry, trust);
        }
        match anchor {
            Some(anchor) if chain.position(&anchor).is_none() => Err(Broken::AnchorNotReached(anchor)),
            _ => Ok(chain),
        }
    }

    fn push(&mut self, entry: Entry, trust: Trust) {
        let position = self.links.len();
        let mut ousts = Vec::new();
        // Members are only ever appended, so the two lists line up.
        for (index, member) in trust.members.iter().enumerate() {
            let before = self.trust.members.get(index).map(|member| member.role);
            if before != Some(member.role) {
                self.roles.entry(member.key).or_default().push((position, member.role));
            }
            if before >= Some(Role::Approver) && member.role < Role::Approver {
                ousts.push(member.key);
            }
        }
        let quorum = trust.policy.quorum;
        let proposes = trust.proposals.iter().flat_map(|proposal| &proposal.votes).any(|vote| vote.entry == entry.id);
        self.positions.insert(entry.id, position);
        self.links.push(Link { entry, quorum, proposes, raises_quorum: quorum > self.trust.policy.quorum, ousts });
        self.trust = trust;
    }

    pub(crate) fn position(&self, id: &Digest) -> Option<usize> {
        self.positions.get(id).copied()
    }

    /// Where the trust entry that `entry` names stands, if it is on the chain.
    pub(crate) fn position_under(&self, entry: &Entry) -> Option<usize> {
        self.position(&entry.body.trust?)
    }

    /// The role that `author` had at `position`.
    pub(crate) fn role_at(&self, author: &Author, position: usize) -> Option<Role> {
        self.trust.member(&author.key).filter(|member| member.person == author.person)?;
        self.roles.get(&author.key)?.iter().rfind(|(from, _)| *from <= position).map(|(_, role)| *role)
    }

    pub(crate) fn role_now(&self, key: &PublicKey) -> Option<Role> {
        self.trust.member(key).map(|member| member.role)
    }

    /// How many people a vote needs that is written now and names the trust entry `named`.
    pub(crate) fn quorum_for_new_vote(&self, named: Digest) -> u32 {
        let links = self.links.iter().skip(self.position(&named).unwrap_or(0));
        links.filter(|link| link.entry.id == named || link.raises_quorum).map(|link| link.quorum).max().unwrap_or(1)
    }

    /// The keys that could approve at some time.
    pub(crate) fn approvers_ever(&self) -> impl Iterator<Item = &PublicKey> {
        self.roles.iter().filter(|(_, roles)| roles.iter().any(|(_, role)| *role >= Role::Approver)).map(|(key, _)| key)
    }

    /// Whether `entry`'s signer had `role` at the trust entry that it names, or has it now if that one is unknown.
    pub(crate) fn authorises(&self, entry: &Entry, role: Role) -> bool {
        let position = self.position_under(entry).unwrap_or(self.links.len());
        self.role_at(&entry.body.signer, position) >= Some(role)
    }

    /// Sightings are nobody's parents, so a removal cannot tell which came before it. Only a compromise voids them.
    pub(crate) fn standing_of_sighting(&self, entry: &Entry) -> Standing {
        match self.role_now(&entry.body.signer.key) {
            _ if !self.authorises(entry, Role::Sensor) => Standing::Unauthorised,
            Some(Role::Compromised) => Standing::Void,
            _ => Standing::Valid,
        }
    }

    pub(crate) fn standing_of_change(&self, entry: &Entry) -> Standing {
        if self.position(&entry.id).is_some() {
            Standing::Valid
        } else if self.refused.contains_key(&entry.id) || !self.authorises(entry, Role::Approver) {
            Standing::Unauthorised
        } else if self.rivals.contains(&entry.id) {
            Standing::Rival
        } else {
            Standing::Dormant
        }
    }
}
