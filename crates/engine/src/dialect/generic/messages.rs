//! The SQL standard's SQLSTATEs. The standard has no error texts, so these are dryload's or PostgreSQL's.

use crate::catalog::{DatabaseError, StatementError, TableDefinition, Violation, ViolationContext, explain_violation};
use crate::dialect::{ServerFault, postgresql};
use crate::sql::functions::Failure;
use crate::types::{TypeRules, ViolationKind, extended_type_violation};

pub fn format_violation(violation: Violation, table: &TableDefinition, context: &ViolationContext) -> DatabaseError {
    DatabaseError::new(
        get_sql_state(violation.kind),
        format!("the row {}", explain_violation(violation, table, context)),
    )
}

pub fn format_failure(failure: &Failure, rules: &'static TypeRules) -> DatabaseError {
    DatabaseError::new(get_sql_state(failure.kind), postgresql::messages::format_failure(failure, rules).text)
}

fn get_sql_state(kind: ViolationKind) -> &'static str {
    match kind {
        ViolationKind::InvalidArgument(error) => error.get_sql_state(),
        ViolationKind::FieldCount
        | ViolationKind::FieldTooLong
        | ViolationKind::NoMatch
        | ViolationKind::RejectedByStatement => "",
        ViolationKind::InvalidNumber | ViolationKind::InvalidBoolean | extended_type_violation!() => "22018",
        ViolationKind::UpsertedTwice => "21000",
        ViolationKind::SequenceExhausted => "2200H",
        ViolationKind::Overflow => "22003",
        ViolationKind::InvalidDate | ViolationKind::UnknownZone => "22007",
        ViolationKind::DateOutOfRange => "22008",
        ViolationKind::ZoneOutOfRange => "22009",
        ViolationKind::TooLong => "22001",
        ViolationKind::Unreadable | ViolationKind::Untranslatable => "22021",
        ViolationKind::DivisionByZero => "22012",
        ViolationKind::NotNull
        | ViolationKind::MissingValue
        | ViolationKind::Check
        | ViolationKind::DomainCheck
        | ViolationKind::DomainNotNull
        | ViolationKind::NoPartition
        | ViolationKind::OutsidePartition
        | ViolationKind::PartitionConstraint
        | ViolationKind::DuplicateKey
        | ViolationKind::ForeignKey
        | ViolationKind::StillReferenced => "23000",
    }
}

pub fn format_statement_error(error: &StatementError) -> DatabaseError {
    DatabaseError::new("", postgresql::messages::format_statement_error(error).text)
}

pub fn format_fault(fault: ServerFault<'_>) -> Option<DatabaseError> {
    let code = match fault {
        ServerFault::Deadlock => "40001",
        ServerFault::LostReply | ServerFault::DatabaseFull => "",
        ServerFault::Transient { .. } => return None,
    };
    Some(DatabaseError::new(code, postgresql::messages::format_fault(fault)?.text))
}
