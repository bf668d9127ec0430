use jeito_core::Host;

use super::{Check, Example, Lint};
use crate::fix::{Change, Fix};
use crate::subject::Subject;
use crate::words::they;
use crate::{Finding, Severity, Stage};

pub(super) const LINT: Lint = Lint {
    explanation: "Codex, OpenCode and Gemini CLI ignore `disable-model-invocation`, so their models can start a \
        skill that was meant for people only. Only Claude Code knows `disallowed-tools`.",
    stage: Some(Stage::Allowed),
    example: Some(Example {
        host: Host::Codex,
        wrong: "==> .agents/skills/notes/SKILL.md\n---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\ndisable-model-invocation: true\n---\nGroup the changes by kind.\n",
        right: "==> .agents/skills/notes/SKILL.md\n---\nname: notes\ndescription: Drafts release notes from merged pull requests. Use when a version is about to ship.\ndisable-model-invocation: true\n---\nGroup the changes by kind.\n==> .agents/skills/notes/agents/openai.yaml\npolicy:\n  allow_implicit_invocation: false\n",
    }),
    ..Lint::new("ignored-protection", "A host does not honour a protective field.", Check::Skill(check))
};

const USER_ONLY: &str = "disable-model-invocation";

fn check(subject: &Subject) -> Vec<Finding> {
    let fields = &subject.meant.fields;
    let exposed = |key: &str| subject.hosts_where(|view| !view.host().honours(key) && view.is_offered());
    // Each host has its own remedy, so each gets its own finding.
    let open = exposed(USER_ONLY).into_iter().filter(|_| fields.user_only).map(|host| {
        let message =
            format!("{} does not honour `{USER_ONLY}`, so its model can start the skill", host.title());
        let file =
            host.user_only_file().zip(subject.skill.dir()).map(|((name, text), dir)| (dir.join(name), text));
        let fix =
            file.filter(|(path, _)| !path.exists()).map(|(path, text)| Fix::safe(Change::Create(path, text)));
        subject
            .finding_in(
                Severity::Warning,
                USER_ONLY,
                message,
                host.user_only_hint().replace("NAME", &subject.skill.name),
            )
            .on([host])
            .with_fix(fix)
    });
    let hosts = exposed("disallowed-tools");
    let unbarred = (!hosts.is_empty() && !fields.disallowed_tools.is_empty()).then(|| {
        let message = format!("{} `disallowed-tools`, so those tools stay available", they(&hosts, "ignore"));
        subject
            .finding_in(
                Severity::Warning,
                "disallowed-tools",
                message,
                "deny them in that agent's own settings",
            )
            .on(hosts)
    });
    open.chain(unbarred).collect()
}
