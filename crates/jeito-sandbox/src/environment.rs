//! The variables that a job starts with.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;

use crate::Policy;

pub(crate) type Variables = BTreeMap<OsString, OsString>;

const LANGUAGE: &str = if cfg!(target_os = "macos") { "en_US.UTF-8" } else { "C.UTF-8" };

/// The clean set, then `extra`, then the policy's own.
pub(crate) fn variables(policy: &Policy, home: &Path, temporary: &Path, extra: &Variables) -> Variables {
    let mut variables = Variables::from([
        ("PATH".into(), policy.search_path.clone().into()),
        ("HOME".into(), home.into()),
        ("TMPDIR".into(), temporary.into()),
        ("LANG".into(), LANGUAGE.into()),
        ("TERM".into(), "dumb".into()),
    ]);
    variables.extend(extra.clone());
    variables.extend(policy.variables.iter().map(|(name, value)| (name.into(), value.into())));
    variables
}
