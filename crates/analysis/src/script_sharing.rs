//! Keeps the records within a job's scripts out of a link: inline COPY data, and the values of INSERTs.
//!
//! The values get pseudonyms, and the inline data becomes a source, which is then synthesised as any file is. If that
//! fails, as in a dump that adds its keys after its rows, the data gets pseudonyms too. A version is shared only if a run of it
//! has the same outcome. Otherwise a script file is only named.

use dryload_engine::diagnostics::list_table_outcomes;
use dryload_engine::runner::{Engine, Run};
use dryload_engine::scenario::{RecordMasker, Step, get_dialect};
use dryload_engine::source::FileData;
use dryload_protocol::analysis::Redaction;
use dryload_protocol::job::JobManifest;
use dryload_scenario::{Edit, KeyPath, Segment, apply_edits, extract_sql_and_scripts, parse_document, path};
use serde_json::{Value, json};

/// Above this size, the masked scripts would make no usable link.
const MAX_MASKED_BYTES: usize = 4 << 20;
/// Above this size, the attempt would take too long, even if the inline data is removed.
const MAX_SCANNED_BYTES: usize = 64 << 20;

/// Returns the code that `edit` of [`Run::build_inline_code_edits`] inlines, with the key that holds it.
fn get_inlined_code(edit: &Edit) -> Option<(KeyPath, &str)> {
    let included = || Some((edit.path.child("text"), edit.value["text"].as_str()?));
    edit.value.as_str().map(|code| (edit.path.clone(), code)).or_else(included)
}

/// The key of the step or the source that `edit` applies to.
fn get_owner(edit: &Edit) -> &[Segment] {
    &edit.path.0[..edit.path.0.len().min(2)]
}

/// Lists the code in the scenario `text` that has records of the user's. That of a job came from files. Of typed code, the
/// values of INSERTs count as SQL, and only inline COPY data as records.
pub(super) fn list_private_code(text: &str, redaction: Redaction) -> Vec<(KeyPath, String)> {
    let keys = parse_document(text).unwrap_or_default();
    let is_job = JobManifest::from_keys(&keys).is_some();
    let dialect = get_dialect(&keys).unwrap_or_default();
    let mut code = extract_sql_and_scripts(text);
    code.retain(|(path, code)| {
        let has_origin =
            matches!(path.0[..], [_, Segment::Index(index), _] if !keys["step"][index]["origin"].is_null());
        let (has_records, has_inline_data) = RecordMasker::find_records(dialect, code);
        match redaction {
            Redaction::Nothing => false,
            _ if is_job || has_origin => has_records,
            _ => has_inline_data && redaction == Redaction::FilesAndText,
        }
    });
    code
}

/// Returns the edits that mask the private code in `text`, without regard to the outcome. Inline data is dropped.
pub(super) fn build_masking_edits(text: &str, redaction: Redaction) -> Vec<Edit> {
    let dialect = get_dialect(&parse_document(text).unwrap_or_default()).unwrap_or_default();
    let mut masker = RecordMasker::new(dialect, extract_sql_and_scripts(text).iter().map(|(_, code)| code.as_str()));
    list_private_code(text, redaction)
        .into_iter()
        .map(|(path, code)| Edit::set(path, masker.mask_script(&code)))
        .collect()
}

/// Splits `code_edits`, which inline the scripts of `run`, into those of scripts without records and the others.
pub(super) fn partition_code_edits(run: &Run, code_edits: Vec<Edit>) -> (Vec<Edit>, Vec<Edit>) {
    let has_records = |edit: &&Edit| {
        matches!(edit.path.0[..], [_, Segment::Index(step), _] if iter_inline_data(&run.plan.scenario.steps[step]).next().is_some())
            || edit.path != path!["setup"]
                && get_inlined_code(edit).is_some_and(|(_, code)| RecordMasker::find_records(run.trace.dialect, code).0)
    };
    let owners = Vec::from_iter(code_edits.iter().filter(has_records).map(|edit| get_owner(edit).to_vec()));
    code_edits.into_iter().partition(|edit| !owners.iter().any(|owner| owner == get_owner(edit)))
}

/// Runs `text`, the scenario of `run`, with its private code masked and with the masked scripts of `private_edits`. Returns
/// `None` unless the outcome is that of `run`. Without `keeps_data_inline`, the engine has each block of inline data
/// as a file.
pub(super) fn run_with_masked_scripts(
    engine: &Engine,
    run: &Run,
    text: &str,
    private_edits: &[Edit],
    redaction: Redaction,
    keeps_data_inline: bool,
) -> Option<(Engine, Run)> {
    let inline_code = extract_sql_and_scripts(text);
    let file_code = private_edits.iter().filter_map(get_inlined_code).map(|(_, code)| code);
    let max_bytes = if keeps_data_inline { MAX_MASKED_BYTES } else { MAX_SCANNED_BYTES };
    let has_inline_data = run.plan.scenario.steps.iter().any(|step| iter_inline_data(step).next().is_some());
    (file_code.clone().map(str::len).sum::<usize>() <= max_bytes && (has_inline_data || !keeps_data_inline))
        .then_some(())?;
    let mut masker =
        RecordMasker::new(run.trace.dialect, inline_code.iter().map(|(_, code)| code.as_str()).chain(file_code));
    masker.keeps_data_inline = keeps_data_inline;
    let mut edits = Vec::new();
    let mut masked_bytes = 0;
    for edit in private_edits {
        let mut edit = edit.clone();
        if let Some((_, code)) = get_inlined_code(&edit) {
            let masked = masker.mask_script(code);
            masked_bytes += masked.len();
            edit.value = if edit.value.is_string() { masked.into() } else { json!({ "text": masked }) };
        }
        edits.push(edit);
    }
    (masked_bytes <= MAX_MASKED_BYTES).then_some(())?;
    edits.extend(
        list_private_code(text, redaction).into_iter().map(|(path, code)| Edit::set(path, masker.mask_script(&code))),
    );
    let mut engine = engine.fork();
    for data in masker.inline_data {
        edits.push(Edit::set(path!["source", &data.file_name, "file"], Value::from(data.file_name.as_str())));
        engine.register_file(data.file_name, data.text.into_bytes());
    }
    let masked_run = engine.run(&apply_edits(text, &edits).ok()?).ok()?;
    // Data that the masker has not found, such as that of a pgloader command file, is still in the scripts.
    let mut step_pairs = run.plan.scenario.steps.iter().zip(&masked_run.plan.scenario.steps);
    let has_unmasked_data = step_pairs.any(|(original, masked)| {
        iter_inline_data(masked).any(|data| iter_inline_data(original).any(|other| other == data))
    });
    (!has_unmasked_data && has_same_outcome(run, &masked_run)).then_some((engine, masked_run))
}

fn iter_inline_data(step: &Step) -> impl Iterator<Item = &FileData> {
    let data = step.operations.iter().filter_map(|operation| operation.as_load_spec()?.embedded_data.as_ref());
    data.filter(|data| !data.is_translated() && data.bytes.byte_count() > 0).map(|data| &data.bytes)
}

fn has_same_outcome(original: &Run, masked: &Run) -> bool {
    let summarize = |run: &Run| {
        let problems = run.list_problems().into_iter();
        let mut problems = Vec::from_iter(
            problems.map(|(problem, _)| (problem.table, problem.code, problem.message, problem.record_count)),
        );
        problems.sort();
        let exit_codes = Vec::from_iter(run.trace.steps.iter().map(|step| step.exit_code));
        (run.get_verdict(), list_table_outcomes(run), problems, exit_codes)
    };
    summarize(original) == summarize(masked)
}
