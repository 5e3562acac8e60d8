//! The grammar of CREATE SCHEMA and DROP SCHEMA.

use super::parser::Parser;
use super::{StatementKind, Strictness};
use crate::Result;

impl Parser<'_> {
    pub(super) fn parse_create_schema(&mut self) -> Result<StatementKind> {
        let if_not_exists = self.consume_keywords("IF NOT EXISTS");
        // Without a name of its own, a schema is named after its owner.
        self.consume_keywords("AUTHORIZATION");
        let name = self.parse_identifier("a schema's name")?;
        if self.strictness == Strictness::Strict && self.consume_keywords("AUTHORIZATION") {
            self.parse_identifier("a role's name")?;
        }
        if self.peek_keywords("CREATE") {
            return Err(self.build_unsupported_error("A CREATE inside CREATE SCHEMA"));
        }
        self.skip_statement()?;
        Ok(StatementKind::CreateSchema { name, if_not_exists })
    }

    pub(super) fn parse_drop_schema(&mut self) -> Result<StatementKind> {
        let if_exists = self.consume_keywords("IF EXISTS");
        let name = self.parse_identifier("a schema's name")?;
        Ok(StatementKind::DropSchema { name, if_exists, cascades: self.parse_drop_behavior() })
    }

    /// Parses an optional CASCADE or RESTRICT, and returns whether it is CASCADE.
    pub(super) fn parse_drop_behavior(&mut self) -> bool {
        self.consume_one_of(&[("CASCADE", true), ("RESTRICT", false)]) == Some(true)
    }
}
