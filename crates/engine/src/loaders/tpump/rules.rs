//! The rules that the TPump simulation follows, with the evidence for each.

use crate::rules::Evidence::{Assumed, Documented};
use crate::rules::define_rules;

define_rules! {
    "TPump", sort_key = 66 {
        TPUMP_PACK: Documented("Teradata Parallel Data Pump Reference, BEGIN LOAD"), "A request holds PACK statements, by default 20. A bad record rolls its request back, and the request is sent again without it.";
        TPUMP_INDEPENDENCE: Assumed, "The database's statement independence, which spares those resubmissions, is off. A pack with several statements is counted as one request for each run of one statement.";
        TPUMP_ERRORS: Documented("Teradata Parallel Data Pump Reference, Reading Error Tables"), "One error table takes conversion errors, broken constraints, and the duplicate (2816), extra (2817) and missing (2818) rows that are marked. A change to extra rows stays applied.";
        TPUMP_ERROR_TABLE: Assumed, "The error table is dropped if it is empty, unless NODROP is given. If it exists, a new job needs APPEND. IGNORE does not hide a unique index's violation.";
        TPUMP_ERROR_LIMIT: Documented("Teradata Parallel Data Pump Reference, BEGIN LOAD"), "ERRLIMIT has no default. When it is exceeded, TPump finishes the request, takes a checkpoint and stops.";
        TPUMP_SERIALIZE: Documented("Teradata Parallel Data Pump Reference, BEGIN LOAD"), "SERIALIZE sends the records of one KEY through one session, in input order. It is on by default if the task has an upsert.";
        TPUMP_ROBUST: Documented("Teradata Parallel Data Pump Reference, on restarting a job"), "With ROBUST, a restart repeats no request. Without, it repeats all since the last checkpoint, which can store rows twice.";
        TPUMP_ROBUST_DEFAULT: Assumed, "ROBUST is on by default, and checkpoints are 15 minutes apart. Without ROBUST, a request whose reply is lost is sent again.";
        TPUMP_RETRY: Documented("Teradata Parallel Data Pump Reference, on return codes"), "A retryable error is resent 16 times, and then ends the job with return code 12.";
        TPUMP_LOG: Assumed, "Error rows alone leave the return code 0. The wording of the log is unconfirmed.";
    }
}
