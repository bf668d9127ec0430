//! Asking a real model: several runs a prompt, at once, within a cap.

use std::collections::BTreeMap;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};

use jeito_agent::{Choice, Client, Probe};
use jeito_core::{Reason, Rule};

use crate::plan::Stage;
use crate::{Case, Plan, Source, Tally};

/// How to ask.
#[derive(Clone, Debug)]
pub struct Live {
    /// The server.
    pub client: Client,
    /// The model's id.
    pub model: String,
    /// Runs for each prompt.
    pub runs: u32,
    /// Runs at once.
    pub jobs: usize,
    /// The most requests in all. A run takes one, and more if the model first does something else.
    pub max_requests: u32,
}

impl Live {
    /// How many runs `cases` take. A skill that the model cannot see needs none.
    pub fn runs_for(&self, cases: &[Case]) -> usize {
        cases.iter().filter(|case| case.reason.is_none()).count() * self.runs as usize
    }
}

impl Plan {
    /// Replaces the verdicts of `cases`, which came from this plan, by a model's. `on_run` is called after each run.
    ///
    /// It refuses to start if the cap leaves no request for each run. Nothing that the model calls is run.
    pub fn ask(&self, cases: &mut [Case], live: &Live, on_run: impl Fn() + Sync) -> Result<(), Reason> {
        let capped = |message: String| {
            Reason::new(
                Rule::NotPermitted,
                message,
                "raise --max-requests, lower --runs, or name fewer skills",
            )
        };
        let total = live.runs_for(cases);
        if total > live.max_requests as usize {
            return Err(capped(format!(
                "this takes at least {total} requests, over the cap of {}",
                live.max_requests
            )));
        }
        let catalogs: Vec<String> = self.stages.iter().map(Stage::catalog_text).collect();
        let mut asked: Vec<&mut Case> = cases.iter_mut().filter(|case| case.reason.is_none()).collect();
        let (next, requests, rejection) = (AtomicUsize::new(0), AtomicU32::new(0), OnceLock::<Reason>::new());
        let run = |case: &Case| {
            // A refused key or model would be refused every time.
            rejection.get().cloned().map_or(Ok(()), Err)?;
            let (stage, at) = case.place;
            let library = &self.stages[stage].library;
            let probe =
                Probe { client: &live.client, model: &live.model, library, catalog: &catalogs[stage] };
            match probe.run(&case.query, &library.skills()[at], &|| {
                requests.fetch_add(1, Ordering::Relaxed) < live.max_requests
            }) {
                Ok(Some(choice)) => Ok(choice),
                Ok(None) => Err(capped(format!("the cap of {} requests was reached", live.max_requests))),
                Err(error) => {
                    let reason = Reason::new(Rule::ModelFailed, error.message.clone(), error.hint.clone());
                    if error.kind == jeito_agent::ErrorKind::Rejected {
                        _ = rejection.set(reason.clone());
                    }
                    Err(reason)
                }
            }
        };
        let outcomes: Vec<OnceLock<Result<Choice, Reason>>> = (0..total).map(|_| OnceLock::new()).collect();
        std::thread::scope(|scope| {
            for _ in 0..live.jobs.min(total) {
                scope.spawn(|| {
                    for at in std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed))
                        .take_while(|&at| at < total)
                    {
                        _ = outcomes[at].set(run(asked[at / live.runs as usize]));
                        on_run();
                    }
                });
            }
        });
        for (case, outcomes) in asked.iter_mut().zip(outcomes.chunks(live.runs.max(1) as usize)) {
            let (mut tally, mut rivals) =
                (Tally { model: live.model.clone(), ..Tally::default() }, BTreeMap::<&str, u32>::new());
            for outcome in outcomes.iter().filter_map(OnceLock::get) {
                match outcome {
                    Ok(Choice::Called) => {
                        (tally.runs, tally.triggered) = (tally.runs + 1, tally.triggered + 1);
                    }
                    Ok(Choice::Passed { rival }) => {
                        tally.runs += 1;
                        if let Some(name) = rival {
                            *rivals.entry(name).or_default() += 1;
                        }
                    }
                    Err(reason) => (tally.errors, case.reason) = (tally.errors + 1, Some(reason.clone())),
                }
            }
            tally.rival = rivals.into_iter().max_by_key(|&(_, count)| count).map(|(name, _)| name.to_owned());
            case.take(tally, Source::Live);
        }
        Ok(())
    }
}
