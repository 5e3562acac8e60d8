//! Adds function coverage to a module, without changing any index in it.

use anyhow::Result;
use wasm_encoder::reencode::{Reencode, RoundtripReencoder};
use wasm_encoder::{
    CodeSection, ExportKind, ExportSection, InstructionSink, MemArg, MemArgTarget, MemorySection, MemoryType,
    RawSection,
};
use wasmparser::{CodeSectionReader, Parser, Payload};

const COVERAGE_MEMORY: u32 = 1;
/// 262,144 functions.
const COVERAGE_PAGE_COUNT: u64 = 4;

/// The result exports a second memory, `coverage`, in which each function sets the byte at its index in the code section.
pub fn instrument_module(bytes: &[u8]) -> Result<Vec<u8>> {
    let mut output = wasm_encoder::Module::new();
    for payload in Parser::new(0).parse_all(bytes) {
        let payload = payload?;
        let Some((id, range)) = payload.as_section() else { continue };
        let data = &bytes[range.start as usize..range.end as usize];
        match payload {
            Payload::MemorySection(reader) => {
                let mut memories = MemorySection::new();
                RoundtripReencoder.parse_memory_section(&mut memories, reader)?;
                output.section(memories.memory(MemoryType {
                    minimum: COVERAGE_PAGE_COUNT,
                    maximum: None,
                    memory64: false,
                    shared: false,
                    page_size_log2: None,
                }))
            }
            Payload::ExportSection(reader) => {
                let mut exports = ExportSection::new();
                RoundtripReencoder.parse_export_section(&mut exports, reader)?;
                output.section(exports.export("coverage", ExportKind::Memory, COVERAGE_MEMORY))
            }
            Payload::CodeSectionStart { .. } => {
                output.section(&instrument_code(CodeSectionReader::new(wasmparser::BinaryReader::new(data, 0))?)?)
            }
            _ => output.section(&RawSection { id, data }),
        };
    }
    Ok(output.finish())
}

fn instrument_code(bodies: CodeSectionReader<'_>) -> Result<CodeSection> {
    let mut code = CodeSection::new();
    for (index, body) in (0..).zip(bodies) {
        let body = body?;
        let locals_size = body.get_binary_reader_for_operators()?.original_position() - body.range().start;
        let (locals, instructions) = body.as_bytes().split_at(locals_size as usize);
        let mut bytes = locals.to_vec();
        let coverage = MemArg { offset: 0, align: 0, target: MemArgTarget::Memory(COVERAGE_MEMORY), ordering: None };
        InstructionSink::new(&mut bytes).i32_const(index).i32_const(1).i32_store8(coverage);
        bytes.extend(instructions);
        code.raw(&bytes);
    }
    Ok(code)
}
