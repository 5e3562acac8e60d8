//! The built-in course, and the evaluation of lessons and challenges.

use dryload_analysis::{build_handout, evaluate_lesson, find_lesson_problems};
use dryload_engine::runner::Engine;
use dryload_engine::scenario::GRAMMAR;
use dryload_scenario::course::{BUILT_IN, CURRICULA, Course, Lesson, Task};
use dryload_scenario::{Edit, KeyPath, apply_edits, path};

use crate::builder::{ScenarioBuilder, assert_contains};

fn find_lesson(name: &str) -> &'static Lesson {
    Course::built_in().lessons.iter().find(|lesson| lesson.id == name).unwrap()
}

#[test]
fn stated_answers_match_the_engine_and_challenges_need_their_solutions() {
    assert_eq!(BUILT_IN.len(), std::fs::read_dir("../scenario/lessons").unwrap().count(), "a lesson is not listed");
    for lesson in &Course::built_in().lessons {
        let is_stated = match &lesson.task {
            Task::Predict(task) => {
                task.answer.is_some()
                    && task.changed_answer.is_some_and(|changed_answer| Some(changed_answer) != task.answer)
            }
            Task::Solve(task) => task.target_metrics.len() == usize::from(task.complaint.is_none()),
        };
        assert!(is_stated && lesson.build_changed_text().is_some(), "{}", lesson.id);
        assert_eq!(find_lesson_problems(lesson, &mut Engine::default()).unwrap(), [""; 0], "{}", lesson.id);
    }
}

#[test]
fn each_course_has_three_challenges_and_ends_with_an_incident() {
    for curriculum in CURRICULA {
        let tasks = Vec::from_iter(
            curriculum.list_lesson_indexes().into_iter().map(|index| &Course::built_in().lessons[index].task),
        );
        let challenges = tasks.iter().filter(|task| matches!(task, Task::Solve(task) if task.complaint.is_none()));
        assert!(challenges.count() >= 3, "{}", curriculum.key);
        assert!(matches!(tasks.last(), Some(Task::Solve(task)) if task.complaint.is_some()), "{}", curriculum.key);
        let minutes: u32 = tasks.iter().map(|task| task.get_minutes().unwrap()).sum();
        assert!(minutes == 60 || curriculum.key == "general", "{} takes {minutes} minutes", curriculum.key);
    }
    let is_taught = |index| CURRICULA.iter().any(|curriculum| curriculum.list_lesson_indexes().contains(&index));
    assert!((0..BUILT_IN.len()).all(is_taught));
}

#[test]
fn a_wrong_answer_or_an_already_solved_challenge_is_reported() {
    let list_problems = |text: String| {
        find_lesson_problems(&Lesson::parse(GRAMMAR, &text).unwrap().unwrap(), &mut Engine::default()).unwrap()
    };
    assert_eq!(
        list_problems(find_lesson("pack").text.replace("\nanswer = 80", "\nanswer = 6")),
        ["lesson.answer: expected 6, found 80"]
    );
    assert_eq!(
        list_problems(find_lesson("few-requests").text.replace("requests = 19", "requests = 1000")),
        ["The challenge is solved from the start."]
    );
    assert_contains(
        &Lesson::parse(GRAMMAR, &find_lesson("pack").text.replace("\"stored\"", "\"stord\"")).unwrap_err().message,
        "Did you mean `stored`?",
    );
}

#[test]
fn a_challenge_is_not_solved_by_changing_what_is_locked() {
    let lesson = find_lesson("few-requests");
    let locked_key_edit = apply_edits(
        &lesson.initial_text,
        &[Edit::set(path!["step", 0, "pack"], 1000), Edit::remove(path!["source", "orders", "defects"])],
    )
    .unwrap();
    let status =
        evaluate_lesson(lesson, &mut Engine::default(), &ScenarioBuilder::from_toml(locked_key_edit).run()).unwrap();
    assert!(status.conditions.iter().all(|(_, is_met)| *is_met) && !status.is_solved);
    assert!(lesson.is_locked(&path!["step", 0, "mode"]) && !lesson.is_locked(&path!["step", 0, "pack"]));
}

#[test]
fn a_course_round_trips_and_its_answer_key_is_computed() {
    let course = Course::parse(GRAMMAR, &Course::built_in().to_toml()).unwrap().unwrap();
    assert!(
        course
            .lessons
            .iter()
            .map(|lesson| &lesson.text)
            .eq(Course::built_in().lessons.iter().map(|lesson| &lesson.text))
    );
    let get_answer =
        |name| build_handout(find_lesson(name), &mut Engine::default()).unwrap().questions.pop().unwrap().2;
    assert!(get_answer("pack").starts_with("99. Now BTEQ"));
    assert!(get_answer("few-requests").starts_with("Set Pack to 1,000 and turn Statement independence on."));
}

#[test]
fn a_key_path_may_name_a_source_with_dots() {
    let paths = [
        path!["source", "orders.csv", "defects", 0, "records"],
        path!["source", "a.b.csv", "generate", "records"],
        path!["source", "orders"],
        path!["step", 1, "pack"],
    ];
    paths.iter().for_each(|path| assert_eq!(KeyPath::parse(&path.to_string()), *path));
}

#[test]
fn a_solution_with_the_right_counts_and_wrong_rows_is_not_accepted() {
    let cases = [
        ("incident-customers", "1 LINES;", "1 LINES (id, city, name);"),
        ("incident-invoices", "reference::VARCHAR(12)", "right(reference, 8)"),
        ("incident-fares", "INSERT INTO fares SELECT * FROM stage;", ""),
        ("reload-or-keep", "DELETE FROM orders;", ""),
    ];
    for (name, old_text, new_text) in cases {
        let lesson = find_lesson(name);
        let solution = lesson.build_changed_text().unwrap();
        let run = ScenarioBuilder::from_toml(solution.replace(old_text, new_text)).run();
        let status = evaluate_lesson(lesson, &mut Engine::default(), &run).unwrap();
        assert!(status.conditions.iter().any(|(_, is_met)| !is_met), "{name}");
    }
}
