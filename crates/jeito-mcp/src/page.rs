//! Paging by key. A cursor holds only the last key that was sent, so it survives edits and works on any replica.

use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use jeito_core::{Reason, Rule};
use rayon::prelude::*;

pub(crate) const SIZE: usize = 100;
/// For prompts and resources, which cost little, and of which some clients fetch only one page.
pub(crate) const LONG_SIZE: usize = 1_000;
const MARK: &str = "after:";

/// The items, and the cursor of the next page if there may be one.
pub(crate) type Page<T> = (Vec<T>, Option<String>);

/// The key after which the page starts.
pub(crate) fn last_key(cursor: Option<&str>) -> Result<Option<String>, Reason> {
    let key = |cursor| {
        Some(String::from_utf8(URL_SAFE_NO_PAD.decode(cursor).ok()?).ok()?.strip_prefix(MARK)?.to_owned())
    };
    let invalid =
        || Reason::new(Rule::InvalidValue, "the cursor is not one of this server's", "list again without it");
    cursor.map(|cursor| key(cursor).ok_or_else(invalid)).transpose()
}

/// Makes items of as few `candidates` as fill a page. The cursor never names one that was left out.
pub(crate) fn fill<C: Sync, T: Send>(
    size: usize,
    candidates: impl Iterator<Item = C>,
    key: impl Fn(&C) -> &str + Sync,
    make: impl Fn(&C) -> Option<T> + Sync,
) -> Page<T> {
    let (mut candidates, mut items) = (candidates.peekable(), Vec::new());
    while items.len() < size && candidates.peek().is_some() {
        let batch: Vec<C> = candidates.by_ref().take(size - items.len()).collect();
        items.par_extend(
            batch.par_iter().filter_map(|candidate| Some((make(candidate)?, key(candidate).to_owned()))),
        );
    }
    let last = items.last().filter(|_| candidates.peek().is_some());
    let cursor = last.map(|(_, key)| URL_SAFE_NO_PAD.encode(format!("{MARK}{key}")));
    (items.into_iter().map(|(item, _)| item).collect(), cursor)
}
