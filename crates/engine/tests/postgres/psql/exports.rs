//! Loads whose source needs a rewrite. The real psql gets what `export script` and `export cleaned` print.

use dryload_analysis::export::{build_file, format_scripts};
use dryload_protocol::analysis::Export;

use super::comparison::{Load, simulate};
use super::data_file::FileSyntax;
use super::loads::format_scenario;
use super::settings::Settings;
use crate::server::Server;
use crate::test_case::TestCase;
use crate::values::{Random, is_number};

const FIELD_WIDTH: usize = 24;

/// The source's keys, one for each kind of rewrite.
const REWRITES: [&str; 10] = [
    "clean = true",
    "clean = true\nencoding = 'UTF-16LE'",
    "clean = true\nskip = 2",
    "skip = 2",
    "date_format = 'DD.MM.YYYY'",
    "decimal_comma = true",
    "ignore_columns = ['comment']",
    "quote = ''",
    "null = 'NULL'",
    "widths = {}",
];

pub fn generate_exported_load(_: &Server, seed: u64) -> Result<Load, String> {
    let mut random = Random(seed);
    let case = TestCase::generate_with_types(&mut random, true, "NUMERIC(5,2)|DATE|TEXT|VARCHAR(6)");
    let rewrite = REWRITES[seed as usize % REWRITES.len()];
    let source_keys = rewrite.replace("{}", &format!("{:?}", vec![FIELD_WIDTH; case.types.len() + 1]));
    let file = write_source_file(&case, rewrite, &mut random);
    let uses_copy = random.next_bool_with_percent(75);
    let step_keys = format!(
        "source = 's'\ntable = 't'\n{}",
        Settings::generate(&mut random, &case, uses_copy).avoid_early_exit().format_keys()
    );
    let run = simulate(&format_scenario(&case, &source_keys, &step_keys), &file, "")
        .map_err(|error| format!("{error}\n{}", file.escape_ascii()))?;
    let script = format_scripts(&run, None)?;
    let data = build_file(Export::Cleaned(0), &run);
    Ok(Load { seed, case, run, script, data })
}

/// Writes the records of `case` as a file that needs `rewrite`.
fn write_source_file(case: &TestCase, rewrite: &str, random: &mut Random) -> Vec<u8> {
    let mut names = case.list_column_names();
    let mut records = case.records.clone();
    for (field, data_type) in records.iter_mut().flat_map(|fields| fields.iter_mut().skip(1).zip(&case.types)) {
        if rewrite.starts_with("date_format") && *data_type == "DATE" {
            *field = Vec::from_iter(field.rsplit('-')).join(".");
        } else if rewrite.starts_with("decimal_comma") && is_number(data_type) && *data_type != "INTEGER" {
            *field = field.replace('.', ",") + random.pick("|,5");
        }
    }
    if rewrite.starts_with("ignore_columns") {
        names.insert(1, "comment".into());
        records.iter_mut().for_each(|fields| fields.insert(1, "not, loaded".into()));
    }
    if rewrite.starts_with("widths") {
        let format_line =
            |fields: &Vec<String>| String::from_iter(fields.iter().map(|field| format!("{field:FIELD_WIDTH$}"))) + "\n";
        return String::from_iter([&names].into_iter().chain(&records).map(format_line)).into_bytes();
    }
    let mut syntax = FileSyntax::generate(random, true);
    syntax.quote = '"';
    syntax.escape = '"';
    syntax.null_marker = if rewrite.starts_with("null") { "NULL" } else { "" };
    syntax.default_marker = None;
    syntax.has_header = true;
    let mut text = String::from_utf8(syntax.write_file(&names, &records, random)).unwrap();
    if rewrite.starts_with("quote") {
        text = text.replace("\"\"", "'").replace("\"1", "1");
    }
    if rewrite.starts_with("clean") {
        // The defects of a file that a spreadsheet or a text editor has saved.
        let empty_row = syntax.delimiter.to_string().repeat(case.types.len());
        let add_defect = |line: &str| format!("{line}{}", random.pick("\n|\n|\r\n|\n\n|{}\n|\n[]\n"));
        text = String::from_iter(text.split(['\r', '\n']).filter(|line| !line.is_empty()).map(add_defect));
        text = text.replace("{}", &syntax.delimiter.to_string()).replace("[]", &empty_row);
    }
    let title = if rewrite.contains("skip") { "Orders\nof March\n" } else { "" };
    let byte_order_mark = if rewrite.starts_with("clean") { random.pick("|\u{FEFF}") } else { "" };
    let text = format!("{byte_order_mark}{title}{text}");
    if rewrite.contains("UTF-16") {
        text.encode_utf16().flat_map(u16::to_le_bytes).collect()
    } else {
        text.into_bytes()
    }
}
