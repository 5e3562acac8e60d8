//! The top level of a job script: its header, its steps and the statements between them.

use super::{ApplyStatement, Location, OperatorDefinition, Scanner, Schema};
use crate::Result;

/// The name of the step of a job that has no STEP.
const DEFAULT_STEP_NAME: &str = "MAIN_STEP";

pub enum Item {
    CharacterSet(String),
    Job(String),
    Schema(String, Schema),
    Operator(String, OperatorDefinition),
    Step { name: String, statement: ApplyStatement, location: Location },
}

/// Yields one item at a time, since a template reads the variables that are assigned where it is used.
pub struct Parser<'a> {
    pub scanner: Scanner<'a>,
    has_job: bool,
    is_in_job: bool,
    step_name: Option<String>,
}

impl<'a> Parser<'a> {
    pub fn new(scanner: Scanner<'a>) -> Self {
        Self { scanner, has_job: false, is_in_job: false, step_name: None }
    }

    /// Returns `None` at the end of the script.
    pub fn parse_item(&mut self) -> Result<Option<Item>> {
        const OUTER_KEYWORDS: &[&str] = &["SET", "USING CHARACTER SET", "USING CHAR SET", "DEFINE JOB", ";"];
        const JOB_KEYWORDS: &[&str] = &["SET", "DEFINE SCHEMA", "DEFINE OPERATOR", "APPLY", ")", ";", "STEP"];
        let scanner = &mut self.scanner;
        loop {
            if scanner.is_at_end()? && self.has_job && !self.is_in_job {
                return Ok(None);
            }
            let location = scanner.get_location();
            let (keywords, expected) = match (self.is_in_job, &self.step_name) {
                (false, _) if self.has_job => (&[";"][..], "the end of the script"),
                (false, _) => (OUTER_KEYWORDS, "`DEFINE JOB`"),
                (true, None) => (JOB_KEYWORDS, "DEFINE SCHEMA, DEFINE OPERATOR, SET, STEP, APPLY or `)`"),
                (true, Some(_)) => (&JOB_KEYWORDS[..JOB_KEYWORDS.len() - 1], "APPLY or `)`"),
            };
            let item = match scanner.consume_any(keywords)?.ok_or_else(|| scanner.build_syntax_error(expected))? {
                ";" => continue,
                ")" => {
                    self.is_in_job = self.step_name.take().is_some();
                    continue;
                }
                "SET" => {
                    let name = scanner.parse_name("a variable's name")?;
                    scanner.expect_keywords("=")?;
                    let value = scanner.parse_value()?;
                    scanner.assign_variable(&name, value);
                    continue;
                }
                "STEP" => {
                    self.step_name = Some(scanner.parse_name("the step's name")?);
                    scanner.skip_description()?;
                    scanner.expect_keywords("(")?;
                    continue;
                }
                "DEFINE JOB" => {
                    let name = scanner.parse_name("the job's name")?;
                    scanner.skip_description()?;
                    scanner.expect_keywords("(")?;
                    self.has_job = true;
                    self.is_in_job = true;
                    return Ok(Some(Item::Job(name)));
                }
                "DEFINE SCHEMA" => Item::Schema(scanner.parse_name("the schema's name")?, scanner.parse_schema()?),
                "DEFINE OPERATOR" => {
                    Item::Operator(scanner.parse_name("the operator's name")?, scanner.parse_operator()?)
                }
                "APPLY" => {
                    let name = self.step_name.as_deref().unwrap_or(DEFAULT_STEP_NAME).to_owned();
                    Item::Step { name, statement: scanner.parse_apply()?, location }
                }
                _ => {
                    let mut name = scanner.parse_text()?;
                    if scanner.consume_raw_keywords("-") {
                        name += &scanner.parse_text()?;
                    }
                    return Ok(Some(Item::CharacterSet(name.replace('-', ""))));
                }
            };
            return scanner.expect_keywords(";").map(|()| Some(item));
        }
    }
}
