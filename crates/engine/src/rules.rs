//! The rules that the simulation follows, with the evidence for each. The page's explanations and `docs/rules.md` cite them.
//!
//! This module has the rules of the databases. Each loader defines its own in its directory.

#[derive(Debug, PartialEq)]
pub struct Rule {
    pub topic: &'static str,
    /// Topics are listed in ascending order of this key.
    pub(crate) topic_sort_key: u32,
    pub text: &'static str,
    pub evidence: Evidence,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Evidence {
    /// Stated in the named source.
    Documented(&'static str),
    /// Compared with the named real database by the project's tests.
    Tested(&'static str),
    /// A best guess. Nothing was found that confirms it.
    Assumed,
}

impl Evidence {
    pub fn label(self) -> &'static str {
        match self {
            Self::Documented(_) => "documented",
            Self::Tested(_) => "tested",
            Self::Assumed => "assumed",
        }
    }

    pub fn source(self) -> &'static str {
        match self {
            Self::Documented(source) | Self::Tested(source) => source,
            Self::Assumed => "",
        }
    }
}

use Evidence::{Assumed, Documented, Tested};

/// Defines a static for each rule, and `ALL`, which lists those of the calling module.
macro_rules! define_rules {
    ($($topic:literal, sort_key = $sort_key:literal { $($name:ident: $evidence:expr, $text:literal;)* })*) => {
        $($(
            pub static $name: $crate::rules::Rule =
                $crate::rules::Rule { topic: $topic, topic_sort_key: $sort_key, text: $text, evidence: $evidence };
        )*)*
        pub(crate) static ALL: &[&$crate::rules::Rule] = &[$($(&$name),*),*];
    };
}
pub(crate) use define_rules;

const SESSION_MODES: Evidence = Documented("Teradata manual on ANSI and Teradata session modes");
pub(crate) const POSTGRESQL: Evidence = Tested("PostgreSQL 18");
const CONVERSION: Evidence = Documented("Teradata manual on character-to-numeric conversion");

define_rules! {
    "The store", sort_key = 10 {
        STORE_CONSTRAINTS: Tested("SQLite"), "Inserts, updates, deletes, savepoints, commits and rollbacks respect unique keys, foreign keys, NOT NULL and CHECKs.";
        STORE_ORDER: Assumed, "A record's field count is checked first, then its conversions, NOT NULL, CHECKs, unique keys and foreign keys.";
        STORE_IDENTITY_GIVEN: Assumed, "Teradata replaces a value given for a GENERATED ALWAYS column. Elsewhere COPY keeps it and INSERT refuses it.";
        STORE_IDENTITY_NEXT: Assumed, "Outside PostgreSQL and GaussDB, new identities go on after those of existing rows. One that is past its column's type is reported as an overflow.";
        STORE_CLOCK: Assumed, "The clock is virtual. It starts at 2027-01-01 02:00:00 and moves by counted work.";
    }
    "Faults", sort_key = 20 {
        FAULT_DISCONNECT: Assumed, "When a client dies or loses its connection, its open transaction is rolled back. What it had committed stays.";
        FAULT_KILL_IN_FLIGHT: Assumed, "A request that is in flight when its client dies is undone, even if it would have committed by itself.";
        FAULT_DEADLOCK: Assumed, "A deadlock fails its request and rolls back its whole transaction, except under a PostgreSQL savepoint.";
        FAULT_LOST_REPLY: Assumed, "A request whose reply is lost has run, and has committed if it was its own transaction.";
        FAULT_DATABASE_FULL: Assumed, "Once the database is full, every later request of the step fails.";
    }
    "Teradata: values", sort_key = 30 {
        TERADATA_FIELD_COUNT: Documented("BTEQ Reference, VARTEXT"), "A record with the wrong number of fields is an error, and an empty field is NULL.";
        TERADATA_NUMBER_TEXT: CONVERSION, "Outer blanks, commas, one currency sign and dashes between digits are ignored in a number, and blanks alone are 0. So 127,2 loads as 1272.";
        TERADATA_CURRENCY: Documented("Teradata Data Types and Literals, FORMAT Phrase Controls Parsing of the Data"), "A number may carry the currency that its column's FORMAT names, once: $ for L, USD for C, US Dollars for N.";
        TERADATA_ROUNDING: Documented("Teradata Data Types and Literals, Rounding"), "DECIMAL rounds half to even. INTEGER cuts its decimals.";
        TERADATA_LONG_TEXT: SESSION_MODES, "Text that is too long for its column is cut silently in Teradata mode. In ANSI mode it is error 3996, unless only blanks are lost.";
        TERADATA_DATE_FORMAT: Documented("Teradata manual on character-to-DATE conversion"), "A date must follow its column's FORMAT, by default YY/MM/DD. Separators need not match, and a four-digit year passes for YY.";
        TERADATA_DATE_DIGITS: Assumed, "Month and day need two digits, a two-digit year is 19xx, and a timestamp with more decimals than its column is error 6760.";
        TERADATA_LATIN: Assumed, "The session is UTF-8 and columns are LATIN unless declared UNICODE. A character outside ISO 8859-1, 8859-15 and the euro is error 6706.";
        TERADATA_CODES: Assumed, "A wrong field count is 2673 in either direction, a bad number 2621, an overflow 2616, a bad date 2666 and a NULL from a record 3604.";
    }
    "Teradata: constraints", sort_key = 40 {
        TERADATA_DEFAULTS: SESSION_MODES, "A table created in Teradata mode is SET and its text is NOT CASESPECIFIC, unless it says otherwise.";
        TERADATA_PRIMARY_INDEX: Documented("Teradata SQL Fundamentals, Primary Index Assignment"), "Without an index clause, the PRIMARY KEY is the unique primary index, else the first UNIQUE, else the first column is a non-unique one.";
        TERADATA_DUPLICATES: Documented("Teradata manual on duplicate rows and on nulls in unique indexes"), "Duplicate checks ignore trailing blanks, and case unless a column is CASESPECIFIC. A unique index takes one NULL.";
        TERADATA_DUPLICATE_CODE: Assumed, "An identical row in a table with a unique index is reported as that index's violation, 2801 or 2803, and not as 2802.";
        TERADATA_CHECK: Documented("Teradata manual on INSERT errors"), "A row that makes a CHECK false is rejected. A NULL passes.";
        TERADATA_FOREIGN_KEY: Documented("Teradata DDL Detailed Topics, Referential Constraints"), "A foreign key needs its parent row, unless part of it is NULL. WITH NO CHECK OPTION is never enforced.";
        TERADATA_NOT_NULL: Assumed, "An empty field is NULL even if the column has a DEFAULT. A column that the header does not name takes its default.";
        TERADATA_DEFAULT_DATABASE: Documented("Teradata SQL Fundamentals, The Default Database"), "DATABASE selects where an unqualified name is looked up and created, until the session ends.";
        TERADATA_VOLATILE: Documented("Teradata SQL Fundamentals, Temporary Tables"), "A VOLATILE table is dropped, and a GLOBAL TEMPORARY one emptied, when the session ends. Both lose their rows at each commit unless they say ON COMMIT PRESERVE ROWS.";
        TERADATA_SCRIPT_ERRORS: Assumed, "In a script, a name with several matches is error 3806, PostgreSQL's syntax is error 3706, and DATABASE is DDL for the rules of transactions.";
        TERADATA_PARTITION: Assumed, "A row that belongs to no RANGE_N or CASE_N partition is error 5728.";
    }
    "Teradata: statements", sort_key = 45 {
        TERADATA_ABORT: Documented("Teradata SQL Data Manipulation Language, ABORT"), "In a script, ABORT and ROLLBACK undo the transaction in either mode and are a Failure: 3514, or 3513 with a message.";
        TERADATA_END_TRANSACTION: Documented("Teradata SQL Data Manipulation Language, END TRANSACTION; dbt-teradata"), "In a script, COMMIT in Teradata mode is Failure 3706, which rolls back an open BT. ET in ANSI mode is an error, and commits nothing.";
        TERADATA_SYNTAX: Assumed, "In a script, several rows after VALUES, TRUNCATE, START TRANSACTION, IF [NOT] EXISTS, ILIKE, a type such as TEXT or BOOLEAN, and a reserved word as a column name are syntax error 3706, and none of the request runs.";
        TERADATA_COMMON_FUNCTIONS: Documented("Teradata SQL Functions, on ADD_MONTHS, INSTR, OREPLACE and STRTOK"), "ADD_MONTHS changes the day only if the new month lacks it. OREPLACE ignores a NULL search string, and takes a NULL replacement as empty. INSTR is 0 without a match. STRTOK returns the first token between blanks by default.";
        TERADATA_FUNCTIONS: Assumed, "OTRANSLATE, TO_DATE, TO_CHAR and similar functions behave as their namesakes in Oracle, and a bad argument has no known error number.";
        TERADATA_TEXT_CONVERSION: Assumed, "In an expression, CHAR keeps its padding, a FORMAT decides the text of a date or number, and a number that is not cast is right-justified. A DATE without a FORMAT is YY/MM/DD, or YYYY-MM-DD under DATEFORM ANSIDATE, also where it is stored in a text column. A DATE literal is YYYY-MM-DD.";
        TERADATA_ROW_LOOKUP: Assumed, "An upsert, update or delete finds rows by a script's WHERE, else by the first unique key, else by the primary index. It changes every row that it finds. An upsert whose WHERE omits part of the primary index is error 5565.";
    }
    "Teradata: queries", sort_key = 47 {
        TERADATA_MERGE: Documented("Teradata Database Messages, 5977 and 7547"), "In a script, a MERGE must equate the target's primary index (5977). A MERGE or joined UPDATE fails if two source rows match one target row (7547).";
        TERADATA_QUERY_SEMANTICS: Assumed, "NULL sorts first, an alias can be used in any clause, AVG is a float, SUM of integers can overflow, a window without a frame is its whole partition, and a UNION cuts text to the length in its first SELECT.";
        TERADATA_QUERY_CODES: Assumed, "An ambiguous column is error 3809, an ungrouped one 3504, an aggregate in WHERE 3569, a window in WHERE 5479, a scalar subquery with several rows 3669, and unequal select lists 3653.";
    }
    "PostgreSQL", sort_key = 90 {
        POSTGRES_QUERIES: POSTGRESQL, "Joins, subqueries, aggregates, windows, set operations, ON CONFLICT and MERGE give the server's rows and errors. Every part of a statement reads the tables as they were when it began.";
        POSTGRES_VALUES: POSTGRESQL, "An integer takes no decimals, NUMERIC rounds half away from zero, text that is too long is an error, dates are ISO or in the order of DateStyle, and UUID, JSON, arrays and similar types are validated.";
        POSTGRES_KEYS: POSTGRESQL, "Case and, outside CHAR, trailing blanks count in a key, and any number of rows may have NULL in a unique column.";
        POSTGRES_STATEMENT: POSTGRESQL, "One bad record fails its whole statement.";
        POSTGRES_BLOCK: POSTGRESQL, "An error aborts a transaction block: its work is undone, its later statements fail with 25P02, and its COMMIT rolls back.";
        POSTGRES_NAMES: POSTGRESQL, "An unquoted name is folded to lower case. Without a schema, it is looked up among the temporary tables and then along search_path.";
        POSTGRES_TEMPORARY: POSTGRESQL, "A temporary table ends with its session, and keeps its rows at a commit unless ON COMMIT says otherwise.";
        POSTGRES_SEQUENCES: POSTGRESQL, "Each identity or SERIAL column has a sequence. An explicit value does not advance it, and a rollback or a failed COPY leaves a gap.";
        POSTGRES_INDEXES: POSTGRESQL, "A row is rejected if the expression of an index or of a stored generated column fails for it.";
        POSTGRES_TRUNCATE: POSTGRESQL, "TRUNCATE fails for a table that a foreign key references, even from an empty table, unless that table is truncated too.";
        POSTGRES_LOCALE: Assumed, "Functions know the letters and cases of Unicode, and text sorts by code point.";
        POSTGRES_DOMAINS: POSTGRESQL, "A domain's NOT NULL and CHECK constraints apply while a value is converted, before those of its table.";
        POSTGRES_PARTITIONS: POSTGRESQL, "A row goes to the partition whose range, list or hash remainder holds its key, or else to the default partition. Without one it is rejected.";
        POSTGRES_DEFERRAL: POSTGRESQL, "A deferred unique or foreign key is checked at the commit, which fails and rolls back if it is violated.";
        POSTGRES_KIN: Assumed, "Unless a rule says otherwise, GaussDB, Sybase IQ and the generic database convert values and compare keys as PostgreSQL does.";
    }
    "GaussDB: values", sort_key = 125 {
        GAUSSDB_BYTE_LENGTH: Documented("GaussDB(DWS) Developer Guide, Character Types"), "The length of CHAR and VARCHAR counts bytes. That of NVARCHAR2 counts characters.";
        GAUSSDB_FOREIGN_KEY: Documented("GaussDB(DWS) Developer Guide, CREATE TABLE"), "Foreign keys are not checked.";
        GAUSSDB_ORACLE: Documented("GaussDB(DWS) Developer Guide, Syntax Compatibility Differences"), "By default a database is Oracle-compatible: DATE is TIMESTAMP(0), an empty string is NULL, and || skips a NULL.";
        GAUSSDB_DAYS: Assumed, "An integer beside a timestamp or an interval is a number of days.";
    }
}
