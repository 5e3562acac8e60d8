//! The rules that the pgloader simulation follows, with the evidence for each.

use crate::rules::Evidence::{Assumed, Documented, Tested};
use crate::rules::{Evidence, define_rules};

const PGLOADER: Evidence = Tested("Debian's pgloader 3.6.9");
const SOURCE: Evidence = Documented("pgloader 3.6.9's source");

define_rules! {
    "pgloader", sort_key = 110 {
        PGLOADER_FIELDS: PGLOADER, "Blanks around an unquoted field are trimmed, and an empty one is NULL. A quote opens a quoted part anywhere in a field. Only LF ends a record, and blank lines are skipped.";
        PGLOADER_FIELD_COUNT: PGLOADER, "Missing fields are NULL, and extra fields are dropped.";
        PGLOADER_READ_ERROR: PGLOADER, "Text after a closing quote, a quote that never closes or an invalid byte ends the file. The records before it are loaded, and the exit code is 0.";
        PGLOADER_RETRY: PGLOADER, "When a batch fails, the records before the bad one are sent and committed, that one is rejected, and all the rest are tried again. The exit code is 0.";
        PGLOADER_FOREIGN_KEYS: PGLOADER, "A foreign key's error names no line. As the first error of a batch, it starts a row-by-row retry that loses the record after each stored one. As a later error, it loses the rest of the batch.";
        PGLOADER_SUMMARY: PGLOADER, "The summary counts each rejected record twice, and a batch whose retry failed as errors only.";
        PGLOADER_STOP: PGLOADER, "Under `on error stop` the file is one COPY, so one bad record loses all. The exit code is 0.";
        PGLOADER_BLOCKS: PGLOADER, "A BEFORE LOAD or AFTER LOAD block is one transaction. An error in it ends pgloader with exit code 1. AFTER LOAD runs even if the load fails.";
        PGLOADER_ESCAPE: PGLOADER, "`fields escaped by` the quote character makes every quote data, so no field is enclosed.";
        PGLOADER_BATCH: SOURCE, "A batch is one COPY and one transaction, of 20 MB or 25,000 rows. Real batches vary at random from 70% to 130% of that row count.";
        PGLOADER_DEADLOCK: SOURCE, "A deadlock loses its batch, which the summary counts as loaded. The load goes on, and the exit code is 0.";
        PGLOADER_RECONNECT: SOURCE, "After a lost TCP connection it reconnects and sends the batch again, even if that was committed.";
        PGLOADER_DATABASE_FULL: Assumed, "A full database fails each COPY at its first line, so every record from that batch on is rejected. The exit code is 0.";
    }
}
