//! The fields that DEFINE or a layout declares.

use crate::Result;
use crate::loaders::common::teradata_cursor::Cursor;
use crate::loaders::common::teradata_load::Field;

const LONG_VARCHAR_LENGTH: u32 = 64_000;
const ANSI_DATE_LENGTH: u32 = 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FieldType {
    Char,
    Varchar,
    Varbyte,
    /// Any other type, whose values are not text.
    Binary,
}

#[derive(Debug, Clone, Default)]
pub struct Layout {
    pub fields: Vec<(Field, FieldType)>,
    /// The indexes of TPump's KEY fields.
    pub key_indexes: Vec<usize>,
    /// The cause for which it is not simulated.
    pub unchecked_cause: Option<String>,
}

impl FieldType {
    /// Parses a type up to the first of `terminators`. Also returns its length, which is 0 unless it is text.
    pub fn parse(cursor: &mut Cursor<'_>, terminators: &[&str], has_ansi_dates: bool) -> Result<(Self, u32)> {
        if cursor.is_at_end() || cursor.peek() == ")" {
            return Err(cursor.build_syntax_error("a data type such as VARCHAR(20)"));
        }
        let declared = if cursor.consume_any(&["VARCHAR", "CHAR VARYING", "CHARACTER VARYING"]) {
            (Self::Varchar, parse_length(cursor)?)
        } else if cursor.consume_any(&["CHAR", "CHARACTER"]) {
            (Self::Char, if cursor.peek() == "(" { parse_length(cursor)? } else { 1 })
        } else if cursor.consume_keywords("LONG VARCHAR") {
            (Self::Varchar, LONG_VARCHAR_LENGTH)
        } else if cursor.consume_keywords("ANSIDATE") || (has_ansi_dates && cursor.consume_keywords("DATE")) {
            (Self::Char, ANSI_DATE_LENGTH)
        } else {
            let field_type = if cursor.peek_keywords("VARBYTE") { Self::Varbyte } else { Self::Binary };
            cursor.parse_name("a data type such as VARCHAR(20)")?;
            // A period starts the next command, whose missing semicolon the caller reports.
            cursor.take_until(&[terminators, &["."]].concat());
            (field_type, 0)
        };
        if cursor.consume_keywords("CHARACTER SET") {
            cursor.advance();
        }
        Ok(declared)
    }
}

fn parse_length(cursor: &mut Cursor<'_>) -> Result<u32> {
    cursor.expect_keywords("(")?;
    let length = cursor.parse_integer()?;
    if !(1..=LONG_VARCHAR_LENGTH).contains(&length) {
        return Err(
            cursor.build_error(format!("A field's length must be from 1 to {LONG_VARCHAR_LENGTH}, but is {length}."))
        );
    }
    cursor.expect_keywords(")")?;
    Ok(length)
}

impl Layout {
    /// Notes `cause` unless the layout already has one.
    pub fn mark_unchecked(&mut self, cause: impl Into<String>) {
        self.unchecked_cause.get_or_insert(cause.into());
    }

    pub fn find_field(&self, name: &str) -> Option<usize> {
        self.fields.iter().position(|(field, _)| crate::sql::is_same_name(&field.name, name))
    }
}
