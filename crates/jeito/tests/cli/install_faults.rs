//! Installing when things go wrong: bad sources, a kill, a full disk, two runs at once.

use std::collections::BTreeMap;
use std::io::Write;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::{Command, Stdio};

use zip::write::SimpleFileOptions;

use crate::install::{INSTALLED, UPSTREAM};
use crate::sandbox::Sandbox;

/// Every file and link under `dir`.
fn state(dir: &Path) -> BTreeMap<String, String> {
    let mut files = BTreeMap::new();
    for entry in dir.read_dir().into_iter().flatten().flatten() {
        let (path, name) = (entry.path(), entry.file_name().into_string().unwrap());
        match path.read_link() {
            Ok(target) => _ = files.insert(name, target.display().to_string()),
            Err(_) if path.is_dir() => files.extend(
                state(&path).into_iter().map(|(inner, content)| (format!("{name}/{inner}"), content)),
            ),
            Err(_) => {
                _ = files.insert(name, String::from_utf8_lossy(&std::fs::read(path).unwrap()).into_owned());
            }
        }
    }
    files
}

fn zip(sandbox: &Sandbox, add: impl FnOnce(&mut zip::ZipWriter<std::fs::File>)) {
    let mut archive = zip::ZipWriter::new(std::fs::File::create(sandbox.root.join("garden.skill")).unwrap());
    archive.start_file("garden/SKILL.md", SimpleFileOptions::DEFAULT).unwrap();
    archive.write_all(sandbox.read(UPSTREAM).unwrap().as_bytes()).unwrap();
    add(&mut archive);
    archive.finish().unwrap();
}

#[test]
fn what_leaves_a_source_or_passes_a_limit_is_refused_before_anything_is_written() {
    let sandbox = Sandbox::garden();
    let refuse = |source: &str, cause: &str| {
        let said = sandbox.expect(1, &format!("add {source}"));
        assert!(said.contains(cause) && state(&sandbox.root.join("project")).is_empty(), "{said}");
    };
    let options = SimpleFileOptions::DEFAULT.compression_method(zip::CompressionMethod::Stored);
    for (name, cause) in [
        ("../escape", "leaves the archive"),
        ("/escape", "leaves the archive"),
        ("garden/skill.MD", "overwrite another"),
    ] {
        zip(&sandbox, |archive| archive.start_file(name, options).unwrap());
        refuse("../garden.skill", cause);
    }
    for (target, cause) in
        [("/etc/hostname", "outside the source"), ("../../x", "outside the source"), (".", "in a circle")]
    {
        zip(&sandbox, |archive| archive.add_symlink("garden/link", target, options).unwrap());
        refuse("../garden.skill", cause);
    }
    zip(&sandbox, |archive| {
        (0..20_000).for_each(|number| archive.start_file(format!("garden/{number}"), options).unwrap());
    });
    refuse("../garden.skill", "20,000 files");
    std::fs::File::create(sandbox.root.join("home/src/garden/big")).unwrap().set_len(257 << 20).unwrap();
    refuse("../home/src", "256 MiB");
    std::fs::remove_file(sandbox.root.join("home/src/garden/big")).unwrap();

    sandbox.file("home/src/shared.md", "Shared.").file("home/secret", "s");
    symlink("../shared.md", sandbox.root.join("home/src/garden/inside")).unwrap();
    refuse("../home/src/garden", "outside the source");
    sandbox.commit("home/src").expect(0, "add file://[root]/home/src");
    assert!(
        sandbox.has("project/.agents/skills/garden/inside", "Shared.")
            && !sandbox.root.join("project/.agents/skills/garden/inside").is_symlink()
    );
    zip(&sandbox, |_| {});
    sandbox.expect(0, "add ../garden.skill --as zipped");
}

#[test]
fn a_cloned_project_cannot_make_sync_write_elsewhere() {
    let sandbox = Sandbox::garden();
    sandbox.expect(0, "add ../home/src/garden");
    sandbox.delete("project/.agents/skills");
    symlink("../../home/src", sandbox.root.join("project/.agents/skills")).unwrap();
    assert!(
        sandbox.expect(1, "remove garden").contains("outside the project")
            && sandbox.read(UPSTREAM).is_some()
    );
    assert!(
        sandbox
            .edit("project/jeito.lock", "skills.garden", "skills.\"../../x\"")
            .expect(2, "sync")
            .contains("never writes")
    );
}

#[test]
fn a_stored_file_that_is_newer_or_too_large_is_refused() {
    let sandbox = Sandbox::garden();
    sandbox.expect(0, "add ../home/src/garden");
    sandbox.delete("project/.agents/skills");
    let only_file = |dir| sandbox.root.join(dir).read_dir().unwrap().next().unwrap().unwrap().path();
    let (base, memory) =
        (only_file("project/.agents/jeito-bases"), only_file("home/.local/state/jeito/sites"));
    let mut bytes = std::fs::read(&base).unwrap();
    *bytes.last_mut().unwrap() = b'2';
    let newer = [
        (base, &bytes[..], 1),
        (memory.clone(), b"version = 2", 2),
        (memory.with_extension("json"), br#"{"version":2}"#, 2),
    ];
    for (file, content, status) in newer {
        std::fs::write(&file, content).unwrap();
        let expected = format!("{} has format version 2", file.file_name().unwrap().display());
        assert!(sandbox.expect(status, "sync").contains(&expected), "{expected}");
    }
    sandbox.delete("home/.local");
    std::fs::File::create(sandbox.root.join("project/jeito.lock")).unwrap().set_len(65 << 20).unwrap();
    assert!(sandbox.expect(2, "sync").contains("64 MiB"));
}

#[test]
fn runs_at_once_all_take_effect() {
    let sandbox = Sandbox::garden();
    let start = |name: &&str| {
        sandbox.command(&["add", "../home/src/garden", "--as", name]).stdout(Stdio::null()).spawn().unwrap()
    };
    let names = ["a", "b", "c", "d", "a"];
    assert!(
        names.iter().map(start).collect::<Vec<_>>().iter_mut().all(|child| child.wait().unwrap().success())
    );
    assert!(sandbox.expect(0, "sync --check").contains("a, b, c and 1 more"));
}

/// Strace makes each call that changes the disk, in turn, kill the process or fail as on a full disk.
#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs strace; `.ci/run` runs it"]
fn a_kill_or_a_full_disk_at_any_step_leaves_the_old_state_or_the_new() {
    let sandbox = Sandbox::garden();
    sandbox
        .edit(UPSTREAM, "name: garden", "name: garden\ndisable-model-invocation: true")
        .file("home/src/garden/notes.md", "April");
    let (project, shell) = (sandbox.root.join("project"), |line: &str| {
        assert!(Command::new("sh").args(["-c", line]).current_dir(&sandbox.root).status().unwrap().success());
    });
    let skill = |files: &BTreeMap<String, String>| {
        files
            .iter()
            .filter(|(path, _)| path.starts_with(".agents/skills/"))
            .map(|(_, text)| text.clone())
            .collect::<Vec<_>>()
    };
    for line in
        ["add ../home/src/garden --host claude-code,codex,opencode", "update", "remove garden --force"]
    {
        if line == "update" {
            sandbox
                .edit(UPSTREAM, "April", "March")
                .file("home/src/garden/notes.md", "March")
                .edit(INSTALLED, "August", "July");
        }
        shell("rm -rf saved home/.local && cp -a project saved");
        let old = state(&project);
        sandbox.expect(0, line);
        let (new, mut interruptions) = (state(&project), 0);
        let faults = ["mkdir", "write", "symlink", "rename", "renameat2", "unlinkat", "unlink"]
            .map(|call| (call, "signal=KILL"));
        for (call, fault) in faults
            .into_iter()
            .chain(["mkdir", "write", "symlink", "rename"].map(|call| (call, "error=ENOSPC")))
        {
            for number in 1.. {
                shell("rm -rf project home/.local && cp -a saved project");
                let mut traced = Command::new("strace");
                traced.args([
                    "-f",
                    "-o",
                    "../trace",
                    "-e",
                    &format!("trace={call}"),
                    "-e",
                    &format!("inject={call}:{fault}:when={number}"),
                    env!("CARGO_BIN_EXE_jeito"),
                ]);
                traced
                    .args(line.split(' '))
                    .current_dir(&project)
                    .env("HOME", sandbox.root.join("home"))
                    .env("TMPDIR", &sandbox.root)
                    .env("RAYON_NUM_THREADS", "1");
                traced.output().expect("strace is installed");
                if !sandbox.has("trace", "INJECTED") && !sandbox.has("trace", "SIGKILL") {
                    break;
                }
                let moment = format!("{line}: {fault} at {call} {number}");
                assert!([skill(&old), skill(&new)].contains(&skill(&state(&project))), "{moment}");
                sandbox.line("sync --check");
                assert!([&old, &new].contains(&&state(&project)), "{moment}: {:#?}", state(&project));
                interruptions += 1;
            }
        }
        assert!(interruptions > 20 && old != new, "{line}: {interruptions}");
        std::io::stderr().write_all(format!("{line}: {interruptions} interruptions\n").as_bytes()).unwrap();
        shell("rm -rf project home/.local && cp -a saved project");
        sandbox.expect(0, line);
    }
}
