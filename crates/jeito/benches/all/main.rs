//! Every benchmark. `tools/bench` installs the peers and runs it; docs/speed.md has the method.
//!
//! Arguments choose parts by name, and sizes by number. `JEITO_CORPUS` is a folder of real skills.
#![expect(clippy::print_stdout, reason = "the tables are the result")]

mod audit;
mod commands;
mod install;
mod routing;
mod sandbox;
mod serve;
mod support;

use std::path::Path;

use jeito_core::{Environment, Host, Library, Skill};

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    if let [mode, part, peer @ ..] = &arguments[..]
        && mode == "--isolated"
    {
        let peer = peer.first().map(Path::new);
        return match part.as_str() {
            "audit" => audit::race(peer.unwrap()),
            "commands" => commands::race(peer.unwrap()),
            "install" => install::race(peer),
            "sandbox" => sandbox::race_here(peer),
            _ => serve::race_and_load(peer),
        };
    }
    let mut environment = Environment::new("/");
    environment
        .skill_dirs
        .push(support::variable("JEITO_CORPUS").expect("set JEITO_CORPUS to a folder of real skills"));
    let library = Library::discover(Host::Jeito, &environment);
    let mut corpus: Vec<&Skill> =
        library.skills().iter().filter(|skill| skill.standing.is_loaded()).collect();
    fastrand::Rng::with_seed(1).shuffle(&mut corpus);

    let chosen: Vec<usize> = arguments.iter().filter_map(|word| word.parse().ok()).collect();
    let sizes = |usual: &[usize]| if chosen.is_empty() { usual.to_vec() } else { chosen.clone() };
    let parts: [(&str, &dyn Fn()); 6] = [
        ("sandbox", &sandbox::measure),
        ("install", &|| install::measure(&corpus)),
        ("serve", &|| serve::measure(&environment.skill_dirs[0])),
        ("audit", &|| audit::measure(&corpus)),
        ("routing", &|| routing::measure(&corpus, &sizes(&[2_000, 100_000]))),
        ("commands", &|| commands::measure(&corpus, &sizes(&[1, 50, 1_000, 100_000]))),
    ];
    for (name, measure) in parts {
        if arguments.len() == chosen.len() || arguments.iter().any(|word| word == name) {
            println!("\n## {name}\n");
            measure();
        }
    }
}
