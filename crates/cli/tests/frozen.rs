//! Scenario files and links as users have stored them. Add to `frozen/`, but never change what is there.
//!
//! Each `NAME.toml` expects its counts. `NAME.txt` has its link, then its ledger, then its table.

use std::process::Command;

use dryload_engine::loaders::LOADERS;

fn run_command(arguments: &[&str]) -> String {
    let output = Command::new(env!("CARGO_BIN_EXE_dryload")).args(arguments).output().unwrap();
    assert!(output.status.success(), "{arguments:?}: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn stored_files_and_links_give_the_same_counts_fates_and_rows() {
    let paths = std::fs::read_dir("tests/frozen").unwrap().map(|entry| entry.unwrap().path());
    let mut all_scenarios = String::new();
    for file in paths.filter(|path| path.extension().unwrap() == "toml") {
        let frozen = std::fs::read_to_string(file.with_extension("txt")).unwrap();
        let (link, expected) = frozen.split_once('\n').unwrap();
        for scenario in [file.to_str().unwrap(), link] {
            run_command(&["check", scenario]);
            assert_eq!(
                run_command(&["ledger", scenario]) + &run_command(&["table", scenario, "t"]),
                expected,
                "{file:?}"
            );
        }
        all_scenarios += &std::fs::read_to_string(file).unwrap();
    }
    for loader in LOADERS.iter().filter(|loader| loader.dialect.is_some()) {
        assert!(
            all_scenarios.contains(&format!("tool = \"{}\"", loader.name)),
            "{} has no frozen scenario",
            loader.name
        );
    }
}
