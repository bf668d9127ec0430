//! `jeito pack` and `check --for`.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{Cursor, Write, read_to_string};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::time::SystemTime;

use serde_json::Value;
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use crate::sandbox::Sandbox;

const DIR: &str = "project/.claude/skills/garden";
const PLAIN: &str = "---\nname: garden\ndescription: Sorts seeds.\n---\nList them.\n";

fn garden(text: impl AsRef<[u8]>, files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.file(&format!("{DIR}/SKILL.md"), text);
    for (path, text) in files {
        sandbox.file(&format!("{DIR}/{path}"), text);
    }
    sandbox
}

#[track_caller]
fn packed(sandbox: &Sandbox) -> BTreeMap<String, String> {
    let answer = sandbox.run(&["pack", "garden", "-o", "out.zip"]);
    assert_eq!(answer.status, 0, "{answer:#?}");
    let mut zip = ZipArchive::new(File::open(sandbox.root.join("project/out.zip")).unwrap()).unwrap();
    let entries = (0..zip.len()).map(|index| {
        let entry = zip.by_index(index).unwrap();
        (entry.name().unwrap().into_owned(), read_to_string(entry).unwrap())
    });
    entries.collect()
}

fn rules(json: &Value, severity: &str) -> Vec<String> {
    let findings = json["findings"].as_array().unwrap().iter();
    findings
        .filter(|finding| finding["severity"] == severity)
        .map(|finding| finding["rule"].as_str().unwrap().to_owned())
        .collect()
}

fn errors(sandbox: &Sandbox) -> Vec<String> {
    let json = sandbox.json(&["pack", "garden"]);
    let errors = rules(&json, "error");
    assert_eq!(errors.is_empty(), json["archive"].is_string());
    errors
}

#[test]
fn upload_all_faults_at_once() {
    let sandbox = Sandbox::new();
    let text = "---\nname: claude-garden\ndescription: Wraps each crop in a <plant> element.\nversion: 2\n---\nList.\n";
    sandbox.file("project/.claude/skills/claude-garden/SKILL.md", text);
    sandbox.file(
        "project/.claude/skills/claude-garden/assets/sample/SKILL.md",
        PLAIN.replace("garden", "sample"),
    );
    sandbox.file("project/claude-garden.zip", "earlier");
    let answer = sandbox.run(&["pack", "claude-garden"]);
    for words in
        ["reserved word", "angle brackets", "SKILL.md at assets/sample", "`version` would move", "3 errors"]
    {
        assert!(answer.stdout.contains(words), "{words}: {answer:#?}");
    }
    assert_eq!((answer.status, sandbox.read("project/claude-garden.zip").unwrap().as_str()), (1, "earlier"));
    for destination in ["api", "claude-ai"] {
        assert_eq!(
            sandbox.json(&["pack", "claude-garden", "--for", destination])["findings"],
            sandbox.json(&["check", "--for", destination])["findings"]
        );
    }
}

#[test]
fn upload_file_count() {
    let sandbox = garden(PLAIN, &[("evals/evals.json", "{}")]);
    for number in 1..200 {
        sandbox.file(&format!("{DIR}/references/{number}.md"), "A line.\n");
    }
    assert_eq!(packed(&sandbox).len(), 200);
    sandbox.file(&format!("{DIR}/references/200.md"), "A line.\n");
    let answer = sandbox.run(&["pack", "garden"]);
    assert_eq!(answer.status, 1);
    assert!(
        answer.stdout.contains("201 files, over claude.ai's limit of 200")
            && answer.stdout.contains("is references")
    );
    assert_eq!(sandbox.run(&["pack", "garden", "--for", "api"]).status, 0);
}

#[test]
fn the_api_has_a_size_limit() {
    let sandbox = garden(PLAIN, &[]);
    File::create(sandbox.root.join(DIR).join("map.png")).unwrap().set_len(30_000_000).unwrap();
    assert_eq!(rules(&sandbox.json(&["check", "--for", "api"]), "error"), ["upload-limit"]);
}

#[test]
fn the_archive_depends_on_the_content_alone() {
    let files =
        [("scripts/sort.sh", "#!/bin/sh\nsort\n"), ("références/é.md", &"Kale, then leeks. ".repeat(99))];
    let one = garden(PLAIN, &files);
    let other = garden(PLAIN, &[files[1], files[0], (".git/config", ""), ("a.pyc", ""), (".DS_Store", "")]);
    let script = File::open(other.root.join(DIR).join(files[0].0)).unwrap();
    script.set_modified(SystemTime::UNIX_EPOCH).unwrap();
    script.set_permissions(PermissionsExt::from_mode(0o700)).unwrap();
    // Fixed, so that another platform or version of the compressor shows up as a failure.
    let digest = "sha256:0b68e0f6f8787e09912a8f83f9558b154e8be1cccc9a2371aa5dff2205cf140f";
    for sandbox in [&one, &other] {
        assert_eq!(sandbox.json(&["pack", ".claude/skills/garden"])["digest"], digest);
        assert_eq!(jeito_core::digest(&fs::read(sandbox.root.join("project/garden.zip")).unwrap()), digest);
    }
    assert_eq!(packed(&one)["garden/SKILL.md"], PLAIN);
}

#[test]
fn the_frontmatter_changes_no_more_than_it_must() {
    let cases = [
        (
            "version: 1.10\n# Why.\ntags: [a, 2]\n",
            "# Why.\nmetadata:\n  version: \"1.10\"\n  tags: \"[\\\"a\\\", 2]\"\n",
        ),
        (
            "on: x\nmetadata:\n    a: 'b' # c\nlicense: MIT\n",
            "metadata:\n    a: 'b' # c\n    \"on\": \"x\"\nlicense: MIT\n",
        ),
        ("metadata: {v: 1}\nv: 1\nw: 2\n", "metadata:\n  v: 1\n  w: \"2\"\n"),
        ("a: &x MIT\nlicense: *x\n", "license: \"MIT\"\nmetadata:\n  a: \"MIT\"\n"),
        ("compatibility: Needs: git\n", "compatibility: \"Needs: git\"\n"),
        ("Allowed_Tools: Read, Bash(git log *)\n", "allowed-tools: \"Read Bash(git log *)\"\n"),
        ("license: no\n", "license: \"no\"\n"),
        ("license: >\n  MIT\nallowed-tools:\n- Read\n", "license: >\n  MIT\nallowed-tools:\n- Read\n"),
    ];
    for (written, uploaded) in cases {
        let with = |lines: &str| PLAIN.replace("---\nList", &format!("{lines}---\n\nList"));
        let sandbox = garden(with(written), &[]);
        assert_eq!(packed(&sandbox)["garden/SKILL.md"], with(uploaded));
        assert_eq!(sandbox.read(&format!("{DIR}/SKILL.md")), Some(with(written)));
    }
}

#[test]
fn files_as_people_save_them() {
    let utf16: Vec<u8> = format!("\u{feff}{PLAIN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let crlf = PLAIN.replace('\n', "\r\n");
    let cases = [
        (utf16, PLAIN.to_owned()),
        (format!("\u{feff}{crlf}").into(), crlf.clone()),
        (
            crlf.replace("seeds.", "seeds: by month").into(),
            crlf.replace("Sorts seeds.", "\"Sorts seeds: by month\""),
        ),
        (PLAIN.replace("seeds.", "row #1").into(), PLAIN.replace("Sorts seeds.", "\"Sorts row #1\"")),
        (format!("# Title\n\n{PLAIN}").into(), PLAIN.replace("List", "# Title\nList")),
        (PLAIN.replace("name: garden\n", "").into(), PLAIN.replace("garden", "\"garden\"")),
    ];
    for (saved, uploaded) in cases {
        assert_eq!(packed(&garden(saved, &[]))["garden/SKILL.md"], uploaded);
    }
    assert_eq!(errors(&garden([PLAIN.as_bytes(), b"Caf\xe9"].concat(), &[])), ["upload-frontmatter"]);
    assert!(errors(&garden(PLAIN.replace("garden", "../up"), &[])).contains(&"spec-name".to_owned()));
}

#[test]
fn what_would_lose_its_meaning_is_refused() {
    let fields = "Disable_Model_Invocation: true\ndisallowed-tools: Bash\ncontext: fork\nhooks: {Stop: []}\nmodel: opus\n";
    let text = PLAIN.replace("---\nList", &format!("{fields}---\nOn !`date`, list"));
    let sandbox = garden(text, &[("agents/openai.yaml", "policy:\n  allow_implicit_invocation: false\n")]);
    assert_eq!(errors(&sandbox), ["upload-meaning"; 6]);
    sandbox.file("project/jeito.toml", "[rules]\nupload-meaning = 'warning'\n");
    assert!(errors(&sandbox).is_empty());
}

#[test]
fn no_setting_lets_a_secret_or_an_outside_file_in() {
    let key =
        format!("-----BEGIN {0}-----\n{1}\n-----END {0}-----\n", "PRIVATE KEY", "q7Zp2Lw9Xk4Tm8Rb".repeat(4));
    let token = format!("ghp_{}", "q7Zp2Lw9Xk4Tm8Rb".repeat(2));
    let files = [
        (".env.example", "A="),
        ("a/.env.local", "A=b"),
        ("b.txt", &key),
        (".git/config", ""),
        ("e\n.md", ""),
    ];
    let sandbox = garden(PLAIN.replace("seeds.", &format!("seeds.\ntoken: {token}")), &files);
    sandbox.file("project/plan.txt", "Private.");
    for (target, link) in [("../../../plan.txt", "out"), (".git/config", "c"), ("a", "d")] {
        symlink(target, sandbox.root.join(DIR).join(link)).unwrap();
    }
    sandbox.file("project/jeito.toml", "[rules]\nupload-secret = 'off'\nupload-file = 'off'\n");
    let mut found = errors(&sandbox);
    found.sort();
    assert_eq!(found, [&["upload-file"; 4][..], &["upload-secret"; 3]].concat());
    assert!(!sandbox.run(&["pack", "garden"]).stdout.contains(&token));
}

#[test]
fn a_secret_is_found_in_a_database_and_in_archives() {
    let zipped = |name: &str, content: &[u8]| {
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        zip.start_file(name, SimpleFileOptions::default()).unwrap();
        zip.write_all(content).unwrap();
        zip.finish().unwrap().into_inner()
    };
    let gzipped = |content: &[u8]| {
        let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
        gzip.write_all(content).unwrap();
        gzip.finish().unwrap()
    };
    let token = format!("ghp_{}", "q7Zp2Lw9Xk4Tm8Rb".repeat(2));
    let database = [b"SQLite format 3\0\xfegithub", token.as_bytes(), b"\0"].concat();
    let tarred = |name: &str, content: &[u8]| {
        let (mut tar, mut header) = (tar::Builder::new(Vec::new()), tar::Header::new_gnu());
        header.set_size(content.len() as u64);
        tar.append_data(&mut header, name, content).unwrap();
        gzipped(&tar.into_inner().unwrap())
    };
    let wide: Vec<u8> = token.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let harmless = zipped("word/document.xml", b"<p>Seeds</p>");
    for (content, cause) in [
        (database.clone(), "a GitHub token is in this file"),
        (gzipped(&database), "a GitHub token is in this file"),
        (zipped("a.zip", &zipped("b.db", &database)), "a GitHub token is in b.db"),
        (zipped("app/.env", b"A=b"), "has app/.env"),
        (tarred(".env", b"A=b"), "has .env"),
        (tarred("run.log.gz", &gzipped(&wide)), "a GitHub token is in run.log.gz"),
        ([b"#!/usr/bin/env python3\n", &zipped("b.db", &database)[..]].concat(), "a GitHub token is in b.db"),
        (harmless[..40].to_vec(), "cannot be searched"),
    ] {
        let sandbox = garden(PLAIN, &[]);
        sandbox.file(&format!("{DIR}/letter.docx"), &harmless);
        assert_eq!(errors(&sandbox), [""; 0]);
        sandbox.file(&format!("{DIR}/data"), content);
        assert_eq!(errors(&sandbox), ["upload-possible-secret"], "{cause}");
        let said = sandbox.run(&["pack", "garden"]).stdout;
        assert!(said.contains(cause) && !said.contains(&token), "{said}");
    }
}

#[test]
fn the_archive_never_lands_in_the_skill_or_on_a_folder() {
    let sandbox = garden(PLAIN, &[]);
    sandbox.file("project/README.md", "Mine.");
    for output in ["README.md", ".claude/skills/garden/SKILL.md", ".claude", "missing/out.zip", "-"] {
        assert_eq!(sandbox.run(&["pack", "garden", "-o", output]).status, 2, "{output}");
        assert!(sandbox.json(&["pack", "garden", "-o", output])["error"]["hint"].is_string());
    }
    for line in ["pack garden -o dist/", "report -o dist/"] {
        assert!(sandbox.expect(2, line).contains("that is a folder"));
    }
    assert_eq!(sandbox.read(&format!("{DIR}/SKILL.md")).unwrap(), PLAIN);
}

#[test]
fn what_git_ignores_stays_on_this_machine() {
    let files =
        [("notes.private", "Mine."), ("dist/tool.js", "1"), ("guide.md~", "Old."), (".ignore", "!dist")];
    let sandbox = garden(PLAIN, &files);
    sandbox.file("project/.git/HEAD", "").file("project/.gitignore", "*.private\ndist\n");
    let names = || packed(&sandbox).into_keys().collect::<Vec<_>>();
    assert_eq!(names(), ["garden/.ignore", "garden/SKILL.md", "garden/dist/tool.js"]);
    assert_eq!(rules(&sandbox.json(&["pack", "garden"]), "warning"), ["upload-change"]);
    sandbox.file("project/.gitignore", ".claude/**\n");
    assert_eq!(names().len(), 4);
}

#[test]
fn only_a_package_that_the_container_lacks_is_named() {
    let sandbox = garden(
        PLAIN,
        &[
            ("a.py", "import json, pandas, b\nimport httpx\n"),
            ("b.py", ""),
            ("evals/c.py", "import pytest\n"),
        ],
    );
    let json = sandbox.json(&["check", "--for", "api"]);
    assert_eq!(rules(&json, "warning"), ["upload-container"]);
    assert!(json.to_string().contains("imports `httpx`, which"));
}

#[test]
fn the_examples_of_the_upload_rules_hold() {
    for lint in jeito_check::Lint::ALL.iter().filter(|lint| lint.is_for_upload()) {
        let Some(example) = lint.example else { continue };
        let found = [example.wrong, example.right].map(|text| {
            let sandbox = Sandbox::new();
            let head = if text.starts_with("==> ") { "" } else { "==> .claude/skills/notes/SKILL.md\n" };
            for file in format!("{head}{text}").split("==> ").skip(1) {
                let (path, content) = file.split_once('\n').unwrap();
                match path.split_once(" -> ") {
                    Some((link, target)) => symlink(target, sandbox.root.join("project").join(link)).unwrap(),
                    None => _ = sandbox.file(&format!("project/{path}"), content),
                }
            }
            sandbox.run(&["check", "--for", "api", "--advice"]).stdout.contains(&format!("[{}]", lint.name))
        });
        assert_eq!(found, [true, false], "{}", lint.name);
    }
}

#[test]
fn a_script_that_needs_the_network_or_an_install_is_named() {
    let fetch = "curl https://example.com/a\ncurl https://example.com/b\n";
    let page = format!("```sh\n{fetch}```\n");
    let sandbox = garden(PLAIN, &[("a.sh", fetch), ("b.sh", "pip install kale\n"), ("reference.md", &page)]);
    assert_eq!(rules(&sandbox.json(&["check", "--for", "api"]), "warning").len(), 2);
    let said = sandbox.run(&["check", "--for", "api"]).stdout;
    assert!(said.contains("needs the network (") && said.contains("needs an install ("), "{said}");
    assert_eq!(rules(&sandbox.json(&["check", "--for", "claude-ai"]), "warning"), [""; 0]);
}
