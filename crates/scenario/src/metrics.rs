//! The metrics by which runs are compared. Lessons, sweeps and JSON reports refer to them by name.

use serde::{Deserialize, Serialize};

use crate::text::{format_duration, format_thousands};

/// The field names are keys of JSON reports, and equal the names in [`METRICS`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct RunMetrics {
    pub stored: u32,
    /// Includes the invalid records that were not sent.
    pub bad: u32,
    /// Includes the good records that were not sent.
    pub lost: u32,
    pub extra_copies: u32,
    pub requests: u32,
    pub commits: u32,
    pub peak_rows_locked: u32,
    pub estimated_ms: f64,
    /// The part of `bad` and `lost` that was never sent.
    pub not_sent: u32,
}

/// One of the [`RunMetrics`].
#[derive(Debug, PartialEq)]
pub struct Metric {
    pub name: &'static str,
    pub title: &'static str,
    kind: MetricKind,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum MetricKind {
    Stored,
    Bad,
    Lost,
    ExtraCopies,
    Requests,
    Commits,
    PeakRowsLocked,
    EstimatedTime,
    NotSent,
}

pub static METRICS: [Metric; 9] = [
    Metric { name: "stored", title: "Records stored", kind: MetricKind::Stored },
    Metric { name: "bad", title: "Bad records, sent or not", kind: MetricKind::Bad },
    Metric { name: "lost", title: "Good records lost or not sent", kind: MetricKind::Lost },
    Metric { name: "extra_copies", title: "Extra copies", kind: MetricKind::ExtraCopies },
    Metric { name: "requests", title: "Requests", kind: MetricKind::Requests },
    Metric { name: "commits", title: "Commits", kind: MetricKind::Commits },
    Metric { name: "peak_rows_locked", title: "Peak rows locked", kind: MetricKind::PeakRowsLocked },
    Metric { name: "estimated_ms", title: "Estimated time", kind: MetricKind::EstimatedTime },
    Metric { name: "not_sent", title: "Records not sent", kind: MetricKind::NotSent },
];

impl Metric {
    pub fn find_by_name(name: &str) -> Option<&'static Self> {
        METRICS.iter().find(|metric| metric.name == name)
    }

    pub fn get_value(&self, measures: &RunMetrics) -> f64 {
        match self.kind {
            MetricKind::Stored => measures.stored.into(),
            MetricKind::Bad => measures.bad.into(),
            MetricKind::Lost => measures.lost.into(),
            MetricKind::ExtraCopies => measures.extra_copies.into(),
            MetricKind::Requests => measures.requests.into(),
            MetricKind::Commits => measures.commits.into(),
            MetricKind::PeakRowsLocked => measures.peak_rows_locked.into(),
            MetricKind::EstimatedTime => measures.estimated_ms.round(),
            MetricKind::NotSent => measures.not_sent.into(),
        }
    }

    pub fn format_value(&self, value: f64) -> String {
        if self.kind == MetricKind::EstimatedTime { format_duration(value) } else { format_thousands(value as u64) }
    }
}

impl RunMetrics {
    pub fn count_lost_and_duplicated(&self) -> u32 {
        self.lost + self.extra_copies
    }

    /// Whether more records are stored or fewer are duplicated than in `other`, and no count is worse.
    pub fn improves_on(&self, other: &Self) -> bool {
        let is_no_worse =
            self.stored >= other.stored && self.lost <= other.lost && self.extra_copies <= other.extra_copies;
        is_no_worse && (self.stored > other.stored || self.extra_copies < other.extra_copies)
    }
}
