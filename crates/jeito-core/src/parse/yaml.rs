//! Builds the spanned tree from YAML events, within the frontmatter limits.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use granit_parser::{ErrorKind, Event, Parser, ScalarStyle, StrInput, StructureStyle, Tag};

use super::patch::Patched;
use super::{Entry, Mapping, Node, Value};
use crate::limits::{FRONTMATTER_BYTES, FRONTMATTER_LEVELS};
use crate::{Problem, Reason, Rule};

/// Why a text gave no tree.
#[derive(Debug)]
pub(crate) enum Error {
    /// The parser's complaint, and where in the document it stopped.
    Syntax {
        message: String,
        offset: usize,
    },
    TooLarge,
    TooDeep,
}

impl Error {
    /// The problem, for frontmatter at the bytes `block` of `text`.
    pub(crate) fn problem(&self, text: &str, block: Range<usize>) -> Problem {
        match self {
            Error::Syntax { message, offset } => {
                let start = text.floor_char_boundary(*offset);
                let message = format!("the frontmatter is not valid YAML: {message}");
                let hint =
                    "write each field as `key: value`, with text in double quotes or indented under its key";
                Reason::new(Rule::InvalidYaml, message, hint).at(text, start..start)
            }
            Error::TooLarge => {
                let message = format!(
                    "the frontmatter, with its aliases expanded, is over the limit of {} KiB",
                    FRONTMATTER_BYTES >> 10
                );
                let hint = "check the closing `---`, and move long text into the body";
                Reason::new(Rule::FrontmatterSizeLimit, message, hint).at(text, block)
            }
            Error::TooDeep => {
                let message =
                    format!("the frontmatter nests deeper than the limit of {FRONTMATTER_LEVELS} levels");
                Reason::new(Rule::FrontmatterDepthLimit, message, "flatten it").at(text, block)
            }
        }
    }
}

/// Parses one YAML document. Spans refer to `original`, from which `source` was taken.
pub(crate) fn parse(original: &str, source: &Patched) -> Result<Node, Error> {
    parse_indented(original, source, true)
}

/// The same, but quoted text and brackets may continue at any indentation, as libyaml allows.
pub(crate) fn parse_loosely(original: &str, source: &Patched) -> Result<Node, Error> {
    parse_indented(original, source, false)
}

fn parse_indented(original: &str, source: &Patched, is_strict: bool) -> Result<Node, Error> {
    if source.text.len() > FRONTMATTER_BYTES {
        return Err(Error::TooLarge);
    }
    // Hosts accept the control characters that YAML forbids, so they cross the parser in disguise.
    let disguised = disguise_controls(&source.text);
    let text = disguised.as_ref().map_or(&*source.text, |disguised| &disguised.text);
    let origin = |position| {
        let position = disguised.as_ref().map_or(position, |disguised| disguised.origin(position));
        original.floor_char_boundary(source.origin(position))
    };
    let options = granit_parser::options! {
        strict_indentation: is_strict,
        bom_inside_document_as_content: true,
        simple_key_max_lookahead: FRONTMATTER_BYTES,
        block_scalar_eof_without_line_feed: !is_strict,
    };
    let parser = Parser::new_from_str_with_options(text, options);
    let mut node =
        Builder { parser, text, origin: &origin, anchors: HashMap::new(), weight: 0 }.document()?;
    if disguised.is_some() {
        node.value.edit_texts(&|text| *text = text.chars().map(reveal).collect());
    }
    Ok(node)
}

/// A private-use range that stands in for the characters below U+10000 that YAML forbids.
const DISGUISE: u32 = 0x10_0000;

fn is_forbidden(character: char) -> bool {
    character.is_control() && !matches!(character, '\t' | '\n' | '\r' | '\0')
}

fn disguise_controls(text: &str) -> Option<Patched<'_>> {
    // Looking at bytes first keeps this off the path of ordinary files. 0xC2 leads U+0080 to U+00BF.
    let may_have = |byte: u8| (byte < b' ' && byte != b'\n') || byte == 0x7f || byte == 0xc2;
    if !text.bytes().fold(false, |found, byte| found | may_have(byte)) || !text.contains(is_forbidden) {
        return None;
    }
    let edits =
        text.char_indices().filter(|&(_, character)| is_forbidden(character)).map(|(at, character)| {
            let stand_in = char::from_u32(DISGUISE + u32::from(character)).unwrap_or(character);
            (at..at + character.len_utf8(), stand_in.to_string())
        });
    Some(Patched::new(text, 0..text.len(), edits))
}

fn reveal(character: char) -> char {
    let hidden = u32::from(character).checked_sub(DISGUISE).and_then(char::from_u32);
    hidden.filter(|&hidden| is_forbidden(hidden)).unwrap_or(character)
}

/// A finished node, with what it would add to the limits if an alias repeated it.
#[derive(Clone)]
struct Built {
    node: Node,
    weight: usize,
    levels: usize,
}

struct Builder<'a, F> {
    parser: Parser<'a, StrInput<'a>>,
    text: &'a str,
    origin: &'a F,
    anchors: HashMap<usize, Built>,
    weight: usize,
}

impl<'a, F: Fn(usize) -> usize> Builder<'a, F> {
    fn document(mut self) -> Result<Node, Error> {
        let mut root = None;
        loop {
            match self.next()? {
                (Event::StreamEnd { .. }, span) => {
                    return Ok(root.unwrap_or(Node { value: Value::Null, span }));
                }
                (event, span) if event.is_node() && root.is_some() => {
                    return Err(Error::Syntax {
                        message: "a second document begins".into(),
                        offset: span.start,
                    });
                }
                (event, span) if event.is_node() => root = Some(self.node(event, span, 0)?.node),
                _ => {}
            }
        }
    }

    fn next(&mut self) -> Result<(Event<'a>, Range<usize>), Error> {
        match self.parser.next_event() {
            Some(Ok((event, span))) => {
                let span = span.byte_range().unwrap_or_default();
                if self.is_indented_by_tab(&event, span.start) {
                    return Err(Error::Syntax {
                        message: "a tab is used for indentation".into(),
                        offset: (self.origin)(span.start),
                    });
                }
                Ok((event, (self.origin)(span.start)..(self.origin)(span.end.max(span.start))))
            }
            Some(Err(error)) if matches!(error.kind(), ErrorKind::RecursionLimitExceeded) => {
                Err(Error::TooDeep)
            }
            Some(Err(error)) => {
                let offset = (self.origin)(error.marker().byte_offset().unwrap_or_default());
                Err(Error::Syntax { message: error.info(), offset })
            }
            None => Err(Error::Syntax { message: "it ends early".into(), offset: (self.origin)(0) }),
        }
    }

    /// The parser lets a tab pass after some spaces, which neither YAML nor the hosts do.
    fn is_indented_by_tab(&self, event: &Event, start: usize) -> bool {
        let (Event::MappingStart { style: StructureStyle::Block, .. }
        | Event::SequenceStart { style: StructureStyle::Block, .. }) = event
        else {
            return false;
        };
        let before = self.text.get(..start).unwrap_or_default();
        let indent = before.trim_end_matches([' ', '\t']).len();
        before[indent..].contains('\t') && (indent == 0 || before[..indent].ends_with('\n'))
    }

    fn node(&mut self, event: Event<'a>, mut span: Range<usize>, depth: usize) -> Result<Built, Error> {
        let (before, mut levels) = (self.weight, 0);
        let (value, anchor) = match event {
            Event::Alias { anchor_id, .. } => return self.alias(anchor_id, span, depth),
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                self.spend(value.len() + 1)?;
                (scalar(value.into_owned(), style, tag.as_deref()), anchor_id)
            }
            Event::SequenceStart { anchor_id, .. } => {
                (Value::List(self.children(&mut span, depth, &mut levels)?), anchor_id)
            }
            Event::MappingStart { anchor_id, .. } => {
                (Value::Map(mapping(self.children(&mut span, depth, &mut levels)?)), anchor_id)
            }
            _ => return Err(Error::Syntax { message: "a value is missing".into(), offset: span.start }),
        };
        let built = Built { node: Node { value, span }, weight: self.weight - before, levels };
        if anchor != 0 {
            self.anchors.insert(anchor, built.clone());
        }
        Ok(built)
    }

    /// Reads to the end of a collection, growing `span` and `levels` to cover it.
    fn children(
        &mut self,
        span: &mut Range<usize>,
        depth: usize,
        levels: &mut usize,
    ) -> Result<Vec<Node>, Error> {
        if depth >= FRONTMATTER_LEVELS {
            return Err(Error::TooDeep);
        }
        self.spend(1)?;
        *levels = 1;
        let mut nodes = Vec::new();
        loop {
            let (event, child_span) = self.next()?;
            if matches!(event, Event::SequenceEnd { .. } | Event::MappingEnd { .. }) {
                // A block's end is an empty mark at whatever comes next; only a bracket belongs to the span.
                if !child_span.is_empty() {
                    span.end = span.end.max(child_span.end);
                }
                return Ok(nodes);
            }
            let child = self.node(event, child_span, depth + 1)?;
            *levels = (*levels).max(child.levels + 1);
            span.end = span.end.max(child.node.span.end);
            nodes.push(child.node);
        }
    }

    fn alias(&mut self, anchor: usize, span: Range<usize>, depth: usize) -> Result<Built, Error> {
        // An alias to a collection that is still open contains itself.
        let Some(&Built { weight, levels, .. }) = self.anchors.get(&anchor) else {
            return Err(Error::TooDeep);
        };
        self.spend(weight)?;
        if depth + levels > FRONTMATTER_LEVELS {
            return Err(Error::TooDeep);
        }
        Ok(Built { node: Node { value: self.anchors[&anchor].node.value.clone(), span }, weight, levels })
    }

    fn spend(&mut self, weight: usize) -> Result<(), Error> {
        self.weight += weight;
        if self.weight > FRONTMATTER_BYTES { Err(Error::TooLarge) } else { Ok(()) }
    }
}

/// Pairs keys with values, and applies merge keys (`<<`).
fn mapping(nodes: Vec<Node>) -> Mapping {
    let (mut entries, mut merged) = (Vec::with_capacity(nodes.len() / 2), Vec::new());
    let mut nodes = nodes.into_iter();
    while let (Some(key), Some(node)) = (nodes.next(), nodes.next()) {
        let name = match key.value {
            Value::Text(text) => text,
            other => other.coerced().into_owned(),
        };
        match (name.as_str(), node.value) {
            ("<<", Value::Map(source)) => merged.extend(source.entries),
            ("<<", Value::List(sources)) => {
                for source in sources {
                    if let Value::Map(source) = source.value {
                        merged.extend(source.entries);
                    }
                }
            }
            (_, value) => entries.push(Entry { key: name, key_span: key.span, node: Node { value, ..node } }),
        }
    }
    if !merged.is_empty() {
        let mut taken: HashSet<String> = entries.iter().map(|entry| entry.key.clone()).collect();
        entries.extend(merged.into_iter().filter(|entry| taken.insert(entry.key.clone())));
    }
    Mapping { entries }
}

fn scalar(text: String, style: ScalarStyle, tag: Option<&Tag>) -> Value {
    if !matches!(style, ScalarStyle::Plain { .. })
        || tag.is_some_and(|tag| tag.is_yaml_core_schema_tag("str"))
    {
        return Value::Text(text);
    }
    match text.as_str() {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "true" | "True" | "TRUE" => Value::Bool(true),
        "false" | "False" | "FALSE" => Value::Bool(false),
        plain => number(plain).map_or(Value::Text(text), Value::Number),
    }
}

fn number(text: &str) -> Option<f64> {
    let in_base = |digits: &str, base: u32| {
        let value = |digit: char| digit.to_digit(base).map(f64::from);
        digits.chars().next()?;
        digits.chars().try_fold(0.0, |sum, digit| Some(sum * f64::from(base) + value(digit)?))
    };
    match text {
        ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => Some(f64::INFINITY),
        "-.inf" | "-.Inf" | "-.INF" => Some(f64::NEG_INFINITY),
        ".nan" | ".NaN" | ".NAN" => Some(f64::NAN),
        _ if text.starts_with("0x") => in_base(&text[2..], 16),
        _ if text.starts_with("0o") => in_base(&text[2..], 8),
        _ if text.bytes().all(|byte| byte.is_ascii_digit() || b"+-.eE".contains(&byte)) => text.parse().ok(),
        _ => None,
    }
}
