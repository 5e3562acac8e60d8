//! Reduces a script to the import of one file, to send exported records without repeating the script's other SQL.

use dryload_scenario::bteq::has_first_word;

use super::command::{Command, Line};
use super::parse::parse_script;
use crate::sql::{Statement, StatementKind, is_same_name};

/// The session settings of `script` and its imports of any file in `import_names`, which now read `file`.
/// `None` if the script does not parse or has no such import.
pub fn build_resend_script(script: &str, import_names: &[String], file: &str) -> Option<String> {
    let is_resent = |imported: &str| import_names.iter().any(|name| is_same_name(name, imported));
    let mut output_lines: Vec<String> = Vec::new();
    let mut has_import = false;
    // A `.REPEAT` belongs to the next request, and is dropped with it.
    let mut repeat = None;
    for Line { command, text, .. } in parse_script(script, Default::default()).ok()? {
        match command.unwrap_conditional() {
            Command::Repeat(_) => repeat = Some(text),
            Command::Using(request) if is_resent(&request.spec.source) => {
                output_lines.extend(repeat.take());
                output_lines.push(format!("{};", request.text));
                has_import = true;
            }
            Command::Using(_) | Command::InvalidSql(..) | Command::UncheckedRequest(_) => repeat = None,
            Command::Sql(statements) => {
                repeat = None;
                let is_unconditional = matches!(command, Command::Sql(_));
                let session_statements =
                    statements.iter().filter(|statement| is_unconditional && is_session_statement(statement));
                output_lines.extend(session_statements.map(|statement| format!("{};", statement.text)));
            }
            Command::Import(import) if is_resent(&import.file) => {
                let start = text.rfind(&import.file)?;
                output_lines.push(format!("{}{file}{}", &text[..start], &text[start + import.file.len()..]));
            }
            Command::Logon
            | Command::Pack(_)
            | Command::Mode(_)
            | Command::CharacterSet(_)
            | Command::Switch(..)
            | Command::ErrorLevel(_)
                if !matches!(command, Command::If(..)) =>
            {
                output_lines.push(text)
            }
            _ => {}
        }
    }
    has_import.then(|| output_lines.join("\n") + "\n.QUIT\n")
}

/// Whether a statement sets the default database or delimits a transaction.
fn is_session_statement(statement: &Statement) -> bool {
    matches!(statement.kind, StatementKind::Begin | StatementKind::Commit)
        || has_first_word(statement.text.trim_start(), "DATABASE")
}
