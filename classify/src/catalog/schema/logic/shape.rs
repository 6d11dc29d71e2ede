//! All that applies to a value at one place.

use std::collections::{BTreeMap, BTreeSet};

use countersign_schemas::limits::classify as limits;
use serde_json::Value;

use super::{Prover, number};
use crate::catalog::schema::{
    document::{Address, Constraint, Node, names},
    keywords::Kinds,
};

/// The most integers in a range that are worth listing one by one.
const SMALL_RANGE: i128 = 64;

/// Subschemas that must all accept a value, with `$ref` and `allOf` unfolded. No parts accept anything.
#[derive(Clone)]
pub(in crate::catalog::schema) struct Shape<'a> {
    /// Outermost first.
    pub parts: Vec<Node<'a>>,
    /// No value of another kind is accepted.
    pub kinds: Kinds,
    /// The `anyOf` and `oneOf` lists from which a branch is among the parts.
    settled: Vec<Address>,
}

impl<'a> Shape<'a> {
    pub fn key(&self) -> (Vec<Address>, Kinds) {
        (self.parts.iter().map(|part| part.value as Address).collect(), self.kinds)
    }

    pub fn only(&self, kinds: Kinds) -> Self {
        Self { kinds: self.kinds & kinds, ..self.clone() }
    }

    /// One shape for each kind.
    pub fn atoms(&self) -> impl Iterator<Item = Self> {
        self.kinds.each().map(|kind| self.only(kind))
    }

    pub fn all(&self, keyword: &str) -> impl Iterator<Item = &'a Value> {
        self.parts.iter().filter_map(move |part| part.get(keyword))
    }

    pub fn children(&self, keyword: &str) -> impl Iterator<Item = Node<'a>> {
        self.parts.iter().filter_map(move |part| part.child(keyword))
    }

    pub fn constraints(&self) -> impl Iterator<Item = Constraint<'a>> {
        self.parts.iter().flat_map(|part| part.constraints())
    }

    /// The `anyOf` and `oneOf` lists from which no branch is chosen yet.
    pub fn unions(&self) -> impl Iterator<Item = Node<'a>> {
        self.open("anyOf").chain(self.open("oneOf"))
    }

    pub fn open(&self, keyword: &str) -> impl Iterator<Item = Node<'a>> {
        self.children(keyword).filter(|list| !self.settled.contains(&(list.value as Address)))
    }

    /// The declared properties, each with its outermost schema.
    pub fn properties(&self) -> BTreeMap<&'a str, Node<'a>> {
        self.parts.iter().rev().flat_map(|part| part.map("properties")).collect()
    }

    pub fn required(&self) -> BTreeSet<&'a str> {
        self.all("required").flat_map(names).collect()
    }

    pub fn tuple_length(&self) -> usize {
        self.parts.iter().map(|part| part.tuple().len()).max().unwrap_or(0)
    }

    /// The tightest of a lower limit such as `minLength`.
    pub fn least(&self, keyword: &str) -> u64 {
        self.all(keyword).filter_map(Value::as_u64).max().unwrap_or(0)
    }

    /// The tightest of an upper limit such as `maxLength`.
    pub fn most(&self, keyword: &str) -> u64 {
        self.all(keyword).filter_map(Value::as_u64).min().unwrap_or(u64::MAX)
    }

    /// The members of its first `const` or `enum`.
    pub fn listed(&self) -> Option<&'a [Value]> {
        let constant = self.all("const").next().map(std::slice::from_ref);
        constant.or_else(|| self.all("enum").next()?.as_array().map(Vec::as_slice))
    }
}

impl<'a> Prover<'a> {
    pub fn shape(&self, nodes: impl IntoIterator<Item = Node<'a>>) -> Shape<'a> {
        self.join(&Shape { parts: Vec::new(), kinds: Kinds::ALL, settled: Vec::new() }, nodes)
    }

    /// The values that `shape` and all of `nodes` accept.
    pub fn join(&self, shape: &Shape<'a>, nodes: impl IntoIterator<Item = Node<'a>>) -> Shape<'a> {
        let mut shape = shape.clone();
        let mut pending: Vec<_> = nodes.into_iter().collect();
        pending.reverse();
        while let Some(node) = pending.pop().filter(|_| self.spend(1 + shape.parts.len())) {
            if shape.parts.iter().any(|part| std::ptr::eq(part.value, node.value)) {
                self.met_repeat.set(true);
                continue;
            }
            shape.parts.push(node);
            shape.kinds = shape.kinds & self.kinds_admitted(node);
            pending.extend(node.list("allOf"));
            pending.extend(node.get("$ref").and_then(|name| node.document.target(name)).map(|value| node.at(value)));
        }
        shape
    }

    fn kinds_admitted(&self, node: Node) -> Kinds {
        let refuses_all =
            node.get("not").is_some_and(|not| not == true || not.as_object().is_some_and(|not| not.is_empty()));
        if node.value == false || refuses_all {
            return Kinds::NONE;
        }
        let members = node.get("enum").and_then(Value::as_array);
        self.spend(members.map_or(0, Vec::len) / 16);
        let listed = members.map(|members| members.iter().fold(Kinds::NONE, |all, member| all | Kinds::of(member)));
        let limits = [node.get("type").and_then(Kinds::of_type), node.get("const").map(Kinds::of), listed];
        limits.into_iter().flatten().fold(Kinds::ALL, |all, limit| all & limit)
    }

    /// One shape for each way to choose a branch from every `anyOf` and `oneOf`. Together they accept the same values.
    pub fn alternatives(&self, shape: &Shape<'a>) -> Vec<Shape<'a>> {
        let (mut done, mut pending) = (Vec::new(), vec![shape.clone()]);
        while let Some(mut shape) = pending.pop().filter(|_| self.spend(1)) {
            let Some(list) = shape.unions().next() else {
                done.push(shape);
                continue;
            };
            shape.settled.push(list.value);
            let branches = list.value.as_array().into_iter().flatten().rev();
            let choices = branches.map(|branch| self.join(&shape, [list.at(branch)]));
            pending.extend(choices.filter(|choice| choice.kinds != Kinds::NONE));
            if done.len() + pending.len() > limits::SCHEMA_ALTERNATIVES {
                self.give_up();
            }
        }
        done
    }

    /// What applies to the property `name`, unless a pattern that may govern it cannot be read.
    pub fn member(&self, parts: &[Node<'a>], name: &str) -> Option<Shape<'a>> {
        let mut nodes = Vec::new();
        for &part in parts {
            let before = nodes.len();
            nodes.extend(part.get("properties").and_then(|declared| declared.get(name)).map(|value| part.at(value)));
            for (pattern, node) in part.map("patternProperties") {
                nodes.extend(self.matches(pattern, name)?.then_some(node));
            }
            if nodes.len() == before {
                nodes.extend(part.child("additionalProperties"));
            }
        }
        Some(self.shape(nodes))
    }

    /// What applies to the element at `index`.
    pub fn element(&self, parts: &[Node<'a>], index: usize) -> Shape<'a> {
        self.shape(parts.iter().filter_map(|part| part.element(index)))
    }

    /// Every value that a shape of one kind may accept, if they are few enough to list.
    pub fn values(&self, atom: &Shape<'a>) -> Option<Vec<Value>> {
        let mut values = match (atom.listed(), atom.kinds) {
            (Some(listed), _) => listed.to_vec(),
            (None, Kinds::NULL) => vec![Value::Null],
            (None, Kinds::BOOLEAN) => vec![true.into(), false.into()],
            (None, Kinds::STRING) => {
                let choices = atom.all("pattern").find_map(|pattern| self.pattern_choices(pattern.as_str()?))?;
                choices.into_iter().map(Value::from).collect()
            }
            (None, Kinds::INTEGER) => {
                let (least, most) = number::integer_range(atom);
                let (least, most) = least.zip(most).filter(|(least, most)| most - least < SMALL_RANGE)?;
                (least..=most).map(|integer| i64::try_from(integer).ok().map(Value::from)).collect::<Option<_>>()?
            }
            _ => return None,
        };
        values.retain(|value| self.accepts(atom, value) != Some(false));
        Some(values)
    }
}
