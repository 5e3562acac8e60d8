//! How a job's files are recognised, found and ordered.

use std::io::{Cursor, Write};

use serde_json::json;

use crate::*;

pub fn compress(text: &str) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

fn build_archive(files: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (path, text) in files {
        archive.start_file(*path, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(text.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

#[test]
fn named_files_run_in_the_order_given_and_those_of_a_directory_are_sorted() {
    let directory = create_psql_job(GOOD_ORDERS);
    assert_eq!(directory.expect_report("schema.sql load.sql", 0)["tables"], json!({ "orders": 2 }));
    assert_eq!(directory.expect_report("load.sql schema.sql", 1)["tables"], json!({ "orders": 0 }));
    directory.write("a_clean_up.sql", "DELETE FROM orders WHERE id = 1;\n");
    directory.write("drop.sql", "DROP TABLE IF EXISTS orders;\n");
    assert_eq!(directory.expect_report(".", 0)["tables"], json!({ "orders": 1 }));
}

#[test]
fn numbered_files_keep_their_order() {
    let directory = TestDirectory::with_files(&[
        ("1_schema.sql", SCHEMA),
        ("2_load.sql", LOAD),
        ("10_extend.sql", "ALTER TABLE orders ADD COLUMN note text;\n"),
        ("orders.csv", GOOD_ORDERS),
    ]);
    assert_eq!(directory.expect_report(".", 0)["tables"]["orders"], 2);
}

#[test]
fn each_file_is_listed_with_its_use() {
    let directory = create_psql_job(GOOD_ORDERS);
    directory.write("README.md", "CREATE TABLE example (a int);\n");
    directory.write("other.csv", "a,b\n1,2\n");
    let expected = "schema.sql  SQL, run by psql\nload.sql    psql script\norders.csv  data for orders\n\
        README.md   not used: not part of a job, by its name\nother.csv   not used: no script reads it\n";
    assert_contains(&directory.expect_status("validate .", 0), expected);
}

#[test]
fn a_script_is_recognised_under_any_name_and_with_a_stray_byte_in_a_comment() {
    let directory = TestDirectory::with_files(&[("tables.txt", TERADATA_SCHEMA), ("parts.txt", "1,nut\n2,bolt\n")]);
    directory.write("nightly.dat", [b"/* N\xE4chtlich */\n", BTEQ_LOAD.as_bytes()].concat());
    assert_eq!(directory.expect_report("tables.txt nightly.dat", 0)["tables"]["parts"], 2);
}

#[test]
fn a_zip_gzip_files_and_standard_input_are_read() {
    let directory = create_psql_job(BAD_ORDERS);
    let archive =
        build_archive(&[("job/load.sql", LOAD), ("job/schema.sql", SCHEMA), ("job/in/orders.csv", GOOD_ORDERS)]);
    directory.write("job.zip", &archive);
    assert_contains(&directory.expect_status("validate job.zip", 0), "job.zip/job/in/orders.csv  data for orders");
    assert_eq!(directory.run_with_input(&["validate", "-"], &archive).0, 0);
    assert_eq!(directory.run_with_input(&["validate", "-", "load.sql"], SCHEMA.as_bytes()).0, 1);
    let (status, stdout, _) = directory.run_with_input(&["validate", "schema.sql", "-"], GOOD_ORDERS.as_bytes());
    assert_eq!(status, 0);
    assert_contains(&stdout, "<stdin>     data for orders");
    directory.write("packed/schema.sql.gz", compress(SCHEMA));
    directory.write("packed/orders.csv.gz", compress(GOOD_ORDERS));
    assert_eq!(directory.expect_report("packed load.sql", 0)["tables"]["orders"], 2);
}

#[test]
fn a_data_argument_wins_over_the_file_beside_the_script_or_stands_in_for_a_missing_one() {
    let directory = create_psql_job(BAD_ORDERS);
    directory.write("new/orders.csv", GOOD_ORDERS);
    directory.expect_status("validate schema.sql load.sql new/orders.csv", 0);
    directory.write("other.sql", LOAD.replace("orders.csv", "tonight.csv"));
    assert_contains(&directory.expect_status("validate schema.sql other.sql", 2), "Cannot find `tonight.csv`");
    assert_contains(
        &directory.expect_status("validate schema.sql other.sql new/orders.csv", 0),
        "in place of tonight.csv",
    );
}

#[test]
fn scripts_in_different_directories_read_their_own_files_of_one_name() {
    let load = "\\copy orders FROM 'data.csv' CSV\n";
    let directory = TestDirectory::with_files(&[
        ("schema.sql", SCHEMA),
        ("east/load.sql", load),
        ("east/data.csv", "1,nut,1\n"),
        ("west/load.sql", load),
        ("west/data.csv", "2,bolt,1\n3,gear,1\n"),
    ]);
    assert_eq!(directory.expect_report(".", 0)["tables"]["orders"], 3);
}

#[test]
fn data_without_a_script_goes_into_the_table_of_its_name_parents_first() {
    let schema = "CREATE TABLE order_items (shop integer, note text);\nCREATE TABLE shops (id integer PRIMARY KEY);\n\
        ALTER TABLE order_items ADD FOREIGN KEY (shop) REFERENCES shops (id);\n";
    let directory = TestDirectory::with_files(&[
        ("schema.sql", schema),
        ("Order-Items_2026-01.csv", "shop,note\n1,a\n1,b\n"),
        ("shops.csv", "id\n1\n"),
        ("extra/more.csv", "id\n7\n"),
    ]);
    assert_eq!(directory.expect_report(".", 0)["tables"], json!({ "order_items": 2, "shops": 1 }));
    assert_contains(&directory.expect_status("validate schema.sql extra/more.csv", 2), "No table is named `more`");
    assert_eq!(directory.expect_report("schema.sql extra/more.csv --set table=shops", 0)["tables"]["shops"], 1);
}

#[test]
fn the_tool_follows_from_the_ddl_unless_that_fits_several_databases() {
    let directory = TestDirectory::with_files(&[
        ("teradata.sql", TERADATA_SCHEMA),
        ("plain.sql", "CREATE TABLE parts (id INTEGER, name VARCHAR(4));\n"),
        ("data.csv", "id,name\n1,nut\n"),
    ]);
    assert_eq!(directory.expect_report("teradata.sql data.csv", 0)["steps"][1]["tool"], "bteq");
    assert_contains(&directory.expect_status("validate plain.sql data.csv", 2), "`--tool psql`");
    for tool in ["psql", "bteq", "pgloader", "gsql"] {
        let report = directory.expect_report(&format!("plain.sql data.csv --tool {tool}"), 0);
        assert_eq!((&report["steps"][1]["tool"], &report["tables"]["parts"]), (&json!(tool), &json!(1)));
    }
}

#[test]
fn init_prints_a_scenario_with_the_same_report() {
    let directory = create_psql_job(BAD_ORDERS);
    directory.write("job.toml", directory.expect_status("init schema.sql load.sql", 0));
    assert_eq!(directory.expect_report("job.toml", 1), directory.expect_report("schema.sql load.sql", 1));
}

#[test]
fn init_notes_what_is_missing_and_refuses_a_syntax_error() {
    let directory = TestDirectory::with_files(&[
        ("load.btq", BTEQ_LOAD),
        ("template.btq", &BTEQ_LOAD.replace("parts.txt", "${NAME}_${DAY}.txt")),
        ("broken.btq", ".LOGON td/me,x\n\nINSERT INTO (;\n"),
    ]);
    assert_contains(&directory.expect_status("init load.btq", 0), "# Missing files: `parts.txt`\n");
    assert_contains(&directory.expect_status("init template.btq", 0), "# Missing variables: `NAME` and `DAY`\n");
    assert_contains(
        &directory.expect_status("validate template.btq", 2),
        "template.btq:2:34: error: The variables `NAME` and `DAY`",
    );
    assert_contains(&directory.expect_status("init broken.btq", 2), "broken.btq:3:13: ");
}

#[test]
fn a_link_is_made_from_files_and_read_from_a_file() {
    let directory = create_psql_job(BAD_ORDERS);
    directory.write("link.txt", directory.expect_status("link schema.sql load.sql --with-data", 0));
    assert_eq!(directory.expect_report("link.txt", 1)["sources"]["orders.csv"]["rejected"], 1);
}

#[test]
fn the_analyses_take_the_files_of_a_job() {
    let directory =
        TestDirectory::with_files(&[("schema.sql", TERADATA_SCHEMA), ("parts.csv", "id,name\n1,nut\n2,bolt\n")]);
    assert_contains(&directory.expect_status("run .", 0), "Table parts: 0 rows before, 2 after");
    assert_eq!(directory.expect_status("table schema.sql parts.csv parts", 0), "id,name\n1,nut\n2,bolt\n");
    assert_eq!(directory.expect_status("sweep . --vary pack=1,2", 0).lines().count(), 3);
    assert_contains(&directory.expect_status("crash-test . --json", 0), "\"safe\": true");
    assert_contains(&directory.expect_status("best . --json", 0), "\"settings\"");
}

#[test]
fn a_path_without_a_job_is_an_error() {
    let directory = TestDirectory::with_files(&[("data/a.csv", "a,b\n1,2\n")]);
    assert_contains(&directory.expect_status("validate data", 2), "No script, SQL or scenario was found.");
    assert_contains(&directory.expect_status("validate absent.sql", 2), "absent.sql: ");
}

#[test]
fn an_included_script_runs_once_and_its_errors_are_located_in_it() {
    let directory = TestDirectory::with_files(&[
        ("main.sql", "\\ir parts/schema.sql\n\\i /srv/job/parts/main.sql\n"),
        ("parts/schema.sql", SCHEMA),
        ("parts/main.sql", &format!("{LOAD}DELETE FROM absent;\n")),
        ("parts/orders.csv", GOOD_ORDERS),
    ]);
    for path in ["main.sql", "."] {
        assert_eq!(directory.expect_report(path, 1)["steps"].as_array().unwrap().len(), 1);
        let output = directory.expect_status(&format!("validate {path}"), 1);
        assert_contains(&output, "orders     2        2       2");
        assert_contains(&output, "parts/main.sql:2:1: error: ");
    }
    directory.write("link.txt", directory.expect_status("link main.sql --with-data", 0));
    assert_eq!(directory.expect_report("link.txt", 1)["tables"]["orders"], 2);
}
