//! INSERT, REPLACE, UPDATE, DELETE and SELECT … INTO.

use super::expression::{PROPOSED_ROW, parse_column_reference};
use super::session::parse_variable_name;
use super::{parse_name, parse_table_name, reject_syntax, require_keywords};
use crate::Result;
use crate::sql::parser::Parser;
use crate::sql::{
    Alias, Assignment, Comparison, Condition, ConflictTarget, Expr, FromItem, Insertion, JOINED_TARGET, OnConflict,
    Operator, QueryExpr, ROW_ID_COLUMN, StatementKind, TableName, TableReference, Write, WriteBody,
};

pub fn parse_query_statement(parser: &mut Parser<'_>) -> Result<StatementKind> {
    let variable_names = if parser.peek_keywords("SELECT") { remove_into_clause(parser)? } else { Vec::new() };
    let query = parser.parse_query()?.into();
    parser.consume_keywords("LOCK IN SHARE MODE");
    Ok(if variable_names.is_empty() {
        StatementKind::Query(query)
    } else {
        StatementKind::SelectIntoVariables(query, variable_names)
    })
}

/// Takes INTO and its variables out of the statement, wherever they are, and returns their names.
fn remove_into_clause(parser: &mut Parser<'_>) -> Result<Vec<String>> {
    let start_index = parser.token_index;
    let mut names = Vec::new();
    if super::skip_statement(parser, &["INTO"]) {
        let clause_index = parser.token_index;
        parser.advance();
        let parse_variable = |parser: &mut Parser<'_>| {
            parse_variable_name(parser).ok_or_else(|| parser.build_unsupported_error("SELECT … INTO a file"))
        };
        names = parser.parse_comma_separated(parse_variable)?;
        parser.remove_tokens_since(clause_index);
    }
    parser.token_index = start_index;
    Ok(names)
}

pub fn parse_write(parser: &mut Parser<'_>) -> Result<Option<Write>> {
    let Some(command) =
        ["INSERT", "REPLACE", "UPDATE", "DELETE"].into_iter().find(|command| parser.consume_keywords(command))
    else {
        return Ok(None);
    };
    while parser.consume_any(&["LOW_PRIORITY", "HIGH_PRIORITY", "DELAYED", "QUICK"]) {}
    let ignores_errors = command != "REPLACE" && parser.consume_keywords("IGNORE");
    let (target, body) = match command {
        "UPDATE" => parse_update(parser)?,
        "DELETE" => parse_delete(parser)?,
        _ => parse_insert(parser, command == "REPLACE")?,
    };
    if parser.peek_any(&["ORDER BY", "LIMIT"]) {
        return Err(parser.build_unsupported_error(&format!("{command} with ORDER BY or LIMIT")));
    }
    Ok(Some(Write { target, body, returning: Vec::new(), ignores_errors }))
}

fn parse_insert(parser: &mut Parser<'_>, replaces: bool) -> Result<(TableReference, WriteBody)> {
    let line = parser.position().line;
    // `consume_keywords` would take it for the INTO of a query, which is foreign.
    if parser.peek_keywords("INTO") {
        parser.advance();
    }
    let target = TableReference::new(parse_table_name(parser)?);
    let mut insertion = Insertion::default();
    if !parser.consume_keywords("( )") && parser.peek_keywords("(") && !parser.peek_query() {
        let parse_column = |parser: &mut Parser<'_>| Ok(parse_column_reference(parser)?.1);
        insertion.columns = parser.parse_parenthesized(|parser| parser.parse_comma_separated(parse_column))?;
    }
    let mut query = None;
    if parser.consume_any(&["VALUES", "VALUE"]) {
        insertion.rows = parser.parse_comma_separated(parse_row)?;
        if let Some(index) = insertion
            .rows
            .iter()
            .position(|row| row.len() != insertion.rows[0].len() || row.is_empty() && !insertion.columns.is_empty())
        {
            let has_valid_first_row =
                insertion.columns.is_empty() || insertion.columns.len() == insertion.rows[0].len();
            let text = format!(
                "Column count doesn't match value count at row {}",
                if has_valid_first_row { index + 1 } else { 1 }
            );
            return Err(super::reject(parser, crate::catalog::DatabaseError::new("1136", text)));
        }
    } else if parser.consume_keywords("SET") {
        let (columns, values) = parse_assignments(parser)?.into_iter().map(|(_, set)| (set.column, set.value)).unzip();
        insertion = Insertion { columns, overriding: None, rows: vec![values] };
    } else if parser.peek_query() {
        query = Some(Box::new(parser.parse_query()?));
    } else if parser.peek_keywords("PARTITION") {
        return Err(parser.build_unsupported_error("A list of partitions"));
    } else {
        return Err(reject_syntax(parser, "`VALUES`"));
    }
    let mut on_conflict =
        replaces.then(|| OnConflict { target: ConflictTarget::Replace, assignments: Vec::new(), filter: None, line });
    let alias = parser.consume_keywords("AS").then(|| parse_name(parser, "an alias")).transpose()?;
    if parser.peek_keywords("(") && alias.is_none() {
        return Err(reject_syntax(parser, "`,`"));
    }
    let line = parser.position().line;
    if !replaces && parser.consume_keywords("ON DUPLICATE KEY UPDATE") {
        let assignments = parse_assignments(parser)?.into_iter().map(|(_, assignment)| assignment).collect();
        let alias = Alias { name: alias.unwrap_or_else(|| PROPOSED_ROW.into()), columns: Vec::new() };
        on_conflict = Some(OnConflict { target: ConflictTarget::DuplicateKey(alias), assignments, filter: None, line });
    }
    Ok((target, WriteBody::Insert { insertion, query, on_conflict: on_conflict.map(Box::new) }))
}

fn parse_row(parser: &mut Parser<'_>) -> Result<Vec<Option<Expr>>> {
    parser.consume_keywords("ROW");
    if parser.consume_keywords("( )") {
        return Ok(Vec::new());
    }
    require_keywords(parser, "(")?;
    let values = parser.parse_comma_separated(parse_value)?;
    require_keywords(parser, ")").map(|()| values)
}

/// Parses an expression, or the keyword DEFAULT as `None`.
fn parse_value(parser: &mut Parser<'_>) -> Result<Option<Expr>> {
    if !parser.peek_keywords("DEFAULT (") && parser.consume_keywords("DEFAULT") {
        Ok(None)
    } else {
        parser.parse_expression().map(Some)
    }
}

/// Returns each assignment after the qualifier of its column.
fn parse_assignments(parser: &mut Parser<'_>) -> Result<Vec<(Option<TableName>, Assignment)>> {
    parser.parse_comma_separated(|parser| {
        let (qualifier, column) = parse_column_reference(parser)?;
        parser.consume_any(&["=", ":="]).ok_or_else(|| reject_syntax(parser, "`=`"))?;
        Ok((qualifier, Assignment { column, value: parse_value(parser)? }))
    })
}

fn parse_update(parser: &mut Parser<'_>) -> Result<(TableReference, WriteBody)> {
    let line = parser.position().line;
    let mut from = parser.parse_from_list()?;
    parser.expect_keywords("SET")?;
    let (qualifiers, assignments): (Vec<_>, _) = parse_assignments(parser)?.into_iter().unzip();
    let mut filter = parser.parse_condition("WHERE")?;
    let names = Vec::from_iter(qualifiers.into_iter().flatten());
    let target = select_target(parser, &names, (&mut from, &mut filter), line)?;
    Ok((target, WriteBody::Update { assignments, from, filter, else_insertion: None }))
}

fn parse_delete(parser: &mut Parser<'_>) -> Result<(TableReference, WriteBody)> {
    let line = parser.position().line;
    let start_index = parser.token_index;
    let has_using = super::skip_statement(parser, &["USING", "JOIN", "WHERE"]) && parser.peek_keywords("USING");
    parser.token_index = start_index;
    let mut names = Vec::new();
    if !parser.consume_keywords("FROM") || has_using {
        names = parser.parse_comma_separated(|parser| {
            let name = TableName { schema: None, name: parse_name(parser, "a table's name")? };
            parser.consume_keywords(". *");
            Ok(name)
        })?;
        parser.consume_any(&["FROM", "USING"]).ok_or_else(|| parser.build_syntax_error("`FROM`"))?;
    }
    let mut from = parser.parse_from_list()?;
    let mut filter = parser.parse_condition("WHERE")?;
    let target = select_target(parser, &names, (&mut from, &mut filter), line)?;
    Ok((target, WriteBody::Delete { from, filter }))
}

/// Returns the table of `from` that all of `names` mean, or its first if there are none. A lone table is taken out of `from`.
/// One among several stays there, and `filter` joins it with the target.
fn select_target(
    parser: &Parser<'_>,
    names: &[TableName],
    (from, filter): (&mut Vec<FromItem>, &mut Option<Condition>),
    line: u32,
) -> Result<TableReference> {
    let mut tables = Vec::new();
    from.iter().for_each(|item| collect_tables(item, &mut tables));
    let get_exposed_name =
        |table: &TableReference| table.alias.as_ref().map_or(&table.name.name, |alias| &alias.name).clone();
    let target =
        tables.into_iter().find(|table| names.iter().all(|name| name.name == get_exposed_name(table))).cloned();
    let target = target.ok_or_else(|| parser.build_unsupported_error("A change of several tables"))?;
    if matches!(from[..], [FromItem::Table(_)]) {
        from.clear();
        return Ok(target);
    }
    let [left, right] = [JOINED_TARGET.into(), get_exposed_name(&target)].map(|name| {
        QueryExpr::QualifiedColumn { qualifier: TableName { schema: None, name }, name: ROW_ID_COLUMN.into() }
            .apply_to(Vec::new())
    });
    let line = filter.as_ref().map_or(line, |filter| filter.line);
    let terms =
        filter.take().map(|filter| filter.expr).into_iter().chain([Expr::compare(Comparison::Equal, left, right)]);
    *filter = Some(Condition { expr: Expr::Apply(Operator::And, terms.collect()), line });
    Ok(TableReference { alias: Some(Alias { name: JOINED_TARGET.into(), columns: Vec::new() }), ..target })
}

fn collect_tables<'a>(item: &'a FromItem, tables: &mut Vec<&'a TableReference>) {
    match item {
        FromItem::Table(table) => tables.push(table),
        FromItem::Join(join) => [&join.left, &join.right].into_iter().for_each(|side| collect_tables(side, tables)),
        FromItem::Derived { .. } | FromItem::Function { .. } => {}
    }
}
