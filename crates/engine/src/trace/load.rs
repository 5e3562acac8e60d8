//! A load: the records of one source that one step sends to one table.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{LoadPosition, PositionRange};
use crate::catalog::{DatabaseError, TableDefinition, Violation, ViolationContext};
use crate::dialect::Dialect;
use crate::prepare::{PreparedSource, ValidationResult};
use crate::source::{InputFormat, ProgramInput, ValidationOrder};
use crate::sql::WriteKind;
use crate::storage::{Numbering, RecordId, RecordRange, SegmentId, SequenceState, TableId};
use crate::types::{Value, ViolationKind};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct LoadId(pub u16);

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Operation {
    /// Adds a row.
    #[default]
    Insert,
    /// Updates the rows that have the record's key, or else adds one.
    Upsert,
    /// Updates the rows that have the record's key.
    Update,
    /// Deletes the rows that have the record's key.
    Delete,
}

impl Operation {
    pub(crate) fn list_write_kinds(self) -> &'static [WriteKind] {
        match self {
            Self::Insert => &[WriteKind::Insert],
            Self::Upsert => WriteKind::STORING,
            Self::Update => &[WriteKind::Update],
            Self::Delete => &[WriteKind::Delete],
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RecordFilter {
    /// The records that no earlier step has stored, or whose rows have since been removed.
    Missing,
    /// The records that an earlier step found to be bad.
    Rejected,
    /// The good records that never arrived, as the export of that name holds them.
    Lost,
}

/// How an upsert, update or delete finds the rows of a record.
#[derive(Debug, Clone, PartialEq)]
pub enum RowLookup {
    /// By the table's unique key with this index.
    UniqueKey(usize),
    /// By these columns, in which any number of rows may be equal.
    Columns(Vec<usize>),
}

/// The records that a load sends. Both variants hold indexes in the source.
#[derive(Debug, Clone)]
pub enum Selection {
    From(u32),
    Listed(Vec<u32>),
}

#[derive(Debug, Clone)]
pub struct Load {
    pub step: usize,
    pub source: usize,
    /// The ledger's index of the source's first record.
    pub first_record: u32,
    pub table: TableId,
    pub segment_id: SegmentId,
    pub prepared: Rc<PreparedSource>,
    pub input: InputFormat,
    pub operation: Operation,
    /// `None` for an insert.
    pub row_lookup: Option<RowLookup>,
    pub selection: Selection,
    /// [`PreparedSource::is_whole_row`], cached because every write reads it. It is false if records replace rows.
    pub is_whole_row: bool,
    /// [`PreparedSource::find_numbered_column`], cached likewise.
    pub(crate) numbered_column: Option<usize>,
    /// The position up to which records have been sent.
    pub sent_end: LoadPosition,
    /// The position up to which the tool has last reported success.
    pub accepted_end: LoadPosition,
    /// Whether its records are sent within the logical transactions of a parent load.
    pub is_nested: bool,
    /// Whether its records are applied only after all have been sent.
    pub is_bulk: bool,
    /// Whether its COPY failed by skipping too many records. That error has one SQLSTATE, whatever the record's own.
    pub has_exceeded_skip_limit: bool,
    /// The position up to which its COPY has read. That may be past the record that failed it, since rows are buffered.
    pub copy_read_end: LoadPosition,
    /// The rows that failed a statement, with the identity values that were generated for them.
    pub numbered_rows: BTreeMap<LoadPosition, Vec<Value<'static>>>,
    /// The AUTO_INCREMENT values that its current statement has reserved.
    pub(crate) numbering: RefCell<Numbering>,
    /// The results that its failed row statements had reached, in order of position.
    pub(crate) results_before_errors: Vec<super::RecordResult>,
    /// Whether an update or delete that matches no row is an error.
    pub requires_match: bool,
    /// The tree that the table was in when the load was opened.
    pub(crate) partition_tree: Option<Rc<crate::storage::PartitionTree>>,
    /// The number of row versions that its table had when it was opened.
    pub initial_row_count: usize,
    /// The index and state of the sequence of each identity column when it was opened.
    pub(crate) initial_sequence_states: Vec<(usize, SequenceState)>,
    /// The number of rows that each update or delete changed, if that is more than one. For a row statement, see
    /// [`Self::DEFAULT_AFFECTED_ROW_COUNT`].
    pub(crate) changed_row_counts: RefCell<BTreeMap<LoadPosition, u32>>,
}

impl Load {
    pub fn definition(&self) -> &TableDefinition {
        &self.prepared.schema.definition
    }

    pub fn record_count(&self) -> u32 {
        match &self.selection {
            Selection::From(first) => self.prepared.record_count().saturating_sub(*first),
            Selection::Listed(indexes) => indexes.len() as u32,
        }
    }

    /// The position after the last record.
    #[inline]
    pub(crate) fn end_position(&self) -> LoadPosition {
        LoadPosition::new(self.record_count())
    }

    pub fn positions(&self) -> PositionRange {
        LoadPosition::FIRST.up_to(self.end_position())
    }

    #[inline]
    pub fn get_index(&self, position: LoadPosition) -> u32 {
        match &self.selection {
            Selection::From(first) => first + position.offset(),
            Selection::Listed(indexes) => indexes[position.offset() as usize],
        }
    }

    pub(crate) fn find_position(&self, index: u32) -> Option<LoadPosition> {
        match &self.selection {
            Selection::From(first) => {
                index.checked_sub(*first).filter(|_| index < self.prepared.record_count()).map(LoadPosition::new)
            }
            Selection::Listed(indexes) => {
                indexes.iter().position(|listed| *listed == index).map(|offset| LoadPosition::new(offset as u32))
            }
        }
    }

    /// Like [`Self::find_position`], in logarithmic time. A list must be ascending.
    #[inline]
    pub(crate) fn search_position(&self, index: u32) -> Option<LoadPosition> {
        match &self.selection {
            Selection::Listed(ascending) => {
                ascending.binary_search(&index).ok().map(|offset| LoadPosition::new(offset as u32))
            }
            Selection::From(_) => self.find_position(index),
        }
    }

    #[inline]
    pub(crate) fn get_record_id(&self, position: LoadPosition) -> RecordId {
        RecordId::new(self.first_record + self.get_index(position))
    }

    /// A lower bound for how many of these positions, from the first, hold valid records.
    #[inline]
    pub fn count_valid_records(&self, positions: PositionRange) -> u32 {
        match self.selection {
            Selection::From(first) => {
                self.prepared.count_valid_records(first + positions.start.offset(), positions.record_count())
            }
            Selection::Listed(_) => 0,
        }
    }

    /// Iterates over the records at `positions` that are invalid by themselves, each with its violation.
    pub(crate) fn iter_invalid_records(
        &self,
        mut positions: PositionRange,
    ) -> impl Iterator<Item = (LoadPosition, Violation)> {
        std::iter::from_fn(move || {
            while !positions.is_empty() {
                positions.start += self.count_valid_records(positions.clone());
                let position = positions.next()?;
                if let ValidationResult::Invalid(violation) = self.prepared.validation_result(self.get_index(position))
                {
                    return Some((position, violation));
                }
            }
            None
        })
    }

    /// The number, from 1, of the line of its file on which the record starts.
    pub(crate) fn get_line_number(&self, position: LoadPosition) -> u32 {
        self.prepared.records.source.line_number(self.get_index(position))
    }

    /// The records at these positions. The selection must be `From`.
    #[inline]
    pub(crate) fn get_record_range(&self, positions: PositionRange) -> RecordRange {
        let start = self.get_index(positions.start);
        RecordRange {
            segment_id: self.segment_id,
            indexes: start..start + positions.record_count(),
            first_record: self.get_record_id(positions.start),
        }
    }

    /// The record's number in its source, from 1.
    pub fn get_record_number(&self, position: LoadPosition) -> u32 {
        self.get_index(position) + 1
    }

    /// Returns the options with which the real program reads the file of [`Self::write_program_file`].
    pub fn derive_program_input(&self) -> ProgramInput {
        ProgramInput::new(&self.prepared.records, &self.prepared.binding, &self.input)
    }

    /// Whether the real program must be given [`Self::write_program_file`] in place of the source's file.
    pub fn needs_exported_file(&self) -> bool {
        self.input.get_reader_name().is_some()
            && ProgramInput::differs_from_file(&self.prepared.records, &self.prepared.binding, &self.input)
    }

    /// Returns the file from which the real program gets this load's result.
    pub fn write_program_file(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.stream_program_file(&mut bytes).expect("a Vec accepts any write");
        bytes
    }

    /// Writes what [`Self::write_program_file`] returns, in chunks.
    pub fn stream_program_file(&self, output: &mut dyn std::io::Write) -> std::io::Result<()> {
        self.derive_program_input().write_file(
            &self.prepared.records,
            &self.prepared.binding,
            self.definition(),
            output,
        )
    }

    pub fn get_error_code(&self, dialect: Dialect, violation: Violation) -> Cow<'static, str> {
        match (violation.kind, self.prepared.binding.validation_order) {
            // In an INSERT, a wrong number of values is a syntax error.
            (ViolationKind::FieldCount, ValidationOrder::Literals) if self.input.get_reader_name().is_none() => {
                "42601".into()
            }
            _ if self.prepared.binding.row_assignment.is_some() => {
                let expected_field_count = self.prepared.binding.field_count;
                let is_load = self.is_load_violation(violation);
                let context = ViolationContext { expected_field_count, is_load, ..Default::default() };
                dialect.format_violation(violation, self.definition(), &context).code
            }
            _ => dialect.get_error_code(violation, self.definition()),
        }
    }

    pub(crate) fn build_error(&self, dialect: Dialect, position: LoadPosition, violation: Violation) -> DatabaseError {
        if let Some(assignment) = &self.prepared.binding.row_assignment {
            let row_number = if assignment.is_load { position.offset() + 1 } else { 1 };
            return self.build_row_error(dialect, position, violation, row_number);
        }
        let mut context = self.prepared.build_violation_context(self.get_index(position), violation);
        if let Some(row) = self.numbered_rows.get(&position) {
            context.row.clone_from(row);
        }
        let Some(tree) = &self.partition_tree else {
            return dialect.format_violation(violation, self.definition(), &context);
        };
        tree.format_violation(self.table, violation, context, |violation, table, context| {
            dialect.format_violation(violation, table, context)
        })
    }
}
