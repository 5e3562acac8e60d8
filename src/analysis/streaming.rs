//! Streams an analysis from the worker, with its progress and a way to stop it.

use std::rc::{Rc, Weak};

use dryload_protocol::analysis::{AnalysisResult, AnalysisSpec, Progress};
use dryload_protocol::request::{AdvanceAnalysis, GetVariantEdits};

use dryload_scenario::text::format_thousands;
use js_sys::Date;
use yew::prelude::*;

use super::pool::WorkerPool;
use crate::components::render_inline_code;
use crate::state::{Action, use_page_state};
use crate::worker::{WorkerClient, use_client};

/// Rendering a chart takes a core away from the workers.
const RENDER_INTERVAL_MS: f64 = 300.0;

/// The scenario's revision, and the analysis requested for it.
type RequestKey = (u32, AnalysisSpec);
type Response = (RequestKey, Result<(Progress, Rc<AnalysisResult>), String>);

pub struct StreamedAnalysis {
    /// The last result stays until the next arrives, so nothing flickers.
    pub result: Option<Rc<AnalysisResult>>,
    pub is_complete: bool,
    /// The progress with its button, or the error.
    pub status: Html,
    /// Opens the cell or point with this index.
    pub open_point: Callback<usize>,
}

/// Repeats the request until the analysis is complete or `pending_key` is dropped. `render_time_ms` is when a partial
/// result was last shown.
fn stream_responses(
    client: WorkerClient,
    pending_key: Weak<RequestKey>,
    setter: UseStateSetter<Option<Response>>,
    render_time_ms: f64,
) {
    let Some(key) = pending_key.upgrade().as_deref().cloned() else { return };
    let request = AdvanceAnalysis { analysis: key.1.clone() };
    client.clone().send("study", request, move |outcome| {
        // Request the next part before rendering, so that the worker is not idle meanwhile.
        if matches!(&outcome, Some(Ok((progress, _))) if !progress.is_complete()) && pending_key.strong_count() > 0 {
            if Date::now() - render_time_ms < RENDER_INTERVAL_MS {
                return stream_responses(client, pending_key, setter, render_time_ms);
            }
            stream_responses(client, pending_key, setter.clone(), Date::now());
        }
        setter.set(outcome.map(|outcome| (key, outcome.map(|(progress, result)| (progress, result.into())))));
    });
}

#[hook]
pub fn use_streamed_analysis(request: Option<AnalysisSpec>) -> StreamedAnalysis {
    let state = use_page_state();
    let client = use_client();
    let response = use_state(|| None::<Response>);
    let cancelled_key = use_state(|| None::<RequestKey>);
    let key = request.map(|request| (state.document.revision, request));
    let current =
        response.as_ref().filter(|(response_key, _)| Some(response_key) == key.as_ref()).map(|(_, outcome)| outcome);
    let progress = current.and_then(|outcome| outcome.as_ref().ok()).map(|(progress, _)| *progress);
    let is_stopped = *cancelled_key == key;
    let is_complete = progress.is_some_and(Progress::is_complete);
    let is_finished = is_complete || is_stopped || current.is_some_and(Result::is_err);
    let pending_key = key
        .clone()
        .filter(|_| !is_finished && !state.run.is_busy() && !state.run.is_stopped() && state.run.error.is_none());
    let setter = response.setter();
    let effect_bridge = client.clone();
    let pool = use_memo((), |()| WorkerPool::default());
    // A sweep that is complete after its first time slice is not worth starting a worker for.
    let is_worth_sharing = progress.is_some() || pool.has_started();
    let shared_key =
        pending_key.clone().filter(|(_, spec)| is_worth_sharing && matches!(spec, AnalysisSpec::Sweep { .. }));
    let pool_client = client.clone();
    let pool_state = state.clone();
    use_effect_with(shared_key, move |shared_key| {
        let subscription = shared_key.clone().map(Rc::new);
        if let Some(key) = &subscription {
            pool.share_sweep(&pool_client, &pool_state, &key.1, Rc::<RequestKey>::downgrade(key));
        }
        move || drop(subscription)
    });
    use_effect_with(pending_key, move |pending_key| {
        let subscription = pending_key.clone().map(Rc::new);
        subscription
            .iter()
            .for_each(|key| stream_responses(effect_bridge.clone(), Rc::downgrade(key), setter.clone(), 0.0));
        move || drop(subscription)
    });
    let Progress { done_count, total_count } = progress.unwrap_or_default();
    let status = match current {
        Some(Err(message)) => html! { <p class="failure" role="alert">{ render_inline_code(message) }</p> },
        _ if is_complete || key.is_none() => Html::default(),
        _ => html! {
            <p class={classes!("progress", (!is_stopped).then_some("running"))}>
                <progress aria-label="Progress" value={done_count.to_string()} max={total_count.max(1).to_string()} />
                <span>{ format!("{} of {} replays", format_thousands(done_count), format_thousands(total_count)) }</span>
                <button onclick={move |_| cancelled_key.set(key.clone().filter(|_| !is_stopped))}>{ if is_stopped { "Go on" } else { "Cancel" } }</button>
            </p>
        },
    };
    let open_point = Callback::from(move |index| {
        let dispatcher = state.dispatcher();
        client.send("opening", GetVariantEdits { index }, move |edits| {
            edits.into_iter().for_each(|edits| dispatcher.dispatch(Action::Edit(edits)));
        });
    });
    let result = response.as_ref().and_then(|(_, outcome)| Some(outcome.as_ref().ok()?.1.clone()));
    StreamedAnalysis { result, is_complete, status, open_point }
}
