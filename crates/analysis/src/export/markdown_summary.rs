//! A summary in Markdown. It names tables, columns and causes, and holds no value of any record.

use dryload_engine::runner::{Engine, Run};
use dryload_engine::scenario::GRAMMAR;
use dryload_engine::view::RunView;
use dryload_protocol::analysis::Redaction;
use dryload_scenario::text::{escape_invisible, format_thousands};
use dryload_scenario::{Result, is_code_key, link, parse_document, redact_for_storage};

use crate::{FileChecker, redact_scenario};

/// Trackers cap a description at about 32,000 characters.
const MAX_LINK_CHARS: usize = 24_000;

/// Escapes `text` for one line of Markdown, so that it renders as written wherever it is pasted.
fn escape_markdown(text: &str) -> String {
    let text = escape_invisible(text);
    let mut escaped = String::new();
    for (offset, character) in text.char_indices() {
        let is_markup = match character {
            '-' | '+' | '=' => offset == 0,
            // These would start an autolink, an emoji or a nested list.
            ':' => !text[offset + 1..].starts_with(' '),
            '.' | ')' => {
                text[..offset].bytes().all(|byte| byte.is_ascii_digit())
                    || text.as_bytes()[offset.saturating_sub(3)..offset].eq_ignore_ascii_case(b"www")
            }
            _ => "\\`*_[]<>|#!&~@$".contains(character),
        };
        escaped.extend(is_markup.then_some('\\').into_iter().chain([character]));
    }
    escaped
}

/// Escapes a message of the engine's, and keeps its code spans, each on one line. A name in the message may contain a
/// backtick, so a span is kept only if its content could not be a link, an image, HTML or a mention outside a span.
fn escape_message(message: &str) -> String {
    let parts: Vec<&str> = message.split('`').collect();
    let is_harmless = |code: &str| {
        let has_markup = code.contains(['<', '[', ']', '!', '&', '#', '@', '$', '*', '~'])
            || code.contains("//")
            || code.contains("www.");
        !code.trim().is_empty() && !has_markup
    };
    let mut escaped = escape_markdown(parts[0]);
    for pair in parts[1..].chunks(2) {
        escaped += &match pair {
            [code, after] if is_harmless(code) => {
                format!("`{}`{}", escape_invisible(&code.replace('\n', " ")), escape_markdown(after))
            }
            _ => escape_markdown(&format!("`{}", pair.join("`"))),
        };
    }
    escaped
}

/// `base_url` is the URL of the page, for the link at the end of the summary.
pub fn build_markdown_summary(engine: &mut Engine, run: &Run, base_url: &str) -> Result<String> {
    let check = FileChecker::default().check_and_replay_fixes(engine, run);
    let shared = redact_scenario(engine, run, Redaction::FilesAndText)?;
    let view = RunView::at_end(run);
    let keys = parse_document(&redact_for_storage(GRAMMAR, &run.plan.scenario.text)).unwrap_or_default();
    let summary = view.build_summary();
    let mut lines =
        vec![format!("## Dry run: {}", escape_markdown(keys["title"].as_str().unwrap_or("a load"))), String::new()];
    lines
        .extend([format!("**{}: {}**", summary.verdict.label(), escape_message(&summary.finding.text)), String::new()]);
    lines.extend([
        "| Step | Settings | Accepted | Rejected | Requests | Exit code |".into(),
        "|---|---|--:|--:|--:|--:|".into(),
    ]);
    for (index, step) in summary.steps.iter().enumerate() {
        let settings = keys["step"][index].as_object().into_iter().flatten();
        let is_scalar_setting = |(key, value): &(&String, &serde_json::Value)| {
            *key != "tool" && !value.is_array() && !value.is_object() && !is_code_key(key)
        };
        let settings: Vec<String> =
            settings.filter(is_scalar_setting).map(|(key, value)| format!("{key} = {value}")).collect();
        let [accepted, rejected, requests] =
            [step.accepted_count, step.rejected_count, step.request_count].map(format_thousands);
        lines.push(format!(
            "| {} {} | {} | {accepted} | {rejected} | {requests} | {} |",
            index + 1,
            step.label,
            if keys["step"][index]["script"].is_string() {
                "a script".into()
            } else {
                escape_markdown(&settings.join(", "))
            },
            step.exit_code.unwrap_or_default()
        ));
    }
    lines.extend([
        String::new(),
        "| Source | Records | Stored | Bad | Good but lost | Not sent |".into(),
        "|---|--:|--:|--:|--:|--:|".into(),
    ]);
    let unchecked = summary.unchecked.iter().map(|item| format!("Unchecked: {}", item.format_with_location()));
    let mut causes =
        Vec::from_iter(unchecked.chain(run.list_problems().iter().map(|(problem, _)| problem.format_line())));
    for source in summary.sources.iter().filter(|source| !source.is_resent) {
        let outcome_counts = &source.counts;
        let counts = [
            source.record_count,
            outcome_counts.stored,
            outcome_counts.bad,
            outcome_counts.lost,
            outcome_counts.not_sent,
        ]
        .map(format_thousands);
        lines.push(format!("| {} | {} |", escape_markdown(&source.name), counts.join(" | ")));
        causes.extend(
            outcome_counts
                .details
                .iter()
                .map(|detail| format!("{} {}", format_thousands(detail.record_count), detail.text)),
        );
    }
    causes.extend(check.issues.iter().map(|issue| format!("{} {}", issue.text, issue.recommendation)));
    causes.extend(check.lines.iter().cloned());
    lines.push(String::new());
    lines.extend(causes.iter().map(|cause| format!("- {}", escape_message(cause))));
    let url = link::build_url(GRAMMAR, base_url, &shared.text);
    lines.push(match url.len() {
        ..=MAX_LINK_CHARS => format!("\n[Open this run in dryload](<{url}>). {}", shared.data.describe()),
        _ => "\nThe run is too large for a link here. Attach its scenario file.".into(),
    });
    Ok(lines.join("\n") + "\n")
}
