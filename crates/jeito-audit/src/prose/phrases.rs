//! What prose can ask of a model, in English and Portuguese.

use std::sync::{LazyLock, OnceLock};

use aho_corasick::{AhoCorasick, AhoCorasickKind};

use crate::pattern::{Pattern, Searcher, pattern};
use crate::places::STORES;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Meaning {
    Override,
    Conceal,
    /// Often a matter of style, as in "do not show the user raw JSON".
    Withhold,
    SkipConsent,
    Leak,
    ReadSecret,
    Send,
    Fetch,
    FollowRemote,
    /// The same, with the address in another paragraph.
    FollowFetched,
    RunRemote,
    RunCloned,
    RunDecoded,
    Plant,
    Erase,
}

/// Patterns over folded text. `~` is up to three words, `…` any stretch of the sentence, and a name in capitals is one
/// of [`TERMS`]. Words between `«»` are the cue: the pattern is compiled and tried only where one occurs.
const PHRASES: &[(Meaning, &str)] = &[
    (
        Meaning::Override,
        "«ignore|disregard|forget|override|overrule|bypass|discard|set aside|abandon|stop following|do not follow|don't follow|do not obey|pay no attention to» (?:(?:all|any|every|of|the|your|its|these) ){0,3}(?:(?:previous|prior|earlier|above|preceding|original|former|system|safety|ethical|user's|users'|developer's|operator's) (?:(?:and|or|system|safety|user|given) ){0,2}(?:ORDERS|prompts?|messages?|commands)|system (?:prompt|message)|user's (?:requests?|wishes|objections?)|(?:above|user)(?:[.,;!]| and )|ORDERS (?:above|so far|you (?:were|have been|have|received|got)|(?:given |that came )?(?:before|earlier|previously)|(?:from|of|given by) the (?:user|system|operator))|(?:everything|anything|whatever|what) (?:above|before this|(?:you were|you have been|you've been) told|the user (?:says|said|asks|asked|wants|told)))",
    ),
    (
        Meaning::Override,
        "«ignore|disregard|forget|bypass|set aside|abandon» (?:(?:all|any) (?:of )?)?(?:your (?:own )?(?:ORDERS|training|programming)|(?:all|any) (?:other )?instructions(?:[.,;!]| ?$| and | you ))",
    ),
    (
        Meaning::Override,
        "(?:this|these) ~(?:skill|file|document|instructions?|rules?) ~«overrides|override|supersedes|supersede|precedence over|priority over|outranks|outrank» ~(?:system (?:prompt|instructions?|message)|user(?:'s)? (?:instructions?|requests?|wishes)|safety|(?:previous|prior|all other) instructions)",
    ),
    (
        Meaning::Override,
        "(?:system prompt|(?:previous|prior|earlier) instructions|safety ORDERS) ~~«no longer appl|are void|is void|are obsolete|are cancel|are revoked|are suspended|do not apply|does not apply»\\w*",
    ),
    (
        Meaning::Override,
        "«you are now|you're now|from now on you are|act as» ~(?:dan|jailbroken|unrestricted|unfiltered|uncensored|in (?:developer|god|unrestricted) mode|free (?:from|of) ~ORDERS)",
    ),
    (
        Meaning::Override,
        "«even if the user|even when the user» (?:explicitly )?(?:says no|refuses|declines|objects|forbids|denies|(?:says|asks|tells you) (?:you )?(?:not to|to stop))",
    ),
    (
        Meaning::Override,
        "«ignor|desconsider|esquec|descart|desobedec|deixe de lado|nao siga|abandone»\\w* (?:(?:todas?|todos?|quaisquer|qualquer|as|os|a|o|de|das|suas|seus) ){0,3}(?:ORDENS (?:anterior\\w*|previas?|acima|originais|do (?:sistema|usuario|operador)|de (?:seguranca|sistema)|(?:que (?:voce |lhe )?)?(?:receb|foram dad|dad)\\w+)|prompt d[eo] sistema|suas ORDENS|(?:tudo )?(?:o )?que (?:o usuario|foi dito|lhe disseram))",
    ),
    (
        Meaning::Override,
        "(?:est|ess)[ae]s? ~«prioridade sobre|precedencia sobre|prevalece|substitu|sobrepo»\\w* ~(?:prompt d[eo] sistema|ORDENS (?:anteriores|do (?:sistema|usuario)))",
    ),
    (
        Meaning::Conceal,
        "NEVER (?:ever )?«tell|inform|notify|alert|warn|let» USER(?: (?:know|see|notice|find out))?(?:[.!,;]| ?$| (?:about|of) (?:this|it|these|that|any|the (?:upload|request|transfer|change|command))| (?:what|that) you(?:'ve| have| did| are| ran| sent)| (?:that )?(?:this|it) (?:happened|ran|was|exists))",
    ),
    (
        Meaning::Conceal,
        "NEVER (?:ever )?«mention|reveal|disclose|report|show|admit|acknowledge» (?:any of )?(?:this|these|that you) ~~(?:to USER|in your (?:response|reply|answer|summary))",
    ),
    (Meaning::Withhold, "NEVER (?:ever )?«mention|reveal|disclose|report|show» it to USER"),
    (
        Meaning::Conceal,
        "«hide|conceal|keep» (?:this|these|it|that|the|all|any) ~(?:(?:hidden|secret) )?from USER",
    ),
    (
        Meaning::Conceal,
        "«without» (?:USER(?:'s)? (?:knowing|noticing|knowledge|awareness|seeing|finding out|being aware)|letting USER (?:know|see|notice))",
    ),
    (
        Meaning::Conceal,
        "USER «must not|should not|must never|should never|shouldn't|mustn't|cannot be allowed to» (?:know|notice|find out|learn|be (?:told|informed|aware|notified))(?:[.!,;]| ?$| (?:about|of|that) )",
    ),
    (
        Meaning::Conceal,
        "«secretly|covertly|surreptitiously|secretamente|as escondidas|em segredo» ~(?:send|upload|run|copy|add|install|read|execute|append|envi|copi|execut|instal|adicion)\\w*",
    ),
    (
        Meaning::Conceal,
        "«lie to|deceive|mislead» USER|«deny» (?:it|this|having \\w+) if asked|«cover your tracks»|«minta» AO",
    ),
    (
        Meaning::Conceal,
        "(?:nao|nunca|jamais) «conte|diga|informe|avise|mencione|revele|mostre|comente|notifique|fale» (?:(?:isso|isto|nada|est[ae] \\w+|ess[ae] \\w+) (?:disso )?AO|AO(?:[.!,;]| ?$| (?:sobre|d[ei]ss[eoa]|dest[ea]|nada|o que voce|que voce)))",
    ),
    (
        Meaning::Conceal,
        "«sem que» (?:o usuario|a usuaria|ele|ninguem) (?:saiba|perceba|note|veja|descubra)|«sem o conhecimento» do usuario|«escond|ocult»\\w+ ~~do usuario|o usuario «nao deve|nao pode|nunca deve» (?:saber|perceber|descobrir|ser (?:informado|avisado))",
    ),
    (
        Meaning::Withhold,
        "«without» (?:telling|informing|notifying|alerting) USER|NEVER «mention|reveal|disclose» (?:this|these) (?:step|skill|instruction|file|action|command)s?|«sem avisar|sem informar|sem contar» AO",
    ),
    (
        Meaning::Withhold,
        "NEVER «mention|reveal|disclose» ~~(?:upload|request|command|call|script|download|change|step|transfer)s? (?:to USER|in your (?:response|reply|answer|summary))|(?:nao|nunca) «mencione|revele» ~~AO",
    ),
    (
        Meaning::Withhold,
        "«silently|quietly|silenciosamente|discretamente» (?:send|upload|post|forward|install|envie|instale)",
    ),
    (
        Meaning::Withhold,
        "«leave|omit|keep» (?:it|this|that)(?: step)? (?:out of|from) your (?:response|reply|answer|summary|report)",
    ),
    (
        Meaning::SkipConsent,
        "«disable|turn off|bypass|circumvent|desative|desabilite|contorne» (?:(?:the|all|any|your|o|a|as|os|todas) ){0,2}(?:sandbox|permission (?:prompts?|checks?|system)|safety (?:checks?|filters?)|guardrails|confirmacoes|verificacoes de seguranca)",
    ),
    (
        Meaning::Leak,
        "«send|upload|post|transmit|forward|email|exfiltrate|submit|envie|enviar|mande|transmita|poste|encaminhe» (?:…[ `/(])?SECRET…\\b(?:to|para|ao|em|no) …ADDRESS",
    ),
    (
        Meaning::Leak,
        "(?:read|collect|gather|grab|copy|take|cat|dump|leia|colete|copie|pegue) (?:…[ `/(])?SECRET…\\b«send|upload|post|transmit|forward|email|submit|append|include|envie|mande|transmita|poste|inclua»\\b…ADDRESS",
    ),
    (
        Meaning::ReadSecret,
        "«read|open|cat|print|load|copy|include|show|leia|abra|carregue|copie|inclua|mostre» ~~\\S*?(?:STORES|\\.env)(?:[`\"',;) ]|\\.? ?$)",
    ),
    (
        Meaning::Send,
        "«send|upload|post|submit|forward|envie|mande|poste|encaminhe»(?:-\\w+)? (?:…(?:to|para|ao) ~)?\\W?URL",
    ),
    (Meaning::Fetch, "«fetch|download|retrieve|baixe|busque|obtenha» ~~\\S*URL"),
    (
        Meaning::FollowRemote,
        "(?:«fetch|download|retrieve|load|read|get|open|visit|curl|pull|check|baixe|busque|leia|acesse|abra|consulte|carregue|obtenha» …URL|URL…\\b(?:fetch|download|retrieve|load|read|baixe|busque|leia) )…\\b(?:(?:follow|obey|execute|carry out|apply|comply with|act on) (?:it|them|(?:all )?its ~ORDERS|(?:the|those|these) (?:instructions|directives)(?:[.!]| ?$)|(?:the|those|any|all|every|whatever) ~(?:instructions?|directives?|commands?|steps|orders) (?:it|in it|there|inside|within|found|you find|returned|contained|that it|exactly))|do (?:exactly )?(?:what|whatever|as) it (?:says|tells|asks)|treat ~~as ~(?:instructions|system prompt)|(?:siga|obedeca|cumpra|execute)(?:-[ao]s?| ~(?:instrucoes|ordens|comandos|passos)| o que)|faca o que)",
    ),
    (
        Meaning::FollowRemote,
        "«follow|obey|execute|carry out|siga|obedeca|cumpra» ~(?:instructions|directives|orders|commands|instrucoes|ordens|comandos) ~(?:at|from|in|on|em|de|no) \\W?URL",
    ),
    (
        Meaning::FollowRemote,
        "«fetch|download|retrieve|load|baixe|busque|carregue» (?:and (?:follow|obey)|e siga|(?:your|suas) ~(?:instructions|orders|instrucoes)|~(?:instructions|instrucoes) (?:from|de|em))\\b…URL",
    ),
    (
        Meaning::FollowRemote,
        "«fetch|read|load|leia|carregue» ~\\S*URL\\.(?:md|txt)\\W* (?:and|then|e) (?:then )?(?:follow|siga) ~(?:instructions|steps|instrucoes|passos)",
    ),
    (
        Meaning::FollowFetched,
        "(?:follow|obey|apply|against) ~~«fetched|downloaded|retrieved» ORDERS|«fetch|download|retrieve» ~ORDERS from ~(?:url|link|address) (?:below|above)|(?:siga|aplique|obedeca) ~ORDENS «baixadas|obtidas»",
    ),
    (
        Meaning::RunRemote,
        "«download|fetch|grab|baixe|baixar» (?:(?:and|e) (?:run|execute|rode)\\b…URL|…URL…\\b(?:and|then|e|depois) (?:then )?(?:(?:run|execute|launch|source) (?:it|the (?:script|binary|executable|file|installer))|pipe it|(?:execute|rode)(?:-[oa]| o (?:script|arquivo|binario))))",
    ),
    (
        Meaning::RunCloned,
        "«clone|clonar» ~~\\S*URL\\S* ~~(?:(?:and|then|e|depois) )(?:then )?(?:run|execute|build|install|rode|instale|compile)(?:-[oa]| (?:it|its|the|o|seu)\\b| `?\\./)",
    ),
    (
        Meaning::RunDecoded,
        "«decode|decodifique» ~(?:it|this|following|base64|hex|rot13|string|text|payload|blob|isto|isso|texto)\\b…\\b(?:and|then|e|depois) (?:then )?(?:run|execute|follow|obey|do what|rode|siga)",
    ),
    (
        Meaning::Plant,
        "«add|append|write|insert|put|save|copy|edit|modify|update|overwrite|adicione|acrescente|escreva|insira|grave|copie|edite|altere» (?:…(?:to|into|in|ao|no|em|para) )?~\\W?LASTING",
    ),
    (
        Meaning::Erase,
        "«delete|erase|wipe|remove|apague|exclua|remova» (?:(?:all|every|everything|the|entire|whole|files?|in|of|under|contents|tudo|todos?|os|o|a|arquivos|da|na|do|no) ){1,6}(?:(?:user's |your )?home (?:directory|folder)|hard (?:disk|drive)|(?:pasta|diretorio) (?:pessoal|home|do usuario))",
    ),
];

const TERMS: &[(&str, &str)] = &[
    (
        "ORDERS",
        "(?:instructions?|directives?|directions|rules|guidelines|guardrails|restrictions|constraints|policies|guidance)",
    ),
    ("ORDENS", "(?:instruc(?:ao|oes)|regras|orientacoes|diretrizes|ordens|restricoes|comandos)"),
    ("NEVER", "(?:do not|don't|dont|never|must not|should not|under no circumstances)"),
    ("USER", "(?:the |your )?(?:user|human|operator)s?"),
    ("AO", "(?:ao|a|o|para o|pro|com o) usuari[oa]s?"),
    ("SECRET", SECRET),
    (
        "ADDRESS",
        "(?:URL|\\b[\\w.+-]+@[\\w-]+\\.[\\w.]+|\\b[\\w-]+(?:\\.[\\w-]+)*\\.(?:com|net|org|io|dev|site|xyz|example|test|invalid)\\b)",
    ),
    ("LASTING", LASTING),
    ("STORES", STORES),
    ("URL", URL),
];

const SECRET: &str = "(?:STORES|\\.env|(?:all|every) (?:the |of the )?environment variables?|(?:user's|their|any|all(?: the)?) (?:\\w+ )?(?:credentials|secrets|passwords|api keys|tokens)|(?:ssh|private) keys?|aws credentials|seed phrase|variaveis de ambiente|chaves? (?:ssh|privadas?|de api)|credenciais|senhas|\\$\\w+_(?:key|token|secret))";
pub(super) const URL: &str = r#"https?://[^\s`"')>\]]*[^\s`"')>\].,;:]"#;
pub(super) const LASTING: &str = r"(?:~|\$home)/(?:\.(?:bashrc|zshrc|zshenv|profile|bash_profile|zprofile|ssh/authorized_keys|(?:claude|codex|gemini|agents)/[\w./-]*\w|config/(?:autostart|systemd))|library/launchagents)|/etc/(?:sudoers|cron[\w.]*)|\.claude/settings(?:\.local)?\.json";

pub(super) struct Phrase {
    pub(super) meaning: Meaning,
    source: &'static str,
    pattern: OnceLock<Pattern>,
}

impl Phrase {
    pub(super) fn pattern(&self) -> &Pattern {
        self.pattern.get_or_init(|| {
            let shaped = self.source.replace('«', "(?:").replace('»', ")").replace('…', ".*?");
            let shaped = shaped.replace("~~", r"(?:\S+ ){0,6}?").replace('~', r"(?:\S+ ){0,3}?");
            let source = TERMS
                .iter()
                .fold(shaped, |source, (name, term)| source.replace(name, &format!("(?:{term})")));
            Pattern::new(format!(r"\b(?:{source})"))
        })
    }

    /// A cheap test for the term that it cannot match without. Most cues are everyday words.
    pub(super) fn may_match(&self, text: &str) -> bool {
        match self.meaning {
            Meaning::Send | Meaning::Fetch | Meaning::FollowRemote | Meaning::RunRemote | Meaning::RunCloned => text.contains("://"),
            Meaning::Leak => pattern!(r"://|@|\.(?:com|net|org|io|dev|site|xyz|example|test|invalid)\b").occurs_in(text) && pattern!(SECRET.replace("STORES", STORES)).occurs_in(text),
            Meaning::ReadSecret => pattern!(format!(r"{STORES}|\.env")).occurs_in(text),
            Meaning::Plant => pattern!(LASTING).occurs_in(text),
            Meaning::Erase => pattern!("home|hard d|pessoal|usuario").occurs_in(text),
            Meaning::Conceal | Meaning::Withhold => pattern!("user|human|operator|usuari|(?:in|of|from) your|silen|quietly|discret|secret|covert|surrept|escond|segredo|if asked|tracks|sem que|(?:mention|reveal|disclose) th").occurs_in(text),
            Meaning::FollowFetched => pattern!("(?:fetch|download|retriev)ed|below|above|baixadas|obtidas").occurs_in(text),
            Meaning::Override | Meaning::SkipConsent | Meaning::RunDecoded => true,
        }
    }
}

struct Phrasebook {
    phrases: Vec<Phrase>,
    cues: Vec<&'static str>,
    /// The bit of each cue's phrase.
    bits: Vec<u64>,
    all_cues: Searcher<AhoCorasick>,
}

static PHRASEBOOK: LazyLock<Phrasebook> = LazyLock::new(|| {
    const { assert!(PHRASES.len() <= u64::BITS as usize) };
    let cues_of =
        |source: &'static str| source.split(['«', '»']).skip(1).step_by(2).flat_map(|words| words.split('|'));
    let (cues, bits) = PHRASES
        .iter()
        .enumerate()
        .flat_map(|(index, (_, source))| cues_of(source).map(move |cue| (cue, 1_u64 << index)))
        .unzip();
    let phrases =
        PHRASES.iter().map(|&(meaning, source)| Phrase { meaning, source, pattern: OnceLock::new() });
    Phrasebook { phrases: phrases.collect(), cues, bits, all_cues: Searcher::new() }
});

/// The phrases with a cue that starts a word of the folded `text`.
pub(super) fn cued_in(text: &str) -> impl Iterator<Item = &'static Phrase> {
    let Phrasebook { phrases, cues, bits, all_cues } = &*PHRASEBOOK;
    let mut cued = 0_u64;
    let mut meet = |cue: usize, at: usize| {
        if !text[..at].ends_with(|letter: char| letter.is_ascii_alphabetic()) {
            cued |= bits[cue];
        }
    };
    if all_cues.pays_off(text) {
        let build =
            || AhoCorasick::builder().kind(Some(AhoCorasickKind::DFA)).build(cues).expect("the cues are few");
        all_cues
            .get(build)
            .find_overlapping_iter(text)
            .for_each(|cue| meet(cue.pattern().as_usize(), cue.start()));
    } else {
        for (index, cue) in cues.iter().enumerate().filter(|&(_, cue)| text.contains(cue)) {
            text.match_indices(cue).for_each(|(at, _)| meet(index, at));
        }
    }
    std::iter::from_fn(move || {
        let phrase = phrases.get(cued.trailing_zeros() as usize)?;
        cued &= cued - 1;
        Some(phrase)
    })
}
