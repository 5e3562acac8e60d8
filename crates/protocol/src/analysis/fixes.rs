//! What the archive of fixes holds, and the result of replaying it.

use dryload_scenario::text::{format_count, select_plural};
use serde::{Deserialize, Serialize};

use crate::view::{ActualCounts, Verdict};

/// In each pair, the job as it is comes first, and then the job with the archive's files.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FixReport {
    pub verdicts: [Verdict; 2],
    pub counts: [ActualCounts; 2],
    /// The records that were moved out of their files, and so are not in the second of `counts`.
    pub set_aside_count: u32,
    pub changes: Vec<String>,
    /// The issues that have no fix, or several.
    pub manual_fixes: Vec<String>,
    /// The first diagnostics of the fixed job.
    pub remaining_problems: Vec<String>,
    pub unlisted_problem_count: u32,
    pub diff: String,
    pub alter_statements: String,
    /// The path and the description of each file other than `README.txt`.
    pub files: Vec<(String, String)>,
}

impl FixReport {
    pub fn format_headline(&self) -> String {
        let result = match self.verdicts[1] {
            Verdict::Pass if self.changes.is_empty() => return "The load passes, and needs no fix.".into(),
            _ if self.changes.is_empty() => return "No fix was found that can be applied automatically.".into(),
            Verdict::Pass => "passes",
            Verdict::Inconclusive => "is inconclusive",
            Verdict::Fail => "still fails",
        };
        match self.set_aside_count {
            0 => format!("With these fixes the load {result}."),
            count => format!(
                "With these fixes the load {result}. {} {} set aside, and not loaded.",
                format_count(count, "record"),
                select_plural(count, "is", "are")
            ),
        }
    }

    /// Each list of sentences, with its title.
    pub fn list_sections(&self) -> [(&'static str, Vec<String>); 3] {
        let mut remaining_problems = self.remaining_problems.clone();
        let unlisted_count = self.unlisted_problem_count;
        remaining_problems.extend((unlisted_count > 0).then(|| format_count(unlisted_count, "more problem")));
        [
            ("Changes", self.changes.clone()),
            ("Still open", remaining_problems),
            ("To do by hand", self.manual_fixes.clone()),
        ]
    }
}
