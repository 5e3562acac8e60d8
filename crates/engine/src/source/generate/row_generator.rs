//! Generates one row by rejection sampling: while a constraint fails, its columns receive new values.

use std::collections::BTreeSet;

use super::column_generator::{ColumnGenerator, ValueSource};
use super::hash_seed;
use crate::catalog::TableDefinition;
use crate::types::{Collation, Value, ViolationKind};
use crate::{Result, ScenarioError};

const MAX_ATTEMPTS: u64 = 400;
/// After this many attempts with typical values, half of the draws are boundary values of the CHECK constraints.
const TYPICAL_VALUE_ATTEMPTS: u64 = 20;

pub(super) struct RowGenerator<'a> {
    table: &'a TableDefinition,
    generators: &'a [ColumnGenerator<'a>],
    /// For each sequential generator, how many values it has skipped because they failed a CHECK.
    skipped_counts: Vec<u64>,
    overlapping_keys: Vec<OverlappingForeignKey<'a>>,
    row: Vec<Value<'a>>,
}

/// A foreign key that shares a column with a later one, which overwrites it. It must be checked again afterwards.
struct OverlappingForeignKey<'a> {
    column_indexes: &'a [usize],
    parent_keys: BTreeSet<Vec<u8>>,
}

fn encode_key<'a>(values: impl IntoIterator<Item = &'a Value<'a>>) -> Vec<u8> {
    values.into_iter().flat_map(|value| value.encode_key(Collation::default())).collect()
}

fn find_overlapping_keys<'a>(generators: &'a [ColumnGenerator<'a>]) -> Vec<OverlappingForeignKey<'a>> {
    let mut overlapping_keys = Vec::new();
    for (index, generator) in generators.iter().enumerate() {
        let column_indexes = generator.column_indexes.as_slice();
        let mut later_columns = generators[index + 1..].iter().flat_map(|later| &later.column_indexes);
        if let ValueSource::ParentKeys(keys) = generator.value_source
            && later_columns.any(|column_index| column_indexes.contains(column_index))
        {
            let parent_keys = keys.iter().map(encode_key).collect();
            overlapping_keys.push(OverlappingForeignKey { column_indexes, parent_keys });
        }
    }
    overlapping_keys
}

enum ViolatedConstraint<'a> {
    ForeignKeys,
    NotNull,
    Check(&'a str),
}

impl ViolatedConstraint<'_> {
    fn describe(&self) -> String {
        match self {
            Self::ForeignKeys => "all the foreign keys at once".into(),
            Self::NotNull => "NOT NULL".into(),
            Self::Check(text) => format!("CHECK ({text})"),
        }
    }
}

impl<'a> RowGenerator<'a> {
    pub fn new(table: &'a TableDefinition, generators: &'a [ColumnGenerator<'a>]) -> Self {
        Self {
            table,
            generators,
            skipped_counts: vec![0; generators.len()],
            overlapping_keys: find_overlapping_keys(generators),
            row: vec![Value::Null; table.columns.len()],
        }
    }

    /// Returns the values of the record at `record_index`. Records must be generated in order.
    pub fn generate_row(&mut self, record_index: u64) -> Result<&[Value<'a>]> {
        (0..self.generators.len()).for_each(|generator_index| self.draw_values(generator_index, record_index, 0));
        let mut attempt = 0;
        while let Some((column_indexes, constraint)) = self.find_violated_constraint() {
            attempt += 1;
            if attempt >= MAX_ATTEMPTS || column_indexes.is_empty() {
                return Err(ScenarioError::new(format!(
                    "No values were found that satisfy {}. Supply the records as text.",
                    constraint.describe()
                )));
            }
            for (generator_index, generator) in self.generators.iter().enumerate() {
                if generator.column_indexes.iter().any(|index| column_indexes.contains(index)) {
                    self.skipped_counts[generator_index] += u64::from(column_indexes.len() == 1);
                    self.draw_values(generator_index, record_index, attempt);
                }
            }
        }
        Ok(&self.row)
    }

    /// Returns the first constraint that the row violates, with the indexes of the columns to draw again.
    fn find_violated_constraint(&self) -> Option<(Vec<usize>, ViolatedConstraint<'a>)> {
        let is_violated = |key: &&OverlappingForeignKey<'_>| {
            let iter_values = || key.column_indexes.iter().map(|&index| &self.row[index]);
            !iter_values().any(Value::is_null) && !key.parent_keys.contains(&encode_key(iter_values()))
        };
        if let Some(key) = self.overlapping_keys.iter().find(is_violated) {
            return Some((key.column_indexes.to_vec(), ViolatedConstraint::ForeignKeys));
        }
        let violation = self.table.check_row(&self.row).err()?;
        Some(
            match self.table.checks.get(violation.subject_index()).filter(|_| violation.kind == ViolationKind::Check) {
                Some(check) => (check.condition.collect_columns(), ViolatedConstraint::Check(&check.text)),
                None => (Vec::new(), ViolatedConstraint::NotNull),
            },
        )
    }

    /// Writes new values into the columns of the generator at `generator_index`.
    fn draw_values(&mut self, generator_index: usize, record_index: u64, attempt: u64) {
        let generator = &self.generators[generator_index];
        // Foreign keys that start with the same column have the same seed, so their retries need different strides.
        let stride = if self.overlapping_keys.is_empty() { 1 } else { generator_index as u64 + 1 };
        let random = hash_seed(&[generator.seed, record_index, attempt * stride]);
        let sequence_index = generator.sequence.map(|sequence| {
            sequence.first_index + self.skipped_counts[generator_index] + record_index / sequence.repeat_count
        });
        for (key_position, &column_index) in generator.column_indexes.iter().enumerate() {
            self.row[column_index] = match (&generator.value_source, sequence_index) {
                (ValueSource::Range { range, .. }, Some(index)) => range.get_value(index),
                (ValueSource::Range { boundary_values, .. }, None)
                    if attempt > TYPICAL_VALUE_ATTEMPTS && random >> 63 == 1 && !boundary_values.is_empty() =>
                {
                    boundary_values[(random % boundary_values.len() as u64) as usize].to_borrowed()
                }
                (ValueSource::Range { range, .. }, None) => range.sample_value(random),
                (ValueSource::ParentKeys(keys), _) => {
                    keys[(sequence_index.unwrap_or(random) % keys.len() as u64) as usize][key_position].to_borrowed()
                }
                (ValueSource::Null, _) => Value::Null,
                (ValueSource::SelfReference(key_columns), _) => self.row[key_columns[key_position]].clone(),
            };
        }
    }
}
