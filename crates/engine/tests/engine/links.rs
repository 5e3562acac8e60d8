//! Links, and edits to a scenario's text.

use dryload_engine::scenario::{GRAMMAR, sync_tables_with_setup};
use dryload_scenario::{Edit, apply_edits, examples, link, parse_document, path};
use serde_json::json;

use crate::builder::{KEYED_TABLE, RunExt, ScenarioBuilder, assert_contains};

#[test]
fn a_truncated_or_corrupted_link_is_reported() {
    let fragment = link::encode(GRAMMAR, &examples::ALL[0].build_scenario());
    for end in "s=".len()..fragment.len() {
        assert_contains(&link::decode(&fragment[..end]).unwrap_err().message, "cut off or damaged");
    }
    assert_contains(
        &link::decode(&format!("{}AAAA{}", &fragment[..100], &fragment[104..])).unwrap_err().message,
        "cut off or damaged",
    );
}

#[test]
fn unknown_keys_and_trailing_punctuation_are_ignored() {
    let url = format!("https://example.org/a/#future=1&{}).", link::encode(GRAMMAR, "format = 1"));
    assert_eq!(link::decode(&url).unwrap().unwrap(), "format = 1");
    assert_eq!(link::decode("#future=1").unwrap(), None);
}

#[test]
fn unsupported_links_report_the_cause() {
    assert_contains(&link::decode("#s=2.AAAA").unwrap_err().message, "newer dryload");
    assert_contains(&link::decode("#private=abc").unwrap_err().message, "private");
    assert_contains(&link::decode(&link::encode(GRAMMAR, &" ".repeat(17 << 20))).unwrap_err().message, "16 MB");
}

/// Made by the first release. It must open in every later one.
#[test]
fn a_version_1_link_opens() {
    let text = link::decode("#s=1.eNpNkdFPwjAQxt_vr7jsZSMhhIk8GR8GNkqCoGMSDeGhWw9t6Na5dgaT_fG2A41vvev3fb_e9aCbklu8xRistIrcKVhXhDkX2FChG4FGVkeD0hqseXEMoNKWjNdlH4QH-UUXoUF9QOt6s4w9Y8mrlqvQIJ14WSsaYXqOi1Ea5KohLr5RVr3D8lzREHkl_rImfTVF5ZjIHYeUGAVgyLa1g4dhCPOUJRnDDcswS2ZLhs5IjcEIEKXAxSpj9ywd-spSidsknT8kaRSPBzDAp3TxmKRvTnXHXjGSYnADi9WGpZk3rn-ztsnyhW0wiocY5lrZ0Mk8G3ZGt01Bo7NuD5ZO9vIuKToPhLjzDrjqqtbCBK67Qr_DtLcLUrJ0osbvsXNjHaWfauxyd8ZSvXeBWit_m1v6dIKe5uszMIB-Z_8b_ndcPYUfDdaNrg").unwrap().unwrap();
    assert_eq!(ScenarioBuilder::from_toml(text).run().get_outcomes(), "BCBCB");
}

#[test]
fn edits_keep_comments_and_layout() {
    let text = "# Why\nformat = 1\n\n[source.s]\ntext = 'x'\n\n[[step]]\npack = 5 # tuned\n";
    let edits = [
        Edit::set(path!["step", 0, "pack"], 7),
        Edit::set(path!["source", "s", "defects", 0], json!({ "kind": "null", "records": [1] })),
        Edit::set(path!["step", 1], json!({ "tool": "sql", "sql": "a\nb" })),
        Edit::set(path!["source", "other.csv", "file"], "other.csv"),
        Edit::remove(path!["source", "absent", "file"]),
    ];
    let expected = "# Why\nformat = 1\n\n[source.s]\ntext = 'x'\ndefects = [{ kind = \"null\", records = [1] }]\n\n[source.\"other.csv\"]\nfile = \"other.csv\"\n\n\
                  [[step]]\npack = 7 # tuned\n\n[[step]]\ntool = \"sql\"\nsql = \"\"\"\na\nb\"\"\"\n";
    assert_eq!(apply_edits(text, &edits).unwrap(), expected);
    assert!(!apply_edits(expected, &[Edit::remove(path!["source", "s", "defects", 0])]).unwrap().contains("defects"));
}

#[test]
fn steps_follow_a_renamed_table() {
    let renamed = ScenarioBuilder::new(&KEYED_TABLE.replace(" t ", " db.routes ")).generate(2).bteq("").toml;
    let synced = apply_edits(&renamed, &sync_tables_with_setup(&renamed)).unwrap();
    assert_eq!(parse_document(&synced).unwrap()["step"][0]["table"], "db.routes");
    assert_eq!(ScenarioBuilder::from_toml(synced).run().get_outcomes(), "SS");
}
