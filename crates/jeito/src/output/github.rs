//! Findings as GitHub Actions workflow commands, which show as annotations on a pull request.

use std::io::{self, Write};
use std::path::Path;

use jeito_check::Severity;

use super::Output;
use super::remark::Remark;
use super::text::one_line;

pub(crate) fn write(findings: &[Remark], root: &Path, output: &mut Output) -> io::Result<()> {
    // A newline would let a skill start a command of its own. `##[` starts one anywhere in a line.
    let data = |text: &str| one_line(text).replace('%', "%25").replace("##[", "## [");
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    for finding in findings.iter().filter(|finding| finding.suppression.is_none()) {
        let command = match finding.level {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Advice => "notice",
        };
        let file = property(&finding.path.strip_prefix(root).unwrap_or(&finding.path).to_string_lossy());
        let message = data(&output.brief(&finding.sentence()));
        writeln!(
            output.stdout,
            "::{command} file={file},line={},title={}::{message}",
            finding.line, finding.rule
        )?;
    }
    Ok(())
}
