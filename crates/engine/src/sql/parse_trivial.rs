//! The grammar of the skipped statements that can fail only for a missing table.

use sqlparser::tokenizer::Token;

use super::TableName;
use super::parser::Parser;
use crate::Result;

/// Select items that can be evaluated for any table.
const TRIVIAL_ITEMS: &[&str] = &[
    "COUNT ( * )",
    "COUNT ( 1 )",
    "NOW ( )",
    "CLOCK_TIMESTAMP ( )",
    "VERSION ( )",
    "CURRENT_TIMESTAMP",
    "CURRENT_DATE",
];

impl Parser<'_> {
    /// Whether the statement from `start_index` up to the cursor succeeds whenever its tables exist.
    pub(super) fn is_trivial_statement(&mut self, start_index: usize) -> bool {
        let end_index = std::mem::replace(&mut self.token_index, start_index);
        let foreign_token = self.foreign_token.take();
        let is_trivial = self.try_parse_statement(Self::parse_trivial_query).is_some()
            || self.try_parse_statement(Self::parse_table_utility).is_some();
        self.token_index = end_index;
        self.foreign_token = foreign_token;
        is_trivial
    }

    /// Parses ANALYZE or VACUUM without a column list, or HELP, SHOW, COLLECT or LOCKING on a table, and returns its tables.
    pub(super) fn parse_table_utility(&mut self) -> Result<Vec<TableName>> {
        if self.is_at_lock_request() {
            return self.parse_lock_requests();
        }
        if self.consume_any(&[
            "HELP TABLE",
            "HELP INDEX",
            "HELP STATISTICS",
            "HELP STATS",
            "SHOW TABLE",
            "SHOW VIEW",
            "HELP VIEW",
        ]) {
            self.consume_keywords("ON");
            let table = self.parse_table_name()?;
            return self.skip_statement().map(|_| vec![table]);
        }
        if self.consume_any(&["COLLECT", "SHOW STATISTICS", "SHOW STATS"]) {
            return self.parse_statistics_table().map(|table| vec![table]);
        }
        if self.consume_keywords("HELP COLUMN") {
            let table = if self.consume_keywords("* FROM") {
                self.parse_table_name()?
            } else {
                self.parse_qualified_column()?.0
            };
            return Ok(vec![table]);
        }
        let options: &[&str] = if self.consume_keywords("VACUUM") {
            &["FULL", "FREEZE", "VERBOSE", "ANALYZE"]
        } else {
            self.expect_keywords("ANALYZE")?;
            &["VERBOSE"]
        };
        for option in options {
            self.consume_keywords(option);
        }
        if self.is_at_statement_end() { Ok(Vec::new()) } else { self.parse_comma_separated(Self::parse_table_name) }
    }

    /// The table follows ON, or else directly follows the keyword STATISTICS.
    fn parse_statistics_table(&mut self) -> Result<TableName> {
        self.consume_keywords("SUMMARY");
        self.consume_any(&["STATISTICS", "STATS", "STAT"]);
        let start_index = self.token_index;
        while !self.is_at_statement_end() && !self.peek_keywords("ON") {
            self.skip_item()?;
        }
        if !self.consume_any(&["ON TEMPORARY", "ON"]) {
            self.token_index = start_index;
        }
        let table = self.parse_table_name()?;
        self.skip_statement().map(|_| table)
    }

    fn parse_trivial_query(&mut self) -> Result<()> {
        self.expect_keywords("SELECT")?;
        if !self.consume_keywords("* FROM") {
            self.parse_comma_separated(Self::parse_trivial_item)?;
            if !self.consume_keywords("FROM") {
                return Ok(());
            }
        }
        self.parse_table_name()?;
        if self.consume_keywords("LIMIT") {
            self.parse_integer(0..=i64::MAX)?;
        }
        Ok(())
    }

    fn parse_trivial_item(&mut self) -> Result<()> {
        if matches!(self.peek(), Token::Number(..)) {
            self.advance();
        } else if !self.consume_any(TRIVIAL_ITEMS) {
            self.parse_string()?;
        }
        if self.consume_keywords("AS") {
            self.parse_identifier("an alias")?;
        }
        Ok(())
    }
}
