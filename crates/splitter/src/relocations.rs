//! Finds the read-only data that each function can reach, from the linker's relocations.
//!
//! Code gets a static address only from a relocation in its own body, in data that it reaches, or from another function,
//! whose data is then loaded already. wasm-bindgen renumbers functions and drops the relocations, but it moves no data, so
//! the relocations are read from its input and matched to its output by function name.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use anyhow::{Context, Result, ensure};
use fixedbitset::FixedBitSet;
use wasmparser::{KnownCustom, Linking, Parser, Payload, RelocationEntry, SymbolInfo, TypeRef};

use crate::module::{Module, get_segment_addresses, read_function_names};

pub struct DataGraph {
    /// The position of each function in the linker's output, where those of one Rust module are adjacent.
    pub link_order: Vec<usize>,
    /// The symbols that the shell must contain, because mutable or anonymous data points to them.
    pub shell_symbols: FixedBitSet,
    /// Indexed by symbol. Empty unless the symbol is read-only data, which several chunks may write without harm.
    pub symbol_addresses: Vec<Range<usize>>,
    /// Indexed by symbol: the symbols that it points to.
    symbol_references: Vec<Vec<usize>>,
    /// Indexed by function: the symbols that its body names.
    function_references: Vec<Vec<usize>>,
}

impl DataGraph {
    pub fn build(module: &Module<'_>, linked_bytes: &[u8]) -> Result<Self> {
        let linked = LinkedModule::parse(linked_bytes)?;
        let read_only_addresses = linked.read_only_addresses.clone().context("the module has no `.rodata` segment")?;
        let keep_read_only = |addresses: &Range<usize>| {
            if read_only_addresses.contains(&addresses.start) { addresses.clone() } else { 0..0 }
        };
        let mut graph = Self {
            link_order: vec![0; module.functions.len()],
            shell_symbols: FixedBitSet::with_capacity(linked.symbol_addresses.len()),
            symbol_addresses: linked.symbol_addresses.iter().map(keep_read_only).collect(),
            symbol_references: vec![Vec::new(); linked.symbol_addresses.len()],
            function_references: vec![Vec::new(); module.functions.len()],
        };
        graph.add_data_references(&linked)?;
        graph.add_function_references(module, &linked)?;
        Ok(graph)
    }

    /// Adds to `symbols` those that `function_index` can reach. Returns the size of the new ones in bytes.
    pub fn add_reachable_symbols(&self, function_index: usize, symbols: &mut FixedBitSet) -> usize {
        self.add_closure(self.function_references[function_index].clone(), symbols)
    }

    fn add_closure(&self, mut stack: Vec<usize>, symbols: &mut FixedBitSet) -> usize {
        let mut byte_count = 0;
        while let Some(symbol) = stack.pop() {
            if !symbols.put(symbol) {
                byte_count += self.symbol_addresses[symbol].len();
                stack.extend(&self.symbol_references[symbol]);
            }
        }
        byte_count
    }

    fn add_data_references(&mut self, linked: &LinkedModule<'_>) -> Result<()> {
        let mut pointers = Vec::new();
        for relocation in &linked.data_relocations {
            let offset = relocation.offset as usize;
            let (offsets, addresses) = linked
                .segments
                .iter()
                .find(|(offsets, _)| offsets.contains(&offset))
                .with_context(|| format!("the data relocation at offset {offset} is in no segment"))?;
            pointers.push((addresses.start + offset - offsets.start, relocation.index as usize));
        }
        pointers.sort_unstable();
        let mut has_owner = FixedBitSet::with_capacity(pointers.len());
        for (references, addresses) in self.symbol_references.iter_mut().zip(&self.symbol_addresses) {
            let find_pointer = |address| pointers.partition_point(|pointer| pointer.0 < address);
            let indexes = find_pointer(addresses.start)..find_pointer(addresses.end);
            references.extend(pointers[indexes.clone()].iter().map(|pointer| pointer.1));
            has_owner.insert_range(indexes);
        }
        let mut shell_symbols = self.shell_symbols.clone();
        self.add_closure(has_owner.zeroes().map(|index| pointers[index].1).collect(), &mut shell_symbols);
        self.shell_symbols = shell_symbols;
        Ok(())
    }

    fn add_function_references(&mut self, module: &Module<'_>, linked: &LinkedModule<'_>) -> Result<()> {
        let mut indexes_by_name: HashMap<&str, Vec<usize>> = HashMap::new();
        for &(index, name) in linked.function_names.iter().filter(|(index, _)| *index >= linked.import_count) {
            indexes_by_name.entry(name).or_default().push(index - linked.import_count);
        }
        let name_count: usize = indexes_by_name.values().map(Vec::len).sum();
        ensure!(name_count == linked.body_ends.len(), "the linked module has functions without a name");
        let mut references = vec![Vec::new(); linked.body_ends.len()];
        for relocation in &linked.code_relocations {
            let body_index = linked.body_ends.partition_point(|&end| end <= relocation.offset as usize);
            references[body_index].push(relocation.index as usize);
        }
        // wasm-bindgen renames a few functions. Each may be any of those whose name it has removed.
        let names: HashSet<&str> = module.functions.iter().map(|function| function.name).collect();
        let removed_indexes = indexes_by_name.iter().filter(|(name, _)| !names.contains(*name));
        let mut removed_indexes = Vec::from_iter(removed_indexes.flat_map(|(_, indexes)| indexes).copied());
        removed_indexes.sort_unstable();
        for index in module.list_defined_functions() {
            for &body_index in indexes_by_name.get(module.functions[index].name).unwrap_or(&removed_indexes) {
                self.link_order[index] = body_index;
                self.function_references[index].extend(&references[body_index]);
            }
        }
        Ok(())
    }
}

/// The linker's output. An *offset* is relative to the contents of the code section or of the data section.
#[derive(Default)]
struct LinkedModule<'a> {
    import_count: usize,
    function_names: Vec<(usize, &'a str)>,
    /// The end offset of each function body.
    body_ends: Vec<usize>,
    /// The offsets and the addresses of each data segment.
    segments: Vec<(Range<usize>, Range<usize>)>,
    read_only_addresses: Option<Range<usize>>,
    /// Indexed by symbol. Empty unless the symbol is in a data segment.
    symbol_addresses: Vec<Range<usize>>,
    code_relocations: Vec<RelocationEntry>,
    data_relocations: Vec<RelocationEntry>,
}

impl<'a> LinkedModule<'a> {
    fn parse(bytes: &'a [u8]) -> Result<Self> {
        let mut linked = Self::default();
        let mut code_start = 0;
        for payload in Parser::new(0).parse_all(bytes) {
            match payload? {
                Payload::ImportSection(imports) => {
                    for import in imports.into_imports() {
                        linked.import_count += usize::from(matches!(import?.ty, TypeRef::Func(_)));
                    }
                }
                Payload::CodeSectionStart { unchecked_range, .. } => code_start = unchecked_range.start,
                Payload::CodeSectionEntry(body) => linked.body_ends.push((body.range().end - code_start) as usize),
                Payload::DataSection(segments) => {
                    let section_start = segments.range().start;
                    for segment in segments {
                        let segment = segment?;
                        let end = (segment.range.end - section_start) as usize;
                        linked.segments.push((end - segment.data.len()..end, get_segment_addresses(&segment)?));
                    }
                }
                Payload::CustomSection(section) => match (section.name(), section.as_known()) {
                    (_, KnownCustom::Name(names)) => linked.function_names = read_function_names(names)?,
                    (_, KnownCustom::Linking(subsections)) => {
                        subsections.into_iter().try_for_each(|subsection| linked.read_linking(subsection?))?;
                    }
                    ("reloc.CODE", KnownCustom::Reloc(section)) => {
                        linked.code_relocations = read_relocations(&section)?
                    }
                    ("reloc.DATA", KnownCustom::Reloc(section)) => {
                        linked.data_relocations = read_relocations(&section)?
                    }
                    _ => {}
                },
                _ => {}
            }
        }
        ensure!(!linked.code_relocations.is_empty(), "the linked module has no relocations; link with --emit-relocs");
        Ok(linked)
    }

    fn read_linking(&mut self, subsection: Linking<'_>) -> Result<()> {
        match subsection {
            Linking::SegmentInfo(infos) => {
                for (info, (_, addresses)) in infos.into_iter().zip(&self.segments) {
                    if info?.name == ".rodata" {
                        self.read_only_addresses = Some(addresses.clone());
                    }
                }
            }
            Linking::SymbolTable(symbols) => {
                for symbol in symbols {
                    let mut addresses = 0..0;
                    // `.bss` has symbols, but no segment.
                    if let SymbolInfo::Data { symbol: Some(definition), .. } = symbol?
                        && let Some((_, segment)) = self.segments.get(definition.index as usize)
                    {
                        let start = segment.start + definition.offset as usize;
                        addresses = start..start + definition.size as usize;
                    }
                    self.symbol_addresses.push(addresses);
                }
            }
            _ => {}
        }
        Ok(())
    }
}

/// Keeps only the relocations of memory addresses.
fn read_relocations(section: &wasmparser::RelocSectionReader<'_>) -> Result<Vec<RelocationEntry>> {
    use wasmparser::RelocationType::{MemoryAddrI32, MemoryAddrLeb, MemoryAddrRelSleb, MemoryAddrSleb};
    let mut relocations: Vec<_> = section.entries().into_iter().collect::<Result<_, _>>()?;
    relocations.retain(|entry| matches!(entry.ty, MemoryAddrI32 | MemoryAddrLeb | MemoryAddrSleb | MemoryAddrRelSleb));
    Ok(relocations)
}
