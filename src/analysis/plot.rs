//! A sweep as lines or a heat map. It is styled by attributes alone, so that its markup is also the exported file.

use dryload_protocol::analysis::SweepView;
use dryload_scenario::Metric;
use gloo::events::EventListener;
use web_sys::Element;
use yew::prelude::*;

use super::scale::Scale;

const LEFT: f64 = 70.0;
const TOP: f64 = 26.0;
const BOTTOM: f64 = 38.0;
const CHAR_PX: f64 = 6.5;
const LINE_PX: f64 = 15.0;
const MAX_WORST_LABEL_COUNT: usize = 12;
const DASHES: [&str; 6] = ["", "7 3", "2 3", "10 3 2 3", "4 6", "1 6"];

#[derive(Properties, PartialEq)]
pub struct Props {
    pub view: SweepView,
    /// The axes' titles.
    pub titles: Vec<String>,
    pub metric: &'static Metric,
    pub is_heat_map: bool,
    pub svg: NodeRef,
    pub on_pick: Callback<usize>,
}

fn count_series(view: &SweepView) -> usize {
    view.axes.get(1).map_or(1, |(_, values)| values.len())
}

fn get_cell_value(view: &SweepView, metric: &Metric, cell: usize) -> Option<f64> {
    Some(metric.get_value(view.cells[cell].as_ref()?.as_ref().ok()?))
}

pub fn describe_cell(view: &SweepView, titles: &[String], metric: &Metric, cell: usize) -> String {
    let positions = [cell / count_series(view), cell % count_series(view)];
    let settings = view
        .axes
        .iter()
        .zip(titles)
        .zip(positions)
        .map(|(((_, values), title), index)| format!("{title} {}", values[index].0));
    let value = get_cell_value(view, metric, cell).map_or("no result".into(), |value| metric.format_value(value));
    format!("{}: {value}", settings.collect::<Vec<_>>().join(", "))
}

fn render_label(x: f64, y: f64, anchor: &'static str, text: &str) -> Html {
    html! { <text x={format!("{x:.1}")} y={format!("{y:.1}")} text-anchor={anchor}>{ text }</text> }
}

struct Frame<'a> {
    props: &'a Props,
    width: f64,
    height: f64,
}

#[component]
pub fn Plot(props: &Props) -> Html {
    let container = use_node_ref();
    let size = use_state_eq(|| (560.0, 240.0));
    let measured_node = container.clone();
    let setter = size.setter();
    use_effect(move || {
        let measure = move || {
            measured_node
                .cast::<Element>()
                .iter()
                .for_each(|container| setter.set((container.client_width().into(), container.client_height().into())))
        };
        measure();
        let listener = EventListener::new(&gloo::utils::window(), "resize", move |_| measure());
        move || drop(listener)
    });
    let (width, height) = *size;
    let Props { view, titles, metric, .. } = props;
    let max_label_length =
        view.axes.get(1).and_then(|(_, values)| values.iter().map(|(text, _)| text.chars().count()).max());
    let right = if props.is_heat_map {
        84.0
    } else {
        max_label_length.map_or(24.0, |chars| 48.0 + CHAR_PX * chars.min(14) as f64)
    };
    let frame = Frame { props, width: width - LEFT - right, height: height - TOP - BOTTOM };
    let (marks, note) = if props.is_heat_map { frame.render_heat_map() } else { frame.render_lines() };
    let description = format!("{} by {}", metric.title, titles.join(" and "));
    html! {
        <div class="plot" ref={container}>
            <svg ref={&props.svg} xmlns="http://www.w3.org/2000/svg" viewBox={format!("0 0 {width} {height}")} role="img" aria-label={description}
                font-family="Inter, system-ui, sans-serif" font-size="11" fill="currentColor">
                <g font-weight="600">
                    { render_label(4.0, 12.0, "start", &format!("{}{}", metric.title, note.0)) }
                    { render_label(LEFT + frame.width / 2.0, height - 4.0, "middle", &format!("{}{}", titles[0], note.1)) }
                </g>
                <g transform={format!("translate({LEFT} {TOP})")}>{ marks }</g>
            </svg>
        </div>
    }
}

fn get_scale_note(scale: &Scale) -> &'static str {
    if scale.is_log { " (log scale)" } else { "" }
}

impl Frame<'_> {
    fn iter_values(&self) -> impl Iterator<Item = f64> {
        (0..self.props.view.cells.len()).filter_map(|cell| get_cell_value(&self.props.view, self.props.metric, cell))
    }

    /// The labels at `positions`, omitting each that would overlap its predecessor.
    fn render_x_labels(&self, positions: &[f64]) -> Html {
        let mut labels: Vec<(f64, &String)> =
            positions.iter().copied().zip(self.props.view.axes[0].1.iter().map(|(text, _)| text)).collect();
        labels.sort_by(|left, right| left.0.total_cmp(&right.0));
        let mut next_free_x = f64::NEG_INFINITY;
        labels.retain(|(x, text)| {
            let half_width = CHAR_PX * text.chars().count() as f64 / 2.0 + 3.0;
            let fits = x - half_width >= next_free_x;
            next_free_x = if fits { x + half_width } else { next_free_x };
            fits
        });
        labels.into_iter().map(|(x, text)| render_label(x, self.height + 16.0, "middle", text)).collect()
    }

    fn render_point(&self, cell: usize, shape: Html) -> Html {
        let Props { view, titles, metric, on_pick, .. } = self.props;
        html! { <g class="point" onclick={on_pick.reform(move |_| cell)}><title>{ describe_cell(view, titles, metric, cell) }</title>{ shape }</g> }
    }

    fn render_lines(&self) -> (Html, (&'static str, &'static str)) {
        let Props { view, titles, metric, .. } = self.props;
        let xs = &view.axes[0].1;
        let series = count_series(view);
        let numbers: Option<Vec<f64>> = xs.iter().map(|(_, number)| *number).collect();
        let x_scale = numbers.as_ref().map(|numbers| Scale::from_values(numbers.iter().copied()));
        let get_uniform_position = |index: usize| (index as f64 + 0.5) / xs.len() as f64;
        let get_x = |index: usize| {
            self.width
                * x_scale
                    .as_ref()
                    .zip(xs[index].1)
                    .map_or(get_uniform_position(index), |(scale, number)| scale.normalize(number))
        };
        let (y_scale, ticks) = Scale::from_values(self.iter_values()).round_to_ticks();
        let get_y = |value: f64| self.height * (1.0 - y_scale.normalize(value));
        let render_tick = |&value: &f64| {
            html! {
                <><path d={format!("M0 {:.1}H{}", get_y(value), self.width)} stroke="currentColor" stroke-opacity="0.14" />{ render_label(-8.0, get_y(value) + 4.0, "end", &metric.format_value(value)) }</>
            }
        };
        let render_line = |line: usize| {
            let get_point = |index: usize| {
                Some((index * series + line, get_x(index), get_y(get_cell_value(view, metric, index * series + line)?)))
            };
            let mut points: Vec<(usize, f64, f64)> = (0..xs.len()).filter_map(get_point).collect();
            points.sort_by(|left, right| left.1.total_cmp(&right.1));
            let render_dot = |&(cell, x, y): &(usize, f64, f64)| {
                let cx = format!("{x:.1}");
                let cy = format!("{y:.1}");
                let ring = if view.current == Some(cell) { "currentColor" } else { "none" };
                self.render_point(cell, html! { <><circle cx={cx.clone()} cy={cy.clone()} r="8" fill-opacity="0" stroke={ring} /><circle {cx} {cy} r="3" /></> })
            };
            let path = points.iter().map(|(_, x, y)| format!("{x:.1},{y:.1} ")).collect::<String>();
            let key_y = 16.0 * line as f64;
            html! {
                <>
                    <g fill="none" stroke="currentColor" stroke-width="1.5" stroke-dasharray={DASHES[line % DASHES.len()]}>
                        <polyline points={path} />
                        if series > 1 { <path d={format!("M{} {key_y}h26", self.width + 14.0)} /> }
                    </g>
                    if let Some((_, values)) = view.axes.get(1) { { render_label(self.width + 45.0, key_y + 4.0, "start", &values[line].0) } }
                    { for points.iter().map(render_dot) }
                </>
            }
        };
        let marks = html! {
            <>
                { for ticks.iter().map(render_tick) }{ self.render_x_labels(&Vec::from_iter((0..xs.len()).map(get_x))) }{ for (0..series).map(render_line) }
                if let Some(title) = titles.get(1) { <g font-weight="600">{ render_label(self.width + 56.0, -14.0, "end", title) }</g> }
            </>
        };
        (marks, (get_scale_note(&y_scale), x_scale.as_ref().map_or("", get_scale_note)))
    }

    /// Labels every cell if all labels fit their cells. Otherwise it labels the worst cells, which need the most room.
    fn render_cell_labels(&self, cell_width: f64, cell_height: f64, scale: &Scale) -> Html {
        let Props { view, metric, .. } = self.props;
        let row_count = count_series(view);
        let get_width = |text: &str| CHAR_PX * text.chars().count() as f64 + 4.0;
        let get_label = |cell: usize| {
            let value = get_cell_value(view, metric, cell)?;
            Some((cell, if metric.name == "stored" { value } else { -value }, metric.format_value(value)))
        };
        let mut labels = Vec::from_iter((0..view.cells.len()).filter_map(get_label));
        labels.sort_by(|left, right| left.1.total_cmp(&right.1));
        let is_roomy = cell_height >= LINE_PX && labels.iter().all(|(.., text)| get_width(text) <= cell_width);
        let best_rank = labels.last().map(|(_, rank, _)| *rank);
        // The centre and the half width of each label so far.
        let mut boxes: Vec<(f64, f64, f64)> = Vec::new();
        let mut rendered_labels = Vec::new();
        for (cell, rank, text) in labels {
            let half_width = get_width(&text) / 2.0;
            let x = (cell_width * ((cell / row_count) as f64 + 0.5)).min(self.width - half_width).max(half_width);
            let y = self.height - cell_height * ((cell % row_count) as f64 + 0.5);
            if !is_roomy && (boxes.len() == MAX_WORST_LABEL_COUNT || Some(rank) == best_rank) {
                break;
            }
            let overlaps =
                |other: &(f64, f64, f64)| (other.0 - x).abs() < other.2 + half_width && (other.1 - y).abs() < LINE_PX;
            if is_roomy || !boxes.iter().any(overlaps) {
                boxes.push((x, y, half_width));
                // The fills are light enough for dark text in either colour scheme, unless they are nearly transparent.
                let fill = if !is_roomy || scale.normalize(rank.abs()) > 0.6 { "#1b1f24" } else { "currentColor" };
                rendered_labels.push(html! { <g {fill}>{ render_label(x, y + 4.0, "middle", &text) }</g> });
            }
        }
        // The outline keeps a label legible where it extends over other cells.
        html! {
            <g class="cell-labels" pointer-events="none" stroke={(!is_roomy).then_some("#fff")} stroke-width="4" stroke-linejoin="round" paint-order="stroke">
                { for rendered_labels }
            </g>
        }
    }

    fn render_heat_map(&self) -> (Html, (&'static str, &'static str)) {
        let Props { view, titles, metric, .. } = self.props;
        let columns = view.axes[0].1.len();
        let rows = count_series(view);
        let scale = Scale::from_values(self.iter_values());
        let width = self.width / columns as f64;
        let height = self.height / rows as f64;
        let hue = match metric.name {
            "stored" => "#2f9e5f",
            "lost" | "extra_copies" => "#e09b12",
            "bad" => "#d83a2f",
            _ => "#4a86d8",
        };
        let render_rectangle = |x: f64, y: f64, (width, height): (f64, f64), share: f64, stroke: &'static str| {
            html! {
                <rect x={format!("{x:.1}")} y={format!("{y:.1}")} width={format!("{width:.1}")} height={format!("{height:.1}")} fill={hue}
                    fill-opacity={format!("{:.2}", 0.06 + 0.94 * share)} {stroke} />
            }
        };
        let get_y = |row: usize| self.height - height * (row + 1) as f64;
        let gap = if width.min(height) > 5.0 { 1.0 } else { 0.0 };
        let render_cell = |cell: usize| {
            let value = get_cell_value(view, metric, cell)?;
            let x = width * (cell / rows) as f64;
            let y = get_y(cell % rows);
            let outline = if view.current == Some(cell) { "currentColor" } else { "none" };
            let rectangle = render_rectangle(x, y, (width - gap, height - gap), scale.normalize(value), outline);
            Some(self.render_point(cell, rectangle))
        };
        let row_labels = view.axes[1].1.iter().enumerate().step_by((13.0 / height).ceil().max(1.0) as usize);
        let key = (0..10).map(|step| {
            render_rectangle(
                self.width + 10.0,
                self.height * (0.9 - 0.1 * f64::from(step)),
                (8.0, self.height / 10.0),
                f64::from(step) / 9.0,
                "none",
            )
        });
        let marks = html! {
            <>
                { for (0..view.cells.len()).filter_map(render_cell) }{ for key }{ self.render_cell_labels(width, height, &scale) }
                { self.render_x_labels(&Vec::from_iter((0..columns).map(|column| width * (column as f64 + 0.5)))) }
                { for row_labels.map(|(row, (text, _))| render_label(-6.0, get_y(row) + height / 2.0 + 4.0, "end", text)) }
                { for scale.get_bounds().into_iter().zip([self.height, 9.0]).map(|(value, y)| render_label(self.width + 23.0, y, "start", &metric.format_value(value))) }
                <g font-weight="600" transform={format!("translate({} {}) rotate(-90)", 12.0 - LEFT, self.height / 2.0)}>{ render_label(0.0, 0.0, "middle", &titles[1]) }</g>
            </>
        };
        (marks, (get_scale_note(&scale), ""))
    }
}
