//! One subject's decisions, and which of them count. No other subject's entries can change the answer.

use std::{
    cell::OnceCell,
    collections::{BTreeMap, BTreeSet},
};

use countersign_schemas::Digest;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Chain, graph::Graph};
use crate::{Role, Statement, entry::Entry, statement::Category};

/// Whether a signed entry counts, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Standing {
    /// It counts.
    Valid,
    /// An entry that it builds on is missing, so its approvals and changes of trust wait.
    Dormant,
    /// Its key was marked as compromised, so only its revocations count.
    Void,
    /// It changes trust on a branch that this machine does not follow.
    Rival,
    /// Its key was removed by someone who had not seen it. Only a revocation that others built on counts.
    Late,
    /// Its key had no right to sign it.
    Unauthorised,
}

impl Standing {
    /// Whether its signer had the right to sign it at the time.
    pub(crate) fn is_authorised(self) -> bool {
        self <= Self::Void
    }
}

pub(crate) struct Decision<'a> {
    pub entry: &'a Entry,
    pub standing: Standing,
    /// How many people a vote in it needs.
    pub quorum: u32,
    /// The position of the latest link that binds it: its own, or a later raise of the quorum that had not seen it.
    pub bound_by: usize,
    /// Whether all that it builds on is here.
    pub complete: bool,
    /// How long a line of parents lies behind it.
    pub depth: usize,
}

pub(crate) struct Thread<'a> {
    pub name: &'a str,
    /// Parents come before their children.
    pub decisions: Vec<Decision<'a>>,
    pub(super) graph: Graph,
    /// The quorum at the head of the chain.
    pub(super) quorum_now: u32,
}

/// Sorts the decisions among `entries` into threads.
pub(crate) fn by_thread(entries: &[Entry]) -> BTreeMap<&str, Vec<&Entry>> {
    let mut threads: BTreeMap<&str, Vec<&Entry>> = BTreeMap::new();
    for entry in entries.iter().filter(|entry| entry.body.category() == Category::Decision) {
        entry.body.threads().into_iter().for_each(|name| threads.entry(name).or_default().push(entry));
    }
    threads
}

impl<'a> Thread<'a> {
    /// Judges `entries`, which are the signed decisions that have a statement under `name`.
    pub(crate) fn replay(name: &'a str, entries: impl IntoIterator<Item = &'a Entry>, chain: &Chain) -> Self {
        let graph_of = |entries: &[&'a Entry]| {
            Graph::new(entries.iter().map(|entry| entry.id), |node| entries[node].parents(name))
        };
        let entries: Vec<&Entry> = entries.into_iter().collect();
        let mut ordered: Vec<(usize, &Entry)> = graph_of(&entries).depths.into_iter().zip(entries).collect();
        ordered.sort_by_key(|(depth, entry)| (*depth, entry.body.time, entry.id));
        let entries: Vec<&Entry> = ordered.into_iter().map(|(_, entry)| entry).collect();
        let graph = graph_of(&entries);

        let lacks_something = |&node: &usize| {
            chain.position_under(entries[node]).is_none()
                || entries[node].parents(name).count() != graph.earlier(node).len()
        };
        let incomplete = graph.future((0..entries.len()).filter(lacks_something));
        let restrictions: Vec<_> = (chain.links.iter().enumerate())
            .filter(|(_, link)| link.restricts())
            .map(|(position, link)| (position, link, OnceCell::new()))
            .collect();

        let judge = |(node, entry): (usize, &'a Entry)| {
            let key = &entry.body.signer.key;
            let named = chain.position_under(entry).unwrap_or(chain.links.len() - 1);
            let (mut quorum, mut bound_by, mut late) = (chain.links[named].quorum, named, false);
            // Naming an old trust entry must gain nothing, so each later restriction binds what it had not seen.
            for (position, link, past) in restrictions.iter().filter(|(position, ..)| *position > named) {
                let past = past.get_or_init(|| graph.past(link.entry.parents(name).filter_map(|id| graph.number(id))));
                if !past[node] {
                    if link.raises_quorum {
                        (quorum, bound_by) = (quorum.max(link.quorum), *position);
                    }
                    late |= link.ousts.contains(key);
                }
            }
            let standing = match chain.role_now(key) {
                _ if !chain.authorises(entry, Role::Approver) => Standing::Unauthorised,
                _ if late => Standing::Late,
                Some(Role::Compromised) => Standing::Void,
                _ if incomplete[node] => Standing::Dormant,
                _ => Standing::Valid,
            };
            Decision { entry, standing, quorum, bound_by, complete: !incomplete[node], depth: graph.depths[node] }
        };
        let decisions = entries.iter().copied().enumerate().map(judge).collect();
        Self { name, decisions, graph, quorum_now: chain.trust.policy.quorum }
    }

    /// Each statement under this name, with the number of its decision.
    pub(crate) fn statements(&self) -> impl Iterator<Item = (usize, &Decision<'a>, &'a Statement)> {
        self.decisions.iter().enumerate().flat_map(move |(node, decision)| {
            let own = decision.entry.body.statements.iter().filter(|statement| statement.thread() == Some(self.name));
            own.map(move |statement| (node, decision, statement))
        })
    }

    /// The parents for a new decision. To build on a dormant entry would make it dormant too.
    pub(crate) fn heads_to_build_on(&self) -> BTreeSet<Digest> {
        self.heads(|decision| decision.complete)
    }

    /// The parents for a change of trust, which vouches for all that was rightly signed before it.
    pub(crate) fn heads_to_vouch_for(&self, chain: &Chain) -> BTreeSet<Digest> {
        self.heads(|decision| chain.position_under(decision.entry).is_some())
    }

    fn heads(&self, eligible: impl Fn(&Decision) -> bool) -> BTreeSet<Digest> {
        let counts = |node: &usize| self.decisions[*node].standing.is_authorised() && eligible(&self.decisions[*node]);
        let heads =
            (0..self.decisions.len()).filter(|node| counts(node) && !self.graph.later(*node).iter().any(counts));
        heads.map(|node| self.decisions[node].entry.id).collect()
    }

    /// Marks the decisions that a rightly signed one builds on, and those themselves.
    pub(crate) fn relied_on(&self) -> Vec<bool> {
        self.graph.past((0..self.decisions.len()).filter(|&node| self.decisions[node].standing.is_authorised()))
    }
}
