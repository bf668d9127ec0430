//! Telling Portuguese from English, and putting it into English word by word.

use std::borrow::Cow;
use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use crate::glossary::{self, Phrases};
use crate::reader::{Language, Sense, is_english, is_stop_word, stem};
use crate::words::{Term, TermMap, fold, is_among, offset, word_list, words};

/// How many words a thread keeps the meanings of.
const MOST_REMEMBERED: usize = 20_000;
/// How many words are enough to tell a text's language.
const SAMPLE: usize = 48;
/// With this many more English small words than Portuguese ones, the rest need not be read.
const CLEAR_LEAD: usize = 4;

#[rustfmt::skip]
const STOP_WORDS: &[u64] = &word_list([
    "o", "os", "um", "uma", "uns", "umas", "de", "da", "das", "dos", "em", "na", "nas", "nos", "num",
    "numa", "ao", "aos", "para", "pra", "pro", "pras", "pros", "por", "pelo", "pela", "pelos", "pelas",
    "com", "que", "ou", "mas", "se", "eu", "voce", "voces", "vc", "ele", "ela", "eles", "elas", "meu",
    "minha", "meus", "minhas", "seu", "sua", "seus", "suas", "nosso", "nossa", "nossos", "nossas", "este",
    "esta", "estes", "estas", "esse", "essa", "esses", "essas", "isso", "isto", "aquele", "aquela",
    "aquilo", "deste", "desta", "desse", "dessa", "desses", "dessas", "destes", "destas", "neste", "nesta",
    "nesse", "nessa", "disso", "nisso", "dele", "dela", "deles", "delas", "nao", "sim", "sao", "ser", "foi",
    "foram", "estao", "estou", "estava", "estamos", "tem", "tenho", "temos", "ter", "ha", "vou", "vai",
    "vamos", "como", "quando", "onde", "qual", "quais", "quem", "porque", "muito", "mais", "ja", "tambem",
    "ate", "sobre", "entre", "sem", "aqui", "ai", "la", "lo", "lhe", "mim", "cada", "todo", "toda", "todos",
    "todas", "algum", "alguma", "alguns", "algumas", "algo", "quero", "queria", "preciso", "precisa",
    "pode", "podes", "posso", "poderia", "consegue", "gostaria", "favor", "usar", "usando", "seja", "sendo",
    "sera", "entao", "ainda", "apenas", "depois", "ta",
]);

/// Stop words of both languages.
const SHARED_STOP_WORDS: &[u64] = &word_list(["a", "as", "do", "e", "for", "me", "no", "so", "use"]);

/// Portuguese stop words that English text has too: in a name, an address or a to-do list.
const WEAK_SIGNS: &[u64] = &word_list(["ai", "com", "em", "o", "os", "pro", "pros", "sim", "todo", "todos"]);

/// Endings that make a Portuguese word of an English one, for what the glossary lacks.
#[rustfmt::skip]
const COGNATES: &[(&str, &str)] = &[
    ("izacao", "ization"), ("cao", "tion"), ("sao", "sion"), ("dade", "ty"), ("encia", "ence"), ("ancia", "ance"),
    ("mento", "ment"), ("mente", "ly"), ("avel", "able"), ("ivel", "ible"), ("ario", "ary"), ("orio", "ory"),
    ("ismo", "ism"), ("oso", "ous"), ("ivo", "ive"), ("iva", "ive"), ("dor", "tor"), ("ia", "y"), ("ando", "ing"),
    ("ado", "ed"), ("ada", "ed"), ("ear", "ing"), ("ar", "ing"), ("ar", "ate"), ("ir", "ing"), ("o", ""), ("a", ""),
    ("e", ""), ("o", "e"), ("a", "e"),
];

impl Language {
    /// Judged by the small words at the start of `text`. `None` if it has none.
    pub(crate) fn by_grammar(text: &str) -> Option<Self> {
        let (mut english, mut portuguese) = (0, 0);
        for word in words(text).take(SAMPLE) {
            if english >= portuguese + CLEAR_LEAD {
                break;
            }
            if is_stop_word(word) {
                english += usize::from(!is_among(SHARED_STOP_WORDS, word));
            } else if word.is_ascii() {
                portuguese += usize::from(is_among(STOP_WORDS, word) && !is_among(WEAK_SIGNS, word));
            } else {
                portuguese +=
                    usize::from(word.contains(['ã', 'õ', 'ç', 'é']) || is_among(STOP_WORDS, &fold(word)));
            }
        }
        (english + portuguese > 0).then_some(if portuguese > english {
            Self::Portuguese
        } else {
            Self::English
        })
    }

    /// Text without small words, such as "criar planilha", goes by whether the glossary knows what English does not.
    pub(crate) fn of(text: &str) -> Self {
        Self::by_grammar(text).unwrap_or_else(|| {
            let is_portuguese = |word: Cow<str>| {
                word.is_ascii()
                    && word.len() > 3
                    && !is_english(&word)
                    && Meanings::of(&word).phrases.longest(&[]).is_some()
            };
            if words(text).take(SAMPLE).map(fold).any(is_portuguese) {
                Self::Portuguese
            } else {
                Self::English
            }
        })
    }
}

/// What a folded word can mean. Finding out takes several stemmings, so it is remembered.
struct Meanings {
    phrases: Phrases,
    guesses: OnceCell<Vec<String>>,
}

impl Meanings {
    fn of(word: &str) -> Rc<Self> {
        thread_local!(static RECENT: RefCell<TermMap<Rc<Meanings>>> = RefCell::default());
        RECENT.with_borrow_mut(|recent| {
            if recent.len() >= MOST_REMEMBERED {
                recent.clear();
            }
            let new = || Rc::new(Self { phrases: Phrases::of(word), guesses: OnceCell::new() });
            recent.entry(Term::of(word.as_bytes())).or_insert_with(new).clone()
        })
    }
}

/// A word that the glossary lacks is guessed at only if `is_worth_guessing`. Every guess keeps its first letters.
pub(crate) fn translate<'a>(
    text: &'a str,
    is_worth_guessing: &dyn Fn(&str) -> bool,
    each: &mut dyn FnMut(Sense<'a, '_>),
) {
    let typed: Vec<&str> = words(text).collect();
    let folded: Vec<Cow<str>> = typed.iter().copied().map(fold).collect();

    let mut at = 0;
    while let Some(word) = folded.get(at) {
        let meanings = Meanings::of(word);
        let found = meanings.phrases.longest(&folded[at + 1..]);
        let length = found.map_or(1, |(length, _)| length);
        let last = typed[at + length - 1];
        let phrase = &text[offset(text, typed[at])..offset(text, last) + last.len()];
        at += length;
        let is_acronym = phrase.len() == 2 && phrase.bytes().all(|byte| byte.is_ascii_uppercase());
        if length == 1 && (is_among(STOP_WORDS, word) && !is_acronym || is_stop_word(word)) {
            continue;
        }
        let mut is_likeliest = true;
        let mut offer = |english: &str| {
            each(Sense { typed: phrase, english, is_likeliest: std::mem::take(&mut is_likeliest) });
        };
        match found {
            Some((_, english)) => {
                words(english).for_each(&mut offer);
                // It may be a name or a loan word, or be quoted in an English description.
                if length == 1 && !words(english).any(|english| english == word) {
                    offer(word);
                }
            }
            None if !is_worth_guessing(word) => {}
            None => meanings.guesses.get_or_init(|| guesses(word)).iter().for_each(|guess| offer(guess)),
        }
    }
}

/// The English for a word that the glossary lacks, the likeliest first.
fn guesses(word: &str) -> Vec<String> {
    if is_english(word) {
        return vec![word.to_owned()];
    }
    let root = Some(glossary::stem(word)).filter(|root| *root != stem(word));
    cognate(&glossary::singular(word)).into_iter().chain([word.to_owned()]).chain(root).collect()
}

fn cognate(word: &str) -> Option<String> {
    let roots = COGNATES.iter().filter_map(|(own, english)| Some((word.strip_suffix(own)?, english)));
    roots
        .filter(|(root, _)| root.len() >= 4)
        .map(|(root, english)| format!("{root}{english}"))
        .find(|guess| is_english(guess))
}
