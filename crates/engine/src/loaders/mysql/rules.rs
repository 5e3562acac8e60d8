//! The rules that the mysql simulation follows, with the evidence for each.

use crate::rules::Evidence::{self, Assumed, Documented, Tested};
use crate::rules::define_rules;

const MYSQL: Evidence = Tested("MySQL 9.6");

define_rules! {
    "mysql", sort_key = 115 {
        MYSQL_EXIT_CODE: MYSQL, "mysql exits 1 at the first error, which rolls back its open transaction. With --force it continues, and exits 0.";
        MYSQL_STATEMENT: MYSQL, "One bad value or duplicate key fails a strict statement, and InnoDB undoes all its rows.";
        MYSQL_LOCAL: MYSQL, "LOAD DATA LOCAL acts as if it had IGNORE, unless it has REPLACE: it adjusts bad values and skips rows that violate a constraint.";
        MYSQL_IGNORE: MYSQL, "IGNORE adjusts bad values, and skips duplicates, orphans and rows that violate a CHECK. Each is only a warning.";
        MYSQL_REPLACE: MYSQL, "REPLACE deletes every row that has one of the record's unique keys, and then inserts the record.";
        MYSQL_FIELD_COUNT: MYSQL, "A missing field gives its column NULL if that is its default, and otherwise the zero value. Extra fields are dropped.";
        MYSQL_READER: MYSQL, "A backslash escapes the next character even in CSV. A quote that is not followed by a terminator does not close its field.";
        MYSQL_COMMANDS: MYSQL, "From 9.4 on, mysql runs its own commands in a script, such as source, only with --commands. DELIMITER always works.";
        MYSQL_DEADLOCK: Documented("MySQL manual on InnoDB error handling"), "A deadlock rolls back the whole transaction. Under --force, later statements then commit one by one.";
        MYSQL_PARTIAL: Assumed, "A statement on a MyISAM table that is killed or fills the disk keeps the rows before that record.";
    }
}
