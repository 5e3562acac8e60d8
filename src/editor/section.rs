//! A part of the panel that opens on demand.

use yew::prelude::*;

use crate::components::Icon;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub title: AttrValue,
    #[prop_or_default]
    pub hint: AttrValue,
    /// Opens it, as when it holds an error. It then stays open until the user closes it.
    #[prop_or_default]
    pub should_open: bool,
    pub children: Html,
}

#[component]
pub fn Section(Props { title, hint, should_open, children }: &Props) -> Html {
    let is_open = use_state_eq(|| false);
    let open_setter = is_open.setter();
    let toggle = is_open.clone();
    use_effect_with(*should_open, move |&should_open| {
        if should_open {
            open_setter.set(true)
        }
    });
    html! {
        <div class="section">
            <button class="disclosure" aria-expanded={is_open.to_string()} onclick={move |_| toggle.set(!*toggle)}>
                { Icon::Right.render() }<strong>{ title }</strong><span>{ hint }</span>
            </button>
            if *is_open { <div class="section-body">{ children.clone() }</div> }
        </div>
    }
}
