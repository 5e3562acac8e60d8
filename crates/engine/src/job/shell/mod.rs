//! Finds the steps of a shell wrapper: each call of a loader, with its script, options and variables.
//!
//! Nothing is executed. `parse.rs` builds a syntax tree, and `interpret.rs` follows it with the values that are known:
//! plain assignments, sourced files and the caller's variables. What that leaves open is reported as unchecked.

mod builtins;
mod expand;
mod interpret;
mod mysql;
mod parse;
mod parse_word;
mod programs;
mod syntax;

use dryload_scenario::Variables;
use dryload_scenario::credentials::is_sql_keyword;
use serde_json::Value;

use super::files::FileFinder;
use crate::{Position, Result, text};
use interpret::{Interpreter, Stream};
use programs::Program;

#[derive(Debug, Clone, Default)]
pub struct Wrapper {
    pub steps: Vec<WrapperStep>,
    pub unchecked: Vec<WrapperUnchecked>,
    /// Whether it calls a loader in a way that gives no step.
    pub has_skipped_step: bool,
    /// The name and text of each here-document that holds a step's records.
    pub inline_sources: Vec<(String, String)>,
    /// The scripts and variable files that it runs or reads.
    pub used_files: Vec<String>,
    /// The names of those that were not found.
    pub missing_files: Vec<String>,
    /// Each use of a variable that a step needs and that has no value: its name, file and position.
    pub missing_variables: Vec<(String, String, Position)>,
}

#[derive(Debug, Clone, Default)]
pub struct WrapperStep {
    pub keys: Value,
    /// Where its relative paths are looked up.
    pub directories: Vec<String>,
    /// Whether it follows a `cd` whose directory was not found.
    pub is_directory_unknown: bool,
    /// The files that it names and that the wrapper has written before, each with the line that does.
    pub written_files: Vec<(String, u32)>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct WrapperUnchecked {
    pub reason: String,
    pub file: String,
    pub line: u32,
    /// It counts only if the step at this index in the wrapper exits non-zero.
    pub if_step_fails: Option<usize>,
    /// The index in the wrapper of the step that may not run because of it.
    pub conditional_step: Option<usize>,
}

/// Follows the shell script `text`, which is in `file`. The variables `1`, `2` and so on are its arguments.
pub fn read_wrapper(file: &str, text: &str, variables: &Variables, finder: &FileFinder<'_>) -> Result<Wrapper> {
    let mut interpreter = Interpreter::new(finder, variables);
    let has_exit_option =
        |line: &str| line.starts_with("#!") && line.split(" -").skip(1).any(|option| option.contains('e'));
    interpreter.scope.exit_on_error_line = text.lines().next().is_some_and(has_exit_option).then_some(1);
    interpreter.run_text(text, file, 1, &Stream::Empty)?;
    Ok(interpreter.wrapper)
}

/// Whether `sample` starts with the `#!` line of a shell, or runs a loader as a shell script would.
pub fn is_shell_script(sample: &str) -> bool {
    let first_line = sample.lines().map(str::trim).find(|line| !line.is_empty()).unwrap_or_default();
    if let Some(command) = first_line.strip_prefix("#!") {
        let is_shell = |word: &str| ["sh", "bash", "ksh", "ksh93", "dash", "zsh"].contains(&text::get_file_name(word));
        return command.split_whitespace().any(is_shell);
    }
    let first_word = first_line.split([' ', '\t', ';']).next().unwrap_or_default();
    // A comment in SQL often shows the command that runs it.
    let starts_as_sql = ["--", "/*", "\\"].iter().any(|prefix| first_line.starts_with(prefix))
        || (first_word.starts_with('.') && first_word.len() > 1 && !first_word.contains('/'))
        || (is_sql_keyword(first_word) && !first_line.starts_with("set -"));
    !starts_as_sql && sample.lines().any(runs_program)
}

/// Whether any word of `text` is the name of a loader's program.
pub fn mentions_program(text: &str) -> bool {
    text.split(|character: char| !character.is_ascii_alphanumeric()).any(|word| Program::find(word).is_some())
}

fn runs_program(line: &str) -> bool {
    line.split('|').enumerate().any(|(index, command)| {
        let command = command.trim_start();
        let command =
            command.split_once(' ').filter(|(first, _)| first.contains('=')).map_or(command, |(_, rest)| rest);
        let (name, rest) = command.split_at(command.find([' ', '<']).unwrap_or(command.len()));
        let is_piped = index > 0 && ["cat ", "zcat ", "echo "].iter().any(|prefix| line.starts_with(prefix));
        Program::find(text::get_file_name(name)).is_some_and(|program| {
            is_piped
                || rest.contains('<')
                || rest.contains(" -")
                || (program == Program::Pgloader && rest.contains('.'))
        })
    })
}
