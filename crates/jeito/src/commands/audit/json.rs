//! Audits as JSON, with absolute paths. Low findings are always included.

use std::io;
use std::path::Path;

use serde::Serialize;
use serde_json::{Value, json};

use super::Audited;
use crate::output::{JsonPath, Output};

fn placed(item: &impl Serialize, dir: &Path, path: &str) -> Value {
    let mut item = json!(item);
    item["path"] = json!(JsonPath(&dir.join(path)));
    item
}

pub(super) fn write(results: &[Audited], output: &mut Output) -> io::Result<()> {
    let skills = results.iter().map(|Audited { skill, audit, suppressed }| {
        let dir = skill.dir();
        let suppressed = suppressed.iter().map(|(finding, reason)| {
            let mut finding = placed(finding, dir, &finding.path);
            finding["reason"] = json!(reason);
            finding
        });
        Value::from_iter([
            ("name", json!(skill.name)),
            ("path", json!(JsonPath(&skill.path))),
            ("powers", audit.powers.iter().map(|power| placed(power, dir, &power.path)).collect()),
            ("findings", audit.findings.iter().map(|finding| placed(finding, dir, &finding.path)).collect()),
            ("unread", audit.unread.iter().map(|unread| placed(unread, dir, &unread.path)).collect()),
            ("suppressed", suppressed.collect()),
        ])
    });
    output.json(&Value::from_iter([("skills", skills.collect::<Value>())]))
}
