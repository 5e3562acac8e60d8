//! The text format. Every piece of the user's text is escaped here, since the result carries styles of its own.

use anstyle::{AnsiColor, Style};
use dryload_engine::diagnostics::{Diagnostic, Location, Severity};
use dryload_engine::job::FileUse;
use dryload_protocol::view::{TableOutcome, Verdict};
use dryload_scenario::text::{escape_invisible, format_count, format_thousands, select_plural};

use super::outcome::Outcome;
use crate::output::escape_message;

pub const MAX_LISTED_FILES: usize = 20;
const MAX_LISTED_EMPTY_TABLES: usize = 5;
const MAX_LISTED_ADVICE: usize = 3;
/// For each severity.
const MAX_LISTED_DIAGNOSTICS: usize = 20;
const MAX_MESSAGE_CHARS: usize = 600;
/// An excerpt shows this many characters of the culprit, and on each side of it.
const MAX_EXCERPT_CHARS: usize = 40;

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const RED: Style = AnsiColor::Red.on_default().bold();
const YELLOW: Style = AnsiColor::Yellow.on_default().bold();
const GREEN: Style = AnsiColor::Green.on_default().bold();
const CYAN: Style = AnsiColor::Cyan.on_default().bold();

/// Makes `text` one harmless line of at most `max_chars` characters before escaping.
pub fn escape_line(text: &str, max_chars: usize) -> String {
    let end = text.char_indices().nth(max_chars).map_or(text.len(), |(offset, _)| offset);
    escape_message(&escape_invisible(&text[..end])).into_owned() + if end < text.len() { "…" } else { "" }
}

fn escape(text: &str) -> String {
    escape_line(text, MAX_MESSAGE_CHARS)
}

pub fn format_outcome(outcome: &Outcome) -> String {
    let style = match outcome.verdict {
        Verdict::Pass => GREEN,
        Verdict::Inconclusive => YELLOW,
        Verdict::Fail => RED,
    };
    let label = outcome.verdict.label().to_lowercase();
    let mut sections = vec![
        format_files(&outcome.files),
        format!("{style}{label}{style:#}: {BOLD}{}{BOLD:#}\n", escape(&outcome.headline)),
        format_tables(&outcome.tables),
    ];
    for group in outcome.diagnostics.chunk_by(|left, right| left.severity == right.severity) {
        let (listed, omitted) = group.split_at(group.len().min(MAX_LISTED_DIAGNOSTICS));
        let mut texts = Vec::from_iter(listed.iter().map(format_diagnostic));
        if !omitted.is_empty() {
            texts.push(format!(
                "… and {} more. `--format junit` lists them all.\n",
                format_thousands(omitted.len() as u64)
            ));
        }
        sections.push(texts.join(if group[0].severity == Severity::Unchecked { "" } else { "\n" }));
        if group[0].severity == Severity::Error {
            let advice = outcome.advice.iter().take(MAX_LISTED_ADVICE);
            sections.push(advice.map(|text| format!("{CYAN}fix{CYAN:#}: {}\n", escape(text))).collect());
        }
    }
    sections.retain(|section| !section.is_empty());
    sections.join("\n")
}

fn format_files(files: &[FileUse]) -> String {
    let mut text = String::new();
    let groups = Vec::from_iter(files.chunk_by(|left, right| left.is_used == right.is_used));
    let listed_files = groups.iter().flat_map(|group| group.iter().take(MAX_LISTED_FILES));
    let width = listed_files.map(|file| escape(&file.path).chars().count()).max().unwrap_or(0).min(50);
    for group in groups {
        let prefix = if group[0].is_used { String::new() } else { format!("{YELLOW}not used{YELLOW:#}: ") };
        for file in group.iter().take(MAX_LISTED_FILES) {
            text += &format!("{:width$}  {prefix}{DIM}{}{DIM:#}\n", escape(&file.path), escape(&file.description));
        }
        if let Some(omitted_count @ 1..) = group.len().checked_sub(MAX_LISTED_FILES) {
            let count = format_count(omitted_count as u64, "more file");
            text += &format!("{:width$}  {prefix}{DIM}`dryload init` lists them all{DIM:#}\n", format!("… {count}"));
        }
    }
    text
}

fn format_tables(tables: &[TableOutcome]) -> String {
    let is_empty = |table: &&TableOutcome| table.record_count == 0 && table.row_count == Some(0);
    let empty_count = tables.iter().filter(is_empty).count();
    let hides_empty = empty_count > MAX_LISTED_EMPTY_TABLES;
    let has_records = tables.iter().any(|table| table.record_count > 0);
    let has_filtered_records = tables.iter().any(|table| table.filtered_count > 0);
    let column_count = if has_records { 7 + usize::from(has_filtered_records) } else { 2 };
    let headers = ["table", "rows", "records", "stored", "rejected", "lost", "altered", "left out on purpose"];
    let mut rows = vec![headers.map(str::to_owned)];
    rows.extend(tables.iter().filter(|table| !(hides_empty && is_empty(table))).map(|table| {
        let format_cell = |count: u64| if table.record_count == 0 { String::new() } else { format_thousands(count) };
        [
            escape(&table.name),
            table.row_count.map_or_else(|| table.describe_absence().into(), format_thousands),
            format_cell(table.record_count),
            format_cell(table.stored_count),
            format_cell(table.rejected_count),
            format_cell(table.lost_count),
            format_cell(table.altered_count),
            format_cell(table.filtered_count),
        ]
    }));
    let widths: [usize; 8] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
    let mut text = String::new();
    for (index, row) in rows.iter().enumerate().filter(|_| rows.len() > 1) {
        let cells = row.iter().zip(widths).enumerate().take(column_count);
        for (column, (cell, width)) in cells.filter(|(_, (cell, _))| !cell.is_empty()) {
            let style = if index == 0 {
                DIM
            } else if matches!(headers[column], "rejected" | "lost" | "altered") && cell != "0" {
                RED
            } else {
                Style::new()
            };
            text += &if column == 0 {
                format!("{style}{cell:width$}{style:#}")
            } else {
                format!("  {style}{cell:>width$}{style:#}")
            };
        }
        text.push('\n');
    }
    if hides_empty {
        let noun = if rows.len() > 1 { "other table" } else { "table" };
        let count = empty_count as u64;
        text += &format!("{} {} empty.\n", format_count(count, noun), select_plural(count, "is", "are"));
    }
    text
}

/// `orders.csv:3:7`, without the parts that are unknown.
pub fn format_location(location: &Location) -> String {
    let position = location.position.map_or_default(|position| format!(":{}:{}", position.line, position.column));
    escape(location.file.as_deref().unwrap_or("dryload")) + &position
}

pub fn format_diagnostic(diagnostic: &Diagnostic) -> String {
    let (label, style) = match diagnostic.severity {
        Severity::Error => ("error", RED),
        Severity::Tolerated => ("warning", YELLOW),
        Severity::Unchecked => ("unchecked", YELLOW),
    };
    let location = format_location(&diagnostic.location);
    let mut text = format!("{BOLD}{location}:{BOLD:#} {style}{label}:{style:#} {}\n", escape(&diagnostic.message));
    if let Some([before, culprit, after]) = &diagnostic.excerpt {
        let is_whole_line = culprit.is_empty() && after.is_empty() && diagnostic.record.is_none();
        let before = match before.char_indices().nth_back(MAX_EXCERPT_CHARS).filter(|_| !is_whole_line) {
            Some((offset, _)) => format!("…{}", escape(&before[offset..])),
            None => escape_line(before, 3 * MAX_EXCERPT_CHARS),
        };
        let has_marker = !is_whole_line && !(before.is_empty() && culprit.is_empty());
        let after = escape_line(after, if has_marker { MAX_EXCERPT_CHARS } else { 3 * MAX_EXCERPT_CHARS });
        let culprit = escape_line(culprit, MAX_EXCERPT_CHARS);
        // The parts are escaped one by one, so a command could still form where they meet.
        text += &format!("  {DIM}|{DIM:#} {}\n", escape_message(&format!("{before}{culprit}{after}")));
        if has_marker {
            let marker = "^".repeat(culprit.chars().count().max(1));
            text += &format!("  {DIM}|{DIM:#} {}{style}{marker}{style:#}\n", " ".repeat(before.chars().count()));
        }
    }
    text.extend(diagnostic.notes.iter().map(|note| format!("  {BOLD}note{BOLD:#}: {}\n", escape(note))));
    text.extend(diagnostic.fixes.iter().map(|fix| format!("  {CYAN}fix{CYAN:#}: {}\n", escape(fix))));
    text
}
