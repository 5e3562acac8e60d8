//! The format of a file, as SET RECORD or an import's FORMAT gives it.

use super::{Environment, FieldType, Layout, Obstacle};
use crate::Result;
use crate::loaders::common::teradata_cursor::Cursor;
use crate::loaders::common::teradata_load::{FileFormat, Input};
use crate::source::{DelimitedSyntax, Quoting, Trimming};

#[derive(Debug, Clone)]
pub enum RecordSyntax {
    Vartext {
        syntax: DelimitedSyntax,
        stops_at_error: bool,
    },
    Text,
    Unformatted,
    /// It is not simulated, for this cause.
    Unchecked(String),
}

impl Default for RecordSyntax {
    fn default() -> Self {
        Self::Unchecked("The default record format is binary, and is not simulated".into())
    }
}

impl RecordSyntax {
    /// Parses the name of a format, and its options.
    pub fn parse(cursor: &mut Cursor<'_>) -> Result<Self> {
        if cursor.consume_keywords("VARTEXT") {
            return parse_vartext(cursor);
        }
        if cursor.consume_keywords("TEXT") {
            return Ok(Self::Text);
        }
        if cursor.consume_any(&["UNFORMATTED", "UNFORMAT"]) {
            return Ok(Self::Unformatted);
        }
        if cursor.peek_any(&["FORMATTED", "FASTLOAD", "BINARY"]) {
            return Ok(Self::Unchecked(format!(
                "The binary format {} is not simulated",
                cursor.advance().to_uppercase()
            )));
        }
        Err(cursor.build_syntax_error("a record format such as VARTEXT or TEXT"))
    }

    /// Returns the input that reads `path` in this format. `accepts_extra_text` is for a TEXT record.
    pub fn build_input(
        &self,
        reader_name: &'static str,
        path: &str,
        layout: &Layout,
        accepts_extra_text: bool,
        environment: &Environment<'_>,
    ) -> Result<Input, Obstacle> {
        let find_field = |is_match: fn(FieldType) -> bool| {
            layout.fields.iter().find(|(_, field_type)| is_match(*field_type)).map(|(field, _)| &field.name)
        };
        let (format, stops_at_reader_error, binary_field) = match self {
            Self::Unchecked(cause) => return Err(Obstacle::Unchecked(cause.clone())),
            _ if let Some(cause) = &layout.unchecked_cause => return Err(Obstacle::Unchecked(cause.clone())),
            Self::Vartext { .. }
                if let Some(name) = find_field(|field| matches!(field, FieldType::Char | FieldType::Binary)) =>
            {
                return Err(Obstacle::UserError(format!("VARTEXT takes only VARCHAR fields, and {name} is not one")));
            }
            Self::Vartext { syntax, stops_at_error } => (
                FileFormat::Delimited(syntax.clone()),
                *stops_at_error,
                find_field(|field| field != FieldType::Varchar),
            ),
            Self::Text => (FileFormat::Text { accepts_extra_text }, true, find_field(|field| field != FieldType::Char)),
            Self::Unformatted => (FileFormat::Unformatted, true, find_field(|field| field != FieldType::Char)),
        };
        if let Some(name) = binary_field {
            return Err(Obstacle::Unchecked(format!("The field {name} holds binary data, which is not simulated")));
        }
        if layout.fields.is_empty() {
            return Err(Obstacle::Unchecked("Fields that are taken from a table are not simulated".into()));
        }
        let fields = layout.fields.iter().map(|(field, _)| field.clone()).collect();
        Ok(Input {
            encoding: environment.encoding,
            client_os: environment.client_os,
            stops_at_reader_error,
            ..Input::new(reader_name, path.to_owned(), format, fields)
        })
    }
}

fn parse_vartext(cursor: &mut Cursor<'_>) -> Result<RecordSyntax> {
    cursor.consume_keywords("DELIMITER");
    let delimiter =
        consume_characters(cursor).map(|text| if text.eq_ignore_ascii_case("TAB") { "\t".into() } else { text });
    let mut syntax =
        DelimitedSyntax { accepts_extra_fields: true, ..DelimitedSyntax::new(delimiter.unwrap_or("|".into())) };
    let mut stops_at_error = true;
    let mut has_long_character = false;
    let mut consume_byte = |cursor: &mut Cursor<'_>| {
        let text = consume_characters(cursor)?;
        has_long_character |= text.len() != 1;
        text.bytes().next()
    };
    loop {
        if cursor.consume_keywords("NOSTOP") {
            stops_at_error = false;
        } else if cursor.consume_keywords("EFILE") {
            cursor.consume_keywords("=");
            cursor.parse_path()?;
        } else if cursor.consume_keywords("TRIM") {
            let choices = [
                ("NONE", (false, false)),
                ("LEADING", (true, false)),
                ("TRAILING", (false, true)),
                ("BOTH", (true, true)),
            ];
            let sides = cursor.consume_one_of(&choices);
            let (is_leading, is_trailing) =
                sides.ok_or_else(|| cursor.build_syntax_error("NONE, LEADING, TRAILING or BOTH"))?;
            let padding = consume_byte(cursor).unwrap_or(b' ');
            syntax.trimming = (is_leading || is_trailing).then_some(Trimming { is_leading, is_trailing, padding });
        } else if cursor.consume_keywords("QUOTE") {
            let choice = cursor.consume_one_of(&[("NO", None), ("OPTIONAL", Some(false)), ("YES", Some(true))]);
            let is_required = choice.ok_or_else(|| cursor.build_syntax_error("NO, OPTIONAL or YES"))?;
            let open = consume_byte(cursor).unwrap_or(b'"');
            let close = consume_byte(cursor).unwrap_or(open);
            syntax.quoting = is_required.map(|is_required| Quoting { close, ..Quoting::new(open, is_required) });
        } else if !cursor.consume_any(&["DISPLAY_ERRORS", "DISPLAY ERRORS"]) {
            break;
        }
    }
    Ok(match has_long_character {
        true => RecordSyntax::Unchecked("A quote or padding that is not one ASCII character is not simulated".into()),
        false => RecordSyntax::Vartext { syntax, stops_at_error },
    })
}

/// Consumes a string, which may be hexadecimal as in `'09'XC`.
fn consume_characters(cursor: &mut Cursor<'_>) -> Option<String> {
    let text = cursor.consume_string()?;
    let decode_pair = |offset: usize| u8::from_str_radix(text.get(offset..offset + 2)?, 16).ok().map(char::from);
    let decoded: Option<String> = (0..text.len()).step_by(2).map(decode_pair).collect();
    Some(decoded.filter(|_| cursor.consume_any(&["XC", "XB"])).unwrap_or(text))
}
