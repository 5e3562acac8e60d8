//! The database: its tables, its connections and the count of operations that bounds a run.
//!
//! One connection is *current*. Every write, commit and rollback applies to that connection's transaction.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use super::names::NameIndex;
use super::namespaces::Namespace;
use super::query_result::ResultRequest;
use super::relations::{Relation, insert_sorted};
use super::replication::LoggingHistory;
use super::staging::StagingLog;
use super::unchecked::UncheckedLog;
use super::undo_log::{TransactionState, UndoEntry};
use super::{
    CatalogObject, ConnectionId, NamespaceId, PartitionTree, RelationId, RelationState, Sequence, Table, TableId,
};
use crate::catalog::{DefinitionError, SqlMode, TableDefinition};
use crate::prepare::SchemaCache;
use crate::sql::{CreateTable, Durability, TableName};
use crate::{Result, ScenarioError, limits, text};

#[derive(Debug, Clone)]
pub struct Database {
    /// Dropped tables remain, so that a rollback can restore them and the ledger can report their rows.
    pub(super) tables: Vec<Table>,
    pub(super) relations: Vec<Relation>,
    pub(super) namespaces: Vec<Namespace>,
    /// The database that the session is connected to.
    pub(super) namespace_id: NamespaceId,
    /// The value of each setting that the session has not changed, as of its start.
    pub(super) session_defaults: BTreeMap<String, Option<Vec<String>>>,
    pub(super) objects: Vec<CatalogObject>,
    pub(super) name_index: NameIndex,
    /// Whether any table has ever been partitioned.
    pub(super) has_partitioned_tables: bool,
    /// A cache, which any change of a table's definition or parent clears.
    pub(super) partition_trees: RefCell<Vec<Rc<PartitionTree>>>,
    /// The tag of the last row that was inserted into any partition.
    pub(super) last_row_tag: u32,
    /// Dropped sequences remain, as dropped tables do.
    pub(super) sequences: Vec<Sequence>,
    /// Whether the statements of `setup` have all run.
    pub(crate) has_finished_setup: bool,
    /// Whether a lenient name with several equal matches resolves to the first.
    pub(crate) takes_first_match: bool,
    /// Whether any table has ever had a deferrable constraint.
    pub(crate) has_deferrable_constraints: bool,
    /// The open transaction of each connection.
    pub(super) transactions: Vec<TransactionState>,
    pub(super) current_connection: ConnectionId,
    /// Whether unlogged and temporary tables are logged too. `None` until a step sets it.
    pub(super) logs_all_tables: Option<bool>,
    pub(super) defers_foreign_keys: bool,
    /// The record of the first row of the running INSERT … VALUES, if its rows are records.
    pub(crate) first_values_record: Option<super::RecordId>,
    /// Those of its records that it has left out, in ascending order.
    pub(crate) unwritten_values_records: Vec<super::RecordId>,
    /// Those of them that IGNORE has skipped, each with the reason.
    pub(crate) skipped_values_records: Vec<(super::RecordId, crate::catalog::Violation)>,
    /// Set by the last statement, until the session takes it.
    pub(crate) insert_counters: Option<crate::execution::InsertCounters>,
    /// Whether a table without transactions has changed since the session last asked.
    pub(crate) has_kept_changes: bool,
    /// The values of records that statements have adjusted or rounded.
    pub(crate) altered_values: Vec<AlteredValue>,
    pub(super) unchecked: UncheckedLog,
    pub(super) staging: StagingLog,
    pub(crate) result_request: Option<ResultRequest>,
    operation_count: u64,
    /// The number of statements so far, which seeds their random functions.
    pub(crate) statement_count: u64,
}

#[derive(Debug, Clone)]
pub struct AlteredValue {
    pub record: super::RecordId,
    pub column_name: String,
    pub before: String,
    pub after: String,
}

impl Default for Database {
    fn default() -> Self {
        Self {
            tables: Vec::new(),
            relations: Vec::new(),
            namespaces: Namespace::list_initial(),
            namespace_id: NamespaceId::default(),
            session_defaults: BTreeMap::new(),
            objects: Vec::new(),
            name_index: NameIndex::default(),
            has_partitioned_tables: false,
            partition_trees: RefCell::default(),
            last_row_tag: 0,
            sequences: Vec::new(),
            has_finished_setup: false,
            has_deferrable_constraints: false,
            takes_first_match: false,
            transactions: vec![TransactionState::default()],
            current_connection: ConnectionId::default(),
            logs_all_tables: None,
            defers_foreign_keys: false,
            first_values_record: None,
            unwritten_values_records: Vec::new(),
            skipped_values_records: Vec::new(),
            insert_counters: None,
            has_kept_changes: false,
            altered_values: Vec::new(),
            unchecked: UncheckedLog::default(),
            staging: StagingLog::default(),
            result_request: None,
            operation_count: 0,
            statement_count: 0,
        }
    }
}

impl Database {
    #[inline]
    pub fn table(&self, table_id: TableId) -> &Table {
        &self.tables[table_id.index()]
    }

    #[inline]
    pub(crate) fn table_mut(&mut self, table_id: TableId) -> &mut Table {
        &mut self.tables[table_id.index()]
    }

    /// Every table that was ever created, including dropped ones.
    pub(crate) fn all_tables(&self) -> impl Iterator<Item = (TableId, &Table)> {
        self.tables.iter().enumerate().map(|(index, table)| (TableId::new(index), table))
    }

    /// The tables that exist, counting uncommitted CREATE and DROP statements.
    pub(crate) fn tables(&self) -> impl Iterator<Item = (TableId, &Table)> {
        self.all_tables().filter(|(_, table)| table.exists)
    }

    pub fn committed_tables(&self) -> impl Iterator<Item = (TableId, &Table)> {
        self.all_tables().filter(|(_, table)| table.exists_committed)
    }

    /// Whether the open transaction has created the table.
    pub(crate) fn is_uncommitted_table(&self, table_id: TableId) -> bool {
        !self.table(table_id).exists_committed
    }

    /// Finds the client-side table `name`.
    pub(crate) fn find_client_table(&self, name: &str) -> Option<TableId> {
        self.tables().find(|(_, table)| table.is_client_side && table.definition().name.name == name).map(|(id, _)| id)
    }

    /// Creates a table from a `declaration` whose names are resolved. The current connection locks it until its
    /// transaction ends.
    pub(crate) fn create_table(
        &mut self,
        declaration: &CreateTable,
        sql_mode: SqlMode,
        schemas: &mut SchemaCache,
    ) -> Result<TableId, DefinitionError> {
        self.create_version(None, declaration, sql_mode, schemas)
    }

    /// Drops `old_id`, which must be locked, and creates its next version from `declaration`, without rows. Each
    /// unique key that keeps its name keeps its key ids, so the foreign keys that reference it remain valid.
    pub(crate) fn replace_table(
        &mut self,
        old_id: TableId,
        declaration: &CreateTable,
        schemas: &mut SchemaCache,
    ) -> Result<TableId, DefinitionError> {
        self.sync_counter(old_id);
        self.drop_table(old_id);
        let new_id =
            self.create_version(Some(old_id), declaration, self.table(old_id).definition().sql_mode, schemas)?;
        self.table_mut(new_id).plain_indexes = self.table(old_id).plain_indexes.clone();
        self.table_mut(new_id).session = self.table(old_id).session;
        self.copy_unchecked(old_id, new_id);
        Ok(new_id)
    }

    fn create_version(
        &mut self,
        old_id: Option<TableId>,
        declaration: &CreateTable,
        sql_mode: SqlMode,
        schemas: &mut SchemaCache,
    ) -> Result<TableId, DefinitionError> {
        if self.tables.len() >= limits::MAX_TABLES {
            return Err(ScenarioError::new(format!(
                "Tables can be created or altered at most {} times, and `{}` would be number {}. Keep those that the \
                 load needs.",
                text::format_thousands(limits::MAX_TABLES as u64),
                declaration.name,
                text::format_thousands(self.tables.len() as u64 + 1)
            ))
            .into());
        }
        let table_id = TableId::new(self.tables.len());
        let is_temporary = declaration.durability == Durability::Temporary;
        let definition = TableDefinition::new(declaration, sql_mode, |name| {
            Some(self.table(self.find_stored_table(name, is_temporary)?).definition())
        })?;
        // A foreign key that references the new table itself has no parent id yet.
        let find_parent =
            |name: &TableName| self.find_stored_table(name, is_temporary).filter(|_| *name != definition.sql_name);
        let parent_ids: Vec<Option<TableId>> =
            definition.foreign_keys.iter().map(|key| find_parent(&key.parent)).collect();
        let parent_schemas: Vec<_> = parent_ids.iter().map(|id| Some(&*self.table((*id)?).schema)).collect();
        let schema = schemas.get_or_insert(definition, &parent_schemas, old_id.map(|id| &*self.table(id).schema));
        let parents = parent_ids
            .into_iter()
            .zip(&schema.definition.foreign_keys)
            .map(|(parent_id, key)| (parent_id.unwrap_or(table_id), key.parent_key_index))
            .collect();
        let relation_id = old_id.map(|id| self.table(id).relation_id).unwrap_or_else(|| self.add_relation(table_id));
        self.has_deferrable_constraints |= schema.definition.has_deferrable_constraint();
        self.has_partitioned_tables |= schema.definition.is_partitioned();
        for (_, identity) in schema.definition.iter_identity_columns() {
            insert_sorted(&mut self.sequences[identity.sequence_index].users, relation_id);
        }
        self.tables.push(Table::new(relation_id, schema, parents, LoggingHistory::new(self.logs_all_tables)));
        self.table_mut(table_id).previous_version = old_id;
        self.relations[relation_id.0].table_id = table_id;
        for (parent_id, _) in self.table(table_id).parents.clone() {
            let parent_relation_id = self.table(parent_id).relation_id;
            insert_sorted(&mut self.relations[parent_relation_id.0].referencing, relation_id);
        }
        self.register_names(table_id);
        for item in self.table(table_id).definition().unchecked.clone() {
            self.attach_unchecked(table_id, item);
        }
        self.table_mut(table_id).session = is_temporary.then_some(self.current_connection);
        self.try_lock_table(table_id);
        self.log_undo(UndoEntry::CreateTable { table_id });
        Ok(table_id)
    }

    fn add_relation(&mut self, table_id: TableId) -> RelationId {
        self.relations.push(Relation {
            table_id,
            namespace_id: self.namespace_id,
            referencing: Vec::new(),
            children: Vec::new(),
            state: RelationState::default(),
        });
        RelationId(self.relations.len() - 1)
    }

    /// The current connection must hold the table's lock.
    pub(crate) fn drop_table(&mut self, table_id: TableId) {
        self.partition_trees.get_mut().clear();
        self.table_mut(table_id).exists = false;
        self.log_undo(UndoEntry::DropTable { table_id });
    }

    /// Opens a connection, without making it the current one.
    pub(crate) fn connect(&mut self) -> ConnectionId {
        self.transactions.push(TransactionState::default());
        ConnectionId::new(self.transactions.len() - 1)
    }

    pub(crate) fn connection_ids(&self) -> impl Iterator<Item = ConnectionId> + use<> {
        (0..self.transactions.len()).map(ConnectionId::new)
    }

    /// Makes `connection_id` the current connection, and returns the previous one.
    pub(crate) fn switch_connection(&mut self, connection_id: ConnectionId) -> ConnectionId {
        std::mem::replace(&mut self.current_connection, connection_id)
    }

    /// The number of rows written, rolled back or scanned so far, which `limits::MAX_OPERATIONS` bounds.
    pub fn operation_count(&self) -> u64 {
        self.operation_count
    }

    #[inline]
    pub(crate) fn add_operations(&mut self, count: u64) {
        self.operation_count += count;
    }

    /// Fails if `additional_count` more operations would exceed `limits::MAX_OPERATIONS`.
    #[inline]
    pub(crate) fn check_operation_limit(&self, additional_count: u64) -> Result<()> {
        let total_count = self.operation_count + additional_count;
        (total_count <= limits::MAX_OPERATIONS).ok_or_else(|| build_operation_limit_error(total_count))
    }
}

#[cold]
fn build_operation_limit_error(operation_count: u64) -> Box<ScenarioError> {
    ScenarioError::new(format!(
        "This scenario is more work than one run may take: it needs at least {} operations, and the limit is {}. Use \
         fewer records, steps or constraints.",
        text::format_thousands(operation_count),
        text::format_thousands(limits::MAX_OPERATIONS)
    ))
}
