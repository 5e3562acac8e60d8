//! The lines that GOTO and IF discard, both in the actual run and in one without a rejected record.

use crate::loaders::bteq::script::command::{Command, Condition, Status};

/// Where execution continues. `depth` counts the IF blocks that the discarded lines have opened.
pub(super) enum SkipTarget {
    Label(String),
    /// After the next ELSEIF whose condition is true, or else after ELSE or ENDIF.
    NextBranch {
        depth: u32,
    },
    EndIf {
        depth: u32,
    },
}

/// Returns whether `command` is discarded on the way to `skip_target`, and clears that if `command` ends the skip.
pub(super) fn discard_command(
    skip_target: &mut Option<SkipTarget>,
    command: &Command,
    evaluate: impl FnOnce(Condition) -> bool,
) -> bool {
    use SkipTarget::{EndIf, Label, NextBranch};
    let Some(target) = skip_target else { return false };
    let is_last_discarded = match (target, command) {
        (Label(label), Command::Label(name)) if name == label => {
            *skip_target = None;
            return false;
        }
        (NextBranch { depth: 0 } | EndIf { depth: 0 }, Command::EndIf) => true,
        (NextBranch { depth: 0 }, Command::Else) => true,
        (NextBranch { depth: 0 }, Command::ElseIf(condition)) => evaluate(*condition),
        (NextBranch { depth } | EndIf { depth }, Command::IfBlock(_) | Command::EndIf) => {
            *depth = if matches!(command, Command::EndIf) { *depth - 1 } else { *depth + 1 };
            false
        }
        _ => false,
    };
    skip_target.take_if(|_| is_last_discarded);
    true
}

/// The values that a condition reads.
#[derive(Clone, Copy, Default)]
pub(super) struct StatusValues {
    pub error_code: u32,
    pub error_level: u32,
    pub activity_count: u32,
}

impl StatusValues {
    pub fn get_value(self, status: Status) -> u32 {
        match status {
            Status::ErrorCode => self.error_code,
            Status::ErrorLevel => self.error_level,
            Status::ActivityCount => self.activity_count,
            Status::Number(number) => number,
            Status::Unknown => 0,
        }
    }

    pub fn evaluate_condition(self, Condition { left, comparison, right }: Condition) -> bool {
        left != Status::Unknown && comparison.is_satisfied_by(self.get_value(left).cmp(&self.get_value(right)))
    }

    /// Returns where execution continues after `command`, unless that is the next line. It does not handle `Command::If`.
    pub fn find_skip_target(self, command: &Command) -> Option<SkipTarget> {
        match command {
            Command::IfBlock(condition) if !self.evaluate_condition(*condition) => {
                Some(SkipTarget::NextBranch { depth: 0 })
            }
            Command::ElseIf(_) | Command::Else => Some(SkipTarget::EndIf { depth: 0 }),
            Command::Goto(label) => Some(SkipTarget::Label(label.clone())),
            _ => None,
        }
    }
}

/// The control flow of the script if no record were rejected. It executes no request.
#[derive(Default)]
pub(super) struct BaselineFlow {
    skip_target: Option<SkipTarget>,
    /// Set once it has reached a QUIT.
    pub exit_code: Option<u32>,
}

impl BaselineFlow {
    /// Call it for each line of the input, with the status `values` that it would see.
    pub fn follow_command(&mut self, command: &Command, values: StatusValues) {
        let evaluate = |condition| values.evaluate_condition(condition);
        if self.exit_code.is_some() || discard_command(&mut self.skip_target, command, evaluate) {
            return;
        }
        match command {
            Command::If(condition, then) if evaluate(*condition) => self.follow_command(then, values),
            Command::Quit(status) => self.exit_code = Some(values.get_value(status.unwrap_or(Status::ErrorLevel))),
            _ => self.skip_target = values.find_skip_target(command),
        }
    }
}
