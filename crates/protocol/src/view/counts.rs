//! The one classification of records that every count, list and picture uses: stored, bad, good but lost, or not sent.

use dryload_scenario::text::format_thousands;
use serde::{Deserialize, Serialize};

/// The category of a record's outcome.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum OutcomeCategory {
    Stored,
    Pending,
    Bad,
    Lost,
    NotSent,
}

impl OutcomeCategory {
    pub const ALL: [Self; 5] = [Self::Stored, Self::Pending, Self::Bad, Self::Lost, Self::NotSent];

    pub fn label(self) -> &'static str {
        match self {
            Self::Stored => "stored",
            Self::Pending => "uncommitted",
            Self::Bad => "bad",
            Self::Lost => "good but lost",
            Self::NotSent => "not sent",
        }
    }
}

/// The five counts add up to the records.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ActualCounts {
    pub stored: u32,
    pub bad: u32,
    pub lost: u32,
    /// 0 once the run has finished.
    pub pending: u32,
    pub not_sent: u32,
    /// Those of `not_sent` whose own values would be rejected. 0 until the run has finished.
    pub invalid_not_sent: u32,
    /// Those of `stored` that have another value in the table than in the record.
    pub altered: u32,
    pub details: Vec<CountDetail>,
}

/// Part of one of the counts, such as "50 undone by the kill".
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CountDetail {
    pub category: OutcomeCategory,
    pub record_count: u32,
    pub text: String,
}

impl ActualCounts {
    pub fn get_count(&self, category: OutcomeCategory) -> u32 {
        match category {
            OutcomeCategory::Stored => self.stored,
            OutcomeCategory::Pending => self.pending,
            OutcomeCategory::Bad => self.bad,
            OutcomeCategory::Lost => self.lost,
            OutcomeCategory::NotSent => self.not_sent,
        }
    }

    /// The good records that never arrived, whether they were sent or not.
    pub fn count_missing(&self) -> u32 {
        self.lost + self.not_sent - self.invalid_not_sent
    }

    /// The bad records, whether they were sent or not.
    pub fn count_invalid(&self) -> u32 {
        self.bad + self.invalid_not_sent
    }

    /// `100 stored, 16 bad, 684 good but lost, 200 not sent`. The last figure is left out if it is 0.
    pub fn format_counts(&self) -> String {
        let categories = [OutcomeCategory::Stored, OutcomeCategory::Bad, OutcomeCategory::Lost]
            .into_iter()
            .chain((self.not_sent > 0).then_some(OutcomeCategory::NotSent));
        Vec::from_iter(
            categories.map(|category| format!("{} {}", format_thousands(self.get_count(category)), category.label())),
        )
        .join(", ")
    }

    /// The result of a replay, for which nothing else shows the altered records: `5 stored, 0 bad, 0 good but lost; 1 altered`.
    pub fn format_counts_with_altered(&self) -> String {
        match self.altered {
            0 => self.format_counts(),
            altered_count => format!("{}; {} altered", self.format_counts(), format_thousands(altered_count)),
        }
    }
}
