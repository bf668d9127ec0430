//! The model's tools: each call is read, admitted by the gate, and run.

mod files;
mod schema;
mod search;

use std::path::Path;
use std::time::Duration;

use jeito_api::{Part, Reply};
use jeito_core::{Call, Caller, Decision, Library, Reason, Rule, Skill, Standing, ToolCall};
use jeito_route::Match;
use jeito_sandbox::Job;
use serde::Deserialize;
use serde_json::{Value, json};

pub use self::files::excerpt;
pub use self::schema::described;
pub(crate) use self::schema::offered;
use crate::session::Session;
use crate::thread::Thread;
use crate::{Admission, Error, Event, Frontend, Stop, gate, prompt, subagent};

/// A call, by the name of its tool. The names of tools and fields are Claude Code's, which skills and hooks use.
#[derive(Deserialize)]
enum Input {
    SearchSkills {
        query: String,
    },
    Skill {
        skill: String,
        args: Option<String>,
    },
    RunScript {
        skill: String,
        script: String,
        args: Option<Vec<String>>,
    },
    Agent {
        prompt: String,
        subagent_type: Option<String>,
    },
    Bash {
        command: String,
        timeout: Option<u64>,
    },
    Read {
        file_path: String,
        offset: Option<usize>,
        limit: Option<usize>,
    },
    Write {
        file_path: String,
        content: String,
    },
    Edit {
        file_path: String,
        old_string: String,
        new_string: String,
        replace_all: Option<bool>,
    },
    Glob {
        pattern: String,
        path: Option<String>,
    },
    Grep {
        pattern: String,
        path: Option<String>,
        glob: Option<String>,
        #[serde(rename = "-i")]
        ignores_case: Option<bool>,
    },
}

impl Input {
    /// What the permission rules are matched against.
    fn subject(&self) -> &str {
        match self {
            Self::Skill { skill, .. } | Self::RunScript { skill, .. } => skill,
            Self::Agent { subagent_type, .. } => subagent_type.as_deref().unwrap_or(subagent::GENERAL),
            Self::Bash { command, .. } => command,
            Self::SearchSkills { query } => query,
            Self::Read { file_path, .. } | Self::Write { file_path, .. } | Self::Edit { file_path, .. } => {
                file_path
            }
            Self::Glob { path, .. } | Self::Grep { path, .. } => path.as_deref().unwrap_or("."),
        }
    }

    /// The field that holds the subject, if that is a path.
    fn path_field(&self) -> Option<&'static str> {
        match self {
            Self::Read { .. } | Self::Write { .. } | Self::Edit { .. } => Some("file_path"),
            Self::Glob { .. } | Self::Grep { .. } => Some("path"),
            _ => None,
        }
    }
}

/// A result for the model, and whether it reports a failure.
type Answer = (String, bool);

fn unusable(message: String, hint: &'static str) -> Error {
    Reason::new(Rule::InvalidValue, message, hint).into()
}

impl Session {
    /// Runs the calls of `reply` in order. Whatever goes wrong with one is the model's to hear.
    pub(crate) fn answer_calls(
        &mut self,
        thread: &mut Thread,
        reply: &Reply,
        frontend: &mut dyn Frontend,
    ) -> Result<Vec<Part>, Error> {
        let (mut results, mut additions) = (Vec::new(), Vec::new());
        for (at, call) in reply.calls.iter().enumerate() {
            let is_cut = reply.stop == jeito_api::Stop::MaxTokens && at + 1 == reply.calls.len();
            let outcome = match &call.input {
                _ if is_cut => Err(unusable(
                    "the reply was cut at its limit, so the call is not run".into(),
                    "make it smaller",
                )),
                _ if thread.tools.iter().all(|tool| tool.name != call.name) => Err(unusable(
                    format!("there is no tool `{}` here", call.name),
                    "use those that are offered",
                )),
                Err(cause) => Err(unusable(cause.clone(), "give a JSON object")),
                Ok(input) => self.answer_call(thread, &call.name, input, &mut additions, frontend),
            };
            let (text, is_error) = match outcome {
                Err(Error::Refused(reason)) => (reason.to_string(), true),
                outcome => outcome?,
            };
            let text = self.client.mask(&text);
            frontend.event(Event::Result { name: &call.name, text: &text, is_error });
            thread.bodies.extend((call.name == "Skill").then(|| call.id.clone()));
            results.push(Part::ToolResult { id: call.id.clone(), text, is_error });
        }
        results.extend(additions.iter().map(|text| Part::Text(self.client.mask(text))));
        Ok(results)
    }

    /// `additions` gets what the model is told besides the result.
    fn answer_call(
        &mut self,
        thread: &mut Thread,
        tool: &str,
        raw: &Value,
        additions: &mut Vec<String>,
        frontend: &mut dyn Frontend,
    ) -> Result<Answer, Error> {
        let input: Input = serde_json::from_value(json!({ tool: raw })).map_err(|error| {
            unusable(format!("the input is not valid: {error}"), "follow the tool's schema")
        })?;
        if let Input::RunScript { skill, script, args } = &input {
            return Ok(self.run_script(
                thread,
                skill,
                script,
                args.as_deref().unwrap_or_default(),
                frontend,
            )?);
        }
        let call = ToolCall::new(tool, input.subject());
        // Hooks expect an absolute path, and the user should approve the one that is really meant.
        let (path, mut shown) = (thread.gate.permissions.locate(call.input), raw.clone());
        if let Some(field) = input.path_field() {
            shown[field] = path.to_string_lossy().into();
        }
        let Admission { decision, context } = thread.gate.admit(&self.library, call, &shown, frontend)?;
        additions.extend(context);
        let text = match &input {
            Input::Skill { skill, args } => {
                return self.load(
                    thread,
                    Call::by_model(skill).with_arguments(args.as_deref().unwrap_or_default()),
                    frontend,
                );
            }
            Input::Agent { prompt, .. } if self.knows_agent(call.input) => {
                return self.delegate(thread, call.input, prompt.clone(), frontend).map(reported);
            }
            Input::Agent { .. } | Input::RunScript { .. } => {
                return Err(unusable(
                    format!("there is no agent `{}`", call.input),
                    "choose one that the tool lists",
                ));
            }
            Input::Bash { command, timeout } => {
                return Ok(self.run_line(thread, command, *timeout, &decision, frontend)?);
            }
            Input::Glob { pattern, .. } => {
                return Ok((search::glob(&path, pattern, &thread.gate.permissions)?, false));
            }
            Input::Grep { pattern, glob, ignores_case, .. } => {
                let (glob, ignores_case) = (glob.as_deref(), ignores_case.unwrap_or_default());
                return Ok((
                    search::grep(&path, pattern, glob, ignores_case, &thread.gate.permissions)?,
                    false,
                ));
            }
            Input::SearchSkills { query } => return Ok((self.search(query), false)),
            Input::Read { offset, limit, .. } => files::read(&path, *offset, *limit)?,
            Input::Write { content, .. } => files::write(&path, content)?,
            Input::Edit { old_string, new_string, replace_all, .. } => {
                files::edit(&path, old_string, new_string, replace_all.unwrap_or_default())?
            }
        };
        if tool == "Read"
            && self.skill_dirs.iter().any(|dir| dir.canonicalize().is_ok_and(|dir| path.starts_with(dir)))
        {
            self.ledger.files += self.tokens(&text);
        }
        additions.extend(self.wake(thread, &path));
        Ok((text, false))
    }

    fn search(&mut self, query: &str) -> String {
        let found =
            search_skills(&self.library, |top| jeito_route::scan(&self.library, query, top), |_| true);
        self.ledger.catalog += self.tokens(&found);
        found
    }

    fn load(
        &mut self,
        thread: &mut Thread,
        call: Call,
        frontend: &mut dyn Frontend,
    ) -> Result<Answer, Error> {
        let mut gate = thread.gate.clone();
        let activation = gate.load(&self.library, call, frontend)?;
        let body = self.announce(&activation, "model", frontend);
        if activation.effects.fork {
            return self.fork(thread, gate, &activation, body, false, frontend).map(reported);
        }
        thread.gate = gate;
        self.steer(thread, &activation, frontend);
        Ok((body, false))
    }

    fn run_script(
        &mut self,
        thread: &mut Thread,
        skill: &str,
        script: &str,
        arguments: &[String],
        frontend: &mut dyn Frontend,
    ) -> Result<Answer, Reason> {
        let skill = self.library.find(skill, Caller::Model)?;
        // The gate lets the model read a skill's folder exactly when that skill is active.
        let is_active = skill
            .dir()
            .and_then(|dir| dir.canonicalize().ok())
            .is_some_and(|dir| thread.gate.permissions.readable().contains(&dir));
        if !is_active {
            return Err(Reason::new(
                Rule::NotPermitted,
                format!("`{}` is not loaded", skill.name),
                "load it with the Skill tool first",
            ));
        }
        let answer = thread.gate.run_script(&self.library, skill, script, arguments, frontend)?;
        self.ledger.files += self.tokens(&answer.0);
        Ok(answer)
    }

    fn run_line(
        &mut self,
        thread: &Thread,
        line: &str,
        milliseconds: Option<u64>,
        decision: &Decision,
        frontend: &mut dyn Frontend,
    ) -> Result<Answer, Reason> {
        let mut policy = thread.gate.policy(&self.library, !decision.is_read_only());
        policy.hidden.retain(|path| !decision.reads.contains(path));
        policy.read.extend(decision.reads.iter().cloned());
        policy.limits.time = milliseconds
            .filter(|&time| time > 0)
            .map_or(Duration::MAX, Duration::from_millis)
            .min(policy.limits.time);
        let answer = gate::report(&policy, Job::shell(line), frontend)?;
        let names = |dir: &Path| {
            line.contains(&*dir.strip_prefix(&policy.working_dir).unwrap_or(dir).to_string_lossy())
        };
        if self.skill_dirs.iter().any(|dir| names(dir)) {
            self.ledger.files += self.tokens(&answer.0);
        }
        Ok(answer)
    }

    /// The catalog of the skills that were waiting for `file`, if any were.
    fn wake(&mut self, thread: &Thread, file: &Path) -> Option<String> {
        let woken = self.library.touch(file).text;
        let is_told = !woken.is_empty() && thread.tools.iter().any(|tool| tool.name == "Skill");
        self.ledger.catalog += if is_told { self.tokens(&woken) } else { 0 };
        is_told.then(|| prompt::catalog(&woken))
    }
}

/// What a model is told when it searches: the entries of the best few skills for which `is_shown` holds. `find` gives
/// that many matches.
pub fn search_skills(
    library: &Library,
    find: impl FnOnce(usize) -> Vec<Match>,
    is_shown: impl Fn(&Skill) -> bool,
) -> String {
    const MOST: usize = 8;
    // A skill that a setting lists by name only keeps its description to itself here too.
    let entry = |skill: &Skill| {
        if skill.standing == Standing::Offered { skill.entry() } else { format!("- {}", skill.name) }
    };
    let entries: Vec<String> = find(MOST)
        .iter()
        .map(|found| &library.skills()[found.skill])
        .filter(|skill| is_shown(skill))
        .map(entry)
        .collect();
    if entries.is_empty() {
        "No skill matches. Try other words, or go on without one.".to_owned()
    } else {
        entries.join("\n")
    }
}

fn reported((stop, answer): (Stop, String)) -> Answer {
    match stop {
        Stop::Done => (answer, false),
        stop => (format!("{answer}\n[the subagent stopped early: {}]", json!(stop)), true),
    }
}
