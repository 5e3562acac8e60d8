//! The table of tables, worst first and parents before the children that they fail. Each row with a problem expands to its problems.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use dryload_protocol::analysis::{DataIssue, FileCheck};
use dryload_protocol::view::{Diagnostic, JobReport, TableOutcome};
use dryload_scenario::text::{format_count, format_thousands};
use yew::prelude::*;

use super::problems::{ProblemRenderer, ScriptErrors};
use crate::components::{Icon, TextInput};
use crate::results::render_data_issue;
use crate::state::{Action, make_dispatcher, use_page_state};
use crate::worker::use_client;

/// Up to this many tables, none is collapsed and there is no filter.
const MAX_PLAIN_TABLE_COUNT: usize = 6;
/// Bounds the size of the DOM. The filter finds the others.
const MAX_LISTED_COUNT: usize = 500;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub report: Rc<JobReport>,
    pub check: Option<Rc<FileCheck>>,
}

#[component]
pub fn TableList(Props { report, check }: &Props) -> Html {
    let state = use_page_state();
    let client = use_client();
    let filter = use_state_eq(String::new);
    let shows_all = use_state_eq(|| false);
    // Only the worst table is expanded until the user toggles one.
    let expansions = use_state_eq(BTreeMap::<String, bool>::new);
    let mut diagnostics = BTreeMap::<&str, Vec<&Diagnostic>>::new();
    let table_names = BTreeSet::from_iter(report.tables.iter().map(|table| table.name.as_str()));
    let issues = check.as_ref().map_or(&[][..], |check| &check.issues);
    let explained_records =
        BTreeSet::from_iter(issues.iter().filter(|issue| issue.explains_errors()).map(|issue| issue.record));
    let mut sorted_diagnostics = Vec::from_iter(&report.diagnostics);
    sorted_diagnostics.sort_by_key(|each| each.problem.is_none() || !explained_records.contains(&each.record));
    for diagnostic in sorted_diagnostics {
        let table = diagnostic.table.as_deref().filter(|name| table_names.contains(name));
        diagnostics.entry(table.unwrap_or_default()).or_default().push(diagnostic);
    }
    let unchecked_items = state.run.summary.iter().flat_map(|summary| &summary.unchecked);
    let has_unchecked_items = unchecked_items.clone().next().is_some();
    let unchecked_tables = BTreeSet::from_iter(unchecked_items.filter_map(|item| item.table.as_deref()));
    let has_problem = |table: &TableOutcome| {
        table.count_missing() + table.altered_count > 0 || diagnostics.contains_key(table.name.as_str())
    };
    let query = filter.trim().to_lowercase();
    let mut tables = Vec::from_iter(report.tables.iter().filter(|table| table.name.to_lowercase().contains(&query)));
    tables.sort_by_key(|table| {
        let is_unchecked = unchecked_tables.contains(table.name.as_str());
        let severity = (table.count_missing(), table.altered_count, is_unchecked, table.record_count > 0);
        (!has_problem(table), table.cascade_depth, Reverse(severity))
    });
    let problem_count = tables.partition_point(|table| has_problem(table));
    let is_long = report.tables.len() > MAX_PLAIN_TABLE_COUNT;
    let can_collapse = is_long && query.is_empty() && (1..tables.len()).contains(&problem_count);
    let listed_count = if can_collapse && !*shows_all { problem_count } else { tables.len() }.min(MAX_LISTED_COUNT);
    let renderer = ProblemRenderer { state: &state, client: &client, issues };
    let render_row = |(index, table): (usize, &&TableOutcome)| {
        let table_diagnostics = diagnostics.get(table.name.as_str()).map_or(&[][..], Vec::as_slice);
        let is_expandable = !table_diagnostics.is_empty();
        let is_expanded = is_expandable && expansions.get(&table.name).copied().unwrap_or(index == 0);
        let (icon, class, status) = match () {
            () if has_problem(table) => (Icon::Close, "bad", "fails"),
            () if unchecked_tables.contains(table.name.as_str()) => (Icon::Question, "unsent", "not fully checked"),
            () if table.record_count == 0 => (Icon::Dash, "unsent", "gets no records from a file"),
            () if has_unchecked_items => (Icon::Tick, "unsent", "no problem found"),
            () => (Icon::Tick, "stored", "passes"),
        };
        let name = table.name.clone();
        let expansions = expansions.clone();
        let toggle =
            move |_| expansions.set((*expansions).clone().into_iter().chain([(name.clone(), !is_expanded)]).collect());
        let name = table.name.clone();
        html! {
            <tbody key={table.name.as_str()}>
                <tr>
                    <th scope="row"><div>
                        <span class={classes!("status", class)} role="img" aria-label={status} title={status}>{ icon.render() }</span>
                        if is_expandable {
                            <button class="expander" aria-expanded={is_expanded.to_string()} onclick={toggle}><span>{ render_name(&table.name) }</span>{ Icon::Right.render() }</button>
                        } else {
                            <span>{ render_name(&table.name) }</span>
                        }
                    </div></th>
                    { render_counts(table) }
                    <td>{ match table.row_count {
                        Some(0) => html!(<span class="zero">{ 0 }</span>),
                        Some(row_count) => html! {
                            <button class="link" title="Show these rows" onclick={make_dispatcher(&state, move |_| Action::ShowTable(name.clone()))}>{ format_thousands(row_count) }</button>
                        },
                        None => html!(<span class="zero">{ table.describe_absence() }</span>),
                    } }</td>
                </tr>
                if is_expanded { <tr class="table-problems"><td colspan="7">{ renderer.render_list(table_diagnostics) }</td></tr> }
            </tbody>
        }
    };
    let problem_records =
        BTreeSet::from_iter(report.diagnostics.iter().filter(|each| each.problem.is_some()).map(|each| each.record));
    let (format_issues, other_issues): (Vec<_>, Vec<_>) = issues
        .iter()
        .filter(|issue| !problem_records.contains(&issue.record))
        .partition(|issue| issue.explains_errors());
    let render_issues = |issues: &[&DataIssue], label: &'static str| {
        html! {
            if !issues.is_empty() {
                <ul class="data-issues" aria-label={label}>
                    { for issues.iter().take(MAX_LISTED_COUNT).map(|issue| render_data_issue(&state, &client, issue, true)) }
                </ul>
            }
        }
    };
    let script_errors = Vec::from_iter(diagnostics.get("").into_iter().flatten().copied().cloned());
    if report.tables.is_empty() && script_errors.is_empty() {
        return Html::default();
    }
    let has_unsent_records =
        state.run.summary.iter().flat_map(|summary| &summary.sources).any(|source| source.counts.not_sent > 0);
    let is_any_lost = report.tables.iter().any(|table| table.lost_count > 0);
    let lost_title = if has_unsent_records && is_any_lost { "Lost or unsent" } else { "Lost" };
    let is_any_altered = report.tables.iter().any(|table| table.altered_count > 0);
    let filter_setter = filter.setter();
    let toggle_all = shows_all.clone();
    html! {
        <section class="card table-list" aria-label="Tables of the job" tabindex="0">
            if !script_errors.is_empty() { <ScriptErrors diagnostics={script_errors} /> }
            { render_issues(&format_issues, "Formats that the load rejects") }
            if !report.tables.is_empty() {
                <table class={classes!((!is_any_altered).then_some("unaltered"))}>
                    <thead><tr>
                        <th scope="col"><div>
                            { "Table" }
                            if is_long { <TextInput label="Filter the tables" placeholder="Filter" value={(*filter).clone()} on_input={move |text| filter_setter.set(text)} /> }
                        </div></th>
                        for title in ["Records", "Stored", "Bad", lost_title, "Altered", "Rows"] { <th scope="col">{ title }</th> }
                    </tr></thead>
                    { for tables[..listed_count].iter().enumerate().map(render_row) }
                </table>
            }
            if can_collapse {
                <button class="expander other-tables" aria-expanded={shows_all.to_string()} onclick={move |_| toggle_all.set(!*toggle_all)}>
                    { format!("{} without a problem", format_count((tables.len() - problem_count) as u64, "other table")) }{ Icon::Right.render() }
                </button>
            }
            if listed_count == MAX_LISTED_COUNT && tables.len() > listed_count {
                <p class="help other-tables">{ format!("The first {listed_count} are listed. Filter to find the others.") }</p>
            } else if tables.is_empty() && !query.is_empty() {
                <p class="help other-tables" role="status">{ "No table matches." }</p>
            }
            { render_issues(&other_issues, "Found in the data") }
        </section>
    }
}

/// Lets a narrow column break `name` after a dot or an underscore.
fn render_name(name: &str) -> Html {
    name.split_inclusive(['.', '_']).map(|part| html!(<>{ part }<wbr /></>)).collect()
}

fn render_counts(table: &TableOutcome) -> Html {
    let counts = [
        (table.record_count, ""),
        (table.stored_count, ""),
        (table.rejected_count, "bad"),
        (table.lost_count, "lost"),
        (table.altered_count, "lost"),
    ];
    let render_count = |(count, class): (u64, &'static str)| {
        html! { <td class={if count == 0 { "zero" } else { class }}>if table.record_count > 0 { { format_thousands(count) } }</td> }
    };
    counts.into_iter().map(render_count).collect()
}
