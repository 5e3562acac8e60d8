//! Describes the difference between two scenarios as instructions, such as "Set Pack to 100."

use dryload_engine::loaders::LoaderDescriptor;
use dryload_protocol::analysis::format_value;
use dryload_scenario::settings::{Setting, SettingType, format_choice_title, format_key_title};
use dryload_scenario::text::{escape_invisible, join_list};
use dryload_scenario::{describe_defect, is_code_key, parse_document};
use serde_json::Value;
use similar::{Algorithm, DiffTag, capture_diff_slices};

const MAX_QUOTED_CHARS: usize = 90;

/// Returns the sentences that turn the scenario `texts[0]` into `texts[1]`. It is empty if they do not differ.
pub fn describe_changes(texts: [&str; 2]) -> String {
    let documents = texts.map(|text| parse_document(text).unwrap_or_default());
    let [before, after] = &documents;
    let mut sentences = Vec::new();
    let mut add_sentence = |scope: Option<String>, clauses: Vec<String>| {
        if !clauses.is_empty() {
            let sentence = scope.map_or_default(|scope| format!("{scope}, ")) + &join_list(clauses, "and");
            let (initial, rest) = sentence.split_at(1);
            sentences.push(format!("{}{rest}.", initial.to_uppercase()));
        }
    };
    let ignored_keys = ["title", "notes", "expect", "source", "step"];
    add_sentence(None, list_clauses([before, after], &[], &ignored_keys));
    let source_names = Vec::from_iter(list_keys([&before["source"], &after["source"]]));
    for name in &source_names {
        let sources = documents.each_ref().map(|document| &document["source"][name]);
        add_sentence((source_names.len() > 1).then(|| format!("in {name}")), list_clauses(sources, &[], &[]));
    }
    let step_count = documents.iter().map(|document| document["step"].as_array().map_or(0, Vec::len)).max();
    for index in 0..step_count.unwrap_or(0) {
        let steps = documents.each_ref().map(|document| &document["step"][index]);
        let scope = (step_count > Some(1)).then(|| format!("in step {}", index + 1));
        match steps.map(LoaderDescriptor::find_for_step) {
            [_, None] => add_sentence(None, vec![format!("remove step {}", index + 1)]),
            [None, Some(loader)] => add_sentence(None, vec![format!("add a step with {}", loader.label)]),
            [_, Some(loader)] if steps[0]["tool"] != steps[1]["tool"] => {
                add_sentence(scope, vec![format!("use {}", loader.label)])
            }
            [_, Some(loader)] => add_sentence(scope, list_clauses(steps, loader.settings(), &[])),
        }
    }
    sentences.join(" ")
}

/// The keys of either table, each once.
fn list_keys([before, after]: [&Value; 2]) -> impl Iterator<Item = &String> {
    let added_keys = after.as_object().into_iter().flat_map(|keys| keys.keys()).filter(|key| before.get(key).is_none());
    before.as_object().into_iter().flat_map(|keys| keys.keys()).chain(added_keys)
}

/// Returns a clause for each difference between `tables`. `settings` describes their keys, where that is known.
fn list_clauses(tables: [&Value; 2], settings: &[Setting], ignored_keys: &[&str]) -> Vec<String> {
    let describe_key = |key: &String| {
        let setting = settings.iter().find(|setting| setting.key == *key);
        let title = setting.map_or_else(|| format_key_title(key), |setting| setting.title.clone());
        let default = setting.map_or(&Value::Null, |setting| &setting.default);
        let is_choice = setting.is_some_and(|setting| matches!(setting.kind, SettingType::Enum(_)));
        let values = tables.map(|table| table.get(key).unwrap_or(default));
        match values {
            [before, after] if before == after => Vec::new(),
            _ if is_code_key(key) || key == "text" => {
                describe_line_changes(values.map(|text| text.as_str().unwrap_or_default()))
            }
            [_, Value::Array(defects)] if key == "defects" => {
                vec![format!(
                    "inject {}",
                    join_list(defects.iter().map(|defect| format!("“{}”", describe_defect(defect))), "and")
                )]
            }
            [_, Value::Null] => vec![format!("remove {title}")],
            [_, Value::Bool(is_on)] => vec![format!("turn {title} {}", if *is_on { "on" } else { "off" })],
            [_, Value::String(name)] if is_choice => vec![format!("set {title} to {}", format_choice_title(name))],
            [_, Value::String(text)] => vec![format!("set {title} to {}", quote_text(text))],
            [_, Value::Object(_)] => list_clauses(values, &[], &[]),
            [_, Value::Array(items)] if items.iter().any(Value::is_object) => vec![format!("change {title}")],
            [_, value] => vec![format!("set {title} to {}", format_value(value))],
        }
    };
    list_keys(tables).filter(|key| !ignored_keys.contains(&key.as_str())).flat_map(describe_key).collect()
}

/// Returns a clause for each run of lines that differs between `texts`.
fn describe_line_changes(texts: [&str; 2]) -> Vec<String> {
    let [before, after] = texts.map(|text| Vec::from_iter(text.lines()));
    let describe_operation = |operation: &similar::DiffOp| {
        let line_number = operation.old_range().start + 1;
        let removed = before[operation.old_range()].join(" ");
        let added = after[operation.new_range()].join(" ");
        let words = [&removed, &added].map(|text| Vec::from_iter(text.split_whitespace()));
        match (operation.tag(), trim_common_words(&words[0], &words[1])) {
            (DiffTag::Equal, _) => None,
            (DiffTag::Delete, [[], []]) => Some(format!("remove the blank line {line_number}")),
            (_, [[], []]) => None,
            (DiffTag::Insert, _) if line_number > before.len() => Some(format!("append {}", quote_text(&added))),
            (DiffTag::Insert, _) => Some(format!("insert {} before line {line_number}", quote_text(&added))),
            (_, [[], added]) => Some(format!("add {} to line {line_number}", quote_text(&added.join(" ")))),
            (_, [removed, []]) => Some(format!("remove {}", quote_text(&removed.join(" ")))),
            (_, [removed, added]) => {
                let texts = [removed, added].map(|words| words.join(" "));
                let has_same_end = texts[0].chars().last() == texts[1].chars().last();
                let is_separator = |character| has_same_end && matches!(character, ',' | ';');
                let [removed, added] = texts.map(|text| quote_text(text.trim_end_matches(is_separator)));
                Some(format!("replace {removed} with {added}"))
            }
        }
    };
    capture_diff_slices(Algorithm::Myers, &before, &after).iter().filter_map(describe_operation).collect()
}

/// Removes the common prefix and the common suffix.
fn trim_common_words<'a>(mut left: &'a [&'a str], mut right: &'a [&'a str]) -> [&'a [&'a str]; 2] {
    while !left.is_empty() && left.first() == right.first() {
        (left, right) = (&left[1..], &right[1..]);
    }
    while !left.is_empty() && left.last() == right.last() {
        (left, right) = (&left[..left.len() - 1], &right[..right.len() - 1]);
    }
    [left, right]
}

/// Puts `text` in backticks, which it therefore cannot contain.
fn quote_text(text: &str) -> String {
    let text = escape_invisible(text.trim_matches(' ')).replace('`', "'");
    match text.char_indices().nth(MAX_QUOTED_CHARS) {
        Some((end, _)) => format!("`{}…`", &text[..end]),
        None if text.is_empty() => "the empty string".into(),
        None => format!("`{text}`"),
    }
}

#[cfg(test)]
mod tests {
    use super::describe_changes;

    #[test]
    fn settings_are_named_by_their_titles_and_steps_by_their_numbers() {
        let before = "step = [{ tool = 'bteq' }, { tool = 'bteq', statement_independence = true }]";
        let after = "step = [{ tool = 'bteq', pack = 1000, mode = 'ansi' }, { tool = 'bteq' }, { tool = 'bteq' }]";
        assert_eq!(
            describe_changes([before, after]),
            "In step 1, set Pack to 1,000 and set Session mode to ANSI. In step 2, turn Statement independence off. \
             Add a step with BTEQ."
        );
        assert_eq!(describe_changes([before, before]), "");
    }

    #[test]
    fn a_script_change_quotes_only_the_words_that_differ() {
        let build_scenario = |script: &str| format!("[[step]]\ntool = 'psql'\nscript = '''\n{script}'''");
        let before = build_scenario("BEGIN;\nSELECT a FROM t JOIN u USING (a);\nCOMMIT;\nSELECT 1;\n");
        let after = build_scenario("SET x = 1;\nBEGIN;\nSELECT a FROM t LEFT JOIN u USING (a);\nCOMMIT;\nSELECT 2;\n");
        assert_eq!(
            describe_changes([&before, &after]),
            "Insert `SET x = 1;` before line 1, add `LEFT` to line 2 and replace `1` with `2`."
        );
    }
}
