//! The labelled prompts that authors keep beside a skill, under the names and in the shapes that they use.

use std::path::{Path, PathBuf};

use jeito_core::{Reason, Rule, Skill};
use serde_json::Value;

const LARGEST_FILE: u64 = 16 << 20;
const FOLDERS: [&str; 4] = ["evals", "eval", "tests", "tests/evals"];
/// How far above a skill a repository keeps its tests, as in `plugins/x/skills/y`.
const LEVELS_UP: usize = 4;
/// What `jeito new` writes for the author to fill in.
const PLACEHOLDER: &str = "REPLACE:";

#[derive(Clone, PartialEq)]
pub(crate) struct Query {
    pub(crate) text: String,
    pub(crate) should_trigger: bool,
}

/// The files in `dir` whose names say that they hold such prompts, and not the results of a run.
fn named_like_suites(dir: &Path) -> Vec<PathBuf> {
    let is_suite = |name: &str| {
        let has = |words: &[&str]| words.iter().any(|word| name.contains(word));
        name.strip_suffix(".json").is_some()
            && has(&["trigger", "queries", "eval_set", "eval-set", "evals"])
            && !has(&["result", "report", "schema", "baseline"])
    };
    let entries = dir.read_dir().into_iter().flatten().flatten();
    let mut files: Vec<PathBuf> = entries
        .filter(|entry| is_suite(&entry.file_name().to_string_lossy().to_lowercase()))
        .map(|entry| entry.path())
        .collect();
    files.sort();
    files
}

/// The prompts of `skill`, and what is wrong with its files. `is_only_one_under` says whether a folder holds no other skill.
pub(crate) fn of(skill: &Skill, is_only_one_under: impl Fn(&Path) -> bool) -> (Vec<Query>, Vec<Reason>) {
    let (mut queries, mut faults) = (Vec::new(), Vec::new());
    let Some(dir) = skill.dir() else { return (queries, faults) };
    let mut files: Vec<PathBuf> =
        FOLDERS.iter().flat_map(|folder| named_like_suites(&dir.join(folder))).collect();
    // Beside the `SKILL.md` itself, `queries.json` or `triggers.json` is as likely the skill's own data.
    files.extend(
        named_like_suites(dir)
            .into_iter()
            .filter(|file| file.file_name().is_some_and(|name| name.to_string_lossy().contains("eval"))),
    );
    for (below, above) in dir.ancestors().zip(dir.ancestors().skip(1)).take(LEVELS_UP) {
        if !files.is_empty() || below.join(".git").exists() {
            break;
        }
        for shared in FOLDERS.iter().map(|folder| above.join(folder)).filter(|shared| shared.is_dir()) {
            files.extend(named_like_suites(&shared.join(dir.file_name().unwrap_or_default())));
            files.extend(named_like_suites(&shared).into_iter().filter(|_| is_only_one_under(above)));
        }
    }
    for file in files {
        // `evals.json` usually tests what a skill does, and only sometimes whether it fires.
        let is_shared_name = file.file_stem().is_some_and(|stem| stem == "evals");
        match read(&file, is_shared_name).and_then(|more| add(&mut queries, more, &file)) {
            Err(reason) if !is_shared_name => faults.push(reason),
            _ => {}
        }
    }
    (queries, faults)
}

fn fault(file: &Path, cause: &str) -> Reason {
    let hint = r#"write it as [{"query": "…", "should_trigger": true}, …]"#;
    Reason::new(Rule::InvalidValue, format!("{}: {cause}", file.display()), hint)
}

pub(crate) fn add(queries: &mut Vec<Query>, more: Vec<Query>, file: &Path) -> Result<(), Reason> {
    let mut labels: std::collections::HashMap<String, bool> =
        queries.iter().map(|query| (query.text.clone(), query.should_trigger)).collect();
    for query in more {
        match labels.insert(query.text.clone(), query.should_trigger) {
            None => queries.push(query),
            Some(label) if label == query.should_trigger => {}
            Some(_) => return Err(fault(file, &format!("{:?} is labelled both ways", query.text))),
        }
    }
    Ok(())
}

/// With `skips_unlabelled`, an entry without a label is somebody else's, and no fault.
pub(crate) fn read(file: &Path, skips_unlabelled: bool) -> Result<Vec<Query>, Reason> {
    let missing = || {
        Reason::new(Rule::UnreadableFile, format!("there is no file {}", file.display()), "check the path")
    };
    let text = jeito_core::read_text(file, LARGEST_FILE)?.ok_or_else(missing)?;
    let value: Value = jsonc_parser::parse_to_serde_value(&text, &jsonc_parser::ParseOptions::default())
        .map_err(|error| fault(file, &error.to_string()))?;
    let mut queries = Vec::new();
    let lists = lists(&value);
    if lists.is_empty() {
        return Err(fault(file, "it holds no list of prompts"));
    }
    for (list, shared_label) in lists {
        for (number, entry) in (1..).zip(list) {
            let field = |keys: &[&str]| keys.iter().find_map(|key| entry.get(key));
            let text = field(&["query", "q", "prompt"])
                .unwrap_or(entry)
                .as_str()
                .filter(|text| !text.trim().is_empty());
            let label = field(&["should_trigger", "shouldTrigger", "should-trigger", "expect", "expected"])
                .map_or(shared_label, label);
            match (text, label) {
                (Some(text), _) if text.starts_with(PLACEHOLDER) => {}
                (Some(text), Some(should_trigger)) => {
                    queries.push(Query { text: text.to_owned(), should_trigger });
                }
                _ if skips_unlabelled => {}
                (None, _) => return Err(fault(file, &format!("entry {number} has no `query`"))),
                (_, None) => {
                    return Err(fault(
                        file,
                        &format!("entry {number} has no `should_trigger` that is true or false"),
                    ));
                }
            }
        }
    }
    Ok(queries)
}

/// Each list of prompts, with the label that its key gives to all of them.
fn lists(value: &Value) -> Vec<(&Vec<Value>, Option<bool>)> {
    let own = value.as_array().map(|list| (list, None));
    let members = value.as_object().into_iter().flatten().filter_map(|(key, list)| {
        let shared_label = label(&key.as_str().into());
        let is_prompts =
            ["queries", "cases", "evals", "tests", "prompts", "eval_set"].contains(&key.as_str());
        Some((list.as_array().filter(|_| is_prompts || shared_label.is_some())?, shared_label))
    });
    own.into_iter().chain(members).collect()
}

fn label(value: &Value) -> Option<bool> {
    value.as_bool().or_else(|| {
        match value.as_str()?.trim().to_lowercase().replace(['_', '-', ' '], "").as_str() {
            "true" | "yes" | "trigger" | "shouldtrigger" | "positive" | "positives" => Some(true),
            "false" | "no" | "notrigger" | "shouldnottrigger" | "negative" | "negatives" => Some(false),
            _ => None,
        }
    })
}
