//! A lesson's result on a projector: its script, its records and what became of them, all scaled to fit the screen.

use dryload_protocol::request::{GetDiagram, GetLog, GetRecord, GetTable};
use dryload_protocol::view::{LogLevel, LogLine, TableSummary};
use dryload_scenario::text::format_count;
use dryload_scenario::{KeyPath, Segment, extract_sql_and_scripts};
use yew::prelude::*;

use super::diagram::LoaderDiagram;
use super::inspector::Inspector;
use super::lists::get_level_class;
use super::record_grid::{MAX_TEXT_CELL_COUNT, RecordGridView};
use super::{DisableWhileStale, SelectedRecord, render_error};
use crate::components::{ListingLine, ScaleToFit, render_listing};
use crate::state::{CourseSession, StateHandle, use_page_state};
use crate::worker::use_response;

const MAX_SCRIPT_LINE_COUNT: usize = 16;
const MAX_LOG_LINE_COUNT: usize = 10;
const MAX_ERROR_LINE_COUNT: usize = 2;
/// A longer load's grid leaves no room for the log's errors.
const MAX_RECORD_COUNT_WITH_ERRORS: u32 = 50;
/// The log's excerpt is taken from this many lines.
const MAX_READ_LINE_COUNT: u32 = 500;
/// A channel keeps only its newest request, so each table needs its own.
const TABLE_CHANNELS: [&str; 3] = ["slide-table-1", "slide-table-2", "slide-table-3"];

#[derive(Properties, PartialEq)]
pub struct Props {
    pub session: CourseSession,
}

#[component]
pub fn Slide(Props { session }: &Props) -> Html {
    let state = use_page_state();
    let summary = state.run.summary.as_ref();
    // The grid of a long load opens at this record.
    let subject_index = state.view.selected_record.or(summary.and_then(|summary| summary.finding.record));
    let subject: SelectedRecord = use_response("record", subject_index.map(|record| GetRecord { record }));
    let diagram = use_response("diagram", state.get_displayed_step().map(|step| GetDiagram { step }));
    let inspector_node = use_node_ref();
    let scripts = render_scripts(&state, session);
    let max_record_count = summary.and_then(|summary| summary.loads.iter().map(|load| load.record_count).max());
    let is_small = max_record_count <= Some(MAX_TEXT_CELL_COUNT) && diagram.is_none();
    // The room has to find the cause in the log. The tables take its column once the solution is shown.
    let is_unsolved = session.is_challenge() && session.progress.work.is_none();
    let shows_log = is_unsolved && !scripts.is_empty();
    let shows_errors = !shows_log && max_record_count <= Some(MAX_RECORD_COUNT_WITH_ERRORS) && diagram.is_none();
    let is_listed = |table: &&TableSummary| {
        let is_unchanged = table.committed_row_count == table.initial_row_count && table.initial_row_count > 0;
        (table.is_target || !is_unchanged) && table.committed_row_count <= MAX_TEXT_CELL_COUNT
    };
    let tables = summary.filter(|_| is_small && !shows_log).into_iter().flat_map(|summary| &summary.tables);
    let selected = subject.clone().filter(|record| Some(record.record) == state.view.selected_record);
    html! {
        <section class="results" aria-label="Results">
            if let Some(error) = &state.run.error { { render_error(&state, error) } }
            <ScaleToFit class="slide">
                <div class={classes!("panes", is_small.then_some("small"))}>
                    if !scripts.is_empty() { <div class="scripts">{ for scripts }</div> }
                    if shows_log { <LogExcerpt only_errors=false /> }
                    <DisableWhileStale>
                        if let Some((step, diagram)) = diagram.as_deref().cloned() {
                            <div class="card stage"><LoaderDiagram {step} {diagram} /></div>
                        }
                        if summary.is_some() {
                            <div class="card stage"><RecordGridView selected={subject} switch={Html::default()} /></div>
                        }
                    </DisableWhileStale>
                    for (table, channel) in tables.filter(is_listed).zip(TABLE_CHANNELS) {
                        <TableRows key={channel} name={table.name.clone()} {channel} />
                    }
                </div>
                if shows_errors { <LogExcerpt only_errors=true /> }
                if let Some(record) = selected { <Inspector {record} node={inspector_node} /> }
            </ScaleToFit>
        </section>
    }
}

/// Each step's script, and any other code that the lesson has changed. New lines are marked.
fn render_scripts(state: &StateHandle, session: &CourseSession) -> Vec<Html> {
    let initial_code = extract_sql_and_scripts(&session.get_lesson().initial_text);
    let render_script = |(path, code): (KeyPath, String)| {
        let initial = initial_code.iter().find(|(other, _)| *other == path).map_or("", |(_, code)| code);
        let title = match &path.0[..] {
            [Segment::Key(_)] if initial != code => "Tables".to_owned(),
            [_, Segment::Index(index), Segment::Key(key)] if key == "script" || initial != code => {
                state.format_step_name(*index)
            }
            _ => return None,
        };
        let mut lines = ListingLine::split_text(&code.replace("\r\n", "\n"));
        for line in lines.iter_mut().filter(|line| !initial.lines().any(|other| other == line.text)) {
            line.class = "marked";
        }
        let get_priority = |index: usize| u8::from(!lines[index].class.is_empty());
        let excerpt = ListingLine::select_excerpt(lines.clone(), MAX_SCRIPT_LINE_COUNT, get_priority);
        Some(render_listing(&title, "code", &excerpt))
    };
    extract_sql_and_scripts(&state.document.history.draft.text).into_iter().filter_map(render_script).collect()
}

#[derive(Properties, PartialEq)]
struct LogProps {
    /// Selects the first errors, and warnings about a record.
    only_errors: bool,
}

/// The log without its echo of the script. A long one keeps its last line, and then the most severe.
#[component]
fn LogExcerpt(&LogProps { only_errors }: &LogProps) -> Html {
    let response = use_response("log", Some(GetLog { window: 0..MAX_READ_LINE_COUNT }));
    let is_listed = |line: &&LogLine| match line.level {
        LogLevel::Error => true,
        LogLevel::Warning if line.record.is_some() => true,
        LogLevel::Input => false,
        _ => !only_errors && line.text.contains(char::is_alphanumeric),
    };
    let log = response.iter().flat_map(|response| &response.lines.items).filter(is_listed);
    let log = Vec::from_iter(log.take(if only_errors { MAX_ERROR_LINE_COUNT } else { usize::MAX }));
    if log.is_empty() {
        return Html::default();
    }
    let lines = log.iter().map(|line| ListingLine {
        number: None,
        text: line.text.trim().into(),
        class: get_level_class(line.level),
    });
    let get_priority = |index: usize| match log[index].level {
        _ if index + 1 == log.len() => 3,
        LogLevel::Error | LogLevel::Warning => 2,
        LogLevel::Success => 1,
        _ => 0,
    };
    render_listing(
        "Log",
        if only_errors { "errors" } else { "log" },
        &ListingLine::select_excerpt(lines.collect(), MAX_LOG_LINE_COUNT, get_priority),
    )
}

#[derive(Properties, PartialEq)]
struct TableProps {
    name: String,
    channel: &'static str,
}

#[component]
fn TableRows(TableProps { name, channel }: &TableProps) -> Html {
    let request = GetTable { name: name.clone(), window: 0..MAX_TEXT_CELL_COUNT };
    let Some(table) = use_response(channel, Some(request)) else { return Html::default() };
    let render_value = |value: &Option<String>| match value.as_deref() {
        None => html!(<em>{ "NULL" }</em>),
        Some("") => html!(<em>{ "''" }</em>),
        Some(text) => dryload_scenario::text::truncate_for_display(text).into(),
    };
    html! {
        <div class="card listing rows">
            <h2>{ format!("Table {name}: {}", format_count(table.rows.total_count, "row")) }</h2>
            if table.rows.total_count > 0 {
                <table>
                    <thead><tr>for (column, _) in &table.columns { <th>{ column }</th> }</tr></thead>
                    <tbody>for row in &table.rows.items { <tr>for value in &row.values { <td>{ render_value(value) }</td> }</tr> }</tbody>
                </table>
            }
        </div>
    }
}
