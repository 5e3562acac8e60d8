//! Finds and renames the references to a column in a table's declaration.

use super::{Constraint, ConstraintKind, CreateTable, Expr, IndexTerm};

impl Expr {
    /// Calls `visit` with the name in each column reference.
    pub(crate) fn visit_column_names(&mut self, visit: &mut dyn FnMut(&mut String)) {
        match self {
            Self::Column { name, .. } => visit(name),
            Self::Apply(_, operands) => operands.iter_mut().for_each(|operand| operand.visit_column_names(visit)),
            _ => {}
        }
    }
}

fn visit_terms(terms: &mut [IndexTerm], visit: &mut dyn FnMut(&mut String)) {
    for term in terms {
        term.expr.visit_column_names(visit);
        if let Expr::Column { name, .. } = &term.expr {
            *term = IndexTerm { prefix_length: term.prefix_length, ..IndexTerm::from_column(name.clone()) };
        }
    }
}

impl Constraint {
    /// Calls `visit` with each name of a column of the constraint's own table.
    pub(crate) fn visit_column_names(&mut self, visit: &mut dyn FnMut(&mut String)) {
        match &mut self.kind {
            ConstraintKind::PrimaryKey(columns)
            | ConstraintKind::Unique(columns)
            | ConstraintKind::PrimaryIndex { columns, .. }
            | ConstraintKind::SecondaryIndex { columns, .. } => columns.iter_mut().for_each(visit),
            ConstraintKind::Check { condition, column, .. } => {
                condition.visit_column_names(visit);
                column.iter_mut().for_each(visit);
            }
            ConstraintKind::Partition { condition, .. } => condition.visit_column_names(visit),
            ConstraintKind::ForeignKey(key) => key.columns.iter_mut().chain(&mut key.cleared_columns).for_each(visit),
            ConstraintKind::Index { index, .. } => {
                visit_terms(&mut index.terms, visit);
                index.predicate.iter_mut().for_each(|predicate| predicate.visit_column_names(visit));
            }
            ConstraintKind::Unchecked(_) => {}
        }
    }

    pub(crate) fn list_column_names(&self) -> Vec<String> {
        let mut names = Vec::new();
        self.clone().visit_column_names(&mut |name| names.push(name.clone()));
        names
    }
}

impl CreateTable {
    /// Calls `visit` with each column name in its constraints, generation expressions and partition key.
    pub(crate) fn visit_column_names(&mut self, visit: &mut dyn FnMut(&mut String)) {
        self.constraints.iter_mut().for_each(|constraint| constraint.visit_column_names(visit));
        let generated_columns = self.columns.iter_mut().filter(|column| column.is_generated);
        generated_columns.flat_map(|column| &mut column.default).for_each(|expr| expr.visit_column_names(visit));
        self.partition_key.iter_mut().for_each(|key| visit_terms(&mut key.terms, visit));
    }
}
