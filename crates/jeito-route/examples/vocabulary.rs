//! Makes `data/vocabulary.bin` from unlabelled skills.
//!
//! `cargo run --release -p jeito-route --example vocabulary -- DATA [CORPUS]` reads the distractors of the routing
//! data and the skills under `CORPUS`, which has a folder `owner+name` for each repository. No repository with
//! labelled prompts is counted, so that the evaluation meets those as strangers.
#![expect(clippy::cast_precision_loss, reason = "counts are small")]

use std::collections::{BTreeMap, HashMap, HashSet};
use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};

use jeito_core::{Environment, Host, Library};
use jeito_route::training::{Counts, TOPICS, Topic, encode, is_portuguese, terms};
use serde::Deserialize;

/// Rarer terms get no topic.
const TERMS_WITH_TOPIC: usize = 7000;
const POWER_ITERATIONS: usize = 40;

#[derive(Deserialize)]
struct Skill {
    repo: String,
    name: String,
    description: String,
    body: String,
}

struct Document {
    head: Vec<u32>,
    body: Vec<u32>,
}

fn read_lines(path: &Path) -> Result<Vec<Skill>, Box<dyn Error>> {
    Ok(fs::read_to_string(path)?.lines().map(serde_json::from_str).collect::<Result<_, _>>()?)
}

fn read_corpus(corpus: &Path) -> Result<Vec<Skill>, Box<dyn Error>> {
    let mut environment = Environment::new("/");
    environment.skill_dirs.push(corpus.into());
    let library = Library::discover(Host::Jeito, &environment);
    let mut skills = Vec::new();
    for skill in library.skills().iter().filter(|skill| skill.standing.is_loaded()) {
        let folder = skill.path.strip_prefix(corpus)?.iter().next().unwrap_or_default();
        let source = fs::read(&skill.path)?;
        skills.push(Skill {
            repo: folder.to_string_lossy().replace('+', "/"),
            name: skill.name.clone(),
            description: skill.description.clone(),
            body: String::from_utf8_lossy(&source[source.len() - usize::try_from(skill.body_bytes)?..])
                .into(),
        });
    }
    Ok(skills)
}

/// The terms of at least two skills, commonest first.
fn count(documents: &[Document]) -> Vec<(u32, Counts)> {
    let mut counts = BTreeMap::<u32, Counts>::new();
    for document in documents {
        let mut places = BTreeMap::<u32, [bool; 2]>::new();
        for (place, terms) in [&document.head, &document.body].into_iter().enumerate() {
            for &term in terms {
                places.entry(term).or_default()[place] = true;
            }
        }
        for (term, [in_head, in_body]) in places {
            let counts = counts.entry(term).or_default();
            counts.anywhere += 1;
            counts.head += u16::from(in_head);
            counts.both += u16::from(in_head && in_body);
        }
    }
    let mut counts: Vec<_> = counts.into_iter().filter(|(_, counts)| counts.anywhere > 1).collect();
    counts.sort_by_key(|(_, counts)| std::cmp::Reverse(counts.anywhere));
    counts
}

/// Latent semantic analysis: the leading singular vectors of the skills' TF-IDF matrix.
fn topics(documents: &[Document], terms: &[(u32, Counts)]) -> Vec<Topic> {
    let columns: HashMap<u32, usize> = terms.iter().map(|(term, _)| *term).zip(0..).collect();
    let rarity = |column: usize| (documents.len() as f32 / f32::from(terms[column].1.anywhere)).ln();
    let rows = documents.iter().map(|document| {
        let mut counts = BTreeMap::<usize, f32>::new();
        for term in document.head.iter().chain(&document.head).chain(&document.body) {
            if let Some(&column) = columns.get(term) {
                *counts.entry(column).or_default() += 1.0;
            }
        }
        let row: Vec<_> =
            counts.into_iter().map(|(column, count)| (column, count.ln_1p() * rarity(column))).collect();
        let length = row.iter().map(|(_, value)| value * value).sum::<f32>().sqrt();
        row.into_iter().map(|(column, value)| (column, value / length)).collect()
    });
    let rows: Vec<Vec<(usize, f32)>> = rows.collect();
    let add = |sum: &mut Topic, weight: f32, topic: &Topic| {
        sum.iter_mut().zip(topic).for_each(|(sum, part)| *sum += weight * part)
    };

    let mut random = fastrand::Rng::with_seed(1);
    let mut basis: Vec<Topic> = terms.iter().map(|_| std::array::from_fn(|_| random.f32() - 0.5)).collect();
    for _ in 0..POWER_ITERATIONS {
        let mut next = vec![[0.0; TOPICS]; terms.len()];
        for row in &rows {
            let mut projected = [0.0; TOPICS];
            for &(column, value) in row {
                add(&mut projected, value, &basis[column]);
            }
            for &(column, value) in row {
                add(&mut next[column], value, &projected);
            }
        }
        basis = orthonormal(next);
    }
    basis.iter().enumerate().map(|(column, topic)| topic.map(|part| part * rarity(column))).collect()
}

fn orthonormal(mut basis: Vec<Topic>) -> Vec<Topic> {
    for axis in 0..TOPICS {
        for other in 0..=axis {
            let overlap: f32 = basis.iter().map(|row| row[axis] * row[other]).sum();
            for row in &mut basis {
                row[axis] =
                    if other == axis { row[axis] / overlap.sqrt() } else { row[axis] - overlap * row[other] };
            }
        }
    }
    basis
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut folders = std::env::args_os().skip(1).map(PathBuf::from);
    let data = folders.next().ok_or("usage: vocabulary DATA [CORPUS]")?;
    let labelled: HashSet<String> =
        read_lines(&data.join("skills.jsonl"))?.into_iter().map(|skill| skill.repo).collect();
    let mut skills = read_lines(&data.join("distractors.jsonl"))?;
    for corpus in folders {
        skills.extend(read_corpus(&std::path::absolute(corpus)?)?);
    }
    let mut names = HashSet::new();
    skills.retain(|skill| !labelled.contains(&skill.repo) && names.insert(skill.name.clone()));
    skills.retain(|skill| !is_portuguese(&skill.description) && !is_portuguese(&skill.body));
    let documents = skills.iter().map(|skill| Document {
        head: terms(&format!("{} {}", skill.name, skill.description)),
        body: terms(&skill.body),
    });
    let documents: Vec<Document> = documents.collect();
    let skills = u16::try_from(documents.len())?;
    let counts = count(&documents);
    let topics = topics(&documents, &counts[..counts.len().min(TERMS_WITH_TOPIC)]);
    let terms =
        counts.iter().enumerate().map(|(rank, &(term, counts))| (term, counts, topics.get(rank).copied()));
    Ok(fs::write(concat!(env!("CARGO_MANIFEST_DIR"), "/data/vocabulary.bin"), encode(skills, terms))?)
}
