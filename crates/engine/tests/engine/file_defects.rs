//! The defects that a loader's reader can tell apart, and the advice on swapped fields.

use dryload_analysis::FileChecker;
use dryload_engine::runner::Run;
use dryload_engine::view::RunView;
use dryload_scenario::apply_edits;

use crate::builder::{RunExt, ScenarioBuilder, assert_contains};

const TABLE: &str = "CREATE TABLE t (id INTEGER NOT NULL PRIMARY KEY, item VARCHAR(30), qty INTEGER);";
const TEXT: &str = "id,item,qty\n1,bolt,10\n2,nut,20\n3,gear,30\n4,cog,40\n";
const LOADS: [(&str, &str); 3] = [("psql", "method = 'copy'"), ("pgloader", ""), ("bteq", "")];

#[test]
fn a_defect_has_the_effect_of_the_same_text_in_the_file() {
    let cases: [(&str, &[u32], &str, &str); 7] = [
        ("blank_line", &[4], "40\n", "40\n\n"),
        ("empty_string", &[2], "20", "\"\""),
        ("stray_quote", &[2], "nut", "nut\""),
        ("stray_quote", &[2, 3], "nut,20\n3,gear", "nut\",20\n3,gear\""),
        ("byte_order_mark", &[3], "3,gear", "\u{FEFF}3,gear"),
        ("swapped_fields", &[2], "nut,20", "20,nut"),
        ("trailing_space", &[2], "nut", "nut "),
    ];
    let observe = |run: Run| (run.get_outcomes(), run.get_rows("t"), run.get_log());
    for (kind, records, original, damaged) in cases {
        for (tool, keys) in LOADS {
            let injected = ScenarioBuilder::new(TABLE).text(TEXT).defect(kind, records).step(tool, keys);
            let typed = ScenarioBuilder::new(TABLE).text(&TEXT.replace(original, damaged)).step(tool, keys);
            assert_eq!(observe(injected.run()), observe(typed.run()), "{kind} with {tool}");
        }
    }
}

#[test]
fn generated_records_are_read_by_the_loaders_own_reader() {
    let run = |kind, records| {
        ScenarioBuilder::new(TABLE).generate(4).defect(kind, records).step("psql", "method = 'copy'").run()
    };
    assert_eq!(run("blank_line", &[4]).get_outcomes(), "CCCCB");
    assert_eq!(run("empty_string", &[2]).get_error_codes()[0], "22P02");
    // HEADER skips the line that the mark is on.
    assert_eq!(run("byte_order_mark", &[1]).get_outcomes(), "SSSS");
}

#[test]
fn a_defect_in_the_file_cannot_be_mended_for_a_later_step() {
    let defects = "defects = [{ kind = 'blank_line', records = [1], until_step = 1 }]";
    let error = ScenarioBuilder::new(TABLE).text(TEXT).keys(defects).bteq("").expect_error();
    assert_contains(&error.message, "no step can mend it");
}

#[test]
fn a_header_in_another_order_than_the_scripts_columns_is_reported() {
    let list_issues = |columns: &str| {
        let script = format!("\\copy t {columns} FROM 's' (FORMAT csv, HEADER)");
        let run = ScenarioBuilder::new(TABLE).text("qty,item,id\n10,bolt,1\n").script("psql", &script).run();
        Vec::from_iter(FileChecker::default().check(&run).issues.into_iter().map(|issue| issue.text))
    };
    assert_contains(&list_issues("")[0], "it loads qty into id and id into qty");
    assert_eq!(list_issues("(qty, item, id)"), [""; 0]);
}

#[test]
fn a_record_after_a_blank_line_is_broken_and_mended_by_its_own_number() {
    let scenario = ScenarioBuilder::new(TABLE).text(TEXT).defect("blank_line", &[1]).step("psql", "method = 'copy'");
    let view = RunView::at_end(&scenario.run()).build_record_view(3).unwrap();
    let fix = view.defect_edits.iter().find(|fix| fix.label == "Quoted empty field").unwrap();
    let damaged = ScenarioBuilder::from_toml(apply_edits(&scenario.toml, &fix.edits).unwrap());
    assert_eq!(damaged.run().get_outcomes(), "CBCBC");
    let repair = RunView::at_end(&damaged.run()).build_record_view(1).unwrap().repair.unwrap();
    assert_eq!(
        ScenarioBuilder::from_toml(apply_edits(&damaged.toml, &repair.edits).unwrap()).run().get_outcomes(),
        "CCBC"
    );
}
