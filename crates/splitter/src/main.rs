//! Splits a wasm module by a coverage profile, so that a first result downloads little more than the code that it runs.
//!
//! | Output | Contents |
//! |---|---|
//! | `NAME_bg.wasm`, the *shell* | The imports, exports, memory, tables, globals and mutable data |
//! | `NAME.0.wasm`, the *core* chunk | The functions that most scenarios run |
//! | `NAME.1.wasm` and so on | The other functions, grouped by the scenarios that run them |
//! | `NAME.all.wasm`, the *complete* chunk | Every function, which replaces the others once it is downloaded |
//!
//! A chunk imports the shell's state. Instantiating it stores its functions in their *slots* of the function table, and
//! writes the read-only data that they can reach. A call that leaves a chunk goes through the table, and first has
//! `static/linker.js` load the callee's chunk if the slot is null. So the profile affects only sizes, never behaviour.
//!
//! binaryen's `wasm-split` leaves all data in the primary module, and its npm package does not include it.

mod emit;
mod instrument;
mod module;
mod order;
mod partition;
mod relocations;

use std::fs;

use anyhow::{Context, Result, bail};

use crate::emit::Layout;
use crate::module::Module;
use crate::relocations::DataGraph;

const USAGE: &str = "Usage: dryload-splitter instrument MODULE OUTPUT
       dryload-splitter split MODULE LINKED_MODULE PROFILE OUTPUT_PREFIX

MODULE is the output of wasm-bindgen --no-demangle, and LINKED_MODULE its input, linked with --emit-relocs.
PROFILE has a line for each scenario, with the code section indexes of the functions that it ran.
PROFILE.chunks gets the same lines, with the indexes of their chunks.";

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match Vec::from_iter(arguments.iter().map(String::as_str))[..] {
        ["instrument", module_path, output_path] => {
            write_file(output_path, &instrument::instrument_module(&read_file(module_path)?)?)
        }
        ["split", module_path, linked_path, profile_path, output_prefix] => {
            let profile = String::from_utf8(read_file(profile_path)?)?;
            let usage = split_module(&read_file(module_path)?, &read_file(linked_path)?, &profile, output_prefix)?;
            write_file(&format!("{profile_path}.chunks"), usage.as_bytes())
        }
        _ => bail!(USAGE),
    }
}

/// Returns a line for each scenario of `profile`, with the indexes of the chunks that it needs.
fn split_module(bytes: &[u8], linked_bytes: &[u8], profile: &str, output_prefix: &str) -> Result<String> {
    let module = Module::parse(bytes)?;
    let data_graph = DataGraph::build(&module, linked_bytes)?;
    let chunks = partition::partition_functions(&module, &data_graph, profile)?;
    let layout = Layout::new(&module, &data_graph, &chunks);
    write_file(&format!("{output_prefix}_bg.wasm"), &layout.emit_shell()?)?;
    write_file(&format!("{output_prefix}.all.wasm"), &layout.emit_complete_chunk()?)?;
    for index in 0..chunks.len() {
        write_file(&format!("{output_prefix}.{index}.wasm"), &layout.emit_chunk(index)?)?;
    }
    partition::format_chunk_usage(&module, profile, &chunks)
}

fn read_file(path: &str) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read {path}"))
}

fn write_file(path: &str, bytes: &[u8]) -> Result<()> {
    fs::write(path, bytes).with_context(|| format!("cannot write {path}"))
}
