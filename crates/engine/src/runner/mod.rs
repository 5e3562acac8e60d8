//! Runs a scenario: prepare once, replay often.
//!
//! ```text
//!   text --read--> Scenario --resolve--> ResolvedScenario --mutate--> Plan --replay--> Run
//!                            cached by data                cached by defects
//! ```
//!
//! The [`Engine`] caches all that a changed setting leaves as it was: decoded and generated sources, the database after
//! `setup`, mutation plans and prepared records. Only the loaders' loops are left for each run, which is why a changed
//! setting costs milliseconds for a million records.
//!
//! # Invariant
//!
//! No cache may change an answer. A property test compares each run with that of a new engine.

mod approximation;
mod budget;
mod detected_format;
mod document;
mod engine;
mod expect;
mod inline_source;

mod problems;
mod report;
mod rerun;
mod resend;
mod resolve;
mod run;
mod setup_inserts;
mod shared_preparation;
mod source_copies;
mod sources;
mod staging;
mod verdict;
mod written_sources;

pub use document::ScenarioDocument;
pub use engine::{Engine, Plan};

pub use report::Report;
pub use rerun::RerunModel;
pub use resolve::ResolvedSource;
pub use run::Run;
pub use verdict::{RecordBound, Tolerance};

pub(crate) use resolve::ResolvedScenario;
pub use shared_preparation::{Planning, PreparationDescriptor};
