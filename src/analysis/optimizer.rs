//! The search for the best settings.

use dryload_protocol::analysis::{AnalysisResult, AnalysisSpec};
use yew::prelude::*;

use super::streaming::use_streamed_analysis;
use super::{StepProps, get_option, make_option_setter};
use crate::components::TextInput;
use crate::state::{make_edit_dispatcher, use_page_state};

#[component]
pub(super) fn BestSettings(&StepProps { step }: &StepProps) -> Html {
    let state = use_page_state();
    let limit_text = get_option(&state, "cap").unwrap_or_default().to_owned();
    let lock_limit = (!limit_text.trim().is_empty())
        .then(|| dryload_scenario::text::parse_grouped_integer::<u32>(&limit_text).ok_or(()))
        .transpose();
    let analysis =
        use_streamed_analysis(lock_limit.ok().map(|max_rows_locked| AnalysisSpec::Best { step, max_rows_locked }));
    let best = if let Some(AnalysisResult::Best(best)) = analysis.result.as_deref() {
        best.as_ref().filter(|_| analysis.is_complete)
    } else {
        None
    };
    html! {
        <>
            <div class="controls">
                <div class="field-head">
                    <label for="cap">{ "Rows locked, at most" }</label>
                    <TextInput id="cap" numeric=true value={limit_text} placeholder="any" invalid={lock_limit.is_err()} on_input={make_option_setter(&state, "cap")} />
                </div>
                <p class="help">{ "Of the settings that lose no good record, or the fewest under the scenario's faults, the smallest pack within 10% of the fastest. Times are estimates, and concurrent sessions are not simulated." }</p>
            </div>
            <div class="outcome" aria-busy={(!analysis.is_complete).to_string()}>
                { analysis.status }
                if lock_limit.is_err() { <p class="failure" role="alert">{ "The cap must be a whole number." }</p> }
                if let Some(best) = best {
                    if let Some(fix) = &best.fix {
                        <div class="titled">
                            <dl class="values">for (title, value) in &best.settings { <div><dt>{ title }</dt><dd>{ value }</dd></div> }</dl>
                            if state.allows_edits(&fix.edits) {
                                <button class="primary" onclick={make_edit_dispatcher(&state, fix.edits.clone())}>{ &fix.label }</button>
                            } else {
                                <p class="help">{ "This challenge locks some of these settings." }</p>
                            }
                        </div>
                    }
                    <p role="status">{ &best.text }</p>
                    if let Some(verdict) = &best.crash_verdict { <p><strong>{ "Crash test. " }</strong>{ verdict }</p> }
                }
            </div>
        </>
    }
}
