//! The `[latency]` table, from which a load's time is estimated.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Latencies {
    /// From the client to the database and back.
    #[schemars(title = "Round trip, ms")]
    pub round_trip_ms: f64,
    /// For a commit to reach the disk.
    #[schemars(title = "Log write, ms")]
    pub log_write_ms: f64,
    /// To send and write one row, or to undo one.
    #[schemars(title = "Row, ms")]
    pub row_ms: f64,
    /// For a bulk job to log on and make its tables.
    #[schemars(title = "Bulk start, ms")]
    pub bulk_start_ms: f64,
    /// For a bulk job to acquire and apply one row.
    #[schemars(title = "Bulk row, ms")]
    pub bulk_row_ms: f64,
}

/// Fitted to published measurements, as `docs/what-if.md` shows.
impl Latencies {
    pub const LAN: Self =
        Self { round_trip_ms: 2.4, log_write_ms: 18.7, row_ms: 0.35, bulk_start_ms: 2_000.0, bulk_row_ms: 0.022 };
    pub const WAN: Self = Self { round_trip_ms: 100.5, log_write_ms: 25.9, row_ms: 2.4, ..Self::LAN };
}

impl Default for Latencies {
    fn default() -> Self {
        Self::LAN
    }
}
