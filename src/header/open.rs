//! The Open menu, which starts a job from the user's own files.

use web_sys::HtmlInputElement;
use yew::prelude::*;

use crate::browser::files::{self, Purpose};
use crate::components::Menu;
use crate::state::use_page_state;

#[component]
pub fn OpenMenu() -> Html {
    let state = use_page_state();
    let file_input = use_node_ref();
    let directory_input = use_node_ref();
    let onchange = Callback::from(move |event: Event| {
        let input: HtmlInputElement = event.target_unchecked_into();
        files::import_files(&state, input.files(), Purpose::NewJob);
        // Or else picking the same files again would do nothing.
        input.set_value("");
    });
    let make_picker = |input: &NodeRef| {
        let input = input.clone();
        move |_| input.cast::<HtmlInputElement>().iter().for_each(|input| input.click())
    };
    // The inputs are outside the menu, which closes before the user has picked anything.
    html! {
        <>
            <Menu label="Open">
                <button role="menuitem" onclick={make_picker(&file_input)}>{ "Files or a zip…" }</button>
                <button role="menuitem" onclick={make_picker(&directory_input)}>{ "A directory…" }</button>
                <p class="menu-heading">{ "Or drop or paste them anywhere. They stay in this browser." }</p>
            </Menu>
            <input ref={file_input} type="file" hidden=true multiple=true onchange={&onchange} />
            <input ref={directory_input} type="file" hidden=true webkitdirectory=true {onchange} />
        </>
    }
}
