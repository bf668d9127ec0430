//! Reading, writing and the environment.

use std::fs;
use std::os::fd::AsRawFd;
use std::path::Path;

use jeito_sandbox::{Blocked, Job, Policy};

use crate::{World, is_root, python};

#[test]
fn reads_only_the_project_and_what_is_named() {
    let mut world = World::new();
    world.file("inside", "near");
    let far = world.file("../../outside/a b", "far");
    world.unconfined("ln -s '../../outside/a b' link");
    assert_eq!(world.ok("cat inside"), "near");
    assert_eq!(world.refuses("cat link"), [Blocked::Read(far.clone())]);
    let blocked = world.refuses(&python(&format!("open('{}')", far.display())));
    assert_eq!(blocked[0].remedy(), format!("allow it with --read '{}'", far.display()));
    assert_eq!(world.run("cat ../../outside/missing missing").blocked, []);
    world.policy.read.push(far);
    assert_eq!(world.ok("cat link"), "far");
}

#[test]
fn a_named_file_in_the_home_folder_is_found_by_tilde() {
    let mut world = World::new();
    let settings = world.file("../.config/tool/settings", "x");
    assert_eq!(world.refuses("cat ~/.config/tool/settings"), [Blocked::Read(settings.clone())]);
    world.policy.read.push(settings);
    assert_eq!(world.ok("cat ~/.config/tool/settings"), "x");
}

#[test]
fn writes_only_where_it_is_allowed() {
    for folder in ["/tmp", "/var/tmp", "/dev/shm"] {
        let mut world = World::inside(folder);
        let outside = world.path("../../outside");
        assert_eq!(world.refuses("echo x > new"), [Blocked::Write(world.policy.working_dir.clone())]);
        assert_eq!(world.refuses("echo x > ../../outside/new"), [Blocked::Write(outside.clone())]);
        assert_eq!(world.refuses("mkdir out"), [Blocked::Write(world.path("out"))]);
        world.refuses("echo x > ../beside");
        let deep = outside.join("a/b");
        assert_eq!(world.refuses(&format!("mkdir -p {}", deep.display())), [Blocked::Write(deep)]);
        world.policy.write = vec![outside, "made/here".into()];
        world.ok("echo y > ../../outside/new && echo z > made/here/file");
        assert_eq!(world.unconfined("cat ../../outside/new made/here/file"), "y\nz");
    }
}

#[test]
fn metadata_and_links_are_writes_too() {
    let mut world = World::new();
    world.policy.write.push("out".into());
    for change in [
        "chmod 600 FILE",
        "touch -d 2001-01-01 FILE",
        &python("os.truncate('FILE', 0)"),
        &python("os.setxattr('FILE', 'user.x', b'y')"),
        "ln FILE out/link; echo x >> out/link && rm out/link && test $(wc -l < FILE) = 1",
        "mv FILE out/moved",
    ] {
        world.file("kept", "text");
        world.file("out/own", "text");
        world.ok(&change.replace("FILE", "out/own"));
        world.refuses(&format!("set -e; {}", change.replace("FILE", "kept")));
    }
    world.file("out/own", "");
    world.refuses("chmod u+s out/own");
    world.refuses("chmod g+s out/own");
    world.refuses("chmod g+s .");
    let shared = "cd out; mkdir a; chmod 2750 a; cp -a a b; tar cf t a; rmdir a; tar xpf t; stat -c %a a b";
    assert_eq!(world.ok(shared), "2750\n2750");
    world.unconfined("mkfifo pipe");
    world.refuses("exec 3<> pipe");
}

#[test]
fn a_writable_folder_behaves_as_usual() {
    let line = "set -e; umask 027; mkdir -p a/b/ c; echo 1 > a/b/f; echo 2 >> a/b/f; ln -s b/g a/dangling
        echo 3 > a/dangling; ln a/b/f hard; mv a/b c/; mkfifo pipe; sed -i s/1/4/ hard; cp -a c d; chmod +x hard
        (cd d/b && rm f ../b/g && cd .. && rmdir b); mkdir c 2>/dev/null || echo exists
        rmdir c 2>/dev/null || echo full; (echo 5 > /dev/stdout) > again; tar cf t c; tar xf t -C d; rm t
        for n in 1 2 3 4; do touch same & done; wait; find . -mindepth 1 -printf '%p %M %n\\n' | sort; cat hard again c/b/*";
    assert_eq!(World::writable().ok(line), World::new().unconfined(line));
}

#[test]
fn temporary_space_is_private_and_gone_afterwards() {
    for folder in ["/tmp", "/var/tmp"] {
        let world = World::inside(folder);
        let name = format!("{}-note", world.root.path().file_name().unwrap().display());
        let files = format!("~/{name} $TMPDIR/{name} /tmp/{name} /dev/shm/{name}");
        assert_eq!(
            world.ok(&format!("echo x | tee {files} >/dev/null; cat {files}; mv /tmp/{name} ~/b")),
            "x\nx\nx\nx"
        );
        assert_eq!(world.run(&format!("cat {files}")).stdout, b"");
        assert!(!Path::new("/tmp").join(&name).exists() && !world.path("..").join(&name).exists());
    }
}

#[test]
fn env_files_are_masked_at_any_depth_unless_named() {
    let mut world = World::writable();
    for name in [".env", "a/.env.local", "node_modules/b/c/prod.env", ".envrc"] {
        let file = world.file(name, "secret");
        assert_eq!(world.refuses(&format!("cat {name}")), [Blocked::Read(file)]);
    }
    world.file("config/values", "secret");
    world.unconfined("ln -s config/values linked.env");
    for line in ["cat linked.env", "ln .env copy", "mv .envrc plain", "mv a b", "echo x > .env", "rm .env"] {
        world.refuses(line);
    }
    for name in [".env.example", ".env.sample", ".env.template", "d/.env/pyvenv.cfg", "b/.env.local"] {
        world.file(name, "open");
    }
    world.policy.read.push("b/.env.local".into());
    assert_eq!(world.ok("cat .env.* d/.env/* b/.env.local"), "open".repeat(5));
}

#[test]
fn a_wide_tree_is_searched_in_full() {
    let world = World::new();
    for index in 0..300 {
        world.file(&format!("{index}/deep/{}", if index % 100 == 99 { ".env" } else { "plain" }), "x");
    }
    let line = "find . -type f -exec cat {} + | wc -c";
    assert_eq!((world.ok(line), world.unconfined(line)), ("297".into(), "300".into()));
}

#[test]
fn a_folder_that_cannot_be_listed_hides_nothing_from_the_search() {
    let world = World::writable();
    world.file("locked/.env", "secret");
    world.unconfined("chmod 100 locked");
    world.refuses("chmod 700 locked; cat locked/.env");
}

#[test]
fn hidden_paths_cannot_be_read_or_moved() {
    let mut world = World::writable();
    let key = world.file("keys/a", "secret");
    world.file("deep/token", "secret");
    world.policy.hidden = vec![world.path("keys"), world.path("deep/token")];
    world.policy.read.push(key.clone());
    assert_eq!(world.refuses("cat keys/a"), [Blocked::Protected(key)]);
    for line in ["ls keys", "cat deep/token", "chmod 700 keys", "mv keys open", "mv deep shallow"] {
        world.refuses(line);
    }
}

#[test]
fn the_home_folder_is_not_opened_by_working_in_or_above_it() {
    let mut world = World::new();
    let secret = world.file("../secret", "x");
    for folder in [world.path(".."), world.path("../.."), "/".into()] {
        world.policy.write = vec![folder.clone()];
        world.policy.working_dir = folder.clone();
        assert_eq!(world.ok("pwd"), folder.to_str().unwrap());
        world.refuses(&format!("cat {}", secret.display()));
        world.refuses(&format!("echo x > {}", secret.display()));
        world.refuses(&format!("touch {}-new", secret.display()));
    }
}

#[test]
fn the_environment_is_clean() {
    let mut world = World::new();
    assert_eq!(
        world.ok("env | cut -d= -f1 | sort | xargs"),
        "GIT_OPTIONAL_LOCKS HOME LANG PATH PWD SHLVL TERM TMPDIR _"
    );
    world.policy.withheld_variables = vec!["TOKEN".into(), "OTHER".into()];
    let line = python("print(os.environ['TOKEN'])");
    assert_eq!(world.run(&line).blocked, [Blocked::Variable("TOKEN".into())]);
    world.policy.variables.insert("TOKEN".into(), "given".into());
    assert_eq!(world.ok(&line), "given");
    world.policy.variables.insert("A=B".into(), String::new());
    assert!(world.policy.run(&Job::shell("true")).unwrap_err().message.contains("A=B"));
}

#[test]
fn nothing_of_the_caller_shows_through_proc_or_descriptors() {
    let world = World::new();
    world.refuses("cat /proc/$PPID/environ > /dev/null");
    world.refuses("cat /proc/$PPID/cmdline");
    let file = fs::File::open(world.file("../../outside/open", "secret")).unwrap();
    // SAFETY: this clears close-on-exec on a descriptor that we own.
    unsafe { libc::fcntl(file.as_raw_fd(), libc::F_SETFD, 0) };
    world.refuses(&format!("cat <&{}", file.as_raw_fd()));
}

#[test]
fn root_has_no_capabilities_and_no_secrets() {
    let world = World::new();
    assert_eq!(world.ok("grep ^Cap /proc/self/status | cut -f2 | sort -u"), "0".repeat(16));
    world.refuses("unshare --user true");
    let private = "find /etc ! -perm -o+r";
    assert_eq!(world.ok(private), "");
    if is_root() {
        assert_ne!(world.unconfined(private), "");
        world.refuses("test -r /etc/shadow");
        world.refuses("test -w /proc/sys/kernel/hostname");
    }
}

#[test]
fn what_cannot_be_confined_is_refused() {
    let world = World::new();
    let refusal = |policy: Policy| policy.run(&Job::shell("true")).unwrap_err().message;
    assert!(
        refusal(Policy { read: vec!["/proc".into()], ..world.policy.clone() }).contains("cannot be opened")
    );
    assert!(refusal(Policy::new(world.path("missing"))).contains("not a folder"));
}
