//! A project from a few lines of text, and short ways to check it.

use jeito_check::{Finding, Policy, Safety, Severity, Standard, Survey};
use jeito_core::Host;
use serde_json::{Map, Value, json};

use crate::case::Case;

pub(crate) const AGENTS: [Host; 5] =
    [Host::ClaudeCode, Host::Codex, Host::OpenCode, Host::Gemini, Host::Copilot];

pub(crate) const GOOD: &str =
    "Drafts release notes from merged pull requests. Use when a version is about to ship.";

pub(crate) struct Project {
    pub(crate) case: Case,
}

/// A `SKILL.md` called `notes` with `more` frontmatter.
pub(crate) fn skill(more: &str, body: &str) -> String {
    format!(
        "---\nname: notes\ndescription: {GOOD}\n{more}{}---\n{body}\n",
        if more.is_empty() { "" } else { "\n" }
    )
}

pub(crate) fn described(description: &str) -> String {
    skill("", "Steps.").replace(GOOD, description)
}

impl Project {
    pub(crate) fn of_files(files: &Value) -> Self {
        Self { case: Case::new(json!({ "git": ["project"], "files": files })) }
    }

    /// From the form of a lint's examples.
    pub(crate) fn of(text: &str) -> Self {
        let text = if text.starts_with("==> ") {
            text.to_owned()
        } else {
            format!("==> .claude/skills/notes/SKILL.md\n{text}")
        };
        let files = text.split("==> ").skip(1).map(|file| {
            let (head, content) = file.split_once('\n').unwrap();
            let (path, content) = head
                .split_once(" -> ")
                .map_or((head, json!(content)), |(path, target)| (path, json!({ "symlink": target })));
            (
                path.strip_prefix("~/")
                    .map_or_else(|| format!("project/{path}"), |path| format!("home/{path}")),
                content,
            )
        });
        Self::of_files(&files.collect::<Map<_, _>>().into())
    }

    /// One skill, which all five agents read.
    pub(crate) fn shared(content: impl Into<Value>) -> Self {
        let link = json!({ "symlink": "../../.agents/skills/notes" });
        Self::of_files(
            &json!({ "project/.agents/skills/notes/SKILL.md": content.into(), "project/.claude/skills/notes": link }),
        )
    }

    pub(crate) fn survey(&self, hosts: &[Host], paths: &[&str]) -> Survey {
        Survey::new(&self.case.environment(), hosts, &paths.iter().map(Into::into).collect::<Vec<_>>())
    }

    pub(crate) fn findings(&self, hosts: &[Host]) -> Vec<Finding> {
        self.survey(hosts, &[]).check(&Policy::default()).findings
    }

    /// The errors and warnings.
    pub(crate) fn faults(&self, hosts: &[Host]) -> Vec<Finding> {
        self.findings(hosts).into_iter().filter(|finding| finding.severity > Severity::Advice).collect()
    }

    pub(crate) fn verdict(&self, standard: Standard) -> Vec<Finding> {
        self.survey(&[Host::Jeito], &[]).conform(standard, &Policy::default()).findings
    }

    /// Applies the fixes, and returns how many repairs that took.
    pub(crate) fn fix(&self, hosts: &[Host], most: Safety) -> usize {
        let repairs = self.survey(hosts, &[]).repairs(&Policy::default(), most);
        for repair in &repairs {
            repair.apply().unwrap();
        }
        repairs.len()
    }

    pub(crate) fn read(&self, path: &str) -> String {
        std::fs::read_to_string(self.case.root.join("project").join(path)).unwrap()
    }
}

/// The one finding of `rule`.
#[track_caller]
pub(crate) fn only(findings: &[Finding], rule: &str) -> Finding {
    let found: Vec<_> = findings.iter().filter(|finding| finding.rule == rule).collect();
    assert_eq!(found.len(), 1, "{rule} in {findings:#?}");
    found[0].clone()
}

#[track_caller]
pub(crate) fn assert_says(finding: &Finding, phrases: &[&str]) {
    let text = format!("{} {}", finding.message, finding.hint);
    for phrase in phrases {
        assert!(text.contains(phrase), "no {phrase:?} in: {text}");
    }
}
