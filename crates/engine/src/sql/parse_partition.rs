//! The grammar of PARTITION BY, and of a partition's bound.

use super::parse_unchecked::build_unchecked_constraint;
use super::parser::Parser;
use super::{
    Bound, BoundSpec, Comparison, Constraint, ConstraintKind, CreateTable, Expr, Operator, PartitionKey,
    PartitionStrategy, RangeLimit,
};
use crate::Result;
use crate::types::Value;

const STRATEGIES: [(&str, PartitionStrategy); 3] =
    [("RANGE", PartitionStrategy::Range), ("LIST", PartitionStrategy::List), ("HASH", PartitionStrategy::Hash)];

impl Parser<'_> {
    /// Parses what follows PARTITION BY into `table`.
    pub(super) fn parse_partitioning(&mut self, table: &mut CreateTable) -> Result<()> {
        let position = self.position();
        let start_index = self.token_index;
        if let Some(strategy) = self.consume_one_of(&STRATEGIES) {
            let terms = self.parse_parenthesized(|parser| parser.parse_comma_separated(Self::parse_index_term))?;
            if self.is_at_statement_end() || self.peek_any(&["WITH", "USING", "TABLESPACE", "ON COMMIT"]) {
                table.partition_key = Some(PartitionKey { strategy, terms });
                return Ok(());
            }
            // GaussDB lists the partitions here.
            self.token_index = start_index;
        }
        let levels = match self.peek_keywords("(") {
            true => self.parse_parenthesized(|parser| parser.parse_comma_separated(Self::parse_partition_level))?,
            false => vec![self.parse_partition_level()?],
        };
        table.is_column_partitioned |= levels.contains(&None);
        table.constraints.extend(levels.into_iter().flatten().map(|kind| Constraint::new(None, position, kind)));
        Ok(())
    }

    /// Parses FOR VALUES … or DEFAULT.
    pub(super) fn parse_partition_bound(&mut self) -> Result<BoundSpec> {
        if self.consume_keywords("DEFAULT") {
            return Ok(Bound::Default);
        }
        self.expect_keywords("FOR VALUES")?;
        if self.consume_keywords("IN") {
            return self
                .parse_parenthesized(|parser| parser.parse_comma_separated(Self::parse_expression))
                .map(Bound::List);
        }
        if self.consume_keywords("WITH") {
            return self.parse_parenthesized(Self::parse_hash_bound);
        }
        self.expect_keywords("FROM")?;
        let lower = self.parse_range_limits()?;
        self.expect_keywords("TO")?;
        Ok(Bound::Range { lower, upper: self.parse_range_limits()? })
    }

    fn parse_hash_bound(&mut self) -> Result<BoundSpec> {
        let keywords =
            if self.peek_keywords("REMAINDER") { ["REMAINDER", ", MODULUS"] } else { ["MODULUS", ", REMAINDER"] };
        let mut numbers = [0; 2];
        for (keyword, number) in keywords.into_iter().zip(&mut numbers) {
            self.expect_keywords(keyword)?;
            *number = self.parse_integer(0..=i32::MAX.into())? as u64;
        }
        numbers.rotate_left(usize::from(keywords[0] == "REMAINDER"));
        Ok(Bound::Hash { modulus: numbers[0], remainder: numbers[1] })
    }

    fn parse_range_limits(&mut self) -> Result<Vec<RangeLimit<Expr>>> {
        let parse_limit = |parser: &mut Self| {
            let infinite = parser.consume_one_of(&[("MINVALUE", RangeLimit::Min), ("MAXVALUE", RangeLimit::Max)]);
            infinite.map_or_else(|| parser.parse_expression().map(RangeLimit::Value), Ok)
        };
        self.parse_parenthesized(|parser| parser.parse_comma_separated(parse_limit))
    }

    /// Parses one partitioning level as the condition that a row must meet. `None` for column partitioning.
    fn parse_partition_level(&mut self) -> Result<Option<ConstraintKind>> {
        let start_index = self.token_index;
        let condition = if self.consume_keywords("RANGE_N") {
            self.parse_parenthesized(Self::parse_range_n)?
        } else if self.consume_keywords("CASE_N") {
            self.parse_parenthesized(Self::parse_case_n)?
        } else if self.consume_keywords("COLUMN") {
            // Column groups and their compression follow.
            self.skip_element(&["ON COMMIT", "INDEX", "UNIQUE", "NO PRIMARY"])?;
            return Ok(None);
        } else {
            self.skip_element(&[])?;
            return Ok(Some(build_unchecked_constraint("Partitioning other than by RANGE_N, CASE_N or COLUMN")));
        };
        let text = self.get_text_since(start_index);
        if self.consume_keywords("ADD") {
            self.advance();
        }
        Ok(Some(ConstraintKind::Partition { condition, text }))
    }

    fn parse_range_n(&mut self) -> Result<Expr> {
        let value = self.parse_sum()?;
        self.expect_keywords("BETWEEN")?;
        let parse_bound =
            |parser: &mut Self| if parser.consume_keywords("*") { Ok(None) } else { parser.parse_sum().map(Some) };
        let mut ranges = Vec::new();
        while !self.peek_any(&["NO RANGE", "UNKNOWN"]) {
            let low = parse_bound(self)?;
            let high = if self.consume_keywords("AND") { Some(parse_bound(self)?) } else { None };
            if self.consume_keywords("EACH") {
                while !self.peek_any(&[",", ")"]) && !self.is_at_statement_end() {
                    self.skip_item()?;
                }
            }
            ranges.push((low, high));
            if !self.consume_keywords(",") {
                break;
            }
        }
        let membership = ranges.iter().enumerate().map(|(index, (low, high))| {
            // A range without an end runs up to the start_index of the next.
            let high = match high {
                Some(high) => high.clone().map(|high| (Comparison::LessOrEqual, high)),
                None => ranges
                    .get(index + 1)
                    .and_then(|next_range| next_range.0.clone())
                    .map(|next_range| (Comparison::Less, next_range)),
            };
            let bounds = low.clone().map(|low| (Comparison::GreaterOrEqual, low)).into_iter().chain(high);
            Expr::Apply(
                Operator::And,
                bounds.map(|(comparison, bound)| Expr::compare(comparison, value.clone(), bound)).collect(),
            )
        });
        let membership = Expr::Apply(Operator::Or, membership.collect());
        Ok(self.parse_default_partitions("NO RANGE", membership))
    }

    fn parse_case_n(&mut self) -> Result<Expr> {
        let mut cases = Vec::new();
        while !self.peek_any(&["NO CASE", "UNKNOWN"]) {
            cases.push(self.parse_expression()?);
            if !self.consume_keywords(",") {
                break;
            }
        }
        Ok(self.parse_default_partitions("NO CASE", Expr::Apply(Operator::Or, cases)))
    }

    /// Parses the partitions for rows that match no other (`outside_phrase`) and for rows whose match is UNKNOWN.
    /// Returns the condition under which a row has a partition.
    fn parse_default_partitions(&mut self, outside_phrase: &str, membership: Expr) -> Expr {
        let has_outside_partition = self.consume_keywords(outside_phrase);
        let has_unknown_partition = self.consume_any(&["OR UNKNOWN", ", UNKNOWN", "UNKNOWN"]);
        let build_literal = |value: bool| Expr::Literal(Value::Boolean(value));
        match (has_outside_partition, has_unknown_partition) {
            (true, true) => build_literal(true),
            (true, false) => membership.wrap_in(Operator::IsNull).wrap_in(Operator::Not),
            (false, _) => Expr::Apply(Operator::Coalesce, vec![membership, build_literal(has_unknown_partition)]),
        }
    }
}
