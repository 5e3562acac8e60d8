//! Spares rendering and diffing a large part of a component, when a change of the state does not concern that part.

use std::cell::RefCell;
use std::rc::Rc;

use yew::prelude::*;

/// The last dependencies, and what was rendered for them.
type Entry<D> = Option<(D, Rc<Html>)>;

pub struct HtmlCache<D>(Rc<RefCell<Entry<D>>>);

/// Unlike with `use_memo`, the dependencies may be computed after an early return.
#[hook]
pub fn use_html_cache<D: 'static>() -> HtmlCache<D> {
    HtmlCache(use_mut_ref(|| None))
}

impl<D: PartialEq> HtmlCache<D> {
    /// `dependencies` must include every value that `render` reads and that can change.
    pub fn get_or_render(&self, dependencies: D, render: impl FnOnce() -> Html) -> Html {
        let entry = &mut *self.0.borrow_mut();
        entry.take_if(|(previous, _)| *previous != dependencies);
        let (_, html) = entry.get_or_insert_with(|| (dependencies, render().into()));
        html! { <CachedHtml html={html.clone()} /> }
    }
}

#[derive(Properties)]
struct Props {
    html: Rc<Html>,
}

impl PartialEq for Props {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.html, &other.html)
    }
}

#[component]
fn CachedHtml(props: &Props) -> Html {
    Html::clone(&props.html)
}
