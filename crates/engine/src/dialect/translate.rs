//! Rewrites DDL for another dialect, and lists the behaviour that changes.
//!
//! Each CREATE TABLE is parsed in the source dialect and written again with the target's `DdlSyntax`. BEGIN and
//! COMMIT take the target's keywords. All other text, including comments between statements, is copied.

use std::collections::BTreeSet;

use super::Dialect;
use crate::sql::{
    self, ColumnSpec, CommitAction, Constraint, ConstraintKind, CreateTable, Derivation, Durability, Expr, Operator,
    SequenceSource, StatementKind, TableName,
};
use crate::types::{DataType, ExtendedType, Value};

/// The translated SQL, and a sentence for each change in behaviour.
/// `None` if the dialects share their syntax, or if `text` does not parse.
pub fn translate(text: &str, source: Dialect, target: Dialect) -> Option<(String, Vec<String>)> {
    if source.shares_syntax_with(target) {
        return None;
    }
    let mut writer = DdlWriter::new(source, target);
    let text = text.trim_start_matches('\u{FEFF}');
    let mut cursor = sql::OffsetCursor::new(text);
    let mut translated = String::new();
    let mut end = 0;
    for statement in sql::parse(text, source.default_mode()).ok()? {
        // A comment above the statement may repeat its text, so it is located by position.
        let start = cursor.get_offset(statement.position);
        translated += &text[end..start];
        end = start + statement.text.len();
        translated += &match &statement.kind {
            StatementKind::CreateTable(table)
                if table.source.is_none() && table.derivation == Derivation::default() =>
            {
                let has_comment = statement.text.contains("--") || statement.text.contains("/*");
                writer.add_note_if(has_comment, "Comments inside CREATE TABLE were dropped.");
                writer.format_table(table)
            }
            StatementKind::Catalog(statement)
                if statement.action.changes_type()
                    && !target.default_mode().types().extensions.has_user_defined_types =>
            {
                String::new()
            }
            StatementKind::Begin => target.ddl_syntax().begin_keyword.into(),
            StatementKind::Commit => target.ddl_syntax().commit_keyword.into(),
            _ => statement.text.clone(),
        };
    }
    Some((translated + &text[end..], writer.notes.into_iter().map(str::to_owned).collect()))
}

pub(super) struct DdlWriter {
    source: Dialect,
    pub target: Dialect,
    pub notes: BTreeSet<&'static str>,
}

impl DdlWriter {
    pub fn new(source: Dialect, target: Dialect) -> Self {
        Self { source, target, notes: BTreeSet::new() }
    }

    fn add_note_if(&mut self, condition: bool, note: &'static str) {
        self.notes.extend(condition.then_some(note));
    }

    pub fn format_table(&mut self, table: &CreateTable) -> String {
        let source_rules = self.source.default_mode().tables();
        let target_rules = self.target.default_mode().tables();
        let mut lines: Vec<String> = table.columns.iter().map(|column| self.format_column(column, table)).collect();
        let table_constraints = table
            .constraints
            .iter()
            .filter(|constraint| !matches!(constraint.kind, ConstraintKind::Check { column: Some(_), .. }));
        lines.extend(table_constraints.filter_map(|constraint| self.format_constraint(constraint, table)));
        let has_key = table.constraints.iter().any(|constraint| constraint.kind.unique_columns().is_some());
        self.add_note_if(
            has_key && source_rules.nulls_are_distinct && !target_rules.nulls_are_distinct,
            "A unique column now takes only one NULL.",
        );
        let is_set = table.is_set.unwrap_or(source_rules.is_set_by_default && !table.no_primary_index);
        let count_characters = |column: &ColumnSpec| match &column.data_type {
            data_type if data_type.is_text() => data_type.max_chars().unwrap_or(u32::MAX),
            DataType::Opaque(_) => u32::MAX,
            _ => 2,
        };
        let key_characters = table.columns.iter().map(count_characters).fold(0, u32::saturating_add);
        let needs_key = is_set && !has_key && !target_rules.is_set_by_default;
        if needs_key && self.target.ddl_syntax().max_key_characters.is_some_and(|max| key_characters > max) {
            self.notes.insert("A SET table is too wide for a UNIQUE constraint, so it now takes duplicate rows.");
        } else if needs_key {
            self.notes.insert("The SET table became one with a UNIQUE constraint on all its columns.");
            let column_names = Vec::from_iter(table.columns.iter().map(|column| column.name.clone()));
            lines.push(format!("UNIQUE ({})", self.join_names(&column_names)));
        }
        self.add_note_if(table.durability == Durability::Unlogged, "UNLOGGED was dropped.");
        self.add_note_if(table.partition_key.is_some(), "Partitioning was dropped, so no row is outside it.");
        self.add_note_if(table.if_not_exists, "IF NOT EXISTS was dropped.");
        let keywords = match table.durability {
            Durability::Temporary | Durability::GlobalTemporary => self.target.ddl_syntax().temporary_table_keywords,
            Durability::Ordinary | Durability::Unlogged => self.target.ddl_syntax().table_keywords,
        };
        let commit_clause = match table.commit_action.unwrap_or(source_rules.default_commit_action) {
            action if !table.durability.is_temporary() || action == target_rules.default_commit_action => "",
            CommitAction::PreserveRows => " ON COMMIT PRESERVE ROWS",
            CommitAction::DeleteRows => " ON COMMIT DELETE ROWS",
            CommitAction::Drop => " ON COMMIT DROP",
        };
        format!(
            "CREATE {keywords} {} (\n  {}\n){commit_clause}",
            self.format_table_name(&table.name),
            lines.join(",\n  ")
        )
    }

    fn format_column(&mut self, column: &ColumnSpec, table: &CreateTable) -> String {
        let syntax = self.target.ddl_syntax();
        let mut clauses = vec![(syntax.quote_name)(&column.name), self.format_type(&find_portable_type(column))];
        if column.data_type.is_text() {
            self.notes.insert(syntax.text_column_note);
            clauses.extend(syntax.unicode_attribute.map(str::to_owned));
            clauses.extend(syntax.case_sensitive_attribute.map(str::to_owned));
        }
        self.notes.extend((self.source.ddl_syntax().list_source_column_notes)(column));
        self.add_note_if(column.format.is_some() || column.upper_case, "FORMAT and UPPERCASE were dropped.");
        clauses.extend(column.not_null.then(|| "NOT NULL".into()));
        self.add_note_if(column.is_generated, "A generated column became an ordinary one.");
        let has_default = !column.is_generated;
        clauses.extend(
            column
                .default
                .as_ref()
                .filter(|_| has_default)
                .map(|default| format!("DEFAULT {}", format_default(default))),
        );
        clauses.extend(
            column.unchecked_default.as_ref().filter(|_| has_default).map(|default| format!("DEFAULT {default}")),
        );
        clauses.extend(column.identity.as_ref().map(|identity| {
            if let Some(attribute) = syntax.identity_attribute {
                return attribute.to_owned();
            }
            let (start, increment) = match &identity.source {
                SequenceSource::Identity(options) => (options.start.unwrap_or(1), options.increment.unwrap_or(1)),
                SequenceSource::Serial | SequenceSource::Default(_) | SequenceSource::Random => (1, 1),
            };
            let kind = if identity.is_always { "ALWAYS" } else { "BY DEFAULT" };
            format!("GENERATED {kind} AS IDENTITY (START WITH {start} INCREMENT BY {increment})")
        }));
        let column_checks = table.constraints.iter().filter(
            |constraint| matches!(&constraint.kind, ConstraintKind::Check { column: Some(name), .. } if *name == column.sql_name),
        );
        clauses.extend(column_checks.filter_map(|constraint| self.format_constraint(constraint, table)));
        clauses.join(" ")
    }

    fn format_type(&mut self, data_type: &DataType) -> String {
        let extensions = &self.target.default_mode().types().extensions;
        if let DataType::Extended(ExtendedType::Named(_)) = data_type.get_element_type()
            && !extensions.has_user_defined_types
        {
            self.notes.insert("A column of a user-defined type became text, which is not checked against that type.");
            return self.format_type(&DataType::Varchar { length: None });
        }
        if let DataType::Extended(ExtendedType::WideDecimal { .. }) = data_type.get_element_type()
            && extensions.parse_wide_number.is_none()
        {
            self.notes.insert("A NUMERIC with an unusual precision or scale lost both, and has at most 38 digits.");
            let suffix = if data_type.is_decimal() { "" } else { "[]" };
            return self.format_type(&DataType::AnyDecimal) + suffix;
        }
        let Some(substitute) = (self.target.ddl_syntax().substitute_type)(data_type) else {
            return data_type.to_string();
        };
        self.notes.extend(substitute.note);
        substitute.spelling.into()
    }

    /// `None` if the constraint has no standard equivalent and is dropped.
    fn format_constraint(&mut self, constraint: &Constraint, table: &CreateTable) -> Option<String> {
        let has_primary_key = table.constraints.iter().any(|other| matches!(other.kind, ConstraintKind::PrimaryKey(_)));
        let is_not_null = |name: &String| {
            table.columns.iter().any(|column| {
                (self.source.default_mode().names().matches_identifier)(&column.sql_name, name) && column.not_null
            })
        };
        let text = match &constraint.kind {
            ConstraintKind::PrimaryKey(columns) => format!("PRIMARY KEY ({})", self.join_names(columns)),
            ConstraintKind::PrimaryIndex { columns, unique: true }
                if !has_primary_key && columns.iter().all(is_not_null) =>
            {
                format!("PRIMARY KEY ({})", self.join_names(columns))
            }
            ConstraintKind::Index { index, .. } if !index.is_unique => return None,
            ConstraintKind::Index { index, .. } => {
                format!(
                    "UNIQUE ({})",
                    self.join_names(&Vec::from_iter(index.terms.iter().map(|term| term.label.clone())))
                )
            }
            ConstraintKind::Check { text, .. } => format!("CHECK ({})", self.format_condition(text)),
            ConstraintKind::ForeignKey(key) if key.is_enforced => {
                self.add_note_if(key.has_action(), "ON DELETE and ON UPDATE were dropped.");
                let parent_columns = match key.parent_columns.as_slice() {
                    [] => String::new(),
                    columns => format!(" ({})", self.join_names(columns)),
                };
                format!(
                    "FOREIGN KEY ({}) REFERENCES {}{parent_columns}",
                    self.join_names(&key.columns),
                    self.format_table_name(&key.parent)
                )
            }
            other => {
                let is_partition = matches!(other, ConstraintKind::Partition { .. });
                self.add_note_if(is_partition, "Partitioning was dropped, so no row is outside it.");
                let is_unchecked = matches!(other, ConstraintKind::Unchecked(_));
                self.add_note_if(is_unchecked, "A constraint that is not simulated was dropped.");
                let is_foreign_key = matches!(other, ConstraintKind::ForeignKey(_));
                self.add_note_if(is_foreign_key, "A foreign key that was not enforced was dropped.");
                format!("UNIQUE ({})", self.join_names(other.unique_columns()?))
            }
        };
        Some(
            constraint
                .name
                .as_ref()
                // Such a dialect names an index within its table, and others within a schema.
                .filter(|_| !constraint.kind.is_key() || self.source.default_mode().declarations().is_none())
                .map_or(text.clone(), |name| {
                    format!("CONSTRAINT {} {text}", (self.target.ddl_syntax().quote_name)(name))
                }),
        )
    }

    fn join_names(&self, names: &[String]) -> String {
        Vec::from_iter(names.iter().map(|name| (self.target.ddl_syntax().quote_name)(name))).join(", ")
    }

    fn format_table_name(&self, name: &TableName) -> String {
        Vec::from_iter(name.schema.iter().chain([&name.name]).map(|part| (self.target.ddl_syntax().quote_name)(part)))
            .join(".")
    }

    /// Replaces the quotes of the source dialect's names in `condition` with the target's.
    fn format_condition(&self, condition: &str) -> String {
        let quotes = [self.source, self.target].map(|dialect| (dialect.ddl_syntax().quote_name)(" ").chars().next());
        let [Some(source_quote), Some(target_quote)] = quotes else { return condition.to_owned() };
        let mut is_in_text = false;
        let convert = |character: char| {
            is_in_text ^= character == '\'';
            if character == source_quote && !is_in_text { target_quote } else { character }
        };
        condition.chars().map(convert).collect()
    }
}

/// The closest type that does not need a dialect's own attributes or extended types.
fn find_portable_type(column: &ColumnSpec) -> DataType {
    let max_label_length = |labels: &[String]| labels.iter().map(|label| label.chars().count() as u32).max();
    match &column.data_type {
        DataType::Integer { bytes: 8 } if column.attributes.number.is_unsigned => {
            DataType::Decimal { precision: 20, scale: 0 }
        }
        DataType::Integer { bytes } if column.attributes.number.is_unsigned || *bytes == 3 => {
            DataType::Integer { bytes: (bytes + 1).next_power_of_two() }
        }
        DataType::Varchar { .. } if column.attributes.is_large_object => DataType::TEXT,
        DataType::Extended(ExtendedType::Enum(enumeration)) if column.user_type.is_none() => {
            DataType::Varchar { length: max_label_length(&enumeration.labels) }
        }
        DataType::Extended(ExtendedType::Set(_) | ExtendedType::Binary { .. }) => DataType::TEXT,
        DataType::Extended(ExtendedType::Year) => DataType::Integer { bytes: 2 },
        DataType::Extended(ExtendedType::BitField { .. }) => DataType::Integer { bytes: 8 },
        DataType::Extended(ExtendedType::Document) => ExtendedType::Json.into(),
        other => other.clone(),
    }
}

/// The DEFAULT expression as a constant or a standard clock function.
fn format_default(default: &Expr) -> String {
    let value =
        default.collect_columns().is_empty().then(|| default.evaluate(&[], Dialect::default().default_mode()).ok());
    match (default, value.flatten().unwrap_or_default()) {
        (Expr::Column { name, .. }, _) => name.clone(),
        (Expr::Apply(Operator::Now(DataType::Time { .. }), _), _) => "CURRENT_TIME".into(),
        (Expr::Apply(Operator::Now(DataType::Date), _), _) => "CURRENT_DATE".into(),
        (Expr::Apply(Operator::Now(_), _), _) => "CURRENT_TIMESTAMP".into(),
        (Expr::Apply(Operator::Call(call), operands), _) if operands.is_empty() => format!("{}()", call.name),
        (Expr::Apply(_, operands), _)
            if let Some(volatile) =
                operands.iter().find(|operand| operand.contains_operator(Operator::is_volatile)) =>
        {
            format_default(volatile)
        }
        (_, Value::Null) => "NULL".into(),
        (_, number) if number.as_f64().is_some() => number.to_string(),
        (_, other) => format!("'{}'", other.to_string().replace('\'', "''")),
    }
}
