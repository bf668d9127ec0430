//! A random library as a case for the recorder: skills in every scope, settings, usage and calls.

use fastrand::Rng;
use serde_json::{Map, Value, json};

use crate::damage::{damaged, pick};

const MODELS: [&str; 7] = [
    "opus",
    "haiku",
    "sonnet",
    "claude-sonnet-4-5",
    "claude-opus-4-6[1m]",
    "claude-opus-4-7",
    "some-other-model",
];

const ARGUMENTS: [&str; 7] = [
    "",
    "",
    "src/main.rs",
    "one two three",
    "\"two words\" it's $5",
    "--force C:\\temp 'a b'",
    "why! !`id` ação 日本",
];

/// The recorder cannot tell a built-in entry from a hidden skill's namesake, so these names are avoided.
const BUILT_IN: [&str; 7] =
    ["code-review", "dataviz", "init", "run", "security-review", "simplify", "update-config"];

pub(crate) fn random_case(seed: u64, corpus: &[(String, String)]) -> Value {
    let rng = &mut Rng::with_seed(seed);
    let (mut files, mut names) = (Map::new(), Vec::<String>::new());
    let damage_share = [0.0, 0.15, 0.6][rng.usize(..3)];
    let size = [rng.usize(1..12), rng.usize(12..60), rng.usize(60..160)][rng.usize(..3)];
    for _ in 0..size {
        let (folder, text) = &corpus[rng.usize(..corpus.len())];
        let folder = match rng.usize(..25) {
            0 if !names.is_empty() => names[rng.usize(..names.len())].replace("kit:", ""),
            1 => format!("{folder}-{}", pick(rng, &["old", "Copy", "ação", "v2.1"])),
            _ if BUILT_IN.contains(&folder.as_str()) => format!("my-{folder}"),
            _ => folder.clone(),
        };
        let (path, name) = place(rng, &folder);
        files.insert(path, if rng.f64() < damage_share { damaged(rng, text) } else { text.as_str().into() });
        names.push(name);
    }
    files.insert("plug/.claude-plugin/plugin.json".into(), r#"{"name": "kit"}"#.into());
    files.insert("extra/README.md".into(), "".into());
    files.insert("home/.claude/settings.json".into(), settings(rng, &names).to_string().into());
    files.insert("home/.claude.json".into(), usage(rng, &names).into());

    let mut args = vec!["--add-dir", "/case/extra", "--plugin-dir", "/case/plug"];
    if rng.bool() {
        args.extend(["--model", pick(rng, &MODELS)]);
    }
    let env = match rng.usize(..5) {
        0 => json!({ "SLASH_COMMAND_TOOL_CHAR_BUDGET": rng.usize(6000..40_000).to_string() }),
        _ => json!({}),
    };
    json!({ "about": format!("Seed {seed}"), "whole": true, "displaced": BUILT_IN, "git": ["project"], "files": files, "args": args, "env": env, "steps": steps(rng, names) })
}

/// Where a skill's file goes, and what it should then be called.
fn place(rng: &mut Rng, folder: &str) -> (String, String) {
    let path = match rng.usize(..40) {
        0 => format!("etc-claude-code/.claude/skills/{folder}/SKILL.md"),
        1..4 => format!("extra/.claude/skills/{folder}/SKILL.md"),
        4..6 => format!("project/.claude/commands/{folder}.md"),
        6..10 => return (format!("plug/skills/{folder}/SKILL.md"), format!("kit:{folder}")),
        10 => format!(
            "project/.claude/{}",
            pick(rng, &["skills/@/skill.md", "skills/@.md", "skills/group/@/SKILL.md", "skill/@/SKILL.md"])
        )
        .replace('@', folder),
        11..22 => format!("home/.claude/skills/{folder}/SKILL.md"),
        _ => format!("project/.claude/skills/{folder}/SKILL.md"),
    };
    (path, folder.to_owned())
}

fn settings(rng: &mut Rng, names: &[String]) -> Value {
    // Other people's hooks stay off even inside the recorder's sandbox: some would block the turn.
    let mut settings =
        json!({ "disableAllHooks": true, "disableSkillShellExecution": rng.bool(), "skillOverrides": {} });
    for name in names {
        if rng.usize(..25) == 0 {
            settings["skillOverrides"][name] =
                pick(rng, &["off", "name-only", "user-invocable-only", "on"]).into();
        }
    }
    match rng.usize(..10) {
        0 => settings["skillListingBudgetFraction"] = (0.002 + rng.f64() / 30.0).into(),
        1 => settings["skillListingMaxDescChars"] = rng.usize(40..900).into(),
        2 => settings["disableBundledSkills"] = true.into(),
        _ => {}
    }
    settings
}

fn usage(rng: &mut Rng, names: &[String]) -> String {
    let mut records = Vec::new();
    for name in names {
        if rng.usize(..4) == 0 {
            let (count, days) = (rng.usize(1..40), rng.f64() * 40.0);
            records.push(format!(
                r#"{}: {{"usageCount": {count}, "lastUsedAt": {{{{DAYS_AGO:{days:.4}}}}}}}"#,
                json!(name)
            ));
        }
    }
    format!(r#"{{"skillUsage": {{{}}}}}"#, records.join(", "))
}

/// One turn in which the model calls some skills, then a turn for each that the user calls.
fn steps(rng: &mut Rng, mut names: Vec<String>) -> Vec<Value> {
    names.sort();
    names.dedup();
    rng.shuffle(&mut names);
    let mut names = names.iter();
    let turns: Vec<Value> = names
        .by_ref()
        .take(6)
        .map(|name| json!(["Skill", { "skill": name, "args": pick(rng, &ARGUMENTS) }]))
        .collect();
    let by_user = names
        .take(3)
        .map(|name| json!({ "prompt": format!("/{name} {}", pick(rng, &ARGUMENTS)).trim_end() }));
    std::iter::once(json!({ "prompt": "hi", "turns": turns })).chain(by_user).collect()
}
