//! Teradata's two session modes: first what distinguishes them, then the rules that they share.

use sqlparser::dialect::TeradataDialect;

use super::conversion;
use crate::catalog::{
    BeginRule, DdlRule, FailureRule, IdentityRule, ModeDefinition, NameRules, SchemaRule, SequenceRule, StatementError,
    TableRules, TransactionRules,
};
use crate::dialect::postgresql;
use crate::sql::{CommitAction, QuotientScale, SqlRules, is_same_name};
use crate::types::{DataType, Rounding, TypeExtensions, TypeRules};

/// Teradata mode (BTET), the default.
pub static TERADATA_MODE: ModeDefinition = build_mode(
    ModeOptions {
        truncates_long_text: true,
        ignores_case: true,
        is_set_by_default: true,
        discards_selected_duplicates: true,
    },
    TransactionRules {
        begin: BeginRule::Nested,
        commit_without_transaction: Some(StatementError::NoTransactionToEnd),
        ddl: DdlRule::MustEndTransaction(StatementError::EndTransactionRequiredAfterDdl),
        statement_failure: FailureRule::RollBackTransaction,
    },
);

pub static ANSI_MODE: ModeDefinition = build_mode(
    ModeOptions {
        truncates_long_text: false,
        ignores_case: false,
        is_set_by_default: false,
        discards_selected_duplicates: false,
    },
    TransactionRules {
        begin: BeginRule::Rejected(StatementError::BeginNotAllowed),
        commit_without_transaction: Some(StatementError::NoTransactionToEnd),
        ddl: DdlRule::MustEndTransaction(StatementError::CommitRequiredAfterDdl),
        statement_failure: FailureRule::RollBackStatement,
    },
);

/// The fields of `TypeRules` and `TableRules` in which the modes differ.
struct ModeOptions {
    truncates_long_text: bool,
    ignores_case: bool,
    is_set_by_default: bool,
    discards_selected_duplicates: bool,
}

const fn build_mode(options: ModeOptions, transactions: TransactionRules) -> ModeDefinition {
    ModeDefinition {
        sql: SqlRules {
            lexer: &TeradataDialect,
            fold_identifier: |name, _| name.to_owned(),
            foreign_phrases: super::ddl::FOREIGN_PHRASES,
            reserved_words: super::ddl::RESERVED_WORDS,
            has_global_temporary_tables: true,
            unsized_decimal: DataType::Decimal { precision: 5, scale: 0 },
            has_single_precision_float: false,
            has_date_keyword: true,
            has_using_variables: true,
            default_like_escape: None,
            quotient_scale: QuotientScale::LargestOperand,
            grammar: None,
            coercion: None,
            functions: &super::functions::RULES,
            types: TypeRules {
                parse_number: conversion::parse_number,
                parse_float: conversion::parse_float,
                // Teradata has no BOOLEAN. A table that declares one was written for PostgreSQL.
                parse_boolean: postgresql::conversion::parse_boolean,
                parse_temporal: conversion::parse_temporal,
                round_temporal: postgresql::conversion::round_temporal,
                convert_integer_to_date: Some(conversion::convert_integer_to_date),
                is_storable_text: conversion::is_storable_text,
                truncates_long_text: options.truncates_long_text,
                ignores_case: options.ignores_case,
                ignores_trailing_blanks: true,
                measures_text_in_bytes: false,
                has_oracle_semantics: false,
                integer_rounding: Rounding::TowardZero,
                decimal_rounding: Rounding::HalfEven,
                applies_column_format: true,
                ignores_commas_in_numbers: true,
                assignment: None,
                extensions: TypeExtensions::NONE,
            },
        },
        queries: &super::queries::QUERY_RULES,
        parse_date_setting: None,
        find_setting_error: None,
        variables: None,
        declarations: None,
        names: NameRules {
            is_system_table: super::ddl::is_system_table,
            matches_identifier: is_same_name,
            matches_table_name: is_same_name,
            schemas: SchemaRule::DefaultDatabase,
            build_constraint_name: |table, columns, suffix| {
                postgresql::ddl::build_constraint_name(table, columns, suffix).to_lowercase()
            },
        },
        tables: TableRules {
            has_primary_index: true,
            is_set_by_default: options.is_set_by_default,
            nulls_are_distinct: false,
            enforces_foreign_keys: true,
            sorts_checks_by_name: false,
            explicit_identity_value: IdentityRule::Replaced,
            discards_selected_duplicates: options.discards_selected_duplicates,
            allows_short_rows: false,
            checks_keys_per_row: false,
            writes_row_by_row: false,
            default_commit_action: CommitAction::DeleteRows,
            sequences: SequenceRule::Internal,
            rejects_referenced_truncate: false,
            tracks_view_dependencies: false,
            hash_partition_key: None,
            max_index_entry_bytes: None,
        },
        transactions,
    }
}
