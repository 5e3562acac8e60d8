//! The DataConnector producer and its schemas.

use super::*;

fn run_reader(text: &str, attributes: &str) -> Run {
    run_reader_with_setup("CREATE TABLE t (id INTEGER, qty VARCHAR(9));", text, attributes)
}

fn run_reader_with_setup(setup: &str, text: &str, attributes: &str) -> Run {
    let query = format!("SELECT * FROM OPERATOR ($FILE_READER (r) ATTR ({attributes}))");
    let job = format_job(&format!("APPLY {INSERT} TO OPERATOR ({LOAD}) {query};"));
    ScenarioBuilder::new(setup).text(text).script("tpt", &job).run()
}

#[test]
fn a_check_of_two_columns_sees_the_truncated_value_of_each_record() {
    let setup = "CREATE TABLE t (id INTEGER, qty VARCHAR(9), CHECK (id > 1 OR qty <> 'bcde'));";
    let run = run_reader_with_setup(setup, "2|bcdefg\n1|bcdefg\n3|bcdefg\n", "TruncateColumnData = 'Yes'");
    assert_eq!(run.get_rows("t"), ["2,bcde", "3,bcde"]);
}

#[test]
fn a_malformed_record_ends_the_job_unless_an_attribute_admits_or_diverts_it() {
    let cases = [
        ("2", "AcceptMissingColumns = 'Y'", "2,"),
        ("2|b|c", "AcceptExcessColumns = 'YesWithoutLog'", "2,b"),
        ("2|bcdefg", "TruncateColumnData = 'Yes'", "2,bcde"),
    ];
    for (record, attribute, expected_row) in cases {
        let text = format!("1|a\n{record}\n3|c\n");
        let stopped = run_reader(&text, "");
        assert_eq!((stopped.get_exit_codes(), stopped.get_rows("t").len()), (vec![12], 0), "{record}");
        assert_contains(&stopped.get_log(), "Job step MAIN_STEP terminated (status 12)");
        assert_eq!(run_reader(&text, attribute).get_rows("t"), ["1,a", expected_row, "3,c"]);
        for name in ["RecordErrorFileName", "RowErrFileName"] {
            let diverted = run_reader(&text, &format!("{name} = 'bad.txt'"));
            assert_eq!((diverted.get_exit_codes(), diverted.get_outcomes()), (vec![0], "SBS".into()), "{record}");
            assert_contains(&diverted.get_log(), "TPT19229 1 error rows sent to error file bad.txt");
        }
    }
}

#[test]
fn attributes_set_the_delimiter_quotes_trimming_and_skipped_rows() {
    let cases = [
        ("1\ta\n", "TextDelimiter = 'TAB'", "1,a"),
        ("1\u{1f}a\n", "TextDelimiterHEX = '1F'", "1,a"),
        ("1~|~a\n", "TextDelimiter = '~|~'", "1,a"),
        ("1|a\\|b\n", "EscapeTextDelimiter = '\\'", "1,a|b"),
        ("1|\"a|b\"\n", "QuotedData = 'Optional'", "1,a|b"),
        ("<1>|<a>\n", "QuotedData = 'Y', OpenQuoteMark = '<', CloseQuoteMark = '>'", "1,a"),
        ("1|  a \n", "TrimColumns = 'Both'", "1,a"),
        ("title\nid|qty\n1|a\n", "SkipRows = 2", "1,a"),
    ];
    for (text, attributes, expected_row) in cases {
        let run = run_reader(text, attributes);
        assert_eq!(
            (run.get_rows("t"), get_verdict(&run)),
            (vec![expected_row.to_owned()], "pass".into()),
            "{attributes}"
        );
    }
    assert_eq!(run_reader("1|\"a\"\n", "QuotedData = 'Yes'").get_exit_codes(), [12]);
    assert_eq!(run_reader("1|\"a|b\"\n", "").get_exit_codes(), [12]);
}

#[test]
fn a_wildcard_or_a_file_list_reads_several_files() {
    let run_files = |attributes: &str| {
        let query = format!("SELECT * FROM OPERATOR ($FILE_READER (r) ATTR (DirectoryPath = '/in/', {attributes}))");
        ScenarioBuilder::from_toml(format!(
            "format = 1\nsetup = '''{KEYED_TABLE}'''\nsource.'p2.txt'.text = \"3|3\\n4|4\\n\"\n\
             source.'p1.txt'.text = \"1|1\\n2|2\\n\"\n{}",
            if attributes.contains("FileList") { "source.list.text = \"p2.txt\\n/in/p1.txt\\n\"\n" } else { "" }
        ))
        .script("tpt", &format_job(&format!("APPLY {INSERT} TO OPERATOR ({LOAD}) {query};")))
        .run()
    };
    let run = run_files("FileName = 'p*.txt', SkipRows = 1");
    assert_eq!(run.get_rows("t"), ["2,2", "3,3", "4,4"]);
    assert_contains(&run.get_log(), "$FILE_READER[1]: Total files processed: 2.");
    assert_eq!(run_files("FileName = 'p?.txt', SkipRows = 1, SkipRowsEveryFile = 'Y'").get_rows("t"), ["2,2", "4,4"]);
    assert_eq!(run_files("FileName = 'list', FileList = 'Y', SkipRows = 1").get_rows("t"), ["1,1", "2,2", "4,4"]);
}

#[test]
fn text_records_have_fixed_width_fields() {
    let body =
        format!("DEFINE SCHEMA r (id CHAR(2), qty CHAR(3)); SET SourceFormat = 'Text'; {}", format_apply(INSERT, LOAD));
    assert_eq!(build_job("01005\n02010\n", &body).run().get_rows("t"), ["1,5", "2,10"]);
}

#[test]
fn a_delimited_schema_with_an_integer_is_refused() {
    let run =
        build_job("1|1\n", &format!("DEFINE SCHEMA r (id INTEGER, qty VARCHAR(9)); {}", format_apply(INSERT, LOAD)))
            .run();
    assert_eq!(run.get_exit_codes(), [8]);
    assert_contains(&run.get_log(), "the column id of its schema must be a VARCHAR");
}

#[test]
fn a_schema_is_generated_from_a_table_or_inferred_from_the_target() {
    let variants = [
        "DEFINE SCHEMA g FROM TABLE DELIMITED 't'; APPLY $INSERT TO OPERATOR ($LOAD) SELECT * FROM OPERATOR ($FILE_READER (g));",
        "APPLY $INSERT 't' TO OPERATOR ($UPDATE ()) SELECT * FROM OPERATOR ($FILE_READER (DELIMITED 't'));",
        "apply $insert to operator ($stream [2]) select * from operator ($file_reader);",
        "APPLY 'INS t (:id, :qty)' TO OPERATOR ($INSERTER) SELECT * FROM OPERATOR ($FILE_READER ());",
    ];
    for variant in variants {
        let body = format!("SET TargetTable = 't'; SET SourceAcceptMissingColumns = 'Y'; {variant}");
        let run = build_job("1|-2147483648\n2\n", &body).run();
        assert_eq!(
            (run.get_rows("t"), get_verdict(&run)),
            (vec!["1,-2147483648".into(), "2,".into()], "pass".into()),
            "{variant}"
        );
        assert_eq!(build_job("1|000000000001\n", &body).run().get_exit_codes(), [12], "{variant}");
    }
}

#[test]
fn generated_records_and_defects_fit_a_generated_schema() {
    let job = format_job("APPLY $INSERT 't' TO OPERATOR ($STREAM) SELECT * FROM OPERATOR ($FILE_READER);");
    let run = ScenarioBuilder::new(KEYED_TABLE)
        .keys("generate = { table = 't', records = 4, as_imported = true }")
        .defect("bad_number", &[2])
        .script("tpt", &job)
        .run();
    assert_eq!(run.get_outcomes(), "SBSS");
}

#[test]
fn a_schema_needs_its_table_before_the_job_starts() {
    let load = "STEP b (APPLY $INSERT 'u' TO OPERATOR ($INSERTER) SELECT * FROM OPERATOR ($FILE_READER););";
    let run = build_job("1\n", load).run();
    assert_eq!(run.get_exit_codes(), [8]);
    assert_contains(&run.get_log(), "RDBMS error 3807");
    let run = build_job("1\n", &format!("STEP a (APPLY 'CREATE TABLE u (a INT);' TO OPERATOR ($DDL);); {load}")).run();
    assert_eq!((run.get_rows("u"), get_verdict(&run)), (vec!["1".into()], "inconclusive".into()));
}

#[test]
fn the_character_set_decides_how_bytes_are_read() {
    let job = format_job(&format_apply(INSERT, LOAD));
    let run_job = |header: &str| {
        let setup = "CREATE TABLE t (id INTEGER, qty VARCHAR(9) CHARACTER SET UNICODE);";
        ScenarioBuilder::new(setup).text("1|é\n").script("tpt", &format!("{header}{job}")).run().get_rows("t")
    };
    assert_eq!(run_job("USING CHARACTER SET UTF8\n"), ["1,é"]);
    assert_eq!(run_job("USING CHAR SET UTF-8\n"), ["1,é"]);
    assert_eq!(run_job(""), ["1,Ã©"]);
}

#[test]
fn what_is_not_simulated_is_unchecked() {
    let cases = [
        ("SET SourceFormat = 'Formatted';", "binary format Formatted"),
        ("SET FileReaderAccessModuleName = 'np_axsmod.so';", "access module"),
        ("DEFINE SCHEMA r (id VARCHAR(9), qty JSON(99) AS DEFERRED BY NAME);", "deferred large object"),
        ("DEFINE SCHEMA r (id VARCHAR(9), qty VARDATE(8) FORMATIN ('YYYYMMDD') FORMATOUT ('YYYY-MM-DD'));", "VARDATE"),
        ("DEFINE SCHEMA r FROM SELECT 'SELECT * FROM t;';", "schema from a SELECT"),
        ("DEFINE OPERATOR $FILE_READER TYPE ODBC SCHEMA r ATTRIBUTES (VARCHAR DsnName = 'x');", "ODBC operator"),
        ("SET SourceNullColumns = 'N';", "NullColumns"),
        (
            "STEP a (APPLY TO OPERATOR ($FILE_WRITER ATTR (FileName = '/o/s')) SELECT * FROM OPERATOR ($EXPORT););",
            "which this step reads",
        ),
    ];
    for (statement, expected_reason) in cases {
        let run = build_job("1|1\n", &format!("{statement} STEP b ({});", format_apply(INSERT, LOAD))).run();
        assert_contains(&list_unchecked_reasons(&run), expected_reason);
        assert_eq!((run.get_exit_codes(), get_verdict(&run)), (vec![0], "inconclusive".into()), "{statement}");
    }
}
