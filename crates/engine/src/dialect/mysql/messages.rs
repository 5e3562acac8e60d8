//! The server's errors and warnings for values and rows.

use std::fmt::Write;

use super::conversion::number::{WHITESPACE, convert_to_text};
use super::conversion::temporal_text::{Deprecation, parse_datetime, parse_time};
use super::conversion::{self, json};
use crate::catalog::{CheckScope, Column, DatabaseError, ForeignKey, TableDefinition, Violation, ViolationContext};
use crate::dialect::ServerFault;
use crate::sql::functions::Failure;
use crate::sql::{ReferentialAction, TableName};
use crate::types::{Condition, DataType, TypeRules, Value, ViolationKind, WriteSettings, unescape_bytes};

/// Returns the SQLSTATE of the error with the number `code`.
pub fn get_sql_state(code: &str) -> &'static str {
    match code.parse().unwrap_or(0) {
        1261 | 1262 | 1265 => "01000",
        1329 => "02000",
        1046 => "3D000",
        1136 => "21S01",
        1222 | 1241 | 1242 => "21000",
        1406 => "22001",
        1264 | 1690 => "22003",
        1138 | 1263 => "22004",
        1292 => "22007",
        1441 => "22008",
        1365 => "22012",
        3140 | 3141 | 3144 | 3146 | 3157 => "22032",
        1048 | 1052 | 1062 | 1451 | 1452 => "23000",
        1213 => "40001",
        1050 => "42S01",
        1051 | 1146 => "42S02",
        1060 => "42S21",
        1054 => "42S22",
        1049
        | 1055
        | 1059
        | 1061
        | 1063
        | 1064
        | 1066..=1068
        | 1071
        | 1072
        | 1074
        | 1075
        | 1090
        | 1091
        | 1101
        | 1110
        | 1113
        | 1115
        | 1118
        | 1178
        | 1140
        | 1166
        | 1167
        | 1170..=1172
        | 1176
        | 1231
        | 1253
        | 1280
        | 1286
        | 1304
        | 1305
        | 1425..=1427
        | 1439
        | 1701
        | 3152 => "42000",
        _ => "HY000",
    }
}

fn truncate_text(text: &str, max_length: usize) -> &str {
    &text[..text.floor_char_boundary(max_length)]
}

fn get_type_name(data_type: &DataType) -> &'static str {
    match data_type {
        DataType::Float { bytes: 4 } => "FLOAT",
        DataType::Float { .. } => "DOUBLE",
        DataType::Date => "date",
        DataType::Time { .. } => "time",
        DataType::Timestamp { .. } => "datetime",
        _ if data_type.is_decimal() => "decimal",
        _ if data_type.is_text() => "string",
        _ => "integer",
    }
}

/// Up to six bytes of `text`, from the first character that `column` cannot hold.
fn format_invalid_bytes(text: &str, column: &Column) -> String {
    let start = text.find(|character| !column.domain.collation.character_set.contains(character)).unwrap_or(0);
    let bytes = unescape_bytes(&text[start..]);
    let mut formatted = String::new();
    for &byte in bytes.iter().take(6) {
        let _ = if (b' '..0x80).contains(&byte) {
            write!(formatted, "{}", char::from(byte))
        } else {
            write!(formatted, "\\x{byte:02X}")
        };
    }
    formatted + if bytes.len() > 6 { "..." } else { "" }
}

fn format_deprecation(column: &Column, context: &ViolationContext) -> String {
    let field = &context.field;
    let settings = WriteSettings {
        allows_zero_date: true,
        allows_zero_in_date: true,
        allows_invalid_dates: true,
        ..WriteSettings::DEFAULT
    };
    let deprecation = match column.domain.data_type {
        DataType::Time { .. } => parse_time(field).deprecation,
        _ => parse_datetime(field, settings).deprecation,
    };
    let Some(Deprecation { offset, preferred }) = deprecation else { return String::new() };
    let delimiter = char::from(field.as_bytes()[offset]);
    let delimiter =
        if delimiter.is_ascii_control() { delimiter.escape_default().to_string() } else { delimiter.to_string() };
    let advice = match preferred {
        Some(preferred) => format!("is deprecated. Prefer the standard '{preferred}'."),
        None => "is superfluous and is deprecated. Please remove.".into(),
    };
    let value = truncate_text(field, 39).replace(|character| character != ' ' && WHITESPACE.contains(&character), "");
    format!(
        "Delimiter '{delimiter}' in position {offset} in datetime value '{value}' at row {} {advice}",
        context.row_number.max(1)
    )
}

fn format_column_message(code: u16, column: &Column, context: &ViolationContext) -> String {
    let location = format!("for column '{}' at row {}", column.name, context.row_number.max(1));
    let data_type = &column.domain.data_type;
    match code {
        conversion::OUT_OF_RANGE => format!("Out of range value {location}"),
        conversion::DATA_TRUNCATED => format!("Data truncated {location}"),
        conversion::DATA_TOO_LONG => format!("Data too long {location}"),
        conversion::DATETIME_OVERFLOW => "Datetime function: datetime field overflow".into(),
        conversion::DEPRECATED_DELIMITER | conversion::SUPERFLUOUS_DELIMITER => format_deprecation(column, context),
        _ if data_type.is_text() => {
            format!("Incorrect string value: '{}' {location}", format_invalid_bytes(&context.field, column))
        }
        _ => {
            format!("Incorrect {} value: '{}' {location}", get_type_name(data_type), truncate_text(&context.field, 128))
        }
    }
}

pub fn format_condition(
    condition: Condition,
    table: &TableDefinition,
    column_index: usize,
    context: &ViolationContext,
) -> String {
    format_column_message(condition.code, &table.columns[column_index], context)
}

fn format_conversion_error(
    kind: ViolationKind,
    table: &TableDefinition,
    column: &Column,
    context: &ViolationContext,
) -> DatabaseError {
    let code = match kind {
        ViolationKind::Overflow => conversion::OUT_OF_RANGE,
        ViolationKind::TrailingText => conversion::DATA_TRUNCATED,
        ViolationKind::TooLong => conversion::DATA_TOO_LONG,
        ViolationKind::InvalidDate | ViolationKind::DateOutOfRange => conversion::INCORRECT_TEMPORAL,
        ViolationKind::IntervalOutOfRange => conversion::DATETIME_OVERFLOW,
        ViolationKind::BinaryText => {
            return DatabaseError::new("3144", "Cannot create a JSON value from a string with CHARACTER SET 'binary'.");
        }
        ViolationKind::InvalidValue => {
            let error = json::parse(&context.field)
                .err()
                .unwrap_or(json::JsonError { reason: "not a JSON text, may need CAST", offset: 0 });
            if error.reason == json::TOO_DEEP {
                return DatabaseError::new("3157", json::TOO_DEEP);
            }
            let name = format!("{}.{}", table.sql_name.name, column.name);
            let text = format!(
                "Invalid JSON text: \"{}\" at position {} in value for column '{name}'.",
                error.reason, error.offset
            );
            return DatabaseError::new("3140", text);
        }
        ViolationKind::InvalidNumber | ViolationKind::Untranslatable => conversion::INCORRECT_VALUE,
        ViolationKind::InvalidArgument(_) => {
            return build_evaluation_error(
                kind,
                format!("Incorrect datetime value: '{}' for function str_to_date", context.field),
            );
        }
        _ => return build_evaluation_error(kind, "Division by 0".into()),
    };
    DatabaseError::new(code.to_string(), format_column_message(code, column, context))
}

pub fn format_qualified_name(name: &TableName) -> String {
    Vec::from_iter(name.schema.iter().chain([&name.name]).map(|part| format!("`{part}`"))).join(".")
}

fn describe_foreign_key(table: &TableDefinition, key: &ForeignKey) -> String {
    let specs = table.declaration.constraints.iter().filter(|constraint| constraint.has_name(&key.name));
    let Some(spec) = specs.filter_map(|constraint| constraint.kind.as_foreign_key()).next() else {
        return String::new();
    };
    let join = |names: &[String]| Vec::from_iter(names.iter().map(|name| format!("`{name}`"))).join(", ");
    let format_action = |event: &str, action: ReferentialAction| match action {
        ReferentialAction::Cascade => format!(" ON {event} CASCADE"),
        ReferentialAction::SetNull => format!(" ON {event} SET NULL"),
        ReferentialAction::Restrict => format!(" ON {event} RESTRICT"),
        ReferentialAction::NoAction | ReferentialAction::SetDefault => String::new(),
    };
    format!(
        " ({}, CONSTRAINT `{}` FOREIGN KEY ({}) REFERENCES `{}` ({}){}{})",
        format_qualified_name(&table.sql_name),
        key.name,
        join(&spec.columns),
        key.parent.name,
        join(&spec.parent_columns),
        format_action("DELETE", key.on_delete),
        format_action("UPDATE", key.on_update)
    )
}

pub const REFERENCED_PARENT: &str = "Cannot delete or update a parent row: a foreign key constraint fails";

pub fn format_violation(violation: Violation, table: &TableDefinition, context: &ViolationContext) -> DatabaseError {
    let index = violation.subject_index();
    let row_number = context.row_number.max(1);
    let get_column_name = || &table.columns[index].name;
    let (code, text) = match violation.kind {
        kind if kind.is_conversion_error() => {
            return format_conversion_error(kind, table, &table.columns[index], context);
        }
        ViolationKind::FieldCount if !context.is_load => {
            ("1136", format!("Column count doesn't match value count at row {row_number}"))
        }
        ViolationKind::FieldCount if index < context.expected_field_count => {
            ("1261", format!("Row {row_number} doesn't contain data for all columns"))
        }
        ViolationKind::FieldCount => {
            ("1262", format!("Row {row_number} was truncated; it contained more data than there were input columns"))
        }
        ViolationKind::NotNull if context.is_load => (
            "1263",
            format!(
                "Column set to default value; NULL supplied to NOT NULL column '{}' at row {row_number}",
                get_column_name()
            ),
        ),
        ViolationKind::NotNull => ("1048", format!("Column '{}' cannot be null", get_column_name())),
        ViolationKind::Unreadable => {
            ("1300", format!("Invalid utf8mb4 character string: '{}'", truncate_text(&context.field, 64)))
        }
        ViolationKind::MissingValue => ("1364", format!("Field '{}' doesn't have a default value", get_column_name())),
        ViolationKind::SequenceExhausted => ("1467", "Failed to read auto-increment value from storage engine".into()),
        ViolationKind::Check => match (&table.checks[index], violation.evaluation_error) {
            (check, Some(kind)) if let CheckScope::Generation(column_index) = check.scope => {
                return format_conversion_error(kind, table, &table.columns[column_index], context);
            }
            (check, Some(kind)) if context.row.is_empty() => return build_evaluation_error(kind, check.text.clone()),
            (check, Some(kind)) => {
                return format_failure(
                    &check.condition.describe_failure(kind, &context.row, table.sql_mode.sql()),
                    table.sql_mode.types(),
                );
            }
            (check, None) if check.scope == CheckScope::Partition => {
                ("1526", "Table has no partition for value from column_list".into())
            }
            (check, None) => ("3819", format!("Check constraint '{}' is violated.", check.name)),
        },
        ViolationKind::DuplicateKey => {
            let key = &table.keys[index];
            let values = match key.expressions.as_ref().filter(|_| !context.row.is_empty()) {
                Some(expressions) => Vec::from_iter(
                    expressions.terms.iter().flat_map(|(term, _)| term.evaluate(&context.row, table.sql_mode)),
                ),
                None => {
                    key.columns.iter().filter_map(|&column| context.row.get(column)).map(Value::to_borrowed).collect()
                }
            };
            let entry = Vec::from_iter(values.into_iter().map(convert_to_text)).join("-");
            (
                "1062",
                format!(
                    "Duplicate entry '{}' for key '{}.{}'",
                    truncate_text(&entry, 64),
                    table.sql_name.name,
                    key.name
                ),
            )
        }
        ViolationKind::ForeignKey => {
            let key = describe_foreign_key(table, &table.foreign_keys[index]);
            ("1452", format!("Cannot add or update a child row: a foreign key constraint fails{key}"))
        }
        ViolationKind::StillReferenced => ("1451", REFERENCED_PARENT.into()),
        _ => ("", crate::catalog::summarize_violation(violation, table, context.expected_field_count)),
    };
    DatabaseError::new(code, text)
}

/// The error or warning of a function or an operator. Its code follows from `kind`.
pub fn build_evaluation_error(kind: ViolationKind, text: String) -> DatabaseError {
    let code = match kind {
        ViolationKind::DivisionByZero => "1365",
        ViolationKind::Overflow => "1690",
        ViolationKind::IntervalOutOfRange => "1441",
        ViolationKind::DateOutOfRange => "1264",
        ViolationKind::InvalidArgument(_) => "1411",
        ViolationKind::InvalidValue => "3141",
        ViolationKind::TooLong => "1301",
        _ => "1292",
    };
    DatabaseError::new(code, text)
}

pub fn format_failure(failure: &Failure, _: &'static TypeRules) -> DatabaseError {
    build_evaluation_error(
        failure.kind,
        failure.message.clone().unwrap_or_else(|| format!("Truncated incorrect value: '{}'", failure.text)),
    )
}

pub fn format_fault(fault: ServerFault<'_>) -> Option<DatabaseError> {
    Some(match fault {
        ServerFault::Deadlock => {
            DatabaseError::new("1213", "Deadlock found when trying to get lock; try restarting transaction")
        }
        ServerFault::LostReply => DatabaseError::new("2013", "Lost connection to MySQL server during query"),
        ServerFault::DatabaseFull => DatabaseError::new("1114", "The table is full"),
        ServerFault::Transient { .. } => return None,
    })
}
