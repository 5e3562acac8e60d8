//! The grammar of COPY, with both the parenthesized and the legacy options, and that of psql's `\copy`.

use crate::catalog::DatabaseError;
use crate::loaders::common::postgres_sql::is_reserved_word;
use crate::loaders::psql::script::program::build_syntax_error;
use crate::sql::TableName;
use crate::sql::script_lexer::{Lexer, Token, TokenKind, unquote};

/// A COPY as written. Its options have not been validated.
#[derive(Debug, PartialEq)]
pub struct CopyStatement {
    pub subject: Subject,
    /// Empty without a column list.
    pub columns: Vec<String>,
    pub direction: Direction,
    pub location: Location,
    /// The legacy options are translated to their parenthesized equivalents.
    pub options: Vec<(String, Argument)>,
    /// The condition after WHERE.
    pub filter: Option<String>,
}

#[derive(Debug, PartialEq)]
pub enum Subject {
    Table(TableName),
    Query(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    From,
    To,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Location {
    /// STDIN or STDOUT: the script itself, or psql's output.
    Script,
    /// PSTDIN or PSTDOUT.
    Process,
    File(String),
    /// A shell command.
    Program(String),
}

#[derive(Debug, Clone, PartialEq)]
pub enum Argument {
    None,
    Text(String),
    Number(String),
    Star,
    List(Vec<String>),
}

#[derive(Debug, PartialEq)]
pub enum CopyError {
    /// psql rejects the command, and sends nothing.
    Client(String),
    /// The server's parser rejects the statement.
    Syntax(DatabaseError),
    /// It uses this feature, which is not simulated.
    Unsupported(&'static str),
}

type ParseResult<T> = Result<T, CopyError>;

/// Parses the `argument` of `\copy`. psql replaces the file name with STDIN, and sends the rest without parsing it.
pub fn parse_meta_copy(argument: &str) -> ParseResult<CopyStatement> {
    let (statement, location) = translate_meta_copy(argument)?;
    Ok(CopyStatement { location, ..parse_copy(&statement)? })
}

/// Returns `text`, a COPY or a `\copy`, as a COPY that streams its data through the connection.
pub fn rewrite_copy_for_stream(text: &str) -> Option<String> {
    if let Some(argument) = text.strip_prefix("\\copy ") {
        return translate_meta_copy(argument).ok().map(|(statement, _)| statement);
    }
    let mut depth = 0;
    let mut tokens = Lexer::new(text).skip_while(|token| {
        depth += i32::from(token.matches("(")) - i32::from(token.matches(")"));
        depth > 0 || !(token.matches("from") || token.matches("to"))
    });
    let direction = tokens.next()?;
    let location = tokens.find(|token| !token.matches("program"))?;
    let stream = if direction.matches("from") { "FROM STDIN" } else { "TO STDOUT" };
    Some(format!("{}{stream} {}", &text[..direction.start], &text[location.start + location.text.len()..]))
}

/// Returns the statement that psql sends for the `argument` of `\copy`, and where psql reads or writes its data.
fn translate_meta_copy(argument: &str) -> ParseResult<(String, Location)> {
    let build_error = |token: Option<Token<'_>>| {
        let location = token.map_or("end of line".into(), |token| format!("\"{}\"", token.text));
        CopyError::Client(format!("\\copy: parse error at {location}"))
    };
    if argument.is_empty() {
        return Err(CopyError::Client("\\copy: arguments required".into()));
    }
    let mut parser = Parser { lexer: Lexer::new(argument) };
    parser.consume("binary");
    if !parser.peek_matches("(") {
        parser.lexer.next();
    }
    if parser.consume(".") {
        parser.lexer.next();
    }
    if parser.peek_matches("(") {
        parser.skip_parenthesized();
    }
    let target = &argument[..parser.lexer.offset];
    let stream = match parser.lexer.next() {
        Some(token) if token.matches("from") => "FROM STDIN",
        Some(token) if token.matches("to") => "TO STDOUT",
        token => return Err(build_error(token)),
    };
    let measure_word = |text: &str| text.find([' ', '\t', ';', '\'']).unwrap_or(text.len());
    let rest = parser.lexer.get_remaining_text().trim_start();
    let is_program = rest[..measure_word(rest)].eq_ignore_ascii_case("program");
    let rest = if is_program { rest[measure_word(rest)..].trim_start() } else { rest };
    let word = &rest[..measure_word(rest)];
    let (location, length) = match &*word.to_ascii_lowercase() {
        _ if rest.starts_with('\'') => {
            let (text, length) = unquote(rest, false).unwrap_or((rest[1..].into(), rest.len()));
            let text = String::from_utf8_lossy_owned(text);
            (if is_program { Location::Program(text) } else { Location::File(text) }, length)
        }
        "" => return Err(build_error(None)),
        _ if is_program => return Err(CopyError::Client(format!("\\copy: parse error at \"{word}\""))),
        "pstdin" | "pstdout" => (Location::Process, word.len()),
        "stdin" | "stdout" => (Location::Script, word.len()),
        _ => (Location::File(word.to_owned()), word.len()),
    };
    Ok((format!("COPY {target} {stream} {}", &rest[length..]), location))
}

/// Whether `text`, a COPY or the argument of `\copy`, reads from STDIN. psql then takes its data even if it is invalid.
pub fn reads_stdin(text: &str) -> bool {
    let mut depth = 0;
    let mut tokens = Lexer::new(text).skip_while(|token| {
        depth += i32::from(token.matches("(")) - i32::from(token.matches(")"));
        depth > 0 || !token.matches("from")
    });
    // A file of `\copy` may be called stdin.csv.
    let is_whole_name = |token: &Token<'_>| {
        text[token.start + token.text.len()..].chars().next().is_none_or(|next| " \t\r\n;(".contains(next))
    };
    tokens.nth(1).is_some_and(|token| token.matches("stdin") && is_whole_name(&token))
}

/// Parses a statement whose first word is COPY.
pub fn parse_copy(statement: &str) -> ParseResult<CopyStatement> {
    let mut parser = Parser { lexer: Lexer::new(statement) };
    parser.lexer.next();
    if parser.lexer.clone().any(|token| token.matches("&") && statement[..token.start].ends_with(['u', 'U'])) {
        return Err(CopyError::Unsupported("A Unicode escape constant in COPY"));
    }
    parser.parse_statement()
}

struct Parser<'a> {
    lexer: Lexer<'a>,
}

impl<'a> Parser<'a> {
    fn parse_statement(&mut self) -> ParseResult<CopyStatement> {
        let mut options = Vec::new();
        let mut columns = Vec::new();
        let subject = if let Some(parenthesis) = self.peek().filter(|token| token.matches("(")) {
            let text = &self.lexer.get_remaining_text()[parenthesis.start - self.lexer.offset..];
            self.skip_parenthesized();
            let text = &text[1..self.lexer.offset - parenthesis.start];
            Subject::Query(text.strip_suffix(')').unwrap_or(text).to_owned())
        } else {
            if self.consume("binary") {
                options.push(("format".into(), Argument::Text("binary".into())));
            }
            let table = self.parse_table_name()?;
            if self.consume("(") {
                columns = self.parse_list(Self::parse_column_name)?;
            }
            Subject::Table(table)
        };
        let is_from = matches!(subject, Subject::Table(_)) && self.consume("from");
        let direction = if is_from { Direction::From } else { self.expect("to").map(|()| Direction::To)? };
        let location = if self.consume("program") {
            Location::Program(self.parse_string()?)
        } else if self.consume("stdin") || self.consume("stdout") {
            Location::Script
        } else {
            Location::File(self.parse_string()?)
        };
        if self.consume("using") || self.peek_matches("delimiters") {
            self.expect("delimiters")?;
            options.push(("delimiter".into(), Argument::Text(self.parse_string()?)));
        }
        self.consume("with");
        if self.consume("(") {
            options.extend(self.parse_list(Self::parse_option)?);
        } else {
            while let Some((name, argument)) = self.parse_legacy_option()? {
                options.push((name.into(), argument));
            }
        }
        let filter = self.consume("where").then(|| self.parse_condition()).transpose()?;
        if filter.is_some() && direction == Direction::To {
            return Err(CopyError::Syntax(DatabaseError::new("42601", "WHERE clause not allowed with COPY TO")));
        }
        let is_terminated = self.peek_matches(";");
        while self.consume(";") {}
        match self.peek() {
            None => Ok(CopyStatement { subject, columns, direction, location, options, filter }),
            Some(_) if is_terminated => Err(CopyError::Unsupported("A second statement in a \\copy command")),
            Some(_) => Err(self.build_syntax_error()),
        }
    }

    /// Returns the text up to the end of the statement.
    fn parse_condition(&mut self) -> ParseResult<String> {
        let text = self.lexer.get_remaining_text();
        let last_token = self.lexer.clone().take_while(|token| !token.matches(";")).last();
        let last_token = last_token.ok_or_else(|| self.build_syntax_error())?;
        let length = last_token.start + last_token.text.len() - self.lexer.offset;
        self.lexer.offset += length;
        Ok(text[..length].to_owned())
    }

    fn parse_table_name(&mut self) -> ParseResult<TableName> {
        let mut table = TableName { schema: None, name: self.parse_column_name()? };
        if self.consume(".") {
            table = TableName { schema: Some(table.name), name: self.parse_label()? };
        }
        if self.peek_matches(".") { Err(CopyError::Unsupported("A table name with a database")) } else { Ok(table) }
    }

    fn parse_option(&mut self) -> ParseResult<(String, Argument)> {
        let name = self.parse_label()?;
        let argument = if self.peek_matches(",") || self.peek_matches(")") {
            Argument::None
        } else if self.consume("*") {
            Argument::Star
        } else if self.consume("(") {
            Argument::List(self.parse_list(Self::parse_word_or_string)?)
        } else if self.consume("default") {
            Argument::Text("default".into())
        } else if self.consume("-") {
            Argument::Number(format!("-{}", self.parse_number()?))
        } else if self.consume("+") || self.peek().is_some_and(|token| token.kind == TokenKind::Number) {
            Argument::Number(self.parse_number()?)
        } else {
            Argument::Text(self.parse_word_or_string()?)
        };
        Ok((name, argument))
    }

    /// Returns `None` if no legacy option starts at the next token.
    fn parse_legacy_option(&mut self) -> ParseResult<Option<(&'static str, Argument)>> {
        let keywords =
            ["binary", "csv", "freeze", "header", "delimiter", "null", "quote", "escape", "encoding", "force"];
        let Some(keyword) = keywords.into_iter().find(|keyword| self.consume(keyword)) else { return Ok(None) };
        Ok(Some(match keyword {
            "binary" | "csv" => ("format", Argument::Text(keyword.into())),
            "freeze" | "header" => (keyword, Argument::None),
            "force" => self.parse_legacy_force_option()?,
            _ => {
                if keyword != "encoding" {
                    self.consume("as");
                }
                (keyword, Argument::Text(self.parse_string()?))
            }
        }))
    }

    fn parse_legacy_force_option(&mut self) -> ParseResult<(&'static str, Argument)> {
        let name = if self.consume("quote") {
            "force_quote"
        } else {
            let is_negated = self.consume("not");
            self.expect("null")?;
            if is_negated { "force_not_null" } else { "force_null" }
        };
        if self.consume("*") {
            return Ok((name, Argument::Star));
        }
        Ok((name, Argument::List(self.parse_comma_separated(Self::parse_column_name)?)))
    }

    fn parse_comma_separated<T>(&mut self, parse_item: fn(&mut Self) -> ParseResult<T>) -> ParseResult<Vec<T>> {
        let mut items = vec![parse_item(self)?];
        while self.consume(",") {
            items.push(parse_item(self)?);
        }
        Ok(items)
    }

    /// Parses the items after an opening parenthesis, and the closing one.
    fn parse_list<T>(&mut self, parse_item: fn(&mut Self) -> ParseResult<T>) -> ParseResult<Vec<T>> {
        let items = self.parse_comma_separated(parse_item)?;
        self.expect(")")?;
        Ok(items)
    }

    fn parse_column_name(&mut self) -> ParseResult<String> {
        match self.peek() {
            Some(token) if is_reserved_word(token.text) => Err(self.build_syntax_error()),
            _ => self.parse_label(),
        }
    }

    /// Parses any word, which is folded to lower case, or a quoted identifier.
    fn parse_label(&mut self) -> ParseResult<String> {
        self.parse_token(|token| match token.kind {
            TokenKind::Word => Some(token.text.to_ascii_lowercase()),
            TokenKind::QuotedIdentifier(name) => Some(name),
            _ => None,
        })
    }

    fn parse_word_or_string(&mut self) -> ParseResult<String> {
        // These reserved words are valid as an option's value.
        const VALUE_KEYWORDS: [&str; 6] = ["true", "false", "on", "binary", "verbose", "freeze"];
        match self.peek() {
            Some(Token { kind: TokenKind::String(_), .. }) => self.parse_string(),
            Some(token) if VALUE_KEYWORDS.iter().any(|keyword| token.matches(keyword)) => self.parse_label(),
            _ => self.parse_column_name(),
        }
    }

    fn parse_string(&mut self) -> ParseResult<String> {
        let bytes =
            self.parse_token(|token| if let TokenKind::String(bytes) = token.kind { Some(bytes) } else { None })?;
        let text = String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
        text.ok_or(CopyError::Unsupported("A string constant that is not valid UTF-8"))
    }

    fn parse_number(&mut self) -> ParseResult<String> {
        self.parse_token(|token| (token.kind == TokenKind::Number).then(|| token.text.replace('_', "")))
    }

    /// Consumes the next token if `convert` accepts it.
    fn parse_token<T>(&mut self, convert: impl FnOnce(Token<'a>) -> Option<T>) -> ParseResult<T> {
        let value = self.peek().and_then(convert).ok_or_else(|| self.build_syntax_error())?;
        self.lexer.next();
        Ok(value)
    }

    fn skip_parenthesized(&mut self) {
        let mut depth = 0;
        self.lexer.find(|token| {
            depth += i32::from(token.matches("(")) - i32::from(token.matches(")"));
            depth == 0
        });
    }

    fn peek(&self) -> Option<Token<'a>> {
        self.lexer.clone().next()
    }

    fn peek_matches(&self, text: &str) -> bool {
        self.lexer.peek_matches(text)
    }

    fn consume(&mut self, text: &str) -> bool {
        self.lexer.consume(text)
    }

    fn expect(&mut self, text: &str) -> ParseResult<()> {
        self.consume(text).ok_or_else(|| self.build_syntax_error())
    }

    fn build_syntax_error(&self) -> CopyError {
        CopyError::Syntax(build_syntax_error(self.peek().as_ref()))
    }
}
