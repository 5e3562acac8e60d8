//! Writes the statements of an exported script for any SQL client.

use super::CommitRate;
use crate::trace::Load;

/// Returns each record of `load` as a parenthesized row of literals. `bound_columns` has the column of each field.
pub fn format_value_rows(
    load: &Load,
    bound_columns: &[Option<usize>],
    quote_literal: fn(&str) -> String,
) -> Result<Vec<String>, &'static str> {
    let table = load.definition();
    let prepared = &load.prepared;
    let format_row = |index: u32| {
        prepared.with_fields(index, |fields| {
            if fields.error.is_some() {
                return Err("A record has bytes that are invalid in its encoding, which no literal can hold.");
            }
            let format_value = |field_index: usize| {
                // A field beyond the expected ones is kept, since it makes the INSERT fail.
                let domain = match bound_columns.get(field_index) {
                    Some(column_index) => Some(&table.columns[(*column_index)?].domain),
                    None => None,
                };
                let text = prepared.binding.rewrite_field(fields.get(field_index), domain);
                Some(if text.is_empty() { "NULL".into() } else { quote_literal(&text) })
            };
            let values = Vec::from_iter((0..prepared.binding.count_fields(fields)).filter_map(format_value));
            Ok(format!("({})", values.join(", ")))
        })
    };

    load.positions().map(|position| format_row(load.get_index(position))).collect()
}

/// Groups `statements` into transaction blocks. `preamble` is the SQL that runs first, inside the first block.
pub fn format_transactions(mut preamble: &str, statements: &[String], commit_rate: CommitRate) -> String {
    let uses_blocks = commit_rate != CommitRate::EACH;
    let mut script = String::new();
    // The preamble runs even if there is no statement.
    for index in 0..statements.len().max(1) {
        script.extend((uses_blocks && commit_rate.begins_group(index as u32)).then_some("BEGIN;\n"));
        script += std::mem::take(&mut preamble);
        script.extend(statements.get(index).map(String::as_str));
        let is_commit_due = commit_rate.is_commit_due(index as u32 + 1, index + 1 >= statements.len());
        script.extend((uses_blocks && is_commit_due).then_some("COMMIT;\n"));
    }
    script
}
