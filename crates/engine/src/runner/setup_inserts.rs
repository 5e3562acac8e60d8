//! The fast path for the INSERTs of a dump in `setup`.
//!
//! A long run of INSERTs of constants into one table is not parsed, apart from its first row. The other rows are prepared
//! and written as the records of a data file are. If anything at all goes wrong, the caller runs `setup` again without
//! this path, so every error comes from the SQL executor.

use std::rc::Rc;

use crate::catalog::SqlMode;
use crate::prepare::{PreparationCache, PreparedSource};
use crate::session::LoadSpec;
use crate::source::{InputFormat, Records, ScriptedInput, SourceData, TargetColumns, ValidationOrder, open_source};
use crate::sql::script_lexer::{Lexer, TokenKind, measure_blanks};
use crate::sql::value_rows::{PostgresValues, Rows, ValueKinds};
use crate::sql::{Statement, StatementKind, Strictness};
use crate::storage::{Database, TableId};
use crate::trace::Operation;

/// For fewer rows, preparing a source costs more than it saves.
const MIN_ROW_COUNT: usize = 100;

/// Consecutive INSERTs that are the same up to VALUES.
pub(super) struct InsertRun {
    /// The offset in the SQL after the first row.
    pub first_row_end: usize,
    /// The offset after the last semicolon.
    pub end: usize,
    /// The rows after the first.
    records: Vec<u8>,
    kinds: Vec<ValueKinds>,
}

impl InsertRun {
    /// Finds the first long run that starts a line at or after `offset` of `sql`. It may be inside a string or comment.
    pub fn find(sql: &str, mut offset: usize) -> Option<Self> {
        loop {
            let line = sql[offset..].split_inclusive('\n').next()?;
            let start = offset + line.len() - line.trim_ascii_start().len();
            offset += line.len();
            if let Some((run, row_count)) = Self::scan(sql, start) {
                if row_count >= MIN_ROW_COUNT {
                    return Some(run);
                }
                offset = offset.max(run.end);
            }
        }
    }

    fn scan(sql: &str, mut start: usize) -> Option<(Self, usize)> {
        let header = find_header(&sql[start..])?;
        let mut rows = Rows::default();
        let mut run: Option<Self> = None;
        let mut row_count = 0;
        while sql[start..].starts_with(header)
            && let Some(rows_end) = rows.scan(PostgresValues, sql, start + header.len(), |_| {})
        {
            let end = rows_end + measure_blanks(&sql.as_bytes()[rows_end..]);
            let has_same_length = run.as_ref().is_none_or(|run| run.kinds.len() == rows.kinds.len());
            // The dialects differ in what a backslash means.
            if !sql[end..].starts_with(';')
                || !has_same_length
                || rows.has_expression()
                || sql[start..end].contains('\\')
            {
                break;
            }
            let mut records = &rows.records[..];
            if run.is_none() {
                records = &records[memchr::memchr(b'\n', records)? + 1..];
                let first_row_end = match rows.offsets.get(1) {
                    Some(&next) => {
                        Rows::default().scan_row(PostgresValues, &sql[..next], rows.offsets[0], &mut |_| {})?
                    }
                    None => rows_end,
                };
                run = Some(Self { first_row_end, end, records: Vec::new(), kinds: rows.kinds.clone() });
            }
            let run = run.as_mut()?;
            run.records.extend_from_slice(records);
            run.kinds.iter_mut().zip(&rows.kinds).for_each(|(kinds, other)| kinds.merge(*other));
            run.end = end + 1;
            row_count += rows.offsets.len();
            start = run.end + measure_blanks(&sql.as_bytes()[run.end..]);
        }
        Some((run?, row_count))
    }

    /// Prepares the rows after `first_row`, which has been executed. `None` if records could have another effect.
    pub fn prepare(
        self,
        first_row: &Statement,
        database: &Database,
        mode: SqlMode,
        cache: &mut PreparationCache,
    ) -> Option<(TableId, Rc<PreparedSource>)> {
        let StatementKind::Insert { table: name, columns, .. } = &first_row.kind else { return None };
        let table_id = database.resolve_table(name, Strictness::Lenient).ok()?;
        let table = database.table(table_id);
        let definition = table.definition();
        let names = match &columns[..] {
            [] => Vec::from_iter(definition.column_names().take(self.kinds.len())),
            names => names.iter().map(String::as_str).collect(),
        };
        let find_plain_column = |(name, kinds): (&str, &ValueKinds)| {
            let column = &definition.columns[definition.resolve_column(name, Strictness::Lenient)?];
            // The dialects differ in how a number becomes text, and in what a value for GENERATED ALWAYS does.
            let data_type = &column.domain.data_type;
            let is_plain = *kinds == ValueKinds::default() || !data_type.is_text() && kinds.is_read_as_text(data_type);
            (is_plain && column.identity.is_none_or(|identity| !identity.is_always)).then(|| column.name.clone())
        };
        let columns: Vec<String> = names.into_iter().zip(&self.kinds).map(find_plain_column).collect::<Option<_>>()?;
        if let Some(column_index) = definition.find_auto_increment() {
            // NULL and 0 stand for the next number.
            let field_index = columns.iter().position(|name| *name == definition.columns[column_index].name)?;
            let has_number =
                |line: &[u8]| matches!(line.split(|&byte| byte == b'\t').nth(field_index), Some([b'1'..=b'9', ..]));
            self.records.split_inclusive(|&byte| byte == b'\n').all(has_number).then_some(())?;
        }
        // An unchecked item may apply only to the values that statements and loads write.
        let has_unchecked_item = database.get_reached_unchecked().iter().any(|(_, table)| *table == Some(table_id));
        (!has_unchecked_item).then_some(())?;
        let spec = LoadSpec {
            input: InputFormat::Scripted(Rc::new(ScriptedInput::for_value_rows(columns))),
            validation_order: ValidationOrder::Literals,
            ..LoadSpec::new(String::new(), name.to_sql(), Operation::Insert, database.get_session_mode(mode))
        };
        let data = SourceData::File(self.records.into());
        let source = open_source(&data, &Default::default(), &spec.input, &TargetColumns::default()).ok()?;
        let prepared = spec.prepare(&Records::without_mutations(Rc::new(source)), &table.schema, cache).ok()?;
        Some((table_id, prepared))
    }
}

/// Returns the start of `text` up to and including VALUES, if that is the header of an INSERT.
fn find_header(text: &str) -> Option<&str> {
    text.get(..6).filter(|word| word.eq_ignore_ascii_case("insert"))?;
    let is_header_part = |kind: &TokenKind, text: &str| {
        matches!(kind, TokenKind::Word | TokenKind::QuotedIdentifier(_)) && !text.eq_ignore_ascii_case("insert")
            || ["(", ")", ",", "."].contains(&text)
    };
    let mut tokens = Lexer::new(text).skip(1).take_while(|token| is_header_part(&token.kind, token.text));
    tokens.find(|token| token.matches("values")).map(|token| &text[..token.start + token.text.len()])
}
