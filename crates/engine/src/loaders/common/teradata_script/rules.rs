//! The rules that the scripts of all three utilities follow, with the evidence for each.

use crate::rules::Evidence::{Assumed, Documented};
use crate::rules::define_rules;

define_rules! {
    "Teradata: load utilities", sort_key = 58 {
        UTILITY_FORMATS: Documented("Teradata FastLoad Reference, SET RECORD; MultiLoad Reference, IMPORT"), "VARTEXT takes only VARCHAR fields, and its delimiter is | by default. TEXT has fixed-width fields and one record to a line. UNFORMATTED has no record terminator.";
        UTILITY_VARTEXT: Assumed, "In VARTEXT, an empty field is NULL, quotes are data without QUOTE, too few fields are a reader error, and extra fields are dropped.";
        UTILITY_NOSTOP: Documented("Teradata MultiLoad Reference, IMPORT"), "A reader error ends the job, unless VARTEXT has NOSTOP.";
        UTILITY_LENGTH: Assumed, "A fixed-width record of the wrong length is a reader error. MultiLoad and TPump drop the text after a TEXT record's last field.";
        UTILITY_DATEFORM: Assumed, "DATEFORM ANSIDATE makes a DATE field ten characters, and sets the session's DATEFORM. A field is still parsed under its column's FORMAT.";
        UTILITY_SQL: Documented("Teradata MultiLoad Reference; Parallel Data Pump Reference"), "In MultiLoad and TPump, SQL that fails outside a task does not stop the job. &SYSRC holds its code.";
        UTILITY_VARIABLES: Assumed, "A period ends a variable's name and is consumed. An undefined variable in quotes stays as it is. .IF compares text case-sensitively.";
        UTILITY_SCRIPT_RESTART: Assumed, "A MultiLoad or TPump job whose log table exists skips the SQL and tasks that it has completed, except DATABASE. A changed script is refused.";
        UTILITY_LOGOFF: Documented("Teradata Parallel Data Pump Reference, LOGOFF"), ".LOGOFF n returns the greater of n and the job's own code.";
    }
}
