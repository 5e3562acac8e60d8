//! Resolves all defects, overwrites and edits of a source to one mutation for each affected record.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::defect_injector::DefectInjector;
use super::selection::resolve_record_number;
use super::{DefectTarget, RecordMutation};
use crate::source::{DefectKind, Overwrite, Source, SourceSpec};
use crate::{Result, ScenarioError, limits, path, text};

#[derive(Debug, Default)]
pub struct MutationPlan {
    /// Each mutation with its record's index, in ascending order of index.
    pub mutations: Rc<[(u32, RecordMutation)]>,
    /// The indexes of the records that an `already_loaded` defect selects.
    pub already_loaded: Vec<u32>,
}

/// Returns the mutations that are in effect during the step `step_number`, counted from 1.
pub fn plan_mutations(target: &DefectTarget<'_>, spec: &SourceSpec, step_number: u32) -> Result<MutationPlan> {
    let record_count = target.source.record_count();
    // For each record, the index of the last defect that selects it.
    let mut defect_indexes: Vec<Option<u16>> =
        vec![None; if spec.defects.is_empty() { 0 } else { record_count as usize }];
    let mut injectors = Vec::new();
    let mut selected_count = 0;
    for (defect_index, defect) in spec.defects.iter().enumerate() {
        let add_path = |error: Box<ScenarioError>| error.with_path_prefix(&path!["defects", defect_index]);
        injectors.push(DefectInjector::new(target, defect.kind, defect.column.as_deref()).map_err(add_path)?);
        if defect.kind.changes_file() {
            continue;
        }
        let record_indexes = defect.select_records(record_count).map_err(add_path)?;
        selected_count += record_indexes.len();
        if selected_count > limits::MAX_TOTAL_RECORDS as usize {
            return Err(add_path(ScenarioError::new(format!(
                "The defects up to this one select {} records, and the limit for one source's defects is {}.",
                text::format_thousands(selected_count as u64),
                text::format_thousands(limits::MAX_TOTAL_RECORDS)
            ))));
        }
        if defect.until_step.is_none_or(|last_step| step_number <= last_step) {
            for record_index in record_indexes {
                defect_indexes[record_index as usize] = Some(defect_index as u16);
            }
        }
    }
    let overrides = plan_overwrites_and_edits(target.source, spec)?;
    let mut mutations = Vec::new();
    let mut already_loaded = Vec::new();
    let mut last_intact_index = 0;
    for (record_index, defect_index) in (0..).zip(defect_indexes).filter(|(index, _)| !overrides.contains_key(index)) {
        match defect_index.map(usize::from) {
            Some(defect_index) if spec.defects[defect_index].kind != DefectKind::AlreadyLoaded => {
                let result = injectors[defect_index].inject(record_index, last_intact_index);
                mutations.push((
                    record_index,
                    result.map_err(|error| error.with_path_prefix(&path!["defects", defect_index]))?,
                ));
            }
            Some(_) => {
                already_loaded.push(record_index);
                last_intact_index = record_index;
            }
            None => last_intact_index = record_index,
        }
    }
    mutations.extend(overrides);
    mutations.sort_by_key(|(record_index, _)| *record_index);
    Ok(MutationPlan { mutations: mutations.into(), already_loaded })
}

/// Returns the mutations that take precedence over defects, by record index.
fn plan_overwrites_and_edits(source: &Source, spec: &SourceSpec) -> Result<BTreeMap<u32, RecordMutation>> {
    let mut mutations = BTreeMap::new();
    // An overwrite that covers all records overrides every earlier one.
    let first_effective_index = spec.overwrites.iter().rposition(Overwrite::covers_all_records).unwrap_or(0);
    for (index, overwrite) in spec.overwrites.iter().enumerate().skip(first_effective_index) {
        mutations.extend(
            overwrite.plan_mutations(source).map_err(|error| error.with_path_prefix(&path!["overwrites", index]))?,
        );
    }
    let mut codec = source.layout.create_codec();
    for (index, edit) in spec.edits.iter().enumerate() {
        let record_index = resolve_record_number(edit.record, source.record_count())
            .map_err(|error| error.with_path_prefix(&path!["edits", index, "record"]))?;
        let record_length = codec.split_record(edit.text.as_bytes()).unwrap_or(edit.text.len());
        if !edit.text[record_length..].trim().is_empty() {
            return Err(ScenarioError::with_path(
                path!["edits", index, "text"],
                "This holds more than one record. Keep it to one, and quote any line break.",
            ));
        }
        mutations.insert(record_index, RecordMutation::Replace(edit.text.as_str().into()));
    }
    Ok(mutations)
}
