//! The rules that the Sybase ETL simulation follows, with the evidence for each.

use crate::rules::Evidence::{Assumed, Documented};
use crate::rules::{Evidence, define_rules};

const ETL_PAGE: Evidence = Documented("Sybase ETL 4.9 New Features Guide, on transactionality");
const ETL_GUIDE: Evidence = Documented("Sybase ETL 4.9 Users Guide");

define_rules! {
    "Sybase ETL", sort_key = 70 {
        ETL_PROPAGATE: ETL_PAGE, "A failed component rolls back its own work. Successful ones are rolled back with it only under Propagate Rollback.";
        ETL_INTERMEDIATE: ETL_PAGE, "What a Multi-Project or Synchronizer has committed as intermediate work survives a later failure.";
        ETL_DISTRIBUTED: ETL_PAGE, "A job can commit all its projects as one distributed transaction.";
        ETL_COVERED: ETL_PAGE, "Inserts, updates, deletes, staging tables, Load Table, the Text Data Sink and pre- and post-SQL are all rolled back.";
        ETL_DDL: ETL_PAGE, "Every kind of DDL commits its connection's open work.";
        ETL_STOP: ETL_PAGE, "Stopping a job rolls back what its transactional components have not committed.";
        ETL_SIMULATION: ETL_PAGE, "A simulation can be committed or rolled back at any step, ended as a success or a failure, and reset. A reset releases temporary tables.";
        ETL_CRITICAL: ETL_GUIDE, "Only a critical project's failure fails the job. Continue on write errors continues past rejected rows.";
        ETL_HANG: ETL_GUIDE, "Under Propagate Rollback, components that write the same table need a shared connection, or the job may hang.";
        ETL_ORDER: Assumed, "All runs in order, and a component writes one record at a time. After a critical failure the rest of its group runs. A non-critical failure undoes no other project.";
        ETL_SQL: Assumed, "Pre-SQL runs as its component starts, and post-SQL after the project's last component unless the project failed. A source's SQL uses its target's connection.";
        ETL_LOG: Assumed, "The log is our own. A hang is reported and fails its component, and a failed job exits 1. Sybase IQ follows PostgreSQL's rules for values.";
    }
}
