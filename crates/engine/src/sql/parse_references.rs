//! Finds the tables and views that a skipped statement names, without parsing the rest of it.

use sqlparser::tokenizer::Token;

use super::TableName;
use super::parser::Parser;

/// The keywords that end the list of tables after FROM.
const CLAUSES_AFTER_FROM: &[&str] = &[
    "WHERE",
    "GROUP",
    "HAVING",
    "QUALIFY",
    "WINDOW",
    "ORDER",
    "LIMIT",
    "OFFSET",
    "FETCH",
    "FOR",
    "SAMPLE",
    "UNION",
    "INTERSECT",
    "EXCEPT",
    "MINUS",
    "EXPAND",
];

/// The part of a query that the cursor is in, at one level of parentheses.
#[derive(Clone, Copy, PartialEq)]
enum Clause {
    /// Here FROM starts no list of tables, as in the arguments of EXTRACT.
    Other,
    Select,
    From,
}

impl Parser<'_> {
    /// Lists the tables that the statement from `start_index` up to the cursor needs.
    pub(crate) fn list_references(&mut self, start_index: usize) -> Vec<TableName> {
        self.rescan(start_index, |parser, end_index| match parser.peek_any(&["SELECT", "SEL"]) {
            true => parser.list_queried_tables(end_index),
            false => parser.try_parse_statement(Self::parse_table_utility).unwrap_or_default(),
        })
    }

    /// Lists the tables that the query from `start_index` up to the cursor reads.
    pub(super) fn list_tables_since(&mut self, start_index: usize) -> Vec<TableName> {
        self.rescan(start_index, Self::list_queried_tables)
    }

    /// Calls `scan` at `start_index` with the cursor's index, and then moves back to the cursor.
    fn rescan(&mut self, start_index: usize, scan: fn(&mut Self, usize) -> Vec<TableName>) -> Vec<TableName> {
        let end_index = std::mem::replace(&mut self.token_index, start_index);
        let foreign_token = self.foreign_token.take();
        let tables = scan(self, end_index);
        self.token_index = end_index;
        self.foreign_token = foreign_token;
        tables
    }

    fn list_queried_tables(&mut self, end_index: usize) -> Vec<TableName> {
        let mut tables = Vec::new();
        let mut local_names = Vec::new();
        let mut outer_clauses = Vec::new();
        let mut clause = Clause::Other;
        while self.token_index < end_index {
            let starts_table = match clause {
                _ if self.consume_keywords("DISTINCT FROM") => continue,
                Clause::Select => self.consume_keywords("FROM"),
                Clause::From => self.consume_any(&[",", "JOIN"]),
                Clause::Other => false,
            };
            if starts_table {
                clause = Clause::From;
                // pg_dump puts each join in parentheses.
                while self.peek_keywords("(") && !self.peek_any(&["( SELECT", "( SEL", "( WITH", "( VALUES", "( TABLE"])
                {
                    outer_clauses.push(Clause::From);
                    self.advance();
                }
                self.consume_any(&["ONLY", "LATERAL"]);
                // A function, or a name of three parts, is no table that a statement here could have created.
                let name = self.parse_table_name().ok();
                tables.extend(name.filter(|_| !self.peek_any(&["(", ".", "FROM ("])));
                continue;
            }
            match self.peek() {
                Token::LParen => outer_clauses.push(std::mem::replace(&mut clause, Clause::Other)),
                Token::RParen => clause = outer_clauses.pop().unwrap_or(Clause::Other),
                _ if self.peek_any(&["SELECT", "SEL"]) => clause = Clause::Select,
                _ if self.peek_any(CLAUSES_AFTER_FROM) && clause == Clause::From => clause = Clause::Other,
                // The name of a common table expression follows WITH, RECURSIVE or a comma outside a SELECT.
                _ if self.peek_any(&["WITH", "RECURSIVE", ","]) && clause == Clause::Other => {
                    local_names.push(TableName { schema: None, name: self.peek_spelling(1) });
                }
                _ => {}
            }
            self.advance();
        }
        tables.retain(|table| !local_names.iter().any(|name| name.matches_exactly(table)));
        tables
    }
}
