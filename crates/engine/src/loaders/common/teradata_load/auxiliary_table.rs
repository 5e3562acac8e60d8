//! A table that a task creates for itself: a work table (WT), an error table (ET or UV) or a restart log.
//!
//! Its rows are references to records, and values are built only when a row is read. Rejecting a record therefore
//! costs no more than storing it.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::DIALECT;
use crate::catalog::{KeyRole, TableDefinition, Violation};
use crate::prepare::PreparedSource;
use crate::session::{CreateUtilityTable, Interrupt, Server, UtilityWrite};
use crate::sql::{CreateTable, Strictness, TableName};
use crate::storage::{Database, RowDataRef, SegmentId, TableId};
use crate::trace::LoadId;
use crate::types::{DataType, Value, ViolationKind};

const SEQUENCE_COLUMNS: [&str; 5] = ["ImportSeq", "DMLSeq", "SMTSeq", "ApplySeq", "SourceSeq"];
const UV_COLUMNS: [&str; 3] = ["Uniqueness", "DBCErrorCode", "DBCErrorField"];

/// Returns a column name of `target` that collides with one of the columns that UV adds.
pub(super) fn find_reserved_column(target: &TableDefinition) -> Option<&'static str> {
    SEQUENCE_COLUMNS.into_iter().chain(UV_COLUMNS).find(|name| target.find_column(name).is_some())
}

/// The columns of an auxiliary table.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum TableLayout {
    /// Those of the target: WT, and the Load protocol's second error table.
    Target,
    LoadErrors,
    UpdateErrors,
    UpdateViolations,
    StreamErrors,
    Log,
}

/// Why a record is in an error table.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum ErrorCause {
    Violation(Violation),
    /// An update or delete changed more than one row.
    ExtraRows,
}

/// The statement that a row belongs to.
#[derive(Debug, Clone, Copy)]
pub(super) struct RowOrigin {
    pub load: LoadId,
    /// Its ImportSeq, DMLSeq, SMTSeq and ApplySeq.
    pub sequence_numbers: [u32; 4],
}

impl RowOrigin {
    pub fn new(load: LoadId, import_index: usize, [label, statement, apply]: [u32; 3]) -> Self {
        Self { load, sequence_numbers: [import_index as u32 + 1, label, statement, apply] }
    }
}

pub(super) struct AuxiliaryTable {
    pub id: TableId,
    layout: TableLayout,
    segments: BTreeMap<(LoadId, Option<ErrorCause>), SegmentId>,
}

/// Returns the restart log table `name`, which is created unless it exists.
pub fn open_log_table(server: &mut Server<'_>, name: &TableName) -> Result<TableId, Interrupt> {
    Ok(AuxiliaryTable::open(server, name, TableLayout::Log, None)?.id)
}

/// Drops the table `name` if it exists.
pub fn drop_auxiliary_table(server: &mut Server<'_>, name: &TableName) -> Result<(), Interrupt> {
    server.database().find_table(name).map_or(Ok(()), |id| drop_table(server, id))
}

fn drop_table(server: &mut Server<'_>, id: TableId) -> Result<(), Interrupt> {
    server.execute(UtilityWrite(|database: &mut Database| {
        database.try_lock_table(id);
        database.drop_table(id);
    }))
}

impl AuxiliaryTable {
    /// Opens the table `name`, and creates it unless it exists. `target` is for a layout that copies its columns.
    pub fn open(
        server: &mut Server<'_>,
        name: &TableName,
        layout: TableLayout,
        target: Option<TableId>,
    ) -> Result<Self, Interrupt> {
        let id = match server.database().find_table(name) {
            Some(id) => id,
            None => {
                let columns = build_columns(layout, target.map(|target| server.database().table(target).definition()));
                // The table is created on another connection, which does not have this session's default database.
                let sql_name = server.execute(UtilityWrite(|database: &mut Database| {
                    database.qualify_new_name(name, DIALECT.default_mode().names(), Strictness::Lenient)
                }))?;
                let sql_name = sql_name.unwrap_or_else(|_| name.clone());
                let statement = CreateTable { sql_name, ..CreateTable::from_columns(name.clone(), columns) };
                server.execute(CreateUtilityTable(&statement))?
            }
        };
        Ok(Self { id, layout, segments: BTreeMap::new() })
    }

    pub fn count_rows(&self, server: &Server<'_>) -> u32 {
        server.database().table(self.id).live_row_count()
    }

    /// Adds a row for each record in `indexes`.
    pub fn insert_rows(
        &mut self,
        server: &mut Server<'_>,
        origin: RowOrigin,
        cause: Option<ErrorCause>,
        indexes: impl IntoIterator<Item = u32>,
    ) -> Result<(), Interrupt> {
        let Self { id, layout, .. } = *self;
        let prepared = server.get_load(origin.load).prepared.clone();
        server.execute(UtilityWrite(|database: &mut Database| {
            let segment = *self.segments.entry((origin.load, cause)).or_insert_with(|| {
                let source = prepared.clone();
                let compute_row = move |index| build_row(layout, origin, &source, index, cause);
                database.table_mut(id).attach_view_segment(&prepared, compute_row)
            });
            database.try_lock_table(id);
            indexes.into_iter().for_each(|index| database.insert_unchecked(id, RowDataRef::new(segment, index), None));
        }))
    }

    /// Deletes all rows after the first `row_count`.
    pub fn truncate(&self, server: &mut Server<'_>, row_count: u32) -> Result<(), Interrupt> {
        server.execute(UtilityWrite(|database: &mut Database| {
            database.try_lock_table(self.id);
            let rows = database.table(self.id).iter_live_rows().skip(row_count as usize);
            for row in Vec::from_iter(rows.map(|(row, _)| row)) {
                database.delete_unchecked(self.id, row);
            }
        }))
    }

    pub fn drop_table(&self, server: &mut Server<'_>) -> Result<(), Interrupt> {
        drop_table(server, self.id)
    }

    pub fn drop_if_empty(&self, server: &mut Server<'_>) -> Result<(), Interrupt> {
        if self.count_rows(server) == 0 { self.drop_table(server) } else { Ok(()) }
    }
}

fn build_columns(layout: TableLayout, target: Option<&TableDefinition>) -> Vec<(String, DataType)> {
    let make_integer = |name| (name, DataType::Integer { bytes: 4 });
    let make_varchar = |name, length| (name, DataType::Varchar { length: Some(length) });
    let target_columns = target.iter().flat_map(|target| &target.columns);
    let mut columns =
        Vec::from_iter(target_columns.map(|column| (column.name.as_str(), column.domain.data_type.clone())));
    if !matches!(layout, TableLayout::Target | TableLayout::UpdateViolations) {
        columns.clear();
    }
    if matches!(layout, TableLayout::UpdateErrors | TableLayout::UpdateViolations | TableLayout::StreamErrors) {
        columns.extend(SEQUENCE_COLUMNS.map(make_integer));
    }
    let code = make_integer("ErrorCode");
    let field = make_varchar("ErrorField", 128);
    let data = make_varchar("HostData", 64_000);
    columns.extend(match layout {
        TableLayout::Target => Vec::new(),
        TableLayout::LoadErrors => vec![code, make_varchar("ErrorFieldName", 128), make_varchar("DataParcel", 64_000)],
        TableLayout::UpdateErrors => vec![code, field, data],
        TableLayout::UpdateViolations => {
            vec![make_integer(UV_COLUMNS[0]), make_integer(UV_COLUMNS[1]), make_varchar(UV_COLUMNS[2], 128)]
        }
        TableLayout::StreamErrors => vec![make_integer("DataSeq"), code, make_varchar("ErrorMsg", 255), field, data],
        TableLayout::Log => vec![make_integer("CheckpointRecord")],
    });
    columns.into_iter().map(|(name, data_type)| (name.to_owned(), data_type)).collect()
}

fn build_row(
    layout: TableLayout,
    origin: RowOrigin,
    prepared: &PreparedSource,
    index: u32,
    cause: Option<ErrorCause>,
) -> Vec<Value<'static>> {
    let table = &prepared.schema.definition;
    let record_number = index + 1 + prepared.records.source.layout.script_skip_count;
    let code = cause.and_then(|cause| get_error_code(layout, cause, table).parse().ok());
    let code = code.map_or(Value::Null, Value::Integer);
    let violation = if let Some(ErrorCause::Violation(violation)) = cause { Some(violation) } else { None };
    let column = violation
        .filter(|violation| violation.kind != ViolationKind::DuplicateKey)
        .and_then(|violation| table.list_violation_columns(violation).first().copied());
    let field = column.map_or(Value::Null, |column| Value::from_text(table.columns[column].name.clone()));
    let sequences =
        origin.sequence_numbers.into_iter().chain([record_number]).map(|number| Value::Integer(number.into()));
    let read_data = || Value::from_text(prepared.read_text(index));
    match layout {
        TableLayout::Target => prepared.read_row(index),
        TableLayout::LoadErrors => vec![code, field, read_data()],
        TableLayout::UpdateErrors => sequences.chain([code, field, read_data()]).collect(),
        TableLayout::UpdateViolations => {
            prepared.read_row(index).into_iter().chain(sequences).chain([Value::Integer(0), code, field]).collect()
        }
        TableLayout::StreamErrors => {
            let message = violation.filter(|violation| violation.kind != ViolationKind::NoMatch).map(|violation| {
                DIALECT.format_violation(violation, table, &prepared.build_violation_context(index, violation)).text
            });
            let message = message.map_or(Value::Null, Value::from_text);
            sequences.chain([Value::Integer(1), code, message, field, read_data()]).collect()
        }
        TableLayout::Log => vec![Value::Integer(record_number.into())],
    }
}

/// The load protocols have codes of their own for a few errors.
fn get_error_code(layout: TableLayout, cause: ErrorCause, table: &TableDefinition) -> Cow<'static, str> {
    let ErrorCause::Violation(violation) = cause else { return "2817".into() };
    let key_role = (violation.kind == ViolationKind::DuplicateKey).then(|| table.keys[violation.subject_index()].role);
    match (layout == TableLayout::StreamErrors, violation.kind, key_role) {
        (true, _, Some(KeyRole::WholeRow)) => "2816".into(),
        (true, ViolationKind::NoMatch, _) => "2818".into(),
        (false, ViolationKind::InvalidNumber, _) => "2679".into(),
        (false, ViolationKind::NotNull | ViolationKind::MissingValue, _) => "2689".into(),
        (false, _, Some(KeyRole::Primary)) => "2794".into(),
        _ => DIALECT.get_error_code(violation, table),
    }
}
