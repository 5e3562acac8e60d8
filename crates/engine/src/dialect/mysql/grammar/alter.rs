//! ALTER TABLE.

use super::column::{parse_column, parse_default};
use super::constraint::{PRIMARY_KEY_NAME, parse_table_constraint};
use super::partition::parse_partitioning;
use super::table::parse_table_options;
use super::{parse_name, parse_table_name, reject_syntax, require_keywords};
use crate::Result;
use crate::sql::parser::Parser;
use crate::sql::{Alteration, ColumnPosition, ColumnSpec, ConstraintClass, StatementKind, TableChange, TableOptions};
use crate::types::DataType;

/// The actions that are valid and are not simulated.
#[rustfmt::skip]
const UNSIMULATED_ACTIONS: &[&str] = &[
    "ADD PARTITION", "DROP PARTITION", "DISCARD", "IMPORT", "TRUNCATE", "COALESCE", "REORGANIZE", "EXCHANGE", "ANALYZE", "CHECK PARTITION",
    "OPTIMIZE", "REBUILD", "REPAIR", "REMOVE", "ORDER BY", "SECONDARY_LOAD", "SECONDARY_UNLOAD",
];

/// Consumes ALGORITHM or LOCK with its value.
pub fn consume_algorithm(parser: &mut Parser<'_>) -> bool {
    let is_match = parser.consume_any(&["ALGORITHM =", "ALGORITHM", "LOCK =", "LOCK"]);
    if is_match {
        parser.advance();
    }
    is_match
}

pub fn parse_alter_table(parser: &mut Parser<'_>) -> Result<StatementKind> {
    let table = parse_table_name(parser)?;
    let mut changes = Vec::new();
    let mut new_name = None;
    while !parser.is_at_statement_end() {
        if parser.peek_keywords("RENAME") && !parser.peek_any(&["RENAME COLUMN", "RENAME INDEX", "RENAME KEY"]) {
            parser.consume_any(&["RENAME TO", "RENAME AS", "RENAME"]);
            let name = parse_table_name(parser)?;
            new_name = Some(name);
        } else {
            parse_action(parser, &mut changes)?;
        }
        if !parser.peek_keywords("PARTITION BY") && !parser.is_at_statement_end() {
            require_keywords(parser, ",")?;
            (!parser.is_at_statement_end()).ok_or_else(|| reject_syntax(parser, "an action such as ADD"))?;
        }
    }
    let rebuild = if changes.is_empty() { Alteration::Ignored } else { Alteration::Rebuild(changes) };
    let changes = std::iter::once(rebuild).chain(new_name.map(Alteration::Move)).collect();
    Ok(StatementKind::AlterTable { table, if_exists: false, is_only: false, changes })
}

fn parse_action(parser: &mut Parser<'_>, changes: &mut Vec<TableChange>) -> Result<()> {
    let parse_column_name = |parser: &mut Parser<'_>| parse_name(parser, "a column's name");
    let mut constraints = Vec::new();
    if let Some(action) = UNSIMULATED_ACTIONS.iter().find(|action| parser.peek_keywords(action)) {
        return Err(parser.build_unsupported_error(&format!("ALTER TABLE … {action}")));
    } else if parser.consume_any(&["ADD COLUMN (", "ADD ("]) {
        parser.parse_comma_separated(|parser| parse_addition(parser, changes))?;
        require_keywords(parser, ")")?;
    } else if parser.consume_any(&["ADD COLUMN", "ADD"]) {
        parse_addition(parser, changes)?;
    } else if parser.consume_any(&["CHANGE COLUMN", "CHANGE"]) {
        let old_name = parse_column_name(parser)?;
        parse_column_change(parser, Some(old_name), changes)?;
    } else if parser.consume_any(&["MODIFY COLUMN", "MODIFY"]) {
        parse_column_change(parser, Some(parser.peek_spelling(0)), changes)?;
    } else if parser.consume_keywords("DROP") {
        changes.push(parse_drop_action(parser)?);
    } else if let Some(is_column) =
        parser.consume_one_of(&[("RENAME COLUMN", true), ("RENAME INDEX", false), ("RENAME KEY", false)])
    {
        let name = parse_column_name(parser)?;
        require_keywords(parser, "TO")?;
        let new_name = parse_column_name(parser)?;
        changes.push(if is_column {
            TableChange::RenameColumn { name, new_name }
        } else {
            TableChange::RenameIndex { name, new_name }
        });
    } else if parser.consume_any(&["ALTER CHECK", "ALTER CONSTRAINT"]) {
        let name = parse_name(parser, "a constraint's name")?;
        let is_enforced = !parser.consume_keywords("NOT");
        require_keywords(parser, "ENFORCED")?;
        changes.push(TableChange::SetEnforced { name, is_enforced });
    } else if parser.consume_keywords("ALTER INDEX") {
        parse_name(parser, "an index's name")?;
        parser.consume_any(&["VISIBLE", "INVISIBLE"]);
    } else if parser.consume_any(&["ALTER COLUMN", "ALTER"]) {
        let position = parser.position();
        let mut column = ColumnSpec::new(parse_column_name(parser)?, DataType::TEXT, position);
        if parser.peek_any(&["SET VISIBLE", "SET INVISIBLE"]) {
            return Err(parser.build_unsupported_error("The visibility of a column"));
        } else if parser.consume_keywords("SET DEFAULT") {
            parse_default(parser, &mut column)?;
        } else {
            require_keywords(parser, "DROP DEFAULT")?;
        }
        changes.push(TableChange::SetDefault(column.into()));
    } else if parser.consume_keywords("CONVERT TO") {
        let collation_name = parse_table_options(parser)?.collation_name;
        changes.push(TableChange::ConvertText(collation_name.ok_or_else(|| reject_syntax(parser, "`CHARACTER SET`"))?));
    } else if parser.consume_keywords("PARTITION BY") {
        let mut options = TableOptions::default();
        constraints.extend(parse_partitioning(parser, &mut options)?);
        changes.push(TableChange::SetOptions(options));
    } else if !consume_algorithm(parser)
        && !parser.consume_any(&["DISABLE KEYS", "ENABLE KEYS", "FORCE", "WITH VALIDATION", "WITHOUT VALIDATION"])
    {
        let start_index = parser.token_index;
        let options = parse_table_options(parser)?;
        (parser.token_index > start_index).ok_or_else(|| reject_syntax(parser, "an action such as ADD"))?;
        changes.extend((options != TableOptions::default()).then_some(TableChange::SetOptions(options)));
    }
    changes.extend(constraints.into_iter().map(TableChange::AddConstraint));
    Ok(())
}

fn parse_addition(parser: &mut Parser<'_>, changes: &mut Vec<TableChange>) -> Result<()> {
    let mut constraints = Vec::new();
    if !parse_table_constraint(parser, &mut constraints)? {
        return parse_column_change(parser, None, changes);
    }
    changes.extend(constraints.into_iter().map(TableChange::AddConstraint));
    Ok(())
}

fn parse_column_change(
    parser: &mut Parser<'_>,
    old_name: Option<String>,
    changes: &mut Vec<TableChange>,
) -> Result<()> {
    let mut constraints = Vec::new();
    let column = parse_column(parser, &mut constraints)?.into();
    let position = if parser.consume_keywords("FIRST") {
        ColumnPosition::First
    } else if parser.consume_keywords("AFTER") {
        ColumnPosition::After(parse_name(parser, "a column's name")?)
    } else {
        ColumnPosition::Unchanged
    };
    changes.push(TableChange::DefineColumn { old_name, column, position });
    changes.extend(constraints.into_iter().map(TableChange::AddConstraint));
    Ok(())
}

fn parse_drop_action(parser: &mut Parser<'_>) -> Result<TableChange> {
    let classes = [
        ("INDEX", ConstraintClass::Index),
        ("KEY", ConstraintClass::Index),
        ("FOREIGN KEY", ConstraintClass::ForeignKey),
        ("CHECK", ConstraintClass::Check),
        ("CONSTRAINT", ConstraintClass::Any),
    ];
    if parser.consume_keywords("PRIMARY KEY") {
        return Ok(TableChange::DropConstraint(ConstraintClass::Index, PRIMARY_KEY_NAME.into()));
    }
    if let Some(class) = parser.consume_one_of(&classes) {
        return Ok(TableChange::DropConstraint(class, parse_name(parser, "a constraint's name")?));
    }
    parser.consume_keywords("COLUMN");
    let name = parse_name(parser, "a column's name")?;
    parser.consume_any(&["RESTRICT", "CASCADE"]);
    Ok(TableChange::DropColumn(name))
}
