//! What is found in the user's own data once the counts are on screen, each with its fix.

use std::rc::Rc;

use dryload_protocol::analysis::{DataIssue, FileCheck};
use dryload_protocol::request::{CheckFiles, ExportCleanedFile};
use dryload_scenario::build_cleaned_name;
use yew::prelude::*;

use crate::browser::files::{self, Purpose};
use crate::components::{FilePicker, render_inline_code};
use crate::state::{Action, StateHandle, make_dispatcher, make_edit_dispatcher, use_page_state};
use crate::worker::{WorkerClient, make_requester, use_client, use_debounced_response};

/// Also returns whether the check is of the current draft.
#[hook]
pub fn use_file_check() -> Option<(Rc<FileCheck>, bool)> {
    let state = use_page_state();
    let has_user_data = state.document.iter_sources().any(|(_, spec)| spec["generate"].is_null())
        || state.document.iter_sources().next().is_none();
    use_debounced_response("data-issues", (has_user_data && state.course_session.is_none()).then_some(CheckFiles))
}

/// A list item with the text of `issue` and its buttons. `links_record` adds one that selects its first record.
pub fn render_data_issue(state: &StateHandle, client: &WorkerClient, issue: &DataIssue, links_record: bool) -> Html {
    let render_download = |source: &String| {
        let name = build_cleaned_name(&state.document.keys, source);
        let request = ExportCleanedFile { source: source.clone() };
        let onclick = make_requester(client, &name, request, files::make_downloader(state, &name));
        html! { <button {onclick}>{ "Download the cleaned file" }</button> }
    };
    let picker_state = state.clone();
    html! {
        <li>
            <p>
                { render_inline_code(&issue.text) }{ " " }<span class="help">{ render_inline_code(&issue.recommendation) }{ " " }</span>
                if let Some(record) = issue.record.filter(|_| links_record) {
                    <button class="link" onclick={make_dispatcher(state, move |_| Action::SelectRecord(Some(record)))}>{ "Show one" }</button>
                }
            </p>
            for (fix, result) in issue.fixes.iter().zip(&issue.fix_results) {
                <button onclick={make_edit_dispatcher(state, fix.edits.clone())}>{ &fix.label }<small>{ result }</small></button>
            }
            { for issue.cleaned_source.iter().map(render_download) }
            if let Some(table) = issue.missing_parent.clone() {
                <FilePicker label={format!("Choose the rows of {table}…")} on_pick={move |file_list| files::import_files(&picker_state, file_list, Purpose::RowsOf(table.clone()))} />
            }
        </li>
    }
}

#[component]
pub fn DataIssueList() -> Html {
    let state = use_page_state();
    let client = use_client();
    let Some((check, is_current)) = use_file_check() else { return Html::default() };
    html! {
        <>
            if !check.issues.is_empty() {
                <ul class="card data-issues" aria-label="Found in the data" inert={!is_current}>
                    { for check.issues.iter().map(|issue| render_data_issue(&state, &client, issue, true)) }
                </ul>
            }
            if !check.lines.is_empty() { <p class="caveat">{ check.lines.join(" ") }</p> }
        </>
    }
}
