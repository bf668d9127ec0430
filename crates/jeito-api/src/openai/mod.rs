//! OpenAI's chat completions, as OpenAI and compatible servers speak them.

mod request;
mod response;

pub(crate) use request::body;
pub(crate) use response::Completion;
