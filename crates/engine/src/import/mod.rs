//! Adds the user's files to a scenario: what each file is, and the edits that put it to use.
//!
//! The scenario's `imported` key holds a hash of each table and script as it was dropped. A file whose hash is there
//! has not changed, so dropping it again keeps the edits made since.

mod data;
mod dependencies;
mod routing;
mod scripts;
mod tables;

use dryload_protocol::import::{DroppedFile, FileKind, Import, ImportContext};
use dryload_scenario::{find_requested_name, list_requested_files};
use serde_json::Value;

use crate::scenario::{
    Conversion, GRAMMAR, apply_edits, find_setup, parse_document, redact_for_storage, sync_tables_with_setup,
};
use crate::{Edit, Result, course, path};

pub use routing::{DropContents, route_drop};

/// A scenario under a series of edits, each of which sees the result of those before it.
struct Workspace {
    text: String,
    keys: Value,
    conversion: Conversion,
}

impl Workspace {
    fn apply(&mut self, conversion: Conversion) -> Result<()> {
        if !conversion.edits.is_empty() {
            self.text = apply_edits(&self.text, &conversion.edits)?;
            self.keys = parse_document(&self.text)?;
        }
        self.conversion.extend(conversion);
        Ok(())
    }
}

/// Adds scripts, SQL and data in that order, since the first two say what each data file is for. Of the scenario files,
/// it takes only those that `text` names: see [`prepare_scenario_file`].
pub fn import_files(text: &str, files: &[DroppedFile], context: &ImportContext) -> Result<Import> {
    let mut workspace =
        Workspace { text: text.to_owned(), keys: parse_document(text)?, conversion: Conversion::default() };
    let mut context = context.clone();
    let (data_files, documents): (Vec<_>, Vec<_>) = files
        .iter()
        .enumerate()
        .partition(|(_, file)| file.kind.has_records() || find_requested_name(&workspace.keys, &file.name).is_some());
    let list_documents = |kind| documents.iter().map(|(_, file)| *file).filter(move |file| file.kind == kind);
    let scripts = Vec::from_iter(list_documents(FileKind::Script));
    if !scripts.is_empty() {
        workspace.apply(scripts::import_scripts(&workspace.keys, &scripts, &context.held_files)?)?;
        context.step_index =
            get_steps(&workspace.keys).iter().rposition(|step| step["script"].is_string()).unwrap_or(0);
    }
    for file in list_documents(FileKind::Sql) {
        workspace.apply(tables::import_sql(&workspace.keys, file, context.has_error))?;
        workspace.apply(sync_tables_with_setup(&workspace.text).into())?;
    }
    let mut supplied_files = Vec::new();
    for (index, file) in data_files {
        let step_count = get_steps(&workspace.keys).len();
        let (conversion, name) = data::import_data(&workspace.text, &workspace.keys, &file.name, &context);
        let is_new_workbook = file.kind == FileKind::Workbook && !conversion.edits.is_empty();
        workspace.apply(conversion)?;
        if is_new_workbook {
            workspace.apply(data::enable_cleaning(&workspace.keys, &name))?;
        }
        if get_steps(&workspace.keys).len() > step_count {
            context.step_index = get_steps(&workspace.keys).len() - 1;
        }
        context.missing_file.take_if(|missing| *missing == name);
        supplied_files.push((index, name));
    }
    Ok(Import { conversion: workspace.conversion, supplied_files, step_index: context.step_index })
}

/// The text to open for a dropped scenario file. `None` if `open_text` came from that same file, and so is to stay.
pub fn prepare_scenario_file(open_text: &str, dropped_text: &str) -> Option<String> {
    let hash = hash_text(&redact_for_storage(GRAMMAR, dropped_text));
    if parse_document(open_text).is_ok_and(|keys| keys["imported"]["scenario"] == hash) {
        return None;
    }
    // Only a scenario that names files has to be dropped again, with them. A lesson is identified by its exact text.
    let is_marked = parse_document(dropped_text).is_ok_and(|keys| {
        list_requested_files(&keys).next().is_some() && keys["lesson"].is_null() && keys["challenge"].is_null()
    });
    let marked_text =
        is_marked.then(|| apply_edits(dropped_text, &[Edit::set(path!["imported", "scenario"], hash)]).ok());
    Some(marked_text.flatten().unwrap_or_else(|| dropped_text.to_owned()))
}

fn hash_text(text: &str) -> String {
    format!("{:016x}", xxhash_rust::xxh3::xxh3_64(text.as_bytes()))
}

fn get_steps(keys: &Value) -> &[Value] {
    keys["step"].as_array().map_or(&[], Vec::as_slice)
}

/// Whether `setup` is that of an example or a lesson, which the user's files replace without notice.
fn has_built_in_setup(keys: &Value) -> bool {
    keys["setup"].as_str().is_some_and(|setup| {
        find_setup(setup).is_some()
            || course::BUILT_IN
                .iter()
                .any(|(_, lesson)| parse_document(lesson).is_ok_and(|keys| keys["setup"] == setup))
    })
}
