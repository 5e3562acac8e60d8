//! The rules that the FastLoad simulation follows, with the evidence for each.

use crate::rules::Evidence::{Assumed, Documented};
use crate::rules::define_rules;

define_rules! {
    "FastLoad", sort_key = 62 {
        FASTLOAD_RECORD: Documented("Teradata FastLoad Reference, RECORD"), "RECORD m THRU n is inclusive and counts from 1.";
        FASTLOAD_ERROR_LIMIT: Documented("Teradata FastLoad Reference, ERRLIMIT"), "ERRLIMIT is 1,000,000 by default, counts error table 1 only, and stops the job when it is reached.";
        FASTLOAD_NULLIF: Documented("Teradata FastLoad Reference, DEFINE"), "NULLIF = value stores NULL for that value. Without SET RECORD, a file is in a binary format.";
        FASTLOAD_PAUSE: Documented("Teradata FastLoad Reference, LOGOFF"), "LOGOFF without END LOADING pauses the job with return code 4.";
        FASTLOAD_RESTART: Assumed, "A job whose table is still locked continues it: after a pause with its own file, and after a failure from the last checkpoint.";
        FASTLOAD_SQL: Assumed, "Dropping a missing table is reported, and the job continues. Any other SQL error ends it.";
        FASTLOAD_RETURN_CODES: Assumed, "Error rows alone leave the return code 0. A user error gives 8. A database error, a reader error and the error limit give 12.";
        FASTLOAD_LOG: Assumed, "The totals and the closing lines follow real logs. The other lines, and the errors for a table that cannot be loaded, are unconfirmed.";
    }
}
