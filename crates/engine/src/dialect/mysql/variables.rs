//! The system variables that decide what a load does.

use super::charsets::{DEFAULT_COLLATION_NAME, find_default_collation, get_character_set_name, normalize_name};
use crate::catalog::{DatabaseError, SessionState, VariableRules, Warning};
use crate::sql::warnings::add_warning;
use crate::types::{StrictTables, Value, WriteSettings};

pub static RULES: VariableRules = VariableRules { find_default, assign };

const DEFAULT_SQL_MODE: &str = "ONLY_FULL_GROUP_BY,STRICT_TRANS_TABLES,NO_ZERO_IN_DATE,NO_ZERO_DATE,ERROR_FOR_DIVISION_BY_ZERO,NO_ENGINE_SUBSTITUTION";

/// Each flag of `sql_mode` in the server's order, and whether it is simulated.
const SQL_MODE_FLAGS: &[(&str, bool)] = &[
    ("REAL_AS_FLOAT", false),
    ("PIPES_AS_CONCAT", false),
    ("ANSI_QUOTES", false),
    ("IGNORE_SPACE", true),
    ("ONLY_FULL_GROUP_BY", true),
    ("NO_UNSIGNED_SUBTRACTION", false),
    ("NO_DIR_IN_CREATE", true),
    ("ANSI", false),
    ("NO_AUTO_VALUE_ON_ZERO", true),
    ("NO_BACKSLASH_ESCAPES", false),
    ("STRICT_TRANS_TABLES", true),
    ("STRICT_ALL_TABLES", true),
    ("NO_ZERO_IN_DATE", true),
    ("NO_ZERO_DATE", true),
    ("ALLOW_INVALID_DATES", true),
    ("ERROR_FOR_DIVISION_BY_ZERO", true),
    ("TRADITIONAL", true),
    ("HIGH_NOT_PRECEDENCE", false),
    ("NO_ENGINE_SUBSTITUTION", true),
    ("PAD_CHAR_TO_FULL_LENGTH", false),
    ("TIME_TRUNCATE_FRACTIONAL", true),
];

const TRADITIONAL_FLAGS: &str = "STRICT_TRANS_TABLES,STRICT_ALL_TABLES,NO_ZERO_IN_DATE,NO_ZERO_DATE,ERROR_FOR_DIVISION_BY_ZERO,NO_ENGINE_SUBSTITUTION";

/// The variables whose values cannot change which rows are stored, by the start of their names.
const INERT_PREFIXES: &[&str] = &[
    "big_tables",
    "binlog_",
    "bulk_insert_",
    "character_set_results",
    "character_set_filesystem",
    "connect_timeout",
    "cte_max",
    "event_scheduler",
    "general_log",
    "group_concat_max_len",
    "gtid_purged",
    "information_schema_",
    "innodb_buffer",
    "innodb_flush",
    "innodb_io",
    "innodb_lock_wait",
    "innodb_log",
    "innodb_redo",
    "innodb_stats",
    "innodb_doublewrite",
    "interactive_timeout",
    "join_buffer",
    "key_buffer",
    "lc_messages",
    "lock_wait",
    "long_query",
    "max_allowed_packet",
    "max_connections",
    "max_error_count",
    "max_heap",
    "myisam_",
    "net_",
    "optimizer_",
    "profiling",
    "read_buffer",
    "read_rnd",
    "slow_query",
    "sort_buffer",
    "sql_big_selects",
    "sql_quote",
    "sql_warnings",
    "sync_binlog",
    "tmp_table",
    "transaction_isolation",
    "wait_timeout",
];

/// The variables that are 0 or 1, with their defaults.
const SWITCHES: &[(&str, i64)] = &[
    ("autocommit", 1),
    ("foreign_key_checks", 1),
    ("local_infile", 1),
    ("log_bin_trust_function_creators", 0),
    ("sql_log_bin", 1),
    ("sql_notes", 1),
    ("sql_safe_updates", 0),
    ("unique_checks", 1),
];

/// The variables whose global value applies to the session at once.
const GLOBAL_VARIABLES: &[&str] = &["local_infile", "log_bin_trust_function_creators"];

/// The variables of earlier servers that old scripts still set.
const REMOVED_VARIABLES: &[&str] = &[
    "storage_engine",
    "table_type",
    "tx_isolation",
    "tx_read_only",
    "query_cache_size",
    "query_cache_type",
    "innodb_file_format",
    "innodb_large_prefix",
];

/// The prefix of a name that SET GLOBAL assigns.
pub const GLOBAL_PREFIX: &str = "@@global.";

fn find_default(name: &str) -> Option<Value<'static>> {
    let name = name.trim_prefix(GLOBAL_PREFIX).trim_prefix("@@");
    if let Some(&(_, default)) = SWITCHES.iter().find(|(switch, _)| *switch == name) {
        return Some(Value::Integer(default));
    }
    Some(match name {
        "sql_mode" => Value::from_text(DEFAULT_SQL_MODE),
        "time_zone" => Value::from_text("SYSTEM"),
        "default_storage_engine" => Value::from_text("InnoDB"),
        "last_insert_id" => Value::Integer(0),
        "auto_increment_increment" | "auto_increment_offset" => Value::Integer(1),
        "character_set_client" | "character_set_connection" | "character_set_results" => Value::from_text("utf8mb4"),
        "collation_connection" => Value::from_text(DEFAULT_COLLATION_NAME),
        _ => return None,
    })
}

fn build_value_error(name: &str, value: &str) -> DatabaseError {
    DatabaseError::new("1231", format!("Variable '{name}' can't be set to the value of '{value}'"))
}

fn assign(state: &mut SessionState, variable: &str, value: Option<Value<'static>>) -> Result<bool, DatabaseError> {
    let name = variable.trim_prefix(GLOBAL_PREFIX).trim_prefix("@@");
    let is_global = variable.starts_with(GLOBAL_PREFIX);
    if REMOVED_VARIABLES.contains(&name) {
        return Err(DatabaseError::new("1193", format!("Unknown system variable '{name}'")));
    }
    if GLOBAL_VARIABLES.contains(&name) && !is_global {
        return Err(DatabaseError::new(
            "1229",
            format!("Variable '{name}' is a GLOBAL variable and should be set with SET GLOBAL"),
        ));
    }
    if name == "max_allowed_packet" && !is_global {
        return Err(DatabaseError::new(
            "1621",
            format!("SESSION variable '{name}' is read-only. Use SET GLOBAL to assign the value"),
        ));
    }
    let mut value = value.or_else(|| find_default(variable)).unwrap_or_default();
    if INERT_PREFIXES.iter().any(|prefix| name.starts_with(prefix)) {
        state.variables.insert(variable.to_owned(), value);
        return Ok(true);
    }
    // It applies to later sessions.
    if is_global && !GLOBAL_VARIABLES.contains(&name) {
        return Ok(false);
    }
    let text = value.to_string();
    if value.is_null() && find_default(variable).is_some() {
        return Err(build_value_error(name, "NULL"));
    }
    if SWITCHES.iter().any(|(switch, _)| *switch == name) {
        value = Value::Integer(match (&value, text.to_ascii_uppercase().as_str()) {
            (Value::Integer(0), _) | (_, "OFF" | "FALSE") => 0,
            (Value::Integer(1), _) | (_, "ON" | "TRUE") => 1,
            _ => return Err(build_value_error(name, &text)),
        });
    }
    let is_on = value == Value::Integer(1);
    let mut is_simulated = true;
    match name {
        "autocommit" => state.is_autocommit_off = !is_on,
        "foreign_key_checks" => state.skips_foreign_keys = !is_on,
        "local_infile" => is_simulated = is_on,
        // Without the checks, a secondary index may still detect a duplicate, as it does in a table that fits in memory.
        "unique_checks" | "sql_notes" | "sql_log_bin" | "log_bin_trust_function_creators" | "last_insert_id" => {}
        "sql_mode" => {
            let flags = parse_sql_mode(if value == Value::Integer(0) { "" } else { &text })?;
            is_simulated = flags.iter().all(|(_, is_simulated)| *is_simulated);
            let names = Vec::from_iter(flags.iter().map(|(name, _)| *name));
            state.write_settings = Some(build_write_settings(&names));
            value = Value::from_text(names.join(","));
        }
        "time_zone" => is_simulated = matches!(text.to_ascii_uppercase().as_str(), "SYSTEM" | "+00:00" | "+0:00"),
        "character_set_client" => state.has_legacy_character_set = !find_default_collation(&text)?.starts_with("utf8"),
        "character_set_connection" => drop(find_default_collation(&text)?),
        "collation_connection" => drop(find_default_collation(get_character_set_name(&normalize_name(&text)))?),
        _ => {
            is_simulated = find_default(variable).is_some_and(|default| default.to_string().eq_ignore_ascii_case(&text))
        }
    }
    state.variables.insert(format!("@@{name}"), value);
    Ok(is_simulated)
}

fn parse_sql_mode(text: &str) -> Result<Vec<(&'static str, bool)>, DatabaseError> {
    let mut names = Vec::from_iter(text.trim_end().split(',').filter(|name| !name.is_empty()));
    if let Some(unknown) =
        names.iter().find(|name| !SQL_MODE_FLAGS.iter().any(|(flag, _)| flag.eq_ignore_ascii_case(name)))
    {
        return Err(build_value_error("sql_mode", unknown));
    }
    if names.iter().any(|name| name.eq_ignore_ascii_case("TRADITIONAL")) {
        names.extend(TRADITIONAL_FLAGS.split(','));
    }
    Ok(SQL_MODE_FLAGS
        .iter()
        .copied()
        .filter(|(flag, _)| names.iter().any(|name| flag.eq_ignore_ascii_case(name)))
        .collect())
}

fn build_write_settings(flags: &[&str]) -> WriteSettings {
    let has_flag = |flag: &str| flags.contains(&flag);
    let strictness = match has_flag("STRICT_ALL_TABLES") {
        true => StrictTables::All,
        false if has_flag("STRICT_TRANS_TABLES") => StrictTables::Transactional,
        false => StrictTables::None,
    };
    let companions = ["NO_ZERO_DATE", "NO_ZERO_IN_DATE", "ERROR_FOR_DIVISION_BY_ZERO"].map(has_flag);
    if companions != [strictness != StrictTables::None; 3] {
        let text = "'NO_ZERO_DATE', 'NO_ZERO_IN_DATE' and 'ERROR_FOR_DIVISION_BY_ZERO' sql modes should be used with strict mode. \
                    They will be merged with strict mode in a future release.";
        add_warning(|| Warning::from_error(DatabaseError::new("3135", text)));
    }
    WriteSettings {
        strictness,
        numbers_zero: !has_flag("NO_AUTO_VALUE_ON_ZERO"),
        allows_zero_date: !has_flag("NO_ZERO_DATE"),
        allows_zero_in_date: !has_flag("NO_ZERO_IN_DATE"),
        allows_invalid_dates: has_flag("ALLOW_INVALID_DATES"),
        truncates_seconds: has_flag("TIME_TRUNCATE_FRACTIONAL"),
        reports_division_by_zero: has_flag("ERROR_FOR_DIVISION_BY_ZERO"),
        allows_ungrouped_columns: !has_flag("ONLY_FULL_GROUP_BY"),
    }
}
