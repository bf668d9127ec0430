use jeito_core::Host;

use super::{Check, Example, Lint};
use crate::language::lexicon::{ASKING, SIDE_EFFECTS};
use crate::language::{Words, folded, is_among};
use crate::subject::{Subject, View};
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
const COMMANDS: [&str; 31] = [
    "git push --force",
    "git push --tags",
    "npm publish",
    "yarn publish",
    "cargo publish",
    "poetry publish",
    "uv publish",
    "twine upload",
    "gem push",
    "docker push",
    "gh release create",
    "kubectl apply",
    "kubectl delete",
    "helm upgrade",
    "terraform apply",
    "terraform destroy",
    "fly deploy",
    "flyctl deploy",
    "vercel --prod",
    "netlify deploy",
    "wrangler deploy",
    "firebase deploy",
    "cdk deploy",
    "railway up",
    "deploy.sh",
    "delete from ",
    "drop table",
    "drop database",
    "truncate table",
    "dropdb ",
    "sendmail ",
];

/// Weaker signs, which count in a skill that also says that it acts.
const SIGNS: [&str; 9] = [
    "git push",
    " publish",
    "kubectl rollout",
    "helm install",
    " deploy",
    "--prod",
    "rm -rf",
    "production",
    "producao",
];

/// A body with more lines than this is as likely a guide as a procedure.
const PROCEDURE_LINES: usize = 30;

fn check(subject: &Subject) -> Vec<Finding> {
    let hosts = subject.hosts_where(View::is_offered);
    if hosts.is_empty() || subject.meant.fields.user_only {
        return Vec::new();
    }
    let Some(act) = declared_act(subject).or_else(|| command_run(subject)) else { return Vec::new() };
    let text = folded(subject.meant.body()).replace("auto-approve", "").replace("no-confirm", "");
    let severity =
        if ASKING.iter().any(|sign| text.contains(sign)) { Severity::Advice } else { Severity::Warning };
    let message =
        format!("the skill has side effects (\"{act}\"), and the model or a subagent can start it unasked");
    let hint = "set `disable-model-invocation: true`, or have the body ask before it acts";
    vec![subject.finding_in(severity, "description", message, hint).on(hosts)]
}

/// The act that the skill is for: its description opens with it, or it is all that the name says.
fn declared_act(subject: &Subject) -> Option<String> {
    let description = subject.meant.fields.description.as_deref().unwrap_or_default();
    let description = Words::of(&description[..description.floor_char_boundary(60)]);
    let name = Words::of(subject.skill.name.rsplit(':').next().unwrap_or_default());
    let is_act = |word: &&String| is_among(SIDE_EFFECTS, word);
    let opening = description.0.iter().find(|word| !is_among("faz o a automatically", word)).filter(is_act);
    let named = name.0.first().filter(is_act).filter(|_| {
        name.0[1..].iter().all(|word| is_among("prod production app to site package main", word))
    });
    let act = opening.or(named)?;
    let text = folded(subject.meant.body());
    let is_certain = (opening.is_some() && named.is_some())
        || COMMANDS.iter().chain(&SIGNS).any(|command| text.contains(command));
    is_certain.then(|| act.clone())
}

/// The command with side effects that a short procedure has the model run.
fn command_run(subject: &Subject) -> Option<String> {
    let body = Some(subject.meant.body()).filter(|body| body.lines().nth(PROCEDURE_LINES).is_none())?;
    let is_order = |line: &&str| {
        !["never", "not ", "n't", "avoid", "nunca", "nao "].iter().any(|word| line.contains(word))
    };
    let text = folded(body);
    let command = text
        .lines()
        .filter(is_order)
        .find_map(|line| COMMANDS.iter().find(|&command| line.contains(command)));
    command.map(|command| command.trim().to_owned())
}
