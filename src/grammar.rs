//! The page's [`Grammar`], which lets redaction stay synchronous although only the worker can parse SQL and scripts.
//!
//! Code that parses loses only its known credentials, and other code loses every value that could be one. The page caches
//! the worker's result for each piece of code. On a cache miss it treats the code as invalid, which is safe, and queues a
//! check. When the result arrives, the state writes its storage and its URL again from the unredacted text in memory.
//! Most code is unchanged by either redaction, and never needs the result.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use dryload_scenario::settings::Setting;
use dryload_scenario::{Grammar, extract_sql_and_scripts, parse_document};
use yew::Callback;

use crate::descriptors::get_descriptors;

pub const GRAMMAR: &dyn Grammar = &CachedGrammar;

struct CachedGrammar;

/// A scenario's key, and the SQL or the script under it.
type Code = (String, String);

#[derive(Clone, Copy, PartialEq)]
enum Syntax {
    Valid,
    Invalid,
    /// Treated as valid until it has been checked.
    AssumedValid,
}

thread_local! {
    static RESULTS: RefCell<BTreeMap<u64, Syntax>> = RefCell::default();
    static UNCHECKED_CODE: RefCell<BTreeMap<u64, Code>> = RefCell::default();
    static MISS_LISTENER: RefCell<Callback<()>> = RefCell::default();
}

fn hash_code(key: &str, code: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    (key.ends_with("script"), code).hash(&mut hasher);
    hasher.finish()
}

/// Queues a check unless the worker has already made one.
fn look_up_syntax(key: &str, code: &str) -> Option<Syntax> {
    let hash = hash_code(key, code);
    let syntax = RESULTS.with_borrow(|results| results.get(&hash).copied());
    if syntax.is_none_or(|syntax| syntax == Syntax::AssumedValid) {
        UNCHECKED_CODE.with_borrow_mut(|unchecked| unchecked.insert(hash, (key.into(), code.into())));
        MISS_LISTENER.with_borrow(Callback::clone).emit(());
    }
    syntax
}

impl Grammar for CachedGrammar {
    fn get_top_level_settings(&self) -> &[Setting] {
        &get_descriptors().top_level_settings
    }

    fn list_loader_settings(&self) -> Vec<&[Setting]> {
        get_descriptors().loaders.iter().map(|loader| loader.settings.as_slice()).collect()
    }

    fn is_valid_code(&self, key: &str, code: &str) -> bool {
        look_up_syntax(key, code).is_some_and(|syntax| syntax != Syntax::Invalid)
    }
}

/// The code in a scenario, in a course's lessons, or in a console query, which is any `text` that is not TOML.
fn list_code(text: &str) -> Vec<Code> {
    let Ok(keys) = parse_document(text) else { return vec![("sql".into(), text.into())] };
    let lessons = keys["course"].as_array().into_iter().flatten().filter_map(|lesson| lesson.as_str());
    lessons.chain([text]).flat_map(extract_sql_and_scripts).map(|(path, code)| (path.to_string(), code)).collect()
}

/// Treats the code in `text` as valid until it has been checked.
///
/// This is safe if `text` comes from storage, and so has been redacted before, or if the worker has just parsed it.
pub fn assume_valid(text: &str) {
    for (key, code) in list_code(text) {
        RESULTS.with_borrow_mut(|results| _ = results.entry(hash_code(&key, &code)).or_insert(Syntax::AssumedValid));
    }
}

/// Whether `text` is known to have a syntax error. This queues a check of any code whose result is not cached.
pub fn has_syntax_error(text: &str) -> bool {
    let results = Vec::from_iter(list_code(text).iter().map(|(key, code)| look_up_syntax(key, code)));
    parse_document(text).is_err() || results.contains(&Some(Syntax::Invalid))
}

/// `listener` is called after each cache miss, possibly while the state is being reduced or rendered.
pub fn set_miss_listener(listener: Callback<()>) {
    MISS_LISTENER.set(listener);
}

pub fn list_unchecked_code() -> Vec<Code> {
    UNCHECKED_CODE.with_borrow(|unchecked| unchecked.values().cloned().collect())
}

/// `results` says for each entry of `checked_code` whether it parses.
pub fn store_syntax_results(checked_code: &[Code], results: &[bool]) {
    for ((key, code), is_valid) in checked_code.iter().zip(results) {
        let hash = hash_code(key, code);
        UNCHECKED_CODE.with_borrow_mut(|unchecked| unchecked.remove(&hash));
        RESULTS.with_borrow_mut(|cache| cache.insert(hash, if *is_valid { Syntax::Valid } else { Syntax::Invalid }));
    }
}
