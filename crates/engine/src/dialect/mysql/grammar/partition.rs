//! PARTITION BY.

use sqlparser::tokenizer::Token;

use super::{parse_name_list, reject, reject_syntax, skip_statement};
use crate::Result;
use crate::catalog::DatabaseError;
use crate::sql::parser::Parser;
use crate::sql::{Comparison, Constraint, ConstraintKind, Expr, Operator, PartitionColumns, TableOptions};
use crate::types::Value;

/// Parses what follows PARTITION BY. Returns the condition under which a row has a partition, unless every row has one.
pub fn parse_partitioning(parser: &mut Parser<'_>, options: &mut TableOptions) -> Result<Option<Constraint>> {
    let position = parser.position();
    let start_index = parser.token_index;
    options.partition_columns = parser.try_parse_simulated(parse_partition_columns)?.ok();
    parser.token_index = start_index;
    let kind = match parser.try_parse_simulated(parse_partition_condition)? {
        Ok(condition) => {
            let text = crate::text::truncate_for_display(&parser.get_text_since(start_index)).to_string();
            condition.map(|condition| ConstraintKind::Partition { condition, text })
        }
        Err(feature) => Some(ConstraintKind::Unchecked(format!(
            "{feature} is not simulated, so no row is outside every partition."
        ))),
    };
    skip_statement(parser, &["AS", "SELECT"]);
    Ok(kind.map(|kind| Constraint::new(None, position, kind)))
}

fn parse_partition_condition(parser: &mut Parser<'_>) -> Result<Option<Expr>> {
    let Some(is_range) = parser.consume_one_of(&[("RANGE", true), ("LIST", false)]) else { return Ok(None) };
    parser.consume_keywords("COLUMNS");
    let key = parser.parse_expression()?;
    if matches!(key, Expr::Apply(Operator::Row, _)) {
        return Err(parser.build_unsupported_error("A partition key of several columns"));
    }
    let mut values = Vec::new();
    while skip_statement(parser, &["VALUES"]) {
        if parser.consume_any(&["VALUES LESS THAN MAXVALUE", "VALUES LESS THAN ( MAXVALUE"]) {
            return Ok(None);
        }
        parser
            .consume_any(&["VALUES LESS THAN", "VALUES IN"])
            .ok_or_else(|| parser.build_syntax_error("`LESS THAN` or `IN`"))?;
        (parser.peek() == &Token::LParen).ok_or_else(|| parser.build_syntax_error("`(`"))?;
        values.extend(parser.parse_parenthesized(Parser::parse_expression_list)?);
    }
    let bounds = Vec::from_iter(values.iter().filter_map(|bound| match bound {
        Expr::Literal(value) => value.as_f64(),
        _ => None,
    }));
    if is_range && !bounds.is_sorted_by(|lower, upper| lower < upper) {
        let text = "VALUES LESS THAN value must be strictly increasing for each partition";
        return Err(reject(parser, DatabaseError::new("1493", text)));
    }
    Ok(match is_range {
        // NULL is in the first partition.
        true => values.pop().map(|bound| Expr::compare(Comparison::Less, key, bound)),
        false if values.contains(&Expr::Literal(Value::Null)) => {
            values.retain(|value| *value != Expr::Literal(Value::Null));
            Some(parser.build_membership(key, values)?)
        }
        false => Some(Expr::Apply(
            Operator::Coalesce,
            vec![parser.build_membership(key, values)?, Expr::Literal(Value::Boolean(false))],
        )),
    })
}

/// Parses a method and its key.
fn parse_partition_columns(parser: &mut Parser<'_>) -> Result<PartitionColumns> {
    parser.consume_keywords("LINEAR");
    let mut columns = PartitionColumns { names: Vec::new(), needs_integer: false };
    if parser.consume_any(&["KEY", "RANGE COLUMNS", "LIST COLUMNS"]) {
        skip_statement(parser, &["("]);
        if !parser.peek_keywords("( )") {
            columns.names = parse_name_list(parser)?;
        }
    } else {
        parser
            .consume_any(&["HASH", "RANGE", "LIST"])
            .ok_or_else(|| reject_syntax(parser, "a method such as RANGE"))?;
        let mut key = parser.parse_expression()?;
        columns.needs_integer = matches!(key, Expr::Column { .. });
        key.visit_column_names(&mut |name| columns.names.push(name.clone()));
    }
    Ok(columns)
}
