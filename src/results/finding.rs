//! The line under the counts: the verdict with the main finding and its fix, or else what is wrong with the scenario.

use std::rc::Rc;

use dryload_protocol::analysis::Advice;
use dryload_protocol::request::GetAdvice;
use dryload_protocol::view::{Location, OutcomeCategory, Summary, Verdict};
use dryload_scenario::{ScenarioError, Segment};
use yew::prelude::*;

use crate::browser::files::{self, Purpose};
use crate::components::{FilePicker, Icon, get_outcome_class, render_inline_code};
use crate::editor::Propose;
use crate::state::{Action, StateHandle, Tab, make_dispatcher, make_edit_dispatcher, use_page_state};
use crate::worker::use_debounced_response;

/// Advice costs a replay for each step, which would block the worker for too long in a larger job.
const MAX_ADVISED_STEP_COUNT: usize = 20;

/// The fix for the records that the run loses, once it has been replayed.
#[hook]
pub fn use_advice() -> Option<Rc<Advice>> {
    let state = use_page_state();
    let has_lost_records = |summary: &Rc<Summary>| {
        summary.finding.category == OutcomeCategory::Lost && summary.steps.len() <= MAX_ADVISED_STEP_COUNT
    };
    let needs_advice = state.run.summary.as_ref().is_some_and(has_lost_records)
        && state.view.cursor.is_none()
        && state.course_session.is_none();
    let advice = use_debounced_response("advice", needs_advice.then_some(GetAdvice));
    advice.filter(|(_, is_current)| *is_current).map(|(advice, _)| advice)
}

pub fn get_verdict_icon(verdict: Verdict) -> Icon {
    match verdict {
        Verdict::Pass => Icon::Tick,
        Verdict::Inconclusive => Icon::Question,
        Verdict::Fail => Icon::Close,
    }
}

#[component]
pub fn Finding() -> Html {
    let state = use_page_state();
    let advice = use_advice();
    if let Some(error) = &state.run.error {
        return html! { <div class="findings">{ render_error(&state, error) }</div> };
    }
    let Some(summary) = &state.run.summary else { return html! { <div class="findings" /> } };
    let finding = &summary.finding;
    let prefix = match (summary.cursor < summary.event_count, state.view.cursor) {
        (false, _) => "",
        (true, Some(_)) => "In the end: ",
        (true, None) => "If the simulation stopped here: ",
    };
    html! {
        <div class="findings">
            <div class={classes!("finding", get_outcome_class(finding.category))}>
                <p>
                    { get_verdict_icon(summary.verdict).render() }
                    <span>
                        { prefix }<strong class="verdict">{ summary.verdict.label() }{ "." }</strong>{ " " }{ &finding.text }{ " " }
                        if let Some(record) = finding.record {
                            <button class="link" onclick={make_dispatcher(&state, move |_| Action::SelectRecord(Some(record)))}>{ "Show why" }</button>
                        }
                    </span>
                </p>
                if let Some(advice) = advice {
                    <button class="primary" onclick={make_edit_dispatcher(&state, advice.fix.edits.clone())}>{ &advice.fix.label }<small>{ &advice.gain }</small></button>
                }
            </div>
            <super::verdict_details::VerdictDetails />
            <super::data_issues::DataIssueList />
        </div>
    }
}

pub fn render_error(state: &StateHandle, error: &ScenarioError) -> Html {
    let source = match &error.path.0[..] {
        [Segment::Key(top), Segment::Key(name), ..] if top == "source" => Some(name.clone()),
        _ => None,
    };
    if let Some(name) = &error.missing_file {
        let picker_state = state.clone();
        let on_pick = move |file_list| {
            files::import_files(&picker_state, file_list, source.clone().map_or(Purpose::Any, Purpose::Source))
        };
        return html! {
            <div class="finding pending" role="alert">
                <p><span>{ "This scenario reads " }<code>{ name }</code>{ ". Drop it here or choose it: files are never stored or sent." }</span></p>
                <FilePicker label="Choose the file…" {on_pick} />
            </div>
        };
    }
    let file_location =
        error.position.map(|position| format!("Scenario file, line {}, column {}", position.line, position.column));
    let location = match (error.embedded_position, error.path.0.is_empty()) {
        _ if state.view.tab == Tab::Scenario && file_location.is_some() => file_location,
        // The message names the file, and the user of a job has never seen its keys.
        _ if state.document.is_job() && error.file.is_some() => None,
        _ if state.document.is_job()
            && let Some(name) = &source =>
        {
            Some(name.clone())
        }
        _ if state.document.is_job()
            && let [_, Segment::Index(index), ..] = error.path.0[..] =>
        {
            Some(state.format_step_name(index))
        }
        (Some(position), _) => Some(format!("{}, line {}, column {}", error.path, position.line, position.column)),
        (None, false) => Some(error.path.to_string()),
        (None, true) => file_location,
    };
    let script_location = Location { file: error.file.clone(), position: error.embedded_position };
    html! {
        <div class="finding problem" role="alert">
            <p><span>if let Some(location) = location { <strong>{ location }{ ": " }</strong> }{ render_inline_code(&error.message) }</span></p>
            if let Some(fix) = &error.fix {
                <button class="primary" onclick={make_edit_dispatcher(state, fix.edits.clone())}>{ &fix.label }</button> }
            if !state.document.is_job() {
                if let Some(source) = source.filter(|_| error.message.contains("column")) { <Propose {source} /> }
            } else if source.is_none() && error.embedded_position.is_some() {
                <button onclick={make_dispatcher(state, move |_| Action::ShowScript(script_location.clone()))}>{ "Show in the script" }</button>
            }
        </div>
    }
}
