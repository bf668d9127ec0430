//! Git does its usual work.

use std::net::{TcpListener, TcpStream};
use std::os::fd::OwnedFd;
use std::process::Command;
use std::thread;

use jeito_sandbox::Blocked;

use crate::World;

fn repository() -> World {
    let world = World::writable();
    world.file("../.gitconfig", "[include]\npath = .identity\n[credential]\nhelper = store\n");
    world.file("../.identity", "[user]\nname = Ana \\\"A\\\" Lima\nemail = ana@example.com\n");
    world.unconfined("git init -q -b main && git commit -q --allow-empty -m start");
    world
}

#[test]
fn commits_as_the_user_and_leaves_nothing_else() {
    let world = repository();
    world.file("../.config/git/ignore", "*.private\n");
    world.file("notes.private", "");
    world.file("sub/.env", "secret");
    let outcome =
        world.run("echo x > new && git add -A && git commit -qm add && git switch -qc topic && git gc -q");
    assert_eq!((crate::output(&outcome), outcome.blocked), (String::new(), Vec::new()));
    assert_eq!(
        world.unconfined("git show --format='%an %ae' --name-only"),
        "Ana \"A\" Lima ana@example.com\n\nnew"
    );
    assert_eq!(world.unconfined("git status --short"), "?? sub/");
    world.refuses("git config credential.helper");
}

#[test]
fn a_tracked_masked_file_is_never_committed_as_deleted_or_empty() {
    let mut world = repository();
    world.file(".env.test", "kept");
    world.file("keys/a", "kept");
    world.policy.hidden.push(world.path("keys"));
    world.unconfined("touch -d 2020-01-01 .env.test && git add -A && git commit -qm add");
    world.ok("touch new && git add -A && git commit -qam more && ! cat .env.test");
    assert_eq!(world.unconfined("git show --format= --name-only"), "new");
    world.file(".env.test", "changed");
    world.run("git add -A; git commit -qam worse");
    assert_eq!(world.unconfined("git show HEAD:.env.test HEAD:keys/a"), "keptkept");
}

#[test]
fn pushes_with_the_network_and_records_the_upstream() {
    let mut world = repository();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    world.unconfined(&format!("git init -q --bare ../../outside/r; git remote add origin git://{address}/r"));
    let base = format!("--base-path={}", world.path("../../outside").display());
    let server = thread::spawn(move || {
        let stream: TcpStream = listener.accept().unwrap().0;
        let mut daemon = Command::new("git");
        daemon.args(["daemon", "--inetd", "--export-all", "--enable=receive-pack", &base]).current_dir("/");
        daemon
            .stdin(OwnedFd::from(stream.try_clone().unwrap()))
            .stdout(OwnedFd::from(stream))
            .status()
            .unwrap()
    });
    assert_eq!(world.run("git push -u origin main").blocked, [Blocked::Network]);
    world.policy.network = true;
    world.ok("git push -qu origin main && ! (echo x >> .git/config)");
    assert!(server.join().unwrap().success());
    assert_eq!(world.unconfined("git -C ../../outside/r log --format=%s main"), "start");
    assert_eq!(
        world.unconfined("git rev-parse --abbrev-ref @{upstream}; ls .git/config*"),
        "origin/main\n.git/config"
    );
}

#[test]
fn a_read_only_repository_can_be_inspected_and_names_the_flag() {
    let mut world = repository();
    world.policy.write.clear();
    world.file("sub/new", "");
    let outcome = world.run("git status --short");
    assert_eq!((crate::output(&outcome), outcome.blocked), ("?? sub/".into(), Vec::new()));
    assert_eq!(world.refuses("git add -A"), [Blocked::Write(world.policy.working_dir.clone())]);
    world.policy.working_dir.push("sub");
    assert_eq!(world.refuses("git log"), [Blocked::Read(world.path(".."))]);
}

#[test]
fn a_tracked_masked_file_looks_unchanged_whatever_the_index_says() {
    let fresh = "touch -r .env.test .git/index";
    for (format, afterwards, is_changed) in [
        ("sha1", fresh, false),
        ("sha256", fresh, false),
        ("sha1", &format!("git update-index --index-version 4; {fresh}"), false),
        ("sha1", "touch -d tomorrow .env.test; git status; git read-tree HEAD", false),
        ("sha1", "echo public > .env.test", true),
        ("sha1", ": > .env.test; chmod +x .env.test", true),
    ] {
        let world = World::writable();
        world.file("../.gitconfig", "[user]\nname = Ana\nemail = ana@example.com\n");
        world.unconfined(&format!(
            "git init -q --object-format={format}; mkdir sub; echo secret | tee .env.a .env.test sub/.envrc
             echo 1 > file; git add -A; git commit -qm start; {afterwards}; echo 2 > file"
        ));
        assert_eq!(world.ok("git status --short; git diff --name-only"), " M file\nfile", "{afterwards}");
        world.ok("set -e; git diff; git fsck; git stash; git stash pop; git commit -am x; git reset --hard
             echo 3 > file; git add -A; git commit -m y file; ! cat .env.test && ! cat sub/.envrc");
        assert_eq!(world.unconfined("git fsck --no-dangling; git diff --name-only HEAD~2 HEAD"), "file");
        let left = if is_changed { " M .env.test" } else { "" };
        assert_eq!(world.unconfined("git status --short"), left, "{afterwards}");
        assert_eq!(world.unconfined("git ls-files -v | grep -c ^H"), "4");
    }
}

#[test]
fn a_new_repository_is_named_as_such_and_works_in_the_temporary_folder() {
    for (line, made) in [
        ("git init new", "new/.git"),
        ("git clone . new", "new/.git"),
        ("git init --bare new", "new/HEAD"),
        ("git worktree add new", ".git/worktrees"),
    ] {
        let world = repository();
        assert_eq!(world.run(line).blocked, [Blocked::Repository(world.path(made))], "{line}");
    }
    repository().ok("git clone . $TMPDIR/copy && git init $TMPDIR/new");
    let world = World::new();
    assert_eq!(world.run("git init").blocked, [Blocked::Repository(world.path(".git"))]);
}

#[test]
fn a_linked_worktree_has_its_repository_and_a_forged_one_does_not() {
    let mut world = repository();
    world.file("private", "The main checkout's.");
    world.unconfined("git worktree add -q ../tree && mkdir ../forged && cp ../tree/.git ../forged");
    world.policy.working_dir = world.path("../tree");
    world.ok("touch new && git add -A && git commit -qm add");
    assert_eq!(world.unconfined("git log -1 --format=%s"), "add");
    world.refuses("cat ../project/private");
    world.refuses("touch ../project/.git/hooks/pre-push");
    world.refuses("git config core.pager cat");
    world.refuses("echo ../.. > ../project/.git/worktrees/tree/commondir");
    world.policy.write.clear();
    world.ok("git log");
    world.refuses("git tag v1");
    world.policy.working_dir = world.path("../forged");
    world.refuses("cat ../project/.git/config");
}
