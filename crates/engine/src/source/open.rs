//! Opens a source for one reader: chooses its text, its format and where its records start and end.
//!
//! The layout is always detected with the lenient reader, on the text that the file means. That gives the script that
//! a careful user would write. The records are then split by the program's own reader, from the text that the program
//! sees under that script, which keeps the title that it cannot skip and the bytes that it cannot decode.
//!
//! A rewrite is never carried out here. The lenient reader and the binding give the records that the rewritten file
//! would have, at the original's line numbers, and `rewrite.rs` writes that file on request.

use encoding_rs::{UTF_8, WINDOWS_1252};

use super::PgloaderSyntax;
use super::data::DecodedData;
use super::footer::measure_footer;
use super::layout::SAMPLE_LINE_COUNT;
use super::lines::count_lines;
use super::{
    CopyFormat, FileLayout, InputEncoding, InputFormat, ReadOptions, ReaderProfile, RecordFormat, ScriptedInput,
    Source, SourceData, Text,
};
use crate::Result;
use crate::sql::is_same_name;

/// The columns that a source is loaded into.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct TargetColumns {
    /// The number in its first target table.
    pub count: usize,
    /// All the names that its header may use. With none, no table is known and the first line is the header.
    pub names: Vec<String>,
}

pub fn open_source(
    data: &SourceData,
    options: &ReadOptions,
    input: &InputFormat,
    columns: &TargetColumns,
) -> Result<Source> {
    match input {
        InputFormat::Scripted(script) if options.clean => open_cleaned_for_script(data, options, script, columns),
        InputFormat::Scripted(script) => open_for_script(data, script, columns),
        InputFormat::Derived(profile) if !options.clean => open_for_profile(data, options, profile, columns),
        InputFormat::Derived(_) | InputFormat::Cleaned => {
            let text = data.read_text(options)?;
            let text = if input.get_rules().replaces_invalid_bytes { text.replace_invalid_bytes()? } else { text };
            let layout = detect_layout(data, &text, options, columns)?;
            Ok(clean(text, layout, columns.count))
        }
    }
}

fn detect_layout(data: &SourceData, text: &Text, options: &ReadOptions, columns: &TargetColumns) -> Result<FileLayout> {
    let detect = |text: &Text| {
        if !columns.names.is_empty() {
            return FileLayout::detect(text, options, columns.count, &columns.names);
        }
        let headerless = FileLayout::detect(text, &ReadOptions { header: false, ..options.clone() }, 0, &[])?;
        FileLayout::detect(text, options, 0, &headerless.read_first_fields(text))
    };
    detect(text).or_else(|error| {
        if text.is_valid() || text.encoding() != UTF_8 {
            return Err(error);
        }
        // The header may be unrecognizable only because the file is in another encoding than the one declared.
        let Ok(legacy_text) = data.decode_as(InputEncoding::Standard(WINDOWS_1252)) else { return Err(error) };
        let layout = detect(&legacy_text).map_err(|_| error)?;
        let line_count = legacy_text.count_lines(layout.body_start);
        Ok(FileLayout { body_start: text.find_line_offset(line_count), ..layout })
    })
}

fn clean(text: Text, mut layout: FileLayout, column_count: usize) -> Source {
    if let Some(header) = &mut layout.header {
        header.truncate(header.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1));
    }
    let field_count = layout.header.as_ref().map_or(column_count, Vec::len);
    layout.footer_length = measure_footer(&text.read_last_sample(layout.body_start), &layout, field_count);
    layout.drops_trailing_delimiters = has_trailing_delimiters(&text, &layout, field_count);
    Source::new(text, layout)
}

/// Whether blank extra fields are trailing delimiters. Where few records have one, and others end with an empty field,
/// it may as well be a record's own last field, shifted by a delimiter within a value.
fn has_trailing_delimiters(text: &Text, layout: &FileLayout, field_count: usize) -> bool {
    let sample =
        text.read_sample(layout.body_start).truncate(text.byte_count() - layout.footer_length - layout.body_start);
    let mut remaining = &sample[..];
    let mut codec = layout.create_codec();
    let mut exact_count = 0;
    let mut trailing_count = 0;
    let mut has_empty_last_field = false;
    for _ in 0..SAMPLE_LINE_COUNT {
        let Some(length) = codec.split_record(remaining) else { break };
        remaining = &remaining[length..];
        let fields = codec.fields();
        if !fields.is_blank() {
            let is_exact = fields.field_count() == field_count;
            exact_count += usize::from(is_exact);
            has_empty_last_field |= is_exact && fields.get(field_count - 1).is_empty();
            trailing_count += usize::from(fields.has_only_blanks_after(field_count));
        }
    }
    trailing_count > exact_count || !has_empty_last_field
}

fn open_for_profile(
    data: &SourceData,
    options: &ReadOptions,
    profile: &ReaderProfile,
    columns: &TargetColumns,
) -> Result<Source> {
    let DecodedData { text, is_declarable } = data.decode(options)?;
    let mut layout = detect_layout(data, &text, options, columns)?;
    let has_header = layout.header.is_some();
    let header_line_count = text.count_lines(layout.body_start).saturating_sub(layout.title_line_count);
    let is_readable = is_declarable && (profile.get_encoding_name)(text.encoding()).is_some();
    let text = if is_readable { text } else { data.decode_as(InputEncoding::Standard(UTF_8))? };
    let text = if profile.skips_byte_order_mark { text } else { text.keep_byte_order_mark()? };
    let text = if profile.rules.rejects_unassigned_bytes {
        text.reject_unassigned_bytes(data, !profile.rules.replaces_invalid_bytes)?
    } else {
        text
    };
    let text = if profile.rules.replaces_invalid_bytes { text.replace_invalid_bytes()? } else { text };
    layout.is_cleaned = false;
    if !options.widths.is_empty()
        || layout.format.quote().is_some() && options.quote.is_some() && !profile.has_quote_option
    {
        // The program has no option for these, so the fields are rewritten from the lenient reading.
        layout.body_start = text.find_line_offset(layout.title_line_count + header_line_count);
        return Ok(Source::new(text, layout));
    }
    layout.format = layout.build_program_format(profile);
    let text = match &mut layout.format {
        RecordFormat::Copy(syntax) => syntax.receive_text(text)?,
        _ => text,
    };
    if layout.format.null_marker().is_some() {
        layout.null_marker = None;
    }
    if !profile.can_skip_fields {
        // A field without a name cannot be in the column list, and so is one too many.
        layout.header.iter_mut().for_each(|header| header.retain(|name| !name.is_empty()));
    }
    if let RecordFormat::LoadData(syntax) = &mut layout.format {
        syntax.field_count = layout.header.as_ref().map_or(columns.count, Vec::len);
    }
    let (start, skipped_line_count) = if profile.can_skip_lines {
        (0, layout.title_line_count + header_line_count)
    } else {
        layout.has_unskipped_title = options.skip.is_none() && layout.title_line_count > 0;
        layout.title_line_count = options.skip.unwrap_or(0);
        (text.find_line_offset(layout.title_line_count), u32::from(has_header))
    };
    Ok(skip_lines(text, layout, start, skipped_line_count))
}

fn open_for_script(data: &SourceData, script: &ScriptedInput, columns: &TargetColumns) -> Result<Source> {
    let text = data.decode_as(script.encoding)?;
    let text = if script.skips_byte_order_mark { text } else { text.keep_byte_order_mark()? };
    let mut layout = FileLayout {
        title_line_count: script.skipped_line_count,
        ..FileLayout::new(script.resolve_format(&columns.names))
    };
    let text = match &mut layout.format {
        RecordFormat::Copy(syntax) if script.encoding == InputEncoding::Latin1 => syntax.receive_text(text)?,
        RecordFormat::Copy(syntax) => syntax.receive_text(text.reject_unassigned_bytes(data, true)?)?,
        RecordFormat::PgloaderCsv(_) if script.encoding != InputEncoding::Latin1 => {
            text.reject_unassigned_bytes(data, true)?
        }
        _ => text,
    };
    if let RecordFormat::PgloaderCsv(PgloaderSyntax { header_columns: Some(targets), .. }) = &layout.format {
        let mut codec = layout.create_codec();
        codec.split_record(&text.read_sample(text.find_line_offset(script.skipped_line_count - 1)));
        let is_loaded = |name: &&str| targets.is_empty() || targets.iter().any(|target| is_same_name(target, name));
        layout.header = Some(
            codec.fields().iter().map(|name| Some(name).filter(is_loaded).unwrap_or_default().to_owned()).collect(),
        );
    }
    if let RecordFormat::FixedWidth(syntax) = &mut layout.format {
        syntax.counts_characters |= text.encoding().is_single_byte();
    }
    if let RecordFormat::UtilityPositional(syntax) = &mut layout.format {
        syntax.counts_characters |= text.encoding().is_single_byte();
    }
    layout.is_cleaned = false;
    layout.apply_script(script, &text);
    Ok(skip_lines(text, layout, 0, script.skipped_line_count))
}

/// Cleans the file into the script's format. The script binds its fields, so the header only marks where records start.
fn open_cleaned_for_script(
    data: &SourceData,
    options: &ReadOptions,
    script: &ScriptedInput,
    columns: &TargetColumns,
) -> Result<Source> {
    let text = Some(data.read_text(options)?).filter(|text| text.encoding() != UTF_8 || text.is_valid());
    let text = text.map_or_else(|| data.decode_as(script.encoding), Ok)?;
    let field_count = if script.columns.is_empty() { columns.count } else { script.columns.len() };
    let quote = options.quote.clone().or(script.format.quote().map(|quote| char::from(quote).into()));
    let options = ReadOptions { quote, date_format: None, decimal_comma: false, ..options.clone() };
    let title_line_count =
        FileLayout::find_header_line(&text, &options, &columns.names).map(|line_index| line_index + 1);
    let skip = options.skip.map(|skip| skip + u32::from(options.header && script.skipped_line_count > 0));
    let skip = skip.or(title_line_count.filter(|_| script.skipped_line_count > 0)).unwrap_or(script.skipped_line_count);
    let options = ReadOptions { header: false, skip: Some(skip), ..options };
    let mut layout = FileLayout::detect_preferring(&text, &options, field_count, &[], script.format.delimiter())?;
    let has_same_delimiter = layout.format.delimiter() == script.format.delimiter();
    // The lenient reader knows neither escapes nor widths.
    let needs_own_reader = match &script.format {
        RecordFormat::Copy(syntax) => {
            has_same_delimiter
                && (syntax.format == CopyFormat::Text || syntax.escape != syntax.quote || syntax.has_special_fields())
        }
        RecordFormat::LoadData(syntax) if syntax.get_delimiter_byte().is_some() => {
            let has_escape = |escape: u8| syntax.quote != Some(escape) && text.find(&[escape], 0).is_some();
            let has_null_word = || syntax.quote.is_some() && text.find(b"NULL", 0).is_some();
            has_same_delimiter
                && (!syntax.line_prefix.is_empty() || syntax.escape.is_some_and(has_escape) || has_null_word())
        }
        other => other.delimiter().is_none() && options.widths.is_empty(),
    };
    if needs_own_reader {
        layout.format = script.resolve_format(&columns.names);
        if let RecordFormat::LoadData(syntax) = &mut layout.format {
            syntax.adopt_line_terminator(&text.read_sample(0));
        }
    } else {
        layout.null_marker =
            layout.null_marker.or(script.format.null_marker().or(script.format.get_null_spelling()).map(str::to_owned));
    }
    layout.apply_script(script, &text);
    Ok(clean(text, layout, field_count))
}

/// Returns the source whose records begin `line_count` lines after `start`, as the program's reader counts lines.
///
/// A line in which the program finds an error stays a record, so that the error has its place in the ledger. So do
/// lines that would take the whole file with them because the program does not know their terminator.
fn skip_lines(text: Text, mut layout: FileLayout, start: usize, line_count: u32) -> Source {
    if let RecordFormat::LoadData(syntax) = &mut layout.format {
        layout.body_start = syntax.skip_lines(&text, line_count);
        return Source::new(text, layout);
    }
    layout.format.adapt_to_file(&text.read_sample(start));
    let mut reader = layout.format.create_reader();
    layout.body_start = start;
    for _ in 0..line_count {
        let remaining = text
            .read_until(layout.body_start, |bytes| reader.skip_line(bytes).is_none_or(|length| length < bytes.len()));
        let is_one_line = |&length: &usize| length < remaining.len() || count_lines(&remaining) == 1;
        let Some(length) = reader.skip_line(&remaining).filter(is_one_line) else { break };
        layout.body_start += length;
    }
    layout.footer_length = reader.measure_end_marker(&text.read_last_sample(layout.body_start));
    Source::new(text, layout)
}

impl Source {
    /// Whether the file has line ends, but never the one that its statement declares.
    pub fn lacks_declared_terminator(&self) -> bool {
        let Some(terminator) = self.layout.format.get_declared_terminator() else { return false };
        let contains = |bytes: &[u8]| self.text.find(bytes, 0).is_some();
        matches!(&self.layout.format, RecordFormat::LoadData(syntax) if syntax.is_skipped_entirely)
            || !contains(terminator) && (contains(b"\n") || contains(b"\r"))
    }
}
