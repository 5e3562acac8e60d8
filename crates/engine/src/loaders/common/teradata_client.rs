//! How Teradata's clients read a file: VARTEXT, the session character set and the client's line terminator.

use encoding_rs::Encoding;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::session::Server;
use crate::source::{DerivedSyntax, InputEncoding, ReaderProfile, ReaderRules, RecordFormat, VartextSyntax};
use crate::sql::Unchecked;
use crate::trace::LoadId;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ClientOs {
    /// The CR of a CRLF stays in the last field.
    Unix,
    /// LF and CRLF both end a record.
    Windows,
}

/// Each session character set, with the label of its encoding in the Encoding Standard.
const CHARACTER_SETS: &[(&str, &str)] = &[
    ("UTF8", "UTF-8"),
    ("UTF16", "UTF-16LE"),
    ("UTF16", "UTF-16BE"),
    ("LATIN1252_0A", "windows-1252"),
    ("LATIN1252_3A0", "windows-1252"),
    ("LATIN1_0A", "windows-1252"),
    ("LATIN9_0A", "ISO-8859-15"),
    ("LATIN1250_1A0", "windows-1250"),
    ("CYRILLIC1251_2A0", "windows-1251"),
    ("LATIN1254_7A0", "windows-1254"),
    ("HEBREW1255_5A0", "windows-1255"),
    ("ARABIC1256_6A0", "windows-1256"),
    ("LATIN1258_8A0", "windows-1258"),
    ("THAI874_4A0", "windows-874"),
    ("KANJI932_1S0", "Shift_JIS"),
    ("KANJISJIS_0S", "Shift_JIS"),
    ("KANJIEUC_0U", "EUC-JP"),
    ("SCHINESE936_6R0", "GBK"),
    ("TCHINESE950_8R0", "Big5"),
    ("HANGUL949_7R0", "EUC-KR"),
];

/// The readers of a step with keys: for a Windows or unknown client, and for a Unix client.
pub const fn build_readers(name: &'static str) -> [ReaderProfile; 2] {
    [build_profile(name, build_format::<false>), build_profile(name, build_format::<true>)]
}

const fn build_profile(name: &'static str, build_format: fn(&DerivedSyntax<'_>) -> RecordFormat) -> ReaderProfile {
    ReaderProfile {
        name,
        build_format,
        get_encoding_name: get_character_set,
        skips_byte_order_mark: true,
        can_skip_lines: true,
        can_skip_fields: true,
        has_quote_option: false,
        has_null_option: true,
        converts_values: true,
        rules: ReaderRules::DEFAULT,
    }
}

fn build_format<const KEEPS_CARRIAGE_RETURN: bool>(syntax: &DerivedSyntax<'_>) -> RecordFormat {
    RecordFormat::Vartext(VartextSyntax { delimiter: syntax.delimiter, keeps_carriage_return: KEEPS_CARRIAGE_RETURN })
}

pub fn select_reader(readers: &'static [ReaderProfile; 2], client_os: Option<ClientOs>) -> &'static ReaderProfile {
    &readers[usize::from(client_os == Some(ClientOs::Unix))]
}

pub fn get_character_set(encoding: &'static Encoding) -> Option<&'static str> {
    CHARACTER_SETS.iter().find(|(_, label)| *label == encoding.name()).map(|(name, _)| *name)
}

/// Returns the encoding of the session character set `name`.
pub fn find_encoding(name: &str) -> Option<InputEncoding> {
    if name.eq_ignore_ascii_case("ASCII") {
        return Some(InputEncoding::SingleBytes);
    }
    let (_, label) = CHARACTER_SETS.iter().find(|(known_name, _)| known_name.eq_ignore_ascii_case(name))?;
    Encoding::for_label(label.as_bytes()).map(InputEncoding::Standard)
}

/// For a client on an unknown system: records as unchecked that on Unix the CR of each CRLF would reach the table.
pub fn check_carriage_returns(server: &mut Server<'_>, load: LoadId) {
    let load = server.get_load(load);
    let source = &load.prepared.records.source;
    let line = match &source.layout.format {
        RecordFormat::Vartext(_) | RecordFormat::UtilityDelimited(_) if load.prepared.binding.reads_last_field() => {
            source.find_first_crlf_line()
        }
        RecordFormat::UtilityPositional(syntax) if syntax.has_terminator => source.find_first_crlf_line(),
        // A REPORT line that fills its variables has its CR after them.
        RecordFormat::FixedWidth(syntax) if !syntax.is_cleaned && !source.layout.is_cleaned => {
            let total_width = syntax.widths.iter().map(|&width| width as usize).sum::<usize>();
            let mut codec = source.layout.create_codec();
            let is_short = |&index: &u32| {
                source
                    .read_raw_bytes(index, &mut codec)
                    .strip_suffix(b"\r\n")
                    .is_some_and(|line| line.len() < total_width)
            };
            source
                .find_first_crlf_line()
                .and_then(|_| (0..source.record_count()).find(is_short))
                .map(|index| source.line_number(index))
        }
        _ => None,
    };
    let Some(line) = line else { return };
    let reader_name = load.input.get_reader_name().unwrap_or_default();
    let reason = format!(
        "Line {line} of the data ends with CRLF. On Unix, {reader_name} would keep the CR in the last field. Set `client_os`, or `clean = true`."
    );
    let item = Unchecked::new(reason).with_table(&load.definition().name);
    server.record_unchecked(item);
}
