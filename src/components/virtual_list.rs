//! A list of millions of rows, of which only those near the screen exist.

use std::ops::Range;

use web_sys::Element;
use yew::prelude::*;

/// The height of `.row` in the stylesheet.
const ROW_PX: f64 = 24.0;
/// Browsers cap an element's height. Beyond this, a pixel of scrolling is more than a pixel of rows.
const MAX_HEIGHT_PX: f64 = 8e6;
const STRIDE: u32 = 16;
const WINDOW_ROWS: u32 = 96;

pub fn get_initial_window() -> Range<u32> {
    0..WINDOW_ROWS
}

#[derive(Properties, PartialEq)]
pub struct Props {
    pub label: AttrValue,
    pub total: u32,
    /// The index of the first child.
    pub first: u32,
    pub on_window: Callback<Range<u32>>,
    /// A row index and a counter. The row is scrolled into view whenever either changes.
    #[prop_or_default]
    pub reveal: Option<(u32, u32)>,
    /// A row of column headers, which makes the list a table.
    #[prop_or_default]
    pub header: Option<Html>,
    #[prop_or_default]
    pub style: Option<AttrValue>,
    pub children: Html,
}

/// Rows scrolled past for each pixel scrolled.
fn get_rows_per_px(total: u32, viewport_px: f64) -> f64 {
    let full_height_px = f64::from(total) * ROW_PX;
    if full_height_px <= MAX_HEIGHT_PX {
        1.0 / ROW_PX
    } else {
        (full_height_px - viewport_px) / (MAX_HEIGHT_PX - viewport_px) / ROW_PX
    }
}

#[component]
pub fn VirtualList(props: &Props) -> Html {
    let node = use_node_ref();
    let scroll = use_state_eq(|| (0.0, 0.0));
    let total = props.total;
    let header_px = if props.header.is_some() { ROW_PX } else { 0.0 };
    let measure_viewport =
        move |list: &Element| (list.scroll_top() as f64, f64::from(list.client_height()) - header_px);
    let (scrolled_px, viewport_px) = *scroll;
    let top_row = scrolled_px * get_rows_per_px(total, viewport_px);
    let on_window = props.on_window.clone();
    use_effect_with((top_row as u32 / STRIDE).saturating_sub(1) * STRIDE, move |&start| {
        on_window.emit(start..start + WINDOW_ROWS)
    });
    let list = node.clone();
    use_effect_with(props.reveal.filter(|(row, _)| *row < total), move |reveal| {
        let Some(((row, _), list)) = reveal.zip(list.cast::<Element>()) else { return };
        let (scrolled_px, viewport_px) = measure_viewport(&list);
        let scale = get_rows_per_px(total, viewport_px);
        let visible_row_count = viewport_px / ROW_PX;
        if !(0.0..=visible_row_count - 1.0).contains(&(f64::from(row) - scrolled_px * scale)) {
            list.set_scroll_top(((f64::from(row) - (visible_row_count / 3.0).floor()) / scale) as _);
        }
    });
    let onscroll = move |event: Event| scroll.set(measure_viewport(&event.target_unchecked_into()));
    let is_table = props.header.is_some();
    let offset_px = scrolled_px + (f64::from(props.first) - top_row) * ROW_PX;
    html! {
        <div ref={node} class="list" tabindex="0" role={if is_table { "table" } else { "region" }} aria-label={&props.label}
            aria-rowcount={is_table.then(|| (total + 1).to_string())} style={&props.style} {onscroll}>
            { props.header.clone() }
            <div class="list-extent" role={is_table.then_some("rowgroup")} style={format!("height: {}px", (f64::from(total) * ROW_PX).min(MAX_HEIGHT_PX))}>
                <div role="presentation" style={format!("transform: translateY({offset_px}px)")}>{ props.children.clone() }</div>
            </div>
        </div>
    }
}
