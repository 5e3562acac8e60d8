//! Collects the constructs that are not simulated and that a run has reached.
//!
//! An item with the scope `Run` is reached when it is recorded. Any other item is attached to its table, and is reached
//! when that table gets a write that the item applies to. A trigger that is created after the load is thus not listed.

use super::relations::RelationId;
use super::undo_log::CatalogUndo;
use super::{Database, TableId};
use crate::sql::{ObjectKind, Statement, StatementKind, Unchecked, UncheckedScope, WriteKind};

#[derive(Debug, Clone, Default)]
pub(super) struct UncheckedLog {
    /// The file of the running script, which is the default file of an item.
    script_file: Option<String>,
    /// In the order in which they were reached, each with the table that was written. It may hold duplicates.
    reached: Vec<(Unchecked, Option<TableId>)>,
    /// The relations that a skipped statement may have written, each with whether it had rows then.
    uncertain_relations: Vec<(RelationId, bool)>,
}

/// An item that is attached to a table.
#[derive(Debug, Clone)]
pub(super) struct AttachedItem {
    item: Unchecked,
    is_reached: bool,
    /// Set while its trigger or rule is disabled.
    is_inactive: bool,
}

impl Database {
    /// Sets the file of the items that are recorded from now on, and returns the previous one.
    pub(crate) fn set_script_file(&mut self, file: Option<String>) -> Option<String> {
        std::mem::replace(&mut self.unchecked.script_file, file)
    }

    pub(crate) fn get_script_file(&self) -> Option<&str> {
        self.unchecked.script_file.as_deref()
    }

    /// Records `item`. One that is limited to a table that does not exist is dropped, since nothing can reach it.
    pub(crate) fn record_unchecked(&mut self, mut item: Unchecked) {
        match (&item.scope, &item.table) {
            (UncheckedScope::Run, _) | (_, None) => {
                item.file = item.file.or_else(|| self.unchecked.script_file.clone());
                self.unchecked.reached.push((item, None));
            }
            (_, Some(name)) => {
                if let Some(table_id) = self.find_table(name) {
                    self.attach_unchecked(table_id, item);
                }
            }
        }
    }

    pub(super) fn attach_unchecked(&mut self, table_id: TableId, mut item: Unchecked) {
        item.table = Some(self.table(table_id).definition().name.clone());
        item.file = item.file.or_else(|| self.unchecked.script_file.clone());
        self.table_mut(table_id).unchecked.push(AttachedItem { item, is_reached: false, is_inactive: false });
        if self.table(table_id).live_row_count() > 0 {
            self.reach_matching(table_id, |scope| *scope == UncheckedScope::Rows);
        }
    }

    /// Records the items of a statement that has run. After a failure, only those with the scope `Run` apply.
    pub(crate) fn record_statement_unchecked(&mut self, statement: &Statement, has_succeeded: bool) {
        let target = match &statement.kind {
            StatementKind::CreateTable(declaration) => Some(&declaration.name),
            kind => kind.get_target_table(),
        };
        for item in statement.unchecked.iter().filter(|item| has_succeeded || item.scope == UncheckedScope::Run) {
            self.record_unchecked(Unchecked { table: item.table.as_ref().or(target).cloned(), ..item.clone() });
        }
    }

    /// Attaches the items of `old_id` to `new_id`, which replaces it. Those that its definition yields are there already,
    /// and only get their original file back.
    pub(crate) fn copy_unchecked(&mut self, old_id: TableId, new_id: TableId) {
        let old_table = self.table(old_id);
        let is_from_definition =
            |item: &Unchecked| old_table.definition().unchecked.iter().any(|other| other.reason == item.reason);
        let items = old_table.unchecked.iter().filter(|attached| !is_from_definition(&attached.item));
        let items = Vec::from_iter(items.map(|attached| AttachedItem { is_reached: false, ..attached.clone() }));
        let has_rows = old_table.live_row_count() > 0;
        let old_items = old_table.unchecked.clone();
        let new_items = &mut self.table_mut(new_id).unchecked;
        for AttachedItem { item, .. } in new_items.iter_mut() {
            if let Some(old) =
                old_items.iter().find(|old| (&old.item.reason, old.item.line) == (&item.reason, item.line))
            {
                item.file = old.item.file.clone();
            }
        }
        new_items.extend(items);
        if has_rows {
            self.reach_matching(new_id, |scope| *scope == UncheckedScope::Rows);
        }
    }

    /// Notes that a skipped statement may have written `table_id`, or any table if that is `None`.
    pub(crate) fn mark_rows_uncertain(&mut self, table_id: Option<TableId>) {
        let indexes = table_id.map_or(0..self.tables.len(), |id| id.index()..id.index() + 1);
        let relations = &mut self.unchecked.uncertain_relations;
        relations.extend(
            self.tables[indexes]
                .iter()
                .filter(|table| table.exists)
                .map(|table| (table.relation_id, table.live_row_count() > 0)),
        );
        relations.sort_unstable();
        relations.dedup();
    }

    /// Whether a skipped statement may have changed or deleted rows that `table_id` has here.
    pub(crate) fn may_have_changed_rows(&self, table_id: TableId) -> bool {
        self.unchecked.uncertain_relations.contains(&(self.table(table_id).relation_id, true))
    }

    /// Whether a skipped statement may have written rows that `table_id` lacks here.
    pub(crate) fn may_have_other_rows(&self, table_id: TableId) -> bool {
        self.unchecked
            .uncertain_relations
            .iter()
            .any(|(relation_id, _)| *relation_id == self.table(table_id).relation_id)
    }

    pub(crate) fn has_unchecked_items(&self, table_id: TableId) -> bool {
        !self.table(table_id).unchecked.is_empty()
    }

    /// Enables or disables the table's triggers, rules and policies that `is_match` accepts by kind and name, or drops
    /// them if `is_enabled` is `None`, as part of the current transaction. Returns whether there was any.
    pub(crate) fn change_table_objects(
        &mut self,
        table_id: TableId,
        is_enabled: Option<bool>,
        is_match: &dyn Fn(ObjectKind, &str) -> bool,
    ) -> bool {
        let previous = self.table(table_id).unchecked.clone();
        let mut has_match = false;
        self.table_mut(table_id).unchecked.retain_mut(|attached| {
            if !attached.item.object.as_ref().is_some_and(|(kind, name)| is_match(*kind, name)) {
                return true;
            }
            has_match = true;
            attached.is_inactive = is_enabled == Some(false);
            is_enabled.is_some()
        });
        self.log_catalog_undo(CatalogUndo::Unchecked { table_id, previous });
        has_match
    }

    /// Marks the items that apply to a write of one of `kinds` as reached, in each table that the write may reach.
    pub(crate) fn reach_unchecked(&mut self, table_id: TableId, kinds: &[WriteKind]) {
        let skips_foreign_keys = self.get_session_state().skips_foreign_keys;
        let is_reached = |scope: &UncheckedScope| match scope {
            UncheckedScope::CheckedWrites if skips_foreign_keys => false,
            UncheckedScope::Writes(own_kinds) => own_kinds.iter().any(|kind| kinds.contains(kind)),
            _ => kinds != [WriteKind::Delete],
        };
        self.reach_matching(table_id, is_reached);
        if self.is_in_partition_tree(table_id) {
            for other_id in [self.list_partition_ancestors(table_id), self.list_descendants(table_id)].concat() {
                self.reach_matching(other_id, is_reached);
            }
        }
    }

    fn reach_matching(&mut self, table_id: TableId, is_reached: impl Fn(&UncheckedScope) -> bool) {
        for attached in self.tables[table_id.index()]
            .unchecked
            .iter_mut()
            .filter(|attached| !attached.is_reached && !attached.is_inactive)
        {
            attached.is_reached = is_reached(&attached.item.scope);
            if attached.is_reached {
                self.unchecked.reached.push((attached.item.clone(), Some(table_id)));
            }
        }
    }

    /// The items reached so far, each with the table that was written. A scope of one column is left to the caller to test.
    pub(crate) fn get_reached_unchecked(&self) -> &[(Unchecked, Option<TableId>)] {
        &self.unchecked.reached
    }
}
