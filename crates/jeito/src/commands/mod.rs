//! A module per command. Each one asks the library and presents the answer.

pub(crate) mod audit;
pub(crate) mod can;
pub(crate) mod catalog;
pub(crate) mod check;
pub(crate) mod exec;
pub(crate) mod explain;
pub(crate) mod find;
pub(crate) mod hook;
pub(crate) mod install;
pub(crate) mod list;
pub(crate) mod load;
pub(crate) mod marketplace;
pub(crate) mod new;
mod overview;
pub(crate) mod pack;
pub(crate) mod preload;
pub(crate) mod push;
pub(crate) mod read;
pub(crate) mod report;
pub(crate) mod run;
pub(crate) mod serve;
pub(crate) mod test;
pub(crate) mod trust;
pub(crate) mod why;
