//! Shares the preparation of a large file with helper workers, which this worker starts and stops.
//!
//! The file's parts are grouped into tasks, which the helpers and this worker take in order and this worker merges in order.
//! It never waits for a helper: when nothing else is left, it does that helper's task itself. So a helper that is slow,
//! fails or cannot be started costs only time.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::rc::Rc;

use dryload_engine::prepare::{Preparation, PreparedPart};
use dryload_engine::runner::{Engine, Plan, Planning};
use dryload_protocol::request::{Message, RunScenario, ValidateParts};
use dryload_scenario::Result;
use futures_channel::oneshot;
use gloo::events::EventListener;
use js_sys::{Array, Uint8Array};
use wasm_bindgen::prelude::wasm_bindgen;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{File, MessageChannel, MessageEvent, Worker};

use crate::browser_file::{BrowserFile, report_progress};
use crate::file_registry::FileRegistry;

/// A smaller file is prepared before a helper has started.
pub const MIN_SHARED_BYTES: usize = 16 << 20;
const PARTS_PER_TASK: usize = 8;
/// Each task of an unbuffered file is a synchronous read, which has a high fixed cost.
const PARTS_PER_UNBUFFERED_TASK: usize = 32;
/// A helper has this many tasks in its queue, so that it is not idle while this worker is busy.
const TASKS_PER_HELPER: usize = 3;
/// Bounds the memory of the results that await their turn.
const MAX_UNMERGED_TASKS: usize = 16;

#[wasm_bindgen]
extern "C" {
    /// Returns new workers that run this module. See `boot.js`.
    #[wasm_bindgen(js_name = startHelpers, catch)]
    fn start_helpers() -> Result<Vec<Worker>, JsValue>;
}

struct Helper {
    worker: Worker,
    /// The replies that have not been taken.
    replies: Rc<RefCell<Vec<Array>>>,
    /// The tasks that it has not returned. One that it cannot do stays counted, so that it gets no more.
    task_count: usize,
    _listener: EventListener,
}

/// Stops its helpers when it is dropped.
#[derive(Default)]
pub struct HelperPool {
    helpers: Option<Vec<Helper>>,
    /// The number of preparations so far, which tells a late reply from one about the current preparation.
    preparation_count: usize,
}

impl Helper {
    fn new(worker: Worker) -> Self {
        let replies = Rc::<RefCell<Vec<Array>>>::default();
        let inbox = replies.clone();
        // Any other message reports progress.
        let _listener = EventListener::new(&worker, "message", move |event| {
            inbox.borrow_mut().extend(event.unchecked_ref::<MessageEvent>().data().dyn_into());
        });
        Self { worker, replies, task_count: 0, _listener }
    }
}

impl Drop for Helper {
    fn drop(&mut self) {
        self.worker.terminate();
    }
}

impl HelperPool {
    /// Returns whether there is any helper.
    pub fn start(&mut self) -> bool {
        let start = || start_helpers().unwrap_or_default().into_iter().map(Helper::new).collect();
        !self.helpers.get_or_insert_with(start).is_empty()
    }

    /// Has the effect of [`Engine::plan_text`].
    pub async fn plan(
        mut self,
        engine: &mut Engine,
        request: &RunScenario,
        handles: &[File],
        files: &FileRegistry,
    ) -> Result<Plan> {
        if self.helpers.as_ref().is_some_and(Vec::is_empty) {
            return engine.plan_text(&request.text);
        }
        let mut past_descriptors = BTreeSet::new();
        loop {
            let mut preparation = match engine.plan_or_defer(&request.text, MIN_SHARED_BYTES)? {
                Planning::Done(plan) => return Ok(plan),
                Planning::Deferred(preparation) => *preparation,
            };
            let descriptor = engine.describe_preparation(&preparation);
            let message = ValidateParts {
                text: request.text.clone(),
                file_names: request.files.iter().map(|(name, _)| name.clone()).collect(),
                descriptor: serde_json::to_string(&descriptor).expect("a descriptor is plain data"),
                parts: 0..0,
            };
            // A descriptor repeats if the caches cannot hold all that the scenario needs, and would then repeat forever.
            let is_complete = past_descriptors.insert(message.descriptor.clone())
                && self.start()
                && self
                    .merge_all_parts(&mut preparation, &message, handles, files.get_file(&descriptor.file_name))
                    .await
                    .is_ok()
                && engine.complete_preparation(preparation).is_ok();
            if !is_complete {
                // After an error, this finds it again, with its position in the scenario.
                return engine.plan_text(&request.text);
            }
        }
    }

    async fn merge_all_parts(
        &mut self,
        preparation: &mut Preparation,
        message: &ValidateParts,
        handles: &[File],
        file: &BrowserFile,
    ) -> Result<()> {
        self.preparation_count += 1;
        let helpers = self.helpers.as_deref_mut().unwrap_or_default();
        helpers.iter_mut().for_each(|helper| helper.task_count = 0);
        let part_count = preparation.part_count();
        let task_length = if file.is_buffered() { PARTS_PER_TASK } else { PARTS_PER_UNBUFFERED_TASK };
        let task_count = part_count.div_ceil(task_length);
        let get_parts = |task: usize| task * task_length..part_count.min((task + 1) * task_length);
        let mut results = BTreeMap::<usize, Vec<PreparedPart>>::new();
        let mut merged_count = 0;
        let mut untaken_tasks = 0..task_count;
        while merged_count < task_count {
            let mut take_task =
                || (untaken_tasks.start < merged_count + MAX_UNMERGED_TASKS).then(|| untaken_tasks.next())?;
            let own_task = if results.contains_key(&merged_count) { None } else { take_task().or(Some(merged_count)) };
            for helper in &mut *helpers {
                while helper.task_count < TASKS_PER_HELPER
                    && let Some(task) = take_task()
                {
                    let request = ValidateParts { parts: get_parts(task), ..message.clone() };
                    let range = preparation.get_file_range(get_parts(task));
                    helper.send_task([self.preparation_count, task], request, handles, file, range);
                }
            }
            if let Some(task) = own_task {
                file.prefetch(preparation.get_file_range(get_parts(task)));
                results.insert(task, get_parts(task).map(|index| preparation.validate_part(index)).collect());
            }
            if let Some(parts) = results.remove(&merged_count) {
                parts.into_iter().try_for_each(|part| preparation.merge_part(part))?;
                merged_count += 1;
            }
            yield_to_event_loop().await;
            for helper in &mut *helpers {
                results.extend(
                    helper.take_results(self.preparation_count).into_iter().filter(|(task, _)| *task >= merged_count),
                );
            }
        }
        Ok(())
    }
}

impl Helper {
    /// `id` has the numbers of the preparation and of the task, and `range` is what the task reads of `file`.
    fn send_task(
        &mut self,
        id: [usize; 2],
        request: ValidateParts,
        handles: &[File],
        file: &BrowserFile,
        range: Range<u64>,
    ) {
        let handles = Array::from_iter(handles);
        let transferred = Array::new();
        if let Some(bytes) = file.copy_range(range.clone()) {
            handles.push(&bytes);
            transferred.push(&bytes.buffer());
        } else {
            report_progress(range.end - range.start);
        }
        let id = Array::from_iter(id.map(JsValue::from));
        let message = serde_wasm_bindgen::to_value(&Message::from(request)).expect("a request is plain data");
        let envelope = Array::of3(&id, &message, &handles);
        self.worker.post_message_with_transfer(&envelope, &transferred).expect("a request and its files can be cloned");
        self.task_count += 1;
    }

    /// Returns each task of the preparation with this number that has been returned since the last call.
    fn take_results(&mut self, preparation_number: usize) -> Vec<(usize, Vec<PreparedPart>)> {
        let decode_reply = |reply: Array| {
            let id: Array = reply.get(0).unchecked_into();
            (id.get(0).as_f64()? as usize == preparation_number).then_some(())?;
            let bytes = reply.get(2).dyn_into::<Uint8Array>().ok()?.to_vec();
            let mut remaining = &bytes[..];
            let parts = std::iter::from_fn(|| (!remaining.is_empty()).then(|| PreparedPart::decode(&mut remaining)));
            Some((id.get(1).as_f64()? as usize, parts.collect()))
        };
        let results = Vec::from_iter(self.replies.take().into_iter().filter_map(decode_reply));
        self.task_count -= results.len();
        results
    }
}

/// Lets the replies that have arrived be delivered. A timeout would take at least 4 ms.
async fn yield_to_event_loop() {
    let channel = MessageChannel::new().expect("a worker has message channels");
    let (sender, receiver) = oneshot::channel();
    let _listener = EventListener::once(&channel.port1(), "message", |_| _ = sender.send(()));
    channel.port1().start();
    channel.port2().post_message(&JsValue::NULL).expect("null can be cloned");
    receiver.await.expect("the listener lives until it is called");
    channel.port1().close();
}
