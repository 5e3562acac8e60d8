//! Explains a violation in plain language, independent of the dialect.

use super::{CheckScope, KeyRole, ReadError, TableDefinition, Violation, ViolationContext};
use crate::text::{format_count, truncate_for_display};
use crate::types::{DataType, ViolationKind, extended_type_violation};

/// The predicate of a sentence whose subject is the record, such as "has one field too few".
pub fn explain_violation(violation: Violation, table: &TableDefinition, context: &ViolationContext) -> String {
    let column = violation.column_index().and_then(|index| table.columns.get(index));
    let column_name = column.map_or("", |column| &column.name);
    let data_type = column.map_or(&DataType::AnyDecimal, |column| &column.domain.data_type);
    let subject_clause = format!("has “{}” in {column_name}", truncate_for_display(&context.field));
    let format_pair = |column: usize| match context.row.get(column).filter(|value| !value.is_null()) {
        Some(value) => format!("{} = {}", table.columns[column].name, truncate_for_display(&value.to_string())),
        None => format!("{} = NULL", table.columns[column].name),
    };
    let format_values =
        || table.list_violation_columns(violation).into_iter().map(format_pair).collect::<Vec<_>>().join(", ");
    match violation.kind {
        ViolationKind::Unreadable => format!("has {}", describe_read_error(violation)),
        ViolationKind::FieldCount => {
            let count_difference = violation.subject_index().abs_diff(context.expected_field_count);
            let fields =
                if count_difference == 1 { "one field".into() } else { format_count(count_difference as u64, "field") };
            format!(
                "has {fields} too {}",
                if violation.subject_index() < context.expected_field_count { "few" } else { "many" }
            )
        }
        ViolationKind::FieldTooLong => {
            format!("has more in field {} than its variable takes", violation.subject_index() + 1)
        }
        ViolationKind::InvalidNumber if matches!(data_type, DataType::Integer { .. }) => {
            format!("{subject_clause}, which is not a whole number")
        }
        ViolationKind::InvalidNumber => format!("{subject_clause}, which is not a number"),
        ViolationKind::InvalidBoolean => format!("{subject_clause}, which is neither true nor false"),
        ViolationKind::Overflow => format!("{subject_clause}, which does not fit {data_type}"),
        ViolationKind::InvalidDate | ViolationKind::DateOutOfRange | ViolationKind::ZoneOutOfRange => {
            format!("{subject_clause}, which is not a valid {data_type} in that column's format")
        }
        ViolationKind::UnknownZone => format!("{subject_clause}, which names an unknown time zone"),
        extended_type_violation!() => format!("{subject_clause}, which is not a valid {data_type}"),
        ViolationKind::TooLong if table.columns[violation.subject_index()].domain.has_byte_length => {
            format!("{subject_clause}, which is too long for {data_type}, whose length counts bytes")
        }
        ViolationKind::TooLong => format!("{subject_clause}, which is too long for {data_type}"),
        ViolationKind::Untranslatable => format!("{subject_clause}, with a character that the column cannot hold"),
        ViolationKind::InvalidArgument(_) => format!("gives a function of {column_name} an invalid argument"),
        ViolationKind::DivisionByZero => format!("makes {column_name} divide by zero"),
        ViolationKind::NotNull => format!("has nothing in {column_name}, which is NOT NULL"),
        ViolationKind::MissingValue => format!("has no field for {column_name}, which is NOT NULL and has no default"),
        ViolationKind::SequenceExhausted => format!("gets no number for {column_name}, whose sequence is used up"),
        ViolationKind::Check => match &table.checks[violation.subject_index()] {
            check if matches!(check.scope, CheckScope::Generation(_)) => {
                format!("has values from which the generated column {} cannot be computed", check.text)
            }
            check if check.scope == CheckScope::Index => {
                format!("has {}, for which the index on {} fails", format_values(), truncate_for_display(&check.text))
            }
            check if check.scope == CheckScope::Partition => {
                format!("has {}, which belongs to no partition", format_values())
            }
            check if violation.evaluation_error.is_some() => {
                let cause = match violation.evaluation_error {
                    Some(ViolationKind::DivisionByZero) => "divides by zero",
                    Some(ViolationKind::Overflow | ViolationKind::DateOutOfRange) => "overflows",
                    _ => "cannot convert a value",
                };
                format!("has {}, for which CHECK ({}) {cause}", format_values(), truncate_for_display(&check.text))
            }
            check => format!("has {}, which breaks CHECK ({})", format_values(), truncate_for_display(&check.text)),
        },
        ViolationKind::DuplicateKey => match table.keys[violation.subject_index()].role {
            KeyRole::WholeRow => "is identical to a row already in this SET table".into(),
            _ => format!("has {}, a unique key that was already taken", format_values()),
        },
        ViolationKind::ForeignKey => {
            format!(
                "has {}, for which {} has no row",
                format_values(),
                table.foreign_keys[violation.subject_index()].parent
            )
        }
        ViolationKind::StillReferenced => "would take away a key that another table's rows refer to".into(),
        ViolationKind::DomainCheck => format!("{subject_clause}, which breaks a CHECK of that column's domain"),
        ViolationKind::DomainNotNull => format!("has nothing in {column_name}, whose domain is NOT NULL"),
        ViolationKind::NoPartition => format!("has {}, which belongs to no partition", format_values()),
        ViolationKind::OutsidePartition => format!("is outside the bounds of the partition {}", table.name),
        ViolationKind::PartitionConstraint => "breaks a constraint of the partition that it belongs to".into(),
        ViolationKind::NoMatch => "matches no row".into(),
        ViolationKind::RejectedByStatement => "makes a later statement fail".into(),
        ViolationKind::UpsertedTwice => {
            format!("has {}, a key that the same statement has already upserted", format_values())
        }
    }
}

fn describe_read_error(violation: Violation) -> &'static str {
    ReadError::from_violation(violation).map_or("", ReadError::describe)
}

/// A heading for all records with this `violation`, which therefore quotes no values.
pub fn summarize_violation(violation: Violation, table: &TableDefinition, expected_field_count: usize) -> String {
    let columns = table.join_column_names(
        table.list_violation_columns(violation).into_iter().filter(|&column| column < table.columns.len()),
    );
    let label = match violation.kind {
        ViolationKind::Unreadable => return describe_read_error(violation).into(),
        ViolationKind::FieldCount => {
            return format!(
                "too {} fields",
                if violation.subject_index() < expected_field_count { "few" } else { "many" }
            );
        }
        ViolationKind::FieldTooLong => {
            return format!("field {} is longer than its variable", violation.subject_index() + 1);
        }
        ViolationKind::NoMatch => return "no matching row".into(),
        ViolationKind::DuplicateKey if table.keys[violation.subject_index()].role == KeyRole::WholeRow => {
            return "identical row".into();
        }
        ViolationKind::OutsidePartition => return "outside the partition's bounds".into(),
        ViolationKind::PartitionConstraint => return "broken constraint of a partition".into(),
        ViolationKind::NoPartition => return format!("no partition for {columns}"),
        ViolationKind::DomainCheck => "broken domain CHECK",
        ViolationKind::InvalidNumber => "not a number",
        ViolationKind::InvalidBoolean => "not a boolean",
        ViolationKind::Overflow => "number too large",
        ViolationKind::InvalidDate | ViolationKind::DateOutOfRange | ViolationKind::ZoneOutOfRange => {
            "bad date or time"
        }
        ViolationKind::UnknownZone => "unknown time zone",
        extended_type_violation!() => "invalid value",
        ViolationKind::TooLong => "text too long",
        ViolationKind::Untranslatable => "untranslatable character",
        ViolationKind::InvalidArgument(_) => "invalid argument",
        ViolationKind::DivisionByZero => "division by zero",
        ViolationKind::NotNull | ViolationKind::MissingValue | ViolationKind::DomainNotNull => "NULL",
        ViolationKind::SequenceExhausted => "sequence used up",
        ViolationKind::Check if table.checks[violation.subject_index()].scope == CheckScope::Index => {
            "failing index expression"
        }
        ViolationKind::Check if matches!(table.checks[violation.subject_index()].scope, CheckScope::Generation(_)) => {
            "failing generated column"
        }
        ViolationKind::Check => "broken CHECK",
        ViolationKind::DuplicateKey => "duplicate key",
        ViolationKind::RejectedByStatement => return "rejected by a later statement".into(),
        ViolationKind::UpsertedTwice => "key twice in one upsert",
        ViolationKind::ForeignKey => "no parent row",
        ViolationKind::StillReferenced => "key still referred to",
    };
    format!("{label} in {columns}")
}
