//! MySQL 9, with the manual's defaults. `./dev prove` compares these rules with a real server.
//!
//! A value that does not fit its column is an error only in a strict statement. Otherwise it is adjusted, with a warning.

mod charsets;
mod conversion;
mod ddl;
mod declaration;
mod functions;
mod grammar;
mod keywords;
pub mod lexer;
mod messages;
pub mod rules;
mod statement_messages;
mod variables;

pub use conversion::reads_number_as_text;
pub use grammar::parse_script_statement;
pub use keywords::quote_name;
pub use messages::get_sql_state;
pub use statement_messages::build_syntax_error;

use super::definition::{CitationRules, DdlSyntax, DialectDefinition, LogStyle, MessageRules};
use super::postgresql;
use crate::catalog::{
    BeginRule, DdlRule, FailureRule, IdentityRule, ModeDefinition, NameRules, SchemaRule, SequenceRule, TableRules,
    TransactionRules,
};
use crate::sql::{CommitAction, QuotientScale, SqlRules, is_same_name};
use crate::types::{DataType, DateSettings, Rounding, TypeExtensions, TypeRules, WriteSettings};

pub static DEFINITION: DialectDefinition = DialectDefinition {
    key: "mysql",
    label: "MySQL",
    default_mode: &MODE,
    approximates_conversion: false,
    messages: MessageRules {
        format_violation: messages::format_violation,
        format_statement_error: statement_messages::format_statement_error,
        format_failure: messages::format_failure,
        format_fault: messages::format_fault,
        format_condition: Some(messages::format_condition),
    },
    log_style: LogStyle::Plain,
    ddl: DdlSyntax {
        base: &DEFINITION,
        table_keywords: "TABLE",
        temporary_table_keywords: "TEMPORARY TABLE",
        begin_keyword: "BEGIN",
        commit_keyword: "COMMIT",
        max_key_characters: Some(750),
        iso_date_type: "DATE",
        unicode_attribute: None,
        case_sensitive_attribute: None,
        identity_attribute: Some("AUTO_INCREMENT"),
        quote_name,
        substitute_type: ddl::substitute_type,
        format_column_widening: |name, _, column| Some(format!("MODIFY {name} {}", column.attributes.definition_text)),
        text_column_note: ddl::TEXT_COLUMN_NOTE,
        list_source_column_notes: ddl::list_source_column_notes,
        recognize_table: ddl::recognize_table,
    },
    citations: CitationRules {
        find_violation_rule: rules::find_violation_rule,
        truncation_rule: Some(&rules::MYSQL_ADJUSTED_TEXT),
        rounding_rule: Some(&rules::MYSQL_ADJUSTED_VALUES),
    },
};

static MODE: ModeDefinition = ModeDefinition {
    sql: SqlRules {
        lexer: &sqlparser::dialect::MySqlDialect {},
        fold_identifier: |name, _| name.to_owned(),
        foreign_phrases: grammar::FOREIGN_PHRASES,
        reserved_words: "",
        has_global_temporary_tables: false,
        unsized_decimal: DataType::Decimal { precision: 10, scale: 0 },
        has_single_precision_float: true,
        has_date_keyword: false,
        has_using_variables: false,
        default_like_escape: Some('\\'),
        quotient_scale: QuotientScale::FourMoreDecimals,
        grammar: Some(&grammar::GRAMMAR),
        coercion: Some(&functions::COERCION),
        functions: &functions::RULES,
        types: TypeRules {
            // `assignment` takes the place of the first five functions.
            parse_number: postgresql::conversion::parse_number,
            parse_float: postgresql::conversion::parse_float,
            parse_boolean: postgresql::conversion::parse_boolean,
            parse_temporal: postgresql::conversion::parse_temporal,
            round_temporal: postgresql::conversion::round_temporal,
            convert_integer_to_date: None,
            is_storable_text: |text, domain| {
                text.chars().all(|character| domain.collation.character_set.contains(character))
            },
            truncates_long_text: false,
            ignores_case: true,
            ignores_trailing_blanks: false,
            measures_text_in_bytes: false,
            has_oracle_semantics: false,
            integer_rounding: Rounding::HalfAwayFromZero,
            decimal_rounding: Rounding::HalfAwayFromZero,
            applies_column_format: false,
            ignores_commas_in_numbers: false,
            assignment: Some(&conversion::RULES),
            extensions: TypeExtensions {
                parse_wide_number: Some(postgresql::input::parse_numeric),
                parse_extended: None,
                text_types: &[],
                has_user_defined_types: false,
                has_wide_dates: false,
                checks_integer_width: false,
                date_settings: DateSettings::DEFAULT,
                write_settings: WriteSettings::DEFAULT,
            },
        },
    },
    queries: &statement_messages::QUERY_RULES,
    parse_date_setting: None,
    find_setting_error: None,
    variables: Some(&variables::RULES),
    declarations: Some(&declaration::RULES),
    names: NameRules {
        is_system_table: |schema, _| schema.is_some_and(ddl::is_system_schema),
        matches_identifier: is_same_name,
        matches_table_name: str::eq,
        schemas: SchemaRule::SelectedDatabase,
        build_constraint_name: |table, _, suffix| format!("{table}_{suffix}_"),
    },
    tables: TableRules {
        has_primary_index: false,
        is_set_by_default: false,
        nulls_are_distinct: true,
        enforces_foreign_keys: true,
        sorts_checks_by_name: true,
        explicit_identity_value: IdentityRule::RejectedByInsert(statement_messages::format_generated_column_error),
        discards_selected_duplicates: false,
        allows_short_rows: false,
        checks_keys_per_row: true,
        writes_row_by_row: true,
        default_commit_action: CommitAction::PreserveRows,
        sequences: SequenceRule::AutoIncrement,
        rejects_referenced_truncate: true,
        tracks_view_dependencies: false,
        hash_partition_key: None,
        max_index_entry_bytes: None,
    },
    transactions: TransactionRules {
        begin: BeginRule::Flat,
        commit_without_transaction: None,
        ddl: DdlRule::CommitsFirst,
        statement_failure: FailureRule::RollBackStatement,
    },
};
