//! Finds the footer of a file that is cleaned: totals, row counts and notes after the last record.
//!
//! A record that is taken for a footer would be dropped without an error, so a line must both look like a footer and
//! differ in shape from the records above it.

use super::{Fields, FileLayout};

const MAX_FOOTER_LINE_COUNT: usize = 20;
/// The number of records above a footer with which it is compared.
const COMPARED_RECORD_COUNT: usize = 5;

/// Words that totals and notes start with.
const FOOTER_WORDS: &str = "total totals subtotal grand sum summe gesamt gesamtsumme totale totaal somme suma count \
    rows records end eof trailer trl generated exported created printed source note notes page";

/// What the comparison needs to know of a line.
struct LineShape {
    offset: usize,
    field_count: usize,
    filled_count: usize,
    /// For each field, whether it starts like a number or a date.
    is_numeric: Vec<bool>,
    first_filled_index: usize,
    has_footer_label: bool,
    has_letters: bool,
}

impl LineShape {
    fn new(offset: usize, fields: Fields<'_>) -> Self {
        let is_filled = |field: &&str| !field.trim().is_empty();
        let first_filled = fields.iter().find(is_filled).unwrap_or_default().trim().to_lowercase();
        Self {
            offset,
            field_count: fields.field_count(),
            filled_count: if fields.is_blank() { 0 } else { fields.iter().filter(is_filled).count() },
            is_numeric: fields.iter().map(starts_with_digit).collect(),
            first_filled_index: fields.iter().position(|field| is_filled(&field)).unwrap_or(0),
            has_footer_label: has_footer_label(&first_filled),
            has_letters: first_filled.contains(char::is_alphabetic),
        }
    }
}

fn starts_with_digit(field: &str) -> bool {
    field.trim_start_matches([' ', '-', '+']).starts_with(|first: char| first.is_ascii_digit())
}

/// Whether `text` starts with a footer word, is a row count such as `(3 rows)`, or is a rule such as `-----`.
fn has_footer_label(text: &str) -> bool {
    let mut words = text.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty());
    match words.next() {
        Some(number) if starts_with_digit(number) => {
            words.take(2).any(|word| ["row", "rows", "record", "records", "zeilen", "lignes"].contains(&word))
        }
        Some(word) => FOOTER_WORDS.split(' ').any(|footer_word| footer_word == word),
        None => text.len() > 2,
    }
}

/// Returns the number of bytes at the end of `body` that are a footer. `field_count` is that of a record.
pub(super) fn measure_footer(body: &[u8], layout: &FileLayout, field_count: usize) -> usize {
    let lines = read_last_lines(body, layout);
    let mut footer_start = body.len();
    for (index, line) in lines.iter().enumerate().rev().take(MAX_FOOTER_LINE_COUNT) {
        if line.filled_count == 0 {
            continue;
        }
        if !is_footer(line, &lines[..index], field_count) {
            break;
        }
        footer_start = line.offset;
    }
    body.len() - footer_start
}

fn is_footer(line: &LineShape, earlier_lines: &[LineShape], field_count: usize) -> bool {
    let is_record =
        |other: &&LineShape| other.field_count >= field_count && other.filled_count > 0 && !other.has_footer_label;
    let records = Vec::from_iter(earlier_lines.iter().rev().filter(is_record).take(COMPARED_RECORD_COUNT));
    if records.is_empty() {
        return false;
    }
    let label_index = line.first_filled_index;
    let is_label_out_of_place =
        !line.is_numeric[label_index] && records.iter().all(|record| record.is_numeric.get(label_index) == Some(&true));
    let is_sparse = records.iter().all(|record| line.filled_count < record.filled_count);
    let follows_blank_line = earlier_lines.last().is_some_and(|previous| previous.filled_count == 0);
    let is_lone_text = line.filled_count == 1 && line.has_letters && is_sparse;
    if line.has_footer_label {
        is_label_out_of_place || line.field_count < field_count || is_lone_text || is_sparse && follows_blank_line
    } else {
        is_lone_text && (follows_blank_line || is_label_out_of_place && line.field_count == 1)
    }
}

/// Returns the last lines of `body` in order, starting after any that is part of a quoted field.
fn read_last_lines(body: &[u8], layout: &FileLayout) -> Vec<LineShape> {
    let mut codec = layout.create_codec();
    let has_open_quote =
        |line: &[u8]| layout.format.quote().is_some_and(|quote| memchr::memchr_iter(quote, line).count() % 2 == 1);
    let terminator = if memchr::memrchr(b'\n', body).is_some() { b'\n' } else { b'\r' };
    let mut offset = body.len();
    let mut lines = Vec::new();
    for line in
        body.split_inclusive(|&byte| byte == terminator).rev().take(MAX_FOOTER_LINE_COUNT + COMPARED_RECORD_COUNT)
    {
        if has_open_quote(line) {
            break;
        }
        offset -= line.len();
        codec.split_record(line);
        lines.push(LineShape::new(offset, codec.fields()));
    }
    lines.reverse();
    lines
}
