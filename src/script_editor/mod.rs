//! The Script tab: a job's scripts and DDL in CodeMirror, with the result of each statement.

mod code_mirror;
mod record_line;
mod scripts;

use std::rc::Rc;

use dryload_protocol::request::{GetStatementMarks, LocateEvent};
use dryload_protocol::view::{Location, LogLevel, StatementMark};
use dryload_scenario::Position;
use js_sys::Uint8Array;
use wasm_bindgen_futures::{JsFuture, spawn_local};
use yew::prelude::*;

use crate::components::{Select, render_inline_code};
use crate::state::{Action, StateHandle, make_dispatcher, use_page_state};
use crate::worker::{WorkerClient, use_response};
use code_mirror::CodeMirror;
pub use record_line::RecordLine;
use scripts::{Script, list_scripts};

const MAX_SHOWN_BYTES: f64 = 20e6;
/// An edit moves a file's text into the scenario, which is parsed again for each keystroke.
const MAX_EDITABLE_BYTES: usize = 500_000;

/// Returns a click handler that shows the statement that caused `event`.
pub fn make_statement_opener(state: &StateHandle, client: &WorkerClient, event: u32) -> Callback<MouseEvent> {
    let client = client.clone();
    let dispatcher = state.dispatcher();
    Callback::from(move |_| {
        let dispatcher = dispatcher.clone();
        client.send("statement", LocateEvent { event }, move |response| {
            if let Some(found) = response {
                let position = Some(Position { line: found.line, column: 1 });
                dispatcher.dispatch(Action::ShowScript(Location { file: found.file, position }));
            }
        });
    })
}

#[component]
pub fn ScriptEditor() -> Html {
    let state = use_page_state();
    let mut scripts = list_scripts(&state.document.keys);
    let location = state.view.script_location.clone().unwrap_or_default();
    let position = location.position;
    let has_location = state.view.script_location.is_some();
    let is_at_location = |script: &Script| {
        has_location
            && script.file == location.file
            && position.is_none_or(|position| script.first_line <= position.line)
    };
    if let Some(file) = location.file.as_ref().filter(|_| !scripts.iter().any(is_at_location)) {
        scripts.push(Script::from_file(file));
    }
    // Of several here-documents in one file, the last that starts before the position has it.
    let located = scripts.iter().enumerate().rev().filter(|(_, script)| is_at_location(script));
    let located_index = located.max_by_key(|(_, script)| position.map(|_| script.first_line)).map(|(index, _)| index);
    // With the request for a location that it overrides.
    let selection = use_state(|| None::<(usize, u32)>);
    let request_count = state.view.script_selection_count;
    let selected_index = selection.filter(|(index, count)| *count == request_count && *index < scripts.len());
    // The script with an error stays selected after that is corrected.
    let error_index = scripts.iter().position(|script| build_error_mark(&state, script).is_some());
    let setter = selection.setter();
    use_effect_with(error_index.filter(|_| selected_index.is_none() && !has_location), move |index| {
        index.iter().for_each(|index| setter.set(Some((*index, request_count))))
    });
    let default_index =
        scripts.iter().position(|script| script.step.is_none()).unwrap_or(scripts.len().saturating_sub(1));
    let index = selected_index.map(|(index, _)| index).or(located_index).unwrap_or(default_index);
    let Some(script) = scripts.get(index).cloned() else {
        return html! { <p class="empty">{ "The job has no script." }</p> };
    };
    let reveal =
        position.filter(|_| selected_index.is_none() && located_index.is_some()).map(|each| (each, request_count));
    let options =
        Vec::from_iter(scripts.iter().enumerate().map(|(index, each)| (index.to_string(), each.format_label())));
    let on_change = move |value: String| selection.set(value.parse().ok().map(|index| (index, request_count)));
    let selector = html! { <Select label="Script file" {options} value={index.to_string()} {on_change} /> };
    html! {
        <div class="script-editor">
            <div class="toolbar">{ selector }<p class="help">{ "Edits rerun the job. Your files are not changed." }</p></div>
            <ScriptPane key={format!("{index} {}", script.format_label())} script={script.clone()} {reveal} />
        </div>
    }
}

#[derive(Properties, PartialEq)]
pub struct StepProps {
    pub step: usize,
}

/// The script of one step, for a lesson's settings panel.
#[component]
pub fn StepScript(&StepProps { step }: &StepProps) -> Html {
    let state = use_page_state();
    let script = list_scripts(&state.document.keys).into_iter().find(|script| script.step == Some(step));
    html! { if let Some(script) = script { <div class="script-editor"><ScriptPane key={step} {script} reveal={None} /></div> } }
}

#[derive(Properties, PartialEq)]
struct PaneProps {
    script: Script,
    reveal: Option<(Position, u32)>,
}

#[derive(Clone)]
struct FileText {
    text: AttrValue,
    is_utf8: bool,
}

#[component]
fn ScriptPane(PaneProps { script, reveal }: &PaneProps) -> Html {
    let state = use_page_state();
    let file_text = use_file_text(script.file.as_ref().filter(|_| script.text.is_none()));
    let request = GetStatementMarks { step: script.step.unwrap_or(usize::MAX), file: script.file.clone() };
    let marks = use_response("marks", Some(request)).unwrap_or_default();
    let (text, read_only_reason) = match (&script.text, file_text) {
        (Some(text), _) => {
            let is_locked = script.path.as_ref().is_some_and(|path| state.is_locked(path));
            (text.clone().into(), is_locked.then_some("This script is locked in this challenge."))
        }
        (None, None) => return html! { <p class="empty" aria-busy="true">{ "Reading the file…" }</p> },
        (None, Some(Err(reason))) => return html! { <p class="empty">{ render_inline_code(&reason) }</p> },
        (None, Some(Ok(FileText { text, is_utf8 }))) => {
            let reason = match () {
                () if script.path.is_none() => Some("Read-only: change the file, and drop it again."),
                () if !is_utf8 => Some("Read-only, since it is not UTF-8."),
                () if text.len() > MAX_EDITABLE_BYTES => Some("Read-only, since it is larger than 500 kB."),
                () => None,
            };
            (text, reason)
        }
    };
    // A script with an error has no run, so the last run's marks would be for other text.
    let marks =
        if state.run.error.is_some() { Rc::new(Vec::from_iter(build_error_mark(&state, script))) } else { marks };
    let edited_script = script.clone();
    let on_input = make_dispatcher(&state, move |text| Action::EnterText(edited_script.build_edits(text)));
    let is_read_only = read_only_reason.is_some();
    html! {
        <>
            <CodeMirror key={u8::from(is_read_only)} label={script.format_label()} {text} first_line={script.first_line} {is_read_only} {marks} reveal={*reveal} {on_input} />
            if let Some(reason) = read_only_reason { <p class="help read-only">{ reason }</p> }
        </>
    }
}

fn build_error_mark(state: &StateHandle, script: &Script) -> Option<StatementMark> {
    let error = state.run.error.as_ref()?;
    let Position { line, column } = error.embedded_position?;
    let line_count = script.text.as_ref().map_or(usize::MAX, |text| text.lines().count());
    let is_own = match error.file {
        Some(_) => {
            error.file == script.file
                && line.checked_sub(script.first_line).is_some_and(|index| index as usize <= line_count)
        }
        None => script.path.as_ref() == Some(&error.path),
    };
    let mark = StatementMark::new(line, LogLevel::Error, error.get_plain_message().replace('`', "'"));
    is_own.then_some(StatementMark { columns: Some(column..column), ..mark })
}

/// Reads the job's file `name`. `None` until that is done. The error says why it cannot be shown.
#[hook]
fn use_file_text(name: Option<&String>) -> Option<Result<FileText, String>> {
    let state = use_page_state();
    let file = state.document.files.iter().find(|file| Some(&file.name) == name).cloned();
    let result = use_state(|| None::<(u32, Result<FileText, String>)>);
    let setter = result.setter();
    let serial = file.as_ref().map(|file| file.serial);
    use_effect_with(serial, move |_| {
        if let Some(file) = file {
            spawn_local(async move { setter.set(Some((file.serial, read_text(&file.handle).await))) });
        }
    });
    match serial {
        None => Some(Err(format!("`{}` has not been supplied.", name?))),
        Some(serial) => result.as_ref().filter(|(other, _)| *other == serial).map(|(_, result)| result.clone()),
    }
}

async fn read_text(file: &web_sys::File) -> Result<FileText, String> {
    if file.size() > MAX_SHOWN_BYTES {
        return Err(format!("The file is too large to show. The limit is {} MB.", MAX_SHOWN_BYTES / 1e6));
    }
    let buffer = JsFuture::from(file.array_buffer()).await;
    let bytes = Uint8Array::new(&buffer.map_err(|_| "The file has changed or moved since it was chosen.")?).to_vec();
    if bytes.iter().take(1_000).any(|byte| *byte == 0) {
        return Err("The file is compressed, UTF-16 or not text, so it is not shown.".into());
    }
    let is_utf8 = str::from_utf8(&bytes).is_ok();
    Ok(FileText { text: String::from_utf8_lossy(&bytes).trim_start_matches('\u{FEFF}').to_owned().into(), is_utf8 })
}
