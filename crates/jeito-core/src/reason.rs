//! Why something was left out, cut, misread or refused.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::path::PathBuf;

use serde::Serialize;

macro_rules! rules {
    ($($variant:ident $name:literal $summary:literal,)*) => {
        /// A kind of reason, with a stable name such as `shadowed-name`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
        #[non_exhaustive]
        pub enum Rule {
            $(#[doc = $summary] #[serde(rename = $name)] $variant,)*
        }

        impl Rule {
            /// Every rule, in the order of the pipeline.
            pub const ALL: &[Rule] = &[$(Rule::$variant,)*];

            /// The name used in output.
            pub const fn name(self) -> &'static str {
                match self { $(Rule::$variant => $name,)* }
            }

            /// One sentence on what the rule covers.
            pub const fn summary(self) -> &'static str {
                match self { $(Rule::$variant => $summary,)* }
            }
        }
    };
}

rules! {
    WrongFileName "wrong-file-name" "The skill's file is not named exactly `SKILL.md`.",
    LooseFile "loose-file" "A Markdown file lies in a skills folder, without a folder of its own.",
    MissingSkillFile "missing-skill-file" "A folder among the skills holds no `SKILL.md`.",
    FolderTooDeep "folder-too-deep" "The skill lies deeper than the host looks.",
    WrongFolder "wrong-folder" "The skill lies in a folder that resembles the host's, such as `.claude/skill`.",
    OtherAgentsFolder "other-agents-folder" "The skill lies in a folder that only other agents read.",
    IgnoredFolder "ignored-folder" "The skill lies in a folder that the host passes over, such as a hidden one.",
    LinkedSkillFile "linked-skill-file" "The `SKILL.md` is a symbolic link, which the host does not follow.",
    BrokenLink "broken-link" "A symbolic link leads nowhere, or in a circle.",
    LinkLeavesSkill "link-leaves-skill" "A symbolic link leads to something that is not part of the skill.",
    NotARegularFile "not-a-regular-file" "The path is a folder, a pipe or a device.",
    UnreadableFile "unreadable-file" "The operating system refused to read the path.",
    SkillFileLimit "skill-file-limit" "The `SKILL.md` is larger than the limit.",
    FrontmatterSizeLimit "frontmatter-size-limit" "The frontmatter, with aliases expanded, is larger than the limit.",
    FrontmatterDepthLimit "frontmatter-depth-limit" "The frontmatter nests deeper than the limit.",
    BundleLimit "bundle-limit" "The skill holds more files or bytes than the limit.",
    LibraryLimit "library-limit" "The library holds more skills than the limit.",
    NotUtf8 "not-utf8" "The file is not saved as UTF-8.",
    ByteOrderMark "byte-order-mark" "The file starts with a UTF-8 byte order mark.",
    MissingFrontmatter "missing-frontmatter" "The file has no frontmatter.",
    FrontmatterNotFirst "frontmatter-not-first" "Something stands before the opening `---`.",
    FrontmatterDelimiter "frontmatter-delimiter" "A delimiter is not a line of exactly `---`.",
    FrontmatterUnclosed "frontmatter-unclosed" "The frontmatter has no closing `---`.",
    DashesInFrontmatter "dashes-in-frontmatter" "`---` inside the frontmatter, where some hosts stop reading.",
    InvalidYaml "invalid-yaml" "The frontmatter is not valid YAML.",
    UnquotedText "unquoted-text" "YAML gives unquoted text another meaning, such as a comment at ` #`.",
    KeySpelling "key-spelling" "A key is spelt differently from the field that it means.",
    DuplicateKey "duplicate-key" "A field is set twice.",
    MisplacedFlag "misplaced-flag" "A protective field is nested in another value or lies outside the frontmatter.",
    InvalidValue "invalid-value" "A field has a value that it cannot take.",
    InvalidToolRule "invalid-tool-rule" "A rule in `allowed-tools` or `disallowed-tools` is malformed.",
    MissingDescription "missing-description" "The skill has no description.",
    DescriptionTooLong "description-too-long" "The description has more than 1,024 characters.",
    MissingName "missing-name" "The skill has no `name` field.",
    NameTooLong "name-too-long" "The name has more than 64 characters.",
    InvalidName "invalid-name" "The host refuses the skill's name.",
    BuiltInName "built-in-name" "A built-in command keeps the name.",
    ShadowedName "shadowed-name" "Another skill with the same name comes first.",
    DuplicateName "duplicate-name" "Several skills have one name, and the host picks none or an unpredictable one.",
    SameFile "same-file" "The same file is already loaded by another path.",
    IdenticalCopy "identical-copy" "The host loads either this file or an identical one.",
    NameTaken "name-taken" "The `name` field is ignored, because another skill has that name.",
    UserOnly "user-only" "The model may not call the skill.",
    ModelOnly "model-only" "The user may not call the skill.",
    WaitingForPaths "waiting-for-paths" "The skill is listed once a file that matches its `paths` is touched.",
    SwitchedOff "switched-off" "A setting or an environment variable turns the skill off.",
    NameOnlySetting "name-only-setting" "A setting lists the skill without its description.",
    InvalidSettings "invalid-settings" "A settings file, or a value in it, is ignored.",
    InvalidPlugin "invalid-plugin" "A plugin's manifest or installation is unusable.",
    UntrustedProject "untrusted-project" "Something waits until the project is trusted.",
    DescriptionsOmitted "descriptions-omitted" "The host sends no descriptions at all.",
    OverBudget "over-budget" "The catalog has no room for all of the entry.",
    EntryTooLong "entry-too-long" "The entry is longer than the host allows for one skill.",
    UnknownSkill "unknown-skill" "No skill has that name or path.",
    UnknownAgent "unknown-agent" "No agent file has that name.",
    AmbiguousName "ambiguous-name" "Several skills have that name.",
    OutsideSkill "outside-skill" "The path leads out of the skill's folder.",
    MissingFile "missing-file" "The skill holds no such file.",
    NotPermitted "not-permitted" "A rule or a hook refuses the call, or nobody approved it.",
    CommandFailed "command-failed" "A skill's command failed, or could not be started.",
    Sandboxed "sandboxed" "The sandbox blocked or stopped a command, or cut its output.",
    ModelFailed "model-failed" "The model's server gave no usable reply.",
    SourceRefused "source-refused" "A source is misspelt or not allowed, or holds something that cannot be installed.",
    UnreachableSource "unreachable-source" "A source could not be fetched.",
    NameInUse "name-in-use" "Something else is installed under that name.",
    LocalEdits "local-edits" "Going on would lose edits to an installed skill.",
    MergeConflict "merge-conflict" "The user and upstream have changed the same lines.",
    Drift "drift" "The installed files are not those of the lock.",
    NeedsConsent "needs-consent" "A high finding or a new power waits for the user's own yes.",
    NotApplied "not-applied" "The host does not apply a part of the skill.",
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// A cause and the next step. It is also the error of every fallible call in this crate.
///
/// Both texts can quote a skill or a path, so escape them for wherever they are shown.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Reason {
    /// The kind of cause.
    pub rule: Rule,
    /// What happened.
    pub message: Cow<'static, str>,
    /// What to do about it.
    pub hint: Cow<'static, str>,
}

impl Reason {
    /// A reason from its three parts.
    pub fn new(
        rule: Rule,
        message: impl Into<Cow<'static, str>>,
        hint: impl Into<Cow<'static, str>>,
    ) -> Self {
        Self { rule, message: message.into(), hint: hint.into() }
    }

    /// Ties the reason to the bytes `span` of `text`.
    pub(crate) fn at(self, text: &str, span: Range<usize>) -> Problem {
        Problem { reason: self, line: line_of(text, span.start), span, field: None, lost: Vec::new() }
    }

    /// Ties the reason to a file that is not a skill.
    pub(crate) fn about(self, path: impl Into<PathBuf>) -> Note {
        Note { reason: self, path: Some(path.into()) }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}; {}", self.message, self.hint)
    }
}

impl std::error::Error for Reason {}

/// A fault at a place in a skill's file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Problem {
    /// What is wrong.
    #[serde(flatten)]
    pub reason: Reason,
    /// The bytes concerned, in the file's text as UTF-8.
    pub span: Range<usize>,
    /// The line on which `span` starts, from 1.
    pub line: usize,
    /// The field concerned, where there is one.
    pub field: Option<&'static str>,
    /// The fields that the host therefore reads differently from what was written. Empty if it copes.
    pub lost: Vec<&'static str>,
}

impl Problem {
    pub(crate) fn in_field(self, field: Option<&'static str>) -> Self {
        Self { field, ..self }
    }
}

/// A fact about a whole host, a settings file or a plugin, said once instead of once per skill.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    /// What is the matter.
    pub reason: Reason,
    /// The file concerned, if any.
    pub path: Option<PathBuf>,
}

/// The line, from 1, that holds byte `offset`.
pub fn line_of(text: &str, offset: usize) -> usize {
    1 + memchr::memchr_iter(b'\n', &text.as_bytes()[..offset.min(text.len())]).count()
}
