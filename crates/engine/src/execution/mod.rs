//! SQL execution against the in-memory database.
//!
//! A statement is atomic: it starts at a savepoint, and any error causes a rollback to that savepoint. There are two
//! kinds of error. A *database error* is one that the real database would return, and is part of the simulation.
//! A *scenario error* means that the statement cannot be simulated, and ends the run.
//!
//! Unique keys are checked as each row is written. Foreign keys are checked at the end of the statement, so a row may
//! reference another that the same statement inserts later.

mod alter_column;
mod alter_constraint;
mod alter_table;
mod assignment;
mod catalog_statement;
mod cluster;
mod column_type;
mod constraint_types;
mod ddl;
mod deferred;
mod derivation;
mod dml;
mod drop;
mod execute;
mod index;
mod inheritance;
mod missing_object;
mod partition;
mod query;
mod rebuild;
mod redefine;
mod references;
mod referential_action;
mod rename;
mod row_filter;
mod schema;
mod sequence;
mod sequence_range;
mod setting;
mod truncate;
mod user_type;
mod variables;
mod view;
mod zone_dependence;

pub use execute::{CommandResult, CommandTag, InsertCounters, StatementResult};
