//! Name resolution: schemas, the search path and the default database.
//!
//! The dialect's `SchemaRule` ranks each object that has the requested name, and the only object of the best rank wins.
//!
//! | Rule | An unqualified name prefers, in order |
//! |---|---|
//! | `SearchPath` | a temporary table; each schema of `search_path` |
//! | `DefaultDatabase` | a temporary table; the default database; a table whose CREATE named no database |
//! | `SelectedDatabase` | a temporary table; the selected database |
//!
//! A lenient lookup that finds nothing tries again without regard to case, and then in every schema and database.

use std::collections::BTreeMap;

use super::undo_log::CatalogUndo;
use super::{Database, NamespaceId, ObjectId, RelationId, Table, TableId};
use crate::catalog::{CatalogError, CheckScope, NameRules, SchemaRule, StatementError};
use crate::sql::{Durability, ObjectKind, Strictness, TableName, is_same_name};

/// The qualifier of a session's temporary tables under `SchemaRule::SearchPath`.
pub const TEMPORARY_SCHEMA: &str = "pg_temp";
/// The name of the setting that holds the default database. No SET can write it, since it has capital letters.
pub const DEFAULT_DATABASE_SETTING: &str = "DATABASE";

/// What may have a name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum NameOwner {
    Table(RelationId),
    /// One of this relation's indexes.
    Index(RelationId),
    Sequence(usize),
    Object(ObjectId),
}

/// Everything that has ever had each name, whatever its case. Entries are never removed, so a rollback has nothing to
/// restore here, and a lookup must test each candidate.
#[derive(Debug, Clone, Default)]
pub(super) struct NameIndex(BTreeMap<String, Vec<NameOwner>>);

impl NameIndex {
    pub fn insert(&mut self, name: &str, owner: NameOwner) {
        let owners = self.0.entry(fold_case(name)).or_default();
        if !owners.contains(&owner) {
            owners.push(owner);
        }
    }

    pub fn get(&self, name: &str) -> &[NameOwner] {
        self.0.get(&fold_case(name)).map_or_default(Vec::as_slice)
    }
}

fn fold_case(name: &str) -> String {
    name.chars().flat_map(char::to_lowercase).collect()
}

/// An index that rejects no row, and so is not in its table's definition.
#[derive(Debug, Clone)]
pub struct PlainIndex {
    pub name: String,
    /// The stored names of the columns that it reads.
    pub columns: Vec<String>,
    /// Whether it is a B-tree without a predicate.
    pub is_complete_btree: bool,
}

/// A table, index, sequence or other object, as name resolution sees it.
#[derive(Clone, Copy)]
pub(super) struct NamedObject<'a> {
    pub sql_name: &'a TableName,
    pub namespace_id: NamespaceId,
    pub is_temporary: bool,
    pub rules: &'static NameRules,
}

impl Table {
    pub(crate) fn iter_index_names(&self) -> impl Iterator<Item = &String> {
        let definition = self.definition();
        let index_checks = definition.checks.iter().filter(|check| check.scope == CheckScope::Index);
        let names = definition.keys.iter().map(|key| &key.name).chain(index_checks.map(|check| &check.name));
        names.chain(self.plain_indexes.iter().map(|index| &index.name))
    }

    /// The table that its foreign key at `index` references.
    pub(crate) fn get_parent_id(&self, index: usize) -> TableId {
        self.parents[index].0
    }

    /// Whether its index `name` has a predicate or another access method than B-tree.
    pub(crate) fn has_special_index(&self, name: &str) -> bool {
        let is_partial = |constraint: &crate::sql::Constraint| matches!(&constraint.kind, crate::sql::ConstraintKind::Index { index, .. } if index.predicate.is_some());
        let mut constraints = self.definition().declaration.constraints.iter();
        constraints.any(|constraint| constraint.has_name(name) && is_partial(constraint))
            || self.plain_indexes.iter().any(|index| index.name == name && !index.is_complete_btree)
    }
}

impl NamedObject<'_> {
    /// `None` for an object in a database whose name is not known.
    fn get_schema(&self) -> Option<&str> {
        match self.rules.schemas {
            SchemaRule::SearchPath { .. } if self.is_temporary => Some(TEMPORARY_SCHEMA),
            SchemaRule::SearchPath { default_schema } => self.sql_name.schema.as_deref().or(Some(default_schema)),
            SchemaRule::DefaultDatabase | SchemaRule::SelectedDatabase => self.sql_name.schema.as_deref(),
        }
    }

    /// Whether the two have the same name in the same schema.
    fn collides_with(&self, other: Self) -> bool {
        (self.rules.matches_table_name)(&self.sql_name.name, &other.sql_name.name) && self.shares_schema_with(other)
    }

    fn shares_schema_with(&self, other: Self) -> bool {
        self.is_temporary == other.is_temporary
            && self.namespace_id == other.namespace_id
            && other.get_schema().map_or(self.get_schema().is_none(), |schema| self.is_in_schema(schema))
    }

    fn is_in_schema(&self, schema: &str) -> bool {
        self.get_schema().is_some_and(|own_schema| (self.rules.matches_table_name)(own_schema, schema))
    }
}

impl Database {
    /// Resolves `name` leniently, as for a name that a scenario gives outside SQL.
    pub fn find_table(&self, name: &TableName) -> Option<TableId> {
        self.resolve_table(name, Strictness::Lenient).ok()
    }

    /// Resolves `name` in the current connection's session.
    pub fn resolve_table(&self, name: &TableName, strictness: Strictness) -> Result<TableId, StatementError> {
        match self.resolve_name(name, strictness, self.list_named_tables(&name.name))[..] {
            [table_id] => Ok(table_id),
            [] => Err(StatementError::NoSuchTable(name.clone())),
            _ if strictness == Strictness::Lenient
                && let Some(table_id) = self.find_displayed_table(name) =>
            {
                Ok(table_id)
            }
            [table_id, ..] if strictness == Strictness::Lenient && self.takes_first_match => Ok(table_id),
            _ => Err(StatementError::Catalog(CatalogError::AmbiguousTable(name.clone()))),
        }
    }

    /// Finds the table that reports and views call `name`, whatever the session's settings.
    pub(crate) fn find_displayed_table(&self, name: &TableName) -> Option<TableId> {
        self.iter_tables_named(&name.name).find(|&table_id| self.table(table_id).definition().name == *name)
    }

    /// Finds the table whose stored name is exactly `sql_name`. A temporary table takes precedence if `prefers_temporary`.
    pub(crate) fn find_stored_table(&self, sql_name: &TableName, prefers_temporary: bool) -> Option<TableId> {
        let is_match =
            |object: &NamedObject<'_>| object.sql_name == sql_name && object.namespace_id == self.namespace_id;
        let matches = self.list_named_tables(&sql_name.name).into_iter().filter(|(_, object)| is_match(object));
        matches.min_by_key(|(_, object)| object.is_temporary != prefers_temporary).map(|(id, _)| id)
    }

    pub(super) fn describe_table(&self, table_id: TableId) -> NamedObject<'_> {
        let definition = self.table(table_id).definition();
        NamedObject {
            sql_name: &definition.sql_name,
            namespace_id: self.get_relation(table_id).namespace_id,
            is_temporary: definition.declaration.durability == Durability::Temporary,
            rules: definition.sql_mode.names(),
        }
    }

    /// A name that resolves to `table_id` under any search path.
    pub(crate) fn get_qualified_name(&self, table_id: TableId) -> TableName {
        let object = self.describe_table(table_id);
        TableName { schema: object.get_schema().map(str::to_owned), name: object.sql_name.name.clone() }
    }

    /// Adds the names of `table_id` and of its indexes to the name index.
    pub(super) fn register_names(&mut self, table_id: TableId) {
        let table = &self.tables[table_id.index()];
        for name in [&table.definition().name, &table.definition().sql_name] {
            self.name_index.insert(&name.name, NameOwner::Table(table.relation_id));
        }
        table.iter_index_names().for_each(|name| self.name_index.insert(name, NameOwner::Index(table.relation_id)));
    }

    /// The existing tables, other than client-side ones, that may be called `name`.
    fn iter_tables_named(&self, name: &str) -> impl Iterator<Item = TableId> {
        let table_ids = self.name_index.get(name).iter().filter_map(|owner| match owner {
            NameOwner::Table(relation_id) => Some(self.get_table_id(*relation_id)),
            _ => None,
        });
        table_ids.filter(|&table_id| self.table(table_id).exists && !self.table(table_id).is_client_side)
    }

    /// Whether the table exists, and is not a temporary table of another session.
    fn is_visible(&self, table_id: TableId) -> bool {
        let table = self.table(table_id);
        table.exists && table.session.is_none_or(|session| session == self.current_connection)
    }

    fn list_named_tables(&self, name: &str) -> Vec<(TableId, NamedObject<'_>)> {
        let table_ids = self.iter_tables_named(name).filter(|&table_id| self.is_visible(table_id));
        table_ids.map(|table_id| (table_id, self.describe_table(table_id))).collect()
    }

    /// Each visible index that may be called `name`, with its table and its qualified name.
    fn list_named_indexes(&self, name: &str) -> Vec<(TableId, TableName)> {
        let table_ids = self.name_index.get(name).iter().filter_map(|owner| match owner {
            NameOwner::Index(relation_id) => Some(self.get_table_id(*relation_id)),
            _ => None,
        });
        let find_index = |table_id: TableId| {
            let table = self.table(table_id);
            let names = table.iter_index_names().filter(|other| is_same_name(other, name));
            let name = names.min_by_key(|other| *other != name)?.clone();
            Some((table_id, TableName { schema: table.definition().sql_name.schema.clone(), name }))
        };
        table_ids.filter(|&table_id| self.is_visible(table_id)).filter_map(find_index).collect()
    }

    /// Returns the ids of the `candidates` that match `name` best. More than one means that it is ambiguous.
    pub(super) fn resolve_name<Id: Copy>(
        &self,
        name: &TableName,
        strictness: Strictness,
        candidates: Vec<(Id, NamedObject<'_>)>,
    ) -> Vec<Id> {
        let list_best = |rank_object: &dyn Fn(NamedObject<'_>) -> Option<usize>| {
            let best_rank = candidates.iter().filter_map(|(_, object)| rank_object(*object)).min();
            let best = candidates.iter().filter(|(_, object)| best_rank.is_some() && rank_object(*object) == best_rank);
            Vec::from_iter(best.map(|(id, _)| *id))
        };
        let matches = list_best(&|object| self.rank_object(object, name, object.rules.matches_table_name));
        if !matches.is_empty() || strictness == Strictness::Strict {
            return matches;
        }
        list_best(&|object| {
            self.rank_object(object, name, is_same_name).or(object.sql_name.matches(name).then_some(usize::MAX))
        })
    }

    /// How well `object` matches `name`: the lower the better, and `None` if it does not.
    fn rank_object(&self, object: NamedObject<'_>, name: &TableName, matches: fn(&str, &str) -> bool) -> Option<usize> {
        if object.namespace_id != self.namespace_id || !matches(&object.sql_name.name, &name.name) {
            return None;
        }
        match (object.rules.schemas, name.schema.as_deref(), object.get_schema()) {
            (SchemaRule::SelectedDatabase, requested, schema) => {
                let requested = requested.or(self.get_default_database()).filter(|name| !self.is_initial_schema(name));
                (requested == schema).then_some(usize::from(!object.is_temporary))
            }
            (_, Some(requested), Some(schema)) => matches(requested, schema).then_some(1),
            (SchemaRule::SearchPath { default_schema }, None, Some(schema)) => {
                let index = self.list_search_path(default_schema).iter().position(|listed| matches(listed, schema));
                index.map(|index| index + 1).or(object.is_temporary.then_some(0))
            }
            (_, None, _) if object.is_temporary => Some(0),
            (_, None, schema) => match (self.get_default_database(), schema) {
                (Some(default_database), Some(schema)) => matches(default_database, schema).then_some(1),
                (None, None) => Some(1),
                _ => Some(2),
            },
            (_, Some(_), None) => Some(2 + usize::from(object.is_temporary)),
        }
    }

    fn list_search_path(&self, default_schema: &'static str) -> Vec<&str> {
        let search_path = self.get_setting("search_path");
        search_path.map_or(vec![default_schema], |schemas| schemas.iter().map(String::as_str).collect())
    }

    pub(crate) fn get_default_database(&self) -> Option<&str> {
        self.get_setting(DEFAULT_DATABASE_SETTING)?.first().map(String::as_str)
    }

    /// Returns the stored name of a new permanent object called `name`. A lenient statement creates its schema.
    pub(crate) fn qualify_new_name(
        &mut self,
        name: &TableName,
        rules: &NameRules,
        strictness: Strictness,
    ) -> Result<TableName, CatalogError> {
        let is_strict = strictness == Strictness::Strict;
        let schema = match (rules.schemas, &name.schema) {
            (SchemaRule::DefaultDatabase, schema) => schema.as_deref().or(self.get_default_database()),
            (SchemaRule::SelectedDatabase, schema) => {
                let schema = match schema.as_deref().or(self.get_default_database()).map(str::to_owned) {
                    None => None,
                    Some(schema) if schema.is_empty() => return Err(CatalogError::NoSchemaSelected),
                    Some(schema) if is_strict || self.is_initial_schema(&schema) => {
                        self.resolve_schema(&schema, rules)?
                    }
                    Some(schema) => {
                        self.set_schema_exists(&schema, true);
                        Some(schema)
                    }
                };
                return Ok(TableName { schema, name: name.name.clone() });
            }
            (_, Some(schema)) if is_strict && !self.has_schema(schema, rules) => {
                return Err(CatalogError::NoSuchSchema(schema.clone()));
            }
            (_, Some(schema)) => {
                self.set_schema_exists(schema, true);
                Some(schema.as_str())
            }
            (SchemaRule::SearchPath { default_schema }, None) => {
                let search_path = self.list_search_path(default_schema);
                match search_path.into_iter().find(|schema| self.has_schema(schema, rules)) {
                    None if is_strict => return Err(CatalogError::NoSchemaSelected),
                    schema => schema.filter(|schema| *schema != default_schema),
                }
            }
        };
        Ok(TableName { schema: schema.map(str::to_owned), name: name.name.clone() })
    }

    /// Whether a table with the stored name `sql_name` exists, among the temporary tables or among the others.
    pub(crate) fn has_table(&self, sql_name: &TableName, is_temporary: bool, rules: &'static NameRules) -> bool {
        let object = NamedObject { sql_name, namespace_id: self.namespace_id, is_temporary, rules };
        self.list_named_tables(&sql_name.name).iter().any(|(_, table)| table.collides_with(object))
    }

    /// Whether an object of `kind` has the stored name `sql_name`.
    pub(crate) fn has_object(&self, kind: ObjectKind, sql_name: &TableName, rules: &'static NameRules) -> bool {
        let object = NamedObject { sql_name, namespace_id: self.namespace_id, is_temporary: false, rules };
        self.list_named_objects(kind, &sql_name.name).iter().any(|(_, other)| other.collides_with(object))
    }

    /// Whether a sequence or an index has the stored name `sql_name`. They share one namespace with tables.
    pub(crate) fn has_sequence_or_index(
        &self,
        sql_name: &TableName,
        is_temporary: bool,
        rules: &'static NameRules,
    ) -> bool {
        let object = NamedObject { sql_name, namespace_id: self.namespace_id, is_temporary, rules };
        let is_colliding_index = |(table_id, sql_name): &(TableId, TableName)| {
            NamedObject { sql_name, ..self.describe_table(*table_id) }.collides_with(object)
        };
        self.list_named_sequences(&sql_name.name).iter().any(|(_, sequence)| sequence.collides_with(object))
            || self.list_named_indexes(&sql_name.name).iter().any(is_colliding_index)
    }

    /// Resolves the index `name`, and returns its table and its stored name.
    pub(crate) fn resolve_index(&self, name: &TableName, strictness: Strictness) -> Option<(TableId, String)> {
        let indexes = self.list_named_indexes(&name.name);
        let candidates = indexes
            .iter()
            .enumerate()
            .map(|(index, (table_id, sql_name))| (index, NamedObject { sql_name, ..self.describe_table(*table_id) }));
        let (table_id, sql_name) = &indexes[*self.resolve_name(name, strictness, candidates.collect()).first()?];
        Some((*table_id, sql_name.name.clone()))
    }

    /// Changes the table's indexes that reject no row, as part of the current transaction.
    pub(crate) fn change_plain_indexes(&mut self, table_id: TableId, change: impl FnOnce(&mut Vec<PlainIndex>)) {
        let previous = self.table(table_id).plain_indexes.clone();
        change(&mut self.table_mut(table_id).plain_indexes);
        self.register_names(table_id);
        self.log_catalog_undo(CatalogUndo::PlainIndexes { table_id, previous });
    }

    pub(crate) fn list_schema_sequences(&self, schema: &str) -> Vec<usize> {
        let indexes = self.iter_sequences().map(|(index, _)| index);
        indexes.filter(|&index| self.describe_sequence(index).is_in_schema(schema)).collect()
    }

    pub(crate) fn list_schema_tables(&self, schema: &str) -> Vec<TableId> {
        let mut table_ids = self.list_database_tables(self.namespace_id);
        table_ids.retain(|&table_id| {
            let object = self.describe_table(table_id);
            let is_initial = object.rules.schemas == SchemaRule::SelectedDatabase && self.is_initial_schema(schema);
            self.is_visible(table_id)
                && if is_initial {
                    object.get_schema().is_none() && self.has_schema(schema, object.rules)
                } else {
                    object.is_in_schema(schema)
                }
        });
        table_ids
    }

    pub(crate) fn list_schema_objects(&self, schema: &str) -> Vec<ObjectId> {
        self.iter_objects()
            .filter(|(_, object)| object.to_named_object().is_in_schema(schema))
            .map(|(id, _)| id)
            .collect()
    }
}
