//! A button that opens a dialog. Its children exist only while that is open.

use yew::prelude::*;

use super::Dialog;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub label: AttrValue,
    pub title: AttrValue,
    #[prop_or_default]
    pub is_primary: bool,
    pub is_disabled: bool,
    pub children: Html,
}

#[component]
pub fn DialogButton(Props { label, title, is_primary, is_disabled, children }: &Props) -> Html {
    let is_open = use_state(|| false);
    let open_setter = is_open.setter();
    let close_setter = is_open.setter();
    // The portal keeps the dialog out of the styles and the live region around the button.
    let dialog = html! { <Dialog {title} on_close={move |()| close_setter.set(false)}>{ children.clone() }</Dialog> };
    html! {
        <>
            <button class={classes!(is_primary.then_some("primary"))} aria-haspopup="dialog" disabled={*is_disabled} onclick={move |_| open_setter.set(true)}>{ label }</button>
            if *is_open { { create_portal(dialog, gloo::utils::body().into()) } }
        </>
    }
}
