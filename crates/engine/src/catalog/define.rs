//! Builds a `TableDefinition` from CREATE TABLE: applies the SQL mode's defaults, and assigns each key its role.

use std::collections::BTreeSet;

use super::{
    CatalogError, Check, CheckScope, Column, DefinitionError, Identity, Key, KeyRole, SequenceRule, SqlMode,
    TableDefinition,
};
use crate::sql::functions::random::set_random_seed;
use crate::sql::{
    ColumnSpec, Constraint, ConstraintKind, CreateTable, Deferral, Expr, IdentitySpec, Operator, SequenceBinding,
    SequenceSource, Strictness, TableName, TypeError, Unchecked, UncheckedScope,
};
use crate::types::{DataType, Domain, Value};
use crate::{Position, ScenarioError, text};

type Result<T> = std::result::Result<T, DefinitionError>;

impl TableDefinition {
    /// `find_table` looks up the parent table of a foreign key by its `sql_name`.
    pub fn new<'a>(
        declaration: &CreateTable,
        mode: SqlMode,
        find_table: impl Fn(&TableName) -> Option<&'a TableDefinition>,
    ) -> Result<Self> {
        let mut table = Self {
            name: declaration.name.clone(),
            sql_name: declaration.sql_name.clone(),
            columns: Vec::new(),
            keys: Vec::new(),
            checks: Vec::new(),
            foreign_keys: Vec::new(),
            partition_terms: Vec::new(),
            primary_index: Vec::new(),
            sql_mode: mode,
            notices: Vec::new(),
            unchecked: Vec::new(),
            generations: Vec::new(),
            declaration: declaration.clone(),
            constraint_names: declaration.constraints.iter().map(|constraint| constraint.name.clone()).collect(),
        };
        for spec in &declaration.columns {
            table.add_column(spec)?;
        }
        // A migration may create a table without columns, and add them later.
        if table.columns.is_empty()
            && (declaration.strictness == Strictness::Lenient || mode.tables().has_primary_index)
        {
            return Err(ScenarioError::with_embedded_position(
                declaration.position,
                "A table needs at least one column.",
            )
            .into());
        }
        for (column_index, spec) in declaration.columns.iter().enumerate() {
            table.add_domain_checks(column_index, spec)?;
            table.add_generation(column_index, spec)?;
        }
        table.add_keys(declaration)?;
        table.add_unchecked_defaults(declaration);
        for (index, constraint) in declaration.constraints.iter().enumerate() {
            let Constraint { name, position, kind: demand, options } = constraint;
            let old_counts = [table.keys.len(), table.checks.len(), table.foreign_keys.len()];
            match demand {
                _ if options.is_unenforced => continue,
                ConstraintKind::Check { condition, text, column } => {
                    let scope = column.as_ref().and_then(|name| table.find_column(name));
                    table.add_check(
                        constraint,
                        condition,
                        text,
                        scope.map_or(CheckScope::Table, CheckScope::Column),
                    )?;
                }
                ConstraintKind::Partition { condition, text } => {
                    table.add_check(constraint, condition, text, CheckScope::Partition)?
                }
                ConstraintKind::ForeignKey(spec) => table.add_foreign_key(constraint, spec, &find_table)?,
                ConstraintKind::Unchecked(reason) => {
                    table.unchecked.push(Unchecked::new(reason).with_line(position.line).limit_to_rows())
                }
                ConstraintKind::Index { index, is_constraint } => {
                    table.add_index(constraint, index, if *is_constraint { "key" } else { "idx" })?
                }
                _ => continue,
            }
            let key_name = table.keys.get(old_counts[0]).map(|key| &key.name);
            let check_name = table.checks.get(old_counts[1]).map(|check| &check.name);
            let foreign_key_name = table.foreign_keys.get(old_counts[2]).map(|key| &key.name);
            table.constraint_names[index] = key_name.or(check_name).or(foreign_key_name).or(name.as_ref()).cloned();
        }
        if mode.tables().sorts_checks_by_name {
            table.checks.sort_by_cached_key(|check| match check.scope {
                CheckScope::Domain(_) => None,
                scope => Some((scope == CheckScope::Index, check.name.clone())),
            });
        }
        table.add_partition_key(declaration)?;
        Ok(table)
    }

    fn add_column(&mut self, spec: &ColumnSpec) -> Result<()> {
        let build_error = |message: String| ScenarioError::with_embedded_position(spec.position, message);
        if self.resolve_column(&spec.sql_name, Strictness::Strict).is_some() {
            return Err(DefinitionError::new(
                spec.position,
                format!("The column `{}` is declared twice.", spec.name),
                CatalogError::DuplicateColumn(spec.sql_name.clone()),
            ));
        }
        let mut domain = Domain::new(spec.data_type.clone(), self.sql_mode);
        if let Some(is_case_specific) = spec.is_case_specific {
            domain.collation.ignores_case = !is_case_specific;
        }
        domain.is_latin_only = !spec.is_unicode;
        domain.has_byte_length &= !spec.has_character_length;
        domain.upper_case = spec.upper_case;
        domain.has_byte_length |= spec.attributes.is_large_object;
        domain.number_attributes = spec.attributes.number;
        domain.collation = spec.attributes.collation.unwrap_or(domain.collation);
        if let Some(phrase) = spec.format.as_ref().filter(|phrase| domain.set_format(phrase).is_err()) {
            domain.data_type = DataType::Opaque(spec.data_type.to_string());
            let reason =
                format!("The format '{phrase}' of {} is not simulated, so its values are stored as text.", spec.name);
            self.unchecked.push(Unchecked::new(reason).with_line(spec.position.line).limit_to_column(&spec.name));
        }
        crate::sql::apply_date_form(&mut domain, self.sql_mode.sql());
        if let DataType::Opaque(type_name) = &spec.data_type {
            let reason =
                format!("The type {type_name} of {} is not simulated, so its values are stored as text.", spec.name);
            let item = Unchecked::new(reason).with_line(spec.position.line);
            self.unchecked.push(if spec.may_have_domain {
                item.limit_to_rows()
            } else {
                item.limit_to_column(&spec.name)
            });
        }
        let mut default_expr = spec.default.clone().filter(|_| !spec.is_generated);
        let default = default_expr.as_mut().map_or(Some(Value::Null), |expr| {
            expr.bind(&|_| None, self.sql_mode).ok()?;
            set_random_seed(0);
            let value = expr.evaluate(&[], self.sql_mode).ok()?;
            Some(domain.convert_value(value, self.sql_mode).ok()?.0.into_owned())
        });
        let default = default
            .or_else(|| self.keep_invalid_default(spec, &domain))
            .ok_or_else(|| build_error(format!("The default of `{}` is not a {}.", spec.name, spec.data_type)))?;
        let is_implicitly_not_null = |identity: &IdentitySpec| {
            matches!(identity.source, SequenceSource::Identity(_))
                && self.sql_mode.tables().sequences == SequenceRule::Named
        };
        self.columns.push(Column {
            name: spec.name.clone(),
            sql_name: spec.sql_name.clone(),
            domain,
            not_null: spec.not_null || spec.identity.as_ref().is_some_and(is_implicitly_not_null),
            default,
            random_default: default_expr.filter(|expr| expr.contains_operator(Operator::is_random)),
            is_generated: spec.is_generated,
            identity: spec.identity.as_ref().and_then(|identity| {
                let &SequenceBinding { start, sequence_index, .. } = identity.binding.as_ref()?;
                Some(Identity { is_always: identity.is_always, start, sequence_index })
            }),
        });
        Ok(())
    }

    /// Returns the text of a lenient declaration's default that only an extended type or a byte length rejects.
    fn keep_invalid_default(&mut self, spec: &ColumnSpec, domain: &Domain) -> Option<Value<'static>> {
        let mut expr = spec.default.as_ref().filter(|_| self.declaration.strictness == Strictness::Lenient)?;
        while let Expr::Apply(Operator::Cast(_), operands) = expr {
            expr = &operands[0];
        }
        let Expr::Literal(value @ Value::Text(text)) = expr else { return None };
        let is_kept = match domain.data_type.max_chars() {
            Some(max_length) => domain.has_byte_length && text.chars().count() <= max_length as usize,
            None => matches!(domain.data_type, DataType::Extended(_)) && !domain.data_type.is_decimal(),
        };
        is_kept.then(|| {
            let reason =
                format!("The default of {} is not a valid {}, and is kept as text.", spec.name, spec.data_type);
            self.unchecked.push(Unchecked::new(reason).with_line(spec.position.line));
            value.clone()
        })
    }

    /// NULL stands in for a default that is not simulated, and must not violate NOT NULL where the real value would not.
    fn add_unchecked_defaults(&mut self, declaration: &CreateTable) {
        for (spec, column) in declaration.columns.iter().zip(&mut self.columns) {
            let Some(text) = &spec.unchecked_default else { continue };
            let noun = if spec.is_generated { "expression" } else { "default" };
            let reason = format!("The {noun} {} of {} is not simulated.", text::truncate_for_display(text), spec.name);
            let scope = UncheckedScope::Default {
                column: spec.name.clone(),
                is_not_null: std::mem::take(&mut column.not_null),
            };
            self.unchecked.push(Unchecked { scope, ..Unchecked::new(reason).with_line(spec.position.line) });
        }
    }

    /// `build_rejection` gives the database's error for a name that does not exist.
    pub(super) fn resolve_columns(
        &self,
        names: &[String],
        position: Position,
        build_rejection: fn(String) -> CatalogError,
    ) -> Result<Vec<usize>> {
        let resolve_name = |name: &String| {
            let index = self.resolve_column(name, self.declaration.strictness);
            index.ok_or_else(|| self.build_unknown_column_error(name, position, build_rejection))
        };
        names.iter().map(resolve_name).collect()
    }

    fn build_unknown_column_error(
        &self,
        name: &str,
        position: Position,
        build_rejection: fn(String) -> CatalogError,
    ) -> DefinitionError {
        let suggestion = text::format_suggestion(name, self.column_names());
        let message = format!("`{}` has no column `{name}`.{suggestion}", self.name);
        DefinitionError::new(position, message, build_rejection(name.to_owned()))
    }

    pub(super) fn generate_constraint_name(&self, columns: &[usize], suffix: &str) -> String {
        self.generate_name(
            &Vec::from_iter(columns.iter().map(|&column| self.columns[column].sql_name.as_str())),
            suffix,
        )
    }

    /// Generates a name for an unnamed constraint or index, with a number appended if the name is taken.
    pub(super) fn generate_name(&self, labels: &[&str], suffix: &str) -> String {
        let taken_names = BTreeSet::from_iter(self.iter_constraint_names());
        self.sql_mode.names().generate_name(&self.sql_name.name, labels, suffix, |name| taken_names.contains(name))
    }

    fn add_keys(&mut self, declaration: &CreateTable) -> Result<()> {
        let has_primary_index = self.sql_mode.tables().has_primary_index;
        let nulls_are_distinct = self.sql_mode.tables().nulls_are_distinct;
        let find_constraint = |predicate: fn(&ConstraintKind) -> bool| {
            declaration.constraints.iter().position(|constraint| predicate(&constraint.kind))
        };
        let primary_key_position = find_constraint(|demand| matches!(demand, ConstraintKind::PrimaryKey(_)));
        let primary_position = match has_primary_index {
            true if declaration.no_primary_index => None,
            true => find_constraint(|demand| matches!(demand, ConstraintKind::PrimaryIndex { .. }))
                .or(primary_key_position)
                .or(find_constraint(|demand| matches!(demand, ConstraintKind::Unique(_)))),
            false => primary_key_position,
        };
        for (index, Constraint { name, position, kind: demand, options }) in declaration.constraints.iter().enumerate()
        {
            let (names, unique) = match demand {
                ConstraintKind::PrimaryKey(_) if Some(index) != primary_key_position => {
                    return Err(DefinitionError::new(
                        *position,
                        "A table can have only one PRIMARY KEY.",
                        CatalogError::MultiplePrimaryKeys(self.sql_name.name.clone()),
                    ));
                }
                ConstraintKind::PrimaryKey(columns) | ConstraintKind::Unique(columns) => (columns, true),
                ConstraintKind::PrimaryIndex { columns, unique }
                | ConstraintKind::SecondaryIndex { columns, unique } => (columns, *unique),
                _ => continue,
            };
            let columns = self.resolve_columns(names, *position, CatalogError::NoSuchColumnInKey)?;
            self.unchecked.extend(self.check_orderable(columns.iter().copied(), *position, declaration.strictness)?);
            let is_primary = Some(index) == primary_position;
            if Some(index) == primary_key_position {
                columns.iter().for_each(|&column| self.columns[column].not_null = true);
            }
            if is_primary && has_primary_index {
                self.primary_index = columns.clone();
            }
            if unique {
                let default_name = if is_primary {
                    self.generate_constraint_name(&[], "pkey")
                } else {
                    self.generate_constraint_name(&columns, "key")
                };
                let role = if is_primary { KeyRole::Primary } else { KeyRole::Secondary };
                let name = name.clone().unwrap_or(default_name);
                self.constraint_names[index] = Some(name.clone());
                self.keys.push(Key {
                    name,
                    columns,
                    role,
                    nulls_are_distinct,
                    expressions: None,
                    deferral: options.deferral,
                });
            }
        }
        if has_primary_index && primary_position.is_none() && !declaration.no_primary_index {
            self.primary_index = vec![0];
        }
        let is_set =
            declaration.is_set.unwrap_or(self.sql_mode.tables().is_set_by_default && !declaration.no_primary_index);
        // A SET table needs no duplicate row check if a unique key would reject the duplicate anyway.
        let has_unique_index =
            find_constraint(|kind| matches!(kind, ConstraintKind::Index { index, .. } if index.is_unique)).is_some();
        if is_set && self.keys.is_empty() && !has_unique_index {
            let columns = (0..self.columns.len()).collect();
            self.keys.push(Key {
                name: self.generate_constraint_name(&[], "row"),
                columns,
                role: KeyRole::WholeRow,
                nulls_are_distinct,
                expressions: None,
                deferral: Deferral::NotDeferrable,
            });
        }
        self.keys.sort_by_key(|key| key.role);
        Ok(())
    }

    /// Binds an expression of a CHECK constraint or an index, which may depend on nothing but its row.
    /// One that calls an overload which is not simulated is unchecked, and NULL stands in for it.
    pub(super) fn bind_constraint_expression(&mut self, condition: &Expr, position: Position) -> Result<Expr> {
        if condition.contains_operator(|operator| matches!(operator, Operator::Query(_))) {
            return Err(DefinitionError::new(
                position,
                "A constraint cannot have a subquery. Use a foreign key.",
                CatalogError::SubqueryInCheck,
            ));
        }
        let (bound, expr_type) =
            self.bind_with_strictness(condition, self.sql_mode, self.declaration.strictness).map_err(|column| {
                self.build_unknown_column_error(&column, position, CatalogError::NoSuchColumnInExpression)
            })?;
        let Some(TypeError::Unsupported(feature)) = expr_type.type_error else { return Ok(bound) };
        let reason = format!("{feature} is not simulated, so its constraint is not enforced.");
        self.unchecked.push(Unchecked::new(reason).with_line(position.line).limit_to_rows());
        Ok(Expr::Literal(Value::Null))
    }

    pub(super) fn add_check(
        &mut self,
        &Constraint { ref name, position, options, .. }: &Constraint,
        condition: &Expr,
        text: &str,
        scope: CheckScope,
    ) -> Result<()> {
        let condition = self.bind_constraint_expression(condition, position)?;
        if condition.contains_operator(Operator::is_volatile) {
            let reason =
                "A constraint on the current date or time is not enforced, since it depends on when the load runs.";
            self.unchecked.push(Unchecked::new(reason).with_line(position.line).limit_to_rows());
            return Ok(());
        }
        let columns = condition.collect_columns();
        // A column with a FORMAT that is not simulated holds text, which cannot be compared. It is unchecked already.
        if columns
            .iter()
            .any(|&index| self.columns[index].domain.data_type != self.declaration.columns[index].data_type)
        {
            return Ok(());
        }
        let name = name
            .clone()
            .unwrap_or_else(|| self.generate_constraint_name(if columns.len() == 1 { &columns } else { &[] }, "check"));
        self.checks.push(Check {
            is_unvalidated: options.is_unvalidated,
            ..Check::new(name, condition, text.to_owned(), scope)
        });
        Ok(())
    }
}
