//! A `.DML LABEL` command and the statements under it.

use crate::Result;
use crate::loaders::common::teradata_cursor::Cursor;
use crate::loaders::common::teradata_dml::{RecordStatement, Simulated};
use crate::loaders::common::teradata_load::{DIALECT, Marks};
use crate::loaders::common::teradata_script::Command;

pub(super) struct DmlLabel {
    pub name: String,
    pub marks: Marks,
    pub is_upsert: bool,
    /// The fields of TPump's SERIALIZEON.
    pub key_names: Vec<String>,
    pub statements: Vec<Command>,
}

impl DmlLabel {
    /// Parses what follows `.DML`.
    pub fn parse(cursor: &mut Cursor<'_>) -> Result<Self> {
        cursor.expect_keywords("LABEL")?;
        let name = cursor.parse_name("a label")?;
        let mut label =
            Self { name, marks: Marks::default(), is_upsert: false, key_names: Vec::new(), statements: Vec::new() };
        while !cursor.is_at_end() {
            if let Some(is_marked) = cursor.consume_one_of(&[("MARK", true), ("IGNORE", false)]) {
                label.parse_marks(cursor, is_marked)?;
            } else if cursor.consume_keywords("DO INSERT FOR") {
                cursor.consume_keywords("MISSING UPDATE");
                cursor.expect_keywords("ROWS")?;
                label.is_upsert = true;
            } else if let Some(is_key) = cursor.consume_one_of(&[("SERIALIZEON (", true), ("USE (", false)]) {
                let names = cursor.take_until(&[]).split(',').map(|name| name.trim().to_owned());
                label.key_names.extend(names.filter(|_| is_key));
                cursor.expect_keywords(")")?;
            } else if cursor.consume_any(&["PARTITION", "ARRAYSUPPORT"]) {
                cursor.advance();
            } else {
                return Err(cursor.build_syntax_error("MARK, IGNORE, DO INSERT FOR or `;` to end the command"));
            }
        }
        Ok(label)
    }

    /// Parses `[DUPLICATE | MISSING | EXTRA] [INSERT | UPDATE | DELETE] ROWS`.
    fn parse_marks(&mut self, cursor: &mut Cursor<'_>, is_marked: bool) -> Result<()> {
        let mut consume = |words: [&'static str; 3]| cursor.consume_one_of(&words.map(|word| (word, word)));
        let selected_event = consume(Marks::EVENTS);
        let selected_operation = consume(Marks::OPERATIONS);
        self.marks.set_marked(selected_event, selected_operation, is_marked);
        cursor.expect_keywords("ROWS")
    }

    /// Parses the statements for an input with `field_names`.
    pub fn parse_statements(&self, field_names: &[String]) -> Result<Simulated<Vec<RecordStatement>>> {
        let group_size = if self.is_upsert { self.statements.len().max(1) } else { 1 };
        let mut statements = Vec::new();
        for group in self.statements.chunks(group_size) {
            if group[0].create_cursor().peek_any(&["EXEC", "EXECUTE"]) {
                return Ok(Err("A macro under a DML label is not simulated".into()));
            }
            let texts = Vec::from_iter(group.iter().map(|command| (command.line, command.text.as_str())));
            let parsed = RecordStatement::parse(&texts, field_names, DIALECT.default_mode());
            statements.push(parsed.map_err(|error| group[0].add_error_context(error))?);
        }
        Ok(statements.into_iter().collect())
    }
}
