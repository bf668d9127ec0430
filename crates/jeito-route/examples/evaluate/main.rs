//! Measures ranking and prediction on labelled prompts, and fits their weights.
//!
//! `cargo run --release -p jeito-route --example evaluate -- DATA [--write]` prints the tables of `docs/routing.md`.
//! A held-out figure scores each repository's prompts with weights fitted to all the others. `--write` replaces
//! `data/weights.txt` with those fitted to everything; the next run shows them as shipped.
#![expect(clippy::print_stdout, reason = "the tables are the result")]
#![expect(
    clippy::cast_precision_loss,
    clippy::cast_possible_truncation,
    reason = "counts and weights are small"
)]

mod bm25;
mod data;
mod fit;
mod ranking;
mod trigger;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt::Write;
use std::path::{Path, PathBuf};

use jeito_route::training::{RANKING_WEIGHTS, TRIGGER_WEIGHTS, Weights};
use jeito_route::{Predictor, Router, Verdict};

use bm25::Bm25;
use data::{Data, Prompt, Shelf};

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

/// In a smaller repository, coming first among the siblings says little.
const FEWEST_SIBLINGS: usize = 5;

struct Fitted<'a, W> {
    all: W,
    without: BTreeMap<&'a str, W>,
}

impl<W: Copy> Fitted<'_, W> {
    fn held_out(&self, repo: &str) -> W {
        *self.without.get(repo).unwrap_or(&self.all)
    }
}

/// The prompts with one skill and label share a weight of 1.
fn shares(prompts: &[&Prompt]) -> Vec<f64> {
    let mut counts = HashMap::<_, f64>::new();
    for prompt in prompts {
        *counts.entry((prompt.skill, prompt.should_trigger)).or_default() += 1.0;
    }
    prompts.iter().map(|prompt| counts[&(prompt.skill, prompt.should_trigger)].recip()).collect()
}

fn only<'a>(
    prompts: impl IntoIterator<Item = &'a Prompt>,
    is_wanted: impl Fn(&Prompt) -> bool,
) -> Vec<&'a Prompt> {
    prompts.into_iter().filter(|prompt| is_wanted(prompt)).collect()
}

struct Study {
    data: Data,
    prompts: Vec<Prompt>,
    bm25: Bm25,
    pool: Shelf,
    /// Those with labelled prompts.
    repos: BTreeMap<String, Shelf>,
}

impl Study {
    fn new(skills: &[PathBuf], prompts: &Path) -> Outcome<Self> {
        let data = Data::read(skills)?;
        let prompts = data.prompts(prompts)?;
        let names: BTreeSet<&String> = prompts.iter().map(|prompt| &data.skills[prompt.skill].repo).collect();
        let repos = names
            .into_iter()
            .map(|repo| (repo.clone(), data.shelf(|skill| data.skills[skill].repo == *repo)))
            .collect();
        Ok(Self { bm25: Bm25::new(&data.skills), pool: data.shelf(|_| true), repos, prompts, data })
    }

    fn prompts(&self, lang: &str, is_by_author: bool) -> Vec<&Prompt> {
        only(&self.prompts, |prompt| prompt.lang == lang && prompt.is_by_author() == is_by_author)
    }

    fn ranked(&self, shelf: &Shelf, router: &Router, prompts: &[&Prompt]) -> Vec<ranking::Case<'_>> {
        let own = only(prompts.iter().copied(), |prompt| {
            prompt.should_trigger && shelf.positions.contains_key(&prompt.skill)
        });
        ranking::cases(&self.data, shelf, router, &self.bm25, &own)
    }

    fn predicted<'a>(
        &self,
        shelves: impl IntoIterator<Item = &'a Shelf>,
        prompts: &[&Prompt],
    ) -> Vec<trigger::Case<'_>> {
        let own = |shelf: &Shelf| {
            only(prompts.iter().copied(), |prompt| shelf.positions.contains_key(&prompt.skill))
        };
        shelves
            .into_iter()
            .flat_map(|shelf| trigger::cases(&self.data, shelf, &self.bm25, &own(shelf)))
            .collect()
    }

    fn measure_ranking(&self, folder: &Path) -> Outcome<[f32; RANKING_WEIGHTS.len()]> {
        let (router, english) = (Router::new(&self.pool.library), self.prompts("en", true));
        let in_pool = |prompts: &[&Prompt]| self.ranked(&self.pool, &router, prompts);
        let pooled = in_pool(&english);
        let large = self.repos.values().filter(|shelf| shelf.positions.len() >= FEWEST_SIBLINGS);
        let at_home: Vec<_> =
            large.flat_map(|shelf| self.ranked(shelf, &Router::new(&shelf.library), &english)).collect();
        let fitted = ranking::train(&pooled.iter().chain(&at_home).collect::<Vec<_>>());

        println!("| Hit@1 / Recall@5 | Prompts | BM25 | Held out | Shipped |\n|---|--:|--:|--:|--:|");
        ranking::report(&format!("Among {} skills", self.data.skills.len()), &pooled, &fitted);
        ranking::report("In its own repository", &at_home, &fitted);
        ranking::report("Portuguese prompt, English skill", &in_pool(&self.prompts("pt", false)), &fitted);
        ranking::report("Their English twins", &in_pool(&self.prompts("en", false)), &fitted);
        let reverse = self.data.prompts(&folder.join("reverse_prompts.jsonl"))?;
        for (lang, label) in
            [("en", "English prompt, Portuguese skill"), ("pt", "Portuguese prompt, Portuguese skill")]
        {
            ranking::report(label, &in_pool(&only(&reverse, |prompt| prompt.lang == lang)), &fitted);
        }
        ranking::report("Other languages", &in_pool(&self.prompts("other", true)), &fitted);
        let tools =
            Self::new(&[folder.join("metatool/skills.jsonl")], &folder.join("metatool/prompts.jsonl"))?;
        let cases = tools.ranked(&tools.pool, &Router::new(&tools.pool.library), &tools.prompts("en", true));
        ranking::report("MetaTool", &cases, &fitted);
        Ok(fitted.all)
    }

    fn measure_triggers(&self) -> [f32; TRIGGER_WEIGHTS.len()] {
        let english = self.prompts("en", true);
        let with_label = |label| {
            english
                .iter()
                .filter(|prompt| prompt.should_trigger == label)
                .map(|prompt| prompt.skill)
                .collect::<BTreeSet<_>>()
        };
        let with_both = &with_label(true) & &with_label(false);
        let english = only(english, |prompt| with_both.contains(&prompt.skill));
        let singles: Vec<Shelf> =
            with_both.iter().map(|&only| self.data.shelf(|skill| skill == only)).collect();
        let (at_home, pooled, alone) = (
            self.predicted(self.repos.values(), &english),
            self.predicted([&self.pool], &english),
            self.predicted(&singles, &english),
        );
        let small_talk = trigger::small_talk(&self.pool);
        let fitted = trigger::train(&[(&at_home, 1.0), (&pooled, 0.15), (&alone, 0.15), (&small_talk, 0.1)]);

        println!(
            "\n| AUC / balanced accuracy | Prompts | BM25 | Held out | Verdicts right | Shipped | Verdicts right |"
        );
        println!("|---|--:|--:|--:|--:|--:|--:|");
        trigger::report("In its own repository", &at_home, &fitted);
        trigger::report("In the whole pool", &pooled, &fitted);
        trigger::report("Alone", &alone, &fitted);
        for (lang, is_by_author, label) in [
            ("pt", false, "Portuguese prompts"),
            ("en", false, "Their English twins"),
            ("other", true, "Other languages"),
        ] {
            trigger::report(
                label,
                &self.predicted(self.repos.values(), &self.prompts(lang, is_by_author)),
                &fitted,
            );
        }
        trigger::report_small_talk(&small_talk, &fitted);
        fitted.all
    }

    /// A repository's skills should mostly stay silent on what was written for another's.
    fn measure_false_alarms(&self) {
        let (mut alarms, mut tries) = (0, 0);
        for shelf in self.repos.values() {
            let predictor = Predictor::uncut(&shelf.library);
            for prompt in
                self.prompts.iter().filter(|prompt| !shelf.positions.contains_key(&prompt.skill)).step_by(7)
            {
                alarms += u32::from(
                    predictor.best(&prompt.text, 1).iter().any(|(_, best)| best.verdict == Verdict::Fires),
                );
                tries += 1;
            }
        }
        println!(
            "\nSome skill fires on {:.1}% of the prompts of other repositories.",
            100.0 * f64::from(alarms) / f64::from(tries)
        );
    }
}

fn write(weights: &Weights) -> Outcome<()> {
    let mut text = String::from("# Made by examples/evaluate with --write.\n");
    for (part, names, values) in [
        ("ranking", &RANKING_WEIGHTS[..], &weights.ranking[..]),
        ("trigger", &TRIGGER_WEIGHTS, &weights.trigger),
    ] {
        for (name, value) in names.iter().zip(values) {
            writeln!(text, "{part} {name} {value:.3}")?;
        }
    }
    Ok(std::fs::write(concat!(env!("CARGO_MANIFEST_DIR"), "/data/weights.txt"), text)?)
}

fn main() -> Outcome<()> {
    let folder = PathBuf::from(std::env::args_os().nth(1).ok_or("usage: evaluate DATA [--write]")?);
    let study = Study::new(
        &[folder.join("skills.jsonl"), folder.join("distractors.jsonl")],
        &folder.join("prompts.jsonl"),
    )?;
    let weights = Weights { ranking: study.measure_ranking(&folder)?, trigger: study.measure_triggers() };
    study.measure_false_alarms();
    if std::env::args_os().any(|argument| argument == "--write") { write(&weights) } else { Ok(()) }
}
