//! Tells the server what a script's commands mean for the verdict: what is unchecked, and which errors are expected.

use dryload_scenario::bteq::has_first_word;

use super::command::{Command, Condition, Status};
use super::run::is_query;
use crate::execution::CommandTag;
use crate::session::Server;
use crate::sql::{Comparison, Statement, Unchecked};

#[derive(Default)]
pub(super) struct VerdictTracker {
    /// The line of the last request, if it is not simulated, so that its status values are unknown.
    query_line: Option<u32>,
    /// Whether that request can fail only for a missing table, as HELP TABLE does, so that its ERRORCODE is known.
    is_error_code_known: bool,
    /// Whether the last request is a statement that writes no rows, and so may only be probing for an object.
    is_probe: bool,
    /// The code of the last request, if it is a statement that failed.
    error_code: Option<u32>,
}

impl VerdictTracker {
    /// Call it before `command`, which is on line `line_number`, is executed.
    pub fn observe_command(&mut self, command: &Command, line_number: u32, server: &mut Server<'_>) {
        let mut record = |reason: &str, line: u32| server.record_unchecked(Unchecked::new(reason).with_line(line));
        if let Some(reason) = command.get_unchecked_reason() {
            record(reason, line_number);
        }
        match command {
            Command::OperatingSystem => record(".OS is not simulated.", line_number),
            Command::MissingTerminator => {
                record("This request has no final semicolon, so BTEQ may never send it. It was run.", line_number)
            }
            Command::Using(_) | Command::InvalidSql(..) => {
                self.query_line = None;
                self.error_code = None;
            }
            Command::If(condition, _) | Command::IfBlock(condition) => {
                self.observe_condition(*condition, line_number, server)
            }
            Command::Quit(Some(status)) => self.observe_status(*status, line_number, server),
            _ => {}
        }
    }

    /// Call it for a request on line `line_number` that is not simulated.
    pub fn observe_skipped_request(&mut self, line_number: u32) {
        self.query_line = Some(line_number);
        self.is_error_code_known = false;
        self.error_code = None;
    }

    /// Call it after each statement, with its `error_code`, which is 0 if it succeeded.
    pub fn observe_statement(&mut self, statement: &Statement, error_code: u32, server: &Server<'_>) {
        let starts_with = |words: &[&str]| words.iter().any(|word| has_first_word(&statement.text, word));
        let is_query = is_query(statement);
        let is_skipped = server.trace().statements.last().is_some_and(|last| {
            last.result.as_ref().is_ok_and(|result| matches!(result.tag, CommandTag::Skip | CommandTag::Unchecked))
        });
        self.query_line = (is_query && is_skipped).then_some(statement.position.line);
        self.is_error_code_known = statement.is_trivial;
        self.is_probe = is_query || starts_with(&["CREATE", "CT", "DROP", "RELEASE"]);
        self.error_code = (error_code != 0).then_some(error_code);
    }

    /// Whether the last request is a probe that failed.
    pub fn has_failed_probe(&self) -> bool {
        self.is_probe && self.error_code.is_some()
    }

    /// Whether `condition` reads the activity count of a request that is not simulated.
    pub fn is_activity_count_unknown(&self, condition: Condition) -> bool {
        self.query_line.is_some() && [condition.left, condition.right].contains(&Status::ActivityCount)
    }

    /// Call it before `condition`, which is on line `line_number`, is evaluated.
    pub fn observe_condition(&self, condition: Condition, line_number: u32, server: &mut Server<'_>) {
        let Condition { left, comparison, right } = condition;
        self.observe_status(left, line_number, server);
        self.observe_status(right, line_number, server);
        // `.IF ERRORCODE <> 0` after a write is a handler for any failure, and expects none in particular.
        let names_code = |code: u32| {
            matches!(comparison, Comparison::Equal | Comparison::NotEqual)
                && [left, right].contains(&Status::Number(code))
        };
        if [left, right].contains(&Status::ErrorCode)
            && self.error_code.is_some_and(|code| self.is_probe || names_code(code))
        {
            server.mark_last_error_expected();
        }
    }

    fn observe_status(&self, status: Status, line_number: u32, server: &mut Server<'_>) {
        let name = match status {
            Status::ErrorCode if self.is_error_code_known => return,
            Status::ErrorCode => "ERRORCODE",
            Status::ActivityCount => "ACTIVITYCOUNT",
            Status::ErrorLevel | Status::Number(_) => return,
            Status::Unknown => {
                let reason = "This condition or return code is not simulated, and is taken to be false or 0.";
                return server.record_unchecked(Unchecked::new(reason).with_line(line_number));
            }
        };
        if let Some(line) = self.query_line {
            let reason = format!("The script uses the {name} of a request that is not simulated.");
            server.record_unchecked(Unchecked::new(reason).with_line(line));
        }
    }
}
