//! Finds values in a format that the database rejects or misparses: NULL markers, padding, and notations of dates and numbers.
//!
//! A sample of the records yields candidate formats. Each candidate is then evaluated on every record, and is reported
//! only if it fixes or changes over ten times as many records as it makes invalid.

use std::collections::BTreeSet;

use dryload_engine::loaders::build_decimal_comma_conversion;
use dryload_engine::prepare::ValidationResult;
use dryload_engine::source::{
    Binding, FileLayout, GROUP_SEPARATORS, ReadOptions, detect_date_formats, parse_serial_date,
};
use dryload_engine::types::{DataType, DateFormat, Domain};
use dryload_scenario::text::{format_count, format_thousands, join_list, select_plural};
use dryload_scenario::{Edit, Fix, path, quote_identifier};
use serde_json::Value as Json;

use super::{CheckContext, DataIssue};

/// The first two are taken for markers even in a text column.
pub const NULL_MARKERS: [&str; 9] = ["\\N", "NULL", "null", "NA", "N/A", "#N/A", "?", "-", "None"];
const SAMPLE_SIZE: usize = 200;

#[derive(Debug, Clone, PartialEq)]
enum ValueFormat {
    Null(&'static str),
    SpaceAfterDelimiter,
    Dates(String),
    SerialDates,
    ThousandsSeparators,
    ZeroFractions,
    DecimalComma,
}

/// The numbers of records that parsing the file with another format would fix, change and make invalid.
#[derive(Default)]
struct FormatEffect {
    fixed_count: u32,
    changed_count: u32,
    broken_count: u32,
    /// Whether one of those fields has a point or a comma, which the formats of numbers read differently.
    has_decimal_mark: bool,
    has_comma: bool,
    /// Whether some number has a point that cannot be a thousands separator.
    has_decimal_point: bool,
    /// The other characters that group digits in those fields.
    separators: BTreeSet<char>,
    first_index: Option<u32>,
    first_fixed_index: Option<u32>,
    columns: Vec<usize>,
}

impl ValueFormat {
    fn apply_to(&self, layout: &FileLayout) -> FileLayout {
        let options = layout.options.clone();
        // A binding ignores some options under a script, whose fix is SQL with the same effect.
        let layout = FileLayout { is_scripted: false, ..layout.clone() };
        match self {
            Self::Null(marker) => FileLayout { null_marker: Some((*marker).into()), ..layout },
            Self::Dates(format) => {
                FileLayout { date_format: DateFormat::parse(format), date_pattern: Some(format.clone()), ..layout }
            }
            Self::DecimalComma => FileLayout { decimal_comma: true, ..layout },
            Self::SpaceAfterDelimiter => FileLayout { options: ReadOptions { trim_spaces: true, ..options }, ..layout },
            Self::SerialDates => FileLayout { options: ReadOptions { serial_dates: true, ..options }, ..layout },
            Self::ThousandsSeparators => {
                FileLayout { options: ReadOptions { thousands_separators: true, ..options }, ..layout }
            }
            Self::ZeroFractions => FileLayout { options: ReadOptions { zero_fractions: true, ..options }, ..layout },
        }
    }

    fn applies_to(&self, field: &str, domain: &Domain) -> bool {
        match self {
            Self::Null(marker) => field == *marker,
            Self::SpaceAfterDelimiter => field.starts_with(' '),
            Self::Dates(_) | Self::SerialDates => is_date(domain),
            Self::DecimalComma | Self::ThousandsSeparators | Self::ZeroFractions => domain.data_type.is_number(),
        }
    }

    /// Whether `other` may read the same field as another value, so that at most one of the two is right.
    fn contradicts(&self, other: &Self) -> bool {
        use ValueFormat::{Dates, DecimalComma, ThousandsSeparators, ZeroFractions};
        matches!(
            (self, other),
            (Dates(_), Dates(_))
                | (DecimalComma, ThousandsSeparators | ZeroFractions)
                | (ThousandsSeparators | ZeroFractions, DecimalComma)
        )
    }

    /// What a record has, and what the database does with it if it does not reject it.
    fn describe(&self) -> (String, &'static str) {
        match self {
            Self::Null(marker) => (format!("`{marker}` for NULL"), "taken for a value"),
            Self::SpaceAfterDelimiter => ("a space after the delimiter".into(), "stored as part of the value"),
            Self::Dates(format) => (format!("a date that could be {format}"), "read in another order"),
            Self::SerialDates => ("a spreadsheet's serial number for a date".into(), "read as another date"),
            Self::ThousandsSeparators => ("a thousands separator".into(), "read as another number"),
            Self::ZeroFractions => ("an integer written like 12.0".into(), "read as another number"),
            Self::DecimalComma => ("a decimal comma".into(), "read as another number"),
        }
    }

    /// The button's label, and the source's key with its value.
    fn get_setting(&self) -> (String, &'static str, Json) {
        match self {
            Self::Null(marker) => (format!("Read {marker} as NULL"), "null", (*marker).into()),
            Self::Dates(format) => (format!("Read dates as {format}"), "date_format", format.as_str().into()),
            Self::DecimalComma => ("Convert decimal commas".into(), "decimal_comma", true.into()),
            Self::SpaceAfterDelimiter => ("Trim spaces".into(), "trim_spaces", true.into()),
            Self::SerialDates => ("Convert serial dates".into(), "serial_dates", true.into()),
            Self::ThousandsSeparators => ("Remove thousands separators".into(), "thousands_separators", true.into()),
            Self::ZeroFractions => ("Remove zero fractions".into(), "zero_fractions", true.into()),
        }
    }

    /// Teradata SQL that converts a USING variable. `separators` are those that group digits in its values.
    fn build_conversion_sql(&self, variable: &str, separators: &BTreeSet<char>) -> String {
        match self {
            Self::Null(marker) => format!("NULLIF({variable}, '{marker}')"),
            Self::Dates(format) => format!("CAST({variable} AS DATE FORMAT '{format}')"),
            Self::SpaceAfterDelimiter => format!("NULLIF(TRIM({variable}), '')"),
            Self::SerialDates => format!("DATE '1899-12-30' + CAST({variable} AS INTEGER)"),
            Self::ThousandsSeparators => separators.iter().fold(variable.to_owned(), |sql, separator| {
                format!("OREPLACE({sql}, '{}', '')", separator.to_string().replace('\'', "''"))
            }),
            Self::ZeroFractions => format!("CAST({variable} AS DECIMAL(38,0))"),
            Self::DecimalComma => build_decimal_comma_conversion(variable),
        }
    }

    /// What to change in the file, where no change to the script would do.
    fn get_file_recommendation(&self) -> &'static str {
        match self {
            Self::Null(_) => "Leave those fields empty in the file.",
            Self::Dates(_) | Self::SerialDates => "Export dates as YYYY-MM-DD.",
            Self::ThousandsSeparators => "Export numbers without separators.",
            Self::SpaceAfterDelimiter => "Export the file without those spaces.",
            Self::ZeroFractions => "Export integers without a fraction.",
            Self::DecimalComma => "Export numbers with a decimal point.",
        }
    }
}

fn is_date(domain: &Domain) -> bool {
    matches!(domain.data_type, DataType::Date | DataType::Timestamp { .. })
}

/// Whether `field` consists of digits and of separators that a notation may have, of which it has at least one.
fn has_number_separator(field: &str) -> bool {
    let is_separator = |character: char| matches!(character, ',' | '.') || GROUP_SEPARATORS.contains(&character);
    let unsigned = field.trim().trim_start_matches(['+', '-']);
    unsigned.contains(',')
        || unsigned.contains(is_separator)
            && unsigned.chars().all(|character| character.is_ascii_digit() || is_separator(character))
}

fn has_decimal_point(field: &str) -> bool {
    field
        .trim()
        .rsplit_once('.')
        .is_some_and(|(_, digits)| digits.len() != 3 && digits.bytes().all(|byte| byte.is_ascii_digit()))
}

impl CheckContext<'_> {
    /// Returns the column index, the field index and the domain of each column that is loaded without an expression.
    fn list_direct_columns(&self) -> Vec<(usize, usize, &Domain)> {
        let binding = &self.load.prepared.binding;
        let columns = &self.load.definition().columns;
        (0..columns.len())
            .filter_map(|column| Some((column, binding.find_direct_field(column)?, &columns[column].domain)))
            .collect()
    }

    fn detect_formats(&self) -> Vec<ValueFormat> {
        let prepared = &self.load.prepared;
        let columns = self.list_direct_columns();
        let binding = &prepared.binding;
        let source = &prepared.records.source;
        let is_present = |marker: &&&str| source.text.find(marker.as_bytes(), 0).is_some();
        let mut candidates: Vec<ValueFormat> =
            NULL_MARKERS[..2].iter().filter(is_present).map(|marker| ValueFormat::Null(marker)).collect();
        // A space that starts only some values may be data.
        let is_spaced = |index: u32| {
            prepared.with_fields(index, |fields| {
                let mut values = fields.iter().skip(1).filter(|field| !field.is_empty()).peekable();
                values.peek().is_some() && values.all(|field| field.starts_with(' '))
            })
        };
        if (0..prepared.record_count()).take(SAMPLE_SIZE).all(is_spaced) {
            candidates.push(ValueFormat::SpaceAfterDelimiter);
        }
        let invalid_indexes = (0..prepared.record_count())
            .filter(|&index| prepared.validation_result(index) != ValidationResult::Valid)
            .take(SAMPLE_SIZE);
        for index in (0..prepared.record_count()).take(SAMPLE_SIZE).chain(invalid_indexes) {
            let fields = prepared.with_fields(index, |fields| fields.to_vec());
            for &(_, field, domain) in columns.iter().filter(|_| fields.len() == binding.field_count) {
                let field = &fields[field];
                let conversion = binding.parse_field(field, domain);
                let is_rejected = conversion.is_err();
                // A suspicion costs a pass over the file, so another column's error must not raise one.
                let is_intact = conversion.is_ok_and(|(_, is_altered)| !is_altered && !field.contains(','));
                let suspected = match NULL_MARKERS.into_iter().find(|marker| marker == field) {
                    Some(marker) if !domain.data_type.is_text() => vec![ValueFormat::Null(marker)],
                    _ if is_date(domain) && is_rejected && parse_serial_date(field).is_some() => {
                        vec![ValueFormat::SerialDates]
                    }
                    _ if is_date(domain) && (is_rejected || domain.date_format.is_none()) => {
                        detect_date_formats(field).into_iter().map(ValueFormat::Dates).collect()
                    }
                    _ if domain.data_type.is_number()
                        && has_number_separator(field)
                        && !is_intact
                        && prepared.validation_result(index) != ValidationResult::Valid =>
                    {
                        vec![ValueFormat::ThousandsSeparators, ValueFormat::ZeroFractions, ValueFormat::DecimalComma]
                    }
                    _ => Vec::new(),
                };
                candidates.extend(
                    suspected.into_iter().filter(|value_format| !candidates.contains(value_format)).collect::<Vec<_>>(),
                );
            }
        }
        let layout = &source.layout;
        candidates.retain(|value_format| match value_format {
            ValueFormat::Null(_) => layout.null_marker.is_none(),
            ValueFormat::Dates(_) => layout.date_format.is_none(),
            ValueFormat::SpaceAfterDelimiter => !layout.options.trim_spaces,
            ValueFormat::SerialDates => !layout.options.serial_dates,
            ValueFormat::ZeroFractions => !layout.options.zero_fractions,
            ValueFormat::DecimalComma | ValueFormat::ThousandsSeparators => {
                !layout.decimal_comma && !layout.options.thousands_separators
            }
        });
        candidates
    }

    fn evaluate_formats(&self, value_formats: &[ValueFormat]) -> Vec<FormatEffect> {
        let prepared = &self.load.prepared;
        let columns = self.list_direct_columns();
        let binding = &prepared.binding;
        let layout = &prepared.records.source.layout;
        let build_binding = |value_format: &ValueFormat| {
            Binding::new(&value_format.apply_to(layout), self.load.definition(), binding.sql_mode)
        };
        let bindings: Vec<Binding> = value_formats.iter().map(build_binding).collect();
        let mut effects: Vec<FormatEffect> = value_formats.iter().map(|_| FormatEffect::default()).collect();
        for index in (0..prepared.record_count())
            .take_while(|_| !value_formats.is_empty())
            .filter(|&index| !self.is_resent(index))
        {
            prepared.with_fields(index, |fields| {
                let candidates = value_formats.iter().zip(&bindings).zip(&mut effects);
                for ((value_format, candidate_binding), effect) in
                    candidates.filter(|_| fields.field_count() == binding.field_count)
                {
                    let mut is_fixed = false;
                    let mut is_changed = false;
                    let mut is_broken = false;
                    for &(column, field, domain) in &columns {
                        let field = fields.get(field);
                        if !value_format.applies_to(field, domain) {
                            continue;
                        }
                        effect.has_decimal_point |= domain.data_type.is_number() && has_decimal_point(field);
                        let outcome =
                            match (binding.parse_field(field, domain), candidate_binding.parse_field(field, domain)) {
                                (Err(_), Ok(_)) => &mut is_fixed,
                                (Ok((old, _)), Ok((new, _))) if old != new => &mut is_changed,
                                (Ok(_), Err(_)) => &mut is_broken,
                                _ => continue,
                            };
                        *outcome = true;
                        effect.has_decimal_mark |= field.contains(['.', ',']);
                        effect.has_comma |= field.contains(',');
                        effect
                            .separators
                            .extend(field.chars().filter(|character| GROUP_SEPARATORS.contains(character)));
                        effect.first_index.get_or_insert(index);
                        effect.columns.extend((!effect.columns.contains(&column)).then_some(column));
                    }
                    effect.first_fixed_index = effect.first_fixed_index.or(is_fixed.then_some(index));
                    effect.fixed_count += u32::from(is_fixed);
                    effect.changed_count += u32::from(is_changed && !is_fixed);
                    effect.broken_count += u32::from(is_broken);
                }
            });
        }
        effects
    }

    pub(super) fn find_format_issues(&self) -> Vec<DataIssue> {
        let value_formats = self.detect_formats();
        let mut evaluated: Vec<(&ValueFormat, FormatEffect)> =
            value_formats.iter().zip(self.evaluate_formats(&value_formats)).collect();
        evaluated.retain(|(_, effect)| effect.fixed_count + effect.changed_count > 10 * effect.broken_count);
        // Without any comma, 2.005 beside 1.50 has three decimals and is not 2005.
        evaluated.retain(|(value_format, effect)| {
            **value_format != ValueFormat::DecimalComma || effect.has_comma || !effect.has_decimal_point
        });
        evaluated.sort_by_key(|(_, effect)| std::cmp::Reverse(effect.fixed_count + effect.changed_count));
        let mut issues: Vec<(&ValueFormat, u32, DataIssue)> = Vec::new();
        for (value_format, effect) in &evaluated {
            let record_count = effect.fixed_count + effect.changed_count;
            let rival_issue = issues.iter_mut().find(|(existing, ..)| existing.contradicts(value_format));
            match rival_issue {
                None => issues.push((value_format, record_count, self.describe_format_issue(value_format, effect))),
                Some((_, best_count, issue)) if *best_count == record_count => {
                    issue.text += &match value_format {
                        ValueFormat::Dates(format) => format!(" They could as well be {format}."),
                        _ if effect.has_comma => " The comma could as well be a decimal comma.".into(),
                        _ if effect.has_decimal_mark => " The point could as well be a thousands separator.".into(),
                        _ => continue,
                    };
                    issue.fixes.extend(self.build_format_fix(value_format, effect));
                }
                Some(_) => {}
            }
        }
        issues.into_iter().map(|(.., issue)| issue).collect()
    }

    fn describe_format_issue(&self, value_format: &ValueFormat, effect: &FormatEffect) -> DataIssue {
        let table = self.load.definition();
        let record_count = effect.fixed_count + effect.changed_count;
        let (mut description, misparse_outcome) = value_format.describe();
        if *value_format == ValueFormat::DecimalComma && !effect.has_comma {
            description = "a point for a thousands separator".into();
        }
        let describe_subset = |subset_count: u32, outcome: &str| match subset_count {
            0 => None,
            _ if subset_count == record_count => Some(format!("it is {outcome}")),
            _ => Some(format!("in {} it is {outcome}", format_thousands(subset_count))),
        };
        let is_adjusted = |index| self.load.prepared.validation_result(index) == ValidationResult::Coerced;
        let invalid_outcome =
            if effect.first_fixed_index.is_some_and(is_adjusted) { "stored as another value" } else { "rejected" };
        let outcomes = [
            describe_subset(effect.fixed_count, invalid_outcome),
            describe_subset(effect.changed_count, misparse_outcome),
        ];
        DataIssue {
            text: format!(
                "{} {} {description} in {}, and {}.",
                format_count(record_count, "record"),
                select_plural(record_count, "has", "have"),
                table.join_column_names(effect.columns.iter().copied()),
                join_list(outcomes.into_iter().flatten(), "and")
            ),
            recommendation: self.build_recommendation(value_format, effect),
            record: effect.first_fixed_index.or(effect.first_index).map(|index| self.load.first_record + index),
            rejected_count: effect.fixed_count,
            misread_count: effect.changed_count,
            fixes: self.build_format_fix(value_format, effect).into_iter().collect(),
            ..DataIssue::default()
        }
    }

    /// SQL that has the effect of `value_format` on `column`, if there is any.
    fn find_column_conversion(
        &self,
        value_format: &ValueFormat,
        effect: &FormatEffect,
        column: usize,
    ) -> Option<String> {
        let prepared = &self.load.prepared;
        let build_default_variable = || format!(":{}", quote_identifier(&self.load.definition().columns[column].name));
        let variable = prepared.binding.find_variable(column).map_or_else(build_default_variable, str::to_owned);
        self.find_conversion(
            &value_format.apply_to(&prepared.records.source.layout),
            column,
            &variable,
            value_format.build_conversion_sql(&variable, &effect.separators),
        )
    }

    fn build_recommendation(&self, value_format: &ValueFormat, effect: &FormatEffect) -> String {
        let table = self.load.definition();
        let file_recommendation = value_format.get_file_recommendation();
        if let ValueFormat::Null(_) = value_format
            && let Some(column) = effect.columns.iter().find(|&&column| table.columns[column].not_null)
        {
            return format!("{} is NOT NULL, so those records need a value there.", table.columns[*column].name);
        }
        if !self.load.prepared.binding.sql_mode.sql().has_using_variables {
            return match value_format {
                ValueFormat::Null(_)
                    if let Some(spelling) = self.load.prepared.records.source.layout.format.get_null_spelling() =>
                {
                    format!("Write `{spelling}` in those fields, without quotes.")
                }
                ValueFormat::Null(marker) if self.load.prepared.records.source.layout.format.has_bare_empty_text() => {
                    format!(
                        "Read the field into a variable, and set the column to `NULLIF(@v, '{}')`.",
                        marker.replace('\\', "\\\\")
                    )
                }
                ValueFormat::Null(marker) if !self.has_empty_field() => {
                    format!("{file_recommendation} Or give COPY `NULL '{marker}'`.")
                }
                _ => file_recommendation.into(),
            };
        }
        let quote_conversion =
            |&column: &usize| Some(format!("`{}`", self.find_column_conversion(value_format, effect, column)?));
        let conversions: Option<Vec<String>> = effect.columns.iter().map(quote_conversion).collect();
        conversions.map_or(file_recommendation.into(), |conversions| {
            format!("In the script, write {}.", join_list(conversions, "and"))
        })
    }

    fn build_format_fix(&self, value_format: &ValueFormat, effect: &FormatEffect) -> Option<Fix> {
        let (label, key, value) = value_format.get_setting();
        if !self.load.prepared.records.source.layout.is_scripted {
            return Some(Fix { label, edits: vec![Edit::set(path!["source", self.source, key], value)] });
        }
        // A script has no CSV options, so the conversion replaces the variable, provided that it is used exactly once.
        let (key, script) = self.code.iter().find(|(key, _)| *key == path!["step", self.load.step, "script"])?;
        let mut script = script.clone();
        for &column in &effect.columns {
            let variable = self.load.prepared.binding.find_variable(column)?;
            let lowercase = script.to_ascii_lowercase();
            let is_whole_word = |offset: &usize| {
                !lowercase[offset + variable.len()..]
                    .starts_with(|character: char| character.is_alphanumeric() || character == '_')
            };
            let offsets: Vec<usize> = lowercase
                .match_indices(&variable.to_ascii_lowercase())
                .map(|(offset, _)| offset)
                .filter(is_whole_word)
                .collect();
            let &[offset] = &offsets[..] else { return None };
            script.replace_range(
                offset..offset + variable.len(),
                &self.find_column_conversion(value_format, effect, column)?,
            );
        }
        Some(Fix { label, edits: vec![Edit::set(key.clone(), script)] })
    }
}
