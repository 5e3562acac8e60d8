//! Divides the values of a number, date or timestamp column into classes on which its CHECKs cannot differ.
//!
//! If the CHECKs only compare the column with constants, a class is one such constant, or all values between two
//! adjacent ones. One value that passes then proves its whole class valid.

use jiff::civil::DateTime;

use super::plain_number::parse_units;
use crate::catalog::Check;
use crate::sql::{Expr, Operator};
use crate::types::{DataType, Domain, FastTypeCheck, Rounding, Value};

/// A day has fewer microseconds than this.
const ORDINALS_PER_DAY: i64 = 1 << 37;
/// Fewer than the 24 significant bits of the narrowest float.
const CERTAIN_FLOAT_BITS: u32 = 20;

/// Maps values to *ordinals*: integers in the same order.
#[derive(Clone, Copy)]
enum OrdinalScale {
    Number { max_integer_digits: usize, max_decimals: usize },
    Date,
    Timestamp { max_decimals: usize },
}

pub(super) struct ValueClasses {
    scale: OrdinalScale,
    /// The first ordinal of each class but the first, ascending.
    boundaries: Vec<i64>,
    is_valid: Vec<bool>,
    /// Whether a value is rounded to a float, which may equal a constant that is only near it.
    is_float: bool,
}

impl ValueClasses {
    /// Returns `None` unless `checks` only compare the column at `column_index`, which has `domain`, with constants.
    pub fn new(column_index: usize, domain: &Domain, checks: &[&Check]) -> Option<Self> {
        let scale = match FastTypeCheck::from_domain(domain)? {
            FastTypeCheck::Number { max_integer_digits, max_decimals } => {
                OrdinalScale::Number { max_integer_digits, max_decimals }
            }
            FastTypeCheck::IsoDate => OrdinalScale::Date,
            FastTypeCheck::IsoTimestamp { max_decimals } => OrdinalScale::Timestamp { max_decimals },
            _ => return None,
        };
        let mut boundaries = Vec::new();
        checks.iter().all(|check| check.condition.collect_columns() == [column_index]).then_some(())?;
        checks.iter().try_for_each(|check| scale.add_boundaries(&check.condition, &mut boundaries))?;
        let is_float = matches!(domain.data_type, DataType::Float { .. });
        Some(Self { scale, is_valid: vec![false; boundaries.len() + 1], boundaries, is_float })
    }

    /// Returns whether the class of a field is known to be valid, for the caller to set. `None` if it must be evaluated.
    #[inline(always)]
    pub fn find_validity(&mut self, field: (usize, &[u8])) -> Option<&mut bool> {
        let ordinal = self.scale.parse_ordinal(field)?;
        let find_class = |ordinal: i64| self.boundaries.partition_point(|&boundary| boundary <= ordinal);
        if self.is_float {
            let margin = (ordinal.abs() >> CERTAIN_FLOAT_BITS) + 1;
            (find_class(ordinal - margin) == find_class(ordinal + margin)).then_some(())?;
        }
        self.is_valid.get_mut(find_class(ordinal))
    }
}

impl OrdinalScale {
    #[inline(always)]
    fn parse_ordinal(self, (length, padded): (usize, &[u8])) -> Option<i64> {
        match self {
            Self::Number { max_integer_digits, max_decimals } => {
                parse_units((length, padded), max_integer_digits, max_decimals)
            }
            Self::Date => Some(compute_time_ordinal(FastTypeCheck::read_date(length, padded)?, 0)),
            Self::Timestamp { max_decimals } => {
                let (date, microseconds) = FastTypeCheck::read_timestamp(length, padded, max_decimals)?;
                Some(compute_time_ordinal(date, microseconds))
            }
        }
    }

    /// Returns the ordinal of `constant`, or one next to it if it has none.
    fn find_ordinal(self, constant: &Value<'_>) -> Option<i64> {
        let time = match (self, constant) {
            (Self::Number { max_decimals, .. }, Value::Integer(_) | Value::Decimal(_)) => {
                let (rescaled, _) =
                    constant.as_decimal()?.rescale(max_decimals.try_into().ok()?, Rounding::TowardZero)?;
                return rescaled.units.try_into().ok();
            }
            (Self::Date | Self::Timestamp { .. }, Value::Date(date)) => DateTime::from(*date),
            (Self::Date | Self::Timestamp { .. }, Value::Timestamp(time)) => *time,
            _ => return None,
        };
        let seconds = (i64::from(time.hour()) * 60 + i64::from(time.minute())) * 60 + i64::from(time.second());
        let microseconds = seconds * 1_000_000 + i64::from(time.subsec_nanosecond() / 1_000);
        Some(compute_time_ordinal((time.year(), time.month() as u8, time.day() as u8), microseconds))
    }

    /// Gives each constant of `condition` a class of its own. `None` if it does anything but compare and combine.
    fn add_boundaries(self, condition: &Expr, boundaries: &mut Vec<i64>) -> Option<()> {
        let Expr::Apply(operator, operands) = condition else { return None };
        operands.iter().try_for_each(|operand| match (operator, operand) {
            (Operator::And | Operator::Or | Operator::Not, _) => self.add_boundaries(operand, boundaries),
            (Operator::Compare(..) | Operator::In(_) | Operator::IsNull, Expr::Column { .. }) => Some(()),
            (Operator::Compare(..) | Operator::In(_), Expr::Literal(constant)) => {
                let ordinal = self.find_ordinal(constant)?;
                let index = boundaries.partition_point(|&boundary| boundary <= ordinal);
                boundaries.insert(index, ordinal.checked_add(1)?);
                boundaries.insert(index, ordinal);
                Some(())
            }
            _ => None,
        })
    }
}

#[inline(always)]
fn compute_time_ordinal((year, month, day): (i16, u8, u8), microseconds: i64) -> i64 {
    ((i64::from(year) * 16 + i64::from(month)) * 32 + i64::from(day)) * ORDINALS_PER_DAY + microseconds
}

#[cfg(test)]
mod tests {
    use crate::runner::Engine;

    /// Returns the values that PostgreSQL's COPY would reject.
    fn list_invalid_values(column: &str, values: &[&'static str]) -> Vec<&'static str> {
        let scenario = format!(
            "format = 1\nsetup = \"CREATE TABLE t (x {column});\"\nsource.s.text = '''x\n{}\n'''\n\
             [[step]]\ntool = 'psql'\nmethod = 'copy'\nsource = 's'\ntable = 't'",
            values.join("\n")
        );
        let run = Engine::default().run_without_events(&scenario).unwrap();
        let is_invalid = |index| {
            matches!(run.trace.loads[0].prepared.validation_result(index), crate::prepare::ValidationResult::Invalid(_))
        };
        (0..).zip(values).filter(|(index, _)| is_invalid(*index)).map(|(_, value)| *value).collect()
    }

    #[test]
    fn a_valid_value_proves_nothing_about_a_constant_or_what_lies_beyond_it() {
        let numbers = ["-1.00", "0.01", "-0.01", "0", "1.49", "1.50", "7", "-0.00", "2"];
        let column = "numeric(4,2) CHECK (x <> 0 AND (x < 1.495 OR x IN (2, 3)))";
        assert_eq!(list_invalid_values(column, &numbers), ["0", "1.50", "7", "-0.00"]);
        let times = ["2026-02-01 00:00:00.1", "2026-02-01 00:00:00", "2027-01-01 00:00:00", "2026-01-31 23:59:59.9"];
        assert_eq!(list_invalid_values("timestamp CHECK (x > DATE '2026-02-01')", &times), [times[1], times[3]]);
    }

    #[test]
    fn a_number_that_rounds_to_a_constant_is_evaluated() {
        assert_eq!(list_invalid_values("real CHECK (x > 100)", &["200", "100.000001", "100.1"]), ["100.000001"]);
    }
}
