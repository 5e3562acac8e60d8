//! A parsed script: the commands that the interpreter executes.

use std::rc::Rc;

use super::load_data::LoadData;
use super::tokens::LexicalMode;
use crate::catalog::DatabaseError;
use crate::loaders::common::insert_groups;
use crate::loaders::common::script_text::ScriptText;
use crate::sql::Statement;

pub(super) type InsertGroup = insert_groups::InsertGroup<LexicalMode>;
pub(super) type InsertRun = insert_groups::InsertRun<Statement>;

#[derive(Debug, Default)]
pub(super) struct Program {
    /// The commands of the script and of those that it includes, in order.
    pub lines: Vec<Line>,
    pub insert_groups: Vec<InsertGroup>,
}

#[derive(Debug)]
pub(super) struct Line {
    pub command: Command,
    pub script: Rc<ScriptText>,
    /// The line of the command's first token, which an unchecked item names.
    pub first_line: u32,
    /// The line that mysql's messages name. It may be that of a comment or a statement before the command.
    pub message_line: u32,
    /// Whether it is in the same request as the command before it, and so does not run if that fails.
    pub continues_request: bool,
    pub shows_warnings: bool,
}

#[derive(Debug)]
pub(super) enum Command {
    Sql(Box<Statement>),
    /// The USE for the step's `dbname`, which is skipped if there is no such database.
    SelectDatabase(Box<Statement>),
    Insert(InsertRun),
    Load(Box<LoadData>),
    /// The server rejects the statement `text`, whatever the state of the database.
    Rejected {
        text: String,
        error: DatabaseError,
    },
    ClientError {
        message: String,
        severity: Severity,
    },
    /// It could change the outcome, and is not simulated. The sentence names the construct.
    Unchecked(String),
    /// The same for what is unchecked in the next command, which is still simulated.
    Caveat(String),
}

/// Whether mysql stops at an error of its own.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Severity {
    Continues,
    StopsUnlessForced,
    Stops,
}

impl Command {
    /// `construct` is the subject of the sentence.
    pub fn from_unsupported(construct: &str) -> Self {
        Self::Unchecked(format!("{construct} is not simulated."))
    }

    pub fn as_load(&self) -> Option<&LoadData> {
        if let Self::Load(load) = self { Some(load) } else { None }
    }
}
