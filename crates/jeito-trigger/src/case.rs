//! One prompt, tried for one skill on one host.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use jeito_core::{Host, Library, Reason};
use jeito_route::Prediction;
use serde::{Deserialize, Serialize};

/// Whether the skill fires.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// It does.
    Fires,
    /// It does not.
    Silent,
    /// The offline predictor cannot tell.
    Unsure,
    /// Too many runs failed to tell.
    Error,
}

impl Verdict {
    /// The name used in output.
    pub fn name(self) -> &'static str {
        match self {
            Self::Fires => "fires",
            Self::Silent => "silent",
            Self::Unsure => "unsure",
            Self::Error => "error",
        }
    }
}

impl From<jeito_route::Verdict> for Verdict {
    fn from(verdict: jeito_route::Verdict) -> Self {
        match verdict {
            jeito_route::Verdict::Fires => Self::Fires,
            jeito_route::Verdict::Silent => Self::Silent,
            jeito_route::Verdict::Unsure => Self::Unsure,
        }
    }
}

/// Who gave the verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    /// The offline predictor, which goes by words.
    Proxy,
    /// A model, just now.
    Live,
    /// A model, earlier, with this same catalog.
    Recorded,
}

/// What a case means for the run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// As its author labelled it.
    Pass,
    /// The proxy is unsure or disagrees, and it is no worse than the baseline.
    Advice,
    /// A model disagrees, and the baseline accepts that.
    Accepted,
    /// The proxy's verdict is worse than the baseline's.
    Regression,
    /// A model disagrees with the label.
    Miss,
    /// It should fire, and the model cannot see the skill.
    Unseen,
    /// The model gave no verdict.
    Error,
}

impl Status {
    /// Whether it fails the run.
    pub fn fails(self) -> bool {
        self >= Self::Regression
    }
}

/// What a model did in the runs of one prompt.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    /// The model's id.
    pub model: String,
    /// The runs that gave an answer.
    pub runs: u32,
    /// Those in which it called the skill.
    pub triggered: u32,
    /// The runs that failed. They count neither way.
    #[serde(default)]
    pub errors: u32,
    /// The skill that it most often called instead.
    pub rival: Option<String>,
}

/// A prompt with its verdict.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Case {
    /// The host whose catalog was used.
    pub host: Host,
    /// The skill's name there.
    pub skill: String,
    /// The skill's file.
    #[serde(serialize_with = "lossy")]
    pub path: PathBuf,
    /// The prompt.
    pub query: String,
    /// Its author's label.
    pub should_trigger: bool,
    /// The verdict.
    pub verdict: Verdict,
    /// The proxy's probability, or a model's trigger rate. `None` for an error.
    pub probability: Option<f64>,
    /// The skill that takes the prompt, if one does.
    pub rival: Option<String>,
    /// Who gave the verdict.
    pub source: Source,
    /// What it means for the run.
    pub status: Status,
    /// The prompt's words that the skill's entry has.
    pub matched: Vec<String>,
    /// Its telling words that the entry lacks.
    pub missing: Vec<String>,
    /// The proxy's probability in the baseline. `None` if the case is not in it.
    pub baseline: Option<f64>,
    /// A model's runs.
    pub tally: Option<Tally>,
    /// Whether a model's verdict is on record, but for another catalog or model.
    pub is_stale: bool,
    /// Whether the catalog shows the skill without its description.
    pub is_name_only: bool,
    /// Why the model cannot see the skill, or why its runs failed.
    pub reason: Option<Reason>,
    /// The proxy's verdict among the project's own skills, which the baseline keeps even where a model has spoken.
    #[serde(skip)]
    pub(crate) predicted: Predicted,
    /// What the baseline calls the skill: its name, or its folder if that is not unique.
    #[serde(skip)]
    pub(crate) key: String,
    /// The stage in the plan, and the skill's position there.
    #[serde(skip)]
    pub(crate) place: (usize, usize),
    #[serde(skip)]
    pub(crate) catalog_hash: String,
    /// The user's personal skills, which a committed file must not name.
    #[serde(skip)]
    pub(crate) private_names: Arc<HashSet<String>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Predicted {
    pub(crate) verdict: Verdict,
    pub(crate) probability: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) rival: Option<String>,
}

impl Predicted {
    /// No prediction means that the model cannot see the skill.
    pub(crate) fn of(prediction: Option<&Prediction>, library: &Library) -> Self {
        Self {
            verdict: prediction.map_or(Verdict::Silent, |it| it.verdict.into()),
            probability: prediction.map_or(0.0, |it| (f64::from(it.probability) * 1e4).round() / 1e4),
            rival: prediction.and_then(|it| it.rival).map(|rival| library.skills()[rival].name.clone()),
        }
    }
}

fn lossy<S: serde::Serializer>(path: &std::path::Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&path.to_string_lossy())
}

impl Case {
    /// Whether the verdict is the label.
    pub fn is_right(&self) -> bool {
        self.verdict == if self.should_trigger { Verdict::Fires } else { Verdict::Silent }
    }

    /// Whether the verdict is the opposite of the label.
    pub fn is_wrong(&self) -> bool {
        self.verdict == if self.should_trigger { Verdict::Silent } else { Verdict::Fires }
    }

    /// The skill fires if it did in at least half of the runs, whichever way the failed ones would have gone.
    pub(crate) fn take(&mut self, tally: Tally, source: Source) {
        let all = u64::from(tally.runs) + u64::from(tally.errors);
        self.verdict = match (2 * u64::from(tally.triggered), 2 * u64::from(tally.errors)) {
            _ if tally.runs == 0 => Verdict::Error,
            (twice, _) if twice >= all => Verdict::Fires,
            (twice, doubt) if twice + doubt < all => Verdict::Silent,
            _ => Verdict::Error,
        };
        self.probability =
            (self.verdict != Verdict::Error).then(|| f64::from(tally.triggered) / f64::from(tally.runs));
        (self.rival, self.source) = (tally.rival.clone(), source);
        self.tally = Some(tally);
    }
}
