//! What stands behind the verdict: the unchecked items, the problems and the notes, each in a list that collapses.

use dryload_protocol::request::GetProblems;
use dryload_protocol::view::{Problem, UncheckedItem};
use dryload_scenario::examples;
use dryload_scenario::text::{format_count, format_thousands};
use yew::prelude::*;

use crate::state::{Action, make_dispatcher, use_page_state};
use crate::worker::use_debounced_response;

/// A list of unchecked items or problems starts expanded if it has at most this many entries.
const MAX_EXPANDED_COUNT: usize = 2;
/// Bounds the size of the DOM. The report has every entry.
const MAX_LISTED_COUNT: usize = 200;

#[derive(Properties, PartialEq)]
pub struct Props {
    /// For each data file of a job, what its lines are.
    #[prop_or_default]
    pub line_counts: Vec<String>,
}

#[component]
pub fn VerdictDetails(Props { line_counts }: &Props) -> Html {
    let state = use_page_state();
    let title = state.document.keys["title"].as_str().map(str::to_owned);
    let has_example_title = use_memo(title, |title| title.as_deref().is_some_and(examples::has_title));
    // The record grid shows the few bad records of an example or a lesson, and a list would only repeat it.
    let is_built_in =
        state.course_session.is_some() || (*has_example_title && state.document.history.draft.private.is_none());
    // A job lists its problems by table.
    let needs_problems = !is_built_in && !state.document.is_job();
    let response = use_debounced_response("run-problems", needs_problems.then_some(GetProblems));
    let Some(summary) = &state.run.summary else { return Html::default() };
    let (problems, is_current) = response.as_ref().map_or((&[][..], true), |(list, is_current)| (list, *is_current));
    let render_problem = |(problem, record): &(Problem, u32)| {
        let record = *record;
        let source = if summary.sources.len() > 1 { format!(" of {}", problem.source) } else { String::new() };
        html! {
            <li>
                <span>{ &problem.table }{ ": " }{ problem.format_cause() }</span>
                <span>
                    { format_count(problem.record_count, "record") }{ if problem.record_count > 1 { ", first at " } else { ", at " } }
                    <button class="link" disabled={!is_current} onclick={make_dispatcher(&state, move |_| Action::SelectRecord(Some(record)))}>
                        { format!("line {}{source}", format_thousands(problem.first_line)) }
                    </button>
                </span>
            </li>
        }
    };
    let render_unchecked = |item: &UncheckedItem| {
        html! { <li><span>{ &item.reason }</span><span>{ item.format_location() }</span></li> }
    };
    let unchecked_title = format!("{} not checked", format_count(summary.unchecked.len() as u64, "thing"));
    let problems_title = format_count(problems.len() as u64, "problem");
    let lines_title = format!("The lines of {}", format_count(line_counts.len() as u64, "file"));
    let render_note = |note: &String| html! { <li><span>{ note }</span></li> };
    let notes_title = format_count(summary.notices.len() as u64, "note");
    html! {
        <div class="verdict-details">
            { render_list("unchecked", unchecked_title, &summary.unchecked, MAX_EXPANDED_COUNT, render_unchecked) }
            { render_list("problems", problems_title, problems, MAX_EXPANDED_COUNT, render_problem) }
            { render_list("notes", notes_title, &summary.notices, 0, render_note) }
            { render_list("lines", lines_title, line_counts, 0, render_note) }
        </div>
    }
}

fn render_list<T>(
    class: &'static str,
    title: String,
    items: &[T],
    max_expanded_count: usize,
    render_item: impl Fn(&T) -> Html,
) -> Html {
    html! {
        if !items.is_empty() {
            <details {class} open={items.len() <= max_expanded_count}>
                <summary>{ title }</summary>
                <ul tabindex="0" aria-label={class}>
                    { for items.iter().take(MAX_LISTED_COUNT).map(render_item) }
                    if items.len() > MAX_LISTED_COUNT {
                        <li>{ format!("and {} more", format_thousands((items.len() - MAX_LISTED_COUNT) as u64)) }</li>
                    }
                </ul>
            </details>
        }
    }
}
