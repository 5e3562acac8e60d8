//! Builds the fixes that widen the type of a column or a script variable in the code that declares it.

use std::ops::Range;

use dryload_engine::sql::script_lexer::Lexer;
use dryload_scenario::text::format_thousands;
use dryload_scenario::{Edit, Fix, path};

use super::CheckContext;

const INTEGER_KEYWORDS: [&str; 6] = ["BYTEINT", "SMALLINT", "INTEGER", "INT", "INT2", "INT4"];
const SERIAL_KEYWORDS: [&str; 4] = ["SMALLSERIAL", "SERIAL", "SERIAL2", "SERIAL4"];

impl CheckContext<'_> {
    /// Sets the declared length of `column` to `new_length`.
    pub(super) fn build_length_fix(&self, column: usize, new_length: usize) -> Option<Fix> {
        let spec = self.load.definition().declaration.columns.get(column)?;
        let length = format!("({})", spec.data_type.max_chars()?);
        let edit = self.edit_declaration(column, |declaration| {
            let offset = declaration.find('(').filter(|&offset| declaration[offset..].starts_with(&length))?;
            Some((offset..offset + length.len(), format!("({new_length})")))
        })?;
        Some(Fix {
            label: format!("Widen {} to {}", spec.name, format_thousands(new_length as u64)),
            edits: vec![edit],
        })
    }

    /// Returns the fix that lets the column of the field at `field_index` hold its longest value, if it is too short.
    fn build_field_column_fix(&self, field_index: usize) -> Option<Fix> {
        let prepared = &self.load.prepared;
        let columns = &self.load.definition().columns;
        let column =
            (0..columns.len()).find(|&column| prepared.binding.find_direct_field(column) == Some(field_index))?;
        let domain = &columns[column].domain;
        let max_length = domain.data_type.max_chars()? as usize;
        let measure_field = |index: u32| {
            prepared.with_fields(index, |fields| match fields.field_count() == prepared.binding.field_count {
                true => domain.measure_text(fields.get(field_index).trim_end_matches(' ')),
                false => 0,
            })
        };
        let length = (0..prepared.record_count()).map(measure_field).max().filter(|length| *length > max_length)?;
        self.build_length_fix(column, length)
    }

    /// Sets the declared length of the script's variable for the field at `field_index` to `new_length`. It also widens
    /// the column, which would otherwise truncate or reject the values that then reach it.
    pub(super) fn build_variable_fix(&self, field_index: usize, new_length: usize) -> Option<Fix> {
        let variable = self.load.prepared.binding.get_variable(field_index)?;
        let name = variable.name.trim_start_matches(':');
        let (key, script) = self.code.iter().find(|(key, _)| *key == path!["step", self.load.step, "script"])?;
        let column_fix = self.build_field_column_fix(field_index);
        let mut edits = column_fix.as_ref().map_or_default(|fix| fix.edits.clone());
        let script_edit = edits.pop_if(|edit| edit.path == *key);
        let script = script_edit.as_ref().and_then(|edit| edit.value.as_str()).unwrap_or(script);
        let tokens = Vec::from_iter(Lexer::new(script));
        let is_in_create_table = |index: usize| {
            let statement = || tokens[..index].iter().rev().take_while(|token| !token.matches(";"));
            ["create", "table"].iter().all(|keyword| statement().any(|token| token.matches(keyword)))
        };
        // `name (VARCHAR(10))`, `name * VARCHAR(10)` or `name VARCHAR(10)`.
        let length = (0..tokens.len()).find_map(|index| {
            let (name_token, rest) = tokens[index..].split_first()?;
            let has_separator = rest.first().is_some_and(|token| token.matches("(") || token.matches("*"));
            let [keyword, _, length, ..] = &rest[usize::from(has_separator)..] else { return None };
            let is_declaration = name_token.text.trim_matches('"').eq_ignore_ascii_case(name)
                && keyword.matches("varchar")
                && length.text.parse() == Ok(variable.max_length);
            (is_declaration && !is_in_create_table(index)).then_some(length)
        })?;
        let mut script = script.to_owned();
        script.replace_range(length.start..length.start + length.text.len(), &new_length.to_string());
        edits.push(Edit::set(key.clone(), script));
        let suffix = column_fix.map_or_default(|fix| format!(", and {}", fix.label.replacen("Widen", "widen", 1)));
        Some(Fix { label: format!("Declare {name} as VARCHAR({new_length}){suffix}"), edits })
    }

    pub(super) fn build_bigint_fix(&self, column: usize) -> Option<Fix> {
        let edit = self.edit_declaration(column, |declaration| {
            let keyword =
                declaration.split(|character: char| !character.is_alphanumeric()).next()?.to_ascii_uppercase();
            let replacement = match keyword.as_str() {
                keyword if INTEGER_KEYWORDS.contains(&keyword) => "BIGINT",
                keyword if SERIAL_KEYWORDS.contains(&keyword) => "BIGSERIAL",
                _ => return None,
            };
            Some((0..keyword.len(), replacement.into()))
        })?;
        Some(Fix { label: format!("Make {} BIGINT", self.load.definition().columns[column].name), edits: vec![edit] })
    }

    /// `find_replacement` gets the code from the type of `column` onwards, and returns a range of it with its new text.
    /// `None` if the column is not declared in the scenario's text.
    fn edit_declaration(
        &self,
        column: usize,
        find_replacement: impl Fn(&str) -> Option<(Range<usize>, String)>,
    ) -> Option<Edit> {
        let spec = self.load.definition().declaration.columns.get(column)?;
        self.code.iter().find_map(|(key, code)| {
            let line_start: usize =
                code.split_inclusive('\n').take(spec.position.line as usize - 1).map(str::len).sum();
            let name_start = line_start + code[line_start..].char_indices().nth(spec.position.column as usize - 1)?.0;
            let (name, rest) = code[name_start..].trim_start_matches('"').split_at_checked(spec.name.len())?;
            let declaration =
                name.eq_ignore_ascii_case(&spec.name).then(|| rest.trim_start_matches('"').trim_start())?;
            let (range, replacement) = find_replacement(declaration)?;
            let (head, _) = code.split_at(code.len() - declaration.len() + range.start);
            Some(Edit::set(key.clone(), format!("{head}{replacement}{}", &declaration[range.end..])))
        })
    }
}
