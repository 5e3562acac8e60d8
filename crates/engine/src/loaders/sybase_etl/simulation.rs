//! The vendor's simulation mode: the user steps through one project, and commits or rolls back manually.
//! Despite its name, it writes real data.

use super::event::JobEvent;
use super::run::{Execution, JobOutcome};
use super::settings::{ManualAction, Simulation};
use crate::loaders::ComponentStatus;
use crate::session::{Disconnect, Interrupt, LogEvent};
use crate::trace::FailureCause;

impl Execution<'_, '_> {
    /// A simulation that is left open counts as succeeded.
    pub(super) fn run_simulation(&mut self, simulation: &Simulation) -> Result<JobOutcome, Interrupt> {
        let projects = self.job.list_projects();
        let project = projects
            .iter()
            .find(|project| project.name == simulation.project)
            .expect("`list_operations` checked that the project exists");
        let component_count = project.settings.components.len();
        self.server.execute(LogEvent(JobEvent::SimulationStarted { project: project.name.clone() }))?;
        let mut next_index = 0;
        let mut outcome = None;
        for &action in &simulation.actions {
            match action {
                ManualAction::Reset => {
                    self.roll_back_manually(JobEvent::SimulationReset)?;
                    (0..component_count).for_each(|index| {
                        self.set_status(project.first_component_index + index, ComponentStatus::NotRun)
                    });
                    self.server.execute(Disconnect)?;
                    self.connections.fill(None);
                    next_index = 0;
                    outcome = None;
                }
                _ if outcome.is_some() => {}
                ManualAction::Step if next_index == component_count => {}
                // No component runs after one that fails, as in a real run.
                ManualAction::Step => {
                    next_index =
                        if self.run_component(project, next_index)?.is_ok() { next_index + 1 } else { component_count }
                }
                ManualAction::Commit => self.commit_since(0)?,
                ManualAction::RollBack => self.roll_back_manually(JobEvent::ManualRollback)?,
                ManualAction::EndAsSuccess if self.run_post_sql(project, false)?.is_ok() => {
                    self.commit_since(0)?;
                    outcome = Some(JobOutcome::Succeeded);
                }
                ManualAction::EndAsSuccess | ManualAction::EndAsFailure => {
                    self.roll_back_manually(JobEvent::EndedAsFailure)?;
                    outcome = Some(JobOutcome::Failed);
                }
            }
        }
        if outcome.is_none() {
            self.server.mark_step_left_open();
        }
        Ok(outcome.unwrap_or(JobOutcome::Succeeded))
    }

    fn roll_back_manually(&mut self, event: JobEvent) -> Result<(), Interrupt> {
        self.server.execute(LogEvent(event))?;
        let failure = self.server.record_failure(FailureCause::ManualRollback);
        self.roll_back_since(0, failure, "the simulation")
    }
}
