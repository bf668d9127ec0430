//! Agent files under Jeito's rules: a subagent never has more than its parent.

use crate::activate::AgentFile;
use crate::host::claude_code::agents;
use crate::host::common::reasons;
use crate::{Document, Library, Reason, Rule, Skill};

const NOT_APPLIED: [&str; 6] =
    ["permissionMode", "mcpServers", "memory", "isolation", "background", "maxTurns"];

pub(super) fn read(
    file: &Skill,
    document: &Document,
    library: &Library,
    is_trusted: impl Fn() -> bool,
) -> AgentFile {
    let mut agent = agents::read(file, document, library);
    let (preload, path) = (&mut agent.preload, file.path.display());
    if preload.effects.hooks.take_if(|_| !is_trusted()).is_some() {
        preload.left_out.push(reasons::untrusted(&format!("the hooks of {path} are not applied")));
    }
    for key in NOT_APPLIED.into_iter().filter(|key| document.frontmatter.get(key).is_some()) {
        let hint = "a subagent works under its parent's permissions and limits";
        preload.left_out.push(Reason::new(
            Rule::NotApplied,
            format!("`{key}` in {path} is not applied"),
            hint,
        ));
    }
    for rule in preload.tools.iter().flatten().filter(|tool| tool.contains('(')) {
        let message = format!("`{rule}` under `tools` in {path} is not a tool's name, and gives it nothing");
        let hint = "name the whole tool, and narrow it with `disallowedTools`";
        preload.left_out.push(Reason::new(Rule::NotApplied, message, hint));
    }
    agent
}
