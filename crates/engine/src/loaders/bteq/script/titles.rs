//! The heading of each column of a query's answer. It is read from the statement's text, since TITLE affects nothing else.

use crate::loaders::common::teradata_cursor::{Cursor, unquote};
use crate::sql::is_same_name;
use crate::storage::ResultColumn;

pub(super) struct Title {
    pub text: String,
    /// False if the database derives it from an expression, for which the expression's text stands in.
    pub is_exact: bool,
    /// Whether the select item is one string literal, whose length is then the column's width.
    pub is_literal: bool,
    /// Whether a function or operator computes the select item, and no cast declares its type.
    pub is_computed: bool,
}

/// Returns one title for each of `columns`, which `query_text` returns.
pub(super) fn list_titles(query_text: &str, columns: &[ResultColumn]) -> Vec<Title> {
    let items = list_select_items(query_text);
    let is_explicit = |item: &&&str| !item.ends_with('*');
    let leading_count = items.iter().take_while(is_explicit).count();
    let trailing_count = items.iter().rev().take_while(is_explicit).count();
    let build_column_title = |(index, column): (usize, &ResultColumn)| {
        let remaining_count = columns.len() - index;
        let item = match index < leading_count {
            true => Some(items[index]),
            false => (remaining_count <= trailing_count).then(|| items[items.len() - remaining_count]),
        };
        build_title(item.unwrap_or(&column.name), &column.name)
    };
    columns.iter().enumerate().map(build_column_title).collect()
}

fn list_select_items(query_text: &str) -> Vec<&str> {
    let mut cursor = Cursor::new(query_text, 1);
    let mut items = Vec::new();
    cursor.take_until(&["SELECT", "SEL"]);
    let mut has_item = cursor.consume_any(&["SELECT", "SEL"]);
    cursor.consume_any(&["DISTINCT", "ALL"]);
    if cursor.consume_keywords("TOP") {
        cursor.advance();
        cursor.consume_keywords("PERCENT");
        cursor.consume_keywords("WITH TIES");
    }
    while has_item {
        items.push(cursor.take_until(&[",", "FROM", "WHERE", "UNION"]));
        has_item = cursor.consume_keywords(",");
    }
    items
}

fn build_title(item: &str, column_name: &str) -> Title {
    let mut cursor = Cursor::new(item, 1);
    let tokens = Vec::from_iter(std::iter::from_fn(|| Some(cursor.advance()).filter(|token| !token.is_empty())));
    let get_content = |token: &str| unquote(token).unwrap_or_else(|| token.to_owned());
    let find_phrase = |keyword: &str| {
        let pair = tokens.windows(2).rfind(|pair| pair[0].eq_ignore_ascii_case(keyword))?;
        (keyword != "TITLE" || pair[1].starts_with('\'')).then(|| get_content(pair[1]))
    };
    let is_name = |token: &str| is_same_name(&get_content(token), column_name);
    let is_named = match tokens[..] {
        [.., last] if is_name(last) => true,
        [cast, "(", name, keyword, ..] if cast.eq_ignore_ascii_case("CAST") && keyword.eq_ignore_ascii_case("AS") => {
            is_name(name)
        }
        [name, "(", keyword, ..] => is_name(name) && keyword.eq_ignore_ascii_case("FORMAT"),
        _ => item == column_name,
    };
    let is_literal = matches!(tokens[..], [text] | [text, "(", _, _, ")"] if text.starts_with('\''));
    let is_computed = match tokens[..] {
        [function, "(", next, ..] => {
            let attributes = ["TITLE", "NAMED", "FORMAT"];
            !function.eq_ignore_ascii_case("CAST") && !attributes.iter().any(|word| word.eq_ignore_ascii_case(next))
        }
        _ => tokens.iter().any(|token| ["+", "-", "*", "/", "CASE"].contains(&&*token.to_ascii_uppercase())),
    };
    match find_phrase("TITLE").or_else(|| find_phrase("NAMED")) {
        // `//` breaks a title into several lines.
        Some(text) => Title { is_exact: !text.contains("//"), text, is_literal, is_computed },
        None if is_named => Title { text: column_name.to_owned(), is_exact: true, is_literal, is_computed },
        None => Title { text: tokens.concat(), is_exact: is_literal, is_literal, is_computed },
    }
}
