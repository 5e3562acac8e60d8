//! The wasm modules that few loads need, and that are therefore fetched on first use.
//!
//! The engine is synchronous, so it cannot wait for a download. A call into a module that is not loaded fails and marks
//! the module as missing. The worker then discards that result, loads the module and handles the request again.

use std::cell::{Cell, RefCell};

use wasm_bindgen::JsValue;
use wasm_bindgen::prelude::wasm_bindgen;

#[wasm_bindgen]
extern "C" {
    /// The functions that one module exports.
    #[derive(Clone)]
    type Exports;

    /// Defined by `static/boot.js`.
    #[wasm_bindgen(catch, js_name = loadModule)]
    async fn load_exports(name: &str) -> Result<Exports, JsValue>;

    #[wasm_bindgen(method, catch)]
    fn read_sheet(this: &Exports, file: &[u8], sheet_name: Option<String>, max_bytes: usize)
    -> Result<String, JsValue>;

    #[wasm_bindgen(method)]
    fn guess_encoding(this: &Exports, sample: &[u8]) -> String;

    #[wasm_bindgen(method)]
    fn read_zone(this: &Exports, name: &str) -> Option<Vec<u8>>;
}

#[derive(Clone, Copy)]
pub enum Module {
    Charset,
    Workbook,
    Zones,
}

thread_local! {
    /// Indexed by [`Module`].
    static LOADED_MODULES: RefCell<[Option<Exports>; 3]> = const { RefCell::new([const { None }; 3]) };
    static MISSING_MODULE: Cell<Option<Module>> = const { Cell::new(None) };
}

impl Module {
    /// The error is a message for the user.
    pub async fn load(self) -> Result<(), String> {
        let (name, description) = match self {
            Self::Charset => ("charset", "The detector for encodings"),
            Self::Workbook => ("workbook", "The reader for workbooks"),
            Self::Zones => ("zones", "The time zone data"),
        };
        let exports = load_exports(name)
            .await
            .map_err(|_| format!("{description} could not be downloaded. Check the connection, and run again."))?;
        self.set_exports(Some(exports));
        Ok(())
    }

    fn set_exports(self, exports: Option<Exports>) {
        LOADED_MODULES.with_borrow_mut(|modules| modules[self as usize] = exports);
    }

    /// Marks the module as missing if it is not loaded.
    fn request_exports(self) -> Option<Exports> {
        let exports = LOADED_MODULES.with_borrow(|modules| modules[self as usize].clone());
        if exports.is_none() {
            MISSING_MODULE.set(Some(self));
        }
        exports
    }
}

/// Makes the engine call the modules.
pub fn install_providers() {
    dryload_analysis::set_encoding_guesser(|sample| {
        Module::Charset.request_exports().map_or_default(|exports| exports.guess_encoding(sample))
    });
    dryload_engine::source::set_sheet_reader(read_sheet);
    dryload_engine::types::set_zone_provider(|name| Module::Zones.request_exports()?.read_zone(name));
}

/// Returns a module that the engine has called in vain since the last call of this function.
pub fn take_missing_module() -> Option<Module> {
    MISSING_MODULE.take()
}

fn read_sheet(file: &[u8], sheet_name: Option<String>, max_bytes: usize) -> Result<String, String> {
    let exports = Module::Workbook.request_exports().ok_or("The reader for workbooks is not loaded.")?;
    exports.read_sheet(file, sheet_name, max_bytes).map_err(|error| {
        // The module's own errors are strings. Anything else is a trap, after which its instance is unusable.
        error.as_string().unwrap_or_else(|| {
            Module::Workbook.set_exports(None);
            "The workbook is damaged, or too large for the browser's memory. Save it as CSV.".into()
        })
    })
}
