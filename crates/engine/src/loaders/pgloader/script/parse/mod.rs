//! The grammar of a command file.

mod load;

use std::borrow::Cow;

use dryload_scenario::{Variables, build_missing_variables_error};

use super::Script;
use super::command::{Command, SqlItem};
use super::scanner::Scanner;
use crate::loaders::ScriptContext;
use crate::loaders::common::postgres_sql::quote_literal;
use crate::loaders::pgloader::DIALECT;
use crate::source::{EmbeddedData, RecordLines};
use crate::sql;
use crate::{Position, Result};
use load::{Input, LoadClauses};

pub(super) const LOAD_KINDS: [&str; 7] = ["csv", "copy", "fixed", "dbf", "ixf", "database", "archive"];

/// `requires_variables` is false where only the syntax is checked.
pub(super) fn parse_commands(
    step: &Script,
    context: &ScriptContext<'_>,
    requires_variables: bool,
) -> Result<Vec<Command>> {
    let text = expand_template(step.script.as_deref().unwrap_or_default(), context.variables, requires_variables)?;
    let mut scanner = Scanner::new(&text);
    let mut commands = Vec::new();
    while commands.is_empty() || !scanner.peek().is_empty() {
        scanner.peek();
        let line = scanner.get_line_number();
        scanner.expect("load")?;
        let kind = LOAD_KINDS.iter().find(|kind| scanner.consume(kind)).ok_or_else(|| scanner.build_error("`CSV`"))?;
        let reason = format!("pgloader's LOAD {} is not simulated.", kind.to_uppercase());
        let mut command = Command {
            line,
            database: None,
            settings: Vec::new(),
            before_load: Vec::new(),
            load: Err(reason),
            after_load: Vec::new(),
        };
        let has_inline_data = scanner.clone().consume("from inline");
        if *kind == "csv" {
            let clauses = parse_csv_command(&mut scanner, &mut command, context)?;
            let data = has_inline_data.then(|| take_inline_data(&mut scanner, context));
            command.load = clauses.build_load(data, step.stdin.as_deref(), line);
        } else {
            while !scanner.consume(";") && !scanner.peek().is_empty() {
                scanner.skip_item();
            }
        }
        commands.push(command);
        if has_inline_data {
            break;
        }
    }
    Ok(commands)
}

/// Replaces each `{{NAME}}` and `{{{NAME}}}`. One without a value stays if it is in a URL, which is not needed.
fn expand_template<'a>(text: &'a str, variables: &Variables, requires_variables: bool) -> Result<Cow<'a, str>> {
    let mut expanded = String::new();
    let mut missing = Vec::new();
    let mut copied_end = 0;
    for (start, _) in text.match_indices("{{").filter(|(start, _)| !text[..*start].ends_with('{')) {
        let (opener, closer) = if text[start..].starts_with("{{{") { ("{{{", "}}}") } else { ("{{", "}}") };
        let rest = &text[start + opener.len()..];
        let name = &rest
            [..rest.find(|next: char| !next.is_ascii_alphanumeric() && !"_ ".contains(next)).unwrap_or(rest.len())];
        if name.trim().is_empty() || !rest[name.len()..].starts_with(closer) {
            continue;
        }
        let before = &text[text.floor_char_boundary(start.saturating_sub(256))..start];
        let (earlier, word) = before.rsplit_once(char::is_whitespace).unwrap_or_default();
        let is_in_url = earlier.trim_end().to_ascii_lowercase().ends_with("into") && !word.contains('?');
        match variables.get(name.trim()) {
            Some(value) => {
                expanded.extend([&text[copied_end..start], value]);
                copied_end = start + opener.len() + name.len() + closer.len();
            }
            None if is_in_url || !requires_variables => {}
            None => missing.push((name.trim(), start)),
        }
    }
    match missing.first() {
        Some(&(_, offset)) => Err(build_missing_variables_error(
            missing.iter().map(|(name, _)| name),
            Some(Position::from_offset(text, offset)),
        )),
        None if copied_end == 0 => Ok(text.into()),
        None => Ok((expanded + &text[copied_end..]).into()),
    }
}

/// Parses what follows LOAD CSV, with its semicolon.
fn parse_csv_command(
    scanner: &mut Scanner<'_>,
    command: &mut Command,
    context: &ScriptContext<'_>,
) -> Result<LoadClauses> {
    let mut clauses = LoadClauses::default();
    scanner.expect("from")?;
    clauses.input = parse_input(scanner)?;
    if scanner.consume("with encoding") {
        clauses.encoding = Some(scanner.parse_path()?.to_owned());
    }
    if scanner.consume("having fields (") || scanner.consume("(") {
        clauses.parse_fields(scanner)?;
    }
    scanner.expect("into")?;
    let url = scanner.take_while(|next| !next.is_whitespace() && !";(".contains(next));
    let url = url.ok_or_else(|| scanner.build_error("a connection URL"))?;
    let (address, parameters) = url.rsplit_once('?').unwrap_or((url, ""));
    let database = address.split_once("://").and_then(|(_, rest)| rest.rsplit_once('/')).map(|(_, name)| name);
    command.database = database.filter(|name| !name.is_empty() && !name.contains(['{', ':', '@'])).map(str::to_owned);
    let table_parameter =
        parameters.split('&').map(|parameter| parameter.strip_prefix("tablename=").unwrap_or(parameter));
    if scanner.consume("target table") {
        clauses.parse_table(scanner)?;
    } else if let Some(name) = table_parameter.into_iter().find(|name| !name.is_empty() && !name.contains('=')) {
        clauses
            .parse_table(&mut Scanner::new(name))
            .map_err(|_| scanner.build_error("a URL that ends with a table"))?;
    }
    if scanner.consume("target columns (") || scanner.consume("(") {
        clauses.parse_columns(scanner)?;
    }
    while !scanner.consume(";") {
        if scanner.consume("with") {
            clauses.parse_options(scanner)?;
        } else if scanner.consume("set") {
            parse_settings(scanner, &mut command.settings)?;
        } else if scanner.consume("before load") {
            parse_block(scanner, context, &mut command.before_load)?;
        } else if scanner.consume("after load") {
            parse_block(scanner, context, &mut command.after_load)?;
        } else {
            return Err(scanner.build_error("`WITH`, `SET`, `BEFORE LOAD`, `AFTER LOAD` or `;`"));
        }
    }
    Ok(clauses)
}

fn parse_input(scanner: &mut Scanner<'_>) -> Result<Input> {
    if scanner.consume("inline") {
        return Ok(Input::Inline);
    }
    let pattern_phrases =
        ["filename matching", "first filename matching", "all filename matching", "all filenames matching"];
    if pattern_phrases.iter().any(|phrase| scanner.consume(phrase)) {
        // Any character may delimit the regular expression.
        let pattern = scanner.take_while(|next| !next.is_whitespace());
        pattern.ok_or_else(|| scanner.build_error("a regular expression"))?;
        scanner.consume("in directory").then(|| scanner.parse_path()).transpose()?;
        return Ok(Input::Unsupported("Selecting files by a pattern"));
    }
    Ok(match scanner.parse_path()? {
        path if path.eq_ignore_ascii_case("stdin") || path == "-" => Input::Stdin,
        path if path.starts_with("http://") || path.starts_with("https://") => Input::Unsupported("Loading from a URL"),
        path => Input::File(path.trim_start_matches("csv://").to_owned()),
    })
}

/// The data is the rest of the file, from the first character after the command that is no whitespace or comment.
fn take_inline_data(scanner: &mut Scanner<'_>, context: &ScriptContext<'_>) -> EmbeddedData {
    let bytes = scanner.peek().as_bytes().to_vec().into();
    let lines = RecordLines::Consecutive { first_line: scanner.get_line_number() };
    EmbeddedData { bytes, file_name: context.file.map(|file| file.name.clone()), lines }
}

fn parse_settings(scanner: &mut Scanner<'_>, items: &mut Vec<SqlItem>) -> Result<()> {
    scanner.consume("postgresql parameters");
    loop {
        let name = scanner.parse_name()?;
        if !scanner.consume("=") {
            scanner.expect("to")?;
        }
        let value = scanner.parse_string()?;
        let value = if name == "search_path" { value.to_owned() } else { quote_literal(value) };
        // pgloader always talks UTF-8 to the server.
        if name != "client_encoding" {
            items.extend(parse_sql(&format!("SET {name} TO {value}"), None, scanner.get_line_number()));
        }
        if !scanner.consume(",") {
            return Ok(());
        }
    }
}

fn parse_block(scanner: &mut Scanner<'_>, context: &ScriptContext<'_>, items: &mut Vec<SqlItem>) -> Result<()> {
    let mut is_first = true;
    loop {
        if scanner.consume("execute") {
            let file = (context.read_include)(scanner.parse_path()?)?;
            items.extend(parse_sql(&file.text, Some(&file.name), 1));
        } else if scanner.consume("do") || !is_first && scanner.consume(",") {
            scanner.peek();
            let line = scanner.get_line_number();
            let sql = scanner.take_quoted("$$").ok_or_else(|| scanner.build_error("SQL between `$$` and `$$`"))?;
            items.extend(parse_sql(sql, None, line));
        } else {
            return if is_first { Err(scanner.build_error("`DO` or `EXECUTE`")) } else { Ok(()) };
        }
        is_first = false;
    }
}

pub(super) fn parse_sql(text: &str, file: Option<&str>, first_line: u32) -> Vec<SqlItem> {
    let build_item = |line, statement| SqlItem { file: file.map(str::to_owned), line, statement };
    match sql::parse_from(text, DIALECT.default_mode(), first_line) {
        Ok(statements) => {
            statements.into_iter().map(|statement| build_item(statement.position.line, Ok(statement))).collect()
        }
        Err(error) => {
            let line = error.embedded_position.map_or(first_line, |position| position.line);
            vec![build_item(line, Err(format!("This SQL block is not simulated. {}", error.message)))]
        }
    }
}
