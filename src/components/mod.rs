//! Reusable components that do not read the state.

mod activation;
mod copy;
mod dialog;
mod dialog_button;
mod editor;
mod fit;
mod focus;
mod html_cache;
mod icon;
mod inputs;
mod listing;
mod menu;
mod outcome;
mod qr;
mod virtual_list;

pub use activation::use_activation_guard;
pub use copy::CopyButton;
pub use dialog::Dialog;
pub use dialog_button::DialogButton;
pub use editor::Editor;
pub use fit::ScaleToFit;
pub use focus::{blur_text_input, focus_without_scrolling, reveal_panel, use_focus_recovery};
pub use html_cache::use_html_cache;
pub use icon::Icon;
pub use inputs::{Choice, FilePicker, LogSlider, Segments, Select, TextInput};
pub use listing::{ListingLine, render_listing};
pub use menu::Menu;
pub use outcome::{get_outcome_class, get_outcome_icon, render_outcome_badge};
pub use qr::Qr;
pub use virtual_list::{VirtualList, get_initial_window};

use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement};
use yew::KeyboardEvent;

/// Moves the focus among the elements under `container` that match `selector`, by the arrow keys, Home and End.
/// Returns the one that got it.
pub fn move_focus(key: &KeyboardEvent, container: &Element, selector: &str) -> Option<HtmlElement> {
    let nodes = container.query_selector_all(selector).ok()?;
    let items: Vec<HtmlElement> = (0..nodes.length()).filter_map(|index| nodes.get(index)?.dyn_into().ok()).collect();
    let focused = gloo::utils::document().active_element();
    let current_index = items.iter().position(|item| focused.as_ref() == Some(item));
    let last_index = items.len().checked_sub(1)?;
    let next_index = match key.key().as_str() {
        "ArrowRight" | "ArrowDown" => current_index.map_or(0, |current_index| last_index.min(current_index + 1)),
        "ArrowLeft" | "ArrowUp" => current_index.map_or(last_index, |current_index| current_index.saturating_sub(1)),
        "Home" => 0,
        "End" => last_index,
        _ => return None,
    };
    key.prevent_default();
    items[next_index].focus().ok()?;
    Some(items[next_index].clone())
}

/// Text in which `backticks` mark names and code. It is only ever inserted as text.
pub fn render_inline_code(text: &str) -> yew::Html {
    let render_span =
        |(index, part): (usize, &str)| if index % 2 == 1 { yew::html!(<code>{ part }</code>) } else { part.into() };
    text.split('`').enumerate().map(render_span).collect()
}
