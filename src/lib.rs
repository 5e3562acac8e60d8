//! The page: a Yew application that edits a scenario and shows what the worker computes from it. It links no engine.

mod analysis;
mod app;
mod browser;
mod components;
mod confirmation;
mod descriptors;
mod dialogs;
mod editor;
mod fixes;
mod grammar;
mod header;
mod lessons;
mod migration;
mod results;
mod script_editor;
mod state;
mod storage;
mod worker;
mod workspace;

use js_sys::Function;
use wasm_bindgen::prelude::wasm_bindgen;
use web_sys::Element;

/// Renders into `root`, which need not be in the document yet. `descriptors` is the JSON that the build generates.
/// Each function returns a new worker.
#[wasm_bindgen]
pub fn start_page(root: Element, descriptors: &str, spawn_engine: Function, spawn_console: Function) {
    descriptors::load_descriptors(descriptors);
    let client = worker::WorkerClient::new(spawn_engine);
    let console = worker::Console::new(worker::WorkerClient::new(spawn_console), client.clone());
    yew::Renderer::<app::App>::with_root_and_props(root, app::Props { client, console }).render();
}
