//! The `.BEGIN MLOAD` command.

use super::MultiLoad;
use crate::Result;
use crate::dialect::teradata::LoadProtocol;
use crate::loaders::common::teradata_cursor::Cursor;
use crate::loaders::common::teradata_load::{BulkTask, TargetTables};
use crate::loaders::common::teradata_script::{Program, Task, parse_error_limit, skip_session_option};
use crate::sql::TableName;

const MAX_TABLE_COUNT: usize = 5;
/// A smaller CHECKPOINT is in minutes.
const MIN_CHECKPOINT_RECORDS: u32 = 60;
const OPTIONS: [&str; 10] = [
    "WORKTABLES",
    "ERRORTABLES",
    "ERRLIMIT",
    "CHECKPOINT",
    "SESSIONS",
    "AMPCHECK",
    "TABLEWAIT",
    "TENACITY",
    "SLEEP",
    "NOTIFY",
];

pub(super) fn parse_begin(cursor: &mut Cursor<'_>, log_table: &TableName, _job_name: Option<&str>) -> Result<Task> {
    let is_delete = cursor.consume_one_of(&[("IMPORT", false), ("DELETE", true)]) == Some(true);
    cursor.expect_keywords("MLOAD")?;
    cursor.consume_any(&["TABLES", "TABLE"]).ok_or_else(|| cursor.build_syntax_error("`TABLES`"))?;
    let mut tables = vec![build_default_tables(cursor.parse_table_name()?)];
    while cursor.consume_keywords(",") {
        if tables.len() == MAX_TABLE_COUNT {
            return Err(cursor.build_error(format!("A task may have at most {MAX_TABLE_COUNT} target tables.")));
        }
        tables.push(build_default_tables(cursor.parse_table_name()?));
    }
    let mut task = BulkTask::new(LoadProtocol::MultiLoad, MultiLoad::NAME, tables);
    task.log_table = Some(log_table.clone());
    task.shares_log_table = true;
    while !cursor.is_at_end() {
        parse_option(cursor, &mut task)?;
    }
    Ok(if is_delete { Task::Delete(Vec::new()) } else { Task::Bulk(task) })
}

fn build_default_tables(target: TableName) -> TargetTables {
    let add_prefix = |prefix: &str| TableName { name: format!("{prefix}_{}", target.name), ..target.clone() };
    TargetTables {
        work: Some(add_prefix("WT")),
        errors: add_prefix("ET"),
        violations: add_prefix("UV"),
        target: target.clone(),
    }
}

fn parse_option(cursor: &mut Cursor<'_>, task: &mut BulkTask) -> Result<()> {
    if cursor.consume_keywords("WORKTABLES") {
        parse_table_list(cursor, &mut task.tables, |cursor, tables| {
            tables.work = Some(cursor.parse_table_name()?);
            Ok(())
        })?;
    } else if cursor.consume_keywords("ERRORTABLES") {
        parse_table_list(cursor, &mut task.tables, |cursor, tables| {
            tables.errors = cursor.parse_table_name()?;
            if !cursor.is_at_end() && cursor.peek() != "," && !cursor.peek_any(&OPTIONS) {
                tables.violations = cursor.parse_table_name()?;
            }
            Ok(())
        })?;
    } else if cursor.consume_keywords("ERRLIMIT") {
        task.error_limit = parse_error_limit(cursor)?;
    } else if cursor.consume_keywords("CHECKPOINT") {
        task.checkpoint_interval = Some(cursor.parse_integer()?).filter(|&interval| interval >= MIN_CHECKPOINT_RECORDS);
    } else if cursor.consume_keywords("SESSIONS") {
        while cursor.consume_keywords("*") || cursor.consume_integer().is_some() {}
    } else if cursor.consume_any(&["AMPCHECK", "TABLEWAIT"]) {
        cursor.parse_name("the option's value")?;
    } else {
        skip_session_option(cursor)?;
    }
    Ok(())
}

/// Parses a comma-separated list that has at most one entry for each of `tables`.
fn parse_table_list(
    cursor: &mut Cursor<'_>,
    tables: &mut [TargetTables],
    parse_entry: impl Fn(&mut Cursor<'_>, &mut TargetTables) -> Result<()>,
) -> Result<()> {
    for entry in tables {
        parse_entry(cursor, entry)?;
        if !cursor.consume_keywords(",") {
            return Ok(());
        }
    }
    Err(cursor.build_error(
        "This list has more entries than TABLES. One target's two error tables have no comma between them.",
    ))
}
