//! The Text Data Sink's output file, as a client-side table with one row for each line.

use crate::limits;
use crate::session::{CreateClientTable, Interrupt, LoadSpec, Server};
use crate::sql::{CreateTable, TableName};
use crate::types::DataType;

/// Creates the file that `spec` writes, unless it exists. It gets one text column for each field of `spec`'s source.
pub(super) fn create_text_file(server: &mut Server<'_>, spec: &LoadSpec) -> Result<(), Interrupt> {
    if server.database().find_client_table(&spec.table).is_some() {
        return Ok(());
    }
    let column_count = server.get_source_field_count(&spec.source).clamp(1, limits::MAX_COLUMNS);
    let columns = (1..=column_count).map(|number| (format!("field {number}"), DataType::Varchar { length: None }));
    let name = TableName { schema: None, name: spec.table.clone() };
    server.execute(CreateClientTable(&CreateTable::from_columns(name, columns.collect())))
}
