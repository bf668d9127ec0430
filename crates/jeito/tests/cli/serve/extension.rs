//! The Skills extension and resources.

use std::os::unix::fs::symlink;
use std::time::{Duration, Instant};

use jeito_core::digest;
use serde_json::json;

use super::{SKILLS, column};
use crate::sandbox::Sandbox;

#[test]
fn an_entry_has_the_header_as_written_and_the_digest_of_each_file() {
    let sandbox = Sandbox::new();
    sandbox.named("pdf", "version: 2\nmetadata: {tags: [a, 1.5]}", "Body.\r\n");
    sandbox.bundled("pdf/a b/ç#.md", "text").bundled("pdf/data.bin", [0, 255]);
    let mut client = sandbox.serve(&[]);
    let entry = client.result("skills/list", json!({}))["skills"][0].take();
    let header = json!({ "name": "pdf", "description": "Does pdf things.", "version": 2, "metadata": { "tags": ["a", 1.5] } });
    assert_eq!(entry["frontmatter"], header);
    let source = sandbox.read(&format!("{SKILLS}/pdf/SKILL.md")).unwrap();
    let files = [
        ("skill://pdf/SKILL.md", source.as_bytes(), "text", source.as_str()),
        ("skill://pdf/a%20b/%C3%A7%23.md", b"text", "text", "text"),
        ("skill://pdf/data.bin", &[0, 255], "blob", "AP8="),
    ];
    assert_eq!(
        entry["resources"],
        json!(
            files.map(|(uri, bytes, ..)| json!({ "uri": uri, "digest": digest(bytes), "size": bytes.len() }))
        )
    );
    for (uri, bytes, form, sent) in files {
        let read = client.result("resources/read", json!({ "uri": uri }))["contents"][0].take();
        assert_eq!((&read[form], &read["_meta"]["dev.jeito/digest"]), (&json!(sent), &json!(digest(bytes))));
    }
    assert_eq!(client.result("skills/get", json!({ "uri": "skill://pdf/SKILL.md" }))["skill"], entry);
    let children =
        client.result("resources/directory/read", json!({ "uri": "skill://pdf" }))["resources"].take();
    assert_eq!(column(&children, "name"), ["pdf", "a b", "data.bin"]);
    assert_eq!(children[1]["mimeType"], "inode/directory");
}

#[test]
fn what_the_extension_cannot_carry_is_logged_and_loads_by_tool() {
    let sandbox = Sandbox::new();
    sandbox.named("good", "", "Body.").skill("nameless", "", "Body.").named("Upper", "", "Body.");
    sandbox
        .named("lenient", "when_to_use: Use when: asked", "Body.")
        .named("endless", "size: .inf", "Body.")
        .named("many", "", "Body.");
    (0..512).for_each(|number| _ = sandbox.bundled(&format!("many/{number}"), ""));
    sandbox.bundled("broken\u{1b}[2J/SKILL.md", "---\ndisable-model-invocation: [\n---\n");
    let mut client = sandbox.serve(&[]);
    assert_eq!(client.listed("skills", "uri"), ["skill://good/SKILL.md"]);
    let causes = [
        ("nameless", "missing-name"),
        ("Upper", "invalid-name"),
        ("lenient", "invalid-yaml"),
        ("endless", "invalid-value"),
        ("many", "bundle-limit"),
    ];
    for (name, rule) in causes {
        assert!(client.load(name).unwrap().contains("Body."));
        let error =
            client.ask("skills/get", json!({ "uri": format!("skill://{name}/SKILL.md") }))["error"].take();
        assert_eq!((&error["code"], &error["data"]["rule"]), (&json!(-32602), &json!(rule)));
        sandbox.await_log(name, rule);
    }
    sandbox.await_log("broken", "not served");
    assert!(!sandbox.read("log").unwrap().contains('\u{1b}'));
}

#[test]
fn twins_and_renamed_skills_each_have_an_address() {
    let sandbox = Sandbox::new();
    for (folder, name) in [("a/pdf", "pdf"), ("b/pdf", "pdf"), ("folder", "other")] {
        sandbox.file(
            &format!("project/lib/{folder}/SKILL.md"),
            format!("---\nname: {name}\ndescription: D.\n---\nIn {folder}."),
        );
    }
    let mut client = sandbox.serve(&["--skills", "lib"]);
    let uris = client.listed("skills", "uri");
    assert_eq!(uris.len(), 3);
    for (uri, (name, body)) in
        uris.iter().zip([("pdf", "In a/pdf."), ("pdf", "In b/pdf."), ("other", "In folder.")])
    {
        assert!(uri.ends_with(&format!("/{name}/SKILL.md")), "{uri}");
        assert!(client.result("resources/read", json!({ "uri": uri })).to_string().contains(body));
    }
    assert!(client.load("pdf").unwrap_err().contains("./a/pdf, ./b/pdf"));
    assert!(client.load("./b/pdf").unwrap().contains("In b/pdf."));
    assert!(client.prompt("./a/pdf", &json!({})).contains("In a/pdf."));
}

#[test]
fn nothing_outside_a_skill_is_read() {
    let sandbox = Sandbox::new();
    sandbox
        .named("pdf", "", "")
        .bundled("pdf/.env", "SECRET")
        .bundled("pdf/key.pem", "SECRET")
        .bundled("pdf/.git/config", "SECRET");
    sandbox
        .bundled("outside", "SECRET")
        .file("project/.claude/settings.json", r#"{"permissions": {"deny": ["Read(*.pem)"]}}"#);
    let outside = sandbox.root.join(SKILLS).join("outside");
    symlink(&outside, sandbox.root.join(SKILLS).join("pdf/link")).unwrap();
    let mut client = sandbox.serve(&[]);
    for path in [
        "../outside",
        "%2E%2E/outside",
        "..%2Foutside",
        outside.to_str().unwrap(),
        "link",
        ".env",
        "key.pem",
        ".git/config",
    ] {
        assert!(client.read("pdf", path).is_err(), "{path}");
        assert_eq!(
            client.ask("resources/read", json!({ "uri": format!("skill://pdf/{path}") }))["error"]["code"],
            -32602
        );
    }
    assert_eq!(
        column(&client.result("skills/list", json!({}))["skills"][0]["resources"], "uri"),
        ["skill://pdf/SKILL.md"]
    );
}

#[test]
fn a_cursor_survives_edits_and_works_on_a_replica() {
    let sandbox = Sandbox::new();
    (100..230).for_each(|number| _ = sandbox.named(&format!("s{number}"), "", ""));
    let first = sandbox.serve(&[]).result("skills/list", json!({}));
    assert_eq!(column(&first["skills"], "uri").last().unwrap(), "skill://s199/SKILL.md");
    for gone in ["s100", "s199"] {
        std::fs::remove_dir_all(sandbox.root.join(SKILLS).join(gone)).unwrap();
    }
    let mut replica = sandbox.serve(&[]);
    let second = replica.result("skills/list", json!({ "cursor": first["nextCursor"] }));
    assert_eq!(
        column(&second["skills"], "uri"),
        (200..230).map(|number| format!("skill://s{number}/SKILL.md")).collect::<Vec<_>>()
    );
    assert!(second["nextCursor"].is_null());
    assert_eq!(replica.ask("skills/list", json!({ "cursor": "made up" }))["error"]["code"], -32602);
}

#[test]
fn a_list_does_not_wait_for_an_empty_bundled_file_to_be_filled() {
    let sandbox = Sandbox::new();
    let mut client = sandbox.named("pdf", "", "").serve(&[]);
    let mut time = || {
        sandbox.bundled("pdf/__init__.py", "");
        let start = Instant::now();
        assert_eq!(client.result("skills/list", json!({}))["skills"][0]["resources"][1]["size"], 0);
        start.elapsed()
    };
    assert!((0..3).any(|_| time() < Duration::from_millis(500)));
}
