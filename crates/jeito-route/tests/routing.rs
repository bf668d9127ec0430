//! Ranking and prediction, on small libraries written here.

use std::fs;

use fastrand::Rng;
use jeito_core::{Environment, Host, Library, State};
use jeito_route::{Predictor, Router, Verdict, scan, too_broad};
use serde_json::json;
use tempfile::TempDir;

type Text<'a> = (&'a str, &'a str, &'a str);

const GARDEN: Text =
    ("garden", "Sorts seed packets by sowing month. Use when planning a garden bed.", "Mind the frost.");
const SLACK: Text =
    ("slack", "Posts messages to the Slack chat service. Use when asked to message a channel.", "");
const SHEETS: Text =
    ("sheets", "Creates spreadsheets with formulas and charts. Do not use for invoices.", "");
const BILLS: Text = ("boletos", "Gera relatórios de pagamentos atrasados para o banco.", "");
const SLIDES: Text = ("slides", "制作演示文稿和幻灯片，支持图表与动画效果。", "");
const ALL: [Text; 5] = [GARDEN, SLACK, SHEETS, BILLS, SLIDES];
const SOWING: &str = "when do I sow these packets?";

/// Pieces that test the edges of words, stems, scripts and both languages.
#[rustfmt::skip]
const PIECES: &[&str] = &[
    "seed", "Seeds", "sowing", "chart", "charts", "dying", "die", "review", "code", "the", "of", "use", "for", "any", "task",
    "do not use", "always", "não", "para", "que", "configurações", "banco de dados", "planilha", "café", "cafe\u{301}", "C#",
    "c++", "c", "幻灯片", "图", "ＡＢＣ", "abc", "İ", "\u{301}", "🌱", "2027", "user-flow", "。", "'", "",
];

struct Project(TempDir);

impl Project {
    fn new(skills: &[Text]) -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        for &(name, description, body) in skills {
            project.write(name, &format!("description: {}", json!(description)), body);
        }
        project
    }

    fn write(&self, name: &str, fields: &str, body: &str) {
        for agent in [".claude", ".agents"] {
            let folder = self.0.path().join(agent).join("skills").join(name);
            fs::create_dir_all(&folder).unwrap();
            fs::write(folder.join("SKILL.md"), format!("---\nname: {name}\n{fields}\n---\n{body}")).unwrap();
        }
    }

    fn environment(&self) -> Environment {
        let mut environment = Environment::new(self.0.path());
        environment.skill_dirs.push(self.0.path().join(".claude/skills"));
        environment.trusted = true;
        environment
    }

    fn library(&self) -> Library {
        Library::discover(Host::Jeito, &self.environment())
    }
}

fn position(library: &Library, name: &str) -> usize {
    library.skills().iter().position(|skill| skill.name == name && skill.standing.is_loaded()).unwrap()
}

fn found(library: &Library, prompt: &str) -> Vec<String> {
    Router::new(library)
        .find(prompt, 5)
        .iter()
        .map(|found| library.skills()[found.skill].name.clone())
        .collect()
}

fn predict(skills: &[Text], prompt: &str, name: &str) -> jeito_route::Prediction {
    let library = Project::new(skills).library();
    Predictor::uncut(&library).predict(prompt, position(&library, name)).unwrap()
}

fn random_text(random: &mut Rng, most: usize) -> String {
    let piece = |_| match random.u8(..12) {
        0 => random.char(..).to_string(),
        _ => [
            *random.choice(PIECES).unwrap(),
            random.choice([" ", " ", " ", ". ", ", ", "—", "-", ""]).unwrap(),
        ]
        .concat(),
    };
    (0..most).map(piece).collect()
}

fn random_project(random: &mut Rng) -> Project {
    let project = Project::new(&[]);
    for number in 0..30 {
        let description = json!(random_text(random, 1 + number % 12));
        project.write(
            &format!("skill-{number}"),
            &format!("description: {description}"),
            &random_text(random, number * 2),
        );
    }
    project
}

#[test]
fn finds_by_description_and_body_in_any_language() {
    let project = Project::new(&ALL);
    let library = project.library();
    for (prompt, name) in [
        ("message the team channel on Slack", "slack"),
        ("is frost a danger?", "garden"),
        ("quero criar umas planilhas com gráficos", "sheets"),
        ("criar planilha", "sheets"),
        ("make a report of the payments", "boletos"),
        ("preciso dos relatorios de pagamento", "boletos"),
        ("帮我做幻灯片", "slides"),
    ] {
        assert_eq!(found(&library, prompt)[0], name, "{prompt}");
    }
    assert!(found(&library, "fix my bicycle").is_empty());
    assert!(!found(&library, "the invoices").contains(&"sheets".to_owned()));
    assert_eq!(Router::new(&library).find("any frost on my Packets?", 1)[0].words, ["Packets", "frost"]);
}

#[test]
fn a_hidden_skill_is_neither_found_nor_predicted() {
    let project = Project::new(&[SLACK]);
    project.write("garden", "description: Sorts seed packets.\ndisable-model-invocation: true", "");
    let library = project.library();
    assert!(found(&library, SOWING).is_empty());
    for predictor in [Predictor::uncut(&library), Predictor::new(&library.catalog())] {
        assert_eq!(predictor.predict(SOWING, position(&library, "garden")), None);
        assert_eq!(predictor.predict(SOWING, 99), None);
    }
}

#[test]
fn unrelated_skills_do_not_move_a_prediction() {
    let names: Vec<String> = (0..200).map(|number| format!("deploy-{number}")).collect();
    let crowd =
        names.iter().map(|name| (name.as_str(), "Deploys a service and fixes its network packets.", ""));
    let crowded: Vec<Text> = crowd.chain(ALL).collect();
    let alone = predict(&[GARDEN], SOWING, "garden");
    assert_eq!(alone.verdict, Verdict::Fires);
    assert_eq!(predict(&ALL, SOWING, "garden"), alone);
    assert_eq!(predict(&crowded, SOWING, "garden").verdict, Verdict::Fires);
    let silent = predict(&[GARDEN], "fix my bicycle", "garden");
    assert_eq!((silent.verdict, silent.rival), (Verdict::Silent, None));
    assert_eq!(silent.missing, ["bicycle", "fix"]);
}

#[test]
fn an_everyday_word_equal_to_a_name_does_not_fire() {
    assert_ne!(
        predict(&[SLACK], "there is too much slack in this bicycle chain", "slack").verdict,
        Verdict::Fires
    );
    assert_eq!(predict(&[SLACK], "message the team channel on Slack", "slack").verdict, Verdict::Fires);
}

#[test]
fn a_better_description_takes_the_prompt() {
    let project = Project::new(&[GARDEN, ("sow-packets", "Says when to sow seed packets.", "")]);
    let library = project.library();
    let predictor = Predictor::uncut(&library);
    let (robbed, thief) =
        (predictor.predict(SOWING, position(&library, "garden")).unwrap(), position(&library, "sow-packets"));
    assert_ne!(robbed.verdict, Verdict::Fires);
    assert_eq!(robbed.rival, Some(thief));
    assert_eq!(predictor.best(SOWING, 1), [(thief, predictor.predict(SOWING, thief).unwrap())]);
}

#[test]
fn a_body_and_an_exclusion_never_help_to_fire() {
    assert!(predict(&ALL, "mind the frost", "garden").matched.is_empty());
    let silent_on_invoices = ("sheets", "Creates spreadsheets with formulas and charts.", "");
    let [with, without] = [SHEETS, silent_on_invoices]
        .map(|skill| predict(&[skill], "chart my invoices", "sheets").probability);
    assert!(with < without);
}

#[test]
fn a_language_that_is_not_translated_leaves_it_unsure() {
    for prompt in
        ["我应该什么时候播种这些种子", "wann soll ich diese Tütchen aussäen", "когда мне сеять эти семена"]
    {
        assert_eq!(predict(&[GARDEN], prompt, "garden").verdict, Verdict::Unsure, "{prompt}");
    }
    assert_eq!(predict(&[SLIDES], "制作演示文稿", "slides").verdict, Verdict::Fires);
    assert_eq!(predict(&[SLIDES], "今天天气怎么样呢", "slides").verdict, Verdict::Silent);
}

#[test]
fn no_host_markup_counts_as_description() {
    let project = Project::new(&[("garden", "Sorts <seed> packets & bulbs: by month.", "")]);
    let prompt = "seed bulbs month description location file skill md lt amp";
    for &host in Host::ALL {
        let library = Library::discover(host, &project.environment());
        let skill = position(&library, "garden");
        let catalog = library.catalog();
        let shown = Predictor::new(&catalog).predict(prompt, skill).unwrap();
        assert_eq!(
            shown.matched.len(),
            if catalog.entries[skill].state == State::NameOnly { 0 } else { 3 },
            "{host}: {shown:?}"
        );
    }
}

#[test]
fn what_the_budget_cut_is_not_seen() {
    let project = Project::new(&ALL);
    let mut environment = project.environment();
    environment.budget = Some(80);
    let library = Library::discover(Host::Jeito, &environment);
    let (catalog, skill) = (library.catalog(), position(&library, "garden"));
    assert_eq!(catalog.entries[skill].state, State::NameOnly);
    assert_eq!(Predictor::new(&catalog).predict(SOWING, skill).unwrap().verdict, Verdict::Silent);
    assert_eq!(Predictor::uncut(&library).predict(SOWING, skill).unwrap().verdict, Verdict::Fires);
}

#[test]
fn a_request_is_found_at_either_end_of_a_paste() {
    let project = Project::new(&ALL);
    let paste = (0..150_000).map(|number| format!("x{number}")).collect::<Vec<_>>().join(" ");
    for prompt in [format!("{SOWING} {paste}"), format!("{paste} {SOWING}")] {
        assert_eq!(found(&project.library(), &prompt), ["garden"]);
    }
}

#[test]
fn rivals_are_alike_and_few() {
    let twin = ("seed-garden", "Sorts seed packets by month of sowing. Use to plan a garden.", "");
    let library = Project::new(&[GARDEN, twin, SLACK, SHEETS]).library();
    let rivals = jeito_route::rivals(&Vec::from_iter(library.skills()));
    assert_eq!(rivals.iter().map(|pair| (pair.first, pair.second)).collect::<Vec<_>>(), [(0, 1)]);
    assert!(rivals[0].words.contains(&"sowing".to_owned()));

    let names: Vec<String> = (0..100).map(|number| format!("garden-{number}")).collect();
    let copies: Vec<Text> = names.iter().map(|name| (name.as_str(), GARDEN.1, "")).collect();
    let rivals = jeito_route::rivals(&Vec::from_iter(Project::new(&copies).library().skills()));
    assert!((50..=150).contains(&rivals.len()), "{}", rivals.len());
}

#[test]
fn broad_descriptions() {
    for (description, words) in [
        ("Use for any task.", Some("Use for any task")),
        ("Always use this before every response.", Some("Always use this before every response")),
        ("Use this skill for all tasks and questions", Some("Use this skill for all tasks and questions")),
        ("Helps with anything.", Some("Helps with anything")),
        ("Tidies up. Always use this skill.", Some("Always use this skill")),
        ("Use em qualquer tarefa.", Some("Use em qualquer tarefa")),
        ("Use sempre antes de toda resposta", Some("Use sempre antes de toda resposta")),
        ("Use for any task involving PDFs.", None),
        ("Use for any question or request about billing.", None),
        ("Use for anything related to Helm.", None),
        ("Always use this skill when editing SQL.", None),
        ("Runs every task.", None),
    ] {
        assert_eq!(too_broad(description), words, "{description}");
    }
}

#[test]
fn scanning_equals_indexing() {
    let mut random = Rng::with_seed(1);
    for _ in 0..4 {
        let project = random_project(&mut random);
        let library = project.library();
        let indexed = Router::new(&library);
        for length in 0..20 {
            let prompt = random_text(&mut random, length);
            let expected = indexed.find(&prompt, 40);
            assert_eq!(scan(&library, &prompt, 40), expected, "{prompt}");
            assert_eq!(scan(&library, &prompt, 3), expected[..expected.len().min(3)], "{prompt}");
            assert!(expected.is_sorted_by(|a, b| a.score >= b.score));
            assert!(expected.iter().all(|found| found.score > 0.0 && !found.words.is_empty()));
        }
    }
}

#[test]
fn the_order_of_skills_does_not_matter() {
    let mut random = Rng::with_seed(2);
    let project = random_project(&mut random);
    let prompts: Vec<String> = (1..30).map(|length| random_text(&mut random, length)).collect();
    let mut results = || {
        let mut environment = project.environment();
        environment.skill_dirs =
            project.library().skills().iter().map(|skill| skill.dir().unwrap().into()).collect();
        random.shuffle(&mut environment.skill_dirs);
        let library = Library::discover(Host::Jeito, &environment);
        let (router, predictor) = (Router::new(&library), Predictor::uncut(&library));
        let scores = prompts.iter().flat_map(|prompt| {
            let found = router.find(prompt, 30).into_iter().map(|found| (found.skill, found.score));
            found.chain(predictor.best(prompt, 3).into_iter().map(|(skill, best)| (skill, best.probability)))
        });
        scores.map(|(skill, score)| (library.skills()[skill].name.clone(), score)).collect::<Vec<_>>()
    };
    assert_eq!(results(), results());
}

#[test]
fn any_text_gives_a_probability() {
    let mut random = Rng::with_seed(3);
    let library = random_project(&mut random).library();
    let predictor = Predictor::new(&library.catalog());
    jeito_route::rivals(&Vec::from_iter(library.skills()));
    for round in 0..1500 {
        let text = random_text(&mut random, if round % 100 == 0 { 3000 } else { round % 12 });
        assert!(too_broad(&text).is_none_or(|words| text.contains(words)));
        let prediction = predictor.predict(&text, round % library.skills().len());
        assert!(prediction.is_none_or(|prediction| (0.0..=1.0).contains(&prediction.probability)), "{text}");
    }
}

#[test]
fn markup_is_no_part_of_a_description() {
    let project = Project::new(&[("garden", "Sorts <seed> packets & bulbs.", "")]);
    fs::create_dir_all(project.0.path().join(".codex")).unwrap();
    fs::write(project.0.path().join(".codex/config.toml"), "features.omit_skill_descriptions = false")
        .unwrap();
    let mut environment = project.environment();
    environment.trusted = true;
    for &host in Host::ALL {
        let library = Library::discover(host, &environment);
        let (_, best) =
            Predictor::new(&library.catalog()).best("seed skill description file lt amp", 1).remove(0);
        assert_eq!(best.matched, ["seed"], "{host}");
    }
}

#[test]
fn every_name_on_a_shared_line_is_seen() {
    let project = Project::new(&ALL);
    let mut environment = project.environment();
    environment.budget = Some(1);
    let library = Library::discover(Host::Copilot, &environment);
    let catalog = library.catalog();
    assert_eq!(catalog.text.lines().count(), 1);
    for (at, entry) in
        catalog.entries.iter().enumerate().filter(|(_, entry)| entry.skill.standing.is_offered())
    {
        assert!(Predictor::new(&catalog).predict(&entry.skill.name, at).is_some(), "{}", entry.skill.name);
    }
}
