//! The grammar of statements other than CREATE TABLE, ALTER TABLE and CREATE INDEX.

use super::parse_sequence::FUNCTIONS_WITH_EFFECTS;
use super::parser::Parser;
use super::{CatalogAction, SavepointCommand, SqlRules, Statement, StatementKind, Strictness, Unchecked, Using};
use crate::Result;
use crate::credentials::{Scope, redact_statements};

/// The first words of statements that change neither rows nor constraints.
const SKIPPED_STATEMENTS: &[&str] =
    &["COLLECT", "DATABASE", "ANALYZE", "VACUUM", "SHOW", "HELP", "SET", "DROP STATS", "DIAGNOSTIC"];

/// The first words of each command that cannot run inside a transaction block, and its name in the error.
const NON_TRANSACTIONAL_COMMANDS: &[(&str, &str)] = &[
    ("CREATE INDEX CONCURRENTLY", "CREATE INDEX CONCURRENTLY"),
    ("CREATE UNIQUE INDEX CONCURRENTLY", "CREATE INDEX CONCURRENTLY"),
    ("DROP INDEX CONCURRENTLY", "DROP INDEX CONCURRENTLY"),
    ("CREATE DATABASE", "CREATE DATABASE"),
    ("DROP DATABASE", "DROP DATABASE"),
    ("VACUUM", "VACUUM"),
];

/// Parses the SQL of `setup` or of a step's key. Its statements are [`Strictness::Lenient`].
pub fn parse(text: &str, rules: impl Into<&'static SqlRules>) -> Result<Vec<Statement>> {
    parse_part(text, rules, 1)
}

/// The same for a part of that SQL, which starts on its line `first_line`.
pub fn parse_part(text: &str, rules: impl Into<&'static SqlRules>, first_line: u32) -> Result<Vec<Statement>> {
    parse_statements(Parser::new(text, rules.into(), first_line)?, Strictness::Lenient)
}

/// Parses SQL that starts on line `first_line` of a script. Its statements are [`Strictness::Strict`].
pub fn parse_from(text: &str, rules: impl Into<&'static SqlRules>, first_line: u32) -> Result<Vec<Statement>> {
    parse_statements(Parser::new(text, rules.into(), first_line)?, Strictness::Strict)
}

fn parse_statements(mut parser: Parser<'_>, strictness: Strictness) -> Result<Vec<Statement>> {
    parser.strictness = strictness;
    let mut statements = Vec::new();
    loop {
        while parser.consume_keywords(";") {}
        // pg_dump writes these two psql commands around its output.
        if parser.peek_any(&["\\ restrict", "\\ unrestrict"]) {
            let line = parser.position().line;
            while parser.position().line == line && !parser.is_at_statement_end() {
                parser.advance();
            }
            continue;
        }
        if parser.is_at_statement_end() {
            return Ok(statements);
        }
        let start_index = parser.token_index;
        let position = parser.position();
        let non_transactional_command =
            NON_TRANSACTIONAL_COMMANDS.iter().find(|(phrase, _)| parser.peek_keywords(phrase)).map(|(_, name)| *name);
        let action = match parser.rules.grammar {
            Some(grammar) => (grammar.parse_statement)(&mut parser)?,
            None => parser.parse_statement_or_skip()?,
        };
        let clusters_all_tables = matches!(&action, StatementKind::Catalog(statement)
if statement.tag == "CLUSTER" && matches!(statement.action, CatalogAction::Record(_)));
        let non_transactional_command = non_transactional_command.or(clusters_all_tables.then_some("CLUSTER"));
        if !parser.is_at_statement_end() {
            return Err(parser.build_syntax_error("`;` to end the statement"));
        }
        // Logs and notices echo the text, so it must not contain credentials.
        let text = redact_statements(&parser.get_text_since(start_index), Scope::Known);
        let references = if action == StatementKind::Skipped && parser.rules.grammar.is_none() {
            parser.list_references(start_index)
        } else {
            Vec::new()
        };
        let is_trivial = action == StatementKind::Skipped && parser.is_trivial_statement(start_index);
        statements.push(Statement {
            is_trivial,
            non_transactional_command,
            references,
            kind: action,
            text,
            position,
            strictness,
            foreign_token: parser.foreign_token.take(),
            unchecked: std::mem::take(&mut parser.unchecked),
            warnings: std::mem::take(&mut parser.warnings),
        });
    }
}

impl Parser<'_> {
    pub(super) fn parse_statement(&mut self) -> Result<StatementKind> {
        if let Some(statement) = self.try_parse_statement(Self::parse_setting_statement) {
            return Ok(statement);
        }
        if self.peek_any(&["SET TIME ZONE", "SET SESSION TIME ZONE", "SET LOCAL TIME ZONE"]) {
            return Err(self.build_unsupported_error("This time zone"));
        }
        if self.peek_keywords("DROP")
            && let Some(statement) = self.try_parse_statement(Self::parse_drop_list)
        {
            return Ok(statement);
        }
        if let Some(statement) = self.parse_catalog_statement()? {
            return Ok(statement);
        }
        if let Some(statement) = self.parse_sequence_statement()? {
            return Ok(statement);
        }
        if self.consume_keywords("CREATE SCHEMA") {
            return self.parse_create_schema();
        }
        if self.consume_keywords("DROP SCHEMA") {
            return self.parse_drop_schema();
        }
        if self.consume_keywords("USING") {
            return self.parse_using();
        }
        if let Some(unique) = self.consume_one_of(&[("CREATE UNIQUE INDEX", true), ("CREATE INDEX", false)]) {
            return self.parse_create_index(unique);
        }
        if let Some(statement) = self.parse_query_statement()? {
            return Ok(statement);
        }
        if let Some(phrase) = SKIPPED_STATEMENTS.iter().find(|phrase| self.peek_keywords(phrase)) {
            self.record_foreign_phrase(phrase);
            return self.skip_statement();
        }
        if self.consume_keywords("CREATE") || self.peek_keywords("CT") {
            return Ok(StatementKind::CreateTable(Box::new(self.parse_create_table()?)));
        }
        if self.consume_keywords("DROP TABLE") {
            let if_exists = self.consume_keywords("IF EXISTS");
            let table = self.parse_table_name()?;
            return Ok(StatementKind::DropTable { table, if_exists, cascades: self.parse_drop_behavior() });
        }
        if self.consume_keywords("RELEASE MLOAD") {
            return Ok(StatementKind::ReleaseMload {
                table: self.parse_table_name()?,
                in_apply: self.consume_keywords("IN APPLY"),
            });
        }
        if self.consume_keywords("ALTER TABLE") {
            return self.parse_alter_table();
        }
        if self.consume_keywords("DROP INDEX") {
            if let Some(statement) = self.try_parse_statement(Self::parse_named_index_drop) {
                return Ok(statement);
            }
            return self.parse_table_index_drop();
        }
        if self.consume_keywords("TRUNCATE") {
            return self.parse_truncate();
        }
        let savepoint_commands = [
            ("SAVEPOINT", SavepointCommand::Define),
            ("RELEASE", SavepointCommand::Release),
            ("ROLLBACK TO", SavepointCommand::RollBack),
            ("ROLLBACK WORK TO", SavepointCommand::RollBack),
            ("ROLLBACK TRANSACTION TO", SavepointCommand::RollBack),
        ];
        if let Some(command) = self.consume_one_of(&savepoint_commands) {
            if command != SavepointCommand::Define && !self.peek_spelling(1).is_empty() {
                self.consume_keywords("SAVEPOINT");
            }
            return Ok(StatementKind::Savepoint(command, self.parse_identifier("a savepoint's name")?));
        }
        let transaction_control = self.consume_one_of(&[
            ("BT", StatementKind::Begin),
            ("BEGIN", StatementKind::Begin),
            ("START", StatementKind::Begin),
            ("ET", StatementKind::Commit),
            ("END", StatementKind::Commit),
            ("COMMIT", StatementKind::Commit),
            ("ROLLBACK", StatementKind::RollBack),
            ("ABORT", StatementKind::RollBack),
        ]);
        let expected = "a statement that is simulated (CREATE TABLE, INSERT, UPDATE, DELETE or DROP TABLE)";
        let transaction_control = transaction_control.ok_or_else(|| self.build_syntax_error(expected))?;
        self.consume_any(&["TRANSACTION", "WORK"]);
        if transaction_control == StatementKind::RollBack {
            // Teradata's ABORT and ROLLBACK take a message and a condition.
            self.parse_string().ok();
            if self.peek_any(&["FROM", "WHERE"]) {
                return self.skip_unchecked_statement(Unchecked::new("A conditional ABORT is not simulated."));
            }
        }
        Ok(transaction_control)
    }

    /// `USING (a VARCHAR(5), …)` or `USING a (VARCHAR(5)), …`, and its statement.
    fn parse_using(&mut self) -> Result<StatementKind> {
        self.increment_depth()?;
        let parse_name = |parser: &mut Self| parser.parse_identifier("a variable's name");
        let variables = match self.peek_keywords("(") {
            true => self.parse_parenthesized(|parser| {
                parser.parse_comma_separated(|parser| Ok((parse_name(parser)?, parser.parse_variable_type()?)))
            })?,
            false => self.parse_comma_separated(|parser| {
                Ok((parse_name(parser)?, parser.parse_parenthesized(Self::parse_variable_type)?))
            })?,
        };
        self.is_in_using = true;
        let action = self.parse_statement();
        let otherwise = (action.is_ok() && self.consume_keywords("ELSE")).then(|| self.parse_statement());
        self.is_in_using = false;
        let action = action?;
        let otherwise = otherwise.transpose()?;
        self.depth -= 1;
        Ok(StatementKind::Using(Box::new(Using { variables, statement: action, else_statement: otherwise })))
    }

    /// Parses the type of a USING variable. Only a LOB, which is not simulated, has a transfer mode.
    fn parse_variable_type(&mut self) -> Result<crate::types::DataType> {
        let data_type = self.parse_data_type()?;
        self.consume_any(&["AS DEFERRED BY NAME", "AS DEFERRED", "AS LOCATOR"]);
        Ok(data_type)
    }

    pub(super) fn skip_statement(&mut self) -> Result<StatementKind> {
        let is_query = self.peek_any(&["SELECT", "SEL"]);
        if is_query && let Some(function) = self.find_called_function() {
            return self.skip_unchecked_statement(Unchecked::new(format!("The function {function} is not simulated.")));
        }
        let start_index = self.token_index;
        while !self.is_at_statement_end() {
            if self.token_index > start_index {
                self.check_statement_continues()?;
            }
            if is_query && self.peek_any(FUNCTIONS_WITH_EFFECTS) {
                let reason = format!("This call of {} is not simulated.", self.peek());
                return self.skip_unchecked_statement(Unchecked::new(reason));
            }
            if is_query && self.peek_keywords("INTO") {
                return Err(self.build_unsupported_error("SELECT … INTO"));
            }
            self.skip_item()?;
        }
        Ok(StatementKind::Skipped)
    }

    /// Fails if another statement starts at the cursor, so that a missing semicolon does not cause it to be skipped.
    pub(super) fn check_statement_continues(&self) -> Result<()> {
        let starts_statement =
            self.position().column == 1 && self.peek_any(&["CREATE", "INSERT INTO", "DROP", "DELETE FROM"]);
        if starts_statement { Err(self.build_syntax_error("`;` to end the statement")) } else { Ok(()) }
    }

    fn parse_truncate(&mut self) -> Result<StatementKind> {
        self.consume_keywords("TABLE");
        let mut only_tables = Vec::new();
        let tables = self.parse_comma_separated(|parser| {
            let is_only = parser.consume_keywords("ONLY");
            parser.parse_table_name().inspect(|table| only_tables.extend(is_only.then(|| table.clone())))
        })?;
        let restarts_identity =
            self.consume_one_of(&[("RESTART IDENTITY", true), ("CONTINUE IDENTITY", false)]) == Some(true);
        Ok(StatementKind::Truncate { tables, only_tables, restarts_identity, cascades: self.parse_drop_behavior() })
    }
}
