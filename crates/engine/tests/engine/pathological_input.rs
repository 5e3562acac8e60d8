//! Short inputs that could exhaust time or memory end with an error.

use dryload_engine::import::import_files;
use dryload_protocol::import::{DroppedFile, FileKind};

use crate::builder::{KEYED_TABLE, ScenarioBuilder, assert_contains};

#[test]
fn exponential_expansion_in_a_shell_script_is_an_error() {
    for (initializer, doubling_command) in [("echo x >f", "cat f f >f"), ("A=('')", r#"A=("${A[@]}" "${A[@]}")"#)] {
        let text =
            format!("#!/bin/sh\n{initializer}\n{}psql -c 'SELECT 1'", format!("{doubling_command}\n").repeat(60));
        let file = DroppedFile { name: "run.sh".into(), kind: FileKind::Script, text };
        let error = import_files("format = 1", &[file], &Default::default()).unwrap_err();
        assert_contains(&error.to_string(), "too many commands");
    }
}

#[test]
fn exponential_expansion_of_an_unevaluated_variable_is_an_error() {
    let script = format!(".LOGTABLE l;\n.LOGON h/u,p;\n.SET a TO x;\n{}", ".SET a TO &a&a&a&a;\n".repeat(30));
    let scenario = ScenarioBuilder::new(KEYED_TABLE).text("1").script("multiload", &script);
    assert_contains(&scenario.expect_error().to_string(), "and the limit is 64000");
}
