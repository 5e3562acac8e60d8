//! The databases of one server. Each is a namespace for schemas and their objects; all share the storage and undo log.

use std::collections::BTreeMap;

use super::Database;
use super::undo_log::CatalogUndo;
use crate::catalog::{CatalogError, NameRules, SchemaRule};

/// The database in which each session starts, then the templates that every server has.
const INITIAL_DATABASES: [&str; 2] = ["postgres", "template1"];

/// A database's index on its server. The default is the database in which each session starts.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct NamespaceId(usize);

#[derive(Debug, Clone)]
pub(super) struct Namespace {
    name: String,
    is_dropped: bool,
    /// Whether each schema that was ever created or dropped exists.
    pub schemas: BTreeMap<String, bool>,
    /// The name of the default collation of each schema that declares one. That of the initial schema has an empty name.
    schema_collations: BTreeMap<String, String>,
    /// Under `SchemaRule::SelectedDatabase`, the name by which a statement has called the initial schema.
    initial_schema: Option<String>,
    /// The defaults that ALTER DATABASE … SET gives to later sessions.
    settings: BTreeMap<String, Option<Vec<String>>>,
}

impl Namespace {
    fn new(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            is_dropped: false,
            schemas: BTreeMap::new(),
            schema_collations: BTreeMap::new(),
            initial_schema: None,
            settings: BTreeMap::new(),
        }
    }

    pub fn list_initial() -> Vec<Self> {
        INITIAL_DATABASES.map(Self::new).into()
    }
}

impl Database {
    pub(crate) fn get_namespace_id(&self) -> NamespaceId {
        self.namespace_id
    }

    /// The name of the database that the session is connected to.
    pub fn get_database_name(&self) -> &str {
        &self.namespaces[self.namespace_id.0].name
    }

    pub(crate) fn find_database(&self, name: &str) -> Option<NamespaceId> {
        self.namespaces.iter().position(|namespace| !namespace.is_dropped && namespace.name == name).map(NamespaceId)
    }

    /// Starts a session in the database `name`, with its default settings. Returns false if it does not exist.
    pub(crate) fn select_database(&mut self, name: &str) -> bool {
        self.find_database(name).map(|namespace_id| self.enter_namespace(namespace_id)).is_some()
    }

    pub(super) fn enter_namespace(&mut self, namespace_id: NamespaceId) {
        self.namespace_id = namespace_id;
        self.session_defaults = self.namespaces[namespace_id.0].settings.clone();
    }

    /// No rollback undoes this, since it cannot be part of a transaction.
    pub(crate) fn create_database(&mut self, name: &str) {
        self.namespaces.push(Namespace::new(name));
    }

    /// The caller drops the database's tables. No rollback undoes this.
    pub(crate) fn drop_database(&mut self, namespace_id: NamespaceId) {
        self.namespaces[namespace_id.0].is_dropped = true;
    }

    pub(crate) fn rename_database(&mut self, namespace_id: NamespaceId, name: &str) {
        self.namespaces[namespace_id.0].name = name.to_owned();
    }

    /// Sets the value that the setting `name` has in each later session of a database. `None` removes it.
    pub(crate) fn set_database_default(&mut self, namespace_id: NamespaceId, name: &str, values: Option<Vec<String>>) {
        self.namespaces[namespace_id.0].settings.insert(name.to_owned(), values);
    }

    pub(crate) fn has_schema(&self, name: &str, rules: &NameRules) -> bool {
        let is_default = matches!(rules.schemas, SchemaRule::SearchPath { default_schema } if default_schema == name);
        let is_default = is_default || self.namespaces[self.namespace_id.0].initial_schema.as_deref() == Some(name);
        self.namespaces[self.namespace_id.0].schemas.get(name).copied().unwrap_or(is_default)
    }

    /// Whether `name` can be that of the schema in which a session starts. The job was run with some name for it, so the first
    /// unknown name is taken for that, unless the job has created a schema of its own.
    pub(crate) fn is_initial_schema(&self, name: &str) -> bool {
        let Namespace { schemas, initial_schema, .. } = &self.namespaces[self.namespace_id.0];
        !schemas.contains_key(name)
            && initial_schema.as_ref().map_or_else(|| !schemas.values().any(|&exists| exists), |own| own == name)
    }

    /// Returns the schema that objects of the database `name` have, which is `None` for the initial one.
    pub(crate) fn resolve_schema(&mut self, name: &str, rules: &NameRules) -> Result<Option<String>, CatalogError> {
        if self.is_initial_schema(name) {
            self.namespaces[self.namespace_id.0].initial_schema = Some(name.to_owned());
            return Ok(None);
        }
        self.has_schema(name, rules)
            .then(|| Some(name.to_owned()))
            .ok_or_else(|| CatalogError::NoSuchSchema(name.to_owned()))
    }

    pub(crate) fn get_schema_collation(&self, schema: Option<&str>) -> Option<&str> {
        self.namespaces[self.namespace_id.0].schema_collations.get(schema.unwrap_or_default()).map(String::as_str)
    }

    /// No rollback undoes this.
    pub(crate) fn set_schema_collation(&mut self, schema: Option<&str>, collation_name: Option<String>) {
        let collations = &mut self.namespaces[self.namespace_id.0].schema_collations;
        let key = schema.unwrap_or_default().to_owned();
        match collation_name {
            Some(name) => collations.insert(key, name),
            None => collations.remove(&key),
        };
    }

    /// The name of the default character set of the selected database.
    pub(crate) fn get_default_character_set(&self) -> &str {
        let schema = self.get_default_database().filter(|name| !self.is_initial_schema(name));
        self.get_schema_collation(schema).and_then(|name| name.split('_').next()).unwrap_or("utf8mb4")
    }

    /// Creates or drops a schema, as part of the current transaction.
    pub(crate) fn set_schema_exists(&mut self, name: &str, exists: bool) {
        let previous = self.get_schemas_mut().insert(name.to_owned(), exists);
        self.log_catalog_undo(CatalogUndo::Schema { name: name.to_owned(), previous });
    }

    pub(super) fn get_schemas_mut(&mut self) -> &mut BTreeMap<String, bool> {
        &mut self.namespaces[self.namespace_id.0].schemas
    }
}
