//! Writes the defects that depend on the loader's reader into a source's text, before that reader splits it.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::defect_injector::DefectInjector;
use super::{DefectTarget, RecordMutation, Records};
use crate::catalog::TableDefinition;
use crate::source::{DefectKind, InputFormat, ReadOptions, Source, SourceData, SourceSpec, TargetColumns, open_source};
use crate::{Result, ScenarioError, limits, path};

/// Stands for a quote or a space while a record is formatted, so that the format does not escape it. It is a Unicode noncharacter.
pub(super) const PLACEHOLDER: char = '\u{FDD0}';
const BYTE_ORDER_MARK: char = '\u{FEFF}';

#[derive(Debug, Clone)]
pub struct DamagedFile {
    data: SourceData,
    /// For each record of the undamaged file, the line on which it now starts.
    original_lines: Rc<[u32]>,
}

pub(super) fn check_damageable(source: &Source, kind: DefectKind) -> Result<()> {
    let needs_delimiter = matches!(kind, DefectKind::EmptyString | DefectKind::StrayQuote);
    let requirement = if !source.is_equivalent_to_text() {
        "a file that its loader can decode"
    } else if source.text.byte_count() > limits::MAX_HELD_BYTES {
        "a file of at most 1 GB"
    } else if needs_delimiter && source.layout.format.delimiter().is_none() {
        "a delimited file"
    } else {
        return Ok(());
    };
    Err(ScenarioError::with_path(path!["kind"], format!("The defect `{}` needs {requirement}.", kind.name())))
}

impl DamagedFile {
    /// `source` is the undamaged file, as the load into `table` reads it.
    pub fn new(source: Rc<Source>, table: &TableDefinition, input: &InputFormat, spec: &SourceSpec) -> Result<Self> {
        source.ensure_indexed()?;
        let target = DefectTarget { source: &source, table, reader_rules: input.get_rules(), has_parent: &|_, _| true };
        let mut defects = BTreeMap::new();
        for (defect_index, defect) in spec.defects.iter().enumerate().filter(|(_, defect)| defect.kind.changes_file()) {
            let mut select_records = || {
                if defect.until_step.is_some() {
                    let message =
                        format!("The defect `{}` is part of the file, so no step can mend it.", defect.kind.name());
                    return Err(ScenarioError::with_path(path!["until_step"], message));
                }
                let mut injector = DefectInjector::new(&target, defect.kind, defect.column.as_deref())?;
                for index in defect.select_records(source.record_count())? {
                    defects.insert(index, (defect.kind, injector.inject(index, index)?));
                }
                Ok(())
            };
            select_records().map_err(|error| error.with_path_prefix(&path!["defects", defect_index]))?;
        }
        let has_kind = |index: u32, kind: DefectKind| defects.get(&index).is_some_and(|(other, _)| *other == kind);
        let count_added_lines = |added_count: &mut u32, index: u32| {
            let line = source.line_number(index) + *added_count;
            *added_count += u32::from(has_kind(index, DefectKind::BlankLine));
            Some(line)
        };
        let original_lines = (0..source.record_count()).scan(0, count_added_lines).collect();
        let text = write_damaged_text(&source, &defects);
        let data = match has_kind(0, DefectKind::ByteOrderMark) {
            // Only bytes have a mark that a program may skip.
            true => SourceData::File(format!("{BYTE_ORDER_MARK}{text}").into_bytes().into()),
            false => SourceData::Inline(text.into()),
        };
        Ok(Self { data, original_lines })
    }

    pub fn open(&self, options: &ReadOptions, input: &InputFormat, columns: &TargetColumns) -> Result<Source> {
        let mut source = open_source(&self.data, options, input, columns)?;
        source.original_lines = Some(self.original_lines.clone());
        Ok(source)
    }
}

fn write_damaged_text(source: &Rc<Source>, defects: &BTreeMap<u32, (DefectKind, RecordMutation)>) -> String {
    let mutations = defects.iter().map(|(index, (_, mutation))| (*index, mutation.clone())).collect();
    let records = Records { source: source.clone(), mutations };
    let mut codec = records.create_codec();
    let quote = char::from(source.layout.format.quote().unwrap_or(b'"')).to_string();
    let terminator = String::from_utf8_lossy(source.get_line_terminator());
    let write_record = |(&index, (kind, _)): (&u32, &(DefectKind, RecordMutation))| {
        let text = records.read_text(index, &mut codec);
        let text = match kind {
            DefectKind::BlankLine => {
                let has_terminator =
                    source.get_content_range(index, &mut codec) != source.get_record_range(index, &mut codec);
                text + &terminator.repeat(if has_terminator { 1 } else { 2 })
            }
            DefectKind::ByteOrderMark if index == 0 => text,
            DefectKind::ByteOrderMark => format!("{BYTE_ORDER_MARK}{text}"),
            DefectKind::TrailingSpace => text.replace(PLACEHOLDER, " "),
            _ => text.replace(PLACEHOLDER, &quote),
        };
        (index, RecordMutation::Replace(text.into()))
    };
    Records { source: source.clone(), mutations: defects.iter().map(write_record).collect() }.write_file(u32::MAX)
}

impl Source {
    /// Returns the number by which a defect of `kind` refers to the record at `index`. A blank line or a stray quote
    /// moves the later records, so the defects that change the file count those of the undamaged one.
    pub(crate) fn get_defect_number(&self, index: u32, kind: DefectKind) -> u32 {
        let original_lines = self.original_lines.as_ref().filter(|_| kind.changes_file());
        original_lines
            .map_or(index + 1, |lines| lines.partition_point(|&line| line <= self.line_number(index)).max(1) as u32)
    }
}
