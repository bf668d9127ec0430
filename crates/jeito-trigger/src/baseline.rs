//! The committed file: the verdicts that were accepted, and those that a model gave.

use std::collections::{BTreeMap, HashSet};
use std::io;
use std::path::Path;

use jeito_core::{Host, Reason, stored};
use serde::{Deserialize, Serialize};

use crate::case::Predicted;
use crate::{Case, Source, Status, Tally, Verdict};

const VERSION: u32 = 1;
/// A verdict that crosses a threshold by less than this has not really changed.
const NOISE: f64 = 0.05;
/// A fall of this size is a regression even within one verdict.
const SLIDE: f64 = 0.3;

/// By host, skill and prompt.
type Table<T> = BTreeMap<String, BTreeMap<String, BTreeMap<String, T>>>;

/// What earlier runs left for this one to be compared with.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Baseline {
    #[serde(default)]
    accepted: Table<Predicted>,
    #[serde(default)]
    recorded: Table<Recording>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Recording {
    catalog: String,
    #[serde(flatten)]
    tally: Tally,
    /// Whether the model was wrong, and the author has accepted that.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    accepted_miss: bool,
}

fn get<'a, T>(table: &'a Table<T>, case: &Case) -> Option<&'a T> {
    table.get(case.host.id())?.get(&case.key)?.get(&case.query)
}

fn prompts<'a, T>(table: &'a mut Table<T>, case: &Case) -> &'a mut BTreeMap<String, T> {
    table.entry(case.host.id().to_owned()).or_default().entry(case.key.clone()).or_default()
}

impl Baseline {
    /// The file's usual name, at the project's root.
    pub const FILE: &'static str = "jeito-baseline.json";

    /// Reads the file. One that does not exist is empty.
    pub fn read(path: &Path) -> Result<Self, Reason> {
        stored::read_json(path, VERSION)
    }

    /// Replaces the file in one step.
    pub fn write(&self, path: &Path) -> io::Result<()> {
        stored::write_json(path, VERSION, self)
    }

    /// Whether any verdict has been accepted.
    pub fn has_accepted(&self) -> bool {
        !self.accepted.is_empty()
    }

    /// The hosts on which verdicts have been accepted.
    pub fn hosts(&self) -> Vec<Host> {
        self.accepted.keys().filter_map(|id| id.parse().ok()).collect()
    }

    /// Each host and skill that has accepted verdicts, and none among `cases`.
    pub fn untested(&self, cases: &[Case]) -> Vec<(String, String)> {
        let tested: HashSet<(&str, &str)> = cases.iter().map(|case| (case.host.id(), &*case.key)).collect();
        let all = self
            .accepted
            .iter()
            .flat_map(|(host, skills)| skills.keys().map(move |skill| (&**host, &**skill)));
        all.filter(|pair| !tested.contains(pair))
            .map(|(host, skill)| (host.to_owned(), skill.to_owned()))
            .collect()
    }

    /// Drops the accepted verdicts of one skill on one host.
    pub fn forget(&mut self, host: &str, skill: &str) {
        self.accepted.get_mut(host).and_then(|skills| skills.remove(skill));
        self.accepted.retain(|_, skills| !skills.is_empty());
    }

    /// Gives each case its status. A recorded verdict replaces the proxy's if the catalog is the same, and the
    /// `model` too where one is named.
    pub fn judge(&self, cases: &mut [Case], model: Option<&str>) {
        for case in cases.iter_mut().filter(|case| case.status != Status::Unseen) {
            let (accepted, recording) = (get(&self.accepted, case), get(&self.recorded, case));
            case.baseline = accepted.map(|accepted| accepted.probability);
            if let Some(recording) =
                recording.filter(|_| case.source == Source::Proxy && case.reason.is_none())
            {
                case.is_stale = recording.catalog != case.catalog_hash
                    || model.is_some_and(|model| model != recording.tally.model);
                if !case.is_stale {
                    case.take(recording.tally.clone(), Source::Recorded);
                }
            }
            case.status = match case.source {
                _ if case.verdict == Verdict::Error => Status::Error,
                Source::Proxy if accepted.is_some_and(|before| has_regressed(before, case)) => {
                    let Predicted { verdict, probability, rival } = case.predicted.clone();
                    (case.verdict, case.probability, case.rival) = (verdict, Some(probability), rival);
                    Status::Regression
                }
                _ if case.is_right() => Status::Pass,
                Source::Proxy => Status::Advice,
                _ if recording.is_some_and(|recording| recording.accepted_miss) => Status::Accepted,
                _ => Status::Miss,
            };
        }
    }

    /// Keeps the verdicts that a model has just given. An error replaces nothing.
    pub fn record(&mut self, cases: &[Case]) {
        for case in cases.iter().filter(|case| case.source == Source::Live && case.verdict != Verdict::Error)
        {
            let accepted_miss =
                case.is_wrong() && get(&self.recorded, case).is_some_and(|before| before.accepted_miss);
            let mut tally = case.tally.clone().unwrap_or_default();
            tally.rival.take_if(|rival| case.private_names.contains(rival));
            let recording = Recording { catalog: case.catalog_hash.clone(), tally, accepted_miss };
            prompts(&mut self.recorded, case).insert(case.query.clone(), recording);
            // Once the recording is stale, the proxy needs something to hold to.
            prompts(&mut self.accepted, case)
                .entry(case.query.clone())
                .or_insert_with(|| case.predicted.clone());
        }
    }

    /// Takes these verdicts as the ones to hold to. If these are all the prompts of the
    /// tested skills, `is_whole` forgets those that they no longer have.
    pub fn accept(&mut self, cases: &[Case], is_whole: bool) {
        for own in cases
            .chunk_by(|a, b| a.place == b.place)
            .filter(|own| own[0].reason.is_none() || own[0].source != Source::Proxy)
        {
            let accepted = prompts(&mut self.accepted, &own[0]);
            accepted.retain(|_, _| !is_whole);
            accepted.extend(own.iter().map(|case| (case.query.clone(), case.predicted.clone())));
            let Some(recorded) =
                self.recorded.get_mut(own[0].host.id()).and_then(|skills| skills.get_mut(&own[0].key))
            else {
                continue;
            };
            let current: HashSet<&String> = own.iter().map(|case| &case.query).collect();
            recorded.retain(|query, _| !is_whole || current.contains(query));
            for case in
                own.iter().filter(|case| case.source != Source::Proxy && case.verdict != Verdict::Error)
            {
                recorded
                    .entry(case.query.clone())
                    .and_modify(|recording| recording.accepted_miss = case.is_wrong());
            }
        }
    }
}

fn has_regressed(before: &Predicted, case: &Case) -> bool {
    let (now, direction) = (&case.predicted, if case.should_trigger { 1.0 } else { -1.0 });
    let fall = direction * (before.probability - now.probability);
    let is_taken = case.should_trigger && now.rival.is_some() && before.rival.is_none();
    fall >= SLIDE || (fall >= NOISE && (now.verdict != before.verdict || is_taken))
}
