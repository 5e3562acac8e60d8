//! The rules that the MultiLoad simulation follows, with the evidence for each.

use crate::rules::Evidence::{Assumed, Documented};
use crate::rules::define_rules;

define_rules! {
    "MultiLoad", sort_key = 64 {
        MULTILOAD_MARKS: Documented("Teradata MultiLoad Reference, DML LABEL"), "Duplicate and missing rows go to UV unless the label ignores them. An upsert's missing update goes there only under MARK MISSING UPDATE ROWS, and its record is inserted all the same.";
        MULTILOAD_NAMES: Documented("Teradata MultiLoad Reference, BEGIN MLOAD"), "The work and error tables are by default WT_, ET_ and UV_ before the target's name.";
        MULTILOAD_CHECKPOINT: Documented("Teradata MultiLoad Reference, BEGIN MLOAD"), "A CHECKPOINT below 60 is in minutes, and a larger one in records.";
        MULTILOAD_TIMED_CHECKPOINT: Assumed, "An import is too short for a checkpoint in minutes, so a restart repeats it from its first record.";
        MULTILOAD_ERROR_LIMIT: Assumed, "ERRLIMIT counts the rows in all ET tables, and stops the task when it is exceeded. With a percentage, its count is the fewest records to send first.";
        MULTILOAD_TARGETS: Assumed, "MultiLoad has no extended protocol, so it refuses unique secondary indexes, foreign keys and NoPI tables.";
        MULTILOAD_DELETE: Assumed, "A delete task runs as one DELETE statement.";
        MULTILOAD_RETURN_CODES: Assumed, "Error rows and failed SQL leave the return code 0. PAUSE ACQUISITION gives 4, a user error 8, and a task that is refused or stopped 12.";
        MULTILOAD_LOG: Assumed, "The counters of candidate records follow a real log. The other lines are unconfirmed.";
    }
}
