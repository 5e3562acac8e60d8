//! ALTER TABLE. Its actions run one at a time, each on the table and on the descendants that it applies to.

use super::execute::{ExecutionError, Executor};
use crate::catalog::{Rejection, TableAccess};
use crate::prepare::SchemaCache;
use crate::sql::{Alteration, ObjectKind, Strictness, TableName, TriggerTarget};
use crate::storage::TableId;

/// The table that an action names.
#[derive(Clone, Copy)]
pub(super) struct Target {
    pub table_id: TableId,
    /// Whether its descendants are left as they are.
    pub is_only: bool,
}

impl Executor<'_> {
    pub(super) fn alter_table(
        &mut self,
        name: &TableName,
        is_only: bool,
        changes: &[Alteration],
        schemas: &mut SchemaCache,
    ) -> Result<usize, ExecutionError> {
        let is_inert = |change: &Alteration| {
            matches!(change, Alteration::Ignored | Alteration::SetEnabled { .. } | Alteration::SetClusteredIndex(_))
        };
        if self.strictness == Strictness::Lenient && changes.iter().all(is_inert) && self.resolve_table(name).is_err() {
            return Ok(0);
        }
        self.check_schema_exists(name)?;
        let table_id = self.lock_table(name, TableAccess::Redefine)?;
        if !matches!(changes, [Alteration::Rename(_) | Alteration::RenameColumn { .. }]) {
            self.check_no_pending_checks(table_id, "ALTER TABLE")?;
        }
        for pass in 0..=Alteration::LAST_PASS {
            for change in changes.iter().filter(|change| change.get_pass() == pass) {
                let target = Target { table_id: self.database.get_latest_version(table_id), is_only };
                self.apply_alteration(target, change, schemas)?;
            }
        }
        Ok(0)
    }

    fn apply_alteration(
        &mut self,
        target: Target,
        change: &Alteration,
        schemas: &mut SchemaCache,
    ) -> Result<(), ExecutionError> {
        let table_id = target.table_id;
        match change {
            Alteration::AddColumn { column, constraints, if_not_exists } => {
                self.add_column(target, column, constraints, *if_not_exists, schemas)
            }
            Alteration::DropColumn { name, if_exists, cascades } => {
                self.drop_column(target, name, *if_exists, *cascades, schemas)
            }
            Alteration::AlterColumn { name, change } => self.alter_column(target, name, change, schemas),
            Alteration::RenameColumn { name, new_name } => self.rename_column(target, name, new_name, schemas),
            Alteration::AddConstraint(constraint) => self.add_constraint(target, constraint.clone(), schemas),
            Alteration::AddKeyUsingIndex { constraint, index_name } => {
                self.add_key_using_index(table_id, constraint, index_name, schemas)
            }
            Alteration::DropConstraint { name, if_exists, cascades } => {
                self.drop_constraint(target, name, *if_exists, *cascades, schemas)
            }
            Alteration::ValidateConstraint(name) => self.validate_constraint(table_id, name, schemas),
            Alteration::SetDeferral { name, deferral } => self.set_deferral(table_id, name, *deferral, schemas),
            Alteration::RenameConstraint { name, new_name } => {
                self.rename_constraint(table_id, name, new_name, schemas)
            }
            Alteration::Move(new_name) => self.rename_table(table_id, new_name, schemas),
            Alteration::Rename(new_name) => self.move_table(table_id, None, Some(new_name), schemas),
            Alteration::SetSchema(schema) => self.move_table(table_id, Some(schema), None, schemas),
            Alteration::SetDurability(durability) => self.edit_table(table_id, schemas, &mut |_, table| {
                table.durability = if table.durability.is_temporary() { table.durability } else { *durability };
                Ok(())
            }),
            Alteration::AttachPartition { partition, bound } => {
                self.attach_partition(table_id, partition, bound, schemas)
            }
            Alteration::DetachPartition(partition) => self.detach_partition(table_id, partition, schemas),
            Alteration::Inherit(parent) => self.add_parent(table_id, parent),
            Alteration::Disinherit(parent) => self.remove_parent(table_id, parent, schemas),
            Alteration::SetEnabled { target: triggers, is_enabled } => {
                self.enable_triggers(target, triggers, *is_enabled)
            }
            Alteration::SetClusteredIndex(name) => self.set_clustered_index(table_id, name.as_deref()),
            Alteration::Rebuild(changes) => self.rebuild_table(table_id, changes, schemas),
            Alteration::Ignored => Ok(()),
        }
    }

    /// The table of `target`, then each descendant that the action applies to.
    pub(super) fn list_targets(&self, target: Target) -> Vec<TableId> {
        if target.is_only { vec![target.table_id] } else { self.database.list_descendants(target.table_id) }
    }

    /// Whether `target` says ONLY although its table has descendants.
    pub(super) fn omits_children(&self, target: Target) -> bool {
        target.is_only && !self.database.list_inheritance_children(target.table_id).is_empty()
    }

    fn enable_triggers(
        &mut self,
        target: Target,
        triggers: &TriggerTarget,
        is_enabled: bool,
    ) -> Result<(), ExecutionError> {
        let is_match = |kind: ObjectKind, name: &str| match triggers {
            TriggerTarget::Named(own_kind, own_name) => kind == *own_kind && name == own_name,
            TriggerTarget::All | TriggerTarget::User => kind == ObjectKind::Trigger,
        };
        let is_only = target.is_only || !self.get_definition(target.table_id).is_partitioned();
        let mut has_match = false;
        self.database.exempt_untriggered_rows();
        for table_id in self.list_targets(Target { is_only, ..target }) {
            has_match |= self.database.change_table_objects(table_id, Some(is_enabled), &is_match);
            if *triggers == TriggerTarget::All {
                self.database.change_relation_state(table_id, |state| state.has_disabled_triggers = !is_enabled);
            }
        }
        match triggers {
            // A partition also has the triggers of its ancestors.
            TriggerTarget::Named(kind, name) if !has_match && !self.database.is_in_partition_tree(target.table_id) => {
                let arguments = [kind.get_name(), name, self.get_table_name(target.table_id)];
                self.reject_if(self.is_catalog_complete(), Rejection::NoSuchTableObject, &arguments)
            }
            _ => Ok(()),
        }
    }
}
