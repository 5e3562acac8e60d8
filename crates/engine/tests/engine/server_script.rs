//! The requests that a psql job sends to a real server.

use dryload_engine::runner::Engine;
use dryload_engine::server_script::{ClientAction, CopyData, build_server_script};

/// Returns each request's statement, followed by its COPY data.
fn list_requests(script: &[u8]) -> Result<Vec<Vec<u8>>, String> {
    let mut engine = Engine::default();
    engine.register_file("load.sql".into(), script.into());
    engine.register_file("a.csv".into(), b"\xEF\xBB\xBF1\r\n\xFF\n".into());
    engine.register_file("b.csv".into(), "2\n".into());
    let run = engine.run("format = 1\n[[step]]\ntool = 'psql'\nscript_file = 'load.sql'").unwrap();
    let script = build_server_script(&engine, &run)?;
    let mut requests = Vec::new();
    for command in &script.sessions[0].commands {
        let ClientAction::Send(request) = &command.action else { continue };
        requests.push(script.bytes[request.sql.clone()].trim_ascii().to_vec());
        requests.extend(request.inputs.iter().map(|input| match input {
            CopyData::Bytes(range) => script.bytes[range.clone()].to_vec(),
            CopyData::WrittenFile(name) => name.clone().into(),
        }));
    }
    Ok(requests)
}

#[test]
fn the_requests_are_the_jobs_own_bytes_whatever_the_simulation_made_of_them() {
    let script = b"\\set ON_ERROR_STOP on\n\\set name t\n\\encoding LATIN1\nCREATE TABLE :name (a text);\n\
        DO $$ BEGIN RAISE 'caf\xE9'; END $$;\nSELEC 1;\n\\copy t from a.csv csv\nCOPY t (a) FROM '/srv/b.csv' (FORMAT csv);\n\
        COPY t FROM stdin;\n3\n\\.\nINSERT INTO t VALUES (4);\nINSERT INTO t VALUES (5);\n\\copy t to 'c.csv'\n\\copy t from 'c.csv'\n";
    let expected: [&[u8]; _] = [
        b"SET client_encoding TO 'LATIN1'",
        b"CREATE TABLE t (a text)",
        b"DO $$ BEGIN RAISE 'caf\xE9'; END $$",
        b"SELEC 1",
        b"COPY t FROM STDIN  csv",
        b"\xEF\xBB\xBF1\r\n\xFF\n",
        b"COPY t (a) FROM STDIN  (FORMAT csv)",
        b"2\n",
        b"COPY t FROM STDIN",
        b"3\n",
        b"INSERT INTO t VALUES (4)",
        b"INSERT INTO t VALUES (5)",
        b"COPY t TO STDOUT",
        b"COPY t FROM STDIN",
        b"c.csv",
    ];
    assert_eq!(list_requests(script).unwrap(), expected);
}

#[test]
fn a_command_that_only_psql_could_run_is_refused() {
    for command in ["\\! rm a.csv", "COPY t FROM PROGRAM 'sort a.csv';", "SELECT 1 AS n \\gset\nSELECT :n;"] {
        let error = list_requests(format!("CREATE TABLE t (a text);\n{command}\n").as_bytes()).unwrap_err();
        assert!(error.starts_with("load.sql, line "), "{command}: {error}");
    }
}
