//! Random column types, and text for each that is valid, unusual or invalid.

pub use crate::differential::Random;
use crate::spellings::{self, Grammar};

pub const TYPES: &str = "SMALLINT|INTEGER|BIGINT|NUMERIC(5,2)|NUMERIC(3,0)|NUMERIC(4,4)|NUMERIC(20,6)|NUMERIC|REAL|DOUBLE PRECISION|CHAR(3)|VARCHAR(3)|VARCHAR(6)|TEXT|DATE|DATE|\
    TIME|TIME(0)|TIMESTAMP|TIMESTAMP(0)|TIMESTAMP(3)|TIMESTAMP WITH TIME ZONE|BOOLEAN|\
    UUID|JSONB|BYTEA|INET|INTERVAL|TIMETZ|INTEGER[]|VARCHAR(3)[]|NUMERIC(50,2)";

pub fn is_number(data_type: &str) -> bool {
    find_grammar(data_type).is_none()
        && ["INT", "NUMERIC", "REAL", "DOUBLE"].iter().any(|word| data_type.contains(word))
}

pub fn is_text(data_type: &str) -> bool {
    find_grammar(data_type).is_none() && data_type.contains("CHAR") || data_type == "TEXT"
}

/// The spellings of an extended type, or of its elements.
fn find_grammar(data_type: &str) -> Option<&'static Grammar> {
    Some(match data_type {
        "UUID" => &spellings::UUID,
        "JSONB" => &spellings::JSON,
        "BYTEA" => &spellings::BYTEA,
        "INET" => &spellings::ADDRESS,
        "INTERVAL" => &spellings::INTERVAL,
        "TIMETZ" => &spellings::TIME,
        _ if data_type.ends_with("[]") => &spellings::WORD,
        _ => return None,
    })
}

/// The range of values is small, so that keys repeat.
pub fn generate_valid_value(data_type: &str, random: &mut Random) -> String {
    match data_type {
        "NUMERIC(4,4)" => format!("0.{}", 1 + random.next_below(40)),
        "DATE" => format!("2026-0{}-1{}", 1 + random.next_below(9), random.next_below(10)),
        "BOOLEAN" => random.pick("t|f").into(),
        "UUID" => random.join(&["a0eebc99|A0EEBC99", "-9c0b-4ef8-bb6d-6bb9bd380a", "0|1|2|3", "a|b|c|d|e"]),
        "JSONB" => random.join(&["{\"a\":|{ \"b\": ", "1|1.0|2|null|\"x\"|[1,2]|[]", "}"]),
        "BYTEA" => random.join(&["\\x|", "61|62|6A|6a", "|00|ff"]),
        "INET" => random.join(&["10.0.0.|::", "1|2|3|4|5", "|/32|/8"]),
        "INTERVAL" => random.join(&["1|2|24|30", " day| hours| mon| sec"]),
        _ if data_type.ends_with("[]") => random.join(&["{", "1|2|\"3\"| 4", "|,5|,6|,NULL", "}"]),
        _ if is_number(data_type) => (1 + random.next_below(60)).to_string(),
        _ if is_text(data_type) => random.join(&["a|A|b|c|d|e", "|x|y|z|X", "||| "]),
        _ if data_type.starts_with("TIMESTAMP") => {
            format!("2026-01-1{} 1{}:30:00", random.next_below(10), random.next_below(10))
        }
        _ => format!("1{}:{}0:00", random.next_below(10), random.next_below(6)),
    }
}

fn generate_edge_case_date(random: &mut Random) -> String {
    let year = random.pick("2026|2024|1999|1900|2100|0001|26|69|70|99");
    let month = random.pick("01|1|02|02|12|13|00|Feb|december|SEP|Foo");
    let day = random.pick("01|5|12|13|28|29|30|31|32|00");
    let separator = random.pick("-|-|/|.| ");
    match random.next_below(7) {
        0 => format!("{month}{separator}{day}{separator}{year}"),
        1 => format!("{day}{separator}{month}{separator}{year}"),
        2 => random.pick("20260131|20260229|260131|2026131|2026|2026-01|01/02|epoch|x|-|2026-01-01x|Jan 5, 2026|2026-01-01-01|2026-366|12345").into(),
        _ => format!("{year}{separator}{month}{separator}{day}"),
    }
}

fn generate_edge_case_time(random: &mut Random) -> String {
    random.join(&[
        "00|7|09|12|13|22|25",
        ":00|:5|:30|:59|:60",
        "|:00|:59|:60|:61|:07.5|:59.4995|:59.9999995|:01.123456789",
        "||||| PM| am|Z|+02|-05:30|+0530| UTC|+16",
    ])
}

pub fn generate_edge_case(data_type: &str, random: &mut Random) -> String {
    let text = match data_type {
        _ if let Some(grammar) = find_grammar(data_type) => {
            let generate = if data_type.ends_with("[]") { Grammar::generate_array } else { Grammar::generate_text };
            // The rows that these tests compare have one line each.
            generate(grammar, random).replace('\n', " ")
        }
        "NUMERIC" | "NUMERIC(50,2)" if random.next_bool_with_percent(30) => random.pick("NaN|-Infinity|1e45|1e48|1e-45").into(),
        "DATE" if random.next_bool_with_percent(80) => generate_edge_case_date(random),
        "BOOLEAN" => random.pick("true|FALSE|yes|no|y|N|on|off|of|o|1|0|2|tru|truee|-|01").into(),
        "REAL" | "DOUBLE PRECISION" if random.next_bool_with_percent(30) => random.pick("NaN|Infinity|-inf|1e39|1e-46|1e309|1e-330|16777217|0.1|-0|1e15|1e-5|+-1").into(),
        _ if is_number(data_type) && random.next_bool_with_percent(50) => random.join(&["||-|+", "|0|1|2|007|99|999", "|.|.5|.005|.015|.125|.994|.995|.99995|.0000005", "||||e1|E-2|e+3|e"]),
        _ if is_number(data_type) => random
            .pick("32767|32768|-32768|-32769|2147483647|2147483648|-2147483649|9223372036854775807|9223372036854775808|99999999999999.9999995|99999999999x|\
                1,5|1,000|1_000|1__0|_1|0x1F|0o17|0b11|0x|$5|5-|- 5|1 2|x|--1|1.2.3|１")
            .into(),
        _ if is_text(data_type) => random.pick("abc|abcd|abc   |abc  d|äöü|äöüß|漢字|abcdefg|it's|a,b|\"q\"|a\\b|\\N|NULL| | a|a\tb").into(),
        _ if data_type.starts_with("TIMESTAMP") || data_type == "DATE" => match random.next_below(3) {
            0 => generate_edge_case_date(random),
            _ => format!("{}{}{}", random.pick("2026-12-31|2024-02-29|2026-02-29|01/02/2026|19991231"), random.pick(" | |T"), generate_edge_case_time(random)),
        },
        _ if random.next_bool_with_percent(15) => random.pick("x|12|2026-01-01|2026-01-01 10:00|10:00:00:00").into(),
        _ => generate_edge_case_time(random),
    };
    if random.next_bool_with_percent(8) { format!(" {text} ") } else { text }
}
