//! A skill's frontmatter as the extension carries it: unrepaired, since a client compares it with the file.

use jeito_core::{Mapping, Reason, Rule, Value, strict_frontmatter};
use rmcp::model::{JsonObject, Skill, SkillFrontmatter, SkillResources};
use serde_json::Value as Json;

use crate::access::SKILL_FILE;
use crate::address;

const LONGEST_DESCRIPTION: usize = 1_024;
/// The largest integer that every JSON reader keeps exactly.
const LARGEST_INTEGER: f64 = 9_007_199_254_740_991.0;

pub(crate) fn read(source: &[u8]) -> Result<SkillFrontmatter, Reason> {
    let text = str::from_utf8(source)
        .map_err(|_| Reason::new(Rule::NotUtf8, "the file is not UTF-8", "save it as UTF-8"))?;
    let mut fields = object(&strict_frontmatter(text, block(text)?).map_err(|problem| problem.reason)?)?;
    let mut take = |key: &str, rule| match fields.shift_remove(key) {
        Some(Json::String(text)) if !text.trim().is_empty() => Ok(text),
        _ => {
            Err(Reason::new(rule, format!("`{key}` is missing, or is not text"), format!("write `{key}: …`")))
        }
    };
    let mut header = SkillFrontmatter::new(
        take("name", Rule::MissingName)?,
        take("description", Rule::MissingDescription)?,
    );
    header.extra = fields;
    if header.description.chars().count() > LONGEST_DESCRIPTION {
        return Err(Reason::new(
            Rule::DescriptionTooLong,
            "the description is over 1,024 characters",
            "shorten it",
        ));
    }
    let uri = address::join(&address::root(&header.name, &header.name), SKILL_FILE);
    let entry = Skill::new(uri, header, SkillResources::Dynamic);
    entry.validate().map_err(|_| {
        let message =
            format!("the name `{}` is not valid under the Agent Skills specification", entry.name());
        Reason::new(Rule::InvalidName, message, "use up to 64 lower-case letters, digits and single hyphens")
    })?;
    Ok(entry.frontmatter)
}

fn block(text: &str) -> Result<std::ops::Range<usize>, Reason> {
    let mut end = 0;
    let mut lines = text.split_inclusive('\n').map(|line| {
        end += line.len();
        (end - line.len()..end, line.trim_end_matches(['\r', '\n']) == "---")
    });
    let Some((opening, true)) = lines.next() else {
        let hint = "put the frontmatter first, with no byte order mark";
        return Err(Reason::new(
            Rule::FrontmatterNotFirst,
            "the file does not start with a line of `---`",
            hint,
        ));
    };
    let (closing, _) = lines.find(|(_, is_delimiter)| *is_delimiter).ok_or_else(|| {
        Reason::new(Rule::FrontmatterUnclosed, "no line of exactly `---` closes the frontmatter", "add one")
    })?;
    Ok(opening.end..closing.start)
}

fn object(mapping: &Mapping) -> Result<JsonObject, Reason> {
    let mut object = JsonObject::new();
    for entry in &mapping.entries {
        if object.insert(entry.key.clone(), json(&entry.node.value)?).is_some() {
            return Err(Reason::new(Rule::DuplicateKey, format!("`{}` is set twice", entry.key), "keep one"));
        }
    }
    Ok(object)
}

fn json(value: &Value) -> Result<Json, Reason> {
    Ok(match value {
        Value::Null => Json::Null,
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) if number.is_nan() || number.abs() > LARGEST_INTEGER => {
            return Err(Reason::new(
                Rule::InvalidValue,
                format!("JSON cannot hold the number {number} exactly"),
                "put it in quotes",
            ));
        }
        #[expect(clippy::cast_possible_truncation, reason = "it is whole, and within range")]
        Value::Number(number) if number.fract() == 0.0 => (*number as i64).into(),
        Value::Number(number) => (*number).into(),
        Value::Text(text) => text.as_str().into(),
        Value::List(items) => items.iter().map(|item| json(&item.value)).collect::<Result<_, _>>()?,
        Value::Map(mapping) => object(mapping)?.into(),
    })
}
