//! Flattens a job into its projects, SQL and loads, and validates it.

use super::DIALECT;
use super::settings::{Component, Job, Project, Simulation};
use crate::dialect::Dialect;
use crate::loaders::StepOperation;
use crate::session::LoadSpec;
use crate::trace::Operation;
use crate::{Edit, KeyPath, Result, ScenarioError, path, text};

/// Far more than a diagram can show, and few enough that no index in the trace overflows.
const MAX_COMPONENT_COUNT: usize = 500;

/// A project with its position in the job.
#[derive(Clone)]
pub(super) struct ProjectRef<'a> {
    pub settings: &'a Project,
    pub group_index: usize,
    pub key: KeyPath,
    /// The index of its first component among all components of the job.
    pub first_component_index: usize,
    pub name: String,
}

/// When a component's SQL runs.
#[derive(Clone, Copy)]
pub(super) enum SqlPhase {
    Pre,
    Post,
}

impl Job {
    pub(super) fn list_projects(&self) -> Vec<ProjectRef<'_>> {
        let mut projects = Vec::new();
        let mut first_component_index = 0;
        for (group_index, group) in self.group.iter().enumerate() {
            for (index, settings) in group.project.iter().enumerate() {
                let name = if settings.name.is_empty() {
                    format!("project {}", projects.len() + 1)
                } else {
                    settings.name.clone()
                };
                let key = path!["group", group_index, "project", index];
                projects.push(ProjectRef { settings, group_index, key, first_component_index, name });
                first_component_index += settings.components.len();
            }
        }
        projects
    }

    pub(super) fn count_components(&self) -> usize {
        self.group.iter().flat_map(|group| &group.project).map(|project| project.components.len()).sum()
    }

    pub(super) fn list_operations(&self, dialect: Dialect) -> Result<Vec<StepOperation>> {
        let component_count = self.count_components();
        if component_count > MAX_COMPONENT_COUNT {
            let message =
                format!("A job can have at most {MAX_COMPONENT_COUNT} components. This one has {component_count}.");
            return Err(ScenarioError::with_path(path!["group"], message));
        }
        let projects = self.list_projects();
        if let Some(Simulation { project: name, .. }) = &self.simulation
            && projects.iter().all(|project| project.name != *name)
        {
            let suggestion = text::format_suggestion(name, projects.iter().map(|project| project.name.as_str()));
            let error = ScenarioError::with_path(
                path!["simulation", "project"],
                format!("The job has no project `{name}`.{suggestion}"),
            );
            return Err(error.with_fix("Leave the simulation", Edit::remove(path!["simulation"])));
        }
        let parse_sql = |(key, text): (KeyPath, &String)| StepOperation::parse_sql(key, text, dialect);
        let mut operations = Vec::new();
        for project in &projects {
            for (key, component) in project.iter_components() {
                component.check_settings().map_err(|error| error.with_path_prefix(&key))?;
                operations.extend(component.list_sql(&key, SqlPhase::Pre).into_iter().map(parse_sql));
                operations.push(Ok(StepOperation::Load(component.build_load_spec(&key))));
            }
            for (key, component) in project.iter_components() {
                operations.extend(component.list_sql(&key, SqlPhase::Post).into_iter().map(parse_sql));
            }
        }
        operations.into_iter().collect()
    }
}

impl ProjectRef<'_> {
    /// Yields each component with its key path.
    pub fn iter_components(&self) -> impl Iterator<Item = (KeyPath, &Component)> {
        let components = self.settings.components.iter().enumerate();
        components.map(|(index, component)| (self.key.join(&path!["components", index]), component))
    }
}

impl Component {
    pub(super) fn build_load_spec(&self, key: &KeyPath) -> LoadSpec {
        let table = self.table.as_ref().or(self.text_file.as_ref()).cloned().unwrap_or_default();
        let spec = LoadSpec::new(self.source.clone(), table, self.operation, DIALECT.default_mode());
        LoadSpec { key: key.clone(), is_client_table: self.text_file.is_some(), ..spec }
    }

    /// Lists the SQL texts of `phase` with their key paths, in execution order.
    pub(super) fn list_sql(&self, key: &KeyPath, phase: SqlPhase) -> Vec<(KeyPath, &String)> {
        let texts = match phase {
            SqlPhase::Pre => [("source_pre_sql", &self.source_pre_sql), ("pre_sql", &self.pre_sql)],
            SqlPhase::Post => [("source_post_sql", &self.source_post_sql), ("post_sql", &self.post_sql)],
        };
        texts.into_iter().filter_map(|(name, text)| Some((key.child(name), text.as_ref()?))).collect()
    }

    fn check_settings(&self) -> Result<()> {
        if self.table.is_some() == self.text_file.is_some() {
            return Err(ScenarioError::new("A component needs exactly one of `table` and `text_file`."));
        }
        if self.operation != Operation::Insert && (self.load_table || self.text_file.is_some()) {
            return Err(ScenarioError::with_path(path!["operation"], "Load Table and the Text Data Sink only insert."));
        }
        Ok(())
    }
}
