//! Builds a lesson's section of a worksheet and of its answer key. The answers come from runs of the lesson.

use dryload_engine::runner::Engine;
use dryload_protocol::analysis::Handout;
use dryload_scenario::Result;
use dryload_scenario::course::{Lesson, Task, get_measure_title};
use dryload_scenario::text::format_thousands;

use super::evaluate_lesson;

pub fn build_handout(lesson: &Lesson, engine: &mut Engine) -> Result<Handout> {
    let initial_run = engine.run_without_events(&lesson.initial_text)?;
    let changed_run = lesson.build_changed_text().map(|text| engine.run_without_events(&text)).transpose()?;
    let status = evaluate_lesson(lesson, engine, changed_run.as_ref().unwrap_or(&initial_run))?;
    let questions = match &lesson.task {
        Task::Predict(task) => {
            let follow_up = changed_run.map(|_| {
                let question = format!(
                    "Then: {}. {}?",
                    task.change_label.as_deref().unwrap_or("Make the change"),
                    get_measure_title(&task.measure)
                );
                (question, Vec::new(), format!("{}. {}", format_thousands(status.answers.1), task.takeaway))
            });
            let first_question = (
                task.question.clone(),
                task.choices.clone(),
                format!("{}. {}", format_thousands(status.answers.0), task.explanation),
            );
            [first_question].into_iter().chain(follow_up).collect()
        }
        Task::Solve(task) => {
            let conditions = Vec::from_iter(status.conditions.iter().map(|(text, _)| text.as_str())).join(". ");
            let solution = changed_run.map(|_| format!("{} {conditions}. ", status.changes));
            vec![(
                format!("Challenge: {} What did you change?", task.goal),
                Vec::new(),
                solution.unwrap_or_default() + &task.explanation,
            )]
        }
    };
    Ok(Handout { title: lesson.title.clone(), notes: lesson.notes.clone(), questions })
}
