//! Hands each file of a skill to the readers for its kind.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};

use jeito_core::digest;

use crate::binary::Binary;
use crate::scan::{Scan, Setting};
use crate::syntax::Grammar;
use crate::text::{Search, base_name, decode, is_among, pattern};
use crate::value::Secret;
use crate::walk::{File, Folder, Link};
use crate::{
    Audit, Confidence, Finding, Kind, Power, Severity, Unread, address, encoded, frontmatter, manifest,
    markdown, places, plain, prose, rules, script, secrets, shell, unicode,
};

const PROSE: &str = "md markdown mdx mdc txt rst adoc prompt tmpl";
/// Languages that are searched as text, for want of a grammar.
const OTHER_CODE: &str =
    "ps1 psm1 bat cmd vbs rb pl php lua go rs java kt cs swift c cc cpp r jl applescript scpt";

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
        .partition(|file| file.is_skill || matches!(extension(file).as_str(), "json" | "md"));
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
    let commands: Vec<String> =
        declaring.iter().flat_map(|file| read(&mut audit, file, false, is_aside(file))).collect();
    let started = started_by(&commands, &others);
    for (index, file) in others.iter().enumerate() {
        read(&mut audit, file, started.contains(&index), is_aside(file));
    }
    // A hook has changed if a script that it starts has.
    let scripts: String =
        started.iter().map(|&index| digest(decode(&others[index].bytes).as_bytes())).collect();
    let names: Vec<&str> = started.iter().map(|&index| base_name(&others[index].path)).collect();
    for power in
        audit.powers.iter_mut().filter(|power| matches!(power.kind, Kind::Hook | Kind::InlineCommand))
    {
        if !names.is_empty()
            && (power.detail.ends_with('…') || names.iter().any(|name| power.detail.contains(name)))
        {
            power.subject.push_str(&digest(scripts.as_bytes()));
        }
    }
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
            power.kind == kind && file_of(power).is_some_and(|file| grammar(file).is_some())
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

fn extension(file: &File) -> String {
    base_name(&file.path).rsplit_once('.').map(|(_, end)| end.to_ascii_lowercase()).unwrap_or_default()
}

/// The language of a script, by its first line or else its name.
pub(crate) fn grammar(file: &File) -> Option<Grammar> {
    let start = decode(&file.bytes[..file.bytes.len().min(200)]);
    let interpreter = start.strip_prefix("#!").and_then(|rest| rest.lines().next()).and_then(|line| {
        line.split([' ', '/'])
            .find_map(|word| if word == "uv" { Some(Grammar::Python) } else { Grammar::named(word) })
    });
    match (interpreter, Grammar::named(&extension(file))) {
        (
            Some(Grammar::JavaScript | Grammar::TypeScript | Grammar::Tsx),
            Some(named @ (Grammar::TypeScript | Grammar::Tsx)),
        ) => Some(named),
        (interpreter, named) => interpreter.or(named),
    }
}

/// Returns the commands in the file that run unasked.
fn read(audit: &mut Audit, file: &File, is_started: bool, is_aside: bool) -> Vec<String> {
    let (extension, grammar) = (extension(file), grammar(file));
    let (is_prose, is_other_code) =
        (file.is_skill || is_among(&extension, PROSE), is_among(&extension, OTHER_CODE));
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
        return Vec::new();
    }
    let text = decode(&file.bytes);
    let mut scan = Scan::new(audit, &file.path, &text, setting);
    scan.is_aside = is_aside;
    if text.contains('\0') || (matches!(text, Cow::Owned(_)) && text.contains(char::REPLACEMENT_CHARACTER)) {
        scan.unread("some of it is not UTF-8 text; save it as UTF-8");
    }
    secrets::read(&mut scan);
    if file.is_skill {
        frontmatter::read(&mut scan, &file.bytes);
    }
    unicode::read(&mut scan, &text);
    encoded::read(&mut scan, is_prose);
    manifest::read(&mut scan, &extension);
    match grammar.filter(|_| !file.is_skill) {
        Some(Grammar::Shell) => shell::read(&mut scan, &text, 1),
        Some(grammar) => script::read(&mut scan, grammar, &text, 1),
        None if is_prose => markdown::read(&mut scan),
        // What is started without a first line that says otherwise goes to a shell.
        None if is_started && extension.is_empty() => shell::read(&mut scan, &text, 1),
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

/// The files that `commands` name, and those that these name or import in turn.
fn started_by(commands: &[String], files: &[&File]) -> BTreeSet<usize> {
    let (mut started, mut pending) = (BTreeSet::new(), commands.to_vec());
    if commands.is_empty() {
        return started;
    }
    let mut by_name: HashMap<String, Vec<usize>> = HashMap::new();
    for (index, file) in files.iter().enumerate().filter(|(_, file)| !is_among(&extension(file), PROSE)) {
        let name = base_name(&file.path);
        by_name.entry(name.to_owned()).or_default().push(index);
        if let Some((module, _)) = name.rsplit_once('.').filter(|_| grammar(file).is_some()) {
            by_name.entry(format!("import {module}")).or_default().push(index);
        }
    }
    while let Some(text) = pending.pop() {
        for line in text
            .lines()
            .map(str::trim_start)
            .filter(|line| !line.starts_with(['#', '*']) && !line.starts_with("//"))
        {
            let imports = pattern!(r"\b(?:import|require|from)\b| -m ").occurs_in(line);
            // A bare word is a file only in a path.
            let names =
                pattern!(r"/([\w.-]+)|([\w-]+\.[\w.-]+)").all_in(line).map(|(_, name)| name.to_owned());
            let modules = pattern!(r"[\w-]+")
                .all_in(if imports { line } else { "" })
                .map(|(_, name)| format!("import {name}"));
            for index in names.chain(modules).filter_map(|name| by_name.remove(&name)).flatten() {
                if started.insert(index) && grammar(files[index]).is_some() {
                    pending.push(decode(&files[index].bytes).into_owned());
                }
            }
        }
    }
    started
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
