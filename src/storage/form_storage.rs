//! The unfinished lesson forms of this tab, one for each scenario title.
//!
//! The dialog must be closed to change the scenario, so a form has to outlast its component.

use std::cell::RefCell;
use std::collections::BTreeMap;

use dryload_scenario::redact_for_storage;

use crate::grammar::GRAMMAR;
use crate::storage::{StorageArea, keys};

pub type FormFields = BTreeMap<String, String>;

thread_local! {
    /// The fields as they were typed. `sessionStorage` has them redacted, and is read only after a reload.
    static FORMS: RefCell<BTreeMap<String, FormFields>> = RefCell::default();
}

fn build_key(scenario_title: &str) -> String {
    format!("{}.{scenario_title}", keys::AUTHOR_FORM)
}

pub fn load_form(scenario_title: &str) -> Option<FormFields> {
    FORMS.with_borrow(|forms| forms.get(scenario_title).cloned()).or_else(|| {
        let json = StorageArea::Session.get(&build_key(scenario_title));
        serde_json::from_str(&json.or_else(|| StorageArea::Session.get(keys::AUTHOR_FORM))?).ok()
    })
}

/// `None` removes the form.
pub fn save_form(scenario_title: &str, fields: Option<FormFields>) {
    let redact_field = |(field, text): (&String, &String)| (field.clone(), redact_for_storage(GRAMMAR, text));
    let redacted = fields.as_ref().map(|fields| FormFields::from_iter(fields.iter().map(redact_field)));
    let json = redacted.and_then(|fields| serde_json::to_string(&fields).ok());
    StorageArea::Session.set(&build_key(scenario_title), json.as_deref());
    StorageArea::Session.set(keys::AUTHOR_FORM, None);
    FORMS.with_borrow_mut(|forms| match fields {
        Some(fields) => forms.insert(scenario_title.into(), fields),
        None => forms.remove(scenario_title),
    });
}
