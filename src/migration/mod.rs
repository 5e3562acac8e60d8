//! "Another database?": the records and values that would differ if the same files were loaded elsewhere.

use dryload_protocol::analysis::{MigrationDifference, MigrationExample, MigrationReport, RecordResult};
use dryload_protocol::request::{CompareWithDatabase, ListMigrationTargets};
use dryload_protocol::view::OutcomeCategory;
use dryload_scenario::text::{escape_invisible, format_count, format_thousands};
use yew::prelude::*;

use crate::components::{CopyButton, Segments, get_outcome_icon, render_inline_code};
use crate::state::{Action, StateHandle, make_dispatcher, use_page_state};
use crate::worker::{use_debounced_response, use_response};

/// With more, each starts collapsed.
const MAX_OPEN_DIFFERENCES: usize = 4;

#[component]
pub fn Migration() -> Html {
    let state = use_page_state();
    let options = use_response("migration-targets", Some(ListMigrationTargets)).as_deref().cloned().unwrap_or_default();
    let selection = use_state(String::new);
    let database = options.iter().map(|(key, _)| key.clone()).find(|key| *key == *selection);
    let response =
        use_debounced_response("migration", database.clone().map(|database| CompareWithDatabase { database }));
    let setter = selection.setter();
    html! {
        <div class="migration" aria-busy={(database.is_some() && !response.as_ref().is_some_and(|(_, is_current)| *is_current)).to_string()}>
            <div class="titled">
                { "Load the same records into" }
                <Segments label="Other database" {options} value={database.clone().unwrap_or_default()} on_change={move |key| setter.set(key)} />
            </div>
            { match response.as_ref().filter(|(_, is_current)| *is_current).map(|(response, _)| &**response) {
                None if database.is_none() => html! { <p class="help">{ "The tables are translated, and each record and value that would differ is listed." }</p> },
                None => html! { <p class="help">{ "Loading the records…" }</p> },
                Some(Err(message)) => html! { <p class="failure" role="alert">{ render_inline_code(message) }</p> },
                Some(Ok(report)) => render_report(&state, report),
            } }
        </div>
    }
}

fn render_report(state: &StateHandle, report: &MigrationReport) -> Html {
    let records = format_count(report.compared_count, "record");
    let database = &report.databases[1];
    let headline = match report.different_count {
        0 if report.compared_count == 0 => "No record can be compared.".into(),
        0 => format!("None of {records} would differ in {database}."),
        count => format!("{} of {records} would differ in {database}.", format_thousands(count)),
    };
    html! {
        <>
            <p role="status">
                <strong>{ headline }</strong>
                <span class="help">{ format!(" {} sends each by itself. The job's other statements are not translated.", report.loader) }</span>
            </p>
            { for report.differences.iter().map(|difference| render_difference(state, report, difference)) }
            if !report.notes.is_empty() {
                <div>
                    <h3>{ "What else changes" }</h3>
                    <ul class="sentences">for note in &report.notes { <li>{ render_inline_code(note) }</li> }</ul>
                </div>
            }
            <details>
                <summary>{ "Translated DDL" }</summary>
                <pre tabindex="0">{ &report.ddl }</pre>
                <CopyButton label="Copy the DDL" text={report.ddl.clone()} />
            </details>
        </>
    }
}

fn render_difference(state: &StateHandle, report: &MigrationReport, difference: &MigrationDifference) -> Html {
    let render_result = |result: &RecordResult| match result {
        RecordResult::Rejected => {
            html! { <span class="badge bad">{ get_outcome_icon(OutcomeCategory::Bad) }{ "rejected" }</span> }
        }
        RecordResult::Accepted(None) => html! { <em>{ "NULL" }</em> },
        RecordResult::Accepted(Some(value)) => html! { <code>{ escape_invisible(value) }</code> },
    };
    let render_example = |&MigrationExample { record, line, ref results }: &MigrationExample| {
        let onclick = make_dispatcher(state, move |_| Action::SelectRecord(Some(record)));
        html! {
            <tr>
                <th scope="row"><button class="link" {onclick}>{ format!("Line {}", format_thousands(line)) }</button></th>
                for result in results { <td>{ render_result(result) }</td> }
            </tr>
        }
    };
    html! {
        <details open={report.differences.len() <= MAX_OPEN_DIFFERENCES}>
            <summary><strong>{ &difference.table }</strong>{ format!(" · {} · {}", difference.description, format_count(difference.record_count, "record")) }</summary>
            <table class="grid">
                <thead><tr><td />for database in &report.databases { <th>{ database }</th> }</tr></thead>
                <tbody>{ for difference.examples.iter().map(render_example) }</tbody>
            </table>
        </details>
    }
}
