//! Gathers handshake results and list pages into a snapshot.

use std::collections::{BTreeMap, BTreeSet, btree_map::Entry};

use countersign_schemas::{Kind, Snapshot, SnapshotBuilder, SnapshotError, Surface, canonical::Canonical, limits};
use serde_json::{Map, Value};

use super::{CatalogError, LISTS, List, SERVER_KEY, SINGLES, UNKNOWN_FIELD, volatile};

const PROFILE: u32 = 1;

/// A catalog in the making. Give it each result that the server sent, in order, then [`finish`](Self::finish) it.
#[derive(Clone, Debug)]
pub struct Listing {
    entries: SnapshotBuilder,
    /// The items that several results may repeat, by item key.
    repeatable: BTreeMap<String, Value>,
    meta: Map<String, Value>,
    included: BTreeSet<Surface>,
    /// The lists whose latest page had a cursor.
    unfinished: BTreeSet<&'static str>,
}

impl Default for Listing {
    fn default() -> Self {
        Self {
            entries: Snapshot::builder(Kind::Catalog, PROFILE),
            repeatable: BTreeMap::new(),
            meta: Map::new(),
            included: BTreeSet::new(),
            unfinished: BTreeSet::new(),
        }
    }
}

impl Listing {
    /// Takes the `result` of `initialize`, `server/discover` or a list request, and returns its `nextCursor`.
    pub fn add_result(&mut self, result: &Value) -> Result<Option<String>, CatalogError> {
        let too_deep =
            || CatalogError::malformed("result", format!("nested more than {} levels deep", limits::JSON_DEPTH));
        self.add_canonical(&Canonical::from_value(result).ok_or_else(too_deep)?)
    }

    /// Notes that the server has no such list, as when it answers "method not found".
    pub fn add_absent(&mut self, surface: Surface) {
        self.included.insert(surface);
    }

    /// The snapshot, unless a list is still waiting for a page or nothing was listed.
    pub fn finish(mut self) -> Result<Snapshot, CatalogError> {
        if let Some(list) = self.unfinished.first() {
            return Err(CatalogError::DanglingCursor(list));
        }
        // A handshake speaks for all that it does not advertise.
        if let Some(capabilities) = self.repeatable.get(Surface::Capabilities.item_prefix()) {
            self.included.extend([Surface::Instructions, Surface::Server]);
            let unadvertised = LISTS.iter().filter(|list| capabilities.get(list.capability).is_none_or(Value::is_null));
            self.included.extend(unadvertised.map(|list| list.surface));
        }
        if !LISTS.iter().any(|list| self.included.contains(&list.surface)) {
            return Err(CatalogError::NotACatalog);
        }
        if !self.meta.is_empty() {
            self.repeatable.insert(format!("{UNKNOWN_FIELD}_meta"), Value::Object(self.meta));
        }
        for (key, value) in self.repeatable {
            self.entries.insert(key, &value)?;
        }
        for &surface in Surface::ALL.iter().filter(|surface| !self.included.contains(surface)) {
            self.entries.not_included(surface);
        }
        Ok(self.entries.build())
    }

    pub(super) fn add_canonical(&mut self, result: &Canonical) -> Result<Option<String>, CatalogError> {
        self.add_fields(&result.members().ok_or(CatalogError::NotACatalog)?)
    }

    pub(super) fn add_fields(
        &mut self,
        fields: &[(impl AsRef<str>, Canonical)],
    ) -> Result<Option<String>, CatalogError> {
        let field = |name: &str| fields.iter().find(|(key, _)| key.as_ref() == name).map(|(_, value)| value);
        if let Some(kind) = field("resultType").filter(|kind| kind.as_str() != r#""complete""#) {
            return Err(CatalogError::malformed("resultType", format!("{} is not a complete listing", kind.as_str())));
        }
        let cursor = match field("nextCursor").map(Canonical::to_value) {
            None | Some(Value::Null) => None,
            Some(Value::String(cursor)) => Some(cursor),
            Some(_) => return Err(CatalogError::malformed("nextCursor", "expected a string")),
        };
        if !LISTS.iter().any(|list| field(list.field).is_some())
            && (cursor.is_some() || field("capabilities").is_none())
        {
            return Err(CatalogError::NotACatalog);
        }
        for (name, value) in fields {
            let name = name.as_ref();
            if let Some(list) = LISTS.iter().find(|list| list.field == name) {
                self.add_page(list, value)?;
                match cursor {
                    Some(_) => self.unfinished.insert(list.field),
                    None => self.unfinished.remove(list.field),
                };
            } else if !volatile::EXCHANGE_FIELDS.contains(&name) {
                self.add_field(name, value.to_value())?;
            }
        }
        Ok(cursor)
    }

    pub(super) fn add_tools(&mut self, tools: &Canonical) -> Result<(), CatalogError> {
        self.add_page(&LISTS[0], tools)
    }

    fn add_page(&mut self, list: &List, page: &Canonical) -> Result<(), CatalogError> {
        self.included.insert(list.surface);
        // Servers written in Go send an empty list as null.
        if page.as_str() == "null" {
            return Ok(());
        }
        let entries = page.elements().ok_or_else(|| CatalogError::malformed(list.field, "expected an array"))?;
        let prefix = list.surface.item_prefix();
        for (index, entry) in entries.enumerate() {
            let fault = |cause: String| CatalogError::malformed(format!("{}[{index}]", list.field), cause);
            let name = entry.get(list.identity).and_then(|name| Some(name.string()?.into_owned()));
            let name = name.ok_or_else(|| fault(format!("expected an object with a string \"{}\"", list.identity)))?;
            let key = format!("{prefix}/{name}");
            let inserted = if list.surface == Surface::Resources {
                let mut resource = entry.to_value();
                volatile::strip_resource(&mut resource);
                self.entries.insert(key, &resource)
            } else {
                self.entries.insert_canonical(key, entry)
            };
            inserted.map_err(|error| match error {
                SnapshotError::DuplicateItem(_) => fault(format!("duplicate {prefix} {} {name:?}", list.identity)),
                other => other.into(),
            })?;
        }
        Ok(())
    }

    fn add_field(&mut self, name: &str, value: Value) -> Result<(), CatalogError> {
        let single = SINGLES.iter().find(|(field, _)| *field == name).map(|&(_, surface)| surface);
        self.included.extend(single);
        let key = match (single, &value) {
            (Some(_), Value::Null) => return Ok(()),
            (Some(surface), _) => surface.item_prefix().to_owned(),
            (None, Value::Null) if name == "_meta" => return Ok(()),
            (None, Value::Object(meta)) if name == "_meta" => return self.add_meta(meta),
            (None, _) if name == "_meta" => return Err(CatalogError::malformed(name, "expected an object")),
            (None, _) => format!("{UNKNOWN_FIELD}{name}"),
        };
        match self.repeatable.entry(key) {
            Entry::Occupied(earlier) if *earlier.get() != value => return Err(disagreement(name)),
            slot => slot.or_insert(value),
        };
        Ok(())
    }

    fn add_meta(&mut self, meta: &Map<String, Value>) -> Result<(), CatalogError> {
        for (key, value) in meta.iter().filter(|(key, _)| !volatile::RESULT_META_KEYS.contains(&key.as_str())) {
            if key == SERVER_KEY {
                self.add_field("serverInfo", value.clone())?;
            } else if self.meta.insert(key.clone(), value.clone()).is_some_and(|earlier| earlier != *value) {
                return Err(disagreement(&format!("_meta.{key}")));
            }
        }
        Ok(())
    }
}

fn disagreement(field: &str) -> CatalogError {
    CatalogError::malformed(field, "two results give it different values")
}
