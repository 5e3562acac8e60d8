//! Validates records by themselves. It shares no mutable state, so each part of a source can run on its own thread.

use super::chunk_validator::ChunkValidator;
use super::interner::EXEMPT_FINGERPRINT;
use super::recheck::{KnownResult, RecheckScope, ResultCache, ResultKey};
use super::schema::KeyEncoding;
use super::{TableSchema, ValidationResult};
use crate::Result;
use crate::catalog::{TableDefinition, Violation};
use crate::source::{Binding, Fields, PartScanner, RecordChunk, RowReport};
use crate::types::{Value, ViolationKind};

/// The length prefix with which a field is sent.
pub(super) const FIELD_OVERHEAD_BYTES: usize = 2;
/// An estimate with a margin, so that the buffers of a part rarely grow.
const CHUNKS_PER_PART: usize = 10;

#[derive(Clone, Copy)]
pub(super) struct RecordValidator<'a> {
    pub table: &'a TableDefinition,
    pub encodings: &'a [KeyEncoding],
    pub binding: &'a Binding,
}

/// Allocations that are reused from one record to the next.
#[derive(Default)]
pub(super) struct ValidationBuffers {
    row: Vec<Value<'static>>,
    key: Vec<u8>,
    pub fingerprints: Vec<u128>,
    /// Whether the last record could be converted.
    is_converted: bool,
    /// Whether any record so far needs an AUTO_INCREMENT value.
    pub has_unnumbered_record: bool,
}

/// Each record's size, and the fingerprint of each of its keys.
#[derive(Default)]
pub(super) struct ValidatedPart {
    /// The records that the fast path could not verify, by their index in the part. All others are valid.
    pub results: Vec<(u32, ValidationResult)>,
    pub sizes: Vec<u32>,
    pub fingerprints: Vec<u128>,
    pub has_unnumbered_record: bool,
}

#[inline]
fn compute_size(unquoted_length: usize, field_count: usize) -> u32 {
    (unquoted_length + FIELD_OVERHEAD_BYTES * field_count) as u32
}

#[inline(never)]
fn append_sizes(chunk: &RecordChunk, sizes: &mut Vec<u32>) {
    sizes.extend(chunk.iter_records().map(|record| compute_size(record.unquoted_length(), record.field_count())));
}

impl<'a> RecordValidator<'a> {
    pub fn new(schema: &'a TableSchema, binding: &'a Binding) -> Self {
        Self { table: &schema.definition, encodings: &schema.key_encodings, binding }
    }

    pub fn validate_part(self, scanner: &mut PartScanner<'_>) -> Result<ValidatedPart> {
        let mut part = ValidatedPart::default();
        let mut chunk_validator = ChunkValidator::new(self);
        let mut buffers = ValidationBuffers::default();
        if let Some(validator) = &chunk_validator {
            scanner.allow_empty_text(validator.build_empty_text_mask());
        }
        let mut scopes = Vec::new();
        let mut known = ResultCache::default();
        let key_count = self.encodings.len();
        scanner.visit_chunks(|chunk, records| {
            let first_index = part.sizes.len();
            let end_index = first_index + chunk.record_count();
            if first_index == 0 {
                part.sizes.reserve(end_index * CHUNKS_PER_PART);
                part.fingerprints.reserve(end_index * CHUNKS_PER_PART * key_count);
            }
            part.fingerprints.resize(end_index * key_count, EXEMPT_FINGERPRINT);
            append_sizes(chunk, &mut part.sizes);
            scopes.clear();
            match &mut chunk_validator {
                Some(validator) => {
                    validator.validate(chunk, &known, &mut scopes, &mut part.fingerprints[first_index * key_count..])
                }
                None => scopes.resize(chunk.record_count(), RecheckScope::ANY),
            }
            let concerns_key = |scope| chunk_validator.as_ref().is_none_or(|validator| validator.concerns_key(scope));
            for (index, &scope) in scopes.iter().enumerate().filter(|(_, scope)| **scope != RecheckScope::NONE) {
                let fingerprints = &mut part.fingerprints[(first_index + index) * key_count..][..key_count];
                let field = ResultKey::new(chunk.get_record(index), scope);
                let result = match field.and_then(|field| known.get(field)) {
                    Some(KnownResult { result, is_converted }) => {
                        fingerprints
                            .iter_mut()
                            .for_each(|slot| *slot = if is_converted { *slot } else { EXEMPT_FINGERPRINT });
                        result
                    }
                    None => {
                        buffers.fingerprints.clear();
                        let (result, size) =
                            self.recheck_record(records.read_fields(chunk, index), scope, &mut buffers);
                        part.sizes[first_index + index] = size;
                        fingerprints.copy_from_slice(&buffers.fingerprints);
                        let is_converted = buffers.is_converted;
                        if let Some(field) = field.filter(|_| !is_converted || !concerns_key(scope)) {
                            known.insert(field, KnownResult { result, is_converted });
                        }
                        result
                    }
                };
                part.results.push(((first_index + index) as u32, result));
            }
        })?;
        Ok(ValidatedPart { has_unnumbered_record: buffers.has_unnumbered_record, ..part })
    }

    /// Returns the record's validation result and size, and appends its key fingerprints to `buffers`.
    #[inline]
    pub fn validate_record(&self, fields: Fields<'_>, buffers: &mut ValidationBuffers) -> (ValidationResult, u32) {
        self.recheck_record(fields, RecheckScope::ANY, buffers)
    }

    /// The same for a record that is certainly valid outside `scope`.
    #[inline(never)]
    fn recheck_record(
        &self,
        fields: Fields<'_>,
        scope: RecheckScope,
        buffers: &mut ValidationBuffers,
    ) -> (ValidationResult, u32) {
        let table = self.table;
        let mut row: Vec<Value<'_>> = std::mem::take(&mut buffers.row);
        row.resize_with(table.columns.len(), || Value::Null);
        let mut has_warning = false;
        let conversion = if self.binding.row_assignment.is_some() {
            let mut report = RowReport::default();
            let result = self.binding.convert_with_report(table, fields, &mut row, &mut report);
            has_warning = !report.warnings.is_empty() || report.has_extra_fields;
            buffers.has_unnumbered_record |= report.needs_number && result.is_ok();
            result.map(|drops_values| drops_values || !report.altered_columns.is_empty())
        } else {
            // A field that needs a recheck usually fails it, and then the other columns need no values.
            let find_column =
                |field_index| self.binding.field_indexes.iter().position(|&bound| bound == Some(field_index));
            let mut convert = |column_indexes| self.binding.convert_columns(table, fields, column_indexes, &mut row);
            let recheck =
                scope.field_index().and_then(find_column).map_or(Ok(false), |index| convert(index..index + 1));
            recheck.and_then(|_| convert(0..table.columns.len()))
        };
        buffers.is_converted = conversion.is_ok();
        for (key_index, encoding) in self.encodings.iter().enumerate() {
            let fingerprint = match conversion {
                Ok(_) => encoding.compute_fingerprint(table, key_index, &row, &mut buffers.key),
                Err(_) => EXEMPT_FINGERPRINT,
            };
            buffers.fingerprints.push(fingerprint);
        }
        let result = match conversion.and_then(|is_coerced| table.check_row(&row).map(|()| is_coerced)) {
            Ok(false) if self.binding.find_misparsed_comma(table, fields).is_some() => ValidationResult::Misparsed,
            Ok(false) if has_warning => ValidationResult::Warned,
            Ok(false) => ValidationResult::Valid,
            Ok(true) => ValidationResult::Coerced,
            Err(violation)
                if violation.kind == ViolationKind::NotNull
                    && self.binding.row_assignment.is_none()
                    && self.binding.field_indexes[violation.subject_index()].is_none() =>
            {
                ValidationResult::Invalid(Violation::new(ViolationKind::MissingValue, violation.subject_index()))
            }
            Err(violation) => ValidationResult::Invalid(violation),
        };
        // Collecting in place reuses the allocation and ends the borrow of `fields`.
        buffers.row = row.into_iter().map(|_| Value::Null).collect();
        (result, compute_size(fields.unquoted_length(), fields.field_count()))
    }
}
