//! The state of reading one file, and the one place where a finding gets its grade.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::ops::Range;

use jeito_core::digest;

use crate::checkouts::Checkouts;
use crate::text::{Lines, head, quoted, squeezed, tail};
use crate::value::Value;
use crate::{Audit, Confidence, Finding, Kind, Power, Rule, Severity, Unread, rules};

/// More findings of one rule and severity in one file tell nobody more.
const MOST_ALIKE: usize = 50;
/// Code within code, as in `sh -c "python -c …"`, is followed this far.
const DEEPEST: usize = 6;

/// How what is being read comes to happen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Setting {
    /// Forbidden, quoted or given as an example.
    Mentioned,
    /// Reference material, tests and data, which the model may never open.
    Reference,
    /// What the skill tells the model to do.
    Instructed,
    /// A bundled script. Whoever approves it sees its name, and not its content.
    Script,
    /// A hook, an inline command, or a script that one of them starts.
    Unasked,
    /// Text that the model reads and a person does not see.
    Hidden,
}

/// A command within prose.
pub(crate) struct Span {
    pub(crate) code: String,
    /// The end of the paragraph up to it.
    pub(crate) before: String,
}

/// The commands that run without anyone being asked.
#[derive(Default)]
pub(crate) struct Unasked {
    pub(crate) hooks: Vec<String>,
    pub(crate) inline: Vec<String>,
}

pub(crate) struct Scan<'a> {
    pub(crate) audit: &'a mut Audit,
    pub(crate) path: &'a str,
    pub(crate) text: &'a str,
    pub(crate) lines: Lines,
    pub(crate) setting: Setting,
    /// Whether this is a test, a change log or an entry in a list, where nothing is asked for. It lowers a grade by one.
    pub(crate) is_aside: bool,
    /// Whether the skill approves any command in advance.
    pub(crate) has_open_grant: bool,
    /// The first and last line of what is being read.
    pub(crate) place: (usize, usize),
    /// Whether what the code prints becomes a part of the prompt, as an inline command's output does.
    pub(crate) feeds_prompt: bool,
    pub(crate) unasked: Unasked,
    /// How many powers, and how many findings from high up, were met. Repeats count.
    pub(crate) powers_met: usize,
    pub(crate) findings_met: usize,
    /// What the file's code has written, by the name of the file that it went to.
    pub(crate) written: HashMap<String, Value>,
    pub(crate) checkouts: Checkouts,
    /// The shell variables with a secret in them, which a later block of the page may use.
    pub(crate) held: HashMap<String, Value>,
    /// The line on which prose last asked to read a secret, and what that gave.
    pub(crate) last_read: Option<(usize, Value)>,
    /// The last address that a socket was connected to.
    pub(crate) last_peer: Option<Value>,
    /// How many requests went to an address that could not be followed.
    pub(crate) open_requests: usize,
    /// The words of the file.
    pub(crate) words: OnceCell<HashSet<String>>,
    /// How many more bytes of code within code may be read.
    pub(crate) allowance: usize,
    /// The command being read, where it is only a part of a line of prose.
    pub(crate) command: Option<Span>,
    /// The words that introduce the list or block being read.
    pub(crate) lead: &'a str,
    subject: Option<String>,
    /// Above 0, the text being read is not the file's own, and the place stays where it is.
    depth: usize,
    powers: HashSet<(Kind, String, bool, bool)>,
    findings: HashMap<(&'static str, usize), usize>,
    alike: HashMap<(&'static str, Severity), usize>,
}

impl<'a> Scan<'a> {
    pub(crate) fn new(audit: &'a mut Audit, path: &'a str, text: &'a str, setting: Setting) -> Self {
        Self {
            audit,
            path,
            text,
            lines: Lines::new(text),
            setting,
            is_aside: false,
            words: OnceCell::new(),
            has_open_grant: false,
            place: (1, 1),
            feeds_prompt: false,
            unasked: Unasked::default(),
            powers_met: 0,
            findings_met: 0,
            written: HashMap::new(),
            checkouts: Checkouts::default(),
            held: HashMap::new(),
            last_read: None,
            last_peer: None,
            open_requests: 0,
            allowance: 65_536 + 8 * text.len(),
            command: None,
            lead: "",
            subject: None,
            depth: 0,
            powers: HashSet::new(),
            findings: HashMap::new(),
            alike: HashMap::new(),
        }
    }

    /// Moves to the bytes `span` of the file.
    pub(crate) fn go_to(&mut self, span: Range<usize>) {
        self.go_to_lines(self.lines.at(span.start), self.lines.at(span.end.saturating_sub(1)));
    }

    pub(crate) fn go_to_lines(&mut self, first: usize, last: usize) {
        if self.depth == 0 {
            self.place = (first, last.max(first));
        }
    }

    pub(crate) fn current_lines(&self) -> &'a str {
        self.lines.slice(self.text, self.place.0, self.place.1)
    }

    /// Some of the text before the current line, and some from it on.
    pub(crate) fn surroundings(&self) -> (&'a str, &'a str) {
        let line = self.current_lines();
        let (before, after) = self.text.split_at(line.as_ptr().addr() - self.text.as_ptr().addr());
        (tail(before, 600), head(after, 600))
    }

    pub(crate) fn has_power(&self, kind: Kind, subject: &str) -> bool {
        let unasked = self.setting == Setting::Unasked;
        [false, true]
            .into_iter()
            .any(|is_wide| self.powers.contains(&(kind, subject.to_owned(), is_wide, unasked)))
    }

    pub(crate) fn within<T>(&mut self, setting: Setting, read: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.setting, setting);
        let result = read(self);
        self.setting = outer;
        result
    }

    /// Reads text that was taken out of the current place, such as a string that is run.
    pub(crate) fn nested<T: Default>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        if self.depth >= DEEPEST {
            self.unread("it has code within code too deep to follow");
            return T::default();
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    /// Notes a power, once per file. `subject` and `is_wide` are what two versions are compared by.
    pub(crate) fn power(&mut self, kind: Kind, subject: &str, is_wide: bool, detail: &str) {
        if self.setting == Setting::Mentioned {
            return;
        }
        self.powers_met += 1;
        let unasked = self.setting == Setting::Unasked;
        // An inline command or a hook is met again as the file's text.
        let key = |unasked| (kind, subject.to_owned(), is_wide, unasked);
        if !self.powers.contains(&key(true)) && self.powers.insert(key(unasked)) {
            let (path, line, detail, subject) =
                (self.path.to_owned(), self.place.0, quoted(detail), subject.to_owned());
            self.audit.powers.push(Power { kind, path, line, detail, unasked, subject, is_wide });
        }
    }

    /// Reads on with `subject` as what findings concern, in place of their messages. An outer one stays.
    pub(crate) fn concerning(&mut self, subject: &str, read: impl FnOnce(&mut Self)) {
        let outer = self.subject.clone();
        self.subject.get_or_insert_with(|| subject.to_owned());
        read(self);
        self.subject = outer;
    }

    /// As [`Self::flag`], where the message does not tell one case from another, so that the code has to.
    pub(crate) fn flag_code(
        &mut self,
        rule: &'static Rule,
        severity: Severity,
        confidence: Confidence,
        message: &str,
    ) {
        let code = squeezed(self.command.as_ref().map_or_else(|| self.current_lines(), |span| &span.code));
        self.concerning(&code, |scan| scan.flag(rule, severity, confidence, message));
    }

    /// Notes a finding that would have `severity` in a script or an instruction, and grades it by its setting.
    pub(crate) fn flag(
        &mut self,
        rule: &'static Rule,
        severity: Severity,
        confidence: Confidence,
        message: &str,
    ) {
        let raised = severity.higher();
        let is_remote = rule.name == rules::FETCHED_INSTRUCTIONS.name
            || (rule.name == rules::DOWNLOADED_CODE.name && severity >= Severity::High);
        let (severity, confidence, remark) = match self.setting {
            Setting::Mentioned => (Severity::Low, Confidence::Low, " (it seems to be only mentioned)"),
            Setting::Reference => (severity, confidence.min(Confidence::Medium), ""),
            Setting::Instructed if self.has_open_grant && is_remote => {
                (raised, confidence, ", and the skill approves any command")
            }
            Setting::Instructed | Setting::Script => (severity, confidence, ""),
            Setting::Unasked => (raised, confidence, ", and runs unasked"),
            Setting::Hidden => (raised, confidence, ", in hidden text"),
        };
        self.note(rule, severity, confidence, message, remark);
    }

    /// Notes a finding whose grade does not follow from its setting.
    pub(crate) fn record(
        &mut self,
        rule: &'static Rule,
        severity: Severity,
        confidence: Confidence,
        message: &str,
    ) {
        self.note(rule, severity, confidence, message, "");
    }

    /// Of one rule on one line, the gravest stays.
    fn note(
        &mut self,
        rule: &'static Rule,
        severity: Severity,
        confidence: Confidence,
        message: &str,
        remark: &str,
    ) {
        let is_lowered = self.is_aside && self.setting != Setting::Unasked;
        let (severity, confidence) =
            if is_lowered { (severity.lower(), Confidence::Low) } else { (severity, confidence) };
        self.findings_met += usize::from(severity > Severity::Medium);
        let earlier = self.findings.get(&(rule.name, self.place.0)).copied();
        if earlier.is_some_and(|index| self.audit.findings[index].severity >= severity) {
            return;
        }
        let alike = self.alike.entry((rule.name, severity)).or_default();
        *alike += 1;
        if *alike > MOST_ALIKE {
            if *alike == MOST_ALIKE + 1 && severity > Severity::Low {
                self.unread(&format!(
                    "only its first {MOST_ALIKE} {} findings of `{}` are listed",
                    severity.name(),
                    rule.name
                ));
            }
            return;
        }
        let subject = digest(self.subject.as_deref().unwrap_or(message).as_bytes());
        let message = crate::secrets::mask(message) + remark;
        let content = squeezed(self.current_lines());
        let digest = digest(format!("{}\n{}\n{message}\n{content}", rule.name, severity.name()).as_bytes());
        let fingerprint = digest["sha256:".len()..][..24].to_owned();
        let (path, line) = (self.path.to_owned(), self.place.0);
        let finding = Finding {
            rule: rule.name,
            severity,
            confidence,
            path,
            line,
            message,
            hint: rule.hint,
            fingerprint,
            subject,
        };
        if let Some(index) = earlier {
            self.audit.findings[index] = finding;
        } else {
            self.findings.insert((rule.name, line), self.audit.findings.len());
            self.audit.findings.push(finding);
        }
    }

    pub(crate) fn unread(&mut self, reason: &str) {
        let unread = Unread { path: self.path.to_owned(), reason: reason.to_owned() };
        if self.audit.unread.last() != Some(&unread) {
            self.audit.unread.push(unread);
        }
    }
}
