//! The archive of fixes, loaded by the real psql as its README says.

use std::io::Cursor;

use dryload_analysis::export::build_fixes;
use dryload_engine::runner::Engine;
use dryload_protocol::view::Verdict;
use tempfile::TempDir;

use crate::server::Server;

const SCENARIO: &str = "format = 1\n[[step]]\ntool = 'psql'\nscript_file = 'schema.sql'\n[[step]]\ntool = 'psql'\nscript_file = 'load.sql'\n";
const FILES: [(&str, &str); 4] = [
    (
        "schema.sql",
        "CREATE TABLE \"Parts\" (id smallint PRIMARY KEY, \"desc\" varchar(3), added date);\n\
         CREATE TABLE stock (part integer REFERENCES \"Parts\", shelf char(1) NOT NULL);\n",
    ),
    (
        "load.sql",
        "\\set ON_ERROR_STOP on\nBEGIN;\n\\copy \"Parts\" FROM 'parts.csv' CSV HEADER\n\\copy stock FROM 'stock.csv' CSV HEADER\nCOMMIT;\n",
    ),
    (
        "parts.csv",
        "id,desc,added\r\n1,nut,2026-01-01\r\n\r\n70000,\"a, b\",2026-01-02\n3,pin,2026-02-30\r\n1,nut,\r\n2,cog,\r\n",
    ),
    ("stock.csv", "part,shelf\n1,a\n70000,bb\n3,c\n2,\n2,d\n"),
];

#[test]
#[ignore = "needs PostgreSQL"]
fn the_fixed_job_loads_as_its_report_states() {
    let mut engine = Engine::default();
    FILES.iter().for_each(|(name, text)| engine.register_file((*name).into(), text.as_bytes().into()));
    let run = engine.run(SCENARIO).unwrap();
    let (report, bytes) = build_fixes(&engine, &run).unwrap();
    assert_eq!(report.verdicts, [Verdict::Fail, Verdict::Pass]);
    assert_eq!((report.counts[1].stored, report.set_aside_count), (6, 4));

    let directory = TempDir::new().unwrap();
    zip::ZipArchive::new(Cursor::new(bytes)).unwrap().extract(directory.path()).unwrap();
    let fixed_directory = directory.path().join("fixed");
    FILES.iter().for_each(|(name, text)| std::fs::write(directory.path().join(name), text).unwrap());
    let server = Server::start("");
    let run_scripts = |directory: &std::path::Path, paths: &[&str]| {
        server.psql("DROP TABLE IF EXISTS stock, \"Parts\"");
        let arguments = Vec::from_iter(paths.iter().map(|path| format!("--file={path}")));
        let output = server.run_psql_in_directory(directory, &arguments);
        let row_count = server.psql("SELECT (SELECT count(*) FROM \"Parts\") + (SELECT count(*) FROM stock)").stdout;
        (output.stdout.contains("ERROR"), row_count.trim().parse::<u32>().unwrap())
    };
    assert_eq!(run_scripts(directory.path(), &["schema.sql", "load.sql"]), (true, report.counts[0].stored));
    // With the patched DDL, and with the original DDL and the ALTER statements.
    for paths in [&["schema.sql", "../load.sql"][..], &["../schema.sql", "../alter.sql", "../load.sql"]] {
        assert_eq!(run_scripts(&fixed_directory, paths), (false, report.counts[1].stored), "{paths:?}");
    }
}
