//! Copilot CLI, as observed from outside.

use super::Facts;

pub(super) const FACTS: Facts = Facts {
    id: "copilot",
    title: "Copilot CLI",
    version: "1.0.102",
    own_folders: &[".github/skills", ".copilot"],
    ..super::jeito::FACTS
};
