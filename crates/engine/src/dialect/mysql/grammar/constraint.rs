//! Indexes, CHECK constraints and foreign keys.

use super::{parse_name, parse_name_list, parse_table_name, peek_name, reject_syntax, require_keywords};
use crate::sql::parser::Parser;
use crate::sql::{
    Constraint, ConstraintKind, Expr, ForeignKeySpec, IndexSpec, IndexTerm, ReferentialAction, Strictness, TableName,
};
use crate::types::Value;
use crate::{Position, Result};

pub const PRIMARY_KEY_NAME: &str = "PRIMARY";

#[derive(Clone, Copy, PartialEq)]
pub enum IndexKind {
    Primary,
    Unique,
    Plain,
    /// FULLTEXT or SPATIAL, which has no limits and serves no foreign key.
    Special,
}

/// A unique index of whole columns is a key, as in any other dialect.
pub fn build_index(kind: IndexKind, name: Option<String>, mut terms: Vec<IndexTerm>, position: Position) -> Constraint {
    if kind == IndexKind::Special {
        terms.iter_mut().for_each(|term| term.expr = Expr::Literal(Value::Null));
    }
    let is_whole = |term: &IndexTerm| matches!(term.expr, Expr::Column { .. }) && term.prefix_length.is_none();
    let columns = terms.iter().all(is_whole).then(|| terms.iter().map(|term| term.label.clone()).collect());
    let name = if kind == IndexKind::Primary { Some(PRIMARY_KEY_NAME.into()) } else { name };
    let is_unique = matches!(kind, IndexKind::Primary | IndexKind::Unique);
    let constraint = match (kind, columns) {
        (IndexKind::Primary, Some(columns)) => ConstraintKind::PrimaryKey(columns),
        (IndexKind::Unique, Some(columns)) => ConstraintKind::Unique(columns),
        _ => ConstraintKind::Index {
            index: IndexSpec { terms, predicate: None, is_unique, allows_distinct_nulls: true },
            is_constraint: false,
        },
    };
    Constraint::new(name, position, constraint)
}

pub fn parse_constraint_name(parser: &mut Parser<'_>) -> Result<Option<String>> {
    (parser.consume_keywords("CONSTRAINT") && peek_name(parser))
        .then(|| parse_name(parser, "a constraint's name"))
        .transpose()
}

fn consume_index_kind(parser: &mut Parser<'_>) -> Option<IndexKind> {
    let prefixes = [
        ("PRIMARY KEY", IndexKind::Primary),
        ("UNIQUE", IndexKind::Unique),
        ("FULLTEXT", IndexKind::Special),
        ("SPATIAL", IndexKind::Special),
    ];
    let kind = parser.consume_one_of(&prefixes);
    let has_keyword = parser.consume_any(&["INDEX", "KEY"]);
    kind.or(has_keyword.then_some(IndexKind::Plain))
}

/// Appends the constraint or index at the cursor to `constraints`. Returns false, without moving, at a column.
pub fn parse_table_constraint(parser: &mut Parser<'_>, constraints: &mut Vec<Constraint>) -> Result<bool> {
    let position = parser.position();
    let has_keyword = parser.peek_keywords("CONSTRAINT");
    let name = parse_constraint_name(parser)?;
    // Outside a script, a column may be called `key` or `index`.
    let is_column = parser.strictness == Strictness::Lenient
        && parser.peek_any(&["KEY", "INDEX"])
        && super::data_type::is_type_name(&parser.peek_spelling(1));
    if is_column {
        return Ok(false);
    } else if let Some(kind) = consume_index_kind(parser) {
        let own_name = parse_index_name(parser)?;
        constraints.push(parse_index(parser, kind, own_name.or(name), position)?);
    } else if parser.consume_keywords("FOREIGN KEY") {
        let index_name = parse_index_name(parser)?;
        let columns = parse_name_list(parser)?;
        parse_references(parser, [name, index_name], columns, constraints)?;
    } else if parser.peek_keywords("CHECK") {
        constraints.push(parse_check(parser, name, None)?);
    } else if has_keyword {
        return Err(reject_syntax(parser, "PRIMARY KEY, UNIQUE, CHECK or FOREIGN KEY"));
    } else {
        return Ok(false);
    }
    Ok(true)
}

fn parse_index_name(parser: &mut Parser<'_>) -> Result<Option<String>> {
    let name = (!parser.peek_any(&["(", "USING"])).then(|| parse_name(parser, "an index's name")).transpose()?;
    skip_index_options(parser);
    Ok(name)
}

fn skip_index_options(parser: &mut Parser<'_>) {
    const OPTIONS: &[&str] = &[
        "USING",
        "TYPE",
        "KEY_BLOCK_SIZE",
        "WITH PARSER",
        "COMMENT",
        "ENGINE_ATTRIBUTE",
        "SECONDARY_ENGINE_ATTRIBUTE",
    ];
    loop {
        if parser.consume_any(OPTIONS) {
            parser.consume_keywords("=");
            parser.advance();
        } else if !parser.consume_any(&["VISIBLE", "INVISIBLE"]) {
            return;
        }
    }
}

/// Parses what follows CREATE, and returns the table with its index.
pub fn parse_create_index(parser: &mut Parser<'_>) -> Result<(TableName, Constraint)> {
    let position = parser.position();
    let kind = consume_index_kind(parser).unwrap_or(IndexKind::Plain);
    let name = parse_index_name(parser)?;
    require_keywords(parser, "ON")?;
    let table = parse_table_name(parser)?;
    let index = parse_index(parser, kind, name, position)?;
    while super::alter::consume_algorithm(parser) {}
    Ok((table, index))
}

fn parse_index(
    parser: &mut Parser<'_>,
    kind: IndexKind,
    name: Option<String>,
    position: Position,
) -> Result<Constraint> {
    parser.peek_keywords("(").ok_or_else(|| reject_syntax(parser, "`(`"))?;
    let terms = parser.try_parse_simulated(|parser| {
        parser.parse_parenthesized(|parser| parser.parse_comma_separated(parse_index_term))
    })?;
    let index = match terms {
        Ok(terms) => build_index(kind, name, terms, position),
        Err(feature) => {
            parser.skip_item()?;
            Constraint::new(
                name,
                position,
                ConstraintKind::Unchecked(format!("{feature} is not simulated, so its index is not enforced.")),
            )
        }
    };
    skip_index_options(parser);
    Ok(index)
}

fn parse_index_term(parser: &mut Parser<'_>) -> Result<IndexTerm> {
    let start_index = parser.token_index;
    let term = if parser.peek_keywords("(") {
        let expr = parser.parse_parenthesized(Parser::parse_expression)?;
        IndexTerm {
            expr,
            text: parser.get_text_since(start_index),
            label: "functional_index".into(),
            prefix_length: None,
        }
    } else {
        let term = IndexTerm::from_column(parse_name(parser, "a column's name")?);
        let length = parser
            .peek_keywords("(")
            .then(|| parser.parse_parenthesized(|parser| parser.parse_integer(1..=u32::MAX.into())));
        IndexTerm { prefix_length: length.transpose()?.map(|length| length as u32), ..term }
    };
    parser.consume_any(&["ASC", "DESC"]);
    Ok(term)
}

/// `column` is set inside a column's definition.
pub fn parse_check(parser: &mut Parser<'_>, name: Option<String>, column: Option<&str>) -> Result<Constraint> {
    let position = parser.position();
    parser.expect_keywords("CHECK")?;
    let parse_condition = |parser: &mut Parser<'_>| {
        let start_index = parser.token_index;
        let condition = parser.parse_expression()?;
        let text = parser.get_text_since(start_index);
        Ok(ConstraintKind::Check {
            condition: parser.convert_to_condition(condition),
            text,
            column: column.map(str::to_owned),
        })
    };
    let kind = match parser.try_parse_simulated(|parser| parser.parse_parenthesized(parse_condition))? {
        Ok(check) => check,
        Err(feature) => {
            parser.skip_item()?;
            ConstraintKind::Unchecked(format!("{feature} is not simulated, so its constraint is not enforced."))
        }
    };
    let mut check = Constraint::new(name, position, kind);
    check.options.is_unenforced = parser.consume_one_of(&[("NOT ENFORCED", true), ("ENFORCED", false)]) == Some(true);
    Ok(check)
}

/// Appends a foreign key of `columns` to `constraints`, after the index that it brings with it.
pub fn parse_references(
    parser: &mut Parser<'_>,
    [name, index_name]: [Option<String>; 2],
    columns: Vec<String>,
    constraints: &mut Vec<Constraint>,
) -> Result<()> {
    let position = parser.position();
    require_keywords(parser, "REFERENCES")?;
    let parent = parse_table_name(parser)?;
    let parent_columns = if parser.peek_keywords("(") { parse_name_list(parser)? } else { Vec::new() };
    let terms = columns.iter().cloned().map(IndexTerm::from_column).collect();
    let mut index = build_index(IndexKind::Plain, name.clone().or(index_name), terms, position);
    index.options.is_implicit = true;
    let [on_delete, on_update] = [ReferentialAction::NoAction; 2];
    let mut key = ForeignKeySpec {
        columns,
        parent,
        parent_columns,
        cleared_columns: Vec::new(),
        is_enforced: true,
        on_delete,
        on_update,
    };
    parser.consume_any(&["MATCH FULL", "MATCH PARTIAL", "MATCH SIMPLE"]);
    while let Some(is_delete) = parser.consume_one_of(&[("ON DELETE", true), ("ON UPDATE", false)]) {
        let action = parser.consume_one_of(&[
            ("NO ACTION", ReferentialAction::NoAction),
            ("RESTRICT", ReferentialAction::Restrict),
            ("CASCADE", ReferentialAction::Cascade),
            ("SET NULL", ReferentialAction::SetNull),
            // InnoDB does not implement it.
            ("SET DEFAULT", ReferentialAction::Restrict),
        ]);
        *(if is_delete { &mut key.on_delete } else { &mut key.on_update }) =
            action.ok_or_else(|| reject_syntax(parser, "an action such as RESTRICT"))?;
    }
    constraints.extend([index, Constraint::new(name, position, ConstraintKind::ForeignKey(key))]);
    Ok(())
}
