//! What is known of a value without running anything: its text, and where it came from.

use std::rc::Rc;

use crate::text::head;

/// Stands for text that is known only at run time. A shell reads it as a variable, so it survives being run.
pub(crate) const HOLE: &str = "${_}";
/// These bounds keep every operation on a value at a constant cost.
const LONGEST: usize = 4096;
const MOST_PARTS: usize = 48;
const MOST_SECRETS: usize = 6;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Secret {
    Environment,
    /// One of the user's own stores, such as `~/.ssh`.
    Store(Rc<str>),
    /// A file of the project's, such as `.env`.
    File(Rc<str>),
    Variable(Rc<str>),
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Value {
    pub(crate) text: String,
    /// The whole of a literal that is too long for `text`.
    pub(crate) whole: Option<Rc<str>>,
    /// The address that it was downloaded from.
    pub(crate) download: Option<Rc<str>>,
    pub(crate) is_decoded: bool,
    /// The gravest first.
    pub(crate) secrets: Vec<Secret>,
    /// The address, if it is a client or a connection.
    pub(crate) connection: Option<Rc<str>>,
    /// The members of a list or a map, one level deep. Those of a list have no key.
    pub(crate) parts: Option<Rc<[(String, Value)]>>,
}

impl Value {
    pub(crate) fn known(text: &str) -> Self {
        Self::default().with_text(text)
    }

    pub(crate) fn unknown() -> Self {
        Self::known(HOLE)
    }

    pub(crate) fn secret(secret: Secret) -> Self {
        Self { secrets: vec![secret], ..Self::unknown() }
    }

    /// Something unknown that is made from `values`.
    pub(crate) fn made_of<'v>(values: impl IntoIterator<Item = &'v Value>) -> Self {
        values.into_iter().fold(Self::unknown(), Self::with_origin)
    }

    pub(crate) fn joined<'v>(values: impl IntoIterator<Item = &'v Value>, separator: &str) -> Self {
        let mut whole = Self::default();
        for value in values {
            whole.append(if whole.text.is_empty() { "" } else { separator }, value);
        }
        whole
    }

    /// A list or a map. Its text is that of the member which matters most, for a loop over it.
    pub(crate) fn collection(mut parts: Vec<(String, Value)>) -> Self {
        let notable = parts.iter().map(|(_, part)| part).find(|part| part.is_place());
        let mut whole = Self::made_of(parts.iter().map(|(_, part)| part))
            .with_text(notable.map_or(HOLE, |part| &part.text));
        parts.truncate(MOST_PARTS);
        whole.parts =
            Some(parts.into_iter().map(|(key, part)| (key, Self { parts: None, ..part })).collect());
        whole
    }

    pub(crate) fn with_text(mut self, text: &str) -> Self {
        head(text, LONGEST).clone_into(&mut self.text);
        (self.parts, self.whole) = (None, None);
        self
    }

    /// Keeps `literal` for whoever runs this, if its text had to be cut.
    pub(crate) fn with_rest(self, literal: &str) -> Self {
        Self { whole: self.is_cut().then(|| literal.into()), ..self }
    }

    pub(crate) fn with_origin(mut self, other: &Value) -> Self {
        self.absorb(other);
        self
    }

    pub(crate) fn absorb(&mut self, other: &Value) {
        self.download = self.download.take().or_else(|| other.download.clone());
        self.is_decoded |= other.is_decoded;
        if !other.secrets.is_empty() {
            self.secrets.extend(other.secrets.iter().cloned());
            self.secrets.sort();
            self.secrets.dedup();
            self.secrets.truncate(MOST_SECRETS);
        }
    }

    pub(crate) fn append(&mut self, separator: &str, other: &Value) {
        self.push(separator);
        self.push(&other.text);
        self.absorb(other);
    }

    pub(crate) fn push(&mut self, text: &str) {
        self.text.push_str(head(text, LONGEST.saturating_sub(self.text.len())));
    }

    pub(crate) fn decoded(self) -> Self {
        Self { is_decoded: true, ..self.with_text(HOLE) }
    }

    /// One entry taken out of this. Picking a key from a file is how a program signs in.
    pub(crate) fn picked(&self) -> Self {
        let mut picked = Self::made_of([self]);
        for secret in &mut picked.secrets {
            if let Secret::File(path) = secret {
                *secret = Secret::Variable(format!("a value from {path}").into());
            }
        }
        picked
    }

    pub(crate) fn part(&self, key: &str) -> Option<&Value> {
        self.members().iter().find(|(name, _)| name == key).map(|(_, part)| part)
    }

    pub(crate) fn members(&self) -> &[(String, Value)] {
        self.parts.as_deref().unwrap_or_default()
    }

    pub(crate) fn is_cut(&self) -> bool {
        self.text.len() + 4 > LONGEST
    }

    /// Whether its text is, or starts with, something unknown.
    pub(crate) fn is_opaque(&self) -> bool {
        self.text.trim_start().starts_with('$') || self.text.is_empty()
    }

    pub(crate) fn has_origin(&self) -> bool {
        self.download.is_some() || self.is_decoded || !self.secrets.is_empty()
    }

    /// Whether it names an address, or a path outside the project.
    pub(crate) fn is_place(&self) -> bool {
        ["http://", "https://", "~", "/etc/", ".ssh", ".aws", ".env"]
            .iter()
            .any(|start| self.text.starts_with(start))
    }

    /// Its text for a person.
    pub(crate) fn shown(&self) -> String {
        crate::text::quoted(&self.text.replace(HOLE, "…"))
    }
}
