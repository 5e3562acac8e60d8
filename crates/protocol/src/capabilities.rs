//! What a loader can do, for the analyses and recoveries that must know without reading its settings.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Capabilities {
    /// Its step names one `source` and one `table`, so that another such loader can take its place.
    pub has_single_load: bool,
    /// It takes `only`.
    pub can_select_records: bool,
    /// After a failure, it can continue with `skip_records` from the last record that it reported as accepted.
    pub can_resume: bool,
    /// After a failure, it can continue from its own checkpoint with `restart`.
    pub can_restart: bool,
    /// It takes an `operation` other than insert.
    pub can_change_operation: bool,
    /// The largest value of `pack`. `None` if it has no such key.
    pub max_batch_size: Option<u32>,
}

impl Capabilities {
    /// Those of a step whose script, job or SQL decides everything.
    pub const NONE: Self = Self {
        has_single_load: false,
        can_select_records: false,
        can_resume: false,
        can_restart: false,
        can_change_operation: false,
        max_batch_size: None,
    };

    /// Those of a client that sends one source to one table in batches.
    pub const BATCH_CLIENT: Self = Self {
        has_single_load: true,
        can_select_records: true,
        can_resume: true,
        can_restart: false,
        can_change_operation: true,
        max_batch_size: Some(u32::MAX),
    };
}
