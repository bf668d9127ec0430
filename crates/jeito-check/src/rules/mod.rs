//! The lints, one to a file, each with its explanation and example.

mod accidental_placeholder;
mod both_flags;
mod broad_description;
mod broad_grant;
mod broken_link;
mod built_in_name;
mod bundle_limit;
mod byte_order_mark;
mod competing_skills;
mod dashes_in_frontmatter;
mod description_too_long;
mod descriptions_omitted;
mod drifted_copies;
mod duplicate_key;
mod duplicate_name;
mod entry_too_long;
mod example_runs;
mod folder_too_deep;
mod frontmatter_delimiter;
mod frontmatter_depth_limit;
mod frontmatter_not_first;
mod frontmatter_size_limit;
mod frontmatter_unclosed;
mod grant_as_restriction;
mod ignored_folder;
mod ignored_protection;
mod invalid_name;
mod invalid_plugin;
mod invalid_settings;
mod invalid_tool_rule;
mod invalid_value;
mod invalid_yaml;
mod key_spelling;
mod library_limit;
mod link_leaves_skill;
mod linked_skill_file;
mod long_body;
mod loose_file;
mod misplaced_flag;
mod missing_description;
mod missing_file;
mod missing_frontmatter;
mod missing_name;
mod missing_skill_file;
mod missing_when;
mod model_override;
mod name_format;
mod name_taken;
mod name_too_long;
mod not_a_regular_file;
mod not_applied;
mod not_utf8;
mod one_based_placeholder;
mod other_agents_folder;
pub(crate) mod over_budget;
mod shadowed_name;
mod skill_file_limit;
mod skipped_preload;
mod spec_description;
mod spec_field;
mod spec_frontmatter;
mod spec_name;
mod thinking_key;
mod unguarded_side_effect;
mod unquoted_text;
mod unreadable_file;
mod untrusted_project;
pub mod upload;
mod vague_description;
mod wrong_file_name;
mod wrong_folder;

use jeito_core::{Host, Rule};

use crate::cause::Cause;
use crate::fix::Fix;
use crate::spec::Submission;
use crate::subject::Subject;
use crate::survey::Scene;
use crate::{Finding, Stage};

/// A kind of finding. Where a host reports the same fault, the two share their name.
#[derive(Debug)]
#[non_exhaustive]
pub struct Lint {
    /// Its name, in words.
    pub name: &'static str,
    /// What it finds, in a sentence.
    pub summary: &'static str,
    /// Why that matters.
    pub explanation: &'static str,
    /// Files that have the fault, and the same without it. The tests hold both to that.
    pub example: Option<Example>,
    /// The step of `why` at which it shows.
    pub(crate) stage: Option<Stage>,
    /// Whether equal findings in several skills come from one cause.
    pub(crate) has_shared_cause: bool,
    pub(crate) check: Check,
}

/// A project before and after. A line `==> PATH` starts a file, and `==> PATH -> TARGET` is a link. Text
/// with no such line is `.claude/skills/notes/SKILL.md`.
#[derive(Clone, Copy, Debug)]
pub struct Example {
    /// A host on which it matters.
    pub host: Host,
    /// With the fault.
    pub wrong: &'static str,
    /// Without it.
    pub right: &'static str,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Check {
    /// The hosts' own reports, as they are.
    Reported(Rule),
    /// The same, each with its fix.
    Fixed(Rule, fn(&Subject, &Cause) -> Option<Fix>),
    Skill(fn(&Subject) -> Vec<Finding>),
    Library(fn(&Scene) -> Vec<Finding>),
    /// Only for a verdict on conformance.
    Standard(fn(&Submission) -> Vec<Finding>),
    /// Found by `jeito-publish`, which reads all of a skill's files.
    Upload,
}

impl Lint {
    /// Every lint, roughly in the order in which a skill meets them.
    pub const ALL: &[Lint] = &[
        wrong_file_name::LINT,
        loose_file::LINT,
        missing_skill_file::LINT,
        folder_too_deep::LINT,
        wrong_folder::LINT,
        other_agents_folder::LINT,
        ignored_folder::LINT,
        linked_skill_file::LINT,
        broken_link::LINT,
        link_leaves_skill::LINT,
        not_a_regular_file::LINT,
        unreadable_file::LINT,
        untrusted_project::LINT,
        invalid_plugin::LINT,
        invalid_settings::LINT,
        skill_file_limit::LINT,
        bundle_limit::LINT,
        library_limit::LINT,
        frontmatter_size_limit::LINT,
        frontmatter_depth_limit::LINT,
        not_utf8::LINT,
        byte_order_mark::LINT,
        missing_frontmatter::LINT,
        frontmatter_not_first::LINT,
        frontmatter_delimiter::LINT,
        frontmatter_unclosed::LINT,
        dashes_in_frontmatter::LINT,
        invalid_yaml::LINT,
        unquoted_text::LINT,
        key_spelling::LINT,
        duplicate_key::LINT,
        misplaced_flag::LINT,
        invalid_value::LINT,
        invalid_tool_rule::LINT,
        missing_name::LINT,
        name_too_long::LINT,
        invalid_name::LINT,
        description_too_long::LINT,
        missing_description::LINT,
        name_format::LINT,
        built_in_name::LINT,
        shadowed_name::LINT,
        duplicate_name::LINT,
        name_taken::LINT,
        drifted_copies::LINT,
        ignored_protection::LINT,
        both_flags::LINT,
        unguarded_side_effect::LINT,
        grant_as_restriction::LINT,
        broad_grant::LINT,
        model_override::LINT,
        thinking_key::LINT,
        not_applied::LINT,
        skipped_preload::LINT,
        over_budget::LINT,
        descriptions_omitted::LINT,
        entry_too_long::LINT,
        vague_description::LINT,
        broad_description::LINT,
        competing_skills::LINT,
        missing_when::LINT,
        long_body::LINT,
        missing_file::LINT,
        accidental_placeholder::LINT,
        one_based_placeholder::LINT,
        example_runs::LINT,
        spec_frontmatter::LINT,
        spec_name::LINT,
        spec_description::LINT,
        spec_field::LINT,
        upload::FRONTMATTER,
        upload::MEANING,
        upload::FILE,
        upload::SECRET,
        upload::POSSIBLE_SECRET,
        upload::NESTED_SKILL,
        upload::LIMIT,
        upload::CONTAINER,
        upload::CHANGE,
    ];

    /// The lint called `name`.
    pub fn named(name: &str) -> Option<&'static Lint> {
        Self::ALL.iter().find(|lint| lint.name == name)
    }

    /// Whether it belongs to a [`Standard`](crate::Standard) instead of the ordinary check.
    pub fn is_for_standard(&self) -> bool {
        matches!(self.check, Check::Standard(_) | Check::Upload)
    }

    /// Whether it is one of the [`upload`] lints.
    pub fn is_for_upload(&self) -> bool {
        matches!(self.check, Check::Upload)
    }

    const fn new(name: &'static str, summary: &'static str, check: Check) -> Self {
        Self { name, summary, explanation: "", example: None, stage: None, has_shared_cause: false, check }
    }

    const fn reported(rule: Rule) -> Self {
        Self::new(rule.name(), rule.summary(), Check::Reported(rule))
    }

    const fn fixed(rule: Rule, fix: fn(&Subject, &Cause) -> Option<Fix>) -> Self {
        Self::new(rule.name(), rule.summary(), Check::Fixed(rule, fix))
    }

    /// Its findings in one file.
    pub(crate) fn run(&self, subject: &Subject) -> Vec<Finding> {
        let findings = match self.check {
            Check::Reported(rule) => subject.reported(rule),
            Check::Fixed(rule, fix) => subject
                .causes(rule)
                .map(|cause| cause.finding(subject).with_fix(fix(subject, cause)))
                .collect(),
            Check::Skill(check) => check(subject),
            Check::Library(_) | Check::Standard(_) | Check::Upload => Vec::new(),
        };
        findings.into_iter().map(|finding| Finding { rule: self.name, ..finding }).collect()
    }
}

/// The findings of every lint that looks at one file.
pub(crate) fn run(subject: &Subject) -> Vec<Finding> {
    Lint::ALL.iter().flat_map(|lint| lint.run(subject)).collect()
}
