//! What `sync` and `remove` do with skills that the user wrote.

use std::fs;

use crate::install::{INSTALLED, LINKED, LOCK};
use crate::sandbox::Sandbox;

const MINE: &str = "---\nname: garden\ndescription: Sows.\n---\nMine.";
const SYNC: &str = "sync --host claude-code,codex,opencode,copilot";
const PLACES: [(&str, &str); 2] = [(INSTALLED, LINKED), (LINKED, INSTALLED)];

fn folder(file: &str) -> &str {
    file.strip_suffix("/SKILL.md").unwrap()
}

#[test]
fn the_users_own_skills_are_linked_and_never_deleted() {
    let sandbox = Sandbox::new();
    sandbox
        .file(INSTALLED, "---\nname: garden\ndescription: Sows.\ndisable-model-invocation: true\n---\nMine.")
        .skill("notes", "name: notes", "Mine too.");
    assert!(!sandbox.expect(0, "sync --check --host claude-code,codex").contains("garden"));
    sandbox.expect(0, "sync --host claude-code,codex");
    let catalog = sandbox.line("catalog --host codex").stdout;
    assert!(sandbox.has(LINKED, "Mine.") && catalog.contains("notes") && !catalog.contains("garden"));
    sandbox.edit(INSTALLED, "Mine.", "Edited.").expect(0, "sync --check");
    fs::remove_file(sandbox.root.join("project/.claude/skills/garden")).unwrap();
    sandbox.expect(1, "sync --check");
    sandbox.expect(0, "remove --all");
    assert!(
        sandbox.has(INSTALLED, "Edited.")
            && sandbox.has("project/.claude/skills/notes/SKILL.md", "Mine too.")
            && sandbox.read(LINKED).is_none()
    );
}

#[test]
fn a_copy_follows_the_original_wherever_that_is_kept() {
    for ((original, copy), starts_as_link) in PLACES.into_iter().flat_map(|it| [(it, false), (it, true)]) {
        let sandbox = Sandbox::new();
        sandbox.file(original, MINE);
        if starts_as_link {
            sandbox.expect(0, SYNC);
        }
        sandbox.expect(0, &format!("{SYNC} --copy"));
        assert!(sandbox.has(copy, "Mine.") && !sandbox.root.join(folder(copy)).is_symlink());
        let said = sandbox.expect(0, "list") + &sandbox.expect(0, "why garden");
        assert!(!said.contains("duplicate-name") && !said.contains("stops at"), "{said}");
        sandbox.edit(original, "Mine.", "Edited.").expect(1, "sync --check");
        sandbox.expect(0, "sync");
        sandbox.expect(0, "sync --check");
        let said = sandbox.edit(copy, "Edited.", "Astray.").expect(1, "sync");
        assert!(said.contains(&folder(original)["project/".len()..]), "{said}");
        sandbox.expect(0, "sync --force");
        sandbox.expect(0, "remove garden");
        assert!(sandbox.has(original, "Edited.") && sandbox.read(copy).is_none());
    }
}

#[test]
fn the_last_copy_goes_only_by_force_and_into_a_backup() {
    for (original, copy) in PLACES {
        let sandbox = Sandbox::new();
        sandbox.file(original, MINE).expect(0, &format!("{SYNC} --copy"));
        sandbox.delete(folder(original));
        assert!(sandbox.expect(1, "sync").contains("only a copy") && sandbox.has(copy, "Mine."));
        sandbox.expect(0, "sync --force");
        assert!(sandbox.read(copy).is_none() && sandbox.backups() == MINE);
    }
}

#[test]
fn a_checkout_without_links_is_mended_and_keeps_its_lock() {
    for ((original, link), flag) in PLACES.into_iter().flat_map(|it| [(it, ""), (it, " --copy")]) {
        let sandbox = Sandbox::new();
        sandbox.file(original, MINE).expect(0, SYNC);
        let place = sandbox.root.join(folder(link));
        let target = place.read_link().unwrap();
        fs::remove_file(&place).unwrap();
        sandbox.file(folder(link), target.to_str().unwrap()).expect(1, "sync --check");
        sandbox.expect(0, &format!("sync{flag}"));
        assert!(sandbox.has(link, "Mine.") && sandbox.has(LOCK, "garden"));
        assert_eq!(place.is_symlink(), flag.is_empty());
    }
}

#[test]
fn the_last_copy_can_become_the_original() {
    for (original, copy) in PLACES {
        let sandbox = Sandbox::new();
        sandbox.file(original, MINE).expect(0, &format!("{SYNC} --copy"));
        sandbox.delete(folder(original));
        sandbox.expect(0, "sync --accept");
        sandbox.edit(copy, "Mine.", "Edited.").expect(0, "sync");
        assert!(sandbox.has(original, "Edited."));
    }
}

#[test]
fn what_git_ignores_is_neither_copied_nor_locked() {
    for (original, copy) in PLACES {
        let (sandbox, dir) = (Sandbox::new(), &folder(original)["project/".len()..]);
        let secret = original.replace("SKILL.md", "login.json");
        sandbox.file("project/.gitignore", format!("/{dir}/login.json\n*.log\n/{dir}-private\n"));
        sandbox.file(original, MINE).file(&secret, "Secret.");
        sandbox.file(&original.replace("garden", "garden-private"), MINE.replace("garden", "garden-private"));
        assert!(sandbox.expect(0, &format!("{SYNC} --copy")).contains("git ignores `garden-private`"));
        let beside = |name| copy.replace("SKILL.md", name);
        assert!(sandbox.has(copy, "Mine.") && sandbox.read(&beside("login.json")).is_none());
        assert!(!sandbox.has(LOCK, "login.json") && !sandbox.has(LOCK, "private"));
        assert!(sandbox.read(&copy.replace("garden", "garden-private")).is_none());
        sandbox.file(&beside("out.log"), "Log.").edit(original, "Mine.", "Edited.").expect(0, "sync");
        assert!(sandbox.has(copy, "Edited.") && sandbox.has(&beside("out.log"), "Log."));
        assert!(sandbox.has(&secret, "Secret."));
    }
}

#[test]
fn a_new_skill_follows_a_project_that_has_only_copies() {
    let sandbox = Sandbox::new();
    sandbox.file(INSTALLED, MINE).expect(0, &format!("{SYNC} --copy"));
    sandbox.skill("notes", "name: notes", "Mine too.").expect(0, "sync");
    assert!(sandbox.root.join("project/.agents/skills/notes").symlink_metadata().unwrap().is_dir());
}

#[test]
fn what_cannot_be_done_names_its_cause() {
    let sandbox = Sandbox::new();
    sandbox.file(LINKED, MINE.replace("Sows.", "Sows.\ndisable-model-invocation: true")).expect(0, SYNC);
    for host in ["codex", "claude-code"] {
        assert!(sandbox.expect(0, &format!("remove garden --host {host}")).contains("still finds it"));
    }
    let sandbox = Sandbox::new();
    sandbox.file(INSTALLED, MINE).file("project/.claude/skills", "../.agents/skills");
    assert!(sandbox.expect(1, SYNC).contains("core.symlinks"));
}
