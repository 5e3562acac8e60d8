use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::LoadDataSyntax;
use crate::source::reader::tests::{read, read_in_two_chunks};
use crate::source::{RecordCodec, RecordFormat};

/// Two fields that are separated by commas and may be enclosed in double quotes, unless `change` says otherwise.
fn build_csv(change: impl FnOnce(&mut LoadDataSyntax)) -> RecordFormat {
    let mut syntax =
        LoadDataSyntax { field_terminator: b",".into(), quote: Some(b'"'), field_count: 2, ..Default::default() };
    change(&mut syntax);
    RecordFormat::LoadData(syntax)
}

#[test]
fn a_backslash_escapes_even_in_csv() {
    assert_eq!(read(build_csv(|_| {}), "C:\\new\\,\\N\n\\N,a\\\nb\n"), ["<C:\new,N>", "NULL<a\nb>"]);
    assert_eq!(read(build_csv(|syntax| syntax.escape = None), "C:\\new\\,\\N\n"), ["<C:\\new\\><\\N>"]);
}

#[test]
fn a_quote_closes_only_before_a_terminator() {
    assert_eq!(read(build_csv(|_| {}), "\"a\"b\",\"c\"\"\nd\"\n5\" pipe,\"\"\n"), ["<a\"b><c\"\nd>", "<5\" pipe><>"]);
    assert_eq!(read(build_csv(|_| {}), "1,\"a\"\r\n2,\"b\"\r\n"), ["<1><\"a\"\r\n2,\"b\"\r\n>"]);
}

#[test]
fn the_word_null_needs_enclosed_by_and_no_quotes() {
    assert_eq!(read(build_csv(|_| {}), "NULL,\"NULL\"\n"), ["NULL<NULL>"]);
    assert_eq!(read(build_csv(|syntax| syntax.quote = None), "NULL,\n"), ["<NULL><>"]);
}

#[test]
fn a_line_without_the_prefix_is_skipped() {
    assert_eq!(
        read(build_csv(|syntax| syntax.line_prefix = b">>".into()), "title\nx>>1,a\n>>2,b"),
        ["<1><a>", "<2><b>"]
    );
}

fn list_formats() -> [RecordFormat; 4] {
    [
        build_csv(|_| {}),
        build_csv(|syntax| syntax.quote = None),
        build_csv(|syntax| syntax.field_terminator = b",.".into()),
        build_csv(|syntax| syntax.line_terminator = b"\r\n".into()),
    ]
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn records_do_not_depend_on_the_chunk_boundary(
        file in prop::collection::vec(prop::sample::select(&b"aN.,,\"\\\r\n\n\xC3\xA9"[..]), 0..24),
    ) {
        for format in list_formats() {
            let expected = read_in_two_chunks(&format, &file, 0);
            for boundary in 1..=file.len() {
                prop_assert_eq!(&read_in_two_chunks(&format, &file, boundary), &expected, "{:?} at {}", format, boundary);
            }
        }
    }

    #[test]
    fn a_written_record_is_read_back(fields in prop::collection::vec("NULL|[aN.,\t\"\\\\\r\né]{0,4}", 2)) {
        for format in &list_formats()[..3] {
            let mut file = Vec::new();
            RecordCodec::for_format(format).write_record(&fields, &mut file);
            prop_assert_eq!(read_in_two_chunks(format, &file, 0), [(0, fields.clone(), Vec::new(), None)]);
        }
    }
}
