//! Returns the same schema for the same table definition, so that sources prepared for it stay valid across replays.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use super::schema::KeyEncoding;
use super::{Interner, TableSchema};
use crate::catalog::{Key, KeyRole, TableDefinition};

#[derive(Debug, Default)]
pub struct SchemaCache {
    /// By table name and constraint count, which tell most definitions apart.
    schemas: BTreeMap<(String, usize), Vec<Rc<TableSchema>>>,
}

impl SchemaCache {
    /// `parents` holds the referenced schema of each foreign key, or `None` where the table references itself.
    /// A unique key shares its interner with the key of the same name in `previous`.
    pub(crate) fn get_or_insert(
        &mut self,
        definition: TableDefinition,
        parents: &[Option<&TableSchema>],
        previous: Option<&TableSchema>,
    ) -> Rc<TableSchema> {
        let interners = list_interners(&definition, parents, previous);
        // A cached schema is stale if a schema that it shares interners with has been replaced, and has other key ids.
        let is_shared = definition
            .keys
            .iter()
            .map(|key| find_interner(previous, key).is_some())
            .chain(parents.iter().map(Option::is_some));
        let has_same_interners = |cached: &TableSchema| {
            let mut pairs = cached.interners.iter().zip(&interners).zip(is_shared.clone());
            pairs.all(|((old, new), is_shared)| !is_shared || Rc::ptr_eq(old, new))
        };
        let cache_key = (definition.sql_name.to_string(), definition.constraint_names.len());
        let schemas = self.schemas.entry(cache_key).or_default();
        if let Some(cached) =
            schemas.iter().find(|cached| cached.definition == definition && has_same_interners(cached))
        {
            return cached.clone();
        }
        schemas
            .push_mut(Rc::new(TableSchema { key_encodings: list_key_encodings(&definition), definition, interners }))
            .clone()
    }

    /// Returns a schema with the columns of `definition` and a single constraint: a unique key on the whole row.
    pub(crate) fn get_whole_row_schema(&mut self, definition: &TableDefinition) -> Rc<TableSchema> {
        let key = Key {
            name: String::new(),
            columns: (0..definition.columns.len()).collect(),
            role: KeyRole::WholeRow,
            nulls_are_distinct: definition.sql_mode.tables().nulls_are_distinct,
            expressions: None,
            deferral: Default::default(),
        };
        let definition =
            TableDefinition { keys: vec![key], checks: Vec::new(), foreign_keys: Vec::new(), ..definition.clone() };
        self.get_or_insert(definition, &[], None)
    }

    /// Evicts the schemas that only this cache references.
    pub fn evict_unused(&mut self) {
        self.schemas.retain(|_, schemas| {
            schemas.retain(|schema| Rc::strong_count(schema) > 1);
            !schemas.is_empty()
        });
    }
}

fn list_key_encodings(definition: &TableDefinition) -> Vec<KeyEncoding> {
    let unique_keys = definition.keys.iter().map(|key| {
        let columns = if key.expressions.is_some() { &[][..] } else { &key.columns };
        KeyEncoding {
            columns: columns.iter().map(|&index| (index, definition.columns[index].domain.collation)).collect(),
            null_is_exempt: key.nulls_are_distinct,
        }
    });
    let foreign_keys =
        definition.foreign_keys.iter().map(|key| KeyEncoding { columns: key.columns.clone(), null_is_exempt: true });
    unique_keys.chain(foreign_keys).collect()
}

/// Returns the interner of the unique key of `schema` that has the name of `key`.
fn find_interner<'a>(schema: Option<&'a TableSchema>, key: &Key) -> Option<&'a Rc<RefCell<Interner>>> {
    let schema = schema?;
    Some(&schema.interners[schema.definition.keys.iter().position(|other| other.name == key.name)?])
}

fn list_interners(
    definition: &TableDefinition,
    parents: &[Option<&TableSchema>],
    previous: Option<&TableSchema>,
) -> Vec<Rc<RefCell<Interner>>> {
    let mut interners =
        Vec::from_iter(definition.keys.iter().map(|key| find_interner(previous, key).cloned().unwrap_or_default()));
    for (key, parent) in definition.foreign_keys.iter().zip(parents) {
        interners.push(Rc::clone(&parent.map_or(&interners, |parent| &parent.interners)[key.parent_key_index]));
    }
    interners
}
