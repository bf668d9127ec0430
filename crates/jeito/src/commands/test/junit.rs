//! Trigger tests as JUnit XML: a suite per host and skill. Advice is a skipped test.

use std::io;

use jeito_trigger::Status;
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::{Report, text};
use crate::output::Output;
use crate::output::text::one_line;

pub(super) fn write(report: &Report, output: &mut Output) -> io::Result<()> {
    let mut junit = quick_junit::Report::new("jeito test");
    for cases in report.cases.chunk_by(|a, b| a.host == b.host && a.path == b.path) {
        let name = format!("{}.{}", cases[0].host, one_line(&cases[0].skill));
        let mut suite = TestSuite::new(&name);
        if let Some(caveat) = text::caveat(cases) {
            suite.set_system_out(caveat);
        }
        for case in cases {
            let mut status = match case.status {
                Status::Error => TestCaseStatus::non_success(NonSuccessKind::Error),
                _ if report.fails(case) => TestCaseStatus::non_success(NonSuccessKind::Failure),
                Status::Pass => TestCaseStatus::success(),
                _ => TestCaseStatus::skipped(),
            };
            status.set_message(output.brief(&text::account(case, report)));
            let mut test = TestCase::new(&*one_line(&case.query), status);
            test.set_classname(&name);
            suite.add_test_case(test);
        }
        junit.add_test_suite(suite);
    }
    for fault in &report.plan.faults {
        let (mut suite, mut status) =
            (TestSuite::new("prompts"), TestCaseStatus::non_success(NonSuccessKind::Error));
        status.set_message(output.brief(&fault.hint));
        suite.add_test_case(TestCase::new(output.brief(&fault.message), status));
        junit.add_test_suite(suite);
    }
    output.verbatim(junit.to_string().map_err(io::Error::other)?.as_bytes())
}
