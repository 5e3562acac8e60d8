//! A script's COPY or `\copy`: its syntax, its options, and the load or the query that it stands for.

mod header;
mod options;
mod output;
mod syntax;

use std::rc::Rc;

use crate::catalog::{DatabaseError, StatementError, TableDefinition};
use crate::loaders::psql::DIALECT;
use crate::loaders::psql::client::CopyErrorHandling;
use crate::path;
use crate::session::LoadSpec;
use crate::source::{
    CopySyntax, FieldSelection, InputEncoding, InputFormat, RecordFormat, ScriptedInput, ValidationOrder,
};
use crate::sql::{Expr, Statement, Strictness, TableName};
use crate::trace::Operation;

pub(super) use header::find_header_mismatch;
pub(super) use options::{CopyOptions, Format, Header};
pub(super) use output::{ResultSet, write_copy_data};
pub(super) use syntax::{
    CopyError, CopyStatement, Direction, Location, Subject, parse_copy, parse_meta_copy, reads_stdin,
    rewrite_copy_for_stream,
};

#[derive(Debug)]
pub(super) struct CopyFrom {
    /// As the script has it, without a semicolon.
    pub text: String,
    pub table: TableName,
    pub columns: Vec<String>,
    /// The server reports an error in the options only after it has resolved the table and its columns.
    pub load: Result<CopyLoad, DatabaseError>,
    pub filter: Option<Expr>,
    pub input: CopyInput,
}

#[derive(Debug)]
pub(super) enum CopyInput {
    /// The script's own lines, up to the one with this number.
    Inline {
        last_line: u32,
    },
    File {
        path: String,
        is_read_by_server: bool,
    },
}

#[derive(Debug)]
pub(super) struct CopyLoad {
    pub spec: LoadSpec,
    pub options: CopyOptions,
}

#[derive(Debug)]
pub(super) struct CopyTo {
    pub text: String,
    /// The table and its column list, unless the statement has a query.
    pub table: Option<(TableName, Vec<String>)>,
    pub query: Statement,
    pub options: Result<CopyOptions, DatabaseError>,
    /// The name of the file that it writes, and that of the source as which a later COPY reads it.
    pub output: Option<(String, String)>,
}

impl CopyFrom {
    pub fn get_error_handling(&self) -> CopyErrorHandling {
        self.load.as_ref().map_or_default(|load| load.options.error_handling)
    }

    /// Checks the column list, the options and the columns that they name against `table`, in the server's order.
    pub fn bind(&self, table: &TableDefinition) -> Result<&CopyLoad, DatabaseError> {
        let column_indexes = resolve_columns(&self.columns, table)?;
        let load = self.load.as_ref().map_err(Clone::clone)?;
        for (option, selection) in
            [("FORCE_NOT_NULL", &load.options.force_not_null), ("FORCE_NULL", &load.options.force_null)]
        {
            let Some(FieldSelection::Columns(names)) = selection else { continue };
            let is_unlisted = |index: &usize| !column_indexes.is_empty() && !column_indexes.contains(index);
            if let Some(index) = resolve_columns(names, table)?.into_iter().find(is_unlisted) {
                let name = &table.columns[index].sql_name;
                return Err(DatabaseError::new("42P10", format!("{option} column \"{name}\" not referenced by COPY")));
            }
        }
        Ok(load)
    }
}

impl CopyLoad {
    pub fn new(
        source: String,
        table: &TableName,
        columns: &[String],
        options: CopyOptions,
        is_sent_by_psql: bool,
    ) -> Self {
        let encoding = options.encoding.map_or(Some(encoding_rs::UTF_8), |encoding| encoding.to_standard());
        let input = ScriptedInput {
            reader_name: "COPY",
            format: RecordFormat::Copy(CopySyntax { is_sent_by_psql, ..options.build_syntax() }),
            // ISO 8859-1 accepts every byte, so it invents no error for an encoding that is not simulated.
            encoding: encoding.map_or(InputEncoding::Latin1, InputEncoding::Standard),
            skips_byte_order_mark: false,
            skipped_line_count: u32::from(options.header != Header::None),
            columns: columns.to_vec(),
        };
        let spec = LoadSpec {
            key: path!["script"],
            input: InputFormat::Scripted(Rc::new(input)),
            validation_order: ValidationOrder::Copy,
            source_table: Some(table.to_sql()),
            ..LoadSpec::new(source, table.to_sql(), Operation::Insert, DIALECT.default_mode())
        };
        Self { spec, options }
    }

    /// The name of the encoding, if only its ASCII characters are decoded as the server would.
    pub fn find_unsupported_encoding(&self) -> Option<&'static str> {
        let encoding = self.options.encoding?;
        (encoding.to_standard().is_none() && encoding.name != "LATIN1").then_some(encoding.name)
    }
}

pub(super) fn resolve_columns(names: &[String], table: &TableDefinition) -> Result<Vec<usize>, DatabaseError> {
    let mut indexes = Vec::new();
    for name in names {
        let index = table.resolve_column(name, Strictness::Strict).ok_or_else(|| {
            DIALECT.format_statement_error(&StatementError::NoSuchColumn {
                table: table.sql_name.clone(),
                column: name.clone(),
            })
        })?;
        if table.columns[index].is_generated {
            return Err(DatabaseError::new("42P10", format!("column \"{name}\" is a generated column")));
        }
        if indexes.contains(&index) {
            return Err(DatabaseError::new("42701", format!("column \"{name}\" specified more than once")));
        }
        indexes.push(index);
    }
    Ok(indexes)
}
