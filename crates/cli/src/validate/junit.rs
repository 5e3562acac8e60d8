//! JUnit XML: a test case for each table, and one for each diagnostic that belongs to none.

use std::io;

use dryload_engine::diagnostics::{Diagnostic, Severity};
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use super::outcome::Outcome;
use super::text::{escape_line, format_diagnostic, format_location};

const MAX_ATTRIBUTE_CHARS: usize = 500;

struct TestCase<'a> {
    name: String,
    /// `failure`, `error` or `skipped`. `None` if it passes.
    status: Option<&'static str>,
    diagnostics: Vec<&'a Diagnostic>,
}

impl<'a> TestCase<'a> {
    fn new(name: String, diagnostics: Vec<&'a Diagnostic>) -> Self {
        let has_severity = |severity| diagnostics.iter().any(|diagnostic| diagnostic.severity == severity);
        let statuses = [(Severity::Error, "failure"), (Severity::Unchecked, "skipped")];
        let status = statuses.into_iter().find(|(severity, _)| has_severity(*severity)).map(|(_, status)| status);
        Self { name, status, diagnostics }
    }
}

pub fn format_outcome(outcome: &Outcome) -> io::Result<Vec<u8>> {
    let mut cases = Vec::from_iter(outcome.tables.iter().map(|table| {
        let diagnostics =
            outcome.diagnostics.iter().filter(|diagnostic| diagnostic.table.as_ref() == Some(&table.name));
        TestCase::new(table.name.clone(), diagnostics.collect())
    }));
    let has_table =
        |diagnostic: &Diagnostic| outcome.tables.iter().any(|table| diagnostic.table.as_ref() == Some(&table.name));
    let others = outcome.diagnostics.iter().filter(|diagnostic| !has_table(diagnostic));
    cases.extend(others.map(|diagnostic| TestCase::new(format_location(&diagnostic.location), vec![diagnostic])));
    if cases.is_empty() {
        cases.push(TestCase::new("job".into(), Vec::new()));
    }
    format_suite(&cases)
}

/// Reports a job that could not be run.
pub fn format_error(diagnostic: &Diagnostic) -> io::Result<Vec<u8>> {
    format_suite(&[TestCase { name: "job".into(), status: Some("error"), diagnostics: vec![diagnostic] }])
}

/// XML has no way to write the two noncharacters that [`escape_line`] leaves.
fn replace_noncharacters(text: &str) -> String {
    text.replace(['\u{FFFE}', '\u{FFFF}'], "\u{FFFD}")
}

fn format_suite(cases: &[TestCase<'_>]) -> io::Result<Vec<u8>> {
    let count_cases = |status| cases.iter().filter(|case| case.status == Some(status)).count().to_string();
    let attributes = [
        ("name", "dryload".to_owned()),
        ("tests", cases.len().to_string()),
        ("failures", count_cases("failure")),
        ("errors", count_cases("error")),
        ("skipped", count_cases("skipped")),
    ];
    let attributes = attributes.each_ref().map(|(name, value)| (*name, value.as_str()));
    let mut writer = Writer::new_with_indent(Vec::new(), b' ', 2);
    writer.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    writer.create_element("testsuites").with_attributes(attributes[..4].iter().copied()).write_inner_content(
        |writer| {
            let suite = writer.create_element("testsuite").with_attributes(attributes);
            suite.write_inner_content(|writer| cases.iter().try_for_each(|case| write_case(case, writer))).map(drop)
        },
    )?;
    Ok([writer.into_inner(), b"\n".into()].concat())
}

fn write_case(case: &TestCase<'_>, writer: &mut Writer<Vec<u8>>) -> io::Result<()> {
    let format_attribute = |text: &str| replace_noncharacters(&escape_line(text, MAX_ATTRIBUTE_CHARS));
    let name = format_attribute(&case.name);
    let element =
        writer.create_element("testcase").with_attributes([("classname", "dryload"), ("name", name.as_str())]);
    let Some(first) = case.diagnostics.first() else { return element.write_empty().map(drop) };
    let styled_text = String::from_iter(case.diagnostics.iter().copied().map(format_diagnostic));
    let text = replace_noncharacters(&anstream::adapter::strip_str(&styled_text).to_string());
    let message = format_attribute(&first.message);
    element.write_inner_content(|writer| {
        let child = writer.create_element(case.status.unwrap_or("system-out"));
        child
            .with_attributes(case.status.map(|_| ("message", message.as_str())))
            .write_text_content(BytesText::new(&text))
            .map(drop)
    })?;
    Ok(())
}
