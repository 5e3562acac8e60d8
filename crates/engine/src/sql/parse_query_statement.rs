//! Turns a query or a write into a statement, and decides what becomes of one that does not parse.

use super::parse_sequence::FUNCTIONS_WITH_EFFECTS;
use super::parser::Parser;
use super::{
    CreateTable, CreateTableSource, Expr, Insertion, Operator, Query, QueryBody, QueryExpr, Select, StatementKind,
    Strictness, TableName, Unchecked, Write, WriteBody, is_same_name,
};
use crate::Result;

const WRITE_KEYWORDS: &[&str] = &["INSERT", "INS", "UPDATE", "UPD", "DELETE", "DEL"];

/// A write without any of these has a grammar that the parser knows in full, apart from its expressions.
const QUERY_MARKERS: &[&str] = &["SELECT", "SEL", "WITH", "MERGE", "CONFLICT", "RETURNING", "JOIN", "LOGGING"];

impl Parser<'_> {
    /// Returns `None`, without moving, at any other statement.
    pub(super) fn parse_query_statement(&mut self) -> Result<Option<StatementKind>> {
        // One writer at a time is all that is simulated, so a lock request has no effect.
        if self.is_at_lock_request() {
            self.parse_lock_requests()?;
            if self.is_at_statement_end() {
                return Ok(Some(StatementKind::Skipped));
            }
        }
        let is_select = self.peek_any(&["SELECT", "SEL"]);
        if !is_select && !self.peek_any(WRITE_KEYWORDS) && !self.peek_keywords("MERGE") && !self.peek_query() {
            return Ok(None);
        }
        let start_index = self.token_index;
        let position = self.position();
        let depth = self.depth;
        let foreign_token = self.foreign_token.clone();
        let error = match self.parse_query() {
            // A lenient query is skipped, so one that advances a sequence is left to `skip_statement` to list.
            Ok(_)
                if is_select
                    && self.strictness == Strictness::Lenient
                    && self.has_phrase_since(start_index, FUNCTIONS_WITH_EFFECTS) =>
            {
                self.build_unsupported_error("This query")
            }
            Ok(mut query) if self.is_at_statement_end() || self.is_in_using => {
                let Some(into) = find_first_select(&mut query.body).and_then(|select| select.into.take()) else {
                    return Ok(Some(simplify_query(query)));
                };
                return Ok(Some(StatementKind::CreateTable(Box::new(CreateTable {
                    sql_name: into.name,
                    position,
                    durability: into.durability,
                    source: Some(CreateTableSource::from_query(query)),
                    ..CreateTable::from_columns(into.spelling, Vec::new())
                }))));
            }
            Ok(_) => self.build_syntax_error("`;` to end the statement"),
            Err(error) => error,
        };
        if is_select {
            // It writes nothing, unless `skip_statement` finds that it calls a function or has an INTO clause.
            let token = crate::text::truncate_for_display(&self.peek().to_string());
            self.token_index = start_index;
            self.depth = depth;
            self.foreign_token = foreign_token;
            // Unlike a feature that is known and not simulated, unknown syntax may be a mistake.
            if self.unsupported_feature.take().is_none() && self.strictness == Strictness::Strict {
                self.record_unchecked(Unchecked::new(format!(
                    "This query could not be parsed at `{token}`, so it is skipped."
                )));
            }
            return self.skip_statement().map(Some);
        }
        self.mark_unparsed_query(start_index);
        Err(error)
    }

    pub(super) fn is_at_lock_request(&self) -> bool {
        self.peek_any(&["LOCKING", "LOCK"]) && !self.rules.foreign_phrases.contains(&"LOCKING")
    }

    /// Parses Teradata's LOCKING modifiers, and returns the tables and views that they name.
    pub(super) fn parse_lock_requests(&mut self) -> Result<Vec<TableName>> {
        const SEVERITIES: &[&str] =
            &["ACCESS", "CHECKSUM", "EXCLUSIVE", "EXCL", "LOAD COMMITTED", "READ", "SHARE", "WRITE"];
        let mut tables = Vec::new();
        while self.consume_any(&["LOCKING", "LOCK"]) {
            if self.consume_keywords("DATABASE") {
                self.parse_identifier("a database's name")?;
            } else if !self.consume_keywords("ROW") && !self.peek_keywords("FOR") {
                self.consume_any(&["TABLE", "VIEW"]);
                tables.push(self.parse_table_name()?);
            }
            self.consume_any(&["FOR", "IN"]);
            self.consume_any(SEVERITIES).ok_or_else(|| self.build_syntax_error("a lock such as ACCESS or WRITE"))?;
            for option in ["OVERRIDE", "MODE", "NOWAIT"] {
                self.consume_keywords(option);
            }
        }
        Ok(tables)
    }

    /// Parses `[(columns)] AS query` or Teradata's `AS table` into `table`. Returns false, without moving, if neither is next.
    pub(super) fn parse_table_source(&mut self, table: &mut CreateTable) -> Result<bool> {
        let start_index = self.token_index;
        let column_names = self.parse_column_list().unwrap_or_default();
        self.parse_commit_action(table);
        if !self.consume_keywords("AS") {
            self.token_index = start_index;
            return Ok(false);
        }
        let query_index = self.token_index;
        let line = self.position().line;
        let copied_table = (!self.peek_query()).then(|| self.parse_table_name()).transpose()?;
        let query = match &copied_table {
            Some(name) => Query::from_table(name.clone(), line),
            None => self.parse_query().inspect_err(|_| self.mark_unparsed_query(query_index))?,
        };
        let with_data = self.consume_one_of(&[("WITH NO DATA", false), ("WITH DATA", true)]).unwrap_or(true);
        self.consume_any(&["AND STATISTICS", "AND STATS", "AND NO STATISTICS", "AND NO STATS"]);
        table.source = Some(CreateTableSource { query, copied_table, column_names, with_data });
        Ok(true)
    }

    /// Whether the tokens from `start_index` up to the cursor include one of `phrases`.
    pub(super) fn has_phrase_since(&mut self, start_index: usize, phrases: &[&str]) -> bool {
        let end_index = std::mem::replace(&mut self.token_index, start_index);
        while self.token_index < end_index && !self.peek_any(phrases) {
            self.advance();
        }
        std::mem::replace(&mut self.token_index, end_index) < end_index
    }

    /// After a syntax error at the cursor in the query from `start_index`, marks it as not simulated unless the real
    /// database would reject it too.
    fn mark_unparsed_query(&mut self, start_index: usize) {
        let feature = self.unsupported_feature.take();
        let is_certain = self.is_at_statement_end() || self.check_statement_continues().is_err();
        let token = crate::text::truncate_for_display(&self.peek().to_string());
        let error_index = std::mem::replace(&mut self.token_index, start_index);
        while self.token_index < error_index && !self.peek_any(QUERY_MARKERS) {
            self.advance();
        }
        let is_unknown_syntax = !is_certain && self.peek_any(QUERY_MARKERS);
        self.token_index = error_index;
        self.unsupported_feature.set(feature.or_else(|| is_unknown_syntax.then(|| format!("The syntax at `{token}`"))));
    }
}

fn find_first_select(body: &mut QueryBody) -> Option<&mut Select> {
    match body {
        QueryBody::Select(select) => Some(select),
        QueryBody::SetOperation { operands, .. } => find_first_select(operands.first_mut()?),
        QueryBody::Nested(query) => find_first_select(&mut query.body),
        QueryBody::Values(_) | QueryBody::Write(_) => None,
    }
}

/// Returns the one-table form of a write that has one, which a loader can apply to each record of an import.
fn simplify_query(mut query: Query) -> StatementKind {
    if let QueryBody::Write(write) = &mut query.body
        && query.ctes.is_empty()
        && let Some(kind) = take_plain_write(write)
    {
        return kind;
    }
    StatementKind::Query(query.into())
}

fn take_plain_write(write: &mut Write) -> Option<StatementKind> {
    let Write { target, body, returning, .. } = write;
    if target.alias.is_some() || target.is_only || !returning.is_empty() {
        return None;
    }
    let table = target.name.clone();
    let convert = |expr: &Expr| remove_qualifiers(expr, &target.name);
    match body {
        WriteBody::Insert {
            insertion: Insertion { columns, overriding: None, rows },
            query: None,
            on_conflict: None,
        } => {
            let has_query = |expr: &Expr| expr.contains_operator(|operator| matches!(operator, Operator::Query(_)));
            let is_plain = rows.iter().all(|row| !row.is_empty() && !row.iter().flatten().any(has_query));
            is_plain.then(|| StatementKind::Insert {
                table,
                columns: std::mem::take(columns),
                rows: std::mem::take(rows),
            })
        }
        WriteBody::Update { assignments, from, filter, else_insertion: None } if from.is_empty() => {
            let assignments = assignments
                .iter()
                .map(|assignment| Some((assignment.column.clone(), convert(assignment.value.as_ref()?)?)))
                .collect::<Option<_>>()?;
            let filter = if let Some(filter) = filter { Some(convert(&filter.expr)?) } else { None };
            Some(StatementKind::Update { table, assignments, filter })
        }
        WriteBody::Delete { from, filter } if from.is_empty() => {
            let filter = if let Some(filter) = filter { Some(convert(&filter.expr)?) } else { None };
            Some(StatementKind::Delete { table, filter })
        }
        _ => None,
    }
}

/// Returns `expr` without the qualifier `table`. `None` if it has another qualifier, or anything else that needs a query.
fn remove_qualifiers(expr: &Expr, table: &TableName) -> Option<Expr> {
    match (expr, expr.as_query_expr()) {
        (_, Some(QueryExpr::QualifiedColumn { qualifier, name })) if is_same_name(&qualifier.name, &table.name) => {
            qualifier.matches(table).then(|| Expr::Column { name: name.clone(), index: 0 })
        }
        (_, Some(_)) => None,
        (Expr::Apply(operator, operands), _) => {
            let operands = operands.iter().map(|operand| remove_qualifiers(operand, table)).collect::<Option<_>>()?;
            Some(Expr::Apply(operator.clone(), operands))
        }
        _ => Some(expr.clone()),
    }
}
