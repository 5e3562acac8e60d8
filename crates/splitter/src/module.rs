//! Parses the input module, and rejects any construct that splitting would break.

use std::ops::Range;

use anyhow::{Result, bail, ensure};
use wasmparser::{
    ConstExpr, DataKind, ElementItems, ElementKind, Export, ExternalKind, FuncType, FunctionBody, Global, Import,
    KnownCustom, MemoryType, Name, NameSectionReader, Operator, Parser, Payload, RefType, TableType, TypeRef,
};

/// The index of the table that `call_indirect` uses.
pub const FUNCTION_TABLE: u32 = 0;

#[derive(Default)]
pub struct Module<'a> {
    pub types: Vec<FuncType>,
    /// All are functions, so they have the first indexes in `functions`.
    pub imports: Vec<Import<'a>>,
    pub functions: Vec<Function<'a>>,
    pub tables: Vec<TableType>,
    pub memories: Vec<MemoryType>,
    pub globals: Vec<Global<'a>>,
    pub exports: Vec<Export<'a>>,
    /// The slot and the index of each function whose address is taken.
    pub table_entries: Vec<(usize, usize)>,
    /// The initial memory, up to the end of the last data segment.
    pub memory_image: Vec<u8>,
}

#[derive(Default)]
pub struct Function<'a> {
    pub name: &'a str,
    pub type_index: u32,
    /// Empty for an import.
    pub body: &'a [u8],
    pub calls: Vec<Call>,
    /// The types that its instructions name.
    pub used_types: Vec<u32>,
}

pub struct Call {
    /// The instruction's bytes in the caller's body.
    pub range: Range<usize>,
    /// `None` for `call_indirect`.
    pub callee: Option<usize>,
}

impl<'a> Module<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        let mut module = Self::default();
        let mut body_count = 0;
        for payload in Parser::new(0).parse_all(bytes) {
            match payload? {
                Payload::CodeSectionEntry(body) => {
                    module.functions[module.imports.len() + body_count].read_body(&body)?;
                    body_count += 1;
                }
                section => module.read_section(section)?,
            }
        }
        ensure!(module.memories.len() == 1, "expected 1 memory, found {}", module.memories.len());
        ensure!(
            module.tables.first().is_some_and(|table| table.element_type == RefType::FUNCREF),
            "table {FUNCTION_TABLE} is not a function table"
        );
        // The complete chunk has its own stack pointers, for memory and for the externref table.
        let mutable_count = module.globals.iter().filter(|global| global.ty.mutable).count();
        ensure!(mutable_count <= 2, "expected only 2 stack pointers, found {mutable_count} mutable globals");
        // The glue script calls it before any chunk is instantiated.
        let start = module.exports.iter().find(|export| export.name == "__wbindgen_start");
        ensure!(
            start.is_none_or(|export| module.is_import(export.index as usize)),
            "a `#[wasm_bindgen(start)]` function is not supported"
        );
        Ok(module)
    }

    pub fn is_import(&self, function_index: usize) -> bool {
        function_index < self.imports.len()
    }

    pub fn list_defined_functions(&self) -> Range<usize> {
        self.imports.len()..self.functions.len()
    }

    /// Omits the imports that are exported again.
    pub fn list_exported_functions(&self) -> impl Iterator<Item = usize> {
        let exports = self.exports.iter().filter(|export| export.kind == ExternalKind::Func);
        exports.map(|export| export.index as usize).filter(|&index| !self.is_import(index))
    }

    fn read_section(&mut self, section: Payload<'a>) -> Result<()> {
        match section {
            Payload::TypeSection(types) => self.types = types.into_iter_err_on_gc_types().collect::<Result<_, _>>()?,
            Payload::ImportSection(imports) => {
                for import in imports.into_imports() {
                    let import = import?;
                    let TypeRef::Func(type_index) = import.ty else {
                        bail!("the import `{}` is not a function", import.name)
                    };
                    self.functions.push(Function { type_index, ..Function::default() });
                    self.imports.push(import);
                }
            }
            Payload::FunctionSection(type_indexes) => {
                for type_index in type_indexes {
                    self.functions.push(Function { type_index: type_index?, ..Function::default() });
                }
            }
            Payload::TableSection(tables) => {
                self.tables = tables.into_iter().map(|table| table.map(|table| table.ty)).collect::<Result<_, _>>()?;
            }
            Payload::MemorySection(memories) => self.memories = memories.into_iter().collect::<Result<_, _>>()?,
            Payload::GlobalSection(globals) => self.globals = globals.into_iter().collect::<Result<_, _>>()?,
            Payload::ExportSection(exports) => self.exports = exports.into_iter().collect::<Result<_, _>>()?,
            Payload::ElementSection(elements) => {
                for element in elements {
                    let element = element?;
                    let (
                        ElementKind::Active { table_index: None | Some(FUNCTION_TABLE), offset_expr },
                        ElementItems::Functions(indexes),
                    ) = (element.kind, element.items)
                    else {
                        bail!("an element segment is not an active list of functions for table {FUNCTION_TABLE}")
                    };
                    for (slot, index) in (evaluate_offset(&offset_expr)?..).zip(indexes) {
                        self.table_entries.push((slot, index? as usize));
                    }
                }
            }
            Payload::DataSection(segments) => {
                for segment in segments {
                    let segment = segment?;
                    let addresses = get_segment_addresses(&segment)?;
                    self.memory_image.resize(self.memory_image.len().max(addresses.end), 0);
                    self.memory_image[addresses].copy_from_slice(segment.data);
                }
            }
            Payload::CustomSection(section) => {
                if let KnownCustom::Name(names) = section.as_known() {
                    for (index, name) in read_function_names(names)? {
                        self.functions[index].name = name;
                    }
                }
            }
            Payload::Version { .. }
            | Payload::DataCountSection { .. }
            | Payload::CodeSectionStart { .. }
            | Payload::End(_) => {}
            other => bail!("the section {other:?} is not supported"),
        }
        Ok(())
    }
}

impl<'a> Function<'a> {
    fn read_body(&mut self, body: &FunctionBody<'a>) -> Result<()> {
        self.body = body.as_bytes();
        let mut reader = body.get_operators_reader()?;
        while !reader.eof() {
            let (operator, position) = reader.read_with_offset()?;
            let range =
                (position - body.range().start) as usize..(reader.original_position() - body.range().start) as usize;
            match operator {
                Operator::Call { function_index } => {
                    self.calls.push(Call { range, callee: Some(function_index as usize) });
                }
                Operator::CallIndirect { table_index: FUNCTION_TABLE, type_index } => {
                    self.used_types.push(type_index);
                    self.calls.push(Call { range, callee: None });
                }
                Operator::Block { blockty } | Operator::Loop { blockty } | Operator::If { blockty } => {
                    if let wasmparser::BlockType::FuncType(type_index) = blockty {
                        self.used_types.push(type_index);
                    }
                }
                // These name a function or a segment by its index, which differs in each chunk, or may read a null slot.
                Operator::CallIndirect { .. }
                | Operator::ReturnCall { .. }
                | Operator::ReturnCallIndirect { .. }
                | Operator::RefFunc { .. }
                | Operator::TableGet { table: FUNCTION_TABLE }
                | Operator::TableInit { .. }
                | Operator::ElemDrop { .. }
                | Operator::MemoryInit { .. }
                | Operator::DataDrop { .. } => bail!("the instruction {operator:?} is not supported"),
                _ => {}
            }
        }
        Ok(())
    }
}

pub fn read_function_names(section: NameSectionReader<'_>) -> Result<Vec<(usize, &str)>> {
    for subsection in section {
        if let Name::Function(names) = subsection? {
            return names
                .into_iter()
                .map(|naming| Ok(naming.map(|naming| (naming.index as usize, naming.name))?))
                .collect();
        }
    }
    Ok(Vec::new())
}

pub fn get_segment_addresses(segment: &wasmparser::Data<'_>) -> Result<Range<usize>> {
    let DataKind::Active { offset_expr, .. } = &segment.kind else { bail!("a passive data segment is not supported") };
    let start = evaluate_offset(offset_expr)?;
    Ok(start..start + segment.data.len())
}

fn evaluate_offset(expression: &ConstExpr<'_>) -> Result<usize> {
    match expression.get_operators_reader().read()? {
        Operator::I32Const { value } => Ok(value.cast_unsigned() as usize),
        operator => bail!("expected a constant segment offset, found {operator:?}"),
    }
}
