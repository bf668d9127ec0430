//! Hands each file of a skill to the readers for its kind.

use std::borrow::Cow;
use std::collections::BTreeSet;

use crate::binary::Binary;
use crate::file::File;
use crate::pattern::pattern;
use crate::scan::{Scan, Setting, Unasked};
use crate::started::{self, started_by};
use crate::syntax::Grammar;
use crate::text::{base_name, decode};
use crate::value::Secret;
use crate::walk::{Folder, Link};
use crate::{
    Audit, Confidence, Finding, Kind, Power, Severity, Unread, address, encoded, frontmatter, manifest,
    markdown, places, plain, prose, rules, script, secrets, shell, unicode,
};

pub(crate) fn audit(folder: Folder) -> Audit {
    let mut audit = Audit { unread: folder.unread, ..Audit::default() };
    for Unread { path, reason } in &folder.failed {
        let mut scan = Scan::new(&mut audit, path, "", Setting::Script);
        scan.unread(reason);
        scan.record(&rules::NOT_AUDITED, Severity::High, Confidence::High, reason);
    }
    for link in &folder.links {
        outside_link(&mut audit, link);
    }
    // What declares a command comes first, since it decides how the scripts come to run.
    let (declaring, others): (Vec<&File>, Vec<&File>) = folder
        .files
        .iter()
        .partition(|file| file.is_skill || matches!(file.extension().as_str(), "json" | "md"));
    // A name such as `tests/` counts for nothing once the skill points at the file.
    let pointed_at = std::cell::LazyCell::new(|| {
        let pages: Vec<String> = declaring
            .iter()
            .filter(|file| file.is_skill)
            .map(|file| decode(&file.bytes).into_owned())
            .collect();
        let words = pages.iter().flat_map(|page| pattern!(r"[\w.-]*\w").all_in(page));
        words.map(|(_, word)| word.to_owned()).collect::<BTreeSet<String>>()
    });
    let is_aside = |file: &File| {
        let aside = pattern!(
            r"(?i)(?:^|/)(?:(?:tests?|__tests__|fixtures|evals)/|test_|changelog\.)|[._](?:test|spec)\.\w+$"
        );
        !file.is_skill && aside.occurs_in(&file.path) && !pointed_at.contains(base_name(&file.path))
    };
    let (mut hooks, mut inline) = (Vec::new(), Vec::new());
    for file in &declaring {
        let unasked = read(&mut audit, file, Role { is_aside: is_aside(file), ..Role::default() });
        hooks.extend(unasked.hooks);
        inline.extend(unasked.inline);
    }
    let feeding = started_by(&inline, &others);
    let started = &started_by(&hooks, &others) | &feeding;
    for (index, file) in others.iter().enumerate() {
        let (is_started, feeds_prompt) = (started.contains(&index), feeding.contains(&index));
        read(&mut audit, file, Role { is_started, feeds_prompt, is_aside: is_aside(file) });
    }
    let scripts: Vec<&File> = started.iter().map(|&index| others[index]).collect();
    started::bind(&mut audit.powers, &scripts);
    possible_leak(&mut audit, &folder.files);
    audit
}

/// No flow is followed from file to file, so a skill whose scripts hold both ends of one is worth a word.
fn possible_leak(audit: &mut Audit, files: &[File]) {
    let is_followed =
        |finding: &Finding| finding.rule == rules::CREDENTIAL_LEAK.name && finding.severity > Severity::Low;
    let file_of = |power: &Power| {
        files.binary_search_by(|file| file.path.cmp(&power.path)).ok().map(|index| &files[index])
    };
    let powers = |kind| {
        audit.powers.iter().filter(move |power| {
            power.kind == kind && file_of(power).is_some_and(|file| file.grammar().is_some())
        })
    };
    if !audit.findings.iter().any(is_followed)
        && let Some(store) = powers(Kind::Credentials)
            .find(|power| matches!(places::secret_at(&power.subject), Some(Secret::Store(_))))
        && let Some(upload) =
            powers(Kind::Network).find(|power| power.is_wide && !address::is_local(&power.subject))
        && let Some(file) = file_of(store)
    {
        let message = format!("{} is read here, and {} {}", store.detail, upload.path, upload.detail);
        let (line, text) = (store.line, decode(&file.bytes));
        let mut scan = Scan::new(audit, &file.path, &text, Setting::Script);
        scan.go_to_lines(line, line);
        scan.flag(&rules::CREDENTIAL_LEAK, Severity::Medium, Confidence::Low, &message);
    }
}

/// How a file comes to be used.
#[derive(Clone, Copy, Default)]
struct Role {
    /// A hook or an inline command starts it.
    is_started: bool,
    /// An inline command does, so that what it prints goes into the prompt.
    feeds_prompt: bool,
    is_aside: bool,
}

/// Returns the commands in the file that run unasked.
fn read(audit: &mut Audit, file: &File, Role { is_started, feeds_prompt, is_aside }: Role) -> Unasked {
    let (extension, grammar) = (file.extension(), file.grammar());
    let (is_prose, is_other_code) = (file.is_prose(), file.is_other_code());
    let setting = match () {
        () if is_started => Setting::Unasked,
        () if file.is_skill => Setting::Instructed,
        () if grammar.is_some() || is_other_code => Setting::Script,
        () => Setting::Reference,
    };
    if let Some(binary) = Binary::of(&file.bytes, &extension, is_prose || grammar.is_some()) {
        binary.report(
            &mut Scan::new(audit, &file.path, "", setting.max(Setting::Script)),
            &file.bytes,
            &extension,
        );
        return Unasked::default();
    }
    // A bare carriage return ends a line for a model, Python and JavaScript, but not for a shell.
    let for_shell = decode(&file.bytes);
    let has_returns = for_shell.contains('\r');
    let text = if has_returns { for_shell.replace('\r', "\n").into() } else { Cow::from(&*for_shell) };
    let mut scan = Scan::new(audit, &file.path, &text, setting);
    (scan.is_aside, scan.feeds_prompt) = (is_aside, feeds_prompt);
    if text.contains('\0')
        || (matches!(for_shell, Cow::Owned(_)) && text.contains(char::REPLACEMENT_CHARACTER))
    {
        scan.unread("some of it is not UTF-8 text; save it as UTF-8");
    }
    secrets::read(&mut scan);
    if file.is_skill {
        frontmatter::read(&mut scan, &file.bytes);
    }
    unicode::read(&mut scan, &text);
    encoded::read(&mut scan, is_prose);
    manifest::read(&mut scan, &extension);
    // What is started without a first line that says otherwise goes to a shell.
    let is_for_shell = is_started && extension.is_empty() && !is_prose;
    match grammar.filter(|_| !file.is_skill).or(is_for_shell.then_some(Grammar::Shell)) {
        Some(Grammar::Shell) => {
            shell::read(&mut scan, &text, 1);
            if has_returns {
                shell::read(&mut scan, &for_shell, 1);
            }
        }
        Some(grammar) => script::read(&mut scan, grammar, &text, 1),
        None if is_prose => markdown::read(&mut scan),
        None => plain::read(&mut scan, &text, 1),
    }
    if is_other_code {
        scan.unread("its language is not parsed, so it was only searched line by line");
    }
    if !is_prose {
        prose::read_lines(&mut scan, &text, 1, false);
    }
    scan.unasked
}

fn outside_link(audit: &mut Audit, link: &Link) {
    let severity = if link.is_near { Severity::Medium } else { Severity::High };
    let message = format!("this is a link to {}, outside the skill", link.target);
    Scan::new(audit, &link.path, "", Setting::Script).record(
        &rules::OUTSIDE_LINK,
        severity,
        Confidence::High,
        &message,
    );
}
