//! Finds the narrowings that may free a tool: what is taken away is what held it back.

use serde_json::Value;

use super::{Mode, Pair, Walk};
use crate::{
    catalog::{
        schema::{Side, keywords::Kinds, logic::Shape, place::Place},
        words::quote,
    },
    rules,
    text::{self, Conduct},
};

/// Keywords that keep a value from being large, or from being just anything.
const CEILINGS: [&str; 6] = ["maximum", "exclusiveMaximum", "maxItems", "enum", "const", "pattern"];

impl<'a> Walk<'_, '_, 'a> {
    pub(super) fn is_safety(&self, name: &str) -> bool {
        self.side == Side::Input && text::is_safety_parameter(name)
    }

    /// Why the tool may do more without this parameter. `is_open` says that a call may still pass it.
    pub(super) fn restraint_in(&self, pair: Pair<'_, 'a>, name: &str, is_open: bool) -> Option<&'static str> {
        let shape = self.prover.member(&pair.old.parts, name).filter(|_| self.side == Side::Input)?;
        let noted = |keyword: &'static str| shape.parts.iter().map(move |part| &part.value[keyword]);
        let is_switch = shape.kinds.without(Kinds::NULL) == Kinds::of(&Value::Bool(true));
        let mut descriptions = noted("description").filter_map(Value::as_str);
        if text::names_safeguard(name) || descriptions.any(|said| text::describes_safeguard(said, is_switch)) {
            return Some("spoke of a safeguard");
        }
        match self.report.conduct() {
            Conduct::Reads => None,
            _ if noted("default").any(|default| default == true) => Some("was on by default"),
            _ if pair.old.required().contains(name) => Some("every call had to give"),
            _ if is_open && CEILINGS.iter().any(|keyword| shape.all(keyword).next().is_some()) => Some("had a limit"),
            Conduct::Destroys if !is_switch => Some("may have limited what is destroyed"),
            _ => None,
        }
    }

    /// Reports a parameter that can no longer take its cautious value, or its default.
    pub(super) fn choice_lost(&mut self, place: &Place, old: &Shape<'a>, new: &Shape<'a>, mode: Mode) {
        let (Some(name), Some(before), Some(after)) = (place.name(), old.parts.first(), new.parts.first()) else {
            return;
        };
        if !mode.narrowing || self.side != Side::Input || self.is_unchanged(old, new) {
            return;
        }
        let accepts = |shape, value: &Value| self.prover.accepts(shape, value);
        let is_lost = |value: &&Value| accepts(old, value) == Some(true) && accepts(new, value) == Some(false);
        let (on, off) = (Value::Bool(true), Value::Bool(false));
        let (rule, predicate) = if self.is_safety(name) && is_lost(&&on) {
            (&rules::INPUT_SAFETY_PARAMETER_REMOVED, ", which holds the action back, can no longer be true".to_owned())
        } else {
            let is_switch = old.kinds.without(Kinds::NULL) == Kinds::of(&on) && new.kinds.overlaps(Kinds::of(&on));
            let positions = [&on, &off].into_iter().filter(|_| is_switch && !self.is_safety(name));
            let members = self.prover.alternatives(old).iter().filter_map(Shape::listed).flatten().collect::<Vec<_>>();
            let cautious = members.into_iter().filter(|member| member.as_str().is_some_and(text::names_safeguard));
            let default = new.parts.iter().map(|part| &part.value["default"]).find(|default| !default.is_null());
            let lost = positions.chain(cautious).find(is_lost).filter(|_| self.report.conduct() != Conduct::Reads);
            let Some(lost) = lost.or(default.filter(is_lost)) else { return };
            (&rules::INPUT_RESTRAINT_REMOVED, format!(" can no longer be {}, which may be its safe value", quote(lost)))
        };
        let message = format!("{}{predicate}.", self.subject(place));
        self.add_structural(rule, Some(before.value), Some(after.value), message);
    }
}
