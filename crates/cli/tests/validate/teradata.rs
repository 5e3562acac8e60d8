//! Mistakes in Teradata jobs, and jobs that load one file into several tables.

use serde_json::json;

use crate::*;

const SCHEMA: &str = "CREATE MULTISET TABLE names (id VARCHAR(9), name VARCHAR(9));\n\
CREATE MULTISET TABLE parts (id INTEGER, name VARCHAR(9));\n";
const RECORDS: &str = "1,nut\nx,bolt\n3,gear\n";

fn create_job(files: &[(&str, &str)]) -> TestDirectory {
    TestDirectory::with_files(&[&[("schema.sql", SCHEMA), ("parts.txt", RECORDS)], files].concat())
}

/// A script for `keyword`, which is MLOAD or LOAD, with the labels `n` for `names` and `p` for `parts`.
fn format_support_script(keyword: &str, applies: &str, suffix: &str) -> String {
    let options = if keyword == "MLOAD" { "TABLES names, parts" } else { "SESSIONS 1 ERRORTABLE errors" };
    format!(
        ".LOGTABLE restart_log;\n.LOGON td/me,secret;\n.BEGIN {keyword} {options};\n.LAYOUT fields;\n\
.FIELD id * VARCHAR(9);\n.FIELD name * VARCHAR(9);\n\
.DML LABEL n;\nINSERT INTO names VALUES (:id, :name);\n.DML LABEL p;\nINSERT INTO parts VALUES (:id, :name);\n\
.IMPORT INFILE parts.txt FORMAT VARTEXT ',' NOSTOP LAYOUT fields {applies};\n.END {keyword};\n{suffix}"
    )
}

fn format_fastload_script(table: &str) -> String {
    format!(
        "LOGON td/me,secret;\nSET RECORD VARTEXT \",\";\nDEFINE id (VARCHAR(9)), name (VARCHAR(9)) FILE = parts.txt;\n\
BEGIN LOADING {table} ERRORFILES {table}_et, {table}_uv;\nINSERT INTO {table} VALUES (:id, :name);\nEND LOADING;\n"
    )
}

fn format_bteq_import(table: &str) -> String {
    format!(
        ".IMPORT VARTEXT ',' FILE = parts.txt\n.REPEAT *\nUSING (id VARCHAR(9), name VARCHAR(9)) INSERT INTO {table} VALUES (:id, :name);\n"
    )
}

#[test]
fn file_has_separate_outcomes_for_each_table() {
    let tpt_script = "DEFINE JOB two_tables (\nDEFINE SCHEMA fields (id VARCHAR(9), name VARCHAR(9));\n\
APPLY ('INSERT INTO names VALUES (:id, :name);', 'INSERT INTO parts VALUES (:id, :name);')\n\
TO OPERATOR ($UPDATE ATTR (TargetTable = ['names', 'parts'], LogTable = 'restart_log'))\n\
SELECT * FROM OPERATOR ($FILE_READER(fields) ATTR (FileName = 'parts.txt', Format = 'Delimited', TextDelimiter = ','));\n);\n";
    for scripts in [
        vec![format_support_script("MLOAD", "APPLY n APPLY p", ".LOGOFF;")],
        vec![format_support_script("LOAD", "APPLY n APPLY p", ".LOGOFF;")],
        vec![tpt_script.to_owned()],
        vec![format_fastload_script("names"), format_fastload_script("parts")],
        vec![format_bteq_import("names"), format_bteq_import("parts")],
    ] {
        let directory = create_job(&[]);
        let names = &["first.txt", "second.txt"][..scripts.len()];
        names.iter().zip(&scripts).for_each(|(name, script)| directory.write(name, script));
        let arguments = format!("schema.sql {}", names.join(" "));
        let report = directory.expect_report(&arguments, 1);
        assert_eq!(report["sources"]["parts.txt"]["stored"], 3, "{scripts:?}");
        assert_eq!(report["sources"]["parts.txt#parts"]["rejected"], 1, "{scripts:?}");
        assert_contains(&directory.expect_status(&format!("validate {arguments}"), 1), "parts.txt:2:1: error: parts: ");
        directory.expect_status(&format!("validate {arguments} --max-rejected 1"), 0);
    }
}

#[test]
fn record_for_only_one_table_is_filtered_in_the_other() {
    for keyword in ["MLOAD", "LOAD"] {
        let directory = create_job(&[(
            "load.txt",
            &format_support_script(keyword, "APPLY n WHERE id = 'x' APPLY p WHERE id <> 'x'", ".LOGOFF;"),
        )]);
        let report = directory.expect_report("schema.sql load.txt", 0);
        assert_eq!(
            [&report["sources"]["parts.txt"]["filtered"], &report["sources"]["parts.txt#parts"]["filtered"]],
            [2, 1]
        );
        directory.write("parts.txt", format!("{RECORDS}4,longer than its field\n"));
        let report = directory.expect_report("schema.sql load.txt", 1);
        assert_eq!(
            [&report["sources"]["parts.txt"]["rejected"], &report["sources"]["parts.txt#parts"]["rejected"]],
            [1, 1]
        );
    }
}

#[test]
fn restart_of_a_load_into_two_tables_is_safe() {
    for keyword in ["MLOAD", "LOAD"] {
        // The error table of the rejected record keeps a completed job from running again.
        let script = format_support_script(keyword, "APPLY n APPLY p WHERE id <> '3'", ".LOGOFF;");
        let output = create_job(&[("load.txt", &script)]).expect_status("crash-test schema.sql load.txt", 0);
        assert!(output.starts_with("Safe at all") && !output.contains("lacks"), "{output}");
    }
}

#[test]
fn bteq_requests_that_share_or_skip_an_import_lose_no_record() {
    let request =
        |table: &str| format!("USING (id VARCHAR(9), name VARCHAR(9)) INSERT INTO {table} VALUES (:id, :name);\n");
    for script in [
        format!(".IMPORT VARTEXT ',' FILE = parts.txt\n{}.REPEAT *\n{}", request("parts"), request("names")),
        format!(".GOTO staging\n{}.LABEL staging\n{}", format_bteq_import("parts"), format_bteq_import("names")),
    ] {
        create_job(&[("load.btq", &script)]).expect_status("validate schema.sql load.btq", 0);
    }
}

#[test]
fn max_rejected_covers_only_an_exit_code_that_records_cause() {
    for (suffix, status) in [
        (".LOGOFF 4;", 1),
        (".IF &SYSRC = 0 THEN;\n.LOGOFF 4;\n.ENDIF;", 1),
        (".IF &SYSETCNT2 > 0 THEN;\n.DISPLAY 'errors' TO FILE log.txt;\n.ENDIF;\n.LOGOFF 4;", 1),
        (".IF &SYSETCNT2 > 0 THEN;\n.LOGOFF 4;\n.ENDIF;\n.LOGOFF;", 0),
        (".IF &SYSINSCNT2 < &SYSRCDCNT THEN;\n.LOGOFF 4;\n.ENDIF;\n.LOGOFF;", 0),
        (".LOGOFF &SYSETCNT2;", 0),
    ] {
        let directory =
            create_job(&[("load.txt", &format_support_script("MLOAD", "APPLY n WHERE id = '0' APPLY p", suffix))]);
        directory.expect_status("validate schema.sql load.txt --max-rejected 1", status);
    }
    for (suffix, status) in [
        (".IF ERRORLEVEL <> 0 THEN .REMARK 'errors'\n.QUIT 7\n", 1),
        (".IF ERRORLEVEL = 0 THEN .GOTO done\n.LABEL done\n.QUIT 7\n", 1),
        (".IF ERRORLEVEL <> 0 THEN .QUIT 8\n.QUIT 7\n", 1),
        (".IF ERRORLEVEL <> 0 THEN .GOTO failed\n.QUIT 0\n.LABEL failed\n.QUIT 7\n", 0),
    ] {
        let directory = create_job(&[("load.btq", &(format_bteq_import("parts") + suffix))]);
        directory.expect_status("validate schema.sql load.btq --max-rejected 1", status);
    }
}

#[test]
fn inequality_with_an_exclamation_mark_is_a_syntax_error() {
    let directory = create_job(&[("load.btq", ".LOGON td/me,secret\nDELETE FROM parts WHERE id != 1;\n")]);
    assert_contains(&directory.expect_status("validate schema.sql load.btq", 1), "(3706)");
    directory.write("load.txt", format_support_script("LOAD", "APPLY n WHERE id != '0'", ".LOGOFF;"));
    directory.expect_status("validate schema.sql load.txt", 0);
}

#[test]
fn remark_may_span_lines() {
    let script = ".REMARK 'It''s the first line//\n and the second'\n.LOGON td/me,hunter2\nINSERT INTO parts VALUES (1, 'nut');\n";
    let directory = create_job(&[("load.btq", script)]);
    assert_eq!(directory.expect_report("schema.sql load.btq", 0)["tables"]["parts"], 1);
    assert!(!directory.expect_status("run schema.sql load.btq", 0).contains("hunter2"));
    directory.write("load.btq", ".REMARK 'open\nINSERT INTO parts VALUES (1, 'nut');\n");
    assert_eq!(directory.expect_report("schema.sql load.btq", 0)["tables"]["parts"], 1);
}

#[test]
fn date_is_stored_in_a_text_column_under_its_format_or_the_dateform() {
    for (prefix, expected) in [("", "26/01/31"), ("SET SESSION DATEFORM = ANSIDATE;", "2026-01-31")] {
        let script = format!(
            "CREATE MULTISET TABLE dates (id INTEGER, plain DATE, dotted DATE FORMAT 'DD.MM.YYYY');\n\
CREATE MULTISET TABLE texts (id INTEGER, plain VARCHAR(10) CHECK (plain = '{expected}'), dotted CHAR(10) CHECK (dotted = '31.01.2026'));\n\
{prefix}\nINSERT INTO dates VALUES (1, DATE '2026-01-31', DATE '2026-01-31');\n\
INSERT INTO texts SELECT id, plain, dotted FROM dates;\n\
INSERT INTO texts SELECT id, CAST(plain AS VARCHAR(10)), dotted || '' FROM dates;\n\
INSERT INTO texts (id, plain) VALUES (2, CAST('2026-01-31' AS DATE));\n\
UPDATE texts SET plain = dates.plain WHERE texts.id = dates.id;\n.QUIT\n"
        );
        let directory = TestDirectory::with_files(&[("load.btq", &script)]);
        assert_eq!(directory.expect_report("load.btq", 0)["tables"], json!({ "dates": 1, "texts": 3 }));
    }
    create_job(&[("load.btq", "SET SESSION DATEFORM = ISO;\n.QUIT\n")]).expect_status("validate load.btq", 3);
    for (prefix, expected) in [("", "26/01/31"), (".DATEFORM ANSIDATE;\n", "2026-01-31")] {
        let script = format_support_script("LOAD", "APPLY n", ".LOGOFF;")
            .replace("names VALUES (:id, :name)", "names VALUES (:id, CAST(:name || '-31' AS DATE))");
        let schema = SCHEMA.replacen("name VARCHAR(9)", &format!("name VARCHAR(10) CHECK (name = '{expected}')"), 1);
        let files =
            [("schema.sql", schema.as_str()), ("parts.txt", "1,2026-01\n"), ("load.txt", &format!("{prefix}{script}"))];
        TestDirectory::with_files(&files).expect_status("validate schema.sql load.txt", 0);
    }
}

#[test]
fn headline_counts_rejected_records_beside_a_worse_problem() {
    let output = create_bteq_job(BTEQ_LOAD, "1,washer\nx,bolt\n").expect_status("validate .", 1);
    assert_contains(&output, "with a value altered, and the log does not say so. 1 bad record was rejected.");
}
