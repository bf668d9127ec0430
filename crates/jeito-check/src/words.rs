//! Small pieces of English for messages.

use jeito_core::Host;

/// `a`, `a and b`, `a, b and c`.
pub(crate) fn listed<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> String {
    const MOST: usize = 20;
    let mut items: Vec<String> = items.into_iter().map(|item| item.as_ref().to_owned()).collect();
    if items.len() > MOST + 1 {
        let more = items.len() - MOST;
        items.truncate(MOST);
        items.push(format!("{more} more"));
    }
    match items.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => items.concat(),
    }
}

pub(crate) fn quoted<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> String {
    listed(items.into_iter().map(|item| format!("`{}`", item.as_ref())))
}

pub(crate) fn titles(hosts: &[Host]) -> String {
    listed(hosts.iter().map(|host| host.title()))
}

/// The hosts as the subject of a regular `verb`: `Codex skips`, `Codex and OpenCode skip`.
pub(crate) fn they(hosts: &[Host], verb: &str) -> String {
    format!("{} {verb}{}", titles(hosts), if hosts.len() == 1 { "s" } else { "" })
}
