//! Changes one setting in a script's own text.

use serde_json::Value;

/// Returns `script` with the setting `key` changed to `value`. `None` if no command sets `key`, or if nothing is imported.
pub fn edit_script_setting(script: &str, key: &str, value: &Value) -> Option<String> {
    let is_command =
        |line: &str, name: &str| line.trim_start().starts_with('.') && line.to_ascii_uppercase().contains(name);
    let mut lines: Vec<String> = script.split_inclusive('\n').map(str::to_owned).collect();
    let new_line = match (key, value) {
        ("statement_independence", Value::Bool(is_enabled)) => {
            lines.retain(|line| !is_command(line, "STATEMENTINDEPENDENCE"));
            is_enabled.then(|| ".SET STATEMENTINDEPENDENCE ON\n".to_owned())
        }
        ("pack", _) => {
            let replacements = lines
                .iter_mut()
                .filter(|line| is_command(line, "PACK") && !is_command(line, "IMPORT"))
                .filter_map(|line| {
                    let keyword_end = line.to_ascii_uppercase().find("PACK")? + "PACK".len();
                    let start = line.len() - line[keyword_end..].trim_start_matches([' ', '\t', '=']).len();
                    let digit_count = line[start..].bytes().take_while(u8::is_ascii_digit).count();
                    (digit_count > 0).then(|| line.replace_range(start..start + digit_count, &value.to_string()))
                });
            (replacements.count() == 0).then(|| format!(".PACK {value}\n"))
        }
        _ => return None,
    };
    let import_index = lines.iter().position(|line| is_command(line, "IMPORT"))?;
    lines.splice(import_index..import_index, new_line);
    Some(lines.concat())
}
