//! The rules that the gsql simulation follows, with the evidence for each.

use crate::rules::Evidence::{Assumed, Documented};
use crate::rules::{Evidence, define_rules};

const CN_RETRY: Evidence =
    Documented("GaussDB(DWS) Developer Guide, Automatic Retry upon SQL Statement Execution Errors");

define_rules! {
    "GaussDB", sort_key = 130 {
        GAUSSDB_ERRORS: Assumed, "As in PostgreSQL, a bad record fails its whole statement, and an error aborts its transaction block.";
        GAUSSDB_CODES: CN_RETRY, "Only the errors in retry_ecode_list are retried. By default it holds 28 codes, and no data error or deadlock.";
        GAUSSDB_RETRY_LIMIT: CN_RETRY, "A statement is retried at most max_query_retry_times times, so the cluster must recover before then.";
        GAUSSDB_WAITS: Assumed, "The waits before retries are 10 s, 20 s, 30 s and so on, as in openGauss's code.";
        GAUSSDB_BLOCK: CN_RETRY, "Single statements, procedures, functions and anonymous blocks are retried. Statements in a transaction block are not.";
        GAUSSDB_COPY: CN_RETRY, "COPY FROM STDIN, \\copy and CopyManager are not retried.";
        GAUSSDB_CLUSTER: CN_RETRY, "Only faults in a data node or the GTM are retried, and none during scale-out.";
        GAUSSDB_EXCEPTION: CN_RETRY, "A procedure with an EXCEPTION clause is retried, unless the clause catches the error.";
        GAUSSDB_ROUTINES: CN_RETRY, "A procedure that uses package globals, DBMS_JOB or UTL_FILE is not retried.";
        GAUSSDB_OUTPUT: CN_RETRY, "A retried procedure prints its output again, after a notice.";
        GAUSSDB_UNLOGGED: CN_RETRY, "While retry is on, UNLOGGED is ignored and temporary tables are logged.";
        GAUSSDB_SWITCHOVER: Assumed, "A switchover loses all rows of a table created UNLOGGED while retry was off, and the rows written to a temporary table while it was off.";
        GAUSSDB_EXPORT: CN_RETRY, "A GDS export is retried, and deletes files of the same name.";
        GAUSSDB_LOG: Assumed, "gsql prints as psql does and exits 0, 3 when stopped, or 2 on losing its connection. The [CN log] lines are openGauss's; the routine's notice and the [GDS] line are our own.";
    }
}
