//! Finds the syntax errors that are certain, whatever the engine's parser knows of a statement's grammar.

use crate::loaders::common::postgres_sql::is_reserved_word;
use crate::loaders::psql::script::variables::Reference;
use crate::sql::script_lexer::{Lexer, Token, TokenKind};

/// The tokens with which a PostgreSQL statement can start.
const STATEMENT_KEYWORDS: &str = "( ABORT ALTER ANALYSE ANALYZE BEGIN CALL CHECKPOINT CLOSE CLUSTER COMMENT COMMIT COPY \
    CREATE DEALLOCATE DECLARE DELETE DISCARD DO DROP END EXECUTE EXPLAIN FETCH GRANT IMPORT INSERT LISTEN LOAD LOCK MERGE \
    MOVE NOTIFY PREPARE REASSIGN REFRESH REINDEX RELEASE RESET REVOKE ROLLBACK SAVEPOINT SECURITY SELECT SET SHOW START \
    TABLE TRUNCATE UNLISTEN UPDATE VACUUM VALUES WITH";

/// Phrases that can only start a statement, outside those that hold another. `_` stands for any token.
const STATEMENT_STARTS: &[&str] = &[
    "insert into",
    "delete from",
    "update _ set",
    "update _ . _ set",
    "alter table",
    "drop table",
    "truncate table",
    "create table",
    "create temp",
    "create temporary",
    "create unlogged",
    "create index",
    "create unique",
    "create view",
    "create materialized",
    "create or",
    "create schema",
    "create extension",
    "create sequence",
    "create type",
    "create function",
    "create trigger",
];

/// The first words of the statements in which such a phrase is valid.
const ENCLOSING_STARTS: &[&str] = &[
    "with",
    "explain",
    "prepare",
    "create rule",
    "create or replace rule",
    "create schema _ authorization _ create",
    "create schema authorization _ create",
    "create schema _ create",
    "alter extension",
    "alter publication",
];

fn consume_phrase(tokens: &mut Lexer<'_>, phrase: &str) -> bool {
    phrase.split(' ').all(|word| tokens.next().is_some_and(|token| word == "_" || token.matches(word)))
}

fn is_any(text: &str, words: &[&str]) -> bool {
    words.iter().any(|word| text.eq_ignore_ascii_case(word))
}

/// Finds a token of the statement `text` at which the server reports a syntax error.
pub(super) fn find_unexpected_token(text: &str) -> Option<Token<'_>> {
    let tokens = [find_misplaced_token(text), find_reserved_name(text)];
    tokens.into_iter().flatten().min_by_key(|token| token.start)
}

/// Finds a reserved word that CREATE TABLE uses without quotes as the name of the table or of a column.
fn find_reserved_name(text: &str) -> Option<Token<'_>> {
    let is_reserved = |token: &Token<'_>| token.kind == TokenKind::Word && is_reserved_word(token.text);
    let mut tokens = Lexer::new(text);
    tokens.consume("create").then_some(())?;
    ["temp", "temporary", "unlogged"].iter().any(|word| tokens.consume(word));
    tokens.consume("table").then_some(())?;
    let mut after_condition = tokens.clone();
    if consume_phrase(&mut after_condition, "if not exists") {
        tokens = after_condition;
    }
    if let Some(name) = tokens.next().filter(is_reserved) {
        return Some(name);
    }
    // After a qualifier, any word is a name.
    while tokens.consume(".") {
        tokens.next();
    }
    tokens.consume("(").then_some(())?;
    let mut depth = 1;
    let mut is_element_start = true;
    while depth > 0 {
        let token = tokens.next()?;
        let is_clause = is_any(token.text, &["check", "constraint", "foreign", "like", "not", "primary", "unique"]);
        if is_element_start && !is_clause && is_reserved(&token) {
            return Some(token);
        }
        depth += i32::from(is_any(token.text, &["(", "["])) - i32::from(is_any(token.text, &[")", "]"]));
        is_element_start = depth == 1 && token.matches(",");
    }
    None
}

fn find_misplaced_token(text: &str) -> Option<Token<'_>> {
    let mut tokens = Lexer::new(text);
    let first_token = tokens.next()?;
    if !STATEMENT_KEYWORDS.split_whitespace().any(|keyword| first_token.matches(keyword)) {
        return Some(first_token);
    }
    let is_schema_definition = tokens.peek_matches("schema");
    let mut previous_texts = ["", first_token.text];
    let mut previous_end = tokens.offset;
    let mut may_enclose_statement = ENCLOSING_STARTS.iter().any(|phrase| consume_phrase(&mut Lexer::new(text), phrase));
    let mut parenthesis_depth = i32::from(first_token.matches("("));
    let mut bracket_depth = 0;
    let mut has_json_constructor = false;
    tokens.find(|token| {
        let [earlier, previous] = previous_texts;
        previous_texts = [previous, token.text];
        let starts_line = text[previous_end..token.start].contains('\n');
        previous_end = token.start + token.text.len();
        may_enclose_statement |= is_any(previous, &["begin"]) && token.matches("atomic");
        let starts_statement = |phrase: &&str| consume_phrase(&mut Lexer::new(&text[token.start..]), phrase);
        // After a comma or SELECT, `delete` can be a column's name.
        let lacks_semicolon = starts_line
            && parenthesis_depth == 0
            && !may_enclose_statement
            && !is_any(previous, &[",", "select", "distinct"])
            && STATEMENT_STARTS.iter().any(starts_statement);
        parenthesis_depth += i32::from(token.matches("(")) - i32::from(token.matches(")"));
        bracket_depth += i32::from(token.matches("[")) - i32::from(token.matches("]"));
        has_json_constructor |= is_any(token.text, &["json_object", "json_objectagg"]);
        // Outside an array slice or a JSON constructor, a colon is the reference to a variable that has no value.
        let may_be_reference = token.matches(":") && bracket_depth == 0 && !has_json_constructor;
        may_be_reference && Reference::parse(&text[token.start..]).is_some()
            || matches!(token.kind, TokenKind::Unterminated(_))
            || lacks_semicolon
            || token.matches("\\")
            || parenthesis_depth < 0
            || previous == "," && is_any(token.text, &[")", ",", "from"])
            || previous == "("
                && token.matches(",")
                && !is_any(first_token.text, &["create", "drop", "alter", "comment"])
            || previous == ")" && token.matches("create") && !is_schema_definition
            || is_any(earlier, &["foreign"]) && is_any(previous, &["key"]) && !token.matches("(")
    })
}
