//! The refusals and omissions that several hosts have alike.

use crate::parse::{fields, is_only_information};
use crate::{Document, Reason, Rule};

pub(in crate::host) fn model_only(name: &str) -> Reason {
    let hint = "remove `user-invocable: false` to call it yourself";
    Reason::new(Rule::ModelOnly, format!("`{name}` cannot be called by the user"), hint)
}

pub(in crate::host) fn user_only(name: &str) -> Reason {
    Reason::new(Rule::UserOnly, format!("`{name}` is user-only"), format!("the user can run it with /{name}"))
}

pub(in crate::host) fn untrusted(consequence: &str) -> Reason {
    let hint = "review it with `jeito trust --list`, then run `jeito trust`";
    Reason::new(Rule::UntrustedProject, format!("the project is not trusted, so {consequence}"), hint)
}

pub(in crate::host) fn ignored_field(key: &str) -> Reason {
    Reason::new(Rule::NotApplied, format!("`{key}` is ignored"), "do not rely on it on this host")
}

/// The fields in `document` that would have an effect on another host.
pub(in crate::host) fn ignored_keys<'a>(document: &'a Document) -> impl Iterator<Item = &'static str> + 'a {
    fields::keys().filter(|key| !is_only_information(key) && document.fields.unknown.entry(key).is_some())
}

/// What in `body` another host would replace or run, for one that does neither.
pub(in crate::host) fn unfilled_syntax(body: &str) -> impl Iterator<Item = Reason> {
    let starts_word = |(at, _)| body[..at].chars().next_back().is_none_or(char::is_whitespace);
    let kinds = [
        (body.contains("$ARGUMENTS"), "`$ARGUMENTS`"),
        (body.contains("${CLAUDE_"), "`${CLAUDE_…}`"),
        (body.match_indices("!`").any(starts_word), "an inline command"),
    ];
    kinds.into_iter().filter(|&(is_used, _)| is_used).map(|(_, what)| {
        let hint = "say in words what the model should do";
        Reason::new(Rule::NotApplied, format!("{what} reaches the model as written"), hint)
    })
}
