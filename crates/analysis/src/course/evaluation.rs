//! Evaluates a run against a lesson, and checks the answers that the lesson's author states.

use std::collections::BTreeMap;

use dryload_engine::runner::{Engine, Run};
use dryload_protocol::analysis::{ChallengeStatus, LessonPart};
use dryload_scenario::course::{Lesson, Task, get_measure_title};
use dryload_scenario::text::format_thousands;
use dryload_scenario::{Prediction, Result, ScenarioError};

use super::changes::describe_changes;
use super::measure::compute_measure;

/// Evaluates `run` against `lesson`. `engine` runs a prediction's initial scenario, or a challenge's solution.
pub fn evaluate_lesson(lesson: &Lesson, engine: &mut Engine, run: &Run) -> Result<ChallengeStatus> {
    let challenge = match &lesson.task {
        Task::Solve(challenge) => challenge,
        Task::Predict(Prediction { measure: name, .. }) => {
            return Ok(ChallengeStatus {
                answers: (
                    compute_measure(&engine.run_without_events(&lesson.initial_text)?, name),
                    compute_measure(run, name),
                ),
                ..ChallengeStatus::default()
            });
        }
    };
    let evaluate_condition = |name: &String, bound: u32, is_lower_bound: bool, relation: &str| {
        let actual = compute_measure(run, name);
        (
            format!(
                "{}: {} ({relation} {})",
                get_measure_title(name),
                format_thousands(actual),
                format_thousands(bound)
            ),
            if is_lower_bound { actual >= bound } else { actual <= bound },
        )
    };
    let upper_bounds = challenge.at_most.iter().map(|(name, bound)| evaluate_condition(name, *bound, false, "at most"));
    let lower_bounds =
        challenge.at_least.iter().map(|(name, bound)| evaluate_condition(name, *bound, true, "at least"));
    let mut conditions: Vec<(String, bool)> = lower_bounds.chain(upper_bounds).collect();
    if let Some(table) = &challenge.checked_table {
        let solution =
            lesson.build_changed_text().ok_or_else(|| ScenarioError::new("`checked_table` needs a `solution`."))?;
        conditions.push(compare_rows(table, &engine.run_without_events(&solution)?, run)?);
    }
    let is_solved = conditions.iter().all(|(_, is_met)| *is_met) && lesson.allows_scenario(&run.plan.scenario.text);
    let par = challenge.target_metrics.iter().next().map(|(name, par)| {
        (
            format!(
                "Par, the score to match, for {}: {}",
                get_measure_title(name).to_lowercase(),
                format_thousands(*par)
            ),
            is_solved && evaluate_condition(name, *par, challenge.at_least.contains_key(name), "").1,
        )
    });
    Ok(ChallengeStatus {
        answers: (0, 0),
        conditions,
        is_solved,
        target_metrics: par,
        changes: describe_changes([&lesson.initial_text, &run.plan.scenario.text]),
    })
}

/// Returns the condition that `table` has the same rows after `run` as after `solution`, in any order.
fn compare_rows(table: &str, solution: &Run, run: &Run) -> Result<(String, bool)> {
    let mut missing_rows = BTreeMap::<String, u32>::new();
    solution.format_table_csv(table)?.skip(1).for_each(|row| *missing_rows.entry(row).or_default() += 1);
    let expected_count: u32 = missing_rows.values().sum();
    let mut wrong_count = 0;
    // The learner's script may not create the table.
    for row in run.format_table_csv(table).into_iter().flatten().skip(1) {
        match missing_rows.get_mut(&row) {
            Some(count @ 1..) => *count -= 1,
            _ => wrong_count += 1,
        }
    }
    let correct_count = expected_count - missing_rows.values().sum::<u32>();
    let text =
        format!("Correct rows in {table}: {} of {}", format_thousands(correct_count), format_thousands(expected_count));
    let suffix = if wrong_count > 0 { format!(", and {} wrong", format_thousands(wrong_count)) } else { String::new() };
    Ok((text + &suffix, correct_count == expected_count && wrong_count == 0_u32))
}

/// Returns one message for each answer or solution in `lesson` that a run contradicts.
pub fn find_lesson_problems(lesson: &Lesson, engine: &mut Engine) -> Result<Vec<String>> {
    Ok(locate_lesson_problems(lesson, engine)?.into_iter().map(|(_, message)| message).collect())
}

/// Like [`find_lesson_problems`], with the part of `lesson` that each message is about.
pub fn locate_lesson_problems(lesson: &Lesson, engine: &mut Engine) -> Result<Vec<(LessonPart, String)>> {
    let mut evaluate_text =
        |text: &str| engine.run_without_events(text).and_then(|run| evaluate_lesson(lesson, engine, &run));
    let before = evaluate_text(&lesson.initial_text)?;
    let after = lesson.build_changed_text().map(|text| evaluate_text(&text)).transpose()?;
    let problems = match &lesson.task {
        Task::Predict(Prediction { answer, changed_answer, choices, .. }) => {
            let initial_answer = before.answers.0;
            let actual_changed_answer = after.map(|after| after.answers.1);
            vec![
                answer.filter(|expected| *expected != initial_answer).map(|expected| {
                    (LessonPart::Answer, format!("lesson.answer: expected {expected}, found {initial_answer}"))
                }),
                changed_answer.zip(actual_changed_answer).filter(|(expected, actual)| expected != actual).map(
                    |(expected, actual)| {
                        (
                            LessonPart::ChangedAnswer,
                            format!("lesson.changed_answer: expected {expected}, found {actual}"),
                        )
                    },
                ),
                (!choices.is_empty() && !choices.contains(&initial_answer)).then(|| {
                    (LessonPart::Choices, format!("The answer is {initial_answer}, which is not among the choices."))
                }),
            ]
        }
        Task::Solve(_) => vec![
            before.is_solved.then(|| (LessonPart::Conditions, "The challenge is solved from the start.".into())),
            after
                .filter(|after| !after.is_solved || after.target_metrics.as_ref().is_some_and(|(_, is_met)| !is_met))
                .map(|after| {
                    let conditions = Vec::from_iter(after.conditions.into_iter().map(|(text, _)| text)).join(". ");
                    (LessonPart::Change, format!("The solution does not reach the goal and par. {conditions}."))
                }),
        ],
    };
    Ok(problems.into_iter().flatten().collect())
}
