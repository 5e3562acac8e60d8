//! The statements that are only recorded, since no load depends on what they change, and the note that lists them.

use std::collections::BTreeMap;

use super::parser::Parser;
use super::{CatalogAction, Statement, StatementKind, Unchecked};
use crate::Result;

/// The first words of each, which are also its command tag.
#[rustfmt::skip]
const RECORDED_STATEMENTS: &[&str] = &[
    "COMMENT", "GRANT", "REVOKE", "ALTER DEFAULT PRIVILEGES", "SECURITY LABEL", "REASSIGN OWNED",
    "CREATE ROLE", "ALTER ROLE", "DROP ROLE", "CREATE USER", "ALTER USER", "DROP USER", "CREATE GROUP", "ALTER GROUP",
    "DROP GROUP", "CREATE PROFILE", "DROP PROFILE", "MODIFY USER", "MODIFY DATABASE", "MODIFY PROFILE", "GIVE",
    "CREATE MACRO", "REPLACE MACRO", "DROP MACRO", "CREATE STATISTICS", "ALTER STATISTICS", "DROP STATISTICS",
    "CREATE LANGUAGE", "CREATE PROCEDURAL LANGUAGE", "CREATE OR REPLACE LANGUAGE",
    "CREATE OR REPLACE PROCEDURAL LANGUAGE", "ALTER LANGUAGE", "ALTER PROCEDURAL LANGUAGE",
    "CREATE OPERATOR", "ALTER OPERATOR", "DROP OPERATOR", "CREATE COLLATION", "ALTER COLLATION", "DROP COLLATION",
    "CREATE TEXT SEARCH", "ALTER TEXT SEARCH", "DROP TEXT SEARCH", "CREATE PUBLICATION", "ALTER PUBLICATION",
    "DROP PUBLICATION", "CREATE SERVER", "ALTER SERVER", "DROP SERVER", "CREATE FOREIGN DATA WRAPPER",
    "CREATE TABLESPACE", "ALTER TABLESPACE", "DROP TABLESPACE", "ALTER EXTENSION", "ALTER POLICY",
    "ALTER EVENT TRIGGER", "DROP EVENT TRIGGER", "REFRESH MATERIALIZED VIEW", "CLUSTER", "REINDEX", "CHECKPOINT",
    "CREATE AUTHORIZATION", "REPLACE AUTHORIZATION", "DROP AUTHORIZATION", "BEGIN QUERY LOGGING", "END QUERY LOGGING",
    "REPLACE QUERY LOGGING", "FLUSH QUERY LOGGING", "BEGIN LOGGING", "END LOGGING",
];

/// The settings that change how a later session resolves names or converts values.
const SESSION_SETTINGS: &[&str] = &["search_path", "datestyle", "timezone", "statement_timeout", "role"];

/// The number of kinds of statement that the note names.
const MAX_LISTED_KINDS: usize = 8;

impl Parser<'_> {
    pub(super) fn parse_recorded_statement(&mut self) -> Result<Option<(&'static str, CatalogAction)>> {
        let Some(&tag) = RECORDED_STATEMENTS.iter().find(|tag| self.consume_keywords(tag)) else { return Ok(None) };
        if tag == "CLUSTER" {
            return self.parse_cluster().map(|action| Some((tag, action)));
        }
        if matches!(tag, "GRANT" | "REVOKE")
            && let Some(action) = self.try_parse_statement(Self::parse_grant)
        {
            return Ok(Some((tag, action)));
        }
        let mut tables = Vec::new();
        if tag == "REFRESH MATERIALIZED VIEW" || tag == "REINDEX" && self.consume_keywords("TABLE") {
            self.consume_keywords("CONCURRENTLY");
            tables.push(self.parse_table_name()?);
        }
        while !self.is_at_statement_end() {
            // A privilege may be called CREATE, and may start a line.
            if !matches!(tag, "GRANT" | "REVOKE") || !self.peek_any(&["CREATE ,", "CREATE ON"]) {
                self.check_statement_continues()?;
            }
            if tag == "COMMENT" && self.consume_keywords("ON TABLE") {
                tables = self.parse_comma_separated(Self::parse_table_name)?;
            } else if tag == "COMMENT" && self.consume_keywords("ON COLUMN") {
                let (table, column) = self.parse_qualified_column()?;
                return self
                    .skip_statement()
                    .map(|_| Some((tag, CatalogAction::RecordOnColumns { table, columns: vec![column] })));
            } else if matches!(tag, "ALTER ROLE" | "ALTER USER")
                && self.consume_keywords("SET")
                && self.peek_any(SESSION_SETTINGS)
            {
                let reason = format!("A role's default for {} is not simulated.", self.peek_spelling(0));
                self.record_unchecked(Unchecked::new(reason));
            } else if !self.is_at_statement_end() {
                self.skip_item()?;
            }
        }
        Ok(Some((tag, CatalogAction::Record(tables))))
    }

    /// Parses a GRANT or REVOKE from its privileges on. It fails for objects other than relations and schemas.
    fn parse_grant(&mut self) -> Result<CatalogAction> {
        let mut columns = Vec::new();
        while !self.is_at_statement_end() && !self.peek_any(&["ON", "TO", "FROM"]) {
            match self.peek_keywords("(") {
                true => columns.extend(self.parse_column_list()?),
                false => self.advance(),
            }
        }
        self.expect_keywords("ON")?;
        let mut schemas = Vec::new();
        let mut relations = Vec::new();
        if self.consume_keywords("ALL") {
            self.advance();
            self.expect_keywords("IN")?;
        }
        if self.consume_keywords("SCHEMA") {
            schemas = self.parse_comma_separated(|parser| parser.parse_identifier("a schema's name"))?;
        } else {
            self.consume_any(&["TABLE", "SEQUENCE"]);
            relations = self.parse_comma_separated(Self::parse_table_name)?;
        }
        self.consume_any(&["TO", "FROM"]).ok_or_else(|| self.build_syntax_error("`TO` or `FROM`"))?;
        self.skip_statement().map(|_| CatalogAction::Grant { schemas, relations, columns })
    }

    fn parse_cluster(&mut self) -> Result<CatalogAction> {
        if self.peek_any(&["(", "VERBOSE"]) {
            self.skip_item()?;
        }
        if self.is_at_statement_end() {
            return Ok(CatalogAction::Record(Vec::new()));
        }
        let name = self.parse_table_name()?;
        if self.consume_keywords("ON") {
            return Ok(CatalogAction::Cluster { table: self.parse_table_name()?, index: Some(name.name) });
        }
        let index = self.consume_keywords("USING").then(|| self.parse_identifier("an index's name")).transpose()?;
        Ok(CatalogAction::Cluster { table: name, index })
    }
}

/// Returns one note that counts, by kind, those of `statements` that change no rows and are at most recorded.
pub fn summarize_recorded_statements<'a>(statements: impl IntoIterator<Item = &'a Statement>) -> Option<String> {
    let mut counts = BTreeMap::<String, usize>::new();
    for statement in statements {
        let kind = match &statement.kind {
            StatementKind::Catalog(statement) if statement.action.is_only_recorded() => statement.tag.to_owned(),
            StatementKind::Skipped => {
                let mut words = statement.text.split_whitespace().map(str::to_uppercase);
                let verb = words.next().unwrap_or_default();
                words.next().filter(|_| verb == "COLLECT").map_or(verb.clone(), |noun| format!("{verb} {noun}"))
            }
            _ => continue,
        };
        *counts.entry(kind).or_default() += 1;
    }
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    let other_count: usize = counts.iter().skip(MAX_LISTED_KINDS).map(|(_, count)| count).sum();
    let listed = counts.iter().take(MAX_LISTED_KINDS).map(|(kind, count)| format!("{count} {kind}"));
    let items = Vec::from_iter(listed.chain((other_count > 0).then(|| format!("{other_count} more"))));
    (!items.is_empty()).then(|| format!("Recorded or skipped, since they change no rows: {}.", items.join(", ")))
}
