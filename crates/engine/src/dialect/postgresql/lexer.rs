//! The configuration of sqlparser's tokenizer for PostgreSQL.
//!
//! sqlparser's own `PostgreSqlDialect` joins any run of operator characters into one token, such as the `>-` of `a>-1`.

use sqlparser::dialect::Dialect;

#[derive(Debug)]
pub(in crate::dialect) struct Lexer;

impl Dialect for Lexer {
    fn is_delimited_identifier_start(&self, character: char) -> bool {
        character == '"'
    }

    /// `$` starts a dollar-quoted string. `#` is accepted so that a table written for Teradata can be tried unchanged.
    fn is_identifier_start(&self, character: char) -> bool {
        character.is_alphabetic() || matches!(character, '_' | '#')
    }

    fn supports_tilde_like_match_operator(&self) -> bool {
        true
    }

    fn supports_string_escape_constant(&self) -> bool {
        true
    }

    fn is_identifier_part(&self, character: char) -> bool {
        character.is_alphanumeric() || matches!(character, '_' | '#' | '$')
    }
}
