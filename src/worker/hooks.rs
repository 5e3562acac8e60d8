//! Hooks that send a request whenever its inputs change, and return the response.

use std::cell::Cell;
use std::rc::Rc;

use dryload_protocol::Request;
use dryload_protocol::request::{Attachment, CheckSyntax};
use gloo::timers::callback::Timeout;

use wasm_bindgen_futures::spawn_local;
use web_sys::Blob;
use yew::prelude::*;

use super::WorkerClient;
use super::staleness::PendingCounter;
use crate::grammar;
use crate::state::{Action, StateHandle, use_page_state};

/// How long the edits must pause before a request that costs replays is sent, so that it does not delay a moving slider.
const DEBOUNCE_MS: u32 = 120;

#[hook]
pub fn use_client() -> WorkerClient {
    use_context().expect("the app provides the worker's client")
}

/// Sends the checks that [`grammar`] has queued: after each cache miss, and again if the worker was replaced.
#[hook]
pub fn use_syntax_checks(state: &StateHandle, client: &WorkerClient) {
    let client = client.clone();
    let dispatcher = state.dispatcher();
    // Retrying after a crash would repeat a crash in the parser forever.
    let revision = (!state.run.has_crashed_repeatedly()).then_some(state.document.revision);
    use_effect_with(revision, move |revision| {
        if revision.is_none() {
            return;
        }
        let send_checks = move || {
            let code = grammar::list_unchecked_code();
            let dispatcher = dispatcher.clone();
            if !code.is_empty() {
                client.send("syntax", CheckSyntax { code: code.clone() }, move |results| {
                    dispatcher.dispatch(Action::StoreSyntaxResults(code, results.unwrap_or_default()))
                });
            }
        };
        send_checks();
        let is_scheduled = Rc::new(Cell::new(false));
        // One request covers all the misses of a reduction or of a render.
        grammar::set_miss_listener(Callback::from(move |()| {
            let is_scheduled = is_scheduled.clone();
            let send_checks = send_checks.clone();
            if !is_scheduled.replace(true) {
                spawn_local(async move {
                    is_scheduled.set(false);
                    send_checks();
                });
            }
        }));
    });
}

/// The response to a request about the current run. The last one stays until the next arrives, so nothing flickers.
#[hook]
pub fn use_response<R: Request>(channel: &'static str, request: Option<R>) -> Option<Rc<R::Response>> {
    let state = use_page_state();
    let client = use_client();
    let pending_counter = use_context::<PendingCounter>();
    // With the id of the run that it is about.
    let response = use_state(|| None::<(Rc<R::Response>, u32)>);
    let setter = response.setter();
    let has_request = request.is_some();
    let is_stale = response.as_ref().is_some_and(|(_, run_id)| *run_id < state.run.edited_run_id);
    use_effect_with((state.run.completed_run_id, request), move |&(run_id, ref request)| {
        let Some(request) = request else { return setter.set(None) };
        let pending_request = pending_counter.filter(|_| is_stale).map(|counter| counter.add_request());
        client.send(channel, request.clone(), move |response| {
            setter.set(response.map(|response| (response.into(), run_id)));
            drop(pending_request);
        });
    });
    response.as_ref().filter(|_| has_request).map(|(response, _)| response.clone())
}

/// The response to a request that needs no run. It is `None` until the response to exactly this request has arrived.
#[hook]
pub fn use_current_response<R: Request>(channel: &'static str, request: Option<R>) -> Option<Rc<R::Response>> {
    let state = use_page_state();
    let client = use_client();
    let exchange = use_state(|| None::<(R, Option<Rc<R::Response>>)>);
    let setter = exchange.setter();
    let response = exchange.as_ref().filter(|(sent, _)| Some(sent) == request.as_ref()).map(|(_, response)| response);
    // The revision changes when the worker is replaced, which abandons the request.
    let revision = (!state.run.has_crashed_repeatedly()).then_some(state.document.revision);
    use_effect_with((request.filter(|_| response.is_none()), revision), move |(request, _)| {
        if let Some(request) = request.clone() {
            client.send(channel, request.clone(), move |response| setter.set(Some((request, response.map(Rc::new)))));
        }
    });
    response.cloned().flatten()
}

/// Like [`use_response`], for a costly request about the whole run, which is sent once the edits pause.
///
/// Also returns whether the response is about the current draft.
#[hook]
pub fn use_debounced_response<R: Request>(
    channel: &'static str,
    request: Option<R>,
) -> Option<(Rc<R::Response>, bool)> {
    let state = use_page_state();
    let client = use_client();
    // With the revision and the request that it is for.
    let response = use_state(|| None::<(Rc<R::Response>, (u32, R))>);
    let key = request.filter(|_| state.run.error.is_none()).map(|request| (state.document.revision, request));
    let is_current = response.as_ref().map(|(_, response_key)| response_key) == key.as_ref();
    let setter = response.setter();
    use_effect_with(key.clone().filter(|_| !state.run.is_busy() && !is_current), move |key| {
        let timer = key.clone().map(|key| {
            Timeout::new(DEBOUNCE_MS, move || {
                client.send(channel, key.1.clone(), move |response| {
                    setter.set(response.map(|response| (response.into(), key)))
                })
            })
        });
        move || drop(timer)
    });
    key.and(response.as_ref()).map(|(response, _)| (response.clone(), is_current))
}

/// A click handler that sends `request` on the channel `file_name`, and passes the file or the error to `on_file`.
pub fn make_requester<R>(
    client: &WorkerClient,
    file_name: &str,
    request: R,
    on_file: Callback<Result<Blob, String>>,
) -> Callback<MouseEvent>
where
    R: Request<Response = Result<Attachment, String>>,
{
    let client = client.clone();
    let channel = file_name.to_owned();
    Callback::from(move |_| {
        let on_file = on_file.clone();
        client.request_file(&channel, request.clone(), move |file| on_file.emit(file));
    })
}
