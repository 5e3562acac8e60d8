//! TRUNCATE.

use super::execute::{ExecutionError, Executor};
use crate::catalog::{CatalogError, Rejection, TableAccess};
use crate::sql::{TableName, WriteKind};
use crate::storage::SequenceState;

impl Executor<'_> {
    pub(super) fn truncate_tables(
        &mut self,
        names: &[TableName],
        only_names: &[TableName],
        restarts_identity: bool,
        cascades: bool,
    ) -> Result<usize, ExecutionError> {
        let mut table_ids = Vec::new();
        for name in names {
            self.check_schema_exists(name)?;
            let table_id = self.resolve_table(name)?;
            self.fail_on(self.database.find_lock_error(table_id, true))?;
            let is_only = only_names.contains(name);
            self.reject_if(
                is_only && self.get_definition(table_id).is_partitioned(),
                Rejection::TruncateOnlyPartitioned,
                &[],
            )?;
            for table_id in if is_only { vec![table_id] } else { self.database.list_descendants(table_id) } {
                table_ids.extend(if cascades { self.database.list_dependent_tables(table_id) } else { vec![table_id] });
            }
        }
        // `setup` only describes the starting state, so there the rows alone decide.
        let rejects_references = self.sql_mode.tables().rejects_referenced_truncate
            && self.database.has_finished_setup
            && !self.database.get_session_state().skips_foreign_keys;
        let mut deleted_rows = Vec::new();
        for &table_id in &table_ids {
            self.check_no_pending_checks(table_id, "TRUNCATE")?;
            let ancestor_ids = self.database.list_partition_ancestors(table_id).into_iter();
            let child = ancestor_ids
                .flat_map(|id| self.database.find_child_tables(id))
                .find(|(child_id, _)| !table_ids.contains(child_id));
            if let Some((child_id, _)) = child.filter(|_| rejects_references) {
                let [table, child] = [table_id, child_id].map(|id| self.get_definition(id).sql_name.name.clone());
                return Err(self.build_catalog_error(CatalogError::TruncateIsReferenced { table, child }));
            }
            self.lock_table_by_id(table_id, TableAccess::DeleteAll)?;
            self.database.reach_unchecked(table_id, &[WriteKind::Delete]);
            let row_ids = self.find_matching_rows(table_id, &None)?;
            row_ids.iter().for_each(|&row_id| self.database.delete_unchecked(table_id, row_id));
            deleted_rows.push(row_ids);
            self.database.sync_counter(table_id);
            for sequence_index in self.database.list_owned_sequences(table_id).into_iter().filter(|_| restarts_identity)
            {
                self.database.change_sequence(sequence_index, |sequence| {
                    sequence.state = SequenceState { last_value: sequence.start, is_called: false };
                });
            }
        }
        for (&table_id, row_ids) in table_ids.iter().zip(&deleted_rows) {
            self.check_referential_integrity(table_id, &[], row_ids)?;
        }
        Ok(deleted_rows.iter().map(Vec::len).sum())
    }
}
