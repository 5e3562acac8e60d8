//! Turns the command line of a loader into a step.

use dryload_scenario::iter_shell_references;
use dryload_scenario::parse_variable_file;
use serde_json::{Map, Value, json};

use super::interpret::{Interpreter, Status, Stream};
use super::{WrapperStep, WrapperUnchecked};
use crate::scenario::{is_connection_variable, iter_variable_uses};
use crate::{Position, Result, limits, text};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Program {
    Psql,
    Pgloader,
    Mysql,
    Mysqlimport,
    Tbuild,
    /// A Teradata client that reads its script from standard input, with the name of its tool.
    TeradataClient(&'static str),
}

impl Program {
    pub fn find(name: &str) -> Option<Self> {
        Some(match name.strip_suffix(".exe").unwrap_or(name) {
            "psql" => Self::Psql,
            "pgloader" => Self::Pgloader,
            "mysql" => Self::Mysql,
            "mysqlimport" => Self::Mysqlimport,
            "tbuild" => Self::Tbuild,
            "bteq" => Self::TeradataClient("bteq"),
            "fastload" => Self::TeradataClient("fastload"),
            "mload" => Self::TeradataClient("multiload"),
            "tpump" => Self::TeradataClient("tpump"),
            _ => return None,
        })
    }
}

/// psql's long options that take a value, each with its letter.
const PSQL_OPTIONS: [(&str, char); 14] = [
    ("command", 'c'),
    ("dbname", 'd'),
    ("file", 'f'),
    ("set", 'v'),
    ("variable", 'v'),
    ("host", 'h'),
    ("port", 'p'),
    ("username", 'U'),
    ("output", 'o'),
    ("log-file", 'L'),
    ("pset", 'P'),
    ("field-separator", 'F'),
    ("record-separator", 'R'),
    ("table-attr", 'T'),
];

/// Parses psql's arguments into letters with their values. An operand has the letter ` `.
fn parse_psql_arguments(arguments: &[String]) -> Vec<(char, &str)> {
    let mut options = Vec::new();
    let mut arguments = arguments.iter().map(String::as_str);
    while let Some(argument) = arguments.next() {
        if let Some(option) = argument.strip_prefix("--") {
            let (name, value) = option.split_once('=').map_or((option, None), |(name, value)| (name, Some(value)));
            match PSQL_OPTIONS.iter().find(|(long_name, _)| *long_name == name) {
                Some((_, letter)) => options.push((*letter, value.or_else(|| arguments.next()).unwrap_or_default())),
                None => options.extend((name == "single-transaction").then_some(('1', ""))),
            }
        } else if let Some(letters) = argument.strip_prefix('-') {
            for (offset, letter) in letters.char_indices() {
                if PSQL_OPTIONS.iter().any(|(_, other)| *other == letter) {
                    let attached_value = Some(&letters[offset + 1..]).filter(|value| !value.is_empty());
                    options.push((letter, attached_value.or_else(|| arguments.next()).unwrap_or_default()));
                    break;
                }
                options.push((letter, ""));
            }
        } else {
            options.push((' ', argument));
        }
    }
    options
}

/// Finds the value of `option`, as in `-f job.tpt`.
fn find_option<'a>(arguments: &'a [String], option: &str) -> Option<&'a String> {
    arguments.iter().skip_while(|argument| *argument != option).nth(1)
}

impl Interpreter<'_> {
    pub(super) fn run_program(&mut self, program: Program, arguments: &[String], input: Stream) -> Result<()> {
        let initial_step_count = self.wrapper.steps.len();
        match program {
            Program::Psql => self.add_psql_step(arguments, input),
            Program::Mysql => self.add_mysql_step(arguments, input),
            Program::Mysqlimport => self.add_mysqlimport_step(arguments),
            Program::Tbuild => self.add_tbuild_step(arguments),
            Program::Pgloader => self.add_pgloader_steps(arguments),
            Program::TeradataClient(tool) => self.add_teradata_step(tool, arguments, input),
        }
        self.wrapper.has_skipped_step |= self.wrapper.steps.len() == initial_step_count;
        self.status = Status::Known(0);
        self.tested_names.clear();
        if let Some(line) = self.scope.exit_on_error_line.filter(|_| self.wrapper.steps.len() > initial_step_count) {
            self.record_status_dependency(line);
        }
        let is_within_limit = self.wrapper.steps.len() <= limits::MAX_STEPS;
        is_within_limit.ok_or_else(|| self.build_error(format!("A job can have at most {} steps.", limits::MAX_STEPS)))
    }

    fn add_psql_step(&mut self, arguments: &[String], input: Stream) {
        let options = parse_psql_arguments(arguments);
        let list_values = |letters: &'static str| options.iter().filter(move |(letter, _)| letters.contains(*letter));
        let mut step = json!({ "tool": "psql" });
        // A URI or a connection string may hold a password, and is left out.
        let is_plain_name = |name: &&str| !name.contains([':', '=']) && !self.has_placeholder(name);
        let database = list_values("d").chain(list_values(" ")).next().map(|(_, name)| *name);
        let default_database = self.scope.variables.get("PGDATABASE").map(|elements| elements.concat());
        if let Some(name) = database.or(default_database.as_deref()).filter(is_plain_name) {
            step["dbname"] = name.into();
        }
        if list_values("1").next().is_some() {
            step["single_transaction"] = true.into();
        }
        for (name, value) in list_values("v").filter_map(|(_, assignment)| assignment.split_once('=')) {
            step["variables"][name] = value.into();
        }
        for name in ["PGOPTIONS", "PGCLIENTENCODING", "PGDATESTYLE", "PGTZ"] {
            if self.scope.variables.contains_key(name) {
                self.record_unchecked(format!("The environment variable {name} is not simulated."));
            }
        }
        let mut actions = Vec::from_iter(list_values("cf").copied());
        let is_only_action = actions.len() == 1;
        let script = match actions.pop_if(|(letter, path)| *letter == 'f' && (is_only_action || *path == "-")) {
            None if actions.is_empty() && input == Stream::Empty => return,
            None if actions.is_empty() => return self.add_step(step, input),
            None => self.build_text_stream(String::new()),
            Some((_, "-")) => input.clone(),
            Some((_, path)) => Stream::from_path(path.to_owned()),
        };
        let format_command = |(letter, value): &(char, &str)| match letter {
            'c' => (*value).to_owned(),
            _ => format!("\\i '{}'", value.replace('\'', "''")),
        };
        if !actions.is_empty() {
            step["commands"] = actions.iter().map(format_command).collect();
        }
        if input == script || self.pass_standard_input(&mut step, input) {
            self.add_step(step, script);
        }
    }

    /// Makes `input` the `stdin` of `step`. Returns false, and records that as unchecked, if it is not known.
    pub(super) fn pass_standard_input(&mut self, step: &mut Value, input: Stream) -> bool {
        match self.resolve_stream(input) {
            Stream::Empty => {}
            Stream::File { path, is_template: false } => {
                self.require_variables(&path, self.line);
                step["stdin"] = path.into();
            }
            Stream::Text { text, line, .. } => {
                self.require_variables(&text, line);
                let name = format!("{}.{line}.{}", text::get_file_name(&self.file), self.wrapper.steps.len() + 1);
                step["stdin"] = name.as_str().into();
                self.wrapper.inline_sources.push((name, text));
            }
            _ => {
                let tool = step["tool"].as_str().unwrap_or_default();
                self.record_unchecked(format!("The input of this {tool} is not known, so it was not run."));
                return false;
            }
        }
        true
    }

    fn add_teradata_step(&mut self, tool: &str, arguments: &[String], input: Stream) {
        let mut step = json!({ "tool": tool, "client_os": "unix" });
        if let Some(charset) = find_option(arguments, "-c").filter(|name| !name.eq_ignore_ascii_case("ASCII")) {
            match self.has_placeholder(charset) {
                true => self.record_unchecked("The character set that the option -c selects is not known."),
                false => step["charset"] = charset.as_str().into(),
            }
        }
        self.add_step(step, input);
    }

    fn add_tbuild_step(&mut self, arguments: &[String]) {
        let Some(script_path) = find_option(arguments, "-f") else {
            return self.record_unchecked("tbuild without -f is not simulated.");
        };
        let mut texts = Vec::new();
        if let Some(path) = find_option(arguments, "-v") {
            match self.read_stream(Stream::from_path(path.clone())) {
                Some(text) => texts.push(text),
                None => self.record_missing_file(path),
            }
        }
        texts.extend(find_option(arguments, "-u").cloned());
        let mut step = json!({ "tool": "tpt", "client_os": "unix" });
        for text in texts {
            match parse_variable_file(&text) {
                Some(variables) => {
                    variables.into_iter().for_each(|(name, value)| step["variables"][name] = value.into())
                }
                None => {
                    self.record_unchecked("The job variables of this tbuild could not be parsed, and are left out.")
                }
            }
        }
        self.add_step(step, Stream::from_path(script_path.clone()));
    }

    fn add_pgloader_steps(&mut self, arguments: &[String]) {
        const OPTIONS_WITH_VALUE: &str =
            "-D --root-dir -L --logfile -S --summary --client-min-messages --log-min-messages";
        const FLAGS: &str = "-v --verbose -q --quiet -d --debug";
        let mut paths = Vec::new();
        let mut arguments = arguments.iter();
        while let Some(argument) = arguments.next() {
            if OPTIONS_WITH_VALUE.split(' ').any(|option| option == argument) {
                arguments.next();
            } else if !argument.starts_with('-') && !argument.contains("://") {
                paths.push(argument);
            } else if !FLAGS.split(' ').any(|flag| flag == argument) {
                return self.record_unchecked("pgloader is simulated only with a command file and no other options.");
            }
        }
        for path in paths {
            self.add_step(json!({ "tool": "pgloader" }), Stream::from_path(path.clone()));
        }
    }

    /// Completes `step` with `script`, and adds it unless that is unknown.
    pub(super) fn add_step(&mut self, mut step: Value, script: Stream) {
        let script_text = match self.resolve_stream(script) {
            Stream::Empty | Stream::Unknown => {
                let reason = format!("The script of this {} step is not known, so it was not run.", step["tool"]);
                return self.record_unchecked(reason.replace('"', ""));
            }
            Stream::Text { text, file, line } => {
                self.require_variables(&text, line);
                step["origin"] = json!({ "file": file, "line": line });
                step["script"] = text.as_str().into();
                text
            }
            Stream::File { path: written_path, is_template } => {
                let Some(path) = self.finder.find_script(&written_path, &self.list_directories()) else {
                    self.require_variables(&written_path, self.line);
                    self.record_missing_file(&written_path);
                    return;
                };
                let sample = self.finder.read_sample_text(&path);
                self.pass_environment(&mut step, &sample, is_template);
                step["script_file"] = path.as_str().into();
                self.wrapper.used_files.push(path);
                sample
            }
        };
        let commands = Vec::from_iter(step["commands"].as_array().into_iter().flatten().filter_map(Value::as_str));
        let commands = commands.join("\n");
        commands.lines().for_each(|command| self.require_variables(command, self.line));
        let variables = step["variables"].as_object().cloned().unwrap_or_else(Map::new);
        for (_, value) in variables.iter().filter(|(name, _)| !is_connection_variable(name)) {
            self.require_variables(value.as_str().unwrap_or_default(), self.line);
        }
        if let Some(line) = self.unknown_condition_line {
            let reason = "This shell condition decides whether a step runs, and is not evaluated. The step was run.";
            let conditional_step = Some(self.wrapper.steps.len());
            self.wrapper.unchecked.push(WrapperUnchecked { conditional_step, ..self.build_unchecked(reason, line) });
        }
        self.wrapper.unchecked.append(&mut self.deferred_unchecked);
        let code = format!("{script_text}\n{commands}\n{}", step["variables"]);
        let written_files = self.written_files.iter().filter(|(name, _)| code.contains(name.as_str()));
        let written_files = written_files.map(|(name, (_, line))| (name.clone(), *line)).collect();
        let directories = self.list_directories();
        let is_directory_unknown = self.scope.is_directory_unknown;
        self.wrapper.steps.push(WrapperStep { keys: step, directories, is_directory_unknown, written_files });
    }

    /// Gives `step` the shell variables that `envsubst` or pgloader's `{{NAME}}` would substitute in `script`.
    fn pass_environment(&self, step: &mut Value, script: &str, is_template: bool) {
        for (name, elements) in &self.scope.variables {
            let is_substituted = is_template && iter_shell_references(script).any(|reference| reference.name == name);
            if is_substituted || script.contains(&format!("{{{{{name}}}}}")) {
                step["variables"][name] = elements.concat().into();
            }
        }
    }

    /// Records each placeholder in `text` that could change the outcome as a missing variable.
    fn require_variables(&mut self, text: &str, first_line: u32) {
        for (name, position) in iter_variable_uses(text).filter(|(name, _)| self.unknown_names.contains(*name)) {
            let position = Position { line: first_line + position.line - 1, ..position };
            self.wrapper.missing_variables.push((name.to_owned(), self.file.clone(), position));
        }
    }

    pub(super) fn record_missing_variable(&mut self, name: &str) {
        let position = Position { line: self.line, column: 1 };
        self.wrapper.missing_variables.push((name.to_owned(), self.file.clone(), position));
    }

    fn record_missing_file(&mut self, path: &str) {
        self.wrapper.missing_files.push(text::get_file_name(path).to_owned());
    }
}
