//! The permission rules, mode and hooks in Claude Code's settings files.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::settings::{Layer, Origin, Settings};
use crate::host::common::reasons;
use crate::permit::{Manner, Mode};
use crate::{Environment, Hook, Permissions, Reason, Rule, Source, Verdict};

pub(super) const MANNER: Manner = Manner { is_wary: false, asks_to_load: true };

/// `is_trusted` is asked only if a project's file would widen something. Hooks only restrict, so those of a file
/// that `is_accepted` stay on while the rest of the project waits.
pub(in crate::host) fn read(
    settings: &Settings,
    environment: &Environment,
    manner: Manner,
    is_trusted: &dyn Fn() -> bool,
    is_accepted: &dyn Fn(&Layer) -> bool,
) -> Permissions {
    let mut permissions = Permissions::new(environment, manner);
    for dir in settings.places.config.iter().chain([&settings.places.managed]) {
        permissions.protect(dir);
    }
    let misplaced = || settings.layers().iter().find_map(misplaced_restriction);
    permissions.fault = settings.lost_restriction.clone().or_else(misplaced).filter(|_| manner.is_wary);
    let is_locked = settings.managed("allowManagedPermissionRulesOnly") == Some(&Value::Bool(true));
    let mut waiting: Vec<&Path> = Vec::new();
    let may_widen = |layer: &Layer| layer.origin != Origin::Project || is_trusted();
    for (layer, values) in settings.all("permissions").rev() {
        let is_overruled = is_locked && layer.origin != Origin::Managed;
        let is_widening = !grants(values).is_empty();
        let widens = is_widening && !is_overruled && may_widen(layer);
        if is_widening && is_overruled {
            let message = format!(
                "what {} allows is void under `allowManagedPermissionRulesOnly`",
                layer.path.display()
            );
            permissions.left_out.push(Reason::new(Rule::NotApplied, message, "ask the administrator"));
        } else if is_widening && !widens {
            waiting.push(&layer.path);
        }
        apply(&mut permissions, layer, values, widens, environment);
    }
    for (layer, hooks) in settings.all("hooks") {
        if are_hooks_off(settings, layer.origin)
            || hooks.is_null()
            || hooks.as_object().is_some_and(serde_json::Map::is_empty)
        {
            continue;
        }
        if !may_widen(layer) && !is_accepted(layer) {
            waiting.push(&layer.path);
            continue;
        }
        for mut hook in Hook::all(hooks, &Source::File(layer.path.clone()), &mut permissions.left_out) {
            let own = layer.path.parent().unwrap_or(&layer.path);
            let above =
                (layer.origin == Origin::Project).then(|| as_started_at(&layer.path, environment)).flatten();
            hook.reads = named_files(&hook.command, above.as_ref().unwrap_or(environment), None);
            hook.dir = above.map(|above| above.working_dir);
            // A project must not reach the user's files by naming them.
            hook.reads.retain(|file| {
                layer.origin != Origin::Project || file.starts_with(environment.project_root())
            });
            let beside = hook.reads.iter().filter_map(|script| script.parent()).filter(|dir| {
                environment.home().is_some_and(|home| dir.starts_with(&home) && *dir != home && *dir != own)
            });
            hook.reads.extend(
                beside.filter(|_| layer.origin != Origin::Project).map(Path::to_owned).collect::<Vec<_>>(),
            );
            hook.reads.extend(Some(own.join("hooks")).filter(|dir| dir.is_dir() && !dir.is_symlink()));
            permissions.hooks.push(hook);
        }
    }
    waiting.dedup();
    permissions.left_out.extend(
        waiting.into_iter().map(|path| {
            reasons::untrusted(&format!("what {} allows or runs is not applied", path.display()))
        }),
    );
    permissions
}

fn misplaced_restriction(layer: &Layer) -> Option<Reason> {
    let is_list = |key: &&String| ["deny", "ask"].iter().any(|known| key.eq_ignore_ascii_case(known));
    let inner = layer
        .values
        .get("permissions")
        .and_then(Value::as_object)
        .into_iter()
        .flat_map(serde_json::Map::keys);
    let key = inner.filter(|key| **key != key.to_lowercase()).chain(layer.values.keys()).find(is_list)?;
    let message = format!("{}: `{key}` is not where rules are read", layer.path.display());
    Some(Reason::new(
        Rule::InvalidSettings,
        message,
        format!("write it as `{}` inside `permissions`", key.to_lowercase()),
    ))
}

/// Whether a setting switches off the hooks of `origin`. A file never switches off those of a higher authority.
pub(in crate::host) fn are_hooks_off(settings: &Settings, origin: Origin) -> bool {
    let authority =
        |origin| [Origin::Project, Origin::User, Origin::Managed].iter().position(|&it| it == origin);
    (origin != Origin::Managed && settings.managed("allowManagedHooksOnly") == Some(&Value::Bool(true)))
        || settings
            .all("disableAllHooks")
            .any(|(layer, value)| *value == true && authority(layer.origin) >= authority(origin))
}

/// What in the value of `permissions` lets more run without a question.
pub(in crate::host) fn grants(permissions: &Value) -> Vec<String> {
    let mode = (permissions["defaultMode"] == "acceptEdits").then(|| "defaultMode: acceptEdits".to_owned());
    texts(&permissions["allow"]).map(str::to_owned).chain(mode).collect()
}

fn texts(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str)
}

fn apply(
    permissions: &mut Permissions,
    layer: &Layer,
    values: &Value,
    widens: bool,
    environment: &Environment,
) {
    let not_applied = |what: &str, hint: &'static str| {
        Reason::new(Rule::NotApplied, format!("{what} in {} is not applied", layer.path.display()), hint)
    };
    let own = layer.path.ancestors().nth(if layer.origin == Origin::Project { 2 } else { 1 });
    for verdict in [Verdict::Deny, Verdict::Ask].into_iter().chain(widens.then_some(Verdict::Allow)) {
        for rule in texts(&values[verdict.name()]) {
            permissions.add_or_report(verdict, rule, &Source::File(layer.path.clone()), own);
        }
    }
    match values["defaultMode"].as_str() {
        Some("dontAsk") => permissions.mode = Mode::DontAsk,
        Some("plan") => permissions.mode = Mode::Plan,
        Some("acceptEdits") if widens => permissions.mode = Mode::AcceptEdits,
        Some("default" | "manual") if layer.origin != Origin::Project => permissions.mode = Mode::Ask,
        Some(mode @ ("auto" | "bypassPermissions")) => {
            permissions
                .left_out
                .push(not_applied(&format!("`defaultMode: {mode}`"), "allow the tools by name"));
        }
        _ => {}
    }
    for dir in texts(&values["additionalDirectories"]) {
        if layer.origin == Origin::Project {
            permissions.left_out.push(not_applied(
                "`additionalDirectories`",
                "a project cannot widen the sandbox: pass `--add-dir`",
            ));
            break;
        }
        permissions.let_read(&with_home(dir, environment));
    }
}

fn with_home(path: &str, environment: &Environment) -> PathBuf {
    match (path.strip_prefix("~/").or_else(|| path.strip_prefix("$HOME/")), environment.home()) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => environment.resolve(path),
    }
}

/// The environment in the project of these `settings`, if the agent has started below that.
pub(in crate::host) fn as_started_at(settings: &Path, environment: &Environment) -> Option<Environment> {
    let project = settings.ancestors().nth(2)?;
    let is_above = environment.project_dirs().iter().skip(1).any(|dir| dir == project);
    is_above.then(|| Environment { working_dir: project.to_owned(), ..environment.clone() })
}

/// The real files that a command or rule names, such as the script that it runs.
pub(in crate::host) fn named_files(
    text: &str,
    environment: &Environment,
    skill_dir: Option<&Path>,
) -> Vec<PathBuf> {
    let plain = text.replace(['"', '\'', '{', '}'], "");
    let words = plain.split(|character: char| character.is_whitespace() || "();|&<>".contains(character));
    let places = words
        .map(|word| word.trim_end_matches(":*"))
        .filter(|word| word.contains(['/', '.']))
        .flat_map(|word| {
            let from = |variable: &str, dir: Option<&Path>| Some(dir?.join(word.strip_prefix(variable)?));
            let known = from("$CLAUDE_SKILL_DIR/", skill_dir)
                .or_else(|| from("$CLAUDE_PROJECT_DIR/", Some(&environment.working_dir)));
            [known.or_else(|| Some(with_home(word, environment))), skill_dir.map(|dir| dir.join(word))]
        });
    places.flatten().filter_map(|path| path.canonicalize().ok()).filter(|path| path.is_file()).collect()
}
