//! Table definitions with their constraints, and the errors that a database raises.
//!
//! A [`TableDefinition`] is a CREATE TABLE statement with its names resolved and the defaults of its [`SqlMode`] applied. It
//! is immutable: ALTER TABLE builds a new one. It checks NOT NULL and CHECK, which depend on one row alone. Unique and
//! foreign keys depend on other rows, so they are only described here and are enforced by the table's indexes.
//!
//! A failed check yields a [`Violation`] of four bytes, because a run can hold millions. Its text is built only for
//! display: by the dialect in the server's words, or by `explanation` in plain language.

mod date_settings;
mod declaration_rules;
mod define;
mod domain;
mod errors;
mod explanation;
mod foreign_key;
mod generation;
mod index;
mod mode;
mod partition;
mod persistent_lock;
mod query_rules;
mod read_error;
mod rejection;
mod relaxation;
mod table;
mod variables;

pub use errors::{StatementError, ViolationContext, Warning};
pub use mode::SqlMode;
pub use read_error::ReadError;
pub use table::{Column, TableDefinition, Violation, ViolationFilter};

pub(crate) use date_settings::{DATE_SETTING_NAMES, DateSettingParser};
pub(crate) use declaration_rules::{ColumnOrigins, DeclarationContext, DeclarationRules};
pub(crate) use errors::{CatalogError, DatabaseError, DefinitionError, SequenceError, UnreadableRecord};
pub(crate) use explanation::explain_violation;
pub use explanation::summarize_violation;
pub(crate) use index::KeyExpressions;
pub(crate) use index::list_plain_columns;
pub(crate) use mode::{
    BeginRule, DdlRule, FailureRule, IdentityRule, ModeDefinition, NameRules, SchemaRule, SequenceRule, TableRules,
    TransactionRules,
};
pub(crate) use partition::{PartitionBound, PartitionHasher, PartitionTerm};
pub(crate) use persistent_lock::{DependentStructures, PersistentLock, ReleaseRequest, TableAccess};
pub(crate) use query_rules::{CALL_ARGUMENTS, CatalogSnapshot, QueryError, QueryRules, VirtualTable};
pub(crate) use rejection::Rejection;
pub(crate) use relaxation::Relaxation;
pub(crate) use table::{Check, CheckScope, ForeignKey, Identity, Key, KeyRole};
pub(crate) use variables::{SessionState, VariableRules};
