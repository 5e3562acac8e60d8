//! "My course" in this browser's storage.
//!
//! A change is applied to the stored course, not to the one on screen, so that another tab's changes remain.

use dryload_scenario::course::{Course, Lesson};
use dryload_scenario::{Edit, apply_edits, path, redact_for_storage};

use crate::grammar::{GRAMMAR, assume_valid};
use crate::storage::{self, keys};

#[derive(Clone)]
pub enum CourseChange {
    Append(Vec<Lesson>),
    Insert(usize, Lesson),
    /// Replaces the lesson with this id. If another tab has removed or changed that, it appends.
    Replace(String, Lesson),
    Duplicate(Lesson),
    Remove(Lesson),
    MoveUp(Lesson),
    Rename(String),
}

pub fn load_course() -> Course {
    let stored = storage::load(keys::COURSE)
        .inspect(|text| assume_valid(text))
        .and_then(|text| Course::parse(GRAMMAR, &text).ok()?);
    stored.unwrap_or(Course { title: "My course".into(), lessons: Vec::new() })
}

/// The error is a message, and means that the stored course is unchanged.
pub fn change_course(change: CourseChange) -> Result<(), String> {
    let mut course = load_course();
    let lessons = &mut course.lessons;
    match change {
        CourseChange::Append(mut new_lessons) => {
            new_lessons.retain(|lesson| !contains_lesson(lessons, lesson));
            lessons.append(&mut new_lessons);
        }
        CourseChange::Insert(_, lesson) if contains_lesson(lessons, &lesson) => {}
        CourseChange::Insert(index, lesson) => lessons.insert(index.min(lessons.len()), lesson),
        CourseChange::Replace(id, lesson) => match lessons.iter_mut().find(|other| other.id == id) {
            Some(other) => *other = lesson,
            None => lessons.push(lesson),
        },
        CourseChange::Duplicate(lesson) => {
            let index = lessons.iter().position(|other| other.text == lesson.text);
            let copy = build_copy(&lesson, lessons)?;
            lessons.insert(index.map_or(lessons.len(), |index| index + 1), copy);
        }
        CourseChange::Remove(lesson) => lessons.retain(|other| other.text != lesson.text),
        CourseChange::MoveUp(lesson) => {
            if let Some(index @ 1..) = lessons.iter().position(|other| other.text == lesson.text) {
                lessons.swap(index - 1, index);
            }
        }
        CourseChange::Rename(title) => course.title = title,
    }
    let text = (!course.lessons.is_empty()).then(|| redact_for_storage(GRAMMAR, &course.to_toml()));
    // A course that cannot be read back must not replace one that can.
    if let Some(Err(error)) = text.as_deref().map(|text| Course::parse(GRAMMAR, text)) {
        return Err(format!("Your course is unchanged. {}", error.message));
    }
    storage::save(keys::COURSE, text.as_deref());
    Ok(())
}

/// Returns `lesson` under a title that none of `lessons` has.
fn build_copy(lesson: &Lesson, lessons: &[Lesson]) -> Result<Lesson, String> {
    let mut titles = (2..).map(|number| format!("{} ({number})", lesson.title));
    let title = titles.find(|title| lessons.iter().all(|other| other.title != *title));
    let copy =
        apply_edits(&lesson.text, &[Edit::set(path!["title"], title)]).and_then(|text| Lesson::parse(GRAMMAR, &text));
    Ok(copy.map_err(|error| error.message)?.expect("the copy has the table of the original"))
}

/// Compares by text, since a built-in lesson gets another id once it is stored.
pub fn contains_lesson(lessons: &[Lesson], lesson: &Lesson) -> bool {
    lessons.iter().any(|other| other.text == lesson.text)
}
