//! Names each step by what it loads, where a number and a loader would not tell the steps apart.

use dryload_scenario::path;
use dryload_scenario::text::get_file_name;

use super::State;

const MAX_UNNAMED_STEP_COUNT: usize = 6;

impl State {
    pub fn has_step_names(&self) -> bool {
        self.document.is_job() || self.document.get_list(&path!["step"]).len() > MAX_UNNAMED_STEP_COUNT
    }

    /// `load.sql → orders and 2 more`, or the label of the step's loader.
    pub fn format_step_name(&self, step_index: usize) -> String {
        let label = self.document.get_loader(step_index).map_or("?", |loader| &loader.label);
        if !self.has_step_names() {
            return label.to_owned();
        }
        let step = &self.document.keys["step"][step_index];
        let file =
            [&step["origin"]["file"], &step["script_file"], &step["source"]].into_iter().find_map(|name| name.as_str());
        let name = file.map_or(label, get_file_name);
        let loads = self.run.summary.iter().flat_map(|summary| &summary.loads).filter(|load| load.step == step_index);
        let mut tables = Vec::from_iter(loads.map(|load| load.table.as_str()));
        tables.dedup();
        match (tables.first().copied().or(step["table"].as_str()), tables.len()) {
            (None, _) => name.to_owned(),
            (Some(table), 0 | 1) => format!("{name} → {table}"),
            (Some(table), table_count) => format!("{name} → {table} and {} more", table_count - 1),
        }
    }
}
