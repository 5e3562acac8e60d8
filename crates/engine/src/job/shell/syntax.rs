//! The syntax tree of a shell script.

use std::cell::OnceCell;
use std::rc::Rc;

pub type Word = Vec<WordPart>;

#[derive(Debug)]
pub struct WordPart {
    pub kind: PartKind,
    /// A quoted part is neither split into fields nor matched against file names.
    pub is_quoted: bool,
}

#[derive(Debug)]
pub enum PartKind {
    Literal(String),
    /// `$name`, or `${name}` with an optional operator such as `:-` and its operand.
    Parameter {
        name: String,
        operator: &'static str,
        operand: Word,
    },
    /// `$(…)` or backquotes, with its line.
    Substitution(List, u32),
    /// The value of `name=(a b)`.
    Array(Vec<Word>),
    /// An expansion that is not evaluated, such as arithmetic, with its line.
    Unknown(u32),
}

pub type List = Vec<Pipeline>;

#[derive(Debug)]
pub struct Pipeline {
    /// How it follows the pipeline before it.
    pub connector: Connector,
    pub is_negated: bool,
    /// It ends with `&`.
    pub is_background: bool,
    pub commands: Vec<Command>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Connector {
    Sequence,
    And,
    Or,
}

#[derive(Debug)]
pub struct Command {
    pub kind: CommandKind,
    pub redirections: Vec<Redirection>,
    pub line: u32,
}

#[derive(Debug)]
pub enum CommandKind {
    /// Assignments, then the program and its arguments.
    Simple(Vec<Word>),
    /// An `elif` is an `If` within `alternative`.
    If {
        condition: List,
        body: List,
        alternative: List,
    },
    For {
        variable: String,
        items: Vec<Word>,
        body: List,
    },
    /// `while`, `until`, `select` or an arithmetic `for`.
    Loop {
        condition: List,
        body: List,
    },
    Case {
        subject: Word,
        arms: Vec<(Vec<Word>, List)>,
    },
    Group {
        body: List,
        is_subshell: bool,
    },
    Function {
        name: String,
        body: Rc<Command>,
    },
}

#[derive(Debug)]
pub enum Redirection {
    Input(Word),
    /// Standard output goes to a file.
    Output {
        path: Word,
        is_append: bool,
    },
    /// The body and its first line. They are set when the parser reaches the end of the command's line.
    HereDocument(Rc<OnceCell<(Word, u32)>>),
    HereString(Word),
}

impl WordPart {
    pub fn as_unquoted_literal(&self) -> Option<&str> {
        match &self.kind {
            PartKind::Literal(text) if !self.is_quoted => Some(text),
            _ => None,
        }
    }
}

pub fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

pub fn is_name(text: &str) -> bool {
    text.starts_with(|first: char| !first.is_ascii_digit()) && text.chars().all(is_name_character)
}
