//! Applies edits to a scenario's text, and preserves its comments and formatting.
//!
//! An [`Edit`] is a key path and a JSON value. The text is parsed into a format-preserving syntax tree, each edit
//! replaces one node, and the tree is printed again. Forms, fixes and analyses all change a scenario this way, so each
//! result is an ordinary scenario file.
//!
//! - Edits apply in order, so removing a list entry shifts the indexes that later edits see.
//! - `Null` removes a key or a list entry. Removing a key that is absent does nothing, and an inline list that becomes
//!   empty is removed too.
//! - Missing parent tables and lists are created, and an index past the end of a list appends to it.
//! - If any edit fails, the caller gets an error and no partly edited text.
//! - The result is valid TOML, but it is not validated as a scenario.

use serde_json::Value;
use toml_edit::{Array, ArrayOfTables, InlineTable, Item, Table};

use crate::{Edit, Result, ScenarioError, Segment};

/// The keys whose tables get `[headers]` of their own. All others are written inline.
const SECTION_KEYS: [&str; 14] = [
    "imported",
    "job",
    "inputs",
    "latency",
    "lesson",
    "challenge",
    "variables",
    "unchecked",
    "source",
    "existing",
    "expect",
    "step",
    "group",
    "project",
];

pub fn apply_edits(text: &str, edits: &[Edit]) -> Result<String> {
    let mut document = super::document::parse(text)?.into_mut();
    for Edit { path, value } in edits {
        set_path(document.as_item_mut(), &path.0, value, false).ok_or_else(|| {
            ScenarioError::with_path(
                path.clone(),
                "This path cannot be edited, because its parent is missing or has another type.",
            )
        })?;
    }
    Ok(document.to_string())
}

/// Sets the value at `path` under `item`. Returns `None` if `path` does not match the structure of `item`.
///
/// `is_source_table` is true for the `source` table, whose keys are user-defined names.
fn set_path(item: &mut Item, path: &[Segment], value: &Value, is_source_table: bool) -> Option<()> {
    let (segment, rest) = path.split_first()?;
    match (segment, rest.first()) {
        (Segment::Key(key), None) if value.is_null() => drop(item.as_table_like_mut()?.remove(key)),
        (Segment::Key(key), None) => {
            let mut new =
                build_item(value, item.is_table() && (SECTION_KEYS.contains(&key.as_str()) || is_source_table));
            let slot = item.as_table_like_mut()?.entry(key).or_insert(Item::None);
            if let (Some(old), Some(new)) = (slot.as_value(), new.as_value_mut()) {
                *new.decor_mut() = old.decor().clone();
            }
            *slot = new;
        }
        (Segment::Key(key), Some(_)) if value.is_null() && item.get(key).is_none() => {}
        (Segment::Key(key), Some(next)) => {
            let is_section = item.is_table() && (SECTION_KEYS.contains(&key.as_str()) || is_source_table);
            let empty = if matches!(next, Segment::Index(_)) {
                Value::Array(Vec::new())
            } else {
                Value::Object(Default::default())
            };
            let table = item.as_table_like_mut()?;
            let child = table.entry(key).or_insert_with(|| build_item(&empty, is_section));
            set_path(child, rest, value, key == "source")?;
            if child.as_array().is_some_and(Array::is_empty) {
                table.remove(key);
            }
        }
        (Segment::Index(index), None) => set_element(item, *index, value)?,
        (Segment::Index(index), Some(_)) => set_path(item.get_mut(index)?, rest, value, false)?,
    }
    Some(())
}

fn set_element(list: &mut Item, index: usize, value: &Value) -> Option<()> {
    let exists = list.get(index).is_some();
    match (list, value) {
        (_, Value::Null) if !exists => {}
        (Item::ArrayOfTables(tables), Value::Null) => drop(tables.remove(index)),
        (Item::ArrayOfTables(tables), _) if exists => *tables.get_mut(index)? = build_table(value),
        (Item::ArrayOfTables(tables), _) => tables.push(build_table(value)),
        (list, Value::Null) => {
            let array = list.as_array_mut()?;
            array.remove(index);
            array.fmt();
        }
        (list, _) if exists => drop(list.as_array_mut()?.replace(index, build_inline_value(value))),
        (list, _) => list.as_array_mut()?.push(build_inline_value(value)),
    }
    Some(())
}

fn build_item(value: &Value, is_section: bool) -> Item {
    match value {
        Value::Object(_) if is_section => Item::Table(build_table(value)),
        Value::Array(items) if is_section && items.iter().all(Value::is_object) => {
            Item::ArrayOfTables(items.iter().map(build_table).collect::<ArrayOfTables>())
        }
        _ => Item::Value(build_inline_value(value)),
    }
}

fn iter_entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null())
}

fn build_table(value: &Value) -> Table {
    let mut table: Table = iter_entries(value)
        .map(|(key, value)| (key, build_item(value, SECTION_KEYS.contains(&key.as_str()))))
        .collect();
    table.set_implicit(true);
    table
}

fn build_inline_value(value: &Value) -> toml_edit::Value {
    match value {
        Value::Null => "".into(),
        Value::Bool(boolean) => (*boolean).into(),
        Value::Number(number) => number.as_i64().map_or_else(|| number.as_f64().unwrap_or_default().into(), Into::into),
        Value::String(text) => text.into(),
        Value::Array(items) => items.iter().map(build_inline_value).collect::<Array>().into(),
        Value::Object(_) => {
            iter_entries(value).map(|(key, value)| (key, build_inline_value(value))).collect::<InlineTable>().into()
        }
    }
}
