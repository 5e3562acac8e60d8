//! Sources: reading, generating and mutating records, and converting their fields to column values.
//!
//! ```text
//! file bytes --Text--> UTF-8 --RecordReader--> fields --mutations--> fields --Binding--> a row's values
//!            generate/ ---^      reader/                 mutation/
//! ```
//!
//! Each load states its [`InputFormat`], from which `open.rs` chooses the text and the reader.
//!
//! A [`Source`] retains only the offset of each record. Its text is read, and its fields are split, whenever needed.
//! Defects and edits never change the text: they are an overlay ([`Records`]) that is applied as a record is read.

mod binding;
mod byte_facts;
mod chunk;
mod column_statistics;
mod computed;
mod container;
mod data;
mod embedded;
mod encoding;
mod extract;
mod file_data;
mod footer;
mod generate;
mod header_detection;
mod header_matching;
mod input;
mod layout;
mod lines;
mod mutation;
mod notation;
mod open;
mod part_scanner;
mod reader;
mod reader_rules;
mod record_offsets;
mod records;
mod rewrite;
mod row_builder;
mod row_statement;
mod scan;
mod script_column;
mod scripted;
mod search;
mod spec;
mod table_inference;
mod text;
mod value_rewrite;
mod width_detection;

pub use binding::Binding;
pub use column_statistics::NumberNotation;
pub use container::{is_workbook, is_workbook_file, set_sheet_reader};
pub use data::SourceData;
pub use embedded::EmbeddedData;
pub(crate) use encoding::encode;
pub use file_data::{ByteWindow, FileData, RangeReader};
pub use generate::{hash_seed, list_violating_candidates};
pub use layout::FileLayout;
pub use lines::LineCounts;
pub use mutation::encode_gaps;
pub use notation::{GROUP_SEPARATORS, detect_date_formats, normalize_number, parse_serial_date};
pub use open::{TargetColumns, open_source};
pub use reader::{FieldMarker, Fields, ReadError, RecordCodec};
pub use records::Source;
pub use scripted::{ImportFormat, ScriptedLoad, Variable};
pub use spec::{Generate, ReadOptions, SourceSpec};
pub use table_inference::propose_table;
pub use text::Text;
pub use width_detection::detect_widths;

pub(crate) use binding::ValidationOrder;
pub(crate) use byte_facts::ByteFacts;
pub(crate) use chunk::{ChunkRecord, RecordChunk};
pub(crate) use computed::ComputedColumn;
pub(crate) use container::{decompress, is_gzip};
pub(crate) use embedded::{FieldLocator, RecordLines};
pub(crate) use generate::{GeneratorContext, format_for_import, format_for_input, generate_source, repair_record};
pub(crate) use input::{DerivedSyntax, InputEncoding, InputFormat, ReaderProfile, ScriptedInput};
pub use mutation::Records;
pub(crate) use mutation::{DamagedFile, DefectTarget, MutationPlan, plan_mutations};
pub(crate) use part_scanner::PartScanner;
pub(crate) use reader::{
    CopyFormat, CopySyntax, CsvSyntax, FieldSelection, FixedWidthSyntax, LineTerminator, LoadDataSyntax, MarkedField,
    RecordFormat, VartextSyntax,
};
pub(crate) use reader::{DelimitedSyntax, PositionalSyntax, Quoting, Trimming};
pub(crate) use reader::{FieldOptions, NullMarker, PgloaderSyntax};
pub(crate) use reader_rules::ReaderRules;
pub(crate) use rewrite::ProgramInput;
pub(crate) use row_builder::{RowReport, RowWarning};
pub(crate) use row_statement::{DuplicateHandling, FieldTarget, RowAssignment, RowStatement};
pub(crate) use scan::{ScanProgress, ScannedPart};
pub(crate) use script_column::ScriptColumn;
pub(crate) use scripted::ColumnExpressions;
pub(crate) use spec::{Defect, DefectKind, FieldCopy, Overwrite, RecordEdit};
