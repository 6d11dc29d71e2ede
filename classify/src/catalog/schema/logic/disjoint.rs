//! Whether two shapes share no value.

use countersign_schemas::limits::classify::DISCRIMINATOR_DEPTH;

use super::{Prover, Shape, number::Bound};
use crate::catalog::schema::keywords::Kinds;

impl<'a> Prover<'a> {
    pub fn disjoint(&self, left: &Shape<'a>, right: &Shape<'a>) -> bool {
        self.disjoint_to_depth(left, right, DISCRIMINATOR_DEPTH)
    }

    fn disjoint_to_depth(&self, left: &Shape<'a>, right: &Shape<'a>, levels: usize) -> bool {
        let every_pair = || {
            let others = self.alternatives(right);
            self.alternatives(left).iter().flat_map(Shape::atoms).all(|atom| {
                let mut rivals = others.iter().filter(|other| other.kinds.overlaps(atom.kinds));
                rivals.all(|other| self.atoms_disjoint(&atom, &other.only(atom.kinds), levels))
            })
        };
        !left.kinds.overlaps(right.kinds) || self.deeper(every_pair).unwrap_or(false)
    }

    fn atoms_disjoint(&self, left: &Shape<'a>, right: &Shape<'a>, levels: usize) -> bool {
        let member_differs = |name: &&str| match (self.member(&left.parts, name), self.member(&right.parts, name)) {
            (Some(left), Some(right)) => self.disjoint_to_depth(&left, &right, levels - 1),
            _ => false,
        };
        self.spend(1)
            && (self.shuts_out(left, right)
                || self.shuts_out(right, left)
                || (left.kinds == Kinds::OBJECT
                    && levels > 0
                    && left.required().union(&right.required()).any(member_differs)))
    }

    /// Whether some constraint of `guard` refuses every value of `atom`.
    fn shuts_out(&self, guard: &Shape<'a>, atom: &Shape<'a>) -> bool {
        let out_of_range = match atom.kinds {
            Kinds::STRING => guard.least("minLength") > atom.most("maxLength"),
            Kinds::ARRAY => guard.least("minItems") > atom.most("maxItems"),
            Kinds::OBJECT => guard.least("minProperties") > atom.most("maxProperties"),
            Kinds::INTEGER | Kinds::FRACTION => Bound::all(guard)
                .any(|bound| self.spend(atom.parts.len()) && Bound::all(atom).any(|own| own.excludes(bound))),
            _ => false,
        };
        out_of_range
            || self
                .values(atom)
                .is_some_and(|values| values.iter().all(|value| self.accepts(guard, value) == Some(false)))
            || guard.children("not").any(|refused| self.within(atom, &self.shape([refused])))
    }
}
