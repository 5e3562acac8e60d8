//! A parsed script: BTEQ's dot commands and SQL requests.

use std::rc::Rc;

use super::report::ReportCommand;
use super::using::UsingRequest;
use crate::catalog::DatabaseError;
use crate::loaders::bteq::settings::Mode;
use crate::loaders::common::teradata_client::ClientOs;
use crate::source::{ImportFormat, InputEncoding};
use crate::sql::{Comparison, Statement};

#[derive(Debug)]
pub(super) struct Line {
    pub command: Command,
    /// Its line in its file, from 1.
    pub number: u32,
    /// The text that the log echoes. Empty for SQL, which is echoed with its result.
    pub text: String,
}

#[derive(Debug)]
pub(super) enum Command {
    Sql(Vec<Statement>),
    Using(Box<UsingRequest>),
    /// A request that the database rejects as a whole, because of this statement.
    InvalidSql(Box<Statement>, DatabaseError),
    /// A command that is not simulated, and is skipped. The sentence names it.
    Unchecked(String),
    /// An `.IMPORT` in a format that is not simulated. The sentence names the format.
    UncheckedImport(String),
    /// A request that is not simulated, and is skipped. The sentence names the cause.
    UncheckedRequest(String),
    /// A command that BTEQ itself rejects, with this message.
    Invalid(&'static str),
    /// Precedes a request that reaches the end of its file without a semicolon.
    MissingTerminator,
    Logon,
    Logoff,
    Import(ImportCommand),
    Repeat(Repeat),
    Pack(u32),
    Mode(Mode),
    CharacterSet(InputEncoding),
    Switch(Switch, bool),
    /// For each code, or with `None` for all unlisted ones, its severity.
    ErrorLevel(Vec<(Option<u32>, u32)>),
    MaxError(u32),
    If(Condition, Box<Command>),
    IfBlock(Condition),
    ElseIf(Condition),
    Else,
    EndIf,
    Goto(String),
    Label(String),
    Quit(Option<Status>),
    /// `.OS`, which would run a command of the operating system.
    OperatingSystem,
    Run(RunCommand),
    /// `.RUN QUIT`, which returns from a run file to the script.
    EndRunFile,
    Export(ExportCommand),
    ExportReset,
    Report(ReportCommand),
    Sessions(u32),
    /// A command that changes only how BTEQ prints its own messages.
    DisplayOnly,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) struct ImportCommand {
    /// The file name, without its directory.
    pub file: String,
    pub format: ImportKind,
    pub skip: u32,
    /// Whether its path starts with a drive letter or a UNC prefix.
    pub has_windows_path: bool,
    pub record_numbers: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum ImportKind {
    Text(ImportFormat),
    /// DATA, or INDICDATA if it `has_indicators`.
    Data {
        has_indicators: bool,
    },
}

#[derive(Debug, Clone)]
pub(super) struct ExportCommand {
    /// The file name, without its directory.
    pub file: String,
    pub format: ExportFormat,
    /// The most rows of each answer that are written.
    pub row_limit: Option<u32>,
    pub client_os: Option<ClientOs>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum ExportFormat {
    Report,
    WideReport,
    /// DATA, or INDICDATA if it `has_indicators`.
    Data {
        has_indicators: bool,
    },
    /// Another format, or one with an unknown option. That matters only if the job reads the file.
    Unsimulated,
}

#[derive(Debug)]
pub(super) struct RunCommand {
    /// The path as the script writes it.
    pub path: String,
    pub skipped_line_count: u32,
    /// `None` if the file was not supplied, or if the script exports it.
    pub content: Option<Rc<RunFile>>,
}

#[derive(Debug)]
pub(super) struct RunFile {
    pub name: String,
    pub lines: Vec<Line>,
}

impl RunCommand {
    /// Whether the file's name says that it holds the credentials, which a job's files usually leave out.
    pub fn names_logon_file(&self) -> bool {
        let name = crate::text::get_file_name(&self.path).to_ascii_lowercase().replace(['_', '-'], "");
        ["logon", "login", "credential", "creds", "passw", "pwd", "connect"].iter().any(|word| name.contains(word))
    }
}

/// Lists `lines` in order, each `.RUN` followed by the lines of its file.
pub(super) fn flatten_lines(lines: &[Line]) -> Vec<&Line> {
    let mut all_lines = Vec::new();
    for line in lines {
        all_lines.push(line);
        if let Command::Run(RunCommand { content: Some(file), .. }) = line.command.unwrap_conditional() {
            all_lines.extend(flatten_lines(&file.lines));
        }
    }
    all_lines
}

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Repeat {
    /// `None` is unlimited, as is `None` for `max_record_count`.
    pub max_request_count: Option<u32>,
    pub max_record_count: Option<u32>,
    pub pack: Option<u32>,
    pub buffer_bytes: Option<u32>,
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Switch {
    Independence,
    Quiet,
    Retry,
    RepeatStop,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Status {
    ErrorCode,
    ErrorLevel,
    ActivityCount,
    Number(u32),
    /// An operand that is not simulated. A condition on it is unchecked, and is taken to be false.
    Unknown,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Condition {
    pub left: Status,
    pub comparison: Comparison,
    pub right: Status,
}

impl Command {
    /// Returns why the command is skipped, if it is not simulated.
    pub fn get_unchecked_reason(&self) -> Option<&str> {
        match self {
            Self::Unchecked(reason) | Self::UncheckedImport(reason) | Self::UncheckedRequest(reason) => Some(reason),
            _ => None,
        }
    }

    pub fn unwrap_conditional_mut(&mut self) -> &mut Self {
        if let Self::If(_, then) = self { then } else { self }
    }

    /// Returns the command after THEN for an `.IF … THEN`, and otherwise `self`.
    pub fn unwrap_conditional(&self) -> &Self {
        if let Self::If(_, then) = self { then } else { self }
    }
}
