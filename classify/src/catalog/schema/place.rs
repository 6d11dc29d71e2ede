//! A place in a tool's arguments or result, as a caller sees it, wherever its schema is written.

use super::logic::Shape;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Step<'a> {
    Root,
    /// A definition that nothing refers to.
    Definition(&'a str),
    Property(&'a str),
    /// Any property that is not declared.
    OtherProperty,
    Element(usize),
    ElementsFrom(usize),
}

pub(super) struct Place<'p, 'a> {
    pub step: Step<'a>,
    /// The enclosing place, and what the new schema says of it.
    pub container: Option<(&'p Place<'p, 'a>, &'p Shape<'a>)>,
}

impl<'p, 'a> Place<'p, 'a> {
    pub fn top(step: Step<'a>) -> Self {
        Self { step, container: None }
    }

    pub fn inside(&'p self, shape: &'p Shape<'a>, step: Step<'a>) -> Self {
        Self { step, container: Some((self, shape)) }
    }

    /// The way to it, such as `filters[].field`. Empty at the root.
    pub fn path(&self) -> String {
        let outer = self.container.map(|(parent, _)| parent.path()).unwrap_or_default();
        let dot = if outer.is_empty() { "" } else { "." };
        match self.step {
            Step::Root => outer,
            Step::Definition(name) | Step::Property(name) => format!("{outer}{dot}{name}"),
            Step::OtherProperty => format!("{outer}{dot}*"),
            Step::Element(index) => format!("{outer}[{index}]"),
            Step::ElementsFrom(_) => format!("{outer}[]"),
        }
    }

    /// The name of the nearest property or definition.
    pub fn name(&self) -> Option<&'a str> {
        match self.step {
            Step::Definition(name) | Step::Property(name) => Some(name),
            _ => self.container?.0.name(),
        }
    }
}
