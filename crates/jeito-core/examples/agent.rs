//! All that an agent needs to use skills. Try it with
//! `cargo run --example agent -- examples/team api-docs "GET /orders"`.
#![expect(clippy::print_stdout, reason = "printing stands in for talking to a model")]

use jeito_core::{Call, Conversation, Environment, Host, Library};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, project, skill, arguments] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: agent PROJECT SKILL ARGUMENTS".into());
    };

    let environment = Environment::new(std::path::absolute(project)?).with_variables(std::env::vars());
    let library = Library::discover(Host::Jeito, &environment);
    println!("System prompt:\n{}", library.catalog().text);

    let mut conversation = Conversation::default();
    match library.activate(&mut conversation, Call::by_model(skill).with_arguments(arguments)) {
        Ok(activation) => println!("Tool result:\n{}", activation.text),
        Err(reason) => println!("Tool error:\n{reason}"),
    }
    Ok(())
}
