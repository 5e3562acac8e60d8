//! Scenario errors, key paths and edits. An error has a message, a position and optionally a fix.
//!
//! A simulated failure, such as a rejected record, is a result of a run and never a [`ScenarioError`].

use std::fmt;

use serde::{Deserialize, Serialize};

pub type Result<T, E = Box<ScenarioError>> = std::result::Result<T, E>;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ScenarioError {
    pub message: String,
    /// The key whose value is invalid.
    pub path: KeyPath,
    /// The position within that key's value, if it is SQL, a script or data.
    pub embedded_position: Option<Position>,
    /// The file that `embedded_position` is in, if it is not the scenario file.
    pub file: Option<String>,
    /// The position in the scenario file.
    pub position: Option<Position>,
    pub fix: Option<Fix>,
    /// The name of a file that the scenario reads and that has not been registered.
    pub missing_file: Option<String>,
    /// If that file is an included script, its path as the including script writes it.
    pub missing_include: Option<String>,
    /// The variables that a script needs and that have no value.
    pub missing_variables: Vec<String>,
}

impl ScenarioError {
    pub fn new(message: impl Into<String>) -> Box<Self> {
        let message = message.into();
        Box::new(Self {
            message,
            path: KeyPath::default(),
            embedded_position: None,
            file: None,
            position: None,
            fix: None,
            missing_file: None,
            missing_include: None,
            missing_variables: Vec::new(),
        })
    }

    pub fn with_path(path: KeyPath, message: impl Into<String>) -> Box<Self> {
        Self::new(message).with_path_prefix(&path)
    }

    pub fn with_embedded_position(position: Position, message: impl Into<String>) -> Box<Self> {
        let mut error = Self::new(message);
        error.embedded_position = Some(position);
        error
    }

    /// Prepends `parent` to the paths of the error and of its fix. A callee can thus report keys relative to its source
    /// or step.
    pub fn with_path_prefix(mut self: Box<Self>, parent: &KeyPath) -> Box<Self> {
        self.path = parent.join(&self.path);
        for edit in self.fix.iter_mut().flat_map(|fix| &mut fix.edits) {
            edit.path = parent.join(&edit.path);
        }
        self
    }

    /// Attributes an error in the value of `key` to the key `{key}_file`, for a value that was read from `file`.
    pub fn with_file_context(mut self: Box<Self>, key: &str, file: &str) -> Box<Self> {
        if self.path.0.is_empty() || self.path.0 == [key.into()] {
            self = self.with_file(file);
            self.path = crate::path![&format!("{key}_file")];
            self.fix = None;
        }
        self
    }

    /// States that the error is in `file`, such as an included script. The innermost file wins.
    pub fn with_file(mut self: Box<Self>, file: &str) -> Box<Self> {
        if self.file.is_none() {
            self.file = Some(file.to_owned());
            self.message = self.format_file_prefix() + &self.message;
        }
        self
    }

    fn format_file_prefix(&self) -> String {
        let location = self.file.as_ref().zip(self.embedded_position);
        location.map_or_default(|(file, position)| format!("{file}, line {}: ", position.line))
    }

    /// The message without the file and line that [`Self::with_file`] puts before it.
    pub fn get_plain_message(&self) -> &str {
        self.message.strip_prefix(&self.format_file_prefix()).unwrap_or(&self.message)
    }

    pub fn with_fix(mut self: Box<Self>, label: impl Into<String>, edit: Edit) -> Box<Self> {
        self.fix = Some(Fix { label: label.into(), edits: vec![edit] });
        self
    }
}

impl fmt::Display for ScenarioError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(Position { line, column }) = self.position {
            write!(f, "line {line}, column {column}: ")?;
        }
        if !self.path.0.is_empty() {
            write!(f, "{}: ", self.path)?;
        }
        f.write_str(&self.message)
    }
}

impl std::error::Error for ScenarioError {}

/// A line and a column, both one-based.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

impl Position {
    pub fn from_offset(text: &str, byte_offset: usize) -> Self {
        let before = &text[..text.floor_char_boundary(byte_offset)];
        let last_line = before.rsplit('\n').next().unwrap_or_default();
        Self { line: before.matches('\n').count() as u32 + 1, column: last_line.chars().count() as u32 + 1 }
    }
}

/// The path from the root of a scenario to one key, such as `step[1].pack`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct KeyPath(pub Vec<Segment>);

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Segment {
    Key(String),
    /// Zero-based. It is displayed and parsed as one-based.
    Index(usize),
}

/// Builds a [`KeyPath`] from keys and indexes.
#[macro_export]
macro_rules! path {
    ($($segment:expr),*) => { $crate::KeyPath(vec![$($crate::Segment::from($segment)),*]) };
}

impl KeyPath {
    /// Parses a path in its displayed form.
    pub fn parse(text: &str) -> Self {
        let parse_segment = |part: &str| match part.strip_suffix(']').and_then(|number| number.parse::<usize>().ok()) {
            Some(number) => Segment::Index(number.saturating_sub(1)),
            None => part.into(),
        };
        let parse_keys = |keys: &str| Vec::from_iter(keys.split(['.', '[']).map(parse_segment));
        // A source is often named after its file, so its name may have dots. Of its keys, only `generate` is a table.
        let split_source = || {
            let tail = text.strip_prefix("source.")?;
            let name_end = tail.find(".generate.").or_else(|| tail.split('[').next()?.rfind('.'))?;
            Some([vec!["source".into(), tail[..name_end].into()], parse_keys(&tail[name_end + 1..])].concat())
        };
        Self(split_source().unwrap_or_else(|| parse_keys(text)))
    }

    pub fn join(&self, rest: &KeyPath) -> Self {
        Self([self.0.as_slice(), &rest.0].concat())
    }

    pub fn child(&self, segment: impl Into<Segment>) -> Self {
        self.join(&Self(vec![segment.into()]))
    }

    pub fn starts_with(&self, parent: &KeyPath) -> bool {
        self.0.starts_with(&parent.0)
    }

    pub fn find_in<'a>(&self, root: &'a serde_json::Value) -> Option<&'a serde_json::Value> {
        self.0.iter().try_fold(root, |value, segment| match segment {
            Segment::Key(key) => value.get(key),
            Segment::Index(index) => value.get(index),
        })
    }
}

impl From<&str> for Segment {
    fn from(key: &str) -> Self {
        Self::Key(key.to_owned())
    }
}

impl From<&String> for Segment {
    fn from(key: &String) -> Self {
        Self::Key(key.clone())
    }
}

impl From<usize> for Segment {
    fn from(index: usize) -> Self {
        Self::Index(index)
    }
}

impl fmt::Display for KeyPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (depth, segment) in self.0.iter().enumerate() {
            match segment {
                Segment::Key(key) if depth == 0 => f.write_str(key)?,
                Segment::Key(key) => write!(f, ".{key}")?,
                Segment::Index(index) => write!(f, "[{}]", index + 1)?,
            }
        }
        Ok(())
    }
}

/// One change to a scenario. An index one past the end of a list appends to it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Edit {
    pub path: KeyPath,
    /// `Null` removes the key.
    pub value: serde_json::Value,
}

impl Edit {
    pub fn set(path: KeyPath, value: impl Into<serde_json::Value>) -> Self {
        Self { path, value: value.into() }
    }

    pub fn remove(path: KeyPath) -> Self {
        Self { path, value: serde_json::Value::Null }
    }
}

/// Edits offered under one label, as a button.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Fix {
    pub label: String,
    pub edits: Vec<Edit>,
}
