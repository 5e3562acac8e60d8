//! Transactions by example. The database's invariants are checked after every statement.

use crate::dialect::generic;
use crate::prepare::SchemaCache;
use crate::sql::{self, TableName};
use crate::storage::{Database, Table, TableId};

/// A database with the table `t (id)`, which holds the committed row 1.
struct Fixture {
    database: Database,
    schemas: SchemaCache,
}

impl Fixture {
    fn new() -> Self {
        let mut fixture = Self { database: Database::default(), schemas: SchemaCache::default() };
        fixture.execute("CREATE TABLE t (id INT PRIMARY KEY)");
        fixture.execute("INSERT INTO t VALUES (1)");
        fixture.database.commit();
        fixture
    }

    /// Returns whether the statement succeeded.
    fn try_execute(&mut self, text: &str) -> bool {
        let statements = sql::parse(text, generic::DEFINITION.default_mode()).unwrap();
        let result = self.database.execute(
            &statements[0],
            generic::DEFINITION.dialect(),
            generic::DEFINITION.default_mode(),
            &mut self.schemas,
        );
        self.database.check_invariants();
        result.unwrap().is_ok()
    }

    fn execute(&mut self, text: &str) {
        assert!(self.try_execute(text), "`{text}` failed");
    }

    fn find_table(&self) -> Option<TableId> {
        self.database.find_table(&TableName::from_setting("t"))
    }

    fn table(&self) -> &Table {
        self.database.check_invariants();
        self.database.table(self.find_table().unwrap())
    }

    /// Returns the ids that the writer sees.
    fn list_live_ids(&self) -> Vec<i64> {
        let table = self.table();
        table.iter_live_rows().map(|(_, row)| table.read_values(row.data_ref())[0].as_integer().unwrap()).collect()
    }

    /// Returns the ids that other connections see.
    fn list_committed_ids(&self) -> Vec<i64> {
        let table = self.table();
        table.iter_committed_rows().map(|(_, row)| table.read_values(row.data_ref())[0].as_integer().unwrap()).collect()
    }
}

#[test]
fn other_connections_see_changes_only_after_the_commit() {
    let mut fixture = Fixture::new();
    fixture.execute("UPDATE t SET id = 2");
    assert_eq!(fixture.list_live_ids(), [2]);
    assert_eq!(fixture.list_committed_ids(), [1]);

    fixture.database.commit();
    assert_eq!(fixture.list_committed_ids(), [2]);
}

#[test]
fn rollback_restores_rows_and_their_index_entries() {
    let mut fixture = Fixture::new();
    fixture.execute("UPDATE t SET id = 2");
    fixture.database.roll_back();

    assert_eq!(fixture.list_live_ids(), [1]);
    assert!(!fixture.try_execute("INSERT INTO t VALUES (1)"), "key 1 is a duplicate again");
    assert!(fixture.try_execute("INSERT INTO t VALUES (2)"), "key 2 is free again");
}

#[test]
fn rollback_to_a_savepoint_reverses_only_later_changes() {
    let mut fixture = Fixture::new();
    fixture.execute("INSERT INTO t VALUES (2)");
    let savepoint = fixture.database.create_savepoint();
    fixture.execute("DELETE FROM t");
    fixture.execute("INSERT INTO t VALUES (3)");

    fixture.database.roll_back_to(savepoint);
    assert_eq!(fixture.list_live_ids(), [1, 2]);
    assert_eq!(fixture.list_committed_ids(), [1]);
}

#[test]
fn a_duplicate_key_rolls_back_its_statement_but_not_the_transaction() {
    let mut fixture = Fixture::new();
    fixture.execute("INSERT INTO t VALUES (2)");
    assert!(!fixture.try_execute("INSERT INTO t VALUES (3), (1)"));
    assert_eq!(fixture.list_live_ids(), [1, 2]);
}

#[test]
fn rollback_restores_a_dropped_table_with_its_rows() {
    let mut fixture = Fixture::new();
    fixture.execute("DROP TABLE t");
    assert_eq!(fixture.find_table(), None);

    fixture.database.roll_back();
    assert_eq!(fixture.list_live_ids(), [1]);
}

#[test]
fn a_table_lock_outlasts_a_savepoint_rollback_and_ends_with_the_transaction() {
    let mut fixture = Fixture::new();
    let savepoint = fixture.database.create_savepoint();
    fixture.execute("INSERT INTO t VALUES (2)");
    fixture.database.roll_back_to(savepoint);

    let second_connection = fixture.database.connect();
    let first_connection = fixture.database.switch_connection(second_connection);
    assert!(!fixture.try_execute("INSERT INTO t VALUES (3)"), "the first connection holds the lock");

    fixture.database.switch_connection(first_connection);
    fixture.database.roll_back();
    fixture.database.switch_connection(second_connection);
    assert!(fixture.try_execute("INSERT INTO t VALUES (3)"), "the rollback released the lock");
}

#[test]
#[should_panic(expected = "the undo log must record each uncommitted row")]
fn the_invariant_check_detects_a_missing_undo_entry() {
    let mut fixture = Fixture::new();
    fixture.execute("INSERT INTO t VALUES (2)");
    fixture.database.current_transaction().undo_log.clear();
    fixture.database.check_invariants();
}
