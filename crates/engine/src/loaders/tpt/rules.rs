//! The rules that the TPT simulation follows, with the evidence for each.

use crate::rules::Evidence::{Assumed, Documented};
use crate::rules::{Evidence, define_rules};

const BODS_ARTICLE: Evidence = Documented("SAP Community article on the BODS bulk loader for Teradata");

define_rules! {
    "TPT", sort_key = 60 {
        TPT_PHASES: Documented("Teradata MultiLoad Reference"), "A job creates its work and error tables, acquires all records, applies them, and then drops the work table, the log table and each empty error table.";
        TPT_SUCCESS_WITH_ERRORS: BODS_ARTICLE, "A job succeeds despite data errors and key violations. They are found only by querying the error tables.";
        TPT_ROUTING: Documented("Teradata MultiLoad, FastLoad and TPT manuals on error tables"), "Values that cannot be converted go to ET and key violations to UV. Other broken constraints go to UV under the Update operator, and to ET under Load.";
        TPT_DUPLICATES: Documented("Teradata MultiLoad Reference, DML LABEL; FastLoad manual"), "Load discards identical rows and only counts them. Under IGNORE, Update discards duplicate rows and changes that match no row; unique index violations still go to UV.";
        TPT_MULTISET: Assumed, "Load discards identical rows even for a MULTISET table, unless it has no primary index.";
        TPT_FIELD_COUNT: Assumed, "BODS itself rejects a record with the wrong field count, and the job goes on. Such a record never reaches ET, and does not count towards the error limit.";
        TPT_ERROR_LIMIT: Documented("Teradata Parallel Transporter User Guide, Error Limits"), "The error limit counts ET rows only. Reaching it stops the job with exit code 12.";
        TPT_EXACT_LIMIT: Assumed, "The job stops at exactly that row, where a real one can overshoot by a block. Blocks hold an eighth of the source, from 5 to 1,000 records.";
        TPT_RESTART: Documented("Teradata MultiLoad Reference, on restarting a paused job"), "A stopped job resumes from its last checkpoint, or finishes its application phase, as long as its log, work and error tables are untouched.";
        TPT_ROW_HASH: Assumed, "Rows are applied in row-hash order, so an interrupted job has stored a scattered part of its records. The hash is our own.";
        TPT_EXISTING_TABLES: BODS_ARTICLE, "A fresh job is refused while an earlier one's ET, UV, WT or LT table exists, or its lock is on the target. For a lock, BODS reports Parallel Transporter Error.";
        TPT_LOCK: Documented("Teradata MultiLoad Reference"), "The acquisition lock allows DML. The application lock allows only DROP.";
        TPT_RELEASE: Documented("Teradata MultiLoad Reference, RELEASE MLOAD"), "RELEASE MLOAD works before the application phase, and IN APPLY only in it. Neither undoes or drops anything. Fallback or a secondary index turns IN APPLY's lock into a restoration lock.";
        TPT_RESTORATION: Assumed, "A restoration lock allows DELETE ALL and dropping fallback, an index or the table, and can be released after that. RELEASE MLOAD does not clear a FastLoad.";
        TPT_TARGETS: Documented("Teradata Parallel Transporter Reference, Update Operator"), "Update takes unique secondary indexes, foreign keys and NoPI tables only by the Extended MultiLoad Protocol, and never an identity as primary index or a column-partitioned table. Load needs an empty table.";
        TPT_LOAD_TARGETS: Assumed, "Load refuses secondary indexes and foreign keys.";
        TPT_SESSIONS: BODS_ARTICLE, "Without a cap, a job takes so many sessions that the server may hang.";
        TPT_SESSION_COUNT: Assumed, "A job takes one session for each AMP up to its cap, and two more. A stalled job exits 12.";
        TPT_DIRECTORY: BODS_ARTICLE, "Jobs fill the bulk directory until one fails with No more space left on the Device. The validation message Log directory not found is harmless.";
        TPT_CHARACTER_SET: Assumed, "In an ASCII session, each byte of a UTF-8 character is stored as a Latin character, without an error.";
        TPT_LOG: Assumed, "The Load operator's log follows real ones. The Update operator's wording, the lines on sessions, checkpoints and restarts, the codes 2679, 2689 and 2794 in error tables, the texts of 2572, 2574, 2580, 2583 and 7745, and the columns of WT and LT are unconfirmed.";
    }
}
