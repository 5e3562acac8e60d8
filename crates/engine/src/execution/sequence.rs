//! CREATE, ALTER and DROP SEQUENCE, `setval`, and the sequences that identity and SERIAL columns bring with them.

use super::execute::{CommandTag, ExecutionError, Executor};
use super::sequence_range::{get_integer_range, set_range};
use crate::ScenarioError;
use crate::catalog::{CatalogError, SequenceError, SequenceRule, StatementError};
use crate::prepare::SchemaCache;
use crate::sql::{
    ColumnSpec, CreateTable, Durability, Expr, IdentitySpec, Operator, SequenceBinding, SequenceOptions,
    SequenceReference, SequenceSource, SequenceStatement, SetSequenceValue, Strictness, TableName,
};
use crate::storage::{Sequence, SequenceState, TableId};
use crate::types::{DataType, Domain, Value};

const BIGINT: DataType = DataType::Integer { bytes: 8 };

/// The index of each sequence that was created for a column, and that column's `sql_name`.
type NewSequences = Vec<(usize, String)>;

impl Executor<'_> {
    pub(super) fn execute_sequence_statement(
        &mut self,
        statement: &SequenceStatement,
        schemas: &mut SchemaCache,
    ) -> (CommandTag, Result<usize, ExecutionError>) {
        let (tag, result) = match statement {
            SequenceStatement::Create { name, if_not_exists, options } => {
                ("CREATE SEQUENCE", self.create_sequence(name, *if_not_exists, options))
            }
            SequenceStatement::Alter { sequence, if_exists, options } => {
                let tag =
                    if matches!(sequence, SequenceReference::Named(_)) { "ALTER SEQUENCE" } else { "ALTER TABLE" };
                (tag, self.alter_sequence(sequence, *if_exists, options, schemas))
            }
            SequenceStatement::Drop { name, if_exists, cascades } => {
                ("DROP SEQUENCE", self.drop_sequence(name, *if_exists, *cascades, schemas))
            }
            SequenceStatement::SetValue(statement) => ("SELECT 1", self.set_sequence_value(statement)),
        };
        (CommandTag::Utility(tag), result.map(|()| 0))
    }

    fn create_sequence(
        &mut self,
        name: &TableName,
        if_not_exists: bool,
        options: &SequenceOptions,
    ) -> Result<(), ExecutionError> {
        let sql_name = self.qualify_new_name(name)?;
        match self.is_relation_name_taken(&sql_name, false) {
            true if if_not_exists || self.strictness == Strictness::Lenient => Ok(()),
            true => Err(self.build_statement_error(StatementError::TableExists(sql_name))),
            false => self.add_sequence(sql_name, options).map(drop),
        }
    }

    fn add_sequence(&mut self, sql_name: TableName, options: &SequenceOptions) -> Result<usize, ExecutionError> {
        let mut sequence = Sequence {
            sql_name,
            namespace_id: self.database.get_namespace_id(),
            sql_mode: self.sql_mode,
            data_type: BIGINT,
            increment: 1,
            min: 1,
            max: i64::MAX,
            start: 1,
            cycles: false,
            owner: None,
            users: Vec::new(),
            is_dropped: false,
            state: SequenceState { last_value: 1, is_called: false },
        };
        self.apply_options(&mut sequence, options, true)?;
        Ok(self.database.create_sequence(sequence))
    }

    /// Applies `options` to `sequence`. If it `is_new`, the options that are left out take their defaults.
    fn apply_options(
        &self,
        sequence: &mut Sequence,
        options: &SequenceOptions,
        is_new: bool,
    ) -> Result<(), ExecutionError> {
        let is_named = self.sql_mode.tables().sequences == SequenceRule::Named;
        let is_strict = is_named && self.strictness == Strictness::Strict;
        let result = set_range(sequence, options, is_new, is_named, is_strict);
        result.map_err(|error| self.build_catalog_error(CatalogError::Sequence(error)))?;
        sequence.cycles = options.cycles.unwrap_or(sequence.cycles);
        match &options.owner {
            Some(Some((table, _))) if !is_strict && self.database.find_table(table).is_none() => {}
            Some(Some((table, column))) => {
                let table_id = self.resolve_table(table)?;
                let column_index = self.resolve_column(table_id, column)?;
                let column = self.get_definition(table_id).columns[column_index].sql_name.clone();
                sequence.owner = Some((self.database.table(table_id).relation_id, column));
            }
            Some(None) => sequence.owner = None,
            None => {}
        }
        Ok(())
    }

    /// `None` if there is no such sequence and the statement is lenient, or the reference is to a column without one.
    pub(super) fn find_sequence(&self, reference: &SequenceReference) -> Result<Option<usize>, ExecutionError> {
        match reference {
            SequenceReference::Named(name) => match self.database.resolve_sequence(name, self.strictness) {
                None if self.strictness == Strictness::Strict => {
                    self.check_schema_exists(name)?;
                    Err(self.build_statement_error(StatementError::NoSuchTable(name.clone())))
                }
                sequence_index => Ok(sequence_index),
            },
            SequenceReference::OwnedBy { table, .. }
                if self.strictness == Strictness::Lenient && self.database.find_table(table).is_none() =>
            {
                Ok(None)
            }
            SequenceReference::OwnedBy { table, column } => {
                let table_id = self.resolve_table(table)?;
                let column = &self.get_definition(table_id).columns[self.resolve_column(table_id, column)?];
                let owner = Some((self.database.table(table_id).relation_id, column.sql_name.clone()));
                Ok(self.database.iter_sequences().find(|(_, sequence)| sequence.owner == owner).map(|(index, _)| index))
            }
        }
    }

    pub(super) fn alter_sequence(
        &mut self,
        reference: &SequenceReference,
        if_exists: bool,
        options: &SequenceOptions,
        schemas: &mut SchemaCache,
    ) -> Result<(), ExecutionError> {
        let sequence_index = match (self.find_sequence(reference), reference) {
            (Ok(Some(sequence_index)), _) => sequence_index,
            (Ok(None), SequenceReference::OwnedBy { table, column }) => {
                let error = SequenceError::NotAnIdentity { table: table.name.clone(), column: column.clone() };
                return Err(self.build_catalog_error(CatalogError::Sequence(error)));
            }
            (Err(error), _) if !if_exists => return Err(error),
            _ => return Ok(()),
        };
        let old_binding = self.build_binding(sequence_index);
        let mut altered = self.database.sequence(sequence_index).clone();
        self.apply_options(&mut altered, options, false)?;
        self.database.change_sequence(sequence_index, |sequence| *sequence = altered);
        let binding = self.build_binding(sequence_index);
        if binding == old_binding {
            return Ok(());
        }
        self.redefine_numbered_columns(sequence_index, schemas, |column| {
            column.identity.iter_mut().for_each(|identity| identity.binding = Some(binding.clone()));
        })
    }

    fn drop_sequence(
        &mut self,
        name: &TableName,
        if_exists: bool,
        cascades: bool,
        schemas: &mut SchemaCache,
    ) -> Result<(), ExecutionError> {
        let Some(sequence_index) = self.database.resolve_sequence(name, self.strictness) else {
            let error = CatalogError::NothingToDrop { kind: "sequence", name: name.name.clone() };
            return self.reject_if_strict(!if_exists, error);
        };
        if !cascades && !self.database.list_numbered_tables(sequence_index).is_empty() {
            return Err(self.build_catalog_error(CatalogError::Sequence(SequenceError::IsInUse(name.to_string()))));
        }
        self.drop_sequence_with_defaults(sequence_index, schemas)
    }

    /// Drops a sequence, and each column default that reads it.
    pub(super) fn drop_sequence_with_defaults(
        &mut self,
        sequence_index: usize,
        schemas: &mut SchemaCache,
    ) -> Result<(), ExecutionError> {
        self.database.change_sequence(sequence_index, |sequence| sequence.is_dropped = true);
        self.redefine_numbered_columns(sequence_index, schemas, |column| column.identity = None)
    }

    /// Applies `change` to each column that the sequence numbers.
    fn redefine_numbered_columns(
        &mut self,
        sequence_index: usize,
        schemas: &mut SchemaCache,
        change: impl Fn(&mut ColumnSpec),
    ) -> Result<(), ExecutionError> {
        for table_id in self.database.list_numbered_tables(sequence_index) {
            let table_id = self.database.get_latest_version(table_id);
            let mut declaration = self.get_definition(table_id).pin_declaration();
            declaration.columns.iter_mut().filter(|column| is_numbered_by(column, sequence_index)).for_each(&change);
            self.redefine_table(table_id, declaration, schemas)?;
        }
        Ok(())
    }

    fn set_sequence_value(&mut self, statement: &SetSequenceValue) -> Result<(), ExecutionError> {
        let Some(sequence_index) = self.find_sequence(&statement.sequence)? else { return Ok(()) };
        let value = self.evaluate_over_maximums(&statement.value, &statement.table, BIGINT)?;
        let is_called = self.evaluate_over_maximums(&statement.is_called, &statement.table, DataType::Boolean)?;
        // A NULL argument, such as the maximum of an empty table, makes the call do nothing.
        let (Some(value), Value::Boolean(is_called)) = (value.as_integer(), is_called) else { return Ok(()) };
        let &Sequence { min, max, ref sql_name, .. } = self.database.sequence(sequence_index);
        if !(min..=max).contains(&value) {
            let error = SequenceError::ValueOutOfBounds { name: sql_name.name.clone(), value, min, max };
            return Err(self.build_catalog_error(CatalogError::Sequence(error)));
        }
        self.database.set_sequence_state(sequence_index, SequenceState { last_value: value, is_called });
        Ok(())
    }

    /// Evaluates `expr` as a `data_type`, with each column standing for its maximum in `table`.
    fn evaluate_over_maximums(
        &mut self,
        expr: &Expr,
        table: &Option<TableName>,
        data_type: DataType,
    ) -> Result<Value<'static>, ExecutionError> {
        let mut expr = expr.clone();
        let mut maximums = Vec::new();
        if let Some(table) = table {
            let table_id = self.resolve_table(table)?;
            expr = self.bind_expr(table_id, &expr)?;
            maximums.resize(self.get_definition(table_id).columns.len(), None);
            for row_id in self.find_matching_rows(table_id, &None)? {
                let table = self.database.table(table_id);
                for (maximum, value) in maximums.iter_mut().zip(table.read_values(table.row(row_id).data_ref())) {
                    *maximum = value.as_integer().max(*maximum);
                }
            }
        } else {
            let result = expr.bind(&|_| None, self.sql_mode);
            result.map_err(|name| self.build_catalog_error(CatalogError::NoSuchColumnInExpression(name)))?;
        }
        let row = Vec::from_iter(maximums.into_iter().map(|maximum| maximum.map_or(Value::Null, Value::Integer)));
        let domain = Domain::new(data_type, self.sql_mode);
        let result = expr.evaluate(&row, self.sql_mode).and_then(|value| domain.convert_value(value, self.sql_mode));
        let build_error = |_| ScenarioError::new(format!("An argument of setval is not a {}.", domain.data_type));
        Ok(result.map_err(build_error)?.0.into_owned())
    }

    fn build_binding(&self, sequence_index: usize) -> SequenceBinding {
        let &Sequence { ref sql_name, increment, min, max, start, .. } = self.database.sequence(sequence_index);
        let limit = if increment > 0 { max } else { min };
        SequenceBinding { sequence_index, name: sql_name.name.clone(), start, is_ascending: increment > 0, limit }
    }

    /// Finds or creates the sequence of each column of `declaration` that is numbered and has none yet.
    pub(super) fn bind_sequences(&mut self, declaration: &mut CreateTable) -> Result<NewSequences, ExecutionError> {
        let mut new_sequences = Vec::new();
        let table_name = &declaration.sql_name;
        let is_temporary = declaration.durability == Durability::Temporary;
        for column in &mut declaration.columns {
            if !column.is_generated
                && column.default.as_ref().is_some_and(|expr| expr.contains_operator(Operator::is_random))
            {
                column.identity.get_or_insert(IdentitySpec::new(SequenceSource::Random));
            }
            let Some(identity) = column.identity.as_mut().filter(|identity| identity.binding.is_none()) else {
                continue;
            };
            let mut options = match &identity.source {
                SequenceSource::Default(name) => {
                    let existing = self.find_sequence(&SequenceReference::Named(name.clone()))?;
                    let create = || self.add_sequence(name.clone(), &SequenceOptions::default());
                    let sequence_index = existing.map_or_else(create, Ok)?;
                    identity.binding = Some(self.build_binding(sequence_index));
                    continue;
                }
                SequenceSource::Identity(options) => (**options).clone(),
                SequenceSource::Serial => SequenceOptions::default(),
                SequenceSource::Random => {
                    // No statement can mean this name, so it cannot collide with a real sequence.
                    let name = TableName { name: format!("\0{}", column.sql_name), ..table_name.clone() };
                    let sequence_index = self.add_sequence(name, &SequenceOptions::default())?;
                    identity.binding = Some(self.build_binding(sequence_index));
                    new_sequences.push((sequence_index, column.sql_name.clone()));
                    continue;
                }
            };
            let is_named = self.sql_mode.tables().sequences == SequenceRule::Named;
            options.data_type =
                get_integer_range(&column.data_type).filter(|_| is_named).map(|_| column.data_type.clone());
            let type_error = CatalogError::Sequence(SequenceError::NotAnIntegerType { is_identity: true });
            self.reject_if_strict(is_named && options.data_type.is_none(), type_error)?;
            let qualify = |name: &str| TableName { schema: table_name.schema.clone(), name: name.to_owned() };
            let is_taken = |name: &str| self.is_relation_name_taken(&qualify(name), is_temporary);
            let name = options.name.as_ref().map_or_else(
                || self.sql_mode.names().generate_name(&table_name.name, &[&column.sql_name], "seq", is_taken),
                |name| name.name.clone(),
            );
            let sequence_index = self.add_sequence(qualify(&name), &options)?;
            identity.binding = Some(self.build_binding(sequence_index));
            new_sequences.push((sequence_index, column.sql_name.clone()));
        }
        Ok(new_sequences)
    }

    pub(super) fn set_sequence_owners(&mut self, table_id: TableId, new_sequences: NewSequences) {
        let relation_id = self.database.table(table_id).relation_id;
        for (sequence_index, column) in new_sequences {
            self.database.change_sequence(sequence_index, |sequence| sequence.owner = Some((relation_id, column)));
        }
    }
}

fn is_numbered_by(column: &ColumnSpec, sequence_index: usize) -> bool {
    let binding = column.identity.as_ref().and_then(|identity| identity.binding.as_ref());
    binding.is_some_and(|binding| binding.sequence_index == sequence_index)
}
