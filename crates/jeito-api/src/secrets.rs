//! The keys among the variables, and their removal from text.

use std::cmp::Reverse;

use crate::endpoint::{CUSTOM_HEADERS, Variables};

/// The environment variables that carry keys. Keep them from any program that a model can start.
pub const SECRET_VARIABLES: &[&str] =
    &["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", CUSTOM_HEADERS, "OPENAI_API_KEY"];

const MASK: &str = "[hidden]";
/// Local servers are given stand-ins such as `none` or `ollama`, and masking those would garble ordinary text.
const SHORTEST_KEY: usize = 8;

/// The keys of both providers, whichever is in use. Longest first, since one may hold another.
pub(crate) struct Secrets(Vec<String>);

impl Secrets {
    pub(crate) fn new(variables: Variables) -> Self {
        let names = SECRET_VARIABLES.iter().filter(|name| **name != CUSTOM_HEADERS);
        let headers = variables.get(CUSTOM_HEADERS).unwrap_or_default().lines().filter_map(|line| {
            let (name, value) = line.split_once(':')?;
            // Versions and beta flags are public. Any other value may be a key, after a scheme such as `Bearer`.
            let public = name.trim().to_ascii_lowercase().starts_with("anthropic-");
            value.split_whitespace().last().filter(|_| !public)
        });
        let mut keys: Vec<String> =
            names.filter_map(|name| variables.get(name)).chain(headers).map(str::to_owned).collect();
        keys.sort_by_key(|key| Reverse(key.len()));
        Self(keys)
    }

    pub(crate) fn mask(&self, text: &str) -> String {
        let keys = self.0.iter().filter(|key| key.len() >= SHORTEST_KEY);
        keys.fold(text.to_owned(), |text, key| {
            text.replace(key, MASK).replace(&key.replace('/', "\\/"), MASK) // as some JSON writers escape it
        })
    }

    /// A server's words, fit for an error: on one short line, and without even a short key.
    pub(crate) fn quote(&self, text: &str) -> String {
        const LONGEST: usize = 400;
        let masked = self.mask(text);
        let words =
            masked.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
        let is_key = |word: &str| {
            let bare = word.trim_matches(|c: char| c.is_ascii_punctuation());
            self.0.iter().any(|key| key == word || key == bare)
        };
        let line = words.map(|word| if is_key(word) { MASK } else { word }).collect::<Vec<_>>().join(" ");
        match line.char_indices().nth(LONGEST) {
            Some((end, _)) => format!("{}…", &line[..end]),
            None => line,
        }
    }
}
