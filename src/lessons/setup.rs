//! What a learner sees before guessing: the tables, the data and the steps.
//!
//! It has only the run's inputs. The settings' help and anything that the run computed could give the answer.

use dryload_protocol::analysis::format_value;
use dryload_protocol::request::GetSourceText;
use dryload_scenario::settings::{Setting, SettingType, format_choice_title};
use dryload_scenario::text::format_count;
use dryload_scenario::{DefectKind, FaultKind, get_data_name, path};
use serde_json::Value;
use yew::prelude::*;

use crate::components::{ListingLine, ScaleToFit, render_listing};
use crate::state::{StateHandle, use_page_state};
use crate::worker::use_response;

const MAX_DATA_LINE_COUNT: usize = 8;
/// A file of up to this many lines is shown whole.
const MAX_WHOLE_LINE_COUNT: usize = 13;
/// The excerpt is taken from this many records.
const MAX_READ_RECORD_COUNT: u32 = 1_000;
const MAX_CODE_LINE_COUNT: usize = 40;
/// Applies to the sources and to the steps.
const MAX_CARD_COUNT: usize = 6;
/// A channel keeps only its newest request, so each source needs its own.
const SOURCE_CHANNELS: [&str; MAX_CARD_COUNT] = ["setup-1", "setup-2", "setup-3", "setup-4", "setup-5", "setup-6"];

#[component]
pub fn Setup() -> Html {
    let state = use_page_state();
    let steps = state.document.get_list(&path!["step"]);
    let cards = html! {
        <div class="panes">
            for (index, (name, _)) in state.document.iter_sources().take(MAX_CARD_COUNT).enumerate() {
                <Data key={name.as_str()} name={name.clone()} channel={SOURCE_CHANNELS[index]} />
            }
            <div class="panes job-code">
                if let Some(sql) = state.document.keys["setup"].as_str() { { render_code("Tables", sql) } }
                for index in 0..steps.len().min(MAX_CARD_COUNT) { { render_step(&state, index) } }
            </div>
        </div>
    };
    html! {
        <section class="setup" aria-label="Set-up">
            if state.is_presenting() { <ScaleToFit class="inputs">{ cards }</ScaleToFit> } else { { cards } }
        </section>
    }
}

fn render_code(title: &str, code: &str) -> Html {
    let lines = ListingLine::split_text(&code.replace("\r\n", "\n"));
    render_listing(title, "code", &ListingLine::select_excerpt(lines, MAX_CODE_LINE_COUNT, |_| 0))
}

fn render_step(state: &StateHandle, index: usize) -> Html {
    let step = &state.document.keys["step"][index];
    let Some(loader) = state.document.get_loader(index) else { return Html::default() };
    let title = match state.document.get_last_step_index() {
        0 => loader.label.clone(),
        _ => format!("Step {}: {}", index + 1, loader.label),
    };
    if let Some(code) = step["script"].as_str().or(step["sql"].as_str()) {
        return render_code(&title, code);
    }
    let format_setting = |setting: &Setting| {
        let text = match (&setting.kind, &step[&setting.key]) {
            _ if ["source", "table"].contains(&setting.key.as_str()) => return None,
            (_, Value::Null | Value::Object(_)) | (SettingType::List { .. }, _) => return None,
            (SettingType::Enum(_), Value::String(name)) => format_choice_title(name),
            (_, value) => format_value(value),
        };
        Some(html! { <div><dt>{ &setting.title }</dt><dd>{ text }</dd></div> })
    };
    let format_fault = |fault: &Value| {
        let kind: FaultKind = serde_json::from_value(fault["kind"].clone()).ok()?;
        let key = kind.keys().iter().find(|key| fault[key].is_number())?;
        Some(
            html! { <div><dt>{ kind.labels().0 }</dt><dd>{ format!("{} {}", key.replace('_', " "), fault[key]) }</dd></div> },
        )
    };
    let faults = step["faults"].as_array().into_iter().flatten().filter_map(format_fault);
    let settings = Vec::from_iter(loader.settings.iter().filter_map(format_setting).chain(faults));
    html! { if !settings.is_empty() { <div class="card listing settings"><h2>{ title }</h2><dl>{ for settings }</dl></div> } }
}

#[derive(Properties, PartialEq)]
struct DataProps {
    name: String,
    channel: &'static str,
}

#[component]
fn Data(DataProps { name, channel }: &DataProps) -> Html {
    let state = use_page_state();
    let spec = &state.document.keys["source"][name];
    let source = state.run.summary.iter().flat_map(|summary| &summary.sources).find(|source| source.name == *name);
    // The worker's text has the defects, but only the scenario's has the original line breaks and quotes.
    let exact_text = spec["text"].as_str().filter(|_| spec["defects"].is_null() && spec["edits"].is_null());
    let request = source.map(|source| GetSourceText { source: source.index, record_count: MAX_READ_RECORD_COUNT });
    let response = use_response(channel, request.filter(|_| exact_text.is_none()));
    let Some((source, text)) = source.zip(exact_text.or(response.as_deref().map(String::as_str))) else {
        return Html::default();
    };
    let mut lines = ListingLine::split_text(text);
    let read_count = source.record_count.min(if exact_text.is_some() { u32::MAX } else { MAX_READ_RECORD_COUNT });
    // The notes and the results refer to records by number, which the header does not have.
    let header_count = usize::from(spec["header"] != false && lines.len() > read_count as usize);
    for line in &mut lines {
        line.number = line.number.map(|number| number - header_count).filter(|number| *number > 0);
        if line.text.is_empty() || line.number.is_some_and(|number| has_defect(spec, number)) {
            line.class = "marked";
        }
    }
    let max_count = if lines.len() <= MAX_WHOLE_LINE_COUNT { MAX_WHOLE_LINE_COUNT } else { MAX_DATA_LINE_COUNT };
    let is_marked = |index: usize| lines.get(index).is_some_and(|line| !line.class.is_empty());
    let get_priority = |index: usize| match index {
        0 | 1 => 3,
        _ if index + 1 == lines.len() && read_count == source.record_count => 3,
        _ if is_marked(index) => 2,
        _ => u8::from(is_marked(index + 1)),
    };
    let excerpt = ListingLine::select_excerpt(lines.clone(), max_count, get_priority);
    // The number of records that are read from the file can be the answer, so only the generator's is shown.
    let count =
        spec["generate"]["records"].as_u64().map_or_default(|count| format!(": {}", format_count(count, "record")));
    render_listing(&format!("{}{count}", get_data_name(&state.document.keys, name)), "data", &excerpt)
}

/// A blank line follows its record, and leaves that as it is.
fn has_defect(spec: &Value, record_number: usize) -> bool {
    let defects = spec["defects"].as_array().into_iter().flatten();
    defects.filter(|defect| defect["kind"] != DefectKind::BlankLine.name()).any(|defect| {
        defect["records"].as_array().is_some_and(|numbers| numbers.contains(&record_number.into()))
            || defect["every"].as_u64().is_some_and(|interval| (record_number as u64).is_multiple_of(interval))
    })
}
