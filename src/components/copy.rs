//! A button that copies text, and says whether the browser let it.

use gloo::utils::window;
use wasm_bindgen_futures::{JsFuture, spawn_local};
use yew::prelude::*;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub label: AttrValue,
    pub text: AttrValue,
    #[prop_or_default]
    pub on_copy: Callback<()>,
    #[prop_or_default]
    pub is_minor: bool,
}

#[component]
pub fn CopyButton(Props { label, text, on_copy, is_minor }: &Props) -> Html {
    let last_attempt = use_state(|| None::<(AttrValue, bool)>);
    let text_to_copy = text.clone();
    let setter = last_attempt.setter();
    let on_copy = on_copy.clone();
    let onclick = move |_| {
        let clipboard = window().navigator().clipboard();
        let text = text_to_copy.clone();
        let setter = setter.clone();
        // Pages served over plain HTTP have no clipboard.
        let write_future = (!clipboard.is_undefined()).then(|| JsFuture::from(clipboard.write_text(&text)));
        spawn_local(async move {
            setter.set(Some((
                text,
                if let Some(write_future) = write_future { write_future.await.is_ok() } else { false },
            )))
        });
        on_copy.emit(());
    };
    let caption = match last_attempt.as_ref().filter(|(last_attempt, _)| last_attempt == text) {
        None => label.as_str(),
        Some((_, true)) => "Copied",
        Some((_, false)) => "Select it and copy by hand",
    };
    html! { <button class={classes!((!is_minor).then_some("primary"))} {onclick}>{ caption }</button> }
}
