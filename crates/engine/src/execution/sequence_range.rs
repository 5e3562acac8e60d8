//! Derives a sequence's bounds, start and increment from its options.

use crate::catalog::SequenceError;
use crate::sql::SequenceOptions;
use crate::storage::{Sequence, SequenceState};
use crate::types::DataType;

/// The least and the greatest value of an integer type.
pub(super) fn get_integer_range(data_type: &DataType) -> Option<(i64, i64)> {
    let DataType::Integer { bytes } = data_type else { return None };
    let unused_bits = 64 - 8 * u32::from(*bytes);
    Some((i64::MIN >> unused_bits, i64::MAX >> unused_bits))
}

/// Applies the options that decide which values `sequence` generates, and checks that they agree. A sequence that
/// `is_named` starts by default at 1 or -1, which is also its bound. Unless `is_strict`, a START WITH may extend that.
pub(super) fn set_range(
    sequence: &mut Sequence,
    options: &SequenceOptions,
    is_new: bool,
    is_named: bool,
    is_strict: bool,
) -> Result<(), SequenceError> {
    let old_range = get_integer_range(&sequence.data_type);
    let data_type = options.data_type.as_ref().unwrap_or(&sequence.data_type).clone();
    let (type_min, type_max) =
        get_integer_range(&data_type).ok_or(SequenceError::NotAnIntegerType { is_identity: false })?;
    let increment = options.increment.unwrap_or(sequence.increment);
    if increment == 0 {
        return Err(SequenceError::ZeroIncrement);
    }
    let explicit_start = options.start.filter(|_| !is_strict);
    let (default_min, default_max) = match increment {
        _ if !is_named => (type_min, type_max),
        1.. => (explicit_start.unwrap_or(1).min(1), type_max),
        _ => (type_min, explicit_start.unwrap_or(-1).max(-1)),
    };
    // A bound that was the old type's own follows the type.
    let kept_min = if old_range.is_some_and(|(min, _)| min == sequence.min) { type_min } else { sequence.min };
    let kept_max = if old_range.is_some_and(|(_, max)| max == sequence.max) { type_max } else { sequence.max };
    let min = options.min.unwrap_or((!is_new).then_some(kept_min)).unwrap_or(default_min);
    let max = options.max.unwrap_or((!is_new).then_some(kept_max)).unwrap_or(default_max);
    for (option, value) in [("MAXVALUE", max), ("MINVALUE", min)] {
        if is_strict && !(type_min..=type_max).contains(&value) {
            return Err(SequenceError::BoundExceedsType { option, value, data_type });
        }
    }
    if min >= max {
        return Err(SequenceError::EmptyRange { min, max });
    }
    let default_start = match increment {
        _ if !is_new => sequence.start,
        _ if !is_named => 1.clamp(min, max),
        1.. => min,
        _ => max,
    };
    let start = options.start.unwrap_or(default_start);
    if is_new || options.restart.is_some() {
        sequence.state = SequenceState { last_value: options.restart.flatten().unwrap_or(start), is_called: false };
    }
    for (option, value) in [("START", start), ("RESTART", sequence.state.last_value)] {
        if !(min..=max).contains(&value) {
            return Err(SequenceError::StartOutOfBounds { option, value, min, max });
        }
    }
    *sequence = Sequence { data_type, increment, min, max, start, ..sequence.clone() };
    Ok(())
}
