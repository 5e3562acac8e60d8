//! The SQL console: SQLite over the committed rows at the cursor, and over the ledger.

use dryload_protocol::view::Summary;
use dryload_scenario::quote_identifier;
use dryload_scenario::text::{format_count, format_thousands};
use yew::prelude::*;

use crate::components::{Editor, Menu, render_inline_code};
use crate::state::{Action, make_dispatcher, use_page_state};
use crate::worker::{Console, MAX_ROWS};

type Rows = Vec<Vec<Option<String>>>;

#[derive(PartialEq)]
enum QueryStatus {
    Idle,
    Running,
    /// The id of the run that was queried, and the rows.
    Completed(u32, Rows),
    Failed(String),
}

fn list_sample_queries(summary: &Summary) -> Vec<(String, String)> {
    let ledger = if summary.tables.iter().any(|table| table.name.eq_ignore_ascii_case("ledger")) {
        "dryload_ledger"
    } else {
        "ledger"
    };
    let ledger_queries = [
        ("Records by fate and code", "SELECT fate, code, count(*) AS records\nFROM {}\nGROUP BY 1, 2\nORDER BY 3 DESC"),
        (
            "Records that caused losses",
            "SELECT source, culprit, count(*) AS sunk\nFROM {}\nWHERE culprit IS NOT NULL\nGROUP BY 1, 2\nORDER BY 3 DESC",
        ),
        ("Records stored more than once", "SELECT * FROM {} WHERE copies > 1"),
    ];
    let table_queries = summary.tables.iter().map(|table| {
        let name = table.name.split_once('.').filter(|_| !table.is_file).map_or(table.name.as_str(), |(_, name)| name);
        (format!("Rows of {}", table.name), format!("SELECT * FROM {}", quote_identifier(name)))
    });
    ledger_queries
        .iter()
        .map(|(title, sql)| (title.to_string(), sql.replace("{}", ledger)))
        .chain(table_queries)
        .collect()
}

#[component]
pub fn SqlConsole() -> Html {
    let state = use_page_state();
    let status = use_state(|| QueryStatus::Idle);
    let console = use_context::<Console>().expect("the app provides the console");
    let sample_queries = state.run.summary.as_deref().map_or_default(list_sample_queries);
    let sql = state.view.query.clone().or(sample_queries.first().map(|(_, sql)| sql.clone())).unwrap_or_default();
    let crash_setter = status.setter();
    console.client.set_crash_handler(Callback::from(move |()| {
        crash_setter.set(QueryStatus::Failed(
            "The console stopped. It could not be fetched, or ran out of time or memory.".into(),
        ))
    }));
    let run = {
        let console = console.clone();
        let status = status.setter();
        let run = state.run.completed_run_id;
        Callback::from(move |sql: String| {
            status.set(QueryStatus::Running);
            let status = status.clone();
            console.send(run, Some(sql), move |response| {
                let rows = || {
                    QueryStatus::Completed(run, serde_wasm_bindgen::from_value(response.clone()).unwrap_or_default())
                };
                status.set(response.as_string().map_or_else(rows, QueryStatus::Failed));
            });
        })
    };
    let stop_setter = status.setter();
    let stop = move |_| {
        console.stop();
        stop_setter.set(QueryStatus::Failed("Stopped.".into()));
    };
    let typed_sql = sql.clone();
    let shortcut = run.clone();
    let run_typed = shortcut.reform(move |()| typed_sql.clone());
    let on_key = run_typed.clone();
    let onkeydown = move |key: KeyboardEvent| {
        if key.key() == "Enter" && (key.ctrl_key() || key.meta_key()) {
            on_key.emit(());
        }
    };
    let render_sample_query = |(title, sql): &(String, String)| {
        let sql = sql.clone();
        let run = run.clone();
        let onclick = make_dispatcher(&state, move |_| {
            run.emit(sql.clone());
            Action::SetQuery(sql.clone())
        });
        html! { <button role="menuitem" {onclick}>{ title }</button> }
    };
    html! {
        <div class="console">
            <div class="query" {onkeydown}>
                <Editor label="Query" value={sql} on_input={make_dispatcher(&state, Action::SetQuery)} />
                <div class="actions">
                    if *status == QueryStatus::Running {
                        <button onclick={stop}>{ "Stop the query" }</button>
                    } else {
                        <button class="primary" title="Ctrl+Enter" onclick={run_typed.reform(drop)}>{ "Run the query" }</button>
                    }
                    <Menu label="Useful queries">{ for sample_queries.iter().map(render_sample_query) }</Menu>
                </div>
            </div>
            <div class="answer" tabindex="0" role="region" aria-label="Answer" aria-live="polite">
                { match &*status {
                    QueryStatus::Idle => html! { <p class="help">{ render_inline_code("SQLite, over the rows committed at the cursor and the table `ledger`.") }</p> },
                    QueryStatus::Running => html! { <p class="help">{ "Running…" }</p> },
                    QueryStatus::Failed(message) => html! { <p class="failure" role="alert">{ message }</p> },
                    QueryStatus::Completed(run, rows) => render_rows(rows, *run != state.run.completed_run_id),
                } }
            </div>
        </div>
    }
}

fn render_rows(rows: &Rows, is_outdated: bool) -> Html {
    let Some((names, rows)) = rows.split_first() else { return Html::default() };
    let total = if rows.len() > MAX_ROWS {
        format!("The first {} rows", format_thousands(MAX_ROWS as u64))
    } else {
        format_count(rows.len() as u64, "row")
    };
    html! {
        <>
            <p class="help">{ total }if is_outdated { { ", from before the last change" } }</p>
            <table class="grid">
                <thead><tr>for name in names { <th>{ name.clone() }</th> }</tr></thead>
                <tbody>
                    for row in rows.iter().take(MAX_ROWS) {
                        <tr>for value in row { <td><code>if let Some(value) = value { { value } } else { <em>{ "NULL" }</em> }</code></td> }</tr>
                    }
                </tbody>
            </table>
        </>
    }
}
