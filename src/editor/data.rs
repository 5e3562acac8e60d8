//! One source: where its records come from, and how they are read.

use dryload_protocol::request::{ConvertSourceToText, GetSourceText};
use dryload_protocol::view::SourceSummary;
use dryload_scenario::text::{escape_invisible, format_count};
use dryload_scenario::{Conversion, describe_replaced_data, path, replace_data};
use yew::prelude::*;

use super::defects::Defects;
use super::field::{CodeField, Field, format_value};
use super::section::Section;
use crate::browser::files::{self, Purpose};
use crate::components::{FilePicker, Segments};
use crate::descriptors::get_descriptors;
use crate::state::{Action, Operation, StateHandle, use_page_state};
use crate::worker::{WorkerClient, use_client, use_response};

/// How many records are kept when a source is turned into text to type in.
const MAX_INLINE_RECORD_COUNT: u32 = 200;
const PREVIEW_RECORD_COUNT: u32 = 5;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub name: String,
}

#[component]
pub fn Data(Props { name }: &Props) -> Html {
    let state = use_page_state();
    let key = path!["source", name];
    let client = use_client();
    let descriptors = get_descriptors();
    let spec = state.document.get_value(&key);
    let origin = ["text", "generate", "file"].into_iter().find(|origin| !spec[origin].is_null()).unwrap_or("text");
    let summary =
        state.run.summary.as_ref().and_then(|summary| summary.sources.iter().find(|source| source.name == *name));
    let preview = summary.filter(|_| origin == "file" && state.run.error.is_none());
    let preview = use_response(
        "preview",
        preview.map(|source| GetSourceText { source: source.index, record_count: PREVIEW_RECORD_COUNT }),
    );
    let on_change = {
        let state = state.clone();
        let name = name.clone();
        let source_index = summary.filter(|_| state.run.error.is_none()).map(|source| source.index);
        move |selected_kind: String| {
            if selected_kind != origin {
                change_source_kind(&state, &client, &name, source_index, &selected_kind)
            }
        }
    };
    let on_pick = {
        let state = state.clone();
        let name = name.clone();
        move |file_list| files::import_files(&state, file_list, Purpose::Source(name.clone()))
    };
    let title = if state.document.iter_sources().count() > 1 { format!("Data: {name}") } else { "Data".into() };
    let hint = summary.map_or_default(|source| format_count(source.record_count, "record"));
    let options = vec![("text".into(), "Typed".into()), ("generate".into(), "Generated".into())];
    let is_reading_error =
        descriptors.reader_settings.iter().any(|setting| state.run.get_error_under(&key.child(&setting.key)).is_some());
    html! {
        <Section {title} {hint} should_open={state.run.get_error_under(&key).is_some()}>
            <div class="origin">
                <Segments label="Where the records come from" {options} value={origin} {on_change} />
                <FilePicker label="Choose a file…" {on_pick} />
            </div>
            if origin == "text" {
                <CodeField path={key.child("text")} label={format!("Records of {name}")} placeholder="id,item" />
            } else if origin == "file" {
                <p class="help"><code>{ format_value(&spec["file"]) }</code>{ " stays in this browser." }</p>
                if let Some(preview) = preview { <pre class="preview" tabindex="0">{ for preview.lines().map(|line| escape_invisible(line) + "\n") }</pre> }
            } else {
                for setting in descriptors.generator_settings.iter().filter(|setting| ["records", "seed"].contains(&setting.key.as_str())) {
                    <Field setting={setting.clone()} under={key.child("generate")} slider={(setting.key == "records").then_some(1_000_000)} />
                }
            }
            <Defects source={name.clone()} possible={summary.map_or_default(|source| source.possible_defects.clone())} />
            if origin != "generate" {
                <Section title="Reading options" should_open={is_reading_error}>
                    <ReadingOptions name={name.clone()} />
                </Section>
            }
        </Section>
    }
}

#[component]
pub fn ReadingOptions(Props { name }: &Props) -> Html {
    let state = use_page_state();
    let key = path!["source", name];
    let has_file = !state.document.get_value(&key)["file"].is_null();
    let summary = state.run.summary.iter().flat_map(|summary| &summary.sources).find(|source| source.name == *name);
    html! {
        for setting in get_descriptors().reader_settings.iter().filter(|setting| has_file || setting.key != "encoding") {
            <Field setting={setting.clone()} under={key.clone()} placeholder={format_detected_option(summary, &setting.key)} />
        }
    }
}

fn format_detected_option(summary: Option<&SourceSummary>, key: &str) -> String {
    match (summary, key) {
        (Some(source), "delimiter") => format_value(&source.delimiter.to_string().into()),
        (Some(source), "skip") => source.title_lines.to_string(),
        _ => String::new(),
    }
}

fn change_source_kind(
    state: &StateHandle,
    client: &WorkerClient,
    name: &str,
    source_index: Option<usize>,
    origin: &str,
) {
    if origin == "generate" {
        let loads = state.run.summary.iter().flat_map(|summary| &summary.loads);
        let step_table = state
            .document
            .get_list(&path!["step"])
            .iter()
            .find(|step| step["source"] == name)
            .and_then(|step| step["table"].as_str());
        let table = step_table
            .or(loads.into_iter().find(|load| load.source == name).map(|load| load.table.as_str()))
            .unwrap_or(name);
        let operation = Operation::ConvertSourceToGenerated { source: name.into(), table: table.into() };
        return state.dispatch(Action::StartOperation(operation));
    }
    let revision = state.document.revision;
    let Some(source) = source_index else {
        // Without a run there are no records to start from.
        let notes = Vec::from_iter(describe_replaced_data(name, &state.document.keys["source"][name]));
        return state
            .dispatch(Action::Convert(revision, Conversion { edits: replace_data(name, "text", "".into()), notes }));
    };
    let dispatcher = state.dispatcher();
    let request = ConvertSourceToText { source, record_count: MAX_INLINE_RECORD_COUNT };
    client.send("typed", request, move |conversion| {
        conversion.into_iter().for_each(|conversion| dispatcher.dispatch(Action::Convert(revision, conversion)));
    });
}
