//! The environment variable `PARSER` selects the type of input: `sql`, `query`, `script`, `fastload`, `multiload`, `tpump`, `tpt`, `psql`, `pgloader`, `mysql`, `job` (any file, such as a shell wrapper), `link` or `scenario`. Run it with `./dev fuzz PARSER`.
#![no_main]

use std::sync::LazyLock;

use dryload_analysis::export::build_file;
use dryload_analysis::{FileChecker, redact_scenario};
use dryload_engine::import::import_files;
use dryload_engine::job::classify_file;
use dryload_engine::runner::Engine;
use dryload_engine::scenario::{self, GRAMMAR};
use dryload_engine::view::RunView;
use dryload_protocol::analysis::{Export, Redaction};
use dryload_protocol::import::DroppedFile;
use dryload_protocol::view::LedgerFilter;
use dryload_scenario::course::Course;
use dryload_scenario::link;
use serde_json::json;

static PARSER: LazyLock<String> = LazyLock::new(|| std::env::var("PARSER").expect("PARSER is set"));
const DATA: &str = "source.s.text = \"1|a|2026-01-31\\n1|b|x\\n2\\n-3.5|漢字|\\n\"";
const TABLE: &str = "setup = 'CREATE TABLE t (a INTEGER NOT NULL PRIMARY KEY, b VARCHAR(3), c DATE)'";

fn run_scenario(text: &str) {
    let text = dryload_scenario::redact_for_storage(GRAMMAR, text);
    let sources = dryload_scenario::parse_document(&text).unwrap_or_default()["source"].take();
    // Large runs would slow the fuzzer without reaching new code.
    if sources.as_object().into_iter().flatten().any(|(_, spec)| spec["generate"]["records"].as_u64() > Some(300)) {
        return;
    }
    drop((
        Course::parse(GRAMMAR, &text),
        scenario::list_disclosed_tokens(
            dryload_scenario::extract_sql_and_scripts(&text).iter().map(|(_, code)| code.as_str()),
        ),
    ));
    let mut engine = Engine::default();
    let Ok(run) = engine.run(&text) else { return };
    let view = RunView::at_end(&run);
    drop((
        view.build_summary(),
        view.get_log_window(0..50),
        view.get_ledger_window(0, &LedgerFilter::default(), 0..20),
        view.build_record_grid(0, 0..20),
        view.build_record_view(1),
    ));
    drop((
        FileChecker::default().check(&run),
        build_file(Export::Missing(0), &run),
        redact_scenario(&engine, &run, Redaction::FilesAndText),
    ));
}

libfuzzer_sys::fuzz_target!(|input: &str| match PARSER.as_str() {
    "sql" => {
        for loader in ["bteq", "psql", "mysql"] {
            let load = format!(
                "source.s.generate = {{ table = 't', records = 5 }}\nstep = [{{ tool = '{loader}', source = 's', table = 't' }}]"
            );
            run_scenario(&format!("format = 1\nsetup = {}\n{load}", json!(input)));
        }
    }
    "script" =>
        run_scenario(&format!("format = 1\n{TABLE}\n{DATA}\nstep = [{{ tool = 'bteq', script = {} }}]", json!(input))),
    "psql" | "pgloader" | "mysql" => {
        let step = format!("step = [{{ tool = '{}', script = {} }}]", *PARSER, json!(input));
        run_scenario(&format!("format = 1\n{TABLE}\n{DATA}\n{step}"))
    }
    "job" => {
        let file = DroppedFile { name: "job".into(), kind: classify_file("job", input.as_bytes()), text: input.into() };
        let import = import_files("format = 1", &[file], &Default::default());
        let text = import.and_then(|import| dryload_scenario::apply_edits("format = 1", &import.conversion.edits));
        text.iter().for_each(|text| run_scenario(text));
    }
    "query" => {
        let loads = [
            ("psql", "\\copy t FROM 's' (DELIMITER '|')"),
            (
                "bteq",
                ".IMPORT VARTEXT '|' FILE = s\n.REPEAT *\nUSING (a VARCHAR(9), b VARCHAR(9), c VARCHAR(10)) INS t (:a, :b, :c);",
            ),
        ];
        let setup = "CREATE TABLE t (id INTEGER NOT NULL PRIMARY KEY, s VARCHAR(3), d DATE);
            CREATE TABLE s (id INTEGER, a INTEGER, b INTEGER, n DECIMAL(5,2), s VARCHAR(3), d DATE);
            INSERT INTO s (id, a, n, s) VALUES (1, 2, 0.5, 'a'), (1, NULL, 1, ''), (2, 0, NULL, NULL)";
        for (loader, load) in loads {
            let script = json!(format!("{load}\n{input};"));
            let data = "source.s.text = \"1|a|2026-01-31\\n2|b|2026-02-01\\n\"";
            run_scenario(&format!(
                "format = 1\nsetup = {}\n{data}\nstep = [{{ tool = '{loader}', script = {script} }}]",
                json!(setup)
            ));
        }
    }
    tool @ ("fastload" | "multiload" | "tpump" | "tpt") =>
        run_scenario(&format!("format = 1\n{TABLE}\n{DATA}\nstep = [{{ tool = '{tool}', script = {} }}]", json!(input))),
    "link" => link::decode(input).ok().flatten().iter().for_each(|text| run_scenario(text)),
    _ => run_scenario(input),
});
