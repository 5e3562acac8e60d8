//! PostgreSQL's rules and errors for queries.

use super::input::format_type_name;
use crate::catalog::{CALL_ARGUMENTS, DatabaseError, QueryError, QueryRules};

pub static QUERY_RULES: QueryRules = QueryRules {
    is_strictly_typed: true,
    sorts_nulls_low: false,
    has_global_aliases: false,
    has_late_aliases: false,
    joins_unlisted_tables: false,
    has_first_branch_types: false,
    has_exact_aggregates: true,
    has_running_default_frame: true,
    groups_by_primary_key: true,
    rejects_repeated_update: false,
    row_id_column: Some("ctid"),
    built_in_columns: &[
        "ctid",
        "xmin",
        "xmax",
        "cmin",
        "cmax",
        "tableoid",
        "current_schema",
        "current_catalog",
        "current_role",
        "session_user",
        "system_user",
        "localtime",
        "rownum",
        "sysdate",
    ],
    read_catalog_view: |_, _| None,
    format_error,
};

fn format_error(error: &QueryError) -> Option<DatabaseError> {
    let (code, text) = match error {
        // These name the two versions of a row in RETURNING.
        QueryError::UnknownTable(table) if table == "old" || table == "new" => return None,
        QueryError::UnknownTable(table) => ("42P01", format!("missing FROM-clause entry for table \"{table}\"")),
        QueryError::UnknownColumn { table, name } => ("42703", format!("column {table}.{name} does not exist")),
        QueryError::UnknownUsingColumn { name, side } => {
            ("42703", format!("column \"{name}\" specified in USING clause does not exist in {side} table"))
        }
        QueryError::UnknownWindow(name) => ("42704", format!("window \"{name}\" does not exist")),
        QueryError::AmbiguousColumn(name) => ("42702", format!("column reference \"{name}\" is ambiguous")),
        QueryError::DuplicateAlias(name) => ("42712", format!("table name \"{name}\" specified more than once")),
        QueryError::TooManyAliases { table, available_count, count } => (
            "42P10",
            format!("table \"{table}\" has {available_count} columns available but {count} columns specified"),
        ),
        QueryError::UngroupedColumn { table, name, is_in_subquery: true } => {
            ("42803", format!("subquery uses ungrouped column \"{table}.{name}\" from outer query"))
        }
        QueryError::MisplacedCall { is_window: false, clause: CALL_ARGUMENTS } => {
            ("42803", "aggregate function calls cannot be nested".into())
        }
        QueryError::UngroupedColumn { table, name, .. } => (
            "42803",
            format!("column \"{table}.{name}\" must appear in the GROUP BY clause or be used in an aggregate function"),
        ),
        QueryError::MisplacedCall { is_window: true, clause } => {
            ("42P20", format!("window functions are not allowed in {clause}"))
        }
        QueryError::MisplacedCall { clause, .. } => {
            ("42803", format!("aggregate functions are not allowed in {clause}"))
        }
        QueryError::NoSuchAggregate { name, data_type } => {
            let type_name = format_type_name(&data_type.remove_limits());
            return Some(build_undefined_function_error(format!("function {name}({type_name}) does not exist")));
        }
        QueryError::NoCommonType(message) => ("42804", message.clone()),
        QueryError::UndefinedOperator(message) => return Some(build_undefined_function_error(message.clone())),
        QueryError::NotBoolean { clause, data_type } => {
            ("42804", format!("argument of {clause} must be type boolean, not type {}", format_type_name(data_type)))
        }
        QueryError::PositionOutOfRange { clause, position } => {
            ("42P10", format!("{clause} position {position} is not in select list"))
        }
        QueryError::SortKeyNotSelected => {
            ("42P10", "for SELECT DISTINCT, ORDER BY expressions must appear in select list".into())
        }
        QueryError::DistinctOnMismatch => {
            ("42P10", "SELECT DISTINCT ON expressions must match initial ORDER BY expressions".into())
        }
        QueryError::SubqueryColumnCount { is_scalar: true, .. } => {
            ("42601", "subquery must return only one column".into())
        }
        QueryError::SubqueryColumnCount { has_too_many, .. } => {
            ("42601", format!("subquery has too {} columns", if *has_too_many { "many" } else { "few" }))
        }
        QueryError::TooManyRows => ("21000", "more than one row returned by a subquery used as an expression".into()),
        QueryError::SetOperationColumnCount("VALUES") => ("42601", "VALUES lists must all be the same length".into()),
        QueryError::SetOperationColumnCount(keyword) => {
            ("42601", format!("each {keyword} query must have the same number of columns"))
        }
        QueryError::TypeMismatch { keyword, types } => {
            let [left, right] = types.each_ref().map(format_type_name);
            ("42804", format!("{keyword} types {left} and {right} cannot be matched"))
        }
        QueryError::AssignmentMismatch { column, types } => {
            let [expected, actual] = types.each_ref().map(format_type_name);
            let text = format!("column \"{column}\" is of type {expected} but expression is of type {actual}");
            let hint = Some("You will need to rewrite or cast the expression.".into());
            return Some(DatabaseError { hint, ..DatabaseError::new("42804", text) });
        }
        QueryError::DuplicateAssignment(column) => {
            ("42601", format!("multiple assignments to same column \"{column}\""))
        }
        QueryError::NegativeCount("LIMIT") => ("2201W", "LIMIT must not be negative".into()),
        QueryError::NegativeCount(clause) => ("2201X", format!("{clause} must not be negative")),
        QueryError::ZeroStep => ("22023", "step size cannot equal zero".into()),
        QueryError::ConflictTargetRequired => {
            ("42601", "ON CONFLICT DO UPDATE requires inference specification or constraint name".into())
        }
        QueryError::NoConflictKey => {
            ("42P10", "there is no unique or exclusion constraint matching the ON CONFLICT specification".into())
        }
        QueryError::IncompletePrimaryIndex | QueryError::IntoRowCount(_) => return None,
        QueryError::UnreachableClause => {
            ("42601", "unreachable WHEN clause specified after unconditional WHEN clause".into())
        }
        QueryError::RowAffectedTwice("MERGE") => ("21000", "MERGE command cannot affect row a second time".into()),
        QueryError::RowAffectedTwice(_) => {
            let error = DatabaseError::new("21000", "ON CONFLICT DO UPDATE command cannot affect row a second time");
            let hint =
                "Ensure that no rows proposed for insertion within the same command have duplicate constrained values.";
            return Some(DatabaseError { hint: Some(hint.into()), ..error });
        }
    };
    Some(DatabaseError::new(code, text))
}

/// `message` starts with `function` or `operator`.
fn build_undefined_function_error(message: String) -> DatabaseError {
    let kind = if message.starts_with("operator") { "operator" } else { "function" };
    let hint =
        format!("No {kind} matches the given name and argument types. You might need to add explicit type casts.");
    DatabaseError { hint: Some(hint), ..DatabaseError::new("42883", message) }
}
