//! The grammar of a FROM clause: tables, derived tables, functions and joins.

use super::parser::Parser;
use super::{Alias, FromItem, Join, JoinConstraint, JoinKind, TableReference};
use crate::Result;

const JOIN_KEYWORDS: &[(&str, JoinKind)] = &[
    ("JOIN", JoinKind::Inner),
    ("INNER JOIN", JoinKind::Inner),
    ("LEFT JOIN", JoinKind::Left),
    ("LEFT OUTER JOIN", JoinKind::Left),
    ("RIGHT JOIN", JoinKind::Right),
    ("RIGHT OUTER JOIN", JoinKind::Right),
    ("FULL JOIN", JoinKind::Full),
    ("FULL OUTER JOIN", JoinKind::Full),
];

impl Parser<'_> {
    pub(crate) fn parse_from_list(&mut self) -> Result<Vec<FromItem>> {
        self.parse_comma_separated(Self::parse_joined_tables)
    }

    pub(super) fn parse_joined_tables(&mut self) -> Result<FromItem> {
        let mut left = self.parse_from_item()?;
        loop {
            let line = self.position().line;
            let is_natural = self.consume_keywords("NATURAL");
            // In a dialect with a grammar of its own, any inner join may have a condition or lack one.
            let has_optional_condition = self.rules.grammar.is_some();
            let is_cross = !is_natural && self.consume_keywords("CROSS JOIN");
            let kind = match if is_cross { Some(JoinKind::Inner) } else { self.consume_one_of(JOIN_KEYWORDS) } {
                Some(kind) => kind,
                None if is_natural => return Err(self.build_syntax_error("`JOIN`")),
                None => return Ok(left),
            };
            // In `a JOIN b JOIN c ON x ON y`, the first join's right side is the second join.
            let right = if is_natural || is_cross || has_optional_condition {
                self.parse_from_item()?
            } else {
                self.parse_joined_tables()?
            };
            let lacks_condition = match has_optional_condition {
                true => {
                    kind == JoinKind::Inner
                        && (!self.peek_any(&["ON", "USING"]) || self.peek_keywords("ON DUPLICATE KEY"))
                }
                false => is_cross,
            };
            let constraint = if is_natural {
                JoinConstraint::Natural
            } else if lacks_condition {
                JoinConstraint::Using(Vec::new())
            } else if self.consume_keywords("USING") {
                JoinConstraint::Using(self.parse_column_list()?)
            } else {
                self.expect_keywords("ON")?;
                let condition = self.parse_expression()?;
                JoinConstraint::On(self.convert_to_condition(condition))
            };
            left = FromItem::Join(Join { kind, left, right, constraint, line }.into());
        }
    }

    fn parse_from_item(&mut self) -> Result<FromItem> {
        // Each item adds a level to the tree of joins, until its SELECT ends.
        self.increment_depth()?;
        let is_lateral = self.consume_keywords("LATERAL");
        if self.peek_parenthesized_query() {
            let query = self.parse_parenthesized(Self::parse_query)?.into();
            return Ok(FromItem::Derived { query, alias: self.parse_alias()?, is_lateral });
        }
        if self.peek_keywords("(") {
            return self.parse_parenthesized(Self::parse_joined_tables);
        }
        if let Some((function, arguments)) = self.parse_set_function()? {
            let has_ordinality = self.consume_keywords("WITH ORDINALITY");
            return Ok(FromItem::Function { function, arguments, has_ordinality, alias: self.parse_alias()? });
        }
        let mut table = self.parse_table_reference()?;
        if self.peek_keywords("(") {
            return Err(self.build_unsupported_error(&format!("The function {}", table.name)));
        }
        table.alias = self.parse_alias()?;
        Ok(FromItem::Table(table))
    }

    /// Parses `[ONLY] name`, without an alias.
    pub(super) fn parse_table_reference(&mut self) -> Result<TableReference> {
        let is_only = self.consume_keywords("ONLY");
        Ok(TableReference { name: self.parse_table_name()?, alias: None, is_only })
    }

    pub(crate) fn parse_alias(&mut self) -> Result<Option<Alias>> {
        let has_alias = self.consume_keywords("AS") || self.peek_implicit_alias();
        has_alias.then(|| self.parse_alias_name()).transpose()
    }
}
