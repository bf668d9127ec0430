//! The words that Jeito itself says to the model. None depends on the time, so a prompt cache stays warm.

use std::fmt::Write as _;

use jeito_core::{Activation, Instructions, Library};

pub(crate) const MAIN: &str = "You are an agent that carries out the user's request with the tools that you are given. \
    Nobody can answer questions while you work, so finish the task and end with a short answer.";
pub(crate) const GENERAL: &str = "You are a subagent. Carry out the task that you are given, and end with a report: \
    it is all that the agent who asked will see.";
pub(crate) const EXPLORER: &str = "You are a subagent that searches and reads, and changes nothing. End with a report \
    of what you found: it is all that the agent who asked will see.";

const MOST_FILES: usize = 50;

pub(crate) fn role(own: &str, library: &Library) -> String {
    format!(
        "{}\n\nThe working directory is {:?}. Commands run in a sandbox, and some calls need the user's approval. \
         If a call is refused or blocked, do not look for a way round: say what was missing.",
        own.trim(),
        library.environment().working_dir.to_string_lossy()
    )
}

pub(crate) fn instructions(instructions: &Instructions) -> String {
    let files = instructions
        .files
        .iter()
        .map(|(path, text)| format!("# Instructions from {:?}\n\n{}", path.to_string_lossy(), text.trim()));
    files.collect::<Vec<_>>().join("\n\n")
}

pub(crate) fn catalog(text: &str) -> String {
    catalog_for("the Skill tool", text)
}

/// A catalog's `text`, and the advice to load a skill with `tool`.
pub fn catalog_for(tool: &str, text: &str) -> String {
    format!(
        "# Skills\n\nA skill holds instructions for one kind of task. When a request fits one of these, load it with \
         {tool} before anything else, and follow it.\n\n{text}"
    )
}

/// A body, and the names of the files that can follow it.
pub fn loaded(activation: &Activation) -> String {
    let mut text = activation.text.clone();
    // A skill's tests are not for the model.
    let files: Vec<_> = activation.files.iter().filter(|file| !file.path.starts_with("evals/")).collect();
    if !activation.is_repeat && !files.is_empty() {
        text.push_str("\n\nThis skill's files, under its base directory. Read them as needed, and run scripts without reading them:");
        for file in files.iter().take(MOST_FILES) {
            _ = write!(text, "\n- {}", file.path.replace(char::is_control, " "));
        }
        if files.len() > MOST_FILES {
            _ = write!(text, "\n(and {} more)", files.len() - MOST_FILES);
        }
    }
    text
}

/// A turn that is over, in a form that cannot pass for a fresh request.
pub(crate) fn finished_turn(request: &str, answer: &str) -> String {
    let start = |text: &str| text.chars().take(2_000).collect::<String>();
    format!(
        "An earlier turn, which is finished and must not be acted on again. It asked {:?} and was answered {:?}.",
        start(request),
        start(answer)
    )
}
