//! Proves that a chunk's records satisfy the CHECKs that read the same fields, mostly without evaluating them.
//!
//! If that is one field, it passes if an equal one has, or one of the same class (`value_classes.rs`).

use super::chunk_validator::{BoundColumn, convert_columns, get_subject};

use super::recheck::{RecheckScope, ResultCache, ResultKey, check_records, hash_packed_field};
use super::value_classes::ValueClasses;
use crate::catalog::{Check, TableDefinition};
use crate::source::{Binding, ChunkRecord, RecordChunk};

use crate::types::Value;

const CACHE_INDEX_BITS: u32 = 9;
/// No field is packed to this, since its length would be 255.
const EMPTY_CACHE_ENTRY: [u64; 2] = [u64::MAX; 2];

pub(super) struct CheckGroup<'a> {
    columns: Vec<BoundColumn<'a>>,
    checks: Vec<&'a Check>,
    valid_values: ValidValues,
}

/// What is known to satisfy the CHECKs.
enum ValidValues {
    Unknown,
    /// Recent fields.
    Cached(Vec<[u64; 2]>),
    Classes(ValueClasses),
}

impl<'a> CheckGroup<'a> {
    pub fn new(columns: Vec<BoundColumn<'a>>, checks: Vec<&'a Check>, binding: &Binding) -> Self {
        let valid_values = match columns[..] {
            [bound @ BoundColumn { column, column_index, computed, script, .. }] if bound.reads_one_field() => {
                let has_field_value = binding.keeps_text(column)
                    && script.is_none()
                    && computed.is_none_or(|computed| computed.keeps_plain_field);
                match has_field_value.then(|| ValueClasses::new(column_index, &column.domain, &checks)).flatten() {
                    Some(classes) => ValidValues::Classes(classes),
                    None => ValidValues::Cached(vec![EMPTY_CACHE_ENTRY; 1 << CACHE_INDEX_BITS]),
                }
            }
            _ => ValidValues::Unknown,
        };
        Self { columns, checks, valid_values }
    }

    pub fn validate<'b>(
        &mut self,
        binding: &Binding,
        table: &TableDefinition,
        chunk: &'b RecordChunk,
        known: &ResultCache,
        row: &mut [Value<'b>],
        scopes: &mut [RecheckScope],
    ) {
        let Self { columns, checks, valid_values } = self;
        let subject = get_subject(columns);
        let evaluate: &mut dyn FnMut(ChunkRecord<'b>) -> bool = &mut |record| {
            ResultKey::new(record, subject).is_none_or(|field| known.get(field).is_none())
                && convert_columns(binding, columns, record, row)
                && checks.iter().all(|check| table.satisfies_check(check, row))
        };
        let field_index = columns.first().map_or(0, |column| column.field_index);
        match valid_values {
            ValidValues::Unknown => check_records(chunk, scopes, subject, evaluate),
            ValidValues::Cached(fields) => check_records(chunk, scopes, subject, |record| {
                let Some(packed) = record.pack_field(field_index) else { return evaluate(record) };
                let entry = &mut fields[hash_packed_field(packed, CACHE_INDEX_BITS)];
                if *entry != packed && !evaluate(record) {
                    return false;
                }
                *entry = packed;
                true
            }),
            ValidValues::Classes(classes) => check_records(chunk, scopes, subject, |record| {
                let Some(is_valid) = classes.find_validity(record.get_padded(field_index)) else {
                    return evaluate(record);
                };
                *is_valid = *is_valid || evaluate(record);
                *is_valid
            }),
        }
    }
}
