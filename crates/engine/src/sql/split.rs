//! Splits SQL into statements without requiring that they parse, so that a file with an error can still be merged.

use sqlparser::tokenizer::{Token, TokenWithSpan, Tokenizer, Whitespace};

use super::{SqlRules, StatementKind, TableName, Write, WriteBody, parse};
use crate::Position;

/// One statement, or the comments after the last.
#[derive(Debug, Clone)]
pub struct Fragment {
    /// With the comments above it and its semicolon.
    pub text: String,
    /// Its tokens without comments, separated by single spaces.
    pub normalized: String,
    pub kind: FragmentKind,
    /// The table that it creates or changes.
    pub table: Option<TableName>,
    /// The names after REFERENCES, FROM and AS, which include every other table that it needs.
    pub references: Vec<TableName>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FragmentKind {
    Create,
    /// ALTER TABLE, CREATE INDEX or INSERT.
    Extend,
    Drop,
    /// A comment, or a statement that concerns no particular table.
    Skipped,
    Other,
}

/// Converts ascending positions in a text to byte offsets, in one pass.
pub struct OffsetCursor<'a> {
    text: &'a str,
    position: Position,
    offset: usize,
}

impl<'a> OffsetCursor<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, position: Position { line: 1, column: 1 }, offset: 0 }
    }

    pub fn get_offset(&mut self, target: Position) -> usize {
        for character in self.text[self.offset..].chars() {
            if self.position == target {
                break;
            }
            self.offset += character.len_utf8();
            self.position = match character {
                '\n' => Position { line: self.position.line + 1, column: 1 },
                _ => Position { column: self.position.column + 1, ..self.position },
            };
        }
        self.offset
    }
}

/// Whatever follows a token that cannot be read, such as an unclosed quote, is part of the last fragment.
pub fn split_statements(sql: &str, rules: impl Into<&'static SqlRules>) -> Vec<Fragment> {
    let rules = rules.into();
    let sql = sql.trim_start_matches('\u{FEFF}');
    let mut tokens = Vec::new();
    let is_complete = Tokenizer::new(rules.lexer, sql).tokenize_with_location_into_buf(&mut tokens).is_ok();
    let mut cursor = OffsetCursor::new(sql);
    let mut fragments = Vec::new();
    let mut significant = Vec::new();
    let mut start = 0;
    let mut tokens = tokens.into_iter().peekable();
    while let Some(TokenWithSpan { token, mut span }) = tokens.next() {
        match token {
            Token::Whitespace(_) => {}
            Token::SemiColon => {
                // A comment on the same line belongs to the statement before it.
                let is_trailing = |next: &TokenWithSpan| {
                    next.span.start.line == span.start.line
                        && matches!(
                            next.token,
                            Token::Whitespace(Whitespace::Space | Whitespace::SingleLineComment { .. })
                        )
                };
                if let Some(last) = std::iter::from_fn(|| tokens.next_if(is_trailing)).last() {
                    span = last.span;
                }
                let end = cursor.get_offset(Position { line: span.end.line as u32, column: span.end.column as u32 });
                fragments.push(build_fragment(&sql[start..end], &std::mem::take(&mut significant), rules));
                start = end;
            }
            other => significant.push(other),
        }
    }
    let rest = sql[start..].trim();
    if !rest.is_empty() {
        let mut fragment = build_fragment(rest, &significant, rules);
        if !is_complete {
            fragment.normalized = rest.to_owned();
            fragment.kind = if fragment.table.is_some() { fragment.kind } else { FragmentKind::Other };
        } else if !significant.is_empty() {
            let may_end_in_comment = rest.lines().next_back().is_some_and(|line| line.contains("--"));
            fragment.text += if may_end_in_comment { "\n;" } else { ";" };
        }
        fragments.push(fragment);
    }
    fragments
}

fn build_fragment(text: &str, tokens: &[Token], rules: &'static SqlRules) -> Fragment {
    let action = parse(text, rules).ok().and_then(|mut statements| statements.pop());
    let (kind, table) = match action.map(|statement| statement.kind) {
        Some(StatementKind::CreateTable(table)) => (FragmentKind::Create, Some(table.name)),
        Some(StatementKind::DropTable { table, .. }) => (FragmentKind::Drop, Some(table)),
        Some(StatementKind::AlterTable { table, .. } | StatementKind::Insert { table, .. }) => {
            (FragmentKind::Extend, Some(table))
        }
        Some(StatementKind::Query(query)) if query.is_read_only() => (FragmentKind::Skipped, None),
        Some(StatementKind::Query(ref query))
            if let Some(Write { target, body: WriteBody::Insert { .. }, .. }) = query.as_write() =>
        {
            (FragmentKind::Extend, Some(target.name.clone()))
        }
        Some(StatementKind::CreateIndex(statement)) => (FragmentKind::Extend, Some(statement.table)),
        Some(
            StatementKind::Skipped
            | StatementKind::CreateSchema { .. }
            | StatementKind::Set(_)
            | StatementKind::ResetAll
            | StatementKind::Sequence(_)
            | StatementKind::SetDefaultDatabase(_),
        ) => (FragmentKind::Skipped, None),
        None if tokens.is_empty() => (FragmentKind::Skipped, None),
        Some(other) => (FragmentKind::Other, other.get_target_table().cloned()),
        None => classify_tokens(tokens),
    };
    let reference_indexes = (0..tokens.len()).filter(|&index| is_word(&tokens[index], &["REFERENCES", "FROM", "AS"]));
    Fragment {
        text: text.trim().to_owned(),
        normalized: Vec::from_iter(tokens.iter().map(Token::to_string)).join(" "),
        kind,
        table,
        references: reference_indexes.filter_map(|index| read_table_name(&tokens[index + 1..])).collect(),
    }
}

/// The kind and table of a statement that does not parse, as far as its first words tell.
fn classify_tokens(tokens: &[Token]) -> (FragmentKind, Option<TableName>) {
    let kind = match tokens.first() {
        Some(first) if is_word(first, &["CREATE", "CT"]) => FragmentKind::Create,
        Some(first) if is_word(first, &["ALTER", "INSERT"]) => FragmentKind::Extend,
        _ => FragmentKind::Other,
    };
    let keyword_index = tokens.iter().take(5).position(|token| is_word(token, &["TABLE", "CT", "INTO"]));
    match keyword_index.and_then(|index| read_table_name(&tokens[index + 1..])) {
        Some(table) => (kind, Some(table)),
        None => (FragmentKind::Other, None),
    }
}

fn is_word(token: &Token, words: &[&str]) -> bool {
    matches!(token, Token::Word(word) if word.quote_style.is_none()
        && words.iter().any(|expected| word.value.eq_ignore_ascii_case(expected)))
}

fn read_table_name(tokens: &[Token]) -> Option<TableName> {
    const MODIFIERS: [&str; 8] = ["IF", "NOT", "EXISTS", "ONLY", "WITH", "NO", "CHECK", "OPTION"];
    match &tokens[tokens.iter().position(|token| !is_word(token, &MODIFIERS))?..] {
        [Token::Word(schema), Token::Period, Token::Word(name), ..] => {
            Some(TableName { schema: Some(schema.value.clone()), name: name.value.clone() })
        }
        [Token::Word(name), ..] => Some(TableName { schema: None, name: name.value.clone() }),
        _ => None,
    }
}
