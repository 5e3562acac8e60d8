//! The offer to rewrite tables that were written for another database.

use dryload_protocol::request;
use yew::prelude::*;

use crate::state::{Action, make_dispatcher, use_page_state};
use crate::worker::use_current_response;

#[component]
pub fn TranslateSetup() -> Html {
    let state = use_page_state();
    let request = request::TranslateSetup { text: state.document.history.draft.text.to_string() };
    let translation = use_current_response("translation", Some(request));
    let Some((conversion, database)) = translation.as_deref().cloned() else { return Html::default() };
    let revision = state.document.revision;
    html! {
        <button onclick={make_dispatcher(&state, move |_| Action::Convert(revision, conversion.clone()))}>{ format!("Rewrite for {database}") }</button>
    }
}
