//! The parts of `docs/` that come from the code. `./dev docs` rewrites them; otherwise this checks that they are current.

use dryload_analysis::{LOADER_APPROXIMATIONS, build_failure_matrix, compute_metrics};
use dryload_engine::dialect::{Dialect, postgresql, teradata};
use dryload_engine::loaders::{LoaderDescriptor, list_rules};
use dryload_engine::rules;
use dryload_engine::runner::Engine;
use dryload_engine::scenario::{get_script_settings, get_top_level_settings};
use dryload_protocol::analysis::{MATRIX_METHOD, Matrix, MatrixCell};
use dryload_scenario::course::{CURRICULA, Course, Curriculum, Task};
use dryload_scenario::settings::{Setting, SettingType};
use dryload_scenario::text::format_thousands;
use dryload_scenario::{Edit, Latencies, apply_edits, path};

const START_MARKER: &str = "<!-- generated: ";
const END_MARKER: &str = "<!-- end -->";

fn get_item_type(kind: &SettingType) -> &SettingType {
    match kind {
        SettingType::List { item_type, .. } | SettingType::Map(item_type) => get_item_type(item_type),
        other => other,
    }
}

/// The kind of a dotted key that starts with a tool's name or a top-level key.
fn find_setting_type(path: &str) -> SettingType {
    if path == "script" {
        return SettingType::Table(get_script_settings().to_vec());
    }
    let mut names = path.split('.').filter(|name| *name != "top").peekable();
    let tool =
        names.next_if(|name| LoaderDescriptor::find_by_name(name).is_some()).and_then(LoaderDescriptor::find_by_name);
    names.fold(
        SettingType::Table(tool.map_or(get_top_level_settings(), LoaderDescriptor::settings).to_vec()),
        |kind, name| match kind {
            SettingType::Table(settings) => {
                get_item_type(&settings.iter().find(|setting| setting.key == name).expect(name).kind).clone()
            }
            _ => panic!("{path} is not a key"),
        },
    )
}

fn format_setting_row(setting: &Setting) -> String {
    let default = match &setting.default {
        _ if setting.is_required => "required".into(),
        value if value.is_null() || value.is_array() || value.is_object() => String::new(),
        value => format!("`{value}`"),
    };
    format!(
        "| `{}` | {} | {default} | {} |\n",
        setting.key,
        setting.kind.describe_expected().replace(" in quotes", ""),
        setting.help
    )
}

fn format_rule_row(rule: &&rules::Rule) -> String {
    let source = Some(rule.evidence.source()).filter(|source| !source.is_empty()).map(|source| format!(": {source}"));
    format!("| {} | **{}**{} |\n", rule.text, rule.evidence.label(), source.unwrap_or_default())
}

/// Microsoft's measurements of batching against Azure SQL, in ms for 10, 100 and 1,000 rows, beside the estimate.
fn format_cost_model_table() -> String {
    let measured = [
        ("LAN", "each row commits", "", [220.0, 2_145.0, 21_479.0]),
        ("LAN", "one transaction", "commit_rate = 'end'", [56.0, 341.0, 2_756.0]),
        ("LAN", "one batch", "pack = 1000", [25.0, 51.0, 382.0]),
        ("WAN", "each row commits", "", [1_208.0, 12_662.0, 128_852.0]),
        ("WAN", "one transaction", "commit_rate = 'end'", [1_226.0, 10_395.0, 102_917.0]),
        ("WAN", "one batch", "pack = 1000", [131.0, 338.0, 2_615.0]),
    ];
    let format_row = |(network, commit_mode, keys, times): (&str, &str, &str, [f64; 3])| {
        let format_cell = |(records, measured): (u32, f64)| {
            let text = format!(
                "format = 1\nsetup = 'CREATE TABLE t (id INT)'\nsource.s.generate = {{ table = 't', records = {records} }}\n\
                 [[step]]\ntool = 'gsql'\nsource = 's'\ntable = 't'\n{keys}"
            );
            let latency = Edit::set(
                path!["latency"],
                serde_json::json!(if network == "LAN" { Latencies::LAN } else { Latencies::WAN }),
            );
            let estimate =
                compute_metrics(&Engine::default().run(&apply_edits(&text, &[latency]).unwrap()).unwrap()).estimated_ms;
            assert!((estimate / measured - 1.0).abs() < 0.2, "{network}, {commit_mode}: {estimate} against {measured}");
            format!(" {} / {} |", format_thousands(estimate.round() as u64), format_thousands(measured as u64))
        };
        format!(
            "| {network}, {commit_mode} |{}\n",
            [10, 100, 1_000].into_iter().zip(times).map(format_cell).collect::<String>()
        )
    };
    format!(
        "| Estimated / measured, ms | 10 rows | 100 rows | 1,000 rows |\n|---|--:|--:|--:|\n{}",
        measured.map(format_row).concat()
    )
}

fn format_matrix_table() -> String {
    let Matrix { loaders: tools, rows } = build_failure_matrix();
    let format_row = |(problem, cells): &(String, Vec<Option<MatrixCell>>)| {
        format!(
            "| {problem} | {} |\n",
            Vec::from_iter(cells.iter().map(|cell| cell.as_ref().map_or("not simulated", |cell| &cell.text)))
                .join(" | ")
        )
    };
    format!(
        "{MATRIX_METHOD}\n\n| | {} |\n|---|{}\n{}",
        tools.join(" | "),
        "---|".repeat(tools.len()),
        rows.iter().map(format_row).collect::<String>()
    )
}

fn format_timetable(curriculum: &Curriculum) -> String {
    let mut table = format!(
        "### {}\n\n| Minute | Lesson | `lesson=` | Tool | The point |\n|--:|---|--:|---|---|\n",
        curriculum.label
    );
    let mut elapsed_minutes = 0;
    for index in curriculum.list_lesson_indexes() {
        let lesson = &Course::built_in().lessons[index];
        let takeaway = match &lesson.task {
            Task::Predict(task) => task.explanation.split_inclusive(". ").next().unwrap().trim().to_owned(),
            Task::Solve(task) => format!("Challenge: {}", task.goal),
        };
        let tool = Engine::default().plan_text(&lesson.initial_text).unwrap().scenario.steps[0].descriptor.label;
        table += &format!("| {elapsed_minutes} | {} | {} | {tool} | {takeaway} |\n", lesson.title, index + 1);
        elapsed_minutes += lesson.task.get_minutes().unwrap();
    }
    table + &format!("| {elapsed_minutes} | The end | | | |\n")
}

fn generate_block(block_name: &str) -> String {
    if block_name == "rules" {
        let format_topic = |topic_rules: &[&rules::Rule]| {
            format!(
                "## {}\n\n| Rule | How we know |\n|---|---|\n{}\n",
                topic_rules[0].topic,
                topic_rules.iter().map(format_rule_row).collect::<String>()
            )
        };
        return list_rules().chunk_by(|left, right| left.topic == right.topic).map(format_topic).collect();
    }
    match block_name {
        "fit" => return format_cost_model_table(),
        "matrix" => return format_matrix_table(),
        "relatives" => {
            let rows = LOADER_APPROXIMATIONS.iter().map(|relative| {
                format!("| {} | {} | {} |\n", relative.name, relative.describe(), relative.differences)
            });
            return format!("| Loader | Nearest | Differences |\n|---|---|---|\n{}", rows.collect::<String>());
        }
        "functions" => {
            let format_row = |dialect: Dialect| {
                format!("| {} | `{}` |\n", dialect.label(), dialect.list_function_names().join("`, `"))
            };
            let rows = [postgresql::DEFINITION.dialect(), teradata::DEFINITION.dialect()].map(format_row);
            return format!("| Database | Functions |\n|---|---|\n{}", rows.concat());
        }
        "course" => return Vec::from_iter(CURRICULA.iter().map(format_timetable)).join("\n"),
        _ => {}
    }
    match find_setting_type(block_name) {
        SettingType::Table(settings) => format!(
            "| Key | Value | Default | Meaning |\n|---|---|---|---|\n{}",
            settings.iter().map(format_setting_row).collect::<String>()
        ),
        SettingType::Enum(choices) => {
            format!(
                "| Value | Meaning |\n|---|---|\n{}",
                choices.iter().map(|(name, help)| format!("| `{name}` | {help} |\n")).collect::<String>()
            )
        }
        _ => panic!("{block_name} has neither keys nor choices"),
    }
}

#[test]
fn the_generated_docs_are_current() {
    let mut block_count = 0;
    for path in std::fs::read_dir("../../docs")
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().is_some_and(|extension| extension == "md"))
    {
        let actual = std::fs::read_to_string(&path).unwrap();
        let mut parts = actual.split(START_MARKER);
        let mut expected = parts.next().unwrap().to_owned();
        for part in parts {
            let block_name = part.split_once(" -->").unwrap().0;
            let after = part.split_once(END_MARKER).unwrap().1;
            expected += &format!("{START_MARKER}{block_name} -->\n{}{END_MARKER}{after}", generate_block(block_name));
            block_count += 1;
        }
        if std::env::var_os("WRITE_DOCS").is_some() {
            std::fs::write(&path, &expected).unwrap();
        } else {
            assert!(actual == expected, "{} is out of date: run ./dev docs", path.display());
        }
    }
    assert!(block_count > 0);
}
