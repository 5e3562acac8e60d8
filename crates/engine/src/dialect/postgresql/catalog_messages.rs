//! PostgreSQL's errors for names, definitions and sequences.

use super::input::{explain_conversion_error, format_type_name};
use super::rejection_messages::format_rejection;
use crate::catalog::{CatalogError, DatabaseError, Rejection, SequenceError, TableDefinition};
use crate::types::ViolationKind;

pub fn format_catalog_error(error: &CatalogError) -> DatabaseError {
    let (code, text) = match error {
        CatalogError::Syntax(token) => ("42601", format!("syntax error at or near \"{token}\"")),
        CatalogError::AmbiguousTable(table) => ("42P01", format!("relation \"{table}\" does not exist")),
        CatalogError::NoSuchSchema(name) => ("3F000", format!("schema \"{name}\" does not exist")),
        CatalogError::SchemaExists(name) => ("42P06", format!("schema \"{name}\" already exists")),
        CatalogError::SchemaIsNotEmpty(name) => {
            ("2BP01", format!("cannot drop schema {name} because other objects depend on it"))
        }
        CatalogError::NoSuchType(name) => ("42704", format!("type \"{name}\" does not exist")),
        CatalogError::TypeExists(name) => ("42710", format!("type \"{name}\" already exists")),
        CatalogError::NoSuchLabel(label) => ("22023", format!("\"{label}\" is not an existing enum label")),
        CatalogError::LabelExists(label) => ("42710", format!("enum label \"{label}\" already exists")),
        CatalogError::NoSchemaSelected => ("3F000", "no schema has been selected to create in".into()),
        CatalogError::TemporaryTableInSchema => {
            ("42P16", "cannot create temporary relation in non-temporary schema".into())
        }
        CatalogError::CommitActionOnPermanentTable => {
            ("42P16", "ON COMMIT can only be used on temporary tables".into())
        }
        CatalogError::NothingToDrop { kind, name } => ("42P01", format!("{kind} \"{name}\" does not exist")),
        CatalogError::DuplicateColumn(name) => ("42701", format!("column \"{name}\" specified more than once")),
        CatalogError::ColumnExists { table, column } => {
            ("42701", format!("column \"{column}\" of relation \"{table}\" already exists"))
        }
        CatalogError::NoSuchColumnInExpression(name) => ("42703", format!("column \"{name}\" does not exist")),
        CatalogError::NoSuchColumnInKey(name) => ("42703", format!("column \"{name}\" named in key does not exist")),
        CatalogError::NoSuchColumnInForeignKey(name) => {
            ("42703", format!("column \"{name}\" referenced in foreign key constraint does not exist"))
        }
        CatalogError::MultiplePrimaryKeys(table) => {
            ("42P16", format!("multiple primary keys for table \"{table}\" are not allowed"))
        }
        CatalogError::JsonInIndex => {
            ("42704", "data type json has no default operator class for access method \"btree\"".into())
        }
        CatalogError::SubqueryInCheck => ("0A000", "cannot use subquery in check constraint".into()),
        CatalogError::ConstraintExists { table, name } => {
            ("42710", format!("constraint \"{name}\" for relation \"{table}\" already exists"))
        }
        CatalogError::NoPrimaryKey(table) => {
            ("42704", format!("there is no primary key for referenced table \"{table}\""))
        }
        CatalogError::NoMatchingKey(table) => {
            ("42830", format!("there is no unique constraint matching given keys for referenced table \"{table}\""))
        }
        CatalogError::ForeignKeyColumnCount => {
            ("42830", "number of referencing and referenced columns for foreign key disagree".into())
        }
        CatalogError::IncompatibleForeignKey(name) => {
            ("42804", format!("foreign key constraint \"{name}\" cannot be implemented"))
        }
        CatalogError::TruncateIsReferenced { table, child } => {
            let mut error =
                DatabaseError::new("0A000", "cannot truncate a table referenced in a foreign key constraint");
            error.detail = Some(format!("Table \"{child}\" references \"{table}\"."));
            return error;
        }
        CatalogError::ViolatedByExistingRow { kind, table, subject, error } => match kind {
            ViolationKind::DuplicateKey => ("23505", format!("could not create unique index \"{subject}\"")),
            ViolationKind::Check => {
                ("23514", format!("check constraint \"{subject}\" of relation \"{table}\" is violated by some row"))
            }
            ViolationKind::NotNull | ViolationKind::MissingValue => {
                ("23502", format!("column \"{subject}\" of relation \"{table}\" contains null values"))
            }
            ViolationKind::DomainCheck => {
                format_rejection(Rejection::ExistingValueViolatesDomain, &[subject.clone(), table.clone()])
            }
            ViolationKind::DomainNotNull => {
                format_rejection(Rejection::ExistingNullViolatesDomain, &[subject.clone(), table.clone()])
            }
            _ => return (**error).clone(),
        },
        CatalogError::NoSuchConstraint { table, name } => {
            ("42704", format!("constraint \"{name}\" of relation \"{table}\" does not exist"))
        }
        CatalogError::NoSuchIndex(name) => ("42704", format!("index \"{name}\" does not exist")),
        CatalogError::KeyIsReferenced { table, name } => {
            let object =
                table.as_ref().map_or(format!("index {name}"), |table| format!("constraint {name} on table {table}"));
            ("2BP01", format!("cannot drop {object} because other objects depend on it"))
        }
        CatalogError::IndexOfConstraint { table, name } => {
            ("2BP01", format!("cannot drop index {name} because constraint {name} on table {table} requires it"))
        }
        CatalogError::NullablePrimaryKey(column) => ("42P16", format!("column \"{column}\" is in a primary key")),
        CatalogError::IsIdentity { table, column } => {
            ("42601", format!("column \"{column}\" of relation \"{table}\" is an identity column"))
        }
        CatalogError::UpdateOfGeneratedColumn(name) => {
            ("428C9", format!("column \"{name}\" can only be updated to DEFAULT"))
        }
        CatalogError::NoAssignmentCast { column, data_type, is_default } => {
            let prefix = if *is_default { "default for " } else { "" };
            let type_name = format_type_name(data_type);
            ("42804", format!("{prefix}column \"{column}\" cannot be cast automatically to type {type_name}"))
        }
        CatalogError::InvalidLiteral { kind, text, data_type } => {
            return explain_conversion_error(*kind, text, data_type, super::DEFINITION.default_mode().types());
        }
        CatalogError::Rejected(rejection, arguments) => format_rejection(*rejection, arguments),
        CatalogError::Sequence(error) => format_sequence_error(error),
    };
    DatabaseError::new(code, text)
}

fn format_sequence_error(error: &SequenceError) -> (&'static str, String) {
    match error {
        SequenceError::ZeroIncrement => ("22023", "INCREMENT must not be zero".into()),
        SequenceError::NotAnIntegerType { is_identity } => {
            let subject = if *is_identity { "identity column" } else { "sequence" };
            ("22023", format!("{subject} type must be smallint, integer, or bigint"))
        }
        SequenceError::BoundExceedsType { option, value, data_type } => (
            "22023",
            format!("{option} ({value}) is out of range for sequence data type {}", format_type_name(data_type)),
        ),
        SequenceError::EmptyRange { min, max } => {
            ("22023", format!("MINVALUE ({min}) must be less than MAXVALUE ({max})"))
        }
        SequenceError::StartOutOfBounds { option, value, min, .. } if value < min => {
            ("22023", format!("{option} value ({value}) cannot be less than MINVALUE ({min})"))
        }
        SequenceError::StartOutOfBounds { option, value, max, .. } => {
            ("22023", format!("{option} value ({value}) cannot be greater than MAXVALUE ({max})"))
        }
        SequenceError::ValueOutOfBounds { name, value, min, max } => {
            ("22003", format!("setval: value {value} is out of bounds for sequence \"{name}\" ({min}..{max})"))
        }
        SequenceError::NotAnIdentity { table, column } => {
            ("55000", format!("column \"{column}\" of relation \"{table}\" is not an identity column"))
        }
        SequenceError::IsInUse(name) => {
            ("2BP01", format!("cannot drop sequence {name} because other objects depend on it"))
        }
    }
}

pub fn format_exhausted_sequence(table: &TableDefinition, column_index: usize) -> DatabaseError {
    let text = table.find_sequence(column_index).map_or_default(|sequence| {
        let bound = if sequence.is_ascending { "maximum" } else { "minimum" };
        format!("nextval: reached {bound} value of sequence \"{}\" ({})", sequence.name, sequence.limit)
    });
    DatabaseError::new("2200H", text)
}
