//! The Claude Messages API.

mod request;
mod response;

pub(crate) use request::body;
pub(crate) use response::Content;
