//! A load whose fields are derived from a table's definition, which is not known when its step is planned.

use std::fmt;
use std::rc::Rc;

use super::LoadSpec;
use crate::storage::Database;

type BindFunction = dyn Fn(&Database) -> Option<LoadSpec>;

#[derive(Clone)]
pub struct LateBinding {
    /// All that the function depends on, other than the database. Caches compare it in place of the function.
    description: Rc<str>,
    bind: Rc<BindFunction>,
}

impl LateBinding {
    /// `bind` returns `None` if the load fails before it opens its source.
    pub fn new(description: Rc<str>, bind: impl Fn(&Database) -> Option<LoadSpec> + 'static) -> Self {
        Self { description, bind: Rc::new(bind) }
    }
}

impl LoadSpec {
    /// Returns the load that this one stands for in `database`: itself, unless it has a late binding.
    pub(crate) fn complete(&self, database: &Database) -> Option<Self> {
        let Some(binding) = &self.late_binding else { return Some(self.clone()) };
        Some(Self { key: self.key.clone(), source: self.source.clone(), ..(binding.bind)(database)? })
    }
}

impl PartialEq for LateBinding {
    fn eq(&self, other: &Self) -> bool {
        self.description == other.description
    }
}

impl fmt::Debug for LateBinding {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.description)
    }
}
