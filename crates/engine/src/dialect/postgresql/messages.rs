//! PostgreSQL's SQLSTATEs and error texts.

use super::catalog_messages::{format_catalog_error, format_exhausted_sequence};
use super::copy_messages::format_read_error;
use super::ddl::quote_name;
use super::input::explain_conversion_error;
use super::output::format_output;
use crate::catalog::{DatabaseError, PartitionTerm, StatementError, TableDefinition, Violation, ViolationContext};
use crate::dialect::{ServerFault, teradata};
use crate::sql::Expr;
use crate::sql::functions::Failure;
use crate::types::{DataType, TypeRules, Value, ViolationKind, extended_type_violation};

const MAX_DETAIL_VALUE_BYTES: usize = 64;

pub fn format_violation(
    violation: Violation,
    table: &TableDefinition,
    ViolationContext { field, row, expected_field_count, unreadable_record, date_settings, .. }: &ViolationContext,
) -> DatabaseError {
    let relation = &table.sql_name.name;
    let column = violation.column_index().and_then(|index| table.columns.get(index));
    let data_type = column.map_or(&DataType::AnyDecimal, |column| &column.domain.data_type);
    let type_rules = super::DEFINITION.default_mode().with_date_settings(*date_settings).types();
    let format_value = |index: usize| match row.get(index) {
        None | Some(Value::Null) => "null".to_owned(),
        Some(value) => format_output(value, &table.columns[index].domain.data_type),
    };
    let join_values =
        |columns: &[usize]| columns.iter().map(|&index| format_value(index)).collect::<Vec<_>>().join(", ");
    let format_key = |columns: &[usize]| {
        let names = Vec::from_iter(columns.iter().map(|&index| quote_name(&table.columns[index].sql_name)));
        format!("Key ({})=({})", names.join(", "), join_values(columns))
    };
    let build_detailed_error = |code: &'static str, text: String, detail| DatabaseError {
        detail: (!row.is_empty()).then_some(detail),
        ..DatabaseError::new(code, text)
    };
    let format_failing_row = || {
        let values = Vec::from_iter(
            (0..row.len()).map(|index| truncate_quoted_text(&format_value(index), MAX_DETAIL_VALUE_BYTES)),
        );
        format!("Failing row contains ({}).", values.join(", "))
    };
    match violation.kind {
        ViolationKind::Unreadable => format_read_error(violation, unreadable_record.as_ref()),
        ViolationKind::FieldCount if violation.subject_index() < *expected_field_count => {
            DatabaseError::new("22P04", format!("missing data for column \"{field}\""))
        }
        ViolationKind::FieldCount | ViolationKind::FieldTooLong => {
            DatabaseError::new("22P04", "extra data after last expected column")
        }
        ViolationKind::InvalidNumber
        | ViolationKind::Overflow
        | ViolationKind::InvalidDate
        | ViolationKind::DateOutOfRange
        | ViolationKind::ZoneOutOfRange
        | ViolationKind::UnknownZone
        | ViolationKind::InvalidBoolean
        | extended_type_violation!()
        | ViolationKind::TooLong
        | ViolationKind::Untranslatable
        | ViolationKind::InvalidArgument(_)
        | ViolationKind::DivisionByZero => explain_conversion_error(violation.kind, field, data_type, type_rules),
        ViolationKind::Check if let Some(kind) = violation.evaluation_error => {
            let condition = &table.checks[violation.subject_index()].condition;
            let failure =
                if row.is_empty() { kind.into() } else { condition.describe_failure(kind, row, table.sql_mode.sql()) };
            format_failure(&failure, type_rules)
        }
        ViolationKind::NotNull | ViolationKind::MissingValue => {
            let name = column.map_or_default(|column| column.sql_name.as_str());
            let text =
                format!("null value in column \"{name}\" of relation \"{relation}\" violates not-null constraint");
            build_detailed_error("23502", text, format_failing_row())
        }
        ViolationKind::SequenceExhausted => format_exhausted_sequence(table, violation.subject_index()),
        ViolationKind::Check => {
            let name = &table.checks[violation.subject_index()].name;
            build_detailed_error(
                "23514",
                format!("new row for relation \"{relation}\" violates check constraint \"{name}\""),
                format_failing_row(),
            )
        }
        ViolationKind::DomainNotNull => {
            let domain = table.get_domain_name(violation.subject_index());
            DatabaseError::new("23502", format!("domain {domain} does not allow null values"))
        }
        ViolationKind::DomainCheck => {
            let domain = table.get_domain_name(violation.subject_index());
            let check = if row.is_empty() { None } else { table.find_violated_domain_check(row) };
            let name = check.map_or_default(|check| check.name.as_str());
            DatabaseError::new("23514", format!("value for domain {domain} violates check constraint \"{name}\""))
        }
        ViolationKind::NoPartition => {
            let terms = table.partition_terms.iter().filter(|_| !row.is_empty());
            let format_term = |term: &PartitionTerm| match term.expr.evaluate(row, table.sql_mode) {
                Ok(Value::Null) | Err(_) => "null".to_owned(),
                Ok(value) => {
                    term.domain.as_ref().map_or(value.to_string(), |domain| format_output(&value, &domain.data_type))
                }
            };
            let names = Vec::from_iter(terms.clone().map(|term| term.text.as_str())).join(", ");
            let values = Vec::from_iter(terms.map(format_term)).join(", ");
            let detail = format!("Partition key of the failing row contains ({names}) = ({values}).");
            build_detailed_error("23514", format!("no partition of relation \"{relation}\" found for row"), detail)
        }
        ViolationKind::OutsidePartition => {
            let text = format!("new row for relation \"{relation}\" violates partition constraint");
            build_detailed_error("23514", text, format_failing_row())
        }
        // The partition's own error replaces this one wherever the row is known.
        ViolationKind::PartitionConstraint => {
            let code = match violation.evaluation_error {
                Some(ViolationKind::NotNull) => "23502",
                Some(ViolationKind::ForeignKey) => "23503",
                Some(ViolationKind::DuplicateKey) => "23505",
                _ => "23514",
            };
            DatabaseError::new(
                code,
                format!("new row for relation \"{relation}\" violates a constraint of its partition"),
            )
        }
        ViolationKind::DuplicateKey => {
            let constraint = &table.keys[violation.subject_index()];
            let text = format!("duplicate key value violates unique constraint \"{}\"", constraint.name);
            let key = match &constraint.expressions {
                Some(expressions) if !row.is_empty() => {
                    let format_term = |(term, _): &(Expr, _)| match term.evaluate(row, table.sql_mode) {
                        Ok(Value::Null) | Err(_) => "null".to_owned(),
                        Ok(value) => value.to_string(),
                    };
                    let values = Vec::from_iter(expressions.terms.iter().map(format_term));
                    format!("Key ({})=({})", expressions.text, values.join(", "))
                }
                _ => format_key(&constraint.columns),
            };
            build_detailed_error("23505", text, format!("{key} already exists."))
        }
        ViolationKind::ForeignKey => {
            let constraint = &table.foreign_keys[violation.subject_index()];
            let columns = table.list_violation_columns(violation);
            let text = format!(
                "insert or update on table \"{relation}\" violates foreign key constraint \"{}\"",
                constraint.name
            );
            build_detailed_error(
                "23503",
                text,
                format!("{} is not present in table \"{}\".", format_key(&columns), constraint.parent.name),
            )
        }
        ViolationKind::StillReferenced => DatabaseError::new(
            "23503",
            format!("update or delete on table \"{relation}\" violates a foreign key constraint"),
        ),
        ViolationKind::NoMatch => DatabaseError::new("02000", "no row has this key"),
        ViolationKind::RejectedByStatement => DatabaseError::new("", "a later statement failed on this row"),
        ViolationKind::UpsertedTwice => {
            let hint =
                "Ensure that no rows proposed for insertion within the same command have duplicate constrained values.";
            let error = DatabaseError::new("21000", "ON CONFLICT DO UPDATE command cannot affect row a second time");
            DatabaseError { hint: Some(hint.into()), ..error }
        }
    }
}

pub fn format_failure(failure: &Failure, rules: &'static TypeRules) -> DatabaseError {
    let error = explain_conversion_error(failure.kind, &failure.text, &failure.data_type, rules);
    match &failure.message {
        Some(message) => DatabaseError { text: message.clone(), ..error },
        None => error,
    }
}

pub fn format_statement_error(error: &StatementError) -> DatabaseError {
    match error {
        StatementError::NoSuchTable(table) => {
            DatabaseError::new("42P01", format!("relation \"{table}\" does not exist"))
        }
        StatementError::TableExists(table) => {
            DatabaseError::new("42P07", format!("relation \"{}\" already exists", table.name))
        }
        StatementError::TableIsReferenced { table, .. } => {
            DatabaseError::new("2BP01", format!("cannot drop table {table} because other objects depend on it"))
        }
        StatementError::NoSuchColumn { table, column } => {
            DatabaseError::new("42703", format!("column \"{column}\" of relation \"{}\" does not exist", table.name))
        }
        StatementError::TooFewValues => DatabaseError::new("42601", "INSERT has more target columns than expressions"),
        StatementError::TooManyValues => DatabaseError::new("42601", "INSERT has more expressions than target columns"),
        StatementError::Blocked(table) => DatabaseError::from_blocked_table(table),
        StatementError::Catalog(error) => format_catalog_error(error),
        StatementError::Other(text) => DatabaseError::new("", text),
        // Only Teradata has these states, but RELEASE MLOAD is parsed in every dialect.
        StatementError::BeingMultiLoaded(_)
        | StatementError::BeingFastLoaded(_)
        | StatementError::NotBeingMultiLoaded(_)
        | StatementError::CannotBeReleased(_)
        | StatementError::NotInApplicationPhase
        | StatementError::AuxiliaryTableMissing
        | StatementError::BeginNotAllowed => {
            DatabaseError::new("", teradata::messages::format_statement_error(error).text)
        }
        StatementError::NoTransactionToEnd => DatabaseError::new("25P01", "there is no transaction in progress"),
        StatementError::CommitRequiredAfterDdl
        | StatementError::EndTransactionRequiredAfterDdl
        | StatementError::TransactionIsAborted => DatabaseError::new(
            "25P02",
            "current transaction is aborted, commands ignored until end of transaction block",
        ),
    }
}

pub fn format_fault(fault: ServerFault<'_>) -> Option<DatabaseError> {
    Some(match fault {
        ServerFault::Deadlock => DatabaseError::new("40P01", "deadlock detected"),
        ServerFault::LostReply => DatabaseError::new("", "server closed the connection unexpectedly"),
        ServerFault::DatabaseFull => DatabaseError::new("53100", "could not extend file: No space left on device"),
        ServerFault::Transient { .. } => return None,
    })
}

pub fn format_identity_error(column_name: &str) -> DatabaseError {
    DatabaseError::new("428C9", format!("cannot insert a non-DEFAULT value into column \"{column_name}\""))
}

/// Shortens `text` to `max_length` bytes and an ellipsis, as the server does with the values that it quotes.
pub fn truncate_quoted_text(text: &str, max_length: usize) -> String {
    let suffix = if text.len() > max_length { "..." } else { "" };
    format!("{}{suffix}", &text[..text.floor_char_boundary(max_length)])
}
