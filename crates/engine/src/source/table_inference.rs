//! Infers a table for a file that has no DDL. Each column gets the narrowest common type that stores all its values.

use std::cmp::Reverse;

use super::column_statistics::{ColumnStatistics, Notations};
use super::footer::measure_footer;
use super::header_detection::HeaderDetector;
use super::layout::{CANDIDATE_DELIMITERS, SAMPLE_LINE_COUNT};
use super::lines::find_line_starts;
use super::{FileLayout, ReadOptions, Source, Text};
use crate::dialect::Dialect;
use crate::sql::is_same_name;
use crate::{Result, ScenarioError, limits, text};

#[derive(Debug, PartialEq)]
pub struct TableProposal {
    pub sql: String,
    /// `None` for a file with fixed widths.
    pub delimiter: Option<char>,
    pub title_line_count: u32,
    pub has_header: bool,
    /// Whether every column is named after its header field, which requires a header without blank or repeated names.
    pub names_match: bool,
    pub notations: Notations,
}

/// How consistently one delimiter splits the first lines of a file.
struct DelimiterScore {
    delimiter: String,
    /// The most common field count above 1.
    field_count: usize,
    /// How many lines have that field count.
    line_count: usize,
    /// The index of the first such line. The lines above it are titles.
    first_line_index: u32,
}

fn detect_headerless_layout(
    text: &Text,
    options: &ReadOptions,
    delimiter: &str,
    skip: Option<u32>,
) -> Result<FileLayout> {
    let options = ReadOptions { delimiter: Some(delimiter.into()), skip, header: false, ..options.clone() };
    FileLayout::detect(text, &options, 0, &[])
}

fn score_delimiter(text: &Text, options: &ReadOptions, delimiter: String) -> Result<DelimiterScore> {
    let bytes = &*text.read_sample(0);
    let mut codec = detect_headerless_layout(text, options, &delimiter, None)?.create_codec();
    let line_starts: Vec<usize> = find_line_starts(bytes).take(SAMPLE_LINE_COUNT + 1).chain([bytes.len()]).collect();
    let count_fields = |bounds: &[usize]| {
        let fields = codec.split_record(&bytes[bounds[0]..bounds[1]]).map(|_| codec.fields());
        fields.filter(|fields| !fields.is_blank()).map_or(0, |fields| fields.field_count())
    };
    let field_counts: Vec<usize> = line_starts.windows(2).take(SAMPLE_LINE_COUNT).map(count_fields).collect();
    let rank_line = |(line_index, &field_count): (usize, &usize)| {
        (field_counts.iter().filter(|&&other| other == field_count).count(), field_count, Reverse(line_index))
    };
    let best_rank = field_counts.iter().enumerate().filter(|(_, field_count)| **field_count > 1).map(rank_line).max();
    let (line_count, field_count, Reverse(line_index)) = best_rank.unwrap_or((0, 1, Reverse(0)));
    Ok(DelimiterScore { delimiter, field_count, line_count, first_line_index: line_index as u32 })
}

fn select_delimiter(text: &Text, options: &ReadOptions) -> Result<DelimiterScore> {
    let delimiters = match &options.delimiter {
        Some(delimiter) => vec![delimiter.clone()],
        None => CANDIDATE_DELIMITERS.iter().map(|&byte| char::from(byte).into()).collect(),
    };
    let scores = delimiters.into_iter().map(|delimiter| score_delimiter(text, options, delimiter));
    let mut scores = scores.collect::<Result<Vec<_>>>()?;
    // Times of day contain colons. So a colon is the delimiter only if the first line has one that is not between
    // digits, and it scores more than twice as high as any other delimiter.
    let sample = text.read_sample(0);
    let first_line = sample.split(|&byte| byte == b'\n').next().unwrap_or_default();
    let has_separating_colon = first_line
        .windows(3)
        .any(|bytes| bytes[1] == b':' && !(bytes[0].is_ascii_digit() && bytes[2].is_ascii_digit()));
    let best_other_count = scores.iter().filter(|score| score.delimiter != ":").map(|score| score.line_count).max();
    scores.retain(|score| {
        score.delimiter != ":"
            || best_other_count.is_none_or(|count| has_separating_colon && score.line_count > 2 * count)
    });
    // A file without a header may have a decimal comma in each line, as well as its delimiter.
    let is_decimal_comma = |score: &DelimiterScore| {
        let is_between_digits = |bytes: &[u8]| bytes[0].is_ascii_digit() && bytes[2].is_ascii_digit();
        score.delimiter == "," && first_line.windows(3).filter(|bytes| bytes[1] == b',').all(is_between_digits)
    };
    Ok(scores
        .into_iter()
        .min_by_key(|score| (Reverse(score.line_count), is_decimal_comma(score)))
        .expect("at least one delimiter is retained"))
}

/// Returns the index of the first line that has most of its fields filled, from `first_line_index` on.
///
/// A spreadsheet pads its title lines with delimiters, so they have the field count of a record.
fn find_first_full_line(text: &Text, layout: &FileLayout, first_line_index: u32) -> u32 {
    let mut codec = layout.create_codec();
    let sample = text.read_sample(0);
    let count_filled = |offset: usize| {
        let line = sample[offset..].split(|byte| matches!(byte, b'\r' | b'\n')).next().unwrap_or_default();
        codec.split_record(line).map_or(0, |_| codec.fields().iter().filter(|field| !field.trim().is_empty()).count())
    };
    let line_starts = find_line_starts(&sample).skip(first_line_index as usize).take(SAMPLE_LINE_COUNT);
    let filled_counts = Vec::from_iter(line_starts.map(count_filled));
    let max_count = filled_counts.iter().copied().max().unwrap_or(0);
    // A label and its value, such as `Exported;2025-01-31`, are a title line too.
    let is_full = |&count: &usize| count == max_count || count > 2.max(max_count / 2);
    first_line_index + filled_counts.iter().position(is_full).unwrap_or(0) as u32
}

/// The result of reading a file from one of its lines.
struct FileScan {
    title_line_count: u32,
    first_fields: Vec<String>,
    /// Whether no field of the first line rules out that it is a header.
    may_be_header: bool,
    has_header: bool,
    columns: Vec<ColumnStatistics>,
}

/// Reads the records as cleaning leaves them: without a footer, empty rows or trailing delimiters.
fn scan_file(text: &Text, mut layout: FileLayout, field_count: usize, allows_header: bool) -> Result<FileScan> {
    let first_fields = layout.read_first_fields(text);
    let mut detector = HeaderDetector::new(&first_fields).filter(|_| allows_header);
    let may_be_header = detector.is_some();
    let body = &*text.read_sample(layout.body_start);
    let header_length = if may_be_header { layout.create_codec().split_record(body).unwrap_or(0) } else { 0 };
    layout.footer_length =
        measure_footer(&text.read_last_sample(layout.body_start + header_length), &layout, field_count);
    let title_line_count = layout.title_line_count;
    let null_marker = layout.null_marker.clone();
    let mut columns = vec![ColumnStatistics::new(); field_count];
    let observe_fields = |fields: &mut dyn Iterator<Item = &str>, columns: &mut [ColumnStatistics]| {
        let non_null_fields =
            fields.zip(columns).filter(|(field, _)| !field.is_empty() && null_marker.as_deref() != Some(field));
        non_null_fields.for_each(|(field, statistics)| statistics.observe(field));
    };
    let mut record_count = 0;
    Source::new(text.clone(), layout).scan(|fields| {
        record_count += 1;
        let is_complete = fields.field_count() == field_count || fields.has_only_blanks_after(field_count);
        if is_complete && (record_count > 1 || !may_be_header) {
            detector.iter_mut().for_each(|detector| detector.observe(fields));
            observe_fields(&mut fields.iter(), &mut columns);
        }
    })?;
    if record_count == 0 {
        return Err(ScenarioError::new("The file is empty, so no table can be proposed for it."));
    }
    let has_header =
        detector.is_some_and(|detector| detector.is_header(columns.iter().map(ColumnStatistics::is_typed)));
    if may_be_header && !has_header {
        observe_fields(&mut first_fields.iter().map(String::as_str), &mut columns);
    }
    // A last column with neither a name nor a value is a trailing delimiter.
    while let [_, .., last] = &columns[..]
        && !last.has_values()
        && first_fields.get(columns.len() - 1).is_none_or(String::is_empty)
    {
        columns.pop();
    }
    Ok(FileScan { title_line_count, first_fields, may_be_header, has_header, columns })
}

/// Scans from the header if there is one below padded title lines. Otherwise those lines may be records, and are kept.
fn scan_below_title(text: &Text, options: &ReadOptions, score: &DelimiterScore) -> Result<FileScan> {
    let detect_layout = |skip| detect_headerless_layout(text, options, &score.delimiter, Some(skip));
    let layout = detect_layout(options.skip.unwrap_or(score.first_line_index))?;
    let full_line_index = find_first_full_line(text, &layout, layout.title_line_count);
    if options.header && full_line_index > layout.title_line_count {
        let scan = scan_file(text, detect_layout(full_line_index)?, score.field_count, true)?;
        if scan.has_header {
            return Ok(scan);
        }
    }
    scan_file(text, layout, score.field_count, options.header)
}

/// Infers a CREATE TABLE statement for `table_name`, and the read options that go with it, from all records of `text`.
pub fn propose_table(text: &Text, options: &ReadOptions, table_name: &str, dialect: Dialect) -> Result<TableProposal> {
    let score = select_delimiter(text, options)?;
    if score.field_count > limits::MAX_COLUMNS {
        return Err(ScenarioError::new(format!(
            "The file has {} fields in a line, and the limit for a table's columns is {}.",
            text::format_thousands(score.field_count as u64),
            text::format_thousands(limits::MAX_COLUMNS as u64)
        )));
    }
    let FileScan { title_line_count, first_fields, may_be_header, has_header, columns } =
        scan_below_title(text, options, &score)?;
    let delimiter = detect_headerless_layout(text, options, &score.delimiter, None)?.format.delimiter().map(char::from);
    let notations = Notations::select(&columns, delimiter, options);
    let find_header_name = |index: usize| {
        first_fields.get(index).filter(|name| {
            has_header && !name.is_empty() && !first_fields[..index].iter().any(|other| is_same_name(other, name))
        })
    };
    let quote_name = dialect.ddl_syntax().quote_name;
    let format_column = |(index, statistics): (usize, &ColumnStatistics)| {
        let name = find_header_name(index).map_or_else(|| format!("field_{}", index + 1), |name| quote_name(name));
        format!("  {name} {}", statistics.infer_type(&notations, dialect))
    };
    let mut comments = vec!["Proposed from the file. Add the real table's keys, lengths and NOT NULLs."];
    if may_be_header && !has_header {
        comments.push("Its first line is taken for a record. If that is a header, add 1 to its title lines.");
    }
    comments.extend(notations.ambiguities.iter().map(String::as_str));
    let sql = format!(
        "-- {}\nCREATE {} {} (\n{}\n);\n",
        comments.join("\n-- "),
        dialect.ddl_syntax().table_keywords,
        quote_name(table_name),
        Vec::from_iter(columns.iter().enumerate().map(format_column)).join(",\n")
    );
    let names_match = (0..columns.len()).all(|index| find_header_name(index).is_some());
    Ok(TableProposal { sql, delimiter, title_line_count, has_header, names_match, notations })
}
