//! The grammar of INSERT and REPLACE up to their rows, and that of the constants in those rows.

use std::rc::Rc;

use super::DIALECT;
use super::spans::measure_blanks;
use super::tokens::{Lexer, LexicalMode};
use crate::catalog::TableDefinition;
use crate::dialect::mysql::reads_number_as_text;
use crate::loaders::common::insert_groups::InsertGrammar;
use crate::loaders::mysql::settings::Modifier;
use crate::session::LoadSpec;
use crate::source::{InputFormat, LoadDataSyntax, RecordFormat, RowStatement, ScriptedInput};
use crate::sql::value_rows::{Rows, ValueKinds, ValueSyntax};
use crate::sql::{Strictness, TableName};
use crate::trace::Operation;

#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct InsertHeader {
    schema: Option<String>,
    name: String,
    /// Empty without a column list.
    columns: Vec<String>,
    modifier: Modifier,
}

impl InsertHeader {
    pub fn get_table_name(&self) -> TableName {
        TableName { schema: self.schema.clone(), name: self.name.clone() }
    }

    /// Whether rows with values of `kinds` have the same effect on `table` as records of text.
    pub fn can_send_as_records(&self, table: &TableDefinition, kinds: &[ValueKinds]) -> bool {
        let column_indexes = match &self.columns[..] {
            [] => Some(Vec::from_iter(0..table.columns.len())),
            names => names.iter().map(|name| table.resolve_column(name, Strictness::Strict)).collect(),
        };
        let Some(column_indexes) = column_indexes.filter(|indexes| indexes.len() == kinds.len()) else { return false };
        let mut is_supplied = vec![false; table.columns.len()];
        column_indexes.into_iter().zip(kinds).all(|(index, &kinds)| {
            let column = &table.columns[index];
            let is_repeated = std::mem::replace(&mut is_supplied[index], true);
            let is_text = kinds == ValueKinds::NONE
                || kinds.has_only_plain_numbers() && reads_number_as_text(&column.domain, kinds.has_decimal());
            !is_repeated && !column.is_generated && is_text
        })
    }
}

impl ValueSyntax for LexicalMode {
    #[inline]
    fn measure_blanks(self, bytes: &[u8]) -> usize {
        measure_blanks(bytes)
    }

    #[inline]
    fn scan_constant(self, text: &str, rows: &mut Rows) -> Option<(ValueKinds, usize)> {
        let bytes = text.as_bytes();
        if bytes.get(..4).is_some_and(|word| word.eq_ignore_ascii_case(b"null")) {
            rows.records.extend_from_slice(b"\\N");
            return Some((ValueKinds::NONE, 4));
        }
        let quote = *bytes.first().filter(|&&byte| self.is_string_quote(byte))?;
        let end = 1 + bytes[1..].iter().position(|&byte| byte < b' ' || byte == quote || byte == b'\\')?;
        if bytes[end] == quote && bytes.get(end + 1) != Some(&quote) {
            rows.records.extend_from_slice(&bytes[1..end]);
            return Some((ValueKinds::NONE, end + 1));
        }
        let (value, length) = self.unquote(text)?;
        rows.write_field(value.as_bytes());
        Some((ValueKinds::NONE, length))
    }

    #[cold]
    fn find_expression_end(self, text: &str, start: usize) -> Option<usize> {
        let mut lexer = Lexer::new(text, self);
        lexer.offset = start;
        Some(lexer.skip_expression()).filter(|&end| end > start && end < text.len())
    }
}

impl InsertGrammar for LexicalMode {
    type Header = InsertHeader;

    fn parse_header(self, text: &str) -> Option<(InsertHeader, usize)> {
        let mut lexer = Lexer::new(text, self);
        let is_replace = lexer.consume("replace");
        (is_replace || lexer.consume("insert")).then_some(())?;
        lexer.consume("low_priority");
        let modifier = match is_replace {
            true => Modifier::Replace,
            false if lexer.consume("ignore") => Modifier::Ignore,
            false => Modifier::None,
        };
        lexer.consume("into");
        let TableName { schema, name } = lexer.parse_table_name()?;
        let mut columns = Vec::new();
        while lexer.consume(if columns.is_empty() { "(" } else { "," }) {
            columns.push(lexer.parse_name(false)?);
        }
        (columns.is_empty() || lexer.consume(")")).then_some(())?;
        lexer
            .consume_any(&["values", "value"])
            .then_some((InsertHeader { schema, name, columns, modifier }, lexer.offset))
    }

    fn build_spec(header: &InsertHeader, _: usize) -> LoadSpec {
        let format = RecordFormat::LoadData(LoadDataSyntax::default());
        let input = ScriptedInput { format, ..ScriptedInput::for_value_rows(header.columns.clone()) };
        let statement = RowStatement { duplicates: header.modifier.to_duplicate_handling(false), ..Default::default() };
        LoadSpec {
            input: InputFormat::Scripted(Rc::new(input)),
            row_statement: Some(Rc::new(statement)),
            ..LoadSpec::new(String::new(), header.get_table_name().to_sql(), Operation::Insert, DIALECT.default_mode())
        }
    }
}
