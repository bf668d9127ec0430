//! The tools as the model sees them.

use jeito_api::Tool;
use serde_json::{Map, Value, json};

use crate::session::Session;
use crate::subagent::GENERAL;

/// A field's name, with `?` if it is optional, its type, and what it is for.
type Field = (&'static str, &'static str, &'static str);

const PATH: Field = ("file_path", "string", "Absolute, or from the working directory");
const FOLDER: Field = ("path?", "string", "Where to search; by default the working directory");
const SKILL: Field = ("skill", "string", "The skill's name");

const TOOLS: [(&str, &str, &[Field]); 10] = [
    ("Skill", "Loads a skill's instructions.", &[SKILL, ("args?", "string", "Arguments for the skill")]),
    (
        "SearchSkills",
        "Finds skills for a task, among them those that the list of skills shortens or leaves out.",
        &[("query", "string", "The task, in a few telling words")],
    ),
    (
        "RunScript",
        "Runs a script of a loaded skill with its interpreter, and returns its output. Unless a rule grants more, the script cannot change files.",
        &[SKILL, ("script", "string", "Its path within the skill"), ("args?", "array", "Its arguments")],
    ),
    (
        "Read",
        "Reads a text file, up to 2,000 lines at a time.",
        &[PATH, ("offset?", "integer", "The first line, from 1"), ("limit?", "integer", "How many lines")],
    ),
    (
        "Grep",
        "Finds the lines that match a regular expression. It passes over hidden and ignored files.",
        &[
            ("pattern", "string", "In Rust's syntax"),
            FOLDER,
            ("glob?", "string", "Only the files that match, such as *.rs"),
            ("-i?", "boolean", "Ignore case"),
        ],
    ),
    (
        "Glob",
        "Lists the files whose paths match a pattern. It passes over ignored files.",
        &[("pattern", "string", "Such as src/**/*.ts"), FOLDER],
    ),
    (
        "Edit",
        "Replaces exact text in a file.",
        &[
            PATH,
            ("old_string", "string", "Text that occurs exactly once"),
            ("new_string", "string", "What replaces it"),
            ("replace_all?", "boolean", "Replace every occurrence"),
        ],
    ),
    ("Write", "Creates a file, or replaces all of one.", &[PATH, ("content", "string", "The whole text")]),
    (
        "Bash",
        "Runs a command in the working directory. Each call has a fresh shell and an empty /tmp. A command with $(…), a variable or a redirection to a file needs approval, so write plain ones, such as git commit -m 'text'.",
        &[("command", "string", "A line of bash"), ("timeout?", "integer", "In milliseconds")],
    ),
    (
        "Agent",
        "Gives a task to a subagent, which sees nothing of this conversation, and returns its report. The subagents are:",
        &[("prompt", "string", "The whole task"), ("subagent_type?", "string", "Which subagent")],
    ),
];

/// The tools whose names, such as `Skill` and `RunScript`, are wanted.
pub fn described(is_wanted: impl Fn(&str) -> bool) -> Vec<Tool> {
    let tools = TOOLS.iter().filter(|(name, ..)| is_wanted(name));
    tools
        .map(|&(name, description, fields)| Tool {
            name: name.to_owned(),
            description: description.to_owned(),
            schema: schema(fields),
        })
        .collect()
}

/// The tools for which `has_tool` holds, less those that this library has no use for.
pub(crate) fn offered(session: &Session, has_tool: impl Fn(&str) -> bool) -> Vec<Tool> {
    let has_skills = session.library.skills().iter().any(|skill| skill.standing.is_loaded());
    let mut tools = described(|name| match name {
        "Skill" | "RunScript" => has_skills && has_tool(name),
        "SearchSkills" => session.is_catalog_cut && has_tool("Skill"),
        _ => has_tool(name),
    });
    if let Some(tool) = tools.iter_mut().find(|tool| tool.name == "Agent") {
        tool.description.push_str(&agents(session));
    }
    tools
}

fn schema(fields: &[Field]) -> Value {
    let property = |&(name, kind, description): &Field| {
        let mut property = json!({ "type": kind, "description": description });
        if kind == "array" {
            property["items"] = json!({ "type": "string" });
        }
        (name.trim_end_matches('?').to_owned(), property)
    };
    let required: Vec<&str> =
        fields.iter().map(|field| field.0).filter(|name| !name.ends_with('?')).collect();
    json!({ "type": "object", "properties": fields.iter().map(property).collect::<Map<_, _>>(), "required": required })
}

fn agents(session: &Session) -> String {
    let own = session.agents.iter().map(|agent| (agent.name.as_str(), agent.description.as_str()));
    let mut seen = std::collections::HashSet::new();
    let all = own
        .chain([(GENERAL, "Any task."), ("Explore", "Searches and reads, and changes nothing.")])
        .filter(|(name, _)| seen.insert(*name));
    let line = |(name, description)| {
        format!("{name}: {description}")
            .replace(char::is_control, " ")
            .chars()
            .take(1_536)
            .collect::<String>()
    };
    all.map(line).fold(String::new(), |text, line| text + "\n- " + &line)
}
