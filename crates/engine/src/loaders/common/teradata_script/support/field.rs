//! The `.FIELD` and `.FILLER` commands of a layout.

use crate::Result;
use crate::loaders::common::teradata_cursor::Cursor;
use crate::loaders::common::teradata_load::{DIALECT, Field, parse_condition};
use crate::loaders::common::teradata_script::{FieldType, Layout};

const OPTIONS: [&str; 3] = ["NULLIF", "DROP", "KEY"];

/// Parses `name position type [NULLIF condition] [DROP …] [KEY]` into `layout`. A filler needs no name.
pub(super) fn parse_field(
    cursor: &mut Cursor<'_>,
    layout: &mut Layout,
    is_filler: bool,
    has_ansi_dates: bool,
) -> Result<()> {
    let is_position = |token: &str| token == "*" || token.parse::<u64>().is_ok();
    let is_unnamed = is_filler && is_position(cursor.peek());
    let name =
        if is_unnamed { format!("filler {}", layout.fields.len() + 1) } else { cursor.parse_name("a field's name")? };
    if layout.find_field(&name).is_some() {
        return Err(cursor.build_error(format!("This layout already has a field `{name}`.")));
    }
    if cursor.peek_ahead(1) == "|" {
        layout.mark_unchecked(format!("The concatenated field {name} is not simulated"));
        cursor.take_remaining();
        return Ok(());
    }
    let offset = match cursor.consume_integer() {
        Some(0) => return Err(cursor.build_error("A field's position counts from 1, but is 0.")),
        Some(position) => Some(position - 1),
        None => cursor
            .consume_keywords("*")
            .then_some(None)
            .ok_or_else(|| cursor.build_syntax_error("`*` or a position"))?,
    };
    let is_parenthesized = cursor.consume_keywords("(");
    let (field_type, length) = FieldType::parse(cursor, &OPTIONS, has_ansi_dates)?;
    if is_parenthesized {
        cursor.expect_keywords(")")?;
    }
    let mut field = Field { offset, is_filler, ..Field::new(name, length) };
    while let Some(option) = cursor.consume_one_of(&OPTIONS.map(|option| (option, option))) {
        match option {
            "NULLIF" => {
                let line = cursor.get_position().line;
                match parse_condition(cursor.take_until(&["DROP", "KEY"]), line, DIALECT.default_mode())? {
                    Ok(condition) => field.null_condition = Some(condition),
                    Err(cause) => layout.mark_unchecked(cause),
                }
            }
            "DROP" => parse_drop(cursor, &mut field, layout)?,
            _ => layout.key_indexes.push(layout.fields.len()),
        }
    }
    layout.fields.push((field, field_type));
    Ok(())
}

/// Parses `LEADING BLANKS [[AND] TRAILING BLANKS]`, in either order.
fn parse_drop(cursor: &mut Cursor<'_>, field: &mut Field, layout: &mut Layout) -> Result<()> {
    loop {
        let side = cursor.consume_one_of(&[("LEADING", true), ("TRAILING", false)]);
        let is_leading = side.ok_or_else(|| cursor.build_syntax_error("LEADING or TRAILING"))?;
        if cursor.consume_keywords("NULLS") {
            layout.mark_unchecked("DROP … NULLS is not simulated");
        } else {
            cursor.expect_keywords("BLANKS")?;
            field.drops_leading_blanks |= is_leading;
            field.drops_trailing_blanks |= !is_leading;
        }
        if !cursor.consume_keywords("AND") && !cursor.peek_any(&["LEADING", "TRAILING"]) {
            return Ok(());
        }
    }
}
