//! The rows of a script's INSERT … VALUES statements as records.
//!
//! The statements of one file that have the same table and columns form a *group*, whose rows are one source. A *run* is
//! a command of consecutive statements of one group.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::ops::Range;
use std::rc::Rc;

use super::script_text::ScriptText;
use crate::Position;
use crate::session::{Interrupt, LoadSpec, OpenLoad, Server};
use crate::source::{EmbeddedData, FieldLocator, RecordLines};
use crate::sql::Statement;
use crate::sql::value_rows::{Rows, ValueKinds, ValueSyntax};
use crate::trace::LoadId;

/// The syntax of one client's INSERT … VALUES.
pub trait InsertGrammar: ValueSyntax + Debug + Default + Ord + 'static {
    /// The part of the statement up to and including VALUES.
    type Header: Debug + Clone + Default + Ord;

    /// Parses the header at the start of `text`, and also returns its length.
    fn parse_header(self, text: &str) -> Option<(Self::Header, usize)>;

    /// Returns the load of rows of `field_count` values under `header`, without its source.
    fn build_spec(header: &Self::Header, field_count: usize) -> LoadSpec;
}

#[derive(Debug)]
pub struct InsertRun<T> {
    pub group_index: usize,
    /// The indexes of its statements in the group.
    pub statement_indexes: Range<usize>,
    /// The rows of each statement.
    pub row_count: u32,
    /// By field, over all its statements.
    pub kinds: Vec<ValueKinds>,
    /// Set if the run is one statement that has more than constants.
    pub parsed: Option<Box<T>>,
}

impl<T> InsertRun<T> {
    /// The records of the statement at `index`, which is one of the run's.
    pub fn get_records<G>(&self, statements: &InsertStatements<G>, index: usize) -> Range<u32> {
        let first_record = statements.list[index].first_record;
        first_record..first_record + self.row_count
    }

    pub fn get_all_records<G>(&self, statements: &InsertStatements<G>) -> Range<u32> {
        let first_record = statements.list[self.statement_indexes.start].first_record;
        first_record..first_record + self.statement_indexes.len() as u32 * self.row_count
    }
}

#[derive(Debug)]
pub struct InsertGroup<G: InsertGrammar> {
    pub header: G::Header,
    pub spec: LoadSpec,
    pub statements: Rc<InsertStatements<G>>,
}

#[derive(Debug)]
pub struct InsertStatements<G> {
    pub grammar: G,
    script: Rc<ScriptText>,
    pub list: Vec<InsertStatement>,
}

#[derive(Debug)]
pub struct InsertStatement {
    /// Its bytes in the script. Only the start applies if `rewritten_text` is set.
    pub range: Range<u32>,
    /// Its text after decoding and substitution, unless it was read straight from the script.
    pub rewritten_text: Option<Box<str>>,
    pub first_line: u32,
    pub last_line: u32,
    /// The line that the client's messages name.
    pub message_line: u32,
    pub first_record: u32,
}

impl<G: InsertGrammar> InsertStatements<G> {
    pub fn get_text(&self, index: usize) -> &str {
        let InsertStatement { range, rewritten_text, .. } = &self.list[index];
        rewritten_text.as_deref().unwrap_or_else(|| &self.script.text[range.start as usize..range.end as usize])
    }

    /// Returns the index of the statement that has the record at `record_index`.
    pub fn find_statement(&self, record_index: u32) -> usize {
        self.list.partition_point(|statement| statement.first_record <= record_index) - 1
    }

    /// Scans the statement at `index` again. `visit_value` gets the offset of each value in its text.
    pub fn scan_rows(&self, index: usize, visit_value: impl FnMut(usize)) -> Option<Rows> {
        let text = self.get_text(index);
        let mut rows = Rows::default();
        rows.scan(self.grammar, text, self.grammar.parse_header(text)?.1, visit_value).map(|_| rows)
    }
}

impl<G: InsertGrammar> FieldLocator for InsertStatements<G> {
    fn find_position(&self, record_index: u32, field_index: usize) -> Option<Position> {
        let index = self.find_statement(record_index);
        let statement = &self.list[index];
        let mut offsets = Vec::new();
        let field_count = self.scan_rows(index, |offset| offsets.push(offset))?.kinds.len();
        let row_index = (record_index - statement.first_record) as usize;
        let offset = offsets.get(row_index * field_count + field_index.min(field_count - 1))?;
        let Position { line, column } = Position::from_offset(self.get_text(index), *offset);
        let indentation = self.script.text[..statement.range.start as usize].rsplit('\n').next()?.chars().count();
        let column = if line == 1 { column + indentation as u32 } else { column };
        Some(Position { line: statement.first_line + line - 1, column })
    }
}

struct GroupBuilder<G: InsertGrammar> {
    header: G::Header,
    field_count: usize,
    statements: InsertStatements<G>,
    records: Vec<u8>,
    line_numbers: Vec<u32>,
}

/// Collects the groups of a script and of those that it includes.
#[derive(Default)]
pub struct InsertGroups<G: InsertGrammar> {
    /// The grammar of the last statement that was scanned.
    grammar: G,
    groups: Vec<GroupBuilder<G>>,
    /// By script, grammar, header and field count.
    group_indexes: BTreeMap<(*const ScriptText, G, G::Header, usize), usize>,
    /// The last header as written and as parsed. A dump repeats it for each statement.
    last_header: Option<(String, G::Header)>,
    last_group_index: Option<usize>,
    /// The rows of the last statement that was scanned.
    pub rows: Rows,
}

impl<G: InsertGrammar> InsertGroups<G> {
    /// Scans the INSERT … VALUES at the start of `text`, and returns the offset after its last row.
    pub fn scan_statement(&mut self, grammar: G, text: &str) -> Option<usize> {
        if grammar != self.grammar
            || !self.last_header.as_ref().is_some_and(|(header_text, _)| text.starts_with(header_text))
        {
            let (header, length) = grammar.parse_header(text)?;
            self.grammar = grammar;
            self.last_header = Some((text[..length].to_owned(), header));
            self.last_group_index = None;
        }
        self.rows.scan(grammar, text, self.last_header.as_ref()?.0.len(), |_| {})
    }

    /// Adds the statement `text` that has just been scanned, and returns the index of its group.
    pub fn add_statement(&mut self, script: &Rc<ScriptText>, text: &str, statement: InsertStatement) -> usize {
        let group_index = self.get_or_add_group(script);
        let group = &mut self.groups[group_index];
        let first_record = group.line_numbers.len() as u32;
        let mut line_number = statement.first_line;
        let mut counted_end = 0;
        for &offset in &self.rows.offsets {
            if line_number < statement.last_line {
                line_number += memchr::memchr_iter(b'\n', &text.as_bytes()[counted_end..offset]).count() as u32;
                counted_end = offset;
            }
            group.line_numbers.push(line_number);
        }
        group.records.extend_from_slice(&self.rows.records);
        group.statements.list.push(InsertStatement { first_record, ..statement });
        group_index
    }

    /// Returns the run of only the statement that has just been added to the group at `group_index`.
    pub fn build_run<T>(&self, group_index: usize, parsed: Option<Box<T>>) -> InsertRun<T> {
        let statement_count = self.groups[group_index].statements.list.len();
        InsertRun {
            group_index,
            statement_indexes: statement_count - 1..statement_count,
            row_count: self.rows.offsets.len() as u32,
            kinds: self.rows.kinds.clone(),
            parsed,
        }
    }

    /// Appends that statement, which has only constants, to `run` if that has like statements. Returns whether it has.
    pub fn try_extend_run<T>(&self, group_index: usize, run: &mut InsertRun<T>) -> bool {
        let is_like =
            run.group_index == group_index && run.row_count == self.rows.offsets.len() as u32 && run.parsed.is_none();
        if is_like {
            run.statement_indexes.end += 1;
            run.kinds.iter_mut().zip(&self.rows.kinds).for_each(|(kinds, other)| kinds.merge(*other));
        }
        is_like
    }

    fn get_or_add_group(&mut self, script: &Rc<ScriptText>) -> usize {
        let field_count = self.rows.kinds.len();
        if let Some(index) = self.last_group_index
            && self.groups[index].field_count == field_count
            && Rc::ptr_eq(&self.groups[index].statements.script, script)
        {
            return index;
        }
        let (_, header) = self.last_header.as_ref().expect("a statement has been scanned");
        let index = *self
            .group_indexes
            .entry((Rc::as_ptr(script), self.grammar, header.clone(), field_count))
            .or_insert_with(|| {
                self.groups.push(GroupBuilder {
                    header: header.clone(),
                    field_count,
                    statements: InsertStatements { grammar: self.grammar, script: script.clone(), list: Vec::new() },
                    records: Vec::new(),
                    line_numbers: Vec::new(),
                });
                self.groups.len() - 1
            });
        *self.last_group_index.insert(index)
    }

    pub fn finish(self) -> Vec<InsertGroup<G>> {
        self.groups.into_iter().map(GroupBuilder::finish).collect()
    }
}

impl<G: InsertGrammar> GroupBuilder<G> {
    fn finish(self) -> InsertGroup<G> {
        let statements = Rc::new(self.statements);
        let data = EmbeddedData {
            bytes: self.records.into(),
            file_name: statements.script.file_name.clone(),
            lines: RecordLines::Listed(self.line_numbers, statements.clone()),
        };
        let spec = G::build_spec(&self.header, self.field_count);
        let source = data.format_source_name(&spec.table_name().name);
        let spec = LoadSpec { key: crate::path!["script"], source, embedded_data: Some(Rc::new(data)), ..spec };
        InsertGroup { header: self.header, spec, statements }
    }
}

/// The loads that a running script has opened for its groups.
#[derive(Default)]
pub struct GroupLoads {
    /// By group index, its latest load, and the value of `ddl_count` when that was opened.
    loads: BTreeMap<usize, (LoadId, u32)>,
    ddl_count: u32,
}

impl GroupLoads {
    /// Notes a statement that the script has executed. DDL makes every load stale.
    pub fn note_statement(&mut self, statement: &Statement) {
        self.ddl_count += u32::from(statement.is_ddl() || statement.is_truncate());
    }

    /// Returns the load of the group with `spec`, under the current definition of its table and the session's current
    /// settings. `None` if there is no such table.
    pub fn get_or_open(
        &mut self,
        server: &mut Server<'_>,
        group_index: usize,
        spec: &LoadSpec,
    ) -> Result<Option<LoadId>, Interrupt> {
        let database = server.database();
        let Ok(table) = spec.resolve_table(database) else { return Ok(None) };
        if let Some(&(id, ddl_count)) = self.loads.get(&group_index) {
            let load = server.get_load(id);
            if ddl_count == self.ddl_count
                && load.table == table
                && Rc::ptr_eq(&load.prepared.schema, &database.table(table).schema)
                && load.prepared.binding.sql_mode == database.get_session_mode(spec.mode)
            {
                return Ok(Some(id));
            }
            server.disarm_unreached_faults(id);
            self.loads.remove(&group_index);
        }
        let load = server.execute(OpenLoad::new(spec))?;
        self.loads.extend(load.map(|id| (group_index, (id, self.ddl_count))));
        Ok(load)
    }
}
