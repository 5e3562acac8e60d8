//! The definition of a column.

use sqlparser::tokenizer::Token;

use super::call::parse_clock;
use super::constraint::{IndexKind, build_index, parse_check, parse_constraint_name, parse_references};
use super::data_type::{parse_character_set_name, parse_collation_name, parse_data_type};
use super::expression::parse_signed_literal;
use super::{parse_name, reject, reject_syntax};
use crate::Result;
use crate::catalog::DatabaseError;
use crate::dialect::mysql::charsets::select_collation;
use crate::sql::parser::Parser;
use crate::sql::{ColumnSpec, Constraint, Expr, IdentitySpec, IndexTerm, Operator, SequenceSource, Unchecked};
use crate::types::DataType;

/// The attributes that concern only storage or documentation. Each has one value.
const INERT_ATTRIBUTES: &[&str] =
    &["COMMENT", "COLUMN_FORMAT", "STORAGE", "SRID", "ENGINE_ATTRIBUTE", "SECONDARY_ENGINE_ATTRIBUTE"];

/// Parses a column, and appends the constraints in its definition to `constraints`.
pub fn parse_column(parser: &mut Parser<'_>, constraints: &mut Vec<Constraint>) -> Result<ColumnSpec> {
    let position = parser.position();
    let mut column = ColumnSpec::new(parse_name(parser, "a column's name")?, DataType::Integer { bytes: 8 }, position);
    if column.name.is_empty() || column.name.ends_with(' ') {
        return Err(reject(parser, DatabaseError::new("1166", format!("Incorrect column name '{}'", column.name))));
    }
    let add_index = |kind, column: &ColumnSpec, constraints: &mut Vec<Constraint>| {
        constraints.push(build_index(kind, None, vec![IndexTerm::from_column(column.name.clone())], position));
    };
    let mut character_set_name = None;
    let mut start_index = parser.token_index;
    let is_serial = parser.peek_keywords("SERIAL");
    if !is_serial {
        character_set_name = parse_data_type(parser, &mut column)?.map(str::to_owned);
    }
    column.attributes.number.is_unsigned |= is_serial;
    let mut definition_parts = Vec::new();
    loop {
        if parser.token_index > start_index {
            definition_parts.push(parser.get_text_since(start_index));
        }
        start_index = parser.token_index;
        if parser.consume_any(&["SERIAL DEFAULT VALUE", "SERIAL"]) {
            set_auto_increment(&mut column);
            add_index(IndexKind::Unique, &column, constraints);
        } else if parser.consume_any(&["CHARACTER SET", "CHAR SET", "CHARSET"]) {
            character_set_name = Some(parse_character_set_name(parser)?);
        } else if let Some(name) =
            parser.consume_one_of(&[("ASCII", "latin1"), ("UNICODE", "ucs2"), ("BYTE", "binary")])
        {
            character_set_name = Some(name.into());
        } else if !parse_attribute(parser, &mut column)? {
            let keys = [
                ("PRIMARY KEY", IndexKind::Primary),
                ("KEY", IndexKind::Primary),
                ("UNIQUE KEY", IndexKind::Unique),
                ("UNIQUE", IndexKind::Unique),
            ];
            if let Some(kind) = parser.consume_one_of(&keys) {
                add_index(kind, &column, constraints);
            } else if parser.peek_keywords("REFERENCES") {
                parse_references(parser, [None, None], vec![column.name.clone()], constraints)?;
            } else if parser.peek_any(&["CONSTRAINT", "CHECK"]) {
                let name = parse_constraint_name(parser)?;
                parser.peek_keywords("CHECK").ok_or_else(|| reject_syntax(parser, "`CHECK`"))?;
                constraints.push(parse_check(parser, name, Some(&column.name))?);
            } else {
                break;
            }
            start_index = parser.token_index;
        }
    }
    let collation_name = select_collation(character_set_name.as_deref(), column.attributes.collation_name.as_deref());
    column.attributes.collation_name = collation_name.map_err(|error| reject(parser, error))?;
    column.attributes.definition_text = definition_parts.join(" ");
    Ok(column)
}

fn set_auto_increment(column: &mut ColumnSpec) {
    column.identity = Some(IdentitySpec::new(SequenceSource::Serial));
    column.not_null = true;
}

/// Returns false, without moving, at anything but an attribute that is no constraint.
fn parse_attribute(parser: &mut Parser<'_>, column: &mut ColumnSpec) -> Result<bool> {
    if let Some(not_null) = parser.consume_one_of(&[("NOT NULL", true), ("NULL", false)]) {
        column.not_null = not_null;
        column.attributes.is_declared_nullable = !not_null;
    } else if parser.consume_keywords("DEFAULT") {
        column.attributes.is_declared_nullable |= !column.not_null && parser.peek_keywords("NULL");
        parse_default(parser, column)?;
    } else if parser.consume_keywords("AUTO_INCREMENT") {
        set_auto_increment(column);
    } else if parser.consume_keywords("ON UPDATE") {
        let clock = parse_clock(parser)?.ok_or_else(|| reject_syntax(parser, "`CURRENT_TIMESTAMP`"))?;
        if !is_clock_of(&clock, column) {
            return Err(reject(
                parser,
                DatabaseError::new("1294", format!("Invalid ON UPDATE clause for '{}' column", column.name)),
            ));
        }
        column.attributes.takes_update_time = true;
    } else if parser.consume_keywords("COLLATE") {
        column.attributes.collation_name = Some(parse_collation_name(parser)?);
    } else if parser.consume_keywords("BINARY") {
        column.attributes.compares_code_points = true;
        let text = "'BINARY as attribute of a type' is deprecated and will be removed in a future release. \
                    Please use a CHARACTER SET clause with _bin collation instead";
        super::add_warning(parser, "1287", text);
    } else if parser.consume_any(&["GENERATED ALWAYS AS", "AS"]) {
        parser.peek_keywords("(").ok_or_else(|| reject_syntax(parser, "`(`"))?;
        parse_default_expression(parser, column)?;
        column.is_generated = true;
        parser.consume_any(&["VIRTUAL", "STORED"]);
    } else if parser.consume_any(INERT_ATTRIBUTES) {
        parser.consume_keywords("=");
        parser.advance();
    } else if parser.consume_keywords("INVISIBLE") {
        parser.record_unchecked(
            Unchecked::new(format!("The invisible column {} is simulated as a visible one.", column.name))
                .limit_to_rows(),
        );
    } else {
        return Ok(parser.consume_any(&["VISIBLE", "NOT SECONDARY"]));
    }
    Ok(true)
}

/// Whether `expr` is CURRENT_TIMESTAMP with the fractional digits of `column`.
pub fn is_clock_of(expr: &Expr, column: &ColumnSpec) -> bool {
    matches!((expr, &column.data_type), (Expr::Apply(Operator::Now(DataType::Timestamp { decimals, .. }), _), DataType::Timestamp { decimals: own, .. }) if decimals == own)
}

pub fn parse_default(parser: &mut Parser<'_>, column: &mut ColumnSpec) -> Result<()> {
    if parser.peek() == &Token::LParen {
        return parse_default_expression(parser, column);
    }
    let is_date_or_time = parser.peek_any(&["CURRENT_DATE", "CURDATE", "CURRENT_TIME", "CURTIME"]);
    let clock = if is_date_or_time { None } else { parse_clock(parser)? };
    let default = if clock.is_some() { clock } else { parse_signed_literal(parser)? };
    column.default = Some(default.ok_or_else(|| reject_syntax(parser, "a constant, or an expression in parentheses"))?);
    Ok(())
}

fn parse_default_expression(parser: &mut Parser<'_>, column: &mut ColumnSpec) -> Result<()> {
    let start_index = parser.token_index;
    column.attributes.has_default_expression = true;
    column.default = parser.try_parse_simulated(|parser| parser.parse_parenthesized(Parser::parse_expression))?.ok();
    if column.default.is_none() {
        parser.skip_item()?;
        column.unchecked_default = Some(parser.get_text_since(start_index));
    }
    Ok(())
}
