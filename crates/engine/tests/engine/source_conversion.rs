//! Switching a source between generated, typed and a file.

use dryload_engine::scenario::convert_source_to_generated;
use dryload_scenario::{apply_edits, examples, parse_document};

use crate::builder::{KEYED_TABLE, RunExt, ScenarioBuilder, assert_contains};

fn convert_to_text(scenario: &ScenarioBuilder, limit: u32) -> (ScenarioBuilder, String) {
    let conversion = scenario.run().convert_source_to_text(0, limit).unwrap();
    (ScenarioBuilder::from_toml(apply_edits(&scenario.toml, &conversion.edits).unwrap()), conversion.notes.join(" "))
}

#[test]
fn typed_records_have_the_same_outcomes_in_every_example() {
    for example in examples::ALL.iter().filter(|example| example.name != "million") {
        let original = ScenarioBuilder::from_toml(example.build_scenario());
        let (typed, notes) = convert_to_text(&original, u32::MAX);
        assert_eq!(typed.run().get_outcomes(), original.run().get_outcomes(), "{}", example.name);
        assert_eq!(
            typed.run().build_report(false).tables,
            original.run().build_report(false).tables,
            "{}",
            example.name
        );
        assert_eq!(notes, "");
    }
}

#[test]
fn already_loaded_records_stay_loaded_and_truncation_is_reported() {
    let generated =
        ScenarioBuilder::new(KEYED_TABLE).generate(9).defect("already_loaded", &[2, 8]).defect("null", &[3]).bteq("");
    let (typed, notes) = convert_to_text(&generated, 4);
    assert_eq!(typed.run().get_error_codes(), generated.run().get_error_codes()[..4]);
    assert_eq!(typed.run().get_outcomes(), "SBBS");
    assert_contains(&notes, "Only the first 4 of 9 records were kept.");
}

#[test]
fn a_defect_with_until_step_is_still_repaired() {
    let defects = "defects = [{ kind = 'bad_number', every = 2, until_step = 1 }]";
    let generated = ScenarioBuilder::new(KEYED_TABLE).generate(9).keys(defects).bteq("").bteq("only = 'rejected'");
    let run = convert_to_text(&generated, 5).0.run();
    assert_eq!(run.get_outcomes(), "SSSSS");
    assert_eq!(run.trace.steps[1].accepted_count, 2);
}

#[test]
fn a_script_still_finds_its_skipped_lines_and_its_layout() {
    let script = ".IMPORT VARTEXT '|' FILE = s, SKIP = 1\n.REPEAT *\nUSING (a VARCHAR(9), b VARCHAR(9)) INSERT INTO t VALUES (:a, :b);";
    let source = ScenarioBuilder::new(KEYED_TABLE).text("title\n1|1\n2|2\n").keys("encoding = 'latin1'");
    let original = source.bteq_script(script);
    assert_eq!(convert_to_text(&original, 9).0.run().get_rows("t"), ["1,1", "2,2"]);
    let conversion = convert_source_to_generated(&parse_document(&original.toml).unwrap(), "s", "t");
    assert_eq!(conversion.notes, ["The source `s` no longer has its typed records or `encoding`."]);
    assert_eq!(
        ScenarioBuilder::from_toml(apply_edits(&original.toml, &conversion.edits).unwrap()).run().get_outcomes(),
        "S".repeat(100)
    );
}
