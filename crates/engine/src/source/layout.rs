//! Detects a file's layout: its delimiter, title lines and header.
//!
//! Each candidate delimiter is tried on each of the first lines, and the line that names the most columns of the target
//! table is the header. Without a header, the delimiter is the one that most often gives the table's column count.

use std::cmp::Reverse;

use super::header_matching::{NameMatcher, check_header, trim_name};
use super::lines::find_line_starts;
use super::{
    CsvSyntax, DerivedSyntax, FixedWidthSyntax, InputEncoding, ReadOptions, ReaderProfile, RecordCodec, RecordFormat,
    ScriptedInput, Text, detect_widths,
};
use crate::types::DateFormat;
use crate::{Edit, Position, Result, ScenarioError, path, text};

/// In order of preference.
pub(super) const CANDIDATE_DELIMITERS: &[u8] = b",;\t|~^:\x1F\x01";
pub(super) const SAMPLE_LINE_COUNT: usize = 100;
/// Bounds the cost of detection in a file that has few line breaks. Any header fits in it.
const SAMPLE_BYTES: usize = 256 << 10;

#[derive(Debug, Clone, PartialEq)]
pub struct FileLayout {
    pub format: RecordFormat,
    /// The source's keys, from which the layout was detected.
    pub options: ReadOptions,
    /// The number of lines that are skipped above the header, or above the first record if there is no header.
    pub title_line_count: u32,
    /// Whether the header is below a title that the program has no option to skip.
    pub has_unskipped_title: bool,
    /// The header's names. One that matches a column is spelt as the column is.
    pub header: Option<Vec<String>>,
    /// The byte offset at which the records begin.
    pub body_start: usize,
    /// The number of bytes after the last record.
    pub footer_length: usize,
    /// The text that the binding takes for NULL, in addition to an empty field.
    pub null_marker: Option<String>,
    pub date_format: Option<DateFormat>,
    /// The text that `date_format` was parsed from.
    pub date_pattern: Option<String>,
    pub decimal_comma: bool,
    /// Whether this is the reading of a cleaned file, in which a line without values is not a record.
    pub is_cleaned: bool,
    /// Whether blank fields after the last expected one are ignored.
    pub drops_trailing_delimiters: bool,
    /// Whether the text is the contents of a gzip file, which no simulated program unpacks.
    pub is_compressed: bool,
    /// Whether a script imports the file.
    pub is_scripted: bool,
    /// The number of lines that this script is told to skip.
    pub script_skip_count: u32,
    /// The column that this script assigns to each field. Empty if it has no column list.
    pub script_columns: Vec<String>,
    /// Whether the program takes each byte of a multibyte character for a character.
    pub bytes_as_latin: bool,
}

/// A line of the sample, split with one of the candidate formats.
struct HeaderCandidate {
    format: RecordFormat,
    line_index: u32,
    end_offset: usize,
    names: Vec<String>,
}

impl FileLayout {
    /// Returns the layout of a file in `format` that has only records.
    pub(super) fn new(format: RecordFormat) -> Self {
        Self {
            format,
            options: ReadOptions::default(),
            title_line_count: 0,
            has_unskipped_title: false,
            header: None,
            body_start: 0,
            footer_length: 0,
            null_marker: None,
            date_format: None,
            date_pattern: None,
            decimal_comma: false,
            is_cleaned: true,
            drops_trailing_delimiters: false,
            is_compressed: false,
            is_scripted: false,
            script_skip_count: 0,
            script_columns: Vec::new(),
            bytes_as_latin: false,
        }
    }

    /// Detects whatever `options` leaves open. `column_count` is that of the source's first target table, and
    /// `column_names` are all the names that its header may use.
    pub(crate) fn detect(
        text: &Text,
        options: &ReadOptions,
        column_count: usize,
        column_names: &[String],
    ) -> Result<Self> {
        Self::detect_preferring(text, options, column_count, column_names, None)
    }

    /// Like [`Self::detect`], but `preferred_delimiter` wins over any other that fits as well.
    pub(super) fn detect_preferring(
        text: &Text,
        options: &ReadOptions,
        column_count: usize,
        column_names: &[String],
        preferred_delimiter: Option<u8>,
    ) -> Result<Self> {
        let formats = list_candidate_formats(options, preferred_delimiter)?;
        let date_format = options.date_format.as_deref().map(|pattern| {
            let message = "This is not a date format. Write it with DD, MM or MMM, and YYYY or YY, as in DD.MM.YYYY.";
            DateFormat::parse(pattern)
                .filter(DateFormat::has_complete_date)
                .ok_or_else(|| ScenarioError::with_path(path!["date_format"], message))
        });
        let skip = options.skip.unwrap_or(0);
        let mut layout = Self {
            options: options.clone(),
            title_line_count: skip,
            body_start: text.find_line_offset(skip),
            null_marker: options.null.clone(),
            date_format: date_format.transpose()?,
            date_pattern: options.date_format.clone(),
            decimal_comma: options.decimal_comma,
            ..Self::new(formats[0].clone())
        };
        let body = &*text.read_sample(layout.body_start);
        if skip > 0 && body.is_empty() && options.header {
            let error = ScenarioError::with_path(
                path!["skip"],
                "This skips every line, the header too. Lower it, or remove it.",
            );
            return Err(error.with_fix("Remove it", Edit::remove(path!["skip"])));
        }
        let sample = &body[..body.len().min(SAMPLE_BYTES)];
        if options.header {
            layout
                .adopt_header(sample, &formats, column_names)
                .map_err(|error| build_fixed_width_error(body, options, column_names).unwrap_or(error))?;
        } else if let Some(format) =
            formats.into_iter().min_by_key(|format| Reverse(score_field_counts(sample, format, column_count)))
        {
            layout.format = format;
        }
        Ok(layout)
    }

    /// Returns the index of the line that names the most of `column_names`, if any names one.
    pub(super) fn find_header_line(text: &Text, options: &ReadOptions, column_names: &[String]) -> Option<u32> {
        let sample = &*text.read(0..SAMPLE_BYTES);
        let formats = list_candidate_formats(options, None).ok()?;
        find_header(sample, &formats, column_names, SAMPLE_LINE_COUNT).map(|header| header.line_index)
    }

    pub fn create_codec(&self) -> RecordCodec {
        RecordCodec::for_format(&self.format)
    }

    /// Returns the trimmed fields of the first record.
    pub(crate) fn read_first_fields(&self, text: &Text) -> Vec<String> {
        let mut codec = self.create_codec();
        codec.split_record(&text.read_sample(self.body_start));
        codec.fields().iter().map(|field| field.trim().to_owned()).collect()
    }

    /// Returns the format that the program of `profile` is given for this layout's delimiter, quote and NULL marker.
    pub(super) fn build_program_format(&self, profile: &ReaderProfile) -> RecordFormat {
        (profile.build_format)(&self.derive_syntax(profile))
    }

    pub(super) fn derive_syntax(&self, profile: &ReaderProfile) -> DerivedSyntax<'_> {
        let quote = self.options.quote.as_ref().map_or(Some(b'"'), |quote| quote.bytes().next());
        DerivedSyntax {
            delimiter: self.format.delimiter().unwrap_or(b','),
            // A cleaned file needs quotes wherever a field has a delimiter, even if the original had none.
            quote: quote.or(self.is_cleaned.then_some(b'"')),
            is_quote_declared: self.options.quote.is_some() || self.is_cleaned,
            null_marker: self.options.null.as_deref().filter(|_| profile.has_null_option),
        }
    }

    pub(super) fn apply_script(&mut self, script: &ScriptedInput, text: &Text) {
        self.is_scripted = true;
        self.script_skip_count = script.skipped_line_count;
        self.script_columns = script.columns.clone();
        self.bytes_as_latin = script.encoding == InputEncoding::SingleBytes && !text.encoding().is_single_byte();
    }

    /// Adopts the format and the line of `sample` that give the most known column names.
    fn adopt_header(&mut self, sample: &[u8], formats: &[RecordFormat], column_names: &[String]) -> Result<()> {
        let known_names = [column_names, &self.options.ignore_columns].concat();
        let max_line_count = if self.options.skip.is_some() { 1 } else { SAMPLE_LINE_COUNT };
        let Some(header) = find_header(sample, formats, &known_names, max_line_count) else {
            if sample.iter().all(|byte| byte.is_ascii_whitespace() || CANDIDATE_DELIMITERS.contains(byte)) {
                return Ok(());
            }
            let expected = text::truncate_for_display(&column_names.join(", "));
            let message = format!(
                "No line names the table's columns ({expected}). If the data has no header, set `header = false` to take \
                 its fields by position."
            );
            let position = Position { line: self.title_line_count + 1, column: 1 };
            let error = ScenarioError::with_embedded_position(position, message);
            return Err(error.with_fix("Take fields by position", Edit::set(path!["header"], false)));
        };
        self.format = header.format;
        self.title_line_count += header.line_index;
        self.body_start += header.end_offset;
        let position = Position { line: self.title_line_count + 1, column: 1 };
        check_header(self.header.insert(header.names), column_names, &self.options.ignore_columns, position)
    }
}

/// Returns an error that proposes `widths`, if the first line of `body` names every column when it is cut at them.
fn build_fixed_width_error(body: &[u8], options: &ReadOptions, column_names: &[String]) -> Option<Box<ScenarioError>> {
    let widths = detect_widths(body, column_names.len()).filter(|_| options.widths.is_empty())?;
    let formats = list_candidate_formats(&ReadOptions { widths: widths.clone(), ..options.clone() }, None).ok()?;
    find_header(body, &formats, column_names, 1)
        .filter(|header| header.names.iter().all(|name| column_names.contains(name)))?;
    let position = Position { line: options.skip.unwrap_or(0) + 1, column: 1 };
    let message = format!("The fields have fixed widths, and no delimiter. Set `widths = {widths:?}`.");
    Some(
        ScenarioError::with_embedded_position(position, message)
            .with_fix("Read it with fixed widths", Edit::set(path!["widths"], widths)),
    )
}

fn list_candidate_formats(options: &ReadOptions, preferred_delimiter: Option<u8>) -> Result<Vec<RecordFormat>> {
    if !options.widths.is_empty() {
        let widths = options.widths.clone();
        let syntax =
            FixedWidthSyntax { widths, counts_characters: true, is_cleaned: true, keeps_carriage_return: false };
        return Ok(vec![RecordFormat::FixedWidth(syntax)]);
    }
    let quote = parse_ascii_character(options.quote.as_deref().unwrap_or("\""), "quote")?;
    let delimiters = match options.delimiter.as_deref() {
        None => preferred_delimiter.iter().chain(CANDIDATE_DELIMITERS).copied().collect(),
        Some("\\t" | "tab" | "TAB") => vec![b'\t'],
        Some(other) => {
            vec![parse_ascii_character(other, "delimiter")?.ok_or_else(|| build_character_error("delimiter"))?]
        }
    };
    Ok(delimiters.into_iter().map(|delimiter| RecordFormat::LenientCsv(CsvSyntax { delimiter, quote })).collect())
}

/// Returns the one of the first `max_line_count` lines with values that has the most of `known_names`.
fn find_header(
    sample: &[u8],
    formats: &[RecordFormat],
    known_names: &[String],
    max_line_count: usize,
) -> Option<HeaderCandidate> {
    let matcher = NameMatcher::new(known_names);
    let mut best = None;
    let mut best_score = 0;
    for format in formats {
        let mut codec = RecordCodec::for_format(format);
        let mut line_count = 0;
        for (line_index, offset) in find_line_starts(sample).enumerate().take(SAMPLE_LINE_COUNT) {
            let is_empty_line = matches!(sample.get(offset), Some(b'\r' | b'\n'));
            let Some(length) = codec.split_record(&sample[offset..]).filter(|_| !is_empty_line) else { continue };
            let fields = codec.fields();
            if fields.is_blank() {
                continue;
            }
            let score = fields.iter().filter(|name| matcher.find(name).is_some()).count();
            if score > best_score {
                best_score = score;
                best = Some(HeaderCandidate {
                    format: format.clone(),
                    line_index: line_index as u32,
                    end_offset: offset + length,
                    names: fields.iter().map(|name| matcher.find(name).unwrap_or(trim_name(name)).to_owned()).collect(),
                });
            }
            line_count += 1;
            if line_count == max_line_count {
                break;
            }
        }
    }
    best
}

/// Counts the first records that have exactly `column_count` fields and, to break ties, those that have several.
fn score_field_counts(mut sample: &[u8], format: &RecordFormat, column_count: usize) -> (usize, usize) {
    let mut codec = RecordCodec::for_format(format);
    let mut exact_count = 0;
    let mut multi_field_count = 0;
    for _ in 0..SAMPLE_LINE_COUNT {
        let Some(length) = codec.split_record(sample) else { break };
        sample = &sample[length..];
        exact_count += usize::from(codec.fields().field_count() == column_count);
        multi_field_count += usize::from(codec.fields().field_count() > 1);
    }
    (exact_count, multi_field_count)
}

/// Returns `None` if `text` is empty. `key` is the setting that an error refers to.
fn parse_ascii_character(text: &str, key: &str) -> Result<Option<u8>> {
    match text.as_bytes() {
        [] => Ok(None),
        [byte] if !matches!(byte, b'\r' | b'\n') => Ok(Some(*byte)),
        _ => Err(build_character_error(key)),
    }
}

fn build_character_error(key: &str) -> Box<ScenarioError> {
    ScenarioError::with_path(path![key], "This must be a single ASCII character. Write a tab as \"\\t\".")
}
