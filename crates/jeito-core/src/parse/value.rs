//! A YAML tree that remembers where each part was written.

use std::borrow::Cow;
use std::ops::Range;

use serde::{Serialize, Serializer};

/// A YAML value under the 1.2 core schema, with aliases expanded.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Value {
    /// `null`, `~` or nothing.
    Null,
    /// `true` or `false`.
    Bool(bool),
    /// An integer or a fraction.
    Number(f64),
    /// A string.
    Text(String),
    /// A sequence.
    List(Vec<Node>),
    /// A mapping.
    Map(Mapping),
}

/// A value and its place.
#[derive(Clone, Debug, Serialize)]
#[serde(transparent)]
pub struct Node {
    /// The value.
    pub value: Value,
    /// Its bytes in the document's text. A block scalar's span leaves out its `>` or `|` line.
    #[serde(skip)]
    pub span: Range<usize>,
}

/// A key and its value.
#[derive(Clone, Debug)]
pub struct Entry {
    /// The key, as text.
    pub key: String,
    /// The key's bytes in the document's text.
    pub key_span: Range<usize>,
    /// The value.
    pub node: Node,
}

/// Entries in written order. Duplicate keys are all kept, and the last one counts.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mapping {
    /// The entries.
    pub entries: Vec<Entry>,
}

impl Mapping {
    /// The last entry with exactly this key.
    pub fn entry(&self, key: &str) -> Option<&Entry> {
        self.entries.iter().rfind(|entry| entry.key == key)
    }

    /// The value of [`Self::entry`].
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.entry(key).map(|entry| &entry.node.value)
    }
}

impl Value {
    /// The value as JavaScript's `String()` gives it, which is what hosts show for a value of the wrong type.
    pub(crate) fn coerced(&self) -> Cow<'_, str> {
        match self {
            Value::Null => "null".into(),
            Value::Bool(flag) => flag.to_string().into(),
            Value::Number(number) => ryu_js::Buffer::new().format(*number).to_owned().into(),
            Value::Text(text) => text.into(),
            Value::List(items) => {
                let parts = items.iter().map(|item| match &item.value {
                    Value::Null => "".into(),
                    value => value.coerced(),
                });
                parts.collect::<Vec<_>>().join(",").into()
            }
            Value::Map(_) => "[object Object]".into(),
        }
    }

    /// The string itself, or the strings of a list.
    pub(crate) fn strings(&self) -> Vec<&str> {
        match self {
            Value::List(items) => items.iter().filter_map(|item| item.value.as_text()).collect(),
            value => value.as_text().into_iter().collect(),
        }
    }

    /// The string, if this is one.
    pub fn as_text(&self) -> Option<&str> {
        if let Value::Text(text) = self { Some(text) } else { None }
    }

    /// The mapping, if this is one.
    pub fn as_mapping(&self) -> Option<&Mapping> {
        if let Value::Map(mapping) = self { Some(mapping) } else { None }
    }

    /// Applies `change` to every string and key below this value.
    pub(crate) fn edit_texts(&mut self, change: &impl Fn(&mut String)) {
        match self {
            Value::Text(text) => change(text),
            Value::List(items) => items.iter_mut().for_each(|item| item.value.edit_texts(change)),
            Value::Map(mapping) => {
                for entry in &mut mapping.entries {
                    change(&mut entry.key);
                    entry.node.value.edit_texts(change);
                }
            }
            Value::Null | Value::Bool(_) | Value::Number(_) => {}
        }
    }
}

// Two values are equal wherever they were written.
impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

impl PartialEq for Entry {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key && self.node == other.node
    }
}

impl Serialize for Mapping {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.entries.iter().map(|entry| (&entry.key, &entry.node)))
    }
}
