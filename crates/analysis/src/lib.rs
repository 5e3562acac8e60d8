//! Analyses that need several runs, or a pass over the data. Their results are types of `dryload_protocol`.

mod advice;
mod approximations;
mod axis;
mod compare;
mod confirmation;
mod course;
mod crash;
mod data_quality;
mod descriptors;
mod duplicates;
pub mod export;
mod fault_baseline;
mod incremental;
mod job_import;
mod matrix;
mod metrics;
mod migration;

mod next_steps;
mod optimizer;
mod proposal;
mod row_changes;
mod script_check;
mod script_sharing;
mod sharing;
mod sweep;
mod synthetic_data;
mod task_pool;

pub use advice::suggest_fix;
pub use approximations::{LOADER_APPROXIMATIONS, LoaderApproximation};
pub use axis::{find_first_load_step, list_axis_choices};
pub use compare::compare_runs;
pub use confirmation::plan_confirmation;
pub use course::{build_handout, evaluate_lesson, find_lesson_problems, locate_lesson_problems};
pub use crash::{CrashTest, find_crash_scope};
pub use data_quality::{EncodingGuesser, FileChecker, set_encoding_guesser};
pub use descriptors::{build_descriptors, group_rules_by_topic};
pub use incremental::IncrementalAnalysis;
pub use job_import::{SuppliedFiles, apply_job_change};
pub use matrix::build_failure_matrix;
pub use metrics::{compute_costs, compute_metrics};
pub use migration::{compare_with_database, list_migration_targets};

pub use next_steps::{list_next_steps, list_recovery_offers};
pub use optimizer::SettingsOptimizer;
pub use proposal::build_proposal_edits;
pub use script_check::build_checked_script;
pub use sharing::{redact_pinned_scenario, redact_scenario, replace_records_with_file_names};
pub use sweep::{Sweep, SweepCell};
pub use task_pool::TaskPool;
