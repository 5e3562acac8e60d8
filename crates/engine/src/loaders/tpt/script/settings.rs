//! The keys of a step that runs a TPT job script.

use std::cell::OnceCell;

use dryload_scenario::{Variables, parse_variable_file};
use schemars::JsonSchema;
use serde::Deserialize;

use super::compile::compile_job;
use super::job::Job;
use super::syntax::Environment;
use crate::loaders::common::teradata_client::ClientOs;
use crate::loaders::{ScriptContext, ScriptFile};
use crate::{Result, ScenarioError, path};

#[derive(Debug, Deserialize, JsonSchema)]
pub(super) struct Script {
    /// The job script. It finds a source by the last part of its path.
    script: Option<String>,
    /// A file that holds the job script.
    #[expect(dead_code, reason = "the scenario reader replaces it with `script`")]
    script_file: Option<String>,
    /// A job variables file, as tbuild's -v takes. `[variables]` overrides it, and it overrides the script's SET.
    variable_file: Option<String>,
    /// The system that tbuild runs on. By default Windows if a path has a drive letter, and otherwise unknown.
    #[schemars(title = "Client system")]
    client_os: Option<ClientOs>,
    /// Starts at the first step although an earlier run has failed, as after twbrmcp.
    #[serde(default)]
    pub remove_checkpoint: bool,
    #[serde(skip)]
    pub job: OnceCell<Result<Job>>,
}

impl Script {
    pub fn compile(&self, context: &ScriptContext<'_>) -> Result<Job> {
        let script = self.script.as_deref().ok_or_else(|| ScenarioError::new("`script` must be text."))?;
        let file_variables = self.read_variable_file(context);
        let environment = Environment {
            variables: &[context.variables, &file_variables?],
            read_include: context.read_include,
            list_matching_files: context.list_matching_files,
        };
        compile_job(script, &environment, self.client_os).map_err(|error| error.with_path_prefix(&path!["script"]))
    }

    fn read_variable_file(&self, context: &ScriptContext<'_>) -> Result<Variables> {
        let Some(name) = &self.variable_file else { return Ok(Variables::default()) };
        let key = path!["variable_file"];
        let file = (context.read_include)(name).map_err(|error| error.with_path_prefix(&key))?;
        let assignments = parse_variable_file(&file.text).ok_or_else(|| {
            ScenarioError::with_path(key, format!("`{name}` is not a list of assignments such as `Name = 'value'`."))
        })?;
        Ok(Variables(assignments.into_iter().collect()))
    }

    /// A script without a context has no variables, and each file that it includes is empty.
    pub fn get_job(&self) -> Result<&Job> {
        let read_include = |path: &str| Ok(ScriptFile::from_typed_text(path.into(), String::new()));
        let context = ScriptContext::from_include_reader(&read_include);
        self.job.get_or_init(|| self.compile(&context)).as_ref().map_err(Clone::clone)
    }
}
