//! Every check that can reject a task before it sends a record.

use super::state::RestartLog;
use super::{BulkTask, Import, Restart, TargetTables};
use crate::catalog::{KeyRole, StatementError, TableDefinition};
use crate::dialect::teradata::{LoadLock, LoadProtocol, LockPhase};
use crate::loaders::common::teradata_dml::names_primary_index;
use crate::loaders::common::teradata_load::auxiliary_table::find_reserved_column;
use crate::sql::Strictness;
use crate::storage::{Database, Table, TableId};
use crate::trace::Operation;

impl BulkTask {
    /// Returns the target tables, after checking that the statements suit them.
    pub(super) fn resolve_targets(&self, database: &Database) -> Result<Vec<TableId>, StatementError> {
        let resolve = |tables: &TargetTables| database.resolve_table(&tables.target, Strictness::Lenient);
        let targets = self.tables.iter().map(resolve).collect::<Result<Vec<_>, _>>()?;
        for spec in self.imports.iter().flat_map(|import| &import.statements).map(|statement| &statement.spec) {
            let table_id = spec.resolve_table(database)?;
            let table = database.table(table_id).definition();
            let finds_rows = spec.operation != Operation::Insert && !self.uses_extended_protocol(table);
            let problem = match &spec.script {
                _ if !targets.contains(&table_id) => "is not among its targets",
                _ if self.protocol == LoadProtocol::FastLoad && spec.operation != Operation::Insert => {
                    "it can only insert into"
                }
                Some(script) if finds_rows && !names_primary_index(script, table) => {
                    "has a primary index that the WHERE clause does not name in full"
                }
                _ => continue,
            };
            return Err(self.build_target_error(table, problem));
        }
        Ok(targets)
    }

    /// Returns whether the task restarts an earlier one, or the error with which the database refuses it.
    pub(super) fn check_locks(&self, database: &Database, targets: &[TableId]) -> Result<bool, StatementError> {
        let tables = Vec::from_iter(targets.iter().map(|&target| database.table(target)));
        let first_lock = tables[0].get_persistent_lock::<LoadLock>();
        let exists = |name| database.find_table(name).is_some();
        let own_tables = self.tables.iter().flat_map(|tables| tables.iter_auxiliary());
        let is_logged = self.log_table.as_ref().map_or(first_lock.is_some(), exists);
        let is_restart = match self.restart {
            Restart::Never => false,
            Restart::IfLogged => is_logged,
            Restart::Override => is_logged || first_lock.is_some_and(|lock| lock.phase == LockPhase::Application),
        };
        if is_restart && !own_tables.clone().all(exists) {
            return Err(StatementError::AuxiliaryTableMissing);
        }
        let log_table = self.log_table.iter().filter(|_| !self.shares_log_table);
        if !is_restart && let Some(name) = own_tables.chain(log_table).find(|name| exists(name)) {
            return Err(StatementError::TableExists(name.clone()));
        }
        for table in tables {
            let name = &table.definition().name;
            match table.get_persistent_lock::<LoadLock>() {
                Some(lock) if !is_restart || lock.phase == LockPhase::Restoration || lock.protocol != self.protocol => {
                    return Err(lock.build_access_error(name));
                }
                Some(_) => {}
                None if is_restart => return Err(StatementError::NotBeingMultiLoaded(name.clone())),
                None if let Some(feature) = self.find_unsupported_feature(table) => {
                    return Err(self.build_target_error(table.definition(), &feature));
                }
                None => {}
            }
        }
        Ok(is_restart)
    }

    /// Returns all imports of the task that this one restarts, with this task's own in place of the unfinished ones.
    pub(super) fn merge_imports(&self, log: &RestartLog, is_applying: bool) -> Result<Vec<Import>, StatementError> {
        let (paused_imports, stopped_imports) = log.imports.split_at(log.paused_import_count);
        if self.imports.is_empty() || (is_applying && stopped_imports.is_empty()) {
            return Ok(log.imports.clone());
        }
        let is_same_import = |(stopped, own): (&Import, &Import)| {
            stopped.get_source() == own.get_source() && stopped.statements.len() == own.statements.len()
        };
        let is_same_task = stopped_imports.len() == self.imports.len()
            && stopped_imports.iter().zip(&self.imports).all(is_same_import);
        if stopped_imports.is_empty() || is_same_task {
            return Ok([paused_imports, &self.imports].concat());
        }
        let sources = Vec::from_iter(stopped_imports.iter().map(Import::get_source));
        Err(StatementError::Other(format!("The stopped job was reading {}.", sources.join(", "))))
    }

    pub(super) fn uses_extended_protocol(&self, table: &TableDefinition) -> bool {
        self.protocol == LoadProtocol::MultiLoad && find_extended_protocol_feature(table).is_some()
    }

    fn build_target_error(&self, table: &TableDefinition, problem: &str) -> StatementError {
        StatementError::Other(format!("{} cannot load {}, which {problem}.", self.program_name, table.name))
    }

    /// Describes the first property of `table` that the protocol does not support.
    fn find_unsupported_feature(&self, table: &Table) -> Option<String> {
        let definition = table.definition();
        let has_secondary_index = table.dependent_structures.non_unique_index_count > 0
            || definition.keys.iter().any(|key| key.role == KeyRole::Secondary);
        let feature = match self.protocol {
            _ if definition.declaration.is_column_partitioned => "is column-partitioned",
            LoadProtocol::FastLoad if table.live_row_count() > 0 => "is not empty",
            LoadProtocol::FastLoad if has_secondary_index => "has a secondary index",
            LoadProtocol::FastLoad if !definition.foreign_keys.is_empty() => "has a foreign key",
            LoadProtocol::FastLoad => return None,
            LoadProtocol::MultiLoad
                if definition.primary_index.iter().any(|&column| definition.columns[column].identity.is_some()) =>
            {
                "has an identity as its primary index"
            }
            LoadProtocol::MultiLoad => match find_reserved_column(definition) {
                Some(column) => return Some(format!("has a column named {column}, as UV does (3861)")),
                None => find_extended_protocol_feature(definition).filter(|_| !self.has_extended_protocol)?,
            },
        };
        Some(feature.into())
    }
}

/// Describes the first feature of `table` that the classic MultiLoad protocol does not support.
fn find_extended_protocol_feature(table: &TableDefinition) -> Option<&'static str> {
    let features = [
        (table.keys.iter().any(|key| key.role == KeyRole::Secondary), "has a unique secondary index"),
        (!table.foreign_keys.is_empty(), "has a foreign key"),
        (table.primary_index.is_empty(), "has no primary index"),
    ];
    features.into_iter().find_map(|(is_present, feature)| is_present.then_some(feature))
}
