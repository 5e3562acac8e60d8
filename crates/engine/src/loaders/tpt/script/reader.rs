//! The DataConnector producer: its files, its record format and its rules for a bad record.

use super::job::Obstacle;
use super::operator::Operator;
use super::syntax::{Location, Query, Scanner, Schema, SelectItem};
use crate::loaders::common::teradata_load::FileFormat;
use crate::source::{DelimitedSyntax, InputEncoding, Quoting, Trimming};
use crate::text::{get_file_name, has_wildcard};

/// Attributes that change which records are read, and that are not simulated.
const UNSUPPORTED_ATTRIBUTES: [&str; 4] = ["VigilStartTime", "VigilStopTime", "VigilElapsedTime", "EndOfRecordMarker"];

#[derive(Debug, Clone)]
pub struct Reader {
    pub operator_name: String,
    /// The files that it reads, in order.
    pub paths: Vec<String>,
    pub format: FileFormat,
    pub encoding: InputEncoding,
    pub schema: Schema,
    pub pads_records: bool,
    pub skip_count: u32,
    pub skips_in_every_file: bool,
    /// With one, a malformed record does not end the job.
    pub error_file: Option<String>,
    pub error_limit: Option<u32>,
    /// Its attributes that could change the outcome and are ignored.
    pub ignored_attributes: Vec<&'static str>,
    /// The select list. Empty for `*`.
    pub items: Vec<SelectItem>,
    pub filter: Option<String>,
    pub location: Location,
}

impl Reader {
    pub fn new(
        scanner: &mut Scanner<'_>,
        operator: &Operator<'_>,
        query: &Query,
        schema: Schema,
        encoding: InputEncoding,
    ) -> Result<Self, Obstacle> {
        if operator.has_value(scanner, "AccessModuleName")? {
            return Err(Obstacle::Unchecked("An access module is not simulated".into()));
        }
        let directory = operator.read_text(scanner, "DirectoryPath")?;
        let pattern = join_path(directory.as_deref(), &operator.require_text(scanner, "FileName")?);
        let format = read_format(scanner, operator)?;
        let mut ignored_attributes = Vec::new();
        for name in UNSUPPORTED_ATTRIBUTES {
            ignored_attributes.extend(operator.has_value(scanner, name)?.then_some(name));
        }
        if operator.read_flag(scanner, "NullColumns")? == Some(false) {
            ignored_attributes.push("NullColumns");
        }
        let error_file = match operator.read_text(scanner, "RecordErrorFileName")? {
            None => operator.read_text(scanner, "RowErrFileName")?,
            path => path,
        };
        Ok(Self {
            operator_name: operator.reference.name.clone(),
            paths: list_paths(scanner, operator, &pattern, directory.as_deref())?,
            format,
            encoding,
            schema,
            pads_records: operator.is_enabled(scanner, "AcceptMissingColumns")?,
            skip_count: operator.read_integer(scanner, "SkipRows")?.unwrap_or(0),
            skips_in_every_file: operator.is_enabled(scanner, "SkipRowsEveryFile")?,
            error_file,
            error_limit: operator.read_integer(scanner, "ErrorLimit")?.filter(|&limit| limit > 0),
            ignored_attributes,
            items: query.items.clone(),
            filter: query.filter.clone(),
            location: query.location.clone(),
        })
    }
}

fn join_path(directory: Option<&str>, path: &str) -> String {
    match directory {
        Some(directory) => format!("{}/{path}", directory.trim_end_matches(['/', '\\'])),
        None => path.to_owned(),
    }
}

fn list_paths(
    scanner: &mut Scanner<'_>,
    operator: &Operator<'_>,
    pattern: &str,
    directory: Option<&str>,
) -> Result<Vec<String>, Obstacle> {
    let file_pattern = get_file_name(pattern);
    let mut paths = Vec::new();
    if operator.is_enabled(scanner, "FileList")? && scanner.missing_variables.is_empty() {
        let list = (scanner.environment.read_include)(pattern)?;
        let lines = list.text.lines().map(str::trim).filter(|line| !line.is_empty());
        paths.extend(lines.map(|line| join_path(directory.filter(|_| get_file_name(line) == line), line)));
    } else if has_wildcard(file_pattern) {
        let prefix = &pattern[..pattern.len() - file_pattern.len()];
        let names = (scanner.environment.list_matching_files)(file_pattern);
        paths.extend(names.iter().map(|name| format!("{prefix}{name}")));
    }
    scanner.charge_expansion(paths.iter().map(String::len).sum(), operator.get_location())?;
    // A pattern without a match is reported as a missing file.
    Ok(if paths.is_empty() { vec![pattern.to_owned()] } else { paths })
}

fn read_format(scanner: &mut Scanner<'_>, operator: &Operator<'_>) -> Result<FileFormat, Obstacle> {
    let name = operator.require_text(scanner, "Format")?;
    let accepts_extra_text = operator.is_enabled(scanner, "AcceptExcessColumns")?;
    match name.to_uppercase().as_str() {
        // The name is empty if its variable is missing.
        "DELIMITED" | "" => Ok(FileFormat::Delimited(DelimitedSyntax {
            accepts_extra_fields: accepts_extra_text,
            ..read_delimited_syntax(scanner, operator)?
        })),
        "TEXT" | "UNFORMATTED" if operator.is_enabled(scanner, "IndicatorMode")? => {
            Err(Obstacle::Unchecked("Records with indicator bytes are not simulated".into()))
        }
        "TEXT" => Ok(FileFormat::Text { accepts_extra_text }),
        "UNFORMATTED" => Ok(FileFormat::Unformatted),
        "BINARY" | "BINARY4" | "FORMATTED" | "FORMATTED4" => {
            Err(Obstacle::Unchecked(format!("The binary format {name} is not simulated")))
        }
        _ => Err(operator.refuse_value("Format", &name, "Delimited, Text, Unformatted, Formatted or Binary")),
    }
}

/// Reads an attribute that holds one ASCII character.
fn read_byte(scanner: &mut Scanner<'_>, operator: &Operator<'_>, name: &str) -> Result<Option<u8>, Obstacle> {
    match operator.read_text(scanner, name)?.as_deref().map(str::as_bytes) {
        None => Ok(None),
        Some(&[byte]) => Ok(Some(byte)),
        Some(_) => Err(Obstacle::Unchecked(format!("{name} with more than one byte is not simulated"))),
    }
}

fn read_delimiter(scanner: &mut Scanner<'_>, operator: &Operator<'_>) -> Result<String, Obstacle> {
    let Some(digits) = operator.read_text(scanner, "TextDelimiterHex")? else {
        let delimiter = operator.read_text(scanner, "TextDelimiter")?.unwrap_or_else(|| "|".into());
        return Ok(if delimiter.eq_ignore_ascii_case("TAB") { "\t".into() } else { delimiter });
    };
    let parse_byte = |offset: usize| u8::from_str_radix(digits.get(offset..offset + 2)?, 16).ok();
    let bytes = (0..digits.len()).step_by(2).map(parse_byte).collect::<Option<Vec<_>>>();
    let bytes = bytes.ok_or_else(|| operator.refuse_value("TextDelimiterHex", &digits, "pairs of hex digits"))?;
    String::from_utf8(bytes).map_err(|_| Obstacle::Unchecked("A delimiter that is not UTF-8 is not simulated".into()))
}

fn read_delimited_syntax(scanner: &mut Scanner<'_>, operator: &Operator<'_>) -> Result<DelimitedSyntax, Obstacle> {
    let mut syntax = DelimitedSyntax::new(read_delimiter(scanner, operator)?);
    syntax.delimiter_escape = read_byte(scanner, operator, "EscapeTextDelimiter")?;
    syntax.truncates_fields =
        operator.is_enabled(scanner, "TruncateColumnData")? || operator.is_enabled(scanner, "TruncateColumns")?;
    let is_optional = operator.read_text(scanner, "QuotedData")?.is_some_and(|text| text.starts_with(['O', 'o']));
    if is_optional || operator.is_enabled(scanner, "QuotedData")? {
        let open = read_byte(scanner, operator, "OpenQuoteMark")?.unwrap_or(b'"');
        syntax.quoting = Some(Quoting {
            close: read_byte(scanner, operator, "CloseQuoteMark")?.unwrap_or(open),
            escape: read_byte(scanner, operator, "EscapeQuoteDelimiter")?,
            ..Quoting::new(open, !is_optional)
        });
    }
    let sides = operator.read_text(scanner, "TrimColumns")?.unwrap_or_else(|| "None".into());
    let (is_leading, is_trailing) = match sides.to_uppercase().as_str() {
        "NONE" => return Ok(syntax),
        "LEADING" => (true, false),
        "TRAILING" => (false, true),
        "BOTH" => (true, true),
        _ => return Err(operator.refuse_value("TrimColumns", &sides, "None, Leading, Trailing or Both")),
    };
    let padding = read_byte(scanner, operator, "TrimChar")?.unwrap_or(b' ');
    Ok(DelimitedSyntax { trimming: Some(Trimming { is_leading, is_trailing, padding }), ..syntax })
}
