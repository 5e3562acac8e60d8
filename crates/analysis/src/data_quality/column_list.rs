//! Reports a header that disagrees with the order in which a command takes the fields.

use dryload_engine::runner::Run;
use dryload_engine::view::count_all_outcomes;
use dryload_scenario::text::{join_list, truncate_for_display};
use dryload_scenario::{Edit, path};

use super::{CheckContext, DataIssue};

impl CheckContext<'_> {
    /// Returns an issue if a script skips a header, and loads a field that is named after one column into another.
    pub(super) fn find_misplaced_field_issue(&self) -> Option<DataIssue> {
        let source = &self.load.prepared.records.source;
        let header_line_index =
            source.layout.script_skip_count.checked_sub(1).filter(|_| source.layout.header.is_none())?;
        let mut codec = source.layout.create_codec();
        codec.split_record(&source.text.read_sample(source.text.find_line_offset(header_line_index)))?;
        let header = codec.fields();
        let table = self.load.definition();
        let describe_column = |column: usize| {
            let field_index =
                self.load.prepared.binding.find_direct_field(column).filter(|&index| index < header.field_count())?;
            let named_column = table.find_column(header.get(field_index).trim_matches([' ', '"', '\r']))?;
            (named_column != column)
                .then(|| format!("{} into {}", table.columns[named_column].name, table.columns[column].name))
        };
        let moves = Vec::from_iter((0..table.columns.len()).filter_map(describe_column));
        (!moves.is_empty()).then(|| DataIssue {
            text: format!(
                "The script skips the header and takes fields by position, so it loads {}.",
                truncate_for_display(&join_list(moves, "and"))
            ),
            recommendation: "List the columns in the script in the order of the header.".into(),
            record: (source.record_count() > 0).then_some(self.load.first_record),
            ..DataIssue::default()
        })
    }

    /// Returns an issue if the header does not name the table's columns in order. `replay` runs the scenario with edits.
    pub(super) fn find_column_list_issue(&self, replay: impl FnOnce(&[Edit]) -> Option<Run>) -> Option<DataIssue> {
        let reader = self.load.input.get_reader_name()?;
        let layout = &self.load.prepared.records.source.layout;
        let header = layout.header.as_ref()?;
        let field_indexes = &self.load.prepared.binding.field_indexes;
        let is_positional = field_indexes.iter().enumerate().all(|(column, field)| *field == Some(column));
        // Whoever lists `ignore_columns` knows that fields go by name.
        if layout.is_scripted || is_positional || !layout.options.ignore_columns.is_empty() {
            return None;
        }
        let table = self.load.definition();
        let is_missing =
            |&column: &usize| field_indexes[column].is_none() && !header.contains(&table.columns[column].name);
        let missing_columns = Vec::from_iter((0..field_indexes.len()).filter(is_missing));
        let is_in_order = field_indexes.iter().flatten().is_sorted();
        let cause = match missing_columns.is_empty() {
            true if is_in_order => return None,
            true => "The header has the columns in another order than the table".into(),
            false => format!("The header lacks {}", table.join_column_names(missing_columns.into_iter())),
        };
        let build_path = |key: &str| path!["source", self.source, key];
        let counts = count_all_outcomes(&replay(&[
            Edit::set(build_path("header"), false),
            Edit::set(build_path("skip"), layout.title_line_count + 1),
            Edit::set(build_path("delimiter"), layout.format.delimiter().map(|byte| char::from(byte).to_string())),
        ])?);
        Some(DataIssue {
            text: format!(
                "{cause}, so these counts need a column list. Without one, {reader} takes fields by position, which gives {}{}.",
                counts.format_counts_with_altered(),
                if counts.stored > 0 && !is_in_order { ", with values in the wrong columns" } else { "" }
            ),
            recommendation: "Name the columns in the real command, as the exported script does.".into(),
            ..DataIssue::default()
        })
    }
}
