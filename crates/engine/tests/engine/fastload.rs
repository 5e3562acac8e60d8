//! FastLoad scripts: record formats, commands, pauses and restarts.

use dryload_engine::runner::Run;
use dryload_protocol::view::Verdict;

use crate::builder::{KEYED_TABLE, RunExt, ScenarioBuilder, assert_contains};

const TEXT_TABLE: &str = "CREATE MULTISET TABLE t (id INTEGER, qty VARCHAR(9));";
const DEFINE: &str = "DEFINE a (VARCHAR(5)), b (VARCHAR(5)) FILE = /data/in/s;";
const BEGIN: &str = "BEGIN LOADING t ERRORFILES e1, e2 CHECKPOINT 2;";
const INSERT: &str = "INSERT INTO t VALUES (:a, :b);";

fn format_script(settings: &str) -> String {
    format!("LOGON host/user,password;\n{settings}\n{DEFINE}\n{BEGIN}\n{INSERT}\nEND LOADING;\nLOGOFF;\n")
}

fn run_script(setup: &str, text: &str, script: &str) -> Run {
    ScenarioBuilder::new(setup).text(text).script("fastload", script).run()
}

fn read_vartext(options: &str, text: &str) -> Run {
    run_script(TEXT_TABLE, text, &format_script(&format!("SET RECORD VARTEXT {options};")))
}

#[test]
fn vartext_options_decide_how_fields_are_split() {
    let cases = [
        ("", "1|a\n2|\n", ["1,a", "2,"]),
        ("\"~|~\"", "1~|~a|b\n2~|~c\n", ["1,a|b", "2,c"]),
        ("'TAB'", "1\ta\n2\tb", ["1,a", "2,b"]),
        ("'3B'XC", "1;a\n2;b\n", ["1,a", "2,b"]),
        ("';' QUOTE OPTIONAL", "1;\"a;b\"\n\"2\";c\n", ["1,a;b", "2,c"]),
        ("'|' QUOTE YES '<' '>'", "<1>|<a>>b>\n<2>|\n", ["1,a>b", "2,"]),
        ("'|' TRIM BOTH '*'", "1|**abcde*\n2|*b\n", ["1,abcde", "2,b"]),
    ];
    for (options, text, expected_rows) in cases {
        let run = read_vartext(options, text);
        assert_eq!(run.get_rows("t"), expected_rows, "{options}");
        assert_eq!(run.get_outcomes(), "SS", "{options}");
    }
}

#[test]
fn a_reader_error_stops_the_job_unless_nostop_is_given() {
    for (options, record) in [("", "2"), ("", "2|abcdef"), ("", ""), ("'|' QUOTE OPTIONAL", "2|\"a\"b")] {
        let text = format!("1|a\n{record}\n3|c\n");
        let stopped = read_vartext(options, &text);
        assert_eq!((stopped.get_outcomes().as_str(), stopped.get_exit_codes()[0]), ("CBU", 12), "{record}");
        assert_contains(&stopped.get_log(), "cannot read record 2");
        assert!(stopped.get_rows("e1").is_empty());
        let continued = read_vartext(&format!("{options} DISPLAY_ERRORS NOSTOP"), &text);
        assert_eq!((continued.get_outcomes().as_str(), continued.get_exit_codes()[0]), ("SBS", 0), "{record}");
    }
}

#[test]
fn an_extra_field_is_dropped_and_alters_its_record_unless_it_is_empty() {
    let run = read_vartext("", "1|a|\n2|b|c\n");
    assert_eq!(run.get_rows("t"), ["1,a", "2,b"]);
    assert_eq!(run.get_outcome_counts(0).altered, 1);
}

#[test]
fn fixed_width_records_must_have_the_defined_length() {
    let run_format = |format: &str, fields: &str, text: &str| {
        let script = format!("SET RECORD {format};\nDEFINE {fields} FILE = s;\n{BEGIN}\n{INSERT}\nEND LOADING;");
        run_script(TEXT_TABLE, text, &script)
    };
    let fields = "a (CHAR(2)), b (CHAR(3), NULLIF = '---')";
    assert_eq!(run_format("UNFORMATTED", fields, "01abc02---").get_rows("t"), ["1,abc", "2,"]);
    assert_eq!(run_format("UNFORMATTED", &format!("{fields}, lf (CHAR(1))"), "01abc\n02def\n").get_outcomes(), "SS");
    assert_eq!(run_format("UNFORMATTED", fields, "01abc02").get_outcomes(), "CB");
    assert_eq!(run_format("TEXT", fields, "01abc\n02de\n").get_outcomes(), "CB");
    assert_eq!(run_format("TEXT", fields, "01abcd\n").get_outcomes(), "B");
}

#[test]
fn a_format_phrase_converts_its_field() {
    let script = format_script("SET RECORD VARTEXT;").replace("VARCHAR(5)", "VARCHAR(10)");
    let script = script.replace(":b)", ":b (FORMAT 'DD/MM/YYYY'))");
    let run = run_script("CREATE TABLE t (id INTEGER, day DATE);", "1|31/01/2026\n2|2026-01-31\n", &script);
    assert_eq!(run.get_rows("t"), ["1,2026-01-31"]);
    assert_eq!(run.get_rows("e1").len(), 1);
    assert!(run.list_unchecked().is_empty());
}

#[test]
fn records_outside_the_range_are_filtered() {
    let run = run_script(KEYED_TABLE, "x\ny\n3|3\n4|4\nz\n", &format_script("SET RECORD VARTEXT;\nRECORD 3 THRU 4;"));
    assert_eq!(run.get_outcomes(), "UUSSU");
    assert_eq!(run.get_verdict(), Verdict::Pass);
    assert_contains(&run.get_log(), "skipped by RECORD command    =  2");
}

#[test]
fn a_paused_job_is_continued_with_another_file_and_finished_without_one() {
    let pause = |file: &str| {
        format!("SET RECORD VARTEXT;\nDEFINE a (VARCHAR(5)), b (VARCHAR(5)) FILE = {file};\n{BEGIN}\n{INSERT}\nLOGOFF;")
    };
    let paused = ScenarioBuilder::new(KEYED_TABLE)
        .text("1|1\n2|x\n")
        .keys("[source.second]; text = \"1|1\\n3|3\\n\"")
        .script("fastload", &pause("s"))
        .script("fastload", &pause("second"));
    assert_contains(&paused.clone().sql("DELETE FROM t").run().get_log(), "2652");
    assert_contains(&paused.run().get_log(), "FastLoad Paused");
    let run = paused.script("fastload", &format!("{BEGIN}\nEND LOADING;")).run();
    assert_eq!(run.get_exit_codes(), [4, 4, 0]);
    assert_eq!(run.get_rows("t"), ["1,1", "3,3"]);
    assert_eq!(run.get_outcomes(), "SBDS");
}

#[test]
fn a_rerun_resumes_unless_it_drops_the_error_tables() {
    let script = format_script("SET RECORD VARTEXT;");
    let killed = ScenarioBuilder::new(KEYED_TABLE)
        .text("1|1\n2|2\n3|x\n4|4\n5|5\n")
        .script("fastload", &script)
        .keys("faults = [{ kind = 'kill', after_record = 3 }]");
    let run = killed.clone().script("fastload", &script).run();
    assert_eq!(run.get_outcomes(), "SSBSS");
    assert_eq!(run.get_rows("e1").len(), 1);
    assert_contains(&run.get_log(), "Starting to send to RDBMS with record 3");
    let run = killed.script("fastload", &format!("DROP TABLE e1;\n{script}")).run();
    assert_eq!(run.get_exit_codes(), [137, 12]);
}

#[test]
fn only_the_drop_of_a_missing_table_lets_the_job_continue() {
    let get_exit_code = |sql: &str| {
        run_script(KEYED_TABLE, "1|1\n", &format_script(&format!("{sql}\nSET RECORD VARTEXT;"))).get_exit_codes()[0]
    };
    assert_eq!(["DROP TABLE e1;", "CREATE TABLE t (n INTEGER);", "RECORD 0;"].map(get_exit_code), [0, 12, 8]);
}

#[test]
fn error_tables_are_created_in_the_default_database() {
    let script = format_script("DATABASE stage;\nSET RECORD VARTEXT;").replace("CHECKPOINT 2", "NODROP");
    let run = ScenarioBuilder::new("CREATE TABLE stage.t (id INTEGER, qty INTEGER);")
        .text("1|1\n")
        .script("fastload", &script)
        .script("fastload", "DATABASE other;\nDELETE FROM stage.e1;\nDELETE FROM e2;")
        .run();
    assert_eq!(run.get_exit_codes(), [0, 12]);
    assert_contains(&run.get_log(), "3807: Object 'e2' does not exist");
}

#[test]
fn commands_with_a_period_need_no_semicolon_and_text_after_logoff_is_ignored() {
    let script = ".LOGON host/user\nit's-secret\n.SET RECORD VARTEXT \",\"\n.BEGIN LOADING t\n  ERRORFILES e1, e2;\n\
         DEFINE a (VARCHAR(02)), /* key */ b (VARCHAR(5)), FILE=C:\\My Data\\s;\nINSERT INTO t (:a, :b);\n.END LOADING\nLOGOFF;\n10:48 AM";
    let run = run_script(KEYED_TABLE, "1,1\r\n2,2", script);
    assert_eq!(run.get_rows("t"), ["1,1", "2,2"]);
    assert!(run.list_unchecked().is_empty());
    assert!(!run.get_log().contains("secret"));
}

#[test]
fn binary_input_is_unchecked() {
    let scripts = [
        format_script(""),
        format_script("SET RECORD BINARY;"),
        format_script("SET RECORD TEXT;"),
        format_script("SET RECORD VARTEXT;").replace("CHECKPOINT 2", "INDICATORS"),
        format_script("SET RECORD VARTEXT;\nAXSMOD np_axsmod.so \"\";"),
    ];
    for script in scripts {
        let run = run_script(KEYED_TABLE, "1|1\n", &script);
        assert_eq!(run.get_verdict(), Verdict::Inconclusive, "{script}");
    }
}
