//! The rules that the Spring Batch simulation follows, with the evidence for each.

use crate::rules::Evidence::{Assumed, Documented};
use crate::rules::{Evidence, define_rules};

const SPRING: Evidence = Documented("Spring Batch reference, Configuring Skip Logic, and its source");
const SOURCE: Evidence = Documented("Spring Batch 6.1's source");

define_rules! {
    "Spring Batch", sort_key = 120 {
        SPRING_LINES: SOURCE, "Each line is a record, even inside quotes, and one that starts with # is a comment. A blank line has no tokens. An invalid byte becomes U+FFFD.";
        SPRING_TOKENS: SOURCE, "A token loses its quotes only if it starts and ends with one. Its value is trimmed, and an empty one is an empty string.";
        SPRING_READ_SKIP: SOURCE, "A record with the wrong token count, or with a value that cannot be mapped, is skipped while reading. It counts towards the chunk size, and causes no rollback.";
        SPRING_MAPPING: Assumed, "A number, date, time or boolean can be mapped if PostgreSQL accepts its text. An empty token is NULL in any column but a text column.";
        SPRING_SCAN: SPRING, "A chunk is one transaction. After a write error it is rolled back, and each of its items is written in a transaction of its own.";
        SPRING_ASSERT_UPDATES: SOURCE, "An update or delete that matches no row is a write error.";
        SPRING_SKIP_LIMIT: SPRING, "Read and write errors are skipped, by default up to 10 together. The next fails the step.";
        SPRING_FAULTS: Assumed, "The error of every bad record is skippable, and no fault is skipped or retried. A failed step exits 1. The log is our own, but for the exceptions' messages.";
    }
}
