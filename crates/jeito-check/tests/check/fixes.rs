//! Fixes are minimal, keep the meaning, settle, and lose nothing.

use std::os::unix::fs::PermissionsExt;

use jeito_check::{Policy, Safety};
use jeito_core::Host;

use crate::damage::damaged;
use crate::project::{AGENTS, GOOD, Project, described, only, skill};

const FILE: &str = ".agents/skills/notes/SKILL.md";

#[test]
fn a_safe_fix_changes_only_what_it_must() {
    let clean = skill("", "Steps.");
    let cases = [
        (format!("\n\n{clean}"), clean.clone()),
        (format!("\u{feff}{clean}"), clean.clone()),
        (format!("# Notes\n{clean}"), skill("", "# Notes\n\nSteps.")),
        (clean.replace('\n', "\r"), clean.clone()),
        (clean.replace("description: ", "Description:"), clean.clone()),
        (clean.replace("\ndescription", "\n description"), clean.clone()),
        (clean.replace("name: notes\n", ""), clean.clone()),
        (described("Use when: \"asked\" # why"), described("\"Use when: \\\"asked\\\"\" # why")),
        (
            described("Use when asked\n  for: notes").replace('\n', "\r\n"),
            described("\"Use when asked for: notes\"").replace('\n', "\r\n"),
        ),
        (described("Use when #12 ships"), described("\"Use when #12 ships\"")),
        (described("Use when a --- b ships"), described(r#""Use when a -\x2d- b ships""#)),
        (skill("argument-hint: [a]", ""), skill("argument-hint: \"[a]\"", "")),
        (skill("argument-hint: [a] [b]", ""), skill("argument-hint: \"[a] [b]\"", "")),
        (skill("metadata:\n\ta: b", ""), skill("metadata:\n  a: b", "")),
        (skill("allowed-tools: Read, Bash (git:*)", ""), skill("allowed-tools: Read, Bash(git:*)", "")),
        (skill("# --- more ---\nlicense: MIT", ""), skill("# === more ===\nlicense: MIT", "")),
    ];
    for (before, after) in cases {
        let project = Project::shared(before.as_str());
        project.fix(&AGENTS, Safety::Safe);
        assert_eq!(project.read(FILE), after, "{before:?}");
        assert!(project.faults(&AGENTS).is_empty(), "{before:?}: {:#?}", project.faults(&AGENTS));
    }
}

#[test]
fn safe_fixes_settle_and_keep_the_meaning_of_any_damaged_file() {
    let mut fixed = 0;
    for seed in 0..300 {
        let project =
            Project::shared(damaged(&mut fastrand::Rng::with_seed(seed), &skill("license: MIT", "Steps.")));
        let path = project.case.root.join("project").join(FILE);
        let before = std::fs::read(&path).unwrap();
        fixed += project.fix(&AGENTS, Safety::Safe);
        // A skill that has only now begun to load can need more.
        project.fix(&AGENTS, Safety::Safe);
        assert_eq!(project.fix(&AGENTS, Safety::Safe), 0, "seed {seed}");
        let after = std::fs::read(&path).unwrap();
        let (before, after) = (Host::Jeito.parse(&before), Host::Jeito.parse(&after));
        let meaning = |fields: &jeito_core::Fields| {
            (fields.description.clone(), fields.user_only, fields.model_only, fields.allowed_tools.clone())
        };
        assert_eq!(meaning(&before.fields), meaning(&after.fields), "seed {seed}");
        assert!(after.body().contains("Steps."), "seed {seed}");
    }
    assert!(fixed > 100, "only {fixed} files were fixed");
}

#[test]
fn a_fix_that_would_fail_or_lose_a_host_is_not_offered() {
    for field in
        ["disable_model_invocation: true\ndisable-model-invocation: false", "model-invocation: false"]
    {
        let project = Project::shared(skill(field, ""));
        assert_eq!(only(&project.findings(&AGENTS), "key-spelling").fix(), None, "{field}");
    }
}

#[test]
fn a_rewrite_keeps_links_and_permissions_and_never_overwrites_a_newer_edit() {
    let project = Project::of(&format!(
        "==> real.md\n\n{}==> .claude/skills/notes/SKILL.md -> ../../../real.md\n",
        skill("", "")
    ));
    let (real, link) = (
        project.case.root.join("project/real.md"),
        project.case.root.join("project/.claude/skills/notes/SKILL.md"),
    );
    std::fs::set_permissions(&real, PermissionsExt::from_mode(0o640)).unwrap();
    let stale = project.survey(&[Host::ClaudeCode], &[]).repairs(&Policy::default(), Safety::Safe);
    std::fs::write(&real, format!("\n{}", skill("", "Edited."))).unwrap();
    assert!(stale[0].apply().is_err() && project.read("real.md").contains("Edited."));
    project.fix(&[Host::ClaudeCode], Safety::Safe);
    assert!(link.is_symlink() && project.read("real.md") == skill("", "Edited."));
    assert_eq!(
        (
            real.metadata().unwrap().permissions().mode() & 0o777,
            real.parent().unwrap().read_dir().unwrap().count()
        ),
        (0o640, 3)
    );
}

#[test]
fn bytes_that_cannot_be_decoded_are_never_rewritten() {
    let project = Project::shared("");
    let (path, bytes) = (
        project.case.root.join("project").join(FILE),
        [format!("\n---\nname: notes\ndescription: {GOOD}\n---\nA").as_bytes(), b"\xe7\xe3o"].concat(),
    );
    std::fs::write(&path, &bytes).unwrap();
    assert_eq!((project.fix(&AGENTS, Safety::Unsafe), std::fs::read(path).unwrap()), (0, bytes));
}
