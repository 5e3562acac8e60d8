//! Jobs for MySQL.

use serde_json::json;

use crate::*;

const MYSQL_SCHEMA: &str = "CREATE TABLE `orders` (id INT PRIMARY KEY, item TEXT, price DECIMAL(5,2)) ENGINE=InnoDB;\n";
const MYSQL_LOAD: &str =
    "LOAD DATA LOCAL INFILE '/srv/in/orders.csv' INTO TABLE orders\nFIELDS TERMINATED BY ',' IGNORE 1 LINES;\n";

fn create_mysql_job(orders: &str) -> TestDirectory {
    TestDirectory::with_files(&[("schema.sql", MYSQL_SCHEMA), ("load.sql", MYSQL_LOAD), ("orders.csv", orders)])
}

#[test]
fn a_value_that_local_turns_into_zero_fails_the_job() {
    for arguments in [".", "schema.sql orders.csv"] {
        assert_eq!(create_mysql_job(GOOD_ORDERS).expect_report(arguments, 0)["tables"]["orders"], 2);
        let report = create_mysql_job(BAD_ORDERS).expect_report(arguments, 1);
        assert_eq!((&report["tables"]["orders"], &report["sources"]["orders.csv"]["altered"]), (&json!(2), &json!(1)));
    }
}

#[test]
fn crlf_after_a_closing_quote_is_named() {
    let directory = create_mysql_job("id,item,price\r\n1,nut,\"1.50\"\r\n2,bolt,\"2\"\r\n");
    directory.write("load.sql", MYSQL_LOAD.replace(" IGNORE", " ENCLOSED BY '\"' IGNORE"));
    assert_contains(&directory.expect_status("validate .", 1), "Without LINES TERMINATED BY '\\r\\n'");
}

#[test]
fn a_stored_carriage_return_is_not_blamed_on_the_column() {
    let directory = create_mysql_job("id,item\r\n1,nut\r\n");
    directory.write("load.sql", MYSQL_LOAD.replace(" LINES;", " LINES (id, item);"));
    let output = directory.expect_status("validate .", 1);
    assert_contains(&output, "The stored value includes a line end of the file.");
    assert!(!output.contains("wider than"), "{output}");
}

#[test]
fn a_long_value_that_is_cut_is_described_by_its_length() {
    let directory = create_mysql_job(&format!("id,item,price\n1,{},1\n", "n".repeat(120)));
    directory.write("schema.sql", MYSQL_SCHEMA.replace("TEXT", "VARCHAR(100)"));
    assert_contains(&directory.expect_status("validate .", 1), "is cut from 120 to 100 characters.");
}

#[test]
fn local_without_the_client_option_is_unchecked() {
    let directory = create_mysql_job(GOOD_ORDERS);
    directory.write("run.sh", "#!/bin/sh\nmysql shop < schema.sql\nmysql shop < load.sql\n");
    assert_contains(&directory.expect_status("validate run.sh", 3), "2068");
}

#[test]
fn a_wrapper_is_followed_without_its_password() {
    let commands = [
        "mysql -uroot -phunter2 --local-infile shop < load.sql",
        "mysql --password=hunter2 --local-infile=1 -D shop -e \"LOAD DATA LOCAL INFILE 'orders.csv' INTO TABLE orders FIELDS TERMINATED BY ',' IGNORE 1 LINES\"",
        "MYSQL_PWD=hunter2 mysql shop <<SQL\nINSERT INTO orders (id) VALUES (1), (2);\nSQL",
        "mysqlimport -u root -phunter2 --local --fields-terminated-by=, --ignore-lines=1 shop /srv/in/orders.csv",
    ];
    for command in commands {
        let directory = create_mysql_job(GOOD_ORDERS);
        directory.write("run.sh", format!("#!/bin/sh\nmysql -phunter2 shop < schema.sql\n{command}\n"));
        assert_eq!(directory.expect_report("run.sh", 0)["tables"]["orders"], 2, "{command}");
        assert!(!directory.expect_status("init run.sh", 0).contains("hunter2"), "{command}");
    }
}

#[test]
fn the_cause_of_a_misread_file_is_named_whether_or_not_the_job_passes() {
    let crlf_load = MYSQL_LOAD.replace(" IGNORE", " LINES TERMINATED BY '\\r\\n' IGNORE");
    let cases: [(&[u8], &str, _, &str); 7] = [
        (
            b"id,item,price\n1,C:\\temp,1\n",
            MYSQL_LOAD,
            0,
            "orders.csv:2:1: warning: Line 2 has a backslash that looks like data",
        ),
        (b"id,item,price\n1,\"nut\",1\n", MYSQL_LOAD, 0, "LOAD DATA takes the quotes for data"),
        (b"id,item,price\n1,NULL,1\n", MYSQL_LOAD, 0, "Write `\\N` in those fields"),
        (b"id,item,price\n1,nut,1\n", &crlf_load, 1, "lacks the line end"),
        (b"id,item,price\r1,nut,1\r", MYSQL_LOAD, 1, "lacks the line end"),
        (b"id,item,price\n1,Jos\xE9,1\n", MYSQL_LOAD, 1, "The file is probably windows-125"),
        (b"id,item,price\nx,nut,y\n", MYSQL_LOAD, 1, "This record is also altered in price."),
    ];
    for (orders, script, expected_status, expected_text) in cases {
        let directory = create_mysql_job("");
        directory.write("orders.csv", orders);
        directory.write("load.sql", script);
        assert_contains(&directory.expect_status("validate .", expected_status), expected_text);
    }
    let escaped_orders = "id,item,price\n1,C:\\\\temp\\n,\\N\n";
    assert!(!create_mysql_job(escaped_orders).expect_status("validate .", 0).contains("warning"));
}

#[test]
fn cleaning_keeps_null() {
    let output = create_mysql_job("id;item;price\n1;\\N;\\N\n").expect_status("export . cleaned --set clean=true", 0);
    assert_contains(&output, "\n1,\\N,\\N\n");
}

#[test]
fn a_fix_names_a_type_as_mysql_does() {
    let directory = create_mysql_job("id,item,price\n1,nut,TRUE\n");
    directory.write("schema.sql", MYSQL_SCHEMA.replace("DECIMAL(5,2)", "TINYINT UNSIGNED"));
    assert_contains(&directory.expect_status("validate .", 1), "from TINYINT UNSIGNED to");
}

#[test]
fn without_escapes_a_null_marker_needs_a_set_clause() {
    let directory = create_mysql_job("id,item,price\n1,NULL,1\n");
    directory.write("load.sql", MYSQL_LOAD.replace(" IGNORE", " ESCAPED BY '' IGNORE"));
    assert_contains(&directory.expect_status("validate .", 0), "`NULLIF(@v, 'NULL')`");
}

#[test]
fn a_statement_without_a_delimiter_before_an_included_file_is_unchecked() {
    let directory = create_mysql_job(GOOD_ORDERS);
    directory.write("main.sql", "DELETE FROM orders\n\\. load.sql\n");
    let output = directory.expect_status("validate schema.sql main.sql --set client_commands=true", 3);
    assert_contains(&output, "joins it to the file's first");
}
