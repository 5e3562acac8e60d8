//! The Export menu.

use dryload_protocol::analysis::Export;
use dryload_protocol::request::{ExportCleanedFile, ExportFile, ExportTicket};
use dryload_protocol::view::SourceSummary;
use dryload_scenario::text::format_thousands;
use dryload_scenario::{build_cleaned_name, build_export_name, redact_for_storage};
use wasm_bindgen::JsCast;
use yew::prelude::*;

use crate::browser::{files, navigation};
use crate::grammar::GRAMMAR;
use crate::state::use_page_state;
use crate::worker::{Console, make_requester, use_client};

#[component]
pub fn Exports() -> Html {
    let state = use_page_state();
    let client = use_client();
    let console = use_context::<Console>().expect("the app provides the console");
    let make_downloader = |name: &str| files::make_downloader(&state, name);
    let render_item = |label: String, name: &str, onclick: Callback<MouseEvent>| {
        html! { <button role="menuitem" {onclick}>{ label }<small class="aside">{ name }</small></button> }
    };
    let render_worker_item = |label: String, name: &str, export: Export| {
        render_item(label, name, make_requester(&client, name, ExportFile { export }, make_downloader(name)))
    };
    let request_ticket = make_requester(
        &client,
        "ticket.md",
        ExportTicket { base: navigation::get_page_url() },
        make_downloader("ticket.md"),
    );
    let text = state.document.history.draft.text.clone();
    let scenario = render_item(
        "The scenario".into(),
        "scenario.toml",
        Callback::from(move |_| {
            files::download_file("scenario.toml", gloo::file::Blob::new(&*redact_for_storage(GRAMMAR, &text)))
        }),
    );
    let Some(summary) = state.run.summary.as_ref().filter(|_| state.run.error.is_none() && !state.run.is_stopped())
    else {
        return scenario;
    };
    let render_source_items = |source: &SourceSummary| {
        let counts = &source.counts;
        let parts = [
            (
                "Good records that never arrived",
                "missing",
                Export::Missing(source.index),
                counts.count_missing(),
                counts.lost,
            ),
            ("Bad records", "rejects", Export::Rejects(source.index), counts.count_invalid(), counts.bad),
        ];
        let is_at_end = summary.cursor == summary.event_count;
        let render_entry = |(label, tag, export, record_count, sent_count): (&str, &str, Export, u32, u32)| {
            let label = match record_count - sent_count {
                _ if !is_at_end => label.into(),
                0 => format!("{label} ({})", format_thousands(record_count)),
                not_sent_count => format!(
                    "{label} ({} and {} not sent)",
                    format_thousands(sent_count),
                    format_thousands(not_sent_count)
                ),
            };
            render_worker_item(label, &build_export_name(&state.document.keys, &source.name, tag), export)
        };
        parts
            .into_iter()
            .filter(|(.., record_count, _)| *record_count > 0 || !is_at_end)
            .map(render_entry)
            .collect::<Html>()
    };
    let render_cleaned_item = |source: &SourceSummary| {
        let name = build_cleaned_name(&state.document.keys, &source.name);
        let request = ExportCleanedFile { source: source.name.clone() };
        render_item("The cleaned file".into(), &name, make_requester(&client, &name, request, make_downloader(&name)))
    };
    let has_file = |source: &&SourceSummary| state.document.keys["source"][&source.name]["file"].is_string();
    let download = make_downloader("dryload.sqlite");
    let run_id = state.run.completed_run_id;
    let export_database = Callback::from(move |_| {
        let download = download.clone();
        console.send(run_id, None, move |response| {
            download.emit(response.dyn_into().map_err(|message| message.as_string().unwrap_or_default()))
        });
    });
    let record_items = summary.sources.iter().filter(|source| !source.is_resent).map(render_source_items);
    let source_items: Html =
        record_items.chain(summary.sources.iter().filter(has_file).map(render_cleaned_item)).collect();
    // The items for each source must not displace those for the whole run.
    let has_many_sources = summary.sources.len() > 3;
    html! {
        <>
            if !has_many_sources { { source_items.clone() } }
            { render_worker_item("Every record with its fate".into(), "ledger.csv", Export::Ledger) }
            { render_worker_item("The log".into(), "load.log", Export::Log) }
            { render_item("The tables and the ledger".into(), "dryload.sqlite", export_database) }
            { scenario }
            <p class="menu-heading">{ "Without your data" }</p>
            { render_item("A summary for a ticket".into(), "ticket.md", request_ticket) }
            if has_many_sources { <p class="menu-heading">{ "With the records of one file" }</p>{ source_items } }
        </>
    }
}
