//! Builds each source from its text, its file or its generator, and caches it until one of its inputs changes.

use std::collections::BTreeMap;
use std::rc::Rc;

use crate::catalog::TableDefinition;
use crate::source::{
    FileData, Generate, GeneratorContext, InputFormat, Source, SourceData, SourceSpec, TargetColumns, Text,
    generate_source, is_gzip, open_source,
};
use crate::{KeyPath, Result, ScenarioError, path};

/// Enough for the readers of one scenario, and few enough that editing a script does not keep every earlier reading.
const MAX_CACHED_READINGS: usize = 4;

#[derive(Default)]
pub struct SourceCache {
    files: BTreeMap<String, FileData>,
    /// For each source, its latest readings, oldest first.
    cache: BTreeMap<String, Vec<(SourceCacheKey, Rc<Source>)>>,
}

/// The inputs of a source other than its own keys.
#[derive(PartialEq)]
enum SourceCacheKey {
    Read(InputFormat, TargetColumns),
    Generated(Box<TableDefinition>, GeneratorContext),
}

impl SourceCache {
    pub fn register_file(&mut self, name: String, file: FileData) {
        self.files.insert(name, file);
    }

    /// See [`FileData::check_reads`].
    pub fn check_reads(&self) -> Result<()> {
        self.files.iter().try_for_each(|(name, file)| {
            file.check_reads().map_err(|mut error| {
                error.message = format!("`{name}`: {}", error.message);
                error.missing_file = Some(name.clone());
                error
            })
        })
    }

    /// Returns whether any was dropped.
    pub fn retain_files(&mut self, is_retained: impl Fn(&str) -> bool) -> bool {
        self.files.extract_if(.., |name, _| !is_retained(name)).count() > 0
    }

    pub fn fork(&self) -> Self {
        Self { files: self.files.clone(), cache: BTreeMap::new() }
    }

    /// Returns a function with which any thread can fork this cache.
    pub fn create_fork_factory(&self) -> impl Fn() -> Self + Sync + use<> {
        let files = self.files.clone();
        move || Self { files: files.clone(), cache: BTreeMap::new() }
    }

    pub fn iter_files(&self) -> impl Iterator<Item = (&String, &FileData)> {
        self.files.iter()
    }

    pub fn clear_cache(&mut self) {
        self.cache.clear();
    }

    fn get_file(&self, name: &str) -> Result<&FileData> {
        self.files.get(name).ok_or_else(|| {
            let mut error = ScenarioError::new(format!("The file `{name}` has not been supplied."));
            error.missing_file = Some(name.to_owned());
            error
        })
    }

    /// Returns the whole content of a script's file.
    pub fn read_script(&self, name: &str) -> Result<Vec<u8>> {
        crate::source::decompress(self.get_file(name)?)?.into_bytes()
    }

    pub fn decode_file(&self, name: &str, encoding: &str) -> Result<Text> {
        Text::decode(self.get_file(name)?, encoding)
    }

    pub fn get_data(&self, spec: &SourceSpec) -> Result<SourceData> {
        match &spec.file {
            _ if let Some(data) = &spec.embedded_data => Ok(SourceData::File(data.bytes.clone())),
            Some(file) => SourceData::from_file(self.get_file(file)?),
            None => Ok(SourceData::Inline(spec.text.clone().unwrap_or_default().into())),
        }
    }

    /// Returns the source as `input` reads it. `generated` replaces its own data.
    pub fn open(
        &mut self,
        name: &str,
        spec: &SourceSpec,
        generated: Option<Text>,
        input: InputFormat,
        columns: TargetColumns,
    ) -> Result<Rc<Source>> {
        let cache_key = SourceCacheKey::Read(input.clone(), columns.clone());
        if let Some(source) = self
            .get_cached(name, &cache_key)
            .filter(|source| generated.as_ref().is_none_or(|text| *text == source.text))
        {
            return Ok(source);
        }
        let data = generated.map_or_else(|| self.get_data(spec), |text| Ok(SourceData::Inline(text)))?;
        let mut source = open_source(&data, &spec.read_options, &input, &columns)?;
        source.layout.is_compressed =
            spec.file.as_ref().and_then(|file| self.files.get(file)).is_some_and(|file| is_gzip(&file.read(0..2)));
        Ok(self.insert_cached(name, cache_key, source))
    }

    pub fn generate(
        &mut self,
        name: &str,
        request: &Generate,
        table: &TableDefinition,
        generator_context: GeneratorContext,
    ) -> Result<Rc<Source>> {
        let cache_key = SourceCacheKey::Generated(Box::new(table.clone()), generator_context);
        if let Some(source) = self.get_cached(name, &cache_key) {
            return Ok(source);
        }
        let SourceCacheKey::Generated(_, generator_context) = &cache_key else {
            unreachable!("the key was built as `Generated` above")
        };
        let source = generate_source(request, table, generator_context)?;
        Ok(self.insert_cached(name, cache_key, source))
    }

    fn get_cached(&self, name: &str, cache_key: &SourceCacheKey) -> Option<Rc<Source>> {
        self.cache.get(name)?.iter().rfind(|(cached_key, _)| cached_key == cache_key).map(|(_, source)| source.clone())
    }

    fn insert_cached(&mut self, name: &str, cache_key: SourceCacheKey, source: Source) -> Rc<Source> {
        let source = Rc::new(source);
        let readings = self.cache.entry(name.to_owned()).or_default();
        readings.drain(..readings.len().saturating_sub(MAX_CACHED_READINGS - 1));
        readings.push((cache_key, source.clone()));
        source
    }
}

/// Gives an error from reading a source the path of the key that holds or names its data.
pub fn add_source_context(name: &str, spec: &SourceSpec, mut error: Box<ScenarioError>) -> Box<ScenarioError> {
    if error.path == KeyPath::default() && spec.embedded_data.is_none() {
        error.path = path![
            [(&spec.text, "text"), (&spec.file, "file")]
                .iter()
                .find(|(value, _)| value.is_some())
                .map_or("generate", |(_, key)| key)
        ];
    }
    error.with_path_prefix(&path!["source", name])
}
