//! All of a large load in one strip. A click moves the cells there and zooms in.

use std::fmt::Write;
use std::ops::Range;

use dryload_protocol::request::GetOverview;
use dryload_protocol::view::OutcomeCategory;
use dryload_scenario::text::format_thousands;
use web_sys::Element;
use yew::prelude::*;

use crate::components::{get_outcome_class, use_html_cache};
use crate::worker::use_response;

const BUCKET_COUNT: u32 = 250;
const ZOOM_FACTOR: u32 = 10;
const MIN_ZOOM_RECORD_COUNT: u32 = 1_000;
/// One bad record among thousands still gets this much of the strip's height.
const MIN_SHARE: f64 = 0.07;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub load: usize,
    pub records: u32,
    /// The positions that are drawn as cells.
    pub window: Range<u32>,
    pub on_pick: Callback<u32>,
}

#[component]
pub fn Overview(&Props { load, records, ref window, ref on_pick }: &Props) -> Html {
    let zoom = use_state_eq(|| None::<Range<u32>>);
    let node = use_node_ref();
    let svg_cache = use_html_cache();
    let zoomed =
        (*zoom).clone().filter(|zoom| zoom.end <= records && zoom.start < window.end && window.start < zoom.end);
    let positions = zoomed.clone().unwrap_or(0..records);
    let overview =
        use_response("overview", Some(GetOverview { load, positions: positions.clone(), bucket_count: BUCKET_COUNT }));
    let start = positions.start;
    let width = positions.len() as u32;
    let onclick = {
        let zoom = zoom.setter();
        let on_pick = on_pick.clone();
        let node = node.clone();
        move |click: MouseEvent| {
            let Some(strip) = node.cast::<Element>().map(|strip| strip.get_bounding_client_rect()) else { return };
            let position = start
                + (((click.client_x() as f64 - strip.left()) / strip.width() * f64::from(width)) as u32).min(width - 1);
            let zoomed_width = (width / ZOOM_FACTOR).max(MIN_ZOOM_RECORD_COUNT);
            if zoomed_width < width {
                let zoom_start = position.saturating_sub(zoomed_width / 2).min(records - zoomed_width);
                zoom.set(Some(zoom_start..zoom_start + zoomed_width));
            }
            on_pick.emit(position);
        }
    };
    let to_percent = |records: u32| 100.0 * f64::from(records) / f64::from(width);
    let window_style = format!(
        "left: {}%; width: {}%",
        to_percent(window.start.saturating_sub(start)),
        to_percent(window.len() as u32)
    );
    let buckets = overview.as_ref().map_or(&[][..], |overview| &overview.buckets);
    let svg = svg_cache.get_or_render(overview.clone(), || html! {
        <svg role="img" aria-label="The fates of all the records, in order" viewBox={format!("0 0 {} 1", buckets.len().max(1))} preserveAspectRatio="none">
            for (category, d) in OutcomeCategory::ALL.into_iter().zip(build_stacked_paths(buckets)) { <path class={get_outcome_class(category)} {d} /> }
        </svg>
    });
    html! {
        <div class="overview">
            <div ref={node} class="strip" {onclick}>
                { svg }
                <div class="lens" style={window_style} />
            </div>
            <p class="axis">
                <span>{ format_thousands(start + 1) }</span>
                if zoomed.is_some() { <button class="link" onclick={move |_| zoom.set(None)}>{ "Zoom out" }</button> }
                <span>{ format_thousands(positions.end) }</span>
            </p>
        </div>
    }
}

/// One path for each outcome category, stacked from the bottom.
fn build_stacked_paths(buckets: &[[u32; 5]]) -> [String; 5] {
    let mut paths: [String; 5] = Default::default();
    for (x, counts) in buckets.iter().enumerate() {
        let records = f64::from(counts.iter().sum::<u32>());
        let shares = counts.map(|count| if count == 0 { 0.0 } else { (f64::from(count) / records).max(MIN_SHARE) });
        let share_sum = shares.iter().sum::<f64>();
        let mut y = 1.0;
        for category in [
            OutcomeCategory::Stored,
            OutcomeCategory::Pending,
            OutcomeCategory::NotSent,
            OutcomeCategory::Lost,
            OutcomeCategory::Bad,
        ]
        .map(|category| category as usize)
        {
            let height = shares[category] / share_sum;
            if height > 0.0 {
                y -= height;
                // Writing to a string cannot fail.
                let _ = write!(paths[category], "M{x} {y:.3}h1v{height:.3}h-1z");
            }
        }
    }
    paths
}
