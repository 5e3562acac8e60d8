//! Sends each run that the state requests to the worker, once.

use std::cell::RefCell;

use dryload_protocol::request::RunScenario;
use js_sys::Array;
use yew::prelude::*;

use super::WorkerClient;
use crate::state::{Action, State, StateHandle};

struct RunSender {
    client: WorkerClient,
    dispatcher: UseReducerDispatcher<State>,
    sent_run_id: Option<u32>,
}

thread_local! {
    static SENDER: RefCell<Option<RunSender>> = RefCell::default();
}

/// Runs the scenario whenever it, its files or the cursor change, once no operation is queued.
#[hook]
pub fn use_runs(state: &StateHandle, client: &WorkerClient) {
    let state = state.clone();
    let client = client.clone();
    use_effect_with(get_due_run_id(&state), move |_| {
        SENDER.with_borrow_mut(|sender| {
            sender.get_or_insert_with(|| RunSender { client, dispatcher: state.dispatcher(), sent_run_id: None });
        });
        send_requested_run(&state);
    });
}

fn get_due_run_id(state: &State) -> Option<u32> {
    (state.get_next_operation().is_none() && !state.run.is_stopped()).then_some(state.run.requested_run_id)
}

/// Does nothing if that run is not due, or has been sent.
pub fn send_requested_run(state: &State) {
    SENDER.with_borrow_mut(|sender| {
        let Some((sender, run_id)) = sender.as_mut().zip(get_due_run_id(state)) else { return };
        if sender.sent_run_id.replace(run_id) == Some(run_id) {
            return;
        }
        let (request, handles) = build_run_request(state, state.view.cursor);
        let dispatcher = sender.dispatcher.clone();
        sender.client.send_with_blobs("run", request, handles, move |result, _| {
            result.into_iter().for_each(|result| dispatcher.dispatch(Action::CompleteRun(run_id, result)))
        });
    });
}

/// Returns the request that runs the draft up to `cursor`, and the files to send with it.
pub fn build_run_request(state: &State, cursor: Option<u32>) -> (RunScenario, Array) {
    let files = state.document.list_used_files();
    let handles = files.iter().map(|file| file.handle.clone()).collect();
    let text = state.document.history.draft.text.to_string();
    (RunScenario { text, files: files.into_iter().map(|file| (file.name, file.serial)).collect(), cursor }, handles)
}
