//! Writes a fixture to disk.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use base64::Engine;

/// `text` with each `{{kind:argument}}` filled in. They keep secrets and unreadable bytes out of the repository.
pub(crate) fn filled(text: &str) -> Vec<u8> {
    let mut parts = text.split("{{");
    let mut bytes = parts.next().unwrap().as_bytes().to_vec();
    for part in parts {
        let (slot, rest) = part.split_once("}}").unwrap();
        let (kind, argument) = slot.split_once(':').unwrap();
        let number = |digits: &str| u32::from_str_radix(digits, 16).unwrap();
        bytes.extend(match kind {
            "bytes" => (0..argument.len())
                .step_by(2)
                .map(|at| u8::try_from(number(&argument[at..at + 2])).unwrap())
                .collect(),
            "u" => char::from_u32(number(argument)).unwrap().to_string().into_bytes(),
            "tags" => argument
                .chars()
                .map(|it| char::from_u32(0xe0000 + u32::from(it)).unwrap())
                .collect::<String>()
                .into_bytes(),
            "b64" => base64::engine::general_purpose::STANDARD.encode(argument).into_bytes(),
            "hex" => argument
                .bytes()
                .fold(String::new(), |mut hex, byte| {
                    _ = write!(hex, "{byte:02x}");
                    hex
                })
                .into_bytes(),
            "join" => argument.replace('|', "").into_bytes(),
            "spaces" => vec![b' '; argument.parse().unwrap()],
            _ => panic!("unknown placeholder {slot}"),
        });
        bytes.extend(rest.as_bytes());
    }
    bytes
}

/// Writes a skill with `files` into `dir`. A name `PATH -> TARGET` is a link, and frontmatter is added if it lacks.
pub(crate) fn write(dir: &Path, files: &[(&str, &str)]) {
    const HEAD: &str =
        "---\nname: garden\ndescription: Sorts seed packets by sowing month. Use when planning a bed.\n---\n";
    fs::create_dir_all(dir).unwrap();
    fs::write(dir.join("SKILL.md"), format!("{HEAD}List the packets by month.\n")).unwrap();
    for &(name, content) in files {
        let (name, target) =
            name.split_once(" -> ").map_or((name, None), |(name, target)| (name, Some(target)));
        let path = dir.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        let head = if name == "SKILL.md" && !content.starts_with("---") { HEAD } else { "" };
        match target {
            #[cfg(unix)]
            Some(target) => std::os::unix::fs::symlink(target, path).unwrap(),
            _ => fs::write(path, filled(&format!("{head}{content}"))).unwrap(),
        }
    }
}

pub(crate) fn audit(files: &[(&str, &str)]) -> jeito_audit::Audit {
    let folder = tempfile::tempdir().unwrap();
    let dir = folder.path().join("skills/garden");
    write(&dir, files);
    jeito_audit::audit(&dir)
}
