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

use std::path::PathBuf;

use clap::builder::{PathBufValueParser, TypedValueParser};

/// For `-o`. Resolving a path drops a last `/`, which would make a file of what was meant as a folder.
fn output_file() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().try_map(|path| {
        let is_folder = path.to_string_lossy().ends_with(std::path::is_separator);
        if is_folder { Err("that is a folder; give the file's name too") } else { Ok(path) }
    })
}
