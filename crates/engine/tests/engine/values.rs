//! How each database converts a text field to a value.

use dryload_engine::catalog::SqlMode;
use dryload_engine::dialect::{postgresql, teradata};
use dryload_engine::types::{DataType, Domain};

use crate::builder::{RunExt, ScenarioBuilder, make_proptest_config};

/// Each case is a column, a field, and the stored value or `!` with the error code.
#[track_caller]
pub fn assert_conversions(tool: &str, keys: &str, cases: &[(&str, &str, &str)]) {
    for (column, field, expected) in cases {
        let run = ScenarioBuilder::new(&format!("CREATE TABLE t (n INTEGER, v {column});"))
            .text(&format!("n|v\n1|{field}\n"))
            .step(tool, keys)
            .run();
        let actual = run
            .get_rows("t")
            .first()
            .map_or_else(|| format!("!{}", run.get_error_codes()[0]), |row| row[2..].to_owned());
        assert_eq!(actual, *expected, "{field:?} as {column}");
    }
}

#[test]
fn fast_parsing_of_plain_fields_equals_general_parsing() {
    let types = [
        DataType::Integer { bytes: 1 },
        DataType::Integer { bytes: 8 },
        DataType::Decimal { precision: 4, scale: 2 },
        DataType::Char { length: 5 },
        DataType::Varchar { length: Some(10) },
        DataType::Date,
        DataType::Timestamp { decimals: 0, with_zone: false },
    ];
    let texts = "[-+]?[0-9]{1,3}\\.?[0-9]{0,3}|(000|202)[04]-[01][0-3]-[0-3][019]( [02][34]:[056][09]:[056][09])?|[a ~\0\x1A\x7Fé]{1,11}";
    proptest::proptest!(make_proptest_config(3_000), |(text in texts)| {
        for (data_type, sql_mode) in types.iter().flat_map(|data_type| [(data_type, SqlMode::new(&teradata::TERADATA_MODE)), (data_type, postgresql::DEFINITION.default_mode())]) {
            let domain = Domain { is_latin_only: true, ..Domain::new(data_type.clone(), sql_mode) };
            if let Some(value) = domain.parse_plain(&text) {
                assert_eq!(Ok((value, false)), domain.parse_text(&text, sql_mode), "{data_type}");
            }
        }
    });
}

#[test]
fn fast_validation_equals_full_conversion() {
    let columns = [
        "SMALLINT",
        "INTEGER NOT NULL",
        "BIGINT",
        "DECIMAL(4,2)",
        "DECIMAL(2,2)",
        "DECIMAL(3,0)",
        "CHAR(3) NOT NULL",
        "VARCHAR(5)",
        "DATE",
    ];
    let teradata_columns = ["BYTEINT", "INTEGER FORMAT '99V99'", "CHAR(2) UPPERCASE", "DATE FORMAT 'DD/MM/YYYY'"];
    let tools = [("bteq", ""), ("bteq", "mode = 'ansi'"), ("psql", "")];
    let reader_options = ["", "null = '9'", "decimal_comma = true", "date_format = 'DD.MM.YYYY'"];
    let field = "-?[019]{0,5}(\\.[019]{0,3})?|-?(9{9,10}|9{18,19})|(000|202)[04]-[01][0-3]-[0-3][019]|[a ,\x1A~é]{1,6}";
    proptest::proptest!(make_proptest_config(2), |(fields in proptest::collection::vec(field, 200))| {
        let text = fields.iter().fold("n|v\n".to_owned(), |text, field| format!("{text}1|{field}\n"));
        for ((tool, keys), reader_keys) in tools.into_iter().flat_map(|tool| reader_options.map(|reader_keys| (tool, reader_keys))) {
            for column in columns.iter().chain(teradata_columns.iter().filter(|_| tool == "bteq")) {
                let [fast_results, full_results] = ["n", "v"].map(|checked| {
                    let setup = format!("CREATE TABLE t (v {column}, n INTEGER, CHECK ({checked} IS NULL OR 1 = 1));");
                    // Only validation is compared, so no record needs to be sent.
                    let run = ScenarioBuilder::new(&setup).text(&text).keys(reader_keys).step(tool, keys).keys("skip_records = 200").run();
                    Vec::from_iter((0..200).map(|index| run.trace.loads[0].prepared.validation_result(index)))
                });
                assert_eq!(fast_results, full_results, "{column} in {tool} {keys} {reader_keys}");
            }
        }
    });
}

#[test]
fn small_large_and_negative_keys_are_distinguished() {
    let ids = "id,qty\n1,1\n1024,1\n1030,1\n-1,1\n0,1\n2000000000,1\n1030,1\n-1,1\n1.0,1\n2000000000,1\n5000,1";
    for column in ["INTEGER", "DECIMAL(12,2)"] {
        let setup = format!("CREATE TABLE t (id {column} NOT NULL PRIMARY KEY, qty INTEGER);");
        assert_eq!(ScenarioBuilder::new(&setup).text(ids).bteq("").run().get_outcomes(), "SSSSSSBBBBS");
    }
}

#[test]
fn teradata_parses_numbers_leniently() {
    assert_conversions(
        "bteq",
        "",
        &[
            ("INTEGER", " 12 ", "12"),
            ("INTEGER", " ", "0"),
            ("INTEGER", "", ""),
            ("INTEGER", ",", "0"),
            ("INTEGER", "127.9", "127"),
            ("INTEGER", "-127.9", "-127"),
            ("INTEGER", "123-", "-123"),
            ("INTEGER", "-  55", "-55"),
            ("INTEGER", "1-2-3", "123"),
            ("INTEGER", "2020-01-05", "20200105"),
            ("INTEGER", "1 2", "!2621"),
            ("INTEGER", "\\N", "!2621"),
            ("INTEGER", "1e3", "1000"),
            ("INTEGER", "2147483647", "2147483647"),
            ("INTEGER", "2147483648", "!2616"),
            ("BYTEINT", "-128", "-128"),
            ("SMALLINT", "32768", "!2616"),
            ("BIGINT", "-9223372036854775808", "-9223372036854775808"),
            ("BIGINT", "9223372036854775808", "!2616"),
            ("DECIMAL(10,0)", "127.9", "128"),
            ("DECIMAL(8,2)", "127,2", "1272.00"),
            ("DECIMAL(4,2)", "127.2", "!2616"),
            ("DECIMAL(8,2)", "$20,000.00", "20000.00"),
            ("DECIMAL(8,2)", "$$$.50", "!2621"),
            ("DECIMAL(8,2)", "1-2.3", "!2621"),
            ("DECIMAL(4,2)", ".015", "0.02"),
            ("DECIMAL(4,2)", ".025", "0.02"),
            ("DECIMAL(4,2)", "-.035", "-0.04"),
            ("DECIMAL(4,2)", "99.995", "!2616"),
            ("DECIMAL(4,2)", "0.025000000000000000000000000000000000000000000001", "0.03"),
            ("DECIMAL(4,2) FORMAT '99V99'", "9876", "98.76"),
            ("DECIMAL(38,1)", "1234567890123456789012345678901234567.8", "1234567890123456789012345678901234567.8"),
            ("DECIMAL", "123456", "!2616"),
            ("NUMBER", "1.50", "1.50"),
            ("FLOAT", "E67", "0"),
            ("FLOAT", "-1.234E 02", "-123.4"),
            ("FLOAT", "-1E.-2", "!2621"),
            ("FLOAT", "1e999", "!2616"),
        ],
    );
}

#[test]
fn teradata_parses_dates_by_their_format() {
    assert_conversions(
        "bteq",
        "",
        &[
            ("DATE", "2026-01-31", "2026-01-31"),
            ("DATE", "2026/01/31", "2026-01-31"),
            ("DATE", "26/01/31", "1926-01-31"),
            ("DATE", "31.01.2026", "!2666"),
            ("DATE", "2026-1-31", "!2666"),
            ("DATE", "2026-02-29", "!2666"),
            ("DATE", "2024-02-29", "2024-02-29"),
            ("DATE", " ", "!2666"),
            ("DATE", "20260131", "!2666"),
            ("DATE FORMAT 'YYYYMMDD'", "20260131", "2026-01-31"),
            ("DATE FORMAT 'YYYYMMDD'", "2026-01-31", "!2666"),
            ("DATE FORMAT 'DD/MM/YYYY'", "31-01-2026", "2026-01-31"),
            ("DATE FORMAT 'DDbMMMbYYYY'", "05 feb 2026", "2026-02-05"),
            ("DATE FORMAT 'YYYYDDD'", "2026032", "2026-02-01"),
            ("TIME", "23:59:59.5", "23:59:59.5"),
            ("TIME", "24:00:00", "!6758"),
            ("TIMESTAMP(0)", "2026-01-31 10:00:00", "2026-01-31 10:00:00"),
            ("TIMESTAMP(0)", "2026-01-31 10:00:00.5", "!6760"),
            ("TIMESTAMP", "2026-01-31", "!6760"),
            ("TIMESTAMP(0) WITH TIME ZONE", "2026-01-31 10:00:00+02:00", "2026-01-31 08:00:00"),
        ],
    );
}

#[test]
fn long_text_is_truncated_in_teradata_mode_and_rejected_in_ansi_mode() {
    assert_conversions(
        "bteq",
        "",
        &[
            ("VARCHAR(3)", "äbcd", "äbc"),
            ("CHAR(4)", "ab ", "ab"),
            ("VARCHAR(4)", "ab ", "ab "),
            ("VARCHAR(4) UPPERCASE", "ab", "AB"),
            ("VARCHAR(4)", "€", "€"),
            ("VARCHAR(4)", "Ω", "!6706"),
            ("VARCHAR(4) CHARACTER SET UNICODE", "Ω", "Ω"),
        ],
    );
    assert_conversions("bteq", "mode = 'ansi'", &[("VARCHAR(3)", "abcd", "!3996"), ("VARCHAR(3)", "abc  ", "abc")]);
}

#[test]
fn only_casespecific_columns_compare_case() {
    let get_outcomes = |column: &str| {
        ScenarioBuilder::new(&format!("CREATE SET TABLE t (v {column});"))
            .text("v\nÄb\näB\n Äb\nÄb  \n")
            .bteq("")
            .run()
            .get_outcomes()
    };
    assert_eq!(get_outcomes("VARCHAR(9)"), "SBSB");
    assert_eq!(get_outcomes("VARCHAR(9) CASESPECIFIC"), "SSSB");
}

#[test]
fn keys_are_compared_after_conversion() {
    let run = ScenarioBuilder::new("CREATE TABLE t (v DECIMAL(30,1) NOT NULL PRIMARY KEY);")
        .text("v\n1.04\n01\n1.06\n1e25\n10e24\n-1\n")
        .bteq("")
        .run();
    assert_eq!(run.get_outcomes(), "SBSSBS");
    assert_eq!(run.get_outcome_counts(0).altered, 2);
}

#[test]
fn postgres_parses_strictly() {
    assert_conversions(
        "gsql",
        "",
        &[
            ("INTEGER", " +12 ", "12"),
            ("INTEGER", "1.0", "!22P02"),
            ("INTEGER", "1,000", "!22P02"),
            ("INTEGER", " ", "!22P02"),
            ("SMALLINT", "32768", "!22003"),
            ("NUMERIC(4,2)", "0.025", "0.03"),
            ("NUMERIC(4,2)", "99.995", "!22003"),
            ("NUMERIC", "1.50e1", "15.0"),
            ("VARCHAR(3)", "abcd", "!22001"),
            ("VARCHAR(3)", "abc  ", "abc"),
            ("TEXT", "日本", "日本"),
            ("BOOLEAN", "Ye", "true"),
            ("BOOLEAN", "o", "!22P02"),
            ("DATE", "1/2/2026", "2026-01-02"),
            ("DATE", "31/01/2026", "!22008"),
            ("DATE", "5 Feb 2026", "2026-02-05"),
            ("DATE", "soon", "!22007"),
            ("TIMESTAMP(0)", "2026-01-31T23:59:59.5", "2026-02-01 00:00:00"),
            ("TIMESTAMPTZ", "2026-01-31 10:00+02", "2026-01-31 08:00:00"),
        ],
    );
    let keys =
        ScenarioBuilder::new("CREATE TABLE t (n INT, v TEXT UNIQUE);").text("n,v\n1,a\n2,A\n3,a \n4,\n5,\n6,a\n");
    assert_eq!(keys.step("gsql", "").run().get_outcomes(), "SSSSSB");
}
