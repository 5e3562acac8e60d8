//! The constraints that columns take from their domains.
//!
//! Each is a check of the table, so that it is validated like any other. Its violation is a conversion error, since the
//! database raises it while it converts the value.

use super::{Check, CheckScope, DefinitionError, TableDefinition, Violation};
use crate::sql::{ColumnSpec, ConstraintKind, Expr, Operator, Unchecked};
use crate::types::{Value, ViolationKind};

impl TableDefinition {
    pub(super) fn add_domain_checks(&mut self, column_index: usize, spec: &ColumnSpec) -> Result<(), DefinitionError> {
        let Some(user_type) = &spec.user_type else { return Ok(()) };
        let scope = CheckScope::Domain(column_index);
        // NULL stands in for a default that is not simulated.
        if user_type.not_null && spec.unchecked_default.is_none() {
            let value = Expr::Column { name: spec.sql_name.clone(), index: column_index };
            let condition = value.wrap_in(Operator::IsNull).wrap_in(Operator::Not);
            self.checks.push(Check::new(String::new(), condition, format!("{} IS NOT NULL", spec.name), scope));
        }
        for constraint in &user_type.constraints {
            match &constraint.kind {
                ConstraintKind::Check { condition, text, .. } => {
                    let mut condition = condition.clone();
                    condition.visit_column_names(&mut |name| name.clone_from(&spec.sql_name));
                    self.add_check(constraint, &condition, text, scope)?;
                }
                ConstraintKind::Unchecked(reason) => {
                    self.unchecked.push(Unchecked::new(reason).with_line(spec.position.line).limit_to_rows());
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// The name of the user-defined type of the column at `column_index`, as its declaration wrote it.
    pub(crate) fn get_domain_name(&self, column_index: usize) -> String {
        self.declaration.columns[column_index].user_type.as_ref().map_or_default(|user_type| user_type.name.to_string())
    }

    #[cold]
    pub(crate) fn find_violated_domain_check(&self, row: &[Value<'_>]) -> Option<&Check> {
        self.checks
            .iter()
            .find(|check| matches!(check.scope, CheckScope::Domain(_)) && !self.satisfies_check(check, row))
    }
}

impl Check {
    pub(crate) fn new(name: String, condition: Expr, text: String, scope: CheckScope) -> Self {
        Self { name, condition, text, scope, is_unvalidated: false }
    }

    /// `None` unless it is a constraint of a domain.
    pub(super) fn to_domain_violation(&self) -> Option<Violation> {
        let CheckScope::Domain(column_index) = self.scope else { return None };
        let kind = if self.name.is_empty() { ViolationKind::DomainNotNull } else { ViolationKind::DomainCheck };
        Some(Violation::new(kind, column_index))
    }
}
