//! Asks for what a job lacks: its database, files or variables. It stands in place of the verdict.

use std::collections::BTreeSet;

use dryload_protocol::job::{JobChange, JobManifest};
use dryload_scenario::text::{format_count, get_file_name, join_list, select_plural};
use yew::prelude::*;

use super::make_change_dispatcher;
use super::options::{VariableForm, list_databases};
use crate::browser::files::{self, Purpose};
use crate::components::{FilePicker, render_inline_code};
use crate::state::StateHandle;

/// The file list names the others.
const MAX_NAMED_FILE_COUNT: usize = 4;

/// Returns `None` if nothing is missing.
pub fn render_prompt(state: &StateHandle, job: &JobManifest) -> Option<Html> {
    if job.needs_tool {
        return Some(render_database_prompt(state, job));
    }
    if let Some(message) = &job.error {
        return Some(
            html! { <div class="finding problem" role="alert"><p><span>{ render_inline_code(message) }</span></p></div> },
        );
    }
    let error = state.run.error.as_deref();
    let variables = job.missing_variables.iter().chain(error.iter().flat_map(|error| &error.missing_variables));
    let variables = Vec::from_iter(BTreeSet::from_iter(variables.cloned()));
    let lacks_file = !job.missing_scripts.is_empty() || error.is_some_and(|error| error.missing_file.is_some());
    (lacks_file || !variables.is_empty()).then(|| {
        html! {
            <>
                if !variables.is_empty() {
                    <div class="finding pending prompt">
                        <div role="alert">
                            <h2>{ format!("This job needs {}", format_count(variables.len() as u64, "variable")) }</h2>
                            <p>{ "Enter the values that the job runs with, or drop the file that sets them." }</p>
                        </div>
                        <VariableForm names={variables} submit_label="Check the job" />
                    </div>
                }
                if lacks_file { { render_file_prompt(state, job) } }
            </>
        }
    })
}

fn render_database_prompt(state: &StateHandle, job: &JobManifest) -> Html {
    let explanation = match job.inputs.iter().any(|file| !file.has_records) {
        true => "The SQL fits several.",
        false => "There is no DDL, so a table is proposed from the data. Drop the DDL to use the real one.",
    };
    html! {
        <div class="finding pending prompt">
            <div role="alert"><h2>{ "Which database is this for?" }</h2><p>{ explanation }</p></div>
            <div class="actions">
                for (database, tool) in list_databases() {
                    <button onclick={make_change_dispatcher(state, move |_| JobChange::SetTool(tool.into()))}>{ database }</button>
                }
            </div>
        </div>
    }
}

/// The paths of the files that the job names and that the page does not hold.
pub fn list_missing_files<'a>(state: &'a StateHandle, job: &'a JobManifest) -> BTreeSet<&'a str> {
    let mut paths = state.document.list_unsupplied_files();
    paths.extend(job.missing_scripts.iter().chain(&job.missing_files).map(String::as_str));
    paths.extend(state.run.error.as_ref().and_then(|error| error.missing_file.as_deref()));
    paths
}

fn render_file_prompt(state: &StateHandle, job: &JobManifest) -> Html {
    let paths = list_missing_files(state, job);
    let names = paths.iter().take(MAX_NAMED_FILE_COUNT).map(|path| format!("`{}`", get_file_name(path)));
    let omitted = (paths.len() > MAX_NAMED_FILE_COUNT).then(|| format!("{} more", paths.len() - MAX_NAMED_FILE_COUNT));
    let file_count = paths.len() as u64;
    let pronoun = select_plural(file_count, "it", "them");
    // A file that is chosen for the only missing one replaces it, whatever its name.
    let purpose = match &job.missing_files[..] {
        [name] if file_count == 1 => Purpose::Source(name.clone()),
        _ => Purpose::OpenJob,
    };
    let state = state.clone();
    html! {
        <div class="finding pending prompt">
            <div role="alert">
                <h2>{ format!("This job needs {}", format_count(file_count, "file")) }</h2>
                <p><span>
                    { render_inline_code(&format!("It reads {}. ", join_list(names.chain(omitted), "and"))) }
                    { format!("Drop {pronoun} here or choose {pronoun}: files are never stored or sent.") }
                </span></p>
            </div>
            <div class="actions">
                <FilePicker label={select_plural(file_count, "Choose the file…", "Choose the files…")}
                    on_pick={move |file_list| files::import_files(&state, file_list, purpose.clone())} />
            </div>
        </div>
    }
}
