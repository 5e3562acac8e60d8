//! What a run leaves behind: its events, and one outcome for each record.
//!
//! The *trace* is what the loader saw: requests, replies, commits and its own events, in order. The *ledger* is what
//! really happened to each record. The two refer to each other by id:
//!
//! ```text
//!   ledger entry --event--> request event --reply--> failure --cause--> the record that caused it
//!        '-------------------- outcome ---------------^
//! ```
//!
//! An event is a small value that holds a range of positions and no data, so a trace costs memory by the request and not
//! by the record. Log lines and explanations are derived from it only for what is on screen.
//!
//! # Invariants
//!
//! - Once a record is stored, its ledger entry never changes. Later copies and deletions are counted from the rows.
//! - A finished run has no pending record.
//! - A run that is stopped at a cursor has a prefix of the full run's events and failures, so their ids are valid in both.

mod cost;
mod counts;
mod event;
mod event_sequence;
mod events;
mod fault;
mod lazy_column;
mod ledger;
mod load;
mod loader_data;
mod log;
mod outcome_code;
mod position;
mod repeated_event;
mod search_hint;
mod warnings;

pub use cost::CostCounters;
pub use counts::OutcomeCounts;
pub(crate) use event::ClientError;
pub use event::{Attempt, BatchRequest, EventKind, FailureCause, FailureId, Reply, Trace, TransactionEnd};
pub use event_sequence::EventSequence;
pub use events::EventId;
pub use fault::Fault;
pub use ledger::{LedgerEntry, RecordOutcome};
pub use load::{Load, LoadId, Operation};
pub use log::LogLevel;
pub use outcome_code::OutcomeKinds;
pub use position::LoadPosition;
pub use repeated_event::TransactionShape;

pub(crate) use cost::Latencies;
pub(crate) use counts::RowCountsByRecord;
pub(crate) use event::*;
pub(crate) use events::Events;
pub(crate) use fault::{FaultKind, InjectedFault, Node, Phase, SqlState};
pub(crate) use ledger::RecordLedger;
pub(crate) use load::{RecordFilter, RowLookup, Selection};
pub(crate) use loader_data::{LoaderEvent, LoaderEventId, LoaderStates};
pub(crate) use log::{EventContext, Log, LogLine, compute_time_after};
pub(crate) use position::PositionRange;
