//! Dispatches one statement, and provides the name resolution, locking and error reporting that all statements share.

use crate::catalog::{
    CatalogError, DatabaseError, DdlRule, DefinitionError, Rejection, ReleaseRequest, SchemaRule, SqlMode,
    StatementError, TableAccess, TableDefinition, Violation, ViolationContext,
};
use crate::dialect::Dialect;
use crate::prepare::SchemaCache;
use crate::sql::{SavepointCommand, Statement, StatementKind, Strictness, TableName, Unchecked};
use crate::storage::{Database, TEMPORARY_SCHEMA, TableId};
use crate::types::{Value, ViolationKind};
use crate::{Result, ScenarioError};

/// The database's response to a statement.
pub type StatementResult = Result<CommandResult, DatabaseError>;

/// The response to a statement that succeeded.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct CommandResult {
    pub tag: CommandTag,
    /// The number of rows inserted, updated or deleted.
    pub row_count: u32,
}

/// The counters of an INSERT of several rows, in a dialect that writes row by row.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct InsertCounters {
    pub record_count: u32,
    /// Under IGNORE the rows that were not written, and otherwise the existing rows that were deleted or changed.
    pub duplicate_count: u32,
}

/// The kind of statement that a response reports.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CommandTag {
    Create,
    Drop,
    Alter,
    Release,
    Insert,
    Update,
    Delete,
    Merge,
    /// A query, whose row count is that of its result.
    Select,
    Copy,
    Begin,
    Commit,
    RollBack,
    SetDefaultDatabase,
    /// Any other statement without a row count, with PostgreSQL's tag for it.
    Utility(&'static str),
    Skip,
    Unchecked,
}

pub(super) enum ExecutionError {
    /// The simulated database rejects the statement.
    Database(DatabaseError),
    /// The statement cannot be simulated.
    Scenario(Box<ScenarioError>),
    /// The statement is unchecked because this feature, named as the subject of a sentence, is not simulated.
    Unsupported(String),
    /// The same for a part of the system catalog, except that a query which only reads it is skipped.
    UnknownCatalogView(String),
}

impl From<Box<ScenarioError>> for ExecutionError {
    fn from(error: Box<ScenarioError>) -> Self {
        Self::Scenario(error)
    }
}

/// The context of one statement. Each method that executes a statement returns the number of rows affected.
pub(super) struct Executor<'a> {
    pub database: &'a mut Database,
    pub dialect: Dialect,
    pub sql_mode: SqlMode,
    pub strictness: Strictness,
    /// Whether the rows being written are those that a table held before it was altered.
    pub is_copying_rows: bool,
    /// The number, from 1, of the row that the statement is writing.
    pub row_number: u32,
    /// Empty for the checks of a commit.
    pub statement_text: &'a str,
}

impl Database {
    /// Executes `statement` in the current transaction. It never commits: BEGIN, COMMIT and ROLLBACK only return their
    /// command tag, and the caller applies them.
    pub fn execute(
        &mut self,
        statement: &Statement,
        dialect: Dialect,
        sql_mode: SqlMode,
        schemas: &mut SchemaCache,
    ) -> Result<StatementResult> {
        if let (Some(token), Strictness::Strict) = (&statement.foreign_token, statement.strictness) {
            let error = StatementError::Catalog(CatalogError::Syntax(token.clone()));
            return Ok(Err(dialect.format_statement_error(&error)));
        }
        self.statement_count += 1;
        if self.get_session_state().has_legacy_character_set && !statement.text.is_ascii() && statement.may_write_rows()
        {
            let reason = "Text outside ASCII is simulated only in a session whose character set is UTF-8.";
            self.record_unchecked(Unchecked::new(reason).with_line(statement.position.line));
        }
        crate::sql::functions::random::set_random_seed(self.statement_count);
        let savepoint = self.create_savepoint();
        let sql_mode = self.get_session_mode(sql_mode);
        let mut executor = Executor {
            database: self,
            dialect,
            sql_mode,
            strictness: statement.strictness,
            is_copying_rows: false,
            row_number: 1,
            statement_text: &statement.text,
        };
        let (tag, result) = match executor.intercept_view_target(statement) {
            Some(response) => response,
            None => executor.dispatch_statement(statement, &statement.kind, schemas),
        };
        let result = result.and_then(|row_count| executor.check_due_constraints(false).map(|()| row_count));
        self.record_zone_dependent_statement(statement, sql_mode);
        self.record_statement_unchecked(statement, result.is_ok());
        if let Some(table_id) = self.find_nontransactional_target(statement, sql_mode, result.is_ok()) {
            self.has_kept_changes |= self.create_savepoint() != savepoint;
            self.keep_changes_since(savepoint, table_id);
        }
        match result.inspect_err(|_| self.roll_back_to(savepoint)) {
            Ok(row_count) => Ok(Ok(CommandResult { tag, row_count: row_count as u32 })),
            Err(ExecutionError::Database(error)) => Ok(Err(error)),
            Err(ExecutionError::Unsupported(feature) | ExecutionError::UnknownCatalogView(feature)) => {
                let item = Unchecked::new(format!("{feature} is not simulated, so its statement is skipped."));
                let table = statement.kind.get_target_table().cloned();
                if statement.may_write_rows() {
                    self.mark_rows_uncertain(
                        table.as_ref().and_then(|name| self.resolve_table(name, statement.strictness).ok()),
                    );
                }
                self.record_unchecked(Unchecked { table, ..item.with_line(statement.position.line) });
                self.mark_queried(None);
                Ok(Ok(CommandResult { tag: CommandTag::Unchecked, row_count: 0 }))
            }
            Err(ExecutionError::Scenario(mut error)) => {
                error.embedded_position.get_or_insert(statement.position);
                Err(error)
            }
        }
    }
}

impl Database {
    /// The table to which `statement` has made changes that no rollback undoes.
    pub(crate) fn find_nontransactional_target(
        &self,
        statement: &Statement,
        sql_mode: SqlMode,
        has_succeeded: bool,
    ) -> Option<TableId> {
        (sql_mode.transactions().ddl == DdlRule::CommitsFirst).then_some(())?;
        let resolve = |name| self.resolve_table(name, statement.strictness).ok();
        match &statement.kind {
            StatementKind::CreateTable(table) if has_succeeded && table.durability.is_temporary() => {
                resolve(&table.sql_name).filter(|&table_id| self.is_uncommitted_table(table_id))
            }
            StatementKind::Query(query) => resolve(&query.as_write()?.target.name)
                .filter(|&table_id| !self.table(table_id).definition().is_transactional()),
            _ => None,
        }
    }
}

impl Executor<'_> {
    /// Executes `kind`, which is that of `statement` or one of its parts.
    pub(super) fn dispatch_statement(
        &mut self,
        statement: &Statement,
        kind: &StatementKind,
        schemas: &mut SchemaCache,
    ) -> (CommandTag, Result<usize, ExecutionError>) {
        match kind {
            StatementKind::CreateTable(declaration) => (CommandTag::Create, self.create_table(declaration, schemas)),
            StatementKind::DropTable { .. } => self.drop_objects(statement, std::slice::from_ref(kind), schemas),
            StatementKind::CreateIndex(statement) => {
                (CommandTag::Utility("CREATE INDEX"), self.create_index(statement, schemas))
            }
            StatementKind::Sequence(statement) => self.execute_sequence_statement(statement, schemas),
            StatementKind::Truncate { tables, only_tables, restarts_identity, cascades } => (
                CommandTag::Utility("TRUNCATE TABLE"),
                self.truncate_tables(tables, only_tables, *restarts_identity, *cascades),
            ),
            StatementKind::Insert { table, columns, rows } => {
                (CommandTag::Insert, self.insert_values(table, columns, rows))
            }
            StatementKind::Query(query) => self.execute_query_statement(query),
            StatementKind::ReleaseMload { table, in_apply } => {
                (CommandTag::Release, self.release_mload(table, *in_apply))
            }
            StatementKind::DropFallback { table } => (CommandTag::Alter, self.drop_fallback(table)),
            StatementKind::DropIndex { table, name, columns } => {
                (CommandTag::Alter, self.drop_index(table, name.as_deref(), columns, schemas))
            }
            StatementKind::DropTemporaryTables(drops) => (CommandTag::Drop, self.drop_temporary_tables(drops, schemas)),
            StatementKind::DropObjects(drops) => self.drop_objects(statement, drops, schemas),
            StatementKind::Update { table, assignments, filter } => {
                (CommandTag::Update, self.change_rows(table, Some(assignments), filter, statement.position.line))
            }
            StatementKind::Delete { table, filter } => {
                (CommandTag::Delete, self.change_rows(table, None, filter, statement.position.line))
            }
            StatementKind::DropNamedIndex { name, if_exists, cascades } => {
                (CommandTag::Utility("DROP INDEX"), self.drop_named_index(name, *if_exists, *cascades, schemas))
            }
            StatementKind::AlterTable { table, if_exists: true, .. } if self.resolve_table(table).is_err() => {
                (CommandTag::Alter, Ok(0))
            }
            StatementKind::AlterTable { table, is_only, changes, .. } => {
                (CommandTag::Alter, self.alter_table(table, *is_only, changes, schemas))
            }
            StatementKind::Using(_) => (
                CommandTag::Skip,
                Err(ScenarioError::new("USING needs an import. Put it in a `bteq` step's `script`.").into()),
            ),
            StatementKind::CreateSchema { name, if_not_exists } => {
                (CommandTag::Utility("CREATE SCHEMA"), self.create_schema(name, *if_not_exists))
            }
            StatementKind::DropSchema { name, if_exists, cascades } => {
                (CommandTag::Utility("DROP SCHEMA"), self.drop_schema(name, *if_exists, *cascades, schemas))
            }
            StatementKind::Catalog(catalog) => {
                let result = self.execute_catalog_action(catalog, statement.position.line, schemas);
                (CommandTag::Utility(catalog.tag), result.map(|()| 0))
            }
            StatementKind::Set(change) => (CommandTag::Utility(change.keyword), self.change_setting(change)),
            StatementKind::SetVariables(assignments) => {
                (CommandTag::Utility("SET"), self.set_variables(assignments, statement.position.line))
            }
            StatementKind::SelectIntoVariables(query, names) => {
                (CommandTag::Select, self.select_into_variables(query, names))
            }
            StatementKind::LockTables(locks) => (CommandTag::Utility("LOCK TABLE"), self.lock_tables(locks)),
            StatementKind::Rejected { waiver: Some(name), .. }
                if self.database.get_variable(name) == Value::Integer(1) =>
            {
                (CommandTag::Skip, Ok(0))
            }
            StatementKind::Rejected { error, .. } => {
                (CommandTag::Skip, Err(ExecutionError::Database((**error).clone())))
            }
            StatementKind::ResetAll => (CommandTag::Utility("RESET"), self.reset_settings()),
            StatementKind::SetDefaultDatabase(name) => {
                (CommandTag::SetDefaultDatabase, self.set_default_database(name))
            }
            StatementKind::Begin => {
                self.database.set_transaction_block(true);
                (CommandTag::Begin, Ok(0))
            }
            StatementKind::Commit => (CommandTag::Commit, self.check_before_commit().map(|()| 0)),
            StatementKind::RollBack | StatementKind::Savepoint(SavepointCommand::RollBack, _) => {
                (CommandTag::RollBack, Ok(0))
            }
            StatementKind::Savepoint(SavepointCommand::Define, _) => (CommandTag::Utility("SAVEPOINT"), Ok(0)),
            StatementKind::Savepoint(SavepointCommand::Release, _) => (CommandTag::Utility("RELEASE"), Ok(0)),
            StatementKind::Skipped => {
                (CommandTag::Skip, self.check_tables_exist(&statement.references, statement.position.line).map(|()| 0))
            }
            StatementKind::Unchecked => {
                if statement.may_write_rows() {
                    self.database.mark_rows_uncertain(None);
                }
                self.database.mark_queried(None);
                (CommandTag::Unchecked, Ok(0))
            }
        }
    }

    pub(super) fn build_statement_error(&self, error: StatementError) -> ExecutionError {
        ExecutionError::Database(self.dialect.format_statement_error(&error))
    }

    pub(super) fn build_catalog_error(&self, error: CatalogError) -> ExecutionError {
        self.build_statement_error(StatementError::Catalog(error))
    }

    pub(super) fn build_rejection(&self, rejection: Rejection, arguments: &[&str]) -> ExecutionError {
        self.build_catalog_error(rejection.with_arguments(arguments))
    }

    /// Fails with `rejection` if `is_rejected` holds.
    pub(super) fn reject_if(
        &self,
        is_rejected: bool,
        rejection: Rejection,
        arguments: &[&str],
    ) -> Result<(), ExecutionError> {
        if is_rejected { Err(self.build_rejection(rejection, arguments)) } else { Ok(()) }
    }

    /// The stored name of `table_id`, with its schema only if the session needs that to find it.
    pub(super) fn get_visible_name(&self, table_id: TableId) -> TableName {
        let name = TableName { schema: None, name: self.get_table_name(table_id).to_owned() };
        let is_visible = self.database.resolve_table(&name, Strictness::Strict) == Ok(table_id);
        if is_visible { name } else { self.database.get_qualified_name(table_id) }
    }

    /// The stored name of `table_id`, without its schema.
    pub(super) fn get_table_name(&self, table_id: TableId) -> &str {
        &self.get_definition(table_id).sql_name.name
    }

    /// Fails with `error` if the statement is strict and `is_rejected` holds.
    pub(super) fn reject_if_strict(&self, is_rejected: bool, error: CatalogError) -> Result<(), ExecutionError> {
        if is_rejected && self.strictness == Strictness::Strict { Err(self.build_catalog_error(error)) } else { Ok(()) }
    }

    /// `field` and `row` are the values that the message quotes. Either may be empty.
    pub(super) fn build_violation_error(
        &self,
        table_id: TableId,
        violation: Violation,
        field: &str,
        row: &[Value<'_>],
    ) -> ExecutionError {
        let row = row.iter().map(|value| value.clone().into_owned()).collect();
        let date_settings = self.sql_mode.date_settings();
        let context = ViolationContext {
            field: field.to_owned(),
            row,
            date_settings,
            row_number: self.row_number,
            ..ViolationContext::default()
        };
        let definition = self.get_definition(table_id);
        let format = |violation, table: &TableDefinition, context: &ViolationContext| {
            self.dialect.format_violation(violation, table, context)
        };
        // While a table is being altered, the other tables of its tree may not have its columns yet.
        if let Some(tree) = (!self.is_copying_rows).then(|| self.database.get_partition_tree(table_id)).flatten() {
            return ExecutionError::Database(tree.format_violation(table_id, violation, context, format));
        }
        let error = format(violation, definition, &context);
        let subject = match violation.kind {
            _ if !self.is_copying_rows || violation.evaluation_error.is_some() => None,
            ViolationKind::DuplicateKey => Some(&definition.keys[violation.subject_index()].name),
            ViolationKind::Check => Some(&definition.checks[violation.subject_index()].name),
            _ => violation.column_index().map(|index| &definition.columns[index].sql_name),
        };
        let Some(subject) = subject.cloned() else { return ExecutionError::Database(error) };
        let table = definition.sql_name.name.clone();
        self.build_catalog_error(CatalogError::ViolatedByExistingRow {
            kind: violation.kind,
            table,
            subject,
            error: error.into(),
        })
    }

    /// A script gets the database's error for an invalid declaration. In other SQL it is an error in the scenario.
    pub(super) fn build_definition_error(&self, error: DefinitionError) -> ExecutionError {
        match error.rejection.filter(|_| self.strictness == Strictness::Strict) {
            Some(rejection)
                if matches!(*rejection, CatalogError::NoMatchingKey(_) | CatalogError::NoPrimaryKey(_))
                    && self.has_skipped_statement() =>
            {
                ExecutionError::Unsupported(
                    "A reference to a key that only a skipped statement can have created".into(),
                )
            }
            Some(rejection) => self.build_catalog_error(*rejection),
            None => ExecutionError::Scenario(error.explanation),
        }
    }

    /// Fails if the statement is strict and `name` is in a schema that does not exist.
    pub(super) fn check_schema_exists(&self, name: &TableName) -> Result<(), ExecutionError> {
        let rules = self.sql_mode.names();
        let Some(schema) = name.schema.as_ref().filter(|schema| *schema != TEMPORARY_SCHEMA) else { return Ok(()) };
        let is_implied = match rules.schemas {
            SchemaRule::SearchPath { .. } => false,
            SchemaRule::DefaultDatabase => true,
            SchemaRule::SelectedDatabase => self.database.is_initial_schema(schema),
        };
        let is_missing = !is_implied && !self.database.has_schema(schema, rules);
        let is_rejected = is_missing && self.strictness == Strictness::Strict;
        if is_rejected { Err(self.build_missing_schema_error(schema.clone())) } else { Ok(()) }
    }

    pub(super) fn build_missing_schema_error(&self, schema: String) -> ExecutionError {
        match self.has_skipped_statement() {
            true => ExecutionError::Unsupported(format!(
                "The schema {schema}, which only a skipped statement can have created,"
            )),
            false => self.build_catalog_error(CatalogError::NoSuchSchema(schema)),
        }
    }

    pub(super) fn build_unknown_column_error(&self, table_id: TableId, column: String) -> ExecutionError {
        self.build_statement_error(StatementError::NoSuchColumn {
            table: self.get_definition(table_id).sql_name.clone(),
            column,
        })
    }

    /// Adds `count` operations, and fails if the run then exceeds its limit.
    pub(super) fn charge_operations(&mut self, count: u64) -> Result<(), ExecutionError> {
        self.database.add_operations(count);
        Ok(self.database.check_operation_limit(0)?)
    }

    pub(super) fn get_definition(&self, table_id: TableId) -> &TableDefinition {
        self.database.table(table_id).definition()
    }

    pub(super) fn resolve_table(&self, name: &TableName) -> Result<TableId, ExecutionError> {
        self.database.resolve_table(name, self.strictness).map_err(|error| self.build_statement_error(error))
    }

    pub(super) fn resolve_column(&self, table_id: TableId, name: &str) -> Result<usize, ExecutionError> {
        self.get_definition(table_id)
            .resolve_column(name, self.strictness)
            .ok_or_else(|| self.build_unknown_column_error(table_id, name.into()))
    }

    /// Resolves `name` and takes its write lock. Fails if a persistent lock forbids `access` or another connection writes.
    pub(super) fn lock_table(&mut self, name: &TableName, access: TableAccess) -> Result<TableId, ExecutionError> {
        let table_id = self.resolve_table(name)?;
        self.fail_on(self.database.find_lock_error(table_id, true))?;
        self.lock_table_by_id(table_id, access)
    }

    pub(super) fn lock_table_by_id(
        &mut self,
        table_id: TableId,
        access: TableAccess,
    ) -> Result<TableId, ExecutionError> {
        match self.database.table(table_id).check_access(access).err() {
            None if self.database.try_lock_table(table_id) => Ok(table_id),
            Some(error) => Err(self.build_statement_error(error)),
            None => {
                Err(self.build_statement_error(StatementError::Blocked(self.get_definition(table_id).name.clone())))
            }
        }
    }

    fn release_mload(&mut self, name: &TableName, in_apply: bool) -> Result<usize, ExecutionError> {
        let table_id = self.resolve_table(name)?;
        let table = self.database.table(table_id);
        let request = ReleaseRequest {
            table: &table.definition().name,
            is_table_empty: table.live_row_count() == 0,
            structures: table.dependent_structures,
            is_forced: in_apply,
        };
        let result = match &table.persistent_lock {
            Some(lock) => lock.release(request),
            None => Err(StatementError::NotBeingMultiLoaded(request.table.clone())),
        };
        self.database.table_mut(table_id).persistent_lock =
            result.map_err(|error| self.build_statement_error(error))?;
        Ok(0)
    }

    fn drop_fallback(&mut self, name: &TableName) -> Result<usize, ExecutionError> {
        let table_id = self.lock_table(name, TableAccess::DropStructure)?;
        self.database.table_mut(table_id).dependent_structures.has_fallback = false;
        Ok(0)
    }
}

impl<'a> Executor<'a> {
    /// For work that belongs to no SQL statement, such as a commit or a row of a load.
    pub(super) fn outside_statement(database: &'a mut Database, dialect: Dialect, sql_mode: SqlMode) -> Self {
        Self {
            database,
            dialect,
            sql_mode,
            strictness: Strictness::Strict,
            is_copying_rows: false,
            row_number: 1,
            statement_text: "",
        }
    }
}
