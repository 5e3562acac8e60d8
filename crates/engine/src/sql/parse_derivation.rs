//! The grammar of the clauses by which a table copies its columns: LIKE, OF and PARTITION OF.

use super::parser::Parser;
use super::{CreateTable, LikeClause, LikeOption};
use crate::Result;

/// Each word that may follow INCLUDING or EXCLUDING, with the options that it stands for.
const LIKE_OPTIONS: &[(&str, &[LikeOption])] = {
    use LikeOption::{Constraints, Defaults, Generated, Identity, Indexes};
    &[
        ("ALL", &[Constraints, Defaults, Generated, Identity, Indexes]),
        ("CONSTRAINTS", &[Constraints]),
        ("DEFAULTS", &[Defaults]),
        ("GENERATED", &[Generated]),
        ("IDENTITY", &[Identity]),
        ("INDEXES", &[Indexes]),
        ("COMMENTS", &[]),
        ("COMPRESSION", &[]),
        ("STATISTICS", &[]),
        ("STORAGE", &[]),
    ]
};

impl Parser<'_> {
    /// Parses OF or PARTITION OF, with its elements and bound, into `table`. Returns `false` if neither follows.
    pub(super) fn parse_derived_table(&mut self, table: &mut CreateTable) -> Result<bool> {
        let Some(is_partition) = self.consume_one_of(&[("PARTITION OF", true), ("OF", false)]) else {
            return Ok(false);
        };
        let name = self.parse_table_name()?;
        if is_partition {
            table.derivation.parents.push(name);
        } else {
            table.derivation.row_type = Some(name);
        }
        if self.peek_keywords("(") {
            self.parse_table_elements(table)?;
        }
        table.derivation.bound = is_partition.then(|| self.parse_partition_bound()).transpose()?;
        Ok(true)
    }

    pub(super) fn parse_like_clause(&mut self, table: &mut CreateTable) -> Result<()> {
        self.expect_keywords("LIKE")?;
        let source = self.parse_table_name()?;
        let mut options = Vec::new();
        while let Some(is_included) = self.consume_one_of(&[("INCLUDING", true), ("EXCLUDING", false)]) {
            let named = self
                .consume_one_of(LIKE_OPTIONS)
                .ok_or_else(|| self.build_syntax_error("ALL or an option such as DEFAULTS"))?;
            options.retain(|option| !named.contains(option));
            options.extend(named.iter().filter(|_| is_included));
        }
        table.derivation.like_clauses.push(LikeClause { table: source, column_index: table.columns.len(), options });
        Ok(())
    }
}
