//! The edits that make a scenario self-contained, so that it can go into a link.

use dryload_scenario::credentials::{Scope, redact_code};
use serde_json::json;

use super::{ResolvedSource, Run};

use crate::scenario::parse_document;

use crate::sql::is_same_name;
use crate::{Edit, Result, ScenarioError, path};

impl Run {
    /// Edits that write down the reading options as they were detected, so that a later release reads the same records.
    pub fn get_detected_format_edits(&self) -> Vec<Edit> {
        let mut edits = Vec::new();
        for resolved in self.plan.resolved.sources.iter().filter(|resolved| {
            (resolved.first_load.is_some() || !resolved.is_in_ledger) && !resolved.source.layout.is_scripted
        }) {
            let spec = &self.plan.scenario.keys.source[&resolved.name];
            let layout = &resolved.source.layout;
            if let Some(delimiter) = layout.format.delimiter()
                && spec.generate.is_none()
                && spec.read_options.delimiter.is_none()
            {
                edits.push(Edit::set(path!["source", &resolved.name, "delimiter"], char::from(delimiter).to_string()));
            }
            // An explicit `skip` would remove a title that the program has no option to skip.
            if spec.generate.is_none() && spec.read_options.skip.is_none() && !resolved.source.has_unskipped_title() {
                edits.push(Edit::set(path!["source", &resolved.name, "skip"], layout.title_line_count));
            }
        }
        edits
    }

    /// Without its `file`, a script finds a source only by its name.
    pub fn get_inlined_source_name(&self, resolved: &ResolvedSource) -> String {
        let scenario = &self.plan.scenario;
        let parts =
            scenario.steps.iter().filter_map(|step| step.loader.plan_operations(scenario.dialect).ok()).flatten();
        let imports =
            Vec::from_iter(parts.filter_map(|part| part.as_load_spec().filter(|target| target.is_scripted()).cloned()));
        let names = scenario.keys.source[&resolved.name].list_import_names(&resolved.name);
        let imported = names.into_iter().find(|name| imports.iter().any(|import| is_same_name(&import.source, name)));
        imported.unwrap_or_else(|| resolved.name.clone())
    }

    /// Edits that put the text of each source's file in place of its name in `text`, which is this scenario's.
    pub fn build_inline_file_edits(&self, text: &str) -> Result<Vec<Edit>> {
        let mut keys = parse_document(text)?;
        let mut edits = Vec::new();
        for resolved in &self.plan.resolved.sources {
            let source = &self.plan.scenario.keys.source[&resolved.name];
            // A file that only a script names has no keys in `text`.
            let mut spec = keys["source"][&resolved.name].take();
            let is_declared = spec.as_object_mut().is_some_and(|spec| spec.shift_remove("file").is_some());
            if is_declared || source.file.is_some() && source.copied_source.is_none() {
                if !resolved.source.is_equivalent_to_text() {
                    let message = format!(
                        "The result for `{}` depends on its bytes, which text in a scenario cannot hold. Send the file with the scenario.",
                        resolved.name
                    );
                    return Err(ScenarioError::with_path(path!["source", &resolved.name, "file"], message));
                }
                let name = self.get_inlined_source_name(resolved);
                edits.extend([
                    Edit::remove(path!["source", &resolved.name]),
                    Edit::set(path!["source", &name], spec),
                    Edit::remove(path!["source", &name, "encoding"]),
                    Edit::set(path!["source", &name, "text"], resolved.source.text.read_to_string()?),
                ]);
            }
        }
        Ok(edits)
    }

    /// Edits that put the text of `setup_file`, each `script_file` and each included script in place of its name.
    pub fn build_inline_code_edits(&self) -> Vec<Edit> {
        let sql = self.plan.resolved.setup_from_file.iter();
        let setup = sql.flat_map(|sql| [Edit::remove(path!["setup_file"]), Edit::set(path!["setup"], sql.as_str())]);
        let scripts = self
            .plan
            .scenario
            .steps
            .iter()
            .enumerate()
            .filter_map(|(index, step)| Some((index, step.script_from_file.as_deref()?.as_str())));
        let inline = |(index, script): (usize, &str)| {
            [Edit::remove(path!["step", index, "script_file"]), Edit::set(path!["step", index, "script"], script)]
        };
        let includes = self.plan.scenario.steps.iter().flat_map(|step| &step.includes).filter_map(|include| {
            let name = include.source.as_ref().or(include.file.as_ref())?;
            // A source's text is otherwise taken for records, in which nothing is redacted.
            Some(Edit::set(path!["source", name], json!({ "text": redact_code(include.text.as_ref()?, Scope::Known) })))
        });
        setup.chain(scripts.flat_map(inline)).chain(includes).collect()
    }
}
