//! Lessons and challenges, and courses of them. Each is a scenario file, which `dryload_analysis` evaluates by running
//! it.

mod curriculum;
mod lesson;
mod measure;

use std::sync::LazyLock;

use crate::{Edit, FORMAT_VERSION, Grammar, Result, ScenarioError, apply_edits, limits, parse_document, path};

pub use curriculum::{CURRICULA, Curriculum};
pub use lesson::{Lesson, Task};
pub use measure::{get_measure_title, list_measures};

#[derive(Debug, Clone, PartialEq)]
pub struct Course {
    pub title: String,
    pub lessons: Vec<Lesson>,
}

macro_rules! lessons {
    ($($name:literal),* $(,)?) => { &[$(($name, include_str!(concat!("../../lessons/", $name, ".toml")))),*] };
}

/// The name and the text of each built-in lesson. Links refer to a lesson by index and stored progress by name, so new
/// lessons go at the end.
pub static BUILT_IN: &[(&str, &str)] = lessons![
    "pack",
    "position",
    "few-requests",
    "failure-in-bt",
    "one-bad-record",
    "cut-text",
    "rerun",
    "rerun-with-a-key",
    "lost-reply",
    "finish-the-load",
    "message-file",
    "commits-and-locks",
    "green-bulk-load",
    "in-apply",
    "ddl-commits",
    "no-retry-in-a-block",
    "ride-out-the-fault",
    "aborted-block",
    "copy-ignore",
    "chunk-scan",
    "blank-last-line",
    "empty-or-null",
    "stray-quote",
    "swapped-columns",
    "byte-order-mark",
    "past-the-bad-values",
    "fail-loudly",
    "staging-join",
    "upsert-with-a-repeat",
    "incident-invoices",
    "volatile-table",
    "incident-fares",
    "local-zeros",
    "row-of-zeros",
    "wrong-line-ends",
    "backslash",
    "same-key",
    "skip-the-repeats",
    "replace-deletes",
    "dump-settings",
    "myisam",
    "autocommit-off",
    "reload-or-keep",
    "incident-customers",
];

impl Course {
    pub fn built_in() -> &'static Self {
        static COURSE: LazyLock<Course> = LazyLock::new(|| {
            let parse_lesson = |(name, text): &(&str, &str)| Lesson {
                id: (*name).into(),
                ..parse_document(text)
                    .and_then(|keys| Lesson::from_keys(text, &keys))
                    .expect("the built-in lessons are valid")
            };
            Course { title: "Where did my rows go?".into(), lessons: BUILT_IN.iter().map(parse_lesson).collect() }
        });
        &COURSE
    }

    /// A course file, or a scenario that is a lesson. `None` for any other scenario.
    pub fn parse(grammar: &dyn Grammar, text: &str) -> Result<Option<Self>> {
        let keys = parse_document(text)?;
        let Some(texts) = keys["course"].as_array() else {
            return Ok(
                Lesson::parse(grammar, text)?.map(|lesson| Self { title: lesson.title.clone(), lessons: vec![lesson] })
            );
        };
        if keys["format"] != FORMAT_VERSION {
            return Err(ScenarioError::new(format!(
                "This course is not in format {FORMAT_VERSION}. It may need a newer dryload."
            )));
        }
        if !(1..=limits::MAX_LESSONS).contains(&texts.len()) {
            return Err(ScenarioError::with_path(
                path!["course"],
                format!(
                    "A course must have from 1 to {} lessons, and this one has {}.",
                    limits::MAX_LESSONS,
                    texts.len()
                ),
            ));
        }
        let parse_lesson = |(index, text): (usize, &serde_json::Value)| {
            let lesson = Lesson::parse(grammar, text.as_str().unwrap_or_default())
                .map_err(|error| ScenarioError::with_path(path!["course", index], error.to_string()))?;
            lesson.ok_or_else(|| {
                ScenarioError::with_path(
                    path!["course", index],
                    "This is not a scenario with a [lesson] or a [challenge] table.",
                )
            })
        };
        let lessons = texts.iter().enumerate().map(parse_lesson).collect::<Result<_>>()?;
        Ok(Some(Self { title: keys["title"].as_str().unwrap_or("A course").into(), lessons }))
    }

    /// Returns the text of the course file, which `Course::parse` accepts.
    pub fn to_toml(&self) -> String {
        match &self.lessons[..] {
            [only] if only.title == self.title => only.text.clone(),
            lessons => {
                let texts: Vec<&str> = lessons.iter().map(|lesson| lesson.text.as_str()).collect();
                let edits = [
                    Edit::set(path!["format"], FORMAT_VERSION),
                    Edit::set(path!["title"], self.title.as_str()),
                    Edit::set(path!["course"], texts),
                ];
                apply_edits("", &edits).expect("any key can be set in an empty document")
            }
        }
    }
}
