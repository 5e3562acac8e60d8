//! `\if`, `\elif`, `\else`, `\endif` and `\q`.
//!
//! A condition that the parser knows selects the text that it parses. For any other it parses the branch, between a
//! `Branch` and a `Jump`. A variable that such a branch changes is unknown after the block.

use std::rc::Rc;

use super::{Frame, Parser};
use crate::loaders::psql::script::arguments::Arguments;
use crate::loaders::psql::script::program::{Command, ResultUse};
use crate::loaders::psql::script::variables::{Variables, format_boolean_error, parse_boolean};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum BranchState {
    Active,
    /// No branch is certain to have been taken, so a later one may be.
    Pending,
    /// An earlier branch was taken, or the whole block is inactive.
    Skipped,
}

pub(super) struct Conditional {
    state: BranchState,
    has_else: bool,
    /// The index of the current branch's `Branch`, and the variables before it.
    open_branch: Option<(usize, Variables)>,
    /// Each earlier branch that depends on the run: the indexes of its `Branch` and `Jump`, and its final variables.
    closed_branches: Vec<(usize, usize, Variables)>,
}

impl Frame {
    pub(super) fn is_active(&self) -> bool {
        self.conditionals.last().is_none_or(|conditional| conditional.state == BranchState::Active)
    }
}

impl Parser<'_> {
    /// `name` is `if`, `elif`, `else` or `endif`.
    pub(super) fn parse_conditional(&mut self, frame: &mut Frame, name: &str, arguments: &Arguments) {
        if name == "if" {
            let state = if frame.is_active() { BranchState::Pending } else { BranchState::Skipped };
            let conditional = Conditional { state, has_else: false, open_branch: None, closed_branches: Vec::new() };
            return self.begin_branch(frame, conditional, "if", arguments);
        }
        let Some(mut conditional) = frame.conditionals.pop_if(|open| name == "endif" || !open.has_else) else {
            let problem = if frame.conditionals.is_empty() { "no matching \\if" } else { "cannot occur after \\else" };
            return self.reject_command(frame, format!("\\{name}: {problem}"));
        };
        self.end_branch(frame, &mut conditional);
        match name {
            "elif" => {
                // `arguments` were expanded with the variables of the previous branch, which was not taken.
                let arguments = Arguments::split(&arguments.text, &self.variables);
                return self.begin_branch(frame, conditional, "elif", &arguments);
            }
            "else" => {
                let is_taken = conditional.state == BranchState::Pending;
                let state = if is_taken { BranchState::Active } else { BranchState::Skipped };
                frame.conditionals.push(Conditional { state, has_else: true, ..conditional });
            }
            _ => self.end_block(frame, conditional),
        }
        if frame.is_active() {
            self.warn_of_extra_arguments(frame, name, &arguments.values);
        }
    }

    fn begin_branch(
        &mut self,
        frame: &mut Frame,
        mut conditional: Conditional,
        name: &'static str,
        arguments: &Arguments,
    ) {
        let value = arguments.values.join(" ");
        match parse_boolean(&value) {
            _ if conditional.state == BranchState::Skipped => {}
            _ if arguments.is_unknown => {
                conditional.state = BranchState::Active;
                conditional.open_branch = Some((self.lines.len(), self.variables.clone()));
                let condition = arguments.text.clone();
                self.add_command(frame, Command::Branch { name, condition, next_index: 0, end_index: 0 });
                frame.splitter.mark_branch_boundary();
            }
            Some(true) => conditional.state = BranchState::Active,
            Some(false) => {}
            None => {
                let message = format_boolean_error(&value, &format!("\\{name} expression"));
                self.add_command(frame, Command::Warning(format!("error: {message}")));
            }
        }
        frame.conditionals.push(conditional);
    }

    fn end_branch(&mut self, frame: &mut Frame, conditional: &mut Conditional) {
        if let Some((branch_index, variables)) = conditional.open_branch.take() {
            let final_variables = std::mem::replace(&mut self.variables, variables);
            conditional.closed_branches.push((branch_index, self.lines.len(), final_variables));
            conditional.state = BranchState::Pending;
            self.add_command(frame, Command::Jump(0));
            frame.splitter.mark_branch_boundary();
        } else if conditional.state == BranchState::Active {
            conditional.state = BranchState::Skipped;
        }
    }

    fn end_block(&mut self, frame: &mut Frame, conditional: Conditional) {
        let block_end = self.lines.len();
        for (branch_index, jump_index, variables) in conditional.closed_branches {
            if let Command::Branch { next_index, end_index, .. } = self.get_command_mut(branch_index) {
                *next_index = jump_index + 1;
                *end_index = block_end;
            }
            self.resolve_jump(jump_index, &variables);
            frame.splitter.mark_branch_boundary();
        }
    }

    /// Points the jump at `index`, where the variables are `variables`, at the next command.
    fn resolve_jump(&mut self, index: usize, variables: &Variables) {
        self.last_jump_target = self.lines.len();
        *self.get_command_mut(index) = Command::Jump(self.lines.len());
        self.variables.merge(variables);
    }

    fn get_command_mut(&mut self, index: usize) -> &mut Command {
        &mut Rc::get_mut(&mut self.lines[index]).expect("only the interpreter shares a line").command
    }

    /// `\q` ends the current file. psql first sends what is left in the query buffer.
    pub(super) fn parse_quit(&mut self, frame: &mut Frame) {
        if let Some(query) = frame.splitter.take_query() {
            self.parse_query(frame, query, ResultUse::Print);
        }
        let depends_on_run = |open: &Conditional| open.open_branch.is_some() || !open.closed_branches.is_empty();
        if frame.conditionals.iter().any(depends_on_run) {
            frame.exits.push((self.lines.len(), self.variables.clone()));
            self.add_command(frame, Command::Jump(0));
        } else {
            frame.is_finished = true;
        }
    }

    pub(super) fn end_input(&mut self, frame: &mut Frame) {
        let has_open_block = !frame.conditionals.is_empty() && !frame.is_finished;
        while let Some(mut conditional) = frame.conditionals.pop() {
            self.end_branch(frame, &mut conditional);
            self.end_block(frame, conditional);
        }
        if has_open_block {
            self.reject_command(frame, "reached EOF without finding closing \\endif(s)".into());
        }
        for (jump_index, variables) in std::mem::take(&mut frame.exits) {
            self.resolve_jump(jump_index, &variables);
        }
    }
}
