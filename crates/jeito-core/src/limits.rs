//! The sizes past which a skill is refused. Each leaves every other skill unaffected.

/// Bytes in a `SKILL.md`. A host may set a lower limit of its own.
pub const SKILL_FILE_BYTES: u64 = 2 << 20;

/// Bytes in the frontmatter, with its aliases expanded.
pub const FRONTMATTER_BYTES: usize = 64 << 10;

/// Levels of nesting in the frontmatter, with its aliases expanded.
pub const FRONTMATTER_LEVELS: usize = 32;

/// Problems of one kind in one field that are reported at a time. The rest show once those are mended.
pub const PROBLEMS_ALIKE: usize = 8;

/// Bytes that arguments may add to a body, reckoned as if every `$` were a placeholder.
pub const FILLED_BYTES: usize = 64 << 20;

/// Files in one skill.
pub const BUNDLE_FILES: usize = 20_000;

/// Bytes in one skill.
pub const BUNDLE_BYTES: u64 = 256 << 20;

/// Skills in one library.
pub const LIBRARY_SKILLS: usize = 200_000;

/// Bytes in a settings file or plugin manifest. Claude Code's state file grows with use.
pub const SETTINGS_BYTES: u64 = 256 << 20;

/// Bytes in a file of Jeito's own, such as its settings or a baseline.
pub const STORED_BYTES: u64 = 64 << 20;

/// Characters in a name, by the specification.
pub const NAME_CHARACTERS: usize = 64;
