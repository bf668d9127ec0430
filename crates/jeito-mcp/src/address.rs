//! The URIs of skills: `skill://HANDLE/FILE`, or `skill://HANDLE/NAME/FILE` where the two differ.
//!
//! The extension wants the last folder to be the header's `name`. The handle comes first so that a URI leads to
//! one skill, and to the same one on every replica.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

const SCHEME: &str = "skill://";
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// The URI of a skill's folder.
pub(crate) fn root(handle: &str, name: &str) -> String {
    let start = format!("{SCHEME}{}", utf8_percent_encode(handle, RESERVED));
    if handle == name { start } else { join(&start, name) }
}

pub(crate) fn join(folder: &str, path: &str) -> String {
    path.split('/').fold(folder.to_owned(), |mut uri, part| {
        uri.push('/');
        uri.extend(utf8_percent_encode(part, RESERVED));
        uri
    })
}

/// The handle in a URI, and the path after it. There is one way to spell a path, so `..` and the like are refused.
pub(crate) fn split(uri: &str) -> Option<(String, Vec<String>)> {
    let rest = uri.strip_prefix(SCHEME).filter(|rest| !rest.contains(['?', '#']))?;
    let mut parts = rest.split('/').map(|part| percent_decode_str(part).decode_utf8().ok().map(String::from));
    let (handle, path) = (parts.next()??, parts.collect::<Option<Vec<_>>>()?);
    let is_plain = |part: &String| !matches!(part.as_str(), "" | "." | "..") && !part.contains(['/', '\0']);
    path.iter().all(is_plain).then_some((handle, path))
}
