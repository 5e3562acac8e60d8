//! Teradata SQL that converts a VARTEXT field as the source's reading options do.
//!
//! The options accept several formats of a value, where a CAST accepts one. So the records are scanned for the
//! formats that occur, and each gets a branch of a CASE.

use std::collections::{BTreeMap, BTreeSet};

use crate::source::{Binding, FileLayout, GROUP_SEPARATORS};
use crate::sql::quote_identifier;
use crate::trace::Load;
use crate::types::DataType;

/// The most date formats that one column's CASE tells apart.
const MAX_DATE_PATTERNS: usize = 32;

/// The formats that occur in one column's field.
#[derive(Default, Clone)]
struct ValueFormats {
    has_padding: bool,
    /// A valid date for each LIKE pattern.
    date_samples: BTreeMap<String, String>,
    group_separators: BTreeSet<char>,
}

/// The name of a field's USING variable, without its colon.
pub(super) fn get_variable_name(load: &Load, field: usize) -> String {
    match load.prepared.binding.field_indexes.iter().position(|bound| *bound == Some(field)) {
        Some(column) => quote_identifier(&load.definition().columns[column].name),
        None => format!("unused_{}", field + 1),
    }
}

struct SourceScan {
    /// By column index.
    formats: Vec<ValueFormats>,
    max_field_bytes: usize,
}

pub(super) struct ColumnValues {
    /// The expression for each column, or `None` if the column has no field.
    pub expressions: Vec<Option<String>>,
    /// An upper bound on the length of a field in the file.
    pub max_field_bytes: usize,
}

pub(super) fn build_column_values(load: &Load) -> ColumnValues {
    let binding = &load.prepared.binding;
    let layout = &mut load.prepared.records.source.layout.clone();
    if load.derive_program_input().converts_values && !layout.is_scripted {
        layout.date_format = None;
        layout.decimal_comma = false;
    }
    let SourceScan { formats, max_field_bytes } = scan_formats(load, layout, binding);
    let build_column = |(column, formats): (usize, &ValueFormats)| {
        let variable = format!(":{}", get_variable_name(load, binding.field_indexes[column]?));
        Some(build_value(load, layout, column, variable, formats))
    };
    ColumnValues { expressions: formats.iter().enumerate().map(build_column).collect(), max_field_bytes }
}

/// The expression that converts `variable` for `column` as the reading options in `layout` would. `binding` is the
/// load's binding under those options.
pub fn build_conversion(load: &Load, layout: &FileLayout, binding: &Binding, column: usize, variable: &str) -> String {
    build_value(load, layout, column, variable.into(), &scan_formats(load, layout, binding).formats[column])
}

fn build_value(load: &Load, layout: &FileLayout, column: usize, mut text: String, formats: &ValueFormats) -> String {
    if let Some(marker) = &layout.null_marker {
        text = format!("NULLIF({text}, {})", quote_literal(marker));
    }
    if formats.has_padding {
        text = format!("TRIM({text})");
    }
    let data_type = &load.definition().columns[column].domain.data_type;
    match data_type {
        _ if is_formatted_date(layout, data_type) => build_date_conversion(load, layout, column, &text, formats),
        _ if layout.decimal_comma && data_type.is_number() => build_number_conversion(text, formats),
        _ => text,
    }
}

fn is_formatted_date(layout: &FileLayout, data_type: &DataType) -> bool {
    layout.date_format.is_some() && matches!(data_type, DataType::Date | DataType::Timestamp { .. })
}

fn scan_formats(load: &Load, layout: &FileLayout, binding: &Binding) -> SourceScan {
    let records = &load.prepared.records;
    let mut formats = vec![ValueFormats::default(); binding.field_indexes.len()];
    let mut max_field_bytes = 0;
    let mut splitter = records.create_codec();
    for index in 0..records.record_count() {
        let fields = records.read_fields(index, &mut splitter);
        max_field_bytes = fields.iter().map(str::len).fold(max_field_bytes, usize::max);
        for (column, column_formats) in formats.iter_mut().enumerate() {
            let Some(field) = binding.field_indexes[column] else { continue };

            let domain = &load.definition().columns[column].domain;
            let is_date = is_formatted_date(layout, &domain.data_type);
            let is_converted = is_date || (layout.decimal_comma && domain.data_type.is_number());
            let text = fields.get(field);
            if !is_converted || !binding.parse_field(text, domain).is_ok_and(|(value, _)| !value.is_null()) {
                continue;
            }
            let trimmed = text.trim_matches(' ');
            column_formats.has_padding |= trimmed.len() < text.len();
            if !is_date {
                column_formats
                    .group_separators
                    .extend(trimmed.chars().filter(|character| GROUP_SEPARATORS.contains(character)));
            } else if column_formats.date_samples.len() < MAX_DATE_PATTERNS {
                let pattern = trimmed.replace(char::is_alphanumeric, "_");
                column_formats.date_samples.entry(pattern).or_insert_with(|| trimmed.to_owned());
            }
        }
    }
    // No encoding takes more than twice the bytes of UTF-8.
    let is_utf8 = load.derive_program_input().encoding == encoding_rs::UTF_8;
    SourceScan { formats, max_field_bytes: if is_utf8 { max_field_bytes } else { 2 * max_field_bytes } }
}

fn quote_literal(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

fn build_number_conversion(mut text: String, formats: &ValueFormats) -> String {
    for separator in &formats.group_separators {
        text = format!("OREPLACE({text}, {}, '')", quote_literal(&separator.to_string()));
    }
    // Under `decimal_comma`, 1.234 has a thousands separator and 2.50 a decimal point.
    build_comma_conversion(&text, &format!("{text} LIKE '%,%' OR {text} LIKE '%.___'"))
}

/// Teradata SQL that turns `1.234,5` into `1234.5`, and leaves a number without a comma alone.
pub fn build_decimal_comma_conversion(text: &str) -> String {
    build_comma_conversion(text, &format!("{text} LIKE '%,%'"))
}

fn build_comma_conversion(text: &str, condition: &str) -> String {
    format!("CASE WHEN {condition} THEN OREPLACE(OREPLACE({text}, '.', ''), ',', '.') ELSE {text} END")
}

fn build_date_conversion(
    load: &Load,
    layout: &FileLayout,
    column: usize,
    text: &str,
    formats: &ValueFormats,
) -> String {
    let phrase = layout.date_pattern.as_deref().unwrap_or_default().to_ascii_uppercase();
    let data_type = &load.definition().columns[column].domain.data_type;
    let build_cast = |text: &str, phrase: &str| format!("CAST({text} AS {data_type} FORMAT {})", quote_literal(phrase));
    let declared_cast = build_cast(text, &phrase);
    let mut branches = String::new();
    for (pattern, sample) in &formats.date_samples {
        let cast = match layout.date_format.as_ref().and_then(|format| format.parse_lenient(sample)) {
            Some(parsed) => {
                let PaddedDate { expression, mut phrase } = build_padded_date(text, sample, &phrase);
                if !parsed.remaining_text.is_empty() {
                    phrase += if parsed.remaining_text.matches(':').count() == 1 { "BHH:MI" } else { "BHH:MI:SS" };
                    phrase += if parsed.remaining_text.contains('.') { ".S(F)" } else { "" };
                }
                build_cast(&expression, &phrase)
            }
            // A date that starts with its year is read by the column's own format.
            None => match load.definition().declaration.columns.get(column).and_then(|spec| spec.format.as_deref()) {
                Some(column_phrase) => build_cast(text, column_phrase),
                None if *data_type == DataType::Date => build_cast(text, "YYYY-MM-DD"),
                None => format!("CAST({text} AS {data_type})"),
            },
        };
        if cast != declared_cast {
            branches += &format!("\n  WHEN {text} LIKE {} THEN {cast}", quote_literal(pattern));
        }
    }
    if branches.is_empty() { declared_cast } else { format!("CASE{branches}\n  ELSE {declared_cast} END") }
}

struct PaddedDate {
    expression: String,
    /// The FORMAT phrase that parses the value of `expression`.
    phrase: String,
}

/// Builds SQL that adds the digits that Teradata requires to a date formatted like `sample`.
///
/// Teradata refuses a one-digit day or month and reads the year 26 as 1926, where `date_format` reads 2026.
fn build_padded_date(text: &str, sample: &str, phrase: &str) -> PaddedDate {
    let is_separator = |character: char| !character.is_ascii_alphanumeric();
    let mut phrase_parts = phrase.split(is_separator);
    let mut padded_phrase = phrase.to_owned();
    let mut insertions = Vec::new();
    let mut offset = 0;
    // The fourth part is the hour. Minutes and seconds always have two digits.
    for part in sample.split(is_separator).take(4) {
        let phrase_part = phrase_parts.next().unwrap_or_default().split('B').next().unwrap_or_default();
        let year_index = phrase_part.find("YY").filter(|_| !phrase_part.contains("YYYY"));
        if let Some(year_index) = year_index.filter(|_| part.len() == phrase_part.len()) {
            let year = format!("SUBSTR({text}, {}, 2)", offset + year_index + 1);
            insertions.push((offset + year_index, format!("CASE WHEN {year} < '69' THEN '20' ELSE '19' END")));
            padded_phrase = phrase.replacen("YY", "YYYY", 1);
        } else if part.len() == 1 {
            insertions.push((offset, "'0'".to_owned()));
        }
        offset += part.len() + 1;
    }
    let mut pieces = Vec::new();
    let mut start = 0;
    for (offset, insertion) in insertions {
        if offset > start {
            pieces.push(format!("SUBSTR({text}, {}, {})", start + 1, offset - start));
        }
        pieces.push(insertion);
        start = offset;
    }
    pieces.push(if start == 0 { text.to_owned() } else { format!("SUBSTR({text}, {})", start + 1) });
    PaddedDate { expression: pieces.join(" || "), phrase: padded_phrase }
}
