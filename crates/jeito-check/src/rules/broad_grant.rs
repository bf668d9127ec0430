use jeito_core::Host;

use super::{Check, Example, Lint};
use crate::subject::Subject;
use crate::{Finding, Severity};

pub(super) const LINT: Lint = Lint {
    explanation: "While the skill is active, any shell command runs without a question. Name the commands that it \
        needs instead.",
    example: Some(Example {
        host: Host::ClaudeCode,
        wrong: "---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\nallowed-tools: Bash\n---\nGroup the changes by kind.\n",
        right: "---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\nallowed-tools: Bash(git log *)\n---\nGroup the changes by kind.\n",
    }),
    ..Lint::new("broad-grant", "`allowed-tools` approves every shell command.", Check::Skill(check))
};

fn check(subject: &Subject) -> Vec<Finding> {
    let hosts = subject.hosts_where(|view| view.host().honours("allowed-tools"));
    let rule = subject
        .meant
        .fields
        .allowed_tools
        .iter()
        .find(|rule| matches!(rule.as_str(), "Bash" | "Bash(*)"))
        .filter(|_| !hosts.is_empty());
    let of_rule = |rule| {
        let message = format!("`{rule}` approves every shell command while the skill is active");
        subject
            .finding_in(
                Severity::Advice,
                "allowed-tools",
                message,
                "name the commands, as in `Bash(git log *)`",
            )
            .on(hosts.clone())
    };
    rule.map(of_rule).into_iter().collect()
}
