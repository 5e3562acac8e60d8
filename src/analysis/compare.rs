//! A pinned run beside the present one.

use dryload_protocol::analysis::{OutcomeChange, RowChanges, ValueChange};
use dryload_protocol::request::CompareRuns;
use dryload_protocol::view::OutcomeCategory;
use dryload_scenario::text::{format_count, format_thousands};
use dryload_scenario::{METRICS, Metric};
use yew::prelude::*;

use crate::components::{render_inline_code, render_outcome_badge};
use crate::state::{Action, StateHandle, make_dispatcher, use_page_state};
use crate::worker::use_response;

#[component]
pub fn Compare() -> Html {
    let state = use_page_state();
    let response = use_response(
        "compare",
        state
            .view
            .pin
            .as_ref()
            .map(|pin| CompareRuns { pinned_text: pin.text.to_string(), pin_id: state.view.pin_count }),
    );
    let pin = html! { <button class="primary" onclick={make_dispatcher(&state, |_| Action::SetPinned(true))}>{ "Pin this run" }</button> };
    let Some(response) = response else {
        return html! { <div class="outcome whole"><p>{ "Pin this run, change anything, and see what differs." }</p><p>{ pin }</p></div> };
    };
    let comparison = match &*response {
        Ok(comparison) => comparison,
        Err(message) => {
            return html! { <div class="outcome whole"><p class="failure">{ "The pinned run cannot be made again. " }{ render_inline_code(message) }</p><p>{ pin }</p></div> };
        }
    };
    let render_row = |name: &str, [before, after]: &[String; 2]| {
        html! {
            <tr class={classes!((before != after).then_some("differs"))}><th scope="row">{ name }</th><td>{ before }</td><td>{ after }</td></tr>
        }
    };
    let render_metric = |metric: &Metric| {
        render_row(metric.title, &comparison.measures.map(|measures| metric.format_value(metric.get_value(&measures))))
    };
    let outcomes = [
        (OutcomeCategory::Stored, "Stored"),
        (OutcomeCategory::Bad, "Bad"),
        (OutcomeCategory::Lost, "Good but lost"),
        (OutcomeCategory::NotSent, "Not sent"),
    ];
    let render_outcome_count = |(category, title)| {
        render_row(title, &comparison.counts.each_ref().map(|counts| format_thousands(counts.get_count(category))))
    };
    let other_metrics = METRICS.iter().filter(|metric| !["stored", "bad", "lost", "not_sent"].contains(&metric.name));
    let is_same = comparison.changes.is_empty()
        && comparison.rows == RowChanges::default()
        && comparison.unpaired_record_counts == [0, 0];
    let render_change = |OutcomeChange { categories: [before, after], record_count, listed }: &OutcomeChange| {
        html! {
            <div>
                <p class="titled"><strong>{ format_count(*record_count, "record") }</strong>{ render_outcome_badge(*before) }{ "→" }{ render_outcome_badge(*after) }</p>
                <p class="numbers">
                    for &(record, number, ref text) in listed {
                        <button class="link" title={text.clone()} aria-label={format!("Record {}", format_thousands(number))} onclick={make_dispatcher(&state, move |_| Action::SelectRecord(Some(record)))}>{ format_thousands(number) }</button>
                    }
                    if *record_count as usize > listed.len() { <span class="help">{ format!("and {} more", format_thousands(*record_count - listed.len() as u32)) }</span> }
                </p>
            </div>
        }
    };
    html! {
        <div class="comparison">
            <table class="grid">
                <thead><tr><td /><th>{ "Pinned" }</th><th>{ "Now" }</th></tr></thead>
                <tbody>for (name, values) in &comparison.settings { { render_row(name, values) } }</tbody>
                <tbody>{ for outcomes.map(render_outcome_count) }{ for other_metrics.map(render_metric) }</tbody>
            </table>
            <div class="outcome">
                <div class="actions">{ pin }<button onclick={make_dispatcher(&state, |_| Action::SetPinned(false))}>{ "Unpin" }</button></div>
                { for comparison.changes.iter().map(render_change) }
                { render_row_changes(&state, &comparison.rows) }
                if comparison.unpaired_record_counts != [0, 0] { <p>{ describe_one_sided("Records", comparison.unpaired_record_counts) }</p> }
                if is_same {
                    <p class="help">{ if comparison.settings.is_empty() { "Pinned. Now change a setting." } else { "No record's fate or stored value has changed." } }</p>
                }
            </div>
        </div>
    }
}

fn describe_one_sided(subject: &str, [pinned_count, present_count]: [u32; 2]) -> String {
    format!(
        "{subject}: {} only in the pinned run, {} only now.",
        format_thousands(pinned_count),
        format_thousands(present_count)
    )
}

fn render_row_changes(state: &StateHandle, rows: &RowChanges) -> Html {
    let render_value = |&ValueChange { record: (record, number), ref column, ref values }: &ValueChange| {
        html! {
            <tr>
                <th scope="row"><button class="link" onclick={make_dispatcher(state, move |_| Action::SelectRecord(Some(record)))}>{ format!("Record {}", format_thousands(number)) }</button></th>
                <td>{ column }</td>
                for value in values { <td>if let Some(value) = value { <code>{ value }</code> } else { <em>{ "NULL" }</em> }</td> }
            </tr>
        }
    };
    html! {
        <>
            if rows.changed_record_count > 0 {
                <table class="grid">
                    <caption><strong>{ format_count(rows.changed_record_count, "record") }</strong>{ " stored with another value" }</caption>
                    <thead><tr><td /><th>{ "Column" }</th><th>{ "Pinned" }</th><th>{ "Now" }</th></tr></thead>
                    <tbody>{ for rows.values.iter().map(render_value) }</tbody>
                </table>
            }
            for (table, counts) in &rows.other_row_counts { <p>{ describe_one_sided(&format!("Other rows of {table}"), *counts) }</p> }
        </>
    }
}
