//! Charts of the message queue beside its table, and of the locked row count over time.

use dryload_protocol::request::{GetLocks, GetQueue};
use dryload_scenario::text::{format_count, format_thousands};
use yew::prelude::*;

use crate::worker::use_response;

const BUCKET_COUNT: u32 = 250;

#[derive(Properties, PartialEq)]
pub struct QueueProps {
    pub load: usize,
}

#[component]
pub fn QueueChart(&QueueProps { load }: &QueueProps) -> Html {
    let Some(queue) = use_response("queue", Some(GetQueue { load, bucket_count: BUCKET_COUNT })) else {
        return Html::default();
    };
    // Gaps between records, while there are few enough to tell apart.
    let width = if queue.buckets.len() <= 100 { 0.85 } else { 1.0 };
    let render_bars = |count_index: usize, class: &'static str| {
        let format_bar =
            |(x, counts): (usize, &[u32; 5])| (counts[count_index] > 0).then(|| format!("M{x} 0h{width}v1h-{width}z"));
        html! { <path {class} d={queue.buckets.iter().enumerate().filter_map(format_bar).collect::<String>()} /> }
    };
    let render_strip = |bars: Html| html! { <svg aria-hidden="true" viewBox={format!("0 0 {} 1", queue.buckets.len().max(1))} preserveAspectRatio="none">{ bars }</svg> };
    let extras = [(queue.pending_count, "uncommitted"), (queue.lost_count, "in neither")]
        .into_iter()
        .filter(|(record_count, _)| *record_count > 0);
    html! {
        <div class="chart queue">
            <p>{ "Message file" }</p>{ render_strip(render_bars(1, "queued")) }<p>{ format!("{} left", format_thousands(queue.queued_count)) }</p>
            <p>{ "Table" }</p>{ render_strip(html! { <>{ render_bars(2, "stored") }{ render_bars(3, "pending") }{ render_bars(4, "lost") }</> }) }
            <p>{ format!("{} stored", format_thousands(queue.stored_count)) }{ for extras.map(|(record_count, text)| html!(<strong>{ format!(" · {} {text}", format_thousands(record_count)) }</strong>)) }</p>
        </div>
    }
}

#[derive(Properties, PartialEq)]
pub struct LocksProps {
    pub step: usize,
}

#[component]
pub fn LocksChart(&LocksProps { step }: &LocksProps) -> Html {
    let Some(locks) = use_response("locks", Some(GetLocks { step, bucket_count: BUCKET_COUNT })) else {
        return Html::default();
    };
    let width = locks.buckets.len();
    let peak = locks.peak_row_count.max(1);
    let line_commands = locks
        .buckets
        .iter()
        .zip(1..)
        .map(|((max_count, min_count), x)| format!("L{x} {}V{}", peak - max_count, peak - min_count));
    html! {
        <div class="chart">
            <p>{ "Rows locked" }</p>
            <svg class="sawtooth" role="img" aria-label="Rows held locked over time" viewBox={format!("0 0 {width} {peak}")} preserveAspectRatio="none">
                <path class="pending" d={format!("M0 {peak}{}V{peak}z", line_commands.collect::<String>())} />
                if locks.progress < 1.0 { <path class="cursor" d={format!("M{} 0V{peak}", locks.progress * width as f64)} /> }
            </svg>
            <p>{ format!("{} at the peak", format_thousands(locks.peak_row_count)) }<br />{ format_count(locks.log_write_count, "log-write wait") }</p>
        </div>
    }
}
