//! An in-memory Web Storage for native tests. Each test has its own, since each runs in its own thread.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::convert::Infallible;
use std::rc::Rc;

type Result<T> = std::result::Result<T, Infallible>;

#[derive(Clone, Default)]
pub struct Window {
    session: Storage,
    local: Storage,
}

pub fn window() -> Window {
    thread_local! {
        static WINDOW: Window = Window::default();
    }
    WINDOW.with(Window::clone)
}

impl Window {
    pub fn session_storage(self) -> Result<Option<Storage>> {
        Ok(Some(self.session))
    }

    pub fn local_storage(self) -> Result<Option<Storage>> {
        Ok(Some(self.local))
    }
}

#[derive(Clone, Default)]
pub struct Storage(Rc<RefCell<BTreeMap<String, String>>>);

impl Storage {
    pub fn get_item(&self, key: &str) -> Result<Option<String>> {
        Ok(self.0.borrow().get(key).cloned())
    }

    pub fn set_item(&self, key: &str, text: &str) -> Result<()> {
        self.0.borrow_mut().insert(key.into(), text.into());
        Ok(())
    }

    pub fn remove_item(&self, key: &str) -> Result<()> {
        self.0.borrow_mut().remove(key);
        Ok(())
    }

    pub fn length(&self) -> Result<u32> {
        Ok(self.0.borrow().len() as u32)
    }

    pub fn key(&self, index: u32) -> Result<Option<String>> {
        Ok(self.0.borrow().keys().nth(index as usize).cloned())
    }
}
