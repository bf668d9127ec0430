//! What an agent file says: its subagent's tools, model and hooks, and the skills that it starts with.

use std::collections::HashSet;

use crate::activate::AgentFile;
use crate::parse::tool_rules;
use crate::reason::line_of;
use crate::{Caller, Document, Effects, Library, Preload, Reason, Rule, Skill, Value};

pub(in crate::host) fn read(file: &Skill, document: &Document, library: &Library) -> AgentFile {
    let (fields, frontmatter) = (&document.fields, &document.frontmatter);
    let name = fields.name.as_ref().unwrap_or(&file.name);
    let tools = frontmatter.get("tools").filter(|tools| **tools != Value::Null);
    let preload = Preload {
        name: file.plugin.as_ref().map_or_else(|| name.clone(), |plugin| format!("{}:{name}", plugin.name)),
        path: file.path.clone(),
        plugin: file.plugin.clone(),
        line: line_of(&document.text, frontmatter.entry("skills").map_or(0, |entry| entry.key_span.start)),
        description: fields.description.clone().unwrap_or_default(),
        tools: tools.map(|tools| tool_rules::split(&tools.strings())).filter(|tools| *tools != ["*"]),
        effects: Effects {
            disallowed_tools: fields.disallowed_tools.clone(),
            model: fields.model.clone(),
            effort: fields.effort,
            hooks: fields.hooks.clone(),
            ..Effects::default()
        },
        left_out: Vec::new(),
        prompt: document.body().to_owned(),
        skills: Vec::new(),
        skipped: Vec::new(),
    };
    let (lists, mut seen) =
        (frontmatter.get("skills").map(Value::strings).unwrap_or_default(), HashSet::new());
    let written = lists.iter().flat_map(|list| list.split([',', ' '])).map(str::trim);
    let written = written.filter(|name| !name.is_empty() && seen.insert(*name));
    AgentFile {
        preload,
        wanted: written.map(|name| (name.to_owned(), full_name(name, file, library))).collect(),
    }
}

/// Here a plugin's skill may go without its namespace: first the agent's own plugin, then any.
fn full_name(name: &str, agent: &Skill, library: &Library) -> Result<String, Reason> {
    if name.starts_with('/') {
        return Err(Reason::new(
            Rule::UnknownSkill,
            format!("`{name}` is not a skill's name"),
            "remove the slash",
        ));
    }
    let in_plugin = |skill: &&Skill| {
        skill.standing.is_loaded() && skill.name.strip_suffix(name).is_some_and(|start| start.ends_with(':'))
    };
    library.find(name, Caller::Model).map(|_| name.to_owned()).or_else(|reason| {
        let candidates = library.skills().iter().filter(in_plugin);
        candidates
            .min_by_key(|skill| skill.plugin != agent.plugin)
            .map(|skill| skill.name.clone())
            .ok_or(reason)
    })
}
