//! What pgloader can be told about a CSV file.

use encoding_rs::Encoding;

use crate::source::{CsvSyntax, PgloaderSyntax, ReaderProfile, RecordFormat};

pub(super) static READER: ReaderProfile = ReaderProfile {
    name: "pgloader",
    build_format: |syntax| {
        RecordFormat::PgloaderCsv(PgloaderSyntax::new(CsvSyntax { delimiter: syntax.delimiter, quote: syntax.quote }))
    },
    get_encoding_name,
    skips_byte_order_mark: false,
    can_skip_lines: true,
    can_skip_fields: true,
    has_quote_option: true,
    has_null_option: true,
    converts_values: false,
    rules: PgloaderSyntax::RULES,
};

pub(super) fn get_encoding_name(encoding: &'static Encoding) -> Option<&'static str> {
    match encoding.name() {
        "windows-1254" => Some("CP1254"),
        "windows-874" => Some("CP874"),
        "IBM866" => Some("CP866"),
        "ISO-8859-8-I" => Some("ISO-8859-8"),
        "ISO-8859-16" | "ISO-2022-JP" | "EUC-KR" | "Big5" | "gb18030" | "x-user-defined" => None,
        name => Some(name),
    }
}
