//! The `commit_rate` setting: how many units make one transaction.
//!
//! A unit is what the descriptor's `commit_unit` names, such as a statement or a record. The units of one transaction
//! are a group.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

use crate::trace::TransactionShape;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum CommitRate {
    /// Commits after this many units. 0 never commits.
    Every(u32),
    Named(End),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum End {
    End,
}

impl CommitRate {
    pub const EACH: Self = Self::Every(1);

    /// Whether a group begins after `completed_count` units.
    #[inline]
    pub fn begins_group(self, completed_count: u32) -> bool {
        completed_count == 0 || self.is_commit_due(completed_count, false)
    }

    /// Counts the units after the first `completed_count` that neither begin nor end a group.
    #[inline]
    pub fn count_units_within_group(self, completed_count: u32) -> u32 {
        match self {
            _ if self.begins_group(completed_count) => 0,
            Self::Every(rate @ 1..) => rate - 1 - completed_count % rate,
            _ => u32::MAX,
        }
    }

    /// Returns the shape of the transactions after `completed_count` units, if one begins there and they are short.
    #[inline]
    pub fn find_transactions(self, completed_count: u32, sends_begin: bool) -> Option<TransactionShape> {
        let Self::Every(rate @ 1..) = self else { return None };
        let shape = TransactionShape { request_count: rate.try_into().ok()?, sends_begin };
        self.begins_group(completed_count).then_some(shape)
    }

    /// Whether a commit follows unit number `completed_count`, which `is_last` if no more follow.
    #[inline]
    pub fn is_commit_due(self, completed_count: u32, is_last: bool) -> bool {
        match self {
            Self::Every(0) => false,
            Self::Every(rate) => is_last || completed_count.is_multiple_of(rate),
            Self::Named(End::End) => is_last,
        }
    }
}

impl Default for CommitRate {
    fn default() -> Self {
        Self::EACH
    }
}

impl JsonSchema for CommitRate {
    fn schema_name() -> Cow<'static, str> {
        "CommitRate".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "format": "commit_rate" })
    }
}

#[cfg(test)]
mod tests {
    use super::{CommitRate, End};

    /// The numbers, from 1, of the units that a commit follows.
    fn list_commits(rate: CommitRate, unit_count: u32) -> Vec<u32> {
        (1..=unit_count).filter(|&number| rate.is_commit_due(number, number == unit_count)).collect()
    }

    #[test]
    fn last_partial_group_commits_unless_the_rate_is_zero() {
        assert_eq!(list_commits(CommitRate::Every(3), 7), [3, 6, 7]);
        assert_eq!(list_commits(CommitRate::Named(End::End), 7), [7]);
        assert!(list_commits(CommitRate::Every(0), 7).is_empty());
    }

    #[test]
    fn fast_path_excludes_the_first_and_last_unit_of_a_group() {
        let counts =
            [0, 1, 2, 3, 4].map(|completed_count| CommitRate::Every(4).count_units_within_group(completed_count));
        assert_eq!(counts, [0, 2, 1, 0, 0]);
    }
}
