//! Varies one or two settings and plots a metric of each run.

use dryload_protocol::analysis::{AnalysisResult, AnalysisSpec, Axis, AxisChoice, SweepView};
use dryload_protocol::request::{ExportSweep, GetAxes};
use dryload_scenario::{METRICS, Metric};
use gloo::file::Blob;
use web_sys::Element;
use yew::prelude::*;

use super::plot::{Plot, describe_cell};
use super::streaming::use_streamed_analysis;
use super::{StepProps, build_options, get_option, make_option_setter};
use crate::browser::files;
use crate::components::{Segments, Select, TextInput};
use crate::state::use_page_state;
use crate::worker::{use_client, use_response};

/// More lines than this cannot be told apart.
const MAX_LINES: usize = 6;

#[component]
pub(super) fn Sweep(&StepProps { step }: &StepProps) -> Html {
    let state = use_page_state();
    let client = use_client();
    let svg = use_node_ref();
    let lists_cells = use_state(|| false);
    let choices = use_response("axes", Some(GetAxes { step })).unwrap_or_default();
    // An axis that this tool lacks is ignored, and its first axis is used.
    let get_selected_axis = |name: &str| {
        let text = get_option(&state, name)?;
        let (key, values) = match text.split_once('=')? {
            ("error_rate", _) => ("error_percent", Axis::parse(text).ok()?.format_as_percentages()),
            (key, values) => (key, values.to_owned()),
        };
        Some((choices.iter().find(|candidate| candidate.key == key)?, values))
    };
    let x = get_selected_axis("x").or(choices.first().map(|first| (first, first.values.clone())));
    let x = x.as_ref().map(|(axis, values)| (*axis, values.as_str()));
    let y = get_selected_axis("y").filter(|(y, _)| x.is_some_and(|(x, _)| x.key != y.key));
    let y = y.as_ref().map(|(axis, values)| (*axis, values.as_str()));
    let axes: Vec<String> =
        [x, y].into_iter().flatten().map(|(axis, values)| format!("{}={values}", axis.key)).collect();
    let analysis = use_streamed_analysis(x.map(|_| AnalysisSpec::Sweep { step, axes }));
    let metric = get_option(&state, "plot").and_then(Metric::find_by_name).unwrap_or(&METRICS[0]);
    let render_axis_picker = |name: &'static str, label: &'static str, axis: Option<(&AxisChoice, &str)>| {
        let others = choices.iter().filter(|other| name == "x" || x.is_none_or(|(x, _)| x.key != other.key));
        let axis_options = (name == "y")
            .then_some(("", "Nothing else"))
            .into_iter()
            .chain(others.map(|other| (other.key.as_str(), other.title.as_str())));
        let candidate = choices.clone();
        let on_change = make_option_setter(&state, name).reform(move |key: String| {
            candidate.iter().find(|axis| axis.key == key).map_or_default(|axis| format!("{key}={}", axis.values))
        });
        let key = axis.map_or_default(|(axis, _)| axis.key.clone());
        html! {
            <div class="field">
                <div class="field-head"><label for={name}>{ label }</label><Select id={name} options={build_options(axis_options)} value={key.clone()} {on_change} /></div>
                if let Some((axis, values)) = axis {
                    <TextInput label={format!("Values of {}", axis.title)} value={values.to_owned()} placeholder="1,10,100 or 1..1000"
                        on_input={make_option_setter(&state, name).reform(move |values| format!("{key}={values}"))} />
                }
            </div>
        }
    };
    let view = if let Some(AnalysisResult::Sweep(view)) = analysis.result.as_deref() { Some(view) } else { None };
    let series = view.and_then(|view| view.axes.get(1)).map(|(_, values)| values.len());
    let is_heat_map = series.is_some_and(|series| series > MAX_LINES || get_option(&state, "as") == Some("map"));
    let get_axis_title =
        |key: &String| choices.iter().find(|axis| axis.key == *key).map_or(key, |axis| &axis.title).clone();
    let titles: Vec<String> = view.iter().flat_map(|view| &view.axes).map(|(key, _)| get_axis_title(key)).collect();
    let chart_node = svg.clone();
    let save_svg = move |_| {
        chart_node
            .cast::<Element>()
            .iter()
            .for_each(|svg| files::download_file("sweep.svg", Blob::new(svg.outer_html().as_str())))
    };
    let save_csv = move |_| {
        client.request_file("csv", ExportSweep, |csv| {
            csv.into_iter().for_each(|csv| files::download_file("sweep.csv", csv))
        })
    };
    let toggle = lists_cells.clone();
    html! {
        <>
            <div class="controls">
                { render_axis_picker("x", "Vary", x) }{ render_axis_picker("y", "And", y) }
                <div class="field-head">
                    <label for="plot">{ "Plot" }</label>
                    <Select id="plot" options={build_options(METRICS.iter().map(|metric| (metric.name, metric.title)))} value={metric.name} on_change={make_option_setter(&state, "plot")} />
                </div>
                <div class="actions">
                    if series.is_some_and(|series| series <= MAX_LINES) {
                        <Segments label="Kind of chart" options={build_options([("lines", "Lines"), ("map", "Heat map")])}
                            value={if is_heat_map { "map" } else { "lines" }} on_change={make_option_setter(&state, "as")} />
                    }
                    <button aria-pressed={lists_cells.to_string()} onclick={move |_| toggle.set(!*toggle)}>{ if *lists_cells { "Chart" } else { "List" } }</button>
                    <button disabled={!analysis.is_complete || *lists_cells} onclick={save_svg}>{ "SVG" }</button>
                    <button disabled={!analysis.is_complete} onclick={save_csv}>{ "CSV" }</button>
                </div>
            </div>
            <div class="outcome" aria-busy={(!analysis.is_complete).to_string()}>
                { analysis.status }
                if let Some(view) = view {
                    { render_first_error(view) }
                    for note in &view.notes { <p class="help">{ crate::components::render_inline_code(note) }</p> }
                    if *lists_cells {
                        <ul class="cell-list">
                            for cell in 0..view.cells.len().min(2_000) {
                                <li><button class="link" onclick={analysis.open_point.reform(move |_| cell)}>{ describe_cell(view, &titles, metric, cell) }</button></li>
                            }
                        </ul>
                    } else {
                        <Plot view={view.clone()} {titles} {metric} {is_heat_map} {svg} on_pick={analysis.open_point.clone()} />
                    }
                }
            </div>
        </>
    }
}

fn render_first_error(view: &SweepView) -> Html {
    let first_error = view.cells.iter().flatten().find_map(|cell| cell.as_ref().err());
    html! { if let Some(message) = first_error { <p class="help">{ "Some settings do not run. " }{ crate::components::render_inline_code(message) }</p> } }
}
