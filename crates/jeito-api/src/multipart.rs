//! Files as a `multipart/form-data` body, in the official SDK's form.

use std::collections::BTreeMap;
use std::fmt::Write;

/// The content type and the body for `files`, each under `folder`.
pub(crate) fn form(folder: &str, files: &BTreeMap<String, Vec<u8>>) -> (String, Vec<u8>) {
    // No file can be written to contain 128 bits that are drawn afterwards.
    let boundary = format!("{:016x}{:016x}", fastrand::u64(..), fastrand::u64(..));
    let mut body = Vec::new();
    for (path, content) in files {
        let head = format!(
            "--{boundary}\r\nContent-Disposition: form-data; name=\"files[]\"; filename=\"{}\"\r\n\
             Content-Type: application/octet-stream\r\n\r\n",
            quoted(&format!("{folder}/{path}"))
        );
        for piece in [head.as_bytes(), content, b"\r\n"] {
            body.extend_from_slice(piece);
        }
    }
    body.extend_from_slice(format!("--{boundary}--\r\n").as_bytes());
    (format!("multipart/form-data; boundary={boundary}"), body)
}

/// `name` in a form that ends neither its quotes nor its line.
fn quoted(name: &str) -> String {
    name.chars().fold(String::new(), |mut text, character| {
        match character {
            '\\' => text.push_str(r"\\"),
            '"' | '\0'..='\x1f' => _ = write!(text, "%{:02X}", u32::from(character)),
            _ => text.push(character),
        }
        text
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_name_stays_inside_its_header() {
        assert_eq!(super::quoted("a\"\r\nX: é\\"), r"a%22%0D%0AX: é\\");
    }
}
