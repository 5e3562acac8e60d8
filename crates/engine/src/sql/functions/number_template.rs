//! The templates of `to_char` and `to_number`, such as `FM9,990.00`, and the choice between a date and a number template.

use super::date_template::DateTemplate;
use super::regex::get_constant_text;
use super::{Arguments, Compiled, FunctionResult};
use crate::types::{Value, ViolationKind, WideNumber};

#[derive(Debug)]
pub struct NumberTemplate {
    /// The characters `9`, `0`, `,` and `.`, after an optional `L`, `$` or `S`.
    positions: String,
    /// FM: no leading blanks and no optional trailing zeros.
    is_compact: bool,
}

impl NumberTemplate {
    /// `None` if `template` has an element that is not simulated.
    fn parse(template: &str) -> Option<Self> {
        let template = template.to_ascii_uppercase().replace('G', ",").replace('D', ".");
        let positions = template.trim_prefix("FM");
        let digits = positions.trim_prefix(['L', '$', 'S']);
        let (integer, fraction) = digits.split_once('.').unwrap_or((digits, ""));
        let is_valid = integer.starts_with(['9', '0'])
            && integer.chars().all(|position| "90,".contains(position))
            && fraction.chars().all(|position| "90".contains(position))
            && !digits.ends_with(['.', ',']);
        is_valid.then(|| Self { positions: positions.into(), is_compact: template.starts_with("FM") })
    }

    /// The number of digit positions before and after the point.
    pub fn count_digits(&self) -> (usize, usize) {
        let (integer, fraction) = self.positions.split_once('.').unwrap_or((&self.positions, ""));
        (integer.matches(['9', '0']).count(), fraction.len())
    }

    fn format_value(&self, value: &Value<'_>) -> FunctionResult<'static> {
        let (integer_count, template_scale) = self.count_digits();
        // A float is written with at most 15 significant digits.
        let scale = match value {
            Value::Float(float) => template_scale.min(15_usize.saturating_sub(format!("{:.0}", float.abs()).len())),
            _ => template_scale,
        };
        let text = match (value, value.as_wide_number()) {
            (Value::Float(float), _) if float.is_finite() => format!("{float:.scale$}"),
            (_, Some(WideNumber::Finite(decimal))) => WideNumber::Finite(decimal.round(scale as i64).0).to_string(),
            _ => value.as_f64().ok_or(ViolationKind::InvalidNumber)?.to_string(),
        };
        let sign = if text.starts_with('-') {
            "-"
        } else if self.is_compact {
            ""
        } else {
            " "
        };
        let unsigned = text.trim_prefix('-');
        let (integer, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        if integer.len() > integer_count || unsigned == "inf" {
            let positions = &self.positions[..self.positions.len() - (template_scale - scale)];
            return Ok(Value::from_text(sign.to_owned() + &positions.replace(['9', '0'], "#")));
        }
        let (integer_positions, fraction_positions) = self.positions.split_once('.').unwrap_or((&self.positions, ""));
        let required_count = fraction_positions.rfind('0').map_or(0, |index| index + 1);
        let kept_count = if self.is_compact { fraction.trim_end_matches('0').len().max(required_count) } else { scale };
        let fraction = fraction.get(..kept_count).unwrap_or(fraction);
        // A zero before the point is written only if no digit follows.
        let integer = if integer == "0" && !fraction.is_empty() { "" } else { integer };
        let padded_integer = format!("{integer:>integer_count$}");
        let mut digits = padded_integer.chars();
        let mut number = String::new();
        for position in integer_positions.chars() {
            match if position == ',' { None } else { digits.next() } {
                None | Some(' ') if number.is_empty() && position != '0' => {}
                None => number.push(','),
                Some(digit) => number.push(if digit == ' ' { '0' } else { digit }),
            }
        }
        let padding = " ".repeat(if self.is_compact { 0 } else { integer_positions.len() - number.len() });
        Ok(Value::from_text(format!("{padding}{sign}{number}{}{fraction}", if scale > 0 { "." } else { "" })))
    }

    /// Collects the sign, digits and point of `text` that are at the template's positions. Other characters are skipped.
    pub fn extract_number(&self, text: &str) -> String {
        let (_, scale) = self.count_digits();
        let mut characters = text.chars().peekable();
        let mut sign = ' ';
        let mut number = String::new();
        for position in self.positions.chars() {
            match position {
                'S' => continue,
                '$' => drop(characters.next()),
                'L' => drop(characters.next_if(|next| !"0123456789.,+-".contains(*next))),
                ',' => drop(characters.next_if_eq(&',')),
                _ => {
                    characters.next_if_eq(&' ');
                    if position != '.' && number.trim_prefix('.').is_empty() {
                        sign = characters.next_if(|next| matches!(next, '+' | '-')).unwrap_or(sign);
                    }
                    let decimal_count = number.split_once('.').map(|(_, decimals)| decimals.len());
                    match characters.next() {
                        Some(digit @ '0'..='9') if decimal_count != Some(scale) => number.push(digit),
                        Some('.') if scale > 0 && decimal_count.is_none() => number.push('.'),
                        _ => {}
                    }
                }
            }
        }
        format!("{sign}{}", number.trim_suffix('.'))
    }

    /// Whether `text` has the template's group separators, and no more digits than it.
    pub fn matches_exactly(&self, text: &str) -> bool {
        let text = text.trim_matches(' ').trim_prefix(['+', '-']);
        let text = if self.positions.starts_with(['L', '$']) { text.trim_prefix('$') } else { text };
        let (integer, fraction) = text.split_once('.').unwrap_or((text, ""));
        let mut positions = self.positions.split('.').next().unwrap_or_default().chars().rev();
        let fits = |character: char| match positions.next() {
            Some('9' | '0') => character.is_ascii_digit(),
            position => position == Some(',') && character == ',',
        };
        integer.chars().rev().all(fits) && fraction.len() <= self.count_digits().1
    }
}

pub fn compile_number_input(constants: &[Option<Value<'static>>]) -> Option<Compiled> {
    NumberTemplate::parse(get_constant_text(constants, 1, "")?).map(Compiled::NumberTemplate)
}

pub fn compile_date_input(constants: &[Option<Value<'static>>]) -> Option<Compiled> {
    let template = DateTemplate::parse(get_constant_text(constants, 1, "YYYY-MM-DD")?);
    template.filter(DateTemplate::is_parsable).map(Compiled::DateTemplate)
}

/// Compiles the template of `to_char`. Only the template tells the parser whether the value is a number.
pub fn compile_output(constants: &[Option<Value<'static>>]) -> Option<Compiled> {
    let template = get_constant_text(constants, 1, "")?;
    if template.contains(['9', '0']) && !template.contains(['Y', 'y', 'H', 'h']) {
        let template = NumberTemplate::parse(template).filter(|template| template.positions.starts_with(['9', '0']));
        return template.map(Compiled::NumberTemplate);
    }
    DateTemplate::parse(template).filter(DateTemplate::has_keyword).map(Compiled::DateTemplate)
}

pub fn format_with_template<'a>(arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    match arguments.get_compiled() {
        Compiled::NumberTemplate(template) => template.format_value(&arguments.values[0]),
        _ => get_date_template(&arguments).format_value(&arguments.values[0]),
    }
}

pub fn get_date_template<'a>(arguments: &'a Arguments<'_, '_>) -> &'a DateTemplate {
    let Compiled::DateTemplate(template) = arguments.get_compiled() else {
        unreachable!("the parser compiles each template")
    };
    template
}

pub fn get_number_template<'a>(arguments: &'a Arguments<'_, '_>) -> &'a NumberTemplate {
    let Compiled::NumberTemplate(template) = arguments.get_compiled() else {
        unreachable!("the parser compiles each template")
    };
    template
}
