//! The messages between the page and its worker. They are plain data, so the page links no simulation code.

pub mod analysis;
mod capabilities;
pub mod descriptors;
pub mod import;
pub mod job;
pub mod request;
pub mod view;

pub use capabilities::Capabilities;
pub use request::Request;
