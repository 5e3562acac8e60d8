//! The grammar of what is recognized but not simulated. Each such construct becomes an [`Unchecked`] item, and the run
//! continues without it.

use sqlparser::tokenizer::Token;

use super::parser::Parser;
use super::{CatalogAction, CatalogStatement, ConstraintKind, ObjectKind, StatementKind, Unchecked, WriteKind};
use crate::Result;

/// The first words of statements that may change rows or the rules for later statements.
const UNCHECKED_STATEMENTS: &[&str] = &[
    "CALL",
    "DO",
    "EXEC",
    "EXECUTE",
    "RENAME",
    "CREATE EVENT TRIGGER",
    "CREATE JOIN INDEX",
    "CREATE HASH INDEX",
    "DROP JOIN INDEX",
    "DROP HASH INDEX",
    "CREATE FOREIGN TABLE",
    "CREATE MULTISET FOREIGN TABLE",
    "DROP FOREIGN TABLE",
    "CREATE DATALAKE",
    "REPLACE DATALAKE",
    "ALTER DATALAKE",
    "DROP DATALAKE",
    "BEGIN ISOLATED LOADING",
    "END ISOLATED LOADING",
    "SET ROLE",
    "SET SESSION AUTHORIZATION",
    "SET SESSION COLLATION",
    "SET TRANSACTION READ ONLY",
];

/// Functions that a query may call by themselves, and that write nothing.
const READ_ONLY_FUNCTIONS: &[&str] = &[
    "CAST",
    "COALESCE",
    "CONCAT",
    "COUNT",
    "CURRENT_DATABASE",
    "CURRENT_SETTING",
    "CURRENT_TIME",
    "CURRENT_TIMESTAMP",
    "CLOCK_TIMESTAMP",
    "EXTRACT",
    "NOW",
    "TO_CHAR",
    "TRIM",
    "VERSION",
];

/// Valid SQL that can follow an operand, and at which the expression parser stops.
const UNSIMULATED_OPERATORS: &[&str] = &[
    "~",
    "~*",
    "!~",
    "!~*",
    "@",
    "@>",
    "<@",
    "->",
    "->>",
    "&&",
    "?",
    "^",
    "&",
    "|",
    "#",
    "[",
    "SIMILAR",
    "ILIKE",
    "IS",
    "AT",
    "OVERLAPS",
    "COLLATE",
    "NOT SIMILAR",
    "NOT ILIKE",
];

impl Parser<'_> {
    /// Parses a statement. One that has a part which is not simulated is skipped as a whole, unless it is a CREATE:
    /// nothing could be loaded without it.
    pub(super) fn parse_statement_or_skip(&mut self) -> Result<StatementKind> {
        if let Some(kind) = self.parse_unchecked_statement()? {
            return Ok(kind);
        }
        let start_index = self.token_index;
        let is_required = self.peek_any(&["CT", "CREATE"]);
        self.unsupported_feature.take();
        let result = self.parse_statement();
        let is_required = is_required && result.is_err() && !self.has_phrase_since(start_index, &["SELECT", "SEL"]);
        let feature = self.unsupported_feature.take().filter(|_| result.is_err() && !is_required);
        let Some(feature) = feature else { return result };
        self.token_index = start_index;
        self.depth = 0;
        self.unchecked.clear();
        self.skip_unchecked_statement(Unchecked::new(format!(
            "{feature} is not simulated, so its statement is skipped."
        )))
    }

    /// Parses a statement of a kind that is never simulated. Returns `None`, without moving, at any other statement.
    fn parse_unchecked_statement(&mut self) -> Result<Option<StatementKind>> {
        let line = self.position().line;
        // Teradata drops every object of the database.
        if self.consume_keywords("DELETE DATABASE") {
            let name = self.parse_identifier("a database's name")?;
            self.consume_keywords("ALL");
            return Ok(Some(StatementKind::DropSchema { name, if_exists: true, cascades: true }));
        }
        if self.consume_keywords("RENAME TABLE") {
            return self.parse_rename_table().map(Some);
        }
        if let Some(phrase) = UNCHECKED_STATEMENTS.iter().find(|phrase| self.peek_keywords(phrase)) {
            return self.skip_unchecked_statement(Unchecked::new(format!("{phrase} is not simulated."))).map(Some);
        }
        let start_index = self.token_index;
        let is_definition = self.consume_any(&["CREATE OR REPLACE", "CREATE", "REPLACE"]);
        let objects = [
            ("TRIGGER", ObjectKind::Trigger),
            ("CONSTRAINT TRIGGER", ObjectKind::Trigger),
            ("RULE", ObjectKind::Rule),
            ("POLICY", ObjectKind::Policy),
        ];
        if is_definition && let Some(object) = self.consume_one_of(&objects) {
            return self.parse_table_object(object, line).map(Some);
        }
        self.token_index = start_index;
        Ok(None)
    }

    /// Parses a trigger, rule or policy from its name on, as far as its table and the writes that it applies to.
    fn parse_table_object(&mut self, kind: ObjectKind, line: u32) -> Result<StatementKind> {
        let name = self.parse_table_name()?;
        let table_keyword = if kind == ObjectKind::Rule { "TO" } else { "ON" };
        let events = [
            ("INSERT", WriteKind::Insert),
            ("UPDATE", WriteKind::Update),
            ("DELETE", WriteKind::Delete),
            ("TRUNCATE", WriteKind::Delete),
        ];
        let mut write_kinds = Vec::new();
        while !self.consume_keywords(table_keyword) {
            match self.consume_one_of(&events) {
                Some(kind) => write_kinds.push(kind),
                None if self.is_at_statement_end() => {
                    return Err(self.build_syntax_error(&format!("`{table_keyword}`")));
                }
                None => self.advance(),
            }
        }
        let table = self.parse_table_name()?;
        let item = Unchecked::new(format!("The {} {name} is not simulated.", kind.get_name()));
        let item = Unchecked { object: Some((kind, name.name)), ..item.with_table(&table).with_line(line) };
        self.record_unchecked(item.limit_to_writes(if write_kinds.is_empty() { WriteKind::ALL } else { &write_kinds }));
        let tag = match kind {
            ObjectKind::Rule => "CREATE RULE",
            ObjectKind::Policy => "CREATE POLICY",
            _ => "CREATE TRIGGER",
        };
        let statement = CatalogStatement { tag, action: CatalogAction::Record(vec![table]) };
        self.skip_body().map(|()| StatementKind::Catalog(statement.into()))
    }

    /// Skips the rest of a statement whose body may have semicolons between BEGIN and END.
    pub(crate) fn skip_body(&mut self) -> Result<()> {
        let mut block_depth = 0_u32;
        while !self.is_at_statement_end() || (block_depth > 0 && *self.peek() != Token::EOF) {
            if self.consume_any(&["END IF", "END LOOP", "END WHILE", "END FOR", "END REPEAT"]) {
                continue;
            }
            if self.consume_any(&["END CASE", "END"]) {
                block_depth = block_depth.saturating_sub(1);
            } else if !self.consume_any(&["BEGIN TRANSACTION", "BEGIN WORK"]) {
                block_depth += u32::from(self.peek_any(&["BEGIN", "CASE"]));
                self.skip_item()?;
            }
        }
        // An unclosed block would otherwise swallow the statements after it.
        if block_depth > 0 { Err(self.build_syntax_error("`END`")) } else { Ok(()) }
    }

    /// Skips the rest of a statement that is not simulated.
    pub(crate) fn skip_unchecked_statement(&mut self, item: Unchecked) -> Result<StatementKind> {
        self.record_unchecked(item);
        while !self.is_at_statement_end() {
            self.skip_item()?;
        }
        Ok(StatementKind::Unchecked)
    }

    /// Returns the function that the query at the cursor calls for its effects: `SELECT f(…)` or `SELECT * FROM f(…)`.
    pub(super) fn find_called_function(&mut self) -> Option<String> {
        let start_index = self.token_index;
        let is_table_function = self.consume_one_of(&[("SELECT * FROM", true), ("SELECT", false)]);
        let name = self.parse_table_name().ok().filter(|_| is_table_function.is_some() && self.peek_keywords("("));
        let is_whole_query = self.skip_item().is_ok() && !self.has_keyword_ahead("FROM");
        self.token_index = start_index;
        let is_read_only = |name: &str| READ_ONLY_FUNCTIONS.iter().any(|known| known.eq_ignore_ascii_case(name));
        name.filter(|name| is_whole_query && !is_read_only(&name.name)).map(|name| name.to_string())
    }

    /// Moves to `keyword` or to the end of the statement, and returns whether it is there.
    fn has_keyword_ahead(&mut self, keyword: &str) -> bool {
        while !self.is_at_statement_end() && !self.peek_keywords(keyword) && self.skip_item().is_ok() {}
        self.peek_keywords(keyword)
    }

    /// Runs `parse`. If it stops at something that is valid but not simulated, moves back and returns that feature.
    pub(crate) fn try_parse_simulated<T>(
        &mut self,
        parse: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<std::result::Result<T, String>> {
        let start_index = self.token_index;
        let depth = self.depth;
        self.unsupported_feature.take();
        let result = parse(self);
        let operator = UNSIMULATED_OPERATORS.iter().find(|operator| self.peek_keywords(operator));
        let feature = self.unsupported_feature.take().filter(|_| result.is_err());
        let Some(feature) = feature.or(operator.filter(|_| result.is_err()).map(|name| format!("The operator {name}")))
        else {
            return result.map(Ok);
        };
        self.token_index = start_index;
        self.depth = depth;
        Ok(Err(feature))
    }

    /// Skips to the end of a column, constraint or alteration, or to the first of `stop_phrases`.
    pub(crate) fn skip_element(&mut self, stop_phrases: &[&str]) -> Result<()> {
        while !self.is_at_statement_end() && !self.peek_any(&[",", ")"]) && !self.peek_any(stop_phrases) {
            self.skip_item()?;
        }
        Ok(())
    }
}

/// A constraint that is left out because `feature` is not simulated.
pub(super) fn build_unchecked_constraint(feature: &str) -> ConstraintKind {
    ConstraintKind::Unchecked(format!("{feature} is not simulated, so its constraint is not enforced."))
}
