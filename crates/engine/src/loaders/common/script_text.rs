//! The text of a client's script, which keeps the bytes of its file until the client encoding is known.

use std::borrow::Cow;
use std::ops::Range;
use std::rc::Rc;

use encoding_rs::mem;

use crate::loaders::ScriptFile;
use crate::{Position, ScenarioError, path};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Representation {
    /// Typed into the scenario. It is characters already, so no encoding applies.
    Characters,
    /// The bytes of a file that is valid UTF-8.
    Utf8Bytes,
    /// One character for each byte of a file that is not, so that the lexer can work on any file.
    WidenedBytes,
}

#[derive(Debug)]
pub struct ScriptText {
    pub text: Rc<String>,
    /// The name in the client's messages. `None` if they name no file.
    pub path: Option<String>,
    /// The file that holds it, as the scenario names that.
    pub file_name: Option<String>,
    representation: Representation,
}

impl ScriptText {
    pub fn from_characters(text: String, path: Option<String>) -> Self {
        Self { text: Rc::new(text), path, file_name: None, representation: Representation::Characters }
    }

    pub fn from_file(file: &ScriptFile, path: String) -> Self {
        let (text, representation) = match &file.raw_bytes {
            None if file.is_typed || file.is_utf16 => (file.text.clone(), Representation::Characters),
            None => (file.text.clone(), Representation::Utf8Bytes),
            Some(bytes) => {
                let bytes = bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(bytes);
                (Rc::new(mem::decode_latin1(bytes).into_owned()), Representation::WidenedBytes)
            }
        };
        Self { text, path: Some(path), file_name: Some(file.name.clone()), representation }
    }

    /// A text that is parsed in the place of a command of this script.
    pub fn derive_script(&self, text: String) -> Self {
        Self { file_name: self.file_name.clone(), ..Self::from_characters(text, self.path.clone()) }
    }

    /// Attributes `error` to this script, and to its line `line_number` unless it has a position.
    pub fn locate_error(&self, mut error: Box<ScenarioError>, line_number: u32) -> Box<ScenarioError> {
        if !error.path.0.is_empty() && error.path != path!["script"] {
            return error;
        }
        error.path = path!["script"];
        error.embedded_position.get_or_insert(Position { line: line_number, column: 1 });
        match &self.file_name {
            Some(name) => error.with_file(name),
            None => error,
        }
    }

    pub fn has_encoding(&self) -> bool {
        self.representation != Representation::Characters
    }

    /// The bytes of the file in `range` of the text.
    pub fn get_bytes(&self, range: Range<usize>) -> Cow<'_, [u8]> {
        match self.representation {
            Representation::WidenedBytes => mem::encode_latin1_lossy(&self.text[range]),
            _ => self.text[range].as_bytes().into(),
        }
    }

    /// Whether the text in `range` needs no conversion from the client encoding, which `is_utf8` or is any other.
    pub fn is_decoded(&self, range: Range<usize>, is_utf8: bool) -> bool {
        match self.representation {
            Representation::Characters => true,
            Representation::Utf8Bytes if is_utf8 => true,
            _ => self.text[range].is_ascii(),
        }
    }
}
