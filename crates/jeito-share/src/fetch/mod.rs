//! What a source offers.

mod allowed;
mod git;
pub(crate) mod snapshot;

use std::collections::{HashMap, HashSet};
use std::path::Path;

use jeito_core::limits::SKILL_FILE_BYTES;
use jeito_core::{Environment, Host, Reason, Rule, did_you_mean, portable_name};

pub(crate) use self::allowed::require_allowed;
use self::snapshot::{Snapshot, prefix};
use crate::source::{Kind, refused};
use crate::tree::{self, SKILL_FILE, Tree};
use crate::{Source, marketplace};

/// A skill in a source.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Candidate {
    /// The name that it is installed under. A plugin's skill is `plugin-skill`.
    pub name: String,
    /// Its folder in the source. Empty for the root.
    pub path: String,
    /// What it is for.
    pub description: String,
    /// Why it cannot be installed.
    pub fault: Option<Reason>,
    /// Whether another of the same name is taken before it.
    pub is_duplicate: bool,
    /// The name that it gives itself.
    pub(crate) own_name: String,
}

/// A source's content, fetched but not installed.
pub struct Offer {
    /// Its skills, at any depth.
    pub candidates: Vec<Candidate>,
    /// The parts of a plugin that are not skills, and so are not installed.
    pub other_parts: Vec<String>,
    /// The position of each candidate, by its folder.
    pub(crate) by_path: HashMap<String, usize>,
    /// Where the skills are, which for a plugin may be elsewhere than its marketplace.
    pub(crate) source: Source,
    /// The marketplace, with the plugin's name.
    pub(crate) marketplace: Option<Source>,
    pub(crate) snapshot: Snapshot,
    environment: Environment,
    /// For a folder within a repository: that repository's last commit, once it has been asked for.
    head: Option<Result<Snapshot, Reason>>,
}

fn skill_folder(path: &str) -> Option<&str> {
    let (dir, name) = path.rsplit_once('/').unwrap_or(("", path));
    name.eq_ignore_ascii_case(SKILL_FILE).then_some(dir)
}

/// Claude Code's own `plugin:skill` can be neither a folder on Windows nor a name by the specification.
pub(crate) fn name_in_plugin(plugin: &str, skill: &str) -> String {
    let plugin = portable_name(plugin).filter(|plugin| plugin != skill);
    plugin.and_then(|plugin| portable_name(&format!("{plugin}-{skill}"))).unwrap_or_else(|| skill.to_owned())
}

/// The hint for `wanted`, which is none of the `known` names.
pub(crate) fn suggestion(wanted: &str, known: &[&str]) -> String {
    did_you_mean(wanted, known.iter().copied()).unwrap_or_else(|| {
        let more = if known.len() > 20 { ", …" } else { "" };
        format!("it has {}{more}", known[..known.len().min(20)].join(", "))
    })
}

/// The repository that holds a folder, and the folder's path in it.
pub(crate) fn repository_of(folder: &str) -> Option<(&str, &str)> {
    let top = Path::new(folder).ancestors().find(|dir| dir.join(".git").exists())?.to_str()?;
    Some((top, folder[top.len()..].trim_start_matches('/')))
}

/// The skill in `dir`. The root's skill does not take in the other skills of its repository.
pub(crate) fn tree_of(snapshot: &mut Snapshot, dir: &str, is_root: bool) -> Result<Tree, Reason> {
    let others = snapshot.paths_under(dir).filter_map(skill_folder).filter(|other| is_root && *other != dir);
    let others: Vec<String> = others.map(str::to_owned).collect();
    let mut tree = snapshot.tree(dir, &others)?;
    // Most hosts know the file by this spelling only.
    let spelt = tree.keys().find(|path| path.eq_ignore_ascii_case(SKILL_FILE)).cloned();
    let file = spelt.and_then(|path| tree.remove(&path));
    tree.insert(
        SKILL_FILE.to_owned(),
        file.ok_or_else(|| {
            Reason::new(
                Rule::MissingSkillFile,
                format!("the source has no skill at `{dir}`"),
                "list what it has with `jeito add --list`",
            )
        })?,
    );
    Ok(tree)
}

impl Offer {
    /// Gets the source, if the settings allow it. Nothing in it is run.
    pub fn fetch(source: &Source, environment: &Environment) -> Result<Self, Reason> {
        let snapshot = Snapshot::open(source, environment)?;
        let mut offer = Self {
            candidates: Vec::new(),
            other_parts: Vec::new(),
            by_path: HashMap::new(),
            source: source.clone(),
            marketplace: None,
            snapshot,
            environment: environment.clone(),
            head: None,
        };
        let dirs = match &source.plugin {
            Some(plugin) => marketplace::enter_plugin(&mut offer, plugin, environment)?,
            None => vec![source.path.clone()],
        };
        let files = dirs
            .iter()
            .flat_map(|dir| offer.snapshot.paths_under(dir))
            .filter(|path| skill_folder(path).is_some());
        let mut files: Vec<String> = files.map(str::to_owned).collect();
        // Copies for one agent lie in hidden folders, and the original nearer the top.
        files.sort_by_key(|path| {
            (path.starts_with('.') || path.contains("/."), path.matches('/').count(), path.clone())
        });
        let folders: HashSet<&str> = files.iter().filter_map(|path| skill_folder(path)).collect();
        let (mut names, mut seen) = (HashSet::new(), HashSet::new());
        for file in &files {
            let dir = skill_folder(file).unwrap_or_default();
            // One inside another is a sample or a template of that skill's.
            if dir.match_indices('/').any(|(at, _)| folders.contains(&dir[..at])) || !seen.insert(dir) {
                continue;
            }
            let mut candidate = offer.candidate(file, dir);
            candidate.is_duplicate = !names.insert(candidate.name.clone());
            offer.candidates.push(candidate);
        }
        if offer.candidates.is_empty() {
            return Err(refused(
                format!("{} holds no SKILL.md", source.shown()),
                "check the path and the ref",
            ));
        }
        offer.candidates.sort_by(|a, b| a.name.cmp(&b.name));
        offer.by_path = offer.candidates.iter().enumerate().map(|(at, it)| (it.path.clone(), at)).collect();
        Ok(offer)
    }

    fn candidate(&mut self, file: &str, dir: &str) -> Candidate {
        let bytes = self.snapshot.read(file, SKILL_FILE_BYTES);
        let document = Host::Jeito.parse(bytes.as_deref().unwrap_or_default());
        let folder = if dir.is_empty() {
            self.source.address.trim_end_matches(".git").trim_end_matches(".zip").trim_end_matches(".skill")
        } else {
            dir
        };
        let folder = folder.rsplit(['/', ':']).next().unwrap_or_default();
        let written = document.fields.name.as_deref().and_then(|name| name.rsplit(':').next());
        let own_name = written
            .and_then(portable_name)
            .or_else(|| portable_name(folder))
            .unwrap_or_else(|| "skill".to_owned());
        let plugin = self.marketplace.as_ref().and_then(|it| it.plugin.as_deref());
        Candidate {
            name: plugin.map_or_else(|| own_name.clone(), |plugin| name_in_plugin(plugin, &own_name)),
            path: dir.to_owned(),
            description: document.fields.description.clone().unwrap_or_default(),
            fault: bytes.as_ref().err().cloned().or(document.refusal.map(|problem| problem.reason)),
            is_duplicate: false,
            own_name,
        }
    }

    /// The position of the candidate that a user means by a name or a path.
    pub fn position(&self, wanted: &str) -> Result<usize, Reason> {
        let (path, name) = (wanted.trim_start_matches("./").trim_end_matches('/'), portable_name(wanted));
        let tests: [&dyn Fn(&Candidate) -> bool; 3] = [
            &|it| {
                !it.is_duplicate && name.as_ref().is_some_and(|name| [&it.name, &it.own_name].contains(&name))
            },
            &|it| it.path == path,
            &|it| it.path.rsplit('/').next() == Some(path),
        ];
        tests.iter().find_map(|test| self.candidates.iter().position(test)).ok_or_else(|| {
            let names: Vec<&str> = self.candidates.iter().map(|it| it.name.as_str()).collect();
            Reason::new(
                Rule::UnknownSkill,
                format!("{} has no skill `{wanted}`", self.source.shown()),
                suggestion(wanted, &names),
            )
        })
    }

    pub(crate) fn tree(&mut self, at: usize) -> Result<Tree, Reason> {
        let Candidate { path, fault, .. } = &self.candidates[at];
        fault.clone().map_or_else(|| tree_of(&mut self.snapshot, path, path.is_empty()), Err)
    }

    /// The commit that has exactly these files. A folder has one only if nothing in the skill is uncommitted.
    pub(crate) fn commit(&mut self, path: &str, files: &Tree) -> Option<String> {
        if self.source.kind != Kind::Folder {
            return self.snapshot.commit().map(str::to_owned);
        }
        let (top, inside) = repository_of(&self.source.address)
            .filter(|(top, _)| !self.environment.working_dir.starts_with(top))?;
        let head = self
            .head
            .get_or_insert_with(|| Snapshot::of_commit(top, None, &self.environment))
            .as_mut()
            .ok()?;
        let committed = tree_of(head, (prefix(inside) + path).trim_end_matches('/'), path.is_empty()).ok()?;
        head.commit().filter(|_| tree::hashes(&committed) == tree::hashes(files)).map(str::to_owned)
    }
}
