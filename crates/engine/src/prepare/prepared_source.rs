//! A source validated against one table: each record's validation result, key ids and size.
//!
//! Values are not retained. They are split and converted again on demand, which a replay rarely needs.
//! Invariant: `key_ids` has `key_count` entries per record.

use std::cell::RefCell;
use std::rc::Rc;

use super::column_facts::ColumnFacts;
use super::record_facts::RecordFacts;
use super::record_masks::RecordMasks;
use super::record_validator::{FIELD_OVERHEAD_BYTES, RecordValidator, ValidatedPart, ValidationBuffers};
use super::{KeyId, Preparation, TableSchema};
use crate::Result;

use crate::catalog::{ReadError, UnreadableRecord, Violation, ViolationContext};
use crate::source::{Binding, CopyFormat, CopySyntax, FieldMarker, Fields, RecordCodec, RecordFormat, Records};
use crate::types::{Value, ViolationKind};

#[derive(Debug, Clone)]
pub struct PreparedSource {
    pub records: Records,
    pub schema: Rc<TableSchema>,
    pub binding: Binding,

    /// A record's size is its length in bytes, plus `FIELD_OVERHEAD_BYTES` for each field.
    pub(super) facts: RecordFacts,
    key_ids: Vec<KeyId>,
    key_count: usize,

    max_size: u32,
    /// False only if no record needs an AUTO_INCREMENT value.
    may_need_numbers: bool,
    pub(super) column_facts: ColumnFacts,
    pub(super) masks: RecordMasks,
    codec: Rc<RefCell<RecordCodec>>,
}

/// The result of validating one record by itself, regardless of the rows in the table.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum ValidationResult {
    Valid,
    /// The record is accepted, but a value was truncated or rounded.
    Coerced,
    /// The record is accepted, but a comma in a number was ignored. See [`Binding::find_misparsed_comma`].
    Misparsed,
    /// The record is accepted unaltered, but with a warning or a note.
    Warned,
    Invalid(Violation),
}

/// Bounds the initial allocation, since the estimated record count of a file with many blank lines is far too high.
const MAX_PREALLOCATED_KEY_IDS: usize = 1 << 26;

impl PreparedSource {
    /// Validates every record of the source in one pass, and then again those that `records` mutates.
    pub fn new(records: &Records, schema: Rc<TableSchema>, binding: Binding) -> Result<Self> {
        Preparation::new(records, schema, binding).complete()
    }

    /// Returns a source with none of the records of `records`, to which [`Self::append_part`] adds them.
    pub(super) fn new_empty(records: &Records, schema: Rc<TableSchema>, binding: Binding) -> Self {
        let estimated_count = records.source.estimate_record_count();
        let key_count = schema.key_count();
        schema.reserve_rows(estimated_count);
        Self {
            records: Records::without_mutations(records.source.clone()),
            schema,
            binding,
            facts: RecordFacts::with_capacity(estimated_count),
            key_ids: Vec::with_capacity(estimated_count.saturating_mul(key_count).min(MAX_PREALLOCATED_KEY_IDS)),
            key_count,
            max_size: 0,
            may_need_numbers: false,
            column_facts: ColumnFacts::default(),
            masks: RecordMasks::default(),
            codec: Rc::new(records.create_codec().into()),
        }
    }

    pub(super) fn append_part(&mut self, part: ValidatedPart) {
        let first_index = self.facts.record_count();
        self.may_need_numbers |= part.has_unnumbered_record;
        self.facts.append_valid(&part.sizes);
        part.results.into_iter().for_each(|(index, result)| self.facts.set_result(first_index + index, result));
        self.schema.intern_fingerprints(&part.fingerprints, &mut self.key_ids);
    }

    /// Whether the arguments differ from this source's only in ways that [`Self::update_incrementally`] handles.
    pub(super) fn can_update_incrementally(
        &self,
        records: &Records,
        schema: &Rc<TableSchema>,
        binding: &Binding,
    ) -> bool {
        Rc::ptr_eq(&self.records.source, &records.source)
            && Rc::ptr_eq(&self.schema, schema)
            && self.binding.differs_only_in_mode(binding)
    }

    /// Switches to the mutations of `records` and the mode of `binding`, and revalidates only the affected records.
    pub(super) fn update_incrementally(&mut self, records: &Records, binding: &Binding) {
        let previous = std::mem::replace(&mut self.records, records.clone());
        let changed =
            records.mutations.iter().filter(|(index, mutation)| previous.find_mutation(*index) != Some(mutation));
        let reverted = previous.mutations.iter().filter(|(index, _)| records.find_mutation(*index).is_none());
        let mut stale_indexes: Vec<u32> = changed.chain(reverted).map(|(index, _)| *index).collect();
        if std::mem::replace(&mut self.binding, binding.clone()) != *binding {
            // A valid record is valid in every mode.
            let may_differ = |&index: &u32| self.validation_result(index) != ValidationResult::Valid;
            stale_indexes.extend((0..self.record_count()).filter(may_differ));
        }
        let mut codec = records.create_codec();
        let mut buffers = ValidationBuffers::default();
        let mut key_ids = Vec::new();
        let validator = RecordValidator::new(&self.schema, binding);
        for index in stale_indexes {
            key_ids.clear();
            buffers.fingerprints.clear();
            let (result, size) = validator.validate_record(records.read_fields(index, &mut codec), &mut buffers);
            self.facts.set_result(index, result);
            self.facts.set_size(index, size);
            self.schema.intern_fingerprints(&buffers.fingerprints, &mut key_ids);
            self.key_ids[index as usize * self.key_count..][..self.key_count].copy_from_slice(&key_ids);
        }
        self.may_need_numbers |= buffers.has_unnumbered_record;
        self.column_facts = ColumnFacts::default();
        self.masks = RecordMasks::default();
        self.max_size = self.facts.find_max_size();
    }

    pub fn record_count(&self) -> u32 {
        self.facts.record_count()
    }

    #[inline]
    pub fn validation_result(&self, index: u32) -> ValidationResult {
        self.facts.get_result(index)
    }

    #[inline]
    pub fn key_ids(&self, index: u32) -> &[KeyId] {
        self.get_range_key_ids(index, 1)
    }

    /// Returns the key ids of `record_count` consecutive records, concatenated.
    #[inline]
    pub(crate) fn get_range_key_ids(&self, first_index: u32, record_count: u32) -> &[KeyId] {
        &self.key_ids[first_index as usize * self.key_count..][..record_count as usize * self.key_count]
    }

    /// Returns the result of the record at `offset` from `first_index`, and a bit for that record and for others among
    /// the 64 from `first_index` that have the same.
    #[inline]
    pub(crate) fn find_same_results(&self, first_index: u32, offset: u32) -> (ValidationResult, u64) {
        (self.validation_result(first_index + offset), self.facts.find_same_results(first_index, offset))
    }

    /// Counts the consecutive valid records from `first_index`, up to `max_count`.
    #[inline]
    pub fn count_valid_records(&self, first_index: u32, max_count: u32) -> u32 {
        self.facts.count_valid(first_index, max_count)
    }

    /// Returns the record's id for the key at `key_index`, or `None` if it cannot be parsed or is exempt from that key.
    pub fn key_id(&self, index: u32, key_index: usize) -> Option<usize> {
        Some(self.key_ids(index)[key_index]).filter(|&key_id| key_id != KeyId::EXEMPT).map(KeyId::index)
    }

    /// Validates a record that consists of `fields` and need not be in the source.
    pub fn validate_fields(&self, fields: &[String]) -> ValidationResult {
        let mut codec = self.codec.borrow_mut();
        codec.set_fields(fields);
        RecordValidator::new(&self.schema, &self.binding)
            .validate_record(codec.fields(), &mut ValidationBuffers::default())
            .0
    }

    /// The record's size in bytes when it is sent, including the length prefix of each field.
    pub(crate) fn record_size(&self, index: u32) -> u32 {
        self.facts.get_size(index)
    }

    /// The record's length in bytes as an unquoted line. It is exact only if the record has the expected field count.
    pub(crate) fn line_length(&self, index: u32) -> u32 {
        self.record_size(index).saturating_sub((FIELD_OVERHEAD_BYTES * self.binding.field_count) as u32)
    }

    /// See [`Binding::drops_values`].
    pub(crate) fn drops_values(&self, index: u32) -> bool {
        self.with_fields(index, |fields| self.binding.drops_values(fields))
    }

    pub(crate) fn max_line_length(&self) -> u32 {
        self.max_size.saturating_sub((FIELD_OVERHEAD_BYTES * self.binding.field_count) as u32)
    }

    pub(crate) fn max_record_size(&self) -> u32 {
        self.max_size
    }

    /// Whether a record determines its whole row, which is the case unless an identity value must be generated.
    pub(crate) fn is_whole_row(&self) -> bool {
        let definition = &self.schema.definition;
        definition.iter_identity_columns().all(|(column, _)| {
            !definition.replaces_identity(column)
                && self.binding.field_indexes[column].is_some()
                && !self.may_generate_field_values()
        })
    }

    /// Whether a field may stand for its column's default or for a generated number.
    pub(crate) fn may_generate_field_values(&self) -> bool {
        let has_field = |column_index: usize| self.binding.field_indexes[column_index].is_some();
        self.has_default_marker()
            || self.may_need_numbers && self.schema.definition.find_auto_increment().is_some_and(has_field)
    }

    fn has_default_marker(&self) -> bool {
        matches!(&self.records.source.layout.format, RecordFormat::Copy(syntax) if syntax.default_marker.is_some())
    }

    /// Whether the column at `column_index` has no field in the record at `index`, or has COPY's DEFAULT marker.
    pub(crate) fn takes_default(&self, index: u32, column_index: usize) -> bool {
        self.binding.field_indexes[column_index].is_none_or(|field_index| {
            self.has_default_marker()
                && self.with_fields(index, |fields| fields.get_marker(field_index) == Some(FieldMarker::Default))
        })
    }

    /// Splits the record at `index` and passes its fields to `visit`.
    pub fn with_fields<T>(&self, index: u32, visit: impl FnOnce(Fields<'_>) -> T) -> T {
        visit(self.records.read_fields(index, &mut self.codec.borrow_mut()))
    }

    /// Returns the record as a line of its file.
    pub fn read_text(&self, index: u32) -> String {
        self.records.read_text(index, &mut self.codec.borrow_mut())
    }

    /// Returns the record's converted values, or an empty vector if it cannot be converted.
    pub fn read_row(&self, index: u32) -> Vec<Value<'static>> {
        self.with_fields(index, |fields| {
            self.binding
                .convert_row(&self.schema.definition, fields)
                .unwrap_or_default()
                .into_iter()
                .map(Value::into_owned)
                .collect()
        })
    }

    /// Returns the text of the field that is bound to the column at `column_index`, or an empty string if none is.
    pub fn read_field(&self, index: u32, column_index: usize) -> String {
        let field_index = self.binding.field_indexes.get(column_index).copied().flatten();
        field_index.map_or_default(|field_index| self.with_fields(index, |fields| fields.get(field_index).to_owned()))
    }

    /// Returns the text that the record at `index` gives each of `column_indexes`: its field, or the value that the script
    /// computes. NULL is empty. Returns `None` if a value has to be computed and the record is invalid.
    pub fn read_column_texts(&self, index: u32, column_indexes: &[usize]) -> Option<Vec<String>> {
        let row = std::cell::LazyCell::new(|| self.read_row(index));
        let read_text = |&column: &usize| match self.binding.find_direct_field(column) {
            Some(_) => {
                let domain = &self.schema.definition.columns[column].domain;
                Some(self.binding.rewrite_field(&self.read_field(index, column), Some(domain)))
            }
            None => row.get(column).map(|value| if value.is_null() { String::new() } else { value.to_string() }),
        };
        column_indexes.iter().map(read_text).collect()
    }

    fn describe_unreadable(&self, index: u32, error: ReadError) -> UnreadableRecord {
        let source = &self.records.source;
        let encoding = source.text.encoding();
        let syntax = match &source.layout.format {
            RecordFormat::Copy(syntax) => syntax,
            // Any other reader's records reach PostgreSQL as they would through a CSV file.
            _ => &CopySyntax::new(CopyFormat::Csv),
        };
        let table = &self.schema.definition;
        let column_index = self.with_fields(index, |fields| self.binding.find_unexpected_default(table, fields));
        UnreadableRecord {
            invalid_bytes: syntax.find_invalid_bytes(&self.records.read_bytes_from(index), error, encoding),
            is_csv: syntax.format == CopyFormat::Csv,
            encoding,
            column_name: column_index.map_or_default(|column_index| table.columns[column_index].sql_name.clone()),
        }
    }

    /// Collects the values that the error message for `violation` quotes.
    pub(crate) fn build_violation_context(&self, index: u32, violation: Violation) -> ViolationContext {
        let field = if violation.kind == ViolationKind::FieldCount {
            let missing_field = Some(violation.subject_index());
            let column_index = self.binding.field_indexes.iter().position(|field| *field == missing_field);
            column_index.map_or_default(|column_index| self.schema.definition.columns[column_index].sql_name.clone())
        } else {
            violation.column_index().map_or_default(|column_index| self.read_field(index, column_index))
        };
        let unreadable_record =
            ReadError::from_violation(violation).map(|error| self.describe_unreadable(index, error));
        ViolationContext {
            field,
            row: self.read_row(index),
            expected_field_count: self.binding.field_count,
            unreadable_record,
            date_settings: self.binding.sql_mode.date_settings(),
            ..ViolationContext::default()
        }
    }
}

#[cfg(test)]
mod tests;
