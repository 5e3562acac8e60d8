//! Dropping files on a scenario.

use std::collections::BTreeMap;

use dryload_engine::import::{import_files, prepare_scenario_file};
use dryload_engine::job::classify_file;
use dryload_engine::loaders::{LOADERS, LoaderDescriptor};
use dryload_engine::runner::{Engine, Run};
use dryload_engine::scenario::convert_loader;
use dryload_engine::scenario::decode_script;
use dryload_protocol::import::{DroppedFile, FileKind, ImportContext, Purpose};
use dryload_scenario::{Edit, Result, apply_edits, examples, parse_document, path};

use crate::builder::{RunExt, assert_contains};

const SHOPS: &str = "-- Shops\nCREATE TABLE shops (id INTEGER NOT NULL PRIMARY KEY);\nINSERT INTO shops VALUES (1);";
const SALES: &str = "CREATE TABLE sales (id INTEGER, shop INTEGER REFERENCES shops (id)) -- no semicolon";
const SALES_DATA: &str = "id,shop\n1,1\n2,9\n";
const SCRIPT: &str = ".LOGON td/me,hunter2\n.IMPORT VARTEXT ',' FILE = sales.csv, SKIP = 1\n.REPEAT * PACK 2
USING (a VARCHAR(9), b VARCHAR(9)) INSERT INTO sales VALUES (:a, :b);\n";

/// The state that the page keeps: a scenario's text, and the files that it holds until a reload.
pub struct Page {
    pub text: String,
    files: BTreeMap<String, String>,
    purpose: Purpose,
}

impl Page {
    pub fn open(text: &str) -> Self {
        Self { text: text.to_owned(), files: BTreeMap::new(), purpose: Purpose::Any }
    }

    fn open_example() -> Self {
        let mut page = Self::open(&examples::ALL[0].build_scenario());
        page.edit(Edit::set(path!["step", 0, "pack"], 1));
        page
    }

    /// Returns the notice.
    pub fn drop_files(&mut self, files: &[(&str, &str)]) -> String {
        let error = self.try_run().err();
        let context = ImportContext {
            step_index: 0,
            held_files: self.files.keys().cloned().collect(),
            has_error: error.is_some(),
            missing_file: error.and_then(|error| error.missing_file),
            purpose: std::mem::take(&mut self.purpose),
        };
        let read_file = |&(name, text): &(&str, &str)| DroppedFile {
            name: name.to_owned(),
            kind: classify_file(name, text.as_bytes()),
            text: text.to_owned(),
        };
        let import = import_files(&self.text, &Vec::from_iter(files.iter().map(read_file)), &context).unwrap();
        self.text = apply_edits(&self.text, &import.conversion.edits).unwrap();
        self.files.extend(import.supplied_files.into_iter().map(|(index, name)| (name, files[index].1.to_owned())));
        import.conversion.notes.join(" ")
    }

    fn edit(&mut self, edit: Edit) {
        self.text = apply_edits(&self.text, &[edit]).unwrap();
    }

    fn reload(&mut self) {
        self.files.clear();
    }

    fn get_setup(&self) -> String {
        parse_document(&self.text).unwrap()["setup"].as_str().unwrap().to_owned()
    }

    pub fn create_engine(&self) -> Engine {
        let mut engine = Engine::default();
        self.files.iter().for_each(|(name, text)| engine.register_file(name.clone(), text.clone().into()));
        engine
    }

    fn try_run(&self) -> Result<Run> {
        self.create_engine().run(&self.text)
    }

    pub fn run(&self) -> Run {
        self.try_run().unwrap_or_else(|error| panic!("{error}\n{}", self.text))
    }
}

#[test]
fn code_is_recognised_under_any_name_and_in_any_encoding() {
    let wrapper = "#!/bin/ksh\nPW=hunter2\nbteq <<EOF\n.LOGON td/me,$PW\nEOF\n";
    let decimals = "a DECIMAL(10,2),\n".repeat(50);
    let cases = [
        (SCRIPT, FileKind::Script),
        ("/* Nächtlich */\nlogon td/me,hunter2;\nDELETE FROM t;\n", FileKind::Script),
        (".LOGON td/me,hunter2\n.IMPORT VARTEXT ',' FILE=x\n", FileKind::Script),
        (wrapper, FileKind::Script),
        (
            &format!("/* Seed */\n.LOGON td/me,hunter2\n{}", "INSERT INTO t VALUES (1, 2);\n".repeat(200)),
            FileKind::Script,
        ),
        (&format!(".LOGON td/me,hunter2\nCREATE TABLE t (\n{decimals}b INT);"), FileKind::Script),
        (&format!("CREATE TABLE t (\n{decimals}b MONEY);"), FileKind::Sql),
        (SHOPS, FileKind::Sql),
        (SALES, FileKind::Sql),
        ("CREATE TABLE t (\n\tid INTEGER,\n\tprice MONEY,\n\tqty INTEGER,\n\tn INTEGER\n);", FileKind::Sql),
        ("INSERT INTO t VALUES (1, 2);\nINSERT INTO t VALUES (3, 4);\n", FileKind::Sql),
        (examples::ALL[0].file_text, FileKind::Scenario),
        (dryload_scenario::course::BUILT_IN[0].1, FileKind::Scenario),
        (&format!("format = 1\n[[step]]\nscript = '''\n{SCRIPT}'''"), FileKind::Scenario),
    ];
    for (text, expected) in cases {
        let marked = format!("\u{FEFF}{text}");
        let encodings: [Vec<u8>; 5] = [
            text.into(),
            marked.clone().into(),
            text.chars().map(|next| u8::try_from(next).unwrap_or(b'?')).collect(),
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        ];
        for bytes in &encodings {
            for name in ["load.txt", "load", "load.dat", "load.sql"] {
                assert_eq!(classify_file(name, bytes), expected, "{name}: {text}");
            }
        }
        assert_eq!(decode_script(&encodings[3]), (text.to_owned(), false));
    }
    assert_eq!(classify_file("load.csv", SCRIPT.as_bytes()), FileKind::Script);
}

#[test]
fn data_stays_data_whatever_its_name_and_its_first_field() {
    let files = [
        SALES_DATA,
        "id\n1\n2\n",
        "select,from\n1,2\n",
        "begin;end\n1;2\n",
        "format,title\n1,a\n",
        "event,user\n.LOGON td/me,alice\nLOGON failed/denied,bob\n",
        "CREATE TABLE t (a INT),5\nINSERT INTO t VALUES (1),6\n",
        ".import duty,5\n.5,6\n",
        "id,body\n1,\"a\n.LOGON td/me\nCREATE TABLE t (a INT);\"\n2,b\n",
    ];
    for text in files {
        for name in ["a.csv", "a.txt", "a.sql", "a.bteq", "a.toml"] {
            assert_eq!(classify_file(name, text.as_bytes()), FileKind::Data, "{name}: {text}");
        }
    }
}

#[test]
fn the_extension_decides_what_the_content_does_not() {
    assert_eq!(classify_file("a.bteq", SHOPS.as_bytes()), FileKind::Script);
    assert_eq!(classify_file("a.sql", b"CRATE TABEL t (a INT);"), FileKind::Sql);
    assert_eq!(classify_file("a.toml", b"title = 'No format'"), FileKind::Scenario);
}

#[test]
fn files_give_the_same_result_in_any_order_together_or_one_by_one() {
    let files = [("shops.sql", SHOPS), ("sales.sql", SALES), ("night.csv", SALES_DATA)];
    for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
        for batch_size in [1, 3] {
            let mut page = Page::open_example();
            for batch in order.map(|index| files[index]).chunks(batch_size) {
                page.drop_files(batch);
            }
            assert_eq!(page.run().get_error_codes(), ["", "2700"], "{order:?}");
            assert_eq!(Vec::from_iter(page.run().build_report(false).tables.into_keys()), ["sales", "shops"]);
            assert_contains(&page.get_setup(), "-- Shops\n");
        }
    }
}

#[test]
fn the_tables_of_an_example_or_a_lesson_are_replaced_without_notice() {
    let example = examples::ALL[0].build_scenario();
    let translated =
        apply_edits(&example, &convert_loader(&example, 0, LoaderDescriptor::find_by_name("psql").unwrap()).edits)
            .unwrap();
    for text in [&example, &translated, dryload_scenario::course::BUILT_IN[0].1] {
        let mut page = Page::open(text);
        assert_eq!(page.drop_files(&[("shops.sql", SHOPS)]), "");
        assert_eq!(page.get_setup(), SHOPS);
        let mut page = Page::open(text);
        page.drop_files(&[("a.bteq", "CREATE TABLE orders (a INTEGER);")]);
        assert_eq!(page.run().get_exit_codes(), [0]);
    }
}

#[test]
fn a_new_version_replaces_only_its_own_statements() {
    let mut page = Page::open_example();
    let more_shops = "INSERT INTO shops VALUES (9);";
    page.drop_files(&[("sales.sql", SALES), ("shops.sql", SHOPS), ("more.sql", more_shops), ("sales.csv", SALES_DATA)]);
    assert_eq!(page.run().get_outcomes(), "SS");
    let notice = page.drop_files(&[("shops2.sql", &SHOPS.replace("(1)", "(2)"))]);
    assert_eq!(notice, "`shops2.sql` replaced the earlier SQL of `shops`, including any edits.");
    page.drop_files(&[("more.sql", more_shops)]);
    assert_eq!(page.run().get_rows("shops"), ["2", "9"]);
    assert_eq!(page.run().get_outcomes(), "BS");
    page.drop_files(&[("shops.sql", SHOPS)]);
    assert_eq!(page.run().get_rows("shops"), ["1", "9"]);
}

#[test]
fn a_statement_that_a_file_no_longer_has_is_removed() {
    let mut page = Page::open_example();
    page.drop_files(&[("shops.sql", &SHOPS.replace("TABLE", "TABL"))]);
    page.drop_files(&[("shops.sql", &format!("{SHOPS}\nCREATE TRIGGER audit AFTER INSERT ON shops;"))]);
    assert_eq!(page.drop_files(&[("shops.sql", SHOPS)]), "Removed 1 statement that `shops.sql` no longer has.");
    page.drop_files(&[("more.sql", "INSERT INTO shops VALUES (8); INSERT INTO shops VALUES (9);")]);
    page.edit(Edit::set(path!["setup"], page.get_setup().replace("(8)", "(7)")));
    page.drop_files(&[("more.sql", "INSERT INTO shops VALUES (8); INSERT INTO shops VALUES (5);")]);
    assert_eq!(page.get_setup(), format!("{SHOPS}\nINSERT INTO shops VALUES (7);\nINSERT INTO shops VALUES (5);\n"));
}

#[test]
fn keys_that_are_added_by_alter_table_come_before_the_tables_that_need_them() {
    let dump = "DROP TABLE sales;\nCREATE TABLE shops (id INTEGER NOT NULL, best INTEGER);\nCREATE TABLE staff (id INTEGER NOT NULL);
        INSERT INTO shops VALUES (1, NULL);\nALTER TABLE shops ADD PRIMARY KEY (id);\nALTER TABLE staff ADD PRIMARY KEY (id);
        ALTER TABLE shops ADD FOREIGN KEY (best) REFERENCES staff (id);";
    let mut page = Page::open_example();
    page.drop_files(&[("sales.sql", SALES), ("sales.csv", SALES_DATA)]);
    page.drop_files(&[("dump.sql", dump)]);
    assert_eq!(page.run().get_error_codes(), ["", "2700"]);
    assert_eq!(page.run().list_unchecked(), []);
}

#[test]
fn an_unrelated_table_does_not_change_a_valid_load() {
    let mut page = Page::open_example();
    page.drop_files(&[("sales.sql", SALES), ("night.csv", SALES_DATA)]);
    assert_eq!(page.drop_files(&[("log.sql", "CREATE TABLE log (line VARCHAR(9));")]), "");
    assert_eq!(page.run().get_rows("sales").len(), 2);
}

#[test]
fn dropping_the_same_files_after_a_reload_keeps_every_edit() {
    let broken_ddl = SALES.replace("id INTEGER", "id MONEY");
    let files = [("load.txt", SCRIPT), ("sales.sql", &broken_ddl), ("shops.sql", SHOPS), ("sales.csv", SALES_DATA)];
    let mut page = Page::open_example();
    page.drop_files(&files);
    page.edit(Edit::set(path!["setup"], page.get_setup().replace("MONEY", "INTEGER")));
    page.edit(Edit::set(path!["step", 0, "script"], SCRIPT.replace("PACK 2", "PACK 1")));
    page.edit(Edit::set(path!["source", "sales.csv", "encoding"], "windows-1252"));
    let edited = page.text.clone();
    page.reload();
    let notice = page.drop_files(&files);
    assert_eq!(page.text, edited);
    assert_eq!(page.run().get_outcomes(), "SB");
    assert_contains(&notice, "`load.txt` has not changed, so the edits to its script were kept.");
    assert_contains(&notice, "`sales` did not change in `sales.sql`, so your edits were kept.");

    let notice = page.drop_files(&[("load.txt", &SCRIPT.replace("PACK 2", "PACK 3"))]);
    assert_contains(&notice, "`load.txt` replaced 1 step");
    assert_eq!(page.run().get_outcomes(), "CB");
    assert_contains(&page.text, "windows-1252");
}

#[test]
fn no_hash_depends_on_a_password() {
    let get_hashes = |script: &str| {
        let mut page = Page::open_example();
        page.drop_files(&[("load.txt", script)]);
        parse_document(&page.text).unwrap()["imported"].take()
    };
    let sql = format!("CREATE USER etl WITH PASSWORD 'hunter2';\n{SHOPS}");
    assert_eq!(get_hashes(&sql), get_hashes(&sql.replace("hunter2", "swordfish")));
    assert_eq!(get_hashes(SCRIPT), get_hashes(&SCRIPT.replace("hunter2", "swordfish")));
    assert_ne!(get_hashes(SCRIPT), get_hashes(&SCRIPT.replace("PACK 2", "PACK 3")));
}

#[test]
fn reimporting_existing_rows_keeps_the_reader_options() {
    let mut page = Page::open_example();
    page.drop_files(&[("shops.sql", SHOPS), ("sales.sql", SALES), ("sales.csv", SALES_DATA)]);
    page.purpose = Purpose::RowsOf("shops".into());
    page.drop_files(&[("rows.csv", "9\n")]);
    page.edit(Edit::set(path!["source", "existing_shops", "header"], false));
    page.purpose = Purpose::RowsOf("shops".into());
    page.drop_files(&[("rows.csv", "9\n")]);
    assert_eq!(page.run().get_outcomes(), "SS");
}

#[test]
fn replacing_user_data_is_reported() {
    let mut page = Page::open_example();
    assert_eq!(page.drop_files(&[("sales.sql", SALES), ("monday.csv", SALES_DATA)]), "");
    page.edit(Edit::set(path!["source", "orders", "null"], "-"));
    assert_contains(&page.drop_files(&[("tuesday.csv", SALES_DATA)]), "no longer has the file `monday.csv` or `null`.");
}

#[test]
fn a_shell_wrapper_gives_its_here_document_and_a_ddl_script_runs_first() {
    let wrapper = format!("#!/bin/sh\nPW=swordfish\nbteq > log <<-'EOF'\n{SCRIPT}\tEOF\necho done\n");
    let ddl_script = format!(".LOGON td/me,x\n{SHOPS}\n{SALES}\n;");
    let mut page = Page::open_example();
    assert_contains(
        &page.drop_files(&[("load.sh", &wrapper), ("sales.csv", SALES_DATA)]),
        "here-document of `load.sh`",
    );
    assert_eq!(page.drop_files(&[("tables.sql", &ddl_script)]), "");
    assert!(!page.text.contains("swordfish"));
    assert_eq!(page.run().get_outcomes(), "CB");
}

#[test]
fn a_scenario_file_is_opened_again_only_if_it_changed() {
    let file = "format = 1\nsetup_file = 'sql/shops.sql'\n";
    let mut page = Page::open(&prepare_scenario_file("", file).unwrap());
    page.drop_files(&[("shops.sql", SHOPS)]);
    assert_eq!(page.run().get_rows("shops"), ["1"]);
    page.edit(Edit::set(path!["title"], "Edited"));
    assert_eq!(prepare_scenario_file(&page.text, file), None);
    assert_contains(&prepare_scenario_file(&page.text, &format!("{file}notes = 'New'")).unwrap(), "New");
}

#[test]
fn files_named_after_tables_are_loaded_alike_by_every_tool() {
    for tool in LOADERS.iter().filter(|tool| tool.has_form()) {
        let mut page = Page::open_example();
        page.text = apply_edits(&page.text, &convert_loader(&page.text, 0, tool).edits).unwrap();
        let ddl = "CREATE TABLE a (n INTEGER); CREATE TABLE b (m INTEGER);";
        page.drop_files(&[("tables.sql", ddl), ("a.csv", "n\n1\n"), ("b.csv", "m\n2\n")]);
        assert_eq!(page.run().get_rows("a"), ["1"], "{tool:?}");
        assert_eq!(page.run().get_rows("b"), ["2"], "{tool:?}");
    }
}
