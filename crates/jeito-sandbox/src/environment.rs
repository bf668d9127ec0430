//! The variables that a job starts with.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;

use crate::interpreter::CommandLine;
use crate::{Error, Policy};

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

/// Refuses what cannot be passed to a program.
pub(crate) fn check(policy: &Policy, line: &CommandLine) -> Result<(), Error> {
    for (name, value) in &policy.variables {
        if name.is_empty() || name.contains(['=', '\0']) || value.contains('\0') {
            return Err(Error::new(
                format!("the variable {name:?} cannot be set"),
                "give it a name without `=`, and no null byte in its name or value",
            ));
        }
    }
    if line.arguments.iter().any(|argument| argument.as_encoded_bytes().contains(&0)) {
        return Err(Error::new("the command holds a null byte", "pass binary data as input or in a file"));
    }
    Ok(())
}
