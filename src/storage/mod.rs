//! Web Storage, which may be full or blocked.
//!
//! [`StorageArea`] is best effort. The user's work goes through [`save`], which holds a rejected value in memory and reports
//! it, so that the page can warn before it is lost.

pub mod course_storage;
pub mod draft_storage;
pub mod form_storage;
pub mod keys;
#[cfg(test)]
mod mock;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

#[cfg(test)]
use mock::{Storage, window};
use yew::Callback;
#[cfg(not(test))]
use {gloo::utils::window, web_sys::Storage};

#[derive(Debug, Clone, Copy)]
pub enum StorageArea {
    /// `sessionStorage`: it lasts as long as the tab, reloads included.
    Session,
    /// `localStorage`: all tabs share it.
    Local,
}

impl StorageArea {
    fn open(self) -> Option<Storage> {
        match self {
            Self::Session => window().session_storage().ok()?,
            Self::Local => window().local_storage().ok()?,
        }
    }

    pub fn get(self, key: &str) -> Option<String> {
        self.open()?.get_item(key).ok()?
    }

    /// `None` removes the key. Returns whether the browser allowed it.
    pub fn set(self, key: &str, text: Option<&str>) -> bool {
        self.open().is_some_and(|storage| {
            text.map_or_else(|| storage.remove_item(key), |text| storage.set_item(key, text)).is_ok()
        })
    }
}

/// A value that `localStorage` rejected.
struct UnsavedValue {
    text: String,
    /// The stored value that `text` was to replace.
    replaced_text: Option<String>,
}

impl UnsavedValue {
    /// Whether another tab has written `key` since.
    fn is_superseded(&self, key: &str) -> bool {
        StorageArea::Local.get(key) != self.replaced_text
    }
}

thread_local! {
    static UNSAVED_VALUES: RefCell<BTreeMap<String, UnsavedValue>> = RefCell::default();
    static STATUS_LISTENER: RefCell<Callback<bool>> = RefCell::default();
}

/// Reads `key` from `localStorage`, or its newer value that [`save`] could not write.
pub fn load(key: &str) -> Option<String> {
    let unsaved_text = UNSAVED_VALUES.with_borrow(|values| {
        values.get(key).filter(|value| !value.is_superseded(key)).map(|value| value.text.clone())
    });
    unsaved_text.or_else(|| StorageArea::Local.get(key))
}

/// Writes `text` to `localStorage`; `None` removes `key`. Returns false if `text` is held only in memory.
pub fn save(key: &str, text: Option<&str>) -> bool {
    let is_saved = StorageArea::Local.set(key, text);
    match text.filter(|_| !is_saved) {
        Some(text) => {
            let value = UnsavedValue { text: text.to_owned(), replaced_text: StorageArea::Local.get(key) };
            UNSAVED_VALUES.with_borrow_mut(|values| values.insert(key.to_owned(), value));
            // The page retries as it closes, when it can no longer download the code for that. This call loads it.
            retry_unsaved_values();
        }
        None => discard_unsaved_value(key),
    }
    is_saved
}

pub fn discard_unsaved_value(key: &str) {
    UNSAVED_VALUES.with_borrow_mut(|values| values.remove(key));
    report_status();
}

/// Tries again to write each rejected value. Returns whether none remains.
pub fn retry_unsaved_values() -> bool {
    UNSAVED_VALUES.with_borrow_mut(|values| {
        values.retain(|key, value| value.is_superseded(key) || !StorageArea::Local.set(key, Some(&value.text)))
    });
    report_status();
    UNSAVED_VALUES.with_borrow(BTreeMap::is_empty)
}

/// The keys that [`load`] has a value for.
pub fn list_keys() -> BTreeSet<String> {
    let mut keys: BTreeSet<String> = UNSAVED_VALUES.with_borrow(|values| values.keys().cloned().collect());
    if let Some(storage) = StorageArea::Local.open() {
        keys.extend((0..storage.length().unwrap_or(0)).filter_map(|index| storage.key(index).ok()?));
    }
    keys
}

/// `listener` receives whether any value is unsaved: now, and after each write.
pub fn set_status_listener(listener: Callback<bool>) {
    STATUS_LISTENER.set(listener);
    report_status();
}

fn report_status() {
    let has_unsaved_values = !UNSAVED_VALUES.with_borrow(BTreeMap::is_empty);
    STATUS_LISTENER.with_borrow(Callback::clone).emit(has_unsaved_values);
}
