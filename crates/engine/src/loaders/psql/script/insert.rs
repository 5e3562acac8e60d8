//! The grammar of an INSERT up to its rows.

use std::rc::Rc;

use crate::loaders::common::insert_groups::InsertGrammar;
use crate::loaders::common::postgres_sql::is_reserved_word;
use crate::loaders::psql::DIALECT;
use crate::session::LoadSpec;
use crate::source::{InputFormat, ScriptedInput, ValidationOrder};
use crate::sql::TableName;
use crate::sql::script_lexer::{Lexer, Token, TokenKind};
use crate::sql::value_rows::PostgresValues;
use crate::trace::Operation;

/// The part of the statement up to and including VALUES.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct InsertHeader {
    pub schema: Option<String>,
    pub name: String,
    /// Empty without a column list.
    pub columns: Vec<String>,
    pub overrides_system_value: bool,
}

impl InsertGrammar for PostgresValues {
    type Header = InsertHeader;

    fn parse_header(self, text: &str) -> Option<(InsertHeader, usize)> {
        let mut lexer = Lexer::new(text);
        let read_name = |token: Token<'_>| match token.kind {
            TokenKind::Word if !is_reserved_word(token.text) => Some(token.text.to_ascii_lowercase()),
            TokenKind::QuotedIdentifier(name) => Some(name),
            _ => None,
        };
        (lexer.consume("insert") && lexer.consume("into")).then_some(())?;
        let mut schema = None;
        let mut name = read_name(lexer.next()?)?;
        if lexer.consume(".") {
            schema = Some(std::mem::replace(&mut name, read_name(lexer.next()?)?));
        }
        let mut columns = Vec::new();
        while lexer.consume(if columns.is_empty() { "(" } else { "," }) {
            columns.push(read_name(lexer.next()?)?);
        }
        (columns.is_empty() || lexer.consume(")")).then_some(())?;
        let overrides_system_value = lexer.consume("overriding");
        (!overrides_system_value || lexer.consume("system") && lexer.consume("value")).then_some(())?;
        lexer
            .consume("values")
            .then_some((InsertHeader { schema, name, columns, overrides_system_value }, lexer.offset))
    }

    fn build_spec(header: &InsertHeader, _: usize) -> LoadSpec {
        LoadSpec {
            input: InputFormat::Scripted(Rc::new(ScriptedInput::for_value_rows(header.columns.clone()))),
            validation_order: ValidationOrder::Literals,
            ..LoadSpec::new(String::new(), header.get_table_name().to_sql(), Operation::Insert, DIALECT.default_mode())
        }
    }
}

impl InsertHeader {
    pub fn get_table_name(&self) -> TableName {
        TableName { schema: self.schema.clone(), name: self.name.clone() }
    }
}
