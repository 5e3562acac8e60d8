//! The diagnostics of a job: for each its cause, count, first line, example value and fix.

use dryload_protocol::analysis::DataIssue;
use dryload_protocol::view::Diagnostic;
use dryload_scenario::text::{escape_invisible, format_count, format_thousands, get_file_name};
use yew::prelude::*;

use crate::components::Icon;
use crate::results::render_data_issue;
use crate::state::{Action, StateHandle, make_dispatcher, use_page_state};
use crate::worker::{WorkerClient, use_client};

/// An excerpt shows this many characters of the culprit, and on each side of it.
const MAX_EXCERPT_CHARS: usize = 40;
const MAX_COLLAPSED_ERROR_COUNT: usize = 2;
/// Bounds the size of the DOM. `dryload validate --format junit` lists every entry.
const MAX_LISTED_COUNT: usize = 200;

pub struct ProblemRenderer<'a> {
    pub state: &'a StateHandle,
    pub client: &'a WorkerClient,
    pub issues: &'a [DataIssue],
}

impl ProblemRenderer<'_> {
    pub fn render_list(&self, diagnostics: &[&Diagnostic]) -> Html {
        html! {
            <ul class="diagnostics">
                { for diagnostics.iter().take(MAX_LISTED_COUNT).map(|diagnostic| self.render_diagnostic(diagnostic)) }
                if diagnostics.len() > MAX_LISTED_COUNT {
                    <li class="help">{ format!("and {} more", format_thousands((diagnostics.len() - MAX_LISTED_COUNT) as u64)) }</li>
                }
            </ul>
        }
    }

    fn render_diagnostic(&self, diagnostic: &Diagnostic) -> Html {
        let Diagnostic { problem, table, message, .. } = diagnostic;
        // The check of the data knows a more specific fix than the diagnostic does.
        let issues =
            Vec::from_iter(self.issues.iter().filter(|issue| problem.is_some() && issue.record == diagnostic.record));
        let table_prefix = table.as_ref().map_or_default(|table| format!("{table}: "));
        let is_explained_by_excerpt = diagnostic.excerpt.as_ref().is_some_and(|[_, culprit, _]| !culprit.is_empty())
            && problem.as_ref().is_some_and(|problem| problem.code.is_some());
        html! {
            <li>
                <p>
                    if let Some(problem) = problem {
                        <strong>{ problem.format_cause() }</strong>
                        <span>{ format_count(problem.record_count, "record") }</span>
                    } else {
                        <strong>{ message.strip_prefix(&table_prefix).unwrap_or(message) }</strong>
                    }
                    { self.render_location(diagnostic) }
                </p>
                { for diagnostic.excerpt.iter().map(render_excerpt) }
                if !is_explained_by_excerpt && !diagnostic.notes.is_empty() { <p class="help">{ diagnostic.notes.join(" ") }</p> }
                if !issues.is_empty() {
                    <ul class="data-issues">{ for issues.iter().map(|issue| render_data_issue(self.state, self.client, issue, false)) }</ul>
                } else if !diagnostic.fixes.is_empty() {
                    <p class="help">{ "Fix: " }{ diagnostic.fixes.join(" ") }</p>
                }
            </li>
        }
    }

    /// A link to the first record, or else to the statement.
    fn render_location(&self, diagnostic: &Diagnostic) -> Option<Html> {
        let Diagnostic { location, record, problem, .. } = diagnostic.clone();
        // Without a file, the position is one in the generated scenario, which the user has never seen.
        let position = location.file.as_deref().map(|file| match location.position {
            Some(position) => format!("line {} of {}", format_thousands(position.line), get_file_name(file)),
            None => get_file_name(file).to_owned(),
        });
        let line = problem.as_ref().map(|problem| format!("line {}", format_thousands(problem.first_line)));
        let text = position.or(line).or(record.map(|_| "this record".into()))?;
        let prefix = if problem.is_some_and(|problem| problem.record_count > 1) { "first at " } else { "at " };
        let onclick = make_dispatcher(self.state, move |_| match record {
            Some(record) => Action::SelectRecord(Some(record)),
            None => Action::ShowScript(location.clone()),
        });
        Some(html! { <span>{ prefix }<button class="link" {onclick}>{ text }</button></span> })
    }
}

fn render_excerpt([before, culprit, after]: &[String; 3]) -> Html {
    let truncate = |text: &str, max_chars: usize| match text.char_indices().nth(max_chars) {
        Some((offset, _)) => escape_invisible(&text[..offset]) + "…",
        None => escape_invisible(text),
    };
    let before = match before.char_indices().nth_back(MAX_EXCERPT_CHARS) {
        _ if culprit.is_empty() && after.is_empty() => truncate(before, 3 * MAX_EXCERPT_CHARS),
        Some((offset, _)) => format!("…{}", escape_invisible(&before[offset..])),
        None => escape_invisible(before),
    };
    html! {
        <code class="excerpt">
            { &before }
            if !culprit.is_empty() || !(before.is_empty() || after.is_empty()) { <mark>{ truncate(culprit, MAX_EXCERPT_CHARS) }</mark> }
            { truncate(after, if before.is_empty() { 3 * MAX_EXCERPT_CHARS } else { MAX_EXCERPT_CHARS }) }
        </code>
    }
}

#[derive(Properties, PartialEq)]
pub struct Props {
    pub diagnostics: Vec<Diagnostic>,
}

/// The errors that belong to no table, such as failed statements. The first are usually the cause of the others.
#[component]
pub fn ScriptErrors(Props { diagnostics }: &Props) -> Html {
    let state = use_page_state();
    let client = use_client();
    let is_expanded = use_state_eq(|| false);
    let listed_count = if *is_expanded { diagnostics.len() } else { MAX_COLLAPSED_ERROR_COUNT };
    let renderer = ProblemRenderer { state: &state, client: &client, issues: &[] };
    let toggle = is_expanded.clone();
    html! {
        <div class="script-errors" role="group" aria-label="Errors in the scripts">
            { renderer.render_list(&Vec::from_iter(diagnostics.iter().take(listed_count))) }
            if diagnostics.len() > MAX_COLLAPSED_ERROR_COUNT {
                <button class="expander" aria-expanded={is_expanded.to_string()} onclick={move |_| toggle.set(!*toggle)}>
                    { format_count((diagnostics.len() - MAX_COLLAPSED_ERROR_COUNT) as u64, "more error") }{ Icon::Right.render() }
                </button>
            }
        </div>
    }
}
