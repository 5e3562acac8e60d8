//! Lays out a query's answer as a report, for the log and for `.EXPORT REPORT`.

use std::collections::BTreeSet;

use super::titles::{Title, list_titles};
use crate::dialect::teradata::FieldFormat;
use crate::storage::QueryResult;
use crate::types::Value;

/// A command that changes the layout of reports.
#[derive(Debug, Clone)]
pub(super) enum ReportCommand {
    Width(u32),
    Separator(String),
    TitleDashes(bool),
    NullText(String),
    /// RETLIMIT. `None` is unlimited.
    RowLimit(Option<u32>),
    RecordMode(bool),
    /// A command whose layout is not simulated, and whether it is now in effect.
    Unsimulated {
        name: String,
        is_enabled: bool,
    },
    Defaults,
}

#[derive(Debug, Clone)]
pub(super) struct ReportSettings {
    /// Each line is truncated to this many characters.
    pub width: u32,
    pub separator: String,
    pub has_title_dashes: bool,
    pub null_text: String,
    pub row_limit: Option<u32>,
    pub is_record_mode: bool,
    /// The names of the commands in effect whose layout is not simulated.
    pub unsimulated_commands: BTreeSet<String>,
}

impl Default for ReportSettings {
    fn default() -> Self {
        Self {
            width: 75,
            separator: "  ".into(),
            has_title_dashes: true,
            null_text: "?".into(),
            row_limit: None,
            is_record_mode: false,
            unsimulated_commands: BTreeSet::new(),
        }
    }
}

impl ReportSettings {
    pub fn apply_command(&mut self, command: &ReportCommand) {
        match command.clone() {
            ReportCommand::Width(width) => self.width = width,
            ReportCommand::Separator(separator) => self.separator = separator,
            ReportCommand::TitleDashes(is_enabled) => self.has_title_dashes = is_enabled,
            ReportCommand::NullText(text) => self.null_text = text,
            ReportCommand::RowLimit(limit) => self.row_limit = limit,
            ReportCommand::RecordMode(is_enabled) => self.is_record_mode = is_enabled,
            ReportCommand::Unsimulated { name, is_enabled: true } => drop(self.unsimulated_commands.insert(name)),
            ReportCommand::Unsimulated { name, is_enabled: false } => drop(self.unsimulated_commands.remove(&name)),
            ReportCommand::Defaults => *self = Self::default(),
        }
    }
}

struct Column<'a> {
    title: Title,
    format: FieldFormat<'a>,
    /// The width that the database reserves for a value. `None` if it is not known.
    field_width: Option<usize>,
    width: usize,
    is_text: bool,
    is_number: bool,
}

pub(super) struct Report<'a> {
    result: &'a QueryResult,
    settings: &'a ReportSettings,
    columns: Vec<Column<'a>>,
}

impl<'a> Report<'a> {
    /// `query_text` is the statement that returned `result`.
    pub fn new(query_text: &str, result: &'a QueryResult, settings: &'a ReportSettings, has_ansi_dates: bool) -> Self {
        let build_column = |(index, title): (usize, Title)| {
            let column = &result.columns[index];
            let format = FieldFormat::new(column, has_ansi_dates);
            let is_number = column.data_type.is_number();
            let measure_value = |value: &Value<'_>| {
                let text = format.format_value(value);
                if is_number { text.trim_start().len() } else { text.chars().count() }
            };
            let measure_values = || result.rows.iter().map(|row| measure_value(&row[index])).max().unwrap_or(0);
            // The database derives the type and format of a computed value by rules that are not simulated.
            let is_declared = !title.is_computed || column.format.is_some() || column.data_type.is_text();
            let field_width =
                format.get_width().filter(|_| is_declared).or_else(|| title.is_literal.then(measure_values));
            let width = field_width.unwrap_or_else(measure_values).max(title.text.chars().count());
            let is_text = column.data_type.is_text();
            Column { title, format, field_width, width, is_text, is_number }
        };
        let columns = list_titles(query_text, &result.columns).into_iter().enumerate().map(build_column).collect();
        Self { result, settings, columns }
    }

    /// Returns the cause for which the real report may have other rows, as a clause without a period.
    ///
    /// `is_single_byte` is false for a session character set in which the database widens each text column.
    pub fn find_caveat(&self, is_single_byte: bool) -> Option<String> {
        if let Some(name) = self.settings.unsimulated_commands.first() {
            return Some(format!("the layout under .{name} is not simulated"));
        }
        let has_unknown_width = |&(index, column): &(usize, &Column<'_>)| {
            // The padding of text at the end of a line is removed.
            let is_padded = !column.is_text || index + 1 < self.columns.len();
            let is_known = column.field_width.is_some_and(|width| column.title.is_exact || width == column.width);
            is_padded && (!is_known || (column.is_text && !is_single_byte))
        };
        let (index, _) = self.columns.iter().enumerate().find(has_unknown_width)?;
        Some(format!("the width of its column {} is not known", index + 1))
    }

    pub fn has_exact_heading(&self) -> bool {
        self.columns.iter().all(|column| column.title.is_exact)
    }

    /// Formats the titles and their dashes. An answer without rows or without titles has neither.
    pub fn format_heading(&self) -> Vec<String> {
        if self.result.row_count == 0 || self.columns.iter().all(|column| column.title.text.is_empty()) {
            return Vec::new();
        }
        let titles = self.format_line(self.columns.iter().map(|column| column.title.text.clone()));
        let dashes = self.format_line(self.columns.iter().map(|column| "-".repeat(column.width)));
        std::iter::once(titles).chain(self.settings.has_title_dashes.then_some(dashes)).collect()
    }

    pub fn iter_row_lines(&self) -> impl Iterator<Item = String> {
        let format_field = |(column, value): (&Column<'_>, &Value<'_>)| match value {
            Value::Null => self.settings.null_text.clone(),
            value => column.format.format_value(value),
        };
        self.result.rows.iter().map(move |row| self.format_line(self.columns.iter().zip(row).map(format_field)))
    }

    fn format_line(&self, fields: impl Iterator<Item = String>) -> String {
        let mut line = String::new();
        for (index, (column, field)) in self.columns.iter().zip(fields).enumerate() {
            let is_last = index + 1 == self.columns.len();
            let field = if column.is_number { field.trim_start() } else { &field };
            let padding = std::iter::repeat_n(' ', column.width.saturating_sub(field.chars().count()));
            let characters = field.chars().map(|character| if character.is_ascii_control() { ' ' } else { character });
            match (column.is_text, is_last) {
                (true, true) => line.extend(characters),
                (true, false) => line.extend(characters.chain(padding)),
                (false, _) => line.extend(padding.chain(characters)),
            }
            if !is_last {
                line += &self.settings.separator;
            }
        }
        let end = line.char_indices().nth(self.settings.width as usize).map_or(line.len(), |(offset, _)| offset);
        line.truncate(line[..end].trim_end_matches(' ').len());
        line
    }
}
