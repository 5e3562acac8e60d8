//! What a `FlatFileItemReader` can be told about a delimited file.

use encoding_rs::Encoding;

use crate::source::{CsvSyntax, ReaderProfile, ReaderRules, RecordFormat};

pub(super) static READER: ReaderProfile = ReaderProfile {
    name: "Spring Batch",
    build_format: |syntax| RecordFormat::SpringFlatFile(CsvSyntax { delimiter: syntax.delimiter, quote: syntax.quote }),
    get_encoding_name,
    skips_byte_order_mark: false,
    can_skip_lines: true,
    can_skip_fields: true,
    has_quote_option: true,
    // The job's field set mapper applies it.
    has_null_option: true,
    converts_values: false,
    rules: ReaderRules {
        maps_trimmed_strings: true,
        rejects_unassigned_bytes: true,
        replaces_invalid_bytes: true,
        ..ReaderRules::DEFAULT
    },
};

/// Returns the name of the Java charset for `encoding`.
pub(super) fn get_encoding_name(encoding: &'static Encoding) -> Option<&'static str> {
    match encoding.name() {
        "macintosh" => Some("x-MacRoman"),
        "x-mac-cyrillic" => Some("x-MacCyrillic"),
        "ISO-8859-8-I" => Some("ISO-8859-8"),
        "Shift_JIS" => Some("windows-31j"),
        "EUC-KR" => Some("x-windows-949"),
        "ISO-8859-10" | "ISO-8859-14" | "x-user-defined" => None,
        name => Some(name),
    }
}
