//! A skill that is closed to the model reaches it in no way.

use std::os::unix::fs::symlink;

use serde_json::json;

use super::wire::Pipes;
use super::{SKILLS, USER_ONLY};
use crate::sandbox::Sandbox;

/// Everything that a model can get without knowing the name.
fn browse(client: &mut Pipes) -> String {
    let lists = ["tools/list", "skills/list", "resources/list"]
        .map(|method| client.ask(method, json!({})).to_string());
    let search = client.call("search_skills", &json!({ "query": "rocket things" })).unwrap();
    format!("{lists:?} {search} {:?}", client.load("rocked"))
}

/// The answers to each way of asking for a skill, with its name masked.
fn demand(client: &mut Pipes, name: &str) -> String {
    let by_uri = [
        ("skills/get", "/SKILL.md"),
        ("resources/read", "/SKILL.md"),
        ("resources/read", "/notes.md"),
        ("resources/directory/read", ""),
    ];
    let by_uri =
        by_uri.map(|(method, path)| client.ask(method, json!({ "uri": format!("skill://{name}{path}") })));
    format!("{by_uri:?} {:?} {:?}", client.load(name), client.read(name, "notes.md")).replace(name, "NAME")
}

#[test]
fn a_skill_is_gone_in_the_moment_after_an_edit_closes_it() {
    let settings = |sandbox: &Sandbox, text| _ = sandbox.file("project/.claude/settings.json", text);
    let edits: [&dyn Fn(&Sandbox); 5] = [
        &|sandbox| _ = sandbox.named("rocket", USER_ONLY, "Lift off."),
        &|sandbox| _ = sandbox.named("rocket", "disable_model_invocation: yes\nnote: not: yaml", "Lift off."),
        &|sandbox| settings(sandbox, r#"{"skillOverrides": {"rocket": "user-invocable-only"}}"#),
        &|sandbox| settings(sandbox, r#"{"permissions": {"ask": ["Skill(rocket)"]}}"#),
        &|sandbox| settings(sandbox, r#"{"skillOverrides": {"rocket": "#),
    ];
    for edit in edits {
        let sandbox = Sandbox::new();
        sandbox.named("rocket", "", "Lift off.").bundled("rocket/notes.md", "Fuel.").named("open", "", "");
        let mut client = sandbox.serve(&[]);
        assert!(browse(&mut client).contains("rocket") && demand(&mut client, "rocket").contains("Fuel."));
        edit(&sandbox);
        let (browsed, demanded) = (browse(&mut client), demand(&mut client, "rocket"));
        assert!(!browsed.contains("rocket"), "{browsed}");
        assert_eq!(demanded, demand(&mut client, "absent"));
        assert!(client.prompt("rocket", &json!({})).contains("Lift off."));
    }
}

#[test]
fn a_closed_skill_is_no_file_of_another() {
    let sandbox = Sandbox::new();
    sandbox
        .named("outer", "", "")
        .bundled("outer/open.md", "Open.")
        .bundled("outer/deep/rocket/notes.md", "Fuel.");
    sandbox
        .bundled("outer/deep/rocket/skill.md", "---\ndescription: D.\n---\n")
        .bundled("outer/rocket.md", "Command.");
    let outer = sandbox.root.join(SKILLS).join("outer");
    symlink(outer.join("deep/rocket/notes.md"), outer.join("rocket-link")).unwrap();
    std::fs::create_dir(sandbox.root.join("project/.claude/commands")).unwrap();
    symlink(outer.join("rocket.md"), sandbox.root.join("project/.claude/commands/go.md")).unwrap();
    let mut client = sandbox.serve(&[]);
    let paths = ["deep/rocket/skill.md", "deep/rocket/notes.md", "rocket-link", "rocket.md"];
    assert!(paths.iter().all(|path| client.read("outer", path).is_ok()));
    let closed = format!("---\ndescription: D.\n{USER_ONLY}\n---\n");
    sandbox.bundled("outer/deep/rocket/skill.md", &closed).bundled("outer/rocket.md", &closed);
    for path in paths {
        assert!(client.read("outer", path).unwrap_err().ends_with("it has open.md"));
        assert!(
            client.ask("resources/read", json!({ "uri": format!("skill://outer/{path}") }))["error"]
                .is_object()
        );
    }
    let folder = client.result("resources/directory/read", json!({ "uri": "skill://outer" }));
    let seen = format!("{} {folder} {}", browse(&mut client), client.load("outer").unwrap());
    assert!(seen.contains("open.md") && !seen.contains("rocket") && !seen.contains("deep"), "{seen}");
}

#[test]
fn a_script_cannot_read_a_closed_skill() {
    let sandbox = Sandbox::new();
    sandbox.named("show", "", "").bundled("show/show.sh", "cat \"$@\"").named(
        "rocket",
        USER_ONLY,
        "Lift off.",
    );
    sandbox
        .bundled("show/inner/SKILL.md", format!("---\n{USER_ONLY}\n---\nLift off."))
        .file("project/open.txt", "Open.");
    let files = ["open.txt", ".claude/skills/rocket/SKILL.md", ".claude/skills/show/inner/SKILL.md"];
    let call = json!({ "skill": "show", "script": "show.sh", "args": files });
    let (Ok(output) | Err(output)) =
        sandbox.serve(&["--allow-scripts", "--trust"]).call("run_skill_script", &call);
    assert!(output.contains("Open.") && !output.contains("Lift off."), "{output}");
}
