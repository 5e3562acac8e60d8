//! How many error rows stop a task.

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum ErrorLimit {
    #[default]
    Unlimited,
    /// The task stops at this many error rows.
    Reached(u32),
    /// It stops at one more than this.
    Exceeded(u32),
    /// It stops once `min_sent_count` records are sent and more than `percent` of them are error rows.
    Percent { min_sent_count: u32, percent: u32 },
}

impl ErrorLimit {
    pub(super) fn stops_task(self, error_count: u32, sent_count: u32) -> bool {
        match self {
            Self::Unlimited => false,
            Self::Reached(limit) => error_count >= limit.max(1),
            Self::Exceeded(limit) => error_count > limit,
            Self::Percent { min_sent_count, percent } => {
                sent_count >= min_sent_count
                    && 100 * u64::from(error_count) > u64::from(percent) * u64::from(sent_count)
            }
        }
    }

    /// The number of sent records at which the limit can stop a task without a new error.
    pub(super) fn get_min_sent_count(self) -> Option<u32> {
        if let Self::Percent { min_sent_count, .. } = self { Some(min_sent_count) } else { None }
    }
}

impl std::fmt::Display for ErrorLimit {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Unlimited => write!(formatter, "no error limit"),
            Self::Reached(limit) => write!(formatter, "error limit of {limit} reached"),
            Self::Exceeded(limit) => write!(formatter, "error limit of {limit} exceeded"),
            Self::Percent { percent, .. } => write!(formatter, "error limit of {percent}% exceeded"),
        }
    }
}
