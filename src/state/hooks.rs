//! How components read the state and dispatch actions.

use dryload_scenario::Edit;
use yew::prelude::*;

use super::{Action, State};

pub type StateHandle = UseReducerHandle<State>;

#[hook]
pub fn use_page_state() -> StateHandle {
    use_context::<StateHandle>().expect("the app provides the state")
}

/// An event handler that dispatches the action that `build_action` returns.
pub fn make_dispatcher<E>(state: &StateHandle, build_action: impl Fn(E) -> Action + 'static) -> Callback<E> {
    let dispatcher = state.dispatcher();
    Callback::from(move |event| dispatcher.dispatch(build_action(event)))
}

/// A click handler that applies `edits`.
pub fn make_edit_dispatcher(state: &StateHandle, edits: Vec<Edit>) -> Callback<MouseEvent> {
    make_dispatcher(state, move |_| Action::Edit(edits.clone()))
}
