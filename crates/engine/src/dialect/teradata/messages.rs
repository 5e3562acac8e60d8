//! Teradata's error numbers and texts. Where the number is not known, it is empty.

use crate::catalog::{
    CheckScope, DatabaseError, KeyRole, StatementError, TableDefinition, Violation, ViolationContext,
};
use crate::dialect::ServerFault;
use crate::sql::TableName;
use crate::sql::functions::Failure;
use crate::types::{DataType, TypeRules, ViolationKind, extended_type_violation};

pub fn format_violation(violation: Violation, table: &TableDefinition, _: &ViolationContext) -> DatabaseError {
    let column = violation.column_index().and_then(|index| table.columns.get(index));
    let name = column.map_or("", |column| &column.name);
    let column_path = format!("{}.{name}", table.name.name);
    let (code, text) = match violation.kind {
        ViolationKind::Unreadable => {
            ("6705", "An illegally formed character string was encountered during translation.".into())
        }
        ViolationKind::FieldCount | ViolationKind::FieldTooLong => {
            ("2673", "The source parcel length does not match data that was defined.".into())
        }
        ViolationKind::InvalidNumber
        | ViolationKind::InvalidBoolean
        | extended_type_violation!()
        | ViolationKind::Overflow
        | ViolationKind::InvalidArgument(_)
        | ViolationKind::DivisionByZero
        | ViolationKind::InvalidDate
        | ViolationKind::DateOutOfRange
        | ViolationKind::ZoneOutOfRange
        | ViolationKind::UnknownZone
        | ViolationKind::TooLong
        | ViolationKind::Untranslatable => {
            return format_conversion_error(
                violation.kind,
                column.map(|column| &column.domain.data_type),
                &column_path,
            );
        }
        ViolationKind::NotNull => ("3604", "Cannot place a null value in a NOT NULL field.".into()),
        ViolationKind::MissingValue => ("3811", format!("Column '{name}' is NOT NULL.  Give the column a value.")),
        ViolationKind::SequenceExhausted => ("", format!("Numbering for Identity Column {name} is over its limit.")),
        ViolationKind::Check => {
            let check = &table.checks[violation.subject_index()];
            let field = match check.scope {
                CheckScope::Partition => {
                    return DatabaseError::new(
                        "5728",
                        format!("Partitioning violation for table {}.", qualify_name(&table.sql_name)),
                    );
                }
                CheckScope::Column(column) | CheckScope::Generation(column) => &table.columns[column].name,
                CheckScope::Table | CheckScope::Index | CheckScope::Domain(_) => &check.name,
            };
            ("5317", format!("Check constraint violation: Check error in field {}.{field}.", table.name.name))
        }
        ViolationKind::DuplicateKey => match table.keys[violation.subject_index()].role {
            KeyRole::Primary => {
                ("2801", format!("Duplicate unique prime key error in {}.", qualify_name(&table.sql_name)))
            }
            KeyRole::WholeRow => ("2802", format!("Duplicate row error in {}.", qualify_name(&table.sql_name))),
            KeyRole::Secondary => {
                ("2803", format!("Secondary index uniqueness violation in {}.", qualify_name(&table.sql_name)))
            }
        },
        ViolationKind::ForeignKey => ("2700", "Referential constraint violation: invalid Foreign Key value.".into()),
        ViolationKind::StillReferenced => {
            ("2700", "Referential constraint violation: a child row refers to this row.".into())
        }
        ViolationKind::DomainCheck
        | ViolationKind::DomainNotNull
        | ViolationKind::NoPartition
        | ViolationKind::OutsidePartition
        | ViolationKind::PartitionConstraint => {
            ("", "The row violates a constraint of its domain or partition.".into())
        }
        ViolationKind::RejectedByStatement => ("", "A later statement failed on this row.".into()),
        ViolationKind::NoMatch => ("", "No row has this key.".into()),
        ViolationKind::UpsertedTwice => ("", "One statement upserts this key twice.".into()),
    };
    DatabaseError::new(code, text)
}

fn format_conversion_error(kind: ViolationKind, data_type: Option<&DataType>, column_path: &str) -> DatabaseError {
    let (code, text) = match kind {
        ViolationKind::Overflow => ("2616", "Numeric overflow occurred during computation.".into()),
        ViolationKind::DivisionByZero => ("", "Division by zero.".into()),
        ViolationKind::InvalidDate
        | ViolationKind::DateOutOfRange
        | ViolationKind::ZoneOutOfRange
        | ViolationKind::UnknownZone => match data_type {
            Some(DataType::Time { .. }) => ("6758", "Invalid time.".into()),
            Some(DataType::Timestamp { .. }) => ("6760", "Invalid timestamp.".into()),
            _ => ("2666", format!("Invalid date supplied for {column_path}.")),
        },
        ViolationKind::TooLong => ("3996", "Right truncation of string data.".into()),
        ViolationKind::Untranslatable => ("6706", "The string contains an untranslatable character.".into()),
        ViolationKind::InvalidArgument(_) => ("", "Invalid argument for a function.".into()),
        _ => ("2621", format!("Bad character in format or data of {column_path}.")),
    };
    DatabaseError::new(code, text)
}

pub fn format_failure(failure: &Failure, _: &'static TypeRules) -> DatabaseError {
    format_conversion_error(failure.kind, Some(&failure.data_type), "an expression")
}

pub fn format_statement_error(error: &StatementError) -> DatabaseError {
    match error {
        StatementError::NoSuchTable(table) => DatabaseError::new("3807", format!("Object '{table}' does not exist.")),
        StatementError::TableExists(table) => {
            DatabaseError::new("3803", format!("Table '{}' already exists.", table.name))
        }
        StatementError::TableIsReferenced { table, child } => {
            DatabaseError::new("", format!("Table '{table}' is referenced by '{child}'."))
        }
        StatementError::NoSuchColumn { table, column } => {
            DatabaseError::new("5628", format!("Column {column} not found in {table}."))
        }
        StatementError::TooFewValues => {
            DatabaseError::new("3812", "The positional assignment list has too few values.")
        }
        StatementError::TooManyValues => {
            DatabaseError::new("3813", "The positional assignment list has too many values.")
        }
        StatementError::NoTransactionToEnd => DatabaseError::new("3510", "Too many END TRANSACTION statements."),
        StatementError::CommitRequiredAfterDdl => {
            DatabaseError::new("3722", "Only a COMMIT WORK or null statement is legal after a DDL Statement.")
        }
        StatementError::EndTransactionRequiredAfterDdl => {
            DatabaseError::new("3932", "Only an ET or null statement is legal after a DDL Statement.")
        }
        StatementError::BeginNotAllowed => DatabaseError::new("", "BT is not allowed in ANSI mode."),
        StatementError::TransactionIsAborted => DatabaseError::new("", "The transaction was aborted."),
        StatementError::BeingMultiLoaded(table) => {
            DatabaseError::new("2574", format!("Request disallowed: Table {} is being MLoaded.", table.name))
        }
        StatementError::BeingFastLoaded(table) => {
            DatabaseError::new("2652", format!("Operation not allowed: {} is being Loaded.", qualify_name(table)))
        }
        StatementError::NotBeingMultiLoaded(table) => {
            DatabaseError::new("2580", format!("MLoad not active on table {}.", table.name))
        }
        StatementError::CannotBeReleased(table) => {
            DatabaseError::new("2572", format!("MLoad table {} can not be released.", table.name))
        }
        StatementError::NotInApplicationPhase => {
            DatabaseError::new("7745", "Illegal usage of RELEASE MLOAD statement.")
        }
        StatementError::AuxiliaryTableMissing => {
            DatabaseError::new("2583", "Required MLoad work/error table missing during restart.")
        }
        StatementError::Blocked(table) => DatabaseError::from_blocked_table(table),
        StatementError::Catalog(error) => super::ddl::format_catalog_error(error),
        StatementError::Other(text) => DatabaseError::new("", text),
    }
}

pub fn format_fault(fault: ServerFault<'_>) -> Option<DatabaseError> {
    Some(match fault {
        ServerFault::Deadlock => DatabaseError::new("2631", "Transaction ABORTed due to deadlock."),
        ServerFault::LostReply => {
            DatabaseError::new("2825", "No record of the last request was found after DBC restart.")
        }
        ServerFault::DatabaseFull => DatabaseError::new("2644", "No more room in database dryload."),
        ServerFault::Transient { .. } => return None,
    })
}

/// Teradata's messages always name the database.
fn qualify_name(table: &TableName) -> String {
    format!("{}.{}", table.schema.as_deref().unwrap_or("dryload"), table.name)
}
