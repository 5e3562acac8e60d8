use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

/// A record's offset in the file, its fields, their markers and its read error.
type ParsedRecord = (usize, Vec<String>, Vec<MarkedField>, Option<ReadError>);

/// Reads `file` as two chunks, of which the first ends at `boundary`.
pub(super) fn read_in_two_chunks(format: &RecordFormat, file: &[u8], boundary: usize) -> Vec<ParsedRecord> {
    let mut format = format.clone();
    format.adapt_to_file(file);
    let mut reader = format.create_reader();
    let mut buffer = RecordBuffer::default();
    let mut records = Vec::new();
    let mut start = 0;
    for (end, is_last) in [(boundary, false), (file.len(), true)] {
        buffer.clear();
        let chunk = Chunk { bytes: &file[start..end], is_last };
        let consumed_length = reader.split_records(chunk, usize::MAX, &mut buffer);
        buffer.reject_invalid_utf8(chunk.bytes);
        for record in buffer.iter() {
            let fields = record.fields;
            records.push((start + record.byte_range.start, fields.to_vec(), fields.markers.to_vec(), fields.error));
        }
        start += consumed_length;
    }
    records
}

/// Formats each record as its fields, with NULL and DEFAULT spelt out, or as its error.
pub(super) fn read(format: RecordFormat, file: impl AsRef<[u8]>) -> Vec<String> {
    let format_record = |(_, fields, markers, error): ParsedRecord| {
        let format_field = |(index, text): (usize, String)| match MarkedField::find(&markers, index) {
            None if text.is_empty() => "NULL".to_owned(),
            Some(FieldMarker::Default) => "DEFAULT".to_owned(),
            _ => format!("<{text}>"),
        };
        error.map_or_else(|| fields.into_iter().enumerate().map(format_field).collect(), |error| format!("{error:?}"))
    };
    read_in_two_chunks(&format, file.as_ref(), 0).into_iter().map(format_record).collect()
}

fn build_csv(change: impl FnOnce(&mut CopySyntax)) -> RecordFormat {
    let mut syntax = CopySyntax::new(CopyFormat::Csv);
    change(&mut syntax);
    RecordFormat::Copy(syntax)
}

const CSV_SYNTAX: CsvSyntax = CsvSyntax { delimiter: b',', quote: Some(b'"') };
const PGLOADER: RecordFormat = RecordFormat::PgloaderCsv(super::PgloaderSyntax::new(CSV_SYNTAX));
const SPRING: RecordFormat = RecordFormat::SpringFlatFile(CSV_SYNTAX);

fn build_text() -> RecordFormat {
    RecordFormat::Copy(CopySyntax::new(CopyFormat::Text))
}

fn build_vartext(keeps_carriage_return: bool) -> RecordFormat {
    RecordFormat::Vartext(VartextSyntax { delimiter: b',', keeps_carriage_return })
}

fn build_fixed_width(is_cleaned: bool) -> RecordFormat {
    let widths = vec![2, 3];
    let counts_characters = is_cleaned;
    RecordFormat::FixedWidth(FixedWidthSyntax { widths, counts_characters, is_cleaned, keeps_carriage_return: false })
}

#[test]
fn copy_csv_tells_null_from_an_empty_string_and_quotes_anywhere_in_a_field() {
    assert_eq!(read(build_csv(|_| {}), "a,,\"\"\n\nx\"y,\"\"z\"w\n"), ["<a>NULL<>", "NULL", "<xy,\"zw>"]);
}

#[test]
fn copy_csv_applies_markers_only_to_unquoted_fields_unless_forced() {
    let format = build_csv(|syntax| {
        syntax.null_marker = "NA".into();
        syntax.default_marker = Some("D".into());
        syntax.force_not_null = FieldSelection::Indexes(vec![1]);
        syntax.force_null = FieldSelection::Indexes(vec![2]);
    });
    assert_eq!(read(format, "NA,NA,\"NA\",\"NA\",,D,\"D\""), ["NULL<NA>NULL<NA><>DEFAULT<D>"]);
}

#[test]
fn copy_allows_only_the_terminator_of_the_first_line() {
    assert_eq!(
        read(build_csv(|_| {}), "a\nb\r\nc\rd\ne"),
        ["<a>", "UnexpectedCarriageReturn", "UnexpectedCarriageReturn", "<e>"]
    );
    assert_eq!(read(build_csv(|_| {}), "a\r\nb\n\"c\n\"\r\n"), ["<a>", "UnexpectedLineFeed", "<c\n>"]);
}

#[test]
fn records_after_an_unclosed_quote_or_invalid_bytes_are_still_read() {
    assert_eq!(
        read(build_csv(|_| {}), b"\xC3,\xA9\n\0\n5\" pipe\nb\n"),
        ["InvalidBytes", "InvalidBytes", "UnclosedQuote", "<b>"]
    );
}

#[test]
fn copy_text_replaces_escapes_and_recognizes_the_end_marker() {
    let file = "\\N\t\t\\\\N\t\\x41\\102\\n\\\t\\\nz\n\\377\na\\.\n\\.\n";
    assert_eq!(read(build_text(), file), ["NULL<><\\N><AB\n\t\nz>", "InvalidEscape", "EndMarkerNotAlone", "EndMarker"]);
}

#[test]
fn vartext_has_no_quotes_and_keeps_the_carriage_return_on_unix() {
    assert_eq!(read(build_vartext(false), "\"a,b\",\r\n\n"), ["<\"a><b\">NULL", "NULL"]);
    assert_eq!(read(build_vartext(true), "a,\r\n"), ["<a><\r>"]);
}

#[test]
fn fixed_width_fields_are_bytes_or_trimmed_characters() {
    assert_eq!(read(build_fixed_width(false), "é a ignored\nb\n"), ["<é>< a >", "<b>NULL"]);
    assert_eq!(read(build_fixed_width(true), "é a  extra\r\n"), ["<é><a><extra>"]);
}

#[test]
fn pgloader_trims_unquoted_fields_and_skips_blank_lines() {
    let file = " a ,\t, \"\" \r\n \r\nb\rc,x \"y,\"\"\nz \",\\N\n\"\"";
    assert_eq!(read(PGLOADER, file), ["<a>NULL<>", "<b\rc><x y,\"\nz ><\\N>"]);
}

#[test]
fn pgloader_resumes_at_the_line_after_a_read_error() {
    assert_eq!(read(PGLOADER, "\"a\"b\"\nc\n5\" pipe\nd\n"), ["TextAfterQuote", "<c>", "UnclosedQuote", "<d>"]);
}

#[test]
fn spring_batch_reads_lines_and_removes_only_enclosing_quotes() {
    let file = " \"a,\"\"b\" ,x\"y,z\"\r\"c\r\nd\",\n\n#e\n";
    assert_eq!(read(SPRING, file), ["<a,\"b><x\"y,z\">", "<\"c>", "<d\">NULL", "", "Comment"]);
}

fn list_formats() -> Vec<RecordFormat> {
    let escaping_csv = build_csv(|syntax| {
        syntax.escape = b'\\';
        syntax.null_marker = "N".into();
    });
    vec![build_csv(|_| {}), escaping_csv, build_text(), build_vartext(false), build_fixed_width(true), PGLOADER, SPRING]
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn records_do_not_depend_on_the_chunk_boundary(
        file in prop::collection::vec(prop::sample::select(&b"aN.,\t\"\\\r\n\n\xC3\xA9"[..]), 0..24),
    ) {
        for format in list_formats() {
            let expected = read_in_two_chunks(&format, &file, 0);
            for boundary in 1..=file.len() {
                prop_assert_eq!(&read_in_two_chunks(&format, &file, boundary), &expected, "{:?} at {}", format, boundary);
            }
        }
    }

    #[test]
    fn a_written_record_is_read_back(fields in prop::collection::vec("[aN.,\t\"\\\\\r\né]{0,4}", 1..4)) {
        for format in list_formats().into_iter().filter(RecordFormat::can_escape_line_breaks) {
            let mut file = Vec::new();
            RecordCodec::for_format(&format).write_record(&fields, &mut file);
            // pgloader reads a single NULL only beside a second one.
            if format == PGLOADER && fields == [""] {
                prop_assert_eq!(file, b",\n");
                continue;
            }
            prop_assert_eq!(read_in_two_chunks(&format, &file, 0), [(0, fields.clone(), Vec::new(), None)]);
        }
    }
}
