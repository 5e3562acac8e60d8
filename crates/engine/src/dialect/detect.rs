//! Infers the dialect of a DDL script from its syntax.

use super::{Dialect, postgresql};
use crate::sql::{self, SqlRules, StatementKind};

/// The shared grammar is the union of the dialects that have none of their own, and this mode accepts the most date literals.
static SHARED_RULES: &SqlRules = &postgresql::MODE.sql;

/// The dialect whose own syntax the CREATE TABLE statements in `text` use. `None` if they use only common syntax.
pub fn detect_dialect(text: &str) -> Option<Dialect> {
    let own_grammars =
        Dialect::list_all().map(|dialect| dialect.default_mode().sql()).filter(|rules| rules.grammar.is_some());
    detect_by_rules(text, std::iter::once(SHARED_RULES).chain(own_grammars))
}

/// For a dialect with a grammar of its own, which has rejected the statement `text`. If the shared grammar parses it, returns it
/// as `target` would declare it, or else unchanged.
pub(super) fn translate_foreign_statement(text: &str, target: Dialect) -> Option<String> {
    let statement = sql::parse(text, SHARED_RULES).ok()?.pop()?;
    if !matches!(statement.kind, StatementKind::CreateTable(_)) {
        return Some(text.to_owned());
    }
    Some(super::translate(text, detect_by_rules(text, [SHARED_RULES].into_iter())?, target)?.0)
}

fn detect_by_rules(text: &str, all_rules: impl Iterator<Item = &'static SqlRules>) -> Option<Dialect> {
    let mut matches = Vec::new();
    for (rules, statement) in all_rules
        .flat_map(|rules| sql::parse(text, rules).into_iter().flatten().map(move |statement| (rules, statement)))
    {
        let StatementKind::CreateTable(table) = &statement.kind else { continue };
        // A dialect with a grammar of its own judges only what that has parsed.
        let is_judge = |dialect: &Dialect| {
            let own_rules = dialect.default_mode().sql();
            if rules.grammar.is_some() { std::ptr::eq(own_rules, rules) } else { own_rules.grammar.is_none() }
        };
        for dialect in Dialect::list_all().filter(is_judge) {
            let confidence = (dialect.ddl_syntax().recognize_table)(table, &statement.text);
            matches.extend(confidence.map(|confidence| (confidence, dialect)));
        }
    }
    matches.into_iter().max_by_key(|(confidence, _)| *confidence).map(|(_, dialect)| dialect)
}

/// Whether a script for `dialect` may have the statement `text`, which parses and has no syntax of another dialect.
pub fn accepts_statement(dialect: Dialect, text: &str) -> bool {
    sql::parse_from(text, dialect.default_mode(), 1).is_ok_and(|statements| {
        statements.iter().all(|statement| {
            statement.foreign_token.is_none() && !matches!(statement.kind, StatementKind::Rejected { waiver: None, .. })
        })
    })
}
