//! PostgreSQL. `./dev prove` compares these rules with a real server.
//!
//! Conversion is strict, and any error aborts the open transaction.

pub(super) mod catalog_messages;
pub(super) mod citations;
pub(super) mod conversion;
mod copy_messages;
pub(super) mod ddl;
pub mod encoding;
pub(super) mod functions;
pub(super) mod input;
pub(super) mod lexer;
pub(super) mod messages;
mod output;
pub(crate) mod parameters;
mod partition_hash;
pub(super) mod queries;
mod rejection_messages;
pub(super) mod settings;

pub use ddl::quote_name;
pub use messages::truncate_quoted_text;
pub(crate) use output::format_output;

use super::definition::{CitationRules, DdlSyntax, DialectDefinition, LogStyle, MessageRules};

use crate::catalog::{
    BeginRule, DdlRule, FailureRule, IdentityRule, ModeDefinition, NameRules, SchemaRule, SequenceRule, TableRules,
    TransactionRules,
};
use crate::sql::{CommitAction, QuotientScale, SqlRules};
use crate::types::{DataType, DateSettings, Rounding, TypeExtensions, TypeRules, WriteSettings};

pub static DEFINITION: DialectDefinition = DialectDefinition {
    key: "postgresql",
    label: "PostgreSQL",
    default_mode: &MODE,
    approximates_conversion: false,
    messages: MessageRules {
        format_violation: messages::format_violation,
        format_statement_error: messages::format_statement_error,
        format_failure: messages::format_failure,
        format_fault: messages::format_fault,
        format_condition: None,
    },
    log_style: LogStyle::Psql,
    ddl: DdlSyntax {
        base: &DEFINITION,
        table_keywords: "TABLE",
        temporary_table_keywords: "TEMPORARY TABLE",
        begin_keyword: "BEGIN",
        commit_keyword: "COMMIT",
        max_key_characters: None,
        iso_date_type: "DATE",
        unicode_attribute: None,
        case_sensitive_attribute: None,
        identity_attribute: None,
        quote_name: crate::sql::quote_identifier,
        substitute_type: ddl::substitute_type,
        format_column_widening: |name, _, column| Some(format!("ALTER COLUMN {name} TYPE {}", column.data_type)),
        text_column_note: ddl::TEXT_COLUMN_NOTE,
        list_source_column_notes: |_| Vec::new(),
        recognize_table: ddl::recognize_table,
    },
    citations: CitationRules {
        find_violation_rule: citations::find_violation_rule,
        truncation_rule: None,
        rounding_rule: None,
    },
};

pub(super) static MODE: ModeDefinition = ModeDefinition {
    sql: SqlRules {
        lexer: &lexer::Lexer,
        fold_identifier: ddl::fold_identifier,
        foreign_phrases: ddl::FOREIGN_PHRASES,
        reserved_words: "",
        has_global_temporary_tables: false,
        unsized_decimal: DataType::AnyDecimal,
        has_single_precision_float: true,
        has_date_keyword: false,
        has_using_variables: false,
        default_like_escape: Some('\\'),
        quotient_scale: QuotientScale::SignificantDigits,
        grammar: None,
        coercion: None,
        functions: &functions::RULES,
        types: TypeRules {
            parse_number: conversion::parse_number,
            parse_float: conversion::parse_float,
            parse_boolean: conversion::parse_boolean,
            parse_temporal: conversion::parse_temporal,
            round_temporal: conversion::round_temporal,
            convert_integer_to_date: None,
            is_storable_text: conversion::is_storable_text,
            truncates_long_text: false,
            ignores_case: false,
            ignores_trailing_blanks: false,
            measures_text_in_bytes: false,
            has_oracle_semantics: false,
            integer_rounding: Rounding::HalfAwayFromZero,
            decimal_rounding: Rounding::HalfAwayFromZero,
            applies_column_format: false,
            ignores_commas_in_numbers: false,
            assignment: None,
            extensions: TypeExtensions {
                parse_wide_number: Some(input::parse_numeric),
                parse_extended: Some(input::parse_extended),
                text_types: &[],
                has_user_defined_types: true,
                has_wide_dates: true,
                checks_integer_width: true,
                date_settings: DateSettings::DEFAULT,
                write_settings: WriteSettings::DEFAULT,
            },
        },
    },
    queries: &queries::QUERY_RULES,
    parse_date_setting: Some(settings::parse_date_setting),
    find_setting_error: Some(|change| parameters::verify_setting(change).err()),
    variables: None,
    declarations: None,
    names: NameRules {
        is_system_table: ddl::is_system_table,
        matches_identifier: str::eq,
        matches_table_name: str::eq,
        schemas: SchemaRule::SearchPath { default_schema: "public" },
        build_constraint_name: ddl::build_constraint_name,
    },
    tables: TableRules {
        has_primary_index: false,
        is_set_by_default: false,
        nulls_are_distinct: true,
        enforces_foreign_keys: true,
        sorts_checks_by_name: true,
        explicit_identity_value: IdentityRule::RejectedByInsert(messages::format_identity_error),
        discards_selected_duplicates: false,
        allows_short_rows: true,
        checks_keys_per_row: true,
        writes_row_by_row: false,
        default_commit_action: CommitAction::PreserveRows,
        sequences: SequenceRule::Named,
        rejects_referenced_truncate: true,
        tracks_view_dependencies: true,
        hash_partition_key: Some(partition_hash::hash_partition_key),
        max_index_entry_bytes: Some(2_704),
    },
    transactions: TransactionRules {
        begin: BeginRule::Flat,
        commit_without_transaction: None,
        ddl: DdlRule::Transactional,
        statement_failure: FailureRule::AbortTransaction,
    },
};
