//! The log and the tables. The selected record is highlighted in each.

use dryload_protocol::request::{GetLog, GetTable};
use dryload_protocol::view::{LogLevel, LogLine, TableLine};
use dryload_scenario::text::{format_count, format_thousands};
use yew::prelude::*;

use super::tabs::Props;
use crate::components::{Choice, VirtualList, get_initial_window, use_html_cache};
use crate::script_editor::make_statement_opener;
use crate::state::{Action, StateHandle, make_dispatcher, use_page_state};
use crate::worker::{use_client, use_response};

/// A row's classes, and a handler that selects its record.
pub fn get_row_attributes(state: &StateHandle, record: Option<u32>) -> (Classes, Option<Callback<MouseEvent>>) {
    let class = classes!(
        "row",
        record.map(|_| "linked"),
        (record.is_some() && record == state.view.selected_record).then_some("lit")
    );
    (class, record.map(|record| make_dispatcher(state, move |_| Action::SelectRecord(Some(record)))))
}

pub fn render_header<'a>(titles: impl IntoIterator<Item = (&'a str, &'a str)>) -> Html {
    html! {
        <div class="row head" role="row">
            for (title, detail) in titles { <span role="columnheader">{ title }{ " " }<small>{ detail }</small></span> }
        </div>
    }
}

pub fn get_level_class(level: LogLevel) -> &'static str {
    match level {
        LogLevel::Plain => "",
        LogLevel::Input => "input",
        LogLevel::Success => "good",
        LogLevel::Warning => "warning",
        LogLevel::Error => "failure",
    }
}

#[component]
pub fn Log(Props { selected }: &Props) -> Html {
    let state = use_page_state();
    let window = use_state_eq(get_initial_window);
    let client = use_client();
    let row_cache = use_html_cache();
    let Some(response) = use_response("log", Some(GetLog { window: (*window).clone() })) else {
        return Html::default();
    };
    let log = &response.lines;
    let format_step_label = |step: usize| match state.has_step_names() {
        true => state.format_step_name(step),
        false => format!("Step {}", step + 1),
    };
    let render_row = |(line, index): (&LogLine, u32)| {
        let step =
            response.step_starts.iter().rposition(|start| *start == index).filter(|_| response.step_starts.len() > 1);
        // A line about a whole request is about each of its records.
        let in_request =
            selected.as_ref().filter(|record| record.event == Some(line.event)).map(|record| record.record);
        let (class, onclick) = get_row_attributes(&state, line.record.or(in_request));
        let onclick =
            onclick.or_else(|| state.document.is_job().then(|| make_statement_opener(&state, &client, line.event)));
        let class = classes!(class, onclick.as_ref().map(|_| "linked"));
        html! { <div class={classes!(class, "log-line", get_level_class(line.level))} data-step={step.map(format_step_label)} {onclick}>{ &line.text }</div> }
    };
    let step_start = state
        .run
        .summary
        .as_ref()
        .filter(|summary| summary.steps.len() > 1 && (state.view.is_step_selected || !state.document.is_job()))
        .and(response.step_starts.get(state.view.step_index))
        .map(|line| (*line, 0));
    let reveal = match state.view.cursor {
        Some(cursor) => Some((log.total_count.saturating_sub(1), cursor)),
        None => selected
            .as_ref()
            .and_then(|record| record.log_line)
            .map(|line| (line, state.view.selection_count))
            .or(step_start),
    };
    let step_label_version =
        (response.step_starts.len() > 1).then(|| (state.document.revision, state.run.completed_run_id));
    let dependencies =
        (response.clone(), selected.clone(), state.view.selected_record, state.document.is_job(), step_label_version);
    html! {
        <VirtualList label="Log" total={log.total_count} first={log.first} {reveal} on_window={move |next| window.set(next)}>
            { row_cache.get_or_render(dependencies, || log.items.iter().zip(log.first..).map(render_row).collect()) }
        </VirtualList>
    }
}

#[component]
pub fn Tables(Props { selected }: &Props) -> Html {
    let state = use_page_state();
    let window = use_state_eq(get_initial_window);
    let select_table = make_dispatcher(&state, Action::ShowTable);
    let tables = state.run.summary.as_ref().map_or(&[][..], |summary| &summary.tables);
    let table = tables
        .iter()
        .find(|table| Some(&table.name) == state.view.table.as_ref())
        .or(tables.iter().find(|table| table.is_target))
        .or(tables.first());
    let rows =
        use_response("table", table.map(|table| GetTable { name: table.name.clone(), window: (*window).clone() }));
    let selected_row = selected.as_ref().and_then(|record| record.table_row.clone());
    let table_selector = select_table.clone();
    use_effect_with(selected_row.clone(), move |selected_row| {
        selected_row.iter().for_each(|(name, _)| table_selector.emit(name.clone()))
    });
    let Some((table, response)) = table.zip(rows) else {
        return html! { <p class="empty">{ "There are no tables." }</p> };
    };
    let render_row = |line: &TableLine| {
        let (class, onclick) = get_row_attributes(&state, line.record);
        let origin = line.number.map_or_default(|number| format!("record {}", format_thousands(number)));
        let status = if line.is_being_deleted {
            " · being deleted"
        } else if line.is_uncommitted {
            " · uncommitted"
        } else {
            ""
        };
        html! {
            <div class={classes!(class, line.is_uncommitted.then_some("provisional"), line.is_being_deleted.then_some("leaving"))} role="row" {onclick}>
                for value in &line.values { <code role="cell">if let Some(value) = value { { value } } else { <em>{ "NULL" }</em> }</code> }
                <small role="cell">{ origin }{ status }</small>
            </div>
        }
    };
    let options: Vec<_> = tables
        .iter()
        .map(|table| {
            (
                table.name.clone(),
                format!(
                    "{} · {}",
                    table.name,
                    format_count(table.committed_row_count, if table.is_file { "line" } else { "row" })
                ),
            )
        })
        .collect();
    let reveal = selected_row.filter(|(name, _)| *name == table.name).map(|(_, row)| (row, state.view.selection_count));
    let column_count = response.columns.len();
    let titles =
        response.columns.iter().map(|(name, data_type)| (name.as_str(), data_type.as_str())).chain([("From", "")]);
    html! {
        <>
            <div class="toolbar"><Choice label="Table" {options} value={table.name.clone()} on_change={select_table} /></div>
            <VirtualList label={format!("Rows of {}", table.name)} total={response.rows.total_count} first={response.rows.first} {reveal} header={render_header(titles)}
                style={format!("--columns: repeat({column_count}, minmax(10rem, 14rem)) minmax(12rem, 1fr); --width: {}rem", 11 * column_count + 14)}
                on_window={move |next| window.set(next)}>
                { for response.rows.items.iter().map(render_row) }
            </VirtualList>
        </>
    }
}
