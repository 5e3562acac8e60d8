//! A course on paper: the worksheet, or the answer key.

use dryload_protocol::analysis::Handout;
use dryload_protocol::request::GetHandouts;
use dryload_scenario::text::format_thousands;
use yew::prelude::*;

use crate::components::render_inline_code;
use crate::state::{Action, CourseSession, HandoutKind, Mode, make_dispatcher, use_page_state};
use crate::worker::use_response;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub session: CourseSession,
    pub kind: HandoutKind,
}

#[component]
pub fn Handouts(Props { session, kind }: &Props) -> Html {
    let state = use_page_state();
    let has_answers = *kind == HandoutKind::AnswerKey;
    let handouts = use_response(
        "handouts",
        Some(GetHandouts { texts: session.course.lessons.iter().map(|lesson| lesson.text.clone()).collect() }),
    );
    let render_lesson = |(index, handout): (usize, &Result<Handout, String>)| match handout {
        Err(message) => {
            html! { <section><p class="failure">{ format!("Lesson {} does not run. {message}", index + 1) }</p></section> }
        }
        Ok(Handout { title, notes, questions }) => html! {
            <section>
                <h2>{ format!("{}. {title}", index + 1) }</h2>
                if !has_answers { <p>{ render_inline_code(notes) }</p> }
                for (question, choices, answer) in questions {
                    <p>
                        <strong>{ render_inline_code(question) }</strong>{ " " }
                        if has_answers { { render_inline_code(answer) } } else if choices.is_empty() { <span class="blank" /> } else {
                            for choice in choices { <span class="choice">{ format_thousands(*choice) }</span> }
                        }
                    </p>
                }
            </section>
        },
    };
    html! {
        <main class="handout" aria-busy={handouts.is_none().to_string()}>
            <div class="actions">
                <button class="primary" onclick={|_| drop(gloo::utils::window().print())}>{ "Print" }</button>
                <button onclick={make_dispatcher(&state, |_| Action::SetMode(Mode::Work))}>{ "Back to the lessons" }</button>
            </div>
            <h1>{ &session.course.title }{ if has_answers { " · Answer key" } else { " · Worksheet" } }</h1>
            { for handouts.iter().flat_map(|handouts| handouts.iter()).enumerate().map(render_lesson) }
        </main>
    }
}
