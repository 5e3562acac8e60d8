//! The options of LOAD DATA that a step with keys derives.

use super::character_sets::CharacterSet;
use crate::source::{LoadDataSyntax, ReaderProfile, ReaderRules, RecordFormat};

pub static LOAD_DATA_READER: ReaderProfile = ReaderProfile {
    name: "LOAD DATA",
    build_format: |syntax| {
        RecordFormat::LoadData(LoadDataSyntax {
            field_terminator: vec![syntax.delimiter],
            quote: syntax.quote.filter(|_| syntax.is_quote_declared),
            ..LoadDataSyntax::default()
        })
    },
    get_encoding_name: |encoding| CharacterSet::from_encoding(encoding).map(|character_set| character_set.name),
    skips_byte_order_mark: false,
    can_skip_lines: true,
    can_skip_fields: true,
    has_quote_option: true,
    has_null_option: false,
    converts_values: false,
    rules: ReaderRules::DEFAULT,
};
