//! The value of an attribute or a job variable.

use std::collections::BTreeMap;

use super::Location;

/// By the lower-case name of each attribute.
pub type AttributeMap = BTreeMap<String, Value>;

#[derive(Debug, Clone, Default)]
pub struct Value {
    /// The elements of an array, or one scalar. Empty if the value is only a variable that is not assigned.
    pub items: Vec<String>,
    /// The variables in it that are not assigned. They are an error only if the job depends on the value.
    pub missing_variables: Vec<(String, Location)>,
}

impl Value {
    pub(super) fn from_text(text: impl Into<String>) -> Self {
        Self { items: vec![text.into()], missing_variables: Vec::new() }
    }

    pub fn is_assigned(&self) -> bool {
        !self.items.is_empty()
    }

    /// The scalar, or the first element of an array.
    pub fn get_text(&self) -> &str {
        self.items.first().map_or("", String::as_str)
    }

    /// An estimate of the memory that it takes.
    pub(super) fn count_bytes(&self) -> usize {
        let names = self.missing_variables.iter().map(|(name, _)| name);
        self.items.iter().chain(names).map(|text| size_of::<String>() + text.len()).sum()
    }
}
