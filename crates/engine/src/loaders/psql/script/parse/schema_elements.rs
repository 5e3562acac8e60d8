//! Splits `CREATE SCHEMA name CREATE TABLE …` into statements that the SQL parser knows.

use crate::sql::script_lexer::{Lexer, Token, TokenKind};

/// Returns the CREATE SCHEMA of `text` and its elements, each with its offset. The elements' names for the schema's own
/// tables are qualified. `None` if `text` is any other statement, or has an element other than CREATE TABLE.
pub(super) fn split_schema_elements(text: &str) -> Option<Vec<(usize, String)>> {
    let mut lexer = Lexer::new(text);
    (lexer.consume("create") && lexer.consume("schema") && !lexer.peek_matches("if")).then_some(())?;
    lexer.consume("authorization");
    let schema = lexer.next()?.text;
    let tokens = Vec::from_iter(lexer);
    let is_keyword = |index: usize, keyword: &str| tokens.get(index).is_some_and(|token| token.matches(keyword));
    let starts =
        Vec::from_iter((0..tokens.len()).filter(|&index| is_keyword(index, "create") || is_keyword(index, "grant")));
    let find_table_name = |&start: &usize| {
        let is_plain_table = is_keyword(start + 1, "table") && is_keyword(start + 3, "(");
        is_plain_table.then(|| &tokens[start + 2])
    };
    let names = starts.iter().map(find_table_name).collect::<Option<Vec<_>>>()?;
    let mut statements = vec![(0, text[..tokens[*starts.first()?].start].trim_end().to_owned())];
    let mut copied_end = 0;
    for (index, token) in tokens.iter().enumerate().skip(starts[0]) {
        if starts.contains(&index) {
            statements.push((token.start, String::new()));
            copied_end = token.start;
        }
        let statement = &mut statements.last_mut()?.1;
        *statement += &text[copied_end..token.start];
        let follows = |keyword: &str| index > 0 && is_keyword(index - 1, keyword);
        let is_table_name = ["table", "references", "like"].into_iter().any(follows) && !is_keyword(index + 1, ".");
        if is_table_name && names.iter().any(|name| fold_name(name) == fold_name(token)) {
            *statement += &format!("{schema}.");
        }
        *statement += token.text;
        copied_end = token.start + token.text.len();
    }
    Some(statements)
}

fn fold_name(token: &Token<'_>) -> String {
    match &token.kind {
        TokenKind::QuotedIdentifier(name) => name.clone(),
        _ => token.text.to_ascii_lowercase(),
    }
}
