//! dryload's engine: a scenario goes in, and a trace of what happened to each record comes out.
//!
//! It has no browser, clock, file system or ambient randomness, so a scenario gives the same answer everywhere.
//! Each module uses only those listed before it in `docs/architecture.md`.
//!
//! # API
//!
//! [`runner::Engine`] is the entry point: it takes a scenario's text and files, and returns a [`runner::Run`].
//!
//! | To | Use |
//! |---|---|
//! | Run a scenario, and get its report, logs and tables | [`runner`] |
//! | Summarise a run, or a window of it, for display | [`view`] |
//! | Compute an edit that needs a parser or a loader | [`scenario`], [`import`] |
//! | List what is wrong with a run, at positions in the user's files | [`diagnostics`] |
//! | Build the scenario of a job that is given as its own files | [`job`] |
//! | List the loaders, databases and rules | [`loaders`], [`dialect`], [`rules`] |
//! | Inspect a finished run, as the analyses do | [`trace`], [`storage`], [`prepare`], [`source`], [`catalog`], [`types`] |
//! | Send requests and SQL without a loader, as the integration tests do | [`session`], [`sql`] |
//!
//! A module exports only the names in its `pub use` lines. Add a name there only when another crate needs it, so that
//! the compiler keeps reporting dead code.

pub mod catalog;
pub mod diagnostics;
pub mod dialect;
mod execution;
pub mod import;
pub mod job;
pub mod loaders;
pub mod parallel;
pub mod prepare;
pub mod rules;
pub mod runner;
pub mod scenario;
pub mod server_script;
pub mod session;
pub mod source;
pub mod sql;
pub mod storage;
pub mod trace;
pub mod types;
pub mod view;

use dryload_scenario::{
    Edit, Fix, KeyPath, Position, Result, ScenarioError, Segment, course, credentials, limits, path, settings, text,
};
