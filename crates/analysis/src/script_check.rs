//! Replays a step's script in place of its form, to find out whether the two give the same result.

use dryload_engine::runner::{Engine, Run, ScenarioDocument};

use dryload_engine::storage::RecordId;
use dryload_engine::trace::Load;
use dryload_engine::view::RunView;
use dryload_protocol::analysis::CheckedScript;
use dryload_scenario::text::{format_count, format_thousands, get_file_name, truncate_for_display};
use dryload_scenario::{Edit, Result, path};

use serde_json::{Value, json};

/// Returns the step at `step_index` as a script. `None` if its loader has no script language, and an error if its
/// settings cannot be written as a script.
pub fn build_checked_script(engine: &Engine, run: &Run, step_index: usize) -> Option<Result<CheckedScript, String>> {
    let script = match RunView::at_end(run).build_script(step_index)? {
        Ok(script) => script,
        Err(reason) => return Some(Err(reason.to_owned())),
    };
    let difference = compare_with_form(engine, run, find_load(run, step_index)?)
        .unwrap_or_else(|error| Some(format!("It could not be run. {}", error.message)));
    Some(Ok(CheckedScript { script, difference }))
}

fn find_load(run: &Run, step_index: usize) -> Option<&Load> {
    run.trace.loads.iter().find(|load| load.step == step_index)
}

/// Runs the scenario up to the end of `load`'s step twice: with the form, and with its script.
fn compare_with_form(engine: &Engine, run: &Run, load: &Load) -> Result<Option<String>> {
    let (form, source_name) = isolate_step(run, load)?;
    let script = run.plan.scenario.steps[load.step].loader.export_script(load, &source_name).and_then(Result::ok);
    let faults = &form.root["step"][load.step]["faults"];
    let tool = run.plan.scenario.steps[load.step].descriptor.name;
    let client_os = &form.root["step"][load.step]["client_os"];
    let step = json!({ "tool": tool, "script": script, "faults": faults, "client_os": client_os });
    // The script reads the bytes that the form's program would be given.
    let spec = json!({ "file": source_name, "defects": form.root["source"][&source_name]["defects"] });
    let mut script_engine = engine.fork();
    script_engine.register_file(source_name.clone(), load.write_program_file());
    let script_edits = [Edit::set(path!["step", load.step], step), Edit::set(path!["source", &source_name], spec)];
    let script_run = form.with_edits(&script_edits).run(&mut script_engine)?;
    let form_run = form.run(&mut engine.fork())?;
    let Some(form_load) = find_load(&form_run, load.step) else { return Ok(None) };
    let Some(script_load) = find_load(&script_run, load.step) else { return Ok(Some("It loads nothing.".into())) };
    let form = LoadRun { run: &form_run, load: form_load };
    let script = LoadRun { run: &script_run, load: script_load };
    if form.list_outcomes().eq(script.list_outcomes()) && form.list_rows()? == script.list_rows()? {
        return Ok(None);
    }
    let stored_counts = [form.count_stored(), script.count_stored()];
    let effect = match stored_counts {
        [form_count, script_count] if form_count == script_count => {
            format!("Both store {}, but some outcomes or values differ.", format_count(form_count, "record"))
        }
        [form_count, script_count] => {
            format!(
                "It stores {} where the form stores {}.",
                format_count(script_count, "record"),
                format_thousands(form_count)
            )
        }
    };
    Ok(Some(format!("{effect} {}", explain_difference(&form, &script))))
}

/// The scenario without the steps after `load`'s, and the name of the source that this step alone now reads.
///
/// Only that source keeps its defects, since the script gets them as part of its file.
fn isolate_step(run: &Run, load: &Load) -> Result<(ScenarioDocument, String)> {
    let mut scenario = ScenarioDocument::parse(&run.plan.scenario.text)?;
    let keys = &mut scenario.root;
    let sources = &run.plan.resolved.sources;
    let name = &sources[load.source].name;
    let mut spec = keys["source"][name].clone();
    spec["resends"] = Value::Null;
    let is_read_earlier = |name: &String| {
        let mut parts = run.plan.scenario.steps[..load.step].iter().flat_map(|step| &step.operations);
        parts.any(|part| part.as_load_spec().is_some_and(|target| target.source == *name))
            || run.plan.scenario.keys.existing.values().any(|existing| existing == name)
    };
    let records = &load.prepared.records;
    let has_file_defects = run.plan.scenario.keys.source[name].has_file_defects();
    if spec["file"].is_null() || !records.mutations.is_empty() || has_file_defects {
        spec["text"] = records.write_file(u32::MAX).into();
        ["file", "generate", "overwrites", "edits"].into_iter().for_each(|key| spec[key] = Value::Null);
    }
    spec["defects"] =
        if is_read_earlier(name) { Value::Null } else { run.build_already_loaded_defects(load.source, u32::MAX) };
    if let Some(sources) = keys["source"].as_object_mut() {
        sources.retain(|name, _| is_read_earlier(name));
    }
    if let Some(steps) = keys["step"].as_array_mut() {
        steps.truncate(load.step + 1);
    }
    let new_name = format!("{} of step {}", get_file_name(name).replace(['\'', '"'], ""), load.step + 1);
    let mut edits = vec![
        Edit::set(path!["source", &new_name], spec),
        Edit::set(path!["step", load.step, "source"], new_name.as_str()),
    ];
    let fault_count = run.plan.scenario.steps[load.step].faults.len();
    edits.extend((0..fault_count).map(|index| Edit::remove(path!["step", load.step, "faults", index, "source"])));
    Ok((scenario.with_edits(&edits), new_name))
}

/// One of the two runs, with the first load of the step that is compared.
struct LoadRun<'a> {
    run: &'a Run,
    load: &'a Load,
}

impl LoadRun<'_> {
    /// The indexes of the records after those that the step skips.
    fn list_indexes(&self) -> impl Iterator<Item = u32> {
        self.load.positions().map(|position| self.load.get_index(position))
    }

    /// Each record's outcome, error code and number of rows.
    fn list_outcomes(&self) -> impl Iterator<Item = (&'static str, String, u32)> {
        self.list_indexes().map(|index| {
            let row = self.run.build_ledger_row(RecordId::new(self.load.first_record + index), self.run);
            (row.fate, row.code.into_owned(), row.copies)
        })
    }

    fn count_stored(&self) -> u32 {
        self.run.get_outcome_counts(self.load.source).stored
    }

    fn list_rows(&self) -> Result<Vec<String>> {
        let mut rows = Vec::from_iter(self.run.format_table_csv(&self.load.definition().name.to_string())?);
        rows.sort_unstable();
        Ok(rows)
    }
}

/// Names the first record that the script reads differently, which is the cause of all later differences.
fn explain_difference(form: &LoadRun<'_>, script: &LoadRun<'_>) -> String {
    let mut codec = form.load.prepared.records.create_codec();
    for (form_index, script_index) in form.list_indexes().zip(script.list_indexes()) {
        let form_row = form.load.prepared.with_fields(form_index, |fields| read_row(form.load, fields));
        let script_row = script.load.prepared.with_fields(script_index, |fields| read_row(script.load, fields));
        if form_row != script_row {
            let number = format_thousands(form_index + 1);
            let text = truncate_for_display(&form.load.prepared.records.read_text(form_index, &mut codec));
            return format!("The script's SQL does not convert record {number} (`{text}`) as the reading options do.");
        }
    }
    if form.run.plan.scenario.steps[form.load.step].faults.is_empty() {
        "Its requests end at other records.".into()
    } else {
        "A fault occurs at another moment, since a script sends each BT, ET and COMMIT as a request of its own.".into()
    }
}

/// The values that a record gives the columns, or `None` if it cannot be converted.
fn read_row(load: &Load, fields: dryload_engine::source::Fields<'_>) -> Option<Vec<Option<String>>> {
    let row = load.prepared.binding.convert_row(load.definition(), fields).ok()?;
    Some(row.iter().map(|value| (!value.is_null()).then(|| value.to_string())).collect())
}
