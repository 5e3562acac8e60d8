//! Writes a step's settings as a BTEQ script. `analysis::build_checked_script` checks that it gives the same result.

use super::field_sql::{ColumnValues, build_column_values, get_variable_name};
use super::settings::{Bteq, default_buffer_bytes};
use crate::loaders::common::teradata_client::get_character_set;
use crate::loaders::common::teradata_export::format_record_statements;
use crate::loaders::common::{CommitRate, EXPORTED_FILE_COMMENT};
use crate::trace::{Load, LoadPosition, Selection};

/// BTEQ has no loop, so each transaction is written out. This limits the length of the script.
const MAX_TRANSACTION_COUNT: u32 = 200;

impl Bteq {
    /// Builds a script that imports `file`. The error names the setting that a script cannot express.
    pub(super) fn build_script(&self, load: &Load, file: &str) -> Result<String, &'static str> {
        let import = &self.import;
        let source = &load.prepared.records.source;
        let Selection::From(skip_count) = load.selection else {
            return Err("A script cannot select records by their fate. Export those records and import that file.");
        };
        let find_next_pack_start = |&start: &LoadPosition| {
            Some(import.find_pack_end(load, start.up_to(load.end_position()))).filter(|&end| end < load.end_position())
        };
        let pack_count = std::iter::successors(Some(LoadPosition::FIRST), find_next_pack_start).count() as u32;
        let packs_per_transaction = match import.commit_rate {
            CommitRate::EACH if import.mode.autocommits() => pack_count,
            CommitRate::Every(rate @ 1..) => rate,
            _ => pack_count,
        };
        if pack_count.div_ceil(packs_per_transaction) > MAX_TRANSACTION_COUNT {
            return Err(
                "BTEQ has no loop, so each of these transactions would have to be written out, and there are over 200.",
            );
        }
        if import.repeat_stop && packs_per_transaction < pack_count {
            return Err("REPEATSTOP ends only its own REPEAT, so a script would continue with the next transaction.");
        }
        let quote = if file.contains('\'') { '"' } else { '\'' };
        let (begin, end) = match (import.mode.autocommits(), import.commit_rate) {
            (true, CommitRate::EACH) | (false, CommitRate::Every(0)) => ("", ""),
            (true, CommitRate::Every(0)) => ("BT;\n", ""),
            (true, _) => ("BT;\n", "ET;\n"),
            (false, _) => ("", "COMMIT;\n"),
        };
        let switches = [
            (import.statement_independence, ".SET STATEMENTINDEPENDENCE ON\n"),
            (!import.retry, ".SET RETRY OFF\n"),
            (import.repeat_stop, ".SET REPEATSTOP ON\n"),
        ];
        let input = load.derive_program_input();
        let skipped_line_count = input.skipped_line_count + skip_count.min(source.record_count());
        let character_set = get_character_set(input.encoding).unwrap_or("UTF8");
        let delimiter = char::from(input.format.delimiter().unwrap_or(b'|'));
        let delimiter_quote = if delimiter == '\'' { '"' } else { '\'' };
        let mut script = format!(
            "{}.SET SESSION CHARSET '{character_set}'\n.LOGON tdpid/user\n{}.IMPORT VARTEXT {delimiter_quote}{delimiter}{delimiter_quote} FILE = {quote}{file}{quote}, SKIP = {skipped_line_count} MESSAGES RECORDNUMBERS\n",
            import.mode.get_script_command(),
            switches.iter().filter(|(is_enabled, _)| *is_enabled).map(|(_, line)| *line).collect::<String>(),
        );
        if load.needs_exported_file() {
            script.insert_str(0, &format!("/* {EXPORTED_FILE_COMMENT} */\n"));
        }
        let buffer = match import.request_buffer_bytes {
            bytes if bytes == default_buffer_bytes() => String::new(),
            bytes => format!(" REQBUFLEN {bytes}"),
        };
        let request = build_using_request(load);
        for first_pack in (0..pack_count).step_by(packs_per_transaction as usize) {
            let repeat_count = if packs_per_transaction >= pack_count - first_pack {
                "*".into()
            } else {
                packs_per_transaction.to_string()
            };
            script += &format!("{begin}.REPEAT {repeat_count} PACK {}{buffer}\n{request}\n{end}", import.pack);
        }
        Ok(script + ".QUIT\n")
    }
}

fn build_using_request(load: &Load) -> String {
    let prepared = &load.prepared;
    let ColumnValues { expressions: column_values, max_field_bytes } = build_column_values(load);
    let bytes = max_field_bytes.next_multiple_of(100).max(100);
    let declare_variable = |field| format!("{} VARCHAR({bytes})", get_variable_name(load, field));
    let variables = Vec::from_iter((0..prepared.binding.field_count).map(declare_variable));
    let statement = format_record_statements(load, &column_values).join("\nELSE ");
    format!("USING ({})\n{statement};", variables.join(", "))
}
