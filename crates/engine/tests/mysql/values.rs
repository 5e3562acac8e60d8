//! Random column types, and text for each that is valid, unusual or invalid.

use crate::differential::Random;

pub const TYPES: &str = "TINYINT|TINYINT UNSIGNED|SMALLINT|MEDIUMINT|INT|INT|INT UNSIGNED|BIGINT|BOOLEAN|DECIMAL(5,2)|DECIMAL(5,2)|DECIMAL|\
    DECIMAL(20,6)|FLOAT|DOUBLE|CHAR(3)|VARCHAR(3)|VARCHAR(6)|VARCHAR(6) COLLATE utf8mb4_bin|VARCHAR(6) CHARACTER SET latin1|\
    VARCHAR(6) CHARACTER SET utf8mb3|TINYTEXT|TEXT|VARBINARY(6)|DATE|DATE|DATETIME|DATETIME(3)|TIMESTAMP|TIME|YEAR|\
    ENUM('a','b','e')|SET('a','b','e')|JSON";
/// Text columns accept most mutated fields, so that the stored values show how the bytes were read.
pub const TEXT_TYPES: &str = "TEXT|TEXT|VARCHAR(40)|VARCHAR(6)|INT";

pub fn is_number(data_type: &str) -> bool {
    ["INT", "DECIMAL", "FLOAT", "DOUBLE", "BOOLEAN"].iter().any(|word| data_type.contains(word))
        && !data_type.contains("TEXT")
}

pub fn is_text(data_type: &str) -> bool {
    ["CHAR", "TEXT", "BINARY"].iter().any(|word| data_type.contains(word))
}

/// Whether a column of `data_type` can have neither a literal default nor a key.
pub fn is_large_object(data_type: &str) -> bool {
    data_type.contains("TEXT") || data_type == "JSON"
}

/// The range of values is small, so that keys repeat.
pub fn generate_valid_value(data_type: &str, random: &mut Random) -> String {
    let number = 1 + random.next_below(28);
    match data_type.split('(').next().unwrap() {
        "DECIMAL" | "FLOAT" | "DOUBLE" if data_type != "DECIMAL" => format!("{number}{}", random.pick("|.5|.25")),
        _ if is_number(data_type) => (number + random.next_below(32)).to_string(),
        _ if is_text(data_type) => random.join(&["a|b|c|d|e|f|A|é", "||x|y|z|1|2"]),
        "DATE" => format!("2024-03-{number:02}"),
        "DATETIME" | "TIMESTAMP" => format!("2024-03-{number:02} 10:20:30"),
        "TIME" => format!("10:{number:02}:30"),
        "YEAR" => (2000 + number).to_string(),
        "ENUM" => random.pick("a|b|e").into(),
        "SET" => random.pick("a|b|a,e").into(),
        _ => random.pick("1|true|[1, 2]|{\"a\": 1}|\"x\"").into(),
    }
}

pub fn generate_edge_case(data_type: &str, random: &mut Random) -> String {
    let choices = match data_type.split('(').next().unwrap() {
        _ if random.next_bool_with_percent(15) => "|| |x|NULL|0|n/a",
        _ if is_number(data_type) => {
            "-1|+7|007| 7|7 |7x|1,5|$4|2.5|3.5|-0.4|1.005|.5|5.|1e2|1e|1e400|-|127|128|256|1000|999.995|32768|8388608|\
             2147483648|4294967296|9223372036854775808|-9223372036854775809|123456789012345678901234|0x10|true"
        }
        _ if is_text(data_type) => {
            "abcdefgh|abc    |abcdef  x|a | a|E|ß|ss|漢字|😀|a😀|ééééééé|a,b|a;b|a\tb|a\nb|a\"b|\"a\"|a'b|a\\b|\\N|N|null"
        }
        "DATE" | "DATETIME" | "TIMESTAMP" => {
            "2024-02-30|2023-02-29|2024-13-01|2024-00-10|0000-00-00|2024-3-5|2024/03/05|20240305|24-03-05|03/05/2024|5.3.2024|\
             2024-03-05 10:20|2024-03-05T10:20:30|2024-03-05 10:20:30.5|2024-03-05 23:59:59.9996|2024-03-05 25:00:00|\
             2024-03-05 00:00:00|2024-03-05x| 2024-03-05|2024-03-05 |1969-12-31|2040-01-01|9999-12-31|2024-03-05 10:20:30+02:00"
        }
        "TIME" => {
            "10:20|102030|25:00:00|839:00:00|-1:00:00|10:61:00|10:20:30.5|1 10:20:30|10:20:30 PM|2024-03-05 10:20:30"
        }
        "YEAR" => "24|70|00|1900|2156|2024x|2024.5",
        "ENUM" | "SET" => "A|a | a|c|1|3|9|a,b|b,a|a,c|a,a|a,",
        _ => "{|[1,]|{\"b\":1,\"a\":2}|{a: 1}|null|1.50| [] ",
    };
    random.pick(choices).into()
}
