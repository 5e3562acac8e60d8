//! The engine's wasm module, which runs in a Web Worker and serves the requests of `dryload_protocol`.
//!
//! It owns the bytes of the user's files, the engine's caches and the last successful run. Each run request carries its
//! own text and file handles, so the page can replace a worker at any time.

mod analysis_runner;
mod archive;
mod browser_file;
mod dispatch;
mod document;
mod file_drop;
mod file_registry;
mod helper;
mod helper_pool;
mod on_demand;
mod reply;
mod state;

use dryload_protocol::request::Message;
use dryload_scenario::ScenarioError;
use futures_channel::mpsc;
use gloo::events::EventListener;
use js_sys::{Array, Uint8Array};
use wasm_bindgen::JsCast;
use wasm_bindgen::prelude::wasm_bindgen;
use web_sys::{DedicatedWorkerGlobalScope, MessageEvent};

use crate::reply::Reply;
use crate::state::WorkerState;

/// Replies to each message in order. The queue keeps that order while a request awaits a file.
#[wasm_bindgen]
pub fn start_worker() {
    let scope: DedicatedWorkerGlobalScope = js_sys::global().unchecked_into();
    let (sender, mut receiver) = mpsc::unbounded::<Array>();
    let listener = EventListener::new(&scope, "message", move |event| {
        let envelope = event.unchecked_ref::<MessageEvent>().data().unchecked_into();
        sender.unbounded_send(envelope).expect("the receiver is never dropped");
    });
    listener.forget();
    on_demand::install_providers();
    wasm_bindgen_futures::spawn_local(async move {
        let mut state = WorkerState::default();
        while let Ok(envelope) = receiver.recv().await {
            let reply = handle_envelope(&mut state, &envelope).await;
            let transferred = Array::from_iter(reply.attachment.dyn_ref::<Uint8Array>().map(Uint8Array::buffer));
            scope
                .post_message_with_transfer(
                    &Array::of3(&envelope.get(0), &reply.response, &reply.attachment),
                    &transferred,
                )
                .expect("a reply can be cloned");
        }
    });
}

/// Handles the message again after loading each module that it turns out to need.
async fn handle_envelope(state: &mut WorkerState, envelope: &Array) -> Reply {
    let read_message =
        || serde_wasm_bindgen::from_value(envelope.get(1)).expect("the page and the worker are one build");
    loop {
        let handles = envelope.get(2).unchecked_into::<Array>().iter().map(JsCast::unchecked_into).collect();
        let reply = dispatch::handle_message(state, read_message(), handles).await;
        let Some(module) = on_demand::take_missing_module() else { return reply };
        let run_request = match read_message() {
            Message::RunScenario(request) => Some(request),
            _ => None,
        };
        state.discard_results(run_request.as_ref());
        if let Err(message) = module.load().await {
            return run_request
                .map(|request| Reply::new(&request, Err(ScenarioError::new(message))))
                .unwrap_or_default();
        }
    }
}
