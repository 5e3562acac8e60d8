//! The open course: its current lesson and the learner's progress in it.

use std::rc::Rc;

use dryload_scenario::course::{CURRICULA, Course, Curriculum, Lesson, Task};
use dryload_scenario::link;

use super::{Draft, Environment, Progress};
use crate::grammar::GRAMMAR;

#[derive(Debug, Clone, PartialEq)]
pub struct CourseSession {
    pub course: Rc<Course>,
    /// The course's file. `None` for a built-in one.
    pub file: Option<Draft>,
    /// Set for a built-in course.
    pub curriculum: Option<&'static Curriculum>,
    pub lesson_index: usize,
    pub progress: Progress,
}

/// The course in which a link opens the built-in lesson at `pool_index`, unless it names another.
pub fn find_default_curriculum(pool_index: usize) -> Option<&'static Curriculum> {
    CURRICULA.iter().find(|curriculum| curriculum.list_lesson_indexes().contains(&pool_index))
}

impl CourseSession {
    pub fn new(course: Rc<Course>, file: Option<Draft>, lesson_index: usize) -> Self {
        let lesson_index = lesson_index.min(course.lessons.len() - 1);
        Self { progress: Progress::load(&course.lessons[lesson_index]), course, file, curriculum: None, lesson_index }
    }

    /// `lesson_index` is a position in `curriculum`.
    pub fn open_built_in(curriculum: &'static Curriculum, lesson_index: usize) -> Self {
        let lessons =
            curriculum.list_lesson_indexes().into_iter().map(|index| Course::built_in().lessons[index].clone());
        let course = Course { title: curriculum.title.into(), lessons: lessons.collect() };
        Self { curriculum: Some(curriculum), ..Self::new(course.into(), None, lesson_index) }
    }

    pub fn with_lesson(&self, lesson_index: usize) -> Self {
        Self { curriculum: self.curriculum, ..Self::new(self.course.clone(), self.file.clone(), lesson_index) }
    }

    pub fn get_lesson(&self) -> &Lesson {
        &self.course.lessons[self.lesson_index]
    }

    pub fn is_challenge(&self) -> bool {
        matches!(self.get_lesson().task, Task::Solve(_))
    }

    pub fn is_incident(&self) -> bool {
        matches!(&self.get_lesson().task, Task::Solve(challenge) if challenge.complaint.is_some())
    }

    pub fn is_result_hidden(&self) -> bool {
        !self.is_challenge() && !self.progress.revealed
    }

    /// The scenario as the learner left it.
    pub fn restore_draft(&self, environment: Environment) -> Draft {
        let is_private = self.progress.private || self.file.as_ref().is_some_and(|file| file.private.is_some());
        Draft {
            text: self.progress.work.as_deref().unwrap_or(&self.get_lesson().initial_text).into(),
            private: is_private.then(environment.generate_draft_name),
        }
    }

    /// The pairs that select this lesson. A built-in one has the same number in every course.
    pub fn format_lesson_pairs(&self) -> String {
        let Some(curriculum) = self.curriculum else { return format!("lesson={}", self.lesson_index + 1) };
        let pool_index = curriculum.list_lesson_indexes()[self.lesson_index];
        match find_default_curriculum(pool_index) == Some(curriculum) {
            true => format!("lesson={}", pool_index + 1),
            false => format!("lesson={}&course={}", pool_index + 1, curriculum.key),
        }
    }

    /// The pairs of a link to this lesson.
    pub fn format_link_pairs(&self) -> String {
        self.file.as_ref().map_or_default(|file| link::encode(GRAMMAR, &file.text) + "&") + &self.format_lesson_pairs()
    }
}
