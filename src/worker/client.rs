//! Sends requests to one worker, which it starts on demand and replaces after a crash.
//!
//! Each request goes on a named channel. A channel has one request in flight and at most one waiting, which a newer one
//! replaces, so a burst of edits or of scrolling never builds a queue.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::{Rc, Weak};

use dryload_protocol::Request;
use dryload_protocol::request::{Attachment, Message};
use gloo::events::EventListener;
use gloo::timers::callback::Timeout;
use js_sys::{Array, Date, Function};
use serde::Serialize;
use serde_wasm_bindgen::Serializer;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{Blob, MessageEvent, Worker};
use yew::Callback;

/// A worker that neither responds nor reports progress for this long is treated as crashed.
const REQUEST_TIMEOUT_MS: u32 = 120_000;
/// A response that took less is delivered even if a newer request waits, so that dragging a slider shows its effect.
const MAX_STALE_RESPONSE_MS: f64 = 150.0;
/// A scenario may hold any 64-bit integer, which a JavaScript number cannot.
const SERIALIZER: Serializer = Serializer::new().serialize_large_number_types_as_bigints(true);

#[derive(Clone)]
pub struct WorkerClient(Rc<RefCell<ClientState>>);

struct ClientState {
    spawn: Function,
    worker: Option<(Worker, [EventListener; 2])>,
    /// The channels that have a request in flight.
    channels: BTreeMap<String, Channel>,
    on_crash: Callback<()>,
    on_progress: Callback<u64>,
}

struct Channel {
    on_reply: ReplyHandler,
    send_time_ms: f64,
    waiting: Option<(Array, ReplyHandler)>,
    _timeout: Timeout,
}

/// Takes the response and its attachment.
type ReplyHandler = Box<dyn FnOnce(JsValue, JsValue)>;

impl PartialEq for WorkerClient {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

impl WorkerClient {
    /// `spawn` returns a new worker. Its argument is true for a helper.
    pub fn new(spawn: Function) -> Self {
        let state = ClientState {
            spawn,
            worker: None,
            channels: BTreeMap::new(),
            on_crash: Callback::noop(),
            on_progress: Callback::noop(),
        };
        Self(Rc::new(state.into()))
    }

    /// Returns a client with a worker of its own.
    pub fn create_helper(&self) -> Self {
        Self::new(self.0.borrow().spawn.bind1(&JsValue::NULL, &JsValue::TRUE).unchecked_into())
    }

    pub fn set_crash_handler(&self, callback: Callback<()>) {
        self.0.borrow_mut().on_crash = callback;
    }

    /// `callback` gets the number of bytes read from large files since the last request for a run.
    pub fn set_progress_handler(&self, callback: Callback<u64>) {
        self.0.borrow_mut().on_progress = callback;
    }

    /// `on_response` gets `None` if the worker has no run to respond from. It is dropped without a call if a newer request
    /// replaces this one, or if the worker stops.
    pub fn send<R: Request>(&self, channel: &str, request: R, on_response: impl FnOnce(Option<R::Response>) + 'static) {
        self.send_with_blobs(channel, request, Array::new(), |response, _| on_response(response));
    }

    /// Requests a file. The error is a message.
    pub fn request_file<R>(&self, channel: &str, request: R, on_response: impl FnOnce(Result<Blob, String>) + 'static)
    where
        R: Request<Response = Result<Attachment, String>>,
    {
        self.send_with_blobs(channel, request, Array::new(), |response, attachment| {
            on_response(response.unwrap_or_else(|| Err("There is no run.".into())).map(|_| attachment.unchecked_into()))
        });
    }

    /// Sends `files` with the request. `on_response` also gets the response's attachment, or `undefined`.
    pub fn send_with_blobs<R: Request>(
        &self,
        channel: &str,
        request: R,
        files: Array,
        on_response: impl FnOnce(Option<R::Response>, JsValue) + 'static,
    ) {
        let on_reply = |response, attachment| {
            let response = serde_wasm_bindgen::from_value(response).expect("the page and the worker are one build");
            on_response(response, attachment)
        };
        self.send_message::<Message>(channel, &request.into(), files, Box::new(on_reply));
    }

    /// The untyped form, which the console's worker needs because it is written in JavaScript.
    pub(super) fn send_message<T: Serialize>(&self, channel: &str, message: &T, files: Array, on_reply: ReplyHandler) {
        let message = message.serialize(&SERIALIZER).expect("a request is plain data");
        self.enqueue(channel, Array::of3(&channel.into(), &message, &files), on_reply);
    }

    fn enqueue(&self, channel_name: &str, envelope: Array, on_reply: ReplyHandler) {
        let state = &mut *self.0.borrow_mut();
        if let Some(channel) = state.channels.get_mut(channel_name) {
            channel.waiting = Some((envelope, on_reply));
            return;
        }
        let (worker, _) = state.worker.get_or_insert_with(|| self.start_worker(&state.spawn));
        worker.post_message(&envelope).expect("a request and its files can be cloned");
        let _timeout = self.start_timeout();
        let channel = Channel { on_reply, send_time_ms: Date::now(), waiting: None, _timeout };
        state.channels.insert(channel_name.to_owned(), channel);
    }

    fn start_worker(&self, spawn: &Function) -> (Worker, [EventListener; 2]) {
        let worker: Worker = spawn.call0(&JsValue::NULL).expect("the browser has workers").unchecked_into();
        let client = Rc::downgrade(&self.0);
        let message_listener = EventListener::new(&worker, "message", move |event| {
            let reply = event.unchecked_ref::<MessageEvent>().data();
            with_client(&client, |client| match reply.as_f64() {
                Some(byte_count) => client.handle_progress(byte_count as u64),
                None => client.handle_reply(reply.unchecked_ref()),
            });
        });
        let client = Rc::downgrade(&self.0);
        let error_listener = EventListener::new(&worker, "error", move |_| with_client(&client, Self::handle_crash));
        (worker, [message_listener, error_listener])
    }

    fn start_timeout(&self) -> Timeout {
        let client = Rc::downgrade(&self.0);
        Timeout::new(REQUEST_TIMEOUT_MS, move || with_client(&client, Self::handle_crash))
    }

    fn handle_progress(&self, byte_count: u64) {
        self.0.borrow_mut().channels.values_mut().for_each(|channel| channel._timeout = self.start_timeout());
        let on_progress = self.0.borrow().on_progress.clone();
        on_progress.emit(byte_count);
    }

    fn handle_reply(&self, reply: &Array) {
        let channel_name = reply.get(0).as_string().unwrap_or_default();
        let Some(channel) = self.0.borrow_mut().channels.remove(&channel_name) else { return };
        let is_stale = channel.waiting.is_some() && Date::now() - channel.send_time_ms > MAX_STALE_RESPONSE_MS;
        if let Some((envelope, on_reply)) = channel.waiting {
            self.enqueue(&channel_name, envelope, on_reply);
        }
        if !is_stale {
            (channel.on_reply)(reply.get(1), reply.get(2));
        }
    }

    /// Terminates the worker and abandons its requests. The next request starts a new one.
    pub fn stop(&self) {
        let state = &mut *self.0.borrow_mut();
        state.channels.clear();
        if let Some((worker, _)) = state.worker.take() {
            worker.terminate();
        }
    }

    fn handle_crash(&self) {
        self.stop();
        let on_crash = self.0.borrow().on_crash.clone();
        on_crash.emit(());
    }
}

fn with_client(state: &Weak<RefCell<ClientState>>, operation: impl FnOnce(&WorkerClient)) {
    if let Some(state) = state.upgrade() {
        operation(&WorkerClient(state));
    }
}
