//! The rules that the BTEQ simulation follows, with the evidence for each.

use crate::rules::Evidence::{Assumed, Documented};
use crate::rules::{Evidence, define_rules};

const INDEPENDENCE: Evidence = Documented("BTEQ Reference, STATEMENTINDEPENDENCE");
const FAILURE_RESPONSE: Evidence = Documented("Teradata SQL Fundamentals, Failure Response");

define_rules! {
    "BTEQ", sort_key = 50 {
        BTEQ_PACK_FAILS_WHOLE: INDEPENDENCE, "Without statement independence, one bad record fails its request, and every record in the pack is rejected.";
        BTEQ_STATEMENT_ERRORS: INDEPENDENCE, "With it, an INSERT's duplicate row, unique index, foreign key and column-level CHECK errors reject only their record.";
        BTEQ_TRANSLATION_ERROR: Assumed, "Error 6706 is such a statement error too. The SQL manual lists translation errors but gives no codes.";
        BTEQ_RESUBMISSION: INDEPENDENCE, "With it, any other data error fails the request; BTEQ omits that record and resubmits the rest. Wrong field counts are found first.";
        BTEQ_FAILURE_ENDS_BT: FAILURE_RESPONSE, "In Teradata mode a Failure undoes everything since BT.";
        BTEQ_AFTER_FAILURE: Assumed, "The later requests of that group, resubmissions included, then commit one by one, and its ET fails with 3510.";
        BTEQ_ANSI_ERROR: Documented("Teradata manual on error responses in ANSI mode"), "In ANSI mode an Error undoes only its request.";
        BTEQ_LOGOFF: Documented("BTEQ Reference, REPEAT"), "Work that is not committed is rolled back at logoff.";
        BTEQ_RETRY: Documented("BTEQ Reference, RETRY"), "RETRY resends the one request that met a deadlock or a restart, and not what was undone before it.";
        BTEQ_LOST_REPLY: Assumed, "A lost reply reaches BTEQ as 2825, which it retries, and not as 2826, which it does not. The resubmission warning is unconfirmed.";
        BTEQ_PACK_MAXIMUM: Documented("BTEQ Reference, PACK"), "PACK is a ceiling. The request buffer and the database can lower it.";
        BTEQ_PACK_LIMITS: Assumed, "The database takes 16,383 records in a request, and a record fills its length plus 2 bytes a field of the buffer. The two warnings about this are our own words.";
        BTEQ_REPEAT_STOP: Assumed, "REPEATSTOP ends the load after the first pack with a reject, resubmissions included. Its ET or COMMIT is still sent.";
        BTEQ_EXIT_CODE: Assumed, "The exit code is 8 after any data error, or other Failure that was not retried, and otherwise 0.";
        BTEQ_VARTEXT: Documented("BTEQ Reference, IMPORT and VARTEXT"), "VARTEXT knows no quotes and binds by position. Without REPEAT, a request runs once.";
        BTEQ_CHARACTER_SET: Documented("BTEQ Reference, Encoding Options"), "A file is read in the session character set, which is ASCII by default.";
        BTEQ_READER_ASSUMPTIONS: Assumed, "An empty line is a record with one NULL field. On Unix the CR of a CRLF stays in the last field. In an ASCII session each byte is one character. In a Unicode session a byte order mark is skipped, and an invalid byte is 6705.";
        BTEQ_STATUS: Documented("BTEQ Reference, status values and return codes"), "After a repeat, ERRORCODE is that of the last request only. ERRORLEVEL is the worst severity so far, and is the exit code unless QUIT gives another.";
        BTEQ_SCRIPT_ASSUMPTIONS: Assumed, "A field longer than its USING variable is 2673. A statement error leaves ERRORCODE 0, ACTIVITYCOUNT counts a pack's accepted records, and MAXERROR is tested after a whole repeat. A script starts logged on.";
        BTEQ_RUN: Documented("BTEQ Reference, RUN"), "Run files chain and do not nest: at the end of one, BTEQ returns to the script. SKIP leaves out a run file's first lines.";
        BTEQ_RUN_ASSUMPTIONS: Assumed, "A GOTO in a run file continues its search in the script. A missing file whose name suggests credentials only logs on. A dash at the end of a command continues it, and an asterisk at the start of a line opens a comment.";
        BTEQ_EXPORT: Documented("BTEQ Reference, EXPORT and WIDTH"), "DATA and INDICDATA records are binary, and a report's lines end as the client's do. DATA under RECORDMODE OFF is text without a heading. RESET restores WIDTH. A report has blanks for control characters.";
        BTEQ_EXPORT_ASSUMPTIONS: Assumed, "An exported file does not exist before the job, and each export appends to it. Without indicators, NULL is zero or blank. A request that fails exports nothing.";
        BTEQ_REPORT_LAYOUT: Assumed, "A report's column is as wide as its format or title. Lines are truncated to 75 characters and lose trailing blanks, the separator is two blanks, and NULL is `?`. Without titles there is no heading. A DATE without a format is YY/MM/DD.";
        BTEQ_TERMINATOR: Documented("BTEQ Reference, Terminating Semicolon Recognition"), "BTEQ sends a request when it finds its terminating semicolon.";
        BTEQ_MISSING_IMPORT: Assumed, "A USING request without an IMPORT fails, with severity 8.";
        BTEQ_MACRO_BODY: Assumed, "A semicolon inside the body of a macro or trigger does not end the request.";
        BTEQ_SESSIONS: Assumed, "Several sessions differ from one only in the order of an import's records, and in having their own transactions and temporary tables.";
        BTEQ_LOG: INDEPENDENCE, "The log's lines for records, statement errors, resubmissions and totals.";
        BTEQ_LOG_ASSUMPTIONS: Assumed, "A failed pack lists each of its records as rejected. Record numbers count skipped records. The lines for BT, ET, ROLLBACK and DROP TABLE.";
    }
}
