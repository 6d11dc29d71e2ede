//! Decides which values schemas accept. Every yes is a proof; a no may only mean that none was found.

mod disjoint;
mod evaluate;
mod implied;
pub(super) mod number;
mod pattern;
mod shape;

use std::{
    cell::{Cell, RefCell},
    collections::{HashMap, HashSet},
    rc::Rc,
};

use countersign_schemas::limits::classify as limits;
use serde_json::Value;

use super::{
    document::{Address, Document, Node, descendants},
    keywords::Kinds,
};
pub(super) use shape::Shape;

/// The identity of a pair of shapes.
pub(super) type PairKey = ((Vec<Address>, Kinds), (Vec<Address>, Kinds));

/// Answers questions about the subschemas of two documents, within a budget of steps.
pub(super) struct Prover<'a> {
    steps_left: Cell<usize>,
    depth: Cell<usize>,
    /// Whether a subschema was reached twice at one place, as in a reference cycle or a doubling chain.
    met_repeat: Cell<bool>,
    same_draft: bool,
    same_references: bool,
    /// The inclusions that hold, or are being proved, and the order in which they were taken up.
    assumed: RefCell<(HashSet<PairKey>, Vec<PairKey>)>,
    refuted: RefCell<HashSet<PairKey>>,
    identical: RefCell<HashMap<(Address, Address), bool>>,
    enums: RefCell<HashMap<Address, HashSet<&'a Value>>>,
    patterns: RefCell<HashMap<&'a str, Option<Rc<pattern::Pattern>>>>,
}

impl<'a> Prover<'a> {
    pub fn new(old: &Document, new: &Document) -> Self {
        let prover = Self {
            steps_left: Cell::new(limits::SCHEMA_STEPS + limits::SCHEMA_STEPS_PER_VALUE * (old.size + new.size)),
            depth: Cell::new(0),
            met_repeat: Cell::new(false),
            same_draft: old.draft == new.draft,
            same_references: false,
            assumed: RefCell::default(),
            refuted: RefCell::default(),
            identical: RefCell::default(),
            enums: RefCell::default(),
            patterns: RefCell::default(),
        };
        let same_references = old.references.iter().all(|(name, target)| new.references.get(name) == Some(target));
        Self { same_references, ..prover }
    }

    /// Whether a limit was reached. No answer given since then can be trusted.
    pub fn gave_up(&self) -> bool {
        self.steps_left.get() == 0
    }

    pub fn met_repeat(&self) -> bool {
        self.met_repeat.get()
    }

    /// Takes steps from the budget, and says whether any are left.
    pub fn spend(&self, steps: usize) -> bool {
        self.steps_left.set(self.steps_left.get().saturating_sub(steps));
        !self.gave_up()
    }

    fn give_up(&self) {
        self.steps_left.set(0);
    }

    /// Runs `work` one level down, unless that passes a limit.
    pub fn deeper<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        if self.depth.get() >= limits::SCHEMA_DEPTH {
            self.give_up();
        }
        self.spend(1).then(|| {
            self.depth.set(self.depth.get() + 1);
            let result = work();
            self.depth.set(self.depth.get() - 1);
            result
        })
    }

    /// Whether two values are written alike and, read as schemas, refer to the same things.
    pub fn identical(&self, left: &Value, right: &Value) -> bool {
        self.same_draft
            && *self.identical.borrow_mut().entry((left, right)).or_insert_with(|| {
                left == right && (self.same_references || descendants(left).all(|inner| inner.get("$ref").is_none()))
            })
    }

    /// Whether `outer` accepts every value that `inner` does.
    pub fn within(&self, inner: &Shape<'a>, outer: &Shape<'a>) -> bool {
        let is_shared = |part: &&Node| {
            self.spend(inner.parts.len()) && inner.parts.iter().any(|own| self.identical(own.value, part.value))
        };
        let open: Vec<_> = outer.parts.iter().filter(|part| !is_shared(part)).collect();
        if open.is_empty() && inner.kinds.without(outer.kinds) == Kinds::NONE {
            return true;
        }
        let holds = |atom: Shape<'a>| match outer.kinds.overlaps(atom.kinds) {
            true => open.iter().flat_map(|part| part.constraints()).all(|constraint| self.implies(&atom, constraint)),
            false => self.values(&atom).is_some_and(|values| values.is_empty()),
        };
        self.deeper(|| self.alternatives(inner).iter().flat_map(Shape::atoms).all(holds)).unwrap_or(false)
    }

    /// [`Self::within`] for a member or element of the value in question. A recursive schema meets the same question
    /// again about a smaller value, where it may be assumed.
    fn within_nested(&self, inner: &Shape<'a>, outer: &Shape<'a>) -> bool {
        let key = (inner.key(), outer.key());
        if self.refuted.borrow().contains(&key) {
            return false;
        }
        let mark = {
            let (set, order) = &mut *self.assumed.borrow_mut();
            if !set.insert(key.clone()) {
                return true;
            }
            order.push(key.clone());
            order.len() - 1
        };
        let holds = self.within(inner, outer);
        if !holds {
            // What was proved since may have leant on this assumption.
            let (set, order) = &mut *self.assumed.borrow_mut();
            for stale in order.drain(mark..) {
                set.remove(&stale);
            }
            self.refuted.borrow_mut().insert(key);
        }
        holds
    }

    fn node_within(&self, inner: Node<'a>, outer: Node<'a>) -> bool {
        self.within(&self.shape([inner]), &self.shape([outer]))
    }

    fn equivalent(&self, left: Node<'a>, right: Node<'a>) -> bool {
        self.node_within(left, right) && self.node_within(right, left)
    }

    /// Whether the array `list` holds `value`.
    pub fn lists(&self, list: &'a Value, value: &Value) -> bool {
        let mut enums = self.enums.borrow_mut();
        enums.entry(list).or_insert_with(|| list.as_array().into_iter().flatten().collect()).contains(value)
    }
}
