//! The keys of a `[source.NAME]` table. Their doc comments generate the reference documentation and the page's help.

pub use dryload_scenario::DefectKind;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::limits;

#[derive(Debug, Clone, Default, PartialEq, Deserialize, JsonSchema)]
pub struct SourceSpec {
    /// The records themselves, as delimited text.
    pub text: Option<String>,
    /// A delimited text file. The path is relative to the scenario file.
    pub file: Option<String>,
    /// Generated records that satisfy every constraint of a table.
    pub generate: Option<Generate>,
    #[serde(flatten)]
    pub read_options: ReadOptions,
    /// The source that these records were exported from. Each counts as the record of that source that it repeats or corrects.
    pub resends: Option<String>,
    /// Defects to inject into the data. The last one listed for a record takes precedence.
    #[serde(default)]
    pub defects: Vec<Defect>,
    /// Text that replaces one field of many records. An overwrite takes precedence over a defect.
    #[serde(default)]
    pub(crate) overwrites: Vec<Overwrite>,
    /// Replacements for single records. An edit takes precedence over defects and overwrites.
    #[serde(default)]
    #[schemars(length(max = 100_000))]
    pub edits: Vec<RecordEdit>,
    /// Set for a source that a script holds or writes. It replaces `text`, `file` and `generate`.
    #[serde(skip)]
    pub embedded_data: Option<std::rc::Rc<super::EmbeddedData>>,
    /// Set for a source that has the data of another, so that a second table has its own outcome for each record.
    #[serde(skip)]
    pub copied_source: Option<String>,
}

impl SourceSpec {
    pub fn has_file_defects(&self) -> bool {
        self.defects.iter().any(|defect| defect.kind.changes_file())
    }

    /// Returns the names by which a script's `.IMPORT` may refer to the source `name`.
    pub fn list_import_names(&self, name: &str) -> Vec<String> {
        let file = self.file.as_deref().filter(|_| self.copied_source.is_none()).map(crate::text::get_file_name);
        [name].into_iter().chain(file).map(str::to_owned).collect()
    }
}

#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
pub struct Generate {
    /// The table whose columns and constraints the records follow.
    pub table: String,
    /// The number of records to generate.
    #[schemars(range(max = limits::MAX_GENERATED_RECORDS))]
    pub records: u32,
    /// Another seed gives other values.
    #[serde(default = "default_seed")]
    pub seed: u32,
    /// Writes the records in the layout that the script's `.IMPORT` and USING expect, and not as CSV.
    #[serde(default)]
    pub(crate) as_imported: bool,
    /// Whether the records have fields for identity and SERIAL columns. By default they do, except for GENERATED ALWAYS.
    pub(crate) identity_fields: Option<bool>,
}

#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ReadOptions {
    /// Rewrites the file for its loader first: UTF-8, one kind of line end, and no title, blank or footer lines.
    #[schemars(title = "Clean the file first")]
    pub clean: bool,
    /// The character between fields. By default it is detected from the file.
    pub delimiter: Option<String>,
    /// A line names the columns, in any case and order. Without one, fields go by position.
    #[schemars(title = "Header line")]
    pub header: bool,
    /// Lines to skip at the top. By default those above the header, if the loader has an option for that.
    #[schemars(title = "Title lines")]
    pub skip: Option<u32>,
    /// The character around a field that holds a delimiter or a line break. Empty turns quoting off.
    #[schemars(extend("default" = "\""))]
    pub quote: Option<String>,
    /// A marker that stands for NULL. An empty field is NULL too, except in a COPY of a file that is not cleaned.
    #[schemars(title = "NULL marker")]
    pub null: Option<String>,
    /// The file's encoding, such as windows-1252. A byte order mark overrides it.
    pub encoding: String,
    /// How the file writes dates, such as DD.MM.YYYY. They are converted before they are sent.
    pub date_format: Option<String>,
    /// Numbers are written 1.234,50. They are converted before they are sent.
    pub decimal_comma: bool,
    /// Numbers are written 1,234.50, 1 234.50 or 1'234.50. The separators are removed before they are sent.
    pub thousands_separators: bool,
    /// Integers are written 12.0. The fraction is removed before they are sent.
    pub zero_fractions: bool,
    /// Dates are a spreadsheet's day numbers, such as 45688 for 2025-01-31. They are converted before they are sent.
    pub serial_dates: bool,
    /// Spaces around a value, as in `1, Ann`, are not data. They are removed before it is sent.
    pub trim_spaces: bool,
    /// Columns of the file that are not loaded.
    pub ignore_columns: Vec<String>,
    /// The width of each field of a fixed-width file, in characters.
    #[schemars(length(max = limits::MAX_COLUMNS), inner(range(min = 1)))]
    pub widths: Vec<u32>,
    /// The sheet of an .xlsx workbook. By default, the first.
    pub sheet: Option<String>,
}

impl Default for ReadOptions {
    fn default() -> Self {
        Self {
            clean: false,
            delimiter: None,
            header: true,
            skip: None,
            quote: None,
            null: None,
            encoding: "UTF-8".into(),
            date_format: None,
            decimal_comma: false,
            thousands_separators: false,
            zero_fractions: false,
            serial_dates: false,
            trim_spaces: false,
            ignore_columns: Vec::new(),
            widths: Vec::new(),
            sheet: None,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
pub struct Defect {
    /// The kind of defect.
    pub kind: DefectKind,
    /// The numbers of the affected records, from 1.
    #[schemars(length(max = 1_000_000))]
    pub records: Option<Vec<u32>>,
    /// A shorter form of `records`: the first number, then the difference from each to the next.
    #[schemars(length(max = 1_000_000))]
    pub(crate) gaps: Option<Vec<u32>>,
    /// Affects records n, 2n and so on.
    #[schemars(range(min = 1))]
    pub(crate) every: Option<u32>,
    /// Affects exactly this fraction of the records, rounded: 0.01 is 1%.
    #[schemars(range(min = 0, max = 1))]
    pub(crate) rate: Option<f64>,
    /// With `rate`: another seed selects other records.
    #[serde(default = "default_seed")]
    pub seed: u32,
    /// With `rate`: affects runs of this many consecutive records.
    #[schemars(range(min = 1))]
    pub(crate) burst: Option<u32>,
    /// The affected column. By default, the last suitable one.
    pub column: Option<String>,
    /// The records are mended after this step. The kinds that change the file's text cannot be.
    #[schemars(range(min = 1))]
    pub until_step: Option<u32>,
}

#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
pub struct RecordEdit {
    /// The record's number, from 1.
    #[schemars(range(min = 1))]
    pub record: u32,
    /// Its new text, with the source's delimiter.
    pub text: String,
}

#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
pub struct Overwrite {
    /// The field's position, from 1. One past the last adds a field.
    #[schemars(range(min = 1, max = limits::MAX_COLUMNS + 1))]
    pub field: Option<u32>,
    /// The field's new text.
    pub text: Option<String>,
    /// Instead of `field` and `text`: fields that are copied from earlier records.
    pub copy: Option<FieldCopy>,
    /// The records' numbers. By default, all.
    #[schemars(length(max = 1_000_000))]
    pub records: Option<Vec<u32>>,
    /// A shorter form of `records`: the first number, then the difference from each to the next.
    #[schemars(length(max = 1_000_000))]
    pub gaps: Option<Vec<u32>>,
}

#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
pub struct FieldCopy {
    /// The fields' numbers, from 1.
    #[schemars(length(max = limits::MAX_COLUMNS))]
    pub fields: Vec<u32>,
    /// For each record of the overwrite, how many records before it the fields are copied from.
    #[schemars(length(max = 1_000_000))]
    pub distances: Vec<u32>,
}

fn default_seed() -> u32 {
    1
}
