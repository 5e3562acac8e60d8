//! The rows of a query as psql receives them, and as COPY TO writes them.

use super::options::{CopyOptions, Header};
use crate::dialect::postgresql::format_output;
use crate::source::{CopyFormat, CopySyntax, FieldSelection};
use crate::storage::QueryResult;
use crate::types::Value;

#[derive(Debug)]
pub struct ResultSet {
    pub column_names: Vec<String>,
    /// Each value in its output format. `None` is NULL.
    pub rows: Vec<Vec<Option<String>>>,
}

impl From<QueryResult> for ResultSet {
    fn from(QueryResult { columns, rows, .. }: QueryResult) -> Self {
        let format_row = |row: Vec<Value<'_>>| {
            let values = row.iter().zip(&columns);
            values.map(|(value, column)| (!value.is_null()).then(|| format_output(value, &column.data_type))).collect()
        };
        let rows = rows.into_iter().map(format_row).collect();
        Self { column_names: columns.into_iter().map(|column| column.name).collect(), rows }
    }
}

impl ResultSet {
    /// `is_retained` gets the index of a column.
    pub fn retain_columns(&mut self, is_retained: impl Fn(usize) -> bool) {
        fn retain_items<T>(items: &mut Vec<T>, is_retained: &dyn Fn(usize) -> bool) {
            let mut indexes = 0..;
            items.retain(|_| indexes.next().is_some_and(is_retained));
        }
        retain_items(&mut self.column_names, &is_retained);
        self.rows.iter_mut().for_each(|row| retain_items(row, &is_retained));
    }
}

/// Returns the file that COPY TO writes. `None` if that is not known, as for a character that its encoding lacks.
pub fn write_copy_data(result: &ResultSet, options: &CopyOptions) -> Option<Vec<u8>> {
    let syntax = options.build_syntax();
    let is_quoted = |name: &String| match &options.force_quote {
        Some(FieldSelection::Columns(names)) => names.contains(name),
        selection => selection.is_some(),
    };
    if let Some(FieldSelection::Columns(names)) = &options.force_quote {
        names.iter().all(|name| result.column_names.contains(name)).then_some(())?;
    }
    let quoted_columns = Vec::from_iter(result.column_names.iter().map(is_quoted));
    let header = (options.header != Header::None).then(|| result.column_names.iter().cloned().map(Some).collect());
    let mut text = String::new();
    for (row, is_header) in header.iter().map(|row| (row, true)).chain(result.rows.iter().map(|row| (row, false))) {
        for (index, value) in row.iter().enumerate() {
            text.extend((index > 0).then_some(char::from(syntax.delimiter)));
            match value {
                None => text += &syntax.null_marker,
                Some(value) if syntax.format == CopyFormat::Text => write_text_field(value, &syntax, &mut text),
                Some(value) => {
                    let is_end_marker = row.len() == 1 && value == "\\.";
                    write_csv_field(value, is_end_marker || quoted_columns[index] && !is_header, &syntax, &mut text)
                }
            }
        }
        text.push('\n');
    }
    match options.encoding.filter(|encoding| !text.is_ascii() && encoding.name != "UTF8") {
        None => Some(text.into_bytes()),
        Some(encoding) if encoding.name == "LATIN1" => {
            text.chars().map(|character| u8::try_from(character).ok()).collect()
        }
        Some(encoding) => {
            let (bytes, _, has_errors) = encoding.to_standard()?.encode(&text);
            (!has_errors).then(|| bytes.into_owned())
        }
    }
}

fn write_text_field(value: &str, syntax: &CopySyntax, output: &mut String) {
    for character in value.chars() {
        match character {
            '\u{8}'..='\r' => output.extend(['\\', char::from(b"btnvfr"[character as usize - 8])]),
            _ if character == '\\' || character == char::from(syntax.delimiter) => output.extend(['\\', character]),
            _ => output.push(character),
        }
    }
}

fn write_csv_field(value: &str, is_quote_forced: bool, syntax: &CopySyntax, output: &mut String) {
    let [delimiter, quote, escape] = [syntax.delimiter, syntax.quote, syntax.escape].map(char::from);
    if !is_quote_forced && value != syntax.null_marker && !value.contains([delimiter, quote, '\r', '\n']) {
        return output.push_str(value);
    }
    output.push(quote);
    for character in value.chars() {
        output.extend((character == quote || character == escape).then_some(escape));
        output.push(character);
    }
    output.push(quote);
}
