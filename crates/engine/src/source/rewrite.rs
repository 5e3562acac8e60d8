//! Writes the file that the real program is to load, and derives the options with which it reads that file.
//!
//! Invariant: the program's reader gives the same rows for the written file as the simulation gave for the source.

use std::io;

use encoding_rs::{Encoding, UTF_8};

use super::encoding::encode;
use super::{
    Binding, CsvSyntax, DerivedSyntax, FileLayout, InputFormat, MarkedField, ReaderProfile, RecordCodec, RecordFormat,
    Records,
};
use crate::catalog::TableDefinition;

/// Tried in order if a format without quotes cannot keep the file's own delimiter.
const SPARE_DELIMITERS: &[u8] = b"|\t~^;,#!@`\x1F";

/// What the program is told about the file that it loads.
#[derive(Debug, Clone, PartialEq)]
pub struct ProgramInput {
    /// Whether that file differs from the source's by more than its defects and edits.
    pub is_rewritten: bool,
    pub format: RecordFormat,
    pub(crate) encoding: &'static Encoding,
    /// The number of lines before the first record. A program that skips only a header has at most one.
    pub(crate) skipped_line_count: u32,
    /// For each field of that file, its index in the source's records.
    pub field_indexes: Vec<usize>,
    /// Whether `date_format` and `decimal_comma` are applied to that file's values, and so are not left to the script.
    pub(crate) converts_values: bool,
}

impl ProgramInput {
    /// `records` and `binding` are those of a load with `input`.
    pub fn new(records: &Records, binding: &Binding, input: &InputFormat) -> Self {
        let mut program_input = Self::with_own_delimiter(records, binding, input);
        let layout = &records.source.layout;
        if let InputFormat::Derived(profile) = input
            && !has_own_reader(layout)
            && !program_input.format.can_escape()
        {
            let delimiter = select_spare_delimiter(records);
            program_input.format =
                (profile.build_format)(&DerivedSyntax { delimiter, ..layout.derive_syntax(profile) });
        }
        program_input
    }

    /// Whether the real program would not get this load's result from the source's own file. It reads no record.
    pub fn differs_from_file(records: &Records, binding: &Binding, input: &InputFormat) -> bool {
        records.source.layout.is_compressed || Self::with_own_delimiter(records, binding, input).is_rewritten
    }

    fn with_own_delimiter(records: &Records, binding: &Binding, input: &InputFormat) -> Self {
        let layout = &records.source.layout;
        let mut program_input = Self {
            is_rewritten: layout.is_cleaned,
            format: layout.format.clone(),
            encoding: UTF_8,
            skipped_line_count: u32::from(layout.header.is_some()),
            field_indexes: (0..binding.field_count).collect(),
            converts_values: true,
        };
        match input {
            InputFormat::Cleaned => {
                let delimiter = layout.format.delimiter().unwrap_or(b',');
                program_input.format = RecordFormat::LenientCsv(CsvSyntax { delimiter, quote: Some(b'"') });
            }
            InputFormat::Scripted(script) => {
                program_input.format = script.format.clone();
                program_input.skipped_line_count = script.skipped_line_count;
                program_input.encoding = input.get_cleaned_encoding(layout);
            }
            InputFormat::Derived(profile) => program_input.derive(records, binding, profile),
        }
        program_input
    }

    fn derive(&mut self, records: &Records, binding: &Binding, profile: &ReaderProfile) {
        let source = &records.source;
        let layout = &source.layout;
        self.converts_values = !profile.converts_values || binding.file_rewrites.is_any_enabled();
        if !profile.can_skip_fields {
            self.field_indexes.retain(|&index| binding.field_indexes.contains(&Some(index)));
        }
        let has_own_reader = has_own_reader(layout);
        self.is_rewritten = !has_own_reader
            || self.field_indexes.len() < binding.field_count
            || !profile.can_skip_lines && layout.title_line_count > 0
            || !profile.has_null_option && layout.null_marker.is_some()
            || self.converts_values && binding.has_value_rewrites();
        if !self.is_rewritten {
            self.encoding = source.text.encoding();
            if profile.can_skip_lines {
                self.skipped_line_count = source.count_lines_before_records();
            }
        }
        if !has_own_reader {
            self.format = layout.build_program_format(profile);
        }
    }

    /// Writes the file in chunks, with the defects and edits of `records`.
    pub fn write_file(
        &self,
        records: &Records,
        binding: &Binding,
        table: &TableDefinition,
        output: &mut dyn io::Write,
    ) -> io::Result<()> {
        const CHUNK_RECORDS: u32 = 16_384;
        let record_count = records.record_count();
        if !self.is_rewritten {
            return records.write_extract(0..record_count, output);
        }
        (0..record_count.max(1)).step_by(CHUNK_RECORDS as usize).try_for_each(|first| {
            let chunk = self.rewrite_records(
                records,
                binding,
                table,
                first == 0,
                first..record_count.min(first + CHUNK_RECORDS),
            );
            match self.encoding == UTF_8 {
                true => output.write_all(&chunk),
                false => output.write_all(&encode(&String::from_utf8_lossy(&chunk), self.encoding)),
            }
        })
    }

    /// Returns the records at `indexes` as the rewritten file has them, in UTF-8.
    pub(crate) fn rewrite_records(
        &self,
        records: &Records,
        binding: &Binding,
        table: &TableDefinition,
        includes_header: bool,
        indexes: std::ops::Range<u32>,
    ) -> Vec<u8> {
        let source = &records.source;
        let mut reader = records.create_codec();
        let mut writer = RecordCodec::for_format(&self.format);
        // A record that keeps its own bytes keeps its terminator, which may be its error, so the others keep theirs too.
        let terminator = if source.layout.is_cleaned { b"\n" } else { source.get_line_terminator() };
        let terminator = self.format.get_declared_terminator().unwrap_or(terminator);
        let mut file = Vec::new();
        let mut write_record = |fields: &[String], markers: &[MarkedField], file: &mut Vec<u8>| {
            writer.write_marked_record(fields, markers, file);
            file.pop();
            file.extend(terminator);
        };
        let header = self.list_names(binding, table);
        let is_header_a_record =
            source.layout.header.is_some() && source.count_lines_before_records() == source.layout.title_line_count;
        for _ in (u32::from(is_header_a_record)..self.skipped_line_count).filter(|_| includes_header) {
            write_record(&header, &[], &mut file);
        }
        let mut column_indexes = vec![None; binding.field_count];
        for (column_index, field_index) in binding.field_indexes.iter().enumerate() {
            field_index.iter().for_each(|&field_index| column_indexes[field_index] = Some(column_index));
        }
        for index in indexes {
            let fields = records.read_fields(index, &mut reader);
            if fields.error.is_some() {
                if records.find_mutation(index).is_some() {
                    file.extend(records.read_text(index, &mut reader).bytes().chain(terminator.iter().copied()));
                } else if source.layout.is_cleaned {
                    file.extend(
                        source.text.read(source.get_content_range(index, &mut reader)).iter().chain(terminator),
                    );
                } else {
                    file.extend(&*source.read_raw_bytes(index, &mut reader));
                }
                continue;
            }
            // A record with too few or too many fields must stay so.
            let field_count = binding.count_fields(fields);
            let mut field_indexes =
                Vec::from_iter(self.field_indexes.iter().copied().filter(|&index| index < field_count));
            if field_count < binding.field_count {
                field_indexes.truncate(self.field_indexes.len() - 1);
            }
            field_indexes.extend(binding.field_count..field_count);
            let rewrite_field = |&field_index: &usize| {
                let column_index = column_indexes.get(field_index).copied().flatten().filter(|_| self.converts_values);
                binding.rewrite_field(fields.get(field_index), column_index.map(|index| &table.columns[index].domain))
            };
            let find_marker = |(field_index, &source_index): (usize, &usize)| {
                Some(MarkedField { field_index, marker: fields.get_marker(source_index)? })
            };
            let markers = Vec::from_iter(field_indexes.iter().enumerate().filter_map(find_marker));
            write_record(&Vec::from_iter(field_indexes.iter().map(rewrite_field)), &markers, &mut file);
        }
        file
    }

    /// Returns, for each field of the file, the index of the column that it supplies.
    pub(crate) fn list_column_indexes(&self, binding: &Binding) -> Vec<Option<usize>> {
        let find_column =
            |&field_index: &usize| binding.field_indexes.iter().position(|bound| *bound == Some(field_index));
        self.field_indexes.iter().map(find_column).collect()
    }

    fn list_names(&self, binding: &Binding, table: &TableDefinition) -> Vec<String> {
        let get_name = |(field_index, column_index): (usize, Option<usize>)| match column_index {
            Some(index) => binding.rewrite_field(&table.columns[index].name, None),
            None => format!("unused_{}", field_index + 1),
        };
        self.list_column_indexes(binding).into_iter().enumerate().map(get_name).collect()
    }
}

/// Whether the records are split by the program's reader, and not by one that stands for a rewrite.
fn has_own_reader(layout: &FileLayout) -> bool {
    !matches!(layout.format, RecordFormat::LenientCsv(_) | RecordFormat::FixedWidth(_))
}

/// Returns the file's own delimiter, or another if a field contains that.
fn select_spare_delimiter(records: &Records) -> u8 {
    let mut is_used = [false; 256];
    let mut codec = records.create_codec();
    for index in 0..records.record_count() {
        records
            .read_fields(index, &mut codec)
            .iter()
            .flat_map(str::bytes)
            .for_each(|byte| is_used[usize::from(byte)] = true);
    }
    let own_delimiter = records.source.layout.format.delimiter();
    let mut candidates = own_delimiter.iter().chain(SPARE_DELIMITERS).copied();
    candidates.find(|&delimiter| !is_used[usize::from(delimiter)]).unwrap_or(SPARE_DELIMITERS[0])
}
