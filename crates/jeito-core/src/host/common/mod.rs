//! Parts that several profiles are built from. Nothing here knows which host it serves.

pub(super) mod characters;
pub(super) mod json;
pub(super) mod reasons;
