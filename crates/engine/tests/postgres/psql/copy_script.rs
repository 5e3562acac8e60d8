//! Random scripts around one or two COPY commands, with valid and invalid options in both syntaxes.

use super::data_file::FileSyntax;
use crate::values::Random;

/// Options that are invalid, redundant or unusual, depending on those before them.
const EXTRA_OPTIONS: &str = "FORMAT 'CSV'|FORMAT csv|FORMAT|foo 1|DELIMITER 'ab'|DELIMITER '\\t'|DELIMITER E'\\n'|DELIMITER 'a'|\
    DELIMITER '\"'|DELIMITER E'\\x2c'|DELIMITER $$,$$|NULL E'a\\r'|NULL 'a,b'|NULL 'a\"b'|NULL a|NULL 1|DEFAULT ''|DEFAULT 'a,b'|\
    DEFAULT E'\\n'|DEFAULT '\"'|QUOTE 'ab'|QUOTE ','|QUOTE E'\\b'|QUOTE '1'|ESCAPE ''|ESCAPE ','|FORCE_QUOTE *|FORCE_NULL id|\
    FORCE_NULL (zz)|FORCE_NULL (id, id)|FORCE_NOT_NULL (c1)|FORCE_NULL ('c0')|HEADER 2|HEADER 'yes'|HEADER 0|HEADER off|\
    HEADER 'MATCH'|FREEZE|FREEZE foo|FREEZE false|ENCODING 'foo'|ENCODING|ON_ERROR foo|ON_ERROR 'STOP'|REJECT_LIMIT 0|\
    REJECT_LIMIT -1|REJECT_LIMIT 'x'|REJECT_LIMIT '2'|REJECT_LIMIT 99999999999|REJECT_LIMIT|LOG_VERBOSITY foo|\
    LOG_VERBOSITY default|HEADER true false|NULL NULL|";
const EXTRA_LEGACY_OPTIONS: &str = "CSV|HEADER|HEADER MATCH|HEADER true|, CSV|FORMAT csv|DELIMITER|DELIMITER ';'|QUOTE AS '~'|\
    FORCE QUOTE *|FORCE NOT NULL zz|FORCE c0|FREEZE|DEFAULT 'x'|(FORMAT csv)|ON_ERROR ignore|NULL 'x";
const ENCODINGS: &str = "UTF8|utf-8|unicode|LATIN1|ISO-8859-1|WIN1252|windows-1252|LATIN9|LATIN2|WIN1251|WIN1250|KOI8R";

fn quote_literal(text: impl ToString) -> String {
    match text.to_string().as_str() {
        "\t" => "E'\\t'".into(),
        text => format!("'{}'", text.replace('\'', "''")),
    }
}

/// Returns the options that describe `syntax`, and some others. `names` are the columns in the file.
fn generate_options(syntax: &FileSyntax, names: &[String], random: &mut Random) -> String {
    let is_legacy = syntax.default_marker.is_none() && random.next_bool_with_percent(30);
    let mut options = Vec::new();
    let select = |modern: &'static str, legacy: &'static str| if is_legacy { legacy } else { modern };
    options.extend(syntax.is_csv.then(|| select("FORMAT csv", "CSV").to_owned()));
    let default_delimiter = if syntax.is_csv { ',' } else { '\t' };
    let literals = [
        ("DELIMITER", quote_literal(syntax.delimiter), syntax.delimiter != default_delimiter),
        ("NULL", quote_literal(syntax.null_marker), syntax.null_marker != if syntax.is_csv { "" } else { "\\N" }),
        ("QUOTE", quote_literal(syntax.quote), syntax.is_csv && syntax.quote != '"'),
        ("ESCAPE", quote_literal(syntax.escape), syntax.is_csv && syntax.escape != syntax.quote),
    ];
    for (name, literal, is_needed) in literals {
        if random.next_bool_with_percent(if is_needed { 95 } else { 3 }) {
            options.push(format!("{name}{} {literal}", random.pick(select("", "| AS"))));
        }
    }
    options.extend(syntax.default_marker.map(|marker| format!("DEFAULT {}", quote_literal(marker))));
    if random.next_bool_with_percent(if syntax.has_header { 95 } else { 5 }) {
        options.push(random.pick(select("HEADER|header true|HEADER 1|HEADER MATCH|HEADER match", "HEADER")).into());
    }
    for name in [select("FORCE_NULL", "FORCE NULL"), select("FORCE_NOT_NULL", "FORCE NOT NULL")] {
        if syntax.is_csv && random.next_bool_with_percent(15) {
            let columns = names[random.next_below(names.len())..].join(", ");
            options.push(format!("{name} {}", random.pick(select("*|({})|({})", "*|{}|{}")).replace("{}", &columns)));
        }
    }
    if random.next_bool_with_percent(15) {
        options.push(format!("ENCODING '{}'", random.pick(ENCODINGS)));
    }
    if !is_legacy && random.next_bool_with_percent(60) {
        options.push("ON_ERROR ignore".into());
        options.extend(random.next_bool_with_percent(30).then(|| format!("REJECT_LIMIT {}", 1 + random.next_below(3))));
        options.extend(
            random
                .next_bool_with_percent(50)
                .then(|| format!("LOG_VERBOSITY {}", random.pick("verbose|verbose|silent"))),
        );
    }
    if random.next_bool_with_percent(12) {
        options.insert(
            random.next_below(options.len() + 1),
            random.pick(select(EXTRA_OPTIONS, EXTRA_LEGACY_OPTIONS)).into(),
        );
    }
    match (options.is_empty(), is_legacy) {
        (true, _) => String::new(),
        (_, true) => format!("{}{}", random.pick("|WITH "), options.join(" ")),
        (_, false) => format!("{}({})", random.pick("|WITH "), options.join(", ")),
    }
}

/// `has_column_list` is false only if `names` are all columns in order. `server_path` is the file's absolute path.
pub fn generate_script(
    syntax: &FileSyntax,
    names: &[String],
    has_column_list: bool,
    server_path: &str,
    random: &mut Random,
) -> String {
    let options = generate_options(syntax, names, random);
    let mut target = random.pick("t|t|T|public.t|\"t\"").to_owned();
    if has_column_list {
        target += &format!(" ({})", names.join(", "));
    }
    if random.next_bool_with_percent(2) {
        target = random.pick("zz|t (zz)|t (id, ID)|t (id, order)|t ()|t (id)").into();
    }
    let copy = match random.next_below(4) {
        // An open quote would make psql read the rest of the script into the statement.
        0 if options.matches('\'').count().is_multiple_of(2) => {
            format!("COPY {target}\n  FROM '{server_path}' {options}; -- a comment\n")
        }
        _ => format!(
            "\\copy {target} FROM {} {options}{}\n",
            random.pick("'data.csv'|data.csv|'./data.csv'"),
            random.pick("||;")
        ),
    };
    let mut script = String::new();
    for (percent, choices) in [
        (
            10,
            "\\set ON_ERROR_STOP on|\\set ON_ERROR_STOP|\\set ON_ERROR_STOP 1|\\set ON_ERROR_STOP on;|\\set ON_ERROR_STOP of",
        ),
        (
            20,
            "\\set ON_ERROR_ROLLBACK on|\\set ON_ERROR_ROLLBACK ON|\\set ON_ERROR_ROLLBACK interactive|\\set ON_ERROR_ROLLBACK x",
        ),
        (
            5,
            "\\set AUTOCOMMIT off|\\echo 'it''s' \"a\"  b|/* a /* nested ; */ comment */|COMMIT;|\\copy t frm data.csv|BT;",
        ),
    ] {
        script.extend(random.next_bool_with_percent(percent).then(|| format!("{}\n", random.pick(choices))));
    }
    let body = random.pick(
        "{}|{}|{}|{}|{}{}|BEGIN;\n{}COMMIT;\n|BEGIN;\n{}|BEGIN; TRUNCATE t;\n{}END|BEGIN;\n{}ROLLBACK;\n{}|\
         BEGIN;\nINSERT INTO p\nVALUES (1);\n{}COMMIT;\n|BEGIN;\nDELETE FROM t;\n{}INSERT INTO p VALUES (9);\nCOMMIT;\n",
    );
    script + &body.replace("{}", &copy)
}
