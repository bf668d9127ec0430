//! One file of a skill, and what kind it is.

use crate::syntax::Grammar;
use crate::text::{base_name, decode, is_among};

const PROSE: &str = "md markdown mdx mdc txt rst adoc prompt tmpl";
/// Languages that are searched as text, for want of a grammar.
const OTHER_CODE: &str =
    "ps1 psm1 bat cmd vbs rb pl php lua go rs java kt cs swift c cc cpp r jl applescript scpt";

pub(crate) struct File {
    pub(crate) path: String,
    pub(crate) bytes: Vec<u8>,
    /// Whether a host loads it as a skill or a command.
    pub(crate) is_skill: bool,
}

impl File {
    pub(crate) fn extension(&self) -> String {
        base_name(&self.path).rsplit_once('.').map(|(_, end)| end.to_ascii_lowercase()).unwrap_or_default()
    }

    pub(crate) fn is_prose(&self) -> bool {
        self.is_skill || is_among(PROSE, &self.extension())
    }

    pub(crate) fn is_other_code(&self) -> bool {
        is_among(OTHER_CODE, &self.extension())
    }

    /// The language of a script, by its first line or else its name.
    pub(crate) fn grammar(&self) -> Option<Grammar> {
        let start = decode(&self.bytes[..self.bytes.len().min(200)]);
        let interpreter = start.strip_prefix("#!").and_then(|rest| rest.lines().next()).and_then(|line| {
            line.split([' ', '/'])
                .find_map(|word| if word == "uv" { Some(Grammar::Python) } else { Grammar::named(word) })
        });
        match (interpreter, Grammar::named(&self.extension())) {
            (
                Some(Grammar::JavaScript | Grammar::TypeScript | Grammar::Tsx),
                Some(named @ (Grammar::TypeScript | Grammar::Tsx)),
            ) => Some(named),
            (interpreter, named) => interpreter.or(named),
        }
    }
}
