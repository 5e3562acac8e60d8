//! The statement that a Teradata client runs for each record: after USING, or under a DML label.

use super::teradata_cursor::Cursor;
use crate::catalog::{SqlMode, TableDefinition};
use crate::source::ScriptedLoad;
use crate::sql::{self, Comparison, Expr, Operator, Statement, StatementKind, TableName};
use crate::trace::Operation;
use crate::{Position, Result, ScenarioError};

/// A value, or the cause for which it is not simulated. The cause is a clause without a period.
pub type Simulated<T> = std::result::Result<T, String>;

#[derive(Debug, Clone)]
pub struct RecordStatement {
    pub table: TableName,
    pub operation: Operation,
    pub text: String,
    /// Its clauses. The variables and the format are not set.
    pub load: ScriptedLoad,
}

impl RecordStatement {
    /// Converts `kind`, which is part of `statement`. `else_kind` is the INSERT of an upsert.
    pub fn new(statement: &Statement, kind: &StatementKind, else_kind: Option<&StatementKind>) -> Simulated<Self> {
        const UNSUPPORTED: &str = "Only INSERT … VALUES, UPDATE, UPDATE … ELSE INSERT and DELETE are simulated";
        let mut load = ScriptedLoad::new(statement.position);
        let (table, operation, filter) = match (kind, else_kind) {
            (StatementKind::Insert { table, .. }, None) => (table, Operation::Insert, None),
            (StatementKind::Delete { table, filter }, None) => (table, Operation::Delete, Some(filter)),
            (StatementKind::Update { table, assignments, filter }, _) => {
                load.assignments = assignments.clone();
                (table, if else_kind.is_some() { Operation::Upsert } else { Operation::Update }, Some(filter))
            }
            _ => return Err(UNSUPPORTED.into()),
        };
        match else_kind.unwrap_or(kind) {
            StatementKind::Insert { table: inserted_table, columns, rows }
                if rows.len() == 1 && inserted_table.matches(table) =>
            {
                load.columns = columns.clone();
                load.values = rows[0].clone();
            }
            _ if matches!(operation, Operation::Insert | Operation::Upsert) => return Err(UNSUPPORTED.into()),
            _ => {}
        }
        if let Some(filter) = filter {
            filter.iter().for_each(|filter| split_filter(filter, &mut load));
            if load.key.is_empty() {
                return Err("Only a WHERE that sets columns equal to values is simulated".into());
            }
        }
        Ok(Self { table: table.clone(), operation, text: statement.text.clone(), load })
    }

    /// Parses one statement of a load utility, or the UPDATE and the INSERT of an upsert. Each of `texts` follows the
    /// number of its first line. `field_names` are what `INSERT INTO t.*` may insert.
    pub fn parse(texts: &[(u32, &str)], field_names: &[String], mode: SqlMode) -> Result<Simulated<Self>> {
        let mut statements = Vec::new();
        let mut inserts_by_name = false;
        for (line, text) in texts.iter().flat_map(|&(line, text)| split_upsert(line, text)) {
            let expanded = expand_wildcard(text, field_names);
            inserts_by_name |= expanded.is_some();
            let normalized = expanded.or_else(|| convert_assignment_list(text)).unwrap_or_else(|| text.to_owned());
            let parsed = sql::parse_from(&normalized, mode, line)?;
            let Ok([statement]) = <[Statement; 1]>::try_from(parsed) else {
                let position = Position { line, column: 1 };
                return Err(ScenarioError::with_embedded_position(position, "Expected one DML statement."));
            };
            if let Some(item) = statement.unchecked.first() {
                return Ok(Err(item.reason.trim_end_matches('.').to_owned()));
            }
            if let Some(token) = &statement.foreign_token {
                return Ok(Err(format!(
                    "Teradata has no `{token}` in line {line}, and the utility's response to that error is not simulated"
                )));
            }
            statements.push(Statement { text: text.trim().trim_end_matches(';').to_owned(), ..statement });
        }
        let converted = match &statements[..] {
            [statement] => Self::new(statement, &statement.kind, None),
            [update, insert] => Self::new(update, &update.kind, Some(&insert.kind)),
            _ => Err("An upsert that is not one UPDATE and one INSERT is not simulated".into()),
        };
        Ok(converted.map(|statement| Self { load: ScriptedLoad { inserts_by_name, ..statement.load }, ..statement }))
    }
}

/// Whether the WHERE clause of `load` names each column of the primary index of `table`.
pub fn names_primary_index(load: &ScriptedLoad, table: &TableDefinition) -> bool {
    let mut names = Vec::from_iter(load.key.iter().map(|(name, _)| name.as_str()));
    let terms = load.row_condition.iter().flat_map(list_terms);
    names.extend(terms.filter_map(|term| Some(find_equality(term)?.0)));
    table.primary_index.iter().all(|&column| names.iter().any(|name| table.find_column(name) == Some(column)))
}

/// Lists the names of the columns and variables that `expr` reads.
pub fn list_names(expr: &Expr) -> Vec<&str> {
    let mut names = Vec::new();
    expr.walk(&mut |term| {
        if let Expr::Column { name, .. } = term {
            names.push(name.as_str());
        }
    });
    names
}

fn list_terms(condition: &Expr) -> Vec<&Expr> {
    match condition {
        Expr::Apply(Operator::And, terms) => terms.iter().flat_map(list_terms).collect(),
        term => vec![term],
    }
}

/// Returns the column and the value of a term such as `a = :a` or `1 = b`, whose value reads no column.
fn find_equality(term: &Expr) -> Option<(&str, &Expr)> {
    let Expr::Apply(Operator::Compare(Comparison::Equal, _), operands) = term else { return None };
    let [left, right] = operands.as_slice() else { return None };
    [(left, right), (right, left)].into_iter().find_map(|(column, value)| match column {
        Expr::Column { name, .. } if !name.starts_with(':') => {
            list_names(value).iter().all(|name| name.starts_with(':')).then_some((name.as_str(), value))
        }
        _ => None,
    })
}

/// Divides `filter` into the key by which rows are found, and the condition that those rows must satisfy. A constant is
/// part of the key only if no variable is, since an upsert need not insert it.
fn split_filter(filter: &Expr, load: &mut ScriptedLoad) {
    let terms = list_terms(filter);
    let is_variable = |(_, value): &(&str, &Expr)| !list_names(value).is_empty();
    let has_variable_key = terms.iter().any(|term| find_equality(term).is_some_and(|equality| is_variable(&equality)));
    let mut other_terms = Vec::new();
    for term in terms {
        match find_equality(term).filter(|equality| is_variable(equality) || !has_variable_key) {
            Some((name, value)) => load.key.push((name.to_owned(), value.clone())),
            None => other_terms.push(term.clone()),
        }
    }
    load.row_condition = (!other_terms.is_empty()).then_some(Expr::Apply(Operator::And, other_terms));
}

/// Returns the table of an INSERT, and a cursor after its name.
fn open_insert(text: &str) -> Option<(TableName, Cursor<'_>)> {
    let mut cursor = Cursor::new(text, 1);
    cursor.consume_any(&["INSERT", "INS"]).then_some(())?;
    cursor.consume_keywords("INTO");
    Some((cursor.parse_table_name().ok()?, cursor))
}

fn format_insert(table: &TableName, columns: &[String], values: &[String]) -> String {
    format!("INSERT INTO {} ({}) VALUES ({})", table.to_sql(), columns.join(", "), values.join(", "))
}

/// Rewrites `INSERT INTO t.*` as an INSERT of each field into the column of its name.
fn expand_wildcard(text: &str, field_names: &[String]) -> Option<String> {
    let (table, _) = open_insert(text).filter(|(_, cursor)| cursor.peek_keywords(". *"))?;
    let columns = Vec::from_iter(field_names.iter().map(|name| sql::quote_identifier(name)));
    Some(format_insert(&table, &columns, &Vec::from_iter(columns.iter().map(|column| format!(":{column}")))))
}

/// Rewrites `INSERT INTO t (a = :a)` with VALUES.
fn convert_assignment_list(text: &str) -> Option<String> {
    let (table, mut cursor) = open_insert(text).filter(|(_, cursor)| cursor.peek() == "(")?;
    let mut columns = Vec::new();
    let mut values = Vec::new();
    while cursor.consume_any(&["(", ","]) {
        columns.push(cursor.advance().to_owned());
        cursor.consume_keywords("=").then_some(())?;
        values.push(cursor.take_until(&[","]).to_owned());
    }
    cursor.consume_keywords(")").then_some(())?;
    cursor.consume_keywords(";");
    cursor.is_at_end().then(|| format_insert(&table, &columns, &values))
}

/// Splits `UPDATE … ELSE INSERT …`, which starts on `line`, into its two statements. Any other stays whole.
fn split_upsert(line: u32, text: &str) -> Vec<(u32, &str)> {
    let mut cursor = Cursor::new(text, line);
    cursor.take_until(&["ELSE INSERT", "ELSE INS"]);
    let update = &text[..cursor.get_offset()];
    match cursor.consume_keywords("ELSE") {
        true => vec![(line, update), (cursor.get_position().line, cursor.take_remaining())],
        false => vec![(line, text)],
    }
}
