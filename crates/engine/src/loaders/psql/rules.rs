//! The rules that the psql simulation follows, with the evidence for each.

use crate::rules::Evidence::Assumed;
use crate::rules::{POSTGRESQL, define_rules};

define_rules! {
    "psql", sort_key = 100 {
        PSQL_EXIT_CODE: POSTGRESQL, "psql exits 0 whatever fails, unless ON_ERROR_STOP ends it at the first error with 3.";
        PSQL_SAVEPOINTS: POSTGRESQL, "ON_ERROR_ROLLBACK confines an error in a block to its own statement.";
        PSQL_DEADLOCK: POSTGRESQL, "A deadlock is an error like any other: under ON_ERROR_ROLLBACK it loses only its statement.";
        PSQL_COPY_IGNORE: POSTGRESQL, "ON_ERROR ignore skips only values that cannot be converted. A wrong field count or a broken constraint still fails the whole COPY.";
        PSQL_REJECT_LIMIT: POSTGRESQL, "REJECT_LIMIT n tolerates n skipped records. One more fails the whole COPY.";
        PSQL_COPY_LINES: POSTGRESQL, "COPY takes every line for a record, and allows only the first line's terminator.";
        PSQL_NUL_BYTE: POSTGRESQL, "psql's \\copy drops the rest of a line after a NUL byte, with its line feed. COPY from a server file rejects the byte.";
        PSQL_UPSERT: POSTGRESQL, "An upsert fails with 21000 if one statement holds the same key twice.";
        PSQL_FOREIGN_KEYS: POSTGRESQL, "Foreign keys are checked when the statement ends, so a row may refer to a later one.";
        PSQL_DDL: POSTGRESQL, "TRUNCATE, DROP and CREATE in a block are undone with it.";
        PSQL_UPDATE_BATCH: Assumed, "A pack of updates or deletes is one statement that applies its records in order.";
    }
}
