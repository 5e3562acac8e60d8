//! Compares two runs: their settings, their counts, and the records whose outcome or values changed.

use std::collections::BTreeMap;

use dryload_engine::loaders::LoaderDescriptor;
use dryload_engine::runner::Run;
use dryload_engine::storage::RecordId;
use dryload_engine::view::{RunView, count_all_outcomes};
use dryload_protocol::analysis::{Comparison, OutcomeChange, format_value};
use dryload_protocol::view::OutcomeCategory;
use dryload_scenario::parse_document;
use dryload_scenario::settings::format_key_title;
use dryload_scenario::text::truncate_for_display;

use crate::compute_metrics;
use serde_json::Value;

use super::row_changes::compare_rows;

const MAX_LISTED_RECORDS: usize = 100;

/// Appends the label and both values of each setting that differs between `sides`. `label` names their parent.
fn collect_differences(sides: [&Value; 2], label: &str, differences: &mut Vec<(String, [String; 2])>) {
    let qualify = |name: String| if label.is_empty() { name } else { format!("{label} · {name}") };
    match sides {
        [before, after] if before == after => {}
        [Value::Object(before), Value::Object(after)] => {
            let loaders = sides.map(LoaderDescriptor::find_for_step);
            for key in before.keys().chain(after.keys().filter(|key| !before.contains_key(*key))) {
                let find_setting = |side: usize| loaders[side]?.settings().iter().find(|setting| setting.key == *key);
                let get_value = |side: usize| {
                    sides[side].get(key).or(find_setting(side).map(|setting| &setting.default)).unwrap_or(&Value::Null)
                };
                let name = match find_setting(1).or(find_setting(0)) {
                    Some(setting) => qualify(setting.title.clone()),
                    None if key == "source" => label.to_owned(),
                    None => qualify(format_key_title(key)),
                };
                if !["title", "notes", "expect", "lesson"].contains(&key.as_str()) {
                    collect_differences([get_value(0), get_value(1)], &name, differences);
                }
            }
        }
        [Value::Array(before), Value::Array(after)] if before.iter().chain(after).all(Value::is_object) => {
            for index in 0..before.len().max(after.len()) {
                let is_only_step = label == "Step" && before.len().max(after.len()) == 1;
                collect_differences(
                    sides.map(|side| &side[index]),
                    &if is_only_step { String::new() } else { format!("{label} {}", index + 1) },
                    differences,
                );
            }
        }
        [Value::String(before), Value::String(after)] if before.contains('\n') || after.contains('\n') => {
            let common_line_count =
                before.lines().zip(after.lines()).take_while(|(before, after)| before == after).count();
            differences.push((
                format!("{label}, from line {}", common_line_count + 1),
                [before, after]
                    .map(|text| truncate_for_display(text.lines().nth(common_line_count).unwrap_or("(ends)"))),
            ));
        }
        _ => differences.push((label.into(), sides.map(|side| truncate_for_display(&format_value(side))))),
    }
}

/// Returns the label of each setting that differs between the scenarios `texts`, with its value in both.
fn list_setting_differences(texts: [&str; 2]) -> Vec<(String, [String; 2])> {
    let mut settings = Vec::new();
    collect_differences(texts.map(|text| parse_document(text).unwrap_or_default()).each_ref(), "", &mut settings);
    settings
}

/// Records are paired by their source's name and their number.
pub fn compare_runs(pinned: &Run, current: &Run) -> Comparison {
    let settings = list_setting_differences([pinned, current].map(|run| run.plan.scenario.text.as_str()));
    let mut changes = BTreeMap::<[OutcomeCategory; 2], OutcomeChange>::new();
    let counts = [pinned, current].map(count_all_outcomes);
    let mut unpaired_record_counts = counts
        .each_ref()
        .map(|run_counts| OutcomeCategory::ALL.into_iter().map(|category| run_counts.get_count(category)).sum::<u32>());
    for (source_index, source) in current.plan.resolved.iter_ledger_sources() {
        let Some((_, pinned_source)) =
            pinned.plan.resolved.iter_ledger_sources().find(|(_, other)| other.name == source.name)
        else {
            continue;
        };
        for (record, _) in current.iter_outcomes(source_index) {
            let index = record.index() as u32 - source.first_record;
            if index >= pinned_source.source.record_count() {
                break;
            }
            unpaired_record_counts = unpaired_record_counts.map(|count| count.saturating_sub(1));
            let pinned_record = RecordId::new(pinned_source.first_record + index);
            let categories = [pinned.get_record_category(pinned_record), current.get_record_category(record)];
            if categories[0] == categories[1] {
                continue;
            }
            let change =
                changes.entry(categories).or_insert(OutcomeChange { categories, record_count: 0, listed: Vec::new() });
            change.record_count += 1;
            if change.listed.len() < MAX_LISTED_RECORDS {
                change.listed.push((
                    record.index() as u32,
                    index + 1,
                    truncate_for_display(&RunView::at_end(current).get_record_text(record)),
                ));
            }
        }
    }
    Comparison {
        settings,
        measures: [pinned, current].map(compute_metrics),
        counts,
        changes: changes.into_values().collect(),
        rows: compare_rows(pinned, current),
        unpaired_record_counts,
    }
}
