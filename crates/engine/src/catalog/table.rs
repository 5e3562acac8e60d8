//! A table's definition with every name resolved, and the checks that depend on one row alone.

use super::{DatabaseError, IdentityRule, KeyExpressions, PartitionTerm, SequenceRule, SqlMode};
use crate::sql::{
    CommitAction, ConstraintOptions, CreateTable, Deferral, Expr, ExprType, ReferentialAction, SequenceBinding,
    Strictness, TableName, Unchecked, is_same_name,
};
use crate::types::{Collation, Domain, Value, ViolationKind};

#[derive(Debug, Clone, PartialEq)]
pub struct TableDefinition {
    /// As CREATE TABLE wrote it, for display. It is qualified if another table would have the same name.
    pub name: TableName,
    /// As the database stores it. Without a schema, the table is in the default one or is temporary.
    pub sql_name: TableName,
    pub columns: Vec<Column>,
    /// In the order in which a row is checked against them.
    pub keys: Vec<Key>,
    pub(crate) checks: Vec<Check>,
    /// The bound expression of each generated column, after that column's index.
    pub(crate) generations: Vec<(usize, Expr)>,
    /// Without those that are declared WITH NO CHECK OPTION. See also [`Self::enforces_foreign_keys`].
    pub foreign_keys: Vec<ForeignKey>,
    /// The partition key. Empty unless its rows are divided among partitions that are tables of their own.
    pub(crate) partition_terms: Vec<PartitionTerm>,
    /// Empty under NO PRIMARY INDEX, and in a dialect without primary indexes.
    pub(crate) primary_index: Vec<usize>,
    /// The SQL mode in which the table was created.
    pub sql_mode: SqlMode,
    /// A sentence for the user about each declaration that the real database does not enforce either.
    pub notices: Vec<String>,
    /// The parts of the declaration that are not simulated, besides those that the parser found.
    pub unchecked: Vec<Unchecked>,
    pub declaration: CreateTable,
    /// For each constraint of `declaration`, its declared or generated name. `None` if it has neither.
    pub(crate) constraint_names: Vec<Option<String>>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Column {
    /// As CREATE TABLE wrote it, for display.
    pub name: String,
    /// As the database stores it.
    pub(crate) sql_name: String,
    pub domain: Domain,
    pub not_null: bool,
    pub default: Value<'static>,
    /// The bound default, if it differs for each row. `default` is then a sample, and `identity` counts the rows.
    pub(crate) random_default: Option<Expr>,
    pub identity: Option<Identity>,
    /// Whether its value is computed from the other columns, so that no field or statement supplies it.
    pub(crate) is_generated: bool,
}

/// A column whose default comes from a sequence.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Identity {
    /// GENERATED ALWAYS, as opposed to BY DEFAULT.
    pub is_always: bool,
    /// A value of the sequence, which stands in for the generated one until a row is inserted.
    pub start: i64,
    pub(crate) sequence_index: usize,
}

/// A unique key: columns whose values no two rows may share.
#[derive(Debug, Clone, PartialEq)]
pub struct Key {
    pub name: String,
    pub columns: Vec<usize>,
    pub(crate) role: KeyRole,
    /// Whether any number of rows may have a NULL in the key.
    pub(crate) nulls_are_distinct: bool,
    /// Set for a partial index or an index on expressions. `columns` are then those that the expressions read.
    pub(crate) expressions: Option<KeyExpressions>,
    pub(crate) deferral: Deferral,
}

impl Key {
    /// Whether its columns identify a row, so that a foreign key or an upsert can use it.
    pub(crate) fn identifies_rows(&self) -> bool {
        self.role != KeyRole::WholeRow && self.expressions.is_none()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum KeyRole {
    /// Teradata's unique primary index; elsewhere the primary key.
    Primary,
    /// All columns of a SET table, which rejects duplicate rows.
    WholeRow,
    Secondary,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Check {
    pub name: String,
    pub condition: Expr,
    pub text: String,
    pub scope: CheckScope,
    /// NOT VALID: rows that the table had before may violate it.
    pub(crate) is_unvalidated: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CheckScope {
    Column(usize),
    Table,
    Partition,
    /// A constraint of the domain of the column with this index. Its name is empty for NOT NULL.
    Domain(usize),
    /// The condition is never false. It evaluates an index's expressions, which may fail.
    Index,
    /// The same for the expression of the generated column with this index.
    Generation(usize),
}

#[derive(Debug, Clone, PartialEq)]
pub struct ForeignKey {
    pub name: String,
    /// In the order of the parent's key, each with the collation of its column there.
    pub columns: Vec<(usize, Collation)>,
    /// The parent's `sql_name`.
    pub parent: TableName,
    pub(crate) parent_key_index: usize,
    pub(crate) on_delete: ReferentialAction,
    pub(crate) on_update: ReferentialAction,
    /// The columns that ON DELETE SET NULL or SET DEFAULT changes. Empty means all.
    pub(crate) cleared_columns: Vec<usize>,
    pub(crate) options: ConstraintOptions,
}

/// A kind of violation, and the column, key, check or foreign key that it applies to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub struct Violation {
    pub kind: ViolationKind,
    /// For a CHECK that could not be evaluated, the reason, such as an overflow. For a partition's constraint, its kind.
    pub(crate) evaluation_error: Option<ViolationKind>,
    subject_index: u16,
}

/// Selects some of the violations of a table.
pub type ViolationFilter = fn(&TableDefinition, Violation) -> bool;

impl Violation {
    pub fn new(kind: ViolationKind, subject_index: usize) -> Self {
        Self { kind, evaluation_error: None, subject_index: subject_index.min(u16::MAX.into()) as u16 }
    }

    /// A violation of `kind` that has this one as its cause.
    pub(crate) fn wrap_in(self, kind: ViolationKind) -> Self {
        Self { kind, evaluation_error: Some(self.kind), ..self }
    }

    /// The index of the column or constraint. For a wrong field count, the record's actual field count.
    pub fn subject_index(self) -> usize {
        self.subject_index.into()
    }

    /// The index of the column, if this kind of violation applies to one.
    pub fn column_index(self) -> Option<usize> {
        (self.kind.is_conversion_error()
            || matches!(
                self.kind,
                ViolationKind::NotNull | ViolationKind::MissingValue | ViolationKind::SequenceExhausted
            ))
        .then_some(self.subject_index())
    }
}

impl TableDefinition {
    pub fn iter_identity_columns(&self) -> impl Iterator<Item = (usize, Identity)> {
        self.columns.iter().enumerate().filter_map(|(index, column)| Some((index, column.identity?)))
    }

    /// The index of the column whose values advance the table's counter.
    pub(crate) fn find_auto_increment(&self) -> Option<usize> {
        (self.sql_mode.tables().sequences == SequenceRule::AutoIncrement).then_some(())?;
        self.columns.iter().position(|column| column.identity.is_some() && column.random_default.is_none())
    }

    /// Whether a rollback undoes the changes to its rows.
    pub fn is_transactional(&self) -> bool {
        self.declaration.options.is_transactional != Some(false)
    }

    /// If not, its foreign keys only guide the generation of data.
    pub(crate) fn enforces_foreign_keys(&self) -> bool {
        self.sql_mode.tables().enforces_foreign_keys
    }

    pub(crate) fn find_sequence(&self, column_index: usize) -> Option<&SequenceBinding> {
        self.declaration.columns.get(column_index)?.identity.as_ref()?.binding.as_ref()
    }

    /// Whether a generated number replaces a value that is supplied for the column at `column_index`.
    pub fn replaces_identity(&self, column_index: usize) -> bool {
        matches!(self.sql_mode.tables().explicit_identity_value, IdentityRule::Replaced)
            && self.columns[column_index].identity.is_some_and(|identity| identity.is_always)
    }

    /// The error if an INSERT may not supply a value for a GENERATED ALWAYS column and `is_supplied` says that it
    /// does.
    pub(crate) fn find_identity_error(&self, is_supplied: impl Fn(usize) -> bool) -> Option<DatabaseError> {
        let IdentityRule::RejectedByInsert(format_error) = self.sql_mode.tables().explicit_identity_value else {
            return None;
        };
        let is_always =
            |column: &Column| column.is_generated || column.identity.is_some_and(|identity| identity.is_always);
        let (_, column) =
            self.columns.iter().enumerate().find(|(index, column)| is_always(column) && is_supplied(*index))?;
        Some(format_error(&column.sql_name))
    }

    /// What a commit does to the table.
    pub(crate) fn get_commit_action(&self) -> CommitAction {
        match self.declaration.durability.is_temporary() {
            true => self.declaration.commit_action.unwrap_or(self.sql_mode.tables().default_commit_action),
            false => CommitAction::PreserveRows,
        }
    }

    /// Finds a column leniently, as for a name that a scenario or a file's header gives.
    pub fn find_column(&self, name: &str) -> Option<usize> {
        self.resolve_column(name, Strictness::Lenient)
    }

    /// Finds a column by the dialect's rule. Failing that, a lenient lookup ignores case.
    pub(crate) fn resolve_column(&self, name: &str, strictness: Strictness) -> Option<usize> {
        let matches_identifier = self.sql_mode.names().matches_identifier;
        let find_in_any_case = || self.columns.iter().position(|column| is_same_name(&column.name, name));
        let index = self.columns.iter().position(|column| matches_identifier(&column.sql_name, name));
        index.or_else(|| (strictness == Strictness::Lenient).then(find_in_any_case)?)
    }

    /// The declaration with its generated names and implied NOT NULLs written out, so that they survive the removal
    /// of a constraint.
    pub(crate) fn pin_declaration(&self) -> CreateTable {
        let mut declaration = self.declaration.clone();
        for (constraint, name) in declaration.constraints.iter_mut().zip(&self.constraint_names) {
            constraint.name = name.clone();
        }
        for (spec, column) in declaration.columns.iter_mut().zip(&self.columns) {
            spec.not_null |= column.not_null;
            if spec.not_null && spec.not_null_name.is_none() {
                let build_name = self.sql_mode.names().build_constraint_name;
                spec.not_null_name = Some(build_name(&self.sql_name.name, &[&spec.sql_name], "not_null"));
            }
        }
        declaration
    }

    pub(crate) fn iter_constraint_names(&self) -> impl Iterator<Item = &str> {
        let checks = self.checks.iter().filter(|check| !matches!(check.scope, CheckScope::Domain(_)));
        let names = self.keys.iter().map(|key| &key.name).chain(checks.map(|check| &check.name));
        names.chain(self.foreign_keys.iter().map(|key| &key.name)).map(String::as_str)
    }

    pub(crate) fn has_deferrable_constraint(&self) -> bool {
        self.declaration.constraints.iter().any(|constraint| constraint.options.deferral != Deferral::NotDeferrable)
    }

    pub fn column_names(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().map(|column| column.name.as_str())
    }

    pub fn join_column_names(&self, columns: impl IntoIterator<Item = usize>) -> String {
        columns.into_iter().map(|column| self.columns[column].name.as_str()).collect::<Vec<_>>().join(", ")
    }

    /// The indexes of the columns that `violation` involves.
    pub fn list_violation_columns(&self, violation: Violation) -> Vec<usize> {
        match violation.kind {
            ViolationKind::Check => self.checks[violation.subject_index()].condition.collect_columns(),
            ViolationKind::DuplicateKey | ViolationKind::StillReferenced | ViolationKind::UpsertedTwice => {
                self.keys.get(violation.subject_index()).map_or_default(|key| key.columns.clone())
            }
            ViolationKind::ForeignKey => {
                self.foreign_keys[violation.subject_index()].columns.iter().map(|(column, _)| *column).collect()
            }
            ViolationKind::NoPartition => self.list_partition_columns(),
            _ => violation.column_index().into_iter().collect(),
        }
    }

    /// Whether the value has the right type and only exceeds the length or precision of its column.
    pub(crate) fn exceeds_column_size(&self, violation: Violation) -> bool {
        let has_precision =
            || self.columns[violation.subject_index()].domain.data_type.get_element_type().get_decimal_size().is_some();
        matches!(violation.kind, ViolationKind::TooLong | ViolationKind::WrongBitCount)
            || (violation.kind == ViolationKind::Overflow && has_precision())
    }

    /// The index of the first key that is declared unique.
    pub fn find_unique_key(&self) -> Option<usize> {
        self.keys.iter().position(Key::identifies_rows)
    }

    /// The columns by which a step without a script finds rows: a unique key, or else the primary index, or else none.
    pub(crate) fn get_match_columns(&self) -> &[usize] {
        self.find_unique_key().map_or(&self.primary_index, |key| &self.keys[key].columns)
    }

    pub(crate) fn bind_with_strictness(
        &self,
        expr: &Expr,
        mode: SqlMode,
        strictness: Strictness,
    ) -> Result<(Expr, ExprType), String> {
        let mut expr = expr.clone();
        let find_column =
            |name: &str| self.resolve_column(name, strictness).map(|index| (index, &self.columns[index].domain));
        let expr_type = expr.bind_typed(&find_column, mode)?;
        Ok((expr, expr_type))
    }

    /// UNKNOWN satisfies a CHECK constraint, but an evaluation error violates it, and is returned with the failure.
    #[inline]
    fn evaluate_check(&self, check: &Check, row: &[Value<'_>]) -> Result<(), Option<ViolationKind>> {
        (check.condition.evaluate_condition(row, self.sql_mode)? != Some(false)).ok_or(None)
    }

    #[inline]
    pub(crate) fn satisfies_check(&self, check: &Check, row: &[Value<'_>]) -> bool {
        self.evaluate_check(check, row).is_ok()
    }

    /// Checks domains, then NOT NULL, then CHECK constraints, and returns the first violation.
    #[inline]
    pub fn check_row(&self, row: &[Value<'_>]) -> Result<(), Violation> {
        self.check_constraints(row, false)
    }

    /// The same, but without the NOT VALID constraints if `is_existing_row`.
    #[inline]
    pub(crate) fn check_constraints(&self, row: &[Value<'_>], is_existing_row: bool) -> Result<(), Violation> {
        let is_null_exempt = |index: usize| is_existing_row && self.declaration.columns[index].is_not_null_unvalidated;
        for (index, (column, value)) in self.columns.iter().zip(row).enumerate() {
            if column.not_null && value.is_null() && !is_null_exempt(index) {
                let domain_violation = self.find_violated_domain_check(row).and_then(Check::to_domain_violation);
                return Err(domain_violation.unwrap_or(Violation::new(ViolationKind::NotNull, index)));
            }
        }
        for (index, check) in
            self.checks.iter().enumerate().filter(|(_, check)| !(is_existing_row && check.is_unvalidated))
        {
            self.evaluate_check(check, row).map_err(|evaluation_error| {
                let domain_violation = check.to_domain_violation().filter(|_| evaluation_error.is_none());
                domain_violation
                    .unwrap_or(Violation { evaluation_error, ..Violation::new(ViolationKind::Check, index) })
            })?;
        }
        Ok(())
    }
}

impl ForeignKey {
    /// Returns the action for a parent row that is deleted, or else whose key is updated.
    pub(crate) fn get_action(&self, is_delete: bool) -> ReferentialAction {
        if is_delete { self.on_delete } else { self.on_update }
    }
}
