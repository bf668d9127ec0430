//! The three levels as tools, for the clients that do not speak the extension.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use jeito_core::{Catalog, Host, Reason, Rule};
use rmcp::model::{CallToolResult, ContentBlock, JsonObject, Tool, ToolAnnotations};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::shelf::Shelf;
use crate::snapshot::Snapshot;
use crate::{call, media};

pub(crate) const LOAD: &str = "load_skill";
const READ: &str = "read_skill_file";
const SEARCH: &str = "search_skills";
pub(crate) const RUN: &str = "run_skill_script";

/// In base64, this is the 5 MB that models take.
const LARGEST_IMAGE: usize = 3_750_000;
/// Without this, Claude Code shows its model only a tool's name, and so no catalog.
const ALWAYS_LOAD: &str = "anthropic/alwaysLoad";
const LONGEST_QUERY: usize = 10_000;

#[derive(Deserialize)]
enum Input {
    #[serde(rename = "load_skill")]
    Load { skill: String, args: Option<String> },
    #[serde(rename = "read_skill_file")]
    Read { skill: String, path: String, offset: Option<usize>, limit: Option<usize> },
    #[serde(rename = "search_skills")]
    Search { query: String },
    #[serde(rename = "run_skill_script")]
    Run { skill: String, script: String, args: Option<Vec<String>> },
}

pub(crate) fn exists(shelf: &Shelf, name: &str) -> bool {
    [LOAD, READ, SEARCH].contains(&name) || (name == RUN && shelf.sandbox.is_some())
}

pub(crate) fn list(shelf: &Shelf, client: Option<&str>) -> Result<Vec<Tool>, Reason> {
    let reading = ToolAnnotations::new().read_only(true).open_world(false);
    // Inline commands cannot write in the project, but the sandbox's flags can let them do more.
    let is_harmless = shelf
        .sandbox
        .as_ref()
        .is_none_or(|sandbox| sandbox.is_confined && !sandbox.network && sandbox.write.is_empty());
    let mut load =
        borrowed("Skill", LOAD).annotate(if is_harmless { reading.clone() } else { ToolAnnotations::new() });
    load.description = Some(description(&*shelf.current()?, client).into());
    let schema = json!({
        "type": "object",
        "properties": {
            "skill": { "type": "string", "description": "The skill's name" },
            "path": { "type": "string", "description": "The file's path within the skill" },
            "offset": { "type": "integer", "description": "The first line, from 1" },
            "limit": { "type": "integer", "description": "How many lines" },
        },
        "required": ["skill", "path"],
    });
    let read = Tool::new(
        READ,
        "Reads a file of a skill: up to 2,000 lines of text at a time, or an image.",
        object(schema),
    );
    let mut tools =
        vec![load, read.annotate(reading.clone()), borrowed("SearchSkills", SEARCH).annotate(reading)];
    tools.extend(shelf.sandbox.is_some().then(|| borrowed("RunScript", RUN)));
    let meta = object(json!({ ALWAYS_LOAD: true }));
    Ok(tools.into_iter().map(|tool| tool.with_meta(meta.clone().into())).collect())
}

/// A tool of the runtime, under a name that an agent's own tools do not have.
fn borrowed(original: &str, name: &'static str) -> Tool {
    let tool = jeito_agent::described(|tool| tool == original).remove(0);
    Tool::new(name, tool.description, object(tool.schema))
}

fn object(schema: Value) -> JsonObject {
    if let Value::Object(object) = schema { object } else { JsonObject::new() }
}

/// The description of [`LOAD`]: the catalog, within what `client` passes on unless the user chose a budget.
fn description(snapshot: &Snapshot, client: Option<&str>) -> String {
    let introduced = |catalog: &str| jeito_agent::catalog_for("this tool", catalog);
    let (library, mut catalog) = (&snapshot.library, snapshot.library.catalog());
    // A cut by the client would lose the last skills, and the advice to search.
    let limit = client.and_then(|client| client.parse().ok()).and_then(Host::tool_description_limit);
    if let Some(limit) = limit.filter(|_| library.environment().budget.is_none()) {
        let mut room = limit - introduced("").len();
        let most = room;
        // The limit counts an emoji twice, and the budget once.
        while catalog.text.encode_utf16().count() > most {
            catalog = library.catalog_within(room);
            room = room * 9 / 10;
        }
    }
    introduced(&still_open(snapshot, &catalog))
}

/// A catalog's text, less the skills that are closed by now.
fn still_open(snapshot: &Snapshot, catalog: &Catalog) -> String {
    let (mut text, mut copied) = (String::new(), 0);
    for entry in
        catalog.entries.iter().filter(|entry| !entry.span.is_empty() && !snapshot.is_open(entry.skill))
    {
        text.push_str(&catalog.text[copied..entry.span.start]);
        copied = entry.span.end + 1;
    }
    text.push_str(&catalog.text[copied..]);
    if text.is_empty() { "(There are no skills at present.)".to_owned() } else { text }
}

/// Whatever goes wrong is the model's to hear, so it is a result and not an error of the protocol.
pub(crate) fn call(shelf: &Shelf, name: &str, arguments: &JsonObject) -> CallToolResult {
    answer(shelf, name, arguments)
        .unwrap_or_else(|reason| CallToolResult::error(vec![ContentBlock::text(reason.to_string())]))
}

fn answer(shelf: &Shelf, name: &str, arguments: &JsonObject) -> Result<CallToolResult, Reason> {
    let input = serde_json::from_value(json!({ name: arguments })).map_err(|error| {
        Reason::new(
            Rule::InvalidValue,
            format!("the input is not valid: {error}"),
            "follow the tool's schema",
        )
    })?;
    let content = match input {
        Input::Load { skill, args } => {
            ContentBlock::text(call::by_model(shelf, &skill, &args.unwrap_or_default())?)
        }
        Input::Read { skill, path, offset, limit } => {
            file(&path, &shelf.current()?.open_named(&skill)?.read(&path)?, offset, limit)?
        }
        Input::Search { query } => {
            let (snapshot, query) = (shelf.current()?, &query[..query.floor_char_boundary(LONGEST_QUERY)]);
            let found = jeito_agent::search_skills(
                &snapshot.library,
                |top| snapshot.router().find(query, top),
                |skill| snapshot.is_open(skill),
            );
            ContentBlock::text(found)
        }
        Input::Run { skill, script, args } => {
            let (output, has_failed) = call::script(shelf, &skill, &script, &args.unwrap_or_default())?;
            let content =
                vec![ContentBlock::text(if output.is_empty() { "[no output]".to_owned() } else { output })];
            return Ok(if has_failed {
                CallToolResult::error(content)
            } else {
                CallToolResult::success(content)
            });
        }
    };
    Ok(CallToolResult::success(vec![content]))
}

fn file(
    path: &str,
    bytes: &[u8],
    offset: Option<usize>,
    limit: Option<usize>,
) -> Result<ContentBlock, Reason> {
    if let Some(kind) =
        media::image_type(bytes).filter(|_| bytes.len() <= LARGEST_IMAGE && media::text(bytes).is_none())
    {
        return Ok(ContentBlock::image(STANDARD.encode(bytes), kind));
    }
    let text = encoding_rs::UTF_8.decode(bytes).0;
    if text.contains('\0') {
        let message = format!("{path} ({} bytes) is neither text nor a small image", bytes.len());
        return Err(Reason::new(Rule::NotUtf8, message, "open it with a script, or read it as a resource"));
    }
    Ok(ContentBlock::text(jeito_agent::excerpt(&text, offset, limit)))
}
