//! The Records tab: each record with its outcome, with search and filters.

use dryload_protocol::request::{GetLedger, GetRejectGroups};
use dryload_protocol::view::{LedgerFilter, LedgerLine, OutcomeCategory};
use dryload_scenario::text::format_thousands;
use yew::prelude::*;

use super::lists::{get_row_attributes, render_header};
use super::tabs::Props;
use crate::components::{Segments, Select, TextInput, VirtualList, get_initial_window, render_outcome_badge};
use crate::state::use_page_state;
use crate::worker::use_response;

#[component]
pub fn Ledger(Props { selected }: &Props) -> Html {
    let state = use_page_state();
    let window = use_state_eq(get_initial_window);
    let source_index = use_state_eq(|| 0);
    let filter = use_state_eq(LedgerFilter::default);
    let sources = Vec::from_iter(
        state.run.summary.iter().flat_map(|summary| &summary.sources).filter(|source| !source.is_resent),
    );
    let source = sources.iter().find(|source| source.index == *source_index).or(sources.first());
    let groups =
        use_response("groups", source.map(|source| GetRejectGroups { source: source.index })).unwrap_or_default();
    // Ignore a cause that no record has since the last edit.
    let cause = filter.cause.clone().filter(|cause| groups.iter().any(|group| group.cause == *cause));
    let active_filter = LedgerFilter { cause, ..(*filter).clone() };
    let request = source.map(|source| GetLedger {
        source: source.index,
        filter: active_filter.clone(),
        window: (*window).clone(),
    });
    let ledger = use_response("ledger", request);
    let source_setter = source_index.setter();
    use_effect_with(selected.as_ref().map(|record| record.source), move |source| {
        source.iter().for_each(|source| source_setter.set(*source))
    });
    let Some((source, ledger)) = source.zip(ledger) else {
        return html! { <p class="empty">{ "There are no records." }</p> };
    };
    let render_row = |line: &LedgerLine| {
        let (class, onclick) = get_row_attributes(&state, Some(line.record));
        html! {
            <div {class} role="row" {onclick}>
                <span role="cell"><button class="link" aria-label={format!("Record {}", format_thousands(line.number))}>{ format_thousands(line.number) }</button></span>
                <span role="cell">{ format_thousands(line.line) }</span>
                <span role="cell">{ render_outcome_badge(line.category) }</span>
                <span role="cell">{ &line.code }</span>
                <code role="cell">{ &line.text }</code>
                <span role="cell" title={line.explanation.clone()}>{ &line.explanation }</span>
            </div>
        }
    };
    let change = |change: fn(LedgerFilter, String) -> LedgerFilter| {
        let filter = filter.setter();
        let active_filter = active_filter.clone();
        Callback::from(move |text| filter.set(change(active_filter.clone(), text)))
    };
    let categories = OutcomeCategory::ALL
        .into_iter()
        .map(|category| (category, source.counts.get_count(category)))
        .filter(|(category, record_count)| *record_count > 0 || Some(*category) == active_filter.category);
    let categories = categories.map(|(category, record_count)| {
        (category.label().to_owned(), format!("{} {}", format_thousands(record_count), category.label()))
    });
    let causes = groups
        .iter()
        .map(|group| (group.cause.clone(), format!("{}: {}", format_thousands(group.record_count), group.cause)));
    let prepend_all_option =
        |all: &str, rest: Vec<(String, String)>| [vec![(String::new(), all.to_owned())], rest].concat();
    let reveal = match active_filter == LedgerFilter::default() {
        true => selected
            .as_ref()
            .filter(|record| record.source == source.index)
            .map(|record| (record.number - 1, state.view.selection_count)),
        false => None,
    };
    let names: Vec<_> = sources.iter().map(|source| (source.index.to_string(), source.name.clone())).collect();
    html! {
        <>
            <div class="toolbar">
                if sources.len() > 1 {
                    <Select label="Source" options={names} value={source.index.to_string()} on_change={move |index: String| source_index.set(index.parse().unwrap_or(0))} />
                }
                <TextInput label="Search the records" placeholder="Search: a value, or line 12" value={active_filter.search.clone()}
                    on_input={change(|filter, search| LedgerFilter { search, ..filter })} />
                <Segments label="Fate" options={prepend_all_option("All", categories.collect())} value={active_filter.category.map_or("", OutcomeCategory::label)}
                    on_change={change(|filter, label| LedgerFilter { category: OutcomeCategory::ALL.into_iter().find(|category| category.label() == label), cause: None, ..filter })} />
                if !groups.is_empty() {
                    <Select label="Cause" options={prepend_all_option("Any cause", causes.collect())} value={active_filter.cause.clone().unwrap_or_default()}
                        on_change={change(|filter, cause| LedgerFilter { cause: Some(cause).filter(|cause| !cause.is_empty()), category: None, ..filter })} />
                }
            </div>
            if ledger.total_count == 0 { <p class="empty" role="status">{ "No record matches." }</p> }
            <VirtualList key={format!("{active_filter:?}")} label="Records" total={ledger.total_count} first={ledger.first} {reveal} on_window={move |next| window.set(next)}
                style="--columns: 4.5rem 4.5rem 8rem 3rem minmax(9rem, 2fr) minmax(16rem, 3fr); --width: 50rem"
                header={render_header(["Record", "Line", "Fate", "Code", "Text", "Why"].map(|title| (title, "")))}>
                { for ledger.items.iter().map(render_row) }
            </VirtualList>
        </>
    }
}
