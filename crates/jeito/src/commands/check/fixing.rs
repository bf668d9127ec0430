//! `--fix` and `--diff`.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use jeito_check::{Policy, Repair, Safety, Survey};
use jeito_core::{Host, Reason, Rule, real_path};
use similar::TextDiff;

use crate::context::Context;
use crate::failure::Failure;
use crate::output::Output;

/// A file that is renamed gets loaded, and only then shows what else it needs.
const ROUNDS: usize = 3;

/// Applies the repairs, and follows any of `paths` that it renames. Returns whether all succeeded.
pub(super) fn apply(
    context: &Context,
    hosts: &[Host],
    paths: &mut [PathBuf],
    policy: &Policy,
    most: Safety,
    output: &mut Output,
) -> Result<bool, Failure> {
    for _ in 0..ROUNDS {
        let repairs = Survey::new(&context.environment, hosts, paths).repairs(policy, most);
        let mut has_failed = false;
        for repair in &repairs {
            let place = output.place(repair.path(), None);
            if let Err(error) = repair.apply() {
                has_failed = true;
                output.warning(
                    Some(place),
                    &Reason::new(
                        Rule::UnreadableFile,
                        format!("not fixed: {error}"),
                        "fix it by hand, or run this again",
                    ),
                )?;
                continue;
            }
            output.fact("fixed", &format!("{place} ({})", repair.rules().join(", ")))?;
            if let Repair::Move { path, to, .. } = repair {
                paths.iter_mut().filter(|chosen| *chosen == path).for_each(|chosen| chosen.clone_from(to));
            }
        }
        if has_failed || repairs.is_empty() {
            return Ok(!has_failed);
        }
    }
    Ok(true)
}

/// Prints the repairs in git's format. Like `git diff --exit-code`, it fails if there are any.
pub(super) fn print_diff(repairs: &[Repair], context: &Context, output: &mut Output) -> Result<(), Failure> {
    // Git takes a path from the repository's root, and none that leads through a link.
    let root = Some(real_path(&context.environment.project_root())).filter(|root| root.join(".git").exists());
    let place = |path: &Path, output: &Output| {
        let inside = root.as_ref().and_then(|root| Some(real_path(path).strip_prefix(root).ok()?.to_owned()));
        output.place(inside.as_deref().unwrap_or(path), None)
    };
    let mut text = String::new();
    for repair in repairs {
        let (path, (before, after)) = (place(repair.path(), output), repair.texts());
        if matches!(repair, Repair::Rewrite { before, .. } if str::from_utf8(before).is_err()) {
            let reason =
                Reason::new(Rule::NotUtf8, "a diff cannot change a file's encoding", "run with --fix");
            output.warning(Some(path), &reason)?;
            continue;
        }
        let old = if matches!(repair, Repair::Create { .. }) {
            "/dev/null".to_owned()
        } else {
            format!("a/{path}")
        };
        _ = if let Repair::Move { to, .. } = repair {
            let to = place(to, output);
            write!(text, "diff --git a/{path} b/{to}\nrename from {path}\nrename to {to}\n")
        } else {
            let mode = if matches!(repair, Repair::Create { .. }) { "new file mode 100644\n" } else { "" };
            let diff = TextDiff::from_lines(before.as_str(), after);
            write!(
                text,
                "diff --git a/{path} b/{path}\n{mode}{}",
                diff.unified_diff().context_radius(2).header(&old, &format!("b/{path}"))
            )
        };
    }
    if output.is_json {
        output.json(&serde_json::json!({ "diff": text }))?;
    } else {
        output.verbatim(text.as_bytes())?;
    }
    if repairs.is_empty() { Ok(()) } else { Err(Failure::Reported) }
}
