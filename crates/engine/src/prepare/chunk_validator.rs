//! The fast path of validation, which runs one tight loop for each column, key and CHECK over a chunk of records.
//!
//! A loop only ever answers "certainly valid". A record that any loop cannot verify goes through the full
//! conversion, which alone defines the rules. A column that no key or CHECK reads needs no value, so a byte-level check
//! usually replaces its conversion.

use std::collections::BTreeMap;

use super::check_group::CheckGroup;
use super::interner::EXEMPT_FINGERPRINT;
use super::plain_key::PlainKey;
use super::recheck::{RecheckScope, ResultCache, check_records};
use super::record_validator::RecordValidator;
use super::schema::KeyEncoding;
use crate::catalog::{Check, Column, TableDefinition};
use crate::source::{Binding, ChunkRecord, ComputedColumn, RecordChunk, ScriptColumn};
use crate::types::{FastTypeCheck, Value, is_printable_ascii};

pub(super) struct ChunkValidator<'a> {
    table: &'a TableDefinition,
    encodings: &'a [KeyEncoding],
    binding: &'a Binding,
    /// The value of each column that has no field.
    default_row: Vec<Value<'a>>,
    field_limits: Vec<u32>,
    unconstrained_columns: Vec<BoundColumn<'a>>,
    /// For each key, those of its columns that have a field.
    key_columns: Vec<Vec<BoundColumn<'a>>>,
    plain_keys: Vec<Option<PlainKey<'a>>>,
    check_groups: Vec<CheckGroup<'a>>,
    /// The field of a column in which NULL and 0 stand for a generated number.
    auto_increment_field: Option<usize>,
}

#[derive(Clone, Copy)]
pub(super) struct BoundColumn<'a> {
    pub column: &'a Column,
    pub column_index: usize,
    pub field_index: usize,
    pub computed: Option<&'a ComputedColumn>,
    pub script: Option<&'a ScriptColumn>,
}

impl BoundColumn<'_> {
    /// Whether its value depends on no other field than that at `field_index`.
    pub fn reads_one_field(self) -> bool {
        self.computed.is_none_or(|computed| computed.inputs.len() <= 1)
            && self.script.is_none_or(|script| script.field_indexes.len() <= 1)
    }
}

impl<'a> ChunkValidator<'a> {
    /// Returns `None` if every record needs the full conversion.
    pub fn new(RecordValidator { table, encodings, binding }: RecordValidator<'a>) -> Option<Self> {
        let bind = |column_index: usize| {
            let field_index = binding.field_indexes[column_index]?;
            Some(BoundColumn {
                column: &table.columns[column_index],
                column_index,
                field_index,
                computed: binding.find_computed(column_index),
                script: binding.find_script_column(column_index),
            })
        };
        let bind_all = |column_indexes: &[usize]| Vec::from_iter(column_indexes.iter().copied().filter_map(bind));
        let default_row = Vec::from_iter(table.columns.iter().map(Binding::get_default_value));
        let is_missing =
            |index: usize| bind(index).is_none() && table.columns[index].not_null && default_row[index].is_null();
        if binding.field_count == 0 || (0..table.columns.len()).any(is_missing) {
            return None;
        }
        // Only the full conversion computes a generated column.
        let check_columns = table.checks.iter().flat_map(|check| check.condition.collect_columns());
        let key_columns = table.keys.iter().flat_map(|key| key.columns.iter().copied());
        let referencing_columns = table.foreign_keys.iter().flat_map(|key| &key.columns).map(|(index, _)| *index);
        if check_columns.chain(key_columns).chain(referencing_columns).any(|index| table.columns[index].is_generated) {
            return None;
        }
        let mut checks_by_columns = BTreeMap::<Vec<usize>, Vec<&Check>>::new();
        for check in &table.checks {
            let mut column_indexes = check.condition.collect_columns();
            column_indexes.sort_unstable();
            column_indexes.dedup();
            checks_by_columns.entry(column_indexes).or_default().push(check);
        }
        let foreign_key_columns =
            table.foreign_keys.iter().map(|key| key.columns.iter().map(|(index, _)| *index).collect());
        let key_column_indexes: Vec<Vec<usize>> =
            table.keys.iter().map(|key| key.columns.clone()).chain(foreign_key_columns).collect();
        let mut is_constrained = vec![false; table.columns.len()];
        key_column_indexes
            .iter()
            .chain(checks_by_columns.keys())
            .flatten()
            .for_each(|&index| is_constrained[index] = true);
        let mut unconstrained_columns =
            Vec::from_iter((0..table.columns.len()).filter(|&index| !is_constrained[index]).filter_map(bind));
        // A group without a CHECK remembers the values that have been converted, as flags, labels and dates repeat.
        let needs_conversion = |bound: &mut BoundColumn<'_>| {
            bound.computed.is_none()
                && !bound.column.domain.data_type.is_text()
                && (bound.script.is_some() || find_fast_check(binding, bound.column).is_none())
        };
        checks_by_columns.extend(
            unconstrained_columns.extract_if(.., needs_conversion).map(|bound| (vec![bound.column_index], Vec::new())),
        );
        let build_group =
            |(column_indexes, checks): (Vec<usize>, _)| CheckGroup::new(bind_all(&column_indexes), checks, binding);
        Some(Self {
            table,
            encodings,
            binding,
            field_limits: binding.list_field_limits(table)?,
            unconstrained_columns,
            key_columns: key_column_indexes.iter().map(|column_indexes| bind_all(column_indexes)).collect(),
            plain_keys: encodings.iter().map(|encoding| PlainKey::new(encoding, table, binding)).collect(),
            check_groups: checks_by_columns.into_iter().map(build_group).collect(),
            auto_increment_field: table.find_auto_increment().and_then(|index| binding.field_indexes[index]),
            default_row,
        })
    }

    /// Returns a bit for each of the first 63 fields in which an empty string and NULL are both certainly valid.
    pub fn build_empty_text_mask(&self) -> u64 {
        let is_nullable_text = |column_index: usize| {
            let column = &self.table.columns[column_index];
            column.domain.data_type.is_text()
                && !column.not_null
                && self.unconstrained_columns.iter().any(|bound| bound.column_index == column_index)
        };
        let accepts_empty = |field_index: usize| {
            let mut bound_fields = self.binding.field_indexes.iter().enumerate();
            !self.binding.computes_columns()
                && bound_fields
                    .all(|(column_index, bound)| *bound != Some(field_index) || is_nullable_text(column_index))
        };
        let field_indexes = (0..self.binding.field_count.min(63)).filter(|&index| accepts_empty(index));
        field_indexes.fold(0, |mask, index| mask | 1 << index)
    }

    /// Whether a key's fingerprint is computed from the one field in `scope`.
    pub fn concerns_key(&self, scope: RecheckScope) -> bool {
        self.key_columns.iter().flatten().any(|column| Some(column.field_index) == scope.field_index())
    }

    /// Sets the recheck scope of each record of `chunk`, and its key fingerprints, which must start as exempt. A fingerprint
    /// is right unless that scope has a field of its key.
    #[inline(never)]
    pub fn validate(
        &mut self,
        chunk: &RecordChunk,
        known: &ResultCache,
        scopes: &mut Vec<RecheckScope>,
        fingerprints: &mut [u128],
    ) {
        scopes.extend(
            chunk
                .is_regular()
                .iter()
                .map(|&is_regular| if is_regular { RecheckScope::NONE } else { RecheckScope::ANY }),
        );
        for (field_index, &limit) in self.field_limits.iter().enumerate() {
            let fits = |record: ChunkRecord<'_>| record.get_bytes(field_index).len() <= limit as usize;
            // A reader may truncate the field, and the later checks would then have seen another value.
            check_records(chunk, scopes, RecheckScope::ANY, fits);
        }
        if let Some(field_index) = self.auto_increment_field {
            check_records(chunk, scopes, RecheckScope::ANY, |record| {
                matches!(record.get_bytes(field_index), [b'1'..=b'9', ..])
            });
        }
        for &column in &self.unconstrained_columns {
            validate_column(self.binding, column, chunk, scopes);
        }
        let mut row = Vec::from_iter(self.default_row.iter().map(Value::to_borrowed));
        for group in &mut self.check_groups {
            group.validate(self.binding, self.table, chunk, known, &mut row, scopes);
        }
        let key_count = self.key_columns.len();
        let mut buffer = Vec::new();
        for (key_index, (columns, plain_key)) in self.key_columns.iter().zip(&mut self.plain_keys).enumerate() {
            let slots = fingerprints.get_mut(key_index..).unwrap_or_default();
            if plain_key.as_mut().is_some_and(|key| key.compute_fingerprints(chunk, slots, key_count)) {
                continue;
            }
            let subject = get_subject(columns);
            for (index, scope) in scopes.iter_mut().enumerate() {
                let slot = &mut slots[index * key_count];
                if *slot == EXEMPT_FINGERPRINT && !scope.includes(subject) {
                    if !convert_columns(self.binding, columns, chunk.get_record(index), &mut row) {
                        scope.add(subject);
                    }
                    *slot = self.encodings[key_index].compute_fingerprint(self.table, key_index, &row, &mut buffer);
                }
            }
        }
    }
}

/// Returns what needs a recheck if a check of `columns` fails.
pub(super) fn get_subject(columns: &[BoundColumn<'_>]) -> RecheckScope {
    match columns {
        [column] if column.computed.is_none() && column.reads_one_field() => {
            RecheckScope::from_field(column.field_index)
        }
        _ => RecheckScope::ANY,
    }
}

/// Stores the values of `columns` in `row`. Returns whether each is certainly valid in its column.
#[inline(never)]
pub(super) fn convert_columns<'a>(
    binding: &Binding,
    columns: &[BoundColumn<'_>],
    record: ChunkRecord<'a>,
    row: &mut [Value<'a>],
) -> bool {
    columns
        .iter()
        .all(|&column| convert_column(binding, column, record).map(|value| row[column.column_index] = value).is_some())
}

#[inline(always)]
fn convert_column<'a>(binding: &Binding, column: BoundColumn<'_>, record: ChunkRecord<'a>) -> Option<Value<'a>> {
    let domain = &column.column.domain;
    let value = match column.computed {
        None if let Some(script) = column.script => {
            script.evaluate_intact(binding, record, domain, |value| value.into_owned())?
        }
        None => binding.parse_intact(record.get(column.field_index), domain)?,
        Some(computed) => computed.evaluate_intact(binding, record, domain, |value| value.into_owned())?,
    };
    (!column.column.not_null || !value.is_null()).then_some(value)
}

fn find_fast_check(binding: &Binding, column: &Column) -> Option<FastTypeCheck> {
    FastTypeCheck::from_domain(&column.domain).filter(|_| binding.reads_verbatim(column))
}

fn validate_column(binding: &Binding, column: BoundColumn<'_>, chunk: &RecordChunk, scopes: &mut [RecheckScope]) {
    #[inline(never)]
    fn converts(binding: &Binding, column: BoundColumn<'_>, record: ChunkRecord<'_>) -> bool {
        convert_column(binding, column, record).is_some()
    }
    let subject = get_subject(&[column]);
    let is_nullable = !column.column.not_null;
    let is_printable = chunk.is_printable_ascii();
    if let Some(script) = column.script {
        return check_records(chunk, scopes, subject, |record| {
            script.evaluate_intact(binding, record, &column.column.domain, |value| is_nullable || !value.is_null())
                == Some(true)
        });
    }
    if let Some(computed) = column.computed {
        let domain = &column.column.domain;
        let check = find_fast_check(binding, column.column).filter(|_| computed.keeps_plain_field);
        return check_records(chunk, scopes, subject, |record| {
            let (length, padded) = record.get_padded(column.field_index);
            let is_plain = length > 0
                && padded[0] != b' '
                && (is_printable || is_printable_ascii(record.get_bytes(column.field_index)));
            (is_plain && check.is_some_and(|check| check.accepts(length, padded)))
                || computed.evaluate_intact(binding, record, domain, |value| is_nullable || !value.is_null())
                    == Some(true)
        });
    }
    let domain = &column.column.domain;
    let is_storable_text = binding.sql_mode.types().is_storable_text;
    // Testing each field for ASCII first would be an unpredictable branch, and is worth that only before a slow test.
    let needs_only_storage =
        !chunk.has_control_characters() && binding.passes_printable_text(domain) && !domain.is_latin_only;
    let is_intact_text = |record: ChunkRecord<'_>| match needs_only_storage {
        true => is_storable_text(record.get(column.field_index), domain),
        false => {
            is_printable_ascii(record.get_bytes(column.field_index))
                || binding.stores_unicode_intact(record.get(column.field_index), domain)
        }
    };
    // Naming the variant again inside each closure lets the compiler drop the match from the loop.
    macro_rules! run_check {
        ($check:expr, $needs_printable:expr) => {
            check_records(chunk, scopes, subject, |record| {
                let is_accepted = match record.get_padded(column.field_index) {
                    (0, _) => is_nullable,
                    (length, padded) => {
                        $check.accepts(length, padded) && (!$needs_printable || is_printable || is_intact_text(record))
                    }
                };
                is_accepted || converts(binding, column, record)
            })
        };
    }
    match find_fast_check(binding, column.column) {
        None => check_records(chunk, scopes, subject, |record| converts(binding, column, record)),
        Some(FastTypeCheck::Text { max_chars }) => run_check!(FastTypeCheck::Text { max_chars }, true),
        Some(FastTypeCheck::Number { max_integer_digits, max_decimals }) => {
            run_check!(FastTypeCheck::Number { max_integer_digits, max_decimals }, false)
        }
        Some(FastTypeCheck::UnsignedNumber { max_integer_digits, max_decimals }) => {
            run_check!(FastTypeCheck::UnsignedNumber { max_integer_digits, max_decimals }, false)
        }
        Some(FastTypeCheck::IsoDate) => run_check!(FastTypeCheck::IsoDate, false),
        Some(FastTypeCheck::IsoTimestamp { max_decimals }) => {
            run_check!(FastTypeCheck::IsoTimestamp { max_decimals }, false)
        }
        Some(other) => run_check!(other, true),
    }
}
