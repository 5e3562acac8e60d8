//! The grammar of LOAD DATA.

use super::DIALECT;
use super::tokens::{Lexer, LexicalMode};
use crate::Position;
use crate::catalog::DatabaseError;
use crate::dialect::mysql::build_syntax_error;
use crate::loaders::mysql::character_sets::CharacterSet;
use crate::loaders::mysql::settings::Modifier;
use crate::source::{FieldTarget, LoadDataSyntax};
use crate::sql::script_lexer::TokenKind;
use crate::sql::{self, Expr, TableName};

/// The words of the statement's other forms, which are valid but not simulated.
const UNSUPPORTED_WORDS: &str = "algorithm compression count in memory parallel partition rows s3 uri url xml";

/// A LOAD DATA as written.
#[derive(Debug)]
pub(super) struct LoadStatement {
    pub is_local: bool,
    pub path: String,
    pub modifier: Modifier,
    pub table: TableName,
    /// `None` is the database's.
    pub character_set: Option<CharacterSet>,
    pub syntax: LoadDataSyntax,
    pub skipped_line_count: u32,
    /// Empty without a column list.
    pub targets: Vec<FieldTarget>,
    pub assignments: Vec<(String, Option<Expr>)>,
}

#[derive(Debug)]
pub(super) enum LoadError {
    Rejected(DatabaseError),
    /// It uses this feature, which is not simulated.
    Unsupported(String),
}

type ParseResult<T> = Result<T, LoadError>;

struct Parser<'a> {
    lexer: Lexer<'a>,
    mode: LexicalMode,
    /// Whether ENCLOSED BY or ESCAPED BY has several bytes. The server checks that only after parsing.
    has_long_character: bool,
}

/// Parses a statement whose first word is LOAD.
pub(super) fn parse_load(text: &str, mode: LexicalMode) -> ParseResult<LoadStatement> {
    let mut parser = Parser { lexer: Lexer::new(text, mode), mode, has_long_character: false };
    let statement = parser.parse_statement()?;
    if parser.has_long_character {
        let text = "Field separator argument is not what is expected; check the manual";
        return Err(LoadError::Rejected(DatabaseError::new("1083", text)));
    }
    let has_fixed_rows = statement.syntax.field_terminator.is_empty() && statement.syntax.quote.is_none();
    (!has_fixed_rows).ok_or(LoadError::Unsupported("LOAD DATA's fixed-row format".into())).map(|()| statement)
}

impl Parser<'_> {
    fn parse_statement(&mut self) -> ParseResult<LoadStatement> {
        self.expect_words("load data")?;
        self.lexer.consume_any(&["low_priority", "concurrent"]);
        self.lexer.consume("from");
        let is_local = self.lexer.consume("local");
        self.expect_words("infile")?;
        let path = String::from_utf8_lossy_owned(self.parse_string()?);
        let modifier = match () {
            _ if self.lexer.consume("replace") => Modifier::Replace,
            _ if self.lexer.consume("ignore") => Modifier::Ignore,
            _ => Modifier::None,
        };
        self.expect_words("into table")?;
        let table = self.lexer.parse_table_name().ok_or_else(|| self.build_error())?;
        let character_set = self.parse_character_set()?;
        let syntax = self.parse_format()?;
        let mut skipped_line_count = 0;
        if self.lexer.consume("ignore") {
            skipped_line_count =
                self.lexer.parse_token(|token| token.text.parse().ok()).ok_or_else(|| self.build_error())?;
            self.lexer.consume_any(&["lines", "rows"]).ok_or_else(|| self.build_error())?;
        }
        let mut targets = Vec::new();
        if self.lexer.consume("(") && !self.lexer.consume(")") {
            targets = self.parse_list(Self::parse_target)?;
            self.expect_words(")")?;
        }
        let assignments = if self.lexer.consume("set") { self.parse_list(Self::parse_assignment)? } else { Vec::new() };
        self.lexer.peek_token().is_none().ok_or_else(|| self.build_error())?;
        Ok(LoadStatement {
            is_local,
            path,
            modifier,
            table,
            character_set,
            syntax,
            skipped_line_count,
            targets,
            assignments,
        })
    }

    fn parse_character_set(&mut self) -> ParseResult<Option<CharacterSet>> {
        if self.lexer.consume_any(&["character", "char"]) {
            self.expect_words("set")?;
        } else if !self.lexer.consume("charset") {
            return Ok(None);
        }
        let name = self.parse_word_or_string()?;
        let build_error =
            || LoadError::Rejected(DatabaseError::new("1115", format!("Unknown character set: '{name}'")));
        CharacterSet::find_by_name(&name).ok_or_else(build_error).map(Some)
    }

    /// Parses the FIELDS and LINES clauses.
    fn parse_format(&mut self) -> ParseResult<LoadDataSyntax> {
        let mut syntax = LoadDataSyntax::default();
        syntax.escape.take_if(|_| self.mode.lacks_escapes);
        if self.lexer.consume_any(&["fields", "columns"]) {
            for (keyword, mut bytes) in self.parse_options(&["terminated", "enclosed", "escaped", "optionally"])? {
                self.has_long_character |= keyword != "terminated" && bytes.len() > 1;
                match keyword {
                    "terminated" => syntax.field_terminator = bytes,
                    "escaped" => syntax.escape = bytes.pop(),
                    _ => syntax.quote = bytes.pop(),
                }
            }
        }
        if self.lexer.consume("lines") {
            for (keyword, bytes) in self.parse_options(&["terminated", "starting"])? {
                *if keyword == "starting" { &mut syntax.line_prefix } else { &mut syntax.line_terminator } = bytes;
            }
        }
        Ok(syntax)
    }

    /// Parses one or more of `KEYWORD BY 'text'`.
    fn parse_options(&mut self, keywords: &[&'static str]) -> ParseResult<Vec<(&'static str, Vec<u8>)>> {
        let mut options = Vec::new();
        while let Some(&keyword) = keywords.iter().find(|keyword| self.lexer.consume(keyword)) {
            self.expect_words(if keyword == "optionally" { "enclosed by" } else { "by" })?;
            options.push((keyword, self.parse_binary_string().map_or_else(|| self.parse_string(), Ok)?));
        }
        if options.is_empty() { Err(self.build_error()) } else { Ok(options) }
    }

    /// Parses `0x09`, `X'09'`, `0b1001` or `b'1001'`.
    fn parse_binary_string(&mut self) -> Option<Vec<u8>> {
        let mut lexer = self.lexer.clone();
        let token = lexer.next()?;
        let (marker, digits) = match token.text.strip_prefix('0') {
            Some(rest) => rest.split_at_checked(1)?,
            None => (
                token.text,
                lexer.next().filter(|next| next.start == token.start + 1)?.text.strip_circumfix('\'', '\'')?,
            ),
        };
        let (radix, digits_per_byte) =
            [("x", (16, 2)), ("b", (2, 8))].into_iter().find(|(name, _)| marker.eq_ignore_ascii_case(name))?.1;
        let parse_byte = |digits: &[u8]| u8::from_str_radix(str::from_utf8(digits).ok()?, radix).ok();
        let bytes = digits.as_bytes().rchunks(digits_per_byte).rev().map(parse_byte).collect::<Option<_>>()?;
        self.lexer = lexer;
        Some(bytes)
    }

    fn parse_target(&mut self) -> ParseResult<FieldTarget> {
        if !self.lexer.consume("@") {
            return self.parse_column().map(FieldTarget::Column);
        }
        let mut name = self.parse_word_or_string()?;
        while self.lexer.text[self.lexer.offset..].starts_with('.') && self.lexer.consume(".") {
            name = format!("{name}.{}", self.parse_word_or_string()?);
        }
        Ok(FieldTarget::Variable(format!("@{}", name.to_lowercase())))
    }

    /// Parses a column's name, and drops its qualifiers.
    fn parse_column(&mut self) -> ParseResult<String> {
        let mut name = self.lexer.parse_name(false);
        while name.is_some() && self.lexer.consume(".") {
            name = self.lexer.parse_name(true);
        }
        name.ok_or_else(|| self.build_error())
    }

    fn parse_assignment(&mut self) -> ParseResult<(String, Option<Expr>)> {
        let column = self.parse_column()?;
        self.lexer.consume(":");
        self.expect_words("=")?;
        let start = self.lexer.offset;
        let mut after_default = self.lexer.clone();
        let text = self.lexer.text[start..self.lexer.skip_expression()].trim();
        if self.lexer.offset == start {
            return Err(self.build_error());
        }
        if after_default.consume("default") && after_default.offset == self.lexer.offset {
            return Ok((column, None));
        }
        let expr = sql::parse_scalar(&self.mode.convert_to_default(text), DIALECT.default_mode());
        let build_error = |_| LoadError::Unsupported(format!("The expression for `{column}` in this LOAD DATA"));
        expr.map_err(build_error).map(|expr| (column.clone(), Some(expr)))
    }

    fn parse_list<T>(&mut self, parse_item: fn(&mut Self) -> ParseResult<T>) -> ParseResult<Vec<T>> {
        let mut items = vec![parse_item(self)?];
        while self.lexer.consume(",") {
            items.push(parse_item(self)?);
        }
        Ok(items)
    }

    fn parse_word_or_string(&mut self) -> ParseResult<String> {
        let text = self.lexer.parse_token(|token| match token.kind {
            TokenKind::Word | TokenKind::Number => Some(token.text.to_owned()),
            TokenKind::QuotedIdentifier(name) => Some(name),
            TokenKind::String(bytes) => Some(String::from_utf8_lossy_owned(bytes)),
            _ => None,
        });
        text.ok_or_else(|| self.build_error())
    }

    fn parse_string(&mut self) -> ParseResult<Vec<u8>> {
        let bytes =
            self.lexer.parse_token(|token| if let TokenKind::String(bytes) = token.kind { Some(bytes) } else { None });
        bytes.ok_or_else(|| self.build_error())
    }

    fn expect_words(&mut self, words: &str) -> ParseResult<()> {
        words.split(' ').all(|word| self.lexer.consume(word)).ok_or_else(|| self.build_error())
    }

    /// The error for the next token, which the grammar does not allow.
    fn build_error(&self) -> LoadError {
        match self.lexer.peek_token() {
            Some(token) if UNSUPPORTED_WORDS.split(' ').any(|word| token.matches(word)) => {
                LoadError::Unsupported(format!("LOAD DATA with {}", token.text.to_uppercase()))
            }
            token => {
                let offset = token.map_or(self.lexer.text.len(), |token| token.start);
                let line_number = Position::from_offset(self.lexer.text, offset).line;
                LoadError::Rejected(build_syntax_error(&self.lexer.text[offset..], line_number))
            }
        }
    }
}
