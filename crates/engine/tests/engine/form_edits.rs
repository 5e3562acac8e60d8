//! What the page's form does with typed text, renames and an ETL component's destination.

use dryload_engine::runner::Engine;
use dryload_engine::scenario;
use dryload_scenario::text::split_number_list;
use dryload_scenario::{Edit, KeyPath, apply_edits, examples, parse_document, path};
use serde_json::{Value, json};

use crate::builder::{RunExt, assert_contains};

fn get_example(name: &str) -> String {
    examples::find_by_name(name).unwrap().build_scenario()
}

#[test]
fn integer_input_takes_only_thousands_separators() {
    for (text, expected) in [("15", 15), (" 1,000 ", 1_000), ("1 000 000", 1_000_000), ("12_500", 12_500), ("050", 50)]
    {
        assert_eq!(dryload_scenario::parse_integer(text), expected, "{text}");
    }
    for text in ["1,5", "1 5", "1,", ",500", "0,500", "1,0000", "1234,567", "1.000", "end"] {
        assert_eq!(dryload_scenario::parse_integer(text), text);
    }
    assert_eq!(dryload_scenario::parse_integer(" "), Value::Null);
}

#[test]
fn float_input_takes_a_decimal_comma() {
    for (text, expected) in [("1,5", 1.5), ("0,500", 0.5), ("1,000", 1_000.0), ("1,000.5", 1_000.5), (".5", 0.5)] {
        assert_eq!(dryload_scenario::parse_float(text).as_f64(), Some(expected), "{text}");
    }
    for text in ["1,5.5", "1,2,3", "inf", "1 5"] {
        assert_eq!(dryload_scenario::parse_float(text), text);
    }
}

#[test]
fn percentage_input_is_neither_clamped_nor_zeroed() {
    for (text, expected) in [("1,5", 0.015), ("2 %", 0.02), ("100", 1.0), ("", 0.0)] {
        assert_eq!(dryload_scenario::parse_percentage(text), expected, "{text}");
    }
    for text in ["150", "-1", "1,000", "ten"] {
        assert_eq!(dryload_scenario::parse_percentage(text), format!("{text}%"));
    }
}

#[test]
fn number_list_keeps_thousands_together() {
    for (text, expected) in [
        ("1,10,100", vec!["1", "10", "100"]),
        ("100,1,000,10,000", vec!["100", "1000", "10000"]),
        ("500, 1,500, 1,000,000", vec!["500", "1500", "1000000"]),
        ("1,000..10,000/4", vec!["1000..10000/4"]),
        ("0,0.5,end,", vec!["0", "0.5", "end"]),
    ] {
        assert_eq!(split_number_list(text), expected);
    }
}

#[test]
fn name_list_keeps_a_current_name_with_a_comma() {
    let names = dryload_scenario::parse_name_list("a, Amount, EUR,, b ,", &[json!("Amount, EUR")]);
    assert_eq!(names, json!(["a", "Amount, EUR", "b"]));
}

/// A job of two projects, of which the second is simulated.
fn build_simulated_job(first_name: &str, second_name: &str) -> String {
    let build_project = |name, table| json!({ "name": name, "components": [{ "source": table, "table": table }] });
    let projects = json!([build_project(first_name, "customers"), build_project(second_name, "orders")]);
    let edit = Edit::set(path!["step", 0, "group", 0, "project"], projects);
    let text = apply_edits(&get_example("etl-simulation"), &[edit]).unwrap();
    let mut edits = dryload_scenario::start_simulation(&parse_document(&text).unwrap(), &get_project_path(1));
    edits.push(Edit::set(path!["step", 0, "simulation", "actions"], json!(["step", "commit"])));
    apply_edits(&text, &edits).unwrap()
}

fn get_project_path(index: usize) -> KeyPath {
    path!["step", 0, "group", 0, "project", index]
}

fn edit_job(text: &str, edit: Edit) -> dryload_scenario::Result<String> {
    let edited = apply_edits(text, std::slice::from_ref(&edit))?;
    apply_edits(&edited, &dryload_scenario::update_simulation(&parse_document(text)?, &edit, &edited)?)
}

fn count_rows(text: &str, table: &str) -> usize {
    Engine::default().run(text).unwrap().get_rows(table).len()
}

#[test]
fn simulation_stays_on_its_project() {
    let new_project = json!({ "components": [{ "source": "products", "table": "products" }] });
    for (first_name, second_name) in [("a", "b"), ("", ""), ("same", "same")] {
        for edit in [
            Edit::set(get_project_path(1).child("name"), "renamed"),
            Edit::remove(get_project_path(1).child("name")),
            Edit::set(get_project_path(0).child("name"), "renamed"),
            Edit::remove(get_project_path(0)),
            Edit::set(get_project_path(2), new_project.clone()),
        ] {
            let text = edit_job(&build_simulated_job(first_name, second_name), edit).unwrap();
            assert_eq!(["customers", "products", "orders"].map(|table| count_rows(&text, table)), [0, 0, 6], "{text}");
        }
    }
}

#[test]
fn simulation_ends_with_its_project_and_rejects_an_ambiguous_name() {
    let text = build_simulated_job("a", "b");
    assert_eq!(count_rows(&edit_job(&text, Edit::remove(get_project_path(1))).unwrap(), "customers"), 6);
    for (index, name) in [(0, "b"), (1, "a")] {
        let error = edit_job(&text, Edit::set(get_project_path(index).child("name"), name)).unwrap_err();
        assert_contains(&error.message, &format!("cannot both be named `{name}`"));
    }
}

#[test]
fn table_rename_updates_components_generators_and_existing_rows() {
    let edits = [
        Edit::set(path!["source", "old"], json!({ "text": "id,item\n100,nut\n" })),
        Edit::set(path!["existing", "products"], "old"),
        Edit::remove(path!["step", 0, "simulation"]),
    ];
    let text = apply_edits(&get_example("etl-simulation"), &edits).unwrap();
    let previous_names = scenario::list_table_names(&parse_document(&text).unwrap()).unwrap();
    let renamed = text.replace("TABLE products", "TABLE goods");
    let updated = apply_edits(&renamed, &scenario::update_table_references(&previous_names, &renamed)).unwrap();
    assert_eq!(["customers", "goods", "orders"].map(|table| count_rows(&updated, table)), [6, 7, 6]);

    let removed = text.replace("CREATE TABLE products", "-- ");
    let colliding = text.replace("TABLE products", "TABLE orders");
    for text in [removed, colliding] {
        assert_eq!(scenario::update_table_references(&previous_names, &text), []);
    }
}

#[test]
fn component_returns_from_a_text_data_sink_to_its_own_table() {
    let path = get_project_path(0).join(&path!["components", 0]);
    let table_names = ["stock".to_owned(), "staging".to_owned()];
    let switch_destination = |text: &str, previous: &Value| {
        apply_edits(text, &scenario::switch_destination(&parse_document(text).unwrap(), &path, previous, &table_names))
            .unwrap()
    };
    let get_component = |text: &str| path.find_in(&parse_document(text).unwrap()).unwrap().clone();
    let text = get_example("etl-incremental");
    let with_sink = switch_destination(&text, &Value::Null);
    assert_eq!(count_rows(&with_sink, "stock"), 2);
    assert_eq!(get_component(&switch_destination(&with_sink, &Value::Null)), get_component(&text));

    let upsert = apply_edits(&text, &[Edit::set(path.child("operation"), "upsert")]).unwrap();
    let renamed_sink =
        apply_edits(&switch_destination(&upsert, &Value::Null), &[Edit::set(path.child("text_file"), "out")]).unwrap();
    assert_eq!(get_component(&switch_destination(&renamed_sink, &get_component(&upsert))), get_component(&upsert));
    assert_eq!(get_component(&switch_destination(&renamed_sink, &Value::Null))["table"], Value::Null);
}
