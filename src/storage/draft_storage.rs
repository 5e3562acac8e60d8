//! Private drafts, which stay in this browser's storage under a random name until the user deletes them.
//!
//! `localStorage` has the copy that outlives the tab, and `sessionStorage` the one that this tab shows after a reload.
//! A tab never replaces a version that it has not seen: it forks the draft to a new name instead.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use dryload_scenario::redact_for_storage;

use crate::grammar::{GRAMMAR, assume_valid};
use crate::storage::{self, StorageArea, keys};

/// The version of a draft that this page last loaded or saved.
#[derive(Clone)]
struct BaseVersion {
    /// Differs from the draft's name in the page's state after a fork.
    stored_name: Rc<str>,
    /// `None` if it is unknown which stored version the draft derives from.
    text: Option<String>,
}

thread_local! {
    static BASE_VERSIONS: RefCell<BTreeMap<Rc<str>, BaseVersion>> = RefCell::default();
}

fn build_key(name: &str) -> String {
    format!("{}{name}", keys::DRAFT_PREFIX)
}

fn build_unsaved_key(name: &str) -> String {
    format!("{}{name}", keys::UNSAVED_DRAFT_PREFIX)
}

pub fn generate_draft_name() -> Rc<str> {
    format!("{:x}{:05x}", js_sys::Date::now() as u64, (js_sys::Math::random() * 1e6) as u32).into()
}

/// Reads a draft without opening it.
pub fn read_draft(name: &str) -> Option<String> {
    storage::load(&build_key(name))
}

/// Reads a draft in order to edit it.
pub fn load_draft(name: &str) -> Option<String> {
    let text = StorageArea::Session.get(&build_key(name)).or_else(|| read_draft(name))?;
    assume_valid(&text);
    let is_unsaved = StorageArea::Session.get(&build_unsaved_key(name)).is_some();
    let base = BaseVersion { stored_name: name.into(), text: (!is_unsaved).then(|| text.clone()) };
    BASE_VERSIONS.with_borrow_mut(|versions| versions.insert(name.into(), base));
    Some(text)
}

/// The name under which the draft `name` is stored.
pub fn get_stored_name(name: &Rc<str>) -> Rc<str> {
    BASE_VERSIONS.with_borrow(|versions| versions.get(name).map_or(name, |base| &base.stored_name).clone())
}

/// Stores `text` without its credentials.
///
/// Returns true if `text` is an edit that conflicts with another tab's, and so was saved under a new name.
pub fn save_draft(name: &Rc<str>, text: &str) -> bool {
    let text = &*redact_for_storage(GRAMMAR, text);
    let base_text = BASE_VERSIONS.with_borrow(|versions| versions.get(name)?.text.clone());
    let mut stored_name = get_stored_name(name);
    let has_conflict = read_draft(&stored_name).is_some_and(|stored| stored != text && Some(stored) != base_text);
    if has_conflict {
        if base_text.as_deref() == Some(text) {
            return false;
        }
        let key = build_key(&stored_name);
        StorageArea::Session.set(&key, None);
        storage::discard_unsaved_value(&key);
        stored_name = generate_draft_name();
    }
    let key = build_key(&stored_name);
    let is_saved = storage::save(&key, Some(text));
    // An outdated copy in `sessionStorage` would hide the newer one in `localStorage`.
    if !StorageArea::Session.set(&key, Some(text)) && is_saved {
        StorageArea::Session.set(&key, None);
    }
    StorageArea::Session.set(&build_unsaved_key(&stored_name), (!is_saved).then_some(""));
    if is_saved {
        update_order(&stored_name, true);
    }
    let base = BaseVersion { stored_name, text: Some(text.to_owned()) };
    BASE_VERSIONS.with_borrow_mut(|versions| versions.insert(name.clone(), base));
    has_conflict && base_text.is_some()
}

pub fn delete_draft(name: &str) {
    let key = build_key(name);
    StorageArea::Session.set(&key, None);
    storage::save(&key, None);
    update_order(name, false);
    storage::retry_unsaved_values();
}

/// The names of all drafts, most recently used first. Those that could not be saved come before all others.
pub fn list_drafts() -> Vec<String> {
    let order = StorageArea::Local.get(keys::DRAFT_ORDER).unwrap_or_default();
    let ranks: BTreeMap<&str, usize> = order.split_whitespace().zip(0..).collect();
    let keys = storage::list_keys();
    let mut names: Vec<String> =
        keys.iter().filter_map(|key| key.strip_prefix(keys::DRAFT_PREFIX)).map(str::to_owned).collect();
    names.sort_by_key(|name| ranks.get(name.as_str()));
    names
}

/// Moves `name` to the front of the order if `is_stored`, and else removes it.
fn update_order(name: &str, is_stored: bool) {
    let order = StorageArea::Local.get(keys::DRAFT_ORDER).unwrap_or_default();
    let other_names = order.split_whitespace().filter(|other| *other != name);
    let names: Vec<&str> = is_stored.then_some(name).into_iter().chain(other_names).collect();
    StorageArea::Local.set(keys::DRAFT_ORDER, Some(&names.join(" ")));
}
