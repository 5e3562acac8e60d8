//! Runs each loader against each kind of defect and fault, and tabulates the results.

use dryload_engine::loaders::{LOADERS, LoaderDescriptor};
use dryload_engine::runner::Engine;
use dryload_engine::scenario::convert_loader;
use dryload_protocol::analysis::{Matrix, MatrixCell};
use dryload_scenario::{DefectKind, Edit, FaultKind, apply_edits, path};

use crate::compute_metrics;
use serde_json::json;

const BASE_SCENARIO: &str = "format = 1
setup = '''
CREATE TABLE shops (id INTEGER NOT NULL PRIMARY KEY);
INSERT INTO shops VALUES (1);
CREATE TABLE orders (
  id INTEGER NOT NULL PRIMARY KEY,
  shop INTEGER REFERENCES shops (id),
  item VARCHAR(10) NOT NULL,
  sold DATE,
  qty INTEGER CHECK (qty > 0)
);
'''

[source.orders]
generate = { table = \"orders\", records = 100 }

[[step]]
tool = \"bteq\"
source = \"orders\"
table = \"orders\"
pack = 10
";
const AFFECTED_RECORD: u32 = 45;

pub(super) fn build_loader_scenario(loader: &LoaderDescriptor, title: String, edits: &[Edit]) -> Option<String> {
    let text = apply_edits(BASE_SCENARIO, &convert_loader(BASE_SCENARIO, 0, loader).edits).ok()?;
    apply_edits(&text, &[edits, &[Edit::set(path!["title"], title)]].concat()).ok()
}

pub(super) fn build_defect_edit(kind: DefectKind) -> Edit {
    Edit::set(path!["source", "orders", "defects"], json!([{ "kind": kind, "records": [AFFECTED_RECORD] }]))
}

pub fn build_failure_matrix() -> Matrix {
    let tools = Vec::from_iter(LOADERS.iter().filter(|loader| loader.has_form()));
    let mut engine = Engine::default();
    let defects = DefectKind::ALL.map(|(kind, _)| (kind.label(), build_defect_edit(kind)));
    let faults = FaultKind::COMMON.iter().map(|kind| {
        (
            kind.labels().0,
            Edit::set(path!["step", 0, "faults"], json!([kind.build_entry((AFFECTED_RECORD, AFFECTED_RECORD))])),
        )
    });
    let mut build_cell = |loader: &LoaderDescriptor, failure_label: &str, edit: &Edit| {
        let scenario =
            build_loader_scenario(loader, format!("{}: {failure_label}", loader.label), std::slice::from_ref(edit))?;
        let run = engine.run_without_events(&scenario).ok()?;
        let metrics = compute_metrics(&run);
        let altered = run.get_outcome_counts(0).altered;
        let side_effects = [(metrics.extra_copies, "twice"), (altered, "altered")]
            .into_iter()
            .filter(|(record_count, _)| *record_count > 0);
        let side_effects: String =
            side_effects.map(|(record_count, description)| format!(", {record_count} {description}")).collect();
        let text = format!("{} lost{side_effects} · exit {}", metrics.lost, run.trace.steps[0].exit_code?);
        Some(MatrixCell { text, is_harmful: metrics.lost > 0 || !side_effects.is_empty(), scenario })
    };
    let build_row = |(failure_label, edit): (&str, Edit)| {
        (failure_label.to_owned(), tools.iter().map(|loader| build_cell(loader, failure_label, &edit)).collect())
    };
    let rows = defects.into_iter().chain(faults).map(build_row).collect();
    Matrix { loaders: tools.iter().map(|loader| loader.label.into()).collect(), rows }
}
