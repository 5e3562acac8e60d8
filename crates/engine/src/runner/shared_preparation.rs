//! Lets the caller prepare large sources itself, so that workers which share no memory can each validate some parts.
//!
//! A table's definition and a binding cannot be sent to another worker. So a helper plans the same scenario up to the same
//! preparation, and a fingerprint in the descriptor proves that it has arrived at an equal one.

use serde::{Deserialize, Serialize};

use super::{Engine, Plan};
use crate::Result;
use crate::prepare::Preparation;
use crate::source::{ByteFacts, FileData};

/// What a helper reads of each other large file, which it needs only to get past that file's loads.
const SAMPLE_BYTES: usize = if cfg!(test) { 256 } else { 64 << 10 };

pub enum Planning {
    Done(Plan),
    /// Planning has to start again after [`Engine::complete_preparation`].
    Deferred(Box<Preparation>),
}

/// Tells a helper which preparation to join.
#[derive(Serialize, Deserialize)]
pub struct PreparationDescriptor {
    pub file_name: String,
    facts: ByteFacts,
    fingerprint: u64,
}

impl Engine {
    /// Like [`Self::plan_text`], but it stops at the first source to be prepared from a file of `min_bytes` or more.
    pub fn plan_or_defer(&mut self, text: &str, min_bytes: usize) -> Result<Planning> {
        let files = self.sources.iter_files().map(|(_, file)| file);
        self.cache.deferred_files = files.filter(|file| file.byte_count() >= min_bytes).cloned().collect();
        let plan = self.plan_text(text);
        self.cache.deferred_files.clear();
        let Some(preparation) = self.cache.deferred.take() else { return plan.map(Planning::Done) };
        // Resolution may have gone on without that source.
        self.resolved = None;
        Ok(Planning::Deferred(preparation.into()))
    }

    /// Validates the parts that `preparation` still lacks, and caches it.
    ///
    /// # Errors
    ///
    /// If its source cannot be read. [`Self::plan_text`] gives the same error with its position in the scenario.
    pub fn complete_preparation(&mut self, preparation: Preparation) -> Result<()> {
        self.cache.insert_completed(preparation)
    }

    /// # Panics
    ///
    /// Unless `preparation` is from this engine's [`Self::plan_or_defer`].
    pub fn describe_preparation(&self, preparation: &Preparation) -> PreparationDescriptor {
        let is_source_file = |(_, file): &(&String, &FileData)| preparation.source().text.is_read_from(file);
        let (name, file) = self.sources.iter_files().find(is_source_file).expect("only a file's source is deferred");
        let fingerprint = preparation.compute_fingerprint();
        PreparationDescriptor { file_name: name.clone(), facts: file.get_facts().clone(), fingerprint }
    }
}

impl PreparationDescriptor {
    /// Returns a preparation whose parts are those of the descriptor's, or `None` if the scenario does not lead to one.
    ///
    /// `text`, `files` and `min_bytes` are those of the engine that made the descriptor.
    pub fn join(self, text: &str, files: Vec<(String, FileData)>, min_bytes: usize) -> Option<Preparation> {
        let mut engine = Engine::default();
        for (name, mut file) in files {
            if name == self.file_name {
                file.set_facts(self.facts.clone());
            } else if file.byte_count() >= min_bytes {
                let sample = file.read(0..SAMPLE_BYTES);
                let lines = sample[..memchr::memrchr(b'\n', &sample).map_or(0, |offset| offset + 1)].to_vec();
                file = lines.into();
            }
            engine.register_file_data(name, file);
        }
        let Ok(Planning::Deferred(preparation)) = engine.plan_or_defer(text, min_bytes) else { return None };
        (preparation.compute_fingerprint() == self.fingerprint).then_some(*preparation)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::prepare::PreparedPart;

    const MIN_BYTES: usize = 1_000;
    const SCENARIO: &str = r#"format = 1
setup = """CREATE TABLE parents (id INTEGER NOT NULL PRIMARY KEY);
CREATE TABLE children (code VARCHAR(9) NOT NULL PRIMARY KEY, parent INTEGER REFERENCES parents, note VARCHAR(20));"""
source.parents.file = "parents.csv"
source.children.file = "children.csv"
[[step]]
tool = "psql"
source = "parents"
table = "parents"
[[step]]
tool = "sql"
sql = "MIGRATION"
[[step]]
tool = "psql"
source = "children"
table = "children"
"#;

    /// The last parent is above 500. Some children are bad, and some span lines, so that a part can start inside quotes.
    fn build_files() -> Vec<(String, FileData)> {
        let parents = String::from_iter((1..=501).map(|id| format!("{id}\n")));
        let format_child = |id: u32| {
            let parent = if id.is_multiple_of(17) { "x".into() } else { (2 * id).to_string() };
            format!("c{},{parent},{}\n", id % 290, if id.is_multiple_of(3) { "\"a\nb,1,c\nd\"" } else { "plain" })
        };
        let children = String::from_iter((1..=300).map(format_child));
        let files =
            [("parents.csv", format!("id\n{parents}")), ("children.csv", format!("code,parent,note\n{children}"))];
        Vec::from(files.map(|(name, text)| (name.to_owned(), text.into_bytes().into())))
    }

    fn build_engine() -> Engine {
        let mut engine = Engine::default();
        build_files().into_iter().for_each(|(name, file)| engine.register_file_data(name, file));
        engine
    }

    /// Has a helper validate every other part. Returns for each source whether it could.
    fn assert_sharing_changes_nothing(migration: &str) -> Vec<bool> {
        let text = SCENARIO.replace("MIGRATION", migration);
        let mut engine = build_engine();
        let mut has_joined = Vec::new();
        let plan = loop {
            let mut preparation = match engine.plan_or_defer(&text, MIN_BYTES).unwrap() {
                Planning::Done(plan) => break plan,
                Planning::Deferred(preparation) => *preparation,
            };
            let helper = engine.describe_preparation(&preparation).join(&text, build_files(), MIN_BYTES);
            has_joined.push(helper.is_some());
            for part_index in 0..preparation.part_count() - 1 {
                let mut bytes = Vec::new();
                helper
                    .as_ref()
                    .filter(|_| part_index % 2 == 0)
                    .unwrap_or(&preparation)
                    .validate_part(part_index)
                    .encode(&mut bytes);
                preparation.merge_part(PreparedPart::decode(&mut &bytes[..])).unwrap();
            }
            engine.complete_preparation(preparation).unwrap();
        };
        let run = engine.replay(&plan, Default::default()).unwrap();
        let expected = build_engine().run(&text).unwrap();
        assert_eq!(run.build_report(true), expected.build_report(true));
        assert!(run.iter_ledger_rows().eq(expected.iter_ledger_rows()));
        has_joined
    }

    #[test]
    fn a_helper_joins_the_preparation_of_each_large_file() {
        assert_eq!(assert_sharing_changes_nothing("SELECT 1;"), [true, true]);
    }

    #[test]
    fn a_helper_stays_out_if_its_samples_lead_to_another_table() {
        // The row has a parent only in the whole file, and there it makes the ALTER fail.
        let migration = "INSERT INTO children VALUES ('z', 501, 'much too long'); ALTER TABLE children ALTER COLUMN note TYPE VARCHAR(5);";
        assert_eq!(assert_sharing_changes_nothing(migration), [true, false]);
    }
}
