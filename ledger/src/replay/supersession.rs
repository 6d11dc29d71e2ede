//! Dispositions and watches: statements that need no quorum, of which a later one replaces those that it names.

use std::collections::{BTreeMap, BTreeSet};

use countersign_schemas::Digest;

use super::{Standing, Thread, graph::Graph};
use crate::{Dispose, Review, Statement, Watch, entry::Entry};

/// A statement that counts, and whether nothing has replaced it.
pub(crate) struct Stated<'a, T> {
    pub entry: &'a Entry,
    pub statement: &'a T,
    pub current: bool,
}

/// The history of each detection that was judged, oldest first.
pub(crate) fn dispositions<'a>(thread: &Thread<'a>) -> BTreeMap<Digest, Vec<Stated<'a, Dispose>>> {
    histories(thread, |statement| match statement {
        Statement::Dispose(dispose) => Some((dispose.detection, dispose, &dispose.supersedes)),
        _ => None,
    })
}

/// The history of each subject that was watched, oldest first.
pub(crate) fn watches<'a>(thread: &Thread<'a>) -> BTreeMap<&'a str, Vec<Stated<'a, Watch>>> {
    histories(thread, |statement| match statement {
        Statement::Review(Review::Watch(watch)) => Some((watch.subject.as_str(), watch, &watch.supersedes)),
        _ => None,
    })
}

fn histories<'a, K: Ord, T>(
    thread: &Thread<'a>,
    pick: impl Fn(&'a Statement) -> Option<(K, &'a T, &'a BTreeSet<Digest>)>,
) -> BTreeMap<K, Vec<Stated<'a, T>>> {
    let mut groups: BTreeMap<K, Vec<_>> = BTreeMap::new();
    for (_, decision, statement) in thread.statements() {
        if let Some((key, statement, supersedes)) = pick(statement) {
            groups.entry(key).or_default().push((decision, statement, supersedes));
        }
    }
    let histories = groups.into_iter().map(|(key, group)| {
        let graph = Graph::new(group.iter().map(|(decision, ..)| decision.entry.id), |at| group[at].2.iter());
        let counted = || (0..group.len()).filter(|&at| group[at].0.standing <= Standing::Dormant);
        let replaced = graph.past(counted().flat_map(|at| graph.earlier(at)).copied());
        let stated = |at: usize| Stated { entry: group[at].0.entry, statement: group[at].1, current: !replaced[at] };
        (key, counted().map(stated).collect())
    });
    histories.collect()
}
