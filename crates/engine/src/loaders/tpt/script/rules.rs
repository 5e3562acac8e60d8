//! The rules that a TPT job script follows, with the evidence for each.

use crate::rules::Evidence::{Assumed, Documented};
use crate::rules::define_rules;

define_rules! {
    "TPT scripts", sort_key = 61 {
        TPT_JOB_VARIABLES: Documented("Teradata Parallel Transporter User Guide, Using Job Variables"), "The command line overrides the job variables file, which overrides the script's SET. A variable is not replaced inside quotes. An attribute in APPLY overrides the one in DEFINE OPERATOR.";
        TPT_UNASSIGNED: Assumed, "Variable names ignore case. An optional attribute whose variable has no value keeps its default.";
        TPT_TEMPLATES: Assumed, "A template reads an attribute from the variable with its own prefix, such as LoadErrorLimit, then from the one with Target or Source, then from the one without a prefix.";
        TPT_GENERATED_SCHEMA: Documented("Teradata Parallel Transporter User Guide, Generated Schemas and Inferred Schemas"), "A schema can be generated from a table, and $INSERT from the target's columns. A producer template without a schema takes that of another operator in its step, or a generated one.";
        TPT_GENERATED_LENGTHS: Assumed, "A generated delimited field is as long as its column's longest text form, three times that in UTF8. Generating a schema from a table that the same job creates is unchecked.";
        TPT_DDL: Documented("Teradata Parallel Transporter Reference and User Guide, DDL Operator"), "Each DML group is one transaction, and cannot return rows. An error ends the job unless its code is in ErrorList. A restart resumes at the group that was interrupted.";
        TPT_INSERTER: Documented("Teradata Parallel Transporter Reference, SQL Inserter Operator"), "The Inserter takes one INSERT, and loads in one transaction. Any error rolls back every row and ends the job.";
        TPT_BAD_RECORD: Documented("Teradata Parallel Transporter User Guide, Operator-Specific Error Handling"), "A record with too few or too many fields, or a field that is too long, ends the job, unless AcceptMissingColumns, AcceptExcessColumns or TruncateColumnData admits it or RecordErrorFileName diverts it.";
        TPT_DELIMITED: Documented("Teradata Parallel Transporter Reference, DataConnector Operator"), "A delimited file's schema has only VARCHAR columns and large objects, and its delimiter defaults to a vertical bar. With QuotedData, a doubled closing quote is data.";
        TPT_READER_DEFAULTS: Assumed, "An empty or missing field is NULL, quotes are data by default, and a record is one line. Files that match a wildcard are read in the order of their names, and SkipRows applies only to the first unless SkipRowsEveryFile is set.";
        TPT_CASE: Assumed, "In APPLY, the first WHEN that holds selects its groups, and a record that no branch selects is left out. WHERE and CASE compare text case-sensitively.";
        TPT_DERIVED_LENGTH: Documented("Teradata Parallel Transporter User Guide, Derived Column Data Types"), "A derived column is truncated to its length in the schema, without a message at run time.";
        TPT_JOB_RESTART: Assumed, "A failed step ends the job. Running the job again resumes at that step, and an acquisition starts again at its first record, as without tbuild's -z.";
        TPT_DEFAULT_NAMES: Assumed, "The log table is the target's name and _RL by default, and the Stream operator's error table its name and _ET. Stream has one session for each instance, and is robust.";
        TPT_EXIT_CODES: Assumed, "A script that tbuild refuses exits 8, and a failed step 12. Error rows, diverted records, ignored errors and a pause leave 0.";
        TPT_SCRIPT_LOG: Assumed, "The lines of the Load, Inserter, DDL and DataConnector operators follow real logs. Those on restarts, ignored errors, refused scripts and malformed records are unconfirmed.";
    }
}
