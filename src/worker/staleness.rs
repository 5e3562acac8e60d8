//! Tells whether any response on screen is about an earlier version of the scenario.
//!
//! An outdated response stays until the next arrives, so nothing flickers, but its buttons hold edits for the old text.

use std::rc::Rc;

use yew::prelude::*;

use crate::state::use_page_state;

/// The number of requests in flight whose response on screen is outdated.
#[derive(Default)]
struct PendingCount(i32);

impl Reducible for PendingCount {
    type Action = i32;

    fn reduce(self: Rc<Self>, change: i32) -> Rc<Self> {
        Self(self.0 + change).into()
    }
}

#[derive(Clone, PartialEq)]
pub(super) struct PendingCounter(UseReducerDispatcher<PendingCount>);

impl PendingCounter {
    pub(super) fn add_request(&self) -> PendingRequest {
        self.0.dispatch(1);
        PendingRequest(self.clone())
    }
}

/// Counts as pending until it is dropped, which also happens when the request is superseded or the worker is stopped.
pub(super) struct PendingRequest(PendingCounter);

impl Drop for PendingRequest {
    fn drop(&mut self) {
        self.0.0.dispatch(-1);
    }
}

#[derive(Clone, PartialEq)]
struct HasStaleResponses(bool);

#[derive(Properties, PartialEq)]
pub struct Props {
    pub children: Html,
}

#[component]
pub fn StalenessProvider(Props { children }: &Props) -> Html {
    let state = use_page_state();
    let pending_count = use_reducer(PendingCount::default);
    // The children's effects run before this one, so by then their requests about this run have been counted.
    let counted_run_id = use_state_eq(|| 0);
    let setter = counted_run_id.setter();
    use_effect_with(state.run.completed_run_id, move |run_id| setter.set(*run_id));
    let is_reading_files = state.get_next_operation().is_some_and(|(_, operation)| operation.has_files());
    let has_stale_responses = is_reading_files || *counted_run_id < state.run.edited_run_id || pending_count.0 > 0;
    html! {
        <ContextProvider<PendingCounter> context={PendingCounter(pending_count.dispatcher())}>
            <ContextProvider<HasStaleResponses> context={HasStaleResponses(has_stale_responses)}>
                { children.clone() }
            </ContextProvider<HasStaleResponses>>
        </ContextProvider<PendingCounter>>
    }
}

/// The `aria-disabled` attribute for a button that acts on a response, or for an element around such buttons.
#[hook]
pub fn use_disabled_while_stale() -> Option<&'static str> {
    use_context::<HasStaleResponses>().expect("the app provides the staleness").0.then_some("true")
}
