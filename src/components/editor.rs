//! A plain text area with line numbers, which marks the line of an error.

use dryload_scenario::Position;
use web_sys::{HtmlElement, HtmlTextAreaElement};
use yew::prelude::*;

/// Past this, numbering the lines would cost more than it helps.
const MAX_NUMBERED_LINES: usize = 5_000;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub label: AttrValue,
    pub value: AttrValue,
    #[prop_or_default]
    pub error: Option<Position>,
    #[prop_or_default]
    pub placeholder: AttrValue,
    #[prop_or_default]
    pub is_read_only: bool,
    pub on_input: Callback<String>,
}

#[component]
pub fn Editor(Props { label, value, error, placeholder, is_read_only, on_input }: &Props) -> Html {
    let gutter = use_node_ref();
    let line_count = value.split('\n').count();
    let format_line_numbers = |range: std::ops::Range<usize>| {
        range.take(MAX_NUMBERED_LINES).map(|line| format!("{line}\n")).collect::<String>()
    };
    let error_line =
        error.map(|position| position.line as usize).filter(|line| *line <= line_count.min(MAX_NUMBERED_LINES));
    let gutter_node = gutter.clone();
    let onscroll = move |event: Event| {
        let top = event.target_unchecked_into::<HtmlElement>().scroll_top();
        gutter_node.cast::<HtmlElement>().iter().for_each(|gutter| gutter.set_scroll_top(top));
    };
    let oninput = on_input.reform(|event: InputEvent| event.target_unchecked_into::<HtmlTextAreaElement>().value());
    html! {
        <div class="editor">
            <pre ref={gutter} aria-hidden="true" tabindex="-1">
                { format_line_numbers(1..error_line.unwrap_or(line_count + 1)) }
                if let Some(line) = error_line { <mark>{ line }</mark>{ "\n" }{ format_line_numbers(line + 1..line_count + 1) } }
                { "\n\n" }
            </pre>
            <textarea aria-label={label} aria-invalid={error.map(|_| "true")} rows={(line_count + 1).clamp(3, 14).to_string()} wrap="off"
                readonly={*is_read_only} spellcheck="false" autocapitalize="off" {placeholder} {value} {oninput} {onscroll} />
        </div>
    }
}
