//! The list of stored drafts, and the warning that storage has rejected the user's work.

use dryload_scenario::text::{format_count, truncate_for_display};
use gloo::file::Blob;
use yew::prelude::*;

use crate::browser::files;
use crate::components::Icon;
use crate::grammar::GRAMMAR;
use crate::state::{Action, OpenRequest, Popup, make_dispatcher, url_state, use_page_state};
use crate::storage::{self, draft_storage};

#[component]
pub fn DraftList() -> Html {
    let state = use_page_state();
    let force_update = use_force_update();
    let last_deleted = use_state(|| None::<(String, String)>);
    let open_name = url_state::get_addressed_draft(&state).private.as_ref().map(draft_storage::get_stored_name);
    let render_entry = |name: String| {
        let text = draft_storage::read_draft(&name)?;
        let keys = dryload_scenario::parse_document(&text).unwrap_or_default();
        let title = truncate_for_display(keys["title"].as_str().unwrap_or("Untitled scenario"));
        let size = format_count(text.len().div_ceil(1_000) as u64, "kilobyte");
        let is_open = open_name.as_deref() == Some(&name);
        let open_draft = {
            let name = name.clone();
            make_dispatcher(&state, move |_| match draft_storage::load_draft(&name) {
                Some(text) => Action::Open(OpenRequest::private(text, name.as_str().into())),
                None => Action::SetNotice(Some("That draft was deleted in another tab.".into())),
            })
        };
        let delete_draft = {
            let name = name.clone();
            let last_deleted = last_deleted.setter();
            move |_| {
                last_deleted.set(draft_storage::read_draft(&name).map(|text| (name.clone(), text)));
                draft_storage::delete_draft(&name);
            }
        };
        Some(html! {
            <li key={name}>
                <button class="link" disabled={is_open} onclick={open_draft}>{ &title }</button>
                <span class="help">{ if is_open { "open · " } else { "" } }{ size }</span>
                <button class="quiet" aria-label={format!("Delete {title}")} disabled={is_open} onclick={delete_draft}>{ Icon::Close.render() }</button>
            </li>
        })
    };
    let entries: Vec<Html> = draft_storage::list_drafts().into_iter().filter_map(render_entry).collect();
    let restore_draft = (*last_deleted).clone().map(|(name, text)| {
        let last_deleted = last_deleted.setter();
        Callback::from(move |_| {
            draft_storage::save_draft(&name.as_str().into(), &text);
            last_deleted.set(None);
            force_update.force_update();
        })
    });
    html! {
        <>
            <p class="help">{ "A scenario in which you type, paste or drop something stays in this browser until you delete it." }</p>
            if entries.is_empty() { <p>{ "There are no drafts." }</p> } else { <ul class="entries drafts">{ for entries }</ul> }
            if let Some(onclick) = restore_draft { <p><button {onclick}>{ "Put it back" }</button></p> }
        </>
    }
}

#[component]
pub fn StorageWarning() -> Html {
    let state = use_page_state();
    let has_unsaved_values = use_state_eq(|| false);
    let setter = has_unsaved_values.setter();
    use_effect_with((), move |()| storage::set_status_listener(Callback::from(move |value| setter.set(value))));
    let text = state.document.history.draft.text.clone();
    html! {
        if *has_unsaved_values {
            <div class="notice" role="alert">
                <p>{ "This browser's storage is full or blocked, so your latest work will be lost when this tab closes. Save it as a file, or delete some drafts." }</p>
                <div class="actions">
                    <button onclick={move |_| files::download_file("scenario.toml", Blob::new(&*dryload_scenario::redact_for_storage(GRAMMAR, &text)))}>{ "Save this scenario" }</button>
                    <button onclick={make_dispatcher(&state, |_| Action::ShowPopup(Some(Popup::Drafts)))}>{ "My drafts" }</button>
                </div>
            </div>
        }
    }
}
