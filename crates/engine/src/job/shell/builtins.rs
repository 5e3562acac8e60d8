//! Simple commands: assignments, the shell's built-ins and the utilities whose output is needed to find a job's steps.

use dryload_scenario::iter_shell_references;

use super::interpret::{Interpreter, Jump, Status, Stream};
use super::programs::Program;
use super::syntax::{PartKind, Word, WordPart, is_name};
use crate::job::files::{get_directory, join_path};
use crate::scenario::is_connection_variable;
use crate::{Result, text};

/// Commands that change neither a database nor a file's content, and that are assumed to succeed.
const SILENT_COMMANDS: &str = ": true mkdir rm rmdir touch chmod chown umask sleep wait trap shopt ulimit clear logger mail \
    mailx sendmail createdb createuser pg_isready gzip gunzip unzip tar alias exec";
/// The same, for those whose output and exit status depend on the machine or on their input.
const QUERY_COMMANDS: &str = "date hostname whoami id uname tty ls wc grep egrep fgrep head tail cut tr sort uniq awk \
    sed iconv expr bc let seq find stat du df which type command mktemp getopts diff cmp ps tput tee pg_dump";
/// Commands that run the rest of their arguments.
const PREFIX_COMMANDS: &str =
    "sudo env time nohup nice timeout exec command stdbuf docker docker-compose podman kubectl";

fn is_listed(list: &str, name: &str) -> bool {
    list.split(' ').any(|entry| entry == name)
}

/// Whether `prefix` runs a command in a container without standard input. Compose passes that on by default.
fn closes_stdin(prefix: &[String]) -> bool {
    let is_client = |argument: &String| is_listed("docker podman kubectl", text::get_file_name(argument));
    let Some(index) = prefix.iter().position(is_client) else { return false };
    let keeps_stdin = |argument: &String| match argument.strip_prefix("--") {
        Some(name) => name.starts_with("interactive") || name.starts_with("stdin"),
        None => argument == "compose" || argument.starts_with('-') && argument.contains('i'),
    };
    !prefix[index..].iter().any(keeps_stdin)
}

/// Splits `NAME=text` or `NAME+=text` at the start of `word` into the name and that text.
fn split_assignment(word: &Word) -> Option<(&str, &str)> {
    word.first()?.as_unquoted_literal()?.split_once('=').filter(|(name, _)| is_name(name.trim_end_matches('+')))
}

impl Interpreter<'_> {
    pub(super) fn run_simple_command(&mut self, words: &[Word], input: &Stream) -> Result<Stream> {
        let assignment_count = words.iter().take_while(|word| split_assignment(word).is_some()).count();
        let (assignments, words) = words.split_at(assignment_count);
        let is_declaration = |word: &Word| {
            let name = word.first().and_then(WordPart::as_unquoted_literal);
            name.is_some_and(|name| is_listed("export readonly local declare typeset", name))
        };
        if words.first().is_none_or(is_declaration) {
            assignments.iter().chain(words).try_for_each(|word| self.assign(word))?;
            self.status = Status::Known(0);
            return Ok(Stream::Empty);
        }
        let arguments = self.expand_to_fields(words)?;
        if assignments.is_empty() {
            return self.run_arguments(&arguments, input);
        }
        self.run_subshell(|interpreter| {
            assignments.iter().try_for_each(|word| interpreter.assign(word))?;
            interpreter.run_arguments(&arguments, input)
        })
    }

    /// Does nothing if `word` is not an assignment.
    fn assign(&mut self, word: &Word) -> Result<()> {
        let Some((target, prefix)) = split_assignment(word) else { return Ok(()) };
        let name = target.trim_end_matches('+');
        self.assigned_name = (prefix.is_empty() && word.len() == 2).then(|| name.to_owned());
        let previous = self.scope.variables.get(name).filter(|_| target != name).cloned().unwrap_or_default();
        let mut elements = match word.last().map(|part| &part.kind) {
            Some(PartKind::Array(items)) => [previous, self.expand_to_fields(items)?].concat(),
            _ => vec![previous.concat() + prefix + &self.expand_to_text(&word[1..])?],
        };
        self.assigned_name = None;
        if self.unknown_condition_line.is_some() && self.scope.variables.get(name) != Some(&elements) {
            elements = vec![self.build_placeholder(name)];
        }
        self.scope.variables.insert(name.to_owned(), elements);
        Ok(())
    }

    fn run_arguments(&mut self, arguments: &[String], input: &Stream) -> Result<Stream> {
        let Some((path, operands)) = arguments.split_first() else { return Ok(Stream::Empty) };
        let name = text::get_file_name(path);
        let previous_status = std::mem::replace(&mut self.status, Status::Known(0));
        if let Some((body, file)) = self.scope.functions.get(path).cloned() {
            self.status = previous_status;
            let caller_arguments = std::mem::replace(&mut self.scope.arguments, operands.to_vec());
            let caller_file = std::mem::replace(&mut self.file, file);
            let output = self.run_command(&body, input.clone());
            self.scope.arguments = caller_arguments;
            self.file = caller_file;
            self.jump.take_if(|jump| *jump == Jump::Return);
            return output;
        }
        if let Some(program) = Program::find(name) {
            return self.run_program(program, operands, input.clone()).map(|()| Stream::Unknown);
        }
        let is_runnable = |argument: &String| {
            Program::find(text::get_file_name(argument)).is_some() || is_listed("sh bash ksh", argument)
        };
        if let Some(index) = operands.iter().position(is_runnable)
            && is_listed(PREFIX_COMMANDS, name)
            && !(name == "command" && operands[0].starts_with('-'))
        {
            if matches!(input, Stream::File { .. } | Stream::Text { .. }) && closes_stdin(&arguments[..=index]) {
                self.record_unchecked("Without the option -i, the command in the container gets no standard input.");
                return self.run_arguments(&operands[index..], &Stream::Empty);
            }
            return self.run_arguments(&operands[index..], input);
        }
        if let Some(output) = self.evaluate_output(name, operands, input) {
            return Ok(output);
        }
        match name {
            "." | "source" => return self.source_file(operands, input),
            "eval" => return self.run_text(&operands.join(" "), &self.file.clone(), self.line, input),
            "sh" | "bash" | "ksh" | "dash" | "zsh" | "su" => return self.run_child_shell(name, operands, input),
            "test" | "[" | "[[" => self.status = self.evaluate_test(name, operands),
            "false" => self.status = Status::Known(1),
            "exit" => self.exit(operands.first().and_then(|code| code.parse().ok()).unwrap_or(0)),
            "return" => {
                let code = operands.first().map(|code| code.parse().map_or(Status::Unknown, Status::Known));
                self.status = code.unwrap_or(previous_status);
                self.jump = Some(Jump::Return);
            }
            "break" => self.jump = Some(Jump::Break),
            "continue" => self.jump = Some(Jump::Continue),
            "cd" | "pushd" => {
                let scope = &mut self.scope;
                scope
                    .directory_stack
                    .extend((name == "pushd").then(|| (scope.directory.clone(), scope.is_directory_unknown)));
                self.change_directory(operands.last().map_or("", String::as_str));
            }
            "popd" => {
                if let Some(previous) = self.scope.directory_stack.pop() {
                    (self.scope.directory, self.scope.is_directory_unknown) = previous;
                }
            }
            "set" => self.set_options(operands),
            "shift" => {
                let count = operands.first().and_then(|count| count.parse().ok()).unwrap_or(1);
                self.scope.arguments.drain(..self.scope.arguments.len().min(count));
            }
            "unset" | "read" => operands.iter().for_each(|name| drop(self.scope.variables.remove(name))),
            _ => return self.run_other_command(path, operands, input),
        }
        Ok(Stream::Empty)
    }

    /// Returns the output of a command that only prints, or `None` for any other command.
    fn evaluate_output(&mut self, name: &str, arguments: &[String], input: &Stream) -> Option<Stream> {
        let options = Vec::from_iter(arguments.iter().take_while(|text| text.starts_with('-') && text.len() > 1));
        let operands = &arguments[options.len()..];
        let has_option = |letter: char| options.iter().any(|option| option.contains(letter));
        let is_gzip_filter = is_listed("gzip gunzip", name) && (has_option('c') || operands.is_empty());
        let text = match (name, operands) {
            _ if is_gzip_filter || is_listed("cat zcat gzcat", name) => {
                let open = |path: &String| if path == "-" { input.clone() } else { Stream::from_path(path.clone()) };
                let streams = operands.iter().map(open).chain(operands.is_empty().then(|| input.clone()));
                return streams.reduce(|first, second| self.concatenate_streams(first, second));
            }
            ("envsubst", _) => {
                return Some(match input {
                    Stream::File { path, .. } => Stream::File { path: path.clone(), is_template: true },
                    _ => Stream::Unknown,
                });
            }
            ("echo" | "print", _) if has_option('e') => operands.join(" ").replace("\\n", "\n").replace("\\t", "\t"),
            ("echo" | "print", _) => operands.join(" "),
            ("printf", [format]) if !format.contains('%') => format.replace("\\n", "\n"),
            ("printf", [format, values @ ..]) if format == "%s\\n" => values.join("\n"),
            ("printf", _) => return Some(Stream::Unknown),
            ("pwd", _) => join_path(&self.scope.directory, "."),
            ("dirname", [path]) => join_path(get_directory(path), "."),
            ("realpath" | "readlink", [path]) => path.clone(),
            ("basename", [path, suffixes @ ..]) => {
                let name = text::get_file_name(path);
                suffixes.first().and_then(|suffix| name.strip_suffix(suffix)).unwrap_or(name).to_owned()
            }
            _ => return None,
        };
        Some(self.build_text_stream(text + "\n"))
    }

    /// A file that is missing is no error, since the variables that it would set can be given instead.
    fn source_file(&mut self, operands: &[String], input: &Stream) -> Result<Stream> {
        let Some((path, text)) = operands.first().and_then(|path| self.read_script_file(path)) else {
            return Ok(Stream::Empty);
        };
        let output = self.run_text(&text, &path, 1, input);
        self.jump.take_if(|jump| *jump == Jump::Return);
        output
    }

    fn run_child_shell(&mut self, name: &str, operands: &[String], input: &Stream) -> Result<Stream> {
        let is_command_option = |operand: &&String| operand.starts_with('-') && operand.ends_with('c');
        if let Some(text) = operands.iter().skip_while(|operand| !is_command_option(operand)).nth(1) {
            let file = self.file.clone();
            return self.run_subshell(|interpreter| interpreter.run_text(text, &file, interpreter.line, input));
        }
        let script = operands.iter().position(|operand| !operand.starts_with('-')).filter(|_| name != "su");
        match (script, input) {
            (Some(index), _) => {
                self.run_other_command(&format!("./{}", operands[index]), &operands[index + 1..], input)
            }
            (None, Stream::Text { text, file, line }) => {
                self.run_subshell(|interpreter| interpreter.run_text(text, file, *line, &Stream::Empty))
            }
            (None, _) => self.run_other_command(name, operands, input),
        }
    }

    fn run_other_command(&mut self, path: &str, operands: &[String], input: &Stream) -> Result<Stream> {
        let name = text::get_file_name(path);
        let edits_in_place = is_listed("dos2unix unix2dos", name)
            || (name == "sed" && operands.iter().any(|operand| operand.starts_with("-i")));
        if let Some(target) = operands.last().filter(|_| edits_in_place || is_listed("cp mv ln", name)) {
            self.written_files.insert(text::get_file_name(target).to_owned(), (Stream::Unknown, self.line));
            return Ok(Stream::Empty);
        }
        if is_listed(SILENT_COMMANDS, name) {
            return Ok(Stream::Empty);
        }
        if is_listed(QUERY_COMMANDS, name) {
            self.status = if is_listed("tee command which type", name) { Status::Known(0) } else { Status::Unknown };
            return Ok(Stream::Unknown);
        }
        // A bare name is a program on the PATH.
        let script_path =
            path.contains(['/', '.']).then(|| self.finder.find_script(path, &self.list_directories())).flatten();
        if script_path.is_some_and(|path| self.finder.is_shell_script(&path))
            && let Some((path, text)) = self.read_script_file(path)
        {
            return self.run_subshell(|interpreter| {
                interpreter.scope.arguments = operands.to_vec();
                interpreter.run_text(&text, &path, 1, input)
            });
        }
        // Its arguments are not shown, since they may hold a password.
        let name = text::truncate_for_display(name.split_whitespace().next().unwrap_or_default());
        let reason = format!("The shell command `{name}` is not simulated. It could change a table or a file.");
        if !self.wrapper.unchecked.iter().any(|item| item.reason == reason) {
            self.record_unchecked(reason);
        }
        Ok(Stream::Unknown)
    }

    fn exit(&mut self, code: u8) {
        self.status = Status::Known(code);
        let is_certain_failure = code != 0 && self.unknown_condition_line.is_none();
        if is_certain_failure && !self.tested_names.is_empty() {
            // A usage check has failed. The rest is followed regardless, to find every variable that lacks a value.
            for name in std::mem::take(&mut self.tested_names) {
                self.record_missing_variable(&name);
            }
            return;
        }
        if is_certain_failure {
            self.record_unchecked(format!("The shell script exits here with status {code}."));
        }
        self.jump = Some(Jump::Exit);
    }

    fn change_directory(&mut self, path: &str) {
        let path = path.trim_end_matches('/');
        let candidates = self.finder.list_candidates(path, &self.list_directories());
        let directory =
            candidates.into_iter().find(|candidate| !path.is_empty() && self.finder.is_directory(candidate));
        self.scope.is_directory_unknown = directory.is_none();
        if let Some(directory) = directory {
            self.scope.directory = directory;
        }
    }

    fn set_options(&mut self, operands: &[String]) {
        if operands.first().is_some_and(|first| first == "--") {
            return self.scope.arguments = operands[1..].to_vec();
        }
        let mut is_enabling = true;
        for operand in operands {
            let is_option = operand.starts_with(['-', '+']);
            is_enabling = if is_option { operand.starts_with('-') } else { is_enabling };
            if operand == "errexit" || (is_option && operand.contains('e')) {
                self.scope.exit_on_error_line = is_enabling.then_some(self.line);
            }
        }
    }

    /// Evaluates one comparison of known values. Tests of files and compound expressions are unknown.
    fn evaluate_test(&mut self, name: &str, arguments: &[String]) -> Status {
        let mut arguments = Vec::from_iter(arguments.iter().map(String::as_str));
        arguments.pop_if(|last| name == "[" && *last == "]");
        let is_negated = arguments.first() == Some(&"!");
        self.tested_names.clear();
        let result = match arguments[usize::from(is_negated)..] {
            ["-z", value] => self.is_empty_value(value),
            ["-n", value] | [value] => self.is_empty_value(value).map(|is_empty| !is_empty),
            [value, operator @ ("=" | "==" | "!="), ""] => {
                self.is_empty_value(value).map(|is_empty| is_empty != (operator == "!="))
            }
            [left, _, right] if self.has_placeholder(left) || self.has_placeholder(right) => None,
            [left, operator @ ("=" | "==" | "!="), right] => {
                let is_equal = if name == "[[" { text::matches_wildcard(right, left) } else { left == right };
                Some(is_equal != (operator == "!="))
            }
            [left, operator, right] => compare_integers(left, operator, right),
            _ => None,
        };
        if std::mem::take(&mut self.has_read_argument_count) {
            self.tested_names.push((self.scope.arguments.len() + 1).to_string());
        }
        result.map_or(Status::Unknown, |result| (result != is_negated).into())
    }

    /// A variable that is never assigned counts as empty, except for a host or a credential, which the job need not be given.
    fn is_empty_value(&mut self, value: &str) -> Option<bool> {
        let reference = iter_shell_references(value).next().filter(|reference| reference.span == (0..value.len()));
        let Some(name) = reference.map(|reference| reference.name).filter(|_| self.has_placeholder(value)) else {
            return Some(value.is_empty());
        };
        if is_connection_variable(name) {
            return Some(false);
        }
        let is_unset = !self.scope.variables.contains_key(name) && !name.contains("_ON_LINE_");
        self.tested_names.extend(is_unset.then(|| name.to_owned()));
        is_unset.then_some(true)
    }
}

fn compare_integers(left: &str, operator: &str, right: &str) -> Option<bool> {
    let ordering = left.trim().parse::<i64>().ok()?.cmp(&right.trim().parse().ok()?);
    Some(match operator {
        "-eq" => ordering.is_eq(),
        "-ne" => ordering.is_ne(),
        "-lt" => ordering.is_lt(),
        "-le" => ordering.is_le(),
        "-gt" => ordering.is_gt(),
        "-ge" => ordering.is_ge(),
        _ => return None,
    })
}
