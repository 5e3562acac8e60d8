//! The grammar of CREATE TABLE. Clauses about physical storage are accepted and have no effect.

use sqlparser::tokenizer::Token;

use super::parser::Parser;
use super::{
    ColumnSpec, CommitAction, Constraint, ConstraintKind, CreateTable, Durability, Expr, IdentitySpec, Operator,
    SequenceSource, Unchecked,
};
use crate::types::{DataType, Value};
use crate::{Result, limits};

/// The first words of the options that follow a Teradata table's name.
const TABLE_OPTIONS: &[&str] = &[
    "NO",
    "FALLBACK",
    "BEFORE",
    "AFTER",
    "DUAL",
    "LOCAL",
    "NOT",
    "JOURNAL",
    "WITH",
    "LOG",
    "CHECKSUM",
    "DEFAULT",
    "MAP",
    "MERGEBLOCKRATIO",
    "FREESPACE",
    "DATABLOCKSIZE",
    "MINIMUM",
    "MIN",
    "MAXIMUM",
    "MAX",
    "BLOCKCOMPRESSION",
    "BLOCKCOMPRESSIONALGORITHM",
    "BLOCKCOMPRESSIONLEVEL",
    "QUEUE",
];

/// Each is followed by one name or parenthesized group.
const STORAGE_CLAUSES: &[&str] =
    &["WITH", "TABLESPACE", "USING", "TO GROUP", "DISTRIBUTE BY HASH", "DISTRIBUTE BY", "COMPRESS", "NOCOMPRESS"];

/// Each with the size of its integer type in bytes.
const SERIAL_TYPES: &[(&str, u8)] =
    &[("SMALLSERIAL", 2), ("SERIAL2", 2), ("SERIAL", 4), ("SERIAL4", 4), ("BIGSERIAL", 8), ("SERIAL8", 8)];

impl Parser<'_> {
    pub(super) fn parse_create_table(&mut self) -> Result<CreateTable> {
        let mut set = None;
        let mut durability = Durability::Ordinary;
        while !self.consume_any(&["TABLE", "CT"]) {
            if self.peek_keywords("SET") {
                self.record_foreign_phrase("SET TABLE");
            }
            if let Some(kind) = self.consume_one_of(&[("SET", true), ("MULTISET", false)]) {
                set = Some(kind);
            } else if self.consume_any(&["GLOBAL TEMPORARY", "GLOBAL TEMP"]) {
                let is_global = self.rules.has_global_temporary_tables;
                durability = if is_global { Durability::GlobalTemporary } else { Durability::Temporary };
            } else if self.consume_any(&["VOLATILE", "LOCAL TEMPORARY", "LOCAL TEMP", "TEMPORARY", "TEMP"]) {
                durability = Durability::Temporary;
            } else if self.consume_keywords("UNLOGGED") {
                durability = Durability::Unlogged;
            } else {
                return Err(self.build_syntax_error("`TABLE`"));
            }
        }
        let if_not_exists = self.consume_keywords("IF NOT EXISTS");
        let position = self.position();
        let name = self.peek_table_spelling();
        let mut table = CreateTable {
            sql_name: self.parse_table_name()?,
            position,
            is_set: set,
            durability,
            if_not_exists,
            ..CreateTable::from_columns(name, Vec::new())
        };
        if self.peek_keywords(",") {
            self.record_foreign_phrase("table options");
        }
        while self.consume_keywords(",") {
            if !self.peek_any(TABLE_OPTIONS) {
                return Err(self.build_syntax_error("a table option such as NO FALLBACK"));
            }
            table.has_fallback |= self.peek_keywords("FALLBACK");
            table.has_journal |=
                self.peek_any(&["BEFORE JOURNAL", "AFTER JOURNAL", "DUAL", "LOCAL", "NOT LOCAL", "JOURNAL"]);
            while !self.peek_any(&[",", "(", "AS"]) && !self.is_at_statement_end() {
                self.advance();
            }
        }
        self.parse_commit_action(&mut table);
        if !self.parse_derived_table(&mut table)? && !self.parse_table_source(&mut table)? {
            self.parse_table_elements(&mut table)?;
        }
        while self.parse_trailing_clause(&mut table)? {
            self.consume_keywords(",");
        }
        Ok(table)
    }

    /// Parses the parenthesized list of columns and constraints.
    pub(super) fn parse_table_elements(&mut self, table: &mut CreateTable) -> Result<()> {
        self.expect_keywords("(")?;
        if !self.peek_keywords(")") {
            self.parse_comma_separated(|parser| parser.parse_table_element(table))?;
        }
        self.consume_keywords(")").ok_or_else(|| self.build_syntax_error("`,`, `)` or an attribute such as NOT NULL"))
    }

    fn parse_table_element(&mut self, table: &mut CreateTable) -> Result<()> {
        if table.columns.len() >= limits::MAX_COLUMNS || table.constraints.len() >= limits::MAX_CONSTRAINTS {
            return Err(self.build_error(format!(
                "A table can have {} columns and {} constraints. `{}` already has {} and {}.",
                limits::MAX_COLUMNS,
                limits::MAX_CONSTRAINTS,
                table.name,
                table.columns.len(),
                table.constraints.len()
            )));
        }
        if self.peek_keywords("PERIOD FOR") {
            self.record_unchecked(Unchecked::new("PERIOD FOR is not simulated.").limit_to_rows());
            return self.skip_element(&[]);
        }
        if self.peek_keywords("LIKE") && self.is_like_clause() {
            return self.parse_like_clause(table);
        }
        match self.parse_constraint(None)? {
            Some(mut constraint) => {
                // A new table has no rows to exempt.
                constraint.options.is_unvalidated = false;
                table.constraints.push(constraint);
            }
            None if self.peek_not_null_constraint() => {
                let not_null_name = self.parse_constraint_name()?;
                self.expect_keywords("NOT NULL")?;
                let column = self.parse_untyped_column_name()?;
                self.parse_constraint_options();
                table.derivation.column_options.push(ColumnSpec { not_null: true, not_null_name, ..column });
            }
            None if table.derivation.row_type.is_some() || !table.derivation.parents.is_empty() => {
                let mut column = self.parse_untyped_column_name()?;
                self.consume_keywords("WITH OPTIONS");
                self.parse_column_attributes(&mut column, &mut table.constraints)?;
                table.derivation.column_options.push(column);
            }
            None => {
                let column = self.parse_column(&mut table.constraints)?;
                table.columns.push(column);
            }
        }
        Ok(())
    }

    /// Whether the LIKE at the cursor names a table to copy, rather than a column that a type follows.
    fn is_like_clause(&mut self) -> bool {
        let start_index = self.token_index;
        self.advance();
        let is_column = self
            .parse_data_type()
            .is_ok_and(|data_type| !matches!(data_type, DataType::Extended(_) | DataType::Opaque(_)));
        self.token_index = start_index;
        !is_column
    }

    pub(super) fn parse_column(&mut self, constraints: &mut Vec<Constraint>) -> Result<ColumnSpec> {
        let position = self.position();
        let name = self.peek_spelling(0);
        self.record_reserved_word();
        let sql_name = self.parse_identifier("a column's name")?;
        let serial = self.consume_one_of(SERIAL_TYPES);
        let has_character_length = self.peek_any(&["NVARCHAR", "NVARCHAR2"]);
        let unicode = has_character_length || self.peek_any(&["GRAPHIC", "VARGRAPHIC", "NCHAR"]);
        let data_type = serial.map_or_else(|| self.parse_data_type(), |bytes| Ok(DataType::Integer { bytes }))?;
        let identity = serial.map(|_| IdentitySpec::new(SequenceSource::Serial));
        let mut column = ColumnSpec {
            sql_name,
            not_null: serial.is_some(),
            identity,
            is_unicode: unicode,
            has_character_length,
            ..ColumnSpec::new(name, data_type, position)
        };
        self.parse_column_attributes(&mut column, constraints)?;
        Ok(column)
    }

    /// Parses a column's name, as a definition whose data type is a placeholder.
    pub(super) fn parse_untyped_column_name(&mut self) -> Result<ColumnSpec> {
        let column = ColumnSpec::new(self.peek_spelling(0), DataType::Date, self.position());
        Ok(ColumnSpec { sql_name: self.parse_identifier("a column's name")?, ..column })
    }

    /// Parses what follows a column's type.
    pub(super) fn parse_column_attributes(
        &mut self,
        column: &mut ColumnSpec,
        constraints: &mut Vec<Constraint>,
    ) -> Result<()> {
        loop {
            if let Some(constraint) = self.parse_constraint(Some(&column.sql_name))? {
                constraints.push(constraint);
            } else if self.peek_not_null_constraint() {
                column.not_null_name = self.parse_constraint_name()?;
                column.not_null = self.consume_keywords("NOT NULL");
            } else if !self.parse_column_attribute(column)? {
                return Ok(());
            }
        }
    }

    pub(super) fn parse_column_attribute(&mut self, column: &mut ColumnSpec) -> Result<bool> {
        let case_keywords = [("NOT CASESPECIFIC", false), ("NOT CS", false), ("CASESPECIFIC", true), ("CS", true)];
        if let Some(not_null) = self.consume_one_of(&[("NOT NULL", true), ("NULL", false)]) {
            column.not_null = not_null;
        } else if let Some(is_case_specific) = self.consume_one_of(&case_keywords) {
            column.is_case_specific = Some(is_case_specific);
        } else if self.consume_any(&["UPPERCASE", "UC"]) {
            column.upper_case = true;
        } else if self.consume_any(&["CHARACTER SET", "CHAR SET"]) {
            let unicode = self.consume_one_of(&[("LATIN", false), ("UNICODE", true), ("GRAPHIC", true)]);
            if unicode.is_none() {
                let name = self.parse_identifier("a character set")?;
                let reason = format!("The character set {name} of {} is not simulated.", column.name);
                self.record_unchecked(Unchecked::new(reason).limit_to_column(&column.name));
            }
            column.is_unicode = unicode.unwrap_or(true);
        } else if self.consume_keywords("FORMAT") {
            column.format = Some(self.parse_string()?);
        } else if let Some(sequence) = self.parse_sequence_default() {
            column.identity = Some(IdentitySpec::new(SequenceSource::Default(sequence)));
        } else if self.consume_keywords("DEFAULT SYSDATE") {
            // SYSDATE is the clock only after DEFAULT. Elsewhere it can be a column name.
            let clock = Operator::Now(DataType::Timestamp { decimals: 6, with_zone: false });
            column.default = Some(Expr::Apply(clock, Vec::new()));
        } else if self.consume_keywords("DEFAULT") {
            self.parse_default(column)?;
        } else if self.consume_keywords("WITH DEFAULT") {
            column.default = Some(match &column.data_type {
                temporal if temporal.is_temporal() => Expr::Apply(Operator::Now(temporal.clone()), Vec::new()),
                other => Expr::Literal(Value::from_text(if other.is_number() { "0" } else { " " })),
            });
        } else if self.peek_keywords("GENERATED ALWAYS AS (") {
            self.expect_keywords("GENERATED ALWAYS AS")?;
            self.parse_generation(column)?;
        } else if self.consume_keywords("GENERATED") {
            column.identity = Some(self.parse_identity()?);
        } else if self.consume_any(&["TITLE", "NAMED", "INLINE LENGTH", "STORAGE FORMAT", "STORAGE", "COMPRESSION"]) {
            self.skip_item()?;
        } else if self.consume_any(&["COMPRESS USING", "DECOMPRESS USING"]) {
            self.parse_table_name()?;
        } else if self.consume_keywords("COMPRESS") {
            self.consume_any(&["-", "+", "DATE", "TIME", "TIMESTAMP"]);
            if self.peek_keywords("NULL")
                || matches!(self.peek(), Token::LParen | Token::Number(..) | Token::SingleQuotedString(_))
            {
                self.skip_item()?;
                // The suffix of a hexadecimal literal.
                self.consume_any(&["XB", "XBV", "XBF", "XC", "XCV", "XCF", "X"]);
            }
        } else if self.consume_any(&["AS VALIDTIME", "AS TRANSACTIONTIME"]) {
            self.record_unchecked(Unchecked::new("A temporal table is not simulated.").limit_to_rows());
        } else if self.consume_keywords("COLLATE") {
            self.parse_collation(column)?;
        } else {
            return Ok(self.consume_keywords("NO COMPRESS"));
        }
        Ok(true)
    }

    /// Under a built-in collation, only identical strings are equal. A user-defined one may ignore case or accents.
    fn parse_collation(&mut self, column: &ColumnSpec) -> Result<()> {
        let collation = self.parse_table_name()?;
        let name = collation.name.as_str();
        let is_locale =
            name.split(['.', '-']).next().is_some_and(|locale| matches!(locale.as_bytes(), [_, _, b'_', _, _]));
        let is_built_in = is_locale
            || collation.schema.as_deref() == Some("pg_catalog")
            || name.ends_with("-x-icu")
            || matches!(name, "default" | "C" | "POSIX" | "C.utf8" | "ucs_basic" | "unicode" | "pg_c_utf8");
        if !is_built_in {
            let reason = format!("The collation {collation} of {} is not simulated.", column.name);
            self.record_unchecked(Unchecked::new(reason).limit_to_column(&column.name));
        }
        Ok(())
    }

    fn parse_default(&mut self, column: &mut ColumnSpec) -> Result<()> {
        let start_index = self.token_index;
        // The real user's name is unknown, so it is simulated only in a column that holds any likely name.
        let is_session_value = self.peek_any(&["USER", "CURRENT_USER", "SESSION_USER", "CURRENT_ROLE"])
            && column.data_type.max_chars().is_some_and(|length| length < 30);
        let parse_whole = |parser: &mut Self| match parser.parse_sum()? {
            _ if is_session_value || parser.peek_any(&["AT", "(", "["]) => {
                Err(parser.build_unsupported_error("This default"))
            }
            default => Ok(default),
        };
        column.default = self.try_parse_simulated(parse_whole)?.ok();
        if column.default.is_none() {
            self.skip_item()?;
            self.skip_element(&["NOT NULL", "NULL", "PRIMARY", "UNIQUE", "CHECK", "CONSTRAINT", "REFERENCES"])?;
            column.unchecked_default = Some(self.get_text_since(start_index));
        }
        Ok(())
    }

    /// Parses a generated column's expression. A virtual column is computed only when it is read, which is not simulated.
    pub(super) fn parse_generation(&mut self, column: &mut ColumnSpec) -> Result<()> {
        let start_index = self.token_index;
        let expr = self.try_parse_simulated(|parser| parser.parse_parenthesized(Self::parse_expression))?.ok();
        if expr.is_none() {
            self.skip_item()?;
        }
        let text = self.get_text_since(start_index);
        let is_stored = self.consume_one_of(&[("STORED", true), ("VIRTUAL", false)]) == Some(true);
        column.is_generated = true;
        column.default = expr.filter(|_| is_stored);
        column.unchecked_default = column.default.is_none().then_some(text);
        Ok(())
    }

    pub(super) fn parse_identity(&mut self) -> Result<IdentitySpec> {
        let always = self.consume_one_of(&[("ALWAYS", true), ("BY DEFAULT", false)]);
        if always.is_none() || !self.consume_keywords("AS IDENTITY") {
            return Err(self.build_unsupported_error("This kind of generated column"));
        }
        let options = self.peek_keywords("(").then(|| self.parse_parenthesized(Self::parse_sequence_options));
        let source = SequenceSource::Identity(Box::new(options.transpose()?.unwrap_or_default()));
        Ok(IdentitySpec { is_always: always == Some(true), ..IdentitySpec::new(source) })
    }

    /// Parses one clause after the column list. Returns `false` if none follows.
    fn parse_trailing_clause(&mut self, table: &mut CreateTable) -> Result<bool> {
        let position = self.position();
        let indexes = [
            ("UNIQUE PRIMARY INDEX", (true, true)),
            ("PRIMARY INDEX", (false, true)),
            ("PRIMARY AMP INDEX", (false, true)),
            ("PRIMARY AMP", (false, true)),
            ("UNIQUE INDEX", (true, false)),
            ("INDEX", (false, false)),
        ];
        if let Some((unique, primary)) = self.consume_one_of(&indexes) {
            let name = if self.peek_any(&["(", "ALL"]) { None } else { Some(self.parse_identifier("`(`")?) };
            self.consume_keywords("ALL");
            let columns = self.parse_column_list()?;
            if self.consume_any(&["ORDER BY VALUES", "ORDER BY HASH", "ORDER BY"]) && self.peek_keywords("(") {
                self.skip_item()?;
            }
            let demand = if primary {
                ConstraintKind::PrimaryIndex { columns, unique }
            } else {
                ConstraintKind::SecondaryIndex { columns, unique }
            };
            table.constraints.push(Constraint::new(name, position, demand));
        } else if self.consume_keywords("NO PRIMARY INDEX") {
            table.no_primary_index = true;
        } else if self.consume_keywords("PARTITION BY") {
            self.parse_partitioning(table)?;
        } else if self.consume_keywords("INHERITS") {
            table.derivation.parents =
                self.parse_parenthesized(|parser| parser.parse_comma_separated(Self::parse_table_name))?;
        } else if self.consume_any(STORAGE_CLAUSES) {
            self.skip_item()?;
        } else {
            return Ok(self.consume_keywords("WITHOUT OIDS") || self.parse_commit_action(table));
        }
        Ok(true)
    }

    /// Parses ON COMMIT into `table`. Returns `false` if it does not follow.
    pub(super) fn parse_commit_action(&mut self, table: &mut CreateTable) -> bool {
        let action = self.consume_one_of(&[
            ("ON COMMIT PRESERVE ROWS", CommitAction::PreserveRows),
            ("ON COMMIT DELETE ROWS", CommitAction::DeleteRows),
            ("ON COMMIT DROP", CommitAction::Drop),
        ]);
        table.commit_action = action.or(table.commit_action);
        action.is_some()
    }
}
