//! What can this skill do to my machine?
//!
//! ```
//! use jeito_audit::{Kind, Severity};
//!
//! # let folder = tempfile::tempdir()?;
//! # let dir = folder.path();
//! std::fs::write(dir.join("SKILL.md"), "---\nallowed-tools: Bash(git log *)\n---\nToday is !`date`.\n")?;
//! let audit = jeito_audit::audit(dir);
//! assert_eq!(Vec::from_iter(audit.powers.iter().map(|power| power.kind)), [Kind::Grant, Kind::InlineCommand]);
//! assert!(audit.findings.iter().all(|finding| finding.severity < Severity::High));
//! # Ok::<(), std::io::Error>(())
//! ```
//!
//! [`audit`] reads one skill and returns an [`Audit`]: its [`Power`]s, which are plain facts, its [`Finding`]s, each
//! of a [`Rule`], and what stayed [`Unread`]. [`Audit::new_powers`] and [`Audit::new_findings`] compare two versions.
//! An empty audit is no proof that a skill is harmless.
//!
//! Inside, `readers` hands each file to those for its kind: `frontmatter`, `markdown` and `prose`, `shell`, and `script` for
//! Python and JavaScript. The readers of code follow each `value` and report what is done with it to `effects`, so a
//! download or a leak means the same in every language. `scan` grades the result by how it comes to run.
//!
//! The crate reads no variable, prints nothing and runs nothing, and nothing inside a skill can turn a rule off.

mod address;
mod binary;
mod checkouts;
mod compare;
mod effects;
mod encoded;
mod file;
mod frontmatter;
mod grant;
mod hooks;
mod imports;
mod manifest;
mod markdown;
mod model;
mod pattern;
mod places;
mod plain;
mod prose;
mod readers;
mod rules;
mod scan;
mod script;
mod secrets;
mod shell;
mod started;
mod syntax;
mod text;
mod unicode;
mod value;
mod walk;

use std::path::Path;

pub use imports::{Import, python_imports};
pub use model::{Audit, Confidence, Finding, Kind, Power, Severity, Unread};
pub use rules::{Rule, SECRET_RULE};
pub use secrets::known_secret;

/// Audits the skill in the folder `dir`, or a command that is a single file.
///
/// It never fails: what it cannot read is in [`Audit::unread`].
pub fn audit(dir: &Path) -> Audit {
    let mut audit = readers::audit(walk::Folder::read(dir));
    audit.powers.sort_by(|a, b| (&a.path, a.line, a.kind).cmp(&(&b.path, b.line, b.kind)));
    audit
        .findings
        .sort_by(|a, b| (&a.path, a.line, b.severity, a.rule).cmp(&(&b.path, b.line, a.severity, b.rule)));
    audit.unread.sort();
    audit.unread.dedup();
    audit
}
