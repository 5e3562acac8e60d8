//! The results that the editor shows beside a script's statements.

use dryload_engine::runner::Engine;
use dryload_engine::view::RunView;
use dryload_protocol::view::LogLevel::{self, Error, Plain, Success, Warning};

use crate::builder::assert_contains;

#[track_caller]
fn assert_marks(tool: &str, script: &str, expected: &[(u32, LogLevel, &str)]) {
    let mut engine = Engine::default();
    engine.register_file("script".into(), script.into());
    engine.register_file("data.txt".into(), "1\nx\n".into());
    let run = engine.run(&format!("format = 1\n[[step]]\ntool = '{tool}'\nscript_file = 'script'")).unwrap();
    let marks = RunView::at_end(&run).list_statement_marks(0, Some("script"));
    let levels = Vec::from_iter(marks.iter().map(|mark| (mark.line, mark.level)));
    assert_eq!(levels, Vec::from_iter(expected.iter().map(|(line, level, _)| (*line, *level))), "{marks:#?}");
    marks.iter().zip(expected).for_each(|(mark, (.., text))| assert_contains(&mark.text, text));
}

#[test]
fn each_psql_statement_has_its_result_at_its_first_line() {
    let script = "CREATE TABLE t (\n  id integer PRIMARY KEY);\nINSERT INTO t VALUES (7);\nINSERT INTO t VALUES (8);\n\
        BEGIN;\n\\copy t FROM 'data.txt'\nDELETE FROM t;\nCOMMIT;\n\\! date\n";
    assert_marks(
        "psql",
        script,
        &[
            (1, Success, "Succeeded"),
            (3, Success, "1 row"),
            (4, Success, "1 row"),
            (5, Success, "Succeeded"),
            (6, Error, "0 stored, 1 bad, 1 good but lost; invalid input syntax"),
            (7, Error, "25P02"),
            (8, Plain, "Rolled back"),
            (9, Warning, "not simulated"),
        ],
    );
}

#[test]
fn a_bteq_import_has_the_counts_of_its_whole_load() {
    let script = "DROP TABLE t;\nCREATE TABLE t (id INTEGER);\n.IMPORT VARTEXT ',' FILE = data.txt\n.REPEAT *\n\
        USING (a VARCHAR(9)) INSERT INTO t VALUES (:a);\n";
    assert_marks("bteq", script, &[(1, Plain, "Expected"), (2, Success, "Succeeded"), (5, Error, "1 stored, 1 bad")]);
}
