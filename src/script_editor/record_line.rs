//! A record's line as its file has it, with the field that is rejected or altered marked.

use dryload_protocol::request::GetRecordExcerpt;
use dryload_scenario::text::escape_invisible;
use yew::prelude::*;

use crate::worker::use_response;

/// The characters that are shown on each side of the field.
const CONTEXT_LENGTH: usize = 60;
const MAX_FIELD_LENGTH: usize = 500;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub record: u32,
}

#[component]
pub fn RecordLine(&Props { record }: &Props) -> Html {
    let excerpt = use_response("excerpt", Some(GetRecordExcerpt { record }));
    let Some([before, field, after]) = excerpt.as_deref() else { return Html::default() };
    let before = match before.char_indices().nth_back(CONTEXT_LENGTH) {
        Some((offset, _)) => format!("…{}", &before[offset..]),
        None => before.clone(),
    };
    let truncate = |text: &str, max_length: usize| match text.char_indices().nth(max_length) {
        Some((offset, _)) => escape_invisible(&text[..offset]) + "…",
        None => escape_invisible(text),
    };
    html! {
        <pre class="record-line">{ escape_invisible(&before) }<mark>{ truncate(field, MAX_FIELD_LENGTH) }</mark>{ truncate(after, CONTEXT_LENGTH) }</pre>
    }
}
