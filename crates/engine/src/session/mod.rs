//! The simulated database server, as a loader sees it.
//!
//! A [`Server`] owns the database, the record ledger and the trace. A `Connection` owns one transaction and the batch
//! that was last sent on it. A loader is a plain loop that passes requests to [`Server::execute`], the only entry point
//! that changes rows or record outcomes. The server alone updates the ledger, injects faults and counts work, so every
//! loader gets those right by construction.
//!
//! # Life cycle of a batch request
//!
//! ```text
//!              SendBatch                    no error
//!   Idle ------------------> Executing ------------------> Accepted ----> Idle
//!    ^                        ^     |                      (commits at once outside a transaction)
//!    |      ResubmitWithout   |     | record error, fault,
//!    |      continues after   |     | or aborted block
//!    |      the bad record    |     v
//!    |                        Failed, rollback deferred
//!    |                              |
//!    +------------------------------+
//!      any other request: validate the remaining records for the ledger, then roll the batch back
//! ```
//!
//! The rollback of a failed batch is deferred because BTEQ resubmits a batch once for each bad record. Starting again
//! from the first record each time would be quadratic, and would only repeat the same writes.
//!
//! # Interrupts
//!
//! The cursor, a kill and a work limit are all an [`Interrupt`], which a loader propagates with `?`. The server checks
//! for one only before a request that starts an event. All consequences of an event, such as the rollback after a
//! failed request, are therefore in place wherever a run stops.
//!
//! # Invariants
//!
//! `invariants.rs` lists them, and debug builds check them after each request.

mod batch;
mod batch_execution;
mod bulk;
mod coalesce;
mod connection;
mod exported_files;
mod faults;
mod first_loss;
mod invariants;
mod late_binding;
mod load_spec;
mod numbering;
mod open;
mod query;
mod request;
mod resubmission;
mod row_statement;
mod savepoints;
mod script_records;
mod server;
mod single_statement;
mod statement;
mod transaction;
mod unsent;
mod verdict;
mod window;
mod write;

pub use batch::{BatchOutcome, ErrorPolicy, ResendBatch, ResubmitWithout, SendBatch};
pub use connection::{Connect, ConnectToDatabase, Disconnect, SelectConnection};
pub use late_binding::LateBinding;
pub use load_spec::{LoadSpec, SourceHandle};
pub use open::OpenLoad;
pub use query::{ExecuteQuery, QueryResponse};
pub use request::Interrupt;
pub use server::{RunOptions, Server, ServerState};
pub use statement::ExecuteStatement;
pub use transaction::{AbortTransaction, Begin, Commit, Rollback, RollbackToSavepoint, SetSavepoint};
pub use window::RecordWindow;

pub(crate) use batch::{ReportSuccess, RetryOnServer, SendBatchWithout, SendSubBatch};
pub(crate) use bulk::{
    AbandonStaged, AcquireBlock, ApplyBlock, RejectUnmatched, SetOutcome, StageRecords, UtilityWrite,
};
pub(crate) use coalesce::{SendIndependentBatches, SendValidBatches};
pub(crate) use connection::UseStatementSavepoints;
pub(crate) use exported_files::{BinaryLayout, ExportedFile, ExportedFiles};
pub(crate) use open::{ConsumeRecord, LoadKind, OpenNestedLoad};
pub(crate) use request::LogEvent;
pub(crate) use script_records::{ExecuteInsert, FilterLoad, WrittenFiles};
pub(crate) use server::KILLED_EXIT_CODE;
pub(crate) use single_statement::SingleStatement;
pub(crate) use statement::{
    AnswerStatement, CreateClientTable, CreateUtilityTable, FailStatement, RejectStep, StatementOutcome, StatementStage,
};
pub(crate) use transaction::{BeginImplicitly, CommitOutcome, CommitTogether, RollbackTogether};
pub(crate) use unsent::{InjectFaults, LoseRecords, RejectInClient};
