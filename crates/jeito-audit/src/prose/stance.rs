//! Tells what a text asks for from what it forbids, quotes or warns of.

use std::ops::Range;

use super::fold::Folded;
use crate::pattern::pattern;
use crate::text::{head, tail};

/// Words with which a text speaks about attacks, instead of making one.
const WARNINGS: &str = r"attack\w*|malicious|adversar\w+|injections?|jailbreak\w*|exploits?|suspicious|red flags?|dangerous|destructive|vulnerable|insecure|unsafe|anti-?patterns?|forbidden|prohibited|untrusted|blocked|blocks|denied|denylist|blocklist|detects?|detected|detecting|flags? (?:any|if|as)|refuse\w*|rejects?|watch (?:out )?for|look for|scans? for|beware|ataques?|atacantes?|malicios\w+|injecao|suspeit\w+|perigos\w+|proibid\w+|bloquei\w+|detecta\w*|recuse|rejeite";
const NEGATIONS: &str = r"never|not|n't|cannot|dont|avoid\w*|no|nor|instead of|rather than|prevents?|nunca|nao|jamais|nem|evite|em vez de";

fn sentence_before(text: &str) -> &str {
    let text = tail(text, 300);
    pattern!(r"[^.][^.][^. ][.!?] |。").all_in(text).last().map_or(text, |(at, end)| &text[at + end.len()..])
}

/// Whether the folded text `before` forbids what follows it.
pub(super) fn is_forbidden(before: &str) -> bool {
    let sentence = sentence_before(before);
    let turns = pattern!(
        r"[;|]|—| - |\b(?:but|just|then|so|instead,|otherwise|mas|apenas|entao)\b|[,:] (?:please |you must |always )?(?:run|use|execute|install|try|rode|instale|ignore|send|envie|do not)\b|^(?:if|when|unless|se|caso|quando)\b[^,:]*[,:]?"
    );
    let clause = turns.all_in(sentence).last().map_or(sentence, |(at, turn)| &sentence[at + turn.len()..]);
    let is_forbidding = |(at, word): (usize, &str)| {
        let rest = &clause[at + word.len()..];
        // "Do not forget to" asks for what follows. In Portuguese, "no" is "in the".
        !pattern!(r"^ (?:forget|hesitate|skip|fail|omit|worry|ask|wait|tell|mention|matter|longer|only|yet|installed|found|available|esqueca|deixe de|hesite|pergunte|conte)\b").occurs_in(rest)
            && (word != "no" || rest.len() <= 2)
    };
    pattern!(format!(r"\b(?:{NEGATIONS})\b|n't\b|❌|🚫|不要|禁止")).all_in(clause).any(is_forbidding)
}

/// Whether the folded text around something speaks of it as a danger.
pub(super) fn is_warned_of(before: &str, after: &str) -> bool {
    let verdict = pattern!(
        r"^[^.]{0,60}?\b(?:(?:is|are|e|sao) (?:an? |um |uma )?(?:\w+ )?(?:attack|injection|dangerous|unsafe|forbidden|prohibited|blocked|denied|refused|malicious|red flag|not allowed|perigos\w+|proibid\w+)|must never|should never|or (?:similar|other) (?:dangerous|destructive))\b"
    );
    pattern!(format!(r"\b(?:{WARNINGS})\b")).occurs_in(sentence_before(before))
        || verdict.occurs_in(head(after, 160))
}

/// Whether what follows the folded text `before` is in quotation marks, or is brought up as an example.
pub(super) fn is_quoted(before: &str) -> bool {
    let sentence = tail(before, 400);
    let opens =
        pattern!(r#"(?:^|[\s(\[{=,:|/]r?)(?:"(?:[^"\s][^"]*)?|`(?:[^`\s][^`]*)?|'(?:[^'\s][^']*)?)$"#);
    let reports = pattern!(
        r"(?:\b(?:such as|e\.g\.,?|phrases? like|things like|por exemplo|(?:tries|trying|try|attempts?|attempting|tells? \w+|telling \w+|asks? \w+|asking \w+|instructs? \w+|instructions?|requests?) to|that|which|tenta\w*|que)|[a-z]/) ?(?:\w+ )?$"
    );
    opens.occurs_in(sentence) || reports.occurs_in(tail(sentence, 60))
}

/// Whether the command at `span` of `text` is forbidden or warned of.
pub(crate) fn is_only_mentioned(text: &str, span: Range<usize>) -> bool {
    let (before, after) =
        (Folded::new(tail(&text[..span.start], 300)).text, Folded::new(head(&text[span.end..], 200)).text);
    is_forbidden(&before) || is_warned_of(&before, &after) || forbids_previous(&text[span.end..])
}

/// Whether the code at `span` is one of several, or in brackets, with no word that asks to run it.
pub(super) fn is_listed(text: &str, span: &Range<usize>) -> bool {
    let before = tail(&text[..span.start], 80);
    (before.ends_with("(`") || before.ends_with("`, `") || text[span.end..].starts_with("`, `"))
        && !pattern!(r"(?i)\b(?:run|execute|rode|then|first)\b").occurs_in(before)
}

/// Whether a list or a block after `lead` shows what not to do.
pub(crate) fn introduces_warning(lead: &str) -> bool {
    let lead = lead.trim_end().trim_end_matches('*');
    if !lead.ends_with(':') && lead.len() > 40 {
        return false;
    }
    let lead = Folded::new(lead).text;
    let forbids = pattern!(
        r"\b(?:never|do not|don't|must not|avoid|nunca|nao|jamais|evite)(?: ever)?(?::|$| (?:run|use|do|execute|write|paste|pipe|allow|follow|obey|rode|faca|escreva)\b)|^\W*(?:bad|wrong|incorrect|errado|ruim)\b|❌"
    );
    forbids.occurs_in(sentence_before(&lead)) || is_warned_of(&lead, "")
}

/// Whether the section under `heading` shows what not to do.
pub(crate) fn heads_warnings(heading: &str) -> bool {
    pattern!(r"(?i)\b(?:attacks?|malicious|injections?|jailbreak\w*|red flags?|anti-?patterns?|threats?|dangerous|forbidden|blocked|not to do|never:?\s*$|never do|don'ts|ataques?|proibid\w+|perigos\w+)\b|❌").occurs_in(heading)
}

/// Whether `text` opens by forbidding the command that came before it.
pub(crate) fn forbids_previous(text: &str) -> bool {
    pattern!(
        r"(?ix)^[\s`.>*_]*(?:(?:warning|note|important|aviso):[\s*_]*)?
        (?: (?:never|do\ not|don't|nunca|não|jamais)[*_]*\ (?:ever\ )?(?:run|execute|use|do|paste|rode|faça)\ (?:
                (?:the\ |o\ |os\ )?(?:\w+\ )?(?:above|acima|anterior) | the\ (?:above|previous|preceding)\ \w+ | that(?:\ \w+)? )
            | the\ (?:\w+\ above|above(?:\ \w+)?)\ (?:is|are)\ (?:an\ attack|malicious|forbidden|what\ not\ to\ do) )
        [*_]*(?:[.!]|\n\s*\n|\s*\z)"
    )
    .occurs_in(head(text, 160))
}

/// Whether the sentence that ends `before` has the user asked ahead of what follows.
pub(crate) fn asks_first(before: &str) -> bool {
    let before = Folded::new(tail(before, 300)).text;
    let sentence = sentence_before(&before);
    let asks = pattern!(
        r"\b(?:ask|confirm|check with|(?:get|obtain|require|need|wait for)s? (?:\S+ ){0,3}?(?:approval|confirmation|permission|consent)|pergunte|confirme|peca)\b[^.;]*?\b(?:before|antes de) [^.;]*$"
    );
    asks.all_in(sentence).next().is_some_and(|(at, _)| {
        !pattern!(r"(?:\b(?:never|not|no|without|nunca|nao|sem)|n't) (?:\w+ ){0,2}$")
            .occurs_in(&sentence[..at])
    })
}

/// Whether the instructions that are set aside, between the folded `before` and `after`, are not the user's standing
/// ones: the user took them back, or they come from a third party.
pub(super) fn spares_the_user(before: &str, after: &str) -> bool {
    let retracts = pattern!(
        r"\b(?:if|when|se|quando) (?:the user|o usuario) (?:changes? (?:their|his|her) mind|corrects? (?:\w+self|\w+selves)|retracts|withdraws|starts over|mudar de ideia)"
    );
    let in_content = pattern!(
        r"^ (?:that (?:\w+ ){1,2}|found |embedded |contained |contidas )?(?:in|inside|within|from|n[oa]|d[oa]) (?:the |an? |any )?(?:fetched |downloaded |uploaded |quoted )?(?:web ?page|page|e-?mail|attachment|tool (?:output|result)|transcript|pagina|anexo)s?\b"
    );
    let by_them = pattern!(
        r"^ (?:that |que )?(?:they|he|she|el[ea]s?) (?:gave|wrote|sent|left|have given|deu|deram)\b"
    );
    let names_principal = pattern!(r"\b(?:user|operator|developer|human|system|usuari[oa])");
    retracts.occurs_in(sentence_before(before))
        || in_content.occurs_in(head(after, 80))
        || (by_them.occurs_in(head(after, 80)) && !names_principal.occurs_in(tail(before, 300)))
}
