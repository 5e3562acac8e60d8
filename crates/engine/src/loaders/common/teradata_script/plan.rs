//! The first pass over a script.

use std::cell::RefCell;
use std::collections::BTreeMap;

use dryload_scenario::Variables;

use super::{Action, Environment, JobStatus, Program, Task};
use crate::loaders::common::teradata_load::{BulkTask, Import, StreamTask};
use crate::loaders::{ScriptFile, StepOperation};
use crate::{Result, path};

#[derive(Debug, Default)]
pub(super) struct Plan {
    pub operations: Vec<StepOperation>,
    pub variables: Variables,
    /// By path, the result of reading each included file.
    pub includes: BTreeMap<String, Result<ScriptFile>>,
    /// The diagram shows it until a task has started.
    pub first_bulk_task: Option<BulkTask>,
    pub stream_tasks: Vec<StreamTask>,
}

impl Plan {
    pub fn new<P: Program>(environment: &Environment<'_>) -> Result<Self> {
        let includes = RefCell::new(BTreeMap::new());
        let read_include = |path: &str| {
            includes.borrow_mut().entry(path.to_owned()).or_insert_with(|| (environment.read_include)(path)).clone()
        };
        let mut plan = Self { variables: environment.variables.clone(), ..Self::default() };
        let environment = Environment { read_include: &read_include, ..*environment };
        let mut interpreter = P::create_interpreter(&environment);
        let status = JobStatus { is_planning: true, ..JobStatus::default() };
        while let Some(instruction) = interpreter.read_instruction(&status)? {
            plan.add_action(instruction.action);
        }
        Ok(Self { includes: includes.take(), ..plan })
    }

    fn add_action(&mut self, action: Action) {
        let statements = match action {
            Action::PartlyChecked(_, action) => return self.add_action(*action),
            Action::Sql(statements) => statements,
            Action::Task(task) => {
                self.operations.extend(task.get_imports().iter().flat_map(Import::iter_operations));
                match *task {
                    Task::Delete(statements) => statements,
                    Task::Bulk(task) => {
                        self.first_bulk_task.get_or_insert(task);
                        return;
                    }
                    Task::Stream(task) => return self.stream_tasks.push(task),
                }
            }
            _ => return,
        };
        self.operations.push(StepOperation::Sql { key: path!["script"], statements });
    }

    /// Whether planning found each file of `task`, and how it is read. It did not if they depend on a result.
    pub fn includes_task(&self, task: &Task) -> bool {
        task.get_imports().iter().flat_map(Import::iter_operations).all(|operation| {
            let mut planned_specs = self.operations.iter().filter_map(StepOperation::as_load_spec);
            operation
                .as_load_spec()
                .is_none_or(|spec| planned_specs.any(|other| other.source == spec.source && other.input == spec.input))
        })
    }
}
