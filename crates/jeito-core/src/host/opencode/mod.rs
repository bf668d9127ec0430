//! OpenCode, as observed from outside.

use super::Facts;

pub(super) const FACTS: Facts = Facts {
    id: "opencode",
    title: "OpenCode",
    version: "1.19.5",
    own_folders: &[".opencode", ".config/opencode"],
    ..super::jeito::FACTS
};
