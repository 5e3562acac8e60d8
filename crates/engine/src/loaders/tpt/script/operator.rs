//! An operator as one APPLY uses it: its definition or template, and the attributes that apply.

use super::job::Obstacle;
use super::syntax::{Location, OperatorDefinition, OperatorReference, OperatorType, Scanner, Value};

/// The templates whose operators are simulated, each with the prefixes of its job variables, the strongest first.
const TEMPLATES: &[(&str, OperatorType, &[&str])] = &[
    ("$DDL", OperatorType::Ddl, &["DDL", "Target", ""]),
    ("$LOAD", OperatorType::Load, &["Load", "Target", ""]),
    ("$UPDATE", OperatorType::Update, &["Update", "Target", ""]),
    ("$DELETER", OperatorType::Update, &["Deleter", "Target", ""]),
    ("$STREAM", OperatorType::Stream, &["Stream", "Target", ""]),
    ("$INSERTER", OperatorType::Inserter, &["Inserter", "Target", ""]),
    ("$FILE_READER", OperatorType::FileReader, &["FileReader", "DCP", "Source", ""]),
    ("$DATACONNECTOR_PRODUCER", OperatorType::FileReader, &["DCP", "FileReader", "Source", ""]),
    ("$FILE_WRITER", OperatorType::FileWriter, &["FileWriter", "DCC", "Target", ""]),
    ("$DATACONNECTOR_CONSUMER", OperatorType::FileWriter, &["DCC", "FileWriter", "Target", ""]),
];
const OTHER_DOLLAR_NAMES: &str =
    "EXPORT SELECTOR ODBC OS_COMMAND SCHEMAP FE_OUTMOD FL_INMOD ML_INMOD INSERT JOBID TDWALLET";

/// Whether `$name` is TPT's own syntax, and no shell variable.
pub fn is_reserved_name(name: &str) -> bool {
    let template_names = TEMPLATES.iter().map(|(template_name, ..)| &template_name[1..]);
    template_names.chain(OTHER_DOLLAR_NAMES.split(' ')).any(|reserved| reserved.eq_ignore_ascii_case(name))
}

pub struct Operator<'a> {
    pub reference: &'a OperatorReference,
    /// `None` for a template.
    pub definition: Option<&'a OperatorDefinition>,
    pub operator_type: OperatorType,
    variable_prefixes: &'static [&'static str],
}

impl<'a> Operator<'a> {
    /// `definition` is the script's own operator of that name, if it has one.
    pub fn new(reference: &'a OperatorReference, definition: Option<&'a OperatorDefinition>) -> Result<Self, Obstacle> {
        let name = &reference.name;
        let template = TEMPLATES.iter().find(|(template_name, ..)| template_name.eq_ignore_ascii_case(name));
        let (operator_type, variable_prefixes) = match (definition, template) {
            (Some(definition), _) => (definition.operator_type.clone(), &[][..]),
            (None, Some((_, operator_type, prefixes))) => (operator_type.clone(), *prefixes),
            // An installation may have templates of its own.
            (None, None) if name.starts_with('$') => (OperatorType::Other(name.to_uppercase()), &[][..]),
            (None, None) => return Err(Obstacle::Refused(format!("The operator {name} is not defined"))),
        };
        Ok(Self { reference, definition, operator_type, variable_prefixes })
    }

    /// Returns the attribute `name`. If it is not assigned, the value lists the variable that could supply it.
    fn find_value(&self, scanner: &mut Scanner<'_>, name: &str) -> Result<Value, Obstacle> {
        let key = name.to_lowercase();
        let maps = [Some(&self.reference.attributes), self.definition.map(|definition| &definition.attributes)];
        let mut candidates = Vec::from_iter(maps.into_iter().flatten().filter_map(|map| map.get(&key)).cloned());
        let byte_count = candidates.iter().flat_map(|value| &value.items).map(|item| item.len() + 1).sum();
        scanner.charge_expansion(byte_count, self.get_location())?;
        for prefix in self.variable_prefixes {
            candidates.push(scanner.read_variable(&format!("{prefix}{name}"), self.get_location())?);
        }
        let index = candidates.iter().position(Value::is_assigned).unwrap_or(0);
        Ok(candidates.into_iter().nth(index).unwrap_or_default())
    }

    pub fn get_location(&self) -> &Location {
        &self.reference.location
    }

    /// The elements of an array attribute. Empty if it is not assigned.
    pub fn read_list(&self, scanner: &mut Scanner<'_>, name: &str) -> Result<Vec<String>, Obstacle> {
        let value = self.find_value(scanner, name)?;
        if value.is_assigned() {
            scanner.require_text(&value);
        }
        Ok(value.items)
    }

    /// `None` if the attribute is empty or not assigned.
    pub fn read_text(&self, scanner: &mut Scanner<'_>, name: &str) -> Result<Option<String>, Obstacle> {
        Ok(self.read_list(scanner, name)?.into_iter().next().filter(|text| !text.is_empty()))
    }

    /// Whether the attribute is assigned. The job does not depend on its text.
    pub fn has_value(&self, scanner: &mut Scanner<'_>, name: &str) -> Result<bool, Obstacle> {
        let value = self.find_value(scanner, name)?;
        Ok(value.is_assigned() && !(value.get_text().is_empty() && value.missing_variables.is_empty()))
    }

    /// Reads an attribute that the operator cannot run without. The list has at least one element.
    pub fn require_list(&self, scanner: &mut Scanner<'_>, name: &str) -> Result<Vec<String>, Obstacle> {
        let value = self.find_value(scanner, name)?;
        if scanner.require_text(&value).is_empty() && value.missing_variables.is_empty() {
            return Err(self.refuse(&format!("needs the attribute {name}")));
        }
        // A missing variable is reported after the others have been found.
        Ok(if value.is_assigned() { value.items } else { vec![String::new()] })
    }

    pub fn require_text(&self, scanner: &mut Scanner<'_>, name: &str) -> Result<String, Obstacle> {
        Ok(self.require_list(scanner, name)?.swap_remove(0))
    }

    pub fn read_flag(&self, scanner: &mut Scanner<'_>, name: &str) -> Result<Option<bool>, Obstacle> {
        let Some(text) = self.read_text(scanner, name)? else { return Ok(None) };
        match text.trim().to_uppercase().as_str() {
            "Y" | "YES" | "ON" | "YESWITHOUTLOG" => Ok(Some(true)),
            "N" | "NO" | "OFF" => Ok(Some(false)),
            _ => Err(self.refuse_value(name, &text, "Yes or No")),
        }
    }

    pub fn is_enabled(&self, scanner: &mut Scanner<'_>, name: &str) -> Result<bool, Obstacle> {
        Ok(self.read_flag(scanner, name)? == Some(true))
    }

    pub fn read_integer(&self, scanner: &mut Scanner<'_>, name: &str) -> Result<Option<u32>, Obstacle> {
        let Some(text) = self.read_text(scanner, name)? else { return Ok(None) };
        let integer = text.trim().parse::<u64>().map_err(|_| self.refuse_value(name, &text, "a whole number"))?;
        Ok(Some(integer.try_into().unwrap_or(u32::MAX)))
    }

    pub fn refuse(&self, predicate: &str) -> Obstacle {
        Obstacle::Refused(format!("The operator {} {predicate}", self.reference.name))
    }

    pub fn refuse_value(&self, name: &str, text: &str, expected: &str) -> Obstacle {
        self.refuse(&format!("has {name} = '{}', which must be {expected}", crate::text::truncate_for_display(text)))
    }
}
