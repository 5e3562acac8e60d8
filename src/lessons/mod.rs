//! The components that list, show, print and author lessons.

mod author;
mod card;
mod handout;
mod library;
mod setup;

pub use card::LessonCard;
pub use handout::Handouts;
pub use library::Library;
pub use setup::Setup;
