//! The rules for queries in standard SQL. No server's errors are known, so a query that would fail is unchecked.

use crate::catalog::QueryRules;

pub static QUERY_RULES: QueryRules = QueryRules {
    is_strictly_typed: false,
    sorts_nulls_low: true,
    has_global_aliases: true,
    has_late_aliases: true,
    joins_unlisted_tables: false,
    has_first_branch_types: false,
    has_exact_aggregates: true,
    has_running_default_frame: true,
    groups_by_primary_key: true,
    rejects_repeated_update: false,
    row_id_column: None,
    built_in_columns: &[],
    read_catalog_view: |_, _| None,
    format_error: |_| None,
};
