//! Syntax trees, within a budget that grows only with the size of the text.

use std::cell::RefCell;
use std::ops::ControlFlow;

use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

/// Larger code is searched as text.
const LARGEST: usize = 2 << 20;
/// A tree is followed this deep at once. What lies deeper is read afterwards, so that no stack overflows.
pub(crate) const DEEPEST: usize = 48;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Grammar {
    Shell,
    Python,
    JavaScript,
    TypeScript,
    Tsx,
}

impl Grammar {
    /// By a file's extension, a fence's label or an interpreter's name.
    pub(crate) fn named(name: &str) -> Option<Self> {
        Some(match name.trim_end_matches(|last: char| last.is_ascii_digit() || last == '.') {
            "sh" | "bash" | "zsh" | "dash" | "ksh" | "ash" | "fish" | "shell" | "console" | "terminal"
            | "command" | "bats" => Self::Shell,
            "py" | "pyw" | "python" | "pypy" => Self::Python,
            "js" | "mjs" | "cjs" | "jsx" | "javascript" | "node" | "nodejs" => Self::JavaScript,
            "ts" | "mts" | "cts" | "typescript" | "deno" | "bun" | "ts-node" => Self::TypeScript,
            "tsx" => Self::Tsx,
            _ => return None,
        })
    }

    /// `None` if `code` is too large or too tangled.
    pub(crate) fn parse(self, code: &str) -> Option<Tree> {
        thread_local!(static PARSER: RefCell<Parser> = RefCell::new(Parser::new()));
        if code.len() > LARGEST {
            return None;
        }
        let language = match self {
            Self::Shell => tree_sitter_bash::LANGUAGE,
            Self::Python => tree_sitter_python::LANGUAGE,
            Self::JavaScript => tree_sitter_javascript::LANGUAGE,
            Self::TypeScript => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
            Self::Tsx => tree_sitter_typescript::LANGUAGE_TSX,
        };
        // Steps and bytes are counted, not time, so that the result is the same on every machine.
        let (mut steps, bytes) = (100 + code.len() / 10, std::cell::Cell::new(65_536 + code.len() * 64));
        let mut read = |at: usize, _| {
            let chunk = code.as_bytes().get(at..code.ceil_char_boundary(at + 256)).unwrap_or_default();
            bytes.set(bytes.get().saturating_sub(chunk.len()));
            if bytes.get() == 0 { &[][..] } else { chunk }
        };
        let mut progress = |_: &ParseState| {
            steps = steps.saturating_sub(1);
            if steps == 0 || bytes.get() == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let tree = PARSER.with_borrow_mut(|parser| {
            parser.set_language(&language.into()).ok()?;
            parser.parse_with_options(
                &mut read,
                None,
                Some(ParseOptions::new().progress_callback(&mut progress)),
            )
        });
        tree.filter(|_| bytes.get() > 0)
    }
}

/// The named children of `node`, without comments.
pub(crate) fn children(node: Node<'_>) -> Vec<Node<'_>> {
    if node.child_count() == 0 {
        return Vec::new();
    }
    node.named_children(&mut node.walk()).filter(|child| child.kind() != "comment").collect()
}

pub(crate) fn source<'c>(node: Node, code: &'c str) -> &'c str {
    code.get(node.byte_range()).unwrap_or_default()
}
