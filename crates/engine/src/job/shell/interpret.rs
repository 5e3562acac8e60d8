//! Follows a wrapper's control flow, without executing anything.
//!
//! Every step is assumed to succeed. A condition that this and the known values do not decide is `Status::Unknown`: the
//! branch is then followed, and each step in it is reported as unchecked.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use dryload_scenario::Variables;

use super::parse::{MAX_NESTING, parse_script};
use super::syntax::{Command, CommandKind, Connector, List, Pipeline, Redirection, Word, WordPart};
use super::{Wrapper, WrapperUnchecked};
use crate::job::files::{FileFinder, get_directory};
use crate::{Position, Result, ScenarioError, text};

/// Bounds the commands run and the text expanded, in units of one command or [`BYTES_PER_COST`].
const MAX_COST: usize = 200_000;
pub(super) const BYTES_PER_COST: usize = 256;

/// Estimates the memory of `values`, in which an empty string also counts.
pub(super) fn count_bytes<'a>(values: impl IntoIterator<Item = &'a String>) -> usize {
    values.into_iter().map(|value| value.len() + size_of::<String>()).sum()
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Status {
    Known(u8),
    Unknown,
}

impl From<bool> for Status {
    fn from(is_success: bool) -> Self {
        Self::Known(u8::from(!is_success))
    }
}

/// The content of standard input or output.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Stream {
    Empty,
    /// Text, with the file and line at which it starts.
    Text {
        text: String,
        file: String,
        line: u32,
    },
    /// A file, by its path as written. `is_template` is set if `envsubst` filters it.
    File {
        path: String,
        is_template: bool,
    },
    Unknown,
}

impl Stream {
    pub fn from_path(path: String) -> Self {
        Self::File { path, is_template: false }
    }
}

/// The state that a subshell copies.
#[derive(Clone, Default)]
pub(super) struct Scope {
    /// A scalar is an array of one element.
    pub variables: BTreeMap<String, Vec<String>>,
    pub arguments: Vec<String>,
    pub directory: String,
    /// Whether the last `cd` led to a directory that was not found.
    pub is_directory_unknown: bool,
    /// The values of those two fields before each `pushd`.
    pub directory_stack: Vec<(String, bool)>,
    /// Each function's body, with the file that defines it.
    pub functions: BTreeMap<String, (Rc<Command>, String)>,
    /// The line of `set -e`, if it is in effect.
    pub exit_on_error_line: Option<u32>,
}

/// A pending transfer of control.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Jump {
    Continue,
    Break,
    Return,
    Exit,
}

pub(super) struct Interpreter<'a> {
    pub finder: &'a FileFinder<'a>,
    pub user_variables: &'a Variables,
    pub wrapper: Wrapper,
    pub scope: Scope,
    /// The file and line of the current command.
    pub file: String,
    pub line: u32,
    pub status: Status,
    pub jump: Option<Jump>,
    /// The names for which a placeholder has been written.
    pub unknown_names: BTreeSet<String>,
    /// The variable whose value is being expanded.
    pub assigned_name: Option<String>,
    /// The line of the innermost condition that is unknown.
    pub unknown_condition_line: Option<u32>,
    /// What is unchecked only if another step follows.
    pub deferred_unchecked: Vec<WrapperUnchecked>,
    /// The variables without a value that the last condition tested.
    pub tested_names: Vec<String>,
    /// Whether `$#` has been expanded since the last test.
    pub has_read_argument_count: bool,
    /// What the wrapper has written to files, by file name, with the line that did.
    pub written_files: BTreeMap<String, (Stream, u32)>,
    depth: usize,
    cost: usize,
}

impl<'a> Interpreter<'a> {
    pub fn new(finder: &'a FileFinder<'a>, user_variables: &'a Variables) -> Self {
        let arguments = (1..).map_while(|number: u32| Some(user_variables.get(&number.to_string())?.to_owned()));
        Self {
            finder,
            user_variables,
            wrapper: Wrapper::default(),
            scope: Scope { arguments: arguments.collect(), ..Scope::default() },
            file: String::new(),
            line: 1,
            status: Status::Known(0),
            jump: None,
            unknown_names: BTreeSet::new(),
            assigned_name: None,
            unknown_condition_line: None,
            deferred_unchecked: Vec::new(),
            tested_names: Vec::new(),
            has_read_argument_count: false,
            written_files: BTreeMap::new(),
            depth: 0,
            cost: 0,
        }
    }

    pub fn build_error(&self, message: impl Into<String>) -> Box<ScenarioError> {
        ScenarioError::with_embedded_position(Position { line: self.line, column: 1 }, message).with_file(&self.file)
    }

    pub fn charge(&mut self, cost: usize) -> Result<()> {
        self.cost += cost;
        (self.cost <= MAX_COST).ok_or_else(|| self.build_error("The shell script expands to too many commands."))
    }

    /// The directories in which a relative path is looked up.
    pub fn list_directories(&self) -> Vec<String> {
        let mut directories = vec![self.scope.directory.clone(), get_directory(&self.file).to_owned()];
        directories.retain(|directory| !directory.is_empty());
        directories
    }

    pub fn build_unchecked(&self, reason: impl Into<String>, line: u32) -> WrapperUnchecked {
        WrapperUnchecked { reason: reason.into(), file: self.file.clone(), line, ..WrapperUnchecked::default() }
    }

    pub fn record_unchecked(&mut self, reason: impl Into<String>) {
        self.wrapper.unchecked.push(self.build_unchecked(reason, self.line));
    }

    /// Records that the steps from here on depend on the exit status of the last one, because of the code on `line`.
    pub fn record_status_dependency(&mut self, line: u32) {
        let Some(step_index) = self.wrapper.steps.len().checked_sub(1) else { return };
        let reason = "A step failed, and the shell script may then skip the later ones. They were run regardless.";
        let item = WrapperUnchecked { if_step_fails: Some(step_index), ..self.build_unchecked(reason, line) };
        self.deferred_unchecked.push(item);
    }

    /// Parses and runs `text`, which starts on `first_line` of `file`.
    pub fn run_text(&mut self, text: &str, file: &str, first_line: u32, input: &Stream) -> Result<Stream> {
        self.charge(text.len() / BYTES_PER_COST)?;
        let list = parse_script(text, first_line).map_err(|error| error.with_file(file))?;
        let previous_file = std::mem::replace(&mut self.file, file.to_owned());
        let output = self.run_list(&list, input);
        self.file = previous_file;
        output
    }

    pub fn run_subshell(&mut self, run: impl FnOnce(&mut Self) -> Result<Stream>) -> Result<Stream> {
        let values = self.scope.variables.values().flatten().chain(&self.scope.arguments);
        self.charge(
            count_bytes(values) / (16 * BYTES_PER_COST)
                + (self.scope.functions.len() + self.scope.directory_stack.len()) / 16,
        )?;
        let scope = self.scope.clone();
        let line = self.line;
        let output = run(self);
        self.scope = scope;
        self.line = line;
        self.jump = None;
        output
    }

    pub fn run_list(&mut self, list: &List, input: &Stream) -> Result<Stream> {
        let mut output = Stream::Empty;
        let mut initial_step_count = self.wrapper.steps.len();
        for pipeline in list {
            if self.jump.is_some() {
                break;
            }
            let line = pipeline.commands[0].line;
            if pipeline.connector == Connector::Sequence {
                initial_step_count = self.wrapper.steps.len();
            } else if self.wrapper.steps.len() > initial_step_count {
                self.record_status_dependency(line);
            }
            let run = |interpreter: &mut Self| interpreter.run_pipeline(pipeline, input);
            let next_output = match (pipeline.connector, self.status) {
                (Connector::Sequence, _) | (Connector::And, Status::Known(0)) | (Connector::Or, Status::Known(1..)) => {
                    run(self)?
                }
                (_, Status::Unknown) => {
                    let output = self.run_conditionally(line, run)?;
                    self.status = Status::Unknown;
                    output
                }
                _ => continue,
            };
            output = self.concatenate_streams(output, next_output);
        }
        Ok(output)
    }

    fn run_pipeline(&mut self, pipeline: &Pipeline, input: &Stream) -> Result<Stream> {
        let initial_step_count = self.wrapper.steps.len();
        let mut stream = input.clone();
        for command in &pipeline.commands {
            stream = self.run_command(command, stream)?;
        }
        if let (true, Status::Known(code)) = (pipeline.is_negated, self.status) {
            self.status = (code != 0).into();
        }
        if pipeline.is_background && self.wrapper.steps.len() > initial_step_count {
            let reason = "This step runs in the background. Concurrent steps are simulated one after the other.";
            self.deferred_unchecked.push(self.build_unchecked(reason, pipeline.commands[0].line));
        }
        Ok(stream)
    }

    pub fn run_command(&mut self, command: &Command, mut input: Stream) -> Result<Stream> {
        self.line = command.line;
        self.charge(1)?;
        if self.depth >= MAX_NESTING {
            return Err(self.build_error(format!("The shell script nests more than {MAX_NESTING} commands.")));
        }
        self.depth += 1;
        let mut output_file = None;
        for redirection in &command.redirections {
            match redirection {
                Redirection::Input(word) => input = Stream::from_path(self.expand_to_text(word)?),
                Redirection::Output { path, is_append } => output_file = Some((self.expand_to_text(path)?, *is_append)),
                Redirection::HereString(word) => {
                    let text = self.expand_to_text(word)? + "\n";
                    input = self.build_text_stream(text);
                }
                Redirection::HereDocument(body) => {
                    let Some((word, line)) = body.get() else { continue };
                    input = Stream::Text { text: self.expand_to_text(word)?, file: self.file.clone(), line: *line };
                }
            }
        }
        let output = self.run_command_kind(command, &input)?;
        self.depth -= 1;
        let Some((path, is_append)) = output_file else { return Ok(output) };
        let name = text::get_file_name(&path).to_owned();
        let previous = self.written_files.remove(&name).filter(|_| is_append);
        let content = self.concatenate_streams(previous.map_or(Stream::Empty, |(content, _)| content), output);
        self.written_files.insert(name, (content, command.line));
        Ok(Stream::Empty)
    }

    fn run_command_kind(&mut self, command: &Command, input: &Stream) -> Result<Stream> {
        let line = command.line;
        match &command.kind {
            CommandKind::Simple(words) => self.run_simple_command(words, input),
            CommandKind::Group { body, is_subshell: false } => self.run_list(body, input),
            CommandKind::Group { body, .. } => self.run_subshell(|interpreter| interpreter.run_list(body, input)),
            CommandKind::Function { name, body } => {
                self.scope.functions.insert(name.clone(), (body.clone(), self.file.clone()));
                Ok(Stream::Empty)
            }
            CommandKind::If { condition, body, alternative } => {
                let initial_step_count = self.wrapper.steps.len();
                self.run_list(condition, input)?;
                if self.wrapper.steps.len() > initial_step_count {
                    self.record_status_dependency(line);
                }
                match std::mem::replace(&mut self.status, Status::Known(0)) {
                    Status::Known(0) => self.run_list(body, input),
                    Status::Known(_) => self.run_list(alternative, input),
                    Status::Unknown => self.run_alternatives([body, alternative], line),
                }
            }
            CommandKind::For { variable, items, body } => self.run_for_loop(variable, items, body, line),
            CommandKind::Loop { condition, body } => {
                self.run_list(condition, &Stream::Unknown)?;
                self.run_unknown_loop(body, line)
            }
            CommandKind::Case { subject, arms } => {
                let subject = self.expand_to_text(subject)?;
                let mut is_unknown = self.has_placeholder(&subject);
                for (patterns, body) in arms {
                    for pattern in patterns {
                        let pattern = self.expand_to_text(pattern)?;
                        is_unknown |= pattern.contains('[') || self.has_placeholder(&pattern);
                        if !is_unknown && text::matches_wildcard(&pattern, &subject) {
                            return self.run_list(body, input);
                        }
                    }
                }
                self.run_alternatives(arms.iter().map(|(_, body)| body).filter(|_| is_unknown), line)
            }
        }
    }

    /// Follows the branches of an unknown condition, up to the first that has a step.
    fn run_alternatives<'b>(&mut self, branches: impl IntoIterator<Item = &'b List>, line: u32) -> Result<Stream> {
        let initial_step_count = self.wrapper.steps.len();
        let mut output = Stream::Empty;
        for branch in branches {
            if self.wrapper.steps.len() == initial_step_count {
                let next = self.run_conditionally(line, |interpreter| interpreter.run_list(branch, &Stream::Empty))?;
                output = self.concatenate_streams(output, next);
            }
        }
        self.status = Status::Known(0);
        Ok(output)
    }

    /// Follows commands that a real run may or may not reach, depending on the condition on `line`.
    fn run_conditionally(&mut self, line: u32, run: impl FnOnce(&mut Self) -> Result<Stream>) -> Result<Stream> {
        let outer_line = self.unknown_condition_line.replace(line);
        let output = run(self)?;
        self.unknown_condition_line = outer_line;
        if self.jump.take().is_some() {
            let reason =
                "This shell condition decides whether the later steps run, and is not evaluated. They were run.";
            self.deferred_unchecked.push(self.build_unchecked(reason, line));
        }
        Ok(if output == Stream::Empty { output } else { Stream::Unknown })
    }

    fn run_for_loop(&mut self, variable: &str, items: &[Word], body: &List, line: u32) -> Result<Stream> {
        let has_braces =
            items.iter().flatten().filter_map(WordPart::as_unquoted_literal).any(|text| text.contains('{'));
        let values = self.expand_to_fields(items)?;
        let is_unknown =
            |value: &String| value.contains(['*', '?']) || self.has_placeholder(text::get_file_name(value));
        if has_braces || values.iter().any(is_unknown) {
            self.scope.variables.remove(variable);
            return self.run_unknown_loop(body, line);
        }
        let mut output = Stream::Empty;
        for value in values {
            self.scope.variables.insert(variable.to_owned(), vec![value]);
            let next_output = self.run_list(body, &Stream::Empty)?;
            output = self.concatenate_streams(output, next_output);
            self.jump.take_if(|jump| *jump == Jump::Continue);
            if self.jump.is_some() {
                break;
            }
        }
        self.jump.take_if(|jump| *jump == Jump::Break);
        Ok(output)
    }

    /// Leaves out the steps of a loop whose iterations are unknown, since their variables have no values.
    fn run_unknown_loop(&mut self, body: &List, line: u32) -> Result<Stream> {
        let previous = self.wrapper.clone();
        let deferred_unchecked = self.deferred_unchecked.clone();
        self.charge(previous.steps.len())?;
        let output = self.run_conditionally(line, |interpreter| interpreter.run_list(body, &Stream::Unknown))?;
        self.deferred_unchecked = deferred_unchecked;
        if self.wrapper.steps.len() > previous.steps.len() {
            self.wrapper = Wrapper { has_skipped_step: true, ..previous };
            let reason = "The iterations of this shell loop are not known, so the steps in it were not run.";
            self.wrapper.unchecked.push(self.build_unchecked(reason, line));
        }
        self.status = Status::Known(0);
        Ok(output)
    }

    pub fn build_text_stream(&self, text: String) -> Stream {
        Stream::Text { text, file: self.file.clone(), line: self.line }
    }

    pub fn concatenate_streams(&mut self, first: Stream, second: Stream) -> Stream {
        match (first, second) {
            (Stream::Empty, stream) | (stream, Stream::Empty) => stream,
            (Stream::Text { text, file, line }, second) => match self.read_stream(second) {
                Some(suffix) => Stream::Text { text: text + &suffix, file, line },
                None => Stream::Unknown,
            },
            (first @ Stream::File { .. }, second) => match self.read_stream(first) {
                Some(text) => self.concatenate_streams(self.build_text_stream(text), second),
                None => Stream::Unknown,
            },
            (Stream::Unknown, _) => Stream::Unknown,
        }
    }

    /// Replaces a file that the wrapper has written with its content.
    pub fn resolve_stream(&self, stream: Stream) -> Stream {
        let Stream::File { path, .. } = &stream else { return stream };
        self.written_files.get(text::get_file_name(path)).map_or(stream, |(content, _)| content.clone())
    }

    /// Returns `None` if the content is unknown, or is a file that is missing or too large for a script.
    pub fn read_stream(&mut self, stream: Stream) -> Option<String> {
        match self.resolve_stream(stream) {
            Stream::Empty => Some(String::new()),
            // Once `MAX_COST` is exceeded, the next command returns the error.
            Stream::Text { text, .. } => self.charge(text.len() / BYTES_PER_COST).ok().map(|()| text),
            Stream::File { path, is_template: false } => Some(self.read_script_file(&path)?.1),
            Stream::File { .. } | Stream::Unknown => None,
        }
    }

    /// Returns the path and the text of the file that the wrapper calls `written_path`.
    pub fn read_script_file(&mut self, written_path: &str) -> Option<(String, String)> {
        let path = self.finder.find_script(written_path, &self.list_directories())?;
        let text = self.finder.read_small_text(&path).ok()?;
        self.cost += text.len() / BYTES_PER_COST;
        self.wrapper.used_files.push(path.clone());
        Some((path, text))
    }
}
