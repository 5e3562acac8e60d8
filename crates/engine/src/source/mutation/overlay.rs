//! A source together with its mutations, which are applied each time a record is read.

use std::rc::Rc;

use crate::source::{ByteWindow, Fields, InputFormat, MarkedField, RecordCodec, Source};

/// How one record differs from the source's text.
#[derive(Debug, Clone, PartialEq)]
pub enum RecordMutation {
    DropLastField,
    AddField(Rc<str>),
    SetField {
        field_index: usize,
        text: Rc<str>,
    },
    Append {
        field_index: usize,
        suffix: char,
    },
    /// Swaps the field at this index with the one before it.
    SwapFields(usize),
    /// Pads a field to `char_count` characters.
    Lengthen {
        field_index: usize,
        char_count: usize,
    },
    /// The fields of the record at `base_index`, except that `copied_fields` come from the record at `copy_from`.
    Splice {
        base_index: u32,
        copy_from: u32,
        copied_fields: Rc<[usize]>,
    },
    /// Replaces the record's whole text.
    Replace(Rc<str>),
}

#[derive(Debug, Clone)]
pub struct Records {
    pub source: Rc<Source>,
    /// Each mutation with its record's index, in ascending order of index.
    pub mutations: Rc<[(u32, RecordMutation)]>,
}

impl Records {
    pub(crate) fn without_mutations(source: Rc<Source>) -> Self {
        Self { source, mutations: Rc::new([]) }
    }

    /// Returns the same records as a load with `input` reads them.
    pub(crate) fn read_as(&self, input: &InputFormat) -> Self {
        let source = self.source.find_alternative(input).unwrap_or_else(|| self.source.clone());
        Self { source, mutations: self.mutations.clone() }
    }

    pub fn record_count(&self) -> u32 {
        self.source.record_count()
    }

    pub fn create_codec(&self) -> RecordCodec {
        self.source.layout.create_codec()
    }

    pub fn find_mutation(&self, index: u32) -> Option<&RecordMutation> {
        self.mutations
            .binary_search_by_key(&index, |(mutated_index, _)| *mutated_index)
            .ok()
            .map(|position| &self.mutations[position].1)
    }

    /// Splits the record at `index` and applies its mutation.
    pub fn read_fields<'a>(&self, index: u32, codec: &'a mut RecordCodec) -> Fields<'a> {
        match self.find_mutation(index) {
            None => self.source.split_record(index, codec),
            Some(RecordMutation::Replace(text)) => {
                let terminator = self.source.layout.format.get_declared_terminator().unwrap_or_default();
                codec.split_record(&[text.as_bytes(), terminator].concat());
            }
            Some(mutation) => {
                let (fields, markers) = self.apply_mutation(index, mutation, codec);
                codec.set_marked_fields(&fields, &markers);
            }
        }
        codec.fields()
    }

    /// Returns the record at `index`, with its mutation, as a line without a terminator.
    pub fn read_text(&self, index: u32, codec: &mut RecordCodec) -> String {
        match self.find_mutation(index) {
            None => self.source.read_raw_text(index, codec),
            Some(RecordMutation::Replace(text)) => text.to_string(),
            Some(mutation) => {
                let (fields, markers) = self.apply_mutation(index, mutation, codec);
                codec.format_marked_record(&fields, &markers)
            }
        }
    }

    /// Returns the record at `index` with its mutation or, if it has none, with the few bytes after it.
    pub(crate) fn read_bytes_from(&self, index: u32) -> ByteWindow<'_> {
        match self.find_mutation(index) {
            None => self.source.read_with_lookahead(index),
            Some(_) => self.read_text(index, &mut self.create_codec()).into_bytes().into(),
        }
    }

    /// The same with all the text after the record, which a quote that is not closed takes with it.
    pub(crate) fn read_bytes_to_end(&self, index: u32) -> ByteWindow<'_> {
        if self.find_mutation(index).is_some() { self.read_bytes_from(index) } else { self.source.read_to_end(index) }
    }

    /// Returns the file up to `max_record_count` records, with their mutations. All other text is unchanged.
    pub fn write_file(&self, max_record_count: u32) -> String {
        let text = &self.source.text;
        let mut codec = self.create_codec();
        let mut file = String::new();
        let mut copied_end = 0;
        for (index, _) in self.mutations.iter().filter(|(index, _)| *index < max_record_count) {
            let range = self.source.get_content_range(*index, &mut codec);
            file += &text.read_string(copied_end..range.start);
            file += &self.read_text(*index, &mut codec);
            copied_end = range.end;
        }
        let end = if max_record_count < self.record_count() {
            self.source.get_record_range(max_record_count, &mut codec).start
        } else {
            text.byte_count()
        };
        file + &text.read_string(copied_end..end)
    }

    fn apply_mutation(
        &self,
        index: u32,
        mutation: &RecordMutation,
        codec: &mut RecordCodec,
    ) -> (Vec<String>, Vec<MarkedField>) {
        let mut read_original = |index: u32| {
            self.source.split_record(index, codec);
            let fields = codec.fields();
            let read_field = |field_index| (fields.get(field_index).to_owned(), fields.get_marker(field_index));
            Vec::from_iter((0..fields.field_count()).map(read_field))
        };
        let mut fields =
            read_original(if let RecordMutation::Splice { base_index, .. } = mutation { *base_index } else { index });
        match mutation {
            RecordMutation::DropLastField => drop(fields.pop()),
            RecordMutation::AddField(text) => fields.push((text.to_string(), None)),
            RecordMutation::SetField { field_index, text } => {
                fields.get_mut(*field_index).into_iter().for_each(|slot| *slot = (text.to_string(), None))
            }
            RecordMutation::Append { field_index, suffix } => {
                if let Some((text, marker)) = fields.get_mut(*field_index) {
                    text.push(*suffix);
                    *marker = None;
                }
            }
            RecordMutation::SwapFields(field_index) => {
                fields.get_mut(field_index - 1..=*field_index).into_iter().for_each(<[_]>::reverse);
            }
            RecordMutation::Lengthen { field_index, char_count } => {
                if let Some((text, marker)) = fields.get_mut(*field_index) {
                    let missing_count = char_count.saturating_sub(text.chars().count());
                    text.extend(std::iter::repeat_n('x', missing_count));
                    *marker = None;
                }
            }
            RecordMutation::Splice { copy_from, copied_fields, .. } => {
                for (field_index, (slot, copied_field)) in fields.iter_mut().zip(read_original(*copy_from)).enumerate()
                {
                    if copied_fields.contains(&field_index) {
                        *slot = copied_field;
                    }
                }
            }
            RecordMutation::Replace(_) => {}
        }
        let markers = fields.iter().enumerate();
        let markers =
            markers.filter_map(|(field_index, (_, marker))| Some(MarkedField { field_index, marker: (*marker)? }));
        let markers = markers.collect();
        (fields.into_iter().map(|(text, _)| text).collect(), markers)
    }
}
