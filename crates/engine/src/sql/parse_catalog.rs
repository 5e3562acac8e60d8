//! The grammar of statements on databases, views, routines, extensions and the other objects that are not tables.

use sqlparser::tokenizer::Token;

use super::parser::Parser;
use super::{CatalogAction, CatalogStatement, CreateView, ObjectKind, StatementKind, TableName, Unchecked};
use crate::Result;

/// Each DROP that takes a list of names, with the kind of its objects.
const DROP_STATEMENTS: &[(&str, ObjectKind)] = &[
    ("DROP TYPE", ObjectKind::Type),
    ("DROP DOMAIN", ObjectKind::Type),
    ("DROP VIEW", ObjectKind::View),
    ("DROP MATERIALIZED VIEW", ObjectKind::View),
    ("DROP FUNCTION", ObjectKind::Routine),
    ("DROP PROCEDURE", ObjectKind::Routine),
    ("DROP AGGREGATE", ObjectKind::Routine),
    ("DROP EXTENSION", ObjectKind::Extension),
    ("DROP TRIGGER", ObjectKind::Trigger),
    ("DROP RULE", ObjectKind::Rule),
    ("DROP POLICY", ObjectKind::Policy),
];

const ALTER_STATEMENTS: &[(&str, ObjectKind)] = &[
    ("ALTER TYPE", ObjectKind::Type),
    ("ALTER DOMAIN", ObjectKind::Type),
    ("ALTER VIEW", ObjectKind::View),
    ("ALTER MATERIALIZED VIEW", ObjectKind::View),
    ("ALTER FUNCTION", ObjectKind::Routine),
    ("ALTER PROCEDURE", ObjectKind::Routine),
    ("ALTER AGGREGATE", ObjectKind::Routine),
    ("ALTER INDEX", ObjectKind::Index),
    ("ALTER SEQUENCE", ObjectKind::Sequence),
];

const ROUTINE_TAGS: &[(&str, &str)] =
    &[("FUNCTION", "CREATE FUNCTION"), ("PROCEDURE", "CREATE PROCEDURE"), ("AGGREGATE", "CREATE AGGREGATE")];

type TaggedAction = (&'static str, CatalogAction);

impl Parser<'_> {
    /// Returns `None`, without moving, at any other statement.
    pub(super) fn parse_catalog_statement(&mut self) -> Result<Option<StatementKind>> {
        let start_index = self.token_index;
        let foreign_token = self.foreign_token.clone();
        let parsers = [Self::parse_database_statement, Self::parse_object_statement, Self::parse_recorded_statement];
        for parse in parsers {
            if let Some((tag, action)) = parse(self)? {
                return Ok(Some(StatementKind::Catalog(Box::new(CatalogStatement { tag, action }))));
            }
            self.token_index = start_index;
            self.foreign_token.clone_from(&foreign_token);
        }
        Ok(None)
    }

    fn parse_database_statement(&mut self) -> Result<Option<TaggedAction>> {
        let tags = ["CREATE DATABASE", "DROP DATABASE", "ALTER DATABASE", "ALTER SCHEMA"];
        let Some(tag) = tags.into_iter().find(|tag| self.consume_keywords(tag)) else { return Ok(None) };
        let if_exists = self.consume_keywords("IF EXISTS");
        let name = self.parse_identifier("a name")?;
        let action = match tag {
            "CREATE DATABASE" => self.parse_database_options().map(|()| CatalogAction::CreateDatabase(name))?,
            "DROP DATABASE" => CatalogAction::DropDatabase { name, if_exists },
            _ if self.consume_keywords("RENAME TO") => match self.parse_identifier("the new name")? {
                new_name if tag == "ALTER SCHEMA" => CatalogAction::RenameSchema { name, new_name },
                new_name => CatalogAction::RenameDatabase { name, new_name },
            },
            _ => match self.try_parse_statement(Self::parse_setting_statement) {
                Some(StatementKind::Set(change)) => CatalogAction::SetDatabaseDefault { name, change },
                _ => CatalogAction::Record(Vec::new()),
            },
        };
        self.skip_statement()?;
        Ok(Some((tag, action)))
    }

    /// Only a template's contents and an encoding other than UTF-8 can affect a load.
    fn parse_database_options(&mut self) -> Result<()> {
        let options: [(&str, &[&str]); 2] = [
            ("TEMPLATE", &["template0", "template1", "default"]),
            ("ENCODING", &["utf8", "utf-8", "unicode", "default"]),
        ];
        while !self.is_at_statement_end() {
            self.check_statement_continues()?;
            let Some((option, simulated_values)) =
                options.into_iter().find(|(option, _)| self.consume_keywords(option))
            else {
                self.skip_item()?;
                continue;
            };
            self.consume_keywords("=");
            let value = self.parse_string().unwrap_or_else(|_| self.peek_spelling(0));
            if !simulated_values.contains(&value.to_lowercase().as_str()) {
                self.record_unchecked(Unchecked::new(format!("A database with {option} {value} is not simulated.")));
            }
        }
        Ok(())
    }

    fn parse_object_statement(&mut self) -> Result<Option<TaggedAction>> {
        let has_types = self.rules.types.extensions.has_user_defined_types;
        let is_known = |(_, kind): &&(&str, ObjectKind)| has_types || *kind != ObjectKind::Type;
        if let Some(&(tag, kind)) = DROP_STATEMENTS.iter().filter(is_known).find(|(tag, _)| self.consume_keywords(tag))
        {
            return Ok(Some((tag, self.parse_object_drop(kind)?)));
        }
        if let Some(&(tag, kind)) = ALTER_STATEMENTS.iter().filter(is_known).find(|(tag, _)| self.consume_keywords(tag))
        {
            return Ok(self.parse_object_change(kind)?.map(|action| (tag, action)));
        }
        Ok(Some(if has_types && self.consume_keywords("CREATE TYPE") {
            ("CREATE TYPE", self.parse_create_type()?)
        } else if has_types && self.consume_keywords("CREATE DOMAIN") {
            ("CREATE DOMAIN", self.parse_create_domain()?)
        } else if self.consume_keywords("CREATE EXTENSION") {
            ("CREATE EXTENSION", self.parse_create_extension()?)
        } else if self.consume_keywords("SET CONSTRAINTS") {
            ("SET CONSTRAINTS", self.parse_set_constraints()?)
        } else {
            return self.parse_view_or_routine();
        }))
    }

    fn parse_view_or_routine(&mut self) -> Result<Option<TaggedAction>> {
        self.record_phrase_if_next("CREATE MATERIALIZED VIEW");
        let verbs = [("CREATE OR REPLACE", true), ("CREATE", false), ("REPLACE", true)];
        let Some(replaces) = self.consume_one_of(&verbs) else { return Ok(None) };
        // A routine has no effect until it is called, and each way of calling it is unchecked.
        if let Some(tag) = self.consume_one_of(ROUTINE_TAGS) {
            let name = self.parse_table_name()?;
            return self.skip_body().map(|()| Some((tag, CatalogAction::CreateRoutine(name))));
        }
        let is_temporary = self.consume_any(&["TEMPORARY", "TEMP"]);
        let kinds = [("VIEW", (false, false)), ("RECURSIVE VIEW", (false, true)), ("MATERIALIZED VIEW", (true, false))];
        let Some((is_materialized, is_recursive)) = self.consume_one_of(&kinds) else { return Ok(None) };
        let if_not_exists = self.consume_keywords("IF NOT EXISTS");
        let name = self.parse_table_name()?;
        let columns = if self.peek_keywords("(") { self.parse_column_list()? } else { Vec::new() };
        while self.consume_any(&["WITH", "USING", "TABLESPACE"]) {
            self.skip_item()?;
        }
        self.expect_keywords("AS")?;
        let (query, mut sources) = self.parse_view_query()?;
        let quoted_name = super::quote_identifier(&name.name);
        let query = if is_recursive {
            sources.retain(|source| source.name != name.name);
            let column_list = Vec::from_iter(columns.iter().map(|name| super::quote_identifier(name))).join(", ");
            format!("WITH RECURSIVE {quoted_name} ({column_list}) AS ({query}) SELECT * FROM {quoted_name}")
        } else {
            query
        };
        let view = CreateView { name, columns, query, sources, is_materialized, is_temporary, replaces, if_not_exists };
        Ok(Some((
            if is_materialized { "CREATE MATERIALIZED VIEW" } else { "CREATE VIEW" },
            CatalogAction::CreateView(view),
        )))
    }

    fn record_phrase_if_next(&mut self, phrase: &str) {
        if self.peek_keywords(phrase) {
            self.record_foreign_phrase(phrase);
        }
    }

    /// Skips a view's query, and returns its text and the tables that it reads.
    fn parse_view_query(&mut self) -> Result<(String, Vec<TableName>)> {
        const OPTIONS: &[&str] =
            &["WITH CHECK OPTION", "WITH CASCADED CHECK", "WITH LOCAL CHECK", "WITH DATA", "WITH NO DATA"];
        let start_index = self.token_index;
        while !self.is_at_statement_end() && !self.peek_any(OPTIONS) {
            self.check_statement_continues()?;
            self.skip_item()?;
        }
        let query = self.get_text_since(start_index);
        let sources = self.list_tables_since(start_index);
        self.skip_statement()?;
        Ok((query, sources))
    }

    fn parse_create_extension(&mut self) -> Result<CatalogAction> {
        let if_not_exists = self.consume_keywords("IF NOT EXISTS");
        let name = self.parse_identifier("an extension's name")?;
        let has_schema = self.consume_any(&["WITH SCHEMA", "SCHEMA"]);
        let schema = has_schema.then(|| self.parse_identifier("a schema's name")).transpose()?;
        self.skip_statement()?;
        Ok(CatalogAction::CreateExtension { name, schema, if_not_exists })
    }

    fn parse_set_constraints(&mut self) -> Result<CatalogAction> {
        let parse_name = |parser: &mut Self| parser.parse_table_name().map(|name| name.name);
        let names = if self.consume_keywords("ALL") { Vec::new() } else { self.parse_comma_separated(parse_name)? };
        let is_deferred = self.consume_one_of(&[("DEFERRED", true), ("IMMEDIATE", false)]);
        let is_deferred = is_deferred.ok_or_else(|| self.build_syntax_error("DEFERRED or IMMEDIATE"))?;
        Ok(CatalogAction::SetConstraints { names, is_deferred })
    }

    /// Parses an object's name, and skips a routine's list of arguments.
    fn parse_object_name(&mut self) -> Result<TableName> {
        let name = self.parse_table_name()?;
        if *self.peek() == Token::LParen {
            self.skip_item()?;
        }
        Ok(name)
    }

    fn parse_object_drop(&mut self, kind: ObjectKind) -> Result<CatalogAction> {
        let if_exists = self.consume_keywords("IF EXISTS");
        let mut names = self.parse_comma_separated(Self::parse_object_name)?;
        let table = self.consume_keywords("ON").then(|| self.parse_table_name()).transpose()?;
        let cascades = self.parse_drop_behavior();
        Ok(match table {
            Some(table) => CatalogAction::DropFromTable { kind, name: names.remove(0).name, table, if_exists },
            // Teradata names no table. The trigger then stays unchecked.
            None if kind == ObjectKind::Trigger => CatalogAction::Record(Vec::new()),
            None => CatalogAction::Drop { kind, names, if_exists, cascades },
        })
    }

    /// Returns `None` for a change of a sequence's options.
    fn parse_object_change(&mut self, kind: ObjectKind) -> Result<Option<CatalogAction>> {
        let if_exists = self.consume_keywords("IF EXISTS");
        let name = self.parse_object_name()?;
        if let Some(is_rename) = self.consume_one_of(&[("RENAME TO", true), ("SET SCHEMA", false)]) {
            let target = Some(self.parse_identifier("a name")?);
            let (new_schema, new_name) = if is_rename { (None, target) } else { (target, None) };
            return Ok(Some(CatalogAction::Move { kind, name, if_exists, new_schema, new_name }));
        }
        match kind {
            _ if self.peek_keywords("OWNER TO") => {}
            ObjectKind::Sequence => return Ok(None),
            ObjectKind::Type => return Ok(Some(CatalogAction::AlterType { name, change: self.parse_type_change()? })),
            ObjectKind::View if self.peek_keywords("RENAME") => {
                return Err(self.build_unsupported_error("Renaming a view's column"));
            }
            _ => {}
        }
        self.skip_statement()?;
        Ok(Some(CatalogAction::Record(Vec::new())))
    }
}
