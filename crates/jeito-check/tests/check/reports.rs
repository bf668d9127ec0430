//! What `check` says of the faults that people reported against other tools.

use jeito_check::{Policy, Safety, Severity, Standard, Suppression};
use jeito_core::Host::{ClaudeCode, Codex, Copilot, Gemini, OpenCode};
use jeito_core::{Host, Library};
use serde_json::Value;

use crate::project::{AGENTS, Project, assert_says, only};

const GARDEN: &str = ".claude/skills/garden/SKILL.md";

fn report(id: &str) -> Project {
    let cases: Vec<Value> =
        serde_json::from_str(include_str!("../../../jeito-core/tests/engine/reports.json")).unwrap();
    Project::of_files(&cases.iter().find(|case| case["id"] == id).unwrap()["files"])
}

#[test]
fn colon_in_description() {
    let (project, file) = (report("colon-in-description"), ".claude/skills/bake/SKILL.md");
    let (before, finding) = (project.read(file), only(&project.findings(&[ClaudeCode]), "invalid-yaml"));
    assert_eq!(finding.line, 3);
    assert_says(&finding, &["Copilot CLI would skip"]);
    project.fix(&[ClaudeCode], Safety::Safe);
    assert_eq!(project.read(file), before.replace("Plans", "\"Plans").replace("bread.", "bread.\""));
    assert!(project.findings(&[ClaudeCode]).is_empty());
}

#[test]
fn bracket_hint() {
    let findings = report("bracket-hint").faults(&AGENTS);
    let (list, invalid) = (only(&findings, "invalid-value"), only(&findings, "invalid-yaml"));
    assert_eq!((&list.hosts[..], &invalid.hosts[..]), (&[Copilot][..], &[OpenCode, Copilot][..]));
    assert_eq!([list.fix(), invalid.fix()], [Some(Safety::Safe); 2]);
}

#[test]
fn limits_count_characters() {
    assert!(report("limit-counts-characters").verdict(Standard::Specification).is_empty());
    let project = report("description-1024-edge");
    let finding = only(&project.verdict(Standard::Specification), "spec-description");
    assert!(finding.path.ends_with("over-limit/SKILL.md") && finding.severity == Severity::Error);
    assert_says(&finding, &["1025", "1024"]);
    assert_eq!(Library::discover(Host::Jeito, &project.case.environment()).catalog().text.lines().count(), 2);
}

#[test]
fn non_ascii_name() {
    let finding = only(&report("non-ascii-name").faults(&AGENTS), "invalid-name");
    assert_eq!(finding.hosts, [Copilot]);
    assert_says(&finding, &["validator accepts", "`revisao`"]);
}

#[test]
fn misspelt_protective_key() {
    let finding = only(&report("misspelt-protective-key").faults(&[ClaudeCode]), "key-spelling");
    assert_eq!(finding.line, 4);
    assert_says(&finding, &["no effect", "the model can invoke", "write `disable-model-invocation`"]);
}

#[test]
fn host_fields_by_target() {
    let project = report("host-fields-by-target");
    assert!(project.findings(&[ClaudeCode]).is_empty());
    assert_says(
        &only(&project.verdict(Standard::Upload), "spec-field"),
        &["`context`", "`argument-hint`", "`user-invocable`"],
    );
}

#[test]
fn blank_line_first() {
    let project = report("blank-line-first");
    let before = project.read(GARDEN);
    assert_says(
        &only(&project.faults(&[ClaudeCode]), "frontmatter-not-first"),
        &["on line 2 and must be on line 1"],
    );
    project.fix(&[ClaudeCode], Safety::Safe);
    assert_eq!(project.read(GARDEN), before[1..]);
}

#[test]
fn encodings() {
    let findings = report("utf8-bom").findings(&[ClaudeCode]);
    assert_eq!(findings.len(), 1);
    assert_says(&only(&findings, "byte-order-mark"), &["Codex would skip"]);

    let project = report("utf16-file");
    let finding = only(&project.faults(&AGENTS), "not-utf8");
    assert_eq!(finding.hosts, [ClaudeCode, OpenCode, Copilot]);
    assert_says(&finding, &["UTF-16"]);
    project.fix(&AGENTS, Safety::Safe);
    assert!(project.read(GARDEN).starts_with("---\nname: garden\n"));
}

#[test]
fn places() {
    assert_says(
        &only(&report("linked-skill-file").faults(&[Codex]), "linked-skill-file"),
        &["Codex skips", "folder"],
    );
    assert_says(
        &only(&report("grouping-folder").faults(&[ClaudeCode]), "folder-too-deep"),
        &["Claude Code skips", "Gemini CLI"],
    );
    assert_says(&only(&report("loose-markdown").faults(&[ClaudeCode]), "loose-file"), &["garden/SKILL.md"]);
    assert_eq!(
        only(&report("lowercase-file").faults(&[ClaudeCode]), "wrong-file-name").fix(),
        Some(Safety::Safe)
    );
}

#[test]
fn names() {
    assert_says(
        &only(&report("duplicate-in-one-root").faults(&[ClaudeCode]), "name-taken"),
        &["`garden-old` does not match", "skills/garden/SKILL.md"],
    );
    assert_says(
        &only(&report("duplicate-winner-stable").faults(&[ClaudeCode]), "shadowed-name"),
        &["home/.claude/skills/garden"],
    );
    assert!(
        report("duplicate-winner-stable")
            .faults(&[OpenCode])
            .iter()
            .all(|finding| finding.message.contains("unpredictable"))
    );
    let finding = only(&report("shadows-built-in").faults(&[ClaudeCode]), "built-in-name");
    assert_eq!(finding.severity, Severity::Warning);
    assert_says(&finding, &["/status", "more specific"]);
}

#[test]
fn placeholders() {
    for id in ["prices-survive", "spreadsheet-reference", "index-and-escape", "unknown-tool-not-error"] {
        assert!(report(id).findings(&[ClaudeCode]).is_empty(), "{id}");
    }
    let finding = only(&report("awk-in-fence").faults(&[ClaudeCode]), "accidental-placeholder");
    assert_eq!(finding.line, 7);
    assert_says(&finding, &["`$2` with the third argument"]);
    assert_says(
        &only(&report("one-based-slip").faults(&[ClaudeCode]), "one-based-placeholder"),
        &["second argument", "only one", "`$0`", "named"],
    );
}

#[test]
fn commands_and_hooks() {
    assert_says(
        &only(&report("inline-example-in-fence").faults(&[ClaudeCode]), "example-runs"),
        &["Claude Code runs"],
    );
    assert_says(
        &only(&report("skill-dir-everywhere").faults(&[ClaudeCode]), "not-applied"),
        &["empty in a hook"],
    );
}

#[test]
fn user_only_across_hosts() {
    let findings = report("user-only-across-hosts")
        .survey(&[Codex, Gemini], &["../home/src/publish"])
        .check(&Policy::default())
        .findings;
    let codex = findings
        .iter()
        .find(|finding| finding.severity == Severity::Warning && finding.hosts == [Codex])
        .unwrap();
    assert_says(
        codex,
        &["does not honour", "agents/openai.yaml", "policy.allow_implicit_invocation", "false"],
    );
}

#[test]
fn preload_reports_gaps() {
    let findings = report("preload-reports-gaps").faults(&[ClaudeCode]);
    let messages: Vec<_> = findings
        .iter()
        .map(|finding| (finding.rule, finding.line, finding.message.split('`').nth(1).unwrap()))
        .collect();
    assert_eq!(messages, [("skipped-preload", 4, "publish"), ("skipped-preload", 4, "orchard")]);
}

#[test]
fn scoped_suppression() {
    let (project, mut policy) = (report("scoped-suppression"), Policy::default());
    let root = project.case.root.join("project");
    policy.suppressions.push(
        Suppression::new("missing-file", &root, r".claude\skills\one", "Generated at build time.").unwrap(),
    );
    let report = project.survey(&[ClaudeCode], &[]).check(&policy);
    assert!(only(&report.findings, "missing-file").path.ends_with("two/SKILL.md"));
    assert!(
        matches!(&report.suppressed[..], [(finding, reason)] if finding.path.ends_with("one/SKILL.md") && reason == "Generated at build time.")
    );
}
