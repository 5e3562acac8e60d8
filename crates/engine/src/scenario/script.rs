//! Reads a step's script and the scripts that it includes, and substitutes their shell variables.

use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use dryload_scenario::{Variables, build_missing_variables_error, iter_shell_references};
use encoding_rs::{Encoding, UTF_16BE, UTF_16LE, WINDOWS_1252};
use serde_json::Value;

use super::read::TopLevel;
use super::script_keys::{ScriptKeys, ScriptOrigin};
use super::variable_uses::iter_variable_uses;
use crate::dialect::Dialect;
use crate::loaders::{Loader, ScriptContext, ScriptFile, StepOperation};
use crate::{Position, Result, ScenarioError, path, text};

/// Bounds the uses that are kept, since the data in a dump may have a `$` on every line.
const MAX_UNSET_VARIABLES: usize = 1_000;

/// Returns the content of the file with the given name, decompressed.
pub type ReadFile<'a> = &'a dyn Fn(&str) -> Result<Vec<u8>>;

/// A script that another includes.
#[derive(Debug, Clone, PartialEq)]
pub struct Include {
    /// The path as the including script writes it.
    pub path: String,
    /// The source that supplies it, if the scenario declares one.
    pub source: Option<String>,
    /// The file that holds it. `None` if it is a source's `text`.
    pub file: Option<String>,
    /// Its text before substitution. `None` if the file was not supplied.
    pub text: Option<Rc<String>>,
}

impl Include {
    /// Finds the script as a data file is found: a source named `path`, or else by the last part of `path`. `aliases` is
    /// the step's `sources` key. No file is read.
    fn locate(path: &str, aliases: &BTreeMap<String, String>, keys: &TopLevel) -> Self {
        let file_name = text::get_file_name(path);
        let source_name = aliases.get(path).map_or(path, String::as_str);
        let source = keys.source.get_key_value(source_name).or_else(|| keys.find_import_source(file_name));
        let text = source.and_then(|(_, spec)| spec.text.clone()).map(Rc::new);
        let file = text.is_none().then(|| source.and_then(|(_, spec)| spec.file.as_deref()).unwrap_or(file_name));
        Self {
            path: path.to_owned(),
            source: source.map(|(name, _)| name.clone()),
            file: file.map(str::to_owned),
            text,
        }
    }

    /// Whether `keys` still supply it from the same file or text.
    pub(super) fn is_current(&self, aliases: &BTreeMap<String, String>, keys: &TopLevel) -> bool {
        let current = Self::locate(&self.path, aliases, keys);
        (&current.source, &current.file) == (&self.source, &self.file)
            && (self.file.is_some() || current.text == self.text)
    }
}

fn find_utf16_encoding(bytes: &[u8]) -> Option<&'static Encoding> {
    let head = &bytes[..bytes.len().min(256)];
    let has_nul_bytes =
        |first: usize| head.iter().skip(first).step_by(2).filter(|byte| **byte == 0).count() > head.len() / 4;
    match Encoding::for_bom(bytes) {
        Some((encoding, _)) => [UTF_16LE, UTF_16BE].into_iter().find(|other| *other == encoding),
        None if has_nul_bytes(1) => Some(UTF_16LE),
        None => has_nul_bytes(0).then_some(UTF_16BE),
    }
}

/// Decodes a scenario, a script or SQL. Also returns whether it has bytes that are not Unicode, which are read as
/// windows-1252.
pub fn decode_script(bytes: &[u8]) -> (String, bool) {
    if let Some(encoding) = find_utf16_encoding(bytes) {
        return (encoding.decode(bytes).0.into_owned(), false);
    }
    let mut text = String::with_capacity(bytes.len());
    let mut has_legacy_bytes = false;
    for chunk in bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(bytes).utf8_chunks() {
        text += chunk.valid();
        text += &WINDOWS_1252.decode_without_bom_handling(chunk.invalid()).0;
        has_legacy_bytes |= !chunk.invalid().is_empty();
    }
    (text, has_legacy_bytes)
}

/// The script of one step, with its variables.
pub(super) struct ScriptReader<'a> {
    variables: Variables,
    /// The step's `sources` key.
    pub sources: BTreeMap<String, String>,
    file: Option<ScriptFile>,
    /// The text of `file` before substitution, which therefore has no variable's value in it.
    pub original_file_text: Option<Rc<String>>,
    /// The shell variables without a value, each with its position.
    unset_variables: Vec<(String, Position)>,
    read_file: ReadFile<'a>,
    /// Whether the script has a wildcard, so that its operations depend on the names of all sources.
    pub has_listed_files: Cell<bool>,
}

impl<'a> ScriptReader<'a> {
    /// Replaces the `script_file` and `variables` of `step` with a substituted `script`. `None` if it has no script.
    pub fn take_from_step(step: &mut Value, keys: &TopLevel, read_file: ReadFile<'a>) -> Result<Option<Self>> {
        let file_name = step["script_file"].as_str().map(str::to_owned);
        let has_text = step["script"].is_string();
        if file_name.is_some() && !step["script"].is_null() {
            let message = "Give either `script` or `script_file`, not both.";
            return Err(ScenarioError::with_path(path!["script_file"], message));
        }
        let Some(table) = step.as_object_mut().filter(|_| has_text || file_name.is_some()) else { return Ok(None) };
        let script_keys = ScriptKeys::take_from_step(table)?;
        let mut variables = keys.variables.clone();
        variables.0.extend(script_keys.variables.0);
        let mut reader = Self {
            variables,
            sources: script_keys.sources,
            file: None,
            original_file_text: None,
            unset_variables: Vec::new(),
            read_file,
            has_listed_files: Cell::new(false),
        };
        let script = match file_name {
            Some(name) => {
                let (file, original_text) =
                    reader.read_script_file(&name).map_err(|error| error.with_path_prefix(&path!["script_file"]))?;
                table.shift_remove("script_file");
                reader.original_file_text = Some(original_text);
                reader.file.insert(file).text.to_string()
            }
            None => {
                let text = reader.variables.substitute(table["script"].as_str().unwrap_or_default()).into_owned();
                match script_keys.origin {
                    // Leading blank lines give every loader the line numbers of the original file.
                    Some(ScriptOrigin { file: name, line }) => {
                        let text = "\n".repeat(line as usize - 1) + &text;
                        reader.file.insert(ScriptFile::from_typed_text(name, text)).text.to_string()
                    }
                    None => text,
                }
            }
        };
        reader.unset_variables = iter_variable_uses(&script)
            .take(MAX_UNSET_VARIABLES)
            .map(|(name, position)| (name.to_owned(), position))
            .collect();
        table.insert("script".into(), script.into());
        Ok(Some(reader))
    }

    pub fn get_file_name(&self) -> Option<&str> {
        self.file.as_ref().map(|file| file.name.as_str())
    }

    /// Also returns the file's text before substitution.
    fn read_script_file(&self, name: &str) -> Result<(ScriptFile, Rc<String>)> {
        let bytes = (self.read_file)(name)?;
        let is_utf16 = find_utf16_encoding(&bytes).is_some();
        // A dump may be hundreds of megabytes, so UTF-8 is not copied.
        let (original_text, raw_bytes) = match String::from_utf8(bytes) {
            Ok(text) if !is_utf16 && !text.starts_with('\u{FEFF}') => (text, None),
            result => {
                let bytes = result.map_or_else(|error| error.into_bytes(), String::into_bytes);
                let (text, has_legacy_bytes) = decode_script(&bytes);
                (text, has_legacy_bytes.then(|| Rc::new(bytes)))
            }
        };
        let original_text = Rc::new(original_text);
        let text = match self.variables.substitute(&original_text) {
            Cow::Borrowed(_) => original_text.clone(),
            Cow::Owned(text) => Rc::new(text),
        };
        Ok((ScriptFile { name: name.to_owned(), text, raw_bytes, is_utf16, is_typed: false }, original_text))
    }

    fn read_include(&self, path: &str, keys: &TopLevel) -> (Include, Result<ScriptFile>) {
        let mut include = Include::locate(path, &self.sources, keys);
        let Some(name) = include.file.clone() else {
            let text = self.variables.substitute(include.text.as_deref().map_or("", String::as_str)).into_owned();
            let file = ScriptFile::from_typed_text(include.source.clone().unwrap_or_default(), text);
            return (include, Ok(file));
        };
        let file = self.read_script_file(&name).map(|(file, original_text)| {
            include.text = Some(original_text);
            file
        });
        let add_path = |mut error: Box<ScenarioError>| {
            error.missing_include = error.missing_file.is_some().then(|| path.to_owned());
            error
        };
        (include, file.map_err(add_path))
    }

    /// Binds `loader` to the script's context, and returns its operations and the scripts that it includes.
    pub fn plan_operations(
        &self,
        loader: &mut dyn Loader,
        dialect: Dialect,
        keys: &TopLevel,
    ) -> Result<(Vec<StepOperation>, Vec<Include>)> {
        let includes = RefCell::new(Vec::new());
        let read_include = |path: &str| {
            let (include, file) = self.read_include(path, keys);
            if !includes.borrow().iter().any(|other: &Include| other.path == path) {
                includes.borrow_mut().push(include);
            }
            file
        };
        let list_matching_files = |pattern: &str| self.list_matching_files(pattern, keys, &includes.borrow());
        let context = ScriptContext {
            variables: &self.variables,
            file: self.file.as_ref(),
            read_include: &read_include,
            list_matching_files: &list_matching_files,
        };
        let planned = loader.bind_context(&context).and_then(|()| loader.plan_operations(dialect));
        let unset_variables =
            Vec::from_iter(self.unset_variables.iter().filter(|(name, _)| !loader.is_reserved_name(name)));
        if let Some((_, position)) = unset_variables.first()
            && Self::needs_unset_variable(&unset_variables, &planned, keys)
        {
            let loader_names = planned.as_ref().err().into_iter().flat_map(|error| &error.missing_variables);
            let names = unset_variables.iter().map(|(name, _)| name).chain(loader_names);
            return Err(build_missing_variables_error(names, Some(*position)).with_path_prefix(&path!["script"]));
        }
        Ok((planned?, includes.into_inner()))
    }

    /// Lists the names that match `pattern` among those by which the script can import a source, other than `includes`.
    fn list_matching_files(&self, pattern: &str, keys: &TopLevel, includes: &[Include]) -> Vec<String> {
        self.has_listed_files.set(true);
        let is_data = |name: &&String| !includes.iter().any(|include| include.source.as_ref() == Some(name));
        let is_match = |name: &String| !name.contains('/') && text::matches_wildcard(pattern, name);
        let sources = keys.source.iter().filter(|(name, _)| is_data(name));
        let own_names = sources.filter_map(|(name, spec)| spec.list_import_names(name).into_iter().find(is_match));
        let aliases = self.sources.keys().filter(|alias| is_match(alias)).cloned();
        Vec::from_iter(BTreeSet::from_iter(own_names.chain(aliases)))
    }

    /// Whether a variable without a value is on the line of a syntax error, or names a data file.
    fn needs_unset_variable(
        unset_variables: &[&(String, Position)],
        planned: &Result<Vec<StepOperation>>,
        keys: &TopLevel,
    ) -> bool {
        match planned {
            Err(error) => unset_variables.iter().any(|(_, position)| {
                error.embedded_position.is_some_and(|error_position| error_position.line == position.line)
            }),
            Ok(operations) => operations.iter().filter_map(StepOperation::as_load_spec).any(|load| {
                iter_shell_references(&load.source).next().is_some() && keys.find_import_source(&load.source).is_none()
            }),
        }
    }

    pub fn add_error_context(&self, error: Box<ScenarioError>) -> Box<ScenarioError> {
        match self.get_file_name() {
            Some(name) => error.with_file_context("script", name),
            None => error,
        }
    }
}
