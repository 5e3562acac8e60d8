//! Spellings of each data type, valid and invalid, and seeded mutations of them.

use crate::values::Random;

/// Each string lists alternatives, separated by `|`.
pub struct Grammar {
    /// Complete values.
    examples: &'static str,
    /// The parts that are concatenated to compose a value.
    parts: &'static [&'static str],
    /// What a mutation inserts.
    fragments: &'static str,
}

const DATES: &str = "2024-01-05|2024-02-29|2023-02-29|01/02/03|13/01/2024|1/8/1999|05.01.2024|20240105|240105|2024.060|\
    2024-366|Jan 5, 2024|5 January 24|99-Jan-08|08-Jan-1999|Jan-08-99|1999 Sept 8|Fri, 05 Jan 2024|J2451187|J0|0044-03-15|\
    10000-01-01|294276-12-31|5874897-12-31|4714-11-24|2024-03-31|2024-10-27|2024-03-10|2024-11-03|1995-07-01|2012-07-01|\
    9999-12-31|0001-01-01|1999-12-31|today|yesterday|tomorrow";
const TIMES: &str = "10:00|02:30:00|01:30:00|23:59:59.9999995|23:59:59.5|24:00:00|23:59:60|10:15:60.5|4:5:6.789|100000|\
    1030|040506.789|12:00 AM|12:30pm|1:05 PM|13:00 pm|05:06.5|00:00:00|25:00|allballs";
const ZONES: &str = "||||Z|+02|-05:30|+0530|-8|+15:59:59|+16| UTC| GMT| PST| CEST| CET DST| MSK| VET| IST| Europe/Berlin| \
    america/new_york| Australia/Lord_Howe| Asia/Kolkata| Etc/GMT+5| Japan| XST5XDT| UTC+3| abc-2def| Mars/Olympus| LMT";
const TEMPORAL_FRAGMENTS: &str = " | | |-|-|/|.|:|,|+|T|t|0|1|2|9|00|12|31|60|99|2024|99999999999| BC| AD| am| pm| at | on |\
    Feb|Mon|J|z|dst|epoch|infinity|y|(|_|é|\t";

pub const TIMESTAMP: Grammar = Grammar {
    examples: "infinity|-infinity|+infinity|epoch|now|Wed Dec 17 07:37:16 1997 PST|20240105T100000|20240105 100000-08|\
        J2451187.5|J2451187-08|January 8, 99 BC|Fri, 05 Jan 2024 10:00:00 +0100 (CET)|4714-11-23 23:00:00-02 BC|\
        294276-12-31 23:59:59.999999|10:00 2024-01-05|20240105100000|2024-01-05Z",
    parts: &[DATES, " | | |T|  |, ", TIMES, ZONES, "|||||||| BC"],
    fragments: TEMPORAL_FRAGMENTS,
};

pub const DATE: Grammar = Grammar { examples: DATES, ..TIMESTAMP };

pub const TIME: Grammar =
    Grammar { examples: TIMES, parts: &["||||||T|2024-07-01 |2003-04-12 |1999.008 ", TIMES, ZONES], ..TIMESTAMP };

pub const INTERVAL: Grammar = Grammar {
    examples: "1|1.5|1-2|-1-2|3 4:05:06|1-2 3 4:05:06.789|-1 +2:03|1:2|1:2.5|100:00:00|infinity|-infinity|P1Y2M3DT4H5M6S|\
        P1.5W|PT-0.0000005S|P0001-02-03T04:05:06|P00010203T040506|PT36H|P1e2D|P1Y|@ 1 minute ago|1h30m|178956970 years 7 mons|\
        2147483647 days|9223372036854775807 us|-9223372036854775808 us|1 mon|30 days|720:00|1 day|24 hours",
    parts: &[
        "|||@ |-|+",
        "1|2|0|1.5|0.3333333|30|.5|2147483648",
        " year|y| mons| week| days|d| decades| century| millennium| hours|",
        "|| 2 days| -3 months| 12 h| 90 min| 1.25 secs| 500 ms| 7 microseconds",
        "||| 04:05| -04:05:06.5| +1:00| 59.9995",
        "||| ago",
    ],
    fragments: " | |-|+|.|:|0|1|9|12|60|99999999999|T|P|Y|M|D|S|day|mon|s|ago|at|qtr|/|,",
};

pub const NUMBER: Grammar = Grammar {
    examples: "NaN|Infinity|-inf|+Inf|0x1F|-0o17|0b1_01|0xFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFF|1_000.000_1|1e131071|1e131072|\
        1e-16383|1e-16384|0e999999|1e9999999999|32767|-32768|2147483648|-9223372036854775808|1|1.0|\
        1.00000000000000000000000000000000000000000000",
    parts: &[
        "|||-|+| ",
        "|0|1|7|99|999|12345678901234567890|99999999999999999999999999999999999999|1111111111111111111111111111111111111111",
        "|||.|.5|.995|.0049|.00000000000000000000000000000000000000015|.99999999999999999999999999999999999999999",
        "|||||e1|E-2|e+50|e-45",
    ],
    fragments: " |-|+|.|_|e|0|5|9|x|,|n",
};

pub const FLOAT: Grammar = Grammar {
    examples: "NaN|-nan|nan(1)|Infinity|-inf|0x1F|-0X1.8p3|0x.8P-2|1e39|1e-46|1e-40|1e309|1e-330|-0|0.1|1e15|1e-5",
    ..NUMBER
};

pub const MONEY: Grammar = Grammar {
    examples: "92233720368547758.07|-92233720368547758.08|$|",
    parts: &["||$|-|($|-$|$ -|+", "|0|5|1,234|1234567", "||.|.5|.994|.995|.1,25", "||||)|-| $"],
    fragments: " |-|+|.|,|$|(|)|0|5|9|€|x",
};

pub const UUID: Grammar = Grammar {
    examples: "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11|{A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11}|a0eebc999c0b4ef8bb6d6bb9bd380a11",
    parts: &["a0ee|A0EE|0000", "|-", "bc99", "|-", "9c0b4ef8|9C0B-4EF8", "|-", "bb6d6bb9bd38", "|-", "0a11|ffff"],
    fragments: "-|{|}| |0|f|g|é|+",
};

const JSON_VALUES: &str = r#"1|1.0|-0|1e2|1.50E-3|100|1e1000|1e999999|true|false|null|""|"a"|"\u00e9"|"é"|"\n\t\/\u001f"|"\ud83d\ude00"|"\ud83d"|"\u0000"|[]|{}|[1, 2]|[[]]|{"a":1}|{"b":1,"aa":2,"b":3}"#;

pub const JSON: Grammar = Grammar {
    examples: JSON_VALUES,
    parts: &[
        r#"{"a": [|{"zz":[| { "" : ["#,
        JSON_VALUES,
        ",|, ",
        JSON_VALUES,
        r#"], "a":|],"b":"#,
        JSON_VALUES,
        "}|} ",
    ],
    fragments: "{|}|[|]|,|:|\"|'|\\|\\u|\\udc00| |\n|\t|-|+|.|0|e|x|é|null",
};

pub const BYTEA: Grammar = Grammar {
    examples: r"|abc|\x|\x616263|\141bc|a\\b|\000\377|é",
    parts: &[r"\x|\x|\X|", "|00|DE|de| 61", r"|ad|\001|\\| ff "],
    fragments: "\\| |\n|0|4|8|f|g|x|é",
};

pub const BITS: Grammar =
    Grammar { examples: "|0|1|xA", parts: &["||b|B|x", "0|1|10", "|01|11", "|0|1"], fragments: "0|1|2|f|x| |é" };

pub const ADDRESS: Grammar = Grammar {
    examples: "::|::1|::1.2.3.4|::ffff:1.2.3.4|2001:DB8::/32|2001:db8:0:0:1:0:0:1|1:2:3:4:5:6:7:8/64|1:2:3:4:5:6:7::|\
        fe80::1/10|1:0:3:4:5:6:1.2.3.4/127|0x0a01|0xC0A80/20|224|10.0.0.1|10.0.0.1/32",
    parts: &[
        "10|0|128|192|224|240|010",
        "|.0|.1|.168",
        "|.0|.0|.255",
        "|.0|.0|.128|.256",
        "|||/8|/16|/24|/25|/32|/0|/33",
    ],
    fragments: ".|:|::|/|0|1|9|f|g| |%|+",
};

pub const MAC_ADDRESS: Grammar = Grammar {
    examples: "08:00:2b:01:02:03|08-00-2B-01-02-03|08002b:010203|08002b-010203|0800.2b01.0203|0800-2b01-0203|08002b010203",
    parts: &["8|08|ff|100", ":0|:00", ":2b:1|:2B:01", ":2:3|:02:04"],
    fragments: ":|-|.| |0|f|g|+",
};

const ARRAY: Grammar = Grammar {
    examples: "{}|{{}}|{{},{}}|{1}|{NULL}|{1,2}|{{1,2},{3,4}}|{{1},{2}}|[0:1]={1,2}|[2]={1,2}|[1:1][-2:-1]={{1,2}}|\
        {{{{{{1}}}}}}| { 1 , \"2\" } |[2147483646:2147483646]={1}",
    parts: &[],
    fragments: "{|}|,|\"|\\| |[|]|:|=|NULL|1|9|-|a|é|{1}|99999999999",
};

impl Grammar {
    /// Returns an example or a composed value, with up to three mutations.
    pub fn generate_text(&self, random: &mut Random) -> String {
        let text = self.compose_text(random);
        self.mutate_text(&text, random)
    }

    /// Returns an array literal whose elements are of this grammar.
    pub fn generate_array(&self, random: &mut Random) -> String {
        let format_element = |random: &mut Random| match random.next_below(8) {
            0 => random.pick("NULL|null|\"NULL\"").into(),
            1 => self.generate_text(random),
            _ => format!("\"{}\"", self.compose_text(random).replace('\\', "\\\\").replace('"', "\\\"")),
        };
        let text = match random.next_below(4) {
            0 => random.pick(ARRAY.examples).into(),
            1 => format!("{{{},{}}}", format_element(random), format_element(random)),
            _ => format!("{{{}}}", format_element(random)),
        };
        ARRAY.mutate_text(&text, random)
    }

    fn compose_text(&self, random: &mut Random) -> String {
        if random.next_bool_with_percent(35) { random.pick(self.examples).into() } else { random.join(self.parts) }
    }

    fn mutate_text(&self, text: &str, random: &mut Random) -> String {
        let mut characters = Vec::from_iter(text.chars());
        for _ in 0..[0, 0, 0, 1, 1, 1, 2, 3][random.next_below(8)] {
            let start = random.next_below(characters.len() + 1);
            let end = characters.len().min(start + [0, 0, 1, 1, 3][random.next_below(5)]);
            let inserts = start == end || random.next_bool_with_percent(50);
            characters.splice(start..end, if inserts { random.pick(self.fragments) } else { "" }.chars());
        }
        String::from_iter(characters)
    }
}

pub const WORD: Grammar = Grammar {
    examples: "|a|abc|abcd|ab  |a b|null|t|off|é|a\"b|a\\b|1|1e15|1e6|100000|0.00001|-0|NaN|1.5",
    parts: &["a|1|t", "|b|0", "| |  x"],
    fragments: " |a|1",
};
