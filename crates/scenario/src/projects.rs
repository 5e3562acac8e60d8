//! The projects of an ETL job, and the edits that keep a simulation on its project.

use serde_json::{Value, json};

use crate::{Edit, KeyPath, Result, ScenarioError, Segment, parse_document, path, text};

pub fn list_item_paths(keys: &Value, list_path: KeyPath) -> impl Iterator<Item = KeyPath> + use<> {
    let length = list_path.find_in(keys).and_then(Value::as_array).map_or(0, Vec::len);
    (0..length).map(move |index| list_path.child(index))
}

/// The path and the name of each project of a step. One without a `name` is named after its position.
pub fn list_projects(keys: &Value, step_path: &KeyPath) -> Vec<(KeyPath, String)> {
    let groups = list_item_paths(keys, step_path.child("group"));
    let paths = groups.flat_map(|group| list_item_paths(keys, group.child("project")));
    let add_name = |(index, path): (usize, KeyPath)| {
        let name = path.child("name").find_in(keys).and_then(Value::as_str).filter(|name| !name.is_empty());
        (path, name.map_or_else(|| format!("project {}", index + 1), str::to_owned))
    };
    paths.enumerate().map(add_name).collect()
}

/// The edits that start simulating the project at `project_path`, which is renamed if an earlier one has its name.
pub fn start_simulation(keys: &Value, project_path: &KeyPath) -> Vec<Edit> {
    let step_path = KeyPath(project_path.0.iter().take(2).cloned().collect());
    let projects = list_projects(keys, &step_path);
    let Some(index) = projects.iter().position(|(path, _)| path == project_path) else { return Vec::new() };
    let mut name = projects[index].1.clone();
    let mut edits = Vec::new();
    if projects[..index].iter().any(|(_, other)| *other == name) {
        let mut candidates = (2..).map(|suffix| format!("{name}_{suffix}"));
        let unused = candidates.find(|candidate| projects.iter().all(|(_, other)| other != candidate));
        name = unused.expect("there are more suffixes than projects");
        edits.push(Edit::set(project_path.child("name"), name.as_str()));
    }
    edits.push(Edit::set(step_path.child("simulation"), json!({ "project": name })));
    edits
}

/// The edits that keep a simulation on its project after `edit` has turned `previous_keys` into `text`.
///
/// The simulation ends if its project was removed. It is an error if another project would take the simulation over.
pub fn update_simulation(previous_keys: &Value, edit: &Edit, text: &str) -> Result<Vec<Edit>> {
    let step_path = KeyPath(edit.path.0.iter().take(2).cloned().collect());
    let name_path = step_path.join(&path!["simulation", "project"]);
    let simulated_name = name_path.find_in(previous_keys).and_then(Value::as_str);
    let Some(simulated_name) = simulated_name.filter(|_| edit.path.starts_with(&step_path.child("group"))) else {
        return Ok(Vec::new());
    };
    let previous_projects = list_projects(previous_keys, &step_path);
    let Some(mut index) = previous_projects.iter().position(|(_, name)| name == simulated_name) else {
        return Ok(Vec::new());
    };
    let project_path = &previous_projects[index].0;
    if project_path.starts_with(&edit.path) && edit.value.is_null() {
        return Ok(vec![Edit::remove(step_path.child("simulation"))]);
    }
    let projects = list_projects(&parse_document(text)?, &step_path);
    let list_indexes = |path: &KeyPath| {
        let get_index = |segment: &_| if let Segment::Index(index) = segment { Some(*index) } else { None };
        path.0.iter().filter_map(get_index).collect::<Vec<_>>()
    };
    if list_indexes(&edit.path) < list_indexes(project_path) {
        index = (index + projects.len()).saturating_sub(previous_projects.len());
    }
    let Some((_, name)) = projects.get(index) else { return Ok(Vec::new()) };
    if projects[..index].iter().any(|(_, other)| other == name) {
        let name = text::truncate_for_display(name);
        return Err(ScenarioError::new(format!(
            "Two projects cannot both be named `{name}` while one of them is simulated."
        )));
    }
    Ok(Vec::from_iter((name != simulated_name).then(|| Edit::set(name_path, name.as_str()))))
}
