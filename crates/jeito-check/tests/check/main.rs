//! The lints, their fixes and `why`, on files in a temporary folder.
#![cfg(unix)]

#[path = "../../../jeito-core/tests/support/case.rs"]
#[expect(dead_code, reason = "these tests load no recordings")]
mod case;
mod causes;
#[path = "../../../jeito-core/tests/real_agents/damage.rs"]
mod damage;
mod examples;
mod fixes;
mod project;
mod reports;
mod why;
