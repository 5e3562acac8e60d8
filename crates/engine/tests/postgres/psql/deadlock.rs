//! A real deadlock against a second session, compared with the `deadlock` fault.

use super::comparison::simulate;
use crate::server::Server;

const SETUP: &str = "CREATE TABLE t (id INTEGER PRIMARY KEY);";

/// A statement that polls until a row of `pg_locks` satisfies `condition`.
fn format_lock_wait(condition: &str) -> String {
    format!(
        "SET LOCAL statement_timeout = '60s'; \
         DO $$ BEGIN WHILE NOT EXISTS (SELECT FROM pg_locks WHERE {condition}) LOOP PERFORM pg_sleep(0.01); END LOOP; END $$;"
    )
}

#[test]
#[ignore = "needs PostgreSQL 18: run ./dev test"]
fn a_deadlock_loses_only_its_statement_under_on_error_rollback() {
    let server = Server::start("");
    for uses_savepoints in [true, false] {
        server.psql(&format!("DROP TABLE IF EXISTS t; {SETUP}"));
        // The other session holds key 3 and waits for key 1. Its long timeout makes the load detect the deadlock.
        let other_script = format!(
            "SET deadlock_timeout = '1h'; BEGIN; INSERT INTO t VALUES (3); {} INSERT INTO t VALUES (1); ROLLBACK;",
            format_lock_wait("locktype = 'advisory'")
        );
        let load_script = format!(
            "\\set ON_ERROR_ROLLBACK {uses_savepoints}\nSET deadlock_timeout = '10ms'; BEGIN; \
             INSERT INTO t VALUES (1); INSERT INTO t VALUES (2); SELECT pg_advisory_lock(1); {} \
             INSERT INTO t VALUES (3); INSERT INTO t VALUES (4); COMMIT;",
            format_lock_wait("NOT granted")
        );
        let real = std::thread::scope(|scope| {
            scope.spawn(|| server.psql(&other_script));
            server.psql(&load_script)
        });
        assert!(real.stderr.contains("40P01: deadlock detected"), "{}", real.stderr);
        let scenario = format!(
            "format = 1\nsetup = '{SETUP}'\nsource.s.text = \"id\\n1\\n2\\n3\\n4\\n\"\n[[step]]\ntool = 'psql'\nsource = 's'\n\
             table = 't'\ncommit_rate = 'end'\non_error_rollback = {uses_savepoints}\n\
             faults = [{{ kind = 'deadlock', at_record = 3 }}]"
        );
        let run = simulate(&scenario, b"", "").unwrap();
        let real_rows = server.psql("SELECT id FROM t ORDER BY id").stdout;
        assert_eq!(real_rows, if uses_savepoints { "1\n2\n4\n" } else { "" });
        assert_eq!(String::from_iter(run.format_table_csv("t").unwrap().skip(1).map(|row| row + "\n")), real_rows);
    }
}
