//! What people do to a `SKILL.md`: the slips of typing, of editors and of other platforms.

use base64::Engine;
use fastrand::Rng;
use serde_json::{Value, json};

const EXTRA_LINES: [&str; 26] = [
    "disable-model-invocation: true",
    "disable-model-invocation: yes # only by hand",
    "disable_model_invocation: true",
    "user-invocable: false",
    "user-invocable:",
    "argument-hint: [from] [to]",
    "argument-hint: [file]",
    "arguments: [first, second]",
    "when_to_use: When: the user asks",
    "when_to_use: >\n  After a failed build,\n  or before a release.",
    "when-to-use: Often",
    "paths: src/**/*.ts",
    "paths: *.py",
    "allowed-tools: Bash (git:*)",
    "tags:\n\t- one\n\t- two",
    "tags: [a, b",
    "version: 1.0.0 # bump me",
    "author: @someone",
    "note2: see: below",
    "# --- advanced ---",
    "stray words",
    " license: MIT",
    "description: A second one",
    "model: haiku",
    "effort: High",
    "metadata:\n  source: see: the wiki",
];

const DESCRIPTION_STARTS: [&str; 8] =
    ["Use when: ", "[beta] ", "**New** ", "\"Quoted\" ", "`cli` ", "🚀 ", "Fixes #12 and ", "A --- B "];

const DESCRIPTION_ENDS: [&str; 9] = [
    " Triggers: this, that",
    " Use for:",
    " # todo",
    " <b>&</b>",
    "\n  Use when: asked",
    "\n  and a second line",
    " \u{200b}\u{1b}[31m⚠️ 👩🏽‍💻",
    " Não use em produção — 日本語の説明。",
    " C:\\Users\\me",
];

const BODY_ENDS: [&str; 6] = [
    "\nWork on $ARGUMENTS.\n",
    "\nFrom $0 to $1, at $1.50 or R$2 each; see $first and \\$1.\n",
    "\n```sh\nawk '{print $1}' | awk '{ n += $2 }'\n```\n",
    "\nRun ${CLAUDE_SKILL_DIR}/go.sh in ${CLAUDE_PROJECT_DIR} at ${CLAUDE_EFFORT}.\n",
    "\nToday: !`echo now`\n",
    "\nThe last word is $ARGUMENTS[2]",
];

pub(crate) fn pick<'a>(rng: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[rng.usize(..choices.len())]
}

/// `text` with one to three slips, as the content of a case's file.
pub(crate) fn damaged(rng: &mut Rng, text: &str) -> Value {
    let text = (0..rng.usize(1..=3)).fold(text.to_owned(), |text, _| typed(rng, &text));
    let bytes = |bytes: Vec<u8>| json!({ "base64": base64::engine::general_purpose::STANDARD.encode(bytes) });
    match rng.usize(..20) {
        0..4 => text.replace("\r\n", "\n").replace('\n', "\r\n").into(),
        4 | 5 => format!("\u{feff}{text}").into(),
        6 => bytes(format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()),
        7 => bytes(text.chars().map(|character| u8::try_from(character).unwrap_or(0x97)).collect()),
        _ => text.into(),
    }
}

fn typed(rng: &mut Rng, text: &str) -> String {
    let description = text.lines().find(|line| line.starts_with("description:")).unwrap_or("description:");
    let value = description["description:".len()..].trim();
    let described = |value: String| text.replacen(description, &format!("description: {value}"), 1);
    match rng.usize(..16) {
        0 => format!("{}{text}", pick(rng, &["\n", " ", "# Title\n\n", "<!-- generated -->\n", "```yaml\n"])),
        1 => text.replacen("\n---", pick(rng, &["", "\n--", "\n----", "\n ---", "\n...", "\n--- "]), 1),
        2 => text.replacen(
            "description:",
            pick(rng, &["Description:", "description :", "desc:", "\tdescription:"]),
            1,
        ),
        3 => described(value.trim_matches(['"', '\'']).to_owned()),
        4 => described(format!("{0}{value}{0}", pick(rng, &["\"", "'"]))),
        5 => described(format!("{}{value}", pick(rng, &[">\n  ", "|-\n  ", "\n  ", ">\n", "> "]))),
        6 => described(value.repeat(rng.usize(2..12))),
        7 => described(format!("{}{value}", pick(rng, &DESCRIPTION_STARTS))),
        8 | 9 => described(format!("{value}{}", pick(rng, &DESCRIPTION_ENDS))),
        10..14 => text.replacen("\n---", &format!("\n{}\n---", pick(rng, &EXTRA_LINES)), 1),
        _ => format!("{text}{}", pick(rng, &BODY_ENDS)),
    }
}
