//! Writes the reader that a step stands for as Java, since Spring Batch has no script language.

use serde_json::json;

use super::input::get_encoding_name;
use super::settings::SpringBatch;
use crate::trace::Load;

impl SpringBatch {
    /// Returns the configuration of the `FlatFileItemReader` that reads `file`.
    pub(super) fn format_reader(&self, load: &Load, file: &str) -> Result<String, &'static str> {
        if self.load.only.is_some() || self.load.skip_records > 0 {
            return Err(
                "A reader cannot select records as `only` and `skip_records` do. Export them, and load that file.",
            );
        }
        let input = load.derive_program_input();
        let source = &load.prepared.records.source;
        let format_name = |(field_index, column_index): (usize, Option<usize>)| match column_index {
            Some(index) => quote_text(&load.definition().columns[index].sql_name),
            None => quote_text(&format!("unused field {}", field_index + 1)),
        };
        let names = input.list_column_indexes(&load.prepared.binding).into_iter().enumerate().map(format_name);
        // The reader ignores comments without counting them, even among the lines that it skips.
        let title = source.text.read_string(0..if input.is_rewritten { 0 } else { source.layout.body_start });
        let comment_count = title.split(['\r', '\n']).filter(|line| line.starts_with('#')).count() as u32;
        let null_rule = source.layout.options.null.as_deref();
        let null_rule = null_rule.map_or_default(|marker| format!(", and maps {} to null", quote_text(marker)));
        Ok(format!(
            "// For a fault-tolerant step with chunk size {batch_size} and skip limit {skip_limit}.
// `mapper` trims each value, converts it to its column's type{null_rule}.
new FlatFileItemReaderBuilder<Item>()
    .name(\"reader\")
    .resource(new FileSystemResource({file}))
    .encoding({encoding})
    .linesToSkip({skipped_line_count})
    .delimited()
    .delimiter({delimiter})
    .quoteCharacter((char) {quote})
    .names({names})
    .fieldSetMapper(mapper)
    .build();
",
            batch_size = self.batch_size,
            skip_limit = self.skip_limit,
            file = quote_text(file),
            encoding = quote_text(get_encoding_name(input.encoding).unwrap_or("UTF-8")),
            skipped_line_count = input.skipped_line_count.saturating_sub(comment_count),
            delimiter = json!(char::from(input.format.delimiter().unwrap_or(b','))),
            quote = input.format.quote().unwrap_or(0),
            names = Vec::from_iter(names).join(", "),
        ))
    }
}

/// JSON's string literals are also Java's.
fn quote_text(text: &str) -> String {
    json!(text).to_string()
}
