//! What the scripts of FastLoad, MultiLoad and TPump have in common: redaction, and tolerance of any input.

use dryload_engine::runner::Engine;
use dryload_engine::scenario::GRAMMAR;
use dryload_engine::view::RunView;
use dryload_scenario::{Edit, apply_edits, examples, parse_document, path, redact_for_storage};
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::builder::{KEYED_TABLE, RunExt, ScenarioBuilder, make_proptest_config};

const FASTLOAD_JOB: &str = "SET RECORD VARTEXT;\nDEFINE id (VARCHAR(9)), qty (VARCHAR(9)) FILE = s;\n\
    BEGIN LOADING t ERRORFILES e1, e2;\nINSERT INTO t VALUES (:id, :qty);\nEND LOADING;\n";
const MULTILOAD_JOB: &str = ".LOGTABLE l;\n.BEGIN MLOAD TABLES t;\n.LAYOUT r;\n.FIELD id * VARCHAR(9);\n\
    .FIELD pw * VARCHAR(9) NULLIF pw = '7';\n.DML LABEL i;\nINSERT INTO t VALUES (:id, :pw);\n\
    .IMPORT INFILE s FORMAT VARTEXT LAYOUT r\n  APPLY i WHERE pw = '1';\n.END MLOAD;\n";

#[test]
fn no_credential_is_stored_or_logged_and_the_stored_job_still_runs() {
    let cases = [
        ("fastload", "LOGON host/user,hunter2;"),
        ("fastload", "SESSIONS 4; LOGON host/user,hunter2;"),
        ("fastload", ".LOGON host/user\nhunter2"),
        ("fastload", "LOGON host/user,\"hunter2;x\",'account';"),
        ("fastload", "LOGMECH LDAP;\nLOGDATA user@@hunter2;\nLOGON host/;"),
        ("fastload", "OS curl -u me:hunter2 host;"),
        ("multiload", ".LOGON host/user,hunter2;"),
        ("multiload", ".SET P TO 'hunter2';\n.LOGON host/user,&P;"),
        ("multiload", ".SET L TO 'host/user,hunter2';\n.LOGON &L;"),
        ("multiload", ".SET DB_PASSWORD 'hunter2';"),
        ("multiload", ".SYSTEM 'fetch -p hunter2';"),
    ];
    for (tool, logon) in cases {
        let job = if tool == "fastload" { FASTLOAD_JOB } else { MULTILOAD_JOB };
        let scenario = ScenarioBuilder::new(KEYED_TABLE).text("1|1\n").script(tool, &format!("{logon}\n{job}"));
        let stored = redact_for_storage(GRAMMAR, &scenario.toml);
        assert!(!stored.contains("hunter2"), "{stored}");
        assert!(stored.contains(job), "{stored}");
        assert!(!scenario.run().get_log().contains("hunter2"), "{logon}");
        assert_eq!(ScenarioBuilder::from_toml(stored).run().get_rows("t"), ["1,1"], "{logon}");
    }
}

#[test]
fn a_script_that_includes_itself_is_an_error() {
    let scenario = ScenarioBuilder::new(KEYED_TABLE).text(".RUN FILE s;").script("tpump", ".RUN FILE s;");
    assert!(scenario.expect_error().message.contains("may nest 16 deep"));
}

proptest! {
    #![proptest_config(make_proptest_config(300))]

    #[test]
    fn an_edited_script_gives_a_result_or_an_error(
        name in select(&["fastload-error-tables", "multiload-apply"][..]),
        edits in prop::collection::vec((any::<Index>(), 0..4_usize, select(&["", "", ";", "'", "(", ")", "/*", "&x", "0", "é", "\n.", "*"][..])), 1..4),
    ) {
        let text = examples::find_by_name(name).unwrap().build_scenario();
        let script = parse_document(&text).unwrap()["step"][0]["script"].take();
        let mut words = Vec::from_iter(script.as_str().unwrap().split_inclusive([' ', '\n']));
        for (index, removed_count, inserted) in edits {
            let start = index.index(words.len());
            words.splice(start..words.len().min(start + removed_count), [inserted]);
        }
        let text = apply_edits(&text, &[Edit::set(path!["step", 0, "script"], words.concat())]).unwrap();
        match Engine::default().run(&text) {
            Ok(run) => prop_assert!(!RunView::at_end(&run).build_summary().steps.is_empty() && !run.get_log().is_empty()),
            Err(error) => prop_assert!(error.path.starts_with(&path!["step"]) || error.missing_file.is_some(), "{error}"),
        }
    }
}
