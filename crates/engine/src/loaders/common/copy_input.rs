//! The options of COPY that a step with keys derives, for psql and gsql.

use crate::dialect::postgresql::encoding::PostgresEncoding;
use crate::source::{CopyFormat, CopySyntax, DerivedSyntax, ReaderProfile, ReaderRules, RecordFormat};

/// QUOTE cannot be turned off, so a control character that text does not have takes its place.
const UNUSED_QUOTE: u8 = 0x08;

pub static COPY_READER: ReaderProfile = ReaderProfile {
    name: "COPY",
    build_format: |syntax| RecordFormat::Copy(build_syntax(syntax)),
    get_encoding_name: |encoding| PostgresEncoding::from_standard(encoding).map(|encoding| encoding.name),
    skips_byte_order_mark: false,
    can_skip_lines: false,
    can_skip_fields: false,
    has_quote_option: true,
    has_null_option: true,
    converts_values: false,
    rules: ReaderRules { rejects_unassigned_bytes: true, ..ReaderRules::DEFAULT },
};

/// The same through psql's `\copy`.
pub static PSQL_COPY_READER: ReaderProfile = ReaderProfile {
    build_format: |syntax| RecordFormat::Copy(CopySyntax { is_sent_by_psql: true, ..build_syntax(syntax) }),
    ..COPY_READER
};

fn build_syntax(syntax: &DerivedSyntax<'_>) -> CopySyntax {
    let quote = syntax.quote.unwrap_or(UNUSED_QUOTE);
    CopySyntax {
        delimiter: syntax.delimiter,
        quote,
        escape: quote,
        null_marker: syntax.null_marker.unwrap_or_default().into(),
        ..CopySyntax::new(CopyFormat::Csv)
    }
}
