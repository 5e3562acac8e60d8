//! Encodes the shell and the chunks. All use the input's indexes for types, tables, memories and globals.

use std::borrow::Cow;
use std::collections::BTreeMap;

use anyhow::Result;
use fixedbitset::FixedBitSet;
use wasm_encoder::reencode::{Reencode, RoundtripReencoder};
use wasm_encoder::{
    BlockType, CodeSection, ConstExpr, CustomSection, DataSection, ElementSection, Elements, EntityType, ExportKind,
    ExportSection, Function, FunctionSection, GlobalSection, ImportSection, InstructionSink, MemorySection,
    TableSection, TableType, TypeSection, ValType,
};
use wasmparser::ExternalKind;

use crate::module::{FUNCTION_TABLE, Module};
use crate::order::order_by_similarity;
use crate::relocations::DataGraph;

const CORE: usize = 0;
/// The first two functions of a chunk: the imported `load_slot(slot)`, and `ensure_slot(slot) -> slot`.
const LOAD_SLOT: u32 = 0;
const ENSURE_SLOT: u32 = 1;
/// A data segment includes a gap of up to this size, since a new segment's header would cost more.
const MAX_DATA_GAP: usize = 12;

pub struct Layout<'a> {
    module: &'a Module<'a>,
    data_graph: &'a DataGraph,
    chunks: &'a [Vec<usize>],
    /// Indexed by function. An import counts as part of the core, since its slot is never null either.
    chunk_indexes: Vec<usize>,
    /// The function in each slot.
    slot_functions: Vec<Option<usize>>,
    /// The slot of each function that is imported, exported, addressed or called from another chunk.
    function_slots: Vec<Option<usize>>,
    /// The symbols in the shell and in the core.
    resident_symbols: FixedBitSet,
}

impl<'a> Layout<'a> {
    pub fn new(module: &'a Module<'a>, data_graph: &'a DataGraph, chunks: &'a [Vec<usize>]) -> Self {
        let mut chunk_indexes = vec![CORE; module.functions.len()];
        for (chunk_index, chunk) in chunks.iter().enumerate() {
            chunk.iter().for_each(|&index| chunk_indexes[index] = chunk_index);
        }
        let mut needs_slot = Vec::from_iter((0..module.functions.len()).map(|index| module.is_import(index)));
        module.list_exported_functions().for_each(|index| needs_slot[index] = true);
        for (function, &chunk_index) in module.functions.iter().zip(&chunk_indexes) {
            for callee in function.calls.iter().filter_map(|call| call.callee) {
                needs_slot[callee] |= chunk_indexes[callee] != chunk_index;
            }
        }
        let mut slot_functions = vec![None; module.tables[FUNCTION_TABLE as usize].initial as usize];
        let mut function_slots = vec![None; module.functions.len()];
        for &(slot, index) in &module.table_entries {
            slot_functions[slot] = Some(index);
            function_slots[index] = Some(slot);
        }
        // In this order, the new slots of a chunk are one element segment.
        for index in (0..module.imports.len()).chain(chunks.iter().flatten().copied()) {
            if needs_slot[index] && function_slots[index].is_none() {
                function_slots[index] = Some(slot_functions.len());
                slot_functions.push(Some(index));
            }
        }
        let mut resident_symbols = data_graph.shell_symbols.clone();
        for &index in &chunks[CORE] {
            data_graph.add_reachable_symbols(index, &mut resident_symbols);
        }
        Self { module, data_graph, chunks, chunk_indexes, slot_functions, function_slots, resident_symbols }
    }

    /// Has the input's imports and exports, so that the glue script instantiates it unchanged.
    pub fn emit_shell(&self) -> Result<Vec<u8>> {
        let module = self.module;
        let mut imports = ImportSection::new();
        for import in &module.imports {
            imports.import(import.module, import.name, RoundtripReencoder.entity_type(import.ty)?);
        }
        let mut functions = FunctionSection::new();
        let mut code = CodeSection::new();
        let mut exports = ExportSection::new();
        for export in &module.exports {
            let mut index = export.index;
            if export.kind == ExternalKind::Func && !module.is_import(index as usize) {
                index = imports.len() + functions.len();
                functions.function(module.functions[export.index as usize].type_index);
                code.function(&self.build_trampoline(export.index as usize));
            }
            exports.export(export.name, RoundtripReencoder.export_kind(export.kind)?, index);
        }
        let mut tables = TableSection::new();
        let mut memories = MemorySection::new();
        let mut globals = GlobalSection::new();
        for (name, index, entity) in self.list_shared_entities()? {
            match entity {
                EntityType::Table(table) => {
                    tables.table(table);
                    exports.export(&name, ExportKind::Table, index)
                }
                EntityType::Memory(memory) => {
                    memories.memory(memory);
                    exports.export(&name, ExportKind::Memory, index)
                }
                _ => {
                    RoundtripReencoder.parse_global(&mut globals, module.globals[index as usize].clone())?;
                    exports.export(&name, ExportKind::Global, index)
                }
            };
        }
        // The shell has all data but that of the symbols that only functions reach.
        let mut addresses = FixedBitSet::with_capacity(module.memory_image.len());
        addresses.insert_range(..);
        addresses.difference_with(&self.list_addresses(0..self.data_graph.symbol_addresses.len()));
        addresses.union_with(&self.list_addresses(self.data_graph.shell_symbols.ones()));

        let mut output = wasm_encoder::Module::new();
        output.section(&self.encode_types(0..module.functions.len())?).section(&imports).section(&functions);
        output.section(&tables).section(&memories).section(&globals).section(&exports);
        output.section(&self.encode_elements(|index| module.is_import(index).then_some(index as u32)));
        output.section(&code).section(&self.encode_data(&addresses));
        Ok(output.finish())
    }

    /// The core also has the custom section `slots`: the chunk index of each slot, as a little-endian `u16`.
    pub fn emit_chunk(&self, chunk_index: usize) -> Result<Vec<u8>> {
        let functions = &self.chunks[chunk_index];
        let loaded_symbols = if chunk_index == CORE { &self.data_graph.shell_symbols } else { &self.resident_symbols };
        let mut output = self.encode_functions(&order_by_similarity(self.module, functions), loaded_symbols)?;
        if chunk_index == CORE {
            let mut data = Vec::new();
            for function in &self.slot_functions {
                data.extend(u16::try_from(function.map_or(CORE, |index| self.chunk_indexes[index]))?.to_le_bytes());
            }
            output.section(&CustomSection { name: "slots".into(), data: data.into() });
        }
        Ok(output.finish())
    }

    /// Its calls are those of the input, so it runs as fast.
    pub fn emit_complete_chunk(&self) -> Result<Vec<u8>> {
        let mut functions = Vec::from_iter(self.module.list_defined_functions());
        // Names group the instantiations of a generic. `order_by_similarity` would take quadratic time.
        functions.sort_by_key(|&index| self.module.functions[index].name);
        Ok(self.encode_functions(&functions, &self.data_graph.shell_symbols)?.finish())
    }

    fn is_complete(&self, function_count: usize) -> bool {
        function_count == self.module.list_defined_functions().len()
    }

    /// Includes the data that `functions` reach, except for `loaded_symbols`.
    fn encode_functions(&self, functions: &[usize], loaded_symbols: &FixedBitSet) -> Result<wasm_encoder::Module> {
        let mut types = self.encode_types(functions.iter().copied())?;
        let mut imports = ImportSection::new();
        let mut type_indexes = FunctionSection::new();
        let mut code = CodeSection::new();
        imports.import("linker", "load_slot", EntityType::Function(types.len()));
        types.ty().function([ValType::I32], []);
        type_indexes.function(types.len());
        types.ty().function([ValType::I32], [ValType::I32]);
        code.function(&build_ensure_slot());
        let mut globals = GlobalSection::new();
        for (name, index, entity) in self.list_shared_entities()? {
            // An imported stack pointer makes each call slower. The complete chunk is linked while the stack is empty and
            // never calls another chunk, so it can have its own.
            if matches!(entity, EntityType::Global(_)) && self.is_complete(functions.len()) {
                RoundtripReencoder.parse_global(&mut globals, self.module.globals[index as usize].clone())?;
            } else {
                imports.import("shell", &name, entity);
            }
        }
        let local_indexes = BTreeMap::from_iter(functions.iter().copied().zip(ENSURE_SLOT + 1..));
        let mut symbols = loaded_symbols.clone();
        for &index in functions {
            type_indexes.function(self.module.functions[index].type_index);
            code.raw(&self.rewrite_calls(index, &local_indexes));
            self.data_graph.add_reachable_symbols(index, &mut symbols);
        }
        let mut output = wasm_encoder::Module::new();
        output.section(&types).section(&imports).section(&type_indexes).section(&globals);
        output.section(&self.encode_elements(|index| local_indexes.get(&index).copied()));
        output.section(&code).section(&self.encode_data(&self.list_addresses(symbols.difference(loaded_symbols))));
        Ok(output)
    }

    /// Returns the body of the function at `index`, for the chunk whose functions are the keys of `local_indexes`.
    fn rewrite_calls(&self, index: usize, local_indexes: &BTreeMap<usize, u32>) -> Vec<u8> {
        let function = &self.module.functions[index];
        let mut body = Vec::new();
        let mut copied_size = 0;
        for call in &function.calls {
            body.extend(&function.body[copied_size..call.range.start]);
            copied_size = call.range.end;
            let mut instructions = InstructionSink::new(&mut body);
            match call.callee {
                None => {
                    if !self.is_complete(local_indexes.len()) {
                        instructions.call(ENSURE_SLOT);
                    }
                    copied_size = call.range.start;
                }
                Some(callee) if let Some(&local_index) = local_indexes.get(&callee) => {
                    instructions.call(local_index);
                }
                Some(callee) => self.encode_table_call(callee, &mut instructions),
            }
        }
        body.extend(&function.body[copied_size..]);
        body
    }

    fn encode_table_call(&self, callee: usize, instructions: &mut InstructionSink<'_>) {
        instructions.i32_const(self.function_slots[callee].expect("`new` gave the callee a slot") as i32);
        if self.chunk_indexes[callee] != CORE {
            instructions.call(ENSURE_SLOT);
        }
        instructions.call_indirect(FUNCTION_TABLE, self.module.functions[callee].type_index);
    }

    /// Forwards to the exported function at `index`, in the core or in the complete chunk.
    fn build_trampoline(&self, index: usize) -> Function {
        let parameter_count = self.module.types[self.module.functions[index].type_index as usize].params().len();
        let mut trampoline = Function::new([]);
        let mut instructions = trampoline.instructions();
        for parameter in 0..parameter_count {
            instructions.local_get(parameter as u32);
        }
        self.encode_table_call(index, &mut instructions);
        instructions.end();
        trampoline
    }

    /// The name, index and type of each table, memory and global, which the shell exports and each chunk imports.
    fn list_shared_entities(&self) -> Result<Vec<(String, u32, EntityType)>> {
        let mut entities = vec![("memory0".into(), 0, RoundtripReencoder.memory_type(self.module.memories[0])?.into())];
        for (index, table) in (0..).zip(&self.module.tables) {
            let mut table = RoundtripReencoder.table_type(*table)?;
            if index == FUNCTION_TABLE {
                let slot_count = self.slot_functions.len() as u64;
                table = TableType { minimum: slot_count, maximum: Some(slot_count), ..table };
            }
            entities.push((format!("table{index}"), index, table.into()));
        }
        for (index, global) in (0..).zip(&self.module.globals) {
            entities.push((format!("global{index}"), index, RoundtripReencoder.global_type(global.ty)?.into()));
        }
        Ok(entities)
    }

    /// A type that `functions` do not use becomes an empty one, which retains the indexes and compresses well.
    fn encode_types(&self, functions: impl Iterator<Item = usize>) -> Result<TypeSection> {
        let mut is_used = vec![false; self.module.types.len()];
        for function in functions.map(|index| &self.module.functions[index]) {
            let callees = function.calls.iter().filter_map(|call| call.callee);
            let callee_types = callees.map(|callee| &self.module.functions[callee].type_index);
            for &type_index in callee_types.chain(&function.used_types).chain([&function.type_index]) {
                is_used[type_index as usize] = true;
            }
        }
        let mut types = TypeSection::new();
        for (function_type, is_used) in self.module.types.iter().zip(is_used) {
            if is_used {
                types.ty().func_type(&RoundtripReencoder.func_type(function_type.clone())?);
            } else {
                types.ty().function([], []);
            }
        }
        Ok(types)
    }

    /// Fills the slots of the functions for which `get_local_index` has a value.
    fn encode_elements(&self, get_local_index: impl Fn(usize) -> Option<u32>) -> ElementSection {
        let local_indexes = Vec::from_iter(self.slot_functions.iter().map(|index| index.and_then(&get_local_index)));
        let mut elements = ElementSection::new();
        let mut slot = 0;
        for run in local_indexes.chunk_by(|left, right| left.is_some() == right.is_some()) {
            if let Some(indexes) = run.iter().copied().collect::<Option<Vec<u32>>>() {
                elements.active(None, &ConstExpr::i32_const(slot), Elements::Functions(Cow::Owned(indexes)));
            }
            slot += run.len() as i32;
        }
        elements
    }

    fn list_addresses(&self, symbols: impl Iterator<Item = usize>) -> FixedBitSet {
        let mut addresses = FixedBitSet::new();
        addresses.extend(symbols.flat_map(|symbol| self.data_graph.symbol_addresses[symbol].clone()));
        addresses
    }

    /// Omits zeros at the ends of a segment, since memory starts as zeros.
    fn encode_data(&self, addresses: &FixedBitSet) -> DataSection {
        let image = &self.module.memory_image;
        let addresses =
            Vec::from_iter(addresses.ones().filter(|&address| image.get(address).is_some_and(|&byte| byte != 0)));
        let mut data = DataSection::new();
        for run in addresses.chunk_by(|left, right| right - left <= MAX_DATA_GAP) {
            let bytes = &image[run[0]..=run[run.len() - 1]];
            data.active(0, &ConstExpr::i32_const(run[0] as i32), bytes.iter().copied());
        }
        data
    }
}

fn build_ensure_slot() -> Function {
    let mut function = Function::new([]);
    let mut instructions = function.instructions();
    instructions.local_get(0).table_get(FUNCTION_TABLE).ref_is_null();
    instructions.if_(BlockType::Empty).local_get(0).call(LOAD_SLOT).end();
    instructions.local_get(0).end();
    function
}
