//! The keys of a Sybase ETL step: a job, with its groups, projects and components.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::loaders::common::default_true;
use crate::trace::Operation;

#[derive(Debug, Deserialize, JsonSchema)]
pub(super) struct Job {
    /// Holds all work until the job ends, then commits or rolls it back as one.
    #[serde(default)]
    pub propagate_rollback: bool,
    /// Off, every component of the job commits each record.
    #[serde(default = "default_true")]
    pub transactional: bool,
    /// The groups of projects. After a critical project fails, no later group runs.
    pub group: Vec<Group>,
    /// Steps through one project by hand, in place of running the job.
    pub simulation: Option<Simulation>,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub(super) struct Group {
    /// The job component that gathers the projects. Both have the same transaction options.
    #[serde(default)]
    #[schemars(extend("default" = "multi_project"))]
    pub kind: GroupKind,
    /// Commits the group's projects as soon as they succeed, whatever comes later.
    #[serde(default)]
    pub commit_intermediate_work: bool,
    /// Holds the group's work until its end, and undoes it all if a critical project fails.
    #[serde(default)]
    pub propagate_rollback: bool,
    /// The projects, which run in order.
    pub project: Vec<Project>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum GroupKind {
    /// One component that runs several projects.
    #[default]
    MultiProject,
    /// Waits for the projects that lead to it.
    Synchronizer,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub(super) struct Project {
    /// What the log calls it.
    #[serde(default)]
    pub name: String,
    /// A failure also undoes the project's earlier components.
    #[serde(default)]
    pub propagate_rollback: bool,
    /// Its failure fails the job.
    #[serde(default = "default_true")]
    pub critical: bool,
    /// A bad record is rejected, and the component continues.
    #[serde(default)]
    pub continue_on_write_errors: bool,
    /// Its components use one connection, so that they can write the same table.
    #[serde(default)]
    pub shared_connection: bool,
    /// Off, every component of the project commits each record.
    #[serde(default = "default_true")]
    pub transactional: bool,
    /// The components, which run in order.
    pub components: Vec<Component>,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub(super) struct Component {
    /// The name of the source to read.
    pub source: String,
    /// The table to write.
    pub table: Option<String>,
    /// Instead of a table: the file of a Text Data Sink.
    pub text_file: Option<String>,
    /// What each record does to the table.
    #[serde(default)]
    #[schemars(extend("default" = "insert"))]
    pub operation: Operation,
    /// Sends the whole source as one LOAD TABLE.
    #[serde(default)]
    #[schemars(title = "Load Table")]
    pub load_table: bool,
    /// Off, it commits each record, and no rollback undoes them.
    #[serde(default = "default_true")]
    pub transactional: bool,
    /// Runs as the component starts. DDL in it commits the connection's open work.
    #[schemars(title = "Pre-SQL")]
    pub pre_sql: Option<String>,
    /// Runs after the project's last component, unless the project failed.
    #[schemars(title = "Post-SQL")]
    pub post_sql: Option<String>,
    /// The source's own pre-SQL, which runs before the target's.
    #[schemars(title = "Source's pre-SQL")]
    pub source_pre_sql: Option<String>,
    /// The source's own post-SQL, which runs before the target's.
    #[schemars(title = "Source's post-SQL")]
    pub source_post_sql: Option<String>,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub(super) struct Simulation {
    /// The name of the project to step through.
    pub project: String,
    /// What was done by hand, in order.
    #[serde(default)]
    #[schemars(length(max = 100))]
    pub actions: Vec<ManualAction>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum ManualAction {
    /// Runs the next component.
    Step,
    /// Commits all that is pending.
    Commit,
    /// Rolls back all that is pending.
    RollBack,
    /// Runs the post-SQL and commits.
    EndAsSuccess,
    /// Rolls back.
    EndAsFailure,
    /// Rolls back, closes the connections, which drops their temporary tables, and returns to the first component.
    Reset,
}
