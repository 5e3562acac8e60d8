//! The parameters and results of analyses, which take several replays or a pass over the data.

mod advice;
mod axis;
mod comparison;
mod confirmation;
mod crash;
mod fixes;
mod incremental;
mod lessons;
mod link;
mod matrix;
mod migration;
mod sharing;
mod sweep;

pub use advice::{Advice, CheckedScript, DataIssue, FileCheck, RecoveryOffer};
pub use axis::{Axis, AxisChoice, format_value, shift_decimal_point};
pub use comparison::{Comparison, OutcomeChange, RowChanges, ValueChange};
pub use confirmation::{
    ComparedFigure, ConfirmationPlan, JobError, JobResult, MAX_CONFIRMATION_BYTES, MAX_LISTED_ERRORS,
    compare_job_results,
};
pub use crash::{CrashReport, CrashScope, Interruption, Recovery, RowDiff};
pub use fixes::FixReport;
pub use incremental::{AnalysisResult, AnalysisSpec};
pub use lessons::{ChallengeStatus, Handout, LessonPart};
pub use link::LinkContents;
pub use matrix::{MATRIX_METHOD, Matrix, MatrixCell};
pub use migration::{MigrationDifference, MigrationExample, MigrationReport, RecordResult};
pub use sharing::{Export, Redaction, SharedData, SharedScenario};
pub use sweep::{CellResult, Cost, OptimizerResult, Progress, SweepShare, SweepView};
