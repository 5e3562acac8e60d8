//! Parses the SQL that psql sends.

use std::borrow::Cow;
use std::rc::Rc;

use dryload_scenario::credentials::{Scope, redact_code};

use super::copy::InlineData;
use super::schema_elements::split_schema_elements;
use super::syntax_error::find_unexpected_token;
use super::{Frame, Parser, PreviousQuery};
use crate::loaders::common::insert_groups::InsertStatement;
use crate::loaders::psql::DIALECT;
use crate::loaders::psql::script::copy::{parse_copy, reads_stdin};
use crate::loaders::psql::script::program::build_syntax_error;
use crate::loaders::psql::script::program::{Command, Line, ResultUse};
use crate::loaders::psql::script::split::Query;
use crate::loaders::psql::script::text::{ClientSettings, DecodeError};
use crate::loaders::psql::script::variables::quote_literal;
use crate::sql::script_lexer::{Lexer, measure_blanks};
use crate::sql::value_rows::PostgresValues;
use crate::sql::{self, Statement, StatementKind};

/// Parses one statement with the engine's SQL parser. The error is the reason for an unchecked item.
pub fn parse_statement(text: &str, first_line: u32) -> Result<Statement, String> {
    match sql::parse_from(&redact_code(text, Scope::Known), DIALECT.default_mode(), first_line) {
        Ok(statements) => <[_; 1]>::try_from(statements)
            .map(|[statement]| statement)
            .map_err(|_| "This statement is not simulated.".into()),
        Err(error) => Err(format!("This statement is not simulated. {}", error.message)),
    }
}

impl Parser<'_> {
    /// The fast path: adds the next statement without tokenizing it, if it is an INSERT of constants.
    pub(super) fn try_scan_insert(&mut self, frame: &mut Frame) -> bool {
        let Some(offset) = frame.splitter.find_statement_offset().filter(|_| self.context.is_some()) else {
            return false;
        };
        let script = frame.splitter.script.clone();
        let skip_blanks = |offset: usize| offset + measure_blanks(&script.text.as_bytes()[offset..]);
        let start = skip_blanks(offset);
        let is_insert = matches!(script.text.as_bytes().get(start), Some(b'I' | b'i'));
        let Some(length) =
            is_insert.then(|| self.inserts.scan_statement(PostgresValues, &script.text[start..])).flatten()
        else {
            return false;
        };
        let end = skip_blanks(start + length);
        let text = &script.text[start..start + length];
        if script.text.as_bytes().get(end) != Some(&b';')
            || self.inserts.rows.has_expression()
            || !script.is_decoded(offset..end, self.settings.encoding.is_none())
            || self.settings.has_string_escapes && text.contains('\\')
        {
            return false;
        }
        let first_line = frame.splitter.count_lines_until(start);
        frame.splitter.skip_to(end + 1);
        frame.previous_query = Some(PreviousQuery::Scanned(start..end, first_line));
        let last_line = frame.splitter.get_line_number();
        let range = start as u32..(start + length) as u32;
        let statement = InsertStatement {
            range,
            rewritten_text: None,
            first_line,
            last_line,
            message_line: last_line,
            first_record: 0,
        };
        let group_index = self.inserts.add_statement(&script, text, statement);
        let previous_line = self.lines[self.last_jump_target..].last_mut().and_then(Rc::get_mut);
        let is_merged = match previous_line {
            Some(Line { command: Command::Insert(previous), .. }) => self.inserts.try_extend_run(group_index, previous),
            _ => false,
        };
        if !is_merged {
            let command = Command::Insert(self.inserts.build_run(group_index, None));
            self.lines.push(self.build_line(frame, command, first_line, last_line));
        }
        true
    }

    pub(super) fn parse_query(&mut self, frame: &mut Frame, query: Query, result_use: ResultUse) {
        let last_line = frame.splitter.get_line_number();
        let settings = self.settings;
        let starts = [0].into_iter().chain(query.separators.iter().map(|offset| offset + 1));
        let ends = query.separators.iter().copied().chain([query.text.len()]);
        let mut statements = Vec::new();
        let mut first_line = query.first_line;
        for text in starts.zip(ends).map(|(start, end)| &query.text[start..end]) {
            let count_lines = |text: &str| text.matches('\n').count() as u32;
            let (blanks, text) = text.split_at(measure_blanks(text.as_bytes()));
            let has_data = Lexer::new(text).peek_matches("copy") && reads_stdin(text);
            let data = has_data.then(|| self.take_inline_data(frame)).flatten();
            first_line += count_lines(blanks);
            match split_schema_elements(text) {
                // The server reports one command tag, that of CREATE SCHEMA.
                Some(elements) => statements.extend(elements.into_iter().map(|(offset, element)| {
                    (Cow::from(element), first_line + count_lines(&text[..offset]), offset > 0, None)
                })),
                None => statements.extend((!text.is_empty()).then_some((text.into(), first_line, false, data))),
            }
            first_line += count_lines(text);
        }
        let has_data = statements.iter().any(|(.., data)| data.is_some());
        let obstacle = self.find_obstacle(&query, &result_use, has_data);
        let is_text_known = obstacle.is_none();
        let command = match obstacle {
            Some(command) => command,
            None => {
                let statement_count = statements.len();
                let mut lines = Vec::new();
                for (text, first_line, is_element, data) in statements {
                    // Only the result of the last statement is stored or executed.
                    let result_use = match lines.len() + 1 == statement_count {
                        _ if is_element => ResultUse::Discard,
                        true => result_use.clone(),
                        false => ResultUse::Print,
                    };
                    let statement = InsertStatement {
                        range: query.offset as u32..query.offset as u32,
                        rewritten_text: None,
                        first_line,
                        last_line,
                        message_line: last_line,
                        first_record: 0,
                    };
                    let command = self.parse_single_statement(frame, &text, statement, data, result_use);
                    lines.push(Line {
                        command,
                        script: frame.splitter.script.clone(),
                        first_line,
                        last_line,
                        settings,
                    });
                }
                // The server parses the whole request before it executes any statement.
                match lines.iter().position(|line| matches!(line.command, Command::SyntaxError { .. })) {
                    Some(index) => lines.swap_remove(index).command,
                    None if statement_count == 1 => lines.swap_remove(0).command,
                    None => Command::Request(lines.into_iter().map(Rc::new).collect()),
                }
            }
        };
        // The command of a statement that is not simulated does not say that its result is executed.
        let hides_result_use = result_use == ResultUse::Execute && matches!(command, Command::Unchecked(_));
        if is_text_known && !hides_result_use && !matches!(command, Command::Insert(_)) {
            self.sent_texts.insert(self.lines.len(), query.text.clone());
        }
        let script = frame.splitter.script.clone();
        self.lines.push(Rc::new(Line { command, script, first_line: query.first_line, last_line, settings }));
        if let ResultUse::Store(columns) = &result_use {
            self.variables.forget_columns(columns);
        }
        frame.previous_query = Some(PreviousQuery::Buffered(query));
    }

    /// Returns the command that stands for `query` if its text cannot be parsed now.
    fn find_obstacle(&self, query: &Query, result_use: &ResultUse, has_data: bool) -> Option<Command> {
        Some(match (&query.decode_error, &query.unknown_variable) {
            _ if query.spans_branches => {
                Command::from_unsupported("A statement that spans an `\\if` whose condition depends on the run")
            }
            (Some(DecodeError::Invalid(error)), _) => {
                Command::SyntaxError { text: redact_code(&query.text, Scope::Possible), error: error.clone() }
            }
            (Some(DecodeError::Unsupported(encoding)), _) => {
                Command::from_unsupported(&format!("The conversion of this statement from the encoding {encoding}"))
            }
            (None, Some(_)) if self.context.is_some() && !has_data => {
                let mut text = query.text.clone();
                query.separators.iter().rev().for_each(|&offset| text.insert(offset, '\\'));
                Command::Deferred(match result_use {
                    ResultUse::Store(columns) => format!("{text}\n\\gset {}", quote_literal(&columns.prefix)),
                    ResultUse::Execute => format!("{text}\n\\gexec"),
                    ResultUse::Print | ResultUse::Discard | ResultUse::SetEncoding(_) => text,
                })
            }
            (None, Some(name)) => {
                Command::Unchecked(format!("This statement uses the variable `{name}`, whose value is not known."))
            }
            (None, None) => return None,
        })
    }

    /// `location` has the position of `text` in the script.
    fn parse_single_statement(
        &mut self,
        frame: &mut Frame,
        text: &str,
        location: InsertStatement,
        data: Option<InlineData>,
        result_use: ResultUse,
    ) -> Command {
        let first_line = location.first_line;
        if let Some(token) = find_unexpected_token(text) {
            return Command::SyntaxError {
                text: redact_code(text, Scope::Possible),
                error: build_syntax_error(Some(&token)),
            };
        }
        if Lexer::new(text).peek_matches("copy") {
            let text = redact_code(text, Scope::Known);
            return self.build_copy_command(frame, parse_copy(&text), text, first_line, data);
        }
        let may_have_records = self.context.is_some() && matches!(result_use, ResultUse::Print | ResultUse::Store(_));
        let Some(length) = may_have_records.then(|| self.inserts.scan_statement(PostgresValues, text)).flatten() else {
            return self.parse_sql(text, first_line, result_use);
        };
        let has_only_constants = !self.inserts.rows.has_expression()
            && Lexer::new(&text[length..]).next().is_none()
            && result_use == ResultUse::Print;
        let parsed = match (!has_only_constants).then(|| self.parse_sql(text, first_line, result_use)) {
            None => None,
            Some(Command::Sql(statement, result_use)) if statement.kind.inserts_value_rows() => {
                Some(Box::new((*statement, result_use)))
            }
            Some(command) => return command,
        };
        let statement = InsertStatement { rewritten_text: Some(text.into()), ..location };
        let group_index = self.inserts.add_statement(&frame.splitter.script, text, statement);
        Command::Insert(self.inserts.build_run(group_index, parsed))
    }

    /// Parses a statement for the engine's executor, and applies it if it changes how the script is read.
    pub(super) fn parse_sql(&mut self, text: &str, first_line: u32, result_use: ResultUse) -> Command {
        let mut tokens = Lexer::new(text);
        let statement = match tokens.consume("set") && tokens.consume("names") {
            true => parse_statement(&format!("SET client_encoding TO{}", tokens.get_remaining_text()), first_line),
            false => parse_statement(text, first_line),
        };
        let statement = match statement {
            Ok(statement) => statement,
            Err(reason) => return Command::Unchecked(reason),
        };
        match &statement.kind {
            StatementKind::Set(change) => {
                let value = change.values.as_deref().and_then(<[String]>::first);
                if let Err(error) = self.settings.apply_setting(&change.name, value.map(String::as_str)) {
                    return Command::SyntaxError { text: statement.text, error };
                }
            }
            StatementKind::ResetAll => self.settings = ClientSettings::default(),
            _ => {}
        }
        Command::Sql(Box::new(statement), result_use)
    }
}
