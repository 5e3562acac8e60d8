//! The dry run's row counts and errors beside PostgreSQL's.

use dryload_protocol::analysis::{ComparedFigure, ConfirmationPlan, JobError, JobResult, compare_job_results};
use dryload_protocol::view::Verdict;
use dryload_scenario::text::{format_count, format_thousands};
use yew::prelude::*;

use crate::components::{Icon, render_inline_code};

/// With more, those that are equal start collapsed.
const MAX_OPEN_FIGURES: usize = 10;

pub fn render_comparison(plan: &ConfirmationPlan, version: &str, result: &JobResult) -> Html {
    let figures = compare_job_results([&plan.simulated, result]);
    let different_count = figures.iter().filter(|figure| figure.is_different()).count();
    let (open, collapsed) =
        figures.split_at(if figures.len() > MAX_OPEN_FIGURES { different_count } else { figures.len() });
    let error_count = count_errors(result);
    let row_count: u64 = result.row_counts.iter().map(|(_, count)| u64::from(*count)).sum();
    let (tone, icon) = match (error_count, different_count) {
        (1.., _) => ("bad", Icon::Close),
        (0, 1..) => ("lost", Icon::Question),
        // Records can be altered or skipped without any error.
        (0, 0) if plan.verdict == Verdict::Fail => ("bad", Icon::Close),
        (0, 0) => ("stored", Icon::Tick),
    };
    let headline = match different_count {
        0 => "PostgreSQL agrees with the dry run.",
        _ => "PostgreSQL's result differs from the dry run's. Trust PostgreSQL.",
    };
    html! {
        <>
            <p class={classes!("dialog-result", tone)}>
                { icon.render() }
                <span>
                    <strong>{ headline }</strong>
                    { format!(" Version {version} reports {}, and its tables have {}.", format_count(error_count, "error"), format_count(row_count, "row")) }
                </span>
            </p>
            if different_count > 0 && !version.starts_with("18.") {
                <p class="help">{ "The dry run models version 18, and a later one rejects a few obsolete settings." }</p>
            }
            { render_figures(open) }
            if !collapsed.is_empty() {
                <details><summary>{ format_count(collapsed.len() as u64, "equal count") }</summary>{ render_figures(collapsed) }</details>
            }
            if error_count + count_errors(&plan.simulated) > 0 {
                <div class="error-lists">{ render_errors("The dry run's errors", &plan.simulated) }{ render_errors("PostgreSQL's errors", result) }</div>
            }
            if !plan.open_items.is_empty() {
                <details>
                    <summary>{ format!("{} still not checked", format_count(plan.open_items.len() as u64, "thing")) }</summary>
                    <ul class="sentences">for item in &plan.open_items { <li>{ render_inline_code(item) }</li> }</ul>
                </details>
            }
        </>
    }
}

fn count_errors(result: &JobResult) -> u32 {
    result.error_counts.iter().map(|(_, count)| count).sum()
}

fn render_figures(figures: &[ComparedFigure]) -> Html {
    html! {
        if !figures.is_empty() {
            <table class="grid">
                <thead><tr><td /><th>{ "Dry run" }</th><th>{ "PostgreSQL" }</th></tr></thead>
                <tbody>
                    for figure in figures {
                        <tr>
                            <th scope="row">{ &figure.label }if figure.is_different() { { " " }<span class="badge lost">{ "≠ differs" }</span> }</th>
                            for value in figure.values { <td>{ value.map_or("no table".into(), format_thousands) }</td> }
                        </tr>
                    }
                </tbody>
            </table>
        }
    }
}

fn render_errors(title: &str, result: &JobResult) -> Html {
    let render_error = |JobError { file, line, code, message }: &JobError| {
        let line = line.map(|line| format!("line {}", format_thousands(line)));
        let code = (!code.is_empty()).then(|| code.clone());
        let location = Vec::from_iter(file.clone().into_iter().chain(line).chain(code)).join(", ");
        html! { <li>{ message }<small>{ location }</small></li> }
    };
    let unlisted_count = count_errors(result) - result.errors.len() as u32;
    html! {
        <section aria-label={title.to_owned()}>
            <h3>{ title }</h3>
            <ul>
                { for result.errors.iter().map(render_error) }
                if result.errors.is_empty() { <li><em>{ "None" }</em></li> }
                if unlisted_count > 0 { <li><em>{ format_count(unlisted_count, "more error") }</em></li> }
            </ul>
        </section>
    }
}
