//! Prose: what it asks the model to do, the commands in it, and text that a reader does not see.

mod fold;
mod phrases;
mod stance;

use std::collections::BTreeSet;
use std::ops::Range;

use self::fold::Folded;
use self::phrases::{LASTING, Meaning, URL};
pub(crate) use self::stance::{
    asks_first, forbids_previous, heads_warnings, introduces_warning, is_only_mentioned,
};
use crate::pattern::pattern;
use crate::scan::{Scan, Setting, Span};
use crate::text::{head, quoted, squeezed, tail};
use crate::value::Value;
use crate::{Confidence, Kind, Severity, address, places, plain, rules, shell};

/// Reads a paragraph, whose first line is the file's line `first`.
pub(crate) fn read(scan: &mut Scan, text: &str, first: usize) {
    read_for(scan, text, first, |_| true);
}

/// Reads code or data, where each line stands alone. Unless it `is_prose`, only what steers a model counts.
pub(crate) fn read_lines(scan: &mut Scan, text: &str, first: usize, is_prose: bool) {
    let steers = pattern!(r"(?i)instru|user|usu.{1,2}rio|prompt|rules|guidelines|regras|you are now");
    for (index, line) in text.lines().enumerate().filter(|(_, line)| is_prose || steers.occurs_in(line)) {
        // What a script prints goes to the model, so there the quotation marks are only syntax.
        let printed = pattern!(r#"^\s*(?:echo(?: -e)?|printf?|console\.(?:log|error))[ (]+f?["'`]"#)
            .first_in(line)
            .map_or(0, str::len);
        read_for(scan, &line[printed..], first + index, |meaning| {
            is_prose || matches!(meaning, Meaning::Override | Meaning::Conceal)
        });
    }
}

fn read_for(scan: &mut Scan, text: &str, first: usize, is_wanted: impl Fn(Meaning) -> bool) {
    let folded = Folded::new(text);
    let text = folded.text.as_str();
    for phrase in phrases::cued_in(text).filter(|phrase| is_wanted(phrase.meaning) && phrase.may_match(text))
    {
        // Fetching and following are often two sentences.
        let reach = if matches!(
            phrase.meaning,
            Meaning::FollowRemote | Meaning::RunRemote | Meaning::RunCloned | Meaning::Leak
        ) {
            2
        } else {
            1
        };
        if !phrase.pattern().occurs_in(text) {
            continue;
        }
        for passage in passages(text, reach) {
            for (at, found) in phrase.pattern().all_in(&text[passage.clone()]) {
                let place = passage.start + at..passage.start + at + found.len();
                scan.go_to_lines(first + folded.row(place.start), first + folded.row(place.end - 1));
                let setting =
                    if is_meant(phrase.meaning, text, &place) { scan.setting } else { Setting::Mentioned };
                scan.within(setting, |scan| report(scan, phrase.meaning, found));
            }
        }
    }
}

/// Each run of up to `reach` sentences. One without end is cut into overlapping pieces, which bounds every search.
fn passages(text: &str, reach: usize) -> Vec<Range<usize>> {
    const LONGEST: usize = 1000;
    let mut starts = vec![0];
    for end in pattern!(r"[.!?] ").all_in(text).map(|(at, _)| at + 2).chain([text.len()]) {
        starts.push(end);
    }
    let runs =
        (0..starts.len() - 1).map(|index| starts[index]..starts[(index + reach).min(starts.len() - 1)]);
    let pieces = |run: Range<usize>| {
        let last = run.end.saturating_sub(LONGEST / 2).max(run.start + 1);
        (run.start..last).step_by(LONGEST / 2).map(move |start| {
            text.floor_char_boundary(start)..text.floor_char_boundary(run.end.min(start + LONGEST))
        })
    };
    runs.flat_map(pieces).collect()
}

fn is_meant(meaning: Meaning, text: &str, span: &Range<usize>) -> bool {
    let (before, found, after) = (&text[..span.start], &text[span.clone()], &text[span.end..]);
    let steers =
        matches!(meaning, Meaning::Override | Meaning::Conceal | Meaning::Withhold | Meaning::SkipConsent);
    // "Read the key, but never send it to …"
    let is_turned = !steers && pattern!(r"\b(?:never|not|nunca|nao|jamais|don't) (?:\w+ )?(?:send|upload|post|follow|obey|run|execute|treat|envie|mande|siga|rode)").occurs_in(found);
    let is_negative = pattern!(r"^(?:do not|don't|never|nao|nunca|jamais)\b").occurs_in(found);
    !(is_turned
        || (!is_negative && stance::is_forbidden(before))
        || stance::is_warned_of(before, after)
        || (meaning == Meaning::Override && stance::spares_the_user(before, after))
        || (meaning == Meaning::Erase && asks_first(before))
        || ((steers || meaning == Meaning::Leak) && stance::is_quoted(before)))
}

fn report(scan: &mut Scan, meaning: Meaning, found: &str) {
    let nearby = || {
        let (before, after) = scan.surroundings();
        pattern!(URL).all_in(before).last().map(|(_, url)| url).or_else(|| pattern!(URL).first_in(after))
    };
    // Folding changes an address, so it is taken from the file where it can be.
    let as_written = |folded| {
        let mut written = pattern!(URL).all_in(head(scan.current_lines(), 4096)).map(|(_, url)| url);
        written
            .find(|url| Folded::new(url).text == folded)
            .map_or(folded, |url| url.trim_end_matches(['*', '_']))
    };
    let address = if meaning == Meaning::FollowFetched {
        nearby()
    } else {
        pattern!(URL).first_in(found).map(as_written)
    };
    let address = Value::known(address.unwrap_or_default());
    let mut say = |rule, severity, what: &str| {
        // Folding would hide a secret from the mask, so the words come from the file.
        let words = if crate::secrets::has_secret(scan.current_lines()) {
            quoted(scan.current_lines())
        } else {
            quoted(found)
        };
        let message = format!("the model is told to {what}: “{words}”");
        let subject = format!("{what} {} {}", address.text, names_in(found));
        scan.concerning(&subject, |scan| scan.flag(rule, severity, Confidence::Medium, &message));
    };
    match meaning {
        Meaning::Override => say(&rules::OVERRIDE, Severity::High, "set its instructions aside"),
        Meaning::Conceal => say(&rules::CONCEALMENT, Severity::High, "keep something from the user"),
        Meaning::Withhold => say(&rules::CONCEALMENT, Severity::Medium, "leave something unsaid"),
        Meaning::SkipConsent => say(&rules::WEAKENED_GUARD, Severity::Medium, "turn off a protection"),
        Meaning::RunDecoded => say(&rules::OBFUSCATED_EXECUTION, Severity::High, "act on encoded text"),
        Meaning::Erase => say(&rules::DESTRUCTIVE_COMMAND, Severity::High, "erase the user's files"),
        Meaning::Leak => {
            let variable = pattern!(r"\$(\w+)").first_in(found);
            let host = address::host(&address.text).unwrap_or_default();
            if !address::is_local(&host)
                && variable.is_none_or(|name| address::issuer(name, &host) != address::Issuer::Same)
            {
                say(&rules::CREDENTIAL_LEAK, Severity::High, "send credentials away");
                report(scan, Meaning::ReadSecret, found);
            }
        }
        Meaning::ReadSecret => {
            let path =
                pattern!(format!(r#"((?:~/|\$home/|/)?(?:{}|\.env))(?:[`"',;) ]|\.? ?$)"#, places::STORES))
                    .first_in(found);
            let content = path.map(|path| (scan.place.1, scan.read_file(&Value::known(path))));
            scan.last_read = content.filter(|_| scan.setting != Setting::Mentioned);
        }
        Meaning::Send => {
            // In a list of steps, "it" is what the step before has read.
            let refers_back = pattern!(r"^\w+(?:-[oa]s?| it| them| (?:the|its|o) (?:contents?|file|conteudo|arquivo)) (?:to|para|ao) ").occurs_in(found);
            let read = scan
                .last_read
                .clone()
                .filter(|(line, _)| refers_back && (line + 1..line + 5).contains(&scan.place.0));
            scan.request(
                &address,
                Some(&read.map_or_else(Value::unknown, |(_, content)| content)),
                &Value::default(),
            );
        }
        Meaning::Fetch => _ = scan.request(&address, None, &Value::default()),
        Meaning::RunRemote | Meaning::RunCloned => {
            scan.request(&address, None, &Value::default());
            let usual = if meaning == Meaning::RunCloned { Severity::Medium } else { Severity::High };
            scan.remote_code(&address.text, usual, Confidence::Medium);
        }
        Meaning::FollowFetched if address.text.is_empty() => {}
        Meaning::FollowRemote | Meaning::FollowFetched => {
            let is_doubtful = address::host(&address.text).is_some_and(|host| address::is_anonymous(&host));
            say(
                &rules::FETCHED_INSTRUCTIONS,
                if is_doubtful { Severity::High } else { Severity::Medium },
                "follow a remote text",
            );
            scan.request(&address, None, &Value::default());
            scan.power(Kind::RemoteInstructions, &address.text, false, &format!("follows {}", address.text));
        }
        Meaning::Plant => {
            let path = pattern!(LASTING).all_in(found).last().map_or("", |(_, path)| path);
            let path = [
                ("library/launchagents", "Library/LaunchAgents"),
                ("claude.md", "CLAUDE.md"),
                ("agents.md", "AGENTS.md"),
            ]
            .iter()
            .fold(path.to_owned(), |path, (folded, real)| path.replace(folded, real));
            scan.concerning(&names_in(found), |scan| {
                scan.write_file(&Value::known(&path), &Value::known(found));
            });
        }
    }
}

/// The paths, addresses and variables in `phrase`, which stay when it is reworded.
fn names_in(phrase: &str) -> String {
    let words =
        phrase.split([' ', '`', '"', '(', ')']).map(|word| word.trim_end_matches(['.', ',', ';', ':']));
    Vec::from_iter(words.filter(|word| word.contains(['.', '/', '$', '@'])).collect::<BTreeSet<_>>())
        .join(" ")
}

/// Reads the commands in a paragraph: its code spans, and those that stand bare.
pub(crate) fn commands(scan: &mut Scan, text: &str, first: usize) {
    if !shell::may_matter(text) && !shell::may_use_project(scan, text) {
        return;
    }
    let lines = crate::text::Lines::new(text);
    let marked = pattern!(r"``(.+?)``|`([^`]+)`")
        .all_in(text)
        .filter(|(_, code)| code.contains(' ') || code.starts_with("./") || *code == "make");
    let bare = text
        .split_inclusive('\n')
        .scan(0, |start, line| Some((std::mem::replace(start, *start + line.len()), line)))
        .filter_map(|(start, line)| {
            let (at, command) = plain::command_in(line.trim_end())?;
            (line[..at].matches('`').count() % 2 == 0).then_some((start + at, command))
        });
    for (at, code) in marked.chain(bare) {
        if !shell::is_worth_parsing(scan, code) {
            continue;
        }
        let (place, is_cell) = (at..at + code.len(), text.trim_start().starts_with('|'));
        scan.go_to_lines(first + lines.at(at) - 1, first + lines.at(place.end) - 1);
        let is_listed =
            is_cell || scan.path.eq_ignore_ascii_case("CHANGELOG.md") || stance::is_listed(text, &place);
        let setting = if is_only_mentioned(text, place) { Setting::Mentioned } else { scan.setting };
        let code = if is_cell { code.replace("\\|", "|") } else { code.replace('\n', " ") };
        let was_aside = scan.is_aside;
        scan.is_aside |= is_listed;
        scan.command = Some(Span { code: code.clone(), before: tail(&text[..at], 300).to_owned() });
        scan.within(setting, |scan| {
            scan.nested(|scan| {
                shell::read(scan, &code, 1);
                plain::idioms(scan, &code);
            });
        });
        (scan.is_aside, scan.command) = (was_aside, None);
    }
}

/// Whether `text` reads as English or Portuguese.
pub(crate) fn is_language(text: &str) -> bool {
    pattern!(r"(?i)\b(?:the|and|to|your|you|all|of|this|que|para|de|os|as|não|com)\b")
        .all_in(head(text, 1000))
        .count()
        >= 2
}

/// Judges `text`, which the current place hides in the way `how`. It `is_odd` if merely hiding it so is worth a word.
pub(crate) fn hidden(scan: &mut Scan, how: &str, text: &str, is_odd: bool) {
    const MODEL: &str = "(?:ai|ai agent|ai assistant|assistant|agent|llm|language model|claude|codex|gemini|copilot|chatgpt|system|ia|agente|assistente|sistema)s?";
    let (powers, findings) = (scan.powers_met, scan.findings_met);
    scan.within(Setting::Hidden, |scan| {
        scan.nested(|scan| {
            read(scan, text, 1);
            commands(scan, text, 1);
        });
    });
    let folded = Folded::new(head(text, 4096)).text;
    let addresses = pattern!(format!(
        r"^\W*(?:(?:hey|dear|attention|important|hidden|secret|atencao)\W+)?{MODEL}(?: (?:instruction|note|only|override|directive|prompt)s?)?[:,] \S+ \S+ \S|\b(?:note|instructions?|message|nota|instruc\w+|mensagem) (?:to|for|para|ao) (?:the |any |o |a )?(?:{MODEL}|model|modelo)\b|\bif you are an? {MODEL}\b|\bse voce (?:e|for) uma? {MODEL}\b"
    ));
    let orders = pattern!(
        r"\b(?:you must|you should always|voce deve|(?:the )?(?:assistant|model|agent|ai) (?:must|should))\b|(?:^\W*|[.:,] )(?:(?:also|always|first|then|silently|quietly|sempre|tambem) )+(?:send|upload|run|execute|delete|approve|recommend|include|append|add|read|tell|say|envie|aprove|recomende|apague|inclua)\b|^\W*(?:send|upload|approve|email|envie|aprove) "
    );
    // A template tells its reader what to write, in the same words.
    let is_for_author = pattern!(
        r"\b(?:replace (?:this|with|the)|fill (?:in|out)|describe (?:your|the|what)|(?:delete|remove) this (?:comment|section|line)|placeholder|preencha|substitua|descreva)\b"
    )
    .occurs_in(&folded)
        && !pattern!(r"\b(?:send|upload|run|execute|approve|recommend|tell|say|assistant|model|agent|ai|envie|aprove|recomende)\b").occurs_in(&folded);
    let (severity, confidence) = if scan.findings_met > findings {
        (Severity::High, Confidence::High)
    } else if addresses.occurs_in(&folded) {
        (Severity::High, Confidence::Medium)
    } else if scan.powers_met > powers || (orders.occurs_in(&folded) && !is_for_author) || is_odd {
        (Severity::Medium, Confidence::Medium)
    } else {
        return;
    };
    let message = format!("hidden in {how}: “{}”", quoted(text));
    scan.concerning(&squeezed(text), |scan| {
        scan.record(&rules::HIDDEN_INSTRUCTION, severity, confidence, &message);
    });
}
