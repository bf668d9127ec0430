//! `jeito hook`: a `UserPromptSubmit` hook that gives the model the descriptions which its catalog lost.

use std::fs::File;
use std::io::{self, IsTerminal, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use jeito_core::{Host, Library, Rule};
use jeito_route::{Predictor, Verdict};
use serde::Deserialize;

use crate::context::Context;
use crate::failure::Failure;
use crate::output::Output;

const MOST_SKILLS: usize = 3;
const INSTALLATION: &str = r#"add to .claude/settings.json: "hooks": {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": "jeito hook"}]}]}"#;

#[derive(Deserialize)]
struct Input {
    prompt: String,
    cwd: Option<PathBuf>,
    transcript_path: Option<PathBuf>,
}

pub(crate) fn run(context: &Context, output: &mut Output) -> Result<(), Failure> {
    if io::stdin().is_terminal() {
        return Err(Failure::unusable("`hook` is for Claude Code to call", INSTALLATION));
    }
    let input: Input = serde_json::from_reader(io::BufReader::new(io::stdin())).map_err(|error| {
        Failure::unusable(format!("the input is not a `UserPromptSubmit` event: {error}"), INSTALLATION)
    })?;
    // The user has already chosen a skill.
    if input.prompt.trim_start().starts_with('/') {
        return Ok(());
    }
    let mut environment = context.environment.clone();
    // The session's skills are those of the folder in which it began, wherever it has moved since.
    let start = environment.variables.get("CLAUDE_PROJECT_DIR").map(PathBuf::from).or(input.cwd);
    if let Some(dir) = start.filter(|_| !context.has_own_directory).and_then(|dir| dir.canonicalize().ok()) {
        environment.working_dir = dir;
    }
    environment.model = environment.model.or_else(|| last_model(&input.transcript_path?));
    let library: &Library =
        Box::leak(Box::new(Library::discover(context.host_or(Host::ClaudeCode), &environment)));
    let catalog = library.catalog();
    let is_dropped =
        |at: usize| catalog.entries[at].reason.as_ref().is_some_and(|reason| reason.rule == Rule::OverBudget);
    if !(0..catalog.entries.len()).any(is_dropped) {
        return Ok(());
    }
    let best = Predictor::uncut(library).best(&input.prompt, MOST_SKILLS);
    let fitting =
        best.iter().filter(|(at, prediction)| prediction.verdict == Verdict::Fires && is_dropped(*at));
    // The host wraps this text in tags of its own.
    let entries: Vec<String> =
        fitting.map(|(at, _)| library.skills()[*at].entry().replace('<', "&lt;")).collect();
    if !entries.is_empty() {
        let opening = "The list of skills had no room for these descriptions. If one fits the request, load that skill with the Skill tool.";
        writeln!(output.stdout, "{opening}\n{}", entries.join("\n"))?;
    }
    Ok(())
}

/// The model of the session's last reply, which sets its budget. The event itself names none.
fn last_model(transcript: &Path) -> Option<String> {
    const TAIL: u64 = 256 << 10;
    let length = transcript.metadata().ok().filter(std::fs::Metadata::is_file)?.len();
    let (mut file, mut tail) = (File::open(transcript).ok()?, Vec::new());
    file.seek(SeekFrom::Start(length.saturating_sub(TAIL))).ok()?;
    file.take(TAIL).read_to_end(&mut tail).ok()?;
    tail.rsplit(|&byte| byte == b'\n').find_map(|line| {
        let record: serde_json::Value = serde_json::from_slice(line).ok()?;
        // The host's own notices are replies of the model `<synthetic>`.
        record["message"]["model"].as_str().filter(|model| !model.starts_with('<')).map(str::to_owned)
    })
}
