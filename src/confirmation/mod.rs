//! "Confirm on real PostgreSQL": runs a psql job's own statements and bytes in PGlite, and compares the results.

mod comparison;
mod worker;

use std::cell::RefCell;
use std::rc::Rc;

use dryload_protocol::analysis::{ConfirmationPlan, JobResult, MAX_CONFIRMATION_BYTES};
use dryload_protocol::request::PlanConfirmation;
use dryload_scenario::path;
use dryload_scenario::text::format_thousands;
use js_sys::Array;
use yew::prelude::*;

use crate::components::{DialogButton, render_inline_code};
use crate::state::use_page_state;
use crate::worker::{WorkerClient, use_client};
use worker::{PostgresWorker, WorkerMessage};

const SINGLE_FILE_MESSAGE: &str = "This single file does not include PGlite. Open the job in the served page.";

enum Status {
    Starting,
    /// The number of the current command, and their total.
    Running(u32, u32),
    /// With PostgreSQL's version and result.
    Completed(Rc<ConfirmationPlan>, String, JobResult),
    Failed(String),
}

/// Renders nothing unless every step uses psql.
#[component]
pub fn ConfirmOnPostgres() -> Html {
    let state = use_page_state();
    let steps = state.document.get_list(&path!["step"]);
    if steps.is_empty() || steps.iter().any(|step| step["tool"] != "psql") {
        return Html::default();
    }
    // The key closes the dialog if the job changes or the worker crashes.
    html! {
        <DialogButton key={state.document.revision} label="Confirm on real PostgreSQL" title="On real PostgreSQL" is_disabled={state.run.error.is_some()}>
            <Confirmation />
        </DialogButton>
    }
}

#[component]
fn Confirmation() -> Html {
    let state = use_page_state();
    let client = use_client();
    let status = use_state(|| Status::Starting);
    let is_cancelled = use_state(|| false);
    let setter = status.setter();
    let is_finished = matches!(*status, Status::Completed(..) | Status::Failed(_));
    use_effect_with(!state.run.is_busy() && !is_finished && !*is_cancelled, move |&should_run| {
        let worker = should_run.then(|| start_confirmation(&client, setter));
        move || drop(worker)
    });
    // One button, so that it keeps the focus.
    let toggle = {
        let is_cancelled = is_cancelled.clone();
        let setter = status.setter();
        let should_cancel = !is_finished && !*is_cancelled;
        move |_| {
            is_cancelled.set(should_cancel);
            setter.set(Status::Starting);
        }
    };
    html! {
        <div class="confirmation">
            <div aria-live="polite">
                { match &*status {
                    _ if *is_cancelled => html! { <p>{ "Cancelled." }</p> },
                    Status::Starting => html! { <label>{ "Starting PostgreSQL…" }<progress /></label> },
                    Status::Running(number, total) => html! {
                        <label aria-live="off">
                            { format!("Running command {} of {}…", format_thousands(*number), format_thousands(*total)) }
                            <progress value={(number - 1).to_string()} max={total.to_string()} />
                        </label>
                    },
                    Status::Completed(plan, version, result) => comparison::render_comparison(plan, version, result),
                    Status::Failed(message) => html! { <p class="dialog-result unsent"><span><strong>{ "Nothing is confirmed. " }</strong>{ render_inline_code(message) }</span></p> },
                } }
            </div>
            <p class="help">
                { "The job's own statements and data run on an empty database in PGlite, which is PostgreSQL built for the browser. " }
                { format!("No data leaves this page. The first use downloads 17 MB, and the limit for a job is {} MB.", MAX_CONFIRMATION_BYTES / 1_000_000) }
            </p>
            <p><button onclick={toggle}>{ if is_finished || *is_cancelled { "Run again" } else { "Cancel" } }</button></p>
        </div>
    }
}

/// Dropping the result cancels the confirmation, whether it still waits for its plan or is running.
fn start_confirmation(client: &WorkerClient, setter: UseStateSetter<Status>) -> Rc<RefCell<Option<PostgresWorker>>> {
    let slot = Rc::new(RefCell::new(None));
    let weak_slot = Rc::downgrade(&slot);
    client.send_with_blobs("confirmation", PlanConfirmation, Array::new(), move |response, attachment| {
        let Some(slot) = weak_slot.upgrade() else { return };
        let plan = match response.unwrap_or_else(|| Err("There is no run.".into())) {
            Ok(plan) => Rc::new(plan),
            Err(message) => return setter.set(Status::Failed(message)),
        };
        let script_byte_count = plan.script_byte_count;
        let message_setter = setter.clone();
        let on_message = Callback::from(move |message| {
            message_setter.set(match message {
                WorkerMessage::Progress(number, total) => Status::Running(number, total),
                WorkerMessage::Completed(version, result) => Status::Completed(plan.clone(), version, result),
                WorkerMessage::Failed(message) => Status::Failed(message),
            })
        });
        match PostgresWorker::start(&attachment, script_byte_count, on_message) {
            Some(worker) => *slot.borrow_mut() = Some(worker),
            None => setter.set(Status::Failed(SINGLE_FILE_MESSAGE.into())),
        }
    });
    slot
}
