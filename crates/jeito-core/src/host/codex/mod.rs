//! Codex, as observed from outside.

use super::Facts;

pub(super) const FACTS: Facts = Facts {
    id: "codex",
    title: "Codex",
    version: "0.177.4",
    own_folders: &[".codex"],
    ..super::jeito::FACTS
};
