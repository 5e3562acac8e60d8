//! Buffered rows, and the dense ids of hashed keys.

use super::{Flow, Runtime, Sink, repeat};
use crate::execution::execute::ExecutionError;
use crate::execution::query::plan::{Key, Slot};
use crate::limits;
use crate::prepare::{Interner, compute_fingerprint};
use crate::types::Value;

/// Copies of some slots, in row-major order.
#[derive(Default)]
pub struct Rows {
    slots: Vec<Slot>,
    values: Vec<Value<'static>>,
    row_count: usize,
    byte_count: u64,
}

impl Rows {
    pub fn from_values(slots: Vec<Slot>, rows: Vec<Vec<Value<'static>>>) -> Self {
        Self { slots, row_count: rows.len(), values: rows.concat(), byte_count: 0 }
    }

    pub fn len(&self) -> usize {
        self.row_count
    }

    pub fn get_row(&self, index: usize) -> &[Value<'static>] {
        &self.values[index * self.slots.len()..][..self.slots.len()]
    }
}

/// The hash of a row's keys.
pub struct Fingerprint {
    pub hash: u128,
    pub has_null: bool,
}

/// Numbers distinct keys from 0, in the order of their first appearance.
#[derive(Default)]
pub struct KeyNumbering(Interner);

impl KeyNumbering {
    pub fn get_or_add(&mut self, fingerprint: &Fingerprint) -> usize {
        self.0.intern(fingerprint.hash) as usize
    }
}

impl Runtime<'_, '_> {
    /// An empty buffer for those of `slots` that some operator reads.
    pub(super) fn create_buffer(&self, slots: &[Slot]) -> Rows {
        Rows { slots: slots.iter().copied().filter(|&slot| self.is_used[slot]).collect(), ..Rows::default() }
    }

    pub(super) fn save_row(&mut self, rows: &mut Rows) -> Result<(), ExecutionError> {
        rows.values.extend(rows.slots.iter().map(|&slot| self.slots[slot].clone()));
        rows.row_count += 1;
        rows.byte_count += Value::estimate_row_size(rows.get_row(rows.row_count - 1)) as u64;
        self.check_buffer_size(rows.byte_count)
    }

    /// A buffer is freed when its statement ends, so it counts against the run's limit without being charged.
    pub fn check_buffer_size(&self, byte_count: u64) -> Result<(), ExecutionError> {
        Ok(self.executor.database.check_operation_limit(byte_count / limits::BYTES_PER_OPERATION as u64)?)
    }

    pub(super) fn restore_row(&mut self, rows: &Rows, index: usize) -> Result<(), ExecutionError> {
        for (&slot, value) in rows.slots.iter().zip(rows.get_row(index)) {
            self.slots[slot] = value.clone();
        }
        self.executor.charge_operations(1 + rows.slots.len() as u64 / 4)
    }

    pub(super) fn emit_rows(&mut self, rows: &Rows, indexes: &mut dyn Iterator<Item = usize>, sink: Sink<'_>) -> Flow {
        repeat(indexes, |index| self.restore_row(rows, index).and_then(|()| sink(self)))
    }

    pub(super) fn evaluate_key(&mut self, key: &Key) -> Result<Value<'static>, ExecutionError> {
        let value = self.evaluate(&key.scalar)?;
        match &key.conversion {
            Some(domain) => self.convert_value(value, domain),
            None => Ok(value),
        }
    }

    pub(super) fn hash_keys(&mut self, keys: &[Key]) -> Result<Fingerprint, ExecutionError> {
        let mut buffer = std::mem::take(&mut self.key_buffer);
        let mut has_null = false;
        buffer.clear();
        for key in keys {
            let computed;
            let value = match key.scalar.as_slot() {
                Some(slot) if key.conversion.is_none() && self.deferred_errors.is_empty() => &self.slots[slot],
                _ => {
                    computed = self.evaluate_key(key)?;
                    &computed
                }
            };
            has_null |= value.is_null();
            value.write_key(key.collation, &mut buffer);
        }
        let hash = compute_fingerprint(&mut buffer);
        self.key_buffer = buffer;
        Ok(Fingerprint { hash, has_null })
    }
}
