//! The skills that Codex unpacks into its own folder at every start.

use super::settings::Settings;

pub(super) struct BuiltIn {
    pub(super) name: &'static str,
    /// The length of its description, which is ASCII. `None` if it is hidden from the model.
    pub(super) listed: Option<usize>,
}

pub(super) const FOLDER: &str = "skills/.system";

static ALL: [BuiltIn; 6] = [
    BuiltIn { name: "create-statusline", listed: None },
    BuiltIn { name: "imagegen", listed: Some(570) },
    BuiltIn { name: "openai-docs", listed: Some(624) },
    BuiltIn { name: "review-agent", listed: None },
    BuiltIn { name: "skill-creator", listed: Some(106) },
    BuiltIn { name: "skill-installer", listed: Some(225) },
];

pub(super) fn enabled(settings: &Settings) -> impl Iterator<Item = &'static BuiltIn> {
    ALL.iter().filter(|skill| {
        let file = settings.home.join(FOLDER).join(skill.name).join("SKILL.md");
        settings.has_built_ins && !settings.switches_off(skill.name, &file)
    })
}
