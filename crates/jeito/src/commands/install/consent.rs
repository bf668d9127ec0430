//! What `--yes` does not give.

use std::io;

use clap::Args;
use jeito_core::{Reason, Rule};
use jeito_share::{Action, Change};

use crate::output::Output;

#[derive(Args, Default)]
pub(super) struct Consent {
    /// Install in spite of a high or critical finding
    #[arg(long)]
    accept_findings: bool,
    /// Update although that brings new powers
    #[arg(long)]
    accept_powers: bool,
}

impl Consent {
    /// Why `change` may not be made. What no flag allows is asked on a terminal.
    pub(super) fn refusal(&self, change: &Change, output: &mut Output) -> io::Result<Option<Reason>> {
        let Some(review) = &change.review else { return Ok(None) };
        let questions = [
            (review.has_high_finding() && !self.accept_findings, "has a high finding", "--accept-findings"),
            (review.has_new_powers() && !self.accept_powers, "would gain new powers", "--accept-powers"),
        ];
        let (mut causes, mut flags) = (Vec::new(), Vec::new());
        for (_, cause, flag) in questions.into_iter().filter(|(is_needed, ..)| *is_needed) {
            let question = format!("`{}` {cause}. Install it all the same?", output.brief(&change.name));
            if !causes.is_empty() || output.confirm(&question)? != Some(true) {
                causes.push(cause);
                flags.push(flag);
            }
        }
        let fate = if change.action == Action::Add { "it is not installed" } else { "it is left as it is" };
        Ok((!causes.is_empty()).then(|| {
            Reason::new(
                Rule::NeedsConsent,
                format!("it {}, so {fate}", causes.join(" and ")),
                format!("read the above, and if you agree, pass {}", flags.join(" ")),
            )
        }))
    }
}
