//! MySQL's spelling of types, and the syntax that identifies its DDL.

use sqlparser::tokenizer::Token;

use super::lexer::tokenize;
use crate::dialect::definition::{Confidence, TypeSubstitute};
use crate::sql::{ColumnSpec, CreateTable};
use crate::types::{DataType, Domain, ExtendedType};

pub const TEXT_COLUMN_NOTE: &str =
    "Keys now ignore case and accents, and text that is too long is cut under LOCAL or IGNORE.";

/// The words that no other supported database has in a CREATE TABLE.
const OWN_WORDS: &[&str] = &[
    "AUTO_INCREMENT",
    "UNSIGNED",
    "ZEROFILL",
    "MEDIUMINT",
    "TINYTEXT",
    "MEDIUMTEXT",
    "LONGTEXT",
    "LONGBLOB",
    "MEDIUMBLOB",
];

pub fn is_system_schema(name: &str) -> bool {
    ["information_schema", "mysql", "performance_schema", "sys"].iter().any(|schema| schema.eq_ignore_ascii_case(name))
}

pub fn format_type(domain: &Domain) -> String {
    let name = match &domain.data_type {
        DataType::Timestamp { decimals, with_zone } => {
            format!("{}({decimals})", if *with_zone { "TIMESTAMP" } else { "DATETIME" })
        }
        data_type @ (DataType::Integer { .. } | DataType::Float { .. })
            if let Some(own) = substitute_type(data_type) =>
        {
            own.spelling.into()
        }
        data_type => data_type.to_string(),
    };
    if domain.number_attributes.is_unsigned { name + " UNSIGNED" } else { name }
}

pub fn substitute_type(data_type: &DataType) -> Option<TypeSubstitute> {
    let (spelling, note) = match data_type {
        DataType::Integer { bytes: 1 } => ("TINYINT", None),
        DataType::Float { bytes: 4 } => ("FLOAT", None),
        DataType::Float { .. } => ("DOUBLE", None),
        DataType::AnyDecimal => ("DECIMAL(65,20)", Some("NUMERIC without a precision became DECIMAL(65,20).")),
        DataType::Char { length: 256.. } | DataType::Varchar { length: Some(16_384..) | None } => ("LONGTEXT", None),
        DataType::Timestamp { decimals: 0, with_zone: false } => ("DATETIME", None),
        DataType::Timestamp { with_zone: false, .. } => ("DATETIME(6)", None),
        DataType::Timestamp { .. } => ("DATETIME(6)", Some("A timestamp with a time zone became DATETIME.")),
        DataType::Boolean => ("BOOLEAN", Some("BOOLEAN is an integer, so it takes 0 and 1 but not true or false.")),
        DataType::Extended(ExtendedType::Json | ExtendedType::Jsonb) => ("JSON", None),
        DataType::Extended(ExtendedType::Uuid) => ("CHAR(36)", Some("UUID became text, which is not checked.")),
        DataType::Extended(ExtendedType::Money) => ("DECIMAL(19,2)", Some("MONEY became DECIMAL.")),
        DataType::Extended(ExtendedType::WideDecimal { precision: ..=65, scale: 0..=30 }) => return None,
        DataType::Extended(_) | DataType::Opaque(_) => {
            ("LONGTEXT", Some("A type that MySQL lacks became text, which is not checked."))
        }
        _ => return None,
    };
    Some(TypeSubstitute { spelling, note })
}

pub fn list_source_column_notes(column: &ColumnSpec) -> Vec<&'static str> {
    let notes = [
        (column.attributes.number.is_unsigned, "UNSIGNED was dropped, and an integer was widened to hold its values."),
        (
            matches!(column.data_type, DataType::Extended(ExtendedType::Enum(_) | ExtendedType::Set(_))),
            "ENUM and SET became text, which is not checked against their labels.",
        ),
        (column.attributes.takes_update_time, "ON UPDATE CURRENT_TIMESTAMP was dropped."),
    ];
    notes.into_iter().filter_map(|(applies, note)| applies.then_some(note)).collect()
}

pub fn recognize_table(_: &CreateTable, text: &str) -> Option<Confidence> {
    let tokens = tokenize(text).ok()?;
    let get_text = |index: usize| tokens.get(index).map_or("", |(_, range)| &text[range.clone()]);
    let find_confidence = |(index, (token, _)): (usize, &(Token, _))| {
        let Token::Word(word) = token else { return None };
        let is_any = |words: &[&str]| words.iter().any(|own| own.eq_ignore_ascii_case(get_text(index)));
        let follows_name = index > 0 && !matches!(get_text(index - 1), "(" | ",");
        let is_certain = word.quote_style.is_some()
            || follows_name && is_any(OWN_WORDS)
            || is_any(&["ENGINE", "CHARSET"]) && get_text(index + 1) == "="
            || follows_name && is_any(&["ENUM", "INT", "TINYINT", "BIGINT"]) && get_text(index + 1) == "(";
        let is_likely = follows_name
            && is_any(&["TINYINT", "DATETIME", "YEAR"])
            && !get_text(index - 1).eq_ignore_ascii_case("INTERVAL")
            || follows_name && is_any(&["DOUBLE"]) && !get_text(index + 1).eq_ignore_ascii_case("PRECISION");
        if is_certain { Some(Confidence::Certain) } else { is_likely.then_some(Confidence::Probable) }
    };
    tokens.iter().enumerate().filter_map(find_confidence).max()
}
