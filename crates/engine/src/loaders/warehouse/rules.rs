//! The rules that the Warehouse simulation follows, with the evidence for each.

use crate::rules::Evidence::{Assumed, Documented};
use crate::rules::{Evidence, define_rules};

const WAREHOUSE_FAQ: Evidence = Documented("Taurus Warehouse FAQ, Transactions");

define_rules! {
    "Warehouse", sort_key = 80 {
        WAREHOUSE_LOGICAL: WAREHOUSE_FAQ, "One pass of the outermost READ loop, nested READs included, is one logical transaction.";
        WAREHOUSE_COMMITRATE: WAREHOUSE_FAQ, "COMMITRATE n commits after every n logical transactions. At 0, only the script commits. SET changes it while the script runs.";
        WAREHOUSE_SET: Assumed, "SET COMMITRATE commits nothing by itself. The open logical transactions count towards the new rate.";
        WAREHOUSE_FUNCTION: WAREHOUSE_FAQ, "Inside a function there is no implicit commit.";
        WAREHOUSE_ESCAPE: WAREHOUSE_FAQ, "An ESCAPE out of the script rolls back the open transaction, unless RECOVER commits it first.";
        WAREHOUSE_COMMIT_COST: WAREHOUSE_FAQ, "Each commit waits for a log write. A higher COMMITRATE waits less often and holds more rows locked.";
        WAREHOUSE_MESSAGE_FILE: WAREHOUSE_FAQ, "Only COMMITRATE 1 keeps a message file and its target in step across a restart.";
        WAREHOUSE_DESTRUCTIVE_READ: Assumed, "A record leaves a message file when its logical transaction ends, and no rollback puts it back.";
        WAREHOUSE_LAST_GROUP: Assumed, "A last, partial group is committed when the loop ends. A skipped record counts towards COMMITRATE, and a caught error undoes only its statement.";
        WAREHOUSE_LOG: Assumed, "The log is our own, but for WHERR 8007, which ends an uncaught ESCAPE. The exit code is then 1.";
    }
}
