//! The kinds of random load that are compared.

use dryload_engine::view::RunView;
use serde_json::json;

use super::comparison::{DATA_FILE, Load, SCRIPT_FILE, simulate};
use super::copy_script::generate_script;
use super::data_file::FileSyntax;
use super::settings::Settings;
use crate::server::Server;
use crate::test_case::TestCase;
use crate::values::{Random, TYPES};

/// Text columns accept most mutated fields, so that the stored values show how the bytes were read.
const TEXT_TYPES: &str = "TEXT|TEXT|TEXT|VARCHAR(6)|INTEGER";

/// Builds the load for `seed`, or returns the error with which the engine refuses its scenario.
pub type LoadGenerator = fn(&Server, u64) -> Result<Load, String>;

fn generate_case(random: &mut Random) -> TestCase {
    let type_choices = if random.next_bool_with_percent(55) { TEXT_TYPES } else { TYPES };
    let mut case = TestCase::generate_with_types(random, true, type_choices);
    // A column list without `id`, or the DEFAULT marker, then takes values from the sequence.
    if random.next_bool_with_percent(15) {
        case.create_sql = case.create_sql.replacen("id INTEGER", "id SERIAL", 1);
    }
    case
}

/// `source_keys` and `step_keys` are TOML.
pub fn format_scenario(case: &TestCase, source_keys: &str, step_keys: &str) -> String {
    let setup = json!(case.format_setup());
    format!("format = 1\nsetup = {setup}\n[source.s]\nfile = '{DATA_FILE}'\n{source_keys}\n[[step]]\n{step_keys}\n")
}

/// Returns the file's column names and records: those of `case`, or sometimes a permutation of some of its columns.
pub fn select_columns(case: &TestCase, random: &mut Random) -> (Vec<String>, Vec<Vec<String>>) {
    let mut names = case.list_column_names();
    let mut records = case.records.clone();
    if random.next_bool_with_percent(30) {
        let column_count = names.len();
        let rotation = random.next_below(column_count);
        let kept_count = column_count - usize::from(random.next_bool_with_percent(40));
        for fields in records.iter_mut().chain([&mut names]).filter(|fields| fields.len() == column_count) {
            fields.rotate_left(rotation);
            fields.truncate(kept_count);
        }
    }
    (names, records)
}

/// A script with COPY, on a mutated file.
pub fn generate_scripted_copy(server: &Server, seed: u64) -> Result<Load, String> {
    let mut random = Random(seed);
    let case = generate_case(&mut random);
    let is_csv = random.next_bool_with_percent(65);
    let syntax = FileSyntax::generate(&mut random, is_csv);
    let (names, records) = select_columns(&case, &mut random);
    let mut data = syntax.write_file(&names, &records, &mut random);
    syntax.mutate_file(&mut data, &mut random);
    let has_column_list = names != case.list_column_names() || random.next_bool_with_percent(20);
    let server_path = format!("{}/{seed}/{DATA_FILE}", server.directory().display());
    let script = generate_script(&syntax, &names, has_column_list, &server_path, &mut random);
    let scenario = format_scenario(&case, "", &format!("tool = 'psql'\nscript_file = '{SCRIPT_FILE}'"));
    let run = simulate(&scenario, &data, &script).map_err(|error| format!("{error}\n{script}"))?;
    Ok(Load { seed, case, run, script, data })
}

/// A step with keys that runs COPY on a mutated file. The real psql gets the same bytes and the exported script.
pub fn generate_keyed_copy(_: &Server, seed: u64) -> Result<Load, String> {
    let mut random = Random(seed);
    let case = generate_case(&mut random);
    let mut syntax = FileSyntax::generate(&mut random, true);
    syntax.default_marker = None;
    syntax.escape = syntax.quote;
    let (names, records) = if syntax.has_header {
        select_columns(&case, &mut random)
    } else {
        (case.list_column_names(), case.records.clone())
    };
    let mut data = syntax.write_file(&names, &records, &mut random);
    syntax.mutate_file(&mut data, &mut random);
    let source_keys = [
        (syntax.quote != '"').then(|| format!("quote = {}\n", json!(syntax.quote))),
        (!syntax.null_marker.is_empty()).then(|| format!("null = {}\n", json!(syntax.null_marker))),
        random.next_bool_with_percent(10).then(|| format!("encoding = '{}'\n", random.pick("windows-1252|ISO-8859-2"))),
    ];
    let step_keys = format!(
        "source = 's'\ntable = 't'\n{}",
        Settings::generate(&mut random, &case, true).avoid_early_exit().format_keys()
    );
    let source_keys = String::from_iter(source_keys.into_iter().flatten());
    let run_scenario = |has_header: bool| {
        simulate(&format_scenario(&case, &format!("{source_keys}header = {has_header}"), &step_keys), &data, "")
    };
    // If a mutation has changed a name in the header, the engine asks for the fields to be taken by position.
    let run = run_scenario(syntax.has_header).or_else(|_| run_scenario(false));
    let run = run.map_err(|error| format!("{error}\n{}", data.escape_ascii()))?;
    let script = RunView::at_end(&run).build_script(0).expect("the table exists")?;
    Ok(Load { seed, case, run, script, data })
}

/// A step with keys that sends INSERTs. `mutate_keys` changes only the engine's input.
pub fn generate_inserts(seed: u64, mutate_keys: fn(String) -> String) -> Result<Load, String> {
    let mut random = Random(seed);
    let mut case = TestCase::generate(&mut random, true);
    let settings = Settings::generate(&mut random, &case, false);
    // Chance alone seldom puts one key twice in an upsert.
    if settings.is_upsert && random.next_bool_with_percent(30) {
        let index = random.next_below(case.records.len());
        case.records.insert(index, case.records[index].clone());
    }
    let scenario = case.format_scenario(&mutate_keys(settings.format_keys()));
    let run = simulate(&scenario, b"", "").map_err(|error| format!("{error}\n{scenario}"))?;
    let script = settings.build_insert_script(&case);
    Ok(Load { seed, case, run, script, data: Vec::new() })
}
