use jeito_core::{Host, Standing};

use super::{Check, Example, Lint};
use crate::language::lexicon::{ASKING, SIDE_EFFECTS};
use crate::language::{Words, folded, is_among};
use crate::subject::Subject;
use crate::{Finding, Severity};

pub(super) const LINT: Lint = Lint {
    explanation: "The model, or a subagent, picks skills by itself. One that deploys, publishes or deletes should \
        wait for a person. It is only advice if the body has the model ask first.",
    example: Some(Example {
        host: Host::ClaudeCode,
        wrong: "---\nname: notes\ndescription: Deploys main to production. Use when a release is ready.\n---\nRun `git push origin main:production`.\n",
        right: "---\nname: notes\ndescription: Deploys main to production. Use when a release is ready.\ndisable-model-invocation: true\n---\nRun `git push origin main:production`.\n",
    }),
    ..Lint::new(
        "unguarded-side-effect",
        "The model can start a skill with side effects on its own.",
        Check::Skill(check),
    )
};

/// Commands that change something beyond the machine, or beyond recall.
const COMMANDS: [&str; 22] = [
    "git push",
    " publish",
    "twine upload",
    "gem push",
    "docker push",
    "gh release create",
    "kubectl apply",
    "kubectl delete",
    "kubectl rollout",
    "helm upgrade",
    "helm install",
    "terraform apply",
    "terraform destroy",
    " deploy",
    "deploy.sh",
    "--prod",
    "railway up",
    "rm -rf",
    "drop table",
    "drop database",
    "production",
    "producao",
];

fn check(subject: &Subject) -> Vec<Finding> {
    let fields = &subject.meant.fields;
    let description =
        Words::of(fields.description.as_deref().map_or("", |text| &text[..text.floor_char_boundary(60)]));
    let name = Words::of(subject.skill.name.rsplit(':').next().unwrap_or_default());
    // The act must be what the skill is for: its description opens with it, or it is all that the name says.
    let opening =
        description.0.iter().find(|word| !matches!(word.as_str(), "faz" | "o" | "a" | "automatically"));
    let named = name.0.first().filter(|_| {
        name.0.len() == 1
            || name.0[1..].iter().all(|word| is_among("prod production app to site package main", word))
    });
    let Some(act) = opening
        .into_iter()
        .chain(named)
        .find(|word| is_among(SIDE_EFFECTS, word))
        .filter(|_| !fields.user_only)
    else {
        return Vec::new();
    };
    let hosts = subject
        .hosts_where(|view| matches!(view.entry.skill.standing, Standing::Offered | Standing::NameOnly(_)));
    let text = folded(subject.meant.body());
    let is_certain = (named == Some(act) && opening.is_some_and(|word| is_among(SIDE_EFFECTS, word)))
        || COMMANDS.iter().any(|command| text.contains(command));
    if hosts.is_empty() || !is_certain {
        return Vec::new();
    }
    let severity =
        if ASKING.iter().any(|sign| text.contains(sign)) { Severity::Advice } else { Severity::Warning };
    let message =
        format!("the skill has side effects (\"{act}\"), and the model or a subagent can start it unasked");
    vec![
        subject
            .finding_in(
                severity,
                "description",
                message,
                "set `disable-model-invocation: true`, or have the body ask before it acts",
            )
            .on(hosts),
    ]
}
