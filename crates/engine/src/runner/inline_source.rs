//! Writes a source's records out as text, with their defects applied.

use serde_json::{Value, json};

use super::Run;
use crate::scenario::{Conversion, parse_document, remove_source};
use crate::source::{DefectKind, Records};
use crate::text::{format_count, format_thousands};
use crate::{Edit, path};

/// Whether a defect has emptied a record, which would then be read from text as a blank line.
fn has_blanked_record(records: &Records) -> bool {
    let mut splitter = records.create_codec();
    records.mutations.iter().any(|(index, _)| records.read_fields(*index, &mut splitter).is_blank())
}

impl Run {
    /// The `defects` that put the rows of a source's `already_loaded` records, among the first `limit`, in the table.
    pub fn build_already_loaded_defects(&self, source: usize, limit: u32) -> Value {
        let indexes = self.plan.get_already_loaded_indexes(source).iter().filter(|&&index| index < limit);
        let numbers = Vec::from_iter(indexes.map(|index| index + 1));
        if numbers.is_empty() {
            Value::Null
        } else {
            json!([{ "kind": DefectKind::AlreadyLoaded, "records": numbers }])
        }
    }

    /// Turns the source at index `source` into typed text of its first `limit` records, which meet the same outcomes.
    pub fn convert_source_to_text(&self, source: usize, limit: u32) -> Option<Conversion> {
        let name = &self.plan.resolved.sources.get(source)?.name;
        let spec = &self.plan.scenario.keys.source[name];
        let records = self.plan.get_records(0, source);
        let scenario_keys = parse_document(&self.plan.scenario.text).ok()?;
        let mut keys = scenario_keys["source"][name].clone();
        let mut conversion = Conversion::default();
        // Text cannot hold a defect that is repaired for a later step, so such a defect stays an overlay.
        if spec.defects.iter().any(|defect| defect.until_step.is_some()) || has_blanked_record(&records) {
            keys["text"] = Records::without_mutations(records.source.clone()).write_file(limit).into();
            for (index, defect) in spec.defects.iter().enumerate() {
                let entry = &mut keys["defects"][index];
                // The text has the defects that change the file, so their entries select nothing and are removed.
                let indexes = if defect.kind.changes_file() {
                    Vec::new()
                } else {
                    defect.select_records(records.record_count()).ok()?
                };
                entry["records"] = indexes.into_iter().map(|index| index + 1).collect();
                ["every", "rate", "seed", "burst"].into_iter().for_each(|key| entry[key] = Value::Null);
            }
            ["defects", "overwrites", "edits"].into_iter().for_each(|key| retain_first_records(&mut keys[key], limit));
        } else {
            keys["text"] = records.write_file(limit).into();
            keys["defects"] = self.build_already_loaded_defects(source, limit);
            ["overwrites", "edits"].into_iter().for_each(|key| keys[key] = Value::Null);
        }
        ["file", "generate", "encoding"].into_iter().for_each(|key| keys[key] = Value::Null);
        let new_name = self.get_inlined_source_name(&self.plan.resolved.sources[source]);
        if new_name != *name {
            conversion.edits.extend(remove_source(&scenario_keys, name, Some(&new_name)));
        }
        conversion.edits.push(Edit::set(path!["source", &new_name], keys));
        if records.record_count() > limit {
            conversion.notes.push(format!(
                "Only the first {} of {} were kept. Defects and faults on later records no longer apply.",
                format_thousands(limit),
                format_count(records.record_count(), "record")
            ));
        }
        Some(conversion)
    }
}

/// Removes from a list of defects, overwrites or edits all that names a record number above `limit`.
fn retain_first_records(list: &mut Value, limit: u32) {
    let is_kept = |number: &Value| number.as_u64().is_none_or(|number| number <= limit.into());
    let Some(entries) = list.as_array_mut() else { return };
    entries.retain_mut(|entry| match entry.get_mut("records").and_then(Value::as_array_mut) {
        Some(numbers) => {
            numbers.retain(is_kept);
            !numbers.is_empty()
        }
        None => is_kept(&entry["record"]),
    });
}
