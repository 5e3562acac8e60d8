//! Collects the layouts, DML labels and imports between `.BEGIN` and `.END` into a task.

use super::dml::DmlLabel;
use super::field::parse_field;
use crate::loaders::common::teradata_cursor::Cursor;
use crate::loaders::common::teradata_load::{Apply, DIALECT, Import, Serialization, parse_condition};
use crate::loaders::common::teradata_script::{Action, Command, Environment, Layout, Obstacle, RecordSyntax, Task};
use crate::sql::{TableName, is_same_name};
use crate::trace::Operation;
use crate::{Result, limits, text};

const MAX_STATEMENT_COUNT: usize = 100;
const IMPORT_CLAUSES: [&str; 10] =
    ["FROM", "FOR", "THRU", "FORMAT", "LAYOUT", "APPLY", "FREE", "HOLD", "AXSMOD", "INMOD"];

/// How one program's task begins and ends.
pub struct TaskSyntax {
    pub name: &'static str,
    /// The word after `.END`.
    pub keyword: &'static str,
    /// Parses what follows `.BEGIN`, given the log table and the job's name. A Stream task that serializes only if it
    /// has an upsert is returned with `Serialization::ByRow`.
    pub parse_begin: fn(&mut Cursor<'_>, &TableName, Option<&str>) -> Result<Task>,
}

pub(super) struct TaskBuilder<'a> {
    environment: &'a Environment<'a>,
    syntax: &'static TaskSyntax,
    task: Task,
    layouts: Vec<(String, Layout)>,
    labels: Vec<DmlLabel>,
    /// For each import, the indexes of its key fields.
    key_indexes: Vec<Vec<usize>>,
    has_upsert: bool,
    statement_count: usize,
    obstacle: Option<Obstacle>,
}

/// The clauses of `.IMPORT`.
#[derive(Default)]
struct ImportClauses<'c> {
    first: Option<u32>,
    last: Option<u32>,
    record_count: Option<u32>,
    format: RecordSyntax,
    layout_index: Option<usize>,
    /// Each has the index of its label, and its condition after the number of its line.
    applies: Vec<(usize, Option<(u32, &'c str)>)>,
    module: Option<&'static str>,
}

impl<'a> TaskBuilder<'a> {
    pub fn new(environment: &'a Environment<'a>, syntax: &'static TaskSyntax, task: Task) -> Self {
        Self {
            environment,
            syntax,
            task,
            layouts: Vec::new(),
            labels: Vec::new(),
            key_indexes: Vec::new(),
            has_upsert: false,
            statement_count: 0,
            obstacle: None,
        }
    }

    pub fn add_statement(&mut self, command: &Command) -> Result<()> {
        match (&mut self.task, self.labels.last_mut()) {
            (Task::Delete(statements), _) => match Action::parse_sql(command)? {
                Action::Sql(parsed) if command.create_cursor().peek_any(&["DELETE", "DEL"]) => {
                    statements.extend(parsed)
                }
                _ => self.block(Obstacle::UserError("A delete task takes only a DELETE statement".into())),
            },
            (_, Some(label)) => label.statements.push(command.clone()),
            (_, None) => return Err(command.build_error("Inside a task, SQL must follow a .DML LABEL.")),
        }
        Ok(())
    }

    pub fn add_command(&mut self, cursor: &mut Cursor<'_>, has_ansi_dates: bool) -> Result<()> {
        match cursor.advance().to_ascii_uppercase().as_str() {
            "LAYOUT" => {
                let name = cursor.parse_name("a layout's name")?;
                let mut layout = Layout::default();
                if cursor.peek_any(&["CONTINUEIF", "INDICATORS"]) {
                    layout.mark_unchecked(format!("{} is not simulated", cursor.peek().to_ascii_uppercase()));
                    cursor.take_remaining();
                }
                self.layouts.push((name, layout));
            }
            name @ ("FIELD" | "FILLER" | "TABLE") => {
                let (_, layout) = self
                    .layouts
                    .last_mut()
                    .ok_or_else(|| cursor.build_error(format!(".{name} must follow a .LAYOUT.")))?;
                if layout.fields.len() >= limits::MAX_COLUMNS {
                    return Err(
                        cursor.build_error(format!("The limit on fields in a layout is {}.", limits::MAX_COLUMNS))
                    );
                }
                if name == "TABLE" {
                    layout.mark_unchecked(format!(
                        "The fields of .TABLE {} are not simulated",
                        cursor.parse_table_name()?
                    ));
                } else {
                    parse_field(cursor, layout, name == "FILLER", has_ansi_dates)?;
                }
            }
            "DML" => self.labels.push(DmlLabel::parse(cursor)?),
            "IMPORT" => self.add_import(cursor)?,
            name => match (name, &mut self.task) {
                ("PAUSE", Task::Bulk(task)) => task.pauses = cursor.consume_keywords("ACQUISITION"),
                ("PARTITION", Task::Stream(task)) => {
                    cursor.take_remaining();
                    task.session_count = task.session_count.saturating_add(1);
                }
                _ => return Err(cursor.build_error(format!("This {} task cannot have .{name}.", self.syntax.name))),
            },
        }
        cursor.expect_end()
    }

    /// A user error takes precedence, since the real program stops at it whatever else the task has.
    fn block(&mut self, obstacle: Obstacle) {
        if !matches!((&self.obstacle, &obstacle), (Some(Obstacle::UserError(_)), _) | (Some(_), Obstacle::Unchecked(_)))
        {
            self.obstacle = Some(obstacle);
        }
    }

    fn parse_import_clauses<'c>(&self, cursor: &mut Cursor<'c>) -> Result<ImportClauses<'c>> {
        let mut clauses = ImportClauses::default();
        while let Some(clause) = cursor.consume_one_of(&IMPORT_CLAUSES.map(|clause| (clause, clause))) {
            match clause {
                "FROM" => clauses.first = Some(cursor.parse_integer()?),
                "FOR" => clauses.record_count = Some(cursor.parse_integer()?),
                "THRU" => clauses.last = Some(cursor.parse_integer()?),
                "FORMAT" => clauses.format = RecordSyntax::parse(cursor)?,
                "LAYOUT" => {
                    let names = self.layouts.iter().map(|(name, _)| name.as_str());
                    clauses.layout_index = Some(parse_reference(cursor, "layout", names)?);
                }
                "APPLY" => {
                    let label_index =
                        parse_reference(cursor, "label", self.labels.iter().map(|label| label.name.as_str()))?;
                    let has_condition = cursor.consume_keywords("WHERE");
                    let condition = has_condition.then(|| (cursor.get_position().line, cursor.take_until(&["APPLY"])));
                    clauses.applies.push((label_index, condition));
                }
                "AXSMOD" | "INMOD" => {
                    clauses.module = Some(clause);
                    cursor.take_until(&IMPORT_CLAUSES);
                }
                _ => {}
            }
        }
        cursor.expect_end().map(|()| clauses)
    }

    fn add_import(&mut self, cursor: &mut Cursor<'_>) -> Result<()> {
        let position = cursor.get_position();
        let mut path = String::new();
        if !cursor.peek_keywords("INMOD") {
            cursor.expect_keywords("INFILE")?;
            cursor.consume_keywords("=");
            path = cursor.parse_path()?;
        }
        let clauses = self.parse_import_clauses(cursor)?;
        if matches!(self.task, Task::Delete(_)) {
            self.block(Obstacle::Unchecked("A delete task that imports its values is not simulated".into()));
            return Ok(());
        }
        let layout = &self.layouts[clauses.layout_index.ok_or_else(|| cursor.build_syntax_error("`LAYOUT`"))?].1;
        let field_names = Vec::from_iter(
            layout.fields.iter().filter(|(field, _)| !field.is_filler).map(|(field, _)| field.name.clone()),
        );
        let mut key_indexes = layout.key_indexes.clone();
        let mut applies = Vec::new();
        let mut unchecked_cause = clauses.module.map(|module| format!("{module} is not simulated"));
        for &(label_index, condition) in &clauses.applies {
            let label = &self.labels[label_index];
            self.statement_count += label.statements.len();
            if self.statement_count > MAX_STATEMENT_COUNT {
                self.block(Obstacle::UserError(format!("A task may apply at most {MAX_STATEMENT_COUNT} statements")));
                return Ok(());
            }
            key_indexes.extend(label.key_names.iter().filter_map(|name| layout.find_field(name)));
            let condition =
                condition.map(|(line, text)| parse_condition(text, line, DIALECT.default_mode())).transpose()?;
            // Without fields, `INSERT INTO t.*` has no expansion.
            let statements =
                if field_names.is_empty() { Ok(Vec::new()) } else { label.parse_statements(&field_names)? };
            match (statements, condition.transpose()) {
                (Ok(statements), Ok(condition)) => {
                    self.has_upsert |= statements.iter().any(|statement| statement.operation == Operation::Upsert);
                    applies.push(Apply {
                        label_number: label_index as u32 + 1,
                        statements,
                        marks: label.marks,
                        condition,
                    });
                }
                (Err(cause), _) | (_, Err(cause)) => _ = unchecked_cause.get_or_insert(cause),
            }
        }
        let first = clauses.first.unwrap_or(1);
        let last = clauses.last.or(clauses.record_count.map(|count| first.saturating_add(count).saturating_sub(1)));
        let input = clauses.format.build_input(self.syntax.name, &path, layout, true, self.environment);
        let import = match (input, unchecked_cause) {
            _ if first == 0 || last.is_some_and(|last| last < first) => {
                Err(Obstacle::UserError("The range of records is empty, or starts at 0".into()))
            }
            (Err(obstacle), _) => Err(obstacle),
            (_, Some(cause)) => Err(Obstacle::Unchecked(cause)),
            (Ok(mut input), None) => {
                input.select_range(first, last);
                Import::new(&input, &applies, DIALECT.default_mode(), position)?.map_err(Obstacle::Unchecked)
            }
        };
        self.key_indexes.push(key_indexes);
        match (import, &mut self.task) {
            (Ok(import), Task::Bulk(task)) => task.imports.push(import),
            (Ok(import), Task::Stream(task)) => task.imports.push(import),
            (Ok(_), Task::Delete(_)) => {}
            (Err(obstacle), _) => self.block(obstacle),
        }
        Ok(())
    }

    pub fn finish(mut self) -> Action {
        if let Some(obstacle) = self.obstacle {
            return Action::Blocked(obstacle);
        }
        match &mut self.task {
            Task::Bulk(task) if let Some(name) = task.find_repeated_name() => {
                return Action::refuse(format!("{name} is the name of two of this task's tables"));
            }
            Task::Stream(task) => {
                let is_serialized = match task.serialization {
                    Serialization::Off => false,
                    Serialization::ByFields(_) => true,
                    Serialization::ByRow => self.has_upsert,
                };
                task.serialization =
                    if is_serialized { Serialization::ByFields(self.key_indexes) } else { Serialization::Off };
            }
            _ => {}
        }
        Action::Task(Box::new(self.task))
    }
}

/// Parses the name of a layout or label, and returns the index of its last declaration among `names`.
fn parse_reference<'n>(
    cursor: &mut Cursor<'_>,
    noun: &str,
    names: impl Iterator<Item = &'n str> + Clone,
) -> Result<usize> {
    let build_error = |cursor: &Cursor<'_>, name: &str| {
        cursor.build_error(format!("This task has no {noun} `{name}`.{}", text::format_suggestion(name, names.clone())))
    };
    let name = cursor.parse_name(&format!("a {noun}'s name"))?;
    let index = names.clone().enumerate().filter(|(_, other)| is_same_name(other, &name)).last();
    index.map(|(index, _)| index).ok_or_else(|| build_error(cursor, &name))
}
