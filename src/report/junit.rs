//! JUnit XML, which most CI servers display.

use std::io::{self, Write};

use itertools::Itertools;
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use super::escape::printable;
use super::{Report, snippet};
use crate::diagnostic::Severity;

#[derive(Debug, Default)]
pub struct TestCase {
    pub class: String,
    pub name: String,
    /// One line. A case without it has passed.
    pub failure: Option<String>,
    pub details: String,
}

/// A case for each finding, of which notes pass. A clean run is one passing case, since servers refuse an empty file.
pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let cases = report.findings.iter().map(|finding| TestCase {
        class: finding.rule.into(),
        name: finding.place.short().into_iter().chain([finding.message.clone()]).join(": "),
        failure: (finding.severity != Severity::Note).then(|| finding.message.clone()),
        details: snippet::plain(finding, &report.host_names),
    });
    let clean = TestCase { class: "playsim".into(), name: "no findings".into(), ..TestCase::default() };
    write_suite("playsim run", &cases.chain(report.findings.is_empty().then_some(clean)).collect_vec(), out)
}

pub fn write_suite(name: &str, cases: &[TestCase], out: &mut dyn Write) -> io::Result<()> {
    let (tests, failures) = (cases.len(), cases.iter().filter(|case| case.failure.is_some()).count());
    let totals = [("name", name), ("tests", &tests.to_string()), ("failures", &failures.to_string()), ("errors", "0")];
    let mut xml = Writer::new_with_indent(&mut *out, ' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    xml.create_element("testsuites").with_attributes(totals).write_inner_content(|xml| {
        let suite = xml.create_element("testsuite").with_attributes(totals);
        suite.write_inner_content(|xml| cases.iter().try_for_each(|case| write_case(case, xml))).map(drop)
    })?;
    writeln!(out)
}

fn write_case(case: &TestCase, xml: &mut Writer<impl Write>) -> io::Result<()> {
    let names = [("classname", &*printable(&case.class)), ("name", &*printable(&case.name))];
    let details = case.details.lines().map(printable).join("\n");
    xml.create_element("testcase").with_attributes(names).write_inner_content(|xml| {
        let element = match &case.failure {
            Some(message) => xml.create_element("failure").with_attribute(("message", &*printable(message))),
            None => xml.create_element("system-out"),
        };
        element.write_text_content(BytesText::new(&details)).map(drop)
    })?;
    Ok(())
}
