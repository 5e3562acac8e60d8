//! The view of a job: its files beside one verdict, the tables that need attention, and the detail tabs.
//!
//! Nothing that grows with the job may displace the verdict, so each such list scrolls or is collapsed.

mod file_list;
mod options;
mod problems;
mod prompt;
mod table_list;
mod verdict;

use dryload_protocol::job::JobChange;
use dryload_protocol::request::GetJobReport;
use yew::prelude::*;

use crate::editor::JobSettings;
use crate::results::{CountsPanel, DisableWhileStale, Results, VerdictDetails, render_error, use_file_check};
use crate::state::{Action, StateHandle, make_dispatcher, use_page_state};
use crate::worker::use_response;

/// An event handler that builds the job again with the change that `build_change` returns.
fn make_change_dispatcher<E>(state: &StateHandle, build_change: impl Fn(E) -> JobChange + 'static) -> Callback<E> {
    make_dispatcher(state, move |event| Action::StartOperation(build_change(event).into()))
}

#[component]
pub fn Workspace() -> Html {
    let state = use_page_state();
    let Some(job) = &state.document.job else { return Html::default() };
    let has_steps = !job.needs_tool && job.error.is_none();
    let prompt = prompt::render_prompt(&state, job);
    html! {
        <>
            <div class="job-outcome">
                if let Some(prompt) = prompt {
                    { prompt }
                } else {
                    if let Some(error) = &state.run.error { { render_error(&state, error) } }
                    if state.run.summary.is_some() {
                        <DisableWhileStale is_dimmed=true><Outcome /></DisableWhileStale>
                    } else if state.run.error.is_none() && !state.run.is_stopped() {
                        <p class="finding pending" role="status">{ "Checking the job…" }</p>
                    }
                }
            </div>
            <section class="scenario" aria-label="Job">
                <h1>{ state.document.keys["title"].as_str().unwrap_or("Untitled job") }</h1>
                if !job.needs_tool { <options::DatabaseChoice /> }
                <file_list::FileList />
                <options::VariableSection />
                if has_steps { <JobSettings /> }
            </section>
            if has_steps { <Results /> }
        </>
    }
}

#[component]
fn Outcome() -> Html {
    let state = use_page_state();
    let report = use_response("job-report", Some(GetJobReport));
    let check = use_file_check();
    let Some(report) = report else {
        return html! { if !state.run.is_stopped() { <p class="finding pending" role="status">{ "Checking the job…" }</p> } };
    };
    let line_counts = check.as_ref().map_or_default(|(check, _)| check.lines.clone());
    let check = check.filter(|(_, is_current)| *is_current).map(|(check, _)| check);
    html! {
        <>
            if state.run.error.is_none() { <verdict::VerdictBanner report={report.clone()} /> }
            <VerdictDetails {line_counts} />
            <CountsPanel />
            <table_list::TableList {report} {check} />
        </>
    }
}
