//! The grammar of ALTER TABLE.

use super::parser::Parser;
use super::{
    Alteration, ColumnChange, ColumnSpec, Constraint, ConstraintKind, Durability, NewName, ObjectKind, StatementKind,
    TriggerTarget, Unchecked, WriteKind,
};
use crate::Result;

/// The first words of the actions that cannot affect a load.
const IGNORED_ACTIONS: &[&str] = &[
    "OWNER TO",
    "REPLICA IDENTITY",
    "SET WITHOUT",
    "SET TABLESPACE",
    "SET ACCESS METHOD",
    "SET (",
    "RESET (",
    "DISABLE ROW LEVEL SECURITY",
    "NO FORCE ROW LEVEL SECURITY",
];

const IGNORED_COLUMN_CHANGES: &[&str] = &["SET STATISTICS", "SET STORAGE", "SET COMPRESSION", "SET (", "RESET ("];

impl Parser<'_> {
    pub(super) fn parse_alter_table(&mut self) -> Result<StatementKind> {
        let if_exists = self.consume_keywords("IF EXISTS");
        let is_only = self.consume_keywords("ONLY");
        let table = self.parse_table_name()?;
        self.consume_keywords("*");
        if self.consume_keywords(", NO FALLBACK") {
            return Ok(StatementKind::DropFallback { table });
        }
        let changes = self.parse_comma_separated(Self::parse_alteration)?;
        Ok(StatementKind::AlterTable { table, if_exists, is_only, changes })
    }

    /// Parses what follows Teradata's RENAME TABLE, which cannot move a table to another database.
    pub(super) fn parse_rename_table(&mut self) -> Result<StatementKind> {
        let table = self.parse_table_name()?;
        self.consume_any(&["TO", "AS"]).ok_or_else(|| self.build_syntax_error("`TO`"))?;
        let name = self.peek_table_spelling().name;
        let changes = vec![Alteration::Rename(NewName { name, sql_name: self.parse_table_name()?.name })];
        Ok(StatementKind::AlterTable { table, if_exists: false, is_only: false, changes })
    }

    fn parse_alteration(&mut self) -> Result<Alteration> {
        let durabilities = [("SET LOGGED", Durability::Ordinary), ("SET UNLOGGED", Durability::Unlogged)];
        Ok(if self.consume_keywords("ADD") {
            self.parse_addition()?
        } else if self.peek_any(&["DROP RANGE", "DROP PARTITION", "DROP FOREIGN KEY", "DROP CHECK", "DROP PRIMARY KEY"])
        {
            return Err(self.build_unsupported_error("This ALTER TABLE"));
        } else if let Some(is_constraint) =
            self.consume_one_of(&[("DROP CONSTRAINT", true), ("DROP COLUMN", false), ("DROP", false)])
        {
            let if_exists = self.consume_keywords("IF EXISTS");
            let name = self.parse_identifier("a name")?;
            let cascades = self.parse_drop_behavior();
            match is_constraint {
                true => Alteration::DropConstraint { name, if_exists, cascades },
                false => Alteration::DropColumn { name, if_exists, cascades },
            }
        } else if self.consume_keywords("ALTER CONSTRAINT") {
            let name = self.parse_identifier("a constraint's name")?;
            if !self.peek_any(&["DEFERRABLE", "NOT DEFERRABLE", "INITIALLY"]) {
                return Err(self.build_unsupported_error("This ALTER CONSTRAINT"));
            }
            Alteration::SetDeferral { name, deferral: self.parse_constraint_options().deferral }
        } else if self.consume_any(&["ALTER COLUMN", "ALTER"]) {
            let column = self.parse_untyped_column_name()?;
            Alteration::AlterColumn { name: column.sql_name.clone(), change: self.parse_column_change(column.into())? }
        } else if self.consume_keywords("VALIDATE CONSTRAINT") {
            Alteration::ValidateConstraint(self.parse_identifier("a constraint's name")?)
        } else if self.consume_keywords("RENAME") {
            self.parse_rename()?
        } else if self.consume_keywords("SET SCHEMA") {
            Alteration::SetSchema(self.parse_identifier("a schema's name")?)
        } else if let Some(durability) = self.consume_one_of(&durabilities) {
            Alteration::SetDurability(durability)
        } else if self.consume_keywords("ATTACH PARTITION") {
            Alteration::AttachPartition { partition: self.parse_table_name()?, bound: self.parse_partition_bound()? }
        } else if self.consume_keywords("DETACH PARTITION") {
            let partition = self.parse_table_name()?;
            self.consume_keywords("CONCURRENTLY");
            Alteration::DetachPartition(partition)
        } else if self.consume_keywords("INHERIT") {
            Alteration::Inherit(self.parse_table_name()?)
        } else if self.consume_keywords("NO INHERIT") {
            Alteration::Disinherit(self.parse_table_name()?)
        } else if self.consume_any(&["ENABLE ROW LEVEL SECURITY", "FORCE ROW LEVEL SECURITY"]) {
            self.record_unchecked(Unchecked::new("Row security is not simulated.").limit_to_writes(WriteKind::ALL));
            Alteration::Ignored
        } else if self.consume_keywords("CLUSTER ON") {
            Alteration::SetClusteredIndex(Some(self.parse_identifier("an index's name")?))
        } else if self.consume_keywords("SET WITHOUT CLUSTER") {
            Alteration::SetClusteredIndex(None)
        } else if self.peek_any(IGNORED_ACTIONS) {
            self.skip_element(&[])?;
            Alteration::Ignored
        } else if let Some(is_enabled) = self.consume_one_of(&[("ENABLE", true), ("DISABLE", false)]) {
            self.consume_any(&["ALWAYS", "REPLICA"]);
            Alteration::SetEnabled { target: self.parse_trigger_target()?, is_enabled }
        } else {
            return Err(self.build_unsupported_error("This ALTER TABLE"));
        })
    }

    /// Parses what follows ADD.
    fn parse_addition(&mut self) -> Result<Alteration> {
        if self.peek_any(&["PARTITION", "RANGE BETWEEN", "PERIOD FOR"]) {
            return Err(self.build_unsupported_error("This ALTER TABLE"));
        }
        let position = self.position();
        let start_index = self.token_index;
        let name = self.parse_constraint_name()?;
        if self.consume_keywords("NOT NULL") {
            let column = self.parse_identifier("a column's name")?;
            let is_unvalidated = self.parse_constraint_options().is_unvalidated;
            let change = ColumnChange::SetNotNull { constraint_name: name, is_unvalidated };
            return Ok(Alteration::AlterColumn { name: column, change });
        }
        let keys = [
            ("PRIMARY KEY USING INDEX", ConstraintKind::PrimaryKey(Vec::new())),
            ("UNIQUE USING INDEX", ConstraintKind::Unique(Vec::new())),
        ];
        if let Some(kind) = self.consume_one_of(&keys) {
            let index_name = self.parse_identifier("an index's name")?;
            let constraint = Constraint { name, position, kind, options: self.parse_constraint_options() };
            return Ok(Alteration::AddKeyUsingIndex { constraint, index_name });
        }
        self.token_index = start_index;
        if let Some(constraint) = self.parse_constraint(None)? {
            return Ok(Alteration::AddConstraint(constraint));
        }
        self.consume_keywords("COLUMN");
        let if_not_exists = self.consume_keywords("IF NOT EXISTS");
        // Teradata also changes the attributes of an existing column with ADD.
        let name_index = self.token_index;
        let column = self.parse_untyped_column_name()?;
        if self.peek_any(&["COMPRESS", "NO COMPRESS", "TITLE"]) {
            self.record_foreign_phrase("COMPRESS");
            self.skip_element(&["NOT NULL", "DEFAULT", "FORMAT"])?;
            if self.is_at_statement_end() || self.peek_keywords(",") {
                return Ok(Alteration::AlterColumn { name: column.sql_name, change: ColumnChange::Ignored });
            }
        }
        if self.peek_any(&["NOT NULL", "NULL", "DEFAULT", "FORMAT"]) {
            return Err(self.build_unsupported_error("Changing a column's attributes with ADD"));
        }
        self.token_index = name_index;
        let mut constraints = Vec::new();
        let column = self.parse_column(&mut constraints)?;
        Ok(Alteration::AddColumn { column: Box::new(column), constraints, if_not_exists })
    }

    /// Parses what follows ALTER COLUMN and the name of `column`.
    fn parse_column_change(&mut self, mut column: Box<ColumnSpec>) -> Result<ColumnChange> {
        Ok(if self.consume_any(&["SET DATA TYPE", "TYPE"]) {
            column.data_type = self.parse_data_type()?;
            if self.peek_keywords("COLLATE") {
                self.parse_column_attribute(&mut column)?;
            }
            let conversion = self.consume_keywords("USING").then(|| self.parse_expression()).transpose()?;
            ColumnChange::SetType { column, conversion }
        } else if self.peek_keywords("SET DEFAULT") {
            self.advance();
            self.parse_column_attribute(&mut column)?;
            ColumnChange::SetDefault(column)
        } else if self.consume_keywords("DROP DEFAULT") {
            ColumnChange::DropDefault
        } else if self.consume_keywords("SET NOT NULL") {
            ColumnChange::SetNotNull { constraint_name: None, is_unvalidated: false }
        } else if self.consume_keywords("DROP NOT NULL") {
            ColumnChange::DropNotNull
        } else if self.consume_keywords("ADD GENERATED") {
            column.identity = Some(self.parse_identity()?);
            ColumnChange::AddIdentity(column)
        } else if self.consume_keywords("DROP IDENTITY") {
            ColumnChange::DropIdentity { if_exists: self.consume_keywords("IF EXISTS") }
        } else if self.consume_keywords("SET EXPRESSION AS") {
            column.default = Some(self.parse_parenthesized(Self::parse_expression)?);
            ColumnChange::SetExpression(column)
        } else if self.consume_keywords("DROP EXPRESSION") {
            ColumnChange::DropExpression { if_exists: self.consume_keywords("IF EXISTS") }
        } else if self.peek_any(IGNORED_COLUMN_CHANGES) {
            self.skip_element(&[])?;
            ColumnChange::Ignored
        } else if self.peek_any(&["SET", "RESTART"]) {
            let kinds = [("SET GENERATED ALWAYS", true), ("SET GENERATED BY DEFAULT", false)];
            let is_always = self.consume_one_of(&kinds);
            let options = self.parse_sequence_options()?.into();
            ColumnChange::AlterIdentity { is_always: is_always.or(self.consume_one_of(&kinds)), options }
        } else {
            return Err(self.build_unsupported_error("This ALTER COLUMN"));
        })
    }

    /// Parses what follows RENAME.
    fn parse_rename(&mut self) -> Result<Alteration> {
        if self.consume_keywords("TO") {
            return self.parse_new_name().map(Alteration::Rename);
        }
        let is_constraint = self.consume_one_of(&[("CONSTRAINT", true), ("COLUMN", false)]) == Some(true);
        let name = self.parse_identifier("a name")?;
        self.consume_any(&["TO", "AS"]).ok_or_else(|| self.build_syntax_error("`TO`"))?;
        let new_name = self.parse_new_name()?;
        Ok(match is_constraint {
            true => Alteration::RenameConstraint { name, new_name: new_name.sql_name },
            false => Alteration::RenameColumn { name, new_name },
        })
    }

    fn parse_new_name(&mut self) -> Result<NewName> {
        Ok(NewName { name: self.peek_spelling(0), sql_name: self.parse_identifier("the new name")? })
    }

    fn parse_trigger_target(&mut self) -> Result<TriggerTarget> {
        let groups = [("TRIGGER ALL", TriggerTarget::All), ("TRIGGER USER", TriggerTarget::User)];
        if let Some(target) = self.consume_one_of(&groups) {
            return Ok(target);
        }
        let kind = self.consume_one_of(&[("TRIGGER", ObjectKind::Trigger), ("RULE", ObjectKind::Rule)]);
        let kind = kind.ok_or_else(|| self.build_unsupported_error("This ALTER TABLE"))?;
        Ok(TriggerTarget::Named(kind, self.parse_identifier("a name")?))
    }
}
