//! Gemini CLI, as observed from outside.

use super::Facts;

pub(super) const FACTS: Facts = Facts {
    id: "gemini",
    title: "Gemini CLI",
    version: "0.72.0",
    own_folders: &[".gemini"],
    ..super::jeito::FACTS
};
