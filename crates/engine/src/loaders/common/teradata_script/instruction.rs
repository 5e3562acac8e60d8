//! What an interpreter yields, and what it is given.

use dryload_scenario::Variables;

use super::Command;
use crate::catalog::DatabaseError;
use crate::dialect::teradata::find_syntax_error;
use crate::loaders::ScriptFile;
use crate::loaders::common::teradata_client::ClientOs;
use crate::loaders::common::teradata_load::{BulkTask, DIALECT, Import, StreamTask, TaskOutcome};
use crate::source::InputEncoding;
use crate::sql::{self, Statement, TableName};
use crate::{Result, ScenarioError};

/// A script, and what its step supplies.
pub struct Environment<'a> {
    pub script: &'a str,
    pub variables: &'a Variables,
    pub client_os: Option<ClientOs>,
    pub encoding: InputEncoding,
    pub read_include: &'a dyn Fn(&str) -> Result<ScriptFile>,
}

pub trait Interpreter {
    /// Interprets the next command. Returns `None` at the end of the script.
    fn read_instruction(&mut self, status: &JobStatus) -> Result<Option<Instruction>>;
}

/// The results so far.
#[derive(Debug, Clone, Default)]
pub struct JobStatus {
    /// Whether no result is known, so that each branch which depends on one must be visited.
    pub is_planning: bool,
    /// The error code of the last SQL statement or task, or 0.
    pub return_code: u32,
    pub last_task: TaskOutcome,
}

#[derive(Debug)]
pub struct Instruction {
    /// With its variables replaced.
    pub command: Command,
    pub action: Action,
}

#[derive(Debug)]
pub enum Action {
    /// The command only changes the interpreter's state, or nothing.
    None,
    Sql(Vec<Statement>),
    /// SQL that the database's parser rejects.
    InvalidSql(DatabaseError),
    OpenLogTable(TableName),
    SetDateForm {
        has_ansi_dates: bool,
    },
    Task(Box<Task>),
    /// A condition that reads the return code, with its text.
    TestReturnCode(String),
    /// The action runs, although it is unchecked for this cause.
    PartlyChecked(String, Box<Action>),
    Blocked(Obstacle),
    Exit(u32),
}

/// Why a command cannot run. Each holds a clause without a period.
#[derive(Debug, Clone)]
pub enum Obstacle {
    /// It is skipped.
    Unchecked(String),
    /// The real program ends the job with a user error.
    UserError(String),
}

#[derive(Debug)]
pub enum Task {
    Bulk(BulkTask),
    Stream(StreamTask),
    /// MultiLoad's delete task, which has no acquisition.
    Delete(Vec<Statement>),
}

impl Task {
    pub fn get_imports(&self) -> &[Import] {
        match self {
            Self::Bulk(task) => &task.imports,
            Self::Stream(task) => &task.imports,
            Self::Delete(_) => &[],
        }
    }
}

impl Action {
    pub fn parse_sql(command: &Command) -> Result<Self> {
        let mode = DIALECT.default_mode();
        let statements = sql::parse_from(&command.text, mode, command.line)?;
        let error = statements.iter().find_map(|statement| find_syntax_error(statement, mode));
        Ok(error.map_or(Self::Sql(statements), Self::InvalidSql))
    }

    /// The action that skips a command as unchecked.
    pub fn skip(cause: impl Into<String>) -> Self {
        Self::Blocked(Obstacle::Unchecked(cause.into()))
    }

    /// The action that ends the job with a user error.
    pub fn refuse(message: impl Into<String>) -> Self {
        Self::Blocked(Obstacle::UserError(message.into()))
    }
}

impl Command {
    pub fn build_error(&self, message: impl Into<String>) -> Box<ScenarioError> {
        ScenarioError::with_embedded_position(self.get_position(), message)
    }
}
