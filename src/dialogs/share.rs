//! The Share dialog: the link, and exactly what it carries.

use dryload_protocol::analysis::{LinkContents, Redaction, SharedData, SharedScenario};
use dryload_protocol::request::{CheckDocument, DescribeLink, ShareRun, ShareText};
use dryload_scenario::link;
use dryload_scenario::text::{format_count, format_thousands};
use std::rc::Rc;

use gloo::file::Blob;
use serde_json::Value;
use web_sys::HtmlInputElement;
use yew::prelude::*;

use crate::browser::{files, navigation};
use crate::components::{CopyButton, Icon, Qr};
use crate::grammar::{GRAMMAR, assume_valid};
use crate::state::{Action, make_dispatcher, url_state, use_page_state};
use crate::worker::{use_current_response, use_response};

/// Chat tools cut links near this length.
const SAFE_LINK_CHARS: usize = 2_000;
/// Browsers refuse addresses not much longer.
const MAX_LINK_CHARS: usize = 1_000_000;
/// More than this would not fit in a scenario file.
const MAX_INLINED_BYTES: f64 = 12e6;
const MAX_LISTED_SOURCE_COUNT: usize = 5;
const MAX_LISTED_ITEM_COUNT: usize = 300;

#[component]
pub fn Share() -> Html {
    let state = use_page_state();
    let course_file = state.course_session.as_ref().and_then(|session| session.file.as_ref());
    let syntax_check =
        use_current_response("share-course", course_file.map(|file| CheckDocument { text: file.text.to_string() }));
    let Some(session) = &state.course_session else { return html! { <Contents /> } };
    if let Some(file) = course_file {
        match syntax_check.as_deref() {
            None => return render_progress(),
            Some(Err(message)) => {
                return html! { <p class="failure" role="alert">{ "No link can be made of a lesson that does not parse. " }{ message }</p> };
            }
            Some(Ok(())) => assume_valid(&file.text),
        }
    }
    let carries = if session.file.is_some() {
        "The link carries the whole lesson file, with any data in it, and none of your progress."
    } else {
        "The link only names the lesson."
    };
    html! { <><LinkRow url={format!("{}#{}", navigation::get_page_url(), session.format_link_pairs())} shows_code=true /><p class="help">{ carries }</p></> }
}

#[derive(Properties, PartialEq)]
pub struct RowProps {
    pub url: AttrValue,
    #[prop_or_default]
    pub on_copy: Callback<()>,
    #[prop_or_default]
    pub shows_code: bool,
}

/// A link to copy, scan or embed.
#[component]
pub fn LinkRow(RowProps { url, on_copy, shows_code }: &RowProps) -> Html {
    let shows_code = use_state(|| *shows_code);
    let toggle = shows_code.clone();
    let iframe_html = format!(
        r#"<iframe src="{}&amp;mode=embed" title="dryload" width="100%" height="720"></iframe>"#,
        url.replace('&', "&amp;")
    );
    html! {
        <>
            if url.len() <= MAX_LINK_CHARS {
                <div class="link-row">
                    <input type="text" readonly=true aria-label="Link" value={url}
                        onfocus={|event: FocusEvent| event.target_unchecked_into::<HtmlInputElement>().select()} />
                    <CopyButton label="Copy link" text={url} {on_copy} />
                </div>
                <div class="actions">
                    <button aria-pressed={shows_code.to_string()} onclick={move |_| toggle.set(!*toggle)}>{ "QR code" }</button>
                    <CopyButton label="Copy as an iframe" text={iframe_html} is_minor=true />
                </div>
                if *shows_code { <Qr text={url} /> }
            }
            <p class="help" role="status">{ match url.len() {
                _ if url.starts_with("file:") => "This link leads to your own copy of the page. Others can put all from the # on after the address of theirs.".to_owned(),
                ..=SAFE_LINK_CHARS => "All that it carries is inside the link itself. No server sees it.".to_owned(),
                chars @ ..=MAX_LINK_CHARS => format!("At {} characters, chat and mail may cut this link. The file is safer.", format_thousands(chars as u64)),
                _ => "This is too much for a link. Send the file instead.".to_owned(),
            } }</p>
        </>
    }
}

#[component]
fn Contents() -> Html {
    let state = use_page_state();
    let includes_data = use_state(|| false);
    let redaction = if *includes_data { Redaction::Nothing } else { state.document.get_private_sources() };
    let has_run = state.run.error.is_none() && !state.run.is_stopped();
    let response = use_response("share", (has_run && !state.run.is_busy()).then_some(ShareRun { redaction }));
    let text = state.document.history.draft.text.to_string();
    let text_response =
        use_current_response("share-text", (!has_run).then(|| ShareText { text: text.clone(), redaction }));
    let shared = match has_run {
        true => response.filter(|response| response.0 == redaction).map(|response| response.1.clone()),
        false => text_response.as_deref().cloned(),
    };
    let request = shared.as_ref().and_then(|shared| shared.as_ref().ok()).map(|shared| DescribeLink {
        text,
        shared_text: shared.text.clone(),
        pin: state.view.pin.as_ref().map(|pin| (pin.text.to_string(), pin.private.is_some())),
        query: state.view.query.clone(),
    });
    let link_contents = use_current_response("link", request);
    let file_bytes: f64 = state.document.list_used_files().iter().map(|file| file.handle.size()).sum();
    let has_data =
        *includes_data || !matches!(shared, Some(Ok(SharedScenario { data: SharedData::None, .. }) | Err(_)) | None);
    let toggle = includes_data.clone();
    html! {
        <>
            { match (shared, link_contents) {
                (Some(Err(message)), _) => html! { <p class="failure" role="alert">{ "No link can be made. " }{ message }</p> },
                (Some(Ok(shared)), Some(link_contents)) => html! { <Link {shared} {link_contents} /> },
                _ => render_progress(),
            } }
            if has_data && file_bytes <= MAX_INLINED_BYTES {
                <label class="check"><input type="checkbox" checked={*includes_data} onchange={move |_| toggle.set(!*toggle)} />{ "Include my real data" }</label>
            }
        </>
    }
}

#[derive(Properties, PartialEq)]
struct LinkProps {
    shared: SharedScenario,
    link_contents: Rc<LinkContents>,
}

#[component]
fn Link(LinkProps { shared, link_contents }: &LinkProps) -> Html {
    let state = use_page_state();
    let LinkContents { pin, tokens: unredacted_items } = &**link_contents;
    // The worker has redacted both.
    pin.iter().chain([&shared.text]).for_each(|text| assume_valid(text));
    let pin_note = state.view.pin.as_ref().map(|_| {
        if pin.is_some() { "The pinned run." } else { "Not the pinned run, which has other data or SQL of yours." }
    });
    let view = url_state::format_shared_pairs(&state, pin.as_deref());
    let link_details = use_memo((shared.clone(), state.view.query.is_some(), view), |(shared, has_query, view)| {
        let url = format!("{}#{}{view}", navigation::get_page_url(), link::encode(GRAMMAR, &shared.text));
        let keys = dryload_scenario::parse_document(&shared.text).unwrap_or_default();
        (url, describe_contents(&keys, shared.data, *has_query))
    });
    let (url, contents) = &*link_details;
    let text = shared.text.clone();
    let has_all_code = use_memo((state.document.history.draft.text.clone(), text.clone()), |(draft_text, shared)| {
        dryload_scenario::extract_sql_and_scripts(draft_text) == dryload_scenario::extract_sql_and_scripts(shared)
    });
    // The address may follow the scenario only once all that is in it has been handed out.
    let is_fully_shared = (shared.data == SharedData::None
        || (shared.data == SharedData::Included && state.document.list_used_files().is_empty()))
        && *has_all_code
        && !state.document.is_job();
    let on_copy = if is_fully_shared { make_dispatcher(&state, |()| Action::MarkShared) } else { Callback::noop() };
    let render_items = |(title, items): &(String, Vec<String>)| {
        let omitted = items
            .len()
            .checked_sub(MAX_LISTED_ITEM_COUNT)
            .filter(|omitted| *omitted > 0)
            .map(|omitted| format!(" and {} more", format_thousands(omitted as u64)));
        html! { <p><strong>{ title }{ ": " }</strong>for item in items.iter().take(MAX_LISTED_ITEM_COUNT) { <code>{ item }</code>{ " " } }{ omitted }</p> }
    };
    html! {
        <>
            <LinkRow url={url.clone()} {on_copy} shows_code={state.is_presenting()} />
            <h3>{ "What it carries" }</h3>
            <ul class="carries">for line in contents { <li>{ line }</li> }if let Some(note) = pin_note { <li>{ note }</li> }</ul>
            if !unredacted_items.is_empty() && (state.document.history.draft.private.is_some() || state.view.query.is_some()) {
                <div class="remains" tabindex="0" role="region" aria-label="What remains in the SQL">{ for unredacted_items.iter().map(render_items) }</div>
            }
            <details><summary>{ "Show the exact text" }</summary><pre tabindex="0">{ &shared.text[..shared.text.floor_char_boundary(50_000)] }</pre></details>
            <p><button onclick={move |_| files::download_file("scenario.toml", Blob::new(text.as_str()))}>{ Icon::Download.render() }{ "Save as a scenario file" }</button></p>
        </>
    }
}

fn describe_contents(keys: &Value, data: SharedData, has_query: bool) -> Vec<String> {
    let format_line_count = |text: &str| format_count(text.trim_end().lines().count() as u64, "line");
    let mut contents =
        Vec::from_iter(matches!(data, SharedData::Synthetic | SharedData::Named).then(|| data.describe().to_owned()));
    let mut sources = Vec::from_iter(dryload_scenario::list_sources(keys));
    // Of a large job, only the sources with text in the link are listed one by one.
    if sources.len() > MAX_LISTED_SOURCE_COUNT {
        let generated_count = sources.extract_if(.., |(_, source)| !source["generate"].is_null()).count() as u64;
        let named_count = sources
            .extract_if(.., |(_, source)| source["file"].is_string() && source["edits"].is_null())
            .count() as u64;
        contents.extend((generated_count > 0).then(|| {
            format!("The settings for the generated records of {}.", format_count(generated_count, "source"))
        }));
        contents.extend((named_count > 0).then(|| {
            format!("The names of {}. Whoever opens the link is asked for them.", format_count(named_count, "file"))
        }));
    }
    for (name, source) in sources {
        contents.push(match (source["text"].as_str(), source["file"].as_str()) {
            (Some(text), _) => format!("All the data of {name}, {}.", format_line_count(text)),
            (_, Some(file)) => format!("The name {file}. Whoever opens the link is asked for that file."),
            _ => format!("The settings for the generated records of {name}."),
        });
        let edits = source["edits"].as_array().filter(|_| data != SharedData::Synthetic);
        contents.extend(
            edits.map(|edits| format!("The text of {} in {name}.", format_count(edits.len() as u64, "edited record"))),
        );
    }
    contents
        .push(format!("The settings of {}.", format_count(keys["step"].as_array().map_or(0, Vec::len) as u64, "step")));
    contents.extend(
        keys["title"].as_str().map(|title| {
            format!("The title “{title}”{}.", if keys["notes"].is_null() { "" } else { " and its notes" })
        }),
    );
    contents.push(format!(
        "Your SQL and scripts{}, with their names and literals.",
        if has_query { ", and the console's query" } else { "" }
    ));
    contents
}

fn render_progress() -> Html {
    html! { <p class="help" role="status">{ "Making the link…" }</p> }
}
