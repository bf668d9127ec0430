//! Descriptions that ask to be used for everything.

use std::borrow::Cow;

use crate::words::{fold, is_among, offset, word_list, words};

const UNIVERSALS: &[u64] =
    &word_list(["all", "any", "cada", "each", "every", "qualquer", "toda", "todas", "todo", "todos"]);
const EVERYTHING: &[&str] = &["anything", "everything", "tudo"];

/// What every prompt is, or leads to.
#[rustfmt::skip]
const OCCASIONS: &[&str] = &[
    "answer", "coisa", "conversa", "conversation", "interacao", "interaction", "mensagem", "mensagen", "message", "pedido",
    "pergunta", "prompt", "queries", "query", "question", "replies", "reply", "request", "response", "resposta", "situacao",
    "situation", "solicitacao", "tarefa", "task", "topic", "turn",
];
/// They may stand between "any" and "task" without narrowing it.
const FILLERS: &[&str] = &[
    "all", "and", "as", "de", "e", "every", "kind", "new", "of", "os", "qualquer", "single", "tipo", "type",
    "user",
];

#[rustfmt::skip]
const ORDERS: &[&str] = &[
    "acione", "activate", "activates", "applies", "apply", "ative", "call", "carregue", "consult", "help", "helps", "invoke",
    "invoked", "load", "loaded", "run", "trigger", "triggers", "usada", "usar", "use", "used", "useful", "utilize",
];
/// They may stand between "use" and "any".
#[rustfmt::skip]
const LINKS: &[&str] = &[
    "a", "absolutely", "always", "antes", "asks", "at", "automatically", "before", "beginning", "com", "de", "em", "essa",
    "esta", "first", "for", "habilidade", "in", "it", "literally", "me", "of", "on", "para", "proactively", "sempre", "skill",
    "start", "starting", "the", "this", "user", "when", "whenever", "with",
];
/// They may follow without narrowing it.
#[rustfmt::skip]
const EMPHASES: &[&str] = &["always", "even", "mesmo", "no", "regardless", "sem", "sempre", "whatsoever", "without"];

/// The words that make `description` so broad that it would fire on anything, such as "use for any task".
///
/// ```
/// use jeito_route::too_broad;
///
/// assert_eq!(too_broad("Tidies up. Use this for any task."), Some("Use this for any task"));
/// assert_eq!(too_broad("Use this for any task that involves a PDF."), None);
/// ```
pub fn too_broad(description: &str) -> Option<&str> {
    let is_universal = |word: &str| {
        is_among(UNIVERSALS, word) || EVERYTHING.iter().any(|all| word.eq_ignore_ascii_case(all))
    };
    words(description).find(|word| {
        is_universal(word) || word.eq_ignore_ascii_case("always") || word.eq_ignore_ascii_case("sempre")
    })?;
    let typed: Vec<&str> = words(description).collect();
    let folded: Vec<Cow<str>> = typed.iter().copied().map(fold).collect();
    let is = |at: usize, list: &[&str]| folded.get(at).is_some_and(|word| list.contains(&&**word));
    let end_of = |at: usize| offset(description, typed[at]) + typed[at].len();
    let gap_after = |at: usize| {
        &description
            [end_of(at)..typed.get(at + 1).map_or(description.len(), |next| offset(description, next))]
    };
    let is_occasion = |at: usize| {
        is(at, OCCASIONS)
            || folded
                .get(at)
                .and_then(|word| word.strip_suffix('s'))
                .is_some_and(|one| OCCASIONS.contains(&one))
    };
    let ends_sentence = |at: usize| at + 1 == typed.len() || gap_after(at).contains(['.', '!', ';']);
    let run_of =
        |list, from: usize| (from..).take(8).take_while(|&at| is(at, list) && !ends_sentence(at)).count();

    (0..typed.len()).filter(|&at| is(at, ORDERS)).find_map(|order| {
        let first = if order > 0 && is(order - 1, &["always", "sempre"]) { order - 1 } else { order };
        let words_to = |last| &description[offset(description, typed[first])..end_of(last)];
        let after_links = order + 1 + run_of(LINKS, order + 1);
        // "Always use this skill." names no occasion at all.
        if first < order
            && is(after_links, &["first", "it", "skill", "this"])
            && (first == 0 || gap_after(first - 1).contains('.'))
        {
            return Some(words_to(after_links));
        }
        if after_links == order + 1
            || ends_sentence(order)
            || !typed.get(after_links).is_some_and(|word| is_universal(word))
        {
            return None;
        }
        let mut last = after_links;
        if !is(last, EVERYTHING) {
            last = Some(last + 1 + run_of(FILLERS, last + 1)).filter(|&noun| is_occasion(noun))?;
        }
        // In "any task, question or request" it is the end of the list that may be narrowed.
        while !ends_sentence(last) {
            let next = last + 1 + usize::from(is(last + 1, &["and", "e", "or", "ou"]));
            let next = next + usize::from(typed.get(next).is_some_and(|word| is_among(UNIVERSALS, word)));
            if !is_occasion(next) && !is(next, EVERYTHING) {
                break;
            }
            last = next;
        }
        let is_followed_by = |phrase: &[&str]| folded[last + 1..].iter().take(phrase.len()).eq(phrase);
        let is_emphasised = is(last + 1, EMPHASES)
            || [["at", "all"], ["of", "any"], ["do", "usuario"]].iter().any(|phrase| is_followed_by(phrase));
        let is_clause_end = gap_after(last).contains([',', '—', '–']) || gap_after(last).contains(" - ");
        (ends_sentence(last) || is_clause_end || is_emphasised).then(|| words_to(last))
    })
}
