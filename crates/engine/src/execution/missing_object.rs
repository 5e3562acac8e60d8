//! Recognizes a DROP of something that does not exist. Many scripts begin with one, and expect its error.

use crate::catalog::SqlMode;
use crate::sql::{Alteration, CatalogAction, ColumnChange, SequenceStatement, Statement, StatementKind, Strictness};
use crate::storage::Database;

impl Database {
    /// Whether all that `statement` does is to drop objects which do not exist.
    pub(crate) fn drops_missing_object(&self, statement: &Statement, sql_mode: SqlMode) -> bool {
        self.is_drop_of_missing_object(&statement.kind, statement.strictness, sql_mode)
    }

    pub(super) fn is_drop_of_missing_object(
        &self,
        kind: &StatementKind,
        strictness: Strictness,
        sql_mode: SqlMode,
    ) -> bool {
        let find_table = |name| self.resolve_table(name, strictness).ok();
        match kind {
            StatementKind::DropObjects(drops) => {
                drops.iter().all(|kind| self.is_drop_of_missing_object(kind, strictness, sql_mode))
            }
            StatementKind::DropTable { table, .. } | StatementKind::DropIndex { table, .. } => {
                find_table(table).is_none()
            }
            StatementKind::DropNamedIndex { name, .. } => self.resolve_index(name, strictness).is_none(),
            StatementKind::DropSchema { name, .. } => !self.has_schema(name, sql_mode.names()),
            StatementKind::Sequence(statement) => {
                matches!(&**statement, SequenceStatement::Drop { name, .. } if self.resolve_sequence(name, strictness).is_none())
            }
            StatementKind::Catalog(statement) => match &statement.action {
                CatalogAction::DropDatabase { name, .. } => self.find_database(name).is_none(),
                CatalogAction::Drop { kind, names, .. } => names
                    .iter()
                    .all(|name| self.resolve_object(*kind, name, strictness).is_none() && find_table(name).is_none()),
                CatalogAction::DropFromTable { .. } | CatalogAction::DropTrigger { .. } => true,
                _ => false,
            },
            StatementKind::AlterTable { table, changes, .. } => {
                changes.iter().all(|change| match (change, find_table(table)) {
                    (Alteration::DropConstraint { name, .. }, Some(table_id)) => {
                        let definition = self.table(table_id).definition();
                        !definition.iter_constraint_names().any(|other| other == name)
                            && definition
                                .pin_declaration()
                                .columns
                                .iter()
                                .all(|column| column.not_null_name.as_ref() != Some(name))
                    }
                    (
                        Alteration::DropConstraint { .. }
                        | Alteration::AlterColumn { change: ColumnChange::DropDefault, .. },
                        None,
                    ) => true,
                    _ => false,
                })
            }
            _ => false,
        }
    }
}
