//! The fuzzer that `tools/fuzz` builds. `JEITO_FUZZ` names the target.

#![no_main]

mod project;
mod targets;

use std::sync::LazyLock;

static TARGET: LazyLock<fn(&[u8])> = LazyLock::new(|| {
    let name = std::env::var("JEITO_FUZZ").unwrap_or_default();
    let target = targets::ALL.iter().find(|(known, _)| *known == name);
    target.unwrap_or_else(|| panic!("JEITO_FUZZ must be one of {:?}", targets::ALL.map(|(name, _)| name))).1
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| TARGET(input));
