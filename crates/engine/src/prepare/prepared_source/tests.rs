//! Reading by range, in parts, with the plain splitter and the chunk validator gives what each reader and the full
//! conversion give for the whole file.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::runner::Engine;
use crate::source::{FileData, RangeReader};

const SETUP: &str = "CREATE TABLE p (code VARCHAR(3) NOT NULL PRIMARY KEY);
CREATE TABLE t (id INTEGER NOT NULL PRIMARY KEY, code VARCHAR(3) REFERENCES p (code), qty INTEGER CHECK (qty > 0), note VARCHAR(9) NOT NULL,
  price DECIMAL(4,2) CHECK (price BETWEEN -1.5 AND 12 AND price NOT IN (0, 1.495) AND (price <> 5 OR price IS NULL)),
  seen TIMESTAMP(2) CHECK (seen > DATE '2000-01-01' AND seen <> TIMESTAMP '2026-01-31 10:00:00.5'), day DATE CHECK (day <> DATE '2024-02-29'), memo VARCHAR(4), ratio FLOAT, lap TIME, spare INTEGER DEFAULT 5, UNIQUE (note, seen, qty), CHECK (qty <> spare));";
const HEADER: [&str; 10] = ["id", "code", "qty", "note", "price", "seen", "day", "memo", "ratio", "lap"];
const VALID_FIELDS: [&str; 10] =
    ["7", "ab", "3", "n", "1.50", "2026-01-31 10:00:00", "2026-01-31", "m", "-0.1", "10:00:00"];
const ODD_FIELDS: &[&str] = &[
    "",
    "\"\"",
    " ",
    "0",
    "5",
    "12",
    "-1",
    "1.5",
    "1,5",
    "1.555",
    "999",
    "-",
    "-.5",
    "1.",
    "1.2.3",
    "--1",
    "1:",
    "/",
    "12345678",
    "123456789",
    "12345678x",
    "00000000000000007",
    "\"8\"",
    " 9",
    "9 ",
    "x",
    "é",
    "漢",
    "\"a,b\"",
    "\"a\"\"b\"",
    "a\"b\"",
    "\"a\nb\"",
    "\"a\"b",
    "a\tb",
    "\\N",
    "a\\",
    "NA",
    "NULL",
    "#",
    "\u{FEFF}1",
    "\0",
    "\r",
    "much too long",
    "`az{@AZ[n",
    "N",
    "\"\"\"\"",
    "\"\"\"a\"",
    "\"a\"\"\"",
    "\"é\"\",\"\"\"",
    "\"\"a",
    "\" \"",
    "2026-01-31 10:00:00.",
    "2026-01-31 10:00:00.50",
    "2026-01-31 10:00:00.125",
    "2026-01-31 10:00:00.x",
    "123456789.123456",
    "2024-02-29",
    "2026-02-29",
    "2026-13-01",
    "2026-04-31",
    "2026-01-00",
    "0000-01-01",
    "2026-01-31 23:60:00",
    "2026-01-31T10:00:00",
    "1999-12-31 23:59:59",
    "2026-02-30",
    "2026-01-31 25:00:00",
    "2026-01-31 10:00:00.5",
    "2026-01-31 23:59:60",
    "2026-01-31 24:00:00",
];
const STEPS: &[&str] = &[
    "tool = 'bteq'",
    "tool = 'bteq'\nclient_os = 'unix'\nmode = 'ansi'",
    "tool = 'tpt'",
    "tool = 'psql'",
    "tool = 'psql'\nmethod = 'copy'",
    "tool = 'gsql'\nmethod = 'copy'",
    "tool = 'pgloader'",
    "tool = 'mysql'",
    "tool = 'mysql'\nlocal = false",
    "tool = 'mysql'\nmethod = 'insert'",
    "tool = 'mysql'\nscript = '''LOAD DATA LOCAL INFILE 's' INTO TABLE t FIELDS TERMINATED BY ',' ENCLOSED BY '\"'
    LINES TERMINATED BY '\\r\\n' (id, code, qty, note, price, seen, day, memo, ratio, lap);'''",
    "tool = 'spring_batch'",
    "tool = 'bteq'\nscript = '''.IMPORT VARTEXT ',' FILE = s, SKIP = 1\n.REPEAT *
    USING (a VARCHAR(2), b VARCHAR(9), c VARCHAR(9), d VARCHAR(5), e VARCHAR(9), f VARCHAR(30), g VARCHAR(10), h VARCHAR(9), i VARCHAR(30), j VARCHAR(9))
    INSERT INTO t (id, code, qty, note, price, seen, day, memo, ratio, lap) VALUES (:a, :b, :c, :d, :e, :f, :g, :h, :i, :j);'''",
    "tool = 'bteq'\nscript = '''.IMPORT VARTEXT ',' FILE = s, SKIP = 1\n.REPEAT *
    USING (a VARCHAR(2), b VARCHAR(9), c VARCHAR(9), d VARCHAR(5), e VARCHAR(9), f VARCHAR(30), g VARCHAR(10), h VARCHAR(9), i VARCHAR(30), j VARCHAR(9))
    INSERT INTO t (id, code, qty, note, price, seen, day, memo, ratio, lap, spare) VALUES (CAST(:a AS INTEGER), TRIM(:b), :c * 2, COALESCE(:d, :h),
    TRIM(:e), :f, CAST(:g AS DATE FORMAT 'YYYY-MM-DD'), :h || :b, NULLIF(:i, 'x'), :j, 6);'''",
];

impl RangeReader for String {
    fn read_range(&self, offset: u64, buffer: &mut [u8]) -> std::io::Result<()> {
        buffer.copy_from_slice(&self.as_bytes()[offset as usize..][..buffer.len()]);
        Ok(())
    }
}

fn generate_record() -> impl Strategy<Value = String> {
    let changes = prop::collection::vec((0..VALID_FIELDS.len(), select(ODD_FIELDS)), 0..3);
    let terminator = select(&["\n", "\n", "\n", "\n", "\n", "\r\n", ",\n", "\n\n"][..]);
    (changes, terminator).prop_map(|(changes, terminator)| {
        let mut fields = VALID_FIELDS;
        changes.into_iter().for_each(|(index, text)| fields[index] = text);
        fields.join(",") + terminator
    })
}

proptest! {
    #![proptest_config(Config { cases: 500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn the_fast_path_agrees_with_the_full_conversion(
        records in prop::collection::vec(generate_record(), 1..40),
        // Enough copies to cross the end of a chunk.
        copy_count in select(&[1, 1, 1, 1, 1, 2, 2, 2, 3, 50][..]),
        step in select(STEPS),
        keys in select(&["", "", "clean = true", "null = 'NA'", "decimal_comma = true", "quote = ''"][..]),
        is_crlf in any::<bool>(),
    ) {
        // Copies with other ids, so that a cached result meets other keys.
        let copies = (0..copy_count).map(|copy| records.concat().replace("\n7,", &format!("\n{},", 7 + copy)));
        let text = format!("{}\n{}", HEADER.join(","), String::from_iter(copies));
        let text = if is_crlf { text.replace('\n', "\r\n") } else { text };
        let load = if step.contains("script") { "" } else { "source = 's'\ntable = 't'" };
        let mut engine = Engine::default();
        engine.register_file_data("s".into(), FileData::from_reader(text.clone(), text.len() as u64).unwrap());
        let scenario = format!("format = 1\nsetup = '''{SETUP}'''\n[source.s]\nfile = 's'\n{keys}\n[[step]]\n{step}\n{load}");
        let run = engine.run_without_events(&scenario).unwrap();
        let prepared = &run.trace.loads[0].prepared;
        let source = &prepared.records.source;
        let body = source.text.read(source.layout.body_start..source.get_footer_start());
        let mut remaining = &body[..];
        let mut codec = source.layout.create_codec();
        let mut index = 0;
        while let Some(length) = codec.split_record(remaining) {
            remaining = &remaining[length..];
            let fields = codec.fields();
            if source.layout.is_cleaned && fields.is_blank() {
                continue;
            }
            let mut buffers = ValidationBuffers::default();
            let (result, size) = RecordValidator::new(&prepared.schema, &prepared.binding).validate_record(fields, &mut buffers);
            let mut key_ids = Vec::new();
            prepared.schema.intern_fingerprints(&buffers.fingerprints, &mut key_ids);
            let actual = (prepared.validation_result(index), prepared.record_size(index), prepared.key_ids(index));
            assert_eq!(actual, (result, size, &key_ids[..]), "{fields:?}");
            assert_eq!(prepared.with_fields(index, |fields| fields.to_vec()), fields.to_vec());
            index += 1;
        }
        prop_assert_eq!(index, prepared.record_count());
    }
}
