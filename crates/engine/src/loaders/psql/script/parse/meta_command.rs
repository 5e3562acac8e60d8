//! The meta-commands.

use super::{Frame, Parser, PreviousQuery};
use crate::Result;
use crate::loaders::psql::script::arguments::Arguments;
use crate::loaders::psql::script::program::{Command, ResultUse};
use crate::loaders::psql::script::split::Query;
use crate::loaders::psql::script::text::ClientSettings;
use crate::loaders::psql::script::variables::{
    ColumnVariables, VariableValue, check_assignment, is_control_variable, parse_boolean, quote_literal,
};
use crate::sql::TableName;

/// The meta-commands that only print, change how results are printed, or change what shell commands see.
const DISPLAY_COMMANDS: &str =
    "? a C conninfo copyright errverbose f h H help html l l+ list list+ p print pset s setenv t T timing x z";
/// The meta-commands that send or discard the query buffer, and are not simulated.
const UNSUPPORTED_BUFFER_COMMANDS: &str = "crosstabview e edit ef ev gdesc parse sendpipeline watch";
const UNSUPPORTED_COMMANDS: &str = "! bind bind_named close_prepared endpipeline flush flushrequest getresults \
    lo_export lo_import lo_list lo_unlink password sf sf+ startpipeline sv sv+ syncpipeline";
/// The other meta-commands, except those that start with `d` and describe objects.
const SIMULATED_COMMANDS: &str = "c cd connect copy echo encoding g getenv gexec gset gx i include include_relative ir \
    o out prompt q qecho quit r reset restrict set unrestrict unset w warn write";

fn is_listed(names: &str, name: &str) -> bool {
    names.split_whitespace().any(|listed| listed == name)
}

impl Parser<'_> {
    pub(super) fn parse_meta_command(&mut self, frame: &mut Frame, name: &str, arguments: Arguments) -> Result<()> {
        let is_display_command = is_listed(DISPLAY_COMMANDS, name) || name.starts_with('d');
        let is_unsupported = is_listed(UNSUPPORTED_COMMANDS, name) || is_listed(UNSUPPORTED_BUFFER_COMMANDS, name);
        if arguments.has_open_quote && self.restrict_key.is_none() {
            self.add_command(frame, Command::Warning("error: unterminated quoted string".into()));
        }
        match name {
            _ if self.restrict_key.is_some() && name != "unrestrict" => {
                self.reject_command(frame, "backslash commands are restricted; only \\unrestrict is allowed".into())
            }
            "if" | "elif" | "else" | "endif" => self.parse_conditional(frame, name, &arguments),
            _ if !is_display_command && !is_unsupported && !is_listed(SIMULATED_COMMANDS, name) => {
                self.reject_command(frame, format!("invalid command \\{name}"))
            }
            _ if !frame.is_active() => {}
            "d" | "d+" if let [pattern] = &arguments.values[..] => {
                self.add_command(frame, Command::Describe(TableName::from_setting(pattern.trim_end_matches(';'))))
            }
            _ if is_display_command => {}
            _ if is_unsupported => {
                if is_listed(UNSUPPORTED_BUFFER_COMMANDS, name) {
                    frame.splitter.take_query();
                }
                self.add_command(frame, Command::from_unsupported(&format!("psql's `\\{name}`")));
            }
            _ if arguments.is_unknown => self.defer_meta_command(frame, name, &arguments),
            _ => self.execute_meta_command(frame, name, &arguments.values)?,
        }
        Ok(())
    }

    fn execute_meta_command(&mut self, frame: &mut Frame, name: &str, arguments: &[String]) -> Result<()> {
        let mut used_count = 1;
        match (name, arguments) {
            ("copy", [argument]) => self.parse_meta_copy(frame, argument),
            ("echo" | "qecho" | "warn", words) => {
                let words = words.strip_prefix(&["-n".to_owned()]).unwrap_or(words);
                self.add_command(frame, Command::Echo(words.join(" ")));
                used_count = arguments.len();
            }
            ("set", [variable, values @ ..]) => {
                self.assign_variable(frame, variable, VariableValue::Known(values.concat()));
                used_count = arguments.len();
            }
            ("unset", [variable, ..]) => self.assign_variable(frame, variable, VariableValue::Unset),
            ("getenv", [variable, environment_name, ..]) => {
                let value = self.context.and_then(|context| context.variables.get(environment_name));
                let value = value.map_or(VariableValue::Unknown, |value| VariableValue::Known(value.into()));
                self.assign_variable(frame, variable, value);
                used_count = 2;
            }
            ("prompt", [_, variable, ..] | [variable]) => {
                self.assign_variable(frame, variable, VariableValue::Unknown);
                used_count = 2;
            }
            ("i" | "include" | "ir" | "include_relative", [path, ..]) => {
                self.include_file(frame, path.trim_end_matches(';'), matches!(name, "ir" | "include_relative"))?
            }
            ("cd", _) => self.files.change_directory(arguments.first().map_or("~", |path| path.trim_end_matches(';'))),
            ("c" | "connect", _) => {
                self.settings = ClientSettings::default();
                self.add_command(frame, Command::Connect(find_database_name(arguments)));
                used_count = arguments.len();
            }
            ("encoding", [encoding, ..]) => self.parse_encoding(frame, encoding),
            ("g" | "gx" | "gexec" | "gset", _) => {
                self.send_buffer(frame, name, arguments);
                used_count = arguments.len();
            }
            ("o" | "out" | "w" | "write", [target, ..]) => {
                self.redirect_output(frame, target);
                used_count = arguments.len();
            }
            ("q" | "quit", _) => self.parse_quit(frame),
            ("r" | "reset", _) => {
                frame.splitter.take_query();
                self.add_command(frame, Command::Echo("Query buffer reset (cleared).".into()));
            }
            ("restrict", [key, ..]) => self.restrict_key = Some(key.clone()),
            ("unrestrict", [key, ..]) => match &self.restrict_key {
                Some(expected) if expected == key => self.restrict_key = None,
                Some(_) => self.reject_command(frame, "\\unrestrict: wrong key".into()),
                None => self.reject_command(frame, "\\unrestrict: not currently in restricted mode".into()),
            },
            ("set" | "encoding" | "o" | "out", _) => {}
            _ => self.reject_command(frame, format!("\\{name}: missing required argument")),
        }
        self.warn_of_extra_arguments(frame, name, arguments.get(used_count..).unwrap_or_default());
        Ok(())
    }

    pub(super) fn warn_of_extra_arguments(&mut self, frame: &mut Frame, name: &str, arguments: &[String]) {
        for argument in arguments {
            let message = format!("warning: \\{name}: extra argument \"{argument}\" ignored");
            self.add_command(frame, Command::Warning(message));
        }
    }

    /// Handles a meta-command that has an argument whose value is unknown.
    fn defer_meta_command(&mut self, frame: &mut Frame, name: &str, arguments: &Arguments) {
        let variable = arguments.values.first().filter(|first| name == "set" && !first.contains([':', '`']));
        let is_output = matches!(name, "echo" | "qecho" | "warn");
        let is_deferrable = variable.is_some() || is_output || matches!(name, "c" | "connect");
        let command = match variable {
            _ if is_deferrable && self.context.is_some() => Command::Deferred(format!("\\{name}{}", arguments.text)),
            _ if is_output => Command::Echo(arguments.values.join(" ")),
            Some(variable) if !is_control_variable(variable) => {
                Command::SetVariable(variable.clone(), VariableValue::Unknown)
            }
            _ => Command::from_unsupported(&format!(
                "psql's `\\{name}` with an argument from a query or a shell command"
            )),
        };
        self.add_command(frame, command);
        match (name, variable) {
            (_, Some(variable)) => self.variables.set(variable, VariableValue::Unknown),
            ("c" | "connect", _) => self.settings = ClientSettings::default(),
            ("g" | "gx" | "gexec" | "gset", _) => drop(frame.splitter.take_query()),
            _ => {}
        }
    }

    fn assign_variable(&mut self, frame: &mut Frame, name: &str, value: VariableValue) {
        let value = match check_assignment(name, value) {
            Ok(value) => value,
            Err(message) => return self.reject_command(frame, message),
        };
        let changes_reading = match &value {
            VariableValue::Known(text) => {
                matches!(name, "SINGLELINE" | "SINGLESTEP") && parse_boolean(text) == Some(true)
            }
            _ => is_control_variable(name),
        };
        if changes_reading {
            self.add_command(frame, Command::from_unsupported(&format!("This value of psql's {name}")));
        }
        self.variables.set(name, value.clone());
        self.add_command(frame, Command::SetVariable(name.to_owned(), value));
    }

    fn parse_encoding(&mut self, frame: &mut Frame, encoding: &str) {
        if self.settings.apply_setting("client_encoding", Some(encoding)).is_err() {
            return self.add_command(frame, Command::InvalidEncoding(encoding.to_owned()));
        }
        let text = format!("SET client_encoding TO {}", quote_literal(encoding));
        let first_line = frame.splitter.get_line_number();
        let command = self.parse_sql(&text, first_line, ResultUse::SetEncoding(encoding.to_owned()));
        self.add_command(frame, command);
    }

    /// Sends the query buffer, or the previous query if it is empty.
    fn send_buffer(&mut self, frame: &mut Frame, name: &str, arguments: &[String]) {
        let query = frame.splitter.take_query().or_else(|| match frame.previous_query.take()? {
            PreviousQuery::Buffered(query) => Some(query),
            PreviousQuery::Scanned(range, first_line) => {
                let text = frame.splitter.script.text[range.clone()].to_owned();
                Some(Query { text, first_line, offset: range.start, ..Query::default() })
            }
        });
        let Some(query) = query else { return };
        let result_use = match name {
            "gset" => {
                ResultUse::Store(ColumnVariables::new(arguments.first().cloned().unwrap_or_default(), &query.text))
            }
            "gexec" => ResultUse::Execute,
            _ => {
                // Formatting options in parentheses may precede the target.
                let option_count =
                    arguments.iter().position(|argument| argument.ends_with(')')).map_or(0, |last| last + 1);
                if let Some(target) = arguments.get(option_count) {
                    self.redirect_output(frame, target);
                }
                ResultUse::Print
            }
        };
        self.parse_query(frame, query, result_use);
    }
}

/// Returns the database that the `arguments` of `\connect` name.
fn find_database_name(arguments: &[String]) -> Option<String> {
    let argument = arguments.iter().find(|argument| !argument.starts_with("-reuse-previous="))?.trim_end_matches(';');
    let target = match argument.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(quoted) => quoted.replace("\"\"", "\""),
        None if argument == "-" => return None,
        None => argument.to_owned(),
    };
    let name = if let Some((_, address)) = target.split_once("://") {
        address.split('?').next()?.split_once('/')?.1
    } else if let Some((_, value)) = target.split_once("dbname=") {
        value.strip_prefix('\'').map_or_else(|| value.split(' ').next(), |quoted| quoted.split('\'').next())?
    } else {
        Some(&target).filter(|target| !target.contains('='))?
    };
    (!name.is_empty()).then(|| name.to_owned())
}
