//! Preparation: the work on a source that is done once and reused by every replay.
//!
//! Whether a record has the right field count, converts to the column types and satisfies NOT NULL and CHECK depends on
//! that record alone, not on the batch size or on the other rows. Preparation validates each record once, and interns
//! each of its unique and foreign key values as a dense integer, a [`KeyId`]:
//!
//! ```text
//! record            validation result    key ids (primary key, foreign key)
//! "ab-7,DE,12.50"   valid                0, 0
//! "ab-9,DE,x"       invalid: not numeric exempt, exempt
//! "ab-7,FR,3.00"    valid                0, 1     <- same id as record 1: a duplicate key if both are inserted
//! ```
//!
//! A replay then enforces the remaining constraints by indexing arrays with those ids, without parsing or hashing.

mod cache;
mod check_group;
mod chunk_validator;
mod column_facts;
mod identity;
mod interner;
mod join_index;
mod plain_key;
mod plain_number;
mod preparation;
mod prepared_part;
mod prepared_source;
mod recheck;
mod record_facts;
mod record_masks;
mod record_validator;
mod row_reports;
mod schema;
mod schema_cache;
mod slot_table;
mod value_classes;

pub use cache::PreparationCache;
pub use interner::{Interner, compute_fingerprint};
pub use preparation::Preparation;
pub use prepared_part::PreparedPart;
pub use prepared_source::{PreparedSource, ValidationResult};
pub use schema_cache::SchemaCache;

pub(crate) use join_index::JoinIndex;
pub(crate) use schema::{KeyId, TableSchema};
