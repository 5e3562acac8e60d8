//! A box that scales its text until its children fit, for a slide, on which nobody scrolls.

use gloo::events::EventListener;
use wasm_bindgen::JsCast;
use wasm_bindgen::closure::Closure;
use web_sys::{Element, MutationObserver, MutationObserverInit};
use yew::prelude::*;

/// The values of `--scale` to try, in percent. If the children overflow at the last, the box scrolls.
const SCALES: [u8; 12] = [130, 120, 110, 100, 95, 90, 85, 80, 75, 70, 65, 60];

#[derive(Properties, PartialEq)]
pub struct Props {
    pub class: Classes,
    pub children: Html,
}

#[component]
pub fn ScaleToFit(Props { class, children }: &Props) -> Html {
    let node = use_node_ref();
    use_effect_with(node.clone(), |node| {
        let container: Element = node.cast().expect("effects run after the render");
        set_largest_scale(&container);
        // The children render again by themselves, when the worker responds.
        let on_mutation = Closure::<dyn Fn()>::new({
            let container = container.clone();
            move || set_largest_scale(&container)
        });
        let options = MutationObserverInit::new();
        options.set_subtree(true);
        options.set_child_list(true);
        options.set_character_data(true);
        let observer = MutationObserver::new(on_mutation.as_ref().unchecked_ref()).expect("the callback is a function");
        // The text beside the box decides its height.
        let parent = container.closest("main").ok().flatten().unwrap_or(container.clone());
        observer.observe_with_options(&parent, &options).expect("the options are valid");
        let listener = EventListener::new(&gloo::utils::window(), "resize", move |_| set_largest_scale(&container));
        move || {
            observer.disconnect();
            drop((listener, on_mutation));
        }
    });
    html! { <div ref={node} class={classes!("fit", class.clone())}>{ children.clone() }</div> }
}

fn set_largest_scale(container: &Element) {
    for percent in SCALES {
        let _ = container.set_attribute("style", &format!("--scale: {percent}"));
        if container.scroll_height() <= container.client_height()
            && container.scroll_width() <= container.client_width()
        {
            break;
        }
    }
}
