//! What a script gets from its scenario: variables and included files.

use std::collections::BTreeMap;
use std::rc::Rc;

use dryload_scenario::Variables;

use crate::Result;
use crate::sql::is_same_name;
use crate::sql::script_lexer::Token;
use crate::text::get_file_name;

/// A script that was read from a file, or from a source's `text`.
#[derive(Debug, Clone, PartialEq)]
pub struct ScriptFile {
    /// The name to show in messages, and to pass to `Server::set_script_file`.
    pub name: String,
    /// The text, after the substitution of shell variables. A byte that is not UTF-8 is read as windows-1252.
    pub text: Rc<String>,
    /// The file's bytes if they are not valid UTF-8, for a script that holds data.
    pub raw_bytes: Option<Rc<Vec<u8>>>,
    pub is_utf16: bool,
    /// Whether the text is in the scenario itself, and so has no encoding.
    pub is_typed: bool,
}

impl ScriptFile {
    pub fn from_typed_text(name: String, text: String) -> Self {
        Self { name, text: Rc::new(text), raw_bytes: None, is_utf16: false, is_typed: true }
    }
}

/// The argument of [`super::Loader::bind_context`].
pub struct ScriptContext<'a> {
    /// The scenario's `[variables]`, overridden by the step's own. `$NAME` and `${NAME}` are already substituted.
    pub variables: &'a Variables,
    /// The step's `script_file`, if it has one. Its text is also the step's `script`.
    pub file: Option<&'a ScriptFile>,
    /// Reads an included script by its path as written. The error has `missing_file` set if it was not supplied; a loader
    /// that can continue without it may ignore that error. The loader limits the depth of nesting.
    pub read_include: &'a dyn Fn(&str) -> Result<ScriptFile>,
    /// Lists, sorted, the file names of the sources that match a pattern with `*` or `?`.
    pub list_matching_files: &'a dyn Fn(&str) -> Vec<String>,
}

impl<'a> ScriptContext<'a> {
    /// The context of a script without a scenario: it has no variables or sources.
    pub fn from_include_reader(read_include: &'a dyn Fn(&str) -> Result<ScriptFile>) -> Self {
        static NO_VARIABLES: Variables = Variables(BTreeMap::new());
        Self { variables: &NO_VARIABLES, file: None, read_include, list_matching_files: &|_| Vec::new() }
    }
}

/// How strongly a file's content shows that it is a script for one loader. The highest over all loaders wins.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ScriptEvidence {
    /// It is SQL with syntax of this client's database, and has no command that loads or includes a file.
    DialectSyntax,
    /// It has a command that related programs have too, such as `.LOGON`.
    SharedCommand,
    /// It has a command that only this program has, such as `BEGIN LOADING` or `\copy`.
    OwnCommand,
}

type StatementVisitor<'v> = &'v mut dyn FnMut(&[Token<'_>]);

/// The lexical rules of a loader's scripts.
pub struct ScriptLexer {
    /// Passes the tokens of each statement to its second argument, in order. A token without text only marks an offset.
    pub visit_statements: fn(&str, StatementVisitor<'_>),
    pub quote_literal: fn(&str) -> String,
}

pub fn is_windows_path(path: &str) -> bool {
    path.contains('\\') || matches!(path.as_bytes(), [b'a'..=b'z' | b'A'..=b'Z', b':', ..])
}

/// Returns the reason for an unchecked item if the file that a script names by `path` is called `actual_path` instead.
pub fn describe_case_mismatch(path: &str, actual_path: &str) -> Option<String> {
    let requested = get_file_name(path);
    let actual = get_file_name(actual_path);
    (requested != actual && is_same_name(requested, actual) && !is_windows_path(path)).then(|| {
        format!("The script names `{requested}`, but the file is called `{actual}`. On Linux it is not found.")
    })
}
