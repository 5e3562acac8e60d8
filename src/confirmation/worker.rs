//! The worker that runs a job in PGlite. See `static/postgres/worker.js`.

use dryload_protocol::analysis::{JobResult, MAX_LISTED_ERRORS};
use gloo::events::EventListener;
use js_sys::Array;
use serde::Deserialize;
use wasm_bindgen::prelude::wasm_bindgen;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{MessageEvent, Worker};
use yew::Callback;

#[wasm_bindgen]
extern "C" {
    /// Defined by `static/libraries.js`. `None` in the single file.
    #[wasm_bindgen(js_name = spawnPostgres)]
    fn spawn_postgres() -> Option<Worker>;
}

#[derive(Deserialize)]
pub enum WorkerMessage {
    /// The number of the current command, and their total.
    Progress(u32, u32),
    /// PostgreSQL's version, and its result.
    Completed(String, JobResult),
    Failed(String),
}

/// Dropping it terminates the worker, even in the middle of a statement.
pub struct PostgresWorker {
    worker: Worker,
    _listeners: [EventListener; 2],
}

impl PostgresWorker {
    /// Runs the job in `attachment`. Returns `None` if this build of the page has no PGlite.
    pub fn start(attachment: &JsValue, script_byte_count: usize, on_message: Callback<WorkerMessage>) -> Option<Self> {
        let worker = spawn_postgres()?;
        let on_error = on_message.clone();
        let listeners = [
            EventListener::new(&worker, "message", move |event| {
                let message = serde_wasm_bindgen::from_value(event.unchecked_ref::<MessageEvent>().data());
                on_message.emit(message.expect("the page and the worker are one build"));
            }),
            EventListener::new(&worker, "error", move |_| {
                on_error.emit(WorkerMessage::Failed("PGlite could not be downloaded, or ran out of memory.".into()))
            }),
        ];
        let message = Array::of3(attachment, &script_byte_count.into(), &MAX_LISTED_ERRORS.into());
        worker.post_message(&message).expect("a blob can be cloned");
        Some(Self { worker, _listeners: listeners })
    }
}

impl Drop for PostgresWorker {
    fn drop(&mut self) {
        self.worker.terminate();
    }
}
