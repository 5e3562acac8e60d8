//! The files of a job, each with what it was taken for. A row expands to the control that changes that.

use std::collections::BTreeMap;

use dryload_protocol::job::{FileRole, JobChange, JobFile, JobManifest};
use dryload_protocol::view::Location;
use dryload_scenario::list_requested_files;
use dryload_scenario::path;
use dryload_scenario::text::{format_count, format_thousands, get_file_name};
use yew::prelude::*;

use super::make_change_dispatcher;
use super::prompt::list_missing_files;
use crate::browser::files::{self, Purpose};
use crate::components::{FilePicker, Select, TextInput};
use crate::descriptors::get_descriptors;
use crate::state::{Action, StateHandle, use_page_state};

/// Up to this many files, there is no filter.
const MAX_PLAIN_FILE_COUNT: usize = 15;
/// Bounds the size of the DOM. The filter finds the others.
const MAX_LISTED_COUNT: usize = 400;

/// Lists the missing files, those of the manifest, and those that only the scenario names, such as a dropped export.
/// Each has whether it is missing.
fn list_rows(state: &StateHandle, job: &JobManifest) -> Vec<(JobFile, bool)> {
    let missing_paths = list_missing_files(state, job);
    let steps = state.document.get_list(&path!["step"]);
    let scripts = steps.iter().filter_map(|step| Some((step["origin"]["file"].as_str()?, false)));
    let other_paths = list_requested_files(&state.document.keys).chain(missing_paths.iter().copied());
    let mut files = job.inputs.clone();
    for (path, has_records) in scripts.chain(other_paths.map(|path| (path, true))) {
        if files.iter().all(|file| file.path != path) {
            let description = if has_records { "data" } else { "script" }.into();
            files.push(JobFile { path: path.into(), description, is_used: true, has_records, ..JobFile::default() });
        }
    }
    let mut rows = Vec::from_iter(files.into_iter().map(|file| {
        let is_missing = missing_paths.contains(file.path.as_str());
        (file, is_missing)
    }));
    rows.sort_by_key(|(file, is_missing)| (!is_missing, !file.is_used));
    rows
}

#[component]
pub fn FileList() -> Html {
    let state = use_page_state();
    let filter = use_state_eq(String::new);
    let selected_path = use_state_eq(|| None::<String>);
    let Some(job) = &state.document.job else { return Html::default() };
    let mut rows = list_rows(&state, job);
    let file_count = rows.len();
    let mut name_counts = BTreeMap::<String, u32>::new();
    rows.iter().for_each(|(file, _)| *name_counts.entry(get_file_name(&file.path).to_owned()).or_default() += 1);
    let query = filter.trim().to_lowercase();
    rows.retain(|(file, _)| format!("{} {}", file.path, file.description).to_lowercase().contains(&query));
    let render_row = |(file, is_missing): &(JobFile, bool)| {
        let is_selected = selected_path.as_ref() == Some(&file.path);
        let is_script = file.is_used && !file.has_records && !is_missing;
        let setter = selected_path.setter();
        let dispatcher = state.dispatcher();
        let path = file.path.clone();
        let onclick = move |_| {
            setter.set((!is_selected).then(|| path.clone()));
            if is_script && !is_selected {
                dispatcher.dispatch(Action::ShowScript(Location { file: Some(path.clone()), position: None }));
            }
        };
        let (class, summary) = match (is_missing, file.is_used) {
            (true, _) => ("missing", "missing"),
            (false, true) => ("", file.description.split(", ").next().unwrap_or_default()),
            // What an incomplete job reads is not yet known.
            (false, false) if file.has_records && file.role.is_none() && !job.is_complete() => ("", "data"),
            (false, false) => ("unused", "not used"),
        };
        let name = Some(get_file_name(&file.path)).filter(|name| name_counts[*name] == 1).unwrap_or(&file.path);
        html! {
            <li key={file.path.as_str()} {class}>
                <button aria-expanded={is_selected.to_string()} title={file.path.clone()} {onclick}>
                    <span><bdi>{ name }</bdi></span><small>{ summary }</small>
                </button>
                if is_selected { { render_details(&state, job, file, *is_missing) } }
            </li>
        }
    };
    let picker_state = state.clone();
    let filter_setter = filter.setter();
    html! {
        <div class="file-list">
            <div class="titled">
                <h2>{ format_count(file_count as u64, "file") }</h2>
                if file_count > MAX_PLAIN_FILE_COUNT {
                    <TextInput label="Filter the files" placeholder="Filter" value={(*filter).clone()} on_input={move |text| filter_setter.set(text)} />
                }
                if !job.inputs.is_empty() {
                    <FilePicker label="Add…" on_pick={move |file_list| files::import_files(&picker_state, file_list, Purpose::OpenJob)} />
                }
            </div>
            <ul aria-label="Files">{ for rows.iter().take(MAX_LISTED_COUNT).map(render_row) }</ul>
            if rows.len() > MAX_LISTED_COUNT {
                <p class="help">{ format!("Filter to find the other {}.", format_thousands((rows.len() - MAX_LISTED_COUNT) as u64)) }</p>
            }
        </div>
    }
}

fn render_details(state: &StateHandle, job: &JobManifest, file: &JobFile, is_missing: bool) -> Html {
    let purpose =
        if job.missing_files.contains(&file.path) { Purpose::Source(file.path.clone()) } else { Purpose::OpenJob };
    let picker_state = state.clone();
    html! {
        <div class="file-details">
            if file.path.contains('/') { <code>{ &file.path }</code> }
            if is_missing {
                <FilePicker label="Choose this file…" on_pick={move |file_list| files::import_files(&picker_state, file_list, purpose.clone())} />
            } else {
                <p class="help">{ if file.is_used { "" } else { "Not used: " } }{ &file.description }</p>
            }
            if job.find_file(&file.path).is_some() { { render_role_select(state, job, file) } }
        </div>
    }
}

fn render_role_select(state: &StateHandle, job: &JobManifest, file: &JobFile) -> Html {
    let build_option =
        |role: Option<FileRole>, label: &str| (serde_json::to_string(&role).unwrap_or_default(), label.to_owned());
    let options = vec![
        build_option(None, "As detected"),
        build_option(Some(FileRole::Unused), "Not used"),
        build_option(Some(FileRole::Sql), "SQL"),
        build_option(Some(FileRole::Data), "Data"),
    ];
    let (chosen_table, chosen_file) = match &file.role {
        Some(FileRole::Table(name)) => (Some(name), None),
        Some(FileRole::Substitute(name)) => (None, Some(name)),
        _ => (None, None),
    };
    let other_tables = state.run.iter_table_names().filter(|name| Some(*name) != chosen_table);
    let tables = chosen_table
        .into_iter()
        .chain(other_tables)
        .map(|name| build_option(Some(FileRole::Table(name.clone())), name));
    let missing_files = chosen_file
        .into_iter()
        .chain(&job.missing_files)
        .map(|name| build_option(Some(FileRole::Substitute(name.clone())), name));
    let loaders = get_descriptors().loaders.iter().filter(|loader| loader.script_variant.is_some());
    let scripts = loaders.map(|loader| build_option(Some(FileRole::Script(loader.name.clone())), &loader.label));
    let mut groups: Vec<(String, Vec<_>)> = vec![
        ("In place of".into(), missing_files.collect()),
        ("A script for".into(), scripts.collect()),
        ("Data for".into(), tables.collect()),
    ];
    groups.retain(|(_, options)| !options.is_empty());
    let path = file.path.clone();
    let on_change = make_change_dispatcher(state, move |role: String| JobChange::SetRole {
        path: path.clone(),
        role: serde_json::from_str(&role).unwrap_or_default(),
    });
    let (value, _) = build_option(file.role.clone(), "");
    html! { <div class="field-head"><label for="file-role">{ "Use as" }</label><Select id="file-role" {options} {groups} {value} {on_change} /></div> }
}
