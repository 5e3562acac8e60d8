//! Turns a USING request into a load.

use std::cell::OnceCell;
use std::rc::Rc;

use super::command::{Command, ImportCommand, ImportKind};
use super::record_mode::build_record_format;
use crate::catalog::DatabaseError;
use crate::loaders::bteq::settings::Mode;
use crate::loaders::common::teradata_client::ClientOs;
use crate::loaders::common::teradata_dml::{RecordStatement, names_primary_index};
use crate::loaders::common::teradata_load::replace_names;
use crate::session::{BinaryLayout, LoadSpec};
use crate::source::{
    FixedWidthSyntax, ImportFormat, InputEncoding, InputFormat, RecordFormat, ScriptedInput, ScriptedLoad, Variable,
    VartextSyntax,
};
use crate::sql::{Expr, Operator, Statement, StatementKind, is_same_name};
use crate::storage::Database;
use crate::trace::Operation;
use crate::types::{DataType, Domain};
use crate::{Result, ScenarioError, path};

/// Exceeds the length of the text of any number, date or time.
const MAX_SCALAR_LENGTH: u32 = 400;

#[derive(Debug)]
pub(super) struct UsingRequest {
    pub spec: LoadSpec,
    pub text: String,
    /// The ordinal of its `.IMPORT` in the script. Requests with the same `.IMPORT` share its read position.
    pub import_index: usize,
    pub record_numbers: bool,
    pub client_os: Option<ClientOs>,
    /// The layout that its variables declare, for a DATA or INDICDATA import.
    pub binary_layout: Option<BinaryLayout>,
}

/// The settings in effect at a USING request.
#[derive(Debug, Clone, Copy)]
pub(super) struct SessionSettings {
    pub mode: Mode,
    pub encoding: InputEncoding,
    pub client_os: Option<ClientOs>,
}

impl UsingRequest {
    /// Returns the error for an upsert whose WHERE clause does not name each column of the primary index.
    pub fn find_upsert_error(&self, database: &Database) -> Option<DatabaseError> {
        let script = self.spec.script.as_ref().filter(|_| self.spec.operation == Operation::Upsert)?;
        let table = database.table(self.spec.resolve_table(database).ok()?).definition();
        let message = "The UPDATE specified in the UPSERT statement is a complex update.";
        (!names_primary_index(script, table)).then(|| DatabaseError::new("5565", message))
    }
}

pub(super) fn skip_request(cause: &str) -> Command {
    Command::UncheckedRequest(format!("{cause}, so this USING request is skipped."))
}

/// `first_table` is that of the first request under `import`, whose source the later ones share.
pub(super) fn build_using_request(
    statement: &Statement,
    import: &ImportCommand,
    import_index: usize,
    first_table: &OnceCell<String>,
    session: SessionSettings,
) -> Result<Command> {
    let make_error = |message: &str| ScenarioError::with_embedded_position(statement.position, message);
    let StatementKind::Using(using) = &statement.kind else { return Err(make_error("Expected USING.")) };
    let (format, binary_layout) = match import.format {
        ImportKind::Text(format) => (format, None),
        ImportKind::Data { has_indicators } => {
            let field_types = using.variables.iter().map(|(_, data_type)| data_type.clone()).collect();
            (ImportFormat::Delimited(b'\t'), Some(BinaryLayout { field_types, has_indicators }))
        }
    };
    let build_variable = |(name, data_type): &(String, DataType)| {
        let max_length = data_type.max_chars().or(binary_layout.as_ref().map(|_| MAX_SCALAR_LENGTH))?;
        Some(Variable { name: format!(":{name}"), max_length })
    };
    let Some(variables) = using.variables.iter().map(build_variable).collect() else {
        return Ok(skip_request(
            "Text is imported into a variable that is not VARCHAR or CHAR, which is not simulated",
        ));
    };
    let RecordStatement { table, operation, load, .. } =
        match RecordStatement::new(statement, &using.statement, using.else_statement.as_ref()) {
            Ok(record_statement) => record_statement,
            Err(cause) => return Ok(skip_request(&cause)),
        };
    let mut load = ScriptedLoad {
        format,
        skipped_line_count: import.skip,
        variables,
        is_checked_at_run_time: true,
        needs_exported_file: binary_layout.is_some(),
        ..load
    };
    if load.needs_exported_file {
        cast_variables(&mut load, &using.variables, session.mode);
    }
    let spec = LoadSpec::new(import.file.clone(), table.to_sql(), operation, session.mode.get_sql_mode());
    let input = InputFormat::Scripted(Rc::new(build_input(&load, session)));
    let source_table = Some(first_table.get_or_init(|| table.to_sql()).clone());
    let spec = LoadSpec {
        key: path!["script"],
        input,
        source_table,
        reads_compressed_bytes: true,
        script: Some(Rc::new(load)),
        ..spec
    };
    Ok(Command::Using(Box::new(UsingRequest {
        spec,
        text: statement.text.clone(),
        import_index,
        record_numbers: import.record_numbers,
        client_os: session.client_os,
        binary_layout,
    })))
}

/// Converts each use of a variable from the text of its field to its declared type.
fn cast_variables(load: &mut ScriptedLoad, variables: &[(String, DataType)], mode: Mode) {
    let mut build_cast = |name: &str| {
        let variable_name = name.strip_prefix(':')?;
        let (_, data_type) = variables.iter().find(|(other, _)| is_same_name(other, variable_name))?;
        let cast = Operator::Cast(Domain::new(data_type.clone(), mode.get_sql_mode()).into());
        Some(Expr::Column { name: name.to_owned(), index: 0 }.wrap_in(cast))
    };
    load.iter_expressions_mut().for_each(|expr| replace_names(expr, &mut build_cast));
}

fn build_input(load: &ScriptedLoad, session: SessionSettings) -> ScriptedInput {
    let keeps_carriage_return = session.client_os == Some(ClientOs::Unix);
    let format = match load.format {
        _ if load.needs_exported_file => build_record_format(),
        ImportFormat::Delimited(delimiter) => RecordFormat::Vartext(VartextSyntax { delimiter, keeps_carriage_return }),
        ImportFormat::FixedWidth => RecordFormat::FixedWidth(FixedWidthSyntax {
            widths: load.variables.iter().map(|variable| variable.max_length).collect(),
            counts_characters: false,
            is_cleaned: false,
            keeps_carriage_return,
        }),
    };
    ScriptedInput {
        reader_name: "BTEQ",
        format,
        encoding: if load.needs_exported_file { InputEncoding::Standard(encoding_rs::UTF_8) } else { session.encoding },
        skips_byte_order_mark: session.encoding != InputEncoding::SingleBytes,
        skipped_line_count: load.skipped_line_count,
        columns: Vec::new(),
    }
}
