//! Keeps the keyboard focus and the viewport where the user is working.

use std::cell::RefCell;
use std::rc::Rc;

use gloo::events::EventListener;
use gloo::utils::{body, document, window};
use js_sys::Array;
use wasm_bindgen::JsCast;
use wasm_bindgen::closure::Closure;
use web_sys::{
    Element, FocusOptions, HtmlElement, HtmlInputElement, MutationObserver, MutationObserverInit,
    ScrollIntoViewOptions, ScrollLogicalPosition,
};
use yew::prelude::*;

/// When the focused element is removed or disabled, moves the focus to its nearest remaining ancestor.
///
/// Tab then continues from there. Focusing a neighbouring button instead would let a second Enter press it unseen.
#[hook]
pub fn use_focus_recovery() {
    use_effect_with((), |()| {
        // The focused element and then its ancestors, which a removed element no longer leads to.
        let focus_path = Rc::new(RefCell::new(Vec::<Element>::new()));
        let on_focusin = {
            let focus_path = focus_path.clone();
            move |_: &Event| {
                focus_path.replace(
                    std::iter::successors(document().active_element(), |element| element.parent_element()).collect(),
                );
            }
        };
        let on_mutation = Closure::<dyn Fn()>::new(move || {
            // Focusing calls `on_focusin`, so the path must not stay borrowed.
            let elements = focus_path.borrow().clone();
            let has_other_focus =
                document().active_element().is_some_and(|active| active != *body() && is_usable(&active));
            if elements.first().is_some_and(|focused| !is_usable(focused)) && !has_other_focus {
                focus_path.take();
                elements.iter().filter(|element| is_usable(element)).any(focus_without_scrolling);
            }
        });
        let options = MutationObserverInit::new();
        options.set_subtree(true);
        options.set_child_list(true);
        options.set_attribute_filter(&Array::of2(&"disabled".into(), &"inert".into()));
        let observer = MutationObserver::new(on_mutation.as_ref().unchecked_ref()).expect("the callback is a function");
        observer.observe_with_options(&body(), &options).expect("the options are valid");
        let listener = EventListener::new(&window(), "focusin", on_focusin);
        move || {
            observer.disconnect();
            drop((listener, on_mutation));
        }
    });
}

fn is_usable(element: &Element) -> bool {
    element.is_connected() && element.matches(":disabled, [inert], [inert] *") == Ok(false)
}

/// Returns whether `element` took the focus.
pub fn focus_without_scrolling(element: &Element) -> bool {
    let Some(container) = element.dyn_ref::<HtmlElement>() else { return false };
    if !container.has_attribute("tabindex") {
        container.set_tab_index(-1);
    }
    let options = FocusOptions::new();
    options.set_prevent_scroll(true);
    container.focus_with_options(&options).is_ok() && document().active_element().as_ref() == Some(element)
}

pub fn blur_text_input() {
    if let Some(input) = document().active_element().and_then(|active| active.dyn_into::<HtmlInputElement>().ok()) {
        let _ = input.blur();
    }
}

/// Scrolls as little as it takes to show the panel at `node`, or its top if it is taller than the viewport.
pub fn reveal_panel(node: &NodeRef) {
    let Some(panel) = node.cast::<Element>() else { return };
    let options = ScrollIntoViewOptions::new();
    options.set_block(ScrollLogicalPosition::Nearest);
    panel.scroll_into_view_with_scroll_into_view_options(&options);
    if let Some(heading) = panel.first_element_child() {
        heading.scroll_into_view_with_scroll_into_view_options(&options);
    }
}
