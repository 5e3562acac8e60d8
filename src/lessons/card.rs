//! The lesson itself, in place of the scenario's heading.

use dryload_protocol::analysis::ChallengeStatus;
use dryload_protocol::request::EvaluateLesson;
use dryload_scenario::course::{Lesson, Task};
use dryload_scenario::text::format_thousands;
use dryload_scenario::{Challenge, Prediction};
use web_sys::Element;
use yew::prelude::*;

use crate::components::{Icon, TextInput, focus_without_scrolling, render_inline_code};
use crate::dialogs::help::render_used_terms;
use crate::state::{Action, CourseSession, Mode, StateHandle, make_dispatcher, use_page_state};
use crate::worker::use_response;

pub fn get_kind_label(lesson: &Lesson) -> &'static str {
    match &lesson.task {
        Task::Predict(_) => "Lesson",
        Task::Solve(Challenge { complaint: None, .. }) => "Challenge",
        Task::Solve(_) => "Incident",
    }
}

#[derive(Properties, PartialEq)]
pub struct Props {
    pub session: CourseSession,
}

#[component]
pub fn LessonCard(Props { session }: &Props) -> Html {
    let state = use_page_state();
    let lesson_node = use_node_ref();
    let lesson = session.get_lesson();
    let index = session.lesson_index;
    let lesson_count = session.course.lessons.len();
    let response = use_response(
        "lesson",
        (state.run.error.is_none() && !state.run.is_busy()).then(|| EvaluateLesson { text: lesson.text.clone() }),
    );
    // The last status stays on screen while the next is computed.
    let last_status = use_mut_ref(|| None::<ChallengeStatus>);
    if let Some((_, status)) = response.as_deref().filter(|(lesson_text, _)| *lesson_text == lesson.text) {
        last_status.replace(Some(status.clone()));
    }
    let status = last_status.borrow().clone();
    let dispatcher = state.dispatcher();
    use_effect_with(status.as_ref().is_some_and(|status| status.is_solved), move |&is_solved| {
        if is_solved {
            dispatcher.dispatch(Action::MarkSolved);
        }
    });
    // The button that had the focus is gone by then.
    let is_embedded = state.view.mode == Mode::Embed;
    use_effect_with((session.is_result_hidden(), status.is_some(), lesson_node.clone()), move |(.., lesson)| {
        // A frame must not take the focus from its host.
        if is_embedded && gloo::utils::document().has_focus() != Ok(true) {
            return;
        }
        let find = |selector: &str| lesson.cast::<Element>()?.query_selector(selector).ok()?;
        find(".reveal [tabindex]").or_else(|| find("h1")).iter().any(focus_without_scrolling);
        gloo::utils::window().scroll_to_with_x_and_y(0.0, 0.0);
    });
    let go_to_lesson = |index: usize| make_dispatcher(&state, move |_| Action::GoToLesson(index));
    let next_button = html! {
        if index + 1 < lesson_count {
            <button class={classes!((session.progress.solved || session.progress.work.is_some() && !session.is_challenge()).then_some("primary"))} onclick={go_to_lesson(index + 1)}>{ "Next lesson" }{ Icon::Right.render() }</button>
        } else {
            <button onclick={make_dispatcher(&state, |_| Action::LeaveCourse)}>{ "Finish, and explore freely" }</button>
        }
    };
    html! {
        <section ref={lesson_node} class={classes!("heading", "lesson", status.as_ref().is_some_and(|status| status.is_solved).then_some("solved"))} aria-label="Lesson">
            <div class="titled">
                <h1 tabindex="-1">{ &lesson.title }</h1>
                <p class="help">{ get_kind_label(lesson) }if lesson_count > 1 { { format!(" · {} of {lesson_count}", index + 1) } }</p>
                <div class="lesson-tools">
                    if lesson_count > 1 {
                        <button class="quiet" data-repeatable="" aria-label="Previous lesson" disabled={index == 0} onclick={go_to_lesson(index.saturating_sub(1))}>{ Icon::Left.render() }</button>
                        <button class="quiet" data-repeatable="" aria-label="Skip to the next lesson" disabled={index + 1 == lesson_count} onclick={go_to_lesson(index + 1)}>{ Icon::Right.render() }</button>
                    }
                    <button class="link" onclick={make_dispatcher(&state, |_| Action::ResetLesson)}>{ "Reset" }</button>
                    <button class="link" onclick={make_dispatcher(&state, |_| Action::LeaveCourse)}>{ "Leave" }</button>
                </div>
            </div>
            if session.is_result_hidden() || session.is_challenge() { <p class="set-up">{ render_inline_code(&lesson.notes) }</p> }
            if let Task::Solve(Challenge { complaint: Some(complaint), .. }) = &lesson.task {
                <blockquote class="set-up">{ render_inline_code(complaint) }</blockquote>
            }
            { match (&lesson.task, &status) {
                (Task::Predict(task), _) if session.is_result_hidden() => html! { <Guess task={task.clone()} /> },
                (Task::Predict(task), Some(status)) => render_answer(&state, session, task, status, next_button),
                (Task::Solve(task), Some(status)) => render_challenge(task, status, next_button),
                (_, None) => Html::default(),
            } }
            <details class="terms">
                <summary>{ if session.is_result_hidden() || session.is_challenge() { "What do these words mean?" } else { "The set-up again, and what the words mean" } }</summary>
                { match &lesson.task {
                    Task::Predict(task) if session.is_result_hidden() => render_used_terms(&[&*lesson.notes, &task.question].join(" "), true),
                    Task::Predict(task) => html! { <><p>{ render_inline_code(&lesson.notes) }{ " " }{ render_inline_code(&task.explanation) }</p>{ render_used_terms(&[&*lesson.notes, &task.explanation, &task.takeaway].join(" "), false) }</> },
                    Task::Solve(task) => render_used_terms(&[&*lesson.notes, &task.goal, task.hint.as_deref().unwrap_or_default(), "par"].join(" "), false),
                } }
            </details>
        </section>
    }
}

#[derive(Properties, PartialEq)]
struct GuessProps {
    task: Prediction,
}

#[component]
fn Guess(GuessProps { task }: &GuessProps) -> Html {
    let state = use_page_state();
    let typed_text = use_state(String::new);
    let number = dryload_scenario::text::parse_grouped_integer::<u32>(&typed_text);
    let text_setter = typed_text.setter();
    let onsubmit = make_dispatcher(&state, move |event: SubmitEvent| {
        event.prevent_default();
        Action::SubmitGuess(number)
    });
    html! {
        <div class="card guess" role="group" aria-labelledby="question">
            <h2 id="question">{ render_inline_code(&task.question) }</h2>
            if task.choices.is_empty() {
                <form class="actions" {onsubmit}>
                    <TextInput label="Your guess" numeric=true value={(*typed_text).clone()} on_input={move |text| text_setter.set(text)} />
                    <button class="primary" disabled={number.is_none()}>{ "Guess" }</button>
                </form>
            } else {
                <div class="actions">for &choice in &task.choices { <button onclick={make_dispatcher(&state, move |_| Action::SubmitGuess(Some(choice)))}>{ format_thousands(choice) }</button> }</div>
            }
            <p class="help">{ "The result is hidden until you guess." }</p>
        </div>
    }
}

fn render_answer(
    state: &StateHandle,
    session: &CourseSession,
    task: &Prediction,
    status: &ChallengeStatus,
    next_button: Html,
) -> Html {
    let (initial_value, current_value) = status.answers;
    let changed_text = session.get_lesson().build_changed_text();
    let is_changed = changed_text.as_deref() == Some(&*state.document.history.draft.text);
    let verdict = match session.progress.guess {
        _ if is_changed => {
            format!("Now {}. It was {}.", format_thousands(current_value), format_thousands(initial_value))
        }
        Some(guess) if guess == initial_value => format!("Yes: {}.", format_thousands(initial_value)),
        Some(guess) => format!("Not {}, but {}.", format_thousands(guess), format_thousands(initial_value)),
        None => format!("The answer is {}.", format_thousands(initial_value)),
    };
    html! {
        <div class="card reveal">
            <p role="status" tabindex="-1">
                <span class="help">
                    if let Some(label) = task.change_label.as_ref().filter(|_| is_changed) { { label }{ ". " } }
                    { render_inline_code(&task.question) }{ " " }
                </span>
                <strong>{ verdict }</strong>{ " " }{ render_inline_code(if is_changed { &task.takeaway } else { &task.explanation }) }
                if !is_changed && session.progress.work.is_some() { <strong>{ format!(" With your changes it is {}.", format_thousands(current_value)) }</strong> }
            </p>
            <div class="actions">
                if changed_text.is_some() && !is_changed {
                    <button class="primary" onclick={make_dispatcher(state, |_| Action::ApplyLessonChange)}>{ task.change_label.as_deref().unwrap_or("Make the change") }</button>
                }
                { next_button }
            </div>
        </div>
    }
}

fn render_challenge(task: &Challenge, status: &ChallengeStatus, next_button: Html) -> Html {
    let render_condition = |(text, is_met): &(String, bool)| {
        html! {
            <li class={classes!("badge", if *is_met { "stored" } else { "unsent" })}>
                { if *is_met { Icon::Tick } else { Icon::Dash }.render() }<span class="unseen">{ if *is_met { "Met: " } else { "Not met: " } }</span>{ text }
            </li>
        }
    };
    let is_at_par = status.target_metrics.as_ref().map(|(_, is_met)| *is_met);
    html! {
        <div class="card reveal">
            <div>
                <p role="status">{ match (status.is_solved, is_at_par) {
                    (false, _) => html! { <strong>{ render_inline_code(&task.goal) }</strong> },
                    (true, Some(false)) => html! { <><strong>{ "Solved. Can you reach par? " }</strong>{ render_inline_code(&task.goal) }</> },
                    (true, _) => html! { <><strong>{ if is_at_par.is_some() { "Solved, at par. " } else { "Solved. " } }</strong>{ render_inline_code(&task.explanation) }</> },
                } }</p>
                if status.is_solved { <p class="changes">{ render_inline_code(&status.changes) }</p> }
                <ul class="conditions">{ for status.conditions.iter().chain(&status.target_metrics).map(render_condition) }</ul>
                if let Some(hint) = task.hint.as_ref().filter(|_| !status.is_solved) { <details class="help"><summary>{ "Hint" }</summary>{ render_inline_code(hint) }</details> }
            </div>
            if status.is_solved { <div class="actions">{ next_button }</div> }
            <button class={classes!("score", if status.is_solved { "stored" } else { "unsent" })} onclick={|_| gloo::utils::window().scroll_to_with_x_and_y(0.0, 0.0)}>
                { match (status.is_solved, is_at_par) {
                    (false, _) => format!("{} of {} conditions met", status.conditions.iter().filter(|(_, is_met)| *is_met).count(), status.conditions.len()),
                    (true, Some(true)) => "Done, at par".into(),
                    (true, _) => "Done".into(),
                } }{ " · Back to the goal" }
            </button>
        </div>
    }
}
