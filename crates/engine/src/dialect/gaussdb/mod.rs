//! GaussDB(DWS). It derives from PostgreSQL, whose conversions and messages are assumed to apply.
//!
//! A database is in Oracle compatibility mode by default. Text lengths count bytes, and foreign keys are not checked.
//! It adds transient errors, which its coordinator node can retry.

mod messages;

pub use messages::RETRIED_ERRORS;

use super::definition::{CitationRules, DdlSyntax, DialectDefinition, LogStyle, MessageRules};
use super::postgresql;
use crate::catalog::{
    BeginRule, DdlRule, FailureRule, IdentityRule, ModeDefinition, NameRules, SchemaRule, SequenceRule, TableRules,
    TransactionRules,
};
use crate::rules;
use crate::sql::{CommitAction, QuotientScale, SqlRules};
use crate::types::{DataType, DateSettings, Rounding, TypeExtensions, TypeRules, ViolationKind, WriteSettings};

pub static DEFINITION: DialectDefinition = DialectDefinition {
    key: "gaussdb",
    label: "GaussDB",
    default_mode: &MODE,
    approximates_conversion: false,
    messages: MessageRules {
        format_violation: postgresql::messages::format_violation,
        format_statement_error: postgresql::messages::format_statement_error,
        format_failure: postgresql::messages::format_failure,
        format_fault: messages::format_fault,
        format_condition: None,
    },
    log_style: LogStyle::Psql,
    ddl: DdlSyntax {
        base: &postgresql::DEFINITION,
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
        substitute_type: postgresql::ddl::substitute_type,
        format_column_widening: |name, _, column| Some(format!("ALTER COLUMN {name} TYPE {}", column.data_type)),
        text_column_note: postgresql::ddl::TEXT_COLUMN_NOTE,
        list_source_column_notes: |_| Vec::new(),
        recognize_table: |_, _| None,
    },
    citations: CitationRules {
        find_violation_rule: |kind, data_type| match kind {
            ViolationKind::TooLong => Some(&rules::GAUSSDB_BYTE_LENGTH),
            _ => postgresql::citations::find_approximated_violation_rule(kind, data_type),
        },
        truncation_rule: None,
        rounding_rule: None,
    },
};

static MODE: ModeDefinition = ModeDefinition {
    sql: SqlRules {
        lexer: &postgresql::lexer::Lexer,
        fold_identifier: postgresql::ddl::fold_identifier,
        foreign_phrases: &[],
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
        functions: &postgresql::functions::PERMISSIVE_RULES,
        types: TypeRules {
            parse_number: postgresql::conversion::parse_number,
            parse_float: postgresql::conversion::parse_float,
            parse_boolean: postgresql::conversion::parse_boolean,
            parse_temporal: postgresql::conversion::parse_temporal,
            round_temporal: postgresql::conversion::round_temporal,
            convert_integer_to_date: None,
            is_storable_text: postgresql::conversion::is_storable_text,
            truncates_long_text: false,
            ignores_case: false,
            ignores_trailing_blanks: false,
            measures_text_in_bytes: true,
            has_oracle_semantics: true,
            integer_rounding: Rounding::HalfAwayFromZero,
            decimal_rounding: Rounding::HalfAwayFromZero,
            applies_column_format: false,
            ignores_commas_in_numbers: false,
            assignment: None,
            extensions: TypeExtensions {
                parse_wide_number: Some(postgresql::input::parse_numeric),
                // Its JSON, arrays and similar types derive from an old PostgreSQL, whose input rules differ.
                parse_extended: None,
                text_types: &[],
                has_user_defined_types: true,
                has_wide_dates: true,
                checks_integer_width: true,
                date_settings: DateSettings::DEFAULT,
                write_settings: WriteSettings::DEFAULT,
            },
        },
    },
    queries: &postgresql::queries::QUERY_RULES,
    parse_date_setting: Some(postgresql::settings::parse_date_setting),
    find_setting_error: None,
    variables: None,
    declarations: None,
    names: NameRules {
        is_system_table: postgresql::ddl::is_system_table,
        matches_identifier: str::eq,
        matches_table_name: str::eq,
        schemas: SchemaRule::SearchPath { default_schema: "public" },
        build_constraint_name: postgresql::ddl::build_constraint_name,
    },
    tables: TableRules {
        has_primary_index: false,
        is_set_by_default: false,
        nulls_are_distinct: true,
        enforces_foreign_keys: false,
        sorts_checks_by_name: true,
        explicit_identity_value: IdentityRule::RejectedByInsert(postgresql::messages::format_identity_error),
        discards_selected_duplicates: false,
        allows_short_rows: true,
        checks_keys_per_row: true,
        writes_row_by_row: false,
        default_commit_action: CommitAction::PreserveRows,
        sequences: SequenceRule::Named,
        rejects_referenced_truncate: false,
        tracks_view_dependencies: true,
        hash_partition_key: None,
        max_index_entry_bytes: Some(2_704),
    },
    transactions: TransactionRules {
        begin: BeginRule::Flat,
        commit_without_transaction: None,
        ddl: DdlRule::Transactional,
        statement_failure: FailureRule::AbortTransaction,
    },
};
