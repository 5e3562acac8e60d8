//! The Examples menu, with its search.

use dryload_scenario::examples::{self, Example};
use yew::prelude::*;

use crate::components::Menu;
use crate::descriptors::find_loader;
use crate::state::{Action, OpenRequest, Popup, make_dispatcher, use_page_state};
use crate::storage::draft_storage;

struct Entry {
    example: &'static Example,
    title: String,
    loader_label: &'static str,
    /// Its title, symptom, loader and database, in lower case.
    search_text: String,
}

impl Entry {
    fn new(example: &'static Example) -> Self {
        let title = example.get_title();
        let loader = find_loader(&example.get_loader_name());
        let loader_label = loader.map_or("", |loader| &loader.label);
        let database = loader.and_then(|loader| loader.database.as_deref()).unwrap_or_default();
        let search_text = [&title, example.symptom, loader_label, database, example.name].join(" ").to_lowercase();
        Self { example, title, loader_label, search_text }
    }
}

#[component]
pub fn ExamplesMenu() -> Html {
    let query = use_state_eq(String::new);
    let setter = query.setter();
    let on_search = Callback::from(move |text: String| setter.set(text.to_lowercase()));
    html! { <Menu label="Examples" search={("Search the examples", on_search)}><Items query={(*query).clone()} /></Menu> }
}

#[derive(Properties, PartialEq)]
struct Props {
    query: String,
}

#[component]
fn Items(Props { query }: &Props) -> Html {
    let state = use_page_state();
    let entries = use_memo((), |()| Vec::from_iter(examples::ALL.iter().map(Entry::new)));
    let is_match = |entry: &&Entry| query.split_whitespace().all(|word| entry.search_text.contains(word));
    let matches = Vec::from_iter(entries.iter().filter(is_match));
    let render_item = |&&Entry { example, ref title, loader_label, .. }: &&Entry| {
        let onclick = make_dispatcher(&state, move |_| Action::Open(OpenRequest::public(example.build_scenario())));
        html! { <button role="menuitem" {onclick}>{ title }<small class="aside">{ loader_label }</small></button> }
    };
    html! {
        <>
            if query.is_empty() && !draft_storage::list_drafts().is_empty() {
                <button role="menuitem" onclick={make_dispatcher(&state, |_| Action::ShowPopup(Some(Popup::Drafts)))}>{ "My drafts…" }</button>
            }
            for group in matches.chunk_by(|left, right| left.example.symptom == right.example.symptom) {
                <div role="group" aria-label={group[0].example.symptom}>
                    <p class="menu-heading" aria-hidden="true">{ group[0].example.symptom }</p>
                    { for group.iter().map(render_item) }
                </div>
            }
            if matches.is_empty() { <button role="menuitem" disabled=true>{ "No example matches" }</button> }
        </>
    }
}
