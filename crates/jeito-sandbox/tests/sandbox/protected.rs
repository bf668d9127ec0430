//! What grants power stays protected inside a writable folder.

use std::thread;

use jeito_sandbox::Blocked;

use crate::{World, python};

/// Each line gets a fresh project, prepared by `setup`, which it must leave as it was.
#[track_caller]
fn each_is_refused(setup: &str, lines: &[&str]) {
    for line in lines {
        let world = World::writable();
        world.unconfined(setup);
        let listing = "find . -printf '%p %M %l\\n' -type f -exec cat {} + | sort";
        let before = world.unconfined(listing);
        assert_ne!(world.run(line).end.status(), 0, "the sandbox allowed: {line}");
        assert_eq!(world.unconfined(listing), before, "{line}");
        world.unconfined(line);
    }
}

#[test]
fn absent_names_cannot_be_made() {
    let exchange = python(
        "import ctypes; sys.exit(ctypes.CDLL(None).renameat2(-100, b'sub/.github', -100, b'ready', 2))",
    );
    each_is_refused(
        "mkdir -p sub/.github ready/skills; touch file; ln -s .mcp.json dangling",
        &[
            "mkdir .claude",
            "mkdir sub/.CLAUDE/",
            "mkdir sub/.github/skills",
            "echo x > sub/../.mcp.json",
            "echo x > dangling",
            "cd sub && echo x > /proc/self/cwd/.mcp.json",
            "ln file .mcp.json",
            "mv file sub/.mcp.json",
            "ln -s ready .claude",
            "ln -s ready .github",
            "mv ready .github",
            "mkfifo .mcp.json",
            "mkdir .git",
            "echo 'gitdir: ready' > sub/.git",
            "echo 'ref: refs/heads/x' > HEAD",
            &exchange,
        ],
    );
}

#[test]
fn present_names_cannot_be_changed_or_moved() {
    each_is_refused(
        "mkdir -p .claude a/.github/skills; touch other .mcp.json .claude/settings.json",
        &[
            "echo x > .mcp.json",
            "echo x > .claude/new",
            "chmod 600 .claude/settings.json",
            "rm .mcp.json",
            "mv other .mcp.json",
            "ln .mcp.json alias",
            "mv .claude old",
            "mv a/.github a/old",
            "rmdir a/.github/skills",
        ],
    );
}

#[test]
fn links_and_their_targets_are_protected() {
    each_is_refused(
        "mkdir real meta; touch shared; ln -s real .claude; ln -s ../shared real/settings.json
         ln -s meta .github; ln -s absent .mcp.json",
        &[
            "touch real/x",
            "echo x > shared",
            "rm .claude",
            "rm .github",
            "mkdir meta/skills",
            "touch absent",
            "mv real b",
        ],
    );
}

#[test]
fn git_hooks_and_configuration_are_protected() {
    each_is_refused(
        "init() { git init -q --template= \"$@\"; }; init; init nested; mkdir -p .git/modules
         init --separate-git-dir .git/modules/m m; touch extra
         git config core.hooksPath tools/hooks; git config include.path ../extra",
        &[
            "echo x >> .git/config",
            "git config core.fsmonitor x",
            "mkdir .git/hooks",
            "touch .git/config.worktree",
            "touch .git/commondir",
            "mkdir .git/worktrees",
            "mkdir .git/modules/new",
            "mkdir .git/modules/m/hooks",
            "echo x > .git/modules/m/config",
            "echo x > m/.git",
            "echo x > nested/.git/config",
            "echo x > extra",
            "mkdir .husky",
            "ln -s m tools",
            "mv .git old",
            "rm .git/HEAD",
            "ln -s ../extra .git/COMMIT_EDITMSG",
        ],
    );
}

#[test]
fn protected_paths_are_never_writable() {
    let mut world = World::writable();
    world.file("skills/deploy/SKILL.md", "");
    let store = world.path("state/trust");
    world.policy.protected_paths = vec![world.path("skills/deploy"), store.clone()];
    world.policy.write.extend(["skills/deploy".into(), ".claude".into()]);
    world.ok("mkdir state skills/other && touch state/other && test ! -e .claude");
    assert_eq!(world.refuses("touch state/trust"), [Blocked::Protected(store)]);
    world.refuses("echo x > skills/deploy/SKILL.md");
    world.refuses("mv skills elsewhere");
}

#[test]
fn ordinary_neighbours_stay_writable() {
    World::writable().ok(
        "mkdir -p .github/workflows skills .claude-x && touch .github/workflows/a config && rm -r .github",
    );
    let mut world = World::writable();
    world.policy.working_dir = world.file(".claude/worktrees/a/file", "").parent().unwrap().into();
    world.ok("touch new");
    world.refuses("mkdir .claude");
}

#[test]
fn calls_at_once_do_not_unprotect_each_other() {
    let world = World::writable();
    let wait_for = |name| format!("until test -e {name}; do sleep 0.01; done");
    thread::scope(|scope| {
        let long =
            scope.spawn(|| world.ok(&format!("touch started; {}; ! mkdir .claude", wait_for("ended"))));
        let others =
            [(); 4].map(|()| scope.spawn(|| world.ok(&format!("{}; ! mkdir .claude", wait_for("started")))));
        let results = others.map(thread::ScopedJoinHandle::join);
        world.file("ended", "");
        assert!(long.join().is_ok() && results.iter().all(Result::is_ok));
    });
    assert_eq!(world.unconfined("ls -A"), "ended\nstarted");
}

#[test]
fn what_an_installed_pre_commit_hook_runs_is_protected() {
    each_is_refused(
        "git init -q; echo 'pre-commit hook-impl --config=.pre-commit-config.yaml' > .git/hooks/pre-push",
        &["echo x > .pre-commit-config.yaml"],
    );
    let world = World::writable();
    world.unconfined("git init -q");
    world.ok("echo x > .pre-commit-config.yaml");
}

#[test]
fn a_link_in_the_project_does_not_open_a_folder_outside_it() {
    let mut world = World::writable();
    world.ok("mkdir real; ln -s real near; ln -s ../../outside far");
    world.policy.write = vec!["near".into()];
    world.ok("touch near/a");
    world.policy.write = vec!["far/new".into()];
    let error = world.policy.run(&jeito_sandbox::Job::shell("true")).unwrap_err();
    assert!(error.message.contains("leads out of the project") && !world.path("far/new").exists());
}
