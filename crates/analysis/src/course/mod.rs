//! The operations on a lesson that need a run. `dryload_scenario::course` parses the lesson files.

mod changes;
mod evaluation;
mod handout;
mod measure;

pub use evaluation::{evaluate_lesson, find_lesson_problems, locate_lesson_problems};
pub use handout::build_handout;
