//! Turns JSON text into canonical text in one pass.

use std::{borrow::Cow, fmt, ops::Range};

use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Number;

use super::{key_order, write_number, write_string};
use crate::{
    json::{JsonError, one_level_down},
    limits,
};

pub(super) fn one(text: &str, levels: usize) -> Result<String, JsonError> {
    let mut parser = serde_json::Deserializer::from_str(text);
    let canonical = transcode(&mut parser, levels, text.len());
    canonical
        .and_then(|canonical| parser.end().map(|()| canonical))
        .map_err(|error| JsonError::from_parser(&error, text))
}

pub(super) fn sequence(text: &str) -> Result<Vec<String>, JsonError> {
    struct Next(String);
    impl<'de> Deserialize<'de> for Next {
        fn deserialize<D: Deserializer<'de>>(parser: D) -> Result<Self, D::Error> {
            transcode(parser, limits::JSON_DEPTH, 0).map(Self)
        }
    }
    // The usual case, in which the output can be given its whole room at once.
    if let Ok(only) = one(text, limits::JSON_DEPTH) {
        return Ok(vec![only]);
    }
    let values = serde_json::Deserializer::from_str(text).into_iter();
    values.map(|next| next.map(|Next(text)| text).map_err(|error| JsonError::from_parser(&error, text))).collect()
}

fn transcode<'de, D: Deserializer<'de>>(parser: D, levels_left: usize, capacity: usize) -> Result<String, D::Error> {
    let mut out = String::with_capacity(capacity);
    Transcoder { out: &mut out, open_members: &mut Vec::new(), levels_left }.deserialize(parser)?;
    Ok(out)
}

/// A key, and where its `"key":value` stands in the output.
type Member<'de> = (Cow<'de, str>, Range<usize>);

struct Transcoder<'a, 'de> {
    out: &'a mut String,
    /// The members of every object that is still open, outermost first.
    open_members: &'a mut Vec<Member<'de>>,
    levels_left: usize,
}

impl<'de> Transcoder<'_, 'de> {
    fn inner(&mut self, levels_left: usize) -> Transcoder<'_, 'de> {
        Transcoder { out: self.out, open_members: self.open_members, levels_left }
    }

    /// Replaces the comma that follows a last element, if there was one, with `bracket`.
    fn close(&mut self, bracket: char) {
        if self.out.ends_with(',') {
            self.out.pop();
        }
        self.out.push(bracket);
    }

    fn sort_members<E: de::Error>(&mut self, first: usize, start: usize) -> Result<(), E> {
        let members = &mut self.open_members[first..];
        if members.is_sorted_by(|left, right| key_order(&left.0, &right.0).is_lt()) {
            return Ok(());
        }
        members.sort_by(|left, right| key_order(&left.0, &right.0));
        if let Some(pair) = members.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            return Err(E::custom(format_args!("duplicate key {:?} in the object that ends here", pair[0].0)));
        }
        let unsorted = self.out.split_off(start);
        for (_, span) in members {
            self.out.push_str(&unsorted[span.start - start..span.end - start]);
            self.out.push(',');
        }
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for Transcoder<'_, 'de> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<(), D::Error> {
        parser.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Transcoder<'_, 'de> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        self.out.push_str("null");
        Ok(())
    }

    fn visit_bool<E>(self, flag: bool) -> Result<(), E> {
        self.out.push_str(if flag { "true" } else { "false" });
        Ok(())
    }

    fn visit_i64<E>(self, number: i64) -> Result<(), E> {
        write_number(self.out, &number.into());
        Ok(())
    }

    fn visit_u64<E>(self, number: u64) -> Result<(), E> {
        write_number(self.out, &number.into());
        Ok(())
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<(), E> {
        write_number(self.out, &Number::from_f64(number).ok_or_else(|| E::custom("number out of range"))?);
        Ok(())
    }

    fn visit_str<E>(self, text: &str) -> Result<(), E> {
        write_string(self.out, text);
        Ok(())
    }

    /// The parser lends out only strings that had no escape, and those need none.
    fn visit_borrowed_str<E>(self, text: &'de str) -> Result<(), E> {
        self.out.extend(["\"", text, "\""]);
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut access: A) -> Result<(), A::Error> {
        let levels_left = one_level_down(self.levels_left)?;
        self.out.push('[');
        while access.next_element_seed(self.inner(levels_left))?.is_some() {
            self.out.push(',');
        }
        self.close(']');
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut access: A) -> Result<(), A::Error> {
        let levels_left = one_level_down(self.levels_left)?;
        self.out.push('{');
        let (first, start) = (self.open_members.len(), self.out.len());
        while let Some(Key(key)) = access.next_key()? {
            let member_start = self.out.len();
            write_string(self.out, &key);
            self.out.push(':');
            access.next_value_seed(self.inner(levels_left))?;
            self.open_members.push((key, member_start..self.out.len()));
            self.out.push(',');
        }
        self.sort_members(first, start)?;
        self.open_members.truncate(first);
        self.close('}');
        Ok(())
    }
}

#[derive(serde::Deserialize)]
#[serde(transparent)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);
