//! Recognises a file by its content. Its extension decides only where the content does not.

use std::collections::BTreeMap;

use dryload_protocol::import::FileKind;
use dryload_scenario::bteq::Scanner;
use dryload_scenario::parse_variable_file;

use super::shell::is_shell_script;
use crate::credentials::is_sql_keyword;
use crate::dialect::Dialect;
use crate::loaders::{LOADERS, LoaderDescriptor, ScriptEvidence};
use crate::scenario::{decode_script, get_top_level_settings, parse_document};
use crate::source::{RecordCodec, is_gzip, is_workbook};
use crate::sql::{self, FragmentKind};

/// How much of the start of a file is needed to recognise it.
pub const SAMPLE_BYTES: usize = 128 << 10;
const SAMPLE_RECORDS: usize = 100;

/// What a file holds.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Content {
    Scenario,
    Script(&'static LoaderDescriptor),
    ShellScript,
    /// SQL without a loader's commands, with the client whose database's syntax it has, if any.
    Sql(Option<&'static LoaderDescriptor>),
    /// Assignments, such as TPT's job variables.
    Variables,
    Data,
    Workbook,
}

/// Returns the kind of a file that is dropped on the page. `bytes` need hold only its first [`SAMPLE_BYTES`].
pub fn classify_file(name: &str, bytes: &[u8]) -> FileKind {
    match recognize_content(name, bytes, None) {
        Content::Scenario => FileKind::Scenario,
        Content::Script(_) | Content::ShellScript => FileKind::Script,
        Content::Sql(_) => FileKind::Sql,
        Content::Variables | Content::Data => FileKind::Data,
        Content::Workbook => FileKind::Workbook,
    }
}

/// The extension in lower case, without a final `.gz`.
pub(super) fn get_extension(name: &str) -> String {
    let name = crate::text::get_file_name(name).trim_end_matches(".gz");
    name.rsplit_once('.').map_or_default(|(_, extension)| extension.to_ascii_lowercase())
}

fn find_content_by_extension(name: &str) -> Option<Content> {
    Some(match get_extension(name).as_str() {
        "toml" => Content::Scenario,
        "sh" | "ksh" | "bash" => Content::ShellScript,
        "sql" | "ddl" => Content::Sql(None),
        "csv" | "tsv" | "psv" => Content::Data,
        "btq" => Content::Script(LoaderDescriptor::find_by_name("bteq")?),
        other => {
            Content::Script(LoaderDescriptor::find_by_name(other).filter(|tool| tool.find_script_variant().is_some())?)
        }
    })
}

/// Finds the loader with the strongest evidence in `text`. Of equals, `preferred_tool` wins, and then the first.
fn find_loader(
    text: &str,
    preferred_tool: Option<&LoaderDescriptor>,
) -> Option<(ScriptEvidence, &'static LoaderDescriptor)> {
    let matches = LOADERS.iter().rev().filter_map(|tool| Some((tool.recognize_script(text)?, *tool)));
    matches.max_by_key(|(evidence, tool)| (*evidence, Some(*tool) == preferred_tool))
}

fn has_command(text: &str) -> bool {
    find_loader(text, None).is_some_and(|(evidence, _)| evidence > ScriptEvidence::DialectSyntax)
}

/// `bytes` need hold only the first [`SAMPLE_BYTES`] of the file. A gzip file counts as data unless it is decompressed.
pub fn recognize_content(name: &str, bytes: &[u8], preferred_tool: Option<&LoaderDescriptor>) -> Content {
    let sample = &bytes[..bytes.len().min(SAMPLE_BYTES)];
    if is_workbook(sample) {
        return Content::Workbook;
    }
    if is_gzip(sample) {
        return Content::Data;
    }
    let (text, _) = decode_script(sample);
    let named_content = find_content_by_extension(name);
    let has_data_extension = named_content == Some(Content::Data);
    let is_toml = || text.contains("[[step]]") || parse_document(&text).is_ok();
    if is_scenario(&text) || (named_content == Some(Content::Scenario) && is_toml()) {
        return Content::Scenario;
    }
    if (!has_data_extension || text.starts_with("#!")) && is_shell_script(&text) {
        return Content::ShellScript;
    }
    // Each loader scans the sample, which a data file is spared.
    let recognize_code = || match (find_loader(&text, preferred_tool), named_content) {
        (Some((evidence, tool)), _) if evidence > ScriptEvidence::DialectSyntax => Content::Script(tool),
        (_, Some(script @ Content::Script(_))) => script,
        (found, _) => Content::Sql(found.map(|(_, tool)| tool)),
    };
    let lines = Vec::from_iter(text.lines().map(str::trim).filter(|line| !line.is_empty()));
    if is_code(&text, &lines, named_content) {
        return recognize_code();
    }
    let may_be_variables = matches!(named_content, None | Some(Content::Script(_)));
    if may_be_variables && parse_variable_file(&text).is_some_and(|variables| !variables.is_empty()) {
        return Content::Variables;
    }
    // Without any of these characters it is a single column of values, whatever its name.
    let could_be_code =
        lines.is_empty() || text.contains(['(', ';', '=', '\\']) || text.trim_start().starts_with(['.', '#', '-']);
    match named_content {
        Some(Content::ShellScript) => Content::ShellScript,
        Some(_) if !could_be_code || find_irregular_records(&text).is_some() => Content::Data,
        Some(Content::Sql(_)) => recognize_code(),
        _ => named_content.unwrap_or(Content::Data),
    }
}

/// Whether `text`, whose non-blank lines are `lines`, is certainly a script or SQL.
fn is_code(text: &str, lines: &[&str], named_content: Option<Content>) -> bool {
    let has_data_extension = named_content == Some(Content::Data);
    let mode = Dialect::default().default_mode();
    let starts_table_statement = |line: &&str| {
        starts_with_word(line, &["CREATE", "CT", "ALTER", "INSERT", "INS"])
            && sql::split_statements(line, mode).first().is_some_and(|first| first.table.is_some())
    };
    if !has_data_extension && starts_with_statement(text) && lines.iter().any(|line| line.ends_with(';')) {
        return true;
    }
    let is_script = has_command(text);
    if let Some(irregular_records) = find_irregular_records(text) {
        // Code can have the same number of commas in most lines by chance. Then its other lines, or nearly all, are code.
        let is_mostly_code =
            || lines.iter().filter(|line| ends_statement(line) || has_command(line)).count() * 5 >= lines.len() * 4;
        let has_irregular_code =
            irregular_records.iter().any(starts_table_statement) || has_command(&irregular_records.join("\n"));
        return (!has_data_extension && (has_irregular_code || (is_script && is_mostly_code())))
            || (!is_script && lines.iter().any(starts_table_statement) && is_valid_sql(text));
    }
    // Ragged data may hold any text, so under a data extension the code must begin at the top.
    let starts_as_code =
        |line: &&str| has_command(line) || starts_table_statement(line) || line.starts_with(['#', '/', '-']);
    if has_data_extension && !lines.first().is_some_and(starts_as_code) {
        return false;
    }
    let has_table_statement = || {
        lines.iter().any(starts_table_statement)
            || (named_content.is_none()
                && sql::split_statements(text, mode).iter().any(|fragment| fragment.kind == FragmentKind::Create))
    };
    is_script || (text.contains(['(', ';']) && has_table_statement())
}

/// Whether `line` ends with a semicolon, apart from a comment.
fn ends_statement(line: &str) -> bool {
    line.ends_with(';') || Scanner::default().blank_comments(line).trim_end().ends_with(';')
}

/// Whether the first word after any comments is an SQL keyword that white space follows.
fn starts_with_statement(text: &str) -> bool {
    let mut rest = text.trim_start();
    while let Some((_, terminator)) = [("--", "\n"), ("/*", "*/")].iter().find(|(opener, _)| rest.starts_with(opener)) {
        rest = rest.split_once(terminator).map_or("", |(_, suffix)| suffix.trim_start());
    }
    rest.split_whitespace().next().is_some_and(is_sql_keyword)
}

/// Whether it sets `format` to a number or holds a `course`, and starts as a scenario does.
fn is_scenario(text: &str) -> bool {
    let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#')).peekable();
    let is_known_key = |key: &str| key == "course" || get_top_level_settings().iter().any(|setting| setting.key == key);
    let starts_with_key =
        lines.peek().and_then(|line| line.split_once('=')).is_some_and(|(key, _)| is_known_key(key.trim()));
    let is_marker = |line: &str| {
        (line.starts_with("format") && parse_document(line).is_ok_and(|keys| keys["format"].is_u64()))
            || line.replace(' ', "").starts_with("course=[")
    };
    starts_with_key && lines.any(is_marker)
}

/// Whether one of `words` comes first, followed by white space, a final semicolon or nothing.
fn starts_with_word(line: &str, words: &[&str]) -> bool {
    let first = line.trim_end_matches(';').split_whitespace().next().unwrap_or_default();
    words.iter().any(|word| first.eq_ignore_ascii_case(word))
}

/// Whether the statements up to the last semicolon parse. The sample may end in the middle of the next.
fn is_valid_sql(text: &str) -> bool {
    let parses = |text: &str| sql::parse(text, Dialect::default().default_mode()).is_ok();
    parses(text) || text.rfind(';').is_some_and(|end| parses(&text[..end]))
}

/// If some delimiter splits at least two records, and four in five, into the same number of fields: the other records.
fn find_irregular_records(text: &str) -> Option<Vec<&str>> {
    b",;\t|~^\x1F\x01".iter().find_map(|&delimiter| {
        let mut splitter = RecordCodec::for_csv(delimiter, Some(b'"'));
        let mut rest = text;
        let mut records_by_width = BTreeMap::<usize, Vec<&str>>::new();
        let mut record_count = 0;
        while record_count < SAMPLE_RECORDS
            && let Some(length) = splitter.split_record(rest.as_bytes())
        {
            // In code, a comma or a semicolon ends a line and a tab or a comma starts one.
            let fields = splitter.fields();
            let filled_count = fields.iter().filter(|field| !field.trim().is_empty()).count();
            let width = if filled_count > 1 { fields.field_count() } else { 1 };
            records_by_width.entry(width).or_default().push(rest[..length].trim());
            rest = &rest[length..];
            record_count += 1;
        }
        let is_regular =
            |_: &usize, records: &mut Vec<&str>| records.len() >= 2 && records.len() * 5 >= record_count * 4;
        records_by_width.extract_if(2.., is_regular).next()?;
        Some(records_by_width.into_values().flatten().collect())
    })
}
