//! The command line, as a user runs it.

mod common;

use common::TestDirectory;
use dryload_engine::scenario::GRAMMAR;
use dryload_scenario::link;

const SCENARIO: &str = r#"format = 1
setup_file = "orders.sql"
[source.orders]
file = "data/orders.csv"
clean = true
[[step]]
tool = "bteq"
source = "orders"
table = "orders"
pack = 2
[expect]
tables = { orders = 1 }
"#;

fn create_job_directory() -> TestDirectory {
    TestDirectory::with_files(&[
        ("job/s.toml", SCENARIO),
        ("job/orders.sql", "CREATE TABLE orders (id INTEGER, item CHAR(9), price DECIMAL(5,2), day DATE);"),
        ("job/data/orders.csv", "id;item;price;day\n1;nut;1;\n2;bolt;x;\n\n3;a,b;0.5;2026/01/31\n"),
    ])
}

#[test]
fn run_prints_the_log_and_actual_counts_and_exits_0() {
    let (status, stdout, _) = create_job_directory().run_command(&["run", "job/s.toml"]);
    assert_eq!(status, 0);
    for line in
        ["*** Failure 2621", "1 accepted, 2 rejected, 2 requests, exit code 8", "1 stored, 1 bad, 1 good but lost"]
    {
        assert!(stdout.contains(line), "{stdout}");
    }
}

#[test]
fn table_and_ledger_print_csv() {
    let directory = create_job_directory();
    assert_eq!(
        directory.run_command(&["table", "job/s.toml", "ORDERS"]).1,
        "id,item,price,day\n3,\"a,b\",0.50,2026-01-31\n"
    );
    let ledger = "source,record,line,fate,code,culprit,copies\norders,1,2,collateral,2621,2,0\norders,2,3,rejected,2621,,0\norders,3,5,stored,,,1\n";
    assert_eq!(directory.run_command(&["ledger", "job/s.toml"]).1, ledger);
}

#[test]
fn check_exits_1_on_an_unmet_expectation() {
    let directory = create_job_directory();
    assert_eq!(directory.run_command(&["check", "job/s.toml"]).0, 0);
    directory.write("job/wrong.toml", SCENARIO.replace("orders = 1", "orders = 3"));
    let (status, stdout, _) = directory.run_command(&["check", "job/s.toml", "job/wrong.toml"]);
    assert_eq!(status, 1);
    assert_eq!(stdout, "job/wrong.toml: tables.orders: expected 3, found 1\n1 passed, 1 failed\n");
}

#[test]
fn check_exits_2_if_there_is_nothing_to_check() {
    let directory = create_job_directory();
    let scenario = SCENARIO.split("[expect]").next().unwrap();
    for expect in ["", "[expect]\ntables = {}"] {
        directory.write("job/none.toml", format!("{scenario}{expect}"));
        let (status, stdout, stderr) = directory.run_command(&["check", "job/none.toml"]);
        assert_eq!((status, stdout.as_str()), (2, ""));
        assert!(stderr.contains("job/none.toml: There is nothing to check") && stderr.contains("verdict = \"pass\""));
        assert!(stderr.contains("dryload validate"), "{stderr}");
    }
}

#[test]
fn the_summary_has_the_verdict_with_its_problems_and_unchecked_items() {
    let directory = create_job_directory();
    directory.write("job/setup.sql", "CREATE TABLE t (id INTEGER);\nCALL refresh();");
    directory.write(
        "job/v.toml",
        "format = 1\nsetup_file = 'setup.sql'\nsource.s.text = \"id\\n1\\nx\\n\"\nstep = [{ tool = 'bteq', source = 's', table = 't' }]",
    );
    let (_, stdout, _) = directory.run_command(&["run", "job/v.toml"]);
    let expected = "== Verdict: fail ==\n1 bad record was rejected, and 1 record was stored.\n\
                    Problem: t: not a number in id (2621): 1 record at line 3 of s\n\
                    Unchecked: CALL is not simulated. (setup.sql, line 2)\n";
    assert!(stdout.contains(expected), "{stdout}");
}

#[test]
fn a_bad_scenario_or_call_exits_2_with_the_cause() {
    let directory = create_job_directory();
    directory.write("job/bad.toml", SCENARIO.replace("pack", "pakc"));
    directory.write("job/gone.toml", SCENARIO.replace("data/", "gone/"));
    let calls: [(&[&str], &str); 4] = [
        (&["run", "job/bad.toml"], "job/bad.toml: line 10"),
        (&["run", "job/gone.toml"], "job/gone/orders.csv"),
        (&["table", "job/s.toml", "order"], "Did you mean `orders`?"),
        (&["run", "http://127.0.0.1/#s=1.eNo"], "cut off"),
    ];
    for (arguments, cause) in calls {
        let (status, stdout, stderr) = directory.run_command(arguments);
        assert!(status == 2 && stdout.is_empty() && stderr.contains(cause), "{arguments:?}: {status} {stderr}");
    }
}

#[test]
fn a_link_holds_data_only_on_request_and_never_reads_a_local_file() {
    let directory = create_job_directory();
    let link = directory.run_command(&["link", "job/s.toml", "--base", "https://example.org/x/", "--with-data"]).1;
    assert!(link.starts_with("https://example.org/x/#s=1."));
    assert_eq!(
        directory.run_command(&["run", link.trim(), "--json"]),
        directory.run_command(&["run", "job/s.toml", "--json"])
    );
    std::fs::rename(directory.0.path().join("job/data"), directory.0.path().join("data")).unwrap();
    directory.write("s.toml", SCENARIO.replace("orders.sql", "job/orders.sql"));
    let synthetic_link = directory.run_command(&["link", "s.toml"]).1;
    assert!(!directory.run_command(&["table", synthetic_link.trim(), "orders"]).1.contains("a,b"));
    assert!(directory.run_command(&["run", synthetic_link.trim()]).1.contains("1 stored, 1 bad, 1 good but lost"));
    let (status, _, stderr) = directory
        .run_command(&["run", &link::build_url(GRAMMAR, "", &SCENARIO.replace("orders.sql", "job/orders.sql"))]);
    assert!(status == 2 && stderr.contains("never reads local files"), "{stderr}");
}

#[test]
fn a_script_finds_its_file_in_the_scenario_directory() {
    let directory = create_job_directory();
    directory.write("job/in.txt", "1|x\n2|y\n");
    let script = ".LOGON td/me,hunter2\nCREATE TABLE t (a INTEGER, b CHAR(1));\n.IMPORT VARTEXT FILE=/data/IN.TXT\n.REPEAT *\n\
        USING (a VARCHAR(9), b VARCHAR(9)) INSERT INTO t VALUES (:a, :b);\n";
    directory.write("job/load.bteq", script);
    directory.write("job/s.toml", "format = 1\n[[step]]\ntool = 'bteq'\nscript_file = 'load.bteq'\n");
    let (status, stdout, stderr) = directory.run_command(&["table", "job/s.toml", "t"]);
    assert_eq!(status, 0, "{stderr}");
    assert_eq!(stdout, "a,b\n1,x\n2,y\n", "{stderr}");
    assert!(!directory.run_command(&["run", "job/s.toml", "--json"]).1.contains("hunter2"));
}

#[test]
fn query_reads_the_tables_and_the_ledger_and_nothing_else() {
    let directory = create_job_directory();
    let run_query = |sql| directory.run_command(&["query", "job/s.toml", sql]);
    assert_eq!(
        run_query("SELECT item, price + 0.1 + 0.2 AS sum, day FROM Orders").1,
        "item,sum,day\n\"a,b\",0.8,2026-01-31\n"
    );
    assert_eq!(
        run_query("SELECT record, code, text FROM ledger WHERE culprit = 2").1,
        "record,code,text\n1,2621,1;nut;1;\n"
    );
    // The console loads only the columns that a query may read.
    for (sql, expected) in [
        ("SELECT count(*) AS n FROM orders", "n\n1\n"),
        ("SELECT price * 2 AS n FROM orders", "n\n1\n"),
        ("SELECT o.*FROM orders o", "id,item,price,day\n"),
        ("SELECT * /* all */ FROM orders", "id,item,price,day\n"),
        ("SELECT count(*) AS n FROM orders WHERE (0, 0, 0, 0) IN orders", "n\n0\n"),
        ("SELECT count(*) AS n FROM pragma_table_info('orders')", "n\n4\n"),
    ] {
        let (_, stdout, stderr) = run_query(sql);
        assert!(stdout.starts_with(expected), "{sql}: {stdout}{stderr}");
    }
    for (sql, cause) in [
        ("DELETE FROM orders", "only reads"),
        ("ATTACH 'x.db' AS x", "only reads"),
        ("SELECT * FROM nope", "no such table"),
    ] {
        let (status, _, stderr) = run_query(sql);
        assert!(status == 2 && stderr.contains(cause), "{stderr}");
    }
}

#[test]
fn export_writes_the_missing_records_and_a_ticket() {
    let directory = create_job_directory();
    assert_eq!(directory.run_command(&["export", "job/s.toml", "missing"]).1, "id;item;price;day\n1;nut;1;\n");
    let ticket = directory.run_command(&["export", "job/s.toml", "ticket"]).1;
    assert!(
        ticket.contains("orders: not a number in price (2621): 1 record at line 3") && !ticket.contains("bolt"),
        "{ticket}"
    );
}

#[test]
fn sweep_and_crash_test_print_json() {
    let directory = create_job_directory();
    let run_json =
        |arguments: &[&str]| serde_json::from_str::<serde_json::Value>(&directory.run_command(arguments).1).unwrap();
    let cells = run_json(&["sweep", "job/s.toml", "--vary", "pack=1,3", "--vary", "commit_rate=1,end", "--json"]);
    let format_cell = |cell: &serde_json::Value| format!("{} {}", cell["settings"], cell["report"]["tables"]["orders"]);
    assert_eq!(format_cell(&cells[1]), r#"{"pack":1,"commit_rate":"end"} 1"#);
    assert_eq!(format_cell(&cells[0]), r#"{"pack":1,"commit_rate":1} 2"#);
    assert_eq!(cells.as_array().unwrap().len(), 4);
    assert_eq!(run_json(&["crash-test", "job/s.toml", "--json"])["safe"], true);
    let (status, _, stderr) = directory.run_command(&["sweep", "job/s.toml", "--vary", "pakc=1"]);
    assert!(status == 2 && stderr.contains("Did you mean `pack`?"), "{stderr}");
}

const CONTROL_SEQUENCE: &str = "\u{1b}]0;x\u{7}\u{9b}2J\u{202e}";

/// A scenario with `CONTROL_SEQUENCE` in its source's name, a column's name, a stored value and a bad one.
fn create_scenario_with_controls() -> TestDirectory {
    let directory = create_job_directory();
    let name = serde_json::json!(format!("s{CONTROL_SEQUENCE}"));
    let setup = serde_json::json!(format!("CREATE TABLE t (\"id{CONTROL_SEQUENCE}\" INTEGER, item TEXT);"));
    let step = format!("[[step]]\ntool = 'psql'\nsource = {name}\ntable = 't'\n");
    let source = format!("[source.{name}]\nfile = 'c.csv'\nheader = false\ndelimiter = ','\n");
    let insert = serde_json::json!(format!("INSERT INTO t VALUES (1, '{CONTROL_SEQUENCE}');"));
    let rest = format!("[[step]]\ntool = 'sql'\nsql = {insert}\n[expect.sources.{name}]\nstored = 9\n");
    directory.write("c.toml", format!("format = 1\nsetup = {setup}\n{source}{step}{rest}"));
    directory.write("c.csv", format!("1,a\n{CONTROL_SEQUENCE},b\n"));
    directory
}

#[test]
fn messages_and_errors_contain_no_control_sequence() {
    let directory = create_scenario_with_controls();
    let calls: [&[&str]; 5] = [
        &["run", "c.toml"],
        &["check", "c.toml"],
        &["export", "c.toml", "rejects", "--source", "other"],
        &["run", CONTROL_SEQUENCE],
        &["export", "c.toml", CONTROL_SEQUENCE],
    ];
    for arguments in calls {
        let (_, stdout, stderr) = directory.run_command(arguments);
        let output = stdout + &stderr;
        assert!(output.contains("‹U+202E›"), "{arguments:?}: {output}");
        assert!(!output.contains(['\u{1b}', '\u{7}', '\u{9b}', '\u{202e}']), "{arguments:?}: {output:?}");
    }
}

#[test]
fn redirected_data_is_exact() {
    let directory = create_scenario_with_controls();
    assert_eq!(directory.run_command(&["export", "c.toml", "rejects"]).1, format!("{CONTROL_SEQUENCE},b\n"));
    assert_eq!(
        directory.run_command(&["query", "c.toml", "SELECT item FROM t"]).1,
        format!("item\na\n{CONTROL_SEQUENCE}\n")
    );
}

#[cfg(unix)]
#[test]
fn data_is_escaped_on_a_terminal() {
    use std::io::Read;

    use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
    let directory = create_scenario_with_controls();
    let controller = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
    grantpt(&controller).unwrap();
    unlockpt(&controller).unwrap();
    let path = ptsname(&controller, Vec::new()).unwrap().into_string().unwrap();
    let terminal = std::fs::File::options().write(true).open(path).unwrap();
    let status = directory.build_command(&["export", "c.toml", "rejects"]).stdout(terminal).status().unwrap();
    assert!(status.success());
    let mut buffer = [0; 256];
    let length = std::fs::File::from(controller).read(&mut buffer).unwrap();
    assert!(buffer[..length].starts_with("‹U+001B›]0;x‹U+0007›".as_bytes()), "{:?}", &buffer[..length]);
}

/// Every write to this fails with `BrokenPipe`.
fn create_closed_pipe() -> std::io::PipeWriter {
    std::io::pipe().unwrap().1
}

#[test]
fn a_closed_pipe_does_not_change_the_exit_status() {
    let directory = create_job_directory();
    directory.write("job/wrong.toml", SCENARIO.replace("orders = 1", "orders = 3"));
    let calls: [(&[&str], i32); 6] = [
        (&["run", "absent.toml"], 2),
        (&["unknown"], 2),
        (&["link", "job/s.toml"], 0),
        (&["run", "job/s.toml"], 0),
        (&["--help"], 0),
        (&["check", "job/wrong.toml"], 1),
    ];
    for (arguments, expected) in calls {
        let mut command = directory.build_command(arguments);
        let status = command.stdout(create_closed_pipe()).stderr(create_closed_pipe()).status().unwrap();
        assert_eq!(status.code(), Some(expected), "{arguments:?}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_stdout_exits_2_with_the_cause() {
    for arguments in [&["export", "job/s.toml", "missing"][..], &["--help"]] {
        let full_device = std::fs::File::options().write(true).open("/dev/full").unwrap();
        let directory = create_job_directory();
        let output = directory.build_command(arguments).stdout(full_device).output().unwrap();
        assert_eq!(output.status.code(), Some(2));
        assert!(String::from_utf8_lossy(&output.stderr).contains("Cannot write to standard output"), "{output:?}");
    }
}
