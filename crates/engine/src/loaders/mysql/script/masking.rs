//! Splits a script into statements of tokens, so that its records can be masked before it is shared.

use std::rc::Rc;

use super::commands::{CommandKind, read_first_argument};
use super::split::{Item, SplitSettings, Splitter};
use super::tokens::{Lexer, LexicalMode};
use crate::loaders::ScriptLexer;
use crate::loaders::mysql::script_export::quote_literal;
use crate::sql::script_lexer::{Token, TokenKind};

pub static SCRIPT_LEXER: ScriptLexer = ScriptLexer { visit_statements, quote_literal };

fn visit_statements(script: &str, visit: &mut dyn FnMut(&[Token<'_>])) {
    let build_mark = |kind: TokenKind, start: usize| Token { kind, text: "", start };
    let mut settings = SplitSettings::new(true);
    let mut splitter = Splitter::new(Rc::new(script.to_owned()));
    while let Some(item) = splitter.read_item(&settings) {
        match item {
            Item::Statement { parts, .. } => {
                let range = parts[0].start..parts[parts.len() - 1].end;
                let mut lexer = Lexer::new(&script[..range.end], LexicalMode::default());
                lexer.offset = range.start;
                let tokens = Vec::from_iter(lexer.chain([build_mark(TokenKind::Symbol, range.end)]));
                // After this flag, the end of a string is not where it seems to be.
                let changes_lexing =
                    tokens[0].matches("set") && script[range.clone()].to_ascii_uppercase().contains("NO_BACKSLASH");
                if changes_lexing && script[range.end..].contains('\\') {
                    return visit(&[build_mark(TokenKind::Unterminated("quoted string"), range.start)]);
                }
                visit(&tokens);
                let has_delimiter = script[range.end..].starts_with(&settings.delimiter);
                let delimiter_length = if has_delimiter { settings.delimiter.len() } else { 1 };
                visit(&[build_mark(TokenKind::Symbol, script.ceil_char_boundary(range.end + delimiter_length))]);
            }
            Item::Command { command, argument, is_short_form } => {
                let delimiter = read_first_argument(script[argument.clone()].trim());
                if command.kind == CommandKind::Delimiter && !delimiter.is_empty() {
                    settings.delimiter = delimiter.to_owned();
                }
                if !is_short_form {
                    visit(&[build_mark(TokenKind::Symbol, argument.end)]);
                }
            }
            Item::UnknownCommand(_) => {}
            Item::NulByte(_) => return visit(&[build_mark(TokenKind::Unterminated("quoted string"), 0)]),
        }
    }
}
