//! The catalog's budget, which follows from the model's context window.

use super::settings::Settings;

pub(super) const DEFAULT: &str = "gpt-6.3-astra";

/// The start of a model's name, its window, and the most that `model_context_window` can make of that.
const WINDOWS: [(&str, usize, usize); 14] = [
    (DEFAULT, 272_000, 872_000),
    ("gpt-6.2-sol", 500_000, 872_000),
    ("gpt-6.2-astra", 272_000, 872_000),
    ("gpt-6.1-sol", 500_000, 872_000),
    ("gpt-6.1-terra", 500_000, 872_000),
    ("gpt-6-astra", 272_000, 872_000),
    ("gpt-6-sol", 272_000, 872_000),
    ("gpt-6-luna", 272_000, 872_000),
    ("gpt-5.6-sol", 272_000, 872_000),
    ("gpt-5.6-terra", 272_000, 872_000),
    ("gpt-5.6-luna", 272_000, 872_000),
    ("gpt-daybreak-blue-latest", 272_000, 872_000),
    ("gpt-daybreak-red-latest", 372_000, 372_000),
    ("codex-auto-review", 272_000, 872_000),
];

const OTHER_WINDOW: usize = 272_000;
const MAX_CONFIGURED_TOKENS: usize = 10_000;

/// The budget in tokens: the setting, or else 2% of the window.
pub(super) fn budget(model: &str, settings: &Settings) -> usize {
    if let Some(tokens) = settings.max_context_tokens {
        return tokens.get().min(MAX_CONFIGURED_TOKENS);
    }
    let bare = model.split_once('/').map_or(model, |(_, bare)| bare);
    let known = WINDOWS.iter().find(|(start, ..)| bare.starts_with(start));
    let (window, most) = known.map_or((OTHER_WINDOW, OTHER_WINDOW), |&(_, window, most)| (window, most));
    (settings.context_window.unwrap_or(window).min(most) / 50).max(1)
}
