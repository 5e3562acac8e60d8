//! The steps of one script or shell wrapper that is dropped on the page, where a script's text goes into the scenario.

use dryload_scenario::Variables;
use serde_json::{Value, json};

use super::classify::{Content, recognize_content};
use super::files::{FileFinder, FileStore};
use super::shell::read_wrapper;
use crate::runner::Engine;
use crate::{Result, ScenarioError, text};

#[derive(Default)]
pub(crate) struct InlineSteps {
    pub steps: Vec<Value>,
    /// Entries for the scenario's `unchecked`.
    pub unchecked: Vec<Value>,
    pub notes: Vec<String>,
}

struct EmptyStore;

impl FileStore for EmptyStore {
    fn read_prefix(&self, path: &str, _: usize) -> Result<Vec<u8>> {
        Err(ScenarioError::new(format!("The file `{path}` has not been supplied.")))
    }

    fn list_file_names(&self, _: &str) -> Option<Vec<String>> {
        None
    }

    fn register_file(&self, _: &mut Engine, path: &str) -> Result<()> {
        self.read_prefix(path, 0).map(drop)
    }
}

/// Returns no step unless the file `name`, whose content is `text`, is a script or a wrapper.
pub(crate) fn build_inline_steps(name: &str, text: &str, variables: &Variables) -> Result<InlineSteps> {
    let wrapper = match recognize_content(name, text.as_bytes(), None) {
        Content::ShellScript => read_wrapper(name, text, variables, &FileFinder::new(&EmptyStore, Vec::new()))?,
        Content::Script(tool) => {
            return Ok(InlineSteps { steps: vec![json!({ "tool": tool.name, "script": text })], ..Default::default() });
        }
        _ => return Ok(InlineSteps::default()),
    };
    let mut notes = vec![format!("Each here-document of `{name}` that a loader reads became a step.")];
    if !wrapper.missing_files.is_empty() {
        let names = text::join_list(wrapper.missing_files.iter().map(|name| format!("`{name}`")), "and");
        notes.push(format!("It also runs {names}, to be dropped without it."));
    }
    // The page reorders steps, so an item that depends on a step's number is left out. A failed step fails the run anyway.
    let items = wrapper.unchecked.iter().filter(|item| item.if_step_fails.is_none());
    let unchecked = items.map(|item| json!({ "reason": item.reason, "file": item.file, "line": item.line })).collect();
    Ok(InlineSteps { steps: wrapper.steps.into_iter().map(|step| step.keys).collect(), unchecked, notes })
}
