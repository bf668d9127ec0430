//! The values of shell words: quotes, expansions and here-documents.

use tree_sitter::Node;

use super::{Shell, read_with};
use crate::encoded::unescape;
use crate::pattern::pattern;
use crate::syntax::{children, source};
use crate::value::{HOLE, Value};

impl<'t> Shell<'_, '_, 't> {
    /// `None` if `node` is no word.
    pub(super) fn word(&mut self, node: Node<'t>) -> Option<Value> {
        let text = source(node, self.code);
        let inner = |opening: usize| text.get(opening..text.len().saturating_sub(1)).unwrap_or_default();
        Some(match node.kind() {
            "word" | "number" | "regex" | "extglob_pattern" => Value::known(&text.replace('\\', "")),
            "raw_string" => Value::known(inner(1)),
            "ansi_c_string" => unescape(inner(2)),
            "string" => self.interpolate(node, 1),
            "concatenation" | "command_name" => self.interpolate(node, 0),
            "simple_expansion" | "expansion" => self.expansion(node),
            "array" => {
                let items = children(node)
                    .into_iter()
                    .map(|item| (String::new(), self.evaluate(item, &Value::default())));
                Value::collection(items.collect())
            }
            "command_substitution" | "process_substitution" => {
                let output = match children(node)[..] {
                    [file] if file.kind() == "file_redirect" => {
                        let path = self.sequence(file, &Value::default());
                        self.scan.read_file(&path)
                    }
                    _ => self.subshell(node, &Value::default()),
                };
                if output.text.is_empty() || node.kind() == "process_substitution" {
                    output.with_text(HOLE)
                } else {
                    output
                }
            }
            _ => return None,
        })
    }

    /// The text of `node` without `margin` bytes of quotes, with each child's value in its place.
    fn interpolate(&mut self, node: Node<'t>, margin: usize) -> Value {
        let (mut value, mut from) = (Value::default(), node.start_byte() + margin);
        let literal = |text: Option<&str>| text.unwrap_or_default().replace("\\\"", "\"").replace("\\$", "$");
        for child in children(node).into_iter().filter(|child| !child.kind().ends_with("_content")) {
            let part = self.evaluate(child, &Value::default());
            // The grammar counts the space before an expansion as part of it.
            let space = source(child, self.code).bytes().take_while(|&byte| byte == b' ').count();
            value.append(&literal(self.code.get(from..child.start_byte() + space)), &part);
            from = child.end_byte();
        }
        value.push(&literal(self.code.get(from..node.end_byte().saturating_sub(margin))));
        value
    }

    fn expansion(&mut self, node: Node<'t>) -> Value {
        let text = source(node, self.code).trim_start().trim_start_matches(['$', '{', '!']);
        let length =
            text.find(|it: char| !it.is_ascii_alphanumeric() && it != '_' && it != '@').unwrap_or(text.len());
        let (name, operator) = text.split_at(length);
        let has_default = [":-", ":=", "-", "="].iter().any(|start| operator.starts_with(start));
        let operands: Vec<Value> =
            children(node).into_iter().skip(1).map(|child| self.evaluate(child, &Value::default())).collect();
        if self.depth < 8 {
            self.backticks(node);
        }
        self.go_to(node);
        let value = match self.variables.get(name).or(self.scan.held.get(name)) {
            Some(value) => value.clone(),
            None if name == "IFS" => Value::known(" "),
            // By custom, what is in lower case is the script's own.
            None if name.bytes().any(|byte| byte.is_ascii_lowercase()) => {
                Value::known(&format!("${{{name}}}")).with_origin(self.outer)
            }
            None => self.scan.read_variable(name).with_origin(self.outer),
        };
        let default = Value::joined(&operands, "");
        if has_default && value.is_opaque() && !default.text.is_empty() {
            default.with_origin(&value)
        } else {
            value
        }
    }

    pub(super) fn here_document(&mut self, parts: &[Node<'t>]) -> Value {
        let part = |kind| parts.iter().copied().find(|part| part.kind() == kind);
        let Some(body) = part("heredoc_body") else { return Value::default() };
        if part("heredoc_start").is_some_and(|start| source(start, self.code).contains(['\'', '"', '\\'])) {
            let text = source(body, self.code);
            return Value::known(text).with_rest(text);
        }
        self.backticks(body);
        self.interpolate(body, 0).with_rest(source(body, self.code))
    }

    /// The grammar misses backticks in here-documents and in `${a:-…}`.
    fn backticks(&mut self, node: Node) {
        for (_, command) in pattern!(r"(?:^|[^\\`])`([^`\n]*[^`\n\\])`").all_in(source(node, self.code)) {
            self.go_to(node);
            let outer = self.outer;
            self.scan.nested(|scan| read_with(scan, command, 1, outer));
        }
    }
}
