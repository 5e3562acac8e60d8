//! Computed rows, packed into one array of bytes. A value takes a tag and a few bytes, where a [`Value`] takes 48.

use jiff::civil::{Date, Time};

use crate::types::{Decimal, Value};

#[derive(Debug, Clone, Default)]
pub(super) struct Tuples {
    bytes: Vec<u8>,
    /// The offset in `bytes` at which each tuple ends.
    end_offsets: Vec<usize>,
    /// The values that have no packed form. A tuple holds an index into this list.
    unpacked_values: Vec<Value<'static>>,
}

const NULL: u8 = 0;
const INTEGER: u8 = 1;
const DECIMAL: u8 = 2;
const FLOAT: u8 = 3;
const TEXT: u8 = 4;
const DATE: u8 = 5;
const TIMESTAMP: u8 = 6;
const BOOLEAN: u8 = 7;
const UNPACKED: u8 = 8;

impl Tuples {
    pub fn len(&self) -> usize {
        self.end_offsets.len()
    }

    /// Appends a tuple, and returns about how many bytes of memory it takes.
    pub fn push(&mut self, values: &[Value<'static>]) -> usize {
        let start_offset = self.bytes.len();
        let unpacked_count = self.unpacked_values.len();
        values.iter().for_each(|value| self.write_value(value));
        self.end_offsets.push(self.bytes.len());
        self.bytes.len() - start_offset + Value::estimate_row_size(&self.unpacked_values[unpacked_count..])
    }

    fn write_value(&mut self, value: &Value<'static>) {
        let encode_date =
            |date: Date| i64::from(date.year()) << 9 | i64::from(date.month()) << 5 | i64::from(date.day());
        match value {
            Value::Null => self.bytes.push(NULL),
            Value::Integer(integer) => self.write_numbers(INTEGER, [*integer]),
            Value::Decimal(Decimal { units, scale }) if let Ok(units) = i64::try_from(*units) => {
                self.write_numbers(DECIMAL, [units, (*scale).into()])
            }
            Value::Float(float) => self.write_numbers(FLOAT, [float.to_bits() as i64]),
            Value::Text(text) => {
                self.write_numbers(TEXT, [text.len() as i64]);
                self.bytes.extend_from_slice(text.as_bytes());
            }
            Value::Date(date) => self.write_numbers(DATE, [encode_date(*date)]),
            Value::Timestamp(timestamp) => {
                let nanoseconds = timestamp.time().duration_since(Time::midnight()).as_nanos() as i64;
                self.write_numbers(TIMESTAMP, [encode_date(timestamp.date()), nanoseconds]);
            }
            Value::Boolean(boolean) => self.write_numbers(BOOLEAN, [(*boolean).into()]),
            other => {
                self.write_numbers(UNPACKED, [self.unpacked_values.len() as i64]);
                self.unpacked_values.push(other.clone());
            }
        }
    }

    /// Writes each number as a zigzag varint.
    #[inline]
    fn write_numbers<const COUNT: usize>(&mut self, tag: u8, numbers: [i64; COUNT]) {
        self.bytes.push(tag);
        for number in numbers {
            let mut bits = (number << 1 ^ number >> 63) as u64;
            while bits >= 0x80 {
                self.bytes.push(bits as u8 | 0x80);
                bits >>= 7;
            }
            self.bytes.push(bits as u8);
        }
    }

    fn get_bytes(&self, index: usize) -> &[u8] {
        &self.bytes[index.checked_sub(1).map_or(0, |previous| self.end_offsets[previous])..self.end_offsets[index]]
    }

    /// Iterates over the values of the tuple at `index`.
    pub fn iter_values(&self, index: usize) -> impl Iterator<Item = Value<'_>> {
        let mut rest = self.get_bytes(index);
        let decode_date = |bits: i64| Date::constant((bits >> 9) as i16, (bits >> 5 & 15) as i8, (bits & 31) as i8);
        std::iter::from_fn(move || {
            let tag = *rest.split_off_first()?;
            let number = if tag == NULL { 0 } else { read_number(&mut rest) };
            Some(match tag {
                NULL => Value::Null,
                INTEGER => Value::Integer(number),
                DECIMAL => Value::Decimal(Decimal { units: number.into(), scale: read_number(&mut rest) as u8 }),
                FLOAT => Value::Float(f64::from_bits(number as u64)),
                TEXT => Value::from_text(str::from_utf8(rest.split_off(..number as usize)?).ok()?),
                DATE => Value::Date(decode_date(number)),
                TIMESTAMP => {
                    let time = Time::midnight() + jiff::SignedDuration::from_nanos(read_number(&mut rest));
                    Value::Timestamp(decode_date(number).to_datetime(time))
                }
                BOOLEAN => Value::Boolean(number != 0),
                _ => self.unpacked_values[number as usize].clone(),
            })
        })
    }

    /// Iterates over the tuples whose text may be longer than `byte_count`.
    pub fn iter_long_tuples(&self, byte_count: usize) -> impl Iterator<Item = Vec<Value<'_>>> {
        let may_be_long =
            move |&index: &usize| !self.unpacked_values.is_empty() || self.get_bytes(index).len() > byte_count;
        (0..self.len()).filter(may_be_long).map(|index| self.iter_values(index).collect())
    }
}

#[inline]
fn read_number(rest: &mut &[u8]) -> i64 {
    let mut bits = 0_u64;
    let mut shift = 0;
    while let Some(byte) = rest.split_off_first() {
        bits |= u64::from(byte & 0x7F) << shift;
        shift += 7;
        if *byte < 0x80 {
            break;
        }
    }
    (bits >> 1) as i64 ^ -((bits & 1) as i64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_of_value_is_read_back_unchanged() {
        let date = Date::constant(9999, 12, 31);
        let values = [
            Value::Null,
            Value::Integer(i64::MIN),
            Value::Integer(i64::MAX),
            Value::Decimal(Decimal { units: -150, scale: 2 }),
            Value::Decimal(Decimal { units: 1 << 100, scale: 38 }),
            Value::Float(-0.1),
            Value::from_text(""),
            Value::from_text("é".repeat(100)),
            Value::Date(date),
            Value::Time(Time::MAX),
            Value::Timestamp(date.at(23, 59, 59, 999_999_000)),
            Value::Boolean(true),
            Value::Uuid(u128::MAX),
        ];
        let mut tuples = Tuples::default();
        for index in 0..values.len() {
            tuples.push(&values[index..]);
        }
        for index in 0..values.len() {
            assert_eq!(Vec::from_iter(tuples.iter_values(index)), values[index..]);
        }
    }
}
