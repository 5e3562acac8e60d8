//! Tables, indexes and transactions, in memory.
//!
//! A table is an append-only list of rows. A row does not contain its values: it references a record of a prepared
//! source, whose keys are already integers. An insert therefore sets a few array slots and appends one undo log entry,
//! which is why a replay takes milliseconds.
//!
//! | Mechanism | File |
//! |---|---|
//! | Insert, update and delete | `write.rs`, with a fast path in `range_insert.rs` |
//! | Duplicate key detection | `indexes.rs` |
//! | Finding rows without a unique key | `lookup_index.rs` |
//! | Foreign key checks | `foreign_keys.rs` |
//! | Table locks, savepoints, rollback and commit | `undo_log.rs` |
//! | Row visibility | `table.rs` |
//! | Name resolution | `names.rs` |
//! | Databases and schemas | `namespaces.rs` |
//! | Types, views and routines | `objects.rs` |
//! | Table versions and inheritance | `relations.rs`, `row_copy.rs` |
//! | Partitions | `partition_tree.rs`, `partition_rows.rs` |
//! | Deferred constraints | `deferred.rs` |
//! | Session settings and temporary tables | `session.rs` |
//! | Sequences and identity columns | `sequences.rs` |
//! | The invariants, as assertions | `invariants.rs` |

mod auto_increment;
mod backlog;
mod block_check;
mod column_reader;
mod database;
mod deferred;
mod foreign_keys;
mod ids;
mod index_entries;
mod indexes;
mod invariants;
mod lookup_index;
mod names;
mod namespaces;
mod numbered_rows;
mod objects;
mod partition_rows;
mod partition_tree;
mod query_result;
mod range_insert;
mod relations;
mod replication;
mod rewind;
mod row;
mod row_copy;
mod row_data;
mod row_list;
mod sequences;
mod session;
mod staging;
mod table;
mod tuples;
mod unchecked;
mod undo_log;
mod variables;
mod write;

pub use database::Database;
pub use ids::{ConnectionId, RecordId};
pub use rewind::KeyMatch;
pub use row_data::RowDataRef;
pub use row_list::RowList;
pub use table::Table;
pub use undo_log::Savepoint;

pub(crate) use auto_increment::Numbering;
pub(crate) use database::AlteredValue;
pub(crate) use deferred::DeferredViolation;
pub(crate) use ids::{RowId, SegmentId, TableId};
pub(crate) use lookup_index::fingerprint_columns;
pub(crate) use names::{DEFAULT_DATABASE_SETTING, PlainIndex, TEMPORARY_SCHEMA};
pub(crate) use namespaces::NamespaceId;
pub(crate) use objects::{CatalogObject, Dependency, ObjectDefinition, ObjectId, View};
pub(crate) use partition_tree::PartitionTree;
pub(crate) use query_result::{QueryResult, ResultColumn};
pub(crate) use range_insert::{RecordRange, Rejection, RejectionPolicy};
pub(crate) use relations::{RelationId, RelationState};
pub(crate) use row::{Row, RowState};
pub(crate) use row_copy::SegmentMap;
pub(crate) use sequences::{Sequence, SequenceState};
pub(crate) use staging::{LocatedEvent, RecordHistory, StagingEvent, StatementNotes};
