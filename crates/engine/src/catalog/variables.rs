//! User variables and system variables, in a dialect whose SET assigns expressions and is not transactional.

use std::collections::BTreeMap;

use super::DatabaseError;
use crate::sql::TableLock;
use crate::types::{Value, WriteSettings};

/// The part of a session that no rollback restores.
#[derive(Debug, Clone, Default)]
pub struct SessionState {
    /// By name in lower case, which starts with `@` for a user variable and with `@@` for a system variable.
    pub variables: BTreeMap<String, Value<'static>>,
    /// `None` until a variable has changed them.
    pub write_settings: Option<WriteSettings>,
    pub skips_foreign_keys: bool,
    /// Whether a new transaction starts as soon as one ends.
    pub is_autocommit_off: bool,
    /// Whether the server reads statements in another character set than UTF-8.
    pub has_legacy_character_set: bool,
    /// The locks of LOCK TABLES. If there are any, a statement can use no other table.
    pub table_locks: Vec<TableLock>,
}

#[derive(Debug)]
pub struct VariableRules {
    /// Returns the initial value of a system variable, or `None` if it is not known.
    pub find_default: fn(&str) -> Option<Value<'static>>,
    /// Assigns a value, or the default for `None`, to a system variable. Returns whether its effect is simulated.
    pub assign: fn(&mut SessionState, &str, Option<Value<'static>>) -> Result<bool, DatabaseError>,
}
