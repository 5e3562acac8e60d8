//! The APPLY statement.

use super::{AttributeMap, Location, Scanner};
use crate::Result;
use crate::loaders::common::teradata_cursor::{is_word_character, unquote};
use crate::loaders::common::teradata_load::Marks;

#[derive(Debug)]
pub struct ApplyStatement {
    pub clauses: Vec<ApplyClause>,
    /// The operands of UNION ALL. Empty for a standalone operator.
    pub queries: Vec<Query>,
}

/// `APPLY groups TO OPERATOR (consumer)`.
#[derive(Debug)]
pub struct ApplyClause {
    pub groups: Vec<DmlGroup>,
    /// The names of SERIALIZE ON. `Some` with no name for SERIALIZE OFF.
    pub serialization_key: Option<Vec<String>>,
    pub consumer: OperatorReference,
    pub has_filter_operator: bool,
}

#[derive(Debug, Clone)]
pub struct DmlGroup {
    pub statements: Vec<(Statement, Location)>,
    pub marks: Marks,
    pub is_upsert: bool,
    /// The SQL condition under which its CASE selects it.
    pub condition: Option<String>,
}

#[derive(Debug, Clone)]
pub enum Statement {
    Sql(String),
    /// `$INSERT`, with its table if it names one.
    GeneratedInsert(Option<String>),
}

#[derive(Debug)]
pub struct OperatorReference {
    pub name: String,
    /// In a template's parentheses: the name of a schema, or of a table to generate one from.
    pub schema_argument: Option<String>,
    pub instance_count: u32,
    pub attributes: AttributeMap,
    pub location: Location,
}

#[derive(Debug)]
pub struct Query {
    /// Empty for `*`.
    pub items: Vec<SelectItem>,
    pub producer: OperatorReference,
    /// The SQL of its WHERE clause.
    pub filter: Option<String>,
    pub location: Location,
}

#[derive(Debug, Clone)]
pub struct SelectItem {
    pub name: String,
    /// Its SQL, or `None` if it is the producer's column `name`.
    pub expression: Option<String>,
}

/// Each branch repeats the conditions of its CASE, and the Update operator takes no more statements than this.
const MAX_BRANCH_COUNT: usize = 100;

impl Scanner<'_> {
    /// Parses what follows the first `APPLY`, without the final semicolon.
    pub(super) fn parse_apply(&mut self) -> Result<ApplyStatement> {
        let mut clauses = vec![self.parse_apply_clause()?];
        while self.consume_keywords(", APPLY")? {
            clauses.push(self.parse_apply_clause()?);
        }
        let mut queries = Vec::new();
        while self.consume_keywords(if queries.is_empty() { "SELECT" } else { "UNION ALL SELECT" })? {
            queries.push(self.parse_query()?);
        }
        Ok(ApplyStatement { clauses, queries })
    }

    fn parse_apply_clause(&mut self) -> Result<ApplyClause> {
        let mut groups = Vec::new();
        let mut serialization_key = None;
        let mut has_more = self.is_at_value()? || !self.peek_raw_keywords("TO");
        while has_more {
            match self.consume_raw_keywords("CASE") {
                true => groups.extend(self.parse_case(&mut serialization_key)?),
                false => groups.push(self.parse_group(&mut serialization_key)?),
            }
            self.parse_serialization(&mut serialization_key)?;
            has_more = self.consume_keywords(",")?;
            self.is_at_value()?;
        }
        self.expect_keywords("TO")?;
        let consumer = self.parse_operator_reference()?;
        let has_filter_operator = self.consume_keywords("VIA")?;
        if has_filter_operator {
            self.parse_operator_reference()?;
        }
        Ok(ApplyClause { groups, serialization_key, consumer, has_filter_operator })
    }

    /// Parses `WHEN condition THEN groups … [ELSE groups] END`. The first condition that holds selects its groups.
    fn parse_case(&mut self, serialization_key: &mut Option<Vec<String>>) -> Result<Vec<DmlGroup>> {
        let mut groups = Vec::new();
        let mut branches = String::new();
        for number in 1..=MAX_BRANCH_COUNT {
            let is_else = number > 1 && self.consume_keywords("ELSE")?;
            if !is_else {
                self.expect_keywords("WHEN")?;
                branches += &format!("WHEN {} THEN {number} ", self.parse_expression(&["THEN"])?);
                self.expect_keywords("THEN")?;
            }
            let condition = format!("CASE {branches}ELSE 0 END = {}", if is_else { 0 } else { number });
            let mut has_more = true;
            while has_more {
                self.charge_expansion(condition.len(), &self.get_location())?;
                groups.push(DmlGroup { condition: Some(condition.clone()), ..self.parse_group(serialization_key)? });
                has_more = self.consume_keywords(",")?;
            }
            if is_else || self.peek_keywords("END")? {
                return self.expect_keywords("END").map(|()| groups);
            }
        }
        Err(self.get_location().build_error(format!("A CASE may have at most {MAX_BRANCH_COUNT} branches.")))
    }

    fn parse_group(&mut self, serialization_key: &mut Option<Vec<String>>) -> Result<DmlGroup> {
        let statements = match !self.is_at_value()? && self.consume_raw_keywords("(") {
            true => self.parse_list(")", Self::parse_statement)?,
            false => vec![self.parse_statement()?],
        };
        let mut group = DmlGroup { statements, marks: Marks::default(), is_upsert: false, condition: None };
        loop {
            self.parse_serialization(serialization_key)?;
            match self.consume_any(&["MARK", "IGNORE", "INSERT FOR", "DO INSERT FOR", "USE (", "ARRAYSUPPORT"])? {
                None => return Ok(group),
                Some(keyword @ ("MARK" | "IGNORE")) => {
                    let event = self.consume_any(&Marks::EVENTS)?;
                    let operation = self.consume_any(&Marks::OPERATIONS)?;
                    group.marks.set_marked(event, operation, keyword == "MARK");
                    self.expect_keywords("ROWS")?;
                }
                Some("USE (") => self.parse_list(")", |scanner| scanner.parse_name("a column's name")).map(drop)?,
                Some("ARRAYSUPPORT") => self.parse_name("ON or OFF").map(drop)?,
                Some(_) => {
                    self.consume_keywords("MISSING UPDATE")?;
                    self.expect_keywords("ROWS")?;
                    group.is_upsert = true;
                }
            }
        }
    }

    fn parse_serialization(&mut self, serialization_key: &mut Option<Vec<String>>) -> Result<()> {
        if self.consume_keywords("SERIALIZE OFF")? {
            serialization_key.get_or_insert_default();
        } else if self.consume_keywords("SERIALIZE ON (")? {
            *serialization_key = Some(self.parse_list(")", |scanner| scanner.parse_name("a column's name"))?);
        }
        Ok(())
    }

    fn parse_statement(&mut self) -> Result<(Statement, Location)> {
        let is_text = self.is_at_value()?;
        let location = self.get_location();
        let statement = match self.consume_raw_keywords("$INSERT") {
            true => Statement::GeneratedInsert(if self.is_at_value()? { Some(self.parse_text()?) } else { None }),
            false if is_text => Statement::Sql(self.parse_text()?),
            false => return Err(self.build_syntax_error("an SQL statement in quotes")),
        };
        Ok((statement, location))
    }

    /// Parses `OPERATOR (name [(schema)] [[instances]] [ATTRIBUTES (…)])`.
    fn parse_operator_reference(&mut self) -> Result<OperatorReference> {
        self.expect_keywords("OPERATOR (")?;
        let location = self.get_location();
        let name = self.parse_name("an operator's name")?;
        let mut reference = OperatorReference {
            name,
            schema_argument: None,
            instance_count: 1,
            attributes: AttributeMap::new(),
            location,
        };
        if self.consume_keywords("(")? && !self.consume_raw_keywords(")") {
            self.consume_raw_keywords("DELIMITED");
            reference.schema_argument = Some(self.parse_text()?);
            self.expect_keywords(")")?;
        }
        while let Some(keyword) = self.consume_any(&["[", "ATTRIBUTES", "ATTR"])? {
            if keyword == "[" {
                // An instance count without a value is 1.
                let value = if self.peek_raw_keywords("]") { None } else { Some(self.parse_value()?) };
                reference.instance_count = value.and_then(|value| value.get_text().parse().ok()).unwrap_or(1);
                self.expect_keywords("]")?;
            } else {
                reference.attributes = self.parse_attributes()?;
            }
        }
        self.expect_keywords(")").map(|()| reference)
    }

    /// Parses what follows `SELECT`.
    fn parse_query(&mut self) -> Result<Query> {
        let location = self.get_location();
        if self.is_at_variable() && self.peek_raw(1).eq_ignore_ascii_case("FROM") {
            self.splice_variable()?;
        }
        let is_wildcard = self.consume_raw_keywords("* FROM");
        let items = if is_wildcard { Vec::new() } else { self.parse_list("FROM", Self::parse_select_item)? };
        let producer = self.parse_operator_reference()?;
        let filter = match self.consume_keywords("WHERE")? {
            true => Some(self.parse_expression(&["UNION", ";"])?),
            false => None,
        };
        Ok(Query { items, producer, filter, location })
    }

    fn parse_select_item(&mut self) -> Result<SelectItem> {
        let is_name = self.peek_raw(0).starts_with(|first| first == '"' || is_word_character(first));
        if is_name && (self.peek_raw(1) == "," || self.peek_raw(1).eq_ignore_ascii_case("FROM")) {
            return Ok(SelectItem { name: self.parse_name("a column's name")?, expression: None });
        }
        let expression = self.parse_expression(&["AS", ",", "FROM"])?;
        self.expect_keywords("AS")?;
        Ok(SelectItem { name: self.parse_name("the derived column's name")?, expression: Some(expression) })
    }

    /// Returns the SQL of an expression that is not empty. A variable that is a whole condition is spliced.
    fn parse_expression(&mut self, terminators: &[&str]) -> Result<String> {
        let is_terminator = |token: &str| terminators.iter().any(|word| token.eq_ignore_ascii_case(word));
        if self.is_at_variable() && !terminators.contains(&"AS") && is_terminator(self.peek_raw(1)) {
            self.splice_variable()?;
        }
        let expression = self.take_expression(terminators)?;
        if expression.is_empty() { Err(self.build_syntax_error("an expression")) } else { Ok(expression) }
    }

    /// Returns the tokens up to the first of `terminators` or the first `)` outside parentheses and CASE, as SQL.
    pub(super) fn take_expression(&mut self, terminators: &[&str]) -> Result<String> {
        let mut sql = String::new();
        let mut depth = 0;
        loop {
            let word = self.peek_raw(0).to_uppercase();
            let closes_group = word == ")" || word == "END";
            if word.is_empty() || (depth == 0 && (word == ")" || terminators.contains(&word.as_str()))) {
                return Ok(sql.trim_start().to_owned());
            }
            depth = (depth + i32::from(word == "(" || word == "CASE") - i32::from(closes_group)).max(0);
            if self.is_at_variable() || (word.starts_with('\'') && unquote(&word).is_some()) {
                let value = self.parse_term()?;
                sql += &format!(" '{}'", self.require_text(&value).replace('\'', "''"));
            } else if let Some(token) = self.pop_token() {
                sql.extend([if token.has_leading_space { " " } else { "" }, &token.text]);
            }
        }
    }
}
