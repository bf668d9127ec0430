//! Level 2: a skill's body, made ready for the model.

mod conversation;
mod preload;

use std::ops::Range;
use std::path::PathBuf;

use serde::Serialize;

pub use conversation::Conversation;
pub(crate) use conversation::Seen;
pub(crate) use preload::AgentFile;
pub use preload::Preload;

use crate::{BundledFile, Document, Effort, Library, Problem, Reason, Skill, Value, discover};

/// Who asks for a skill.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Caller<'a> {
    /// The user, by typing `/name`.
    User,
    /// The model, through its tool for skills.
    Model,
    /// The model, following the instructions of the active skill with this name.
    Skill(&'a str),
}

/// A request for a skill.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Call<'a> {
    /// Who asks.
    pub caller: Caller<'a>,
    /// The skill's name; for the user, also its path.
    pub skill: &'a str,
    /// The arguments, as one string.
    pub arguments: &'a str,
    /// Arguments that came apart, as from a form: each is one word, whatever it holds. They stand before
    /// [`Self::arguments`]. Only the `jeito` host takes them.
    pub values: &'a [String],
}

impl<'a> Call<'a> {
    /// A call without arguments.
    pub fn new(caller: Caller<'a>, skill: &'a str) -> Self {
        Self { caller, skill, arguments: "", values: &[] }
    }

    /// A call by the user.
    pub fn by_user(skill: &'a str) -> Self {
        Self::new(Caller::User, skill)
    }

    /// A call by the model.
    pub fn by_model(skill: &'a str) -> Self {
        Self::new(Caller::Model, skill)
    }

    /// The same call with arguments.
    #[must_use]
    pub fn with_arguments(self, arguments: &'a str) -> Self {
        Self { arguments, ..self }
    }

    /// The same call with [`values`](Self::values).
    #[must_use]
    pub fn with_values(self, values: &'a [String]) -> Self {
        Self { values, ..self }
    }
}

/// A shell command whose output belongs in the body. This crate never runs it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct InlineCommand {
    /// The command, for `bash -c`.
    pub command: String,
    /// Environment variables to set for it. They carry the arguments, which so stay data.
    pub variables: Vec<(String, String)>,
    /// The bytes of [`Activation::text`] that its output replaces.
    pub span: Range<usize>,
    /// Its line in the skill's file.
    pub line: usize,
}

/// What an active skill changes, until the end of the turn.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Effects {
    /// Tool rules that need no approval. They restrict nothing.
    pub allowed_tools: Vec<String>,
    /// Tool rules that are refused.
    pub disallowed_tools: Vec<String>,
    /// The model to switch to.
    pub model: Option<String>,
    /// The effort to switch to.
    pub effort: Option<Effort>,
    /// Hooks to start, by event.
    pub hooks: Option<Value>,
    /// Whether the text is the task of a fresh subagent, instead of part of this conversation.
    pub fork: bool,
    /// The kind of that subagent.
    pub agent: Option<String>,
}

/// A skill that has been called.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Activation {
    /// The skill's name.
    pub name: String,
    /// The skill's file.
    pub path: PathBuf,
    /// The folder of its bundled files, if it has one.
    pub dir: Option<PathBuf>,
    /// The folder of the plugin that it came with.
    pub plugin_root: Option<PathBuf>,
    /// What to send to the model. Inline commands stand in it unrun; see [`Self::fill`].
    pub text: String,
    /// Whether the conversation already has the body, so that `text` is only a short note.
    pub is_repeat: bool,
    /// Grants, model, effort and the like.
    pub effects: Effects,
    /// Commands for the caller to run, in order.
    pub commands: Vec<InlineCommand>,
    /// The files that the model can ask for next.
    pub files: Vec<BundledFile>,
    /// What the skill asked for and did not get.
    pub left_out: Vec<Reason>,
    /// What is wrong with the skill's file.
    pub problems: Vec<Problem>,
    /// The effects of a preloaded skill, whose tool rules hold for its inline commands alone.
    pub(crate) withheld: Effects,
}

impl Activation {
    /// Replaces each command in the text by what `run` returns for it. Output is not scanned again.
    ///
    /// Each command's span then covers its output. After an error, nothing has changed.
    pub fn fill<E>(&mut self, run: impl FnMut(&InlineCommand) -> Result<String, E>) -> Result<(), E> {
        let outputs: Vec<String> = self.commands.iter().map(run).collect::<Result<_, _>>()?;
        let (mut text, mut copied) = (String::new(), 0);
        for (command, output) in self.commands.iter_mut().zip(outputs) {
            text.push_str(&self.text[copied..command.span.start]);
            copied = command.span.end;
            command.span = text.len()..text.len() + output.len();
            text.push_str(&output);
        }
        self.text = text + &self.text[copied..];
        Ok(())
    }
}

/// A call with its skill found and freshly read, for a profile to judge.
pub(crate) struct Request<'a> {
    pub(crate) call: Call<'a>,
    pub(crate) skill: &'a Skill,
    pub(crate) document: &'a Document<'a>,
    pub(crate) conversation: &'a Conversation,
    pub(crate) library: &'a [Skill],
}

/// A profile's answer to a [`Request`].
pub(crate) struct Rendered {
    pub(crate) text: String,
    /// How much of `text` is the body. The rest is arguments that found no placeholder.
    pub(crate) body_len: usize,
    pub(crate) effects: Effects,
    pub(crate) commands: Vec<InlineCommand>,
    pub(crate) left_out: Vec<Reason>,
}

impl Rendered {
    /// Text that brings nothing with it.
    pub(crate) fn plain(text: String) -> Self {
        Self {
            body_len: text.len(),
            text,
            effects: Effects::default(),
            commands: Vec::new(),
            left_out: Vec::new(),
        }
    }
}

/// What a conversation gets for a skill that it has had before.
pub(crate) enum Resend {
    Everything,
    Note(String),
}

impl Library {
    /// Reads `source`, the [file](Self::source) of `skill`, if `caller` may start a conversation with it.
    ///
    /// This is the check of [`Self::activate`], for whoever hands a skill over in another form.
    pub fn permit<'a>(
        &self,
        skill: &Skill,
        source: &'a [u8],
        caller: Caller,
    ) -> Result<Document<'a>, Reason> {
        let document = self.profile.parse_for(skill, source);
        if let Some(problem) = document.refusal {
            return Err(problem.reason);
        }
        let (call, conversation) = (Call::new(caller, &skill.name), &Conversation::default());
        self.profile.permit(&Request {
            call,
            skill,
            document: &document,
            conversation,
            library: &self.skills,
        })?;
        Ok(document)
    }

    /// Level 2: reads the skill's file as it is now, and returns what the model receives for `call`.
    ///
    /// The error is fit to show to the caller: it says, for example, that only the user may call the skill.
    pub fn activate(&self, conversation: &mut Conversation, call: Call) -> Result<Activation, Reason> {
        let skill = self.find(call.skill, call.caller)?;
        let bytes = discover::read_whole(&*self.profile, skill)?;
        let document = self.profile.parse_for(skill, &bytes);
        if let Some(problem) = document.refusal {
            return Err(problem.reason);
        }
        let request = Request { call, skill, document: &document, conversation, library: &self.skills };
        self.profile.permit(&request)?;
        let given = call.arguments.len() + call.values.iter().map(String::len).sum::<usize>();
        if document.body().matches('$').count().saturating_mul(given) > crate::limits::FILLED_BYTES {
            let message = "with its placeholders filled, the body could be over the limit of 64 MiB";
            return Err(Reason::new(crate::Rule::SkillFileLimit, message, "give shorter arguments"));
        }
        let bundle = match skill.bundle() {
            Ok(bundle) => bundle,
            Err(reason) if self.profile.enforces_bundle_limits() => return Err(reason),
            Err(reason) => crate::Bundle { files: Vec::new(), left_out: vec![reason] },
        };
        let mut rendered = self.profile.render(&request, &self.environment);
        rendered.left_out.extend(bundle.left_out);
        let resend = match conversation.has_seen(skill, &rendered) {
            Some(seen) if !rendered.effects.fork && rendered.commands.is_empty() => {
                self.profile.resend(&request, &rendered, seen)
            }
            _ => Resend::Everything,
        };
        if !rendered.effects.fork {
            conversation.record(skill, document.body(), &rendered);
        }
        let (text, is_repeat) = match resend {
            Resend::Everything => (rendered.text, false),
            Resend::Note(note) => (note, true),
        };
        Ok(Activation {
            name: skill.name.clone(),
            path: skill.path.clone(),
            dir: skill.dir().map(Into::into),
            plugin_root: skill.plugin.as_ref().map(|plugin| plugin.root.clone()),
            text,
            is_repeat,
            effects: rendered.effects,
            commands: rendered.commands,
            files: bundle.files,
            left_out: rendered.left_out,
            problems: document.problems,
            withheld: Effects::default(),
        })
    }
}
