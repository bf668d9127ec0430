//! Calling a skill or its script, through the runtime's gate.

use std::fmt::Write as _;

use jeito_agent::{Event, Gate};
use jeito_core::{Activation, Call, Conversation, Library, Reason, Rule, Skill};
use jeito_sandbox::Policy;

use crate::access::Opened;
use crate::shelf::Shelf;
use crate::snapshot::{Snapshot, handle};
use crate::stamp::steadily;

/// The most of a body that the model gets as a tool's result.
const MOST_BYTES: usize = 100_000;

/// A skill's instructions for the model's own call.
pub(crate) fn by_model(shelf: &Shelf, name: &str, arguments: &str) -> Result<String, Reason> {
    let load = |snapshot: &Snapshot, sandbox: Option<&Policy>| {
        let opened = snapshot.open_named(name)?;
        let call = Call::by_model(handle(opened.skill)).with_arguments(arguments);
        let sandbox = sandbox.map(|sandbox| fenced(sandbox, &opened));
        let mut activation = activate(snapshot, opened.skill, call, sandbox)
            .map_err(|reason| discreet(snapshot, name, reason))?;
        opened.keep_readable(&mut activation.files);
        Ok(activation)
    };
    let mut activation = with_commands(shelf, load)?;
    if activation.text.len() > MOST_BYTES {
        activation.text.truncate(activation.text.floor_char_boundary(MOST_BYTES));
        activation
            .text
            .push_str("\n[The instructions are cut here. Read the rest in the skill's file SKILL.md.]");
    }
    Ok(presented(shelf, &activation))
}

/// A skill's instructions for the user's call.
pub(crate) fn by_user(shelf: &Shelf, call: Call) -> Result<String, Reason> {
    let load = |snapshot: &Snapshot, sandbox: Option<&Policy>| {
        let skill = crate::prompts::find(snapshot, call.skill)?;
        let mut activation = activate(snapshot, skill, call, sandbox.cloned())?;
        match snapshot.open(skill) {
            Some(opened) => opened.keep_readable(&mut activation.files),
            None if activation.files.is_empty() => {}
            None => {
                activation.files.clear();
                let message = "the server's tools do not read or run the files of a user-only skill";
                activation.left_out.push(Reason::new(
                    Rule::NotApplied,
                    message,
                    "open them under the base directory",
                ));
            }
        }
        Ok(activation)
    };
    Ok(presented(shelf, &with_commands(shelf, load)?))
}

/// Loads without running anything, and again in the sandbox if there is something to run.
///
/// What runs is judged on a fresh snapshot, since an edit can end a project's trust.
fn with_commands(
    shelf: &Shelf,
    load: impl Fn(&Snapshot, Option<&Policy>) -> Result<Activation, Reason>,
) -> Result<Activation, Reason> {
    let snapshot = shelf.current()?;
    let mut activation = load(&snapshot, None)?;
    match &shelf.sandbox {
        Some(sandbox) if !activation.commands.is_empty() => return load(&*shelf.fresh()?, Some(sandbox)),
        None if has_inline_commands(&snapshot.library, &activation) => {
            let message =
                "the inline commands were not run, since the server was started without --allow-scripts";
            activation.left_out.insert(0, Reason::new(Rule::NotApplied, message, "start it with that flag"));
        }
        _ => {}
    }
    Ok(activation)
}

/// Those that wait for trust count too, since trust alone would not make them run.
fn has_inline_commands(library: &Library, activation: &Activation) -> bool {
    let waits_for_trust = activation.left_out.iter().any(|reason| reason.rule == Rule::UntrustedProject);
    let source = || library.source(library.at_path(&activation.path)?).ok();
    let has_any = |source: Vec<u8>| !library.inline_commands(&library.host().parse(&source)).is_empty();
    !activation.commands.is_empty() || (waits_for_trust && source().is_some_and(has_any))
}

fn activate(
    snapshot: &Snapshot,
    skill: &Skill,
    call: Call,
    sandbox: Option<Policy>,
) -> Result<Activation, Reason> {
    let library = &snapshot.library;
    match sandbox {
        None => steadily(&skill.path, || library.activate(&mut Conversation::default(), call)),
        Some(sandbox) => gate(snapshot, sandbox)?.load(library, call, &mut logger(snapshot, skill)),
    }
}

/// Runs a script as if its skill had just been loaded: no conversation is kept to say whether it was.
pub(crate) fn script(
    shelf: &Shelf,
    name: &str,
    script: &str,
    arguments: &[String],
) -> Result<(String, bool), Reason> {
    let sandbox = shelf.sandbox.as_ref().ok_or_else(|| {
        Reason::new(
            Rule::NotPermitted,
            "this server runs no scripts",
            "the user can start it with --allow-scripts",
        )
    })?;
    let snapshot = shelf.fresh()?;
    let (library, opened) = (&snapshot.library, snapshot.open_named(name)?);
    opened.locate(script)?;
    let mut gate = gate(&snapshot, fenced(sandbox, &opened))?;
    let activation = library
        .activate(&mut gate.conversation, Call::by_model(handle(opened.skill)))
        .map_err(|reason| discreet(&snapshot, name, reason))?;
    gate.permissions.activate(&activation);
    gate.run_script(library, opened.skill, script, arguments, &mut logger(&snapshot, opened.skill)).map_err(
        |mut reason| {
            if reason.rule == Rule::NotPermitted && !library.trusts(opened.skill) {
                reason.hint =
                    "the project is not trusted; the user can review it and run `jeito trust`".into();
            }
            reason
        },
    )
}

fn gate(snapshot: &Snapshot, sandbox: Policy) -> Result<Gate, Reason> {
    let gate = Gate::new(&snapshot.library, Conversation::default(), sandbox)?;
    gate.permissions.fault.clone().map_or(Ok(gate), Err)
}

/// Otherwise `cat` would be a way to a user-only skill.
fn fenced(sandbox: &Policy, running: &Opened) -> Policy {
    let mut sandbox = sandbox.clone();
    sandbox.hidden.extend(running.snapshot.closed_paths(running));
    sandbox
}

fn logger<'a>(snapshot: &'a Snapshot, skill: &'a Skill) -> impl FnMut(Event) + 'a {
    move |event: Event| {
        if let Event::Warning(reason) = event {
            snapshot.log.say(Some(&skill.path), reason);
        }
    }
}

/// The skill may have been closed since it was opened.
fn discreet(snapshot: &Snapshot, name: &str, reason: Reason) -> Reason {
    if reason.rule == Rule::UserOnly { snapshot.unknown(name) } else { reason }
}

/// The runtime's text, then what was not applied, which the log is told too.
fn presented(shelf: &Shelf, activation: &Activation) -> String {
    let mut text = jeito_agent::loaded(activation);
    for reason in activation.left_out.iter().chain(&unenforced(activation)) {
        shelf.log.say(Some(&activation.path), reason);
        // The others are about files, which may be those of a closed skill.
        if matches!(reason.rule, Rule::NotApplied | Rule::UntrustedProject) {
            let message = reason.message.replace(char::is_control, " ").replace('<', "&lt;");
            _ = write!(text, "\n\n[Note: {message}.]");
        }
    }
    text
}

fn unenforced(activation: &Activation) -> Option<Reason> {
    let effects = &activation.effects;
    let forbidden = format!("`disallowed-tools` (do not use {})", effects.disallowed_tools.join(", "));
    let fields = [
        (!effects.allowed_tools.is_empty(), "`allowed-tools`"),
        (!effects.disallowed_tools.is_empty(), &forbidden),
        (effects.hooks.is_some(), "`hooks`"),
        (effects.model.is_some(), "`model`"),
        (effects.effort.is_some(), "`effort`"),
        (effects.fork, "`context: fork`"),
    ];
    let declared: Vec<&str> =
        fields.into_iter().filter_map(|(is_set, field)| is_set.then_some(field)).collect();
    let message = format!("over MCP, these are not applied to the agent: {}", declared.join(", "));
    (!declared.is_empty())
        .then(|| Reason::new(Rule::NotApplied, message, "install the skill in the agent, or use `jeito run`"))
}
