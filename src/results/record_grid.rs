//! The records of the displayed step, by request and transaction.

use dryload_protocol::request::GetRecordGrid;
use dryload_protocol::view::{BatchView, OutcomeCategory, RecordCell, RequestStatus, TransactionGroup};
use dryload_scenario::text::{format_count, format_thousands};
use dryload_scenario::{Edit, FaultKind, path};
use yew::prelude::*;

use super::charts::{LocksChart, QueueChart};
use super::overview::Overview;
use super::{SelectedRecord, format_step_suffix};
use crate::components::{
    Choice, Icon, Menu, TextInput, get_outcome_class, get_outcome_icon, move_focus, use_html_cache,
};
use crate::state::{Action, StateHandle, make_dispatcher, make_edit_dispatcher, use_page_state};
use crate::worker::use_response;

/// Up to here, all the records are drawn as cells. Beyond, there is an overview and one page of cells.
const MAX_UNPAGED_CELL_COUNT: u32 = 100;
const CELLS_PER_PAGE: u32 = 40;
/// Up to here, each cell shows its record's text.
pub const MAX_TEXT_CELL_COUNT: u32 = 12;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub selected: SelectedRecord,
    /// The control that leads back to the tool's own diagram.
    pub switch: Html,
}

#[component]
pub fn RecordGridView(Props { selected, switch }: &Props) -> Html {
    let state = use_page_state();
    let selected_load = use_state_eq(|| 0);
    let first = use_state_eq(|| 0);
    let cells = use_node_ref();
    let cell_cache = use_html_cache();
    let loads = state.run.summary.as_ref().map_or(&[][..], |summary| &summary.loads);
    // An SQL step has no records, so it shows those of the last step that had.
    let step = loads
        .iter()
        .map(|load| load.step)
        .filter(|&step| Some(step) <= state.get_displayed_step())
        .max()
        .or(loads.first().map(|load| load.step));
    let candidates: Vec<usize> = (0..loads.len()).filter(|&index| Some(loads[index].step) == step).collect();
    let load = candidates.iter().copied().find(|index| *index == *selected_load).or(candidates.first().copied());
    let records = load.map_or(0, |load| loads[load].record_count);
    let is_paged = records > MAX_UNPAGED_CELL_COUNT;
    let start = (*first).min(records.saturating_sub(1)) / CELLS_PER_PAGE * CELLS_PER_PAGE;
    let window = if is_paged { start..records.min(start + CELLS_PER_PAGE) } else { 0..records };
    let groups = use_response("picture", load.map(|load| GetRecordGrid { load, window: window.clone() }));
    let show = {
        let first = first.setter();
        let selected_load = selected_load.setter();
        Callback::from(move |(load, position): (usize, u32)| {
            selected_load.set(load);
            first.set(position);
        })
    };
    let selected_position = selected
        .as_ref()
        .and_then(|record| candidates.iter().find_map(|&load| Some((load, (*record.positions.get(load)?)?))));
    let sending_step =
        selected.as_ref().and_then(|record| Some(loads.get(record.positions.iter().rposition(Option::is_some)?)?.step));
    let dispatcher = state.dispatcher();
    let other_step = sending_step.filter(|_| selected_position.is_none());
    use_effect_with(selected.as_ref().map(|record| record.record), move |_| {
        other_step.iter().for_each(|step| dispatcher.dispatch(Action::ShowStep(*step)))
    });
    let cursor_position =
        state.run.summary.as_ref().filter(|_| state.view.cursor.is_some()).and_then(|summary| summary.last_sent);
    let follow_selection = show.clone();
    let follow_cursor = show.clone();
    use_effect_with((selected_position, state.view.selection_count), move |(position, _)| {
        position.iter().for_each(|position| follow_selection.emit(*position))
    });
    use_effect_with(cursor_position, move |position| {
        position.iter().for_each(|position| follow_cursor.emit(*position))
    });
    let container = cells.clone();
    use_effect_with((groups.clone(), state.view.selected_record, state.view.cursor), move |_| {
        scroll_into_view(&container)
    });
    let Some(load) = load else {
        return html! { <p class="empty">{ "No step loads any records. " }{ switch.clone() }</p> };
    };
    let show = show.reform(move |position| (load, position));
    let groups = groups.unwrap_or_default();
    let iter_visible_records =
        || groups.iter().flat_map(|group| &group.batches).flat_map(|batch| &batch.cells).map(|cell| cell.record);
    let step = loads[load].step;
    let options = RenderOptions {
        selected_record: state.view.selected_record,
        cursor: state.view.cursor,
        fault_count: state.document.get_list(&path!["step", step, "faults"]).len(),
        fault_kinds: state.document.get_loader(step).map_or(&[], |loader| &loader.faults),
        tab_stop: iter_visible_records()
            .find(|record| Some(*record) == state.view.selected_record)
            .or(iter_visible_records().next()),
        failed_record: selected.as_ref().and_then(|record| record.caused_by_record).map(|(record, _)| record),
        with_text: records <= MAX_TEXT_CELL_COUNT,
        step,
        source: (candidates[0] != load).then(|| loads[load].source.clone()),
    };
    let renderer = Renderer { state: &state, options: options.clone() };
    let rendered_cells = cell_cache
        .get_or_render((groups.clone(), options), || groups.iter().map(|group| renderer.render_group(group)).collect());
    let focus_container = cells.clone();
    let onkeydown = move |key: KeyboardEvent| {
        focus_container
            .cast()
            .filter(|_| !key.default_prevented())
            .and_then(|cells| move_focus(&key, &cells, ".cell"))
            .iter()
            .for_each(|cell| cell.click())
    };
    let build_load_option =
        |&index: &usize| (index.to_string(), format!("{} → {}", loads[index].source, loads[index].table));
    html! {
        <>
            <div class="titled">
                <h2>{ format!("Records{}", format_step_suffix(&state, loads[load].step)) }</h2>
                { switch.clone() }
                if candidates.len() > 1 {
                    <Choice label="Load" options={candidates.iter().map(build_load_option).collect::<Vec<_>>()} value={load.to_string()}
                        on_change={move |index: String| selected_load.set(index.parse().unwrap_or(0))} />
                }
                <p class="help">{ if records == 0 { "This step has no records to send." } else { "Click a record to see why, or a request to inject a fault." } }</p>
                if is_paged { { render_pager(start, records, &show) } }
            </div>
            if is_paged { <Overview {load} {records} {window} on_pick={show} /> }
            <div ref={cells} class="cells" {onkeydown}>{ rendered_cells }</div>
            if loads[load].is_queue { <QueueChart {load} /> }
            if state.run.summary.as_ref().is_some_and(|summary| summary.steps[step].shows_locks) { <LocksChart {step} /> }
        </>
    }
}

/// Scrolls the cells, and only them, to the request under the cursor or else the selected record.
fn scroll_into_view(cells: &NodeRef) {
    let Some(cells) = cells.cast::<web_sys::Element>() else { return };
    let find = |selector| cells.query_selector(selector).ok().flatten();
    let Some(target) = find(".pack.now").or_else(|| find(".cell[aria-pressed=true]")) else { return };
    let container_rect = cells.get_bounding_client_rect();
    let target_rect = target.get_bounding_client_rect();
    if target_rect.top() < container_rect.top() || target_rect.bottom() > container_rect.bottom() {
        cells.scroll_by_with_x_and_y(0.0, target_rect.top() - container_rect.top() - 24.0);
    }
}

fn render_pager(start: u32, records: u32, show: &Callback<u32>) -> Html {
    let go_to = show.reform(move |text: String| {
        dryload_scenario::text::parse_grouped_integer::<u32>(&text).map_or(start, |number| number.saturating_sub(1))
    });
    html! {
        <div class="pager">
            <TextInput label="Go to record" numeric=true value={format_thousands(start + 1)} on_input={go_to} />
            <span>{ format!("to {} of {}", format_thousands(records.min(start + CELLS_PER_PAGE)), format_thousands(records)) }</span>
            <button class="quiet" aria-label="Earlier records" disabled={start == 0} onclick={show.reform(move |_| start.saturating_sub(CELLS_PER_PAGE))}>{ Icon::Left.render() }</button>
            <button class="quiet" aria-label="Later records" disabled={start + CELLS_PER_PAGE >= records} onclick={show.reform(move |_| start + CELLS_PER_PAGE)}>{ Icon::Right.render() }</button>
        </div>
    }
}

/// `stored in step 2`, if other requests gave some of these records their outcome.
fn describe_other_decisions(cells: &[RecordCell]) -> Option<String> {
    let decided: Vec<(OutcomeCategory, &String)> =
        cells.iter().filter_map(|cell| Some((cell.category, cell.decided_by.as_ref()?))).collect();
    let (category, request) = *decided.first()?;
    let share = if decided.len() < cells.len() { format!("{} ", decided.len()) } else { String::new() };
    let verb = if decided.iter().all(|other| other.0 == category) { category.label() } else { "sent" };
    let request = if decided.iter().all(|other| other.1 == request) { request } else { "other requests" };
    Some(format!("{share}{verb} in {request}"))
}

struct Renderer<'a> {
    /// Only for dispatching actions, since the cells are cached by `options`.
    state: &'a StateHandle,
    options: RenderOptions,
}

#[derive(Clone, PartialEq)]
struct RenderOptions {
    selected_record: Option<u32>,
    cursor: Option<u32>,
    fault_count: usize,
    fault_kinds: &'static [FaultKind],
    /// The one cell that Tab reaches. Arrow keys reach the others.
    tab_stop: Option<u32>,
    failed_record: Option<u32>,
    with_text: bool,
    step: usize,
    /// Set if a fault has to name it.
    source: Option<String>,
}

impl Renderer<'_> {
    fn render_group(&self, group: &TransactionGroup) -> Html {
        let is_retained = |cell: &RecordCell| cell.category == OutcomeCategory::Stored && cell.decided_by.is_none();
        let has_retained_row = || group.batches.iter().flat_map(|batch| &batch.cells).any(is_retained);
        let (class, outcome) = match group.status {
            RequestStatus::Failed if has_retained_row() => ("undone", "failed, not undone"),
            RequestStatus::Waiting => ("waiting", "to come"),
            RequestStatus::Open => ("open", "open"),
            RequestStatus::Succeeded => ("committed", "committed"),
            RequestStatus::Failed => ("undone", "rolled back"),
        };
        let caption = group.transaction.map(|number| format!("Transaction {} · {outcome}", format_thousands(number)));
        // A request that is its own transaction needs only one caption.
        let is_single_request = group.batches.len() == 1;
        html! {
            <div class={classes!("transaction", class)} title={caption.clone()}>
                <div class="packs">{ for group.batches.iter().map(|batch| self.render_batch(batch, group.transaction.filter(|_| is_single_request).map(|_| outcome))) }</div>
                if let Some(caption) = caption.filter(|_| !is_single_request) { <p class="caption">{ caption }</p> }
            </div>
        }
    }

    fn render_batch(&self, batch: &BatchView, outcome: Option<&str>) -> Html {
        let has_selected_record = batch.cells.iter().any(|cell| Some(cell.record) == self.options.selected_record);
        let is_narrow = batch.cells.len() < if self.options.with_text { 2 } else { 4 };
        let (from, to) = batch.records;
        let is_truncated = batch
            .cells
            .first()
            .zip(batch.cells.last())
            .is_some_and(|(first, last)| (first.number, last.number) != (from, to));
        let decision = describe_other_decisions(&batch.cells);
        let name = match batch.requests {
            None if batch.is_staged => "From the work table".to_owned(),
            None if decision.is_some() => "Not sent in this step".to_owned(),
            None => "Never sent".to_owned(),
            Some((first, _)) if is_narrow && !self.options.with_text => format!("#{first}"),
            Some((first, last)) if first == last => format!("Request {}", format_thousands(first)),
            Some((first, last)) => format!("Requests {}–{}", format_thousands(first), format_thousands(last)),
        };
        let outcome = outcome.or((batch.status == RequestStatus::Failed).then_some("failed")).map(str::to_owned);
        let details = [
            is_truncated.then(|| format_count(to - from + 1, "record")),
            (batch.retry_count > 0).then(|| format_count(batch.retry_count, "retry")),
            outcome,
        ]
        .into_iter()
        .flatten();
        let caption = [name]
            .into_iter()
            .chain(details.filter(|_| !is_narrow && batch.requests.is_some()))
            .chain(decision.filter(|_| !is_narrow))
            .collect::<Vec<_>>()
            .join(" · ");
        html! {
            <div class={classes!("pack", has_selected_record.then_some("lit"), (self.options.cursor == Some(batch.last_event + 1)).then_some("now"))}>
                <div class="caption">
                    if batch.requests.is_some() { <Menu label={caption} class="request">{ self.render_commands(batch) }</Menu> } else { { caption } }
                    for (_, kind) in &batch.faults { <span class="badge fault">{ Icon::Bolt.render() }{ kind.labels().0 }</span> }
                </div>
                <div class="records">{ for batch.cells.iter().map(|cell| self.render_cell(cell)) }</div>
            </div>
        }
    }

    /// What can be done to a request.
    fn render_commands(&self, batch: &BatchView) -> Html {
        let state = self.state;
        let key = path!["step", self.options.step, "faults"];
        let render_fault_item = |label: &str, mut entry: serde_json::Value| {
            entry["source"] = self.options.source.clone().into();
            let edit = Edit::set(key.child(self.options.fault_count), entry);
            html! { <button role="menuitem" onclick={make_edit_dispatcher(state, vec![edit])}>{ label }</button> }
        };
        let list_entries = |kind: &FaultKind| {
            let in_flight = ("Kill it in flight", serde_json::json!({ "kind": kind, "at_record": batch.records.0 }));
            [(kind.labels().1, kind.build_entry(batch.records))]
                .into_iter()
                .chain((*kind == FaultKind::Kill).then_some(in_flight))
        };
        let faults = self.options.fault_kinds.iter().flat_map(list_entries);
        let next_event = batch.last_event + 1;
        html! {
            <>
                for (label, entry) in faults { { render_fault_item(label, entry) } }
                for (index, kind) in &batch.faults {
                    <button role="menuitem" onclick={make_edit_dispatcher(state, vec![Edit::remove(key.child(*index))])}>{ format!("Remove: {}", kind.labels().0) }</button>
                }
                <button role="menuitem" onclick={make_dispatcher(state, move |_| Action::Seek(Some(next_event)))}>{ "Go to this moment" }</button>
            </>
        }
    }

    fn render_cell(&self, cell: &RecordCell) -> Html {
        let &RecordCell { record, number, category, ref decided_by, ref text, .. } = cell;
        let anomaly = match cell {
            RecordCell { is_duplicated: true, .. } => Some((Icon::Copy, " more than once")),
            RecordCell { is_altered: true, .. } if decided_by.is_none() => Some((Icon::Edit, " with altered values")),
            _ => None,
        };
        let class = classes!(
            "cell",
            if decided_by.is_some() && anomaly.is_none() { "unsent" } else { get_outcome_class(category) },
            anomaly.map(|_| "anomaly"),
            (self.options.failed_record == Some(record)).then_some("culprit")
        );
        // Colour and symbol say what the surrounding request did, so an outcome from elsewhere is only named.
        let (icon, suffix) = match (anomaly, decided_by) {
            (Some((icon, suffix)), _) => (icon.render(), suffix.to_owned()),
            (None, Some(request)) => (Icon::Redo.render(), format!(" in {request}")),
            (None, None) => (get_outcome_icon(category), String::new()),
        };
        let outcome = format!("{}{suffix}", category.label());
        let title = if suffix.is_empty() { text.clone() } else { format!("{text} ({outcome})") };
        let values = if self.options.with_text { format!(": {text}") } else { String::new() };
        html! {
            <button {class} aria-label={format!("Record {number}{values}, {outcome}")} {title}
                aria-pressed={(self.options.selected_record == Some(record)).to_string()} tabindex={if self.options.tab_stop == Some(record) { "0" } else { "-1" }}
                onclick={make_dispatcher(self.state, move |_| Action::SelectRecord(Some(record)))}>
                { icon }<span>{ number }</span>
                if self.options.with_text { <code>{ text }</code> }
            </button>
        }
    }
}
