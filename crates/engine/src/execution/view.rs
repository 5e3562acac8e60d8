//! Views. Each is recorded with its query's text and with the tables and views that it depends on.

use super::execute::{CommandTag, ExecutionError, Executor};
use crate::catalog::{Rejection, StatementError};
use crate::sql::{
    Alteration, CreateView, ObjectKind, Query, Statement, StatementKind, Strictness, TableName, Unchecked,
};
use crate::storage::{DEFAULT_DATABASE_SETTING, Dependency, ObjectDefinition, ObjectId, TableId, View};

impl Executor<'_> {
    pub(super) fn create_view(&mut self, statement: &CreateView, line: u32) -> Result<(), ExecutionError> {
        let tracks_dependencies = self.sql_mode.tables().tracks_view_dependencies;
        self.check_tables_exist(&statement.sources, line)?;
        let find_dependency = |name: &TableName| match self.database.resolve_table(name, self.strictness) {
            Ok(table_id) => Some(Dependency::Table(self.database.table(table_id).relation_id)),
            Err(_) => self.database.resolve_object(ObjectKind::View, name, self.strictness).map(Dependency::View),
        };
        let dependencies =
            statement.sources.iter().filter(|_| tracks_dependencies).filter_map(find_dependency).collect();
        let &CreateView { ref columns, ref query, is_materialized, is_temporary, .. } = statement;
        let name_context = statement.sources.iter().any(|name| name.schema.is_none()).then(|| self.get_name_context());
        let view = View {
            name_context,
            columns: columns.clone(),
            query: query.clone(),
            is_materialized,
            is_stale: false,
            is_temporary,
            dependencies,
        };
        if self.strictness == Strictness::Strict
            && let Some(query) = self.parse_query_text(query, line)
        {
            self.check_query(&query)?;
        }
        let sql_name = if is_temporary { statement.name.clone() } else { self.qualify_new_name(&statement.name)? };
        let rules = self.sql_mode.names();
        let exists = !is_temporary && self.database.has_object(ObjectKind::View, &sql_name, rules);
        let is_replaceable = statement.replaces || self.strictness == Strictness::Lenient;
        match self.database.resolve_object(ObjectKind::View, &sql_name, self.strictness).filter(|_| exists) {
            Some(_) if statement.if_not_exists => {}
            Some(view_id) if is_replaceable => {
                self.database.change_object(view_id, |object| object.definition = ObjectDefinition::View(view))
            }
            _ if self.strictness == Strictness::Strict
                && (exists || self.database.has_table(&sql_name, is_temporary, rules)) =>
            {
                return Err(self.build_statement_error(StatementError::TableExists(sql_name)));
            }
            _ => self.database.create_object(sql_name, ObjectDefinition::View(view), self.sql_mode),
        }
        Ok(())
    }

    fn get_name_context(&self) -> Vec<String> {
        ["search_path", DEFAULT_DATABASE_SETTING]
            .map(|name| self.database.get_setting(name).unwrap_or_default())
            .concat()
    }

    fn parse_query_text(&self, text: &str, line: u32) -> Option<Box<Query>> {
        match crate::sql::parse_from(text, self.sql_mode, line).ok()?.pop()? {
            Statement { kind: StatementKind::Query(query), unchecked, .. } if unchecked.is_empty() => {
                Some(query).filter(|query| query.is_read_only())
            }
            _ => None,
        }
    }

    /// `None` if running the text of the query now might not yield the view's rows.
    pub(super) fn parse_view_query(&self, view: &View, line: u32) -> Option<Box<Query>> {
        let has_same_context = view.name_context.as_ref().is_none_or(|context| *context == self.get_name_context());
        (has_same_context && !view.is_stale && !view.is_materialized)
            .then(|| self.parse_query_text(&view.query, line))?
    }

    /// Notes that a wildcard in a query that reads `table_id` no longer stands for the view's columns.
    pub(super) fn mark_wildcard_views_stale(&mut self, table_id: TableId) {
        let mut view_ids = self.list_table_views(table_id);
        view_ids.retain(|&id| self.database.object(id).as_view().is_some_and(|view| view.query.contains('*')));
        self.mark_stale(view_ids);
    }

    /// Drops `view_ids` and each view that depends on one of them.
    pub(super) fn drop_views(&mut self, mut view_ids: Vec<ObjectId>) {
        while let Some(view_id) = view_ids.pop() {
            self.database.change_object(view_id, |object| object.is_dropped = true);
            view_ids.extend(self.database.list_dependent_views(Dependency::View(view_id)));
        }
    }

    pub(super) fn list_table_views(&self, table_id: TableId) -> Vec<ObjectId> {
        self.database.list_dependent_views(Dependency::Table(self.database.table(table_id).relation_id))
    }

    /// Notes that the names in the queries that read `table_id` may no longer resolve.
    pub(super) fn mark_views_stale(&mut self, table_id: TableId) {
        self.mark_stale(self.list_table_views(table_id));
    }

    pub(super) fn mark_stale(&mut self, view_ids: Vec<ObjectId>) {
        for view_id in view_ids {
            self.database.change_object(view_id, |object| {
                if let ObjectDefinition::View(view) = &mut object.definition {
                    view.is_stale = true;
                }
            });
        }
    }

    /// Records an unchecked item if a view may read the column `name` of `table_id`, which is dropped or converted.
    pub(super) fn record_dependent_views(&mut self, table_id: TableId, name: &str) {
        let may_read = |view: &View| {
            let mut words = view.query.split(|character: char| !character.is_alphanumeric() && character != '_');
            view.is_stale
                || view.query.contains('*')
                || view.query.contains(&format!("\"{name}\""))
                || words.any(|word| word.eq_ignore_ascii_case(name))
        };
        let mut views = self.list_table_views(table_id).into_iter().map(|id| self.database.object(id));
        if let Some(object) = views.find(|object| object.as_view().is_some_and(may_read)) {
            let reason =
                format!("The view {} may depend on the column {name}, which is not simulated.", object.sql_name);
            self.database.record_unchecked(Unchecked::new(reason).with_table(&self.get_definition(table_id).name));
        }
    }

    /// Responds to a statement whose target is a view or a sequence instead of a table. `None` for any other.
    pub(super) fn intercept_view_target(
        &mut self,
        statement: &Statement,
    ) -> Option<(CommandTag, Result<usize, ExecutionError>)> {
        let name = statement.kind.get_target_table()?;
        let kind = match self.database.find_view(name, self.strictness) {
            Some(_) => ObjectKind::View,
            None => self.database.resolve_sequence(name, self.strictness).map(|_| ObjectKind::Sequence)?,
        };
        self.database.resolve_table(name, self.strictness).err()?;
        let is_inert = |change: &Alteration| {
            !matches!(change, Alteration::Rename(_) | Alteration::SetSchema(_) | Alteration::RenameColumn { .. })
        };
        Some(match &statement.kind {
            StatementKind::CreateIndex(_) if kind == ObjectKind::View => (CommandTag::Utility("CREATE INDEX"), Ok(0)),
            StatementKind::AlterTable { changes, .. } if changes.iter().all(is_inert) => (CommandTag::Alter, Ok(0)),
            StatementKind::DropTable { .. } | StatementKind::Truncate { .. } => {
                (CommandTag::Drop, Err(self.build_rejection(Rejection::WrongObjectKind, &[&name.name, "table"])))
            }
            _ => {
                let reason = format!("Changing the {} {name} as if it were a table is not simulated.", kind.get_name());
                self.database.record_unchecked(Unchecked::new(reason).with_line(statement.position.line));
                (CommandTag::Unchecked, Ok(0))
            }
        })
    }
}
