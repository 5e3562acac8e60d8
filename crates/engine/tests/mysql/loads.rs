//! The kinds of random load that are compared.

use dryload_analysis::export::{build_file, format_scripts};
use dryload_protocol::analysis::Export;
use serde_json::json;

use crate::comparison::{Load, format_data_file_name, simulate};
use crate::data_file::{FileSyntax, quote_literal};
use crate::differential::Random;
use crate::server::Server;
use crate::test_case::{Record, TestCase};
use crate::values::{TEXT_TYPES, TYPES, is_number};

const SQL_MODES: &str =
    "||STRICT_ALL_TABLES|STRICT_TRANS_TABLES|TRADITIONAL|NO_AUTO_VALUE_ON_ZERO|NO_ZERO_DATE,NO_ZERO_IN_DATE";
const EXPRESSIONS: &str = "@v|NULLIF(@v, '')|NULLIF(@v, '')|TRIM(@v)|IF(@v = '', NULL, @v)|REPLACE(@v, ',', '.')|IFNULL(@v, '1')|\
    STR_TO_DATE(@v, '%Y-%m-%d')|@v + 1|CONCAT(@v, @suffix)|NULL|DEFAULT";

/// Returns the file's column names and records: those of `case`, or sometimes a permutation of some of its columns.
fn select_columns(case: &TestCase, random: &mut Random) -> (Vec<String>, Vec<Record>) {
    let mut names = case.list_column_names();
    let mut records = case.records.clone();
    if random.next_bool_with_percent(35) {
        let rotation = random.next_below(names.len());
        let kept_count = names.len() - usize::from(random.next_bool_with_percent(60));
        names.rotate_left(rotation);
        names.truncate(kept_count);
        for fields in &mut records {
            fields.rotate_left(rotation);
            fields.truncate(kept_count);
        }
    }
    (names, records)
}

/// Surrounds `statements` with session settings and transaction control, and runs them with random options.
fn build_scripted_load(
    seed: u64,
    case: TestCase,
    statements: &str,
    data: Vec<u8>,
    random: &mut Random,
) -> Result<Load, String> {
    let mut script = String::new();
    if random.next_bool_with_percent(30) {
        script += &format!("SET sql_mode = '{}';\n", random.pick(SQL_MODES));
    }
    script += random.pick("|||||SET FOREIGN_KEY_CHECKS = 0;\n|SET @suffix = '0';\n");
    let has_transaction = random.next_bool_with_percent(25);
    script.extend(has_transaction.then(|| random.pick("START TRANSACTION;\n|SET autocommit = 0;\n")));
    script += statements;
    // Its number shows how far the load has advanced the counter.
    if case.setup_sql.contains("AUTO_INCREMENT") {
        script += &format!("INSERT IGNORE INTO {} (id) VALUES (NULL);\n", case.table);
    }
    script.extend(has_transaction.then(|| random.pick("COMMIT;\n|COMMIT;\n|COMMIT;\n|ROLLBACK;\n|")));
    Load::from_script(seed, case, script, data, random.next_bool_with_percent(40))
}

/// A script with LOAD DATA, on a mutated file.
pub fn generate_scripted_load(server: &Server, seed: u64) -> Result<Load, String> {
    let random = &mut Random(seed);
    let type_choices = if random.next_bool_with_percent(50) { TEXT_TYPES } else { TYPES };
    let case = TestCase::generate(seed, random, type_choices);
    let syntax = FileSyntax::generate(random);
    let (mut targets, records) = select_columns(&case, random);
    let mut data = syntax.write_file(&targets, &records, random);
    syntax.mutate_file(&mut data, random);
    let mut set_clause = String::new();
    if random.next_bool_with_percent(25) {
        let index = random.next_below(targets.len());
        let column = std::mem::replace(&mut targets[index], "@v".into());
        set_clause
            .extend(random.next_bool_with_percent(85).then(|| format!(" SET {column} = {}", random.pick(EXPRESSIONS))));
    }
    let has_column_list = targets != case.list_column_names() || random.next_bool_with_percent(20);
    let statement = format!(
        "LOAD DATA{} INFILE '{}'{} INTO TABLE {}{}{}{}{set_clause};\n",
        random.pick("| LOCAL| LOCAL"),
        server.get_directory().join(format_data_file_name(seed)).display(),
        random.pick("|||| IGNORE| REPLACE"),
        case.table,
        if random.next_bool_with_percent(15) {
            random.join(&[" CHARACTER SET ", "utf8mb4|latin1|latin1|utf8"])
        } else {
            String::new()
        },
        syntax.format_clauses(random),
        if has_column_list { format!("\n  ({})", targets.join(", ")) } else { String::new() },
    );
    build_scripted_load(seed, case, &statement, data, random)
}

/// A script of INSERT and REPLACE statements, as a dump has them.
pub fn generate_scripted_inserts(_: &Server, seed: u64) -> Result<Load, String> {
    let random = &mut Random(seed);
    let case = TestCase::generate(seed, random, TYPES);
    let (names, records) = select_columns(&case, random);
    let all_names = case.list_column_names();
    let column_list = if names == all_names && random.next_bool_with_percent(60) {
        String::new()
    } else {
        format!(" (`{}`)", names.join("`, `"))
    };
    let command = random.pick("INSERT|INSERT|INSERT|INSERT IGNORE|INSERT IGNORE|REPLACE");
    let suffix = match command == "INSERT" && random.next_bool_with_percent(25) {
        true => format!(" AS new ON DUPLICATE KEY UPDATE {0} = new.{0}", names[names.len() - 1]),
        false => String::new(),
    };
    let pack = 1 + random.next_below(5) + records.len() / 20;
    let mut format_value = |(field, name): (&Option<String>, &String)| {
        let data_type = case.types[all_names.iter().position(|other| other == name).unwrap()];
        let is_bare = random.next_bool_with_percent(if is_number(data_type) { 80 } else { 20 });
        match field {
            None => random.pick("NULL|NULL|null|DEFAULT").to_owned(),
            Some(text) if is_bare && text.parse::<f32>().is_ok_and(f32::is_finite) => text.clone(),
            Some(text) => quote_literal(text),
        }
    };
    let rows = Vec::from_iter(
        records
            .iter()
            .map(|fields| format!("({})", Vec::from_iter(fields.iter().zip(&names).map(&mut format_value)).join(","))),
    );
    let format_statement = |rows: &[String]| {
        format!("{command} INTO `{}`{column_list} VALUES {}{suffix};\n", case.table, rows.join(",\n"))
    };
    let statements = String::from_iter(rows.chunks(pack).map(format_statement));
    build_scripted_load(seed, case, &statements, Vec::new(), random)
}

/// Runs a step with keys on a file of `case`. The real mysql gets what `export script` prints, and `export cleaned` if
/// the script needs it.
fn build_keyed_load(
    seed: u64,
    case: TestCase,
    step_keys: &str,
    is_mutated: bool,
    random: &mut Random,
) -> Result<Load, String> {
    let syntax = FileSyntax {
        field_terminator: random.pick(",|,|;|\t"),
        quote: if is_mutated { random.pick("|\"") } else { "\"" },
        escape: if is_mutated { "\\" } else { "" },
        line_prefix: "",
        line_terminator: random.pick("\n|\n|\n|\r\n"),
        has_header: true,
    };
    // An upsert needs the key.
    let (names, records) = if step_keys.contains("upsert") {
        (case.list_column_names(), case.records.clone())
    } else {
        select_columns(&case, random)
    };
    let header = names.join(syntax.field_terminator) + syntax.line_terminator;
    let mut data = match is_mutated {
        true => FileSyntax { has_header: false, ..syntax }.write_file(&names, &records, random),
        false => write_regular_file(&syntax, &records),
    };
    if is_mutated {
        syntax.mutate_file(&mut data, random);
    }
    data.splice(0..0, header.into_bytes());
    let is_cleaned = !is_mutated && step_keys.contains("load_data");
    let source_keys = format!(
        "header = true\nclean = {is_cleaned}\ndelimiter = {}\nquote = {}",
        json!(syntax.field_terminator),
        json!(syntax.quote)
    );
    let is_forced = random.next_bool_with_percent(40);
    let mut step_keys = format!("source = 's'\ntable = '{}'\nforce = {is_forced}\n{step_keys}\n", case.table);
    step_keys += &format!("commit_rate = {}\n", random.pick("1|1|1|2|'end'|0"));
    step_keys.extend(random.next_bool_with_percent(25).then(|| format!("sql_mode = '{}'\n", random.pick(SQL_MODES))));
    step_keys.extend(random.next_bool_with_percent(10).then_some("foreign_key_checks = false\n"));
    let run = simulate(seed, &case, &source_keys, &step_keys, &data)?;
    let script = format_scripts(&run, None)?;
    let data = if is_cleaned { build_file(Export::Cleaned(0), &run) } else { data };
    Ok(Load { seed, case, run, script, data, is_forced, filter_result: Some })
}

/// Writes CSV in which every record has all its fields.
fn write_regular_file(syntax: &FileSyntax, records: &[Record]) -> Vec<u8> {
    let format_field = |field: &Option<String>| {
        field.as_ref().map_or(String::new(), |text| format!("\"{}\"", text.replace('"', "\"\"")))
    };
    let format_line = |record: &Record| {
        Vec::from_iter(record.iter().map(format_field)).join(syntax.field_terminator) + syntax.line_terminator
    };
    String::from_iter(records.iter().map(format_line)).into_bytes()
}

/// A step with keys that runs LOAD DATA, on a mutated file or a cleaned one.
pub fn generate_keyed_load(_: &Server, seed: u64) -> Result<Load, String> {
    let random = &mut Random(seed);
    let case = TestCase::generate(seed, random, TYPES);
    let keys = random.join(&["method = 'load_data'\nlocal = true\nmodifier = ", "'none'|'none'|'ignore'|'replace'"]);
    let is_mutated = random.next_bool_with_percent(70);
    build_keyed_load(seed, case, &keys, is_mutated, random)
}

/// A step with keys that sends INSERTs.
pub fn generate_keyed_inserts(_: &Server, seed: u64) -> Result<Load, String> {
    let random = &mut Random(seed);
    let case = TestCase::generate(seed, random, TYPES);
    let variant = match case.has_key && random.next_bool_with_percent(25) {
        true => "operation = 'upsert'",
        false => random.pick("modifier = 'none'|modifier = 'ignore'|modifier = 'replace'"),
    };
    let keys = format!("method = 'insert'\npack = {}\n{variant}", 1 + random.next_below(5) + case.records.len() / 20);
    build_keyed_load(seed, case, &keys, false, random)
}
