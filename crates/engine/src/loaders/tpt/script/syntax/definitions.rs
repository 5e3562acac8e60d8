//! DEFINE SCHEMA and DEFINE OPERATOR.

use std::rc::Rc;

use super::{AttributeMap, Scanner, Value};
use crate::Result;
use crate::sql::TableName;

const LONG_VARCHAR_BYTES: u32 = 64_000;

#[derive(Debug, Clone)]
pub enum Schema {
    Columns {
        columns: Rc<[Column]>,
        /// With ADJUST UNICODE, the lengths count characters instead of bytes.
        adjusts_lengths: bool,
    },
    /// It is generated from a table's columns. With `is_delimited`, each becomes a VARCHAR.
    Table { name: TableName, is_delimited: bool },
    /// It is generated from the result of a SELECT.
    Query,
}

#[derive(Debug, Clone)]
pub struct Column {
    pub name: String,
    pub column_type: ColumnType,
}

#[derive(Debug, Clone, PartialEq)]
pub enum ColumnType {
    /// VARCHAR, or a large object whose text is in the record. It holds the maximum length.
    Varying(u32),
    /// CHAR or ANSIDATE, with its width.
    Fixed(u32),
    /// A type that has no text form in a record, by name.
    Binary(String),
    /// A column that is not simulated, as the subject of a sentence.
    Unsupported(&'static str),
}

#[derive(Debug, Clone, PartialEq)]
pub enum OperatorType {
    Ddl,
    Load,
    Update,
    Stream,
    Inserter,
    FileReader,
    FileWriter,
    /// One that is not simulated, by its type as written.
    Other(String),
}

#[derive(Debug, Clone)]
pub struct OperatorDefinition {
    pub operator_type: OperatorType,
    /// `None` if it has none, or takes its producer's.
    pub schema_name: Option<String>,
    pub attributes: AttributeMap,
}

impl Scanner<'_> {
    pub(super) fn skip_description(&mut self) -> Result<()> {
        if !self.is_at_value()? && self.consume_keywords("DESCRIPTION")? {
            self.parse_value()?;
        }
        Ok(())
    }

    /// Parses what follows the name in DEFINE SCHEMA.
    pub(super) fn parse_schema(&mut self) -> Result<Schema> {
        self.skip_description()?;
        if self.consume_raw_keywords("FROM SELECT") {
            match self.consume_raw_keywords("OF OPERATOR") {
                true => self.parse_name("an operator's name").map(drop)?,
                false => self.parse_value().map(drop)?,
            }
            return Ok(Schema::Query);
        }
        let has_table_keyword = self.consume_raw_keywords("FROM TABLE");
        let is_delimited = self.consume_raw_keywords("DELIMITED");
        if has_table_keyword || is_delimited || self.is_at_value()? {
            return Ok(Schema::Table { name: TableName::from_setting(&self.parse_text()?), is_delimited });
        }
        let adjusts_lengths = self.consume_keywords("ADJUST UNICODE")?;
        self.skip_description()?;
        self.expect_keywords("(")?;
        let columns = self.parse_list(")", Self::parse_column)?;
        if columns.is_empty() {
            return Err(self.get_location().build_error("A schema needs at least one column."));
        }
        Ok(Schema::Columns { columns: columns.into(), adjusts_lengths })
    }

    fn parse_column(&mut self) -> Result<Column> {
        let name = self.parse_name("a column's name")?;
        let type_name = match self.consume_any(&["LONG VARCHAR", "CHARACTER VARYING", "CHAR VARYING"])? {
            Some(phrase) => phrase.to_owned(),
            None => self.parse_name("a data type")?.to_uppercase(),
        };
        let is_text_type = ["CHAR", "CLOB", "JSON", "XML"].iter().any(|word| type_name.contains(word));
        let mut length = None;
        if is_text_type && self.consume_keywords("(")? {
            length = Some(self.parse_integer()?);
            self.expect_keywords(")")?;
        }
        let options = self.take_expression(&[",", ";"])?.to_uppercase();
        let column_type = match type_name.as_str() {
            _ if options.contains("DEFERRED") => ColumnType::Unsupported("A deferred large object"),
            _ if options.contains("METADATA") => ColumnType::Unsupported("A METADATA column"),
            "VARDATE" => ColumnType::Unsupported("A VARDATE column"),
            "BLOB" | "VARBYTE" => ColumnType::Unsupported("A binary column"),
            "CHAR" | "CHARACTER" => ColumnType::Fixed(length.unwrap_or(1)),
            "ANSIDATE" => ColumnType::Fixed(10),
            // This is the next column, after a missing comma.
            _ if is_text_type && options.contains("CHAR") && options.contains('(') => {
                return Err(self.get_location().build_error(format!("Expected `,` after the column `{name}`.")));
            }
            _ if is_text_type => ColumnType::Varying(length.unwrap_or(LONG_VARCHAR_BYTES)),
            _ => ColumnType::Binary(type_name),
        };
        Ok(Column { name, column_type })
    }

    /// Parses what follows the name in DEFINE OPERATOR.
    pub(super) fn parse_operator(&mut self) -> Result<OperatorDefinition> {
        self.consume_keywords("( )")?;
        self.skip_description()?;
        self.expect_keywords("TYPE")?;
        let mut definition = OperatorDefinition {
            operator_type: self.parse_operator_type()?,
            schema_name: None,
            attributes: AttributeMap::new(),
        };
        const CLAUSES: [&str; 9] = [
            "SCHEMA",
            "INPUT SCHEMA",
            "OUTPUT SCHEMA",
            "ATTRIBUTES",
            "ATTR",
            "DESCRIPTION",
            "EXTERNAL NAME",
            "MSGCATALOG",
            "SUPPORT",
        ];
        while let Some(clause) = self.consume_any(&CLAUSES)? {
            match clause {
                "ATTRIBUTES" | "ATTR" => definition.attributes = self.parse_attributes()?,
                "DESCRIPTION" | "EXTERNAL NAME" | "MSGCATALOG" | "SUPPORT" => self.parse_value().map(drop)?,
                _ if self.consume_keywords("*")? => {}
                _ => definition.schema_name = Some(self.parse_name("a schema's name or `*`")?),
            }
        }
        Ok(definition)
    }

    fn parse_operator_type(&mut self) -> Result<OperatorType> {
        let mut words = vec![self.parse_name("an operator type")?.to_uppercase()];
        while let Some(word) =
            self.consume_any(&["PRODUCER", "CONSUMER", "STANDALONE", "FILTER", "INMOD", "OUTMOD", "COMMAND"])?
        {
            words.push(word.into());
        }
        Ok(match words.join(" ").trim_end_matches(" STANDALONE") {
            "DDL" => OperatorType::Ddl,
            "LOAD" => OperatorType::Load,
            "UPDATE" => OperatorType::Update,
            "STREAM" => OperatorType::Stream,
            "INSERTER" => OperatorType::Inserter,
            "DATACONNECTOR PRODUCER" => OperatorType::FileReader,
            "DATACONNECTOR CONSUMER" => OperatorType::FileWriter,
            other => OperatorType::Other(other.into()),
        })
    }

    /// Parses a list in parentheses of `[VARCHAR | INTEGER] [ARRAY] name [= value]`.
    pub(super) fn parse_attributes(&mut self) -> Result<AttributeMap> {
        self.expect_keywords("(")?;
        let attributes = self.parse_list(")", |scanner| {
            scanner.consume_any(&["VARCHAR", "INTEGER", "INT"])?;
            scanner.consume_keywords("ARRAY")?;
            let name = scanner.parse_name("an attribute's name")?.to_lowercase();
            scanner.consume_keywords("ARRAY")?;
            Ok((name, if scanner.consume_keywords("=")? { scanner.parse_value()? } else { Value::default() }))
        })?;
        Ok(AttributeMap::from_iter(attributes))
    }
}
