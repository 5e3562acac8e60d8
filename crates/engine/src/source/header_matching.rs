//! Matches the names in a header with a table's columns.

use std::collections::BTreeMap;

use crate::{Edit, Position, Result, ScenarioError, path, text};

/// Finds the column that a header's name means: by its exact name, in another case, or else by its letters and digits
/// alone, so that `Unit-Price` is `unit_price`. A spelling that fits several columns matches none.
pub(super) struct NameMatcher<'a> {
    /// One index for each of [`NORMALIZERS`]. `None` marks a key that several columns share.
    indexes: [BTreeMap<String, Option<&'a str>>; NORMALIZERS.len()],
}

/// From the strictest comparison to the loosest.
const NORMALIZERS: [fn(&str) -> String; 3] = [str::to_owned, str::to_lowercase, |name| {
    // The backslash stays, so that the NULL marker `\N` in a record is not taken for a column `n`.
    name.chars()
        .filter(|&character| character.is_alphanumeric() || character == '\\')
        .flat_map(char::to_lowercase)
        .collect()
}];

impl<'a> NameMatcher<'a> {
    pub fn new(known_names: &'a [String]) -> Self {
        let build_index = |normalize: fn(&str) -> String| {
            let mut index = BTreeMap::new();
            for name in known_names.iter().map(String::as_str) {
                let entry = index.entry(normalize(name)).or_insert(Some(name));
                *entry = entry.filter(|other| *other == name);
            }
            index.remove("");
            index
        };
        Self { indexes: NORMALIZERS.map(build_index) }
    }

    pub fn find(&self, header_name: &str) -> Option<&'a str> {
        let name = trim_name(header_name);
        self.indexes.iter().zip(NORMALIZERS).find_map(|(index, normalize)| *index.get(&normalize(name))?)
    }
}

/// Removes surrounding whitespace from `name`, and the quotes that remain if quoting is disabled.
pub(super) fn trim_name(name: &str) -> &str {
    let name = name.trim();
    name.strip_circumfix('"', '"').map_or(name, str::trim)
}

/// Rejects unknown and repeated names, since the column of a misspelt name would silently be loaded as NULL.
/// Each name of `header` that matched is spelt as in `column_names` or `ignored_names`.
pub(super) fn check_header(
    header: &[String],
    column_names: &[String],
    ignored_names: &[String],
    position: Position,
) -> Result<()> {
    let is_unknown = |name: &&String| !name.is_empty() && !column_names.contains(name) && !ignored_names.contains(name);
    let unknown_names: Vec<String> = header.iter().filter(is_unknown).cloned().collect();
    if let Some(first_unknown) = unknown_names.first() {
        let unused_names = column_names.iter().filter(|name| !header.contains(name)).map(String::as_str);
        let message = format!(
            "The header names `{}`, which is not a column of the table.{} To load without it, list it in `ignore_columns`.",
            text::truncate_for_display(first_unknown),
            text::format_suggestion(first_unknown, unused_names)
        );
        let label = format!("Load without {}", text::truncate_for_display(&text::join_list(&unknown_names, "and")));
        return Err(ScenarioError::with_embedded_position(position, message)
            .with_fix(label, Edit::set(path!["ignore_columns"], [ignored_names, &unknown_names].concat())));
    }
    match column_names.iter().find(|name| header.iter().filter(|header_name| header_name == name).count() > 1) {
        Some(name) => Err(ScenarioError::with_embedded_position(
            position,
            format!("The header names `{name}` twice. Rename or remove one."),
        )),
        None => Ok(()),
    }
}
