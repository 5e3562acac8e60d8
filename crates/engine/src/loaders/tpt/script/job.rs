//! A compiled job: its steps, with every variable and attribute resolved.

use super::consumer::Consumer;
use super::reader::Reader;
use super::syntax::Location;
use crate::ScenarioError;
use crate::loaders::common::teradata_client::ClientOs;
use crate::sql::Statement;

#[derive(Debug, Default)]
pub struct Job {
    pub name: String,
    pub steps: Vec<JobStep>,
    /// The first error for which tbuild refuses the script, before any step runs.
    pub refusal: Option<(String, Location)>,
}

#[derive(Debug)]
pub struct JobStep {
    pub name: String,
    pub location: Location,
    /// One for each APPLY clause, or one for a step that is not simulated.
    pub tasks: Vec<Task>,
}

#[derive(Debug)]
pub struct Task {
    pub operator_name: String,
    /// The statements of the attributes WorkingDatabase and DateForm.
    pub session_setup: Vec<Statement>,
    pub work: Work,
}

#[derive(Debug)]
pub enum Work {
    Sql(SqlWork),
    Load(Box<LoadWork>),
    /// It is skipped for this cause, a clause without a period.
    Unchecked(String),
}

/// The work of the DDL operator, or the Update operator's delete task.
#[derive(Debug)]
pub struct SqlWork {
    pub requests: Vec<(Vec<Statement>, Location)>,
    /// The codes of the errors that do not end the job.
    pub ignored_codes: Vec<String>,
}

#[derive(Debug, Clone)]
pub struct LoadWork {
    pub consumer: Consumer,
    /// The operands of UNION ALL.
    pub readers: Vec<Reader>,
    pub client_os: Option<ClientOs>,
}

/// Why a step cannot run. A `String` is a clause without a period.
#[derive(Debug)]
pub enum Obstacle {
    /// It is not simulated.
    Unchecked(String),
    /// The real program ends the job with a user error.
    Refused(String),
    /// The scenario is invalid.
    Invalid(Box<ScenarioError>),
}

impl From<Box<ScenarioError>> for Obstacle {
    fn from(error: Box<ScenarioError>) -> Self {
        Self::Invalid(error)
    }
}

impl Job {
    pub fn iter_loads(&self) -> impl Iterator<Item = &LoadWork> {
        let tasks = self.steps.iter().flat_map(|step| &step.tasks);
        tasks.filter_map(|task| if let Work::Load(work) = &task.work { Some(&**work) } else { None })
    }
}
