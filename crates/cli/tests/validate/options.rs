//! `--set`, `--var`, `--max-rejected` and `--allow-altered`.

use crate::*;

#[test]
fn max_rejected_bounds_the_missing_records_and_covers_their_exit_code() {
    let directory = create_bteq_job(BTEQ_LOAD, "1,nut\nx,bolt\n3,gear\n4,cog\n");
    for (bound, status) in [("0", 1), ("1", 0), ("24%", 1), ("25%", 0)] {
        directory.expect_status(&format!("validate . --max-rejected {bound}"), status);
    }
    assert_eq!(directory.expect_report(". --max-rejected 1", 0)["verdict"], "fail");
    assert_contains(&directory.expect_status("validate . --max-rejected 101%", 2), "from 0% to 100%");
}

#[test]
fn max_rejected_counts_the_good_records_that_are_lost() {
    let directory = create_psql_job(BAD_ORDERS);
    directory.write("load.sql", format!("BEGIN;\n{LOAD}DELETE FROM orders WHERE id = 0;\nCOMMIT;\n"));
    directory.expect_status("validate . --max-rejected 1", 1);
    assert_contains(
        &directory.expect_status("validate . --max-rejected 2", 0),
        "pass: The options accept 2 missing records.",
    );
}

#[test]
fn max_rejected_covers_no_other_error_and_nothing_unchecked() {
    let parts = "1,nut\nx,bolt\n";
    create_bteq_job(&format!("{BTEQ_LOAD}DELETE FROM absent;\n"), parts)
        .expect_status("validate . --max-rejected 9", 1);
    create_bteq_job(&format!("{BTEQ_LOAD}CALL refresh();\n"), parts).expect_status("validate . --max-rejected 9", 3);
    let directory = create_bteq_job(&format!("{BTEQ_LOAD}.QUIT 7\n"), "1,nut\n");
    assert_contains(
        &directory.expect_status("validate . --max-rejected 9", 1),
        "load.btq: error: BTEQ exits with code 7",
    );
}

#[test]
fn max_rejected_covers_no_exit_code_with_another_cause() {
    for (prefix, suffix, status) in [
        ("", ".QUIT 7\n", 1),
        ("DROP TABLE absent;\n", "", 1),
        (".SET ERRORLEVEL 3807 SEVERITY 0\nDROP TABLE absent;\n", "", 0),
        ("", ".IF ERRORCODE <> 0 THEN .QUIT 7\n", 0),
        ("", ".IF ERRORLEVEL = 0 THEN .GOTO done\n.QUIT 7\n.LABEL done\n", 0),
    ] {
        let script = BTEQ_LOAD.replace(".IMPORT", &format!("{prefix}.IMPORT")) + suffix;
        create_bteq_job(&script, "1,nut\nx,bolt\n").expect_status("validate . --max-rejected 9", status);
    }
    let directory = create_psql_job(BAD_ORDERS);
    directory.write("load.sql", format!("DROP TABLE absent;\n\\set ON_ERROR_STOP on\n{LOAD}"));
    directory.expect_status("validate . --max-rejected 9", 0);
    directory.write("load.sql", format!("{LOAD}\\set ON_ERROR_STOP on\nDROP TABLE absent;\n"));
    assert_contains(&directory.expect_status("validate . --max-rejected 9", 1), "psql exits with code 3");
}

#[test]
fn altered_records_fail_unless_they_are_allowed() {
    let directory = create_bteq_job(BTEQ_LOAD, "1,washer\n");
    assert_contains(&directory.expect_status("validate . --max-rejected 9", 1), "“washer” is stored as “wash”.");
    assert_contains(&directory.expect_status("validate . --allow-altered", 0), "parts.txt:1:3: warning: ");
}

#[test]
fn set_takes_step_and_source_keys() {
    let directory =
        TestDirectory::with_files(&[("schema.sql", TERADATA_SCHEMA), ("parts.csv", "1|nut\n2|bolt\n3|gear\n")]);
    let report = directory.expect_report(". --set header=false --set delimiter=| --set step[2].pack=2", 0);
    assert_eq!((report["tables"]["parts"].as_u64(), report["steps"][1]["requests"].as_u64()), (Some(3), Some(2)));
    assert_contains(&directory.expect_status("validate . --set pakc=2", 2), "Did you mean `pack`?");
    assert_contains(
        &directory.expect_status("validate . --set pack=many", 2),
        "--set pack: This must be a whole number",
    );
}

#[test]
fn variables_come_from_options_or_a_file_and_a_password_reaches_no_output() {
    let script = BTEQ_LOAD.replace("hunter2", "$X").replace("INTO parts", "INTO ${TABLE}");
    let directory = create_bteq_job(&script, "1,nut\n");
    assert_contains(
        &directory.expect_status("validate .", 2),
        "load.btq:4:48: error: The variable `TABLE` has no value.",
    );
    let options = "--var TABLE=parts --var X=swordfish --var DB_PASSWORD=swordfish";
    directory.write("link.txt", directory.expect_status(&format!("link . --with-data {options}"), 0));
    let calls = [
        format!("init . {options}"),
        format!("run . {options}"),
        format!("export . scenario {options}"),
        "init link.txt".into(),
    ];
    for arguments in calls {
        let output = directory.expect_status(&arguments, 0);
        assert!(output.contains("parts") && !output.contains("swordfish"), "{arguments}: {output}");
    }
    directory.expect_status("validate link.txt", 0);
    directory.write("jobvars", "TABLE = 'parts', /* unused */ Other = 'it''s'\n");
    directory.expect_status("validate schema.sql load.btq jobvars", 0);
}
