//! TPT jobs: their variable files, directories and wildcards.

use serde_json::json;

use crate::*;

const JOB: &str = "DEFINE JOB load_parts (\n  APPLY $INSERT TO OPERATOR ($LOAD ATTR (UserPassword = @Secret1))\n  \
    SELECT * FROM OPERATOR ($FILE_READER);\n);\n";
const VARIABLES: &str = "/* The target */\n LoadTargetTable = 'parts'\n,Secret1 = 'hunter2'\n\
    ,FileReaderDirectoryPath = '/srv/etl/in/'\n,FileReaderFileName = 'parts_*.txt'\n,FileReaderFormat = 'Delimited'\n";

fn create_tpt_job() -> TestDirectory {
    TestDirectory::with_files(&[
        ("schema.sql", TERADATA_SCHEMA),
        ("load.txt", JOB),
        ("jobvars.txt", VARIABLES),
        ("in/parts_1.txt", "1|nut\n"),
        ("in/parts_2.txt", "2|bolt\n3|gear\n"),
        ("old/parts_0.txt", "4|pipe\n"),
    ])
}

#[test]
fn a_variable_file_beside_the_script_names_the_directory_and_the_files() {
    let directory = create_tpt_job();
    for arguments in ["schema.sql load.txt jobvars.txt", "."] {
        assert_eq!(directory.expect_report(arguments, 0)["tables"], json!({ "parts": 3 }), "{arguments}");
    }
    let report = directory.expect_report("schema.sql load.txt jobvars.txt --var FileReaderFileName=parts_2.txt", 0);
    assert_eq!(report["tables"], json!({ "parts": 2 }));
    assert!(!directory.expect_status("init schema.sql load.txt jobvars.txt", 0).contains("hunter2"));
}

#[test]
fn a_missing_variable_or_a_pattern_without_a_match_is_an_error() {
    let directory = create_tpt_job();
    let output = directory.expect_status("validate schema.sql load.txt", 2);
    assert_contains(&output, "`LoadTargetTable`, `FileReaderFileName` and `FileReaderFormat` have no value");
    let output = directory.expect_status("validate schema.sql load.txt jobvars.txt --var FileReaderFileName=x*", 2);
    assert_contains(&output, "x*");
}

#[test]
fn the_option_u_of_tbuild_overrides_its_variable_file() {
    let directory = create_tpt_job();
    directory.write("run.sh", "#!/bin/sh\ntbuild -f load.txt -v jobvars.txt -u \"FileReaderFileName='parts_1.txt'\"\n");
    assert_eq!(directory.expect_report("schema.sql run.sh", 0)["tables"], json!({ "parts": 1 }));
}
