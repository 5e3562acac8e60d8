//! Parses a script and those that it includes into one list of commands.
//!
//! The parser executes each meta-command whose effect it can know: it sets variables, takes branches, includes files
//! and changes the encoding. A value that comes from the run, such as the result of `\gset`, is unknown to it. A
//! command that uses one is deferred, and the interpreter has it parsed when it gets there.
//!
//! An invalid command is no error of the parser: it becomes a command that fails when it is executed.

mod conditional;
mod copy;
mod files;
mod meta_command;
mod schema_elements;
mod statement;
mod syntax_error;

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use super::program::{Command, Line, Program, ResultUse};
use super::settings::Script;
use super::split::{Item, Query, SplitContext, Splitter};
use super::text::ClientSettings;
use super::variables::{VariableValue, Variables, check_assignment};
use crate::loaders::ScriptContext;
use crate::loaders::common::insert_groups::InsertGroups;
use crate::loaders::common::script_text::ScriptText;
use crate::sql::value_rows::PostgresValues;
use crate::{Result, ScenarioError, path};
use conditional::Conditional;
use files::FileState;

pub(super) use statement::parse_statement;

struct Parser<'a> {
    /// `None` for a deferred command, which can neither include a file nor add a source.
    context: Option<&'a ScriptContext<'a>>,
    variables: Variables,
    settings: ClientSettings,
    lines: Vec<Rc<Line>>,
    sent_texts: BTreeMap<usize, String>,
    /// The greatest index that execution may jump to. No command before it may be extended.
    last_jump_target: usize,
    include_ranges: Vec<Range<usize>>,
    /// The number of inputs that are being parsed.
    input_depth: usize,
    inserts: InsertGroups<PostgresValues>,
    files: FileState,
    /// The key of the `\restrict` that is in force.
    restrict_key: Option<String>,
}

/// The state that psql keeps for each file.
struct Frame {
    splitter: Splitter,
    conditionals: Vec<Conditional>,
    /// What `\g` sends if the query buffer is empty.
    previous_query: Option<PreviousQuery>,
    /// Each `\q` that depends on the run: the index of its jump, and the variables there.
    exits: Vec<(usize, Variables)>,
    is_finished: bool,
}

impl Frame {
    fn new(splitter: Splitter) -> Self {
        Self { splitter, conditionals: Vec::new(), previous_query: None, exits: Vec::new(), is_finished: false }
    }
}

enum PreviousQuery {
    Buffered(Query),
    /// An INSERT in this range of the script, with its first line.
    Scanned(Range<usize>, u32),
}

/// Parses the `commands` and the script of `step`.
pub(super) fn parse_step(step: &Script, context: &ScriptContext<'_>) -> Result<Program> {
    let mut variables = Variables::default();
    for (name, value) in context.variables.iter() {
        let value = check_assignment(name, VariableValue::Known(value.into())).map_err(|message| {
            ScenarioError::with_path(path!["script"], format!("psql rejects a variable: {message}."))
        })?;
        variables.set(name, value);
    }
    let mut parser = Parser::new(Some(context), variables.clone(), ClientSettings::default());
    parser.files.stdin = step.stdin.as_deref().map(|path| context.variables.substitute(path).into_owned());
    // A wrapper's call with only commands has an empty script, which `origin` has padded down to the line of the call.
    let wrapper = context.file.filter(|file| file.text.bytes().all(|byte| byte == b'\n'));
    for command in &step.commands {
        let text = context.variables.substitute(command).into_owned();
        let is_meta_command = text.starts_with('\\');
        let mut script = ScriptText::from_characters(text, None);
        script.file_name = wrapper.map(|file| file.name.clone());
        let mut splitter = Splitter::new(Rc::new(script), wrapper.map_or(1, |file| file.text.len() as u32 + 1));
        splitter.is_one_request = !is_meta_command;
        parser.parse_input(splitter)?;
    }
    match context.file {
        Some(file) => parser.parse_file(file, file.name.clone())?,
        None => {
            let script = ScriptText::from_characters(step.script.clone().unwrap_or_default(), Some("<stdin>".into()));
            parser.parse_input(Splitter::new(Rc::new(script), 1))?
        }
    }
    parser.distinguish_data_files();
    let reads_status =
        parser.lines.iter().any(|line| matches!(line.command, Command::Deferred(_) | Command::Branch { .. }));
    let insert_groups = parser.inserts.finish();
    let include_ranges = parser.include_ranges;
    let script_text = context.file.map_or(step.script.as_deref().unwrap_or_default(), |file| &file.text);
    let has_script = script_text.bytes().any(|byte| byte != b'\n');
    Ok(Program {
        lines: parser.lines,
        sent_texts: parser.sent_texts,
        include_ranges,
        insert_groups,
        initial_variables: variables,
        reads_status,
        has_script,
    })
}

/// Parses `text` in the place of `line`, under the interpreter's `variables`. Without those, `text` is one request that
/// psql sends as it is.
pub(super) fn parse_at_run_time(text: String, line: &Line, variables: Option<&Variables>) -> Result<Vec<Rc<Line>>> {
    let mut parser = Parser::new(None, variables.cloned().unwrap_or_default(), line.settings);
    let mut splitter = Splitter::new(Rc::new(line.script.derive_script(text)), line.first_line);
    splitter.is_one_request = variables.is_none();
    parser.parse_input(splitter)?;
    parser.lines.iter_mut().filter_map(Rc::get_mut).for_each(|parsed| parsed.last_line = line.last_line);
    Ok(parser.lines)
}

/// Whether `script` starts with the header of pg_dump or pg_dumpall, and lacks the matching trailer.
fn is_truncated_dump(script: &str) -> bool {
    let header = script.lines().take(3).find_map(|line| {
        ["-- PostgreSQL database dump", "-- PostgreSQL database cluster dump"]
            .into_iter()
            .find(|header| line == *header)
    });
    header.is_some_and(|header| script.rfind(&format!("{header} complete")).is_none())
}

impl<'a> Parser<'a> {
    fn new(context: Option<&'a ScriptContext<'a>>, variables: Variables, settings: ClientSettings) -> Self {
        Self {
            context,
            variables,
            settings,
            lines: Vec::new(),
            sent_texts: BTreeMap::new(),
            last_jump_target: 0,
            include_ranges: Vec::new(),
            input_depth: 0,
            inserts: InsertGroups::default(),
            files: FileState::default(),
            restrict_key: None,
        }
    }

    fn parse_input(&mut self, splitter: Splitter) -> Result<()> {
        let frame = &mut Frame::new(splitter);
        let first_index = self.lines.len();
        self.input_depth += 1;
        while !frame.is_finished {
            let is_active = frame.is_active();
            while is_active && self.try_scan_insert(frame) {}
            let context = SplitContext { variables: &self.variables, settings: self.settings, is_active };
            match frame.splitter.read_item(context) {
                None => break,
                Some(Item::Query(query)) => self.parse_query(frame, query, ResultUse::Print),
                Some(Item::MetaCommand { name, arguments }) => self.parse_meta_command(frame, &name, arguments)?,
                Some(Item::RecursiveVariable(name)) => {
                    let message = format!("warning: skipping recursive expansion of variable \"{name}\"");
                    self.add_command(frame, Command::Warning(message));
                }
            }
        }
        self.end_input(frame);
        if !frame.is_finished && is_truncated_dump(&frame.splitter.script.text) {
            let reason = "The dump looks truncated: it lacks the comment “dump complete” with which pg_dump ends it. \
                Rows and constraints may be missing.";
            self.add_command(frame, Command::Caveat(reason.into()));
        }
        self.input_depth -= 1;
        if self.input_depth > 0 {
            self.include_ranges.push(first_index..self.lines.len());
        }
        Ok(())
    }

    fn build_line(&self, frame: &Frame, command: Command, first_line: u32, last_line: u32) -> Rc<Line> {
        Rc::new(Line { command, script: frame.splitter.script.clone(), first_line, last_line, settings: self.settings })
    }

    /// Adds a command on the current line.
    fn add_command(&mut self, frame: &mut Frame, command: Command) {
        let line_number = frame.splitter.get_line_number();
        self.lines.push(self.build_line(frame, command, line_number, line_number));
    }

    /// Adds psql's error for the current meta-command.
    fn reject_command(&mut self, frame: &mut Frame, message: String) {
        self.add_command(frame, Command::ClientError(message));
        frame.splitter.discard_line();
    }
}
