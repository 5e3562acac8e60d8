//! Turns an overwrite into mutations of individual records.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::RecordMutation;
use super::selection::resolve_record_list;
use crate::source::{FieldCopy, Overwrite, Source};
use crate::{Result, ScenarioError, path};

impl Overwrite {
    pub(super) fn covers_all_records(&self) -> bool {
        self.records.is_none() && self.gaps.is_none()
    }

    /// Returns the mutation of each record of `source` that this overwrite lists, by record index.
    pub(super) fn plan_mutations(&self, source: &Source) -> Result<Vec<(u32, RecordMutation)>> {
        let listed_indexes = resolve_record_list(self.records.as_deref(), self.gaps.as_deref(), source.record_count())?;
        let indexes = listed_indexes.unwrap_or_else(|| (0..source.record_count()).collect());
        match (self.field, &self.text, &self.copy) {
            (Some(number), Some(text), None) => {
                let field_index = number as usize - 1;
                let text = Rc::from(text.as_str());
                let mutation = if field_index < source.field_count() {
                    RecordMutation::SetField { field_index, text }
                } else {
                    RecordMutation::AddField(text)
                };
                Ok(indexes.into_iter().map(|index| (index, mutation.clone())).collect())
            }
            (None, None, Some(copy)) => copy
                .plan_mutations(&indexes, source.field_count())
                .map_err(|error| error.with_path_prefix(&path!["copy"])),
            _ => Err(ScenarioError::new("An overwrite needs either `field` and `text`, or `copy`.")),
        }
    }
}

impl FieldCopy {
    fn plan_mutations(&self, indexes: &[u32], field_count: usize) -> Result<Vec<(u32, RecordMutation)>> {
        if let Some(number) = self.fields.iter().find(|&&number| !(1..=field_count).contains(&(number as usize))) {
            let message = format!("There is no field {number}: the source has {field_count}.");
            return Err(ScenarioError::with_path(path!["fields"], message));
        }
        if self.distances.len() != indexes.len() {
            let message =
                format!("Expected one distance for each record: {}, not {}.", indexes.len(), self.distances.len());
            return Err(ScenarioError::with_path(path!["distances"], message));
        }
        let copied_fields: Rc<[usize]> = self.fields.iter().map(|&number| number as usize - 1).collect();
        // For each record that has received a copy, the original record that the values come from.
        let mut origins = BTreeMap::new();
        let plan_record = |(&index, &distance): (&u32, &u32)| {
            let source_index = index.checked_sub(distance).ok_or_else(|| {
                let message = format!("The distance {distance} from record {} is before the first record.", index + 1);
                ScenarioError::with_path(path!["distances"], message)
            })?;
            let copy_from = origins.get(&source_index).copied().unwrap_or(source_index);
            origins.insert(index, copy_from);
            Ok((index, RecordMutation::Splice { base_index: index, copy_from, copied_fields: copied_fields.clone() }))
        };
        indexes.iter().zip(&self.distances).map(plan_record).collect()
    }
}
