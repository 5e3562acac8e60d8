//! The grammar of a DROP that names several objects, and of DROP INDEX … ON.

use super::parser::Parser;
use super::{SequenceStatement, StatementKind, TableName};
use crate::Result;

/// Builds the statement that drops one object, from its name, IF EXISTS and CASCADE.
type DropBuilder = fn(TableName, bool, bool) -> StatementKind;

const DROP_BUILDERS: [(&str, DropBuilder); 4] = [
    ("DROP TABLE", |table, if_exists, cascades| StatementKind::DropTable { table, if_exists, cascades }),
    ("DROP INDEX", |name, if_exists, cascades| StatementKind::DropNamedIndex { name, if_exists, cascades }),
    ("DROP SCHEMA", |name, if_exists, cascades| StatementKind::DropSchema { name: name.name, if_exists, cascades }),
    ("DROP SEQUENCE", |name, if_exists, cascades| {
        StatementKind::Sequence(Box::new(SequenceStatement::Drop { name, if_exists, cascades }))
    }),
];

impl Parser<'_> {
    /// Fails unless the statement is a DROP of two or more objects.
    pub(super) fn parse_drop_list(&mut self) -> Result<StatementKind> {
        let build_drop = self.consume_one_of(&DROP_BUILDERS).ok_or_else(|| self.build_syntax_error("`DROP`"))?;
        let if_exists = self.consume_keywords("IF EXISTS");
        let first_name = self.parse_table_name()?;
        self.record_foreign_phrase("DROP of several objects");
        self.expect_keywords(",")?;
        let other_names = self.parse_comma_separated(Self::parse_table_name)?;
        let cascades = self.parse_drop_behavior();
        let names = std::iter::once(first_name).chain(other_names);
        Ok(StatementKind::DropObjects(names.map(|name| build_drop(name, if_exists, cascades)).collect()))
    }

    /// Parses what follows DROP INDEX in Teradata: a name or a list of columns, then the table.
    pub(super) fn parse_table_index_drop(&mut self) -> Result<StatementKind> {
        let name = (!self.peek_any(&["(", "ALL ("])).then(|| self.parse_identifier("an index's name")).transpose()?;
        self.consume_keywords("ALL");
        let columns = if self.peek_keywords("(") { self.parse_column_list()? } else { Vec::new() };
        self.expect_keywords("ON")?;
        Ok(StatementKind::DropIndex { table: self.parse_table_name()?, name, columns })
    }
}
