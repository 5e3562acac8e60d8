//! The comparison of a job's records with the same records in another database.

use dryload_analysis::{compare_with_database, list_migration_targets};
use dryload_engine::runner::Engine;
use dryload_protocol::analysis::{MigrationReport, RecordResult};

fn compare(tool: &str, script: &str, data: &str, database: &str) -> MigrationReport {
    let mut engine = Engine::default();
    engine.register_file("script".into(), script.into());
    engine.register_file("data.txt".into(), data.into());
    let run = engine.run(&format!("format = 1\n[[step]]\ntool = '{tool}'\nscript_file = 'script'")).unwrap();
    assert!(list_migration_targets(&run).iter().any(|(key, _)| key == database));
    compare_with_database(&engine, &run, database).unwrap()
}

fn list_examples(report: &MigrationReport) -> Vec<(u32, [Option<&str>; 2])> {
    let examples = report.differences.iter().flat_map(|difference| &difference.examples);
    let mut examples = Vec::from_iter(examples.map(|example| {
        let results = example.results.each_ref().map(|result| match result {
            RecordResult::Accepted(value) => value.as_deref(),
            RecordResult::Rejected => Some("rejected"),
        });
        (example.line, results)
    }));
    examples.sort();
    examples
}

#[test]
fn postgresql_rejects_what_teradata_truncates_and_rounds_a_tie_away_from_zero() {
    let script = "CREATE TABLE t (id INTEGER NOT NULL, name VARCHAR(3), price DECIMAL(4,1)) UNIQUE PRIMARY INDEX (id);\n\
        SET RECORD VARTEXT \"|\";\nDEFINE a (VARCHAR(9)), b (VARCHAR(9)), c (VARCHAR(9)) FILE = data.txt;\n\
        BEGIN LOADING t ERRORFILES e1, e2;\nINSERT INTO t VALUES (:a, :b, :c);\nEND LOADING;\n";
    let report = compare("fastload", script, "1|\"a,|1\n2|washer|1\n3||0.25\nx|pin|1\n", "postgresql");
    assert_eq!((report.compared_count, report.different_count), (4, 2));
    assert_eq!(list_examples(&report), [(2, [Some("was"), Some("rejected")]), (3, [Some("0.2"), Some("0.3")])]);
}

#[test]
fn records_that_are_lost_with_a_failed_copy_are_no_difference() {
    let script = "CREATE TABLE t (id integer PRIMARY KEY, name varchar(3));\n\\copy t FROM 'data.txt' CSV\n";
    let report = compare("psql", script, "1,nut\nx,pin\n2,washer\n3,\n", "teradata");
    assert_eq!(report.compared_count, 4);
    assert_eq!(list_examples(&report), [(3, [Some("rejected"), Some("was")])]);
}

#[test]
fn the_keys_that_a_dump_adds_after_its_data_are_translated() {
    let script = "CREATE TABLE public.t (id integer, code text);\nCOPY public.t FROM stdin;\n1\t\\N\n2\t\\N\n\\.\n\
        ALTER TABLE public.t ADD UNIQUE (code);\n";
    let report = compare("psql", script, "", "teradata");
    assert_eq!(list_examples(&report), [(4, [None, Some("rejected")])]);
}

#[test]
fn gaussdb_counts_a_length_in_bytes() {
    let script = "CREATE TABLE t (id integer, name varchar(4));\n\\copy t FROM 'data.txt' CSV\n";
    let report = compare("psql", script, "1,café\n2,cafe\n", "gaussdb");
    assert_eq!((report.compared_count, list_examples(&report)), (2, vec![(1, [Some("café"), Some("rejected")])]));
}
