//! Reads git's configuration files, and writes the little that a job may add to one.

use std::fmt::Write;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Setting {
    /// In lower case, as is `key`.
    pub(crate) section: String,
    pub(crate) subsection: String,
    pub(crate) key: String,
    pub(crate) value: String,
}

impl Setting {
    pub(crate) fn is(&self, section: &str, key: &str) -> bool {
        self.section == section && self.key == key
    }
}

pub(crate) fn parse(text: &str) -> Vec<Setting> {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let (mut settings, mut section, mut subsection) = (Vec::new(), String::new(), String::new());
    let mut rest = text.trim_start();
    while !rest.is_empty() {
        if let Some(header) = rest.strip_prefix('[') {
            let (name, tail) = header.split_at(header.find([' ', '\t', ']']).unwrap_or(header.len()));
            section = name.to_lowercase();
            (subsection, rest) = value(tail, ']');
        } else {
            let end = rest.find(|letter: char| !letter.is_ascii_alphanumeric() && letter != '-');
            let (key, tail) = rest.split_at(end.unwrap_or(rest.len()));
            let tail = tail.trim_start_matches([' ', '\t']);
            let (value, tail) = value(tail.strip_prefix('=').unwrap_or(tail), '\n');
            if !key.is_empty() {
                let (section, subsection) = (section.clone(), subsection.clone());
                settings.push(Setting { section, subsection, key: key.to_lowercase(), value });
            }
            rest = tail;
        }
        rest = rest.trim_start();
    }
    settings
}

/// The value at the start of `text`, and what follows its `end`.
fn value(text: &str, end: char) -> (String, &str) {
    let (mut value, mut is_quoted, mut letters) = (String::new(), false, text.chars());
    while let Some(letter) = letters.next() {
        match letter {
            '"' => is_quoted = !is_quoted,
            '\\' => value.extend(letters.next().filter(|escaped| *escaped != '\n')),
            '#' | ';' if !is_quoted => {
                letters.find(|letter| *letter == '\n');
                break;
            }
            _ if letter == '\n' || letter == end && !is_quoted => break,
            _ => value.push(letter),
        }
    }
    (value.trim().into(), letters.as_str())
}

pub(crate) fn quoted(value: &str) -> String {
    format!("\"{}\"", value.replace('\\', r"\\").replace('"', "\\\""))
}

/// The text to append to `old`, if all that `new` does is give a branch its first upstream, as `git push -u`
/// does. The text is our own, so nothing that this parser reads differently from git can slip through.
#[cfg_attr(not(target_os = "linux"), allow(dead_code, reason = "only Linux can intercept the change"))]
pub(crate) fn upstream_addition(old: &str, new: &str) -> Option<String> {
    let (before, after) = (parse(old), parse(new));
    if !before.iter().all(|setting| after.contains(setting)) {
        return None;
    }
    let is_plain = |text: &str| {
        !text.is_empty() && text.chars().all(|letter| letter.is_alphanumeric() || "/._-+@".contains(letter))
    };
    let is_remote =
        |name: &str| before.iter().any(|known| known.is("remote", "url") && known.subsection == name);
    let mut addition = String::from(if old.ends_with('\n') { "" } else { "\n" });
    let mut last = before.last();
    for setting in after.iter().filter(|setting| !before.contains(setting)) {
        let Setting { subsection: branch, key, value, .. } = setting;
        let is_upstream = setting.is("branch", "remote") && is_remote(value)
            || setting.is("branch", "merge") && value.starts_with("refs/heads/");
        if !(is_upstream && is_plain(branch) && is_plain(value)) {
            return None;
        }
        if !last.is_some_and(|last| last.section == "branch" && last.subsection == *branch) {
            writeln!(addition, "[branch \"{branch}\"]").ok()?;
        }
        writeln!(addition, "\t{key} = {value}").ok()?;
        last = Some(setting);
    }
    Some(addition)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_quotes_comments_and_continued_lines() {
        let settings =
            parse("# x\n[Core] hooksPath = \"a #\"b\\\nc ; y\n[includeIf \"gitdir:~/w]/\"]\r\npath=z");
        let [hooks, include] = &settings[..] else { panic!("{settings:?}") };
        assert!(hooks.is("core", "hookspath") && hooks.value == "a #bc");
        assert!(include.is("includeif", "path") && include.subsection == "gitdir:~/w]/");
    }

    #[test]
    fn only_an_upstream_on_a_known_remote_is_added() {
        let old = "[remote \"origin\"]\n\turl = x\n";
        let added = |more: &str| upstream_addition(old, &format!("{old}{more}"));
        let upstream = "[branch \"main\"]\n\tremote = origin\n\tmerge = refs/heads/main\n";
        assert_eq!(added(upstream).as_deref(), Some(upstream));
        assert_eq!(added("[branch \"main\"]\n\tremote = ./elsewhere\n"), None);
        assert_eq!(added("[core]\n\tfsmonitor = x\n"), None);
        assert_eq!(upstream_addition(old, ""), None);
    }
}
