//! A recorded case, unpacked into a temporary folder. The format is in `tools/recorder --help`.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use base64::Engine;
use jeito_core::Environment;
use serde_json::Value;
use tempfile::TempDir;

pub(crate) struct Case {
    pub(crate) json: Value,
    pub(crate) root: PathBuf,
    _guard: TempDir,
}

pub(crate) fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

impl Case {
    pub(crate) fn unpack(path: &Path) -> Self {
        Self::new(serde_json::from_slice(&fs::read(path).unwrap()).unwrap())
    }

    pub(crate) fn new(json: Value) -> Self {
        let guard = TempDir::new().unwrap();
        let case = Self { json, root: guard.path().canonicalize().unwrap(), _guard: guard };
        // What a set-up command wrote was dumped into the recording.
        for files in [&case.json["files"], &case.json["observed"]["dump"]] {
            for (name, content) in files.as_object().into_iter().flatten() {
                case.write(name, content);
            }
        }
        for folder in list(&case.json["git"]) {
            let git = case.root.join(text(folder)).join(".git");
            for part in ["objects", "refs"] {
                fs::create_dir_all(git.join(part)).unwrap();
            }
            fs::write(git.join("HEAD"), "ref: refs/heads/main\n").unwrap();
        }
        case
    }

    pub(crate) fn write(&self, name: &str, content: &Value) {
        let path = self.root.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        if let Some(target) = content["symlink"].as_str() {
            return std::os::unix::fs::symlink(self.localize(target), path).unwrap();
        }
        let bytes = match (content.as_str(), content["base64"].as_str()) {
            (Some(markdown), _) if name.contains(".md") => markdown.into(),
            (Some(other), _) => with_times(&self.localize(other)).into(),
            (_, Some(encoded)) => base64::engine::general_purpose::STANDARD.decode(encoded).unwrap(),
            _ => {
                let times = content["times"].as_u64().unwrap().try_into().unwrap();
                [text(&content["text"]), &text(&content["pad"]).repeat(times)].concat().into()
            }
        };
        fs::write(path, bytes).unwrap();
    }

    /// From the recorder's paths to ours.
    pub(crate) fn localize(&self, text: &str) -> String {
        text.replace("/case/", &format!("{}/", self.root.display()))
    }

    /// From our paths to the recorder's.
    pub(crate) fn as_recorded(&self, text: &str) -> String {
        let root = self.root.to_str().unwrap();
        text.replace(&format!("{root}/etc-claude-code"), "/etc/claude-code").replace(root, "/case")
    }

    pub(crate) fn environment(&self) -> Environment {
        let working_dir = self.root.join(self.json["cwd"].as_str().unwrap_or("project"));
        fs::create_dir_all(&working_dir).unwrap();
        let variables = self.json["env"].as_object().into_iter().flatten();
        let mut environment = Environment::new(working_dir)
            .with_variables([("HOME", self.localize("/case/home"))])
            .with_variables(variables.map(|(name, value)| (name, self.localize(text(value)))));
        environment.managed_dir = Some(self.root.join("etc-claude-code"));
        let mut arguments = list(&self.json["args"]).iter().map(|argument| self.localize(text(argument)));
        while let Some(option) = arguments.next() {
            match option.as_str() {
                "--model" => environment.model = arguments.next(),
                "--add-dir" => environment.added_dirs.extend(arguments.next().map(PathBuf::from)),
                "--plugin-dir" => environment.plugin_dirs.extend(arguments.next().map(PathBuf::from)),
                "--bare" => environment = environment.with_variables([("CLAUDE_CODE_SIMPLE", "1")]),
                "--safe-mode" => environment = environment.with_variables([("CLAUDE_CODE_SAFE_MODE", "1")]),
                "--agent" | "--autocompact" | "--effort" | "--permission-mode" => _ = arguments.next(),
                other => panic!("the replay has no counterpart for {other}"),
            }
        }
        environment
    }
}

/// Fills in each `{{DAYS_AGO:n}}`.
fn with_times(text: &str) -> String {
    let mut parts = text.split("{{DAYS_AGO:");
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs_f64();
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |filled, part| {
        let (days, rest) = part.split_once("}}").unwrap();
        format!("{filled}{:.0}{rest}", (now - days.parse::<f64>().unwrap() * 86_400.0) * 1000.0)
    })
}
