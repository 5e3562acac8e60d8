//! Standard SQL, for a loader that works with several databases.
//!
//! Errors carry the standard's SQLSTATE, a failed statement undoes only itself, and conversions are PostgreSQL's.

pub(super) mod messages;
pub(super) mod queries;

use sqlparser::dialect::TeradataDialect;

use super::definition::{CitationRules, DdlSyntax, DialectDefinition, LogStyle, MessageRules};
use super::postgresql;
use crate::catalog::{
    BeginRule, DdlRule, FailureRule, IdentityRule, ModeDefinition, NameRules, SchemaRule, SequenceRule, TableRules,
    TransactionRules,
};
use crate::sql::{CommitAction, QuotientScale, SqlRules, is_same_name};
use crate::types::{DataType, Rounding, TypeExtensions, TypeRules};

pub static DEFINITION: DialectDefinition = DialectDefinition {
    key: "generic",
    label: "standard SQL",
    default_mode: &MODE,
    approximates_conversion: false,
    messages: MessageRules {
        format_violation: messages::format_violation,
        format_statement_error: messages::format_statement_error,
        format_failure: messages::format_failure,
        format_fault: messages::format_fault,
        format_condition: None,
    },
    log_style: LogStyle::Plain,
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
        format_column_widening: |name, _, column| {
            Some(format!("ALTER COLUMN {name} SET DATA TYPE {}", column.data_type))
        },
        text_column_note: postgresql::ddl::TEXT_COLUMN_NOTE,
        list_source_column_notes: |_| Vec::new(),
        recognize_table: |_, _| None,
    },
    citations: CitationRules {
        find_violation_rule: postgresql::citations::find_approximated_violation_rule,
        truncation_rule: None,
        rounding_rule: None,
    },
};

static MODE: ModeDefinition = ModeDefinition {
    sql: SqlRules {
        // The differences from Teradata's tokens, such as escape strings, are not simulated.
        lexer: &TeradataDialect,
        fold_identifier: |name, _| name.to_owned(),
        foreign_phrases: &[],
        reserved_words: "",
        has_global_temporary_tables: true,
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
            measures_text_in_bytes: false,
            has_oracle_semantics: false,
            integer_rounding: Rounding::HalfAwayFromZero,
            decimal_rounding: Rounding::HalfAwayFromZero,
            applies_column_format: false,
            ignores_commas_in_numbers: false,
            assignment: None,
            extensions: TypeExtensions::NONE,
        },
    },
    queries: &queries::QUERY_RULES,
    parse_date_setting: None,
    find_setting_error: None,
    variables: None,
    declarations: None,
    names: NameRules {
        is_system_table: |_, _| false,
        matches_identifier: is_same_name,
        matches_table_name: is_same_name,
        schemas: SchemaRule::DefaultDatabase,
        build_constraint_name: |table, columns, suffix| {
            postgresql::ddl::build_constraint_name(table, columns, suffix).to_lowercase()
        },
    },
    tables: TableRules {
        has_primary_index: false,
        is_set_by_default: false,
        nulls_are_distinct: true,
        enforces_foreign_keys: true,
        sorts_checks_by_name: true,
        explicit_identity_value: IdentityRule::RejectedByInsert(postgresql::messages::format_identity_error),
        discards_selected_duplicates: false,
        allows_short_rows: false,
        checks_keys_per_row: false,
        writes_row_by_row: false,
        default_commit_action: CommitAction::PreserveRows,
        sequences: SequenceRule::Internal,
        rejects_referenced_truncate: false,
        tracks_view_dependencies: false,
        hash_partition_key: None,
        max_index_entry_bytes: None,
    },
    transactions: TransactionRules {
        begin: BeginRule::Flat,
        commit_without_transaction: None,
        ddl: DdlRule::Transactional,
        statement_failure: FailureRule::RollBackStatement,
    },
};
