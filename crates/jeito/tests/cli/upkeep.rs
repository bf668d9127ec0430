//! What an installed skill keeps through updates, pulls and other machines.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::install::{INSTALLED, LOCK, UPSTREAM};
use crate::sandbox::Sandbox;

#[test]
fn a_base_outlasts_a_rewritten_history() {
    let sandbox = Sandbox::garden();
    sandbox.commit("home/src").expect(0, "add file:///shared/src");
    sandbox.delete("home/src/.git");
    sandbox
        .edit(UPSTREAM, "April", "March")
        .commit("home/src")
        .edit(INSTALLED, "August", "July")
        .expect(0, "update");
    assert!(sandbox.has(INSTALLED, "March") && sandbox.has(INSTALLED, "July"));
}

#[test]
fn a_teammates_new_lock_replaces_an_untouched_version_and_names_a_removed_one() {
    let sandbox = Sandbox::garden();
    sandbox.commit("home/src").file("mate/.git/HEAD", "").expect(0, "add file:///shared/src --copy");
    let pull = || sandbox.file("mate/jeito.lock", sandbox.read(LOCK).unwrap());
    pull().expect(0, "-C ../mate sync");
    sandbox.edit(UPSTREAM, "April", "March").commit("home/src").expect(0, "update");
    pull().expect(0, "-C ../mate sync");
    assert!(sandbox.has("mate/.claude/skills/garden/SKILL.md", "March"));

    sandbox.edit(INSTALLED, "August", "July").expect(0, "sync --accept");
    pull().forget_bases();
    assert!(sandbox.expect(1, "-C ../mate update").contains("accepted edits"));
    sandbox
        .file("mate/.agents/skills/garden/SKILL.md", sandbox.read(INSTALLED).unwrap())
        .expect(0, "-C ../mate update");
    assert!(
        sandbox.has("mate/.claude/skills/garden/SKILL.md", "July")
            && sandbox.has("mate/.agents/skills/garden/SKILL.md", "July")
    );

    sandbox.expect(0, "remove garden --force");
    assert!(pull().expect(1, "-C ../mate sync --check").contains("no longer lists it"));
    sandbox.expect(0, "-C ../mate remove garden");
}

#[test]
fn private_files_are_neither_installed_nor_locked_nor_lost() {
    let sandbox = Sandbox::garden();
    sandbox
        .file("home/src/garden/.env", "THEIRS")
        .file("home/src/.gitignore", "*.key")
        .commit("home/src")
        .file("home/src/garden/a.key", "THEIRS");
    sandbox.expect(0, "add ../home/src");
    sandbox
        .file("project/.agents/skills/garden/.env", "MINE")
        .edit(UPSTREAM, "April", "March")
        .expect(0, "update");
    assert!(
        !sandbox.has(LOCK, ".env")
            && !sandbox.has(LOCK, "a.key")
            && sandbox.has("project/.agents/skills/garden/.env", "MINE")
    );
    assert!(sandbox.expect(1, "remove garden --force").contains("your own .env"));
}

#[test]
fn a_lock_names_no_home_and_restores_a_local_source_that_a_teammate_lacks() {
    let cases = [
        ("project", "../home/src/garden", "~/src/garden"),
        ("project", "file://[root]/home/src", "~/src"),
        ("home/work", "../src/garden", "../src/garden"),
        ("project", "../beside", "../beside"),
    ];
    for (project, source, spelt) in cases {
        let sandbox = Sandbox::garden();
        sandbox.file("beside/SKILL.md", sandbox.read(UPSTREAM).unwrap());
        sandbox.commit("home/src").file(&format!("{project}/.git/HEAD"), "");
        let expect = |status, line: &str| sandbox.expect(status, &format!("-C ../{project} {line}"));
        expect(0, &format!("add {source}"));
        let lock = sandbox.read(&format!("{project}/jeito.lock")).unwrap();
        assert!(lock.contains(&format!("source = \"{spelt}\"")) && !lock.contains("home"), "{lock}");
        assert!(expect(0, "update").contains("Nothing to do"));

        for dir in ["home/src", "beside", "home/.local", &format!("{project}/.agents/skills")] {
            sandbox.delete(dir);
        }
        expect(0, "sync");
        assert!(sandbox.has(&format!("{project}/.claude/skills/garden/SKILL.md"), "April"));
        expect(1, "update");
    }
}

#[test]
fn a_change_of_mode_alone_is_an_update() {
    for source in ["../home/src", "file:///shared/src"] {
        let sandbox = Sandbox::garden();
        let (theirs, ours) = ("home/src/garden/sow.txt", "project/.agents/skills/garden/sow.txt");
        let chmod =
            |file, mode| fs::set_permissions(sandbox.root.join(file), PermissionsExt::from_mode(mode));
        let is_executable =
            |file| sandbox.root.join(file).metadata().unwrap().permissions().mode() & 0o100 != 0;
        sandbox.file(theirs, "Sow.\n").commit("home/src").expect(0, &format!("add {source} --copy"));
        chmod(INSTALLED, 0o755).unwrap();
        chmod(theirs, 0o755).unwrap();
        assert!(sandbox.commit("home/src").expect(0, "update").contains("sow.txt is now executable"));
        assert!([ours, INSTALLED, "project/.claude/skills/garden/sow.txt"].into_iter().all(is_executable));

        chmod(ours, 0o644).unwrap();
        sandbox.expect(1, "sync --check");
        sandbox.expect(0, "sync");
        assert!(is_executable(ours));

        chmod(theirs, 0o644).unwrap();
        sandbox.commit("home/src").edit(ours, "Sow", "Reap").expect(0, "update");
        assert!(!is_executable(ours) && sandbox.has(ours, "Reap"));
    }
}

#[test]
fn an_update_accepts_no_edit_and_keeps_those_that_were() {
    let sandbox = Sandbox::garden();
    sandbox.expect(0, "add ../home/src/garden");
    let said = sandbox.edit(INSTALLED, "August", "July").edit(UPSTREAM, "April", "March").expect(0, "update");
    assert!(said.contains("sync --accept") && !sandbox.has(LOCK, ".local]"), "{said}");
    sandbox.expect(1, "sync --check");
    sandbox.expect(0, "sync --accept");
    sandbox.edit(UPSTREAM, "March", "May").expect(0, "update");
    sandbox.expect(0, "sync --check");

    sandbox.edit(INSTALLED, "July", "June").edit(UPSTREAM, "May", "April").expect(0, "update");
    assert!(sandbox.has(INSTALLED, "April") && sandbox.has(INSTALLED, "June"));
    sandbox.expect(1, "sync --check");
    sandbox.expect(0, "sync --force");
    assert!(sandbox.has(INSTALLED, "April") && sandbox.has(INSTALLED, "July"));
}

#[test]
fn a_private_file_outlasts_the_folder_that_upstream_had_for_it() {
    let sandbox = Sandbox::garden();
    let private = "project/.agents/skills/garden/scripts/.env";
    sandbox.file("home/src/garden/scripts/a.txt", "A.").expect(0, "add ../home/src/garden");
    sandbox.file(private, "MINE").delete("home/src/garden/scripts");
    sandbox.expect(0, "update");
    assert!(sandbox.file("home/src/garden/scripts", "A file.").expect(1, "update").contains("no place"));
    assert!(sandbox.has(private, "MINE"));
}

#[test]
fn an_update_follows_a_skill_that_upstream_moved_and_says_so() {
    let sandbox = Sandbox::garden();
    sandbox.commit("home/src").expect(0, "add file:///shared/src");
    sandbox.file("home/src/skills/garden/SKILL.md", sandbox.read(UPSTREAM).unwrap() + "Water them.\n");
    sandbox.delete("home/src/garden");
    let said = sandbox.commit("home/src").expect(0, "update");
    assert!(said.contains("moved it from `garden` to `skills/garden`"), "{said}");
    assert!(sandbox.has(INSTALLED, "Water them.") && sandbox.has(LOCK, "skills/garden"));
}

#[test]
fn a_file_that_git_ignores_is_no_drift_and_is_never_lost() {
    let (sandbox, log) = (Sandbox::garden(), "project/.agents/skills/garden/logs/run.log");
    sandbox.file("project/.gitignore", "*.log\n").file("home/src/garden/sample.log", "Theirs.");
    sandbox.expect(0, "add ../home/src");
    sandbox.file(log, "Mine.").expect(0, "sync --check");
    sandbox.edit(INSTALLED, "---\n", "---\r\n").expect(0, "sync --accept");
    sandbox.file("home/src/garden/new.md", "New.").expect(0, "update");
    assert!(sandbox.has(log, "Mine.") && !sandbox.has(LOCK, "run.log") && sandbox.has(LOCK, "sample.log"));
    assert!(sandbox.expect(1, "remove garden --force").contains("logs/run.log"));
}

#[test]
fn a_source_beside_the_project_is_found_from_a_worktree() {
    let sandbox = Sandbox::garden();
    sandbox.expect(0, "add ../home/src");
    let lock = sandbox.read(LOCK).unwrap().replace("~/src", "../home/src");
    sandbox.file("project/trees/one/jeito.lock", lock).file("project/.git/worktrees/one/commondir", "../..");
    sandbox.file("project/trees/one/.git", "gitdir: ../../.git/worktrees/one");
    sandbox.file("home/src/garden/new.md", "New.").expect(0, "-C trees/one update");
    assert!(sandbox.has("project/trees/one/.agents/skills/garden/new.md", "New."));
}
