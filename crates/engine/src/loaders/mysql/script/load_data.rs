//! The load that a script's LOAD DATA stands for. It depends on the table's columns, the database's character set and
//! the session's variables, and so is bound only when the statement is reached.

use std::rc::Rc;

use encoding_rs::UTF_8;

use super::DIALECT;
use super::load_syntax::LoadStatement;
use crate::catalog::TableDefinition;
use crate::loaders::mysql::character_sets::CharacterSet;
use crate::path;
use crate::session::{LateBinding, LoadSpec};
use crate::source::{
    FieldTarget, InputEncoding, InputFormat, LoadDataSyntax, RecordFormat, RowStatement, ScriptedInput,
};
use crate::sql::{Expr, Strictness};
use crate::storage::Database;
use crate::text::get_file_name;
use crate::trace::{Load, Operation};

#[derive(Debug)]
pub(super) struct LoadData {
    /// As the script has it, without its delimiter.
    pub text: String,
    pub statement: Rc<LoadStatement>,
    /// It names the source and the table. [`LoadSpec::complete`] gives the rest.
    pub spec: LoadSpec,
}

impl LoadData {
    pub fn new(text: String, statement: LoadStatement) -> Self {
        let statement = Rc::new(statement);
        let bound_statement = statement.clone();
        let late_binding = LateBinding::new(text.as_str().into(), move |database| bound_statement.bind(database));
        let spec = statement.build_spec(CharacterSet::DEFAULT, statement.targets.clone());
        Self { text, statement, spec: LoadSpec { late_binding: Some(late_binding), ..spec } }
    }
}

impl LoadStatement {
    pub fn get_character_set(&self, database: &Database) -> CharacterSet {
        let find_default = || CharacterSet::find_by_name(database.get_default_character_set());
        self.character_set.or_else(find_default).unwrap_or(CharacterSet::DEFAULT)
    }

    /// Returns `None` if there is no such table.
    fn bind(&self, database: &Database) -> Option<LoadSpec> {
        let table = database.table(database.resolve_table(&self.table, Strictness::Strict).ok()?).definition();
        let targets = if self.targets.is_empty() { list_default_targets(table) } else { self.targets.clone() };
        let names = self.assignments.iter().flat_map(|(_, expr)| expr).flat_map(list_variables);
        let session_variables = names.filter(|name| !targets.contains(&FieldTarget::Variable(name.clone())));
        let statement = RowStatement {
            is_load: true,
            duplicates: self.modifier.to_duplicate_handling(self.is_local),
            session_variables: session_variables.map(|name| (name.clone(), database.get_variable(&name))).collect(),
            targets: Some(targets.clone()),
            assignments: self.assignments.clone(),
        };
        let spec = self.build_spec(self.get_character_set(database), targets);
        Some(LoadSpec { row_statement: Some(Rc::new(statement)), ..spec })
    }

    fn build_spec(&self, character_set: CharacterSet, targets: Vec<FieldTarget>) -> LoadSpec {
        // The reader gets the file as UTF-8, so a separator is converted likewise.
        let decode = |bytes: &[u8]| match character_set.encoding.filter(|&encoding| encoding != UTF_8) {
            Some(encoding) => encoding.decode_without_bom_handling(bytes).0.into_owned().into_bytes(),
            None => bytes.to_vec(),
        };
        let syntax = LoadDataSyntax {
            field_terminator: decode(&self.syntax.field_terminator),
            line_prefix: decode(&self.syntax.line_prefix),
            line_terminator: decode(&self.syntax.line_terminator),
            field_count: targets.len(),
            max_character_bytes: character_set.get_max_character_bytes(),
            ..self.syntax.clone()
        };
        let input = ScriptedInput {
            reader_name: "LOAD DATA",
            format: RecordFormat::LoadData(syntax),
            // ISO 8859-1 accepts every byte, so it invents no error for a character set that is not simulated.
            encoding: character_set.encoding.map_or(InputEncoding::Latin1, InputEncoding::Standard),
            skips_byte_order_mark: false,
            skipped_line_count: self.skipped_line_count,
            columns: targets.into_iter().map(|target| self.name_field(target)).collect(),
        };
        let source = get_file_name(&self.path).to_owned();
        LoadSpec {
            key: path!["script"],
            input: InputFormat::Scripted(Rc::new(input)),
            source_table: Some(self.table.to_sql()),
            reads_compressed_bytes: true,
            ..LoadSpec::new(source, self.table.to_sql(), Operation::Insert, DIALECT.default_mode())
        }
    }

    /// Names a variable's field after the first column that SET computes from it, so that defects and generated values
    /// reach that column.
    fn name_field(&self, target: FieldTarget) -> String {
        match target {
            FieldTarget::Column(name) => name,
            FieldTarget::Variable(name) => {
                let reads_variable = |expr: &Expr| list_variables(expr).contains(&name);
                let assignment = self.assignments.iter().find(|(_, expr)| expr.as_ref().is_some_and(reads_variable));
                assignment.map_or(name, |(column, _)| column.clone())
            }
        }
    }

    /// Returns the reason for an unchecked item if the server may read other characters from the file of `load`.
    pub fn find_conversion_caveat(&self, character_set: CharacterSet, load: &Load) -> Option<String> {
        let text = &load.prepared.records.source.text;
        let name = character_set.name;
        let is_exact = match character_set.encoding {
            _ if text.is_ascii() => character_set.is_ascii_compatible(),
            // Each column takes the bytes as its own character set.
            _ if name == "binary" => !has_legacy_column(load.definition()),
            _ if character_set.is_utf8() => true,
            Some(_) => text.is_valid() && [self.syntax.quote, self.syntax.escape].iter().flatten().all(u8::is_ascii),
            None => false,
        };
        (!is_exact)
            .then(|| format!("The conversion of this file from the character set {name} is not simulated exactly."))
    }
}

/// Without a column list, even a generated column takes a field.
fn list_default_targets(table: &TableDefinition) -> Vec<FieldTarget> {
    table.columns.iter().map(|column| FieldTarget::Column(column.sql_name.clone())).collect()
}

fn has_legacy_column(table: &TableDefinition) -> bool {
    let names = table.declaration.columns.iter().filter_map(|column| column.attributes.collation_name.as_deref());
    { names }.any(|name| !name.starts_with("utf8") && name != "binary")
}

fn list_variables(expr: &Expr) -> Vec<String> {
    let mut names = Vec::new();
    expr.walk(&mut |term| match term {
        Expr::Column { name, .. } if name.starts_with('@') => names.push(name.clone()),
        _ => {}
    });
    names
}
