//! Defect injection: turns a source's `defects`, `overwrites` and `edits` into mutations of individual records.
//!
//! A mutation only changes field values. No record is marked as failed: the database validates it like any other.
//! A record has at most one mutation. An edit overrides an overwrite, which overrides a defect, and within each list
//! the last entry wins. The source's text is not modified, so a change revalidates only the affected records.
//! The exceptions are the defects that a reader can tell apart, which `file_damage.rs` writes into the text first.

mod defect_injector;
mod file_damage;
mod overlay;
mod overwrite;
mod plan;
mod selection;

pub use defect_injector::DefectTarget;
pub use file_damage::DamagedFile;
pub use overlay::{RecordMutation, Records};
pub use plan::{MutationPlan, plan_mutations};
pub use selection::encode_gaps;
