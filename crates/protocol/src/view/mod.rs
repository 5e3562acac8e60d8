//! What the page shows of one run: a summary, or one window of cells, lines or rows.

mod charts;
mod counts;
mod diagnostics;
mod lists;
mod record;
mod record_grid;
mod statements;
mod summary;
mod verdict;

pub use charts::{BulkDiagram, BulkTable, ComponentStatus, Diagram, DirectoryUsage, LockData, QueueData};
pub use counts::{ActualCounts, CountDetail, OutcomeCategory};
pub use diagnostics::{Diagnostic, JobReport, Location, Severity, TableOutcome};
pub use lists::{LedgerFilter, LedgerLine, LogLevel, LogLine, LogWindow, RejectGroup, TableLine, TableWindow, Window};
pub use record::{FieldView, RecordView, RuleView};
pub use record_grid::{BatchView, Overview, RecordCell, RequestStatus, TransactionGroup};
pub use statements::{ScriptLine, StatementMark};
pub use summary::{Finding, LoadSummary, SourceSummary, StepSummary, Summary, TableSummary};
pub use verdict::{Problem, UncheckedItem, Verdict};
