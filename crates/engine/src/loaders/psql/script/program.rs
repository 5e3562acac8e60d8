//! A parsed script: the commands that the interpreter executes.

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use super::copy::{CopyFrom, CopyTo};
use super::text::ClientSettings;
use super::variables::{ColumnVariables, VariableValue, Variables};
use crate::catalog::DatabaseError;
use crate::loaders::common::insert_groups;
use crate::loaders::common::script_text::ScriptText;
use crate::sql::script_lexer::{Token, TokenKind};
use crate::sql::value_rows::PostgresValues;
use crate::sql::{Statement, TableName};

pub(super) type InsertGroup = insert_groups::InsertGroup<PostgresValues>;
pub(super) type InsertRun = insert_groups::InsertRun<(Statement, ResultUse)>;

#[derive(Debug, Default)]
pub(super) struct Program {
    /// The commands of the script and of those that it includes, in order.
    pub lines: Vec<Rc<Line>>,
    /// The indexes in `lines` of each included script.
    pub include_ranges: Vec<Range<usize>>,
    /// By index in `lines`, the request as psql sends it, if that is known. An INSERT's is in its group.
    pub sent_texts: BTreeMap<usize, String>,
    pub insert_groups: Vec<InsertGroup>,
    pub initial_variables: Variables,
    /// Whether a command may read the variables that describe the last statement.
    pub reads_status: bool,
    /// Whether a script follows the step's `commands`. One that has only line feeds stands for a call without `-f`.
    pub has_script: bool,
}

#[derive(Debug)]
pub(super) struct Line {
    pub command: Command,
    pub script: Rc<ScriptText>,
    /// The line in which the command starts, which an unchecked item names.
    pub first_line: u32,
    /// The line in which it ends, which psql's messages name.
    pub last_line: u32,
    /// The settings under which it was parsed.
    pub settings: ClientSettings,
}

#[derive(Debug)]
pub(super) enum Command {
    Sql(Box<Statement>, ResultUse),
    /// `\encoding` with a name that the server rejects.
    InvalidEncoding(String),
    Insert(InsertRun),
    CopyFrom(Box<CopyFrom>),
    CopyTo(Box<CopyTo>),
    /// Several statements in one request, which form one transaction unless they control it themselves.
    Request(Vec<Rc<Line>>),
    /// The server rejects the statement `text` before it looks at the state of the transaction.
    SyntaxError {
        text: String,
        error: DatabaseError,
    },
    /// psql rejects a meta-command with this message.
    ClientError(String),
    /// A message with psql's prefix that fails nothing.
    Warning(String),
    Echo(String),
    SetVariable(String, VariableValue),
    /// `None` reconnects to the current database.
    Connect(Option<String>),
    /// An `\if` or `\elif` whose `condition` depends on the run. If it is false, execution continues at `next_index`.
    Branch {
        name: &'static str,
        condition: String,
        next_index: usize,
        end_index: usize,
    },
    Jump(usize),
    /// The text of a command that uses a variable whose value depends on the run. It is parsed when it is reached.
    Deferred(String),
    /// A meta-command that changes nothing, and fails if no relation has this name.
    Describe(TableName),
    /// It could change the outcome, and is not simulated. The sentence names the construct.
    Unchecked(String),
    /// The same for what is unchecked in the next command, which is still simulated.
    Caveat(String),
}

/// What psql does with the result of a statement.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum ResultUse {
    Print,
    /// psql sends the statement by itself, and prints only an error.
    Discard,
    /// `\encoding` with this name: libpq sends the statement, and psql sees only whether it succeeds.
    SetEncoding(String),
    /// `\gset`
    Store(ColumnVariables),
    /// `\gexec`
    Execute,
}

/// psql's message for an `\encoding` that the server rejects.
pub(super) fn format_encoding_error(encoding: &str) -> String {
    format!("error: {encoding}: invalid encoding name or conversion procedure not found")
}

impl Command {
    /// Whether it ends with `\gset`.
    pub fn stores_result(&self) -> bool {
        match self {
            Self::Insert(run) => matches!(run.parsed.as_deref(), Some((_, ResultUse::Store(_)))),
            _ => matches!(self, Self::Sql(_, ResultUse::Store(_))),
        }
    }

    /// `construct` is the subject of the sentence.
    pub fn from_unsupported(construct: &str) -> Self {
        Self::Unchecked(format!("{construct} is not simulated."))
    }
}

impl Program {
    /// Iterates over all commands, with the statements of a request in its place.
    pub fn iter_lines(&self) -> impl Iterator<Item = &Rc<Line>> {
        flatten_requests(&self.lines)
    }
}

pub(super) fn flatten_requests(lines: &[Rc<Line>]) -> impl Iterator<Item = &Rc<Line>> {
    lines.iter().flat_map(|line| match &line.command {
        Command::Request(statements) => statements.as_slice(),
        _ => std::slice::from_ref(line),
    })
}

/// The server's error for an unexpected `token`. `None` is the end of the statement.
pub(super) fn build_syntax_error(token: Option<&Token<'_>>) -> DatabaseError {
    let text = match token {
        None => "syntax error at end of input".into(),
        Some(Token { kind: TokenKind::Unterminated(construct), text, .. }) => {
            format!("unterminated {construct} at or near \"{text}\"")
        }
        Some(token) => format!("syntax error at or near \"{}\"", token.text),
    };
    DatabaseError::new("42601", text)
}
