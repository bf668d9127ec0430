//! Dictionary order, the same on every machine.

use std::sync::LazyLock;

use icu_collator::options::CollatorOptions;
use icu_collator::{CollatorBorrowed, CollatorPreferences};
use rayon::prelude::*;

static COLLATOR: LazyLock<CollatorBorrowed> = LazyLock::new(|| {
    CollatorBorrowed::try_new(CollatorPreferences::default(), CollatorOptions::default())
        .expect("the root collation is compiled in")
});

/// Sorts by Unicode's root collation of `name`. Equal names keep their order.
pub(crate) fn sort_by_name<T: Send>(items: &mut [T], name: impl Fn(&T) -> &[u8] + Sync) {
    let key = |item: &T| {
        let mut key = Vec::with_capacity(64);
        let Ok(()) = COLLATOR.write_sort_key_utf8_to(name(item), &mut key);
        key
    };
    if items.len() < 256 { items.sort_by_cached_key(key) } else { items.par_sort_by_cached_key(key) }
}
