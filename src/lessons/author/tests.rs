use dryload_scenario::course::{Course, Task};
use dryload_scenario::parse_document;

use super::form::{Form, build_lesson};
use super::keys::parse_numbers;
use crate::grammar::assume_valid;

/// Returns each error of a challenge's form with `fields`, as `field: message`.
fn list_challenge_errors(fields: &[(&str, &str)]) -> Vec<String> {
    let mut form = Form::new("Title");
    let valid_fields = [("kind", "challenge"), ("goal", "Goal"), ("bound 1", "0"), ("setup", "open")];
    form.0.extend(valid_fields.iter().chain(fields).map(|(field, text)| (field.to_string(), text.to_string())));
    let errors = form.build_edits(&form.list_keys(&serde_json::json!({}))).err().unwrap_or_default();
    errors.iter().map(|error| format!("{}: {}", error.field, error.message)).collect()
}

#[test]
fn the_form_of_each_built_in_lesson_builds_that_lesson_again() {
    let sort_editable_keys = |mut task: Task| {
        if let Task::Solve(challenge) = &mut task {
            challenge.editable_keys.sort();
        }
        task
    };
    for lesson in &Course::built_in().lessons {
        assume_valid(&lesson.text);
        let form = Form::from_lesson(lesson);
        let keys = form.list_keys(&parse_document(&lesson.initial_text).unwrap());
        let rebuilt = build_lesson(&lesson.initial_text, &form.build_edits(&keys).unwrap()).unwrap();
        assert_eq!(sort_editable_keys(rebuilt.task), sort_editable_keys(lesson.task.clone()), "{}", lesson.id);
        assert_eq!(parse_document(&rebuilt.initial_text), parse_document(&lesson.initial_text), "{}", lesson.id);
    }
}

#[test]
fn a_comma_separates_choices_unless_it_can_only_group_thousands() {
    assert_eq!(parse_numbers("0,100").unwrap(), [0, 100]);
    assert_eq!(parse_numbers("50,100").unwrap(), [50, 100]);
    assert_eq!(parse_numbers("100,200,300").unwrap(), [100, 200, 300]);
    assert_eq!(parse_numbers("10,1,000").unwrap(), [10, 1_000]);
    assert_eq!(parse_numbers("500, 1,500").unwrap(), [500, 1_500]);
    assert_eq!(parse_numbers("1 x").unwrap_err(), "`x` is not a whole number.");
}

#[test]
fn an_incomplete_or_repeated_condition_is_an_error_at_its_field() {
    assert_eq!(list_challenge_errors(&[]), [""; 0]);
    assert_eq!(
        list_challenge_errors(&[("measure 2", "requests"), ("bound 3", "5"), ("measure 4", "lost"), ("bound 4", "9")]),
        [
            "bound 2: Give this condition a bound, or choose No condition.",
            "bound 3: Choose the measure that this bounds, or clear it.",
            "bound 4: An earlier condition already bounds this measure on this side.",
        ]
    );
}
