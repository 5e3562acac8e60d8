//! The scrubber: play the run, or step through it.

use gloo::timers::callback::Timeout;
use web_sys::HtmlInputElement;
use yew::prelude::*;

use crate::components::{Icon, Select};
use crate::state::{Action, make_dispatcher, use_page_state};

/// At normal speed a run plays one event per tick, or enough of them to finish in this many ticks.
const MAX_TICK_COUNT: u32 = 60;
const TICK_MS: f64 = 600.0;

#[component]
pub fn Timeline() -> Html {
    let state = use_page_state();
    let is_playing = use_state_eq(|| false);
    let speed = use_state_eq(|| "1".to_owned());
    let event_count = state.run.get_event_count();
    let cursor = state.view.cursor.unwrap_or(state.run.get_event_count());
    let dispatcher = state.dispatcher();
    let playing_setter = is_playing.setter();
    use_effect_with(
        (*is_playing, state.view.cursor, state.run.is_busy(), (*speed).clone()),
        move |(is_playing, cursor, is_busy, speed)| {
            if cursor.is_none() {
                playing_setter.set(false);
            }
            let advance = move || dispatcher.dispatch(Action::MoveCursor(event_count.div_ceil(MAX_TICK_COUNT) as i32));
            let tick_timer = (*is_playing && cursor.is_some() && !is_busy)
                .then(|| Timeout::new((TICK_MS / speed.parse().unwrap_or(1.0)) as u32, advance));
            move || drop(tick_timer)
        },
    );
    let play = {
        let is_playing = is_playing.clone();
        let start_cursor = state.view.cursor.or(Some(0));
        make_dispatcher(&state, move |_| {
            is_playing.set(!*is_playing);
            Action::Seek(start_cursor)
        })
    };
    let seek = make_dispatcher(&state, |event: InputEvent| {
        Action::Seek(Some(event.target_unchecked_into::<HtmlInputElement>().value_as_number() as u32))
    });
    let cursor_label = state.run.summary.as_ref().map_or_default(|summary| summary.cursor_label.clone());
    let options: Vec<_> = ["0.5", "1", "2", "5"].map(|speed| (speed.to_owned(), format!("{speed}×"))).into();
    let speed_setter = speed.setter();
    html! {
        <div class="timeline" role="group" aria-label="Time">
            <button class="quiet" aria-label={if *is_playing { "Pause" } else { "Play" }} onclick={play}>{ if *is_playing { Icon::Pause } else { Icon::Play }.render() }</button>
            <button class="quiet" aria-label="Step back" title="Step back (←)" disabled={cursor == 0} onclick={make_dispatcher(&state, |_| Action::MoveCursor(-1))}>{ Icon::Left.render() }</button>
            <button class="quiet" aria-label="Step forward" title="Step forward (→)" disabled={cursor == event_count} onclick={make_dispatcher(&state, |_| Action::MoveCursor(1))}>{ Icon::Right.render() }</button>
            <button class="quiet" aria-label="Go to the end" title="Go to the end" disabled={cursor == event_count} onclick={make_dispatcher(&state, |_| Action::Seek(None))}>{ Icon::End.render() }</button>
            <input key={event_count} type="range" aria-label="Moment" aria-valuetext={cursor_label.clone()} min="0" max={event_count.to_string()} value={cursor.to_string()} oninput={seek} />
            <p class="moment">{ cursor_label }</p>
            <Select label="Speed" {options} value={(*speed).clone()} on_change={move |selected_speed| speed_setter.set(selected_speed)} />
        </div>
    }
}
