//! Lists the identifiers, literals and comments that shared SQL and scripts would disclose.

use sqlparser::tokenizer::{Token, Tokenizer, Whitespace};

use crate::dialect::Dialect;
use crate::text;

/// SQL keywords, which disclose nothing.
const SQL_KEYWORDS: &str = "AFTER ALTER AND AS BEFORE BETWEEN BIGINT BT BY BYTEINT CASE CASESPECIFIC CAST CHAR CHARACTER CHECK CHECKSUM COALESCE \
    COMMIT COMPRESS CONSTRAINT COUNT CREATE DATE DECIMAL DEFAULT DELETE DESC DROP ELSE END ET FALLBACK FLOAT FOREIGN FORMAT FROM \
    GROUP IN INDEX INSERT INT INTEGER INTO IS JOURNAL KEY LATIN LIMIT MULTISET NO NOT NULL NULLIF NUMERIC ON OR ORDER PRIMARY \
    REFERENCES SELECT SET SMALLINT TABLE TEXT THEN TIME TIMESTAMP TRIM UNICODE UNIQUE UPDATE USING VALUES VARCHAR WHEN WHERE";

/// The names, literals, comments and commands in some code, each kind under its title and without repeats.
pub fn list_disclosed_tokens<'a>(code: impl IntoIterator<Item = &'a str>) -> Vec<(&'static str, Vec<String>)> {
    let mut kinds = ["Names", "Literals", "Comments", "Commands"].map(|title| (title, Vec::new()));
    let mut seen = std::collections::BTreeSet::new();
    let mut add_token = |kind: usize, text: &str| {
        let text = text::truncate_for_display(text.trim());
        if seen.insert((kind, text.to_lowercase())) {
            kinds[kind].1.push(text);
        }
    };
    for code in code {
        let is_command =
            |line: &&str| line.trim_start().starts_with('.') || line.trim_start().to_uppercase().starts_with("LOGON");
        let (commands, sql): (Vec<&str>, Vec<&str>) = code.lines().partition(is_command);
        commands.into_iter().for_each(|line| add_token(3, line));
        let Ok(tokens) = Tokenizer::new(Dialect::default().default_mode().sql().lexer, &sql.join("\n")).tokenize()
        else {
            sql.into_iter().for_each(|line| add_token(1, line));
            continue;
        };
        for token in tokens {
            match token {
                Token::Word(word) if SQL_KEYWORDS.split(' ').any(|plain| plain.eq_ignore_ascii_case(&word.value)) => {}
                Token::Word(word) => add_token(0, &word.value),
                Token::Whitespace(
                    Whitespace::SingleLineComment { comment, .. } | Whitespace::MultiLineComment(comment),
                ) => add_token(2, &comment),
                other if other.to_string().contains(char::is_alphanumeric) => add_token(1, &other.to_string()),
                _ => {}
            }
        }
    }
    kinds.into_iter().filter(|(_, tokens)| !tokens.is_empty()).collect()
}
