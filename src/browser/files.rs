//! Files that the user drops, picks or saves. None leaves the browser.

use dryload_protocol::import::MAX_FILE_COUNT;
pub use dryload_protocol::import::Purpose;
use gloo::events::{EventListener, EventListenerOptions};
use gloo::file::{Blob, ObjectUrl};
use gloo::timers::callback::Timeout;
use gloo::utils::{document, window};
use js_sys::Array;
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::spawn_local;
use web_sys::{DataTransfer, DragEvent, Element, File, FileList, HtmlAnchorElement};
use yew::prelude::*;

use super::directories::{apply_relative_path, collect_files, format_count_error, list_dropped_entries};
use crate::state::{Action, Operation, StateHandle};

/// Opens the scenario or the job that `files` are, or adds them to the open one.
pub fn import_files(state: &StateHandle, files: Option<FileList>, purpose: Purpose) {
    let files = files.iter().flat_map(|files| (0..files.length()).filter_map(|index| files.get(index)));
    let handles = Vec::from_iter(files.filter_map(apply_relative_path));
    if !handles.is_empty() {
        state.dispatch(build_import_action(Ok(handles), purpose));
    }
}

fn build_import_action(handles: Result<Vec<File>, String>, purpose: Purpose) -> Action {
    match handles {
        Ok(handles) if handles.is_empty() => Action::SetNotice(Some("That directory has no files.".into())),
        Ok(handles) if handles.len() > MAX_FILE_COUNT => Action::SetNotice(Some(format_count_error())),
        Ok(handles) => Action::StartOperation(Operation::ReadFiles { handles, purpose }),
        Err(message) => Action::SetNotice(Some(message)),
    }
}

fn import_transfer(state: StateHandle, transfer: &DataTransfer) {
    match list_dropped_entries(transfer) {
        Some(entries) => {
            spawn_local(async move { state.dispatch(build_import_action(collect_files(entries).await, Purpose::Any)) })
        }
        None => import_files(&state, transfer.files(), Purpose::Any),
    }
}

/// Imports the files or the text that `event` pastes outside any text input. A single word is ignored as an accident.
fn import_pasted_data(state: StateHandle, event: &Event) {
    let target = event.target().and_then(|target| target.dyn_into::<Element>().ok());
    let input = target.and_then(|target| target.closest("input, textarea, dialog, [contenteditable]").ok()?);
    let transfer = js_sys::Reflect::get(event, &"clipboardData".into()).ok().and_then(|data| data.dyn_into().ok());
    let Some::<DataTransfer>(transfer) = transfer.filter(|_| input.is_none()) else { return };
    let text = transfer.get_data("text/plain").unwrap_or_default();
    // A spreadsheet also puts a picture of its cells on the clipboard.
    let has_picture =
        transfer.files().and_then(|files| files.get(0)).is_some_and(|file| file.type_().starts_with("image/"));
    if transfer.types().includes(&"Files".into(), 0) && !has_picture {
        import_transfer(state, &transfer);
    } else if text.trim().contains(char::is_whitespace) {
        let is_taken = |name: &String| state.document.job.as_ref().is_some_and(|job| job.find_file(name).is_some());
        let mut names = std::iter::once("pasted.txt".into()).chain((2..).map(|number| format!("pasted_{number}.txt")));
        let name = names.find(|name| !is_taken(name)).unwrap_or_default();
        let file = File::new_with_str_sequence(&Array::of1(&text.into()), &name).expect("a string is a valid part");
        state.dispatch(build_import_action(Ok(vec![file]), Purpose::Any));
    }
}

/// Imports what is dropped or pasted anywhere on the page. Returns whether a file is being dragged over it.
#[hook]
pub fn use_file_drop(state: &StateHandle) -> bool {
    let is_dragging = use_state_eq(|| false);
    let latest_state = use_mut_ref(|| state.clone());
    latest_state.replace(state.clone());
    let setter = is_dragging.setter();
    use_effect_with((), move |()| {
        let listeners = ["dragover", "dragleave", "drop", "paste"].map(|event_type| {
            let setter = setter.clone();
            let latest_state = latest_state.clone();
            let options = EventListenerOptions::enable_prevent_default();
            EventListener::new_with_options(&window(), event_type, options, move |event| {
                let state = latest_state.borrow().clone();
                if event_type == "paste" {
                    return import_pasted_data(state, event);
                }
                let Some(transfer) = event.unchecked_ref::<DragEvent>().data_transfer() else { return };
                if transfer.types().includes(&"Files".into(), 0) {
                    event.prevent_default();
                    setter.set(event_type == "dragover");
                    if event_type == "drop" {
                        import_transfer(state, &transfer);
                    }
                }
            })
        });
        move || drop(listeners)
    });
    *is_dragging
}

/// Returns a callback that downloads a file as `name`, or shows the error that it gets instead.
pub fn make_downloader(state: &StateHandle, name: &str) -> Callback<Result<web_sys::Blob, String>> {
    let name = name.to_owned();
    let dispatcher = state.dispatcher();
    Callback::from(move |file: Result<web_sys::Blob, String>| match file {
        Ok(blob) => download_file(&name, blob),
        Err(message) => dispatcher.dispatch(Action::SetNotice(Some(format!("{name} could not be made. {message}")))),
    })
}

pub fn download_file(name: &str, contents: impl Into<Blob>) {
    let url = ObjectUrl::from(contents.into());
    let link: HtmlAnchorElement = document().create_element("a").expect("`a` is an element").unchecked_into();
    link.set_href(&url);
    link.set_download(name);
    link.click();
    // The download reads the blob after this returns.
    Timeout::new(60_000, move || drop(url)).forget();
}
