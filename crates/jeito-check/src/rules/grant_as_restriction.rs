use jeito_core::Host;

use super::{Check, Example, Lint};
use crate::language::lexicon::CONFINED;
use crate::language::{folded, is_among};
use crate::subject::Subject;
use crate::{Finding, Severity};

pub(super) const LINT: Lint = Lint {
    explanation: "`allowed-tools` pre-approves tools and restricts nothing: every other tool stays available. \
        `disallowed-tools` is the field that refuses.",
    example: Some(Example {
        host: Host::ClaudeCode,
        wrong: "---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\nallowed-tools: Read, Grep\n---\nThis skill is read-only.\n",
        right: "---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\ndisallowed-tools: Edit, Write, Bash\n---\nThis skill is read-only.\n",
    }),
    ..Lint::new("grant-as-restriction", "`allowed-tools` seems to be meant as a limit.", Check::Skill(check))
};

fn check(subject: &Subject) -> Vec<Finding> {
    let fields = &subject.meant.fields;
    let only_reads =
        fields.allowed_tools.iter().all(|rule| is_among("Read Grep Glob LS WebFetch WebSearch", rule));
    let hosts = subject.hosts_where(|view| view.host().honours("allowed-tools"));
    if fields.allowed_tools.is_empty()
        || !only_reads
        || !fields.disallowed_tools.is_empty()
        || hosts.is_empty()
    {
        return Vec::new();
    }
    // A table describes other things than the skill itself.
    let is_confined = |line: &str| !line.starts_with('|') && CONFINED.iter().any(|sign| line.contains(sign));
    let severity =
        if folded(subject.text()).lines().any(is_confined) { Severity::Warning } else { Severity::Advice };
    let message = "`allowed-tools` only pre-approves these tools and restricts nothing, so the skill can still edit files and run commands";
    vec![
        subject
            .finding_in(
                severity,
                "allowed-tools",
                message,
                "to keep it read-only, set `disallowed-tools: Edit, Write, Bash`",
            )
            .on(hosts),
    ]
}
