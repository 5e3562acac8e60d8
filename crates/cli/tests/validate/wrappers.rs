//! Shell wrappers.

use serde_json::json;

use crate::*;

fn create_wrapper_job(script: &str) -> TestDirectory {
    let directory = create_psql_job(GOOD_ORDERS);
    directory.write("run.sh", format!("#!/bin/bash\n{script}\n"));
    directory
}

/// Returns the steps of the scenario that `dryload init` prints for `script`.
fn list_steps(script: &str, options: &str) -> Vec<Value> {
    let scenario = create_wrapper_job(script).expect_status(&format!("init run.sh{options}"), 0);
    dryload_scenario::parse_document(&scenario).unwrap()["step"].as_array().unwrap().clone()
}

#[test]
fn a_here_document_is_a_step_whose_errors_are_located_in_the_wrapper() {
    let directory =
        create_wrapper_job("T=absent\npsql < schema.sql\npsql <<-SQL > log 2>&1\n\t-- $T\n\tDELETE FROM $T;\n\tSQL");
    assert_contains(
        &directory.expect_status("validate run.sh", 1),
        "run.sh:6:1: error: relation \"absent\" does not exist",
    );
}

#[test]
fn a_script_that_a_wrapper_runs_does_not_also_run_by_itself() {
    let directory =
        create_wrapper_job("cd \"$(dirname \"$0\")\"\npsql -qf schema.sql && cat load.sql | sudo -u postgres psql");
    let report = directory.expect_report(".", 0);
    assert_eq!((report["steps"].as_array().unwrap().len(), &report["tables"]["orders"]), (2, &json!(2)));
}

#[test]
fn words_expand_as_in_a_shell() {
    let cases = [
        ("V=a; W=\"$V\"'$V'\\$V", "a$V$V"),
        ("W=${UNSET:-x y}", "x y"),
        ("V=dir/a.b.csv; W=${V##*/}-${V%.*}-${V%%.*}-${V#*.}", "a.b.csv-dir/a.b-dir/a-b.csv"),
        ("W=`basename /x/t.csv .csv`$(echo \"u\")", "tu"),
        ("A=(p\n 'q r'); for x in \"${A[@]}\"; do W+=\"[$x]\"; done", "[p][q r]"),
        ("set_value() { W=$2; }; set_value a b", "b"),
        ("case $1 in a|b) W=first;; *) W=other;; esac", "first"),
        ("if [ \"$1\" != b ]; then W=no; elif [[ $# -eq 1 ]]; then W=yes; fi", "yes"),
        ("W=$GIVEN; GIVEN=own; W=$W-$GIVEN", "given-own"),
        ("GIVEN=$(date +%F); W=$GIVEN", "given"),
    ];
    for (script, expected) in cases {
        let steps = list_steps(&format!("{script}\npsql <<EOF\n-- $W \\$ \\n\nEOF"), " --var 1=b --var GIVEN=given");
        assert_eq!(steps[0]["script"], format!("-- {expected} $ \\n\n"), "{script}");
    }
    assert_eq!(list_steps("W=a\npsql <<'EOF'\n-- $W\nEOF", "")[0]["script"], "-- $W\n");
}

#[test]
fn a_bteq_wrapper_takes_variables_from_a_sourced_file_and_discloses_no_password() {
    let script = BTEQ_LOAD.replace("td/me,hunter2", "$HOST/$U,$P").replace("/data/parts.txt", "$DIR/$NAME.txt");
    let directory = TestDirectory::with_files(&[
        ("schema.sql", TERADATA_SCHEMA),
        ("env", "export NAME=parts P=swordfish\n"),
        ("nightly", &format!(". ./env\nbteq <<!\n{script}!\nif [ $? -ne 0 ]; then\n  echo failed\n  exit 1\nfi\n")),
        ("parts.txt", "1,nut\n"),
    ]);
    assert_eq!(directory.expect_report("schema.sql nightly", 0)["tables"]["parts"], 1);
    for command in ["init", "run"] {
        assert!(!directory.expect_status(&format!("{command} schema.sql nightly"), 0).contains("swordfish"));
    }
}

#[test]
fn the_error_lists_every_variable_that_a_step_needs() {
    let directory = create_wrapper_job(
        "[ -z \"$1\" ] && exit 2\nDAY=$(date)\npsql -h $HOST <<EOF\nDELETE FROM $T WHERE d = '$DAY';\nEOF",
    );
    assert_contains(&directory.expect_status("validate run.sh", 2), "The variables `1`, `T` and `DAY` have no value.");
}

#[test]
fn logic_that_decides_whether_a_step_runs_is_unchecked() {
    let scripts = [
        "if [ -f flag ]; then psql -f load.sql; fi",
        "grep -q x flag && psql -f load.sql",
        "[ -f flag ] || exit 0; psql -f load.sql",
        "while read name; do psql -f load.sql; done < names",
        "sed s/a/b/ load.sql | psql",
        "sed -i 1d orders.csv; psql -f load.sql",
        "python3 prepare.py",
    ];
    for script in scripts {
        let report = create_wrapper_job(&format!("psql -f schema.sql\n{script}")).expect_report("run.sh", 3);
        assert_eq!(
            (&report["unchecked"][0]["file"], &report["unchecked"][0]["line"]),
            (&json!("run.sh"), &json!(3)),
            "{script}"
        );
    }
}

#[test]
fn stopping_at_an_error_is_unchecked_only_if_a_step_fails() {
    let directory = create_wrapper_job(
        "set -euo pipefail\npsql -f schema.sql\npsql -f load.sql\npsql <<< 'DELETE FROM orders WHERE id = 0;'",
    );
    directory.write("load.sql", format!("\\set ON_ERROR_STOP on\n{LOAD}"));
    directory.expect_status("validate run.sh", 0);
    directory.write("orders.csv", BAD_ORDERS);
    assert_eq!(directory.expect_report("run.sh --max-rejected 2", 3)["unchecked"][0]["line"], 2);
}

#[test]
fn nothing_is_executed() {
    let directory = create_wrapper_job("touch created\necho \"$(touch created)\" > created\npsql -f schema.sql");
    directory.expect_status("validate run.sh", 0);
    assert!(!directory.0.path().join("created").exists());
}

#[test]
fn a_syntax_error_or_endless_work_is_an_error() {
    let cases = [
        ("psql -f schema.sql\nif true; then".into(), "run.sh:4:1: error: Shell syntax error: expected `fi`."),
        ("recurse() { recurse; }; recurse".into(), "nests more than 40 commands"),
        ("( ".repeat(1_000), "at most 40 levels of nesting"),
        (format!("V=x\n{}", "V=$V$V\n".repeat(60)), "too many commands"),
    ];
    for (script, message) in cases {
        assert_contains(&create_wrapper_job(&script).expect_status("validate run.sh", 2), message);
    }
}

#[test]
fn psql_takes_commands_variables_and_standard_input_in_a_loop() {
    let script = "psql --file=schema.sql\nfor file in in/*.csv; do\n  \
        cat $file | psql -c \"\\copy $(basename ${file%_*}) FROM pstdin CSV\"\ndone\n\
        psql -v id=2 <<'EOF'\nDELETE FROM orders WHERE id = :id;\nEOF\n\
        psql -c 'COPY orders FROM STDIN CSV' <<EOF\n4,cog,1\nEOF";
    let directory = create_wrapper_job(script);
    directory.write("in/orders_1.csv", "1,nut,1\n2,bolt,1\n");
    directory.write("in/orders_2.csv", "3,gear,1\n");
    assert_eq!(
        directory.expect_status("table run.sh orders", 0),
        "id,item,price\n1,nut,1.00\n3,gear,1.00\n4,cog,1.00\n"
    );
}

#[test]
fn psql_with_one_transaction_undoes_its_earlier_files() {
    let directory = create_wrapper_job("psql -f schema.sql\npsql -1 -v ON_ERROR_STOP=1 -f load.sql -f more.sql");
    directory.write("more.sql", "DELETE FROM absent;\n");
    let report = directory.expect_report("run.sh", 1);
    assert_eq!((&report["steps"][1]["exit_code"], &report["tables"]["orders"]), (&json!(3), &json!(0)));
}

#[test]
fn pgloader_runs_its_command_file() {
    let directory = create_wrapper_job("psql -f schema.sql\npgloader --quiet orders.load");
    let command = "LOAD CSV FROM 'orders.csv' INTO postgresql://me:swordfish@db/postgres TARGET TABLE orders\n\
        WITH skip header = 1, fields terminated by ',';\n";
    directory.write("orders.load", command);
    assert_eq!(directory.expect_report("run.sh", 0)["tables"]["orders"], 2);
    assert!(!directory.expect_status("run run.sh", 0).contains("swordfish"));
}

#[test]
fn a_password_is_redacted_in_every_argument_of_psql() {
    let script = "X=swordfish\nPGPASSWORD=$X psql postgresql://me:$X@db/postgres -v pw=$X -c \"CREATE ROLE a PASSWORD '$X'\"\n\
        psql -v x=$X <<EOF\nALTER ROLE a PASSWORD :'x';\nEOF";
    let directory = create_wrapper_job(script);
    for arguments in ["init run.sh", "run run.sh", "export run.sh scenario"] {
        let output = directory.expect_status(arguments, 0);
        assert!(output.contains("ROLE") && !output.contains("swordfish"), "{arguments}: {output}");
    }
}

#[test]
fn the_error_of_a_psql_command_is_located_at_its_call() {
    let directory = create_wrapper_job("\npsql -c 'SELECT 1' -c 'DELETE FROM absent'");
    assert_contains(&directory.expect_status("validate run.sh", 1), "run.sh:3:1: error: ");
}

#[test]
fn the_teradata_utilities_read_their_scripts_from_standard_input() {
    let fastload = "LOGON td/me,$P;\nSET RECORD VARTEXT \",\";\nDEFINE a (VARCHAR(9)), b (VARCHAR(9)) FILE = $DIR/parts.txt;\n\
        BEGIN LOADING $T ERRORFILES e1, e2;\nINSERT INTO $T VALUES (:a, :b);\nEND LOADING;\nLOGOFF;\n";
    let multiload = ".LOGTABLE log;\n.LOGON td/me,x;\n.BEGIN IMPORT MLOAD TABLES parts;\n.LAYOUT l;\n.FIELD a * VARCHAR(9);\n\
        .FIELD b * VARCHAR(9);\n.DML LABEL d;\nINSERT INTO parts VALUES (:a, :b);\n\
        .IMPORT INFILE more.txt FORMAT VARTEXT ',' LAYOUT l APPLY d;\n.END MLOAD;\n.LOGOFF;\n";
    let tpump = multiload
        .replace("IMPORT MLOAD TABLES parts", "LOAD SESSIONS 1")
        .replace("MLOAD", "LOAD")
        .replace("more", "last");
    let directory = TestDirectory::with_files(&[
        ("schema.sql", TERADATA_SCHEMA),
        ("run.ksh", &format!("T=parts\nfastload -c UTF8 <<EOF\n{fastload}EOF\nmload < a.txt\ncat b.txt | tpump\n")),
        ("a.txt", multiload),
        ("b.txt", &tpump),
        ("parts.txt", "1,nut\n"),
        ("more.txt", "2,bolt\n"),
        ("last.txt", "3,gear\n"),
    ]);
    let report = directory.expect_report(".", 0);
    let tools = Vec::from_iter(report["steps"].as_array().unwrap().iter().map(|step| step["tool"].as_str().unwrap()));
    assert_eq!((tools, &report["tables"]["parts"]), (vec!["bteq", "fastload", "multiload", "tpump"], &json!(3)));
}

#[test]
fn tbuild_takes_job_variables_from_its_file_and_its_command_line() {
    let job = "DEFINE JOB j (\n  DEFINE SCHEMA s FROM TABLE DELIMITED @LoadTargetTable;\n  \
        APPLY $INSERT @LoadTargetTable TO OPERATOR ($LOAD) SELECT * FROM OPERATOR ($FILE_READER(s));\n);\n";
    let variables = "TargetTdpId = 'td', TargetUserName = 'me', TargetUserPassword = 'swordfish'\n\
        ,LoadTargetTable = 'other'\n,FileReaderFormat = 'Delimited'\n";
    let directory = TestDirectory::with_files(&[
        ("schema.sql", TERADATA_SCHEMA),
        ("run.sh", "tbuild -f job.txt -v vars.txt -u \"LoadTargetTable='parts', FileReaderFileName='$1'\" nightly\n"),
        ("job.txt", job),
        ("vars.txt", variables),
        ("parts.txt", "1|nut\n"),
    ]);
    assert_eq!(directory.expect_report(". --var 1=parts.txt", 0)["tables"]["parts"], 1);
    assert!(!directory.expect_status("init .", 0).contains("swordfish"));
}

#[test]
fn the_option_c_of_bteq_selects_the_session_character_set() {
    let script = "CREATE TABLE t (a VARCHAR(9) CHARACTER SET UNICODE);\n.IMPORT VARTEXT FILE = a.txt\n.REPEAT *\n\
        USING (a VARCHAR(9)) INSERT INTO t VALUES (:a);";
    for (option, expected_status) in [("-c UTF8", 0), ("", 1)] {
        let directory = create_wrapper_job(&format!("bteq {option} <<EOF\n{script}\nEOF"));
        directory.write("a.txt", "Zoë\n");
        directory.expect_status("validate run.sh", expected_status);
    }
}

#[test]
fn a_script_with_one_comma_in_each_line_is_not_data() {
    let script = ".LOGON h/u,p\nCT t (a INT, b INT); -- table\nINS t (1,2); -- row\n";
    let report = TestDirectory::with_files(&[("job.txt", script)]).expect_report("job.txt", 0);
    assert_eq!(report["tables"]["t"], json!(1));
}

#[test]
fn the_fix_for_an_altered_record_matches_its_cause() {
    let script = "CREATE TABLE t (a DECIMAL(5,2));\nSET RECORD VARTEXT '|';\nDEFINE a (VARCHAR(9)) FILE = a.txt;\n\
        BEGIN LOADING t ERRORFILES e1, e2;\nINSERT INTO t VALUES (:a);\nEND LOADING;";
    let directory = create_wrapper_job(&format!("fastload <<EOF\n{script}\nEOF"));
    directory.write("a.txt", "1|x\n1,5\n");
    let output = directory.expect_status("validate run.sh", 1);
    assert_contains(&output, "The load reads 1 field, and drops the rest of the record.");
    assert!(!output.contains("wider"), "{output}");
}

#[test]
fn a_password_variable_is_not_disclosed_where_a_script_echoes_it() {
    let steps = list_steps("TD_PASSWORD=hunter2\nbteq <<EOF\n.REMARK 'using $TD_PASSWORD'\nEOF", "");
    assert_eq!(steps[0]["script"], ".REMARK 'using REDACTED'\n");
}

#[test]
fn a_data_file_is_read_from_the_working_directory_and_is_unchecked_if_that_is_unknown() {
    let directory = create_wrapper_job("psql -f schema.sql\npushd ${1:-absent/}\npsql -f ../load.sql");
    directory.write("load.sql", "\\copy orders FROM orders.csv CSV HEADER\n");
    directory.write("generated/orders.csv", "id,item,price\n1,nut,1\n");
    assert_eq!(directory.expect_report(". --var 1=generated", 0)["tables"]["orders"], 1);
    assert_contains(&directory.expect_status("validate .", 3), "may be orders.csv or generated/orders.csv");
    directory.write("run.sh", "#!/bin/bash\npushd generated\npsql -f ../schema.sql\npopd\npsql -f load.sql\n");
    assert_eq!(directory.expect_report(".", 0)["tables"]["orders"], 2);
}

#[test]
fn a_drop_of_a_missing_database_fails_only_if_no_unknown_condition_guards_it() {
    let validate = |script: &str, status| create_wrapper_job(script).expect_status("validate run.sh", status);
    validate("if psql -l | grep -qw shop; then\n  psql -c 'DROP DATABASE shop'\nfi", 3);
    validate("if [ -f flag ]; then\n  psql -c 'DELETE FROM absent'\nfi", 1);
    let output = validate("\npsql -c 'DROP DATABASE shop'", 1);
    assert_contains(&output, "run.sh:3:1: error: psql exits with code 1: database \"shop\" does not exist");
    assert_contains(&output, "| DROP DATABASE shop");
}
