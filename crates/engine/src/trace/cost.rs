//! The cost counters of a step. They advance the virtual clock, and the estimated time is computed from them.

pub use dryload_scenario::Latencies;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct CostCounters {
    pub round_trip_count: u64,
    /// Waits for a commit to reach the disk.
    pub log_write_count: u64,
    pub sent_row_count: u64,
    pub undone_row_count: u64,
    pub waited_ms: u64,
}

impl CostCounters {
    /// The elapsed time on the virtual clock. It uses fixed latencies, so that `[latency]` cannot change a log.
    pub(crate) fn elapsed_ms(&self) -> f64 {
        let Latencies { round_trip_ms, log_write_ms, row_ms, .. } = Latencies::LAN;
        self.round_trip_count as f64 * round_trip_ms
            + self.log_write_count as f64 * log_write_ms
            + (self.sent_row_count + self.undone_row_count) as f64 * row_ms
            + self.waited_ms as f64
    }
}
