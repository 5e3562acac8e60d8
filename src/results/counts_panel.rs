//! The counts that the tool reports, beside the actual counts.

use std::collections::BTreeSet;

use dryload_protocol::view::{OutcomeCategory, SourceSummary, StepSummary, Summary, TableSummary, Verdict};
use dryload_scenario::text::{format_count, format_thousands};
use yew::prelude::*;

use crate::components::{get_outcome_class, get_outcome_icon};
use crate::state::use_page_state;

#[component]
pub fn CountsPanel() -> Html {
    let state = use_page_state();
    let Some(summary) = &state.run.summary else { return html! { <div class="counts-panel" /> } };
    let displayed_step = state.get_displayed_step().and_then(|index| Some((index, summary.steps.get(index)?)));
    html! {
        <div class="counts-panel" role="status" aria-atomic="true">
            <div class="card says">
                if state.document.is_job() { { render_job_totals(summary) } } else if let Some((index, step)) = displayed_step { { render_reported_counts(index, step, summary.steps.len()) } } else { <h2>{ "There are no steps" }</h2> }
            </div>
            <div class={classes!("card", "truth", (summary.verdict == Verdict::Inconclusive).then_some("inconclusive"))}>{ render_actual_counts(summary, !state.document.is_job()) }</div>
        </div>
    }
}

fn render_figure(record_count: u32, label: &str, category: Option<OutcomeCategory>) -> Html {
    html! {
        <p class={classes!("figure", category.map(get_outcome_class), (record_count == 0).then_some("zero"))}>
            <strong>{ format_thousands(record_count) }</strong>{ " " }<span>{ category.map(get_outcome_icon) }{ label }</span>
        </p>
    }
}

fn render_reported_counts(index: usize, step: &StepSummary, step_count: usize) -> Html {
    let reported_counts = [
        step.is_load.then(|| format_count(step.request_count, "request")),
        Some(format_count(step.commit_count, "commit")),
        (step.retry_count > 0).then(|| format_count(step.retry_count, "retry")),
        (step.waited_seconds > 0).then(|| format!("{} s of waiting", format_thousands(step.waited_seconds))),
        step.exit_code.map(|code| format!("exit code {code}")),
    ];
    html! {
        <>
            <h2>{ if step_count > 1 { format!("Step {}: {} reports", index + 1, step.label) } else { format!("{} reports", step.label) } }</h2>
            <div class="figures">
                if step.is_load {
                    { render_figure(step.accepted_count, "accepted", None) }{ render_figure(step.rejected_count, "rejected", None) }
                } else {
                    <p class="figure"><strong>{ match step.exit_code { None => "Running", Some(0) => "Done", Some(_) => "Failed" } }</strong><span>{ "see the log" }</span></p>
                }
            </div>
            <p class="facts">{ reported_counts.into_iter().flatten().collect::<Vec<_>>().join(" · ") }</p>
        </>
    }
}

/// What the loaders of all steps report together.
fn render_job_totals(summary: &Summary) -> Html {
    let loading_steps = summary.loads.iter().map(|load| &summary.steps[load.step]);
    let labels = BTreeSet::from_iter(
        loading_steps.chain(summary.steps.last().filter(|_| summary.loads.is_empty())).map(|step| &step.label),
    );
    let title = match Vec::from_iter(labels)[..] {
        [label] => format!("{label} reports"),
        _ => "The loaders report".into(),
    };
    let sum_counts = |get_count: fn(&StepSummary) -> u32| summary.steps.iter().map(get_count).sum::<u32>();
    let exit_codes = summary.steps.iter().filter_map(|step| step.exit_code);
    let exit_code_text = exit_codes.clone().max().map(|code| match exit_codes.filter(|other| *other == code).count() {
        step_count if step_count < summary.steps.len() => {
            format!("exit code {code} in {step_count} of {} steps", summary.steps.len())
        }
        _ => format!("exit code {code}"),
    });
    html! {
        <>
            <h2>{ title }</h2>
            <div class="figures">
                { render_figure(sum_counts(|step| step.accepted_count), "accepted", None) }
                { render_figure(sum_counts(|step| step.rejected_count), "rejected", None) }
            </div>
            <p class="facts">{ exit_code_text }</p>
        </>
    }
}

/// `lists_tables` is false where a table of tables follows.
fn render_actual_counts(summary: &Summary, lists_tables: bool) -> Html {
    let sum_counts = |get_count: fn(&SourceSummary) -> u32| summary.sources.iter().map(get_count).sum::<u32>();
    let not_sent = sum_counts(|source| source.counts.not_sent);
    let mut details: Vec<(u32, &str)> = Vec::new();
    for detail in summary.sources.iter().flat_map(|source| &source.counts.details) {
        match details.iter_mut().find(|(_, text)| *text == detail.text) {
            Some((record_count, _)) => *record_count += detail.record_count,
            None => details.push((detail.record_count, &detail.text)),
        }
    }
    let listed_tables: Vec<_> = summary
        .tables
        .iter()
        .filter(|table| lists_tables && (table.is_target || table.initial_row_count != table.committed_row_count))
        .collect();
    let tables = listed_tables.iter().map(|table| describe_table(table, listed_tables.len() == 1));
    let is_stored_detail = |text: &str| {
        summary
            .sources
            .iter()
            .flat_map(|source| &source.counts.details)
            .any(|detail| detail.text == text && detail.category == OutcomeCategory::Stored)
    };
    let (stored_details, causes): (Vec<_>, Vec<_>) = details.into_iter().partition(|(_, text)| is_stored_detail(text));
    let reported_counts = tables
        .chain(causes.into_iter().map(|(record_count, text)| format!("{} {text}", format_thousands(record_count))));
    html! {
        <>
            <h2>{ if summary.cursor < summary.event_count { "What has really happened so far" } else { "What really happened" } }</h2>
            <div class="figures">
                { render_figure(sum_counts(|source| source.counts.stored), "stored", Some(OutcomeCategory::Stored)) }
                { render_figure(sum_counts(|source| source.counts.bad), "bad", Some(OutcomeCategory::Bad)) }
                { render_figure(sum_counts(|source| source.counts.lost), "good but lost", Some(OutcomeCategory::Lost)) }
                if not_sent > 0 || summary.cursor < summary.event_count { { render_figure(not_sent, "not sent", Some(OutcomeCategory::NotSent)) } }
                { for stored_details.into_iter().map(|(record_count, text)| render_figure(record_count, text, None)) }
                if summary.cursor < summary.event_count {
                    { render_figure(sum_counts(|source| source.counts.pending), "uncommitted", Some(OutcomeCategory::Pending)) }
                }
            </div>
            <p class="facts">{ reported_counts.collect::<Vec<_>>().join(" · ") }</p>
        </>
    }
}

fn describe_table(table: &TableSummary, is_only: bool) -> String {
    let unit = if table.is_file { "line" } else { "row" };
    match is_only {
        true => format!(
            "{}: {} before → {} now",
            table.name,
            format_count(table.initial_row_count, unit),
            format_thousands(table.committed_row_count)
        ),
        false => format!(
            "{}: {} → {}",
            table.name,
            format_thousands(table.initial_row_count),
            format_count(table.committed_row_count, unit)
        ),
    }
}
