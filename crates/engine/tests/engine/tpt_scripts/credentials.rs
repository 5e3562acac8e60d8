//! No form of a credential is stored or logged.

use dryload_engine::scenario::GRAMMAR;
use dryload_scenario::redact_for_storage;

use super::*;

#[track_caller]
fn assert_redacted(scenario: &ScenarioBuilder) {
    let stored = redact_for_storage(GRAMMAR, &scenario.toml);
    assert!(!stored.contains("hunter2"), "{stored}");
    assert_eq!(redact_for_storage(GRAMMAR, &stored), stored);
    assert!(!scenario.run().get_log().contains("hunter2"));
    assert_eq!(ScenarioBuilder::from_toml(stored).run().get_rows("t"), ["1,1"]);
}

fn format_load(attributes: &str) -> String {
    format_apply(INSERT, &format!("$LOAD ATTR ({attributes}, TargetTable = 't')"))
}

#[test]
fn a_credential_in_the_script_is_redacted() {
    let bodies = [
        format_load("UserPassword = 'hunter2'"),
        format_load("VARCHAR userpassword /* prod */\n  =\n  'it''s' ||\n 'hunter2'"),
        format_load("LogonMechData = 'user@@hunter2'"),
        format_load("AccessModuleInitStr = '-S hunter2'"),
        format!("SET TargetUserPassword = 'hunter2'; {}", format_load("TdpId = 'host'")),
        format!("SET P = 'hunter2';\nSET Q = 'x' || @P;\n{}", format_load("UserPassword = @Q")),
        format!("/* UserPassword = 'hunter2' */ {}", format_load("TdpId = 'host'")),
    ];
    for body in bodies {
        assert_redacted(&build_job("1|1\n", &body));
        let invalid = build_job("1|1\n", &format!("DEFINE NOTHING; {body}"));
        assert!(!redact_for_storage(GRAMMAR, &invalid.toml).contains("hunter2"), "{body}");
    }
}

#[test]
fn a_credential_in_a_variable_or_a_variable_file_is_redacted() {
    let scenario = build_job("1|1\n", &format_load("UserPassword = @P"));
    for name in ["P", "LoadUserPassword", "TargetLogonMechData"] {
        assert_redacted(&scenario.clone().keys(&format!("variables = {{ {name} = 'hunter2' }}")));
        for assignment in [format!("{name} = 'hunter2'"), format!("{name}=hunter2")] {
            let file = format!("[source.vars]; text = \"TdpId = 'host'\\n,{assignment}\"");
            assert_redacted(&scenario.clone().keys(&format!("variable_file = 'vars'; {file}")));
        }
    }
}

#[test]
fn a_column_named_password_keeps_its_values() {
    let body = format!(
        "DEFINE SCHEMA r (id VARCHAR(9), password VARCHAR(9));\nAPPLY ('INSERT INTO t VALUES (:id, :password);') TO OPERATOR ({LOAD})
        {SELECT}\nWHERE password = '1';"
    );
    assert_redacted(&build_job("1|1\n2|2\n", &body));
}
