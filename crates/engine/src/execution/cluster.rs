//! CLUSTER and ALTER TABLE … CLUSTER ON. Their names are checked, and the order of rows stays as it is.

use super::execute::{ExecutionError, Executor};
use crate::catalog::Rejection;
use crate::sql::{Strictness, TableName};
use crate::storage::TableId;

impl Executor<'_> {
    pub(super) fn cluster_table(
        &mut self,
        name: &TableName,
        index_name: Option<&str>,
        line: u32,
    ) -> Result<(), ExecutionError> {
        let Ok(table_id) = self.resolve_table(name) else {
            let is_plain_view =
                self.database.find_view(name, self.strictness).is_some_and(|view| !view.is_materialized);
            let is_rejected = is_plain_view && self.strictness == Strictness::Strict;
            self.reject_if(is_rejected, Rejection::WrongObjectKind, &[&name.name, "table or materialized view"])?;
            return self.check_tables_exist(std::slice::from_ref(name), line);
        };
        if index_name.is_some() {
            return self.set_clustered_index(table_id, index_name);
        }
        let is_rejected = !self.database.get_relation_state(table_id).has_clustered_index && self.is_catalog_complete();
        self.reject_if(is_rejected, Rejection::NoClusteredIndex, &[self.get_table_name(table_id)])
    }

    pub(super) fn set_clustered_index(
        &mut self,
        table_id: TableId,
        index_name: Option<&str>,
    ) -> Result<(), ExecutionError> {
        if let Some(name) = index_name.filter(|_| self.strictness == Strictness::Strict) {
            self.check_clustered_index(table_id, name)?;
        }
        self.database.change_relation_state(table_id, |state| state.has_clustered_index = index_name.is_some());
        Ok(())
    }

    fn check_clustered_index(&self, table_id: TableId, name: &str) -> Result<(), ExecutionError> {
        let table = self.database.table(table_id);
        let exists = table.iter_index_names().any(|other| other == name);
        if exists && !table.has_special_index(name) {
            return Ok(());
        }
        // The catalog has no name for the index of an unchecked constraint, or for one that a partition inherits.
        let has_all_names = self.is_catalog_complete()
            && !table.definition().constraint_names.contains(&None)
            && !self.database.is_in_partition_tree(table_id);
        if exists || !has_all_names {
            return Err(ExecutionError::Unsupported(format!("Clustering on the index {name}")));
        }
        let sql_name = TableName { name: name.to_owned(), ..table.definition().sql_name.clone() };
        let table_name = self.get_table_name(table_id);
        Err(match self.database.resolve_index(&sql_name, self.strictness) {
            Some(_) => self.build_rejection(Rejection::IndexOfOtherTable, &[name, table_name]),
            None => self.build_rejection(Rejection::NoSuchTableObject, &["index", name, table_name]),
        })
    }
}
