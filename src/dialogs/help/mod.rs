//! The Help dialog: terms, keys, and how we know what the engine claims.

mod evidence;
mod terms;

use yew::prelude::*;

use crate::browser::shortcuts::SHORTCUTS;
use crate::components::Segments;
use crate::state::{Action, HelpTopic, Popup, make_dispatcher, use_page_state};

pub use terms::render_used_terms;

const TOPICS: [(HelpTopic, &str); 4] = [
    (HelpTopic::Terms, "Terms"),
    (HelpTopic::Keys, "Keys"),
    (HelpTopic::Evidence, "How we know"),
    (HelpTopic::OtherLoaders, "My loader is not here"),
];

#[derive(Properties, PartialEq)]
pub struct Props {
    pub topic: HelpTopic,
}

fn render_definitions(entries: impl IntoIterator<Item = (&'static str, String)>) -> Html {
    html! { <dl class="definitions">for (term, definition) in entries { <dt>{ term }</dt><dd>{ definition }</dd> }</dl> }
}

#[component]
pub fn Help(&Props { topic }: &Props) -> Html {
    let state = use_page_state();
    let on_change = make_dispatcher(&state, |title: String| {
        Action::ShowPopup(
            TOPICS.iter().find(|(_, topic_title)| *topic_title == title).map(|(topic, _)| Popup::Help(*topic)),
        )
    });
    html! {
        <>
            <Segments label="Topic" options={Vec::from(TOPICS.map(|(_, title)| (title.to_owned(), title.to_owned())))} value={TOPICS[topic as usize].1} {on_change} />
            { match topic {
                HelpTopic::Terms => terms::render_terms(|_| true, state.is_result_hidden()),
                HelpTopic::Keys => render_definitions(SHORTCUTS.iter().map(|(keys, effect)| (*keys, (*effect).to_owned()))),
                _ if state.is_result_hidden() => html! { <p>{ "This could give the lesson's answer. Make your guess first." }</p> },
                HelpTopic::Evidence => html! { <evidence::Evidence /> },
                HelpTopic::OtherLoaders => html! { <evidence::OtherLoaders /> },
            } }
        </>
    }
}
