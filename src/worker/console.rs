//! The SQL console's worker, which is fetched on first use and gets its tables from the engine's worker.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use dryload_protocol::request::{DumpTables, LoadedColumns};
use js_sys::Array;
use serde::Serialize;
use wasm_bindgen::JsValue;

use super::WorkerClient;

pub const MAX_ROWS: usize = 1_000;

#[derive(Clone, PartialEq)]
pub struct Console {
    pub client: WorkerClient,
    engine_client: WorkerClient,
    /// The id of the run that the worker's tables are from, and their columns.
    loaded_tables: Rc<RefCell<(u32, LoadedColumns)>>,
    /// The id of the newest request. It may empty the worker before an earlier one has completed.
    last_request_id: Rc<Cell<u32>>,
    /// A query up to this id is not run if its tables arrive after `stop`.
    stopped_request_id: Rc<Cell<u32>>,
}

/// See `static/console.js`.
#[derive(Serialize)]
struct ConsoleRequest {
    /// Whether to drop the tables that are loaded.
    fresh: bool,
    sql: Option<String>,
    max_rows: u32,
}

impl Console {
    pub fn new(client: WorkerClient, engine_client: WorkerClient) -> Self {
        Self {
            client,
            engine_client,
            loaded_tables: Rc::default(),
            last_request_id: Rc::default(),
            stopped_request_id: Rc::default(),
        }
    }

    /// Cancels the query, whether it is running or still waits for its tables.
    pub fn stop(&self) {
        self.stopped_request_id.set(self.last_request_id.get());
        self.client.stop();
    }

    /// The response is an array of rows, or without `sql` a blob of all the tables, or else an error's message.
    pub fn send(&self, run_id: u32, sql: Option<String>, on_response: impl FnOnce(JsValue) + 'static) {
        let console = self.clone();
        let is_query = sql.is_some();
        // An export and a query must not replace each other, so each has its own channel.
        let channel = if is_query { "sql" } else { "sqlite" };
        let (loaded_run_id, loaded) = self.loaded_tables.take();
        let loaded = if loaded_run_id == run_id { loaded } else { Vec::new() };
        let fresh = loaded.is_empty();
        let request_id = self.last_request_id.get() + 1;
        self.last_request_id.set(request_id);
        let dump_request = DumpTables { sql: sql.clone(), loaded };
        self.engine_client.send_with_blobs(channel, dump_request, Array::new(), move |response, rows| {
            if is_query && request_id <= console.stopped_request_id.get() {
                return;
            }
            let Some((loaded, _)) = response else { return on_response("There is no run to query.".into()) };
            let request = ConsoleRequest { fresh, sql, max_rows: MAX_ROWS as u32 + 1 };
            let client = console.client.clone();
            let on_reply = move |response, _| {
                if is_query && console.last_request_id.get() == request_id {
                    console.loaded_tables.replace((run_id, loaded));
                }
                on_response(response);
            };
            client.send_message(channel, &request, Array::of1(&rows), Box::new(on_reply));
        });
    }
}
