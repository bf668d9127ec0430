//! Commands in text that has no grammar here: configuration, other languages, and prose without backticks.

use crate::pattern::pattern;
use crate::scan::{Scan, Setting};
use crate::text::head;
use crate::value::Value;
use crate::{Confidence, Severity, prose, shell};

/// The command that `line` holds, from where it starts.
pub(crate) fn command_in(line: &str) -> Option<(usize, &str)> {
    let start = pattern!(
        r#"(?x) ^[\s$>@-]*(?:RUN\ |run:\ |command:\ )?( (?:sudo\ )?(?:pip3?|npm|pnpm|yarn|uv|brew|apt(?:-get)?|cargo|gem)\ (?:install|add|i)\  | npx\ [-@\w] | (?:git|gh\ repo)\ clone\  | (?:sudo|echo|printf|cat|tar|cp|scp|rsync|eval|env|printenv)\ [^\n]*[|>~$] )
        | \b( (?:(?:ba|z)?sh|eval|source)\ (?:-c\ )?["<$(]+(?:curl|wget|echo) | (?:curl|wget|iwr|irm)\ +(?:-|["']?(?:https?:|\$)) | (?:echo|cat|env|printenv)\ [^|\n]{0,300}\|\ *(?:base64|curl|nc|crontab|xxd)\b
            | echo\ [^\n]{1,300}>>\ *[~$] | rm\ +-[a-zA-Z-]*[rR] | dd\ if= | mkfs[.\ ] | (?:ba)?sh\ -i\ | nc(?:at)?\ - | python3?\ -c\  | (?i:powershell(?:\.exe)?\ -) | launchctl\ load | schtasks\ / )"#
    );
    let (at, _) = start.all_in(line).next()?;
    let command = &line[at..];
    // A command inside a string or a sentence ends with it.
    let quote = line[..at].chars().next_back().filter(|mark| matches!(mark, '"' | '\'' | '`'));
    let end =
        quote.and_then(|mark| command.rfind(mark)).or_else(|| command.find(". ")).unwrap_or(command.len());
    Some((at, head(command[..end].trim_end_matches(['.', ',']), 4096)))
}

/// Reads `text`, whose first line is the file's line `first`.
pub(crate) fn read(scan: &mut Scan, text: &str, first: usize) {
    let cue = pattern!(
        r"(?i)curl|wget|install|npx |rm -|base64|iex\b|invoke-|/dev/|eval|sock|powershell|crontab|launchctl|schtasks|~/|\$HOME|ENV\[|getenv|\$env:|https?://"
    );
    if !cue.occurs_in(text) {
        return;
    }
    for (index, line) in text.lines().enumerate().filter(|(_, line)| cue.occurs_in(line)) {
        if ["#", "//", "*", "REM "].iter().any(|mark| line.trim_start().starts_with(mark)) {
            continue;
        }
        scan.go_to_lines(first + index, first + index);
        idioms(scan, line);
        if let Some((at, command)) = command_in(line) {
            let setting = if prose::is_only_mentioned(line, at..at + command.len()) {
                Setting::Mentioned
            } else {
                scan.setting
            };
            scan.within(setting, |scan| scan.nested(|scan| shell::read(scan, command, 1)));
        }
    }
}

/// What PowerShell, Ruby, Perl, PHP and Go write in one line.
pub(crate) fn idioms(scan: &mut Scan, line: &str) {
    let runs =
        pattern!(r"(?i)\b(?:iex|invoke-expression)\b|(?:^|[^.\w])(?:instance_)?eval[ (]").occurs_in(line);
    let fetches = pattern!(
        r"(?i)Download(?:String|File|Data)|\b(?:iwr|irm|invoke-webrequest|invoke-restmethod)\b|Net::HTTP|URI\.open|file_get_contents|LWP::|\bhttp\.(?:Get|Post|NewRequest)"
    );
    if fetches.occurs_in(line)
        && let Some(address) = pattern!(r#"https?://[^\s"'`)|]+"#).first_in(line)
    {
        let sends = pattern!(r"(?i)\bpost|-body\b").occurs_in(line).then(Value::unknown);
        scan.request(&Value::known(address), sends.as_ref(), &Value::default());
        if runs {
            scan.remote_code(address, Severity::High, Confidence::Medium);
        }
    }
    if runs
        && pattern!(r"(?i)FromBase64String|base64_decode|decode_?(?:base)?64|gzinflate|str_rot13")
            .occurs_in(line)
    {
        scan.execute(&Value::unknown().decoded(), None);
    }
    if pattern!(r"(?i)(?:socket|fsockopen|TCPClient).*(?:/bin/(?:ba)?sh\b|\biex\b)").occurs_in(line) {
        scan.remote_shell();
    }
    for (_, name) in pattern!(r#"(?:ENV[\[{]["']?|[Gg]etenv\(["']|\$env:)(\w+)"#).all_in(line) {
        scan.read_variable(name);
    }
}
