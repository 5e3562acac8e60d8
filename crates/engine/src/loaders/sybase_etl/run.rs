//! Runs groups and projects, and decides at which level each transaction ends.

use super::event::JobEvent;
use super::plan::ProjectRef;
use super::settings::{GroupKind, Job};
use super::state::JobState;
use crate::loaders::ComponentStatus;
use crate::session::{CommitTogether, Interrupt, LogEvent, RollbackTogether, Server};
use crate::storage::ConnectionId;
use crate::trace::{FailureCause, FailureId};

/// The state of a running job.
pub(super) struct Execution<'a, 's> {
    pub job: &'a Job,
    pub server: &'a mut Server<'s>,
    /// The components whose work is not yet committed, oldest first.
    pub uncommitted: Vec<UncommittedComponent>,
    /// Each component's connection, once it has one.
    pub connections: Vec<Option<ConnectionId>>,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct UncommittedComponent {
    pub component_index: usize,
    pub connection: ConnectionId,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum JobOutcome {
    Succeeded,
    Failed,
}

/// The result of a project, a component or its SQL. `Err` holds the failure that ended it.
pub(super) type TaskResult = Result<(), FailureId>;

impl<'a, 's> Execution<'a, 's> {
    pub fn new(job: &'a Job, server: &'a mut Server<'s>) -> Self {
        Self { job, server, uncommitted: Vec::new(), connections: vec![None; job.count_components()] }
    }

    pub fn set_status(&mut self, component_index: usize, status: ComponentStatus) {
        let step = self.server.get_step_index();
        self.server.get_loader_state_mut::<JobState>().statuses.insert((step, component_index), status);
    }

    pub fn run_job(&mut self) -> Result<JobOutcome, Interrupt> {
        let job = self.job;
        let projects = self.job.list_projects();
        for (index, group) in job.group.iter().enumerate() {
            let kind = if group.kind == GroupKind::Synchronizer { "Synchronizer" } else { "Multi-Project" };
            self.server.execute(LogEvent(JobEvent::GroupStarted { kind, number: index + 1 }))?;
            let group_start_index = self.uncommitted.len();
            let mut critical_failure = None;
            for project in projects.iter().filter(|project| project.group_index == index) {
                let Err(failure) = self.run_project(project, job.propagate_rollback || group.propagate_rollback)?
                else {
                    continue;
                };
                if matches!(
                    self.server.trace().get_failure(failure).cause,
                    FailureCause::Stopped | FailureCause::LostReply
                ) {
                    self.roll_back_since(0, failure, "the job")?;
                    return Ok(JobOutcome::Failed);
                }
                critical_failure = critical_failure.or(project.settings.critical.then_some(failure));
            }
            if let Some(failure) = critical_failure {
                self.roll_back_since(0, failure, if job.propagate_rollback { "the job" } else { "the group" })?;
                return Ok(JobOutcome::Failed);
            }
            if group.commit_intermediate_work || !job.propagate_rollback {
                self.commit_since(group_start_index)?;
            }
        }
        self.commit_since(0)?;
        Ok(JobOutcome::Succeeded)
    }

    /// `is_commit_deferred` is true if the group or the job commits the project's work.
    fn run_project(&mut self, project: &ProjectRef<'_>, is_commit_deferred: bool) -> Result<TaskResult, Interrupt> {
        self.server.execute(LogEvent(JobEvent::ProjectStarted { project: project.name.clone() }))?;
        let start_index = self.uncommitted.len();
        let defers_component_commits = is_commit_deferred || project.settings.propagate_rollback;
        let mut outcome = Ok(());
        for index in 0..project.settings.components.len() {
            outcome = self.run_component(project, index)?;
            if outcome.is_err() {
                break;
            }
            if !defers_component_commits {
                self.commit_since(start_index)?;
            }
        }
        if outcome.is_ok() {
            outcome = self.run_post_sql(project, !defers_component_commits)?;
        }
        match outcome {
            Ok(()) if is_commit_deferred => {}
            Ok(()) => self.commit_since(start_index)?,
            Err(failure) => {
                self.roll_back_since(start_index, failure, &project.name)?;
                self.server.execute(LogEvent(JobEvent::ProjectFailed { project: project.name.clone() }))?;
            }
        }
        Ok(outcome)
    }

    /// Removes the `uncommitted` components from `start_index` on, gives them `status`, and returns their connections.
    fn pop_uncommitted(&mut self, start_index: usize, status: ComponentStatus) -> Vec<ConnectionId> {
        let entries = self.uncommitted.split_off(start_index.min(self.uncommitted.len()));
        entries.iter().for_each(|entry| self.set_status(entry.component_index, status));
        entries.into_iter().map(|entry| entry.connection).collect()
    }

    /// Commits the `uncommitted` components from `start_index` on, as one distributed transaction.
    pub fn commit_since(&mut self, start_index: usize) -> Result<(), Interrupt> {
        if self.uncommitted.len() > start_index {
            self.server.execute(CommitTogether(&Vec::from_iter(
                self.uncommitted[start_index..].iter().map(|entry| entry.connection),
            )))?;
            self.pop_uncommitted(start_index, ComponentStatus::Committed);
        }
        Ok(())
    }

    /// Rolls back the `uncommitted` components from `start_index` on. `scope` names their owner in the log.
    pub fn roll_back_since(&mut self, start_index: usize, failure: FailureId, scope: &str) -> Result<(), Interrupt> {
        if self.uncommitted.len() > start_index {
            self.server.execute(LogEvent(JobEvent::RollingBack { scope: scope.into() }))?;
            let connections = self.pop_uncommitted(start_index, ComponentStatus::Undone);
            self.server.execute(RollbackTogether(&connections, failure))?;
        }
        Ok(())
    }

    /// Records that DDL, a deadlock or a non-transactional component has ended the transaction on `connection`.
    pub fn record_transaction_end(&mut self, connection: ConnectionId, status: ComponentStatus) {
        for entry in Vec::from_iter(self.uncommitted.extract_if(.., |entry| entry.connection == connection)) {
            self.set_status(entry.component_index, status);
        }
    }
}
