//! Fingerprints a key straight from its fields' bytes, if they are plain integers, text, dates or timestamps.

use wide::u8x16;

use super::interner::{compute_padded_fingerprint, fingerprint_integer};
use super::plain_number::parse_digits;
use super::schema::KeyEncoding;
use crate::catalog::TableDefinition;
use crate::source::{Binding, ChunkRecord, RecordChunk};
use crate::types::{
    Collation, DataType, Domain, END_OF_TEXT, FastTypeCheck, TypeRules, Weights, is_printable_ascii, write_date_key,
    write_integer_key, write_timestamp_key,
};

pub(super) struct PlainKey<'a> {
    /// For each column of the key, its field index and how it is read.
    parts: Vec<(usize, KeyPart<'a>)>,
    /// The encoded keys of a chunk. Reading a key right after writing it in pieces would stall the processor.
    encoded: Vec<u8>,
    /// Where each key ends in `encoded`. A key that is not plain is empty.
    ends: Vec<usize>,
}

#[derive(Clone, Copy)]
enum KeyPart<'a> {
    Integer {
        max_digits: usize,
    },
    /// `unicode` is set if text that is not ASCII is its own key.
    Text {
        max_chars: usize,
        collation: Collation,
        unicode: Option<(&'a Domain, &'static TypeRules)>,
    },
    Date,
    Timestamp {
        max_decimals: usize,
    },
}

impl<'a> PlainKey<'a> {
    /// Returns `None` if the key always needs its columns' values.
    pub fn new(encoding: &KeyEncoding, table: &'a TableDefinition, binding: &Binding) -> Option<Self> {
        let build_part = |&(column_index, collation): &(usize, Collation)| {
            let column = &table.columns[column_index];
            let domain = &column.domain;
            let part = match (FastTypeCheck::from_domain(domain)?, &domain.data_type) {
                (
                    FastTypeCheck::Number { max_integer_digits, .. }
                    | FastTypeCheck::UnsignedNumber { max_integer_digits, .. },
                    DataType::Integer { .. },
                ) => KeyPart::Integer { max_digits: max_integer_digits },
                (FastTypeCheck::Text { max_chars }, DataType::Char { .. } | DataType::Varchar { .. })
                    if !domain.upper_case =>
                {
                    let is_own_key = collation.weights == Weights::CodePoint
                        && !collation.ignores_case
                        && binding.passes_printable_text(domain);
                    KeyPart::Text {
                        max_chars,
                        collation,
                        unicode: is_own_key.then_some((domain, binding.sql_mode.types())),
                    }
                }
                (FastTypeCheck::IsoDate, _) => KeyPart::Date,
                (FastTypeCheck::IsoTimestamp { max_decimals }, _) => KeyPart::Timestamp { max_decimals },
                _ => return None,
            };
            let has_field_value = binding.find_script_column(column_index).is_none()
                && binding
                    .find_computed(column_index)
                    .is_none_or(|computed| computed.keeps_plain_field && !domain.data_type.is_text());
            Some((binding.field_indexes[column_index].filter(|_| binding.keeps_text(column) && has_field_value)?, part))
        };
        let parts: Vec<_> = encoding.columns.iter().map(build_part).collect::<Option<_>>()?;
        (!parts.is_empty()).then_some(Self { parts, encoded: Vec::new(), ends: Vec::new() })
    }

    /// Sets every `stride`th of `slots` to the fingerprint that its record's converted values would have, if those are
    /// certainly valid and not NULL. Returns whether it has set them all.
    #[inline(never)]
    pub fn compute_fingerprints(&mut self, chunk: &RecordChunk, slots: &mut [u128], stride: usize) -> bool {
        let slots = slots.iter_mut().step_by(stride);
        let mut is_complete = true;
        if let [(field_index, KeyPart::Integer { max_digits })] = self.parts[..] {
            for (record, slot) in chunk.iter_records().zip(slots) {
                if let Some(integer) = parse_digits(record.get_padded(field_index), max_digits) {
                    *slot = fingerprint_integer(integer);
                } else {
                    is_complete = false;
                }
            }
            return is_complete;
        }
        self.encode_keys(chunk);
        let mut start = 0;
        for (&end, slot) in self.ends.iter().zip(slots) {
            if end > start {
                *slot = compute_padded_fingerprint(end - start, &self.encoded[start..]);
            } else {
                is_complete = false;
            }
            start = end;
        }
        is_complete
    }

    #[inline(never)]
    fn encode_keys(&mut self, chunk: &RecordChunk) {
        let Self { parts, encoded, ends } = self;
        encoded.clear();
        ends.clear();
        for record in chunk.iter_records() {
            let start = encoded.len();
            for &(field_index, part) in parts.iter() {
                if write_key_part(part, record, field_index, chunk, encoded).is_none() {
                    encoded.truncate(start);
                    break;
                }
            }
            ends.push(encoded.len());
        }
        encoded.extend_from_slice(&[0; 16]);
    }
}

#[inline(always)]
fn write_key_part(
    part: KeyPart<'_>,
    record: ChunkRecord<'_>,
    field_index: usize,
    chunk: &RecordChunk,
    key: &mut Vec<u8>,
) -> Option<()> {
    let (length, padded) = record.get_padded(field_index);
    match part {
        KeyPart::Integer { max_digits } => write_integer_key(parse_digits((length, padded), max_digits)?, key),
        KeyPart::Text { max_chars, collation, unicode } => {
            let field = &padded[..length];
            // Padding may be trimmed by the reader, the column or the collation.
            let is_padded = *field.first()? == b' ' || field[length - 1] == b' ';
            let is_intact = chunk.is_printable_ascii()
                || match unicode.filter(|_| !chunk.has_control_characters()) {
                    Some((domain, rules)) => (rules.is_storable_text)(record.get(field_index), domain),
                    None => is_printable_ascii(field),
                };
            if is_padded || length > max_chars || !is_intact {
                return None;
            }
            write_text_key(length, padded, collation, key);
        }
        KeyPart::Date => write_date_key(FastTypeCheck::read_date(length, padded)?, key),
        KeyPart::Timestamp { max_decimals } => {
            let (date, microseconds) = FastTypeCheck::read_timestamp(length, padded, max_decimals)?;
            write_timestamp_key(date, microseconds, key);
        }
    }
    Some(())
}

/// Copies whole vectors, because a copy of variable length is a slow call in WebAssembly.
#[inline(always)]
fn write_text_key(length: usize, padded: &[u8], collation: Collation, key: &mut Vec<u8>) {
    let end = key.len() + length;
    let case_bit = u8x16::splat(if collation.ignores_case { b'a' - b'A' } else { 0 });
    for &bytes in padded[..length.next_multiple_of(16)].as_chunks().0 {
        let bytes = u8x16::from_array(bytes);
        let letter_indexes = bytes - u8x16::splat(b'a');
        let is_lowercase = letter_indexes.min(u8x16::splat(b'z' - b'a')).simd_eq(letter_indexes);
        key.extend_from_slice(&(bytes ^ (is_lowercase & case_bit)).to_array());
    }
    key.truncate(end);
    key.push(END_OF_TEXT);
}
