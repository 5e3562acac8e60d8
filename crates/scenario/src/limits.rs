//! The limits above which input is rejected. `docs/scenario.md` states them for users.

/// A wasm module can address only 4 GB.
const IS_PAGE: bool = cfg!(target_family = "wasm");

pub const MAX_RECORDS: u32 = if IS_PAGE { 30_000_000 } else { 100_000_000 };
pub const MAX_GENERATED_RECORDS: u32 = 10_000_000;
pub const MAX_TOTAL_RECORDS: u32 = if IS_PAGE { 40_000_000 } else { 200_000_000 };
pub const MAX_FILE_BYTES: u64 = if IS_PAGE { 4_000_000_000 } else { 100_000_000_000 };
/// For text that cannot be read by range: decoded, unpacked or generated text, and scripts.
pub const MAX_HELD_BYTES: usize = 1 << 30;
/// PostgreSQL's own limit.
pub const MAX_RECORD_BYTES: usize = 1 << 30;
pub const MAX_SCENARIO_BYTES: usize = 16 << 20;
/// Teradata's own limit, which is above PostgreSQL's.
pub const MAX_COLUMNS: usize = 2_048;
pub const MAX_CONSTRAINTS: usize = 1_000;
/// Includes the tables that were dropped or altered.
pub const MAX_TABLES: usize = 60_000;
/// Records times the keys of their tables, over all loads.
pub const MAX_KEY_VALUES: u64 = if IS_PAGE { 120_000_000 } else { 600_000_000 };
/// Records times the columns and expression terms that each goes through, over all loads.
pub const MAX_TERMS: u64 = if IS_PAGE { 3_000_000_000 } else { 10_000_000_000 };
pub const MAX_SQL_NESTING: usize = 100;
pub const MAX_TEXT_CHARS: u32 = 10_485_760;
pub const MAX_STEPS: usize = 1_000;
/// For any other list in a scenario: sources, defects, faults, groups.
pub const MAX_LIST_ENTRIES: usize = 1_000;
/// Rows written or searched, and requests answered, in one run.
pub const MAX_OPERATIONS: u64 = 400_000_000;
/// The memory that a run retains for computed rows and statements is charged as operations at this rate, which bounds
/// it at 2 GB.
pub const BYTES_PER_OPERATION: usize = 5;
/// Rows that a run holds at one time, deleted ones included.
pub const MAX_ROWS: usize = if IS_PAGE { 60_000_000 } else { 300_000_000 };
pub const MAX_EVENTS: usize = 32_000_000;
pub const MAX_SWEEP_CELLS: usize = 10_000;
pub const MAX_LESSONS: usize = 100;
