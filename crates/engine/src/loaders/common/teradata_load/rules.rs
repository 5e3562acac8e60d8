//! The rules that all of Teradata's load utilities follow, with the evidence for each.

use super::is_reader_error;
use crate::rules::Evidence::{Assumed, Documented};
use crate::rules::{Rule, define_rules};
use crate::trace::{FailureCause, RecordOutcome};

define_rules! {
    "Teradata: load utilities", sort_key = 58 {
        UTILITY_APPLY: Documented("Teradata MultiLoad Reference, IMPORT"), "Every APPLY whose condition holds is applied to a record. A condition may test a filler.";
        UTILITY_CONDITION: Assumed, "An APPLY condition compares text case-sensitively, and sees fields before NULLIF changes them. Changes to one row are applied in input order.";
        UTILITY_READER_ERROR: Assumed, "A record that the client cannot split, or whose field exceeds its declared length in bytes, is in no error table and does not count towards the error limit.";
        UTILITY_FORMAT_PHRASE: Assumed, "A FORMAT phrase without a type converts its field to the date, time or timestamp that it describes.";
        UTILITY_PRIMARY_INDEX: Assumed, "In the Update protocol, an UPDATE or DELETE must name the whole primary index, or the job is refused.";
        UTILITY_SESSIONS: Assumed, "Sessions run as one. In the Stream protocol, it is unchecked if several sessions could reorder the records of one row.";
    }
}

/// Returns the rule for a record's `outcome`, if it is the same in all protocols.
pub fn find_outcome_rule(outcome: RecordOutcome) -> Option<&'static Rule> {
    matches!(outcome, RecordOutcome::Rejected(violation) if is_reader_error(violation)).then_some(&UTILITY_READER_ERROR)
}

/// Returns a sentence on why `cause` kept a task from applying the records that it had acquired.
pub fn explain_failure(cause: FailureCause) -> Option<String> {
    Some(match cause {
        FailureCause::Record { violation, .. } if is_reader_error(violation) => "That one could not be read.".into(),
        FailureCause::Record { .. } => "That one reached the error limit.".into(),
        FailureCause::NeverCommitted => "The job paused after its acquisition phase.".into(),
        _ => return None,
    })
}
