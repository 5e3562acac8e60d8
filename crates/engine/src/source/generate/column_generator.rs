//! Chooses where each column's values come from, and which columns are sequential so that unique keys are distinct.

use super::value_range::ValueRange;
use super::{GeneratorContext, hash_name, hash_seed, list_check_boundaries};
use crate::catalog::TableDefinition;
use crate::source::Generate;
use crate::types::Value;
use crate::{Result, ScenarioError};

/// Supplies one column, or all columns of one foreign key.
pub(super) struct ColumnGenerator<'a> {
    pub column_indexes: Vec<usize>,
    pub value_source: ValueSource<'a>,
    /// `None` if the values are drawn at random.
    pub sequence: Option<Sequence>,
    pub seed: u64,
}

pub(super) enum ValueSource<'a> {
    Range {
        range: ValueRange,
        /// Values to try when those from `range` keep failing a CHECK.
        boundary_values: Vec<Value<'static>>,
    },
    ParentKeys(&'a [Vec<Value<'static>>]),
    Null,
    /// Copies the given key columns of the same row, so that the row is its own parent.
    SelfReference(&'a [usize]),
}

/// Gives the record at `record_index` the value at `first_index + record_index / repeat_count`.
#[derive(Clone, Copy)]
pub(super) struct Sequence {
    pub first_index: u64,
    pub repeat_count: u64,
    /// Whether this sequence alone gives every record a distinct value.
    is_unique: bool,
}

/// Returns the generators of the ordinary columns, followed by those of the foreign keys.
pub(super) fn build_column_generators<'a>(
    request: &Generate,
    table: &'a TableDefinition,
    context: &'a GeneratorContext,
) -> Result<Vec<ColumnGenerator<'a>>> {
    let build_generator = |column_indexes: Vec<usize>, value_source| {
        let seed = hash_seed(&[request.seed.into(), hash_name(&table.columns[column_indexes[0]].name)]);
        ColumnGenerator { column_indexes, value_source, sequence: None, seed }
    };
    let mut foreign_key_generators = Vec::new();
    for (key, parent_keys) in table.foreign_keys.iter().zip(&context.parent_keys) {
        let column_indexes: Vec<usize> = key.columns.iter().map(|(index, _)| *index).collect();
        let value_source = if !parent_keys.is_empty() {
            ValueSource::ParentKeys(parent_keys)
        } else if !column_indexes.iter().any(|&index| table.columns[index].not_null) {
            ValueSource::Null
        } else if key.parent == table.name {
            ValueSource::SelfReference(&table.keys[key.parent_key_index].columns)
        } else {
            return Err(ScenarioError::new(format!(
                "The foreign key on ({}) cannot be satisfied, since `{}` has no rows. Insert some in `setup`, or load it first.",
                table.join_column_names(column_indexes),
                key.parent
            )));
        };
        foreign_key_generators.push(build_generator(column_indexes, value_source));
    }
    let mut generators = Vec::new();
    for index in 0..table.columns.len() {
        if !foreign_key_generators.iter().any(|generator| generator.column_indexes.contains(&index)) {
            let range = ValueRange::new(table, index);
            let boundary_values = list_check_boundaries(table, index);
            generators.push(build_generator(vec![index], ValueSource::Range { range, boundary_values }));
        }
    }
    generators.append(&mut foreign_key_generators);
    Ok(generators)
}

/// Makes generators sequential so that `key_columns` differ in all `record_count` records. Returns false if they cannot.
///
/// It prefers one generator that has enough unused values. Otherwise they count together, like the digits of a number.
pub(super) fn ensure_distinct_values(
    generators: &mut [ColumnGenerator<'_>],
    key_columns: &[usize],
    record_count: u32,
    context: &GeneratorContext,
) -> bool {
    let mut key_generators: Vec<&mut ColumnGenerator<'_>> = generators
        .iter_mut()
        .filter(|generator| generator.column_indexes.iter().all(|index| key_columns.contains(index)))
        .collect();
    if key_generators.iter().any(|generator| generator.sequence.is_some_and(|sequence| sequence.is_unique)) {
        return true;
    }
    for generator in &mut key_generators {
        let first_index = generator.find_first_unused_index(context);
        if generator.capacity().saturating_sub(first_index) >= record_count.into() {
            generator.sequence = Some(Sequence { first_index, repeat_count: 1, is_unique: true });
            return true;
        }
    }
    let mut combination_count = 1_u64;
    for generator in key_generators {
        generator.sequence = Some(Sequence { first_index: 0, repeat_count: combination_count, is_unique: false });
        combination_count = combination_count.saturating_mul(generator.capacity());
    }
    combination_count >= record_count.into()
}

impl ColumnGenerator<'_> {
    /// The number of distinct values that the generator can produce.
    fn capacity(&self) -> u64 {
        match &self.value_source {
            ValueSource::Range { range, .. } => range.capacity(),
            ValueSource::ParentKeys(keys) => keys.len() as u64,
            ValueSource::Null | ValueSource::SelfReference(_) => 1,
        }
    }

    /// Returns the index in the value range that follows every value of the existing rows.
    fn find_first_unused_index(&self, context: &GeneratorContext) -> u64 {
        let ValueSource::Range { range, .. } = &self.value_source else { return 0 };
        context.rows.iter().map(|row| range.find_index_after(&row[self.column_indexes[0]])).max().unwrap_or(0)
    }
}
