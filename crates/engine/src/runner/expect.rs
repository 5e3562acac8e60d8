//! Compares a run with its scenario's `[expect]` table.
//!
//! `verdict`, `sources`, `tables`, `files` and `step` are subsets of the JSON report. `absent`, `rows` and a step's `log` are
//! checked against the database and the log instead.

use serde_json::Value;

use super::Run;
use crate::text;

/// The number of rows that a message about `rows` lists for each side.
const MAX_LISTED_ROW_COUNT: usize = 20;

impl Run {
    /// Whether `[expect]` states anything. Empty tables and lists hold for every run.
    pub fn has_expectation(&self) -> bool {
        self.plan.scenario.keys.expect.as_ref().is_some_and(|expect| {
            // Under `rows`, an empty list expects an empty table.
            has_leaf(expect) || expect["rows"].as_object().is_some_and(|tables| !tables.is_empty())
        })
    }

    /// One sentence for each expectation that is not met.
    pub fn list_unmet_expectations(&self) -> Vec<String> {
        let report = serde_json::to_value(self.build_report(false)).unwrap_or_default();
        let mut unmet = Vec::new();
        for (key, expected) in self.plan.scenario.keys.expect.iter().filter_map(Value::as_object).flatten() {
            match (key.as_str(), expected) {
                ("verdict" | "sources" | "tables" | "files", _) => {
                    compare_values(expected, &report[key], key, &mut unmet)
                }
                ("step" | "steps", Value::Array(steps)) => {
                    steps
                        .iter()
                        .enumerate()
                        .for_each(|(index, step)| self.check_step(index, step, &report["steps"][index], &mut unmet));
                }
                ("absent", Value::Array(tables)) => {
                    let present = tables.iter().filter_map(Value::as_str).filter(|name| self.find_table(name).is_ok());
                    unmet.extend(present.map(|name| format!("absent: the table {name} exists")));
                }
                ("rows", Value::Object(tables)) => {
                    unmet.extend(tables.iter().filter_map(|(name, rows)| self.check_rows(name, rows)))
                }
                _ => {
                    let suggestion = text::format_suggestion(
                        key,
                        ["verdict", "sources", "tables", "files", "step", "absent", "rows"],
                    );
                    unmet.push(format!("{key}: this is not an expectation, or has the wrong shape.{suggestion}"));
                }
            }
        }
        unmet
    }

    fn check_step(&self, index: usize, expected: &Value, actual: &Value, unmet: &mut Vec<String>) {
        let key_path = format!("step[{}]", index + 1);
        let mut expected = expected.clone();
        if actual.is_null() {
            return unmet.push(format!("{key_path}: there is no such step"));
        }
        let fragments = expected.as_object_mut().and_then(|keys| keys.shift_remove("log"));
        compare_values(&expected, actual, &key_path, unmet);
        let Some(fragments) = fragments else { return };
        let collapse_whitespace = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
        let log = collapse_whitespace(&self.format_step_log(index).join(" "));
        let mut remaining_log = log.as_str();
        for fragment in list_strings(&fragments) {
            match remaining_log.split_once(&collapse_whitespace(&fragment)) {
                Some((_, after)) => remaining_log = after,
                None => return unmet.push(format!("{key_path}.log: lacks, in order, {fragment:?}")),
            }
        }
    }

    fn check_rows(&self, name: &str, expected: &Value) -> Option<String> {
        let mut actual: Vec<String> = match self.format_table_csv(name) {
            Ok(lines) => lines.skip(1).collect(),
            Err(error) => return Some(format!("rows.{name}: {}", error.message)),
        };
        let mut expected = list_strings(expected);
        expected.sort();
        actual.sort();
        let format_rows = |rows: &[String]| {
            format!(
                "{:?}{}",
                &rows[..rows.len().min(MAX_LISTED_ROW_COUNT)],
                if rows.len() > MAX_LISTED_ROW_COUNT { " and more" } else { "" }
            )
        };
        (expected != actual)
            .then(|| format!("rows.{name}: expected {}, found {}", format_rows(&expected), format_rows(&actual)))
    }
}

fn has_leaf(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Array(items) => items.iter().any(has_leaf),
        Value::Object(entries) => entries.values().any(has_leaf),
        _ => true,
    }
}

/// Converts each item of an array, or a single value, to text.
fn list_strings(value: &Value) -> Vec<String> {
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    items.iter().map(|item| item.as_str().map_or_else(|| item.to_string(), str::to_owned)).collect()
}

/// Adds a message to `unmet` for each leaf of `expected` that differs in `actual`. Other keys of `actual` are ignored.
fn compare_values(expected: &Value, actual: &Value, key_path: &str, unmet: &mut Vec<String>) {
    match (expected, actual) {
        (Value::Object(keys), Value::Object(_)) => {
            keys.iter().for_each(|(key, expected)| {
                compare_values(expected, &actual[key], &format!("{key_path}.{key}"), unmet)
            });
        }
        _ if expected == actual => {}
        (_, Value::Null) => unmet.push(format!("{key_path}: expected {expected}, but the report has no such entry")),
        _ => unmet.push(format!("{key_path}: expected {expected}, found {actual}")),
    }
}
