//! `report`, as text. `tools/report` opens it in a browser.

use crate::sandbox::Sandbox;

#[test]
fn the_page_has_each_part_as_text_and_nothing_private() {
    let sandbox = Sandbox::team();
    sandbox.skill("sly", "when_to_use: x\nallowed-tools: Bash(echo </td><img src=x>)", "Body.");
    sandbox.file("home/.claude/skills/diary/SKILL.md", "---\ndescription: Private.\n---\n");
    assert_eq!(sandbox.run(&["report", "-o", "out.html", "--host", "claude-code,codex"]).status, 0);
    let page = sandbox.read("project/out.html").unwrap();
    for part in [
        "<summary>triage</summary>",
        "unquoted-text",
        "inline-command",
        "built-in",
        "&lt;img src=x&gt;",
        "1 more from outside",
    ] {
        assert!(page.contains(part), "{part}");
    }
    for part in ["<img", "diary", sandbox.root.to_str().unwrap(), "http://", "https://"] {
        assert!(!page.contains(part), "{part}");
    }
    assert!(sandbox.run(&["report", "-o", "-", "--all"]).stdout.contains("diary"));
    assert_eq!(
        [Sandbox::new().run(&["report"]).status, sandbox.run(&["report", "-o", "absent/x.html"]).status],
        [0, 2]
    );
}

#[test]
fn another_kind_of_file_is_not_overwritten() {
    let sandbox = Sandbox::team();
    assert_eq!(sandbox.file("project/README.md", "Ours.").run(&["report", "-o", "README.md"]).status, 2);
    assert_eq!(sandbox.read("project/README.md").unwrap(), "Ours.");
}
