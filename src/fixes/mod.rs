//! "Download the fixes": what the archive changes, the verdict of its replay, and the archive itself.

use std::rc::Rc;

use dryload_protocol::analysis::FixReport;
use dryload_protocol::request::BuildFixes;
use dryload_protocol::view::Verdict;
use dryload_scenario::text::format_count;
use js_sys::Array;
use wasm_bindgen::JsCast;
use web_sys::Blob;
use yew::prelude::*;

use crate::browser::files::download_file;
use crate::components::{DialogButton, Icon, render_inline_code};
use crate::results::get_verdict_icon;
use crate::state::use_page_state;
use crate::worker::use_client;

const ARCHIVE_NAME: &str = "fixes.zip";
const MAX_SHOWN_DIFF_LINES: usize = 400;

#[component]
pub fn DownloadFixes() -> Html {
    let state = use_page_state();
    // The key closes the dialog if the job changes or the worker crashes.
    html! {
        <DialogButton key={state.document.revision} label="Download the fixes" title="The fixes" is_primary=true is_disabled={state.run.error.is_some()}>
            <Fixes />
        </DialogButton>
    }
}

#[component]
fn Fixes() -> Html {
    let state = use_page_state();
    let client = use_client();
    let result = use_state(|| None::<Rc<Result<(FixReport, Blob), String>>>);
    let setter = result.setter();
    use_effect_with(state.run.is_busy(), move |is_busy| {
        if !is_busy {
            client.send_with_blobs("fixes", BuildFixes, Array::new(), move |response, archive| {
                let response = response.unwrap_or_else(|| Err("There is no run.".into()));
                setter.set(Some(Rc::new(response.map(|report| (report, archive.unchecked_into())))));
            });
        }
    });
    html! {
        <div class="fixes" aria-live="polite">
            { match result.as_deref() {
                None => html! { <p class="help">{ "Applying the fixes, and replaying the job with them…" }</p> },
                Some(Err(message)) => html! { <p class="failure">{ render_inline_code(message) }</p> },
                Some(Ok((report, archive))) => render_report(report, archive.clone()),
            } }
        </div>
    }
}

fn render_report(report: &FixReport, archive: Blob) -> Html {
    let tone = match report.verdicts[1] {
        Verdict::Fail => "bad",
        Verdict::Pass if report.set_aside_count > 0 => "lost",
        Verdict::Pass => "stored",
        Verdict::Inconclusive => "unsent",
    };
    let sides = ["As it is", "With the fixes"].into_iter().zip(report.verdicts).zip(&report.counts);
    html! {
        <>
            <p class={classes!("dialog-result", tone)}>{ get_verdict_icon(report.verdicts[1]).render() }<strong>{ report.format_headline() }</strong></p>
            if !report.changes.is_empty() {
                <table class="grid">
                    <tbody>
                        for ((label, verdict), counts) in sides {
                            <tr><th scope="row">{ label }</th><td>{ verdict.label() }</td><td>{ counts.format_counts_with_altered() }</td></tr>
                        }
                    </tbody>
                </table>
            }
            if !report.files.is_empty() {
                <p><button class="primary" onclick={move |_| download_file(ARCHIVE_NAME, archive.clone())}>{ Icon::Download.render() }{ format!("Save {ARCHIVE_NAME}") }</button></p>
            }
            for (title, lines) in report.list_sections().into_iter().filter(|(_, lines)| !lines.is_empty()) {
                <div>
                    <h3>{ title }</h3>
                    <ul class="sentences">for line in &lines { <li>{ render_inline_code(line) }</li> }</ul>
                </div>
            }
            if !report.diff.is_empty() {
                <details open=true>
                    <summary>{ "Diff" }</summary>
                    <pre class="diff" tabindex="0">{ render_diff(&report.diff) }</pre>
                </details>
            }
            if !report.alter_statements.is_empty() {
                <details>
                    <summary>{ "ALTER statements, for tables that exist already" }</summary>
                    <pre tabindex="0">{ &report.alter_statements }</pre>
                </details>
            }
            if !report.files.is_empty() {
                <details>
                    <summary>{ format_count(report.files.len() as u64, "file") }</summary>
                    <ul class="sentences">for (path, description) in &report.files { <li><code>{ path }</code>{ ": " }{ render_inline_code(description) }</li> }</ul>
                </details>
            }
        </>
    }
}

fn render_diff(diff: &str) -> Html {
    let render_line = |line: &str| match line.as_bytes() {
        [b'+', b'+', b'+', b' ', ..] | [b'-', b'-', b'-', b' ', ..] | [b'@', ..] => html! { <em>{ line }</em> },
        [b'+', ..] => html! { <ins>{ line }</ins> },
        [b'-', ..] => html! { <del>{ line }</del> },
        _ => html! { <span>{ line }</span> },
    };
    let mut lines = diff.lines();
    let shown_lines = Html::from_iter(lines.by_ref().take(MAX_SHOWN_DIFF_LINES).map(render_line));
    html! { <>{ shown_lines }if lines.next().is_some() { <em>{ "The rest is in changes.diff." }</em> }</> }
}
