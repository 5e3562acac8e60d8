//! The settings that a sweep can vary, their default values, and the edits that apply a value.

use dryload_engine::loaders::{LOADERS, LoaderDescriptor};
use dryload_engine::runner::Run;
use dryload_engine::scenario::convert_step;
use dryload_protocol::analysis::{AxisChoice, format_value, shift_decimal_point};
use dryload_scenario::settings::{Setting, SettingType};
use dryload_scenario::text::format_suggestion;
use dryload_scenario::{Edit, Result, ScenarioError, parse_document, path};

use serde_json::{Value, json};

/// Returns the index of the first load step, which is the default step of an analysis.
pub fn find_first_load_step(run: &Run) -> Result<usize> {
    let steps = &run.plan.scenario.steps;
    // A job's first script often only creates its tables.
    let step_index = (0..steps.len()).find(|&index| find_first_source(run, index).is_some());
    let step_index = step_index.or_else(|| steps.iter().position(|step| step.descriptor.dialect.is_some()));
    step_index.ok_or_else(|| ScenarioError::new("The scenario has no load step."))
}

/// Returns the name of the first source that the step at `step_index` reads.
pub(super) fn find_first_source(run: &Run, step_index: usize) -> Option<&str> {
    run.plan.scenario.steps.get(step_index)?.find_first_source()
}

/// Returns the edits that set the axis `key` to `value` in the scenario `keys`. `source` is the first source of the
/// step.
pub(super) fn build_axis_edits(
    keys: &Value,
    step_index: usize,
    source: &str,
    key: &str,
    value: &Value,
) -> Result<Vec<Edit>> {
    let step_keys = &keys["step"][step_index];
    let spec = &keys["source"][source];
    Ok(vec![match key {
        "tool" => {
            let build_unknown_error = || {
                ScenarioError::new(format!(
                    "There is no tool {value}.{}",
                    format_suggestion(&format_value(value), LOADERS.iter().map(|kind| kind.name))
                ))
            };
            Edit::set(
                path!["step", step_index],
                convert_step(
                    step_keys,
                    value.as_str().and_then(LoaderDescriptor::find_by_name).ok_or_else(build_unknown_error)?,
                )
                .0,
            )
        }
        "records" if spec["generate"].is_null() => {
            return Err(ScenarioError::new("`records` can be varied only for a generated source."));
        }
        "records" => Edit::set(path!["source", source, "generate", "records"], value.clone()),
        "error_percent" => {
            let percent = value.as_f64().filter(|percent| (0.0..=100.0).contains(percent));
            let percent = percent.ok_or_else(|| {
                ScenarioError::new(format!("`error_percent` must be a number from 0 to 100, not {value}."))
            })?;
            return build_axis_edits(keys, step_index, source, "error_rate", &json!(shift_decimal_point(percent, -2)));
        }
        "error_rate" => {
            let mut defects = spec["defects"].as_array().cloned().unwrap_or_default();
            match defects.iter_mut().find(|defect| !defect["rate"].is_null()) {
                Some(defect) => defect["rate"] = value.clone(),
                None => defects.insert(0, json!({ "kind": "malformed", "rate": value })),
            }
            Edit::set(path!["source", source, "defects"], defects)
        }
        _ => {
            match step_keys["script"]
                .as_str()
                .filter(|_| step_keys["tool"] == "bteq")
                .and_then(|script| dryload_engine::loaders::edit_script_setting(script, key, value))
            {
                Some(script) => {
                    return Ok(vec![
                        Edit::remove(path!["step", step_index, "script_file"]),
                        Edit::set(path!["step", step_index, "script"], script),
                    ]);
                }
                None => Edit::set(path!["step", step_index, key], value.clone()),
            }
        }
    }])
}

/// Returns 1, 2, 5, 10, 20 and so on, up to the first value that is at least `upper_bound`.
fn generate_125_series(upper_bound: u32) -> Vec<String> {
    let series: Vec<u64> = (0..9).flat_map(|power| [1, 2, 5].map(|digit| digit * 10_u64.pow(power))).collect();
    series[..=series.partition_point(|value| *value < upper_bound.into())].iter().map(u64::to_string).collect()
}

/// Returns the values to sweep `setting` over, in the syntax of `Axis::parse`. `None` if it is not worth varying.
pub(super) fn get_default_values(setting: &Setting, record_count: u32, has_batch_size: bool) -> Option<String> {
    Some(match (&setting.kind, setting.key.as_str()) {
        (_, "skip_records" | "only" | "request_buffer_bytes") => return None,
        (SettingType::Boolean, _) => "off,on".into(),
        (SettingType::Enum(choices), _) => Vec::from_iter(choices.iter().map(|(name, _)| name.as_str())).join(","),
        (SettingType::CommitRate, _) if has_batch_size => "1,10,100,end".into(),
        (SettingType::Integer { min, max }, _) if *max <= 20 => format!("{min}..{max}"),
        (SettingType::Integer { .. } | SettingType::CommitRate, _) => {
            generate_125_series(record_count.min(10_000)).join(",")
        }
        _ => return None,
    })
}

pub fn list_axis_choices(run: &Run, step_index: usize) -> Vec<AxisChoice> {
    let scenario = &run.plan.scenario;
    let Some(source) = find_first_source(run, step_index) else { return Vec::new() };
    let loader = scenario.steps[step_index].descriptor;
    let resolved = run.plan.resolved.sources.iter().find(|resolved| resolved.name == source);
    let record_count = resolved.map_or(0, |resolved| resolved.source.record_count());
    let keys = parse_document(&scenario.text).unwrap_or_default();
    let is_script =
        !keys["step"][step_index]["script"].is_null() || scenario.steps[step_index].script_from_file.is_some();
    let mut settings: Vec<&Setting> =
        LoaderDescriptor::find_by_name(loader.name).map_or(&[][..], LoaderDescriptor::settings).iter().collect();
    settings.retain(|setting| !is_script || loader.tunable_settings.contains(&setting.key.as_str()));
    settings.sort_by_key(|setting| {
        loader.tunable_settings.iter().position(|key| *key == setting.key).unwrap_or(usize::MAX)
    });
    let has_batch_size = settings.iter().any(|setting| setting.key == "pack");
    let build_choice =
        |key: &str, title: &str, values: String| AxisChoice { key: key.into(), title: title.into(), values };
    let setting_choices = settings.iter().filter_map(|setting| {
        Some(build_choice(&setting.key, &setting.title, get_default_values(setting, record_count, has_batch_size)?))
    });
    let loader_names: Vec<&str> = LOADERS
        .iter()
        .filter(|other| other.dialect == loader.dialect && other.has_form() && !is_script)
        .map(|other| other.name)
        .collect();
    let other_choices = [
        Some(build_choice("error_percent", "Error rate, %", "0,0.1,1,10".into())),
        scenario.keys.source[source]
            .generate
            .is_some()
            .then(|| build_choice("records", "Records", "10..100000/9".into())),
        (loader_names.len() > 1).then(|| build_choice("tool", "Tool", loader_names.join(","))),
    ];
    setting_choices.chain(other_choices.into_iter().flatten()).collect()
}
