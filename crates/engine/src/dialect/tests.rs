use std::fs;
use std::path::{Path, PathBuf};

use regex_lite::Regex;

use super::{Dialect, REGISTRY, ServerFault, detect_dialect, gaussdb, generic, postgresql, teradata, translate};

/// The path and text of every Rust file under `directory`.
fn read_sources(directory: &Path) -> Vec<(PathBuf, String)> {
    let mut sources = Vec::new();
    for entry in fs::read_dir(directory).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            sources.extend(read_sources(&path));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let text = fs::read_to_string(&path).unwrap();
            sources.push((path, text));
        }
    }
    sources
}

fn get_dialect_directory() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src/dialect")
}

#[test]
fn no_code_outside_the_dialects_compares_with_a_named_dialect_or_mode() {
    let name = r"(\w+::DEFINITION|\w+::[A-Z]+_MODE|\bDIALECT\b)";
    let comparison = Regex::new(&format!(r"([!=]=|contains\(|eq\()[\s\w:(&]*{name}|{name}[\w.()]*\s*[!=]=")).unwrap();
    assert!(comparison.is_match("dialect == teradata::DEFINITION.dialect()"));
    assert!(comparison.is_match("SqlMode::new(&teradata::ANSI_MODE) != mode"));
    assert!(comparison.is_match("server.dialect() == DIALECT"));

    let dialect_directory = get_dialect_directory();
    let crates_directory = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    for (path, text) in read_sources(crates_directory) {
        let names_a_dialect = ["::DEFINITION", "_MODE", "DIALECT"].iter().any(|word| text.contains(word));
        if names_a_dialect && !path.starts_with(&dialect_directory) {
            assert_eq!(comparison.find(&text).map(|found| found.as_str()), None, "{path:?} must read a rule instead");
        }
    }
}

#[test]
fn no_definition_inherits_rules_by_struct_update() {
    let struct_update = Regex::new(r"(?m)(^|[{,])\s*\.\.[A-Za-z*]").unwrap();
    assert!(struct_update.is_match("TableRules { allows_short_rows: true, ..postgresql::MODE.tables }"));

    for definition in REGISTRY {
        for (path, text) in read_sources(&get_dialect_directory().join(definition.key)) {
            if text.contains("DialectDefinition") || text.contains("ModeDefinition") {
                assert!(!struct_update.is_match(&text), "{path:?} must state each rule");
            }
        }
    }
}

#[test]
fn each_dialect_has_its_own_key_and_mode() {
    for dialect in Dialect::list_all() {
        let key = serde_json::to_value(dialect).unwrap();
        assert_eq!(serde_json::from_value::<Dialect>(key).unwrap(), dialect);
        let owner_count = Dialect::list_all().filter(|other| other.default_mode() == dialect.default_mode()).count();
        assert_eq!(owner_count, 1, "{dialect:?} shares its mode with another dialect");
    }
}

#[test]
fn deadlock_has_the_code_of_each_server() {
    let get_code = |dialect: Dialect| dialect.format_fault(ServerFault::Deadlock).unwrap().code;
    assert_eq!(get_code(teradata::DEFINITION.dialect()), "2631");
    assert_eq!(get_code(postgresql::DEFINITION.dialect()), "40P01");
    assert_eq!(get_code(gaussdb::DEFINITION.dialect()), "40P01");
    assert_eq!(get_code(generic::DEFINITION.dialect()), "40001");
}

#[test]
fn certain_syntax_outranks_likely_syntax_in_detection() {
    let likely_postgresql = "CREATE TABLE a (note TEXT);";
    let certainly_teradata = "CREATE MULTISET TABLE b (id INTEGER);";
    assert_eq!(detect_dialect("CREATE TABLE c (id INTEGER);"), None);
    assert_eq!(detect_dialect(likely_postgresql), Some(postgresql::DEFINITION.dialect()));
    let mixed = format!("{likely_postgresql} {certainly_teradata} {likely_postgresql}");
    assert_eq!(detect_dialect(&mixed), Some(teradata::DEFINITION.dialect()));
}

#[test]
fn implicit_set_table_is_translated_to_a_unique_constraint() {
    let text = "CREATE TABLE t (a BYTEINT, b INTEGER);";
    let (sql, notes) = translate(text, teradata::DEFINITION.dialect(), postgresql::DEFINITION.dialect()).unwrap();
    assert_eq!(sql, "CREATE TABLE t (\n  a SMALLINT,\n  b INTEGER,\n  UNIQUE (a, b)\n);");
    assert_eq!(
        notes,
        ["BYTEINT became SMALLINT.", "The SET table became one with a UNIQUE constraint on all its columns."]
    );
    assert_eq!(translate(&sql, postgresql::DEFINITION.dialect(), gaussdb::DEFINITION.dialect()), None);
}
