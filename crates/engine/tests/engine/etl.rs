//! Each statement of the vendor's page on transactions in Sybase ETL.

use dryload_engine::runner::Run;
use dryload_engine::view::RunView;
use dryload_protocol::view::ComponentStatus::{self, *};
use dryload_protocol::view::Diagram;
use dryload_scenario::{Transactionality, apply_edits, build_migration_edits, parse_document};

use crate::builder::{RunExt, ScenarioBuilder, assert_contains};

const LOAD_A: &str = "{ source = 's', table = 'a' }";
const LOAD_B: &str = "{ source = 's', table = 'b' }";
const FAILING_LOAD: &str = "{ source = 'bad', table = 'c' }";
const PROPAGATE: &str = "propagate_rollback = true";

fn build_job(keys: &str) -> ScenarioBuilder {
    let build_ddl = |name| format!("CREATE TABLE {name} (id INT PRIMARY KEY, qty INT);");
    ScenarioBuilder::new(&["a", "b", "c"].map(build_ddl).concat())
        .text("id,qty\n1,1\n2,2\n3,3\n")
        .keys("[source.bad]")
        .text("id,qty\n1,1\n2,x\n3,3\n")
        .keys(&format!("[[step]]; tool = 'sybase_etl'; {keys}"))
}

impl ScenarioBuilder {
    fn group(self, keys: &str) -> Self {
        self.keys(&format!("[[step.group]]; {keys}"))
    }

    fn project(self, keys: &str, components: &[&str]) -> Self {
        Self::from_toml(format!(
            "{}components = [{}]\n",
            self.keys(&format!("[[step.group.project]]; {keys}")).toml,
            components.join(", ")
        ))
    }
}

fn count_rows(run: &Run) -> [usize; 3] {
    ["a", "b", "c"].map(|table| run.get_rows(table).len())
}

fn get_component_statuses(run: &Run) -> Vec<ComponentStatus> {
    let Some((_, Diagram::Job(statuses))) = RunView::at_end(run).build_diagram(0) else {
        panic!("a job has a diagram")
    };
    statuses
}

#[test]
fn rollback_propagates_to_the_configured_level() {
    let run_job = |job_keys: &str, group_keys: &str, project_keys: &str| {
        let scenario = build_job(job_keys).group("").project("", &[LOAD_A]).group(group_keys).project("", &[LOAD_B]);
        count_rows(
            &scenario
                .project(
                    project_keys,
                    &["{ source = 's', table = 'c' }", "{ source = 'bad', text_file = 'f', pre_sql = 'DROP TABLE x' }"],
                )
                .run(),
        )
    };
    assert_eq!(run_job("", "", ""), [3, 3, 3]);
    assert_eq!(run_job("", "", PROPAGATE), [3, 3, 0]);
    assert_eq!(run_job("", PROPAGATE, ""), [3, 0, 0]);
    assert_eq!(run_job(PROPAGATE, "", ""), [0, 0, 0]);
}

#[test]
fn a_whole_job_is_one_distributed_commit() {
    let count_commits = |keys: &str| {
        build_job(keys).group("").project("", &[LOAD_A]).project("", &[LOAD_B]).run().trace.steps[0].commit_count
    };
    assert_eq!(count_commits(PROPAGATE), 1);
    assert_eq!(count_commits(""), 2);
}

#[test]
fn both_kinds_of_group_commit_intermediate_work() {
    for kind in ["multi_project", "synchronizer"] {
        let run = build_job(PROPAGATE)
            .group(&format!("kind = '{kind}'; commit_intermediate_work = true"))
            .project("", &[LOAD_A])
            .group("")
            .project("", &[LOAD_B, FAILING_LOAD])
            .run();
        assert_eq!(count_rows(&run), [3, 0, 0]);
        assert_eq!(get_component_statuses(&run), [Committed, Undone, Failed]);
        assert_eq!(run.get_exit_codes(), [1]);
    }
}

#[test]
fn a_failure_that_is_not_critical_undoes_only_its_project() {
    let run = build_job(PROPAGATE)
        .group("")
        .project("critical = false", &[LOAD_B, FAILING_LOAD])
        .group("")
        .project("", &[LOAD_A])
        .run();
    assert_eq!(count_rows(&run), [3, 0, 0]);
    assert_eq!(run.get_exit_codes(), [0]);
}

#[test]
fn continuing_on_write_errors_rejects_only_the_record() {
    for component in [FAILING_LOAD, "{ source = 'bad', table = 'c', load_table = true }"] {
        let run = build_job("").group("").project("continue_on_write_errors = true", &[component]).run();
        assert_eq!(count_rows(&run), [0, 0, 2]);
        assert_eq!(run.trace.steps[0].rejected_count(), 1);
        assert_eq!(run.get_exit_codes(), [0]);
    }
}

#[test]
fn transactionality_can_be_switched_off_at_each_level() {
    let non_transactional = "transactional = false";
    assert_eq!(
        count_rows(
            &build_job(&format!("{PROPAGATE}; {non_transactional}"))
                .group("")
                .project("", &[LOAD_A, FAILING_LOAD])
                .run()
        ),
        [3, 0, 1]
    );
    assert_eq!(
        count_rows(
            &build_job(PROPAGATE).group("").project("", &[LOAD_A]).project(non_transactional, &[FAILING_LOAD]).run()
        ),
        [0, 0, 1]
    );
    assert_eq!(
        count_rows(
            &build_job(PROPAGATE)
                .group("")
                .project("", &["{ source = 's', table = 'a', transactional = false }", FAILING_LOAD])
                .run()
        ),
        [3, 0, 0]
    );
}

#[test]
fn deletes_and_load_table_are_part_of_the_transaction() {
    let changes =
        ["{ source = 's', table = 'a', operation = 'delete' }", "{ source = 's', table = 'b', load_table = true }"];
    let scenario = build_job("").group("").project("", &[LOAD_A]);
    assert_eq!(count_rows(&scenario.clone().project(PROPAGATE, &changes).run()), [0, 3, 0]);
    assert_eq!(count_rows(&scenario.project(PROPAGATE, &[changes[0], changes[1], FAILING_LOAD]).run()), [3, 0, 0]);
}

#[test]
fn an_incremental_load_through_a_staging_table_is_all_or_nothing() {
    let run_job = |last_statement: &str| {
        let merge_sql = format!(
            "DELETE FROM a WHERE id IN (SELECT id FROM b); INSERT INTO a SELECT * FROM b; DELETE FROM b; {last_statement}"
        );
        let component = format!("{{ source = 's', table = 'b', post_sql = '{merge_sql}' }}");
        let earlier = "{ source = 's', text_file = 'f', pre_sql = 'INSERT INTO a VALUES (1, 9), (7, 7)' }";
        let run = build_job("").group("").project("", &[earlier]).project(PROPAGATE, &[&component]).run();
        assert_eq!(run.get_rows("b").len(), 0);
        assert_eq!(run.get_outcome_counts(0).removed, 0);
        run.get_rows("a")
    };
    assert_eq!(run_job(""), ["1,1", "2,2", "3,3", "7,7"]);
    assert_eq!(run_job("INSERT INTO a VALUES (7, 7)"), ["1,9", "7,7"]);
}

#[test]
fn the_sql_of_sources_and_targets_runs_in_order_and_is_rolled_back() {
    let build_insert_key = |key: &str, id: u32| format!("{key} = 'INSERT INTO b VALUES ({id}, 0)'");
    let sql_keys = [
        build_insert_key("post_sql", 4),
        build_insert_key("source_post_sql", 3),
        build_insert_key("pre_sql", 2),
        build_insert_key("source_pre_sql", 1),
    ]
    .join(", ");
    let component = format!("{{ source = 's', table = 'a', {sql_keys} }}");
    let run = build_job("").group("").project(PROPAGATE, &[&component]).run();
    assert_eq!(run.format_table_csv("b").unwrap().skip(1).collect::<Vec<_>>(), ["1,0", "2,0", "3,0", "4,0"]);
    assert_eq!(
        count_rows(&build_job(PROPAGATE).group("").project("", &[&component]).project("", &[FAILING_LOAD]).run()),
        [0, 0, 0]
    );
    // Post-SQL does not run after a failure.
    assert_eq!(count_rows(&build_job("").group("").project("", &[&component, FAILING_LOAD]).run()), [3, 2, 0]);
}

#[test]
fn ddl_commits_only_its_own_connection() {
    let ddl = "{ source = 'bad', table = 'c', pre_sql = 'CREATE TABLE x (n INT)' }";
    assert_eq!(count_rows(&build_job("").group("").project(PROPAGATE, &[LOAD_A, ddl]).run()), [0, 0, 0]);
    let shared =
        build_job("").group("").project(&format!("{PROPAGATE}; shared_connection = true"), &[LOAD_A, ddl]).run();
    assert_eq!(count_rows(&shared), [3, 0, 0]);
    assert_eq!(get_component_statuses(&shared), [Committed, Failed]);
}

#[test]
fn two_connections_that_write_one_table_would_hang() {
    let second_writer = "{ source = 's', table = 'a', operation = 'upsert' }";
    let hung = build_job("").group("").project(PROPAGATE, &[LOAD_A, second_writer]).run();
    assert_eq!(count_rows(&hung), [0, 0, 0]);
    assert_eq!(get_component_statuses(&hung), [Undone, Hung]);
    assert_eq!(hung.get_exit_codes(), [1]);
    assert_contains(&hung.get_log(), "would hang");
    for keys in ["", "propagate_rollback = true; shared_connection = true"] {
        assert_eq!(
            build_job("").group("").project(keys, &[LOAD_A, second_writer]).run().get_exit_codes(),
            [0],
            "{keys}"
        );
    }
}

#[test]
fn stopping_or_killing_a_job_rolls_back_uncommitted_work() {
    for (kind, exit_code) in [("stop", 1), ("kill", 137)] {
        let run_job = |keys: &str| {
            let scenario =
                build_job(&format!("{keys}; faults = [{{ kind = '{kind}', source = 'bad', after_record = 1 }}]"));
            let run =
                scenario.group("").project("", &[LOAD_A]).project("", &[FAILING_LOAD]).project("", &[LOAD_B]).run();
            assert_eq!(run.get_exit_codes(), [exit_code]);
            count_rows(&run)
        };
        assert_eq!(run_job(PROPAGATE), [0, 0, 0]);
        assert_eq!(run_job(""), [3, 0, 0]);
    }
}

#[test]
fn a_simulation_commits_and_rolls_back_manually() {
    // The actions, the row counts, the exit code, and whether the simulation is left open.
    let cases = [
        ("step commit step roll_back end_as_success", [3, 0, 0], 0, false),
        ("step roll_back step end_as_success", [0, 3, 0], 0, false),
        ("step step end_as_failure", [0, 0, 0], 1, false),
        ("step step reset step end_as_success", [3, 0, 0], 0, false),
        ("step commit step", [3, 0, 0], 0, true),
    ];
    for (actions, row_counts, exit_code, is_left_open) in cases {
        let actions: Vec<&str> = actions.split(' ').collect();
        let run = build_job(&format!("simulation = {{ project = 'p', actions = {actions:?} }}"))
            .group("")
            .project("name = 'p'", &[LOAD_A, LOAD_B])
            .run();
        assert_eq!(count_rows(&run), row_counts, "{actions:?}");
        assert_eq!(run.get_exit_codes(), [exit_code], "{actions:?}");
        assert_eq!(run.get_default_cursor().is_some(), is_left_open, "{actions:?}");
    }
}

#[test]
fn the_wizard_sets_transactionality_for_every_project() {
    let run_job = |choice| {
        let text = build_job("").group("").project("", &[LOAD_A]).toml.replace("[source.bad]", "[source.c]");
        let edits = build_migration_edits(&parse_document(&text).unwrap(), 0, &["a".into(), "c".into()], choice);
        count_rows(&ScenarioBuilder::from_toml(apply_edits(&text, &edits).unwrap()).run())
    };
    assert_eq!(
        [Transactionality::WholeJob, Transactionality::EachProject, Transactionality::None].map(run_job),
        [[0, 0, 0], [10, 0, 0], [10, 0, 1]]
    );
}

#[test]
fn log_levels_do_not_depend_on_table_or_project_names() {
    let project = "{ name = 'failed stopped', components = [{ source = 's', table = 'exchange_rates' }] }";
    let source = "text = \"id\\n1\\n\"";
    let step = format!("[[step]]; tool = 'sybase_etl'; group = [{{ project = [{project}] }}]");
    let run = ScenarioBuilder::new("CREATE TABLE exchange_rates (id INTEGER);").keys(source).keys(&step).run();
    let lines = run.format_log_lines(0..u32::MAX);
    assert!(lines.iter().any(|line| line.text == "  s to exchange_rates"));
    assert_eq!(lines.iter().find(|line| line.level == dryload_protocol::view::LogLevel::Error), None);
}

#[test]
fn ddl_on_any_kind_of_object_commits_the_open_work() {
    for (statement, expected_row_count) in [
        ("CREATE VIEW v AS SELECT * FROM t", 1),
        ("GRANT SELECT ON t TO reader", 1),
        ("TRUNCATE TABLE u", 1),
        ("DELETE FROM u", 0),
    ] {
        let pre_sql = format!("INSERT INTO t VALUES (-1); {statement}");
        let toml = format!(
            "format = 1\nsetup = 'CREATE TABLE t (id INT CHECK (id < 0)); CREATE TABLE u (id INT)'\n\
             [source.s]\ntext = \"id\\n1\\n\"\n[[step]]\ntool = 'sybase_etl'\n[[step.group]]\n[[step.group.project]]\n\
             components = [{{ source = 's', table = 't', pre_sql = '{pre_sql}' }}]"
        );
        assert_eq!(ScenarioBuilder::from_toml(toml).run().get_rows("t").len(), expected_row_count, "{statement}");
    }
}
