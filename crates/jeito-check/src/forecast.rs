//! Whether a skill would fire on one prompt.

use jeito_route::{Predictor, Verdict};
use serde::Serialize;

use crate::{Answer, Survey};

/// The offline predictor's view of a prompt. It goes by words, so it is only a proxy for a model.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Forecast {
    /// Whether the skill fires. One that the model cannot see is silent.
    pub verdict: Verdict,
    /// How likely that is.
    pub probability: f32,
    /// The skill that takes the prompt, if one does.
    pub rival: Option<String>,
    /// The prompt's words that the skill's entry has.
    pub matched: Vec<String>,
    /// Its telling words that the entry lacks.
    pub missing: Vec<String>,
}

impl Survey {
    /// Adds to each journey of `answer` what becomes of `prompt` there.
    pub fn forecast(&self, answer: &mut Answer, prompt: &str) {
        for library in self.libraries() {
            let is_uncut = !self.environment.skill_dirs.is_empty();
            let predictor =
                if is_uncut { Predictor::uncut(library) } else { Predictor::new(&library.catalog()) };
            let name = |at: usize| library.skills()[at].name.clone();
            let silence = || {
                let best = predictor.best(prompt, 1).into_iter().find(|(_, it)| it.verdict == Verdict::Fires);
                let rival = best.map(|(at, _)| name(at));
                Forecast {
                    verdict: Verdict::Silent,
                    probability: 0.0,
                    rival,
                    matched: Vec::new(),
                    missing: Vec::new(),
                }
            };
            for diagnosis in &mut answer.diagnoses {
                let file = library.at_path(&diagnosis.path).map(jeito_core::Skill::file_id);
                let at = library
                    .skills()
                    .iter()
                    .position(|skill| Some(skill.file_id()) == file && skill.standing.is_offered());
                let forecast =
                    at.and_then(|at| predictor.predict(prompt, at)).map_or_else(silence, |it| Forecast {
                        verdict: it.verdict,
                        probability: it.probability,
                        rival: it.rival.map(name),
                        matched: it.matched,
                        missing: it.missing,
                    });
                if let Some(journey) =
                    diagnosis.journeys.iter_mut().find(|journey| journey.host == library.host())
                {
                    journey.forecast = Some(forecast);
                }
            }
        }
    }
}
