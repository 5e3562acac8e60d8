//! The DEFINE command: the fields of a record, and the file that holds the records.

use crate::loaders::common::teradata_cursor::Cursor;
use crate::loaders::common::teradata_load::{DIALECT, Field, parse_condition};
use crate::loaders::common::teradata_script::{FieldType, Layout};
use crate::sql::quote_identifier;
use crate::{Result, limits};

/// What all DEFINE commands since the last CLEAR have declared.
#[derive(Default)]
pub(super) struct Definition {
    pub layout: Layout,
    pub path: Option<String>,
    /// Whether an INSERT has used it, so that the next fields replace these.
    pub is_used: bool,
}

impl Definition {
    /// Parses what follows DEFINE.
    pub fn parse_command(&mut self, cursor: &mut Cursor<'_>, has_ansi_dates: bool) -> Result<()> {
        while !cursor.is_at_end() {
            if cursor.consume_any(&["FILE =", "DDNAME ="]) {
                self.path = Some(parse_file_name(cursor)?);
            } else if cursor.consume_keywords("INMOD =") {
                self.layout.mark_unchecked("INMOD is not simulated");
                self.path = Some(cursor.take_remaining().to_owned());
            } else if !cursor.consume_keywords(",") {
                if std::mem::take(&mut self.is_used) {
                    self.layout = Layout::default();
                }
                self.parse_field(cursor, has_ansi_dates)?;
            }
        }
        Ok(())
    }

    /// Parses `name (type [, NULLIF [=] value])`.
    fn parse_field(&mut self, cursor: &mut Cursor<'_>, has_ansi_dates: bool) -> Result<()> {
        let name = cursor.parse_name("a field's name, or `FILE =`")?;
        if self.layout.find_field(&name).is_some() {
            return Err(cursor.build_error(format!("The field `{name}` is already defined.")));
        }
        if self.layout.fields.len() >= limits::MAX_COLUMNS {
            return Err(cursor.build_error(format!("The limit on fields is {}.", limits::MAX_COLUMNS)));
        }
        cursor.expect_keywords("(")?;
        let (field_type, length) = FieldType::parse(cursor, &[",", "NULLIF"], has_ansi_dates)?;
        let mut field = Field::new(name, length);
        if cursor.consume_any(&[", NULLIF", "NULLIF"]) {
            cursor.consume_keywords("=");
            let line = cursor.get_position().line;
            // The value is compared with the text of the field, even if it is written as a number.
            let value = cursor.consume_string().unwrap_or_else(|| cursor.take_until(&[]).to_owned());
            let condition = format!("{} = '{}'", quote_identifier(&field.name), value.replace('\'', "''"));
            match parse_condition(&format!(":{condition}"), line, DIALECT.default_mode())? {
                Ok(condition) => field.null_condition = Some(condition),
                Err(cause) => self.layout.mark_unchecked(cause),
            }
        }
        cursor.expect_keywords(")")?;
        self.layout.fields.push((field, field_type));
        Ok(())
    }
}

/// An unquoted name runs to the end of the command, since it may contain spaces.
fn parse_file_name(cursor: &mut Cursor<'_>) -> Result<String> {
    if let Some(path) = cursor.consume_string() {
        return Ok(path);
    }
    if cursor.is_at_end() {
        return Err(cursor.build_syntax_error("a file name"));
    }
    let text = cursor.take_remaining();
    let line = text.lines().next().unwrap_or_default();
    Ok(line.split(" /*").next().unwrap_or_default().trim_end().to_owned())
}
