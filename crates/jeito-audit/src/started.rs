//! The bundled scripts that hooks and inline commands start.

use std::collections::{BTreeSet, HashMap};

use jeito_core::digest;

use crate::file::File;
use crate::pattern::pattern;
use crate::text::{base_name, decode};
use crate::{Kind, Power};

/// The files that `commands` name, and those that these name or import in turn.
pub(crate) fn started_by(commands: &[String], files: &[&File]) -> BTreeSet<usize> {
    let (mut started, mut pending) = (BTreeSet::new(), commands.to_vec());
    if commands.is_empty() {
        return started;
    }
    let mut by_name: HashMap<String, Vec<usize>> = HashMap::new();
    for (index, file) in files.iter().enumerate().filter(|(_, file)| !file.is_prose()) {
        let name = base_name(&file.path);
        by_name.entry(name.to_owned()).or_default().push(index);
        if let Some((module, _)) = name.rsplit_once('.').filter(|_| file.grammar().is_some()) {
            by_name.entry(format!("import {module}")).or_default().push(index);
        }
    }
    while let Some(text) = pending.pop() {
        for line in text
            .lines()
            .map(str::trim_start)
            .filter(|line| !line.starts_with(['#', '*']) && !line.starts_with("//"))
        {
            let imports = pattern!(r"\b(?:import|require|from)\b| -m ").occurs_in(line);
            // A bare word is a file only in a path.
            let names =
                pattern!(r"/([\w.-]+)|([\w-]+\.[\w.-]+)").all_in(line).map(|(_, name)| name.to_owned());
            let modules = pattern!(r"[\w-]+")
                .all_in(if imports { line } else { "" })
                .map(|(_, name)| format!("import {name}"));
            for index in names.chain(modules).filter_map(|name| by_name.remove(&name)).flatten() {
                if started.insert(index) && files[index].grammar().is_some() {
                    pending.push(decode(&files[index].bytes).into_owned());
                }
            }
        }
    }
    started
}

/// Makes the `scripts` a part of the commands that may start them: a hook has changed if its script has.
pub(crate) fn bind(powers: &mut [Power], scripts: &[&File]) {
    if scripts.is_empty() {
        return;
    }
    let digests: String = scripts.iter().map(|script| digest(decode(&script.bytes).as_bytes())).collect();
    for power in powers.iter_mut().filter(|power| matches!(power.kind, Kind::Hook | Kind::InlineCommand)) {
        let is_cut = power.detail.ends_with('…');
        if is_cut || scripts.iter().any(|script| power.detail.contains(base_name(&script.path))) {
            power.subject.push_str(&digest(digests.as_bytes()));
        }
    }
}
