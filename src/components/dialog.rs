//! A modal dialog. The browser traps the focus and closes it on Escape.

use web_sys::HtmlDialogElement;
use yew::prelude::*;

use super::Icon;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub title: AttrValue,
    pub on_close: Callback<()>,
    pub children: Html,
}

#[component]
pub fn Dialog(Props { title, on_close, children }: &Props) -> Html {
    let node = use_node_ref();
    use_effect_with(node.clone(), |node| drop(node.cast::<HtmlDialogElement>().map(|dialog| dialog.show_modal())));
    let dialog = node.clone();
    let close = move |_| dialog.cast::<HtmlDialogElement>().iter().for_each(HtmlDialogElement::close);
    html! {
        <dialog ref={node} aria-label={title} onclose={on_close.reform(drop)}>
            <div class="dialog-body">{ children.clone() }</div>
            <div class="titled">
                <h2>{ title }</h2>
                <button class="quiet" aria-label="Close" onclick={close}>{ Icon::Close.render() }</button>
            </div>
        </dialog>
    }
}
