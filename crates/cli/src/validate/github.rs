//! The workflow commands that make GitHub Actions annotate the lines of a pull request.

use dryload_engine::diagnostics::{Diagnostic, Severity};

use super::text::escape_line;

/// GitHub shows at most 50 annotations for a job.
const MAX_ANNOTATION_COUNT: usize = 50;
const MAX_LINE_CHARS: usize = 1_000;

fn escape_data(text: &str) -> String {
    escape_line(text, MAX_LINE_CHARS).replace('%', "%25")
}

fn escape_property(text: &str) -> String {
    escape_data(text).replace(':', "%3A").replace(',', "%2C")
}

pub fn format_annotations(diagnostics: &[Diagnostic]) -> String {
    diagnostics.iter().take(MAX_ANNOTATION_COUNT).map(format_annotation).collect()
}

fn format_annotation(diagnostic: &Diagnostic) -> String {
    let (command, title) = match diagnostic.severity {
        Severity::Error => ("error", "dryload"),
        Severity::Tolerated => ("warning", "dryload (accepted)"),
        Severity::Unchecked => ("warning", "dryload (unchecked)"),
    };
    let location = &diagnostic.location;
    let file = location.file.as_ref().map_or_default(|file| format!("file={},", escape_property(file)));
    let position =
        location.position.map_or_default(|position| format!("line={},col={},", position.line, position.column));
    let lines = [&diagnostic.message].into_iter().chain(&diagnostic.notes).chain(&diagnostic.fixes);
    format!(
        "::{command} {file}{position}title={title}::{}\n",
        Vec::from_iter(lines.map(|line| escape_data(line))).join("%0A")
    )
}
