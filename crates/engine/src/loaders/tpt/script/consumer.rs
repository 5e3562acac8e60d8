//! The Load, Update, Stream and Inserter operators: their attributes and their DML.

use std::rc::Rc;

use super::job::Obstacle;
use super::operator::Operator;
use super::syntax::{ApplyClause, Column, DmlGroup, Location, OperatorType, Scanner, Schema, Statement};
use crate::dialect::teradata::LoadProtocol;
use crate::loaders::common::teradata_cursor::Cursor;
use crate::loaders::common::teradata_dml::RecordStatement;
use crate::loaders::common::teradata_load::{BulkTask, DIALECT, ErrorLimit, StreamTask, TargetTables};
use crate::sql::TableName;
use crate::trace::Operation;

const MAX_TARGET_COUNT: usize = 5;
const MAX_PACK: u32 = 2_400;

#[derive(Debug, Clone)]
pub struct Consumer {
    /// Without its imports.
    pub protocol: Protocol,
    pub groups: Vec<DmlGroup>,
    /// Its own schema, which gives the selected columns their names and lengths.
    pub columns: Option<Rc<[Column]>>,
    /// See [`ApplyClause::serialization_key`].
    pub serialization_key: Option<Vec<String>>,
    /// The table of each statement, in order.
    tables: Vec<TableName>,
    pub location: Location,
}

#[derive(Debug, Clone)]
pub enum Protocol {
    Bulk(BulkTask),
    Stream(StreamTask),
    /// Plain INSERTs in one transaction.
    Insert,
}

impl Consumer {
    /// `has_producer` is false for an operator that only finishes a paused job.
    pub fn new(
        scanner: &mut Scanner<'_>,
        operator: &Operator<'_>,
        clause: &ApplyClause,
        has_producer: bool,
        schema: Option<&Schema>,
    ) -> Result<Self, Obstacle> {
        let is_bulk = matches!(operator.operator_type, OperatorType::Load | OperatorType::Update);
        let targets = if is_bulk { operator.require_list(scanner, "TargetTable")? } else { Vec::new() };
        let mut groups = clause.groups.clone();
        let expands_wildcard = operator.is_enabled(scanner, "WildcardInsert")?;
        for (statement, _) in groups.iter_mut().flat_map(|group| &mut group.statements) {
            *statement = Statement::Sql(match &*statement {
                Statement::GeneratedInsert(Some(table)) => format_wildcard_insert(table),
                Statement::GeneratedInsert(None) => {
                    format_wildcard_insert(&operator.require_text(scanner, "TargetTable")?)
                }
                Statement::Sql(text) if expands_wildcard && !text.contains(['(', '*']) => {
                    format!("{}.*", text.trim_end_matches(|last: char| last == ';' || last.is_whitespace()))
                }
                Statement::Sql(text) => text.clone(),
            });
        }
        let mut statements = Vec::new();
        for group in groups.iter().filter(|_| has_producer) {
            statements.extend(parse_group(group, &["field".to_owned()])?);
        }
        let is_single_insert = matches!(&statements[..], [statement] if statement.operation == Operation::Insert);
        match operator.operator_type {
            _ if !has_producer && !is_bulk => return Err(operator.refuse("needs a SELECT")),
            _ if !has_producer => {}
            OperatorType::Load | OperatorType::Inserter if !is_single_insert => {
                return Err(operator.refuse("takes exactly one INSERT"));
            }
            _ if statements.is_empty() => return Err(operator.refuse("needs a DML statement")),
            _ => {}
        }
        let protocol = match operator.operator_type {
            OperatorType::Stream => Protocol::Stream(build_stream_task(scanner, operator, &statements[0].table)?),
            OperatorType::Inserter => Protocol::Insert,
            _ => Protocol::Bulk(build_bulk_task(scanner, operator, &targets)?),
        };
        let columns = match schema {
            Some(Schema::Columns { columns, .. }) => Some(columns.clone()),
            _ => None,
        };
        Ok(Self {
            protocol,
            groups,
            columns,
            serialization_key: clause.serialization_key.clone(),
            tables: statements.into_iter().map(|statement| statement.table).collect(),
            location: operator.get_location().clone(),
        })
    }

    pub fn find_first_table(&self) -> Option<&TableName> {
        self.tables.first()
    }
}

fn format_wildcard_insert(table: &str) -> String {
    format!("INSERT INTO {}.*", TableName::from_setting(table).to_sql())
}

/// Parses the statements of `group` for records with the columns `column_names`.
pub fn parse_group(group: &DmlGroup, column_names: &[String]) -> Result<Vec<RecordStatement>, Obstacle> {
    let mut texts = Vec::new();
    for (statement, location) in &group.statements {
        let Statement::Sql(text) = statement else { continue };
        texts.extend(split_statements(text, location.position.line));
    }
    let chunk_size = if group.is_upsert { texts.len().max(1) } else { 1 };
    let parse_chunk = |texts: &[(u32, &str)]| {
        let parsed = RecordStatement::parse(texts, column_names, DIALECT.default_mode());
        parsed.map_err(|error| group.statements[0].1.add_file(error))?.map_err(Obstacle::Unchecked)
    };
    texts.chunks(chunk_size).map(parse_chunk).collect()
}

/// Splits `text`, which starts on `line`, at its semicolons. Each statement follows the number of its first line.
fn split_statements(text: &str, mut line: u32) -> Vec<(u32, &str)> {
    let mut cursor = Cursor::new(text, line);
    let mut statements = Vec::new();
    let mut start = 0;
    while !cursor.is_at_end() {
        let is_empty = cursor.peek() == ";";
        while !cursor.is_at_end() && cursor.advance() != ";" {}
        let statement = &text[start..cursor.get_offset()];
        statements.extend((!is_empty).then_some((line, statement)));
        line += statement.matches('\n').count() as u32;
        start = cursor.get_offset();
    }
    statements
}

fn append_suffix(table: &TableName, suffix: &str) -> TableName {
    TableName { name: format!("{}_{suffix}", table.name), ..table.clone() }
}

/// Reads the names in `attribute`. For each of `targets` without one, it is the target's name and `suffix`.
fn read_table_names(
    scanner: &mut Scanner<'_>,
    operator: &Operator<'_>,
    attribute: &str,
    targets: &[TableName],
    suffix: &str,
) -> Result<Vec<TableName>, Obstacle> {
    let names = operator.read_list(scanner, attribute)?;
    let resolve_name = |(index, target): (usize, &TableName)| match names.get(index).filter(|name| !name.is_empty()) {
        Some(name) => TableName::from_setting(name),
        None => append_suffix(target, suffix),
    };
    Ok(targets.iter().enumerate().map(resolve_name).collect())
}

fn read_error_limit(scanner: &mut Scanner<'_>, operator: &Operator<'_>) -> Result<ErrorLimit, Obstacle> {
    match operator.read_integer(scanner, "ErrorLimit")? {
        Some(0) => Err(operator.refuse_value("ErrorLimit", "0", "greater than 0")),
        limit => Ok(limit.map_or_default(ErrorLimit::Reached)),
    }
}

fn build_bulk_task(scanner: &mut Scanner<'_>, operator: &Operator<'_>, names: &[String]) -> Result<BulkTask, Obstacle> {
    let is_update = operator.operator_type == OperatorType::Update;
    let max_target_count = if is_update { MAX_TARGET_COUNT } else { 1 };
    if names.len() > max_target_count {
        return Err(operator.refuse(&format!("has {} target tables, and takes {max_target_count}", names.len())));
    }
    let targets = Vec::from_iter(names.iter().map(|name| TableName::from_setting(name)));
    let mut read_names = |attribute, suffix| read_table_names(scanner, operator, attribute, &targets, suffix);
    let work_tables = if is_update { read_names("WorkTable", "WT")? } else { Vec::new() };
    let error_tables = read_names("ErrorTable1", "ET")?;
    let violation_tables = read_names("ErrorTable2", "UV")?;
    let log_table = read_names("LogTable", "RL")?.into_iter().next();
    let tables = Vec::from_iter((0..targets.len()).map(|index| TargetTables {
        target: targets[index].clone(),
        work: work_tables.get(index).cloned(),
        errors: error_tables[index].clone(),
        violations: violation_tables[index].clone(),
    }));
    let defaults = match is_update {
        true => BulkTask::new(LoadProtocol::MultiLoad, "The Update operator", tables),
        false => BulkTask::new(LoadProtocol::FastLoad, "The Load operator", tables),
    };
    let task = BulkTask {
        log_table,
        shares_log_table: operator.read_flag(scanner, "DropLogTable")? == Some(false),
        error_limit: read_error_limit(scanner, operator)?,
        keeps_empty_error_tables: operator.read_flag(scanner, "DropErrorTable")? == Some(false),
        pauses: operator.is_enabled(scanner, "PauseAcq")?,
        has_extended_protocol: true,
        ..defaults
    };
    match task.find_repeated_name() {
        Some(name) => Err(operator.refuse(&format!("gives the name {name} to two of its tables"))),
        None => Ok(task),
    }
}

fn build_stream_task(
    scanner: &mut Scanner<'_>,
    operator: &Operator<'_>,
    target: &TableName,
) -> Result<StreamTask, Obstacle> {
    let targets = std::slice::from_ref(target);
    let error_table = read_table_names(scanner, operator, "ErrorTable", targets, "ET")?.swap_remove(0);
    let log_table = read_table_names(scanner, operator, "LogTable", targets, "RL")?.swap_remove(0);
    if error_table.matches(&log_table) || [&error_table, &log_table].iter().any(|name| name.matches(target)) {
        return Err(operator.refuse("gives one name to two of its tables"));
    }
    let pack = match operator.read_integer(scanner, "Pack")? {
        _ if operator.is_enabled(scanner, "PackMaximum")? => MAX_PACK,
        Some(0) => return Err(operator.refuse_value("Pack", "0", "greater than 0")),
        pack => pack.unwrap_or(StreamTask::DEFAULT_PACK).min(MAX_PACK),
    };
    Ok(StreamTask {
        appends_errors: operator.is_enabled(scanner, "AppendErrorTable")?,
        keeps_empty_error_table: operator.read_flag(scanner, "DropErrorTable")? == Some(false),
        pack,
        session_count: operator.read_integer(scanner, "MaxSessions")?.unwrap_or(operator.reference.instance_count),
        is_robust: operator.read_flag(scanner, "Robust")? != Some(false),
        checkpoint_seconds: 0,
        error_limit: read_error_limit(scanner, operator)?,
        ..StreamTask::new(error_table, log_table)
    })
}
