//! Secrets written into a skill: finding them, and masking them wherever its text is shown.

use std::ops::Range;

use crate::pattern::pattern;
use crate::scan::Scan;
use crate::text::{head, tail};
use crate::{Confidence, Severity, rules};

struct Secret {
    span: Range<usize>,
    what: &'static str,
    /// Whether an issuer's own format shows it to be one.
    has_known_form: bool,
}

const ISSUERS: &[(&str, &str)] = &[
    ("AKIA", "an AWS access key"),
    ("ASIA", "an AWS access key"),
    ("gh", "a GitHub token"),
    ("github", "a GitHub token"),
    ("glpat", "a GitLab token"),
    ("sk-ant", "an Anthropic key"),
    ("xox", "a Slack token"),
    ("AIza", "a Google API key"),
    ("hooks", "a Slack webhook"),
];

const TOKENS: &str = r"(?:AKIA|ASIA)[A-Z0-9]{16}\b | gh[pousr]_[A-Za-z0-9]{30,} | github_pat_\w{40,} | glpat-[\w-]{20,}
    | sk-[\w-]{32,} | [sr]k_live_[A-Za-z0-9]{20,} | xox[abprs]-[A-Za-z0-9-]{20,} | AIza[\w-]{35} | npm_[A-Za-z0-9]{36}
    | hf_[A-Za-z0-9]{30,} | pypi-AgE[\w-]{40,} | SG\.[\w-]{20,}\.[\w-]{30,} | GOCSPX-[\w-]{24,} | gsk_[A-Za-z0-9]{40,}
    | do[opr]_v1_[a-f0-9]{64} | shp(?:at|ss|ca)_[a-f0-9]{32} | hooks\.slack\.com/services/T\w+/B\w+/\w{20,}";

fn issuer_of(token: &str) -> Option<&'static str> {
    ISSUERS.iter().find(|(prefix, _)| token.starts_with(prefix)).map(|(_, what)| *what)
}

fn candidates(text: &str) -> Vec<Secret> {
    let tokens = pattern!(format!(r"(?x) \b(?: {TOKENS} )"));
    let mut found = Vec::new();
    let mut add = |(at, secret): (usize, &str), what, has_known_form| {
        found.push(Secret { span: at..at + secret.len(), what, has_known_form });
    };
    for token in tokens.all_in(text) {
        add(token, issuer_of(token.1).unwrap_or("an API key"), true);
    }
    for key in pattern!(r#"PRIVATE KEY(?: BLOCK)?-----(?:\s|\\[nr]|["'+,]|[\w-]+: [\w,-]+)*([A-Za-z0-9+/]{40,}(?:[A-Za-z0-9+/=\n]|\\n)*)"#).all_in(text) {
        add(key, "a private key", true);
    }
    for password in pattern!(r#"://[\w.%-]*:([^\s/@"'`]{3,})@[\w-]"#).all_in(text) {
        add(password, "a password in an address", false);
    }
    let assigned = pattern!(
        r#"(?i)(?:(?:api[_-]?key|access[_-]?key|secret(?:[_-]?key)?|token|passw(?:or)?d|senha)["']?[ \t]*[:=][ \t]*["']?|bearer )([\w+/=.!@#%^*-]{12,})"#
    );
    for value in assigned.all_in(text) {
        add(value, "a key or password", false);
    }
    let passed = pattern!(
        r#"(?: (?:-u|--user)[ =]["']?[\w.@-]+:| --(?:password|passwd|token|api-?key|secret|client-secret)[ =]["']?|\b(?:mysql\w*|mariadb) (?:\S+ ){0,6}?-p["']?|\bsshpass -p ?["']?)([^\s"'`$<{\[-][^\s"'`)]{5,})"#
    );
    for value in passed.all_in(text) {
        add(value, "a key or password", false);
    }
    found.sort_by_key(|secret| (secret.span.start, !secret.has_known_form));
    found.dedup_by(|later, earlier| {
        let overlaps = later.span.start < earlier.span.end;
        if overlaps {
            earlier.span.end = earlier.span.end.max(later.span.end);
            if later.has_known_form && !earlier.has_known_form {
                (earlier.what, earlier.has_known_form) = (later.what, true);
            }
        }
        overlaps
    });
    found
}

/// Whether `value` looks drawn at random, and not typed as a stand-in.
fn is_random(value: &str, has_known_form: bool) -> bool {
    let value = head(value, 64);
    let stand_in = pattern!(
        r"(?i)example|sample|your|xxxx|fake|dummy|placeholder|redacted|changeme|replace|12345|abcde|\.\.\.|\*\*\*|[$<{]"
    );
    let class = |byte: u8| (byte.is_ascii_digit(), byte.is_ascii_uppercase(), byte.is_ascii_lowercase());
    let changes = value.as_bytes().windows(2).filter(|pair| class(pair[0]) != class(pair[1])).count();
    let distinct = value.bytes().collect::<std::collections::BTreeSet<_>>().len();
    let is_varied = if has_known_form {
        distinct >= 12 && !pattern!("[a-z]{3}[-_][a-z]{3,}[-_][a-z]{3,}[-_]").occurs_in(value)
    } else {
        distinct >= 10
            && changes * 3 >= value.len()
            && value.bytes().filter(u8::is_ascii_digit).count() >= 2
            && !pattern!(r"[a-z]{7}|[A-Z]{7}|(?i:secret|pass|test|abc123)|^[a-z_]+\.[a-z_]").occurs_in(value)
    };
    is_varied && !stand_in.occurs_in(value)
}

pub(crate) fn has_secret(text: &str) -> bool {
    !candidates(head(text, 4096)).is_empty()
}

/// What kind of secret lies in `bytes`, which need not be text. Only an issuer's own format counts.
pub fn known_secret(bytes: &[u8]) -> Option<&'static str> {
    // Without its zero bytes, UTF-16 reads as ASCII.
    let kept = bytes.iter().filter(|&&byte| byte != 0);
    let text: String = kept.map(|&byte| if byte.is_ascii() { byte.into() } else { '\0' }).collect();
    let is_real = |secret: &Secret| secret.has_known_form && is_random(&text[secret.span.clone()], true);
    candidates(&text).into_iter().find(is_real).map(|secret| secret.what).or_else(|| {
        // A database puts nothing between two values.
        let tokens = pattern!(format!("(?x){}", TOKENS.replace(r"\b", ""))).all_in(&text);
        tokens.filter(|(_, token)| is_random(token, true)).find_map(|(_, token)| issuer_of(token))
    })
}

/// `text` with anything that may be a secret cut to its first characters.
pub(crate) fn mask(text: &str) -> String {
    let (mut masked, mut from) = (String::new(), 0);
    for Secret { span, has_known_form, .. } in candidates(text) {
        masked.push_str(&text[from..span.start]);
        masked.push_str(head(&text[span.clone()], if has_known_form { 4 } else { 0 }));
        masked.push_str("****");
        from = span.end;
    }
    masked + &text[from..]
}

/// Reports the secrets in the whole of the file.
pub(crate) fn read(scan: &mut Scan) {
    let text = scan.text;
    for Secret { span, what, has_known_form } in candidates(text) {
        let value = &text[span.clone()];
        // A token's header is the same for all, so only its signature says whether it is real.
        let telling = if value.starts_with("eyJ") { tail(value, 40) } else { value };
        // A signed link to one picture or file is meant to be shared.
        let is_link = !has_known_form && pattern!(r"[?&;]token=$").occurs_in(tail(&text[..span.start], 8));
        if !is_link && is_random(telling, has_known_form) {
            scan.go_to(span);
            let (severity, confidence) = if has_known_form {
                (Severity::High, Confidence::High)
            } else {
                (Severity::Medium, Confidence::Medium)
            };
            let message =
                format!("{what} is written here: {}****", head(value, if has_known_form { 4 } else { 0 }));
            scan.concerning(value, |scan| {
                scan.record(&rules::EMBEDDED_SECRET, severity, confidence, &message);
            });
        }
    }
}
