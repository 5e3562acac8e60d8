//! Events and state whose types only their loader knows.
//!
//! The trace stores both without interpreting them, so the core has no field for any one loader, and no loader has to
//! parse its own log text to learn what happened.

use std::any::Any;
use std::fmt::{Debug, Display};

use super::Trace;

/// Something that only one loader does. `Display` gives its log text, whose first line also labels the timeline.
pub trait LoaderEvent: Any + Debug + Display {}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct LoaderEventId(u32);

/// At most one value of each type.
#[derive(Debug, Default)]
pub struct LoaderStates(Vec<Box<dyn Any>>);

impl LoaderStates {
    pub fn get<T: Any>(&self) -> Option<&T> {
        self.0.iter().find_map(|state| state.downcast_ref())
    }

    pub fn get_or_default<T: Any + Default>(&mut self) -> &mut T {
        if self.get::<T>().is_none() {
            self.0.push(Box::new(T::default()));
        }
        self.0.iter_mut().find_map(|state| state.downcast_mut()).expect("a state of this type was just added")
    }
}

impl Trace {
    pub(crate) fn add_loader_event(&mut self, event: impl LoaderEvent) -> LoaderEventId {
        self.loader_events.push(Box::new(event));
        LoaderEventId(self.loader_events.len() as u32 - 1)
    }

    pub(crate) fn get_loader_event(&self, id: LoaderEventId) -> &dyn LoaderEvent {
        &*self.loader_events[id.0 as usize]
    }

    /// The last loader event of the run, if it has type `E`.
    pub(crate) fn get_last_loader_event<E: LoaderEvent>(&self) -> Option<&E> {
        let event: &dyn Any = &**self.loader_events.last()?;
        event.downcast_ref()
    }
}
