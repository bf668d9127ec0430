//! The lints of `check --for`, `pack` and `push`. They are explained here, and `jeito-publish` runs them.

use jeito_core::Host;

use super::{Check, Example, Lint};

const CLEAN: &str = "---\nname: notes\ndescription: Drafts release notes. Use when a version is about to ship.\n---\nGroup the changes by kind.\n";

const fn lint(
    name: &'static str,
    summary: &'static str,
    explanation: &'static str,
    wrong: Option<&'static str>,
) -> Lint {
    let example = match wrong {
        Some(wrong) => Some(Example { host: Host::Jeito, wrong, right: CLEAN }),
        None => None,
    };
    Lint { explanation, example, ..Lint::new(name, summary, Check::Upload) }
}

/// `upload-frontmatter`.
pub const FRONTMATTER: Lint = lint(
    "upload-frontmatter",
    "The frontmatter cannot be put in the form that an upload needs.",
    "An upload has strict YAML in UTF-8, with six keys. Slips of typing and saving are mended on the way. This is \
     what is left: a file whose meaning is unclear, or an extra key that has no free place under `metadata`.",
    Some(
        "---\nname: notes\ndescription: Drafts release notes. Use when a version is about to ship.\nversion: 2\nmetadata:\n  version: \"1\"\n---\nGroup the changes by kind.\n",
    ),
);

/// `upload-meaning`.
pub const MEANING: Lint = lint(
    "upload-meaning",
    "The skill relies on something that claude.ai and the Claude API do not have.",
    "A user-only flag, `disallowed-tools`, hooks, `context: fork`, `when_to_use` and inline commands are errors: \
     the uploaded skill would do something else. `model`, `effort`, `paths`, `user-invocable: false` and \
     placeholders are warnings.",
    Some(
        "---\nname: notes\ndescription: Drafts release notes. Use when a version is about to ship.\ndisable-model-invocation: true\n---\nGroup the changes by kind.\n",
    ),
);

/// `upload-file`.
pub const FILE: Lint = lint(
    "upload-file",
    "A file cannot go into an upload.",
    "It is unreadable, is no regular file, or is a link to a folder or to something that is not uploaded. Or its \
     name is not UTF-8, or has a control character, a backslash or a double quote.",
    Some(
        "==> .claude/skills/notes/SKILL.md\n---\nname: notes\ndescription: Drafts release notes. Use when a version is about to ship.\n---\nGroup the changes by kind.\n==> plan.txt\nPrivate.\n==> .claude/skills/notes/plan.txt -> ../../../plan.txt\n",
    ),
);

/// `upload-secret`.
pub const SECRET: Lint = lint(
    "upload-secret",
    "A secret would leave the machine.",
    "The skill has a `.env` file, a key file, or a key that the audit finds in its text. Everyone in a workspace \
     can use an uploaded skill. No setting lifts this refusal.",
    Some(
        "==> .claude/skills/notes/SKILL.md\n---\nname: notes\ndescription: Drafts release notes. Use when a version is about to ship.\n---\nGroup the changes by kind.\n==> .claude/skills/notes/.env\nPASSWORD=tulip\n",
    ),
);

/// `upload-possible-secret`.
pub const POSSIBLE_SECRET: Lint = lint(
    "upload-possible-secret",
    "A value looks like a password or a key.",
    "It has no issuer's format, or lies in a binary file or an archive, so it may be a sample. If it is, suppress this rule for the file.",
    Some(
        "---\nname: notes\ndescription: Drafts release notes. Use when a version is about to ship.\n---\nSign in with password=q7Zp2Lw9Xk4Tm8Rb.\n",
    ),
);

/// `upload-nested-skill`.
pub const NESTED_SKILL: Lint = lint(
    "upload-nested-skill",
    "The skill holds a second `SKILL.md`.",
    "An upload is one skill, with one `SKILL.md` at its top.",
    Some(
        "==> .claude/skills/notes/SKILL.md\n---\nname: notes\ndescription: Drafts release notes. Use when a version is about to ship.\n---\nGroup the changes by kind.\n==> .claude/skills/notes/assets/SKILL.md\nA template.\n",
    ),
);

/// `upload-limit`.
pub const LIMIT: Lint = lint(
    "upload-limit",
    "The skill is too large for its destination.",
    "The API takes under 30 MB, uncompressed. claude.ai takes 200 files and names no size, so 30 MB is a warning \
     there. Its documents give both 200 and 1,024 characters for a description, so one between the two is advice.",
    None,
);

/// `upload-container`.
pub const CONTAINER: Lint = lint(
    "upload-container",
    "A script needs the network, an install, or a package that the API's container is not known to have.",
    "The container has no network and installs nothing. Its published list of Python packages may be incomplete, \
     so this is a warning. On claude.ai the network depends on a setting, so it is advice.",
    Some(
        "==> .claude/skills/notes/SKILL.md\n---\nname: notes\ndescription: Drafts release notes. Use when a version is about to ship.\n---\nRun scripts/draft.py.\n==> .claude/skills/notes/scripts/draft.py\nimport towncrier\n",
    ),
);

/// `upload-change`.
pub const CHANGE: Lint = lint(
    "upload-change",
    "The upload differs from the skill's folder in a harmless way.",
    "Extra keys move under `metadata`, slips in the frontmatter are mended, the folder takes the skill's name, and \
     the top-level `evals` and what tools leave behind are left out. So is what git ignores, with a warning. The source is never changed.",
    Some(
        "---\nname: notes\ndescription: Drafts release notes. Use when a version is about to ship.\nversion: 2\n---\nGroup the changes by kind.\n",
    ),
);
