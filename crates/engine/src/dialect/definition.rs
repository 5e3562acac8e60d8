//! What a dialect must state. The rules of its SQL modes are in [`ModeDefinition`].

use super::Dialect;
use crate::catalog::{
    DatabaseError, ModeDefinition, SqlMode, StatementError, TableDefinition, Violation, ViolationContext,
};
use crate::rules::Rule;
use crate::sql::functions::Failure;
use crate::sql::{ColumnSpec, CreateTable};
use crate::types::{Condition, DataType, TypeRules, ViolationKind};

/// Everything that is specific to one database. It has no default, so a new dialect does not compile until it states
/// each rule. It has no equality either, so code that names a definition cannot compare a `Dialect` with it.
pub struct DialectDefinition {
    /// The value of a scenario's `database` key.
    pub(super) key: &'static str,
    /// The name in text for users.
    pub(super) label: &'static str,
    /// The mode of `setup`, of `sql` steps and of every loader that does not choose another.
    pub(super) default_mode: &'static ModeDefinition,
    /// Whether its conversion of fields is borrowed from another database, and so is reliable only for plain values.
    pub(super) approximates_conversion: bool,
    pub(super) messages: MessageRules,
    pub(super) log_style: LogStyle,
    pub(super) ddl: DdlSyntax,
    pub(super) citations: CitationRules,
}

impl DialectDefinition {
    pub const fn dialect(&'static self) -> Dialect {
        Dialect(self)
    }

    pub const fn default_mode(&self) -> SqlMode {
        SqlMode::new(self.default_mode)
    }
}

/// Error codes and texts, as the server words them. A code is empty where none is known.
pub(super) struct MessageRules {
    pub format_violation: fn(Violation, &TableDefinition, &ViolationContext) -> DatabaseError,
    pub format_statement_error: fn(&StatementError) -> DatabaseError,
    /// The error of an expression that could not be evaluated.
    pub format_failure: fn(&Failure, &'static TypeRules) -> DatabaseError,
    /// `None` for a fault that cannot be injected into this database.
    pub format_fault: fn(ServerFault<'_>) -> Option<DatabaseError>,
    /// `None` if assignments raise no conditions.
    pub format_condition: Option<ConditionFormatter>,
}

/// Returns the text of a condition that an assignment to the column with the given index has raised.
type ConditionFormatter = fn(Condition, &TableDefinition, usize, &ViolationContext) -> String;

/// An injected fault that reaches the client as an error.
#[derive(Debug, Clone, Copy)]
pub enum ServerFault<'a> {
    Deadlock,
    LostReply,
    DatabaseFull,
    Transient { sql_state: &'a str },
}

/// The client whose log format shows the statements of a `sql` step.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LogStyle {
    Bteq,
    Psql,
    /// dryload's own format, for a database whose client is not simulated.
    Plain,
}

/// How DDL is written for a dialect, when it is translated or proposed from a file.
pub struct DdlSyntax {
    /// The dialect whose DDL this one reads unchanged, or itself. No translation happens between two that agree here.
    pub(super) base: &'static DialectDefinition,
    /// The words between CREATE and the name of a permanent table that allows duplicate rows.
    pub table_keywords: &'static str,
    pub(super) temporary_table_keywords: &'static str,
    pub(super) begin_keyword: &'static str,
    pub(super) commit_keyword: &'static str,
    /// The most characters that the columns of one key may declare, if the database limits that.
    pub(super) max_key_characters: Option<u32>,
    /// The declaration of a DATE column that reads `YYYY-MM-DD`.
    pub iso_date_type: &'static str,
    /// The attribute that a text column needs to hold any Unicode character.
    pub unicode_attribute: Option<&'static str>,
    /// The attribute that a text column needs to compare case-sensitively.
    pub(super) case_sensitive_attribute: Option<&'static str>,
    /// The attribute of a numbered column, if it is not GENERATED … AS IDENTITY.
    pub(super) identity_attribute: Option<&'static str>,
    /// Writes a name as an identifier, in quotes if it needs them.
    pub quote_name: fn(&str) -> String,
    /// The substitute for a type that this dialect lacks or spells differently. `None` for the standard spelling.
    pub(super) substitute_type: fn(&DataType) -> Option<TypeSubstitute>,
    /// The action of an ALTER TABLE that gives the quoted column, which has the type, its new definition. `None` if there is none.
    pub(super) format_column_widening: fn(&str, &DataType, &ColumnSpec) -> Option<String>,
    /// Tells the user how text columns behave after translation to this dialect.
    pub(super) text_column_note: &'static str,
    /// Tells the user what else changes for a column that is translated from this dialect.
    pub(super) list_source_column_notes: fn(&ColumnSpec) -> Vec<&'static str>,
    /// Whether a CREATE TABLE, given with its text, uses syntax that identifies this dialect.
    pub(super) recognize_table: fn(&CreateTable, &str) -> Option<Confidence>,
}

pub(super) struct TypeSubstitute {
    pub spelling: &'static str,
    /// Tells the user of the change. `None` if the two types are equivalent.
    pub note: Option<&'static str>,
}

/// How strongly syntax identifies a dialect.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Confidence {
    Likely,
    /// Syntax that the dialects with a weaker claim reject.
    Probable,
    Certain,
}

/// Which entry of `rules` an explanation cites, with its evidence, for a record's outcome.
pub(super) struct CitationRules {
    /// For a rejected record. The type is that of the column, if the violation belongs to one.
    pub find_violation_rule: fn(ViolationKind, Option<&DataType>) -> Option<&'static Rule>,
    /// For a stored record whose text was truncated.
    pub truncation_rule: Option<&'static Rule>,
    /// For a stored record that was altered in any other way.
    pub rounding_rule: Option<&'static Rule>,
}
