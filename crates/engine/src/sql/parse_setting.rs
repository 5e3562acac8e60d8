//! The grammar of the statements that change a session's settings: SET, RESET, `set_config` and DATABASE.

use sqlparser::tokenizer::Token;

use super::parser::Parser;
use super::{SettingChange, StatementKind};
use crate::Result;

impl Parser<'_> {
    /// Fails for any other statement, including the forms of SET that assign no value to a name.
    pub(super) fn parse_setting_statement(&mut self) -> Result<StatementKind> {
        if self.consume_any(&["DATABASE", "SET SESSION DATABASE", "SS DATABASE"]) {
            return Ok(StatementKind::SetDefaultDatabase(self.parse_identifier("a database's name")?));
        }
        if self.consume_keywords("RESET ALL") {
            return Ok(StatementKind::ResetAll);
        }
        if self.consume_keywords("RESET") {
            let name = self.parse_setting_name()?;
            return Ok(StatementKind::Set(SettingChange { name, values: None, is_local: false, keyword: "RESET" }));
        }
        if self.consume_any(&["SELECT set_config", "SELECT pg_catalog . set_config"]) {
            return self.parse_parenthesized(Self::parse_set_config).map(StatementKind::Set);
        }
        if self.peek_keywords("SS DATEFORM") {
            self.advance();
        } else {
            self.expect_keywords("SET")?;
        }
        let is_local = self.consume_one_of(&[("LOCAL", true), ("SESSION", false)]) == Some(true);
        let name = match self.consume_one_of(&[("SCHEMA", "search_path"), ("TIME ZONE", "timezone")]) {
            Some(name) => name.to_owned(),
            None => {
                let name = self.parse_setting_name()?;
                self.consume_any(&["=", "TO"]).ok_or_else(|| self.build_syntax_error("`=` or `TO`"))?;
                name
            }
        };
        let values = match self.consume_any(&["DEFAULT", "LOCAL"]) {
            true => None,
            false => Some(self.parse_comma_separated(Self::parse_setting_value)?),
        };
        Ok(StatementKind::Set(SettingChange { name, values, is_local, keyword: "SET" }))
    }

    fn parse_setting_name(&mut self) -> Result<String> {
        if self.consume_keywords("TIME ZONE") {
            return Ok("timezone".into());
        }
        Ok(self.parse_table_name()?.to_string().to_lowercase())
    }

    fn parse_setting_value(&mut self) -> Result<String> {
        let sign = self.consume_one_of(&[("-", "-"), ("+", "")]).unwrap_or_default();
        match self.peek() {
            Token::Number(digits, _) => {
                let number = format!("{sign}{digits}");
                self.advance();
                Ok(number)
            }
            Token::Word(_) => self.parse_identifier("a value"),
            _ => self.parse_string(),
        }
    }

    /// Parses the arguments of `set_config(name, value, is_local)`.
    fn parse_set_config(&mut self) -> Result<SettingChange> {
        let name = self.parse_string()?.to_lowercase();
        self.expect_keywords(",")?;
        let value = self.parse_string()?;
        self.expect_keywords(",")?;
        let is_local = self.consume_one_of(&[("TRUE", true), ("FALSE", false)]);
        let is_local = is_local.ok_or_else(|| self.build_syntax_error("TRUE or FALSE"))?;
        // Unlike a string after SET, this string holds a whole list of identifiers.
        let values = match name.as_str() {
            "search_path" if value.trim().is_empty() => Vec::new(),
            "search_path" => {
                let items = value.replace("\"$user\"", "$user").replace("$user", "\"$user\"");
                Parser::new(&items, self.rules, self.position().line)?
                    .parse_comma_separated(Parser::parse_setting_value)?
            }
            _ => vec![value],
        };
        Ok(SettingChange { name, values: Some(values), is_local, keyword: "SELECT 1" })
    }
}
