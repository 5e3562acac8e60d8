//! Resolves the ways in which a scenario selects records (`records`, `gaps`, `every` and `rate`) to record indexes.

use crate::source::generate::{hash_name, hash_seed, sample_indexes};
use crate::source::{Defect, DefectKind};
use crate::{Result, ScenarioError, path, text};

/// Returns the `gaps` that encode the ascending record `numbers`.
pub fn encode_gaps(numbers: &[u32]) -> Vec<u32> {
    numbers.iter().scan(0, |previous, &number| Some(number - std::mem::replace(previous, number))).collect()
}

/// Returns the indexes that `records` or `gaps` lists, or `None` if neither is given.
pub(super) fn resolve_record_list(
    records: Option<&[u32]>,
    gaps: Option<&[u32]>,
    record_count: u32,
) -> Result<Option<Vec<u32>>> {
    let add_gap = |number: &mut u32, gap: &u32| {
        *number = number.saturating_add(*gap);
        Some(*number)
    };
    let (key, numbers) = match (records, gaps) {
        (None, None) => return Ok(None),
        (Some(records), None) => ("records", records.to_vec()),
        (None, Some(gaps)) => ("gaps", gaps.iter().scan(0, add_gap).collect()),
        (Some(_), Some(_)) => {
            return Err(ScenarioError::with_path(path!["gaps"], "Give either `records` or `gaps`, not both."));
        }
    };
    let indexes = numbers.into_iter().map(|number| resolve_record_number(number, record_count));
    indexes.collect::<Result<_>>().map(Some).map_err(|error| error.with_path_prefix(&path![key]))
}

/// Converts the record `number`, counted from 1, to an index.
pub(super) fn resolve_record_number(number: u32, record_count: u32) -> Result<u32> {
    match (1..=record_count).contains(&number) {
        true => Ok(number - 1),
        false => Err(ScenarioError::new(format!(
            "There is no record {number}: the source has {}.",
            text::format_count(record_count, "record")
        ))),
    }
}

impl Defect {
    /// Returns the indexes of the records that the defect selects among `record_count`.
    pub(crate) fn select_records(&self, record_count: u32) -> Result<Vec<u32>> {
        // A defect that copies the previous record cannot apply to the first.
        let min_index = u32::from(matches!(self.kind, DefectKind::Repeat | DefectKind::KeyClash)).min(record_count);
        let listed_indexes = resolve_record_list(self.records.as_deref(), self.gaps.as_deref(), record_count)?;
        let indexes: Vec<u32> = match (listed_indexes, self.every, self.rate) {
            (Some(indexes), None, None) => indexes,
            (None, Some(interval), None) => {
                (interval - 1..record_count).step_by(interval as usize).filter(|&index| index >= min_index).collect()
            }
            (None, None, Some(rate)) => {
                let sample_size = ((rate * f64::from(record_count)).round() as u32).min(record_count - min_index);
                // Two defects with the same seed must not select the same records.
                let name = format!("{} {}", self.kind.name(), self.column.as_deref().unwrap_or_default());
                let seed = hash_seed(&[self.seed.into(), hash_name(&name)]);
                sample_indexes(seed, record_count - min_index, sample_size, self.burst.unwrap_or(1))
                    .into_iter()
                    .map(|index| index + min_index)
                    .collect()
            }
            _ => return Err(ScenarioError::new("A defect needs exactly one of `records`, `every` and `rate`.")),
        };
        if indexes.iter().any(|&index| index < min_index) {
            return Err(ScenarioError::with_path(
                path!["records"],
                "Record 1 has no record before it to copy. Choose a later one.",
            ));
        }
        Ok(indexes)
    }
}
