//! Checks that a scenario's SQL and scripts parse, which decides how much of them is redacted.

use dryload_scenario::bteq::has_first_word;
use dryload_scenario::{Grammar, Segment, Variables, extract_sql_and_scripts, locate_error, parse_document};
use serde::Deserialize;
use serde_json::{Value, json};

use super::get_top_level_settings;
use crate::dialect::{Dialect, teradata};
use crate::loaders::mysql::check_mysql_script;
use crate::loaders::psql::check_psql_script;
use crate::loaders::{LOADERS, ScriptEvidence, check_script_syntax};
use crate::settings::Setting;
use crate::{KeyPath, Result, ScenarioError, path, sql};

/// The grammar that the engine's own parsers and settings define.
pub const GRAMMAR: &dyn Grammar = &EngineGrammar;

struct EngineGrammar;

impl Grammar for EngineGrammar {
    fn get_top_level_settings(&self) -> &[Setting] {
        get_top_level_settings()
    }

    fn list_loader_settings(&self) -> Vec<&[Setting]> {
        LOADERS.iter().map(|loader| loader.settings()).collect()
    }

    fn is_valid_code(&self, key: &str, code: &str) -> bool {
        check_code(key, code, &Variables::default()).is_ok()
    }
}

/// Returns the first syntax error in the TOML, SQL or scripts of a scenario, or of a course's lessons.
pub fn check_syntax(text: &str) -> Result<()> {
    let keys = parse_document(text)?;
    let lessons = keys["course"].as_array().into_iter().flatten().filter_map(|lesson| lesson.as_str());
    for (index, lesson) in lessons.enumerate() {
        parse_document(lesson)
            .and_then(|_| check_all_code(lesson))
            .map_err(|error| error.with_path_prefix(&path!["course", index]))?;
    }
    check_all_code(text)
}

fn check_all_code(text: &str) -> Result<()> {
    let keys = parse_document(text)?;
    let read_variables = |table: &Value| Variables::deserialize(&table["variables"]).unwrap_or_default();
    extract_sql_and_scripts(text).iter().try_for_each(|(path, code)| {
        let mut variables = read_variables(&keys);
        if let [Segment::Key(key), Segment::Index(index), ..] = &path.0[..]
            && key == "step"
        {
            variables.0.extend(read_variables(&keys[key][index]).0);
        }
        check_code(&path.to_string(), &variables.substitute(code), &variables)
            .map_err(|error| locate_error(text, error.with_path_prefix(path)))
    })
}

/// SQL of any dialect passes, so that changing the loader does not change what is stored.
fn check_code(key: &str, code: &str, variables: &Variables) -> Result<()> {
    if key.ends_with("script") {
        if let Some(result) = crate::loaders::check_command_file(code).or_else(|| check_utility_script(code)) {
            return result;
        }
        let mysql = &crate::loaders::mysql::DESCRIPTOR;
        if mysql.recognize_script(code) == Some(ScriptEvidence::OwnCommand) {
            return check_mysql_script(code);
        }
        let is_psql_command = |line: &str| line.starts_with('\\') || has_first_word(line, "COPY");
        let is_psql_script = code.lines().map(str::trim_start).any(is_psql_command);
        return check_script_syntax(code).or_else(|bteq_error| {
            check_psql_script(code, variables)
                .or_else(|psql_error| check_mysql_script(code).map_err(|_| psql_error))
                .map_err(|psql_error| if is_psql_script { psql_error } else { bteq_error })
        });
    }
    let parse = |dialect: Dialect| sql::parse(code, dialect.default_mode()).map(drop);
    parse(Dialect::default()).or_else(|error| Dialect::list_all().any(|dialect| parse(dialect).is_ok()).ok_or(error))
}

/// Checks a script that has a command of one of Teradata's load utilities. Returns `None` for any other.
fn check_utility_script(script: &str) -> Option<Result<()>> {
    let dialect = teradata::DEFINITION.dialect();
    let mut descriptors = LOADERS.iter().filter(|descriptor| descriptor.dialect == Some(dialect));
    let descriptor =
        descriptors.find(|descriptor| descriptor.recognize_script(script) == Some(ScriptEvidence::OwnCommand))?;
    let descriptor = descriptor.find_script_variant()?;
    let planned =
        descriptor.parse_step(json!({ "script": script })).and_then(|(loader, _)| loader.plan_operations(dialect));
    Some(match planned {
        // The caller adds the script's path.
        Err(error) if error.missing_variables.is_empty() => {
            Err(Box::new(ScenarioError { path: KeyPath::default(), ..*error }))
        }
        _ => Ok(()),
    })
}
