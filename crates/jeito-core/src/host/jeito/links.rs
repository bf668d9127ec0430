//! The links that would bring some other file of the user's to the model.

use std::path::Path;

use crate::discover::walk::SKILL_FILE;
use crate::skill::Form;
use crate::{Environment, Reason, Rule, Skill};

/// A link from a cloned project to `~/.netrc` would put that file's first line into the catalog.
pub(super) fn require_markdown(path: &Path) -> Result<(), Reason> {
    let target = path.canonicalize().map_err(|error| crate::file::unreadable(path, &error))?;
    let is_markdown = target
        .extension()
        .is_some_and(|end| ["md", "markdown", "mdx"].iter().any(|known| end.eq_ignore_ascii_case(known)));
    if is_markdown {
        return Ok(());
    }
    let message = format!("the file is a link to {}, which is not Markdown", target.display());
    Err(Reason::new(Rule::LinkLeavesSkill, message, "link to a `.md` file, or put the text here"))
}

/// Skips what an untrusted project links in from outside, but for other skills: it could be the user's diary.
pub(super) fn refuse_borrowed_files(skills: &mut [Skill], environment: &Environment) {
    let given =
        environment.added_dirs.iter().chain(&environment.skill_dirs).map(|dir| environment.resolve(dir));
    let own: Vec<_> = environment
        .project_dirs()
        .into_iter()
        .chain(given)
        .filter(|dir| dir.parent().is_some())
        .filter_map(|dir| dir.canonicalize().ok())
        .collect();
    let git_root = own.iter().find(|dir| dir.join(".git").exists());
    for skill in skills
        .iter_mut()
        .filter(|skill| skill.needs_trust() && (skill.is_link || skill.form == Form::Command))
    {
        let Ok(target) = skill.path.canonicalize() else { continue };
        // Without git, every parent counts as the project; only the one that holds the link is its own.
        let holder =
            own.iter().filter(|dir| skill.path.starts_with(dir)).max_by_key(|dir| dir.as_os_str().len());
        if !target.ends_with(SKILL_FILE)
            && target != skill.path
            && !holder.into_iter().chain(git_root).any(|dir| target.starts_with(dir))
        {
            let message =
                format!("a link leads to {}, outside a project that is not trusted", target.display());
            skill.skip(Reason::new(
                Rule::LinkLeavesSkill,
                message,
                "put the text in the project, or trust it (`--trust`)",
            ));
            skill.description.clear();
        }
    }
}
