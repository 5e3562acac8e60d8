//! The files that a script names: included scripts, data files and those that it writes.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::{Frame, Parser};
use crate::Result;
use crate::loaders::common::script_files::{IncludeBudget, join_path, list_ambiguous_names};
use crate::loaders::common::script_text::ScriptText;
use crate::loaders::psql::script::copy::{CopyFrom, CopyInput};
use crate::loaders::psql::script::program::Command;
use crate::loaders::psql::script::split::Splitter;
use crate::loaders::{ScriptFile, describe_case_mismatch};
use crate::text::get_file_name;

#[derive(Default)]
pub(super) struct FileState {
    /// The data file on psql's standard input, until a COPY has read it.
    pub stdin: Option<String>,
    /// Where `\cd` has gone. Empty for the initial directory.
    directory: String,
    includes: IncludeBudget,
    /// By file name, how often the script has read or written the file, and what it has written last.
    data_files: BTreeMap<String, (u32, Option<WrittenData>)>,
}

#[derive(Clone)]
enum WrittenData {
    /// The output of a COPY, which is the source of this name.
    Source(String),
    /// Output that is not simulated.
    Unknown,
}

impl FileState {
    pub fn change_directory(&mut self, path: &str) {
        self.directory = join_path(&self.directory, path);
    }

    /// The path of a file that psql opens, relative to its initial directory.
    pub fn resolve_path(&self, path: &str) -> String {
        join_path(&self.directory, path)
    }

    /// Returns the name of the source that reading `path` gives. `None` if the script has written unknown data to it.
    pub fn read_file(&mut self, path: &str) -> Option<String> {
        let name = get_file_name(path);
        let (use_count, written) = self.data_files.entry(name.to_owned()).or_default();
        *use_count += 1;
        match written {
            None => Some(name.to_owned()),
            Some(WrittenData::Source(source)) => Some(source.clone()),
            Some(WrittenData::Unknown) => None,
        }
    }

    /// Returns the name of the source that a COPY to `path` makes. Each version of a file is another source.
    pub fn write_file(&mut self, path: &str) -> String {
        let name = get_file_name(path);
        let (use_count, written) = self.data_files.entry(name.to_owned()).or_default();
        *use_count += 1;
        let source = if *use_count == 1 { name.to_owned() } else { format!("{name}#{use_count}") };
        *written = Some(WrittenData::Source(source.clone()));
        source
    }

    pub fn write_unknown_data(&mut self, path: &str) {
        self.data_files.entry(get_file_name(path).to_owned()).or_default().1 = Some(WrittenData::Unknown);
    }

    fn is_written(&self, path: &str) -> bool {
        self.data_files.get(get_file_name(path)).is_some_and(|(_, written)| written.is_some())
    }
}

impl Parser<'_> {
    /// `path` is the name of `file` in psql's messages.
    pub(super) fn parse_file(&mut self, file: &ScriptFile, path: String) -> Result<()> {
        let script = Rc::new(ScriptText::from_file(file, path));
        if file.is_utf16 {
            let reason = "The script is in UTF-16, which psql cannot read. It is simulated as if it were in UTF-8.";
            let frame = &mut Frame::new(Splitter::new(script.clone(), 1));
            self.add_command(frame, Command::Caveat(reason.into()));
        }
        self.parse_input(Splitter::new(script, 1))
    }

    /// `\i`, or `\ir` if `is_relative_to_script`.
    pub(super) fn include_file(&mut self, frame: &mut Frame, path: &str, is_relative_to_script: bool) -> Result<()> {
        let script_path = frame.splitter.script.path.as_deref().filter(|_| is_relative_to_script);
        let script_directory =
            script_path.and_then(|path| path.rsplit_once('/')).map_or("", |(directory, _)| directory);
        let path = join_path(script_directory, path);
        let construct = match self.context {
            _ if self.files.is_written(&path) => "Including a file that the script writes",
            _ if let Some(construct) = self.files.includes.find_exceeded_limit() => construct,
            None => "Including a file that a query names",
            Some(context) => {
                let line_number = frame.splitter.get_line_number();
                let script = &frame.splitter.script;
                let file = (context.read_include)(&self.files.resolve_path(&path))
                    .map_err(|error| script.locate_error(error, line_number))?;
                if let Some(reason) = describe_case_mismatch(&path, &file.name) {
                    self.add_command(frame, Command::Caveat(reason));
                }
                self.files.includes.enter_file(&file);
                let result = self.parse_file(&file, path);
                self.files.includes.leave_file();
                return result;
            }
        };
        self.add_command(frame, Command::from_unsupported(construct));
        Ok(())
    }

    /// `target` is the file or the pipe of `\o`, `\g` or `\w`.
    pub(super) fn redirect_output(&mut self, frame: &mut Frame, target: &str) {
        match target.starts_with('|') {
            true => self.add_command(frame, Command::from_unsupported("Output to a shell command")),
            false => self.files.write_unknown_data(target.trim_end_matches(';')),
        }
    }

    /// A data file is found by its name. Where several have the same name, each is found by its whole path instead.
    pub(super) fn distinguish_data_files(&mut self) {
        let ambiguous_names = list_ambiguous_names(self.lines.iter().filter_map(|line| match &line.command {
            Command::CopyFrom(copy) if let CopyInput::File { path, .. } = &copy.input => {
                (!self.files.is_written(path)).then_some(path)
            }
            _ => None,
        }));
        for line in self.lines.iter_mut().filter_map(Rc::get_mut) {
            if let Command::CopyFrom(copy) = &mut line.command
                && let CopyFrom { input: CopyInput::File { path, .. }, load: Ok(load), .. } = &mut **copy
                && ambiguous_names.contains(&load.spec.source)
            {
                load.spec.source.clone_from(path);
            }
        }
    }
}
