//! The objects of a schema that hold no rows: types, views, routines and extensions.

use super::names::{NameOwner, NamedObject};
use super::undo_log::CatalogUndo;
use super::{Database, NamespaceId, RelationId};
use crate::catalog::SqlMode;
use crate::sql::{ObjectKind, Strictness, TableName, UserType};

/// An object's index in its database. Dropped objects keep theirs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ObjectId(pub(crate) usize);

#[derive(Debug, Clone)]
pub struct CatalogObject {
    pub sql_name: TableName,
    pub definition: ObjectDefinition,
    pub is_dropped: bool,
    namespace_id: NamespaceId,
    sql_mode: SqlMode,
}

#[derive(Debug, Clone)]
pub enum ObjectDefinition {
    Type(UserType),
    View(View),
    /// Only its name is known.
    Recorded(ObjectKind),
}

#[derive(Debug, Clone)]
pub struct View {
    /// The names that replace those of the query's leading columns.
    pub columns: Vec<String>,
    pub query: String,
    pub is_materialized: bool,
    /// Whether `query` no longer states what the view reads, because a table has been renamed or has changed its columns.
    pub is_stale: bool,
    pub is_temporary: bool,
    /// The search path and default database under which `query` was written. `None` if it qualifies each name.
    pub name_context: Option<Vec<String>>,
    pub dependencies: Vec<Dependency>,
}

/// A table or view that a view reads.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dependency {
    Table(RelationId),
    View(ObjectId),
}

impl CatalogObject {
    pub fn get_kind(&self) -> ObjectKind {
        match &self.definition {
            ObjectDefinition::Type(_) => ObjectKind::Type,
            ObjectDefinition::View(_) => ObjectKind::View,
            ObjectDefinition::Recorded(kind) => *kind,
        }
    }

    pub fn as_view(&self) -> Option<&View> {
        if let ObjectDefinition::View(view) = &self.definition { Some(view) } else { None }
    }

    pub fn as_type(&self) -> Option<&UserType> {
        if let ObjectDefinition::Type(user_type) = &self.definition { Some(user_type) } else { None }
    }

    pub(super) fn to_named_object(&self) -> NamedObject<'_> {
        NamedObject {
            sql_name: &self.sql_name,
            namespace_id: self.namespace_id,
            is_temporary: self.as_view().is_some_and(|view| view.is_temporary),
            rules: self.sql_mode.names(),
        }
    }
}

impl Database {
    pub(crate) fn object(&self, object_id: ObjectId) -> &CatalogObject {
        &self.objects[object_id.0]
    }

    pub(super) fn object_mut(&mut self, object_id: ObjectId) -> &mut CatalogObject {
        &mut self.objects[object_id.0]
    }

    /// The objects that exist in the current database.
    pub(crate) fn iter_objects(&self) -> impl Iterator<Item = (ObjectId, &CatalogObject)> {
        let objects = self.objects.iter().enumerate().map(|(index, object)| (ObjectId(index), object));
        objects.filter(|(_, object)| !object.is_dropped && object.namespace_id == self.get_namespace_id())
    }

    pub(crate) fn create_object(&mut self, sql_name: TableName, definition: ObjectDefinition, sql_mode: SqlMode) {
        let namespace_id = self.get_namespace_id();
        self.objects.push(CatalogObject { sql_name, definition, is_dropped: true, namespace_id, sql_mode });
        self.change_object(ObjectId(self.objects.len() - 1), |object| object.is_dropped = false);
    }

    /// Applies `change` as part of the current transaction.
    pub(crate) fn change_object(&mut self, object_id: ObjectId, change: impl FnOnce(&mut CatalogObject)) {
        let previous = Box::new(self.object(object_id).clone());
        change(self.object_mut(object_id));
        self.name_index.insert(&self.objects[object_id.0].sql_name.name, NameOwner::Object(object_id));
        self.log_catalog_undo(CatalogUndo::Object { object_id, previous });
    }

    pub(crate) fn resolve_object(
        &self,
        kind: ObjectKind,
        name: &TableName,
        strictness: Strictness,
    ) -> Option<ObjectId> {
        self.resolve_name(name, strictness, self.list_named_objects(kind, &name.name)).pop()
    }

    /// Finds the view or materialized view `name`.
    pub(crate) fn find_view(&self, name: &TableName, strictness: Strictness) -> Option<&View> {
        self.object(self.resolve_object(ObjectKind::View, name, strictness)?).as_view()
    }

    /// The views that read `dependency` directly.
    pub(crate) fn list_dependent_views(&self, dependency: Dependency) -> Vec<ObjectId> {
        let is_dependent = |view: &View| view.dependencies.contains(&dependency);
        self.iter_objects().filter(|(_, object)| object.as_view().is_some_and(is_dependent)).map(|(id, _)| id).collect()
    }

    /// Whether the current database has an extension, which may have created any object.
    pub(crate) fn has_extension(&self) -> bool {
        self.iter_objects().any(|(_, object)| object.get_kind() == ObjectKind::Extension)
    }

    /// The existing objects of `kind` that may be called `name`, in any database and schema.
    pub(super) fn list_named_objects(&self, kind: ObjectKind, name: &str) -> Vec<(ObjectId, NamedObject<'_>)> {
        let get_object = |owner: &NameOwner| {
            let &NameOwner::Object(object_id) = owner else { return None };
            let object = self.object(object_id);
            (!object.is_dropped && object.get_kind() == kind).then(|| (object_id, object.to_named_object()))
        };
        self.name_index.get(name).iter().filter_map(get_object).collect()
    }
}
