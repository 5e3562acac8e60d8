//! The `&NAME` variables of a script, and the expressions that read them.

use std::collections::BTreeMap;

use crate::Result;
use crate::loaders::common::teradata_client::ClientOs;
use crate::loaders::common::teradata_cursor::{Cursor, measure_comment};
use crate::loaders::common::teradata_dml::Simulated;
use crate::loaders::common::teradata_load::{CONDITION_MODE, parse_condition};
use crate::loaders::common::teradata_script::{Action, Environment, JobStatus};
use crate::types::{CLOCK_START, Value};

/// Bounds a value that repeated `.SET` commands double.
const MAX_VALUE_BYTES: usize = 64_000;

pub(super) struct VariableTable<'a> {
    environment: &'a Environment<'a>,
    /// By upper-case name, each value that the script has set.
    values: BTreeMap<String, Variable>,
    pub job_name: Option<String>,
    pub missing_names: Vec<String>,
    /// The last text that was substituted, as it was before.
    pub template: String,
    /// Whether that text reads `&SYSRC`.
    pub has_read_return_code: bool,
}

#[derive(Clone)]
struct Variable {
    value: String,
    depends_on_result: bool,
}

impl<'a> VariableTable<'a> {
    pub fn new(environment: &'a Environment<'a>) -> Self {
        Self {
            environment,
            values: BTreeMap::new(),
            job_name: None,
            missing_names: Vec::new(),
            template: String::new(),
            has_read_return_code: false,
        }
    }

    /// Replaces the variables in `text`, except in comments. Returns whether one depends on a result.
    pub fn substitute(&mut self, text: &mut String, status: &JobStatus) -> bool {
        let template = std::mem::take(text);
        let mut remaining = template.as_str();
        let mut reads_result = false;
        let mut is_quoted = false;
        self.has_read_return_code = false;
        while let Some(next) = remaining.chars().next() {
            let suffix = &remaining[next.len_utf8()..];
            let name_length = suffix.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_');
            let name = &suffix[..if next == '&' { name_length.count() } else { 0 }];
            if let Some(variable) = self.find_variable(&name.to_ascii_uppercase(), status) {
                *text += &variable.value;
                reads_result |= variable.depends_on_result;
                self.has_read_return_code |= name.eq_ignore_ascii_case("SYSRC");
                remaining = suffix[name.len()..].strip_prefix('.').unwrap_or(&suffix[name.len()..]);
                continue;
            }
            self.missing_names.extend((!name.is_empty() && !is_quoted).then(|| name.to_owned()));
            is_quoted ^= next == '\'';
            let length = measure_comment(remaining).filter(|_| !is_quoted).unwrap_or(next.len_utf8());
            *text += &remaining[..length];
            // `&&` stands for one ampersand.
            remaining = &remaining[length + usize::from(remaining.starts_with("&&"))..];
        }
        self.template = template;
        reads_result
    }

    /// `name` is in upper case.
    fn find_variable(&self, name: &str, status: &JobStatus) -> Option<Variable> {
        if name.is_empty() {
            return None;
        }
        if let Some(variable) = self.values.get(name) {
            return Some(variable.clone());
        }
        if let Some(count) = find_result(name, status) {
            return Some(Variable { value: count.to_string(), depends_on_result: true });
        }
        let supplied = self.environment.variables.get_ignoring_case(name).map(str::to_owned);
        Some(Variable { value: supplied.or_else(|| self.find_constant(name))?, depends_on_result: false })
    }

    fn find_constant(&self, name: &str) -> Option<String> {
        let date = CLOCK_START.date();
        let format_date = |year: i16| format!("{year:02}/{:02}/{:02}", date.month(), date.day());
        Some(match name {
            "SYSDATE" => format_date(date.year() % 100),
            "SYSDATE4" => format_date(date.year()),
            "SYSDAY" => "MONTUEWEDTHUFRISATSUN"[3 * date.weekday().to_monday_zero_offset() as usize..][..3].into(),
            "SYSTIME" => format!("{:02}:{:02}:{:02}", CLOCK_START.hour(), CLOCK_START.minute(), CLOCK_START.second()),
            "SYSOS" => if self.environment.client_os == Some(ClientOs::Windows) { "Win32" } else { "UNIX" }.into(),
            "SYSUSER" | "SYSDB" => "dryload".into(),
            "SYSJOBNAME" => self.job_name.clone().unwrap_or("dryload".into()),
            _ => return None,
        })
    }

    fn insert(&mut self, name: &str, value: String, depends_on_result: bool) {
        self.values.insert(name.to_ascii_uppercase(), Variable { value, depends_on_result });
    }

    /// Runs `.SET name [TO] expression`.
    pub fn set_variable(&mut self, cursor: &mut Cursor<'_>, depends_on_result: bool) -> Result<Action> {
        let name = cursor.parse_name("a variable's name")?;
        cursor.consume_any(&["TO", "="]);
        let line = cursor.get_position().line;
        let expression = cursor.take_remaining();
        // The name gets a value even if the command fails, so that it is not reported as missing.
        let (value, result) = match evaluate(expression, line) {
            Ok(Ok(Value::Text(text))) => (text.into_owned(), Ok(Action::None)),
            Ok(Ok(value)) => (value.to_string(), Ok(Action::None)),
            Ok(Err(cause)) => (expression.to_owned(), Ok(Action::skip(cause))),
            Err(error) => (expression.to_owned(), Err(error)),
        };
        if value.len() > MAX_VALUE_BYTES {
            let message =
                format!("The value of `{name}` has {} bytes, and the limit is {MAX_VALUE_BYTES}.", value.len());
            self.insert(&name, String::new(), depends_on_result);
            return Err(cursor.build_error(message));
        }
        self.insert(&name, value, depends_on_result);
        result
    }

    /// Runs `.ACCEPT names FROM FILE path` or `.ACCEPT name FROM ENVIRONMENT VARIABLE name`.
    pub fn accept_variables(&mut self, cursor: &mut Cursor<'_>, depends_on_result: bool) -> Result<Action> {
        let mut names = vec![cursor.parse_name("a variable's name")?];
        while cursor.consume_keywords(",") {
            names.push(cursor.parse_name("a variable's name")?);
        }
        let ignores_characters = cursor.consume_keywords("IGNORE");
        cursor.take_until(&["FROM", "FILE", "ENVIRONMENT", "ENV"]);
        cursor.consume_keywords("FROM");
        // Each name takes the value of the step's variable at the same index here, unless a file has one.
        let mut supplied_names = names.clone();
        let mut file_values = None;
        if cursor.consume_any(&["ENVIRONMENT", "ENV"]) {
            cursor.consume_any(&["VARIABLE", "VAR"]);
            supplied_names[0] = cursor.parse_name("an environment variable's name")?;
        } else {
            cursor.expect_keywords("FILE")?;
            let path = cursor.parse_path()?;
            match (self.environment.read_include)(&path) {
                Ok(file) => file_values = Some(split_values(file.text.lines().next().unwrap_or_default())),
                Err(error) if error.missing_file.is_some() || path == "*" => {}
                Err(error) => return Err(error),
            }
        }
        for (index, (name, supplied_name)) in names.iter().zip(supplied_names).enumerate() {
            let value = match &file_values {
                Some(values) => Some(values.get(index).cloned().unwrap_or_default()),
                None => self.environment.variables.get_ignoring_case(&supplied_name).map(str::to_owned),
            };
            self.missing_names.extend(value.is_none().then_some(supplied_name));
            self.insert(name, value.unwrap_or_default(), depends_on_result);
        }
        let has_unread_options = ignores_characters || !cursor.is_at_end();
        Ok(if has_unread_options { Action::skip("The IGNORE of .ACCEPT is not simulated") } else { Action::None })
    }
}

/// Returns the value of a variable such as `SYSRC` or `SYSETCNT2`, whose digit selects a table or an import.
fn find_result(name: &str, status: &JobStatus) -> Option<u32> {
    let counter = name.trim_end_matches(|last: char| last.is_ascii_digit());
    let index = name[counter.len()..].parse::<usize>().map_or(0, |number| number.saturating_sub(1));
    let table = status.last_task.tables.get(index).cloned().unwrap_or_default();
    let import = status.last_task.imports.get(index).copied().unwrap_or_default();
    Some(match counter {
        "SYSRC" if counter == name => status.return_code,
        "SYSINSCNT" => table.inserted_count,
        "SYSUPDCNT" => table.updated_count,
        "SYSDELCNT" => table.deleted_count,
        "SYSETCNT" => table.error_count,
        "SYSUVCNT" => table.violation_count,
        "SYSRCDCNT" => import.read_count,
        "SYSRJCTCNT" => import.rejected_count,
        "SYSAPLYCNT" => import.apply_count,
        "SYSNOAPLYCNT" => import.unapplied_count,
        _ => return None,
    })
}

/// Splits the first line of a file of values, which are quoted or separated by whitespace.
fn split_values(line: &str) -> Vec<String> {
    let mut cursor = Cursor::new(line, 1);
    let mut values = Vec::new();
    while let Ok(value) = cursor.parse_path() {
        values.push(value);
    }
    values
}

/// Evaluates a constant expression that starts on `line`.
fn evaluate(expression: &str, line: u32) -> Result<Simulated<Value<'static>>> {
    let build_cause = || format!("The expression on line {line} is not simulated");
    Ok(parse_condition(expression, line, CONDITION_MODE)?.map_err(|_| build_cause()).and_then(|mut expr| {
        expr.bind(&|_: &str| None, CONDITION_MODE).map_err(|_| build_cause())?;
        expr.evaluate(&[], CONDITION_MODE).map(Value::into_owned).map_err(|_| build_cause())
    }))
}

pub(super) fn evaluate_condition(condition: &str, line: u32) -> Result<Simulated<bool>> {
    Ok(evaluate(condition, line)?
        .map(|value| !matches!(value, Value::Null | Value::Boolean(false) | Value::Integer(0))))
}

/// Evaluates the optional argument of `.LOGOFF`.
pub(super) fn evaluate_exit_code(cursor: &mut Cursor<'_>) -> Result<Action> {
    if cursor.is_at_end() {
        return Ok(Action::Exit(0));
    }
    let line = cursor.get_position().line;
    Ok(match evaluate(cursor.take_remaining(), line)? {
        Ok(Value::Integer(code)) => Action::Exit(code as u32),
        _ => {
            Action::PartlyChecked("The return code of this .LOGOFF is not simulated".into(), Box::new(Action::Exit(0)))
        }
    })
}
