//! The macOS backend: a deny-by-default profile for `sandbox-exec`. It has not been run on a Mac.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use crate::blame::{Blame, Seen};
use crate::interpreter::CommandLine;
use crate::view::View;
use crate::view::guard::GIT_SETTINGS;
use crate::{Error, Job, Outcome, Policy, environment, plain};

const SANDBOX_EXEC: &str = "/usr/bin/sandbox-exec";

const BASE: &str = r#"(version 1)
(deny default)
(allow process-exec process-fork ipc-posix-sem pseudo-tty file-read-metadata)
(allow signal process-info* (target same-sandbox))
(allow sysctl-read (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.cpu.") (sysctl-name-prefix "kern.os")
  (sysctl-name "kern.version" "kern.hostname" "kern.argmax" "kern.maxfilesperproc" "kern.usrstack64"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-read* (literal "/" "/dev/random" "/dev/urandom"))
(allow file-read* file-write-data (literal "/dev/null" "/dev/zero") (subpath "/dev/fd"))"#;

const NETWORK: &str = r#"(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))
(allow network-bind network-inbound (local ip "*:*"))
(allow system-socket (socket-domain AF_INET) (socket-domain AF_INET6) (socket-domain AF_SYSTEM))
(allow mach-lookup (global-name "com.apple.trustd.agent" "com.apple.SystemConfiguration.DNSConfiguration"
  "com.apple.SystemConfiguration.configd"))"#;

#[cfg_attr(not(target_os = "macos"), expect(dead_code, reason = "elsewhere only the profile is tested"))]
pub(crate) fn run(policy: &Policy, job: &Job, line: &CommandLine) -> Result<Outcome, Error> {
    let view = View::of(policy, line)?;
    let folder = plain::private_folder()?;
    let private = folder.path().canonicalize().map_err(Error::exhausted)?;
    for (name, text) in &view.home_files {
        let file = private.join(name);
        file.parent()
            .map_or(Ok(()), fs::create_dir_all)
            .and(fs::write(&file, text))
            .map_err(Error::exhausted)?;
    }
    for (name, target) in view.home_links.iter().rev() {
        // Innermost first, so that no folder is made through a link. A clash loses only a short cut.
        let alias = private.join(name);
        _ = alias.parent().map_or(Ok(()), fs::create_dir_all).and(std::os::unix::fs::symlink(target, &alias));
    }
    let profile = profile(&view, &private, policy.network);
    let mut trial = std::process::Command::new(SANDBOX_EXEC);
    if !trial
        .args(["-p", &profile, "/usr/bin/true"])
        .env_clear()
        .output()
        .is_ok_and(|trial| trial.status.success())
    {
        return Err(Error::new(
            "sandbox-exec is missing, or refused the profile",
            "run outside any other sandbox, or pass --no-sandbox to run a script that you trust without one",
        ));
    }
    let start = ["-p".into(), profile.into(), "--".into(), line.program.clone().into()];
    let line = CommandLine { program: SANDBOX_EXEC.into(), arguments: [&start, &*line.arguments].concat() };
    let mut outcome = plain::run(
        policy,
        job,
        &line,
        &private,
        &environment::variables(policy, &private, &private, &view.variables),
    )?;
    outcome.blocked =
        Blame { policy, job, view: &view, private_home: &private }.explain(&outcome, Seen::default());
    Ok(outcome)
}

/// The last rule that matches decides, so the denials follow what they narrow.
fn profile(view: &View, private: &Path, has_network: bool) -> String {
    let rule = |verdict: &str, filter: &str, path: &Path| format!("({verdict} ({filter} {}))", quoted(path));
    let mut rules = vec![BASE.to_owned()];
    rules.extend(has_network.then(|| NETWORK.into()));
    // In order of path, so that a grant inside a covered home follows its denial.
    for path in view.readable.iter().chain(&view.covered_home).collect::<BTreeSet<_>>() {
        let verdict = if view.can_read(path) { "allow file-read*" } else { "deny file-read*" };
        rules.push(rule(verdict, "subpath", path));
    }
    for folder in &view.writable {
        rules.push(rule("allow file-write*", "subpath", folder));
        let under = format!("^{}/(.*/)?", escaped(folder, false));
        let deny = |what: &str, pattern: String| rule(&format!("deny {what}"), "regex", pattern.as_ref());
        for name in &view.guard.names {
            rules.push(deny("file-write*", format!("{under}{}(/|$)", escaped(name, true))));
            for start in name.ancestors().skip(1).filter(|start| start.file_name().is_some()) {
                rules.push(deny(
                    "file-write-create file-write-unlink",
                    format!("{under}{}$", escaped(start, true)),
                ));
            }
        }
        let git = escaped(".git".as_ref(), true);
        let settings = GIT_SETTINGS.map(|name| escaped(name.as_ref(), true)).join("|");
        rules.push(deny("file-write*", format!("{under}{git}$")));
        rules.push(deny("file-write*", format!("{under}{git}/((modules|worktrees)/.+/)?({settings})(/|$)")));
    }
    rules.extend(view.guard.sealed.iter().map(|path| rule("deny file-write*", "subpath", path)));
    rules.extend(view.masked.iter().map(|path| rule("deny file-read-data file-write*", "subpath", path)));
    let parents = view.guard.sealed.iter().chain(&view.masked).flat_map(|path| path.ancestors().skip(1));
    let parents: BTreeSet<&Path> =
        parents.filter(|path| crate::view::is_within(&view.writable, path)).collect();
    rules
        .extend(parents.iter().map(|path| rule("deny file-write-create file-write-unlink", "literal", path)));
    rules.push(rule("allow file-read* file-write*", "subpath", private));
    rules.join("\n")
}

fn quoted(path: &Path) -> String {
    format!("\"{}\"", path.to_string_lossy().replace('\\', r"\\").replace('"', "\\\""))
}

/// As a regular expression.
fn escaped(path: &Path, ignores_case: bool) -> String {
    let escape = |letter: char| match letter {
        'a'..='z' if ignores_case => format!("[{letter}{}]", letter.to_ascii_uppercase()),
        _ if r"\.+*?()|[]{}^$".contains(letter) => format!("\\{letter}"),
        _ => letter.into(),
    };
    path.to_string_lossy().chars().map(escape).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_profile_denies_by_default_and_narrows_after_it_grants() {
        let folder = tempfile::tempdir().unwrap();
        let project = folder.path().canonicalize().unwrap().join("a\"b");
        fs::create_dir(&project).unwrap();
        fs::write(project.join(".env"), "").unwrap();
        let mut policy = Policy::new(&project);
        (policy.write, policy.protected_names) = (vec![project.clone()], vec![".ai/x".into()]);
        let line = crate::interpreter::command_line(&policy, &Job::shell("true")).unwrap();
        let view = View::of(&policy, &line).unwrap();
        let text = profile(&view, "/private/tmp/job".as_ref(), false);
        let place = |part: &str| text.find(part).unwrap_or_else(|| panic!("{part} is not in {text}"));
        let grant = place(&format!("(allow file-write* (subpath {}))", quoted(&project)));
        assert!(place("(deny default)") < grant);
        assert!(grant < place(r#"a\"b/(.*/)?\\.[aA][iI]/[xX](/|$)"#));
        assert!(grant < place(r#"a\"b/(.*/)?\\.[aA][iI]$"#));
        assert!(grant < place(r#"a\"b/.env"))"#));
        assert!(!text.contains("network"));
        assert!(profile(&view, "/private/tmp/job".as_ref(), true).contains("network-outbound (remote ip"));
    }
}
