//! MySQL's rules, with their evidence.

use crate::rules::Evidence::{self, Assumed, Tested};
use crate::rules::{Rule, define_rules};
use crate::types::{DataType, ViolationKind};

pub const MYSQL: Evidence = Tested("MySQL 9.6");

define_rules! {
    "MySQL: the server", sort_key = 200 {
        MYSQL_STRICT: MYSQL, "By default a value that does not fit its column fails the statement, and InnoDB undoes all of it. The transaction stays open.";
        MYSQL_ADJUSTED_VALUES: MYSQL, "Under IGNORE, LOCAL or a sql_mode that is not strict, a bad number becomes 0 or its valid start, one out of range the nearest limit, a bad date 0000-00-00, and NULL in a NOT NULL column the type's zero. Decimals and seconds are always rounded.";
        MYSQL_ADJUSTED_TEXT: MYSQL, "Under IGNORE, LOCAL or a sql_mode that is not strict, text is cut at its column's length or at an invalid byte, and a character that the column lacks becomes ?.";
        MYSQL_JSON: MYSQL, "Invalid JSON fails the statement in every mode.";
        MYSQL_KEYS: MYSQL, "The default collation ignores case and accents in a key. Collations other than the _0900_ ones also ignore trailing spaces. Any number of rows may have NULL in a unique column.";
        MYSQL_CONSTRAINTS: MYSQL, "CHECK constraints, unique keys and foreign keys are checked after each row. IGNORE skips a row that violates one. Enabling FOREIGN_KEY_CHECKS checks no existing row.";
        MYSQL_AUTO_INCREMENT: MYSQL, "NULL generates an AUTO_INCREMENT value, as does 0 without NO_AUTO_VALUE_ON_ZERO. A larger explicit value advances the counter. Rollbacks and unused reservations leave gaps.";
        MYSQL_IMPLICIT_COMMIT: MYSQL, "DDL, TRUNCATE, BEGIN and LOCK TABLES commit the open transaction, even if they then fail.";
        MYSQL_MYISAM: MYSQL, "MyISAM has no rollback and no foreign keys. By default it rejects a bad value only in a statement's first row, and adjusts any later one.";
        MYSQL_INITIAL_DATABASE: Assumed, "A job starts in an empty database. If it names a database before it creates any, that is taken to be the one.";
        MYSQL_UNIQUE_CHECKS: Assumed, "UNIQUE_CHECKS = 0 lets no duplicate in, as is the case while a table fits in memory.";
    }
}

pub(super) fn find_violation_rule(kind: ViolationKind, _: Option<&DataType>) -> Option<&'static Rule> {
    Some(match kind {
        ViolationKind::InvalidValue => &MYSQL_JSON,
        ViolationKind::DuplicateKey => &MYSQL_KEYS,
        ViolationKind::Check | ViolationKind::ForeignKey | ViolationKind::StillReferenced => &MYSQL_CONSTRAINTS,
        _ => &MYSQL_STRICT,
    })
}
