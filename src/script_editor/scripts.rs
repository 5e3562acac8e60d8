//! The scripts of a scenario, and the edits that change one.

use dryload_scenario::{Edit, KeyPath, path};
use serde_json::{Value, json};

#[derive(Clone, PartialEq)]
pub struct Script {
    /// The key that has its text, or that gets it with the first edit. `None` if it cannot be edited.
    pub path: Option<KeyPath>,
    pub step: Option<usize>,
    pub file: Option<String>,
    /// The line of `file` on which it starts.
    pub first_line: u32,
    /// `None` if it has to be read from `file`.
    pub text: Option<String>,
}

impl Script {
    /// A file that no step runs by itself: an included script, or data.
    pub fn from_file(file: &str) -> Self {
        Self { path: None, step: None, file: Some(file.to_owned()), first_line: 1, text: None }
    }

    pub fn format_label(&self) -> String {
        match (&self.file, self.step) {
            (Some(file), _) if self.first_line > 1 => format!("{file}, from line {}", self.first_line),
            (Some(file), _) => file.clone(),
            (None, Some(step)) => format!("Step {}", step + 1),
            (None, None) => "Tables".into(),
        }
    }

    /// Returns the edits that make `text` its content. A script that was read from its file moves into the scenario.
    pub fn build_edits(&self, text: String) -> Vec<Edit> {
        let mut edits = Vec::from_iter(self.path.clone().map(|path| Edit::set(path, text)));
        match (self.step, &self.text) {
            (_, Some(_)) => {}
            (Some(step), None) => edits.extend([
                Edit::remove(path!["step", step, "script_file"]),
                Edit::set(path!["step", step, "origin"], json!({ "file": self.file, "line": 1 })),
            ]),
            (None, None) => edits.push(Edit::remove(path!["setup_file"])),
        }
        edits
    }
}

/// Lists the setup and then each step's script or SQL. A file that several steps run is listed for each.
pub fn list_scripts(keys: &Value) -> Vec<Script> {
    let get_text = |value: &Value| value.as_str().map(str::to_owned);
    let setup = Script {
        path: Some(path!["setup"]),
        step: None,
        file: get_text(&keys["setup_file"]),
        first_line: 1,
        text: get_text(&keys["setup"]),
    };
    let steps = keys["step"].as_array().into_iter().flatten().enumerate().map(|(index, step)| {
        let key = if step["sql"].is_string() { "sql" } else { "script" };
        Script {
            path: Some(path!["step", index, key]),
            step: Some(index),
            file: get_text(&step["script_file"]).or_else(|| get_text(&step["origin"]["file"])),
            first_line: step["origin"]["line"].as_u64().map_or(1, |line| line as u32),
            text: get_text(&step[key]),
        }
    });
    [setup].into_iter().chain(steps).filter(|script| script.text.is_some() || script.file.is_some()).collect()
}
