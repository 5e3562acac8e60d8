//! Read-only lines of code, data or a log, under a heading.

use dryload_scenario::text::escape_invisible;
use yew::prelude::*;

#[derive(Clone, PartialEq)]
pub struct ListingLine {
    /// The line or record number, if it has one.
    pub number: Option<usize>,
    pub text: String,
    pub class: &'static str,
}

impl ListingLine {
    /// Numbers the lines of `text` from 1.
    pub fn split_text(text: &str) -> Vec<Self> {
        let build_line = |(text, number): (&str, usize)| Self { number: Some(number), text: text.into(), class: "" };
        text.split_terminator('\n').zip(1..).map(build_line).collect()
    }

    /// Keeps the `max_count` lines of highest priority in their order, with an ellipsis for each run of others.
    pub fn select_excerpt(lines: Vec<Self>, max_count: usize, get_priority: impl Fn(usize) -> u8) -> Vec<Self> {
        let mut kept_indexes = Vec::from_iter(0..lines.len());
        kept_indexes.sort_by_key(|index| u8::MAX - get_priority(*index));
        kept_indexes.truncate(max_count);
        let ellipsis = Self { number: None, text: "…".into(), class: "omitted" };
        let replace_omitted = |(index, line)| if kept_indexes.contains(&index) { line } else { ellipsis.clone() };
        let mut excerpt = Vec::from_iter(lines.into_iter().enumerate().map(replace_omitted));
        excerpt.dedup_by(|line, previous| *line == ellipsis && *previous == ellipsis);
        excerpt
    }
}

pub fn render_listing(title: &str, class: &'static str, lines: &[ListingLine]) -> Html {
    html! {
        <div class={classes!("card", "listing", class)}>
            <h2>{ title }</h2>
            <div class="lines">
                for line in lines {
                    <p class={classes!(line.class)}><span>{ line.number }</span><code>{ escape_invisible(&line.text) }</code></p>
                }
            </div>
        </div>
    }
}
