//! The grammar of CREATE and ALTER for types and domains.

use super::parser::Parser;
use super::{CatalogAction, ColumnSpec, DOMAIN_VALUE, TableName, TypeChange, UserType};
use crate::Result;
use crate::types::{DataType, TypeName};

impl Parser<'_> {
    /// Parses what follows CREATE TYPE.
    pub(super) fn parse_create_type(&mut self) -> Result<CatalogAction> {
        let name = self.parse_table_name()?;
        let definition = if self.consume_keywords("AS ENUM") {
            let labels = self.parse_optional_list(Self::parse_string)?;
            UserType::Enum(DataType::from_labels(name.clone().into(), labels))
        } else if self.peek_keywords("AS (") {
            self.advance();
            UserType::Composite(self.parse_optional_list(|parser| parser.parse_column(&mut Vec::new()))?)
        } else {
            self.skip_statement()?;
            UserType::Opaque
        };
        Ok(CatalogAction::CreateType { name, definition })
    }

    /// Parses what follows CREATE DOMAIN.
    pub(super) fn parse_create_domain(&mut self) -> Result<CatalogAction> {
        let name = self.parse_table_name()?;
        self.consume_keywords("AS");
        let mut column = self.build_domain_column();
        column.data_type = self.parse_data_type()?;
        let mut constraints = Vec::new();
        self.parse_column_attributes(&mut column, &mut constraints)?;
        Ok(CatalogAction::CreateType { name, definition: UserType::Domain { column, constraints } })
    }

    /// Parses what follows the name in ALTER TYPE or ALTER DOMAIN.
    pub(super) fn parse_type_change(&mut self) -> Result<TypeChange> {
        Ok(if self.consume_keywords("ADD VALUE") {
            let if_not_exists = self.consume_keywords("IF NOT EXISTS");
            let label = self.parse_string()?;
            let offset = self.consume_one_of(&[("BEFORE", 0), ("AFTER", 1)]);
            let position = offset.map(|offset| self.parse_string().map(|neighbor| (neighbor, offset))).transpose()?;
            TypeChange::AddLabel { label, if_not_exists, position }
        } else if self.consume_keywords("RENAME VALUE") {
            let label = self.parse_string()?;
            self.expect_keywords("TO")?;
            TypeChange::RenameLabel { label, new_label: self.parse_string()? }
        } else if self.peek_keywords("SET DEFAULT") {
            self.advance();
            let mut column = self.build_domain_column();
            self.parse_column_attribute(&mut column)?;
            TypeChange::SetDefault(column)
        } else if self.consume_keywords("DROP DEFAULT") {
            TypeChange::SetDefault(self.build_domain_column())
        } else if let Some(not_null) = self.consume_one_of(&[("SET NOT NULL", true), ("DROP NOT NULL", false)]) {
            TypeChange::SetNotNull(not_null)
        } else if self.consume_keywords("DROP CONSTRAINT") {
            let if_exists = self.consume_keywords("IF EXISTS");
            let name = self.parse_identifier("a constraint's name")?;
            self.parse_drop_behavior();
            TypeChange::DropConstraint { name, if_exists }
        } else if self.consume_keywords("VALIDATE CONSTRAINT") {
            TypeChange::ValidateConstraint(self.parse_identifier("a constraint's name")?)
        } else if self.consume_keywords("ADD")
            && let Some(constraint) = self.parse_constraint(Some(&DOMAIN_VALUE.to_owned()))?
        {
            TypeChange::AddConstraint(constraint)
        } else {
            return Err(self.build_unsupported_error("This change of a type"));
        })
    }

    pub(super) fn parse_type_name(&mut self) -> Result<TypeName> {
        self.parse_table_name().map(TypeName::from)
    }

    fn build_domain_column(&self) -> Box<ColumnSpec> {
        ColumnSpec::new(DOMAIN_VALUE.into(), DataType::Date, self.position()).into()
    }

    /// Parses a parenthesized list that may be empty.
    fn parse_optional_list<T>(&mut self, parse_item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        if self.consume_keywords("( )") {
            return Ok(Vec::new());
        }
        self.parse_parenthesized(|parser| parser.parse_comma_separated(parse_item))
    }
}

impl From<TableName> for TypeName {
    fn from(TableName { schema, name }: TableName) -> Self {
        Self { schema, name }
    }
}

impl From<TypeName> for TableName {
    fn from(TypeName { schema, name }: TypeName) -> Self {
        Self { schema, name }
    }
}
