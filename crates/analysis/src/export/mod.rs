//! Exports the results of a run as files.

use std::io::{self, Write};

use dryload_engine::runner::Run;
use dryload_engine::view::RunView;
use dryload_protocol::analysis::Export;
use dryload_protocol::view::OutcomeCategory;

mod cleaned;
mod fixes;
mod ledger;
mod markdown_summary;
mod records;
mod scripts;
mod table_dump;

pub use cleaned::{is_rewritten, write_file_with_cleaning};
pub use fixes::build_fixes;
pub use ledger::write_ledger_csv;
pub use markdown_summary::build_markdown_summary;
pub use scripts::format_scripts;
pub use table_dump::{TableDump, list_table_dumps};

/// Writes an export in pieces, so `output` should be buffered.
pub fn write_file(export: Export, run: &Run, output: &mut dyn Write) -> io::Result<()> {
    match export {
        Export::Log => {
            let mut lines = (0..run.trace.steps.len()).flat_map(|step| run.iter_step_log(step));
            lines.try_for_each(|line| output.write_all((line + "\n").as_bytes()))
        }
        Export::Rejects(source) => records::write_by_category(run, source, OutcomeCategory::Bad, output),
        Export::Missing(source) => records::write_by_category(run, source, OutcomeCategory::Lost, output),
        Export::Cleaned(source) => cleaned::write_cleaned_file(run, source, output),
        Export::Ledger => write_ledger_csv(RunView::at_end(run), true, output),
    }
}

/// Returns a whole export. For a large run, use [`write_file`].
pub fn build_file(export: Export, run: &Run) -> Vec<u8> {
    let mut bytes = Vec::new();
    write_file(export, run, &mut bytes).expect("a Vec accepts any write");
    bytes
}
