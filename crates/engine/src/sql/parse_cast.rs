//! The grammar of casts and typed literals, and of Teradata's attribute lists such as `x (DATE, FORMAT 'YYYYMMDD')`.

use sqlparser::tokenizer::Token;

use super::format_phrase::FormatPhrase;
use super::functions::TextUse;
use super::parser::Parser;
use super::{Expr, Operator};
use crate::types::{DataType, Domain, ExtendedType, Interval, IntervalField, Value, count_leading_digits};
use crate::{Result, ScenarioError};

/// The words with which an attribute list can start.
const ATTRIBUTE_WORDS: &str = "FORMAT TITLE NAMED CASESPECIFIC CS UPPERCASE UC DATE TIME TIMESTAMP BYTEINT SMALLINT INTEGER INT \
    BIGINT DECIMAL DEC NUMERIC NUMBER FLOAT REAL CHAR CHARACTER VARCHAR";

const EXTENDED_LITERAL_TYPES: &str =
    "TIMETZ TIMESTAMPTZ INTERVAL UUID JSON JSONB INET TEXT NUMERIC INTEGER BIGINT BOOLEAN";

#[derive(Default)]
struct Attributes {
    data_type: Option<DataType>,
    format: Option<String>,
    is_case_sensitive: Option<bool>,
    is_upper_case: bool,
}

impl Parser<'_> {
    /// Whether the token `lookahead` tokens ahead opens an attribute list.
    pub(super) fn is_at_attributes(&self, lookahead: usize) -> bool {
        let is_word = |offset: usize, words: &str| {
            let spelling = self.peek_spelling(lookahead + offset);
            words.split(' ').any(|word| word.eq_ignore_ascii_case(&spelling))
        };
        self.rules.functions.has_attribute_casts
            && self.peek_ahead(lookahead) == &Token::LParen
            && (is_word(1, ATTRIBUTE_WORDS) || is_word(1, "NOT") && is_word(2, "CASESPECIFIC CS"))
    }

    /// Parses the attribute list that is next. Unlike CAST, it right-justifies a number that it converts to text.
    pub(super) fn parse_attribute_cast(&mut self, value: Expr) -> Result<Expr> {
        let attributes = self.parse_parenthesized(|parser| parser.parse_attributes(true))?;
        self.apply_attributes(value, attributes, TextUse::Implicit)
    }

    /// Parses the inside of CAST, or of TRYCAST, which yields NULL instead of an error.
    pub(super) fn parse_cast(&mut self, yields_null: bool) -> Result<Expr> {
        let value = self.parse_expression()?;
        self.expect_keywords("AS")?;
        let attributes = self.parse_attributes(false)?;
        Ok(match self.apply_attributes(value, attributes, TextUse::Cast)? {
            Expr::Apply(Operator::Cast(domain), operands) if yields_null => {
                Expr::Apply(Operator::TryCast(domain), operands)
            }
            cast => cast,
        })
    }

    fn parse_attributes(&mut self, allows_commas: bool) -> Result<Attributes> {
        let mut attributes = Attributes::default();
        let case_options = [("CASESPECIFIC", true), ("CS", true), ("NOT CASESPECIFIC", false), ("NOT CS", false)];
        loop {
            if self.consume_keywords("FORMAT") {
                attributes.format = Some(self.parse_string()?);
            } else if self.consume_any(&["TITLE", "NAMED", "CHARACTER SET"]) {
                self.advance();
            } else if let Some(is_case_sensitive) = self.consume_one_of(&case_options) {
                attributes.is_case_sensitive = Some(is_case_sensitive);
            } else if self.consume_any(&["UPPERCASE", "UC"]) {
                attributes.is_upper_case = true;
            } else if attributes.data_type.is_none() {
                attributes.data_type = Some(self.parse_data_type()?);
                self.consume_keywords("AT LOCAL");
            } else {
                return Err(self.build_unsupported_error("This attribute of a cast"));
            }
            if !(allows_commas && self.consume_keywords(",")) && !matches!(self.peek(), Token::Word(_)) {
                return Ok(attributes);
            }
        }
    }

    fn apply_attributes(&self, mut value: Expr, attributes: Attributes, text_use: TextUse) -> Result<Expr> {
        let Attributes { data_type, format, is_case_sensitive, is_upper_case } = attributes;
        let mut domain = data_type.map(|data_type| Domain::new(data_type, self.rules));
        let is_to_text = domain.as_ref().is_some_and(|domain| domain.data_type.is_text());
        // A format applies to the conversion into a number or a date, and then to any conversion into text.
        if let Some(mut domain) = domain.take_if(|_| !is_to_text) {
            let format = format.iter().try_for_each(|phrase| domain.set_format(phrase));
            format.map_err(|feature| self.build_unsupported_error(&feature))?;
            value = value.wrap_in(Operator::Cast(domain.into()));
        } else if let Some(phrase) = format.filter(|phrase| !phrase.starts_with(['X', 'x'])) {
            let format = FormatPhrase::parse(&phrase);
            let format = format.ok_or_else(|| self.build_unsupported_error(&format!("The format '{phrase}'")))?;
            value = value.wrap_in(Operator::WithFormat(format.into()));
        }
        if let Some(domain) = domain {
            if text_use != TextUse::Cast {
                value = Expr::Apply(Operator::Concat, vec![value, Expr::Literal(Value::from_text(""))]);
            }
            value = value.wrap_in(Operator::Cast(domain.into()));
        }
        if is_upper_case {
            value = self.build_call("upper", vec![value])?;
        }
        Ok(match is_case_sensitive {
            Some(is_case_sensitive) => value.wrap_in(Operator::Collate { ignores_case: !is_case_sensitive }),
            None => value,
        })
    }

    /// Parses a literal such as `DATE '2026-01-31'` or `INTERVAL '2' DAY`, if one is next.
    pub(super) fn parse_typed_literal(&mut self) -> Result<Option<Expr>> {
        let has_extended_types = self.rules.types.extensions.parse_extended.is_some();
        let has_zone_clause =
            self.peek_any(&["TIME WITH TIME", "TIME WITHOUT TIME", "TIMESTAMP WITH TIME", "TIMESTAMP WITHOUT TIME"]);
        if !has_zone_clause && !matches!(self.peek_ahead(1), Token::SingleQuotedString(_)) {
            return Ok(None);
        }
        if !has_extended_types && self.consume_keywords("INTERVAL") {
            return self.parse_single_field_interval().map(Some);
        }
        let is_extended = has_extended_types && EXTENDED_LITERAL_TYPES.split(' ').any(|name| self.peek_keywords(name));
        if !is_extended && !self.peek_any(&["DATE", "TIME", "TIMESTAMP"]) {
            return Ok(None);
        }
        let mut data_type = self.parse_data_type()?;
        let position = self.position();
        let text = self.parse_string()?;
        if data_type == ExtendedType::INTERVAL.into() {
            data_type = self.parse_interval_qualifier()?.into();
        }
        let domain = Domain::new(data_type, self.rules);
        // Unless it starts with a year and has no zone, its value depends on the settings of the session that runs it.
        let is_iso = count_leading_digits(&text) == 4
            && matches!(domain.data_type, DataType::Date | DataType::Timestamp { with_zone: false, .. });
        if has_extended_types && !is_iso {
            return Ok(Some(Expr::Literal(Value::from_text(text)).wrap_in(Operator::Cast(domain.into()))));
        }
        match domain.parse_text(&text, self.rules) {
            Ok((value, _)) => Ok(Some(Expr::Literal(value.into_owned()))),
            // The server rejects the statement when it runs, which the failing cast reproduces.
            Err(_) if self.strictness == super::Strictness::Strict => {
                Ok(Some(Expr::Literal(Value::from_text(text)).wrap_in(Operator::Cast(domain.into()))))
            }
            Err(_) => {
                Err(ScenarioError::with_embedded_position(position, format!("`{text}` is not a {}.", domain.data_type)))
            }
        }
    }

    /// Parses `'3' MONTH`, in a dialect whose columns cannot hold intervals here.
    fn parse_single_field_interval(&mut self) -> Result<Expr> {
        let count = self.parse_string()?.trim().parse::<i32>().ok();
        let field = self.consume_one_of(&IntervalField::KEYWORDS).filter(|_| !self.peek_any(&["TO", "("]));
        let interval = count.zip(field).and_then(|(count, field)| Interval::from_field(count, field));
        let interval = interval.ok_or_else(|| self.build_unsupported_error("This interval"))?;
        Ok(Expr::Literal(crate::types::ExtendedValue::Interval(interval).into()))
    }
}
