//! The optional parameters of a request, and what to do when a server rejects one.

use crate::endpoint::Endpoint;
use crate::{Protocol, Request};

const MAX_TOKENS: &str = "max_tokens";
const MAX_COMPLETION_TOKENS: &str = "max_completion_tokens";

/// What one model at one server is known to accept. Each change is one-way, so adapting ends.
#[derive(Clone, Copy)]
pub(crate) struct Dialect {
    effort: Effort,
    /// The name of the limit on a reply, for OpenAI-compatible servers.
    pub(crate) limit_name: &'static str,
    may_rename_limit: bool,
    pub(crate) takes_stream_options: bool,
    pub(crate) takes_reasoning: bool,
}

#[derive(Clone, Copy)]
enum Effort {
    Any,
    UpToHigh,
    None,
}

impl Dialect {
    pub(crate) fn new(endpoint: &Endpoint) -> Self {
        // OpenAI's reasoning models reject the old name, and some other servers silently ignore the new one.
        let limit_name = if endpoint.is_provider() { MAX_COMPLETION_TOKENS } else { MAX_TOKENS };
        let is_openai = endpoint.protocol == Protocol::OpenAi;
        Self {
            effort: Effort::Any,
            limit_name,
            may_rename_limit: is_openai,
            takes_stream_options: is_openai,
            takes_reasoning: is_openai,
        }
    }

    pub(crate) fn effort<'a>(&self, request: &Request<'a>) -> Option<&'a str> {
        match (self.effort, request.effort?) {
            (Effort::None, _) => None,
            (Effort::UpToHigh, "xhigh" | "max") => Some("high"),
            (_, effort) => Some(effort),
        }
    }

    /// Gives up the parameter that `complaint` blames, if any, and says what changed.
    pub(crate) fn adapt(&mut self, request: &Request, complaint: &str) -> Option<String> {
        let complaint = complaint.to_lowercase();
        let says = |words: &[&str]| words.iter().any(|word| complaint.contains(word));
        let model = request.model;
        if self.takes_reasoning && says(&["reasoning_content"]) {
            self.takes_reasoning = false;
            return Some(format!("{model} does not take its reasoning back, so that is left out"));
        }
        if let Some(effort) = self.effort(request)
            && (says(&["effort", "output_config", "reasoning", "support thinking"])
                || says(&[&format!("'{effort}'"), &format!("\"{effort}\"")]))
        {
            let lower = matches!(effort, "xhigh" | "max");
            self.effort = if lower { Effort::UpToHigh } else { Effort::None };
            let instead = if lower { "high" } else { "its default" };
            return Some(format!("{model} does not take the effort {effort}, so {instead} is used"));
        }
        if self.takes_stream_options && says(&["stream_options", "include_usage"]) {
            self.takes_stream_options = false;
            return Some(format!("{model} does not take stream_options, so tokens may go uncounted"));
        }
        if request.max_tokens.is_some() && self.may_rename_limit && says(&[MAX_COMPLETION_TOKENS]) {
            let old = self.limit_name;
            self.limit_name = if old == MAX_TOKENS { MAX_COMPLETION_TOKENS } else { MAX_TOKENS };
            self.may_rename_limit = false;
            return Some(format!("{model} does not take {old}, so {} is used", self.limit_name));
        }
        None
    }
}
