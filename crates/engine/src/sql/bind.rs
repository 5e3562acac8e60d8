//! Binds an expression to columns.
//!
//! Binding runs once for each statement or constraint. It resolves names to indexes, infers types and collations, makes
//! implicit conversions explicit, converts and folds constants, and sorts long IN lists.

use std::sync::Arc;

use super::format_phrase::{FormatPhrase, ISO_DATE_PHRASE};
use super::functions::{Call, Parameter, TextUse};
use super::infer_type::{TypeError, find_type_error, infer_literal_type, infer_type, is_alternative, unify_types};
use super::value_list::ValueList;
use super::{Comparison, Expr, Operator, SqlRules, TextFormat};
use crate::types::{CharacterSet, Collation, DataType, Domain, ExtendedType, Rounding, Value, Weights};

/// The result of [`Expr::bind_typed`].
#[derive(Debug, Default)]
pub struct ExprType {
    /// `None` for NULL and a text literal, which take the type of their context.
    pub data_type: Option<DataType>,
    /// `None` unless the expression reads a column or declares a collation.
    pub collation: Option<Collation>,
    /// The first operator whose operands have types that it does not take.
    pub type_error: Option<TypeError>,
    pub format: Option<FormatPhrase>,
}

/// What an expression inherits from its columns and casts.
#[derive(Default)]
struct Attributes {
    data_type: Option<DataType>,
    collation: Option<Collation>,
    /// Whether `collation` is declared in the expression, and so overrides those of other operands.
    is_collation_explicit: bool,
    is_unsigned: bool,
    /// The format under which the value is converted to text.
    format: Option<FormatPhrase>,
}

struct Binder<'a, 'b> {
    find_column: &'b dyn Fn(&str) -> Option<(usize, &'a Domain)>,
    rules: &'static SqlRules,
    type_error: Option<TypeError>,
}

impl Expr {
    /// `find_column` returns the index and the domain of a column. The error is the name of one that does not exist.
    pub fn bind<'a>(
        &mut self,
        find_column: &impl Fn(&str) -> Option<(usize, &'a Domain)>,
        rules: impl Into<&'static SqlRules>,
    ) -> Result<(), String> {
        self.bind_typed(find_column, rules).map(drop)
    }

    /// As [`Self::bind`], and returns the type of the result.
    pub fn bind_typed<'a>(
        &mut self,
        find_column: &impl Fn(&str) -> Option<(usize, &'a Domain)>,
        rules: impl Into<&'static SqlRules>,
    ) -> Result<ExprType, String> {
        let mut binder = Binder { find_column, rules: rules.into(), type_error: None };
        let Attributes { data_type, collation, format, .. } = binder.bind(self)?;
        Ok(ExprType { data_type, collation, type_error: binder.type_error, format })
    }

    /// Adds the conversion to text that storing this bound expression of `data_type` and `format` in `target` implies, where
    /// a date's text depends on its format.
    pub(crate) fn format_for_column(
        &mut self,
        data_type: Option<&DataType>,
        format: Option<FormatPhrase>,
        target: &Domain,
        rules: &SqlRules,
    ) {
        let is_formatted = |data_type: &DataType| match rules.coercion {
            Some(_) => (rules.functions.find_formatter)(data_type, TextUse::Implicit).is_some(),
            None => rules.types.applies_column_format && data_type.is_temporal(),
        };
        if target.data_type.is_text() && data_type.is_some_and(is_formatted) {
            let format = TextFormat::new(data_type.cloned(), format, TextUse::Implicit, rules);
            *self = self.take().wrap_in(Operator::Format(format.into()));
        }
    }

    fn is_text_literal(&self) -> bool {
        matches!(self, Self::Literal(Value::Text(_)))
    }
}

impl TextFormat {
    fn new(data_type: Option<DataType>, phrase: Option<FormatPhrase>, text_use: TextUse, rules: &SqlRules) -> Self {
        let is_ansi_date = rules.types.extensions.date_settings.has_ansi_dates && data_type == Some(DataType::Date);
        Self {
            data_type,
            phrase: phrase.or_else(|| is_ansi_date.then(|| FormatPhrase::parse(ISO_DATE_PHRASE))?),
            text_use,
        }
    }
}

/// Gives a DATE `domain` without a FORMAT that of the session's DATEFORM, if that is ANSIDATE.
pub fn apply_date_form(domain: &mut Domain, rules: &SqlRules) {
    if rules.types.extensions.date_settings.has_ansi_dates
        && domain.data_type == DataType::Date
        && domain.date_format.is_none()
    {
        domain.date_format = crate::types::DateFormat::parse(ISO_DATE_PHRASE);
    }
}

/// Returns the format of the operands that can become the result of `operator`, if they all have the same.
fn find_common_format(operator: &Operator, operands: &[Attributes]) -> Option<FormatPhrase> {
    let is_result = |index: usize| {
        is_alternative(operator, index, operands.len()) || (index == 0 && matches!(operator, Operator::NullIf(_)))
    };
    let results =
        operands.iter().enumerate().filter(|(index, operand)| is_result(*index) && operand.data_type.is_some());
    let mut formats = results.map(|(_, operand)| &operand.format);
    let first = formats.next()?;
    formats.all(|format| format == first).then(|| first.clone())?
}

/// A declared collation wins over that of a column, then bytes and the larger character set win, and then code point order.
fn find_dominant_collation(operands: &[Attributes]) -> Option<Collation> {
    let is_text = |data_type: &DataType| !data_type.is_number() && !data_type.is_temporal();
    let candidates = operands.iter().filter(|operand| operand.data_type.as_ref().is_none_or(is_text));
    let get_priority = |&(is_explicit, collation): &(bool, Collation)| {
        let character_set = collation.character_set;
        (
            is_explicit,
            character_set == CharacterSet::Binary,
            character_set.get_max_character_bytes(),
            collation.weights == Weights::CodePoint,
        )
    };
    let collations = candidates.filter_map(|operand| Some((operand.is_collation_explicit, operand.collation?)));
    collations.max_by_key(get_priority).map(|(_, collation)| collation)
}

impl Binder<'_, '_> {
    fn bind(&mut self, expr: &mut Expr) -> Result<Attributes, String> {
        match expr {
            Expr::Literal(value) => {
                let has_iso_format = matches!(value, Value::Date(_)) && self.rules.types.applies_column_format;
                let format = has_iso_format.then(|| FormatPhrase::parse(ISO_DATE_PHRASE)).flatten();
                Ok(Attributes { data_type: infer_literal_type(value, self.rules), format, ..Attributes::default() })
            }
            Expr::Column { name, index } => {
                let (column_index, domain) = (self.find_column)(name).ok_or_else(|| name.clone())?;
                *index = column_index;
                Ok(Attributes { collation: Some(domain.collation), ..self.describe_domain(domain) })
            }
            Expr::Apply(_, operands) => {
                let operand_attributes =
                    operands.iter_mut().map(|operand| self.bind(operand)).collect::<Result<_, _>>()?;
                Ok(self.bind_operator(expr, operand_attributes))
            }
        }
    }

    fn describe_domain(&self, domain: &Domain) -> Attributes {
        let format = FormatPhrase::from_domain(domain).filter(|_| self.rules.types.applies_column_format);
        Attributes {
            data_type: Some(domain.data_type.clone()),
            format,
            is_unsigned: domain.number_attributes.is_unsigned,
            ..Attributes::default()
        }
    }

    /// Binds the operator of `expr`, whose operands are bound. It is not inlined, to keep the recursion's frames small.
    #[inline(never)]
    fn bind_operator(&mut self, expr: &mut Expr, mut operand_attributes: Vec<Attributes>) -> Attributes {
        let Expr::Apply(operator, operands) = expr else { return Attributes::default() };
        let types = Vec::from_iter(operand_attributes.iter().map(|attributes| attributes.data_type.clone()));
        // On text, a date format says how the text is parsed.
        if let Operator::WithFormat(phrase) = operator
            && let FormatPhrase::Date(format) = &**phrase
            && types[0].as_ref().is_none_or(DataType::is_text)
        {
            let data_type = match (format.has_complete_date(), format.has_time()) {
                (true, true) => DataType::Timestamp { decimals: 6, with_zone: false },
                (false, true) => DataType::Time { decimals: 6 },
                (_, false) => DataType::Date,
            };
            *operator = Operator::Cast(
                Domain { date_format: Some(format.clone()), ..Domain::new(data_type, self.rules) }.into(),
            );
        }
        if let Operator::Cast(domain) | Operator::TryCast(domain) = operator {
            apply_date_form(domain, self.rules);
        }
        if *operator == Operator::Subtract
            && matches!(types[0], Some(DataType::Extended(ExtendedType::Jsonb)))
            && let Some(function) = self.rules.functions.iter_functions().find(|function| function.has_name("-"))
        {
            *operator = Operator::Call(Call::new(function, "-", None).into());
        }
        // An operator such as `@>` has a meaning of its own for a type that is not simulated, whose values are unchecked.
        let is_opaque = |data_type: &DataType| {
            matches!(data_type, DataType::Opaque(_) | DataType::Extended(ExtendedType::Named(_)))
        };
        if let Operator::Call(call) = operator
            && call.function.reads_structure()
            && types.iter().flatten().any(is_opaque)
            && self.rules.types.extensions.has_user_defined_types
        {
            *expr = Expr::Literal(Value::Null);
            return Attributes::default();
        }
        self.type_error = self.type_error.take().or_else(|| find_type_error(operator, &types, self.rules));
        if let Some(coercion) = self.rules.coercion {
            let is_explicit = operand_attributes.iter().any(|operand| operand.is_collation_explicit);
            let describe =
                |operand: &Attributes| (operand.data_type.clone(), operand.collation.filter(|_| !is_explicit));
            let operand_types = Vec::from_iter(operand_attributes.iter().map(describe));
            let error = (coercion.bind_operands)(operator, operands, &operand_types, self.rules).err();
            self.type_error = self.type_error.take().or(error.map(|error| TypeError::Rejected(error.into())));
        }
        let collation = self.bind_collation(operator, operands, &operand_attributes);
        let common_type = self.unify_alternatives(operator, operands, &types);
        let data_type = infer_type(operator, &types, common_type, self.rules);
        self.convert_operands(operator, operands, &mut operand_attributes);
        let format = (data_type == Some(DataType::Date)).then(|| find_common_format(operator, &operand_attributes));
        let mut attributes = Attributes { data_type, collation, format: format.flatten(), ..Attributes::default() };
        match operator {
            Operator::Call(call) => {
                call.argument_types = types;
                call.has_unsigned_argument = operand_attributes.iter().any(|operand| operand.is_unsigned);
                attributes.is_unsigned = call.has_unsigned_argument && !call.name.starts_with(char::is_alphabetic);
            }
            Operator::Cast(domain) => attributes.format = self.describe_domain(domain).format,
            Operator::WithFormat(format) => attributes.format = Some((**format).clone()),
            Operator::Collate { ignores_case } => {
                let collation = collation.unwrap_or_else(|| self.get_literal_collation());
                attributes.collation = Some(Collation { ignores_case: *ignores_case, ..collation });
                attributes.is_collation_explicit = true;
            }
            Operator::WithCollation(collation) => {
                attributes.collation = Some(*collation);
                attributes.is_collation_explicit = true;
            }
            Operator::Compare(..) | Operator::CompareAny(..) | Operator::In(_) | Operator::NullIf(_)
                if self.rules.coercion.is_none() =>
            {
                self.bind_comparison(operator, operands, &types);
            }
            _ => {}
        }
        self.simplify(expr, &attributes.data_type, operand_attributes.first());
        attributes
    }

    fn get_literal_collation(&self) -> Collation {
        Domain::new(DataType::TEXT, self.rules).collation
    }

    /// Stores the collation that `operator` compares by, and returns the one that its result inherits.
    fn bind_collation(
        &self,
        operator: &mut Operator,
        operands: &[Expr],
        attributes: &[Attributes],
    ) -> Option<Collation> {
        if self.rules.coercion.is_some() {
            let collation = find_dominant_collation(attributes);
            operator
                .get_collation_mut()
                .into_iter()
                .for_each(|slot| *slot = collation.unwrap_or_else(|| self.get_literal_collation()));
            return collation;
        }
        let has_text_operand = attributes.iter().any(|operand| operand.data_type == Some(DataType::TEXT));
        // If either operand is case-sensitive, the comparison is.
        let inherited = attributes.iter().filter_map(|operand| operand.collation).reduce(|left, right| Collation {
            ignores_case: left.ignores_case && right.ignores_case,
            // Beside CHAR, a VARCHAR is compared as CHAR. Beside TEXT, a CHAR is compared as TEXT.
            ignores_trailing_blanks: match has_text_operand {
                true => left.ignores_trailing_blanks && right.ignores_trailing_blanks,
                false => left.ignores_trailing_blanks || right.ignores_trailing_blanks,
            },
            ..left
        });
        if let Some(slot) = operator.get_collation_mut() {
            let literal_collation = self.get_literal_collation();
            let collation = inherited.unwrap_or(literal_collation);
            // Where a literal takes the type of the other operand, as next to citext, it has no collation of its own.
            let has_literal = self.rules.types.extensions.parse_extended.is_none()
                && operands.iter().any(|operand| matches!(operand, Expr::Literal(_)));
            let explicit =
                attributes.iter().find(|operand| operand.is_collation_explicit).and_then(|operand| operand.collation);
            *slot = explicit.unwrap_or(Collation {
                ignores_case: collation.ignores_case && (literal_collation.ignores_case || !has_literal),
                ..collation
            });
        }
        // Text that is computed from a CHAR value is no CHAR value, so its trailing blanks count.
        let yields_text = match operator {
            Operator::Cast(domain) => matches!(domain.data_type, DataType::Varchar { .. }),
            other => matches!(other, Operator::Concat | Operator::Call(_)),
        };
        let ignores_trailing_blanks = self.rules.types.ignores_trailing_blanks;
        inherited
            .map(|collation| if yields_text { Collation { ignores_trailing_blanks, ..collation } } else { collation })
    }

    /// Converts the operands that can become the result to their common type, and returns it.
    fn unify_alternatives(
        &self,
        operator: &Operator,
        operands: &mut [Expr],
        types: &[Option<DataType>],
    ) -> Option<DataType> {
        let indexes =
            Vec::from_iter((0..operands.len()).filter(|&index| is_alternative(operator, index, operands.len())));
        let has_text_literal = indexes.iter().any(|&index| operands[index].is_text_literal());
        let Some(common_type) = unify_types(indexes.iter().map(|&index| &types[index])) else {
            return has_text_literal.then_some(DataType::TEXT);
        };
        // Without strict types, a text literal beside a number makes the result text.
        if has_text_literal && (common_type.is_text() || self.rules.types.extensions.parse_extended.is_none()) {
            return common_type.is_text().then_some(DataType::TEXT);
        }
        let target_type = common_type.remove_limits();
        for index in indexes {
            let changes_representation = match (&types[index], &target_type) {
                (None, _) => operands[index].is_text_literal(),
                (Some(DataType::Integer { .. }), DataType::AnyDecimal)
                | (Some(DataType::Date), DataType::Timestamp { .. }) => true,
                (Some(source_type), DataType::Float { .. }) => !matches!(source_type, DataType::Float { .. }),
                _ => false,
            };
            if changes_representation {
                self.wrap_and_fold(
                    &mut operands[index],
                    Operator::Cast(Domain::new(target_type.clone(), self.rules).into()),
                );
            }
        }
        Some(if has_text_literal { target_type } else { common_type })
    }

    /// Writes out each conversion to text that depends on the operand's type or format, and converts constant arguments.
    fn convert_operands(&self, operator: &Operator, operands: &mut [Expr], attributes: &mut [Attributes]) {
        for (index, (operand, Attributes { data_type, format, .. })) in operands.iter_mut().zip(attributes).enumerate()
        {
            let text_use = match operator {
                Operator::Cast(domain) if domain.data_type.is_text() => TextUse::Cast,
                Operator::Concat => TextUse::Implicit,
                Operator::Like(_) if index == 0 => TextUse::Output,
                Operator::Call(call) => match (call.function.get_parameter(index), &*operand) {
                    (Parameter::Text, _) if index == 0 && call.name.starts_with('~') => TextUse::Output,
                    (Parameter::Text, _) => TextUse::Implicit,
                    (Parameter::Output, _) => TextUse::Output,
                    (parameter, Expr::Literal(value)) if let Some(data_type) = parameter.find_conversion(value) => {
                        self.wrap_and_fold(operand, Operator::Cast(Domain::new(data_type, self.rules).into()));
                        continue;
                    }
                    _ => continue,
                },
                _ => continue,
            };
            let find_formatter = |data_type: &DataType| (self.rules.functions.find_formatter)(data_type, text_use);
            if format.is_some() || data_type.as_ref().and_then(find_formatter).is_some() {
                let format = TextFormat::new(data_type.take(), format.take(), text_use, self.rules);
                self.wrap_and_fold(operand, Operator::Format(format.into()));
            }
        }
    }

    /// Converts the literals of a comparison to the type of its other operand, once instead of for each row.
    fn bind_comparison(&self, operator: &Operator, operands: &mut [Expr], types: &[Option<DataType>]) {
        let column_type = operands.iter().zip(types).find(|(operand, _)| !matches!(operand, Expr::Literal(_)));
        let data_type = column_type.and_then(|(_, data_type)| data_type.as_ref()).or(types.iter().flatten().next());
        let Some(data_type) = data_type else { return };
        if let Operator::CompareAny(..) = operator {
            let array_type = types[0].as_ref().map_or(DataType::TEXT, |element_type| match element_type.is_text() {
                true => DataType::TEXT,
                false => element_type.remove_limits(),
            });
            return self.convert_literal(&mut operands[1], &array_type.into_array());
        }
        // The first operand of NULLIF is its result, and so keeps its scale.
        let kept_count = usize::from(matches!(operator, Operator::NullIf(_)) && !operands[0].is_text_literal());
        operands[kept_count..].iter_mut().for_each(|operand| self.convert_literal(operand, data_type));
        if let Operator::Compare(comparison, _) = operator
            && !matches!(comparison, Comparison::Equal | Comparison::NotEqual | Comparison::NotDistinct)
            && let Some(enumeration) = data_type.as_enum()
        {
            operands.iter_mut().for_each(|label| self.wrap_and_fold(label, Operator::LabelIndex(enumeration.clone())));
        }
    }

    /// Converts `operand` if it is a literal. An invalid literal is left as it is, and fails on evaluation.
    fn convert_literal(&self, operand: &mut Expr, data_type: &DataType) {
        let Expr::Literal(literal) = operand else { return };
        if let Value::Text(text) = literal {
            let target_type = match data_type {
                DataType::Integer { .. } if self.rules.functions.format_type_name.is_none() => DataType::AnyDecimal,
                DataType::Extended(_) if self.rules.types.extensions.parse_extended.is_none() => return,
                DataType::Timestamp { .. } if self.rules.types.extensions.parse_extended.is_none() => {
                    DataType::Timestamp { decimals: 6, with_zone: true }
                }
                DataType::Char { .. } | DataType::Varchar { .. } | DataType::Opaque(_) => return,
                _ => data_type.remove_limits(),
            };
            let domain = Domain::new(target_type, self.rules);
            match domain.parse_text(text, self.rules) {
                Ok((value, _)) => *literal = value.into_owned(),
                Err(_) => return *operand = operand.take().wrap_in(Operator::Cast(domain.into())),
            }
        }
        match (data_type, literal.as_decimal()) {
            (DataType::Decimal { scale, .. }, Some(decimal)) if decimal.scale < *scale => {
                let rescaled = decimal.rescale(*scale, Rounding::TowardZero);
                *literal = Value::Decimal(rescaled.map_or(decimal, |(rescaled, _)| rescaled));
            }
            (DataType::Float { .. }, Some(decimal)) => *literal = Value::Float(decimal.to_f64()),
            _ => {}
        }
    }

    fn wrap_and_fold(&self, expr: &mut Expr, operator: Operator) {
        *expr = expr.take().wrap_in(operator);
        self.fold_constant(expr);
    }

    /// Replaces an operator on literals with its value, unless it fails or raises a warning.
    fn fold_constant(&self, expr: &mut Expr) {
        if let Expr::Apply(operator, operands) = expr
            && operator.is_foldable()
            && operands.iter().all(|operand| matches!(operand, Expr::Literal(_)))
            && let (Ok(value), warnings) =
                super::collect_warnings(|| expr.evaluate(&[], self.rules).map(Value::into_owned))
            && warnings.is_empty()
        {
            *expr = Expr::Literal(value);
        }
    }

    /// Replaces the operator of `expr`, whose result is a `data_type`, with the form in which it is evaluated.
    fn simplify(&self, expr: &mut Expr, data_type: &Option<DataType>, first_operand: Option<&Attributes>) {
        self.fold_constant_and_check(expr, data_type);
        let Expr::Apply(operator, operands) = expr else { return };
        let first_type = first_operand.and_then(|attributes| attributes.data_type.as_ref());
        match operator {
            Operator::WithFormat(_) | Operator::Collate { .. } | Operator::WithCollation(_) => {
                *expr = operands.remove(0)
            }
            // pg_dump casts each VARCHAR column to TEXT.
            Operator::Cast(domain)
                if domain.data_type == DataType::TEXT && matches!(first_type, Some(DataType::Varchar { .. })) =>
            {
                *expr = operands.remove(0);
            }
            Operator::In(collation) if let Some(list) = ValueList::from_literals(&operands[1..], *collation) => {
                *operator = Operator::InList(Arc::new(list));
                operands.truncate(1);
            }
            _ => {}
        }
    }

    /// Folds `expr`, and adds the operator that gives its value the representation and the range of `data_type`.
    fn fold_constant_and_check(&self, expr: &mut Expr, data_type: &Option<DataType>) {
        let Expr::Apply(operator, _) = expr else { return };
        let extensions = &self.rules.types.extensions;
        let conversion = match data_type {
            Some(DataType::Integer { bytes: bytes @ ..8 })
                if operator.is_arithmetic() && extensions.checks_integer_width =>
            {
                Some(Operator::FitInteger { bytes: *bytes })
            }
            Some(array_type @ DataType::Extended(ExtendedType::Array(_)))
                if *operator == Operator::Array && extensions.parse_extended.is_some() =>
            {
                Some(Operator::Cast(Domain::new(array_type.clone(), self.rules).into()))
            }
            _ => None,
        };
        self.fold_constant(expr);
        conversion.into_iter().for_each(|conversion| self.wrap_and_fold(expr, conversion));
    }
}
