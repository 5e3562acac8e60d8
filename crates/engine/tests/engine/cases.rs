//! Scenario files that state their expected results in `[expect]`.

use dryload_engine::runner::Engine;

use dryload_engine::session::RunOptions;
use dryload_scenario::examples;

use crate::builder::{ScenarioBuilder, assert_same_run};

fn list_unmet_expectations(name: &str, text: &str) -> Vec<String> {
    let problems = match Engine::default().run(text) {
        Ok(run) if run.has_expectation() => run.list_unmet_expectations(),
        Ok(_) => vec!["[expect] is missing or empty".into()],
        Err(error) => vec![error.to_string()],
    };
    problems.into_iter().map(|problem| format!("{name}: {problem}")).collect()
}

#[test]
fn every_case_meets_its_expectations() {
    let paths: Vec<_> = std::fs::read_dir("tests/cases").unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(paths.len() > 10);
    let problems = paths
        .iter()
        .flat_map(|path| list_unmet_expectations(&path.display().to_string(), &std::fs::read_to_string(path).unwrap()));
    assert_eq!(problems.collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn every_example_meets_its_expectations() {
    let problems = examples::ALL.iter().flat_map(|example| list_unmet_expectations(example.name, example.file_text));
    assert_eq!(problems.collect::<Vec<_>>(), [""; 0]);
    assert_eq!(
        examples::ALL.len(),
        std::fs::read_dir("../scenario/scenarios").unwrap().count(),
        "an example is not listed"
    );
    assert!(examples::ALL.iter().all(|example| example.is_unchanged(&example.build_scenario())));
}

#[test]
fn fast_paths_change_nothing_in_any_case_or_example() {
    let files = ["tests/cases", "../scenario/scenarios"]
        .into_iter()
        .flat_map(|directory| std::fs::read_dir(directory).unwrap());
    for path in files.map(|entry| entry.unwrap().path()).filter(|path| !path.ends_with("million.toml")) {
        let scenario = ScenarioBuilder::from_toml(std::fs::read_to_string(&path).unwrap());
        assert_same_run(
            &scenario.run(),
            &scenario.run_with(RunOptions { disable_fast_paths: true, ..RunOptions::default() }),
        );
    }
}

#[test]
fn a_wrong_expectation_is_reported() {
    let expect = "[expect]\ntables = { orders = 9 }\nabsent = ['orders']\nrows.orders = []\nsorces = 1\nstep = [{ log = ['Rejected', 'Starting'] }]";
    let problems = list_unmet_expectations("x", &(examples::ALL[0].build_scenario() + expect));
    assert_eq!(problems.len(), 5, "{problems:#?}");
    assert_eq!(problems[0], "x: tables.orders: expected 9, found 1");
}

#[test]
fn a_case_without_an_expectation_fails() {
    let check_with = |expect: &str| list_unmet_expectations("x", &(examples::ALL[0].build_scenario() + expect));
    for expect in ["", "# [expect]", "[expect]", "[expect]\ntables = {}\nabsent = []\nrows = {}\nstep = [{ log = [] }]"]
    {
        assert_eq!(check_with(expect), ["x: [expect] is missing or empty"], "{expect}");
    }
    assert!(check_with("[expect]\nrows.orders = []")[0].starts_with("x: rows.orders: expected []"));
}
