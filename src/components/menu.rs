//! A button that opens a list of `role="menuitem"` buttons.

use gloo::utils::document_element;
use wasm_bindgen::JsCast;
use web_sys::{HtmlElement, HtmlInputElement};
use yew::prelude::*;

use super::{Icon, move_focus};

#[derive(Properties, PartialEq)]
pub struct Props {
    pub label: AttrValue,
    #[prop_or_default]
    pub class: Classes,
    /// Adds a search field with this label. Its text is passed to the callback, and is empty when the menu opens.
    #[prop_or_default]
    pub search: Option<(&'static str, Callback<String>)>,
    pub children: Html,
}

#[component]
pub fn Menu(Props { label, class, search, children }: &Props) -> Html {
    // Where it is on the screen, while it is open. It is fixed there so that no scrolling panel clips it.
    let placement = use_state(|| None::<String>);
    let button = use_node_ref();
    let menu = use_node_ref();
    let search_input = use_node_ref();
    use_effect_with((placement.is_some(), menu.clone(), search_input.clone()), |(_, menu, search_input)| {
        drop(search_input.cast::<HtmlElement>().or(menu.cast()).map(|element| element.focus()))
    });
    let open = {
        let placement = placement.clone();
        let button = button.clone();
        let search = search.clone();
        move |_| {
            search.iter().for_each(|(_, on_search)| on_search.emit(String::new()));
            placement.set(button.cast().map(|button| compute_placement(&button)))
        }
    };
    let close = {
        let placement = placement.setter();
        let button = button.clone();
        Callback::from(move |()| {
            placement.set(None);
            drop(button.cast::<HtmlElement>().map(|button| button.focus()));
        })
    };
    let onkeydown = {
        let close = close.clone();
        let menu = menu.clone();
        move |key: KeyboardEvent| match key.key().as_str() {
            "Escape" | "Tab" => {
                key.prevent_default();
                close.emit(());
            }
            "Enter" if key.target_dyn_into::<HtmlInputElement>().is_some() => {
                key.prevent_default();
                let item = menu.cast::<HtmlElement>().and_then(|menu| menu.query_selector("[role=menuitem]").ok()?);
                item.iter().for_each(|item| item.unchecked_ref::<HtmlElement>().click());
            }
            name if name != "ArrowDown" && key.target_dyn_into::<HtmlInputElement>().is_some() => {}
            _ => drop(menu.cast().map(|menu| move_focus(&key, &menu, "[role=menuitem]"))),
        }
    };
    html! {
        <>
            <button ref={button} class={class.clone()} aria-haspopup="menu" aria-expanded={placement.is_some().to_string()} onclick={open}>
                { label }{ Icon::Down.render() }
            </button>
            if let Some(style) = (*placement).clone() {
                <div class="menu-backdrop" onclick={close.reform(drop)}>
                    <div class={classes!("menu", search.is_some().then_some("searchable"))} {style} {onkeydown}>
                        if let Some((label, on_search)) = search {
                            <input ref={search_input} type="text" aria-label={*label} placeholder={*label} autocomplete="off" spellcheck="false"
                                onclick={|click: MouseEvent| click.stop_propagation()}
                                oninput={on_search.reform(|event: InputEvent| event.target_unchecked_into::<HtmlInputElement>().value())} />
                        }
                        <div ref={menu} role="menu" aria-label={label} tabindex="0">{ children.clone() }</div>
                    </div>
                </div>
            }
        </>
    }
}

/// Opens towards the middle of the screen, where the room is.
fn compute_placement(button: &HtmlElement) -> String {
    let button_rect = button.get_bounding_client_rect();
    let viewport = document_element();
    let width = f64::from(viewport.client_width());
    let height = f64::from(viewport.client_height());
    let (side, inset) = if button_rect.left() < width / 2.0 {
        ("left", button_rect.left())
    } else {
        ("right", width - button_rect.right())
    };
    let (edge, offset) = if button_rect.top() < height * 0.6 {
        ("top", button_rect.bottom() + 4.0)
    } else {
        ("bottom", height - button_rect.top() + 4.0)
    };
    format!(
        "{side}: {inset}px; max-width: min(var(--menu-width), 100vw - {inset}px - 8px); {edge}: {offset}px; max-height: {}px",
        height - offset - 8.0
    )
}
