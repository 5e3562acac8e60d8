//! Writes a step with keys as a TPump script.

use super::settings::Tpump;
use crate::loaders::common::EXPORTED_FILE_COMMENT;
use crate::loaders::common::teradata_client::get_character_set;
use crate::loaders::common::teradata_export::format_record_statements;
use crate::sql::quote_identifier;
use crate::trace::{Load, Operation, Selection};

const MAX_FIELD_BYTES: u32 = 64_000;

impl Tpump {
    pub(super) fn build_script(&self, load: &Load, file: &str) -> Result<String, &'static str> {
        let Selection::From(skip_count) = load.selection else {
            return Err("A script cannot select records by their fate. Export those records and import that file.");
        };
        let task = self.build_task();
        let table = load.definition();
        let input = load.derive_program_input();
        let column_indexes = input.list_column_indexes(&load.prepared.binding);
        // A rewrite can lengthen a value, and no encoding takes more than twice the bytes of UTF-8.
        let field_bytes = (2 * load.prepared.max_record_size()).next_multiple_of(100).clamp(100, MAX_FIELD_BYTES);
        let mut values = vec![None; table.columns.len()];
        let mut layout = String::new();
        for (column_index, number) in column_indexes.into_iter().zip(1..) {
            layout += &match column_index {
                None => format!(".FILLER unused_{number} * VARCHAR({field_bytes});\n"),
                Some(index) => {
                    let name = quote_identifier(&table.columns[index].name);
                    let is_key = self.is_serialized() && table.get_match_columns().contains(&index);
                    values[index] = Some(format!(":{name}"));
                    format!(".FIELD {name} * VARCHAR({field_bytes}){};\n", if is_key { " KEY" } else { "" })
                }
            };
        }
        let format_switch = |is_on: bool| if is_on { "ON" } else { "OFF" };
        let quote = |text: &str| format!("'{}'", text.replace('\'', "''").replace('&', "&&"));
        let mut script =
            format!("/* Run it with tpump -c {}. */\n", get_character_set(input.encoding).unwrap_or("UTF8"));
        if load.needs_exported_file() {
            script += &format!("/* {EXPORTED_FILE_COMMENT} */\n");
        }
        script += &format!(
            ".LOGTABLE {};\n.LOGON tdpid/user;\n.BEGIN LOAD SESSIONS {} PACK {} ROBUST {} SERIALIZE {} CHECKPOINT {}{}\n  ERRORTABLE {}{};\n",
            task.log_table.to_sql(),
            self.sessions,
            self.pack,
            format_switch(self.robust),
            format_switch(self.is_serialized()),
            self.checkpoint_minutes,
            self.error_limit.map_or_default(|limit| format!(" ERRLIMIT {limit}")),
            task.error_table.to_sql(),
            if self.append_errors { " APPEND" } else { "" },
        );
        script += &format!(
            ".LAYOUT input_record;\n{layout}.DML LABEL load_record{}{};\n{};\n",
            if self.mark_rows { "" } else { " IGNORE DUPLICATE ROWS IGNORE MISSING ROWS IGNORE EXTRA ROWS" },
            if load.operation == Operation::Upsert { " DO INSERT FOR MISSING UPDATE ROWS" } else { "" },
            format_record_statements(load, &values).join(";\n"),
        );
        script += &format!(
            ".IMPORT INFILE {} FROM {} FORMAT VARTEXT {} DISPLAY ERRORS NOSTOP\n  LAYOUT input_record APPLY load_record;\n",
            quote(file),
            input.skipped_line_count.saturating_add(skip_count).saturating_add(1),
            quote(&char::from(input.format.delimiter().unwrap_or(b'|')).to_string()),
        );
        Ok(script + ".END LOAD;\n.LOGOFF;\n")
    }
}
