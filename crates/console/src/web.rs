//! The WebAssembly interface that the console's worker calls. See `static/console.js`.

use std::ops::ControlFlow;

use wasm_bindgen::prelude::wasm_bindgen;

use crate::Console;

#[wasm_bindgen]
pub struct Database(Console);

fn format_error(error: Box<dyn std::error::Error>) -> String {
    error.to_string()
}

#[wasm_bindgen]
impl Database {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Result<Self, String> {
        Console::new().map(Self).map_err(format_error)
    }

    pub fn load(&mut self, table_dumps: &[u8]) -> Result<(), String> {
        self.0.load(table_dumps).map_err(format_error)
    }

    /// Returns a JSON array of the column names, then up to `max_rows` rows.
    pub fn query(&self, sql: &str, max_rows: usize) -> Result<String, String> {
        let mut rows = Vec::new();
        let collect_row = |row| {
            rows.push(row);
            Ok(if rows.len() > max_rows { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        };
        self.0.query(sql, collect_row).and_then(|()| Ok(serde_json::to_string(&rows)?)).map_err(format_error)
    }

    pub fn file(&mut self) -> Result<Vec<u8>, String> {
        self.0.serialize_database().map_err(format_error)
    }
}
