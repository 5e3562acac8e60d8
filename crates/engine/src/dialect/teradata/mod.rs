//! Teradata, with its two session modes.
//!
//! Conversion is lenient, so more records are stored with altered values than in other databases. A table has a
//! primary index, and can reject duplicate rows without having a key.

mod catalog_views;
mod citations;
pub(super) mod conversion;
mod ddl;
mod field_mode;
mod functions;
mod load_lock;
pub(super) mod messages;
mod modes;
mod queries;
mod statements;

pub use field_mode::FieldFormat;
pub use load_lock::{LoadLock, LoadProtocol, LockPhase};
pub use modes::{ANSI_MODE, TERADATA_MODE};
pub use statements::{build_abort_failure, find_syntax_error, find_unsimulated_phrase};

use super::definition::{CitationRules, DdlSyntax, DialectDefinition, LogStyle, MessageRules};
use crate::rules;

pub static DEFINITION: DialectDefinition = DialectDefinition {
    key: "teradata",
    label: "Teradata",
    default_mode: &TERADATA_MODE,
    approximates_conversion: false,
    messages: MessageRules {
        format_violation: messages::format_violation,
        format_statement_error: messages::format_statement_error,
        format_failure: messages::format_failure,
        format_fault: messages::format_fault,
        format_condition: None,
    },
    log_style: LogStyle::Bteq,
    ddl: DdlSyntax {
        base: &DEFINITION,
        table_keywords: "MULTISET TABLE",
        temporary_table_keywords: "MULTISET VOLATILE TABLE",
        begin_keyword: "BT",
        commit_keyword: "ET",
        max_key_characters: None,
        iso_date_type: "DATE FORMAT 'YYYY-MM-DD'",
        unicode_attribute: Some("CHARACTER SET UNICODE"),
        case_sensitive_attribute: Some("CASESPECIFIC"),
        identity_attribute: None,
        quote_name: crate::sql::quote_identifier,
        substitute_type: ddl::substitute_type,
        format_column_widening: |name, old_type, column| ddl::format_column_widening(name, old_type, &column.data_type),
        text_column_note: "Text that is too long is now cut, and trailing blanks do not count.",
        list_source_column_notes: ddl::list_source_column_notes,
        recognize_table: ddl::recognize_table,
    },
    citations: CitationRules {
        find_violation_rule: citations::find_violation_rule,
        truncation_rule: Some(&rules::TERADATA_LONG_TEXT),
        rounding_rule: Some(&rules::TERADATA_ROUNDING),
    },
};
