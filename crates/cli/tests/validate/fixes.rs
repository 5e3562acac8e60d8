//! `dryload export FILE fixes`. Each test copies the archive's files over the job, and validates that.

use std::collections::BTreeMap;
use std::io::{Cursor, Read};

use super::{LOAD, SCHEMA, TestDirectory, assert_contains, create_psql_job};

type Entries = BTreeMap<String, Vec<u8>>;

fn export_fixes(directory: &TestDirectory, options: &[&str]) -> Entries {
    let output = directory.build_command(&[&["export", ".", "fixes"], options].concat()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let mut archive = zip::ZipArchive::new(Cursor::new(output.stdout)).unwrap();
    let entry_count = archive.len();
    let read_entry = |index: usize| {
        let mut entry = archive.by_index(index).unwrap();
        let mut bytes = Vec::new();
        entry.read_to_end(&mut bytes).unwrap();
        (entry.name().unwrap().to_string(), bytes)
    };
    (0..entry_count).map(read_entry).collect()
}

#[track_caller]
fn get_text<'a>(entries: &'a Entries, path: &str) -> &'a str {
    str::from_utf8(entries.get(path).unwrap_or_else(|| panic!("{path} is not in {:?}", entries.keys()))).unwrap()
}

fn apply_fixes(directory: &TestDirectory, entries: &Entries) {
    for (path, bytes) in entries {
        if let Some(path) = path.strip_prefix("fixed/") {
            directory.write(path, bytes);
        }
    }
}

#[test]
fn fixes_of_several_kinds_are_applied_together() {
    let schema = "CREATE TABLE \"Parts\" (id smallint PRIMARY KEY, name varchar(3));\n\
        CREATE TABLE stock (part bigint REFERENCES \"Parts\", shelf varchar(1));\n";
    let load = "\\set ON_ERROR_STOP on\n\\copy \"Parts\" FROM 'parts.csv' CSV HEADER\n\\copy stock FROM 'stock.csv' CSV HEADER\n";
    let directory = TestDirectory::with_files(&[
        ("schema.sql", schema),
        ("load.sql", load),
        ("parts.csv", "id,name\n1,nut\n\n70000,washer\nx,pin\n1,nut\n2,cog\n"),
        ("stock.csv", "part,shelf\n1,a\n70000,bb\n9,c\n"),
    ]);
    let entries = export_fixes(&directory, &[]);
    assert_contains(get_text(&entries, "README.txt"), "With these fixes the load passes. 3 records are set aside");
    assert_eq!(get_text(&entries, "rejects/parts.rejects.csv"), "id,name\nx,pin\n1,nut\n");
    assert_eq!(get_text(&entries, "rejects/stock.rejects.csv"), "part,shelf\n9,c\n");
    assert_contains(
        get_text(&entries, "changes.diff"),
        "+CREATE TABLE \"Parts\" (id BIGINT PRIMARY KEY, name varchar(6));\n",
    );
    assert_eq!(get_text(&entries, "alter.sql").lines().count(), 3);
    assert_contains(get_text(&entries, "alter.sql"), "\"Parts\" ALTER COLUMN \"name\" TYPE VARCHAR(6);");
    apply_fixes(&directory, &entries);
    let report = directory.expect_report(".", 0);
    assert_eq!((&report["tables"]["Parts"], &report["tables"]["stock"]), (&3.into(), &2.into()));
}

#[test]
fn a_fastload_job_gets_its_variable_and_its_column_widened() {
    let script = ".LOGON td/me,hunter2;\nCREATE TABLE parts (id INTEGER, name VARCHAR(4)) UNIQUE PRIMARY INDEX (id);\n\
        SET RECORD VARTEXT \",\";\nRECORD 2;\nDEFINE id (VARCHAR(9)), name (VARCHAR(4)) FILE = parts.txt;\n\
        BEGIN LOADING parts ERRORFILES e1, e2;\nINSERT INTO parts VALUES (:id, :name);\nEND LOADING;\nLOGOFF;\n";
    let directory =
        TestDirectory::with_files(&[("load.fl", script), ("parts.txt", "id,name\n1,nut\n2,washer\nx,pin\n")]);
    let entries = export_fixes(&directory, &[]);
    assert_contains(get_text(&entries, "fixed/load.fl"), "name VARCHAR(6))");
    assert_contains(get_text(&entries, "fixed/load.fl"), "name (VARCHAR(6))");
    assert_eq!(get_text(&entries, "alter.sql"), "ALTER TABLE \"parts\" ADD \"name\" VARCHAR(6);\n");
    assert_eq!(get_text(&entries, "fixed/parts.txt"), "id,name\n1,nut\n2,washer\n");
    assert!(entries.values().all(|bytes| !String::from_utf8_lossy(bytes).contains("hunter2")));
    apply_fixes(&directory, &entries);
    assert_eq!(directory.expect_report(".", 0)["tables"]["parts"], 2);
}

#[test]
fn an_included_script_is_patched_in_its_own_encoding() {
    let directory = TestDirectory::with_files(&[
        ("load.sql", "\\encoding LATIN1\n\\i ddl/schema.sql\n\\copy t FROM 'data/t.csv' CSV\n"),
        ("data/t.csv", "washer\n"),
        ("ddl/schema.sql", ""),
    ]);
    std::fs::write(directory.0.path().join("ddl/schema.sql"), b"-- caf\xE9\nCREATE TABLE t (name varchar(3));\n")
        .unwrap();
    let entries = export_fixes(&directory, &[]);
    assert_eq!(entries["fixed/ddl/schema.sql"], b"-- caf\xE9\nCREATE TABLE t (name varchar(6));\n");
    apply_fixes(&directory, &entries);
    directory.expect_report(".", 0);
}

#[test]
fn a_patched_script_keeps_its_variables() {
    let script = super::BTEQ_LOAD.replace("REPEAT *", "REPEAT * PACK 5").replace("/data", "$DIRECTORY");
    let directory = super::create_bteq_job(&script, "1,nut\nx,bolt\n");
    let entries = export_fixes(&directory, &["--var", "DIRECTORY=/private"]);
    assert_contains(get_text(&entries, "fixed/load.btq"), "FILE = $DIRECTORY/parts.txt");
}

#[test]
fn most_of_a_file_is_never_set_aside() {
    let entries = export_fixes(&create_psql_job("id,item,price\n1,nut,1\nx,bolt,2\ny,pin,3\n"), &[]);
    assert_contains(get_text(&entries, "README.txt"), "After: fail");
    assert_eq!(Vec::from_iter(entries.keys()), ["README.txt", "rejects/orders.rejects.csv"]);
}

#[test]
fn a_job_that_passes_needs_no_fix() {
    let directory =
        TestDirectory::with_files(&[("schema.sql", SCHEMA), ("load.sql", LOAD), ("orders.csv", super::GOOD_ORDERS)]);
    let entries = export_fixes(&directory, &[]);
    assert_eq!(entries.len(), 1);
    assert_contains(get_text(&entries, "README.txt"), "needs no fix");
}

#[test]
fn a_job_without_a_script_gets_one_for_its_cleaned_file() {
    let directory = TestDirectory::with_files(&[
        ("schema.sql", SCHEMA),
        ("orders.csv", "id,item,price\n1,nut,1\n\n2,pin,x\n3,cog,2\n"),
    ]);
    let entries = export_fixes(&directory, &["--tool", "psql"]);
    assert_contains(get_text(&entries, "README.txt"), "passes. 1 record is set aside");
    assert!(!get_text(&entries, "fixed/step-2.psql").contains("dryload export"));
    apply_fixes(&directory, &entries);
    assert_eq!(directory.expect_report("schema.sql step-2.psql --tool psql", 0)["tables"]["orders"], 2);
}

#[test]
fn cleaning_keeps_a_quoted_number_after_a_space() {
    let directory = create_psql_job("");
    directory.write("orders.csv", b"id,item,price\n1,\"nut\", \"7\"\n2,Ren\xE9e,5\n");
    assert!(!directory.expect_status("validate .", 1).contains("stray quote"));
    apply_fixes(&directory, &export_fixes(&directory, &[]));
    assert_eq!(directory.expect_report(".", 0)["tables"]["orders"], 2);
}

#[test]
fn records_that_fail_a_statement_are_set_aside_only_if_it_then_succeeds() {
    let load = "CREATE TABLE s (id text, item text);\n\\copy s FROM s.csv CSV\nINSERT INTO orders SELECT id::int, item FROM s;\n";
    let directory = TestDirectory::with_files(&[
        ("schema.sql", SCHEMA),
        ("load.sql", load),
        ("s.csv", "1,a\nx,b\n2,c\n2,d\n3,e\n"),
    ]);
    let entries = export_fixes(&directory, &[]);
    assert_eq!(get_text(&entries, "rejects/s.rejects.csv"), "x,b\n2,d\n");
    assert_contains(get_text(&entries, "README.txt"), "2 records of s.csv: rejected by a later statement.");
    apply_fixes(&directory, &entries);
    assert_eq!(directory.expect_report(".", 0)["tables"]["orders"], 3);
    directory.write("s.csv", "x,a\ny,b\nz,c\n");
    assert_contains(get_text(&export_fixes(&directory, &[]), "README.txt"), "No fix was found");
}

#[test]
fn errors_that_a_date_format_explains_are_neither_skipped_nor_set_aside() {
    let directory = TestDirectory::with_files(&[
        ("schema.sql", "CREATE TABLE t (qty int, day date);"),
        ("t.csv", "qty,day\nx,01.01.2026\n1,02.01.2026\n2,03.01.2026\n3,04.01.2026\n4,13.01.2026\n"),
    ]);
    let output = directory.expect_status("validate . --tool psql", 1);
    assert!(!output.contains("ON_ERROR"), "{output}");
    assert!(output.find("DD.MM.YYYY").unwrap() < output.find("not a number").unwrap(), "{output}");
    assert_contains(&directory.expect_status("validate . --tool psql --set date_format=DD.MM.YYYY", 1), "ON_ERROR");
    directory.write("load.sql", "\\copy t FROM t.csv CSV HEADER\n");
    assert_contains(get_text(&export_fixes(&directory, &[]), "README.txt"), "After: fail");
}
