//! The ledger as CSV that is safe to open in a spreadsheet.

use std::borrow::Cow;
use std::fmt::Write;
use std::io;

use dryload_engine::trace::RecordOutcome;
use dryload_engine::view::RunView;

/// Besides the comma, a spreadsheet splits at these: by its locale's list separator, or as it reads lines.
const OTHER_SEPARATORS: [char; 4] = [';', '\t', '\r', '\n'];
const CHUNK_BYTES: usize = 64 << 10;
const FORMULA_PREFIXES: [char; 4] = ['=', '+', '-', '@'];

/// Puts an apostrophe before anything that a spreadsheet could take for a formula.
///
/// Quotes alone do not do it. Where `;` is the separator, they do not start a cell, so they are ignored and each part
/// of `cell` becomes a cell of its own.
fn escape_formulas(cell: &str) -> String {
    let mut escaped = String::with_capacity(cell.len());
    for (index, part) in cell.split_inclusive(OTHER_SEPARATORS).enumerate() {
        let value = part.trim_start_matches([' ', '"']);
        let is_formula = match index {
            0 => value.starts_with(FORMULA_PREFIXES) || value.starts_with(['\t', '\r', '\n']),
            _ => value.starts_with(FORMULA_PREFIXES) && !is_signed_number(value),
        };
        escaped.extend([if is_formula { "'" } else { "" }, part]);
    }
    escaped
}

/// Whether `part` is a number such as `-1,50` followed by a separator, which cannot be a formula.
fn is_signed_number(part: &str) -> bool {
    let digits = part.strip_prefix(['+', '-']).and_then(|rest| rest.strip_suffix(OTHER_SEPARATORS));
    digits.is_some_and(|digits| {
        digits.chars().all(|character| character.is_ascii_digit() || matches!(character, '.' | ','))
    })
}

/// Appends the user's text as one cell. `csv-core` cannot be told to quote a cell for a separator other than its own.
fn push_text_cell(csv: &mut String, cell: &str) {
    let has_separator = cell.bytes().any(|byte| OTHER_SEPARATORS.contains(&char::from(byte)));
    // Most cells have nothing to escape, and are not copied.
    let is_safe = !has_separator && !cell.trim_start_matches([' ', '"']).starts_with(FORMULA_PREFIXES);
    let cell: Cow<'_, str> = if is_safe { cell.into() } else { escape_formulas(cell).into() };
    if has_separator || cell.contains(',') || cell.contains('"') {
        csv.push('"');
        csv.push_str(&if cell.contains('"') { cell.replace('"', "\"\"").into() } else { cell });
        csv.push('"');
    } else {
        csv.push_str(&cell);
    }
}

/// `include_explanations` adds each record's text and the reason for its outcome, unless it was stored once and
/// unchanged.
pub fn write_ledger_csv(view: RunView<'_>, include_explanations: bool, output: &mut dyn io::Write) -> io::Result<()> {
    let titles = ["source", "record", "line", "fate", "code", "culprit", "copies", "text", "why"];
    let mut csv = titles[..if include_explanations { 9 } else { 7 }].join(",") + "\n";

    for record in view.full_run.iter_ledger_records() {
        let row = view.full_run.build_ledger_row(record, view.cursor_run);
        let is_plain = view.cursor_run.ledger.get_outcome(record) == RecordOutcome::Stored { is_altered: false }
            && row.copies == 1;
        push_text_cell(&mut csv, row.source);
        // These are not the user's text, and an error code may be negative.
        write!(csv, ",{},{},{},{},", row.record, row.line, row.fate, row.code).expect("a String accepts any write");
        push_text_cell(&mut csv, &row.culprit);
        write!(csv, ",{}", row.copies).expect("a String accepts any write");
        if include_explanations {
            csv.push(',');
            push_text_cell(&mut csv, &view.get_record_text(record));
            csv.push(',');
            if !is_plain {
                push_text_cell(&mut csv, &view.explain_outcome(record));
            }
        }
        csv.push('\n');
        if csv.len() >= CHUNK_BYTES {
            output.write_all(csv.as_bytes())?;
            csv.clear();
        }
    }
    output.write_all(csv.as_bytes())
}
